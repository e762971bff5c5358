"""A variable of Stata, SPSS or SAS, and the column that it becomes."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.labelled import Frame, numbered
from rstyle.printing.names import make_names

DAY, SECOND, MILLISECOND = 86_400_000_000, 1_000_000, 1000  # in microseconds


class VariableLabels(dict[str, str]):
    """pandas deep-copies `attrs` for every column that is taken, which is slow in a wide survey."""

    def __deepcopy__(self, memo: Any) -> "VariableLabels":
        return VariableLabels(self)


@dataclass(frozen=True)
class Clock:
    """How numbers count time: in what unit, and since when. A duration has no origin."""

    unit: int
    origin: str | None = None

    def times(self, name: str, counts: Any) -> Any:
        if (np.abs(counts) > 2**62 / self.unit).any():
            raise RStyleError(
                f"'{name}' is formatted as a date or time, but its numbers are too large for one. "
                "With convert_dates=False they stay numbers."
            )
        elapsed = np.round(counts * float(self.unit)).astype("timedelta64[us]")
        return elapsed if self.origin is None else np.datetime64(self.origin, "us") + elapsed


@dataclass(frozen=True)
class Variable:
    """A column as stored, in which every kind of missing value is already NaN or None."""

    name: str
    values: Any  # numbers, or for text the positions in `words`, with -1 for missing
    words: list[str] | None
    label: str | None
    value_labels: Mapping[Any, str]
    clock: Clock | None

    @classmethod
    def of(
        cls,
        name: str,
        values: Any,
        label: str | None,
        value_labels: Mapping[Any, str],
        clock: Clock | None,
    ) -> "Variable":
        """From numbers or text. Labels of the other kind, as SAS has for .A, are left out."""
        is_text = values.dtype.kind not in "if"
        labels = {
            code: text
            for code, text in value_labels.items()
            if isinstance(code, str) == is_text and code == code
        }
        if not is_text:
            return cls(name, np.asarray(values), None, label, labels, clock)
        codes, words = pd.factorize(values)
        return cls(name, codes, words.tolist(), label, labels, None)

    def texts(self) -> list[str]:
        """All its words: the name, the labels and any values."""
        return [self.name, self.label or "", *self.value_labels.values(), *(self.words or ())]

    def respelt(self, spell: Callable[[str], str]) -> "Variable":
        """The same, with each of its words passed through a function."""
        return replace(
            self,
            name=spell(self.name),
            words=self.words and list(map(spell, self.words)),
            label=self.label and spell(self.label),
            value_labels={
                spell(code) if isinstance(code, str) else code: spell(text)
                for code, text in self.value_labels.items()
            },
        )

    def column(self, convert_dates: bool, convert_factors: bool) -> Any:
        if self.words is not None:
            values = pd.Series(self.words or [""]).array.take(self.values, allow_fill=True)
        elif self.clock and convert_dates:
            return self.clock.times(self.name, self.values)
        else:
            wide = np.int64 if self.values.dtype.kind == "i" else np.float64
            values = self.values.astype(wide, copy=False)
        factor = labelled_factor(values, self.value_labels) if convert_factors else None
        return values if factor is None else factor


def labelled_factor(values: Any, labels: Mapping[Any, str]) -> pd.Categorical | None:
    """A factor if every value has a label, with its levels in the order of their codes.

    A variable that is partly labelled, such as a scale with named ends, is a measurement, and gives
    None. The codes that stand for missing values must be gone from both arguments.
    """
    if not labels:
        return None
    column = pd.Series(values)
    if not column.dropna().isin(list(labels)).all():
        return None
    levels = dict.fromkeys(labels[code] for code in sorted(labels))
    return pd.Categorical(column.map(dict(labels)), list(levels))


def frame_of(variables: Sequence[Variable], convert_dates: bool, convert_factors: bool) -> Frame:
    """The variables under R's names, with their labels in `attrs`."""
    # An accent stored apart from its letter would split a level in two, or hide a column.
    variables = [v.respelt(lambda text: unicodedata.normalize("NFC", text)) for v in variables]
    named = dict(zip(make_names(v.name for v in variables), variables, strict=True))
    columns = {name: v.column(convert_dates, convert_factors) for name, v in named.items()}
    table = Frame(columns, numbered(len(variables[0].values) if variables else 0), copy=True)
    table.attrs["variable_labels"] = VariableLabels(
        {name: variable.label for name, variable in named.items() if variable.label}
    )
    return table
