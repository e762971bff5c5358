"""The summaries of a column and of a frame, and how they print."""

import dataclasses
import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from rstyle.labelled import Vector
from rstyle.labelled.cells import labels, time_texts
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import as_index
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, format_numbers, zapsmall
from rstyle.printing.text import display_width, escape_all, justify, quote, widest
from rstyle.printing.vectors import named_vector

STATISTICS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")
MISSING = "NA's"

_GUARD_DIGITS = 4


@dataclasses.dataclass(frozen=True)
class Facts:
    """The entries of one column's summary, by name. Subclasses format numbers and dates."""

    names: Sequence[str]
    values: Sequence[Any]

    def cells(self, digits: int) -> list[str]:
        """The values, as a frame's summary shows them."""
        return justify([str(value) for value in self.values])

    def lines(self) -> list[str]:
        """The printout of this column's summary alone."""
        return named_vector([cell.strip() for cell in self.cells(model_digits())], self.names)


class LevelCounts(Facts):
    """How often each level occurs."""

    def cells(self, digits: int) -> list[str]:
        return justify([str(count) for count in self.values], right=True)


@dataclasses.dataclass(frozen=True)
class NumberFacts(Facts):
    """The six `STATISTICS` of numbers in some `unit`, and then any count of missing values."""

    unit: str = ""

    def cells(self, digits: int) -> list[str]:
        unit = f" {self.unit}" if self.unit else ""
        return self._with_missing([cell + unit for cell in self._numbers(digits)])

    def lines(self) -> list[str]:
        heading = [f"Time differences in {self.unit}"] if self.unit else []
        cells = self._with_missing(self._numbers(model_digits()))
        if not self.unit and MISSING not in self.names:
            cells = [cell if x == x else "" for cell, x in zip(cells, self.values, strict=True)]
        return heading + named_vector(cells, self.names)

    def _with_missing(self, cells: list[str]) -> list[str]:
        return cells + [as_character(count) for count in self.values[len(STATISTICS) :]]

    def _numbers(self, digits: int) -> list[str]:
        if math.isnan(self.values[0]):
            return _undefined(" NA")
        # As in R, the count of missing values is among the numbers that set what is negligible.
        zapped = iter(zapsmall(filter(math.isfinite, self.values), digits + _GUARD_DIGITS))
        numbers = [next(zapped) if math.isfinite(x) else x for x in self.values[: len(STATISTICS)]]
        return format_numbers(numbers, digits, na="NaN")


class DateFacts(Facts):
    """The same for dates and times."""

    def cells(self, digits: int) -> list[str]:
        times = pd.DatetimeIndex(self.values[: len(STATISTICS)])
        texts = _undefined("NA") if times.hasnans else time_texts(times)
        return texts + [str(count) for count in self.values[len(STATISTICS) :]]

    def lines(self) -> list[str]:
        cells = self.cells(model_digits())
        return named_vector([cell if cell == "NA" else quote(cell) for cell in cells], self.names)


def _undefined(na: str) -> list[str]:
    """The statistics of no values."""
    return ["NaN" if name == "Mean" else na for name in STATISTICS]


class ColumnSummary(Vector):
    """What `summary()` says of a column: a Series that prints as R's summary does."""

    _metadata = [*Vector._metadata, "facts"]  # noqa: RUF012
    facts: Facts

    def lines(self) -> list[str]:
        return self.facts.lines()


def column_summary(facts: Facts) -> ColumnSummary:
    """The facts, as a named vector."""
    summary = ColumnSummary(facts.values, as_index(facts.names))
    summary.facts = facts
    return summary


class FrameSummary(Printed, Mapping[Any, ColumnSummary]):
    """What `summary()` says of a frame. `summary(cars)["dist"]` is that column's summary."""

    def __init__(self, columns: pd.Index, facts: Sequence[Facts], digits: int | None) -> None:
        self._columns = columns
        self._facts = facts
        self._digits = model_digits(digits)

    @cached_property
    def _by_label(self) -> dict[Any, Facts]:
        return dict(zip(self._columns, self._facts, strict=True))

    def __getitem__(self, label: Any) -> ColumnSummary:
        return column_summary(self._by_label[label])

    def __iter__(self) -> Iterator[Any]:
        return iter(self._by_label)

    def __len__(self) -> int:
        return len(self._by_label)

    def lines(self) -> list[str]:
        if not self._facts:
            return ["< table of extent 0 x 0 >"]
        height = max(len(facts.names) for facts in self._facts)
        headings, columns = [], []
        for label, facts in zip(labels(self._columns), self._facts, strict=True):
            names = justify(escape_all(facts.names))
            rows = zip(names, facts.cells(self._digits), strict=True)
            cells = [f"{name}:{cell}  " for name, cell in rows]
            columns.append([*cells, *[""] * (height - len(cells))])
            # The label is centred over the colons.
            half = display_width("".join(filter(str.isprintable, label))) / 2
            headings.append(" " * math.floor(widest(names) - half) + label)
        return matrix_lines(columns, [""] * height, headings, right=False)
