"""How a function learns from data that is split into partitions, such as a Dask frame.

It is first called on a small sample of the rows. That is enough for one that needs only the levels
or the range. Any other then corrects its result, from sums over all the partitions.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Protocol

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.values import Value


class Reduction(NamedTuple):
    # The sample has each distinct value; or the extremes, with some missing values and some
    # present; or those and values spread between them. A function that learns nothing needs none.
    sample: Literal["distinct", "extremes", "spread"] | None
    correct: Callable[..., Any] | None = None  # takes `AllRows`, the result, then the arguments


LEARNS_NOTHING = Reduction(None)
FROM_LEVELS = Reduction("distinct")
FROM_EXTREMES = Reduction("extremes")


class AllRows(Protocol):
    """Passes over the partitions. `x` is an argument of the call, as the sample has it."""

    def reduce(self, x: Value, of_part: Callable[[Value], Any], merge: Callable[..., Any]) -> Any:
        """A function of each partition's values of `x`, merged two at a time."""

    def moments(self, x: Value, pooled: bool = False) -> Floats:
        """Counts, means and sums of squared deviations: by column, or of all together."""


def inexact(what: str, way_out: str = "Compute it as a column first.") -> RStyleError:
    return RStyleError(
        f"{what} can't be computed exactly from a Dask frame's partitions. {way_out}"
    )
