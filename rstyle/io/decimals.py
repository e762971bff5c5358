"""Which mark is the decimal one, judged from the columns that hold numbers."""

import itertools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from rstyle.core.errors import RStyleError
from rstyle.io.cells import GROUPED_BY_COMMAS, GROUPED_BY_POINTS, POINT, Notation, is_any_number

# In "1,234" or "1.234", the mark could equally group thousands.
_GROUP_OF_THREE = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_TELLING_CELLS = 10


def is_mostly_numbers(cells: Iterable[str]) -> bool:
    """Whether a column may speak for the file. A "1.5" among names or remarks says nothing."""
    filled = itertools.filterfalse(POINT.is_gap, dict.fromkeys(cells))
    is_number = list(map(is_any_number, itertools.islice(filled, _TELLING_CELLS)))
    return 2 * sum(is_number) >= len(is_number)


@dataclass(frozen=True)
class Marks:
    """An example of a sure decimal comma, of a sure decimal point, and of a doubtful mark."""

    comma: str | None
    point: str | None
    doubtful: str | None

    @classmethod
    def among(cls, cells: set[str]) -> "Marks":
        doubtful = set(filter(_GROUP_OF_THREE.fullmatch, cells))

        def example(notation: Notation) -> str | None:
            marked = sorted(cell for cell in cells - doubtful if notation.dec in cell)
            return next(filter(notation.is_number, marked), None)

        return cls(
            example(GROUPED_BY_POINTS), example(GROUPED_BY_COMMAS), min(doubtful, default=None)
        )

    def decimal(self, sep: str) -> str:
        """A comma where the numbers can mean nothing else; otherwise a point."""
        if self.comma and self.point:
            raise RStyleError(
                f"The file has both '{self.comma}' and '{self.point}'. "
                "Say which mark is the decimal one, with dec=',' or dec='.'."
            )
        if sep == ";" and self.doubtful and not self.comma and not self.point:
            mark = self.doubtful[-4]
            raise RStyleError(
                f"Between semicolons, '{self.doubtful}' could be a decimal or a number of "
                f"thousands. Pass dec={mark!r} for the first, or thousands={mark!r} for the second."
            )
        return "," if self.comma else "."
