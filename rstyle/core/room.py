"""Limits on memory: for a dense matrix far larger than its data, and for grids and draws."""

from rstyle.core.errors import RStyleError
from rstyle.core.settings import current

_MOST_NUMBERS = 500_000_000  # that one request may hold in memory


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


def require_room(numbers: int, request: str, way_out: str) -> None:
    if numbers > _MOST_NUMBERS:
        raise RStyleError(
            f"The request is too large: {request} would need {8 * numbers / 1e9:,.1f} GB of "
            f"memory, and the limit is {8 * _MOST_NUMBERS / 1e9:g} GB. {way_out}"
        )
