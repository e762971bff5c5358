"""The rows of a grid, each labelled by a level of every variable."""

import itertools
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from rstyle.core.arguments import as_list
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.printing.numbers import format_number
from rstyle.rlang.levels import as_coded
from rstyle.rlang.values import Columns, Factor, Numeric, Value


class Column(NamedTuple):
    levels: Value
    codes: Ints
    is_contrast: bool = False

    @classmethod
    def of(cls, labels: Sequence[str]) -> Self:
        places = {label: i for i, label in enumerate(dict.fromkeys(labels))}
        levels = Factor(np.arange(len(places)), tuple(places))
        return cls(levels, np.array([places[label] for label in labels], dtype=np.intp))

    def take(self, rows: Ints) -> Self:
        return self._replace(codes=self.codes[rows])

    @property
    def value(self) -> Value:
        return self.levels.take(self.codes)

    def labels(self, digits: int | None = None) -> list[str]:
        if digits and isinstance(self.levels, Numeric):
            return [format_number(x, digits) for x in self.value.values.tolist()]
        if isinstance(self.levels, Columns):
            return [str(code + 1) for code in self.codes.tolist()]
        coded = as_coded(self.levels)
        return [coded.levels[code] for code in coded.values[self.codes].tolist()]


@dataclass(frozen=True, eq=False)
class Cells:
    columns: dict[str, Column]
    counts: Floats  # of the observations in each, or their total weight
    shares: Floats  # for an equal average: each of n levels in a nest has 1 / n

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: Ints, names: Iterable[str] | None = None) -> Self:
        columns = {
            n: self.columns[n].take(rows) for n in (self.columns if names is None else names)
        }
        return replace(self, columns=columns, counts=self.counts[rows], shares=self.shares[rows])

    def with_first(self, name: str, column: Column) -> Self:
        return replace(self, columns={name: column, **self.columns})

    def for_each(self, name: str, levels: Sequence[str]) -> Self:
        """These rows again for each level of a new variable."""
        cells = self.take(np.tile(np.arange(len(self)), len(levels)))
        column = Column.of(levels).take(np.arange(len(levels)).repeat(len(self)))
        return replace(cells, columns=cells.columns | {name + "." * (name in self.columns): column})

    def as_ratios(self) -> Self:
        """With "a - b" spelt "a / b". A level with a sign of its own is in brackets."""
        ratios = {
            name: Column.of([re.sub(r" - (?![^()]*\))", " / ", each) for each in column.labels()])
            for name, column in self.columns.items()
            if column.is_contrast
        }
        return replace(self, columns=self.columns | ratios)

    def ids(self, names: Iterable[str]) -> Ints:
        """A number for each combination of these variables, the first varying fastest."""
        columns = [self.columns[name] for name in names]
        ids, stride = np.zeros(len(self), np.intp), 1
        for column in columns:
            ids += stride * column.codes
            stride *= len(column.levels)
        return ids

    def groups(self, names: Iterable[str]) -> list[Ints]:
        """The rows of each such combination."""
        ids = self.ids(names)
        order = ids.argsort(kind="stable")
        ends = [0, *(np.flatnonzero(np.diff(ids[order])) + 1).tolist(), len(ids)]
        return [order[start:end] for start, end in itertools.pairwise(ends)]

    def total(self, names: Iterable[str]) -> Floats:
        """For each row, the count of all the rows that agree with it in these variables."""
        ids = self.ids(names)
        return np.bincount(ids, self.counts)[ids]

    def labels(self, names: Iterable[str], digits: int | None = None) -> list[str]:
        each = [self.columns[name].labels(digits) for name in names]
        return [" ".join(levels) for levels in zip(*each, strict=True)] or [""] * len(self)

    def named(self, given: Any) -> list[str]:
        """The variables that a name, or a list of names, means."""
        return list(dict.fromkeys(variable_named(name, self.columns) for name in as_list(given)))


def variable_named(given: Any, known: Collection[str]) -> str:
    spellings = {name.replace(".", "_"): name for name in known} | {name: name for name in known}
    if (name := spellings.get(str(given).strip("`"))) is None:
        hint = nearest_or_all(str(given), known, "Its variables are")
        if set(re.split(r"\s*[*+:|]\s*", str(given))) <= set(known):
            hint = f' A formula starts with a tilde: "~ {given}".'
        raise RStyleError(f"No variable named '{given}' is in the reference grid.{hint}")
    return name
