"""The most that one request may hold in memory."""

from rstyle.core.errors import RStyleError

MAX_NUMBERS = 500_000_000


def require_room(numbers: int, request: str, way_out: str) -> None:
    if numbers > MAX_NUMBERS:
        raise RStyleError(
            f"The request is too large: {request} would need {8 * numbers / 1e9:,.1f} GB of "
            f"memory, and the limit is {8 * MAX_NUMBERS / 1e9:g} GB. {way_out}"
        )
