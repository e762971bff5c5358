"""What a table holds, whatever it is written as."""

import itertools
import math
import re
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from rstyle.core.arguments import public

_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class RawLatex(str):
    """Text that the LaTeX writer alone replaces, with its `source`."""

    source: str


@public
def raw_latex(source: str, text: str | None = None) -> RawLatex:
    r"""A table's label, title or note that goes into LaTeX unescaped.

    text: what the other formats show. By default, the source.

    >>> fit, weight = lm("mpg ~ wt", data("mtcars")), raw_latex(r"$\beta_1$", "Weight")
    >>> r"$\beta_1$" in regression_table(fit, rename={"wt": weight}, format="latex")
    True
    """
    result = RawLatex(one_line(str(source if text is None else text)))
    result.source = str(source)
    return result


class Cell(NamedTuple):
    """Stars or a closing bracket hang to the right of the text, so that digits line up."""

    text: str = ""
    hanging: str = ""
    is_number: bool = False


Row = Sequence[Cell]  # one with an empty first cell goes on from the row above


class Column(NamedTuple):
    head: str = ""
    span: str = ""  # a head above this one, shared with the neighbours that have the same
    is_text: bool = False  # and so is set to the left


class Block(NamedTuple):
    """Rows under a rule."""

    rows: Sequence[Row]
    heading: str = ""


class Sheet(NamedTuple):
    """The first column labels the rows."""

    columns: Sequence[Column]
    blocks: Sequence[Block]
    title: str = ""
    notes: Sequence[str] = ()
    label: str = ""  # for cross-references

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    @property
    def overhang(self) -> int:
        """The most characters that hang from a cell."""
        return max((len(cell.hanging) for row in self.rows for cell in row), default=0)

    @property
    def spans(self) -> list[tuple[str, range]]:
        """Each spanning head, or gap between two, with its columns. None, if no column has one."""
        if not any(column.span for column in self.columns):
            return []
        runs = itertools.groupby(range(len(self.columns)), lambda j: self.columns[j].span)
        return [(text, range((run := list(each))[0], run[-1] + 1)) for text, each in runs]


def one_line(text: object) -> str:
    if isinstance(text, RawLatex):
        return text
    return _BLANKS.sub(" ", str(text)).strip()


def number_text(x: Any, digits: int) -> str:
    """Fixed notation, unless it would show a small number as zero or run past the precision."""
    if not isinstance(x, float) and isinstance(x, Integral):
        return str(x)
    if not math.isfinite(x):
        return "NA" if math.isnan(x) else str(x).replace("inf", "Inf")
    if x and not round(x, digits):
        return f"{x:.2g}"
    return f"{x + 0:.{digits}{'f' if abs(x) < 1e15 else 'e'}}"


def cell_of(value: Any, digits: int) -> Cell:
    if isinstance(value, (float, Real)) and not isinstance(value, bool):  # Real is slow to ask
        return Cell(number_text(value, digits), is_number=True)
    return Cell("" if value is None else one_line(value))
