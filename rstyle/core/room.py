"""The limit on a dense matrix that is far larger than the data it is made from."""

from rstyle.core.errors import RStyleError
from rstyle.core.settings import current


def has_dense_room(rows: int, columns: int, copies: int = 1) -> bool:
    return 8 * rows * columns * copies <= current().max_dense_mb * 1_000_000


def require_dense_room(rows: int, columns: int, way_out: str, copies: int = 1) -> None:
    """Work that holds several `copies` of the matrix at once reaches the limit sooner."""
    if not has_dense_room(rows, columns, copies):
        needed = -(-8 * rows * columns * copies // 1_000_000)
        raise RStyleError(
            f"A dense matrix of {rows:,} rows and {columns:,} columns is too large: the work "
            f"would take {needed:,} MB, past the limit of {current().max_dense_mb:,}. {way_out} "
            f"With {3 * needed / 1000:,.1f} GB of memory to spare, set "
            f"options(max_dense_mb={needed})."
        )
