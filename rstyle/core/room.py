"""The limit on a dense matrix that is far larger than the data it is made from."""

from rstyle.core.errors import RStyleError

MAX_DENSE = 250_000_000  # numbers, over all the copies that the work holds at once


def require_dense_room(rows: int, columns: int, way_out: str, copies: int = 1) -> None:
    if rows * columns * copies > MAX_DENSE:
        raise RStyleError(
            f"A dense matrix of {rows:,} rows and {columns:,} columns is too large: it would take "
            f"{8 * rows * columns / 1e9:,.2f} GB, past the limit of "
            f"{8 * MAX_DENSE / copies / 1e9:.2f} GB. {way_out}"
        )
