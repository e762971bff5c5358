"""Which of the data's rows a model uses: those that were chosen, and lack no value."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints, Mask
from rstyle.core.threads import in_parallel
from rstyle.labelled.constructors import is_made_up
from rstyle.rlang.values import Columns, Value

_WORTH_THREADS = 4_000_000  # values to check


@dataclass(frozen=True, eq=False)
class UsedRows:
    data_labels: pd.Index
    chosen: Ints | None = None  # by `subset`
    complete: Mask | None = None  # among those
    incomplete_in: tuple[str, ...] = ()  # the variables that have missing values
    padded: bool = False  # whether results show the incomplete rows, as missing

    @functools.cached_property
    def kept(self) -> Ints | None:
        """The positions in the data of the rows that are used; None if that is all of them."""
        if self.complete is None:
            return self.chosen
        return self.complete.nonzero()[0] if self.chosen is None else self.chosen[self.complete]

    @property
    def positions(self) -> Ints:
        return np.arange(len(self.data_labels)) if self.kept is None else self.kept

    def __len__(self) -> int:
        return len(self.data_labels if self.kept is None else self.kept)

    @functools.cached_property
    def labels(self) -> pd.Index:
        return self.data_labels if self.kept is None else self.data_labels.take(self.kept)

    @property
    def chosen_labels(self) -> pd.Index:
        return self.data_labels if self.chosen is None else self.data_labels.take(self.chosen)

    @property
    def is_labelled(self) -> bool:
        return not is_made_up(self.data_labels)

    def padding(self, values: Any, fill: Any = np.nan) -> tuple[Any, pd.Index]:
        """The values of the rows used, with `fill` in `na.exclude`'s gaps; and their labels."""
        if not self.padded or self.complete is None:
            return values, self.labels
        full = np.full((len(self.complete), *values.shape[1:]), fill, values.dtype)
        full[self.complete] = values
        return full, self.chosen_labels

    def then(self, later: "UsedRows") -> "UsedRows":
        """Less the rows that were `later` found incomplete, among these."""
        if later.complete is None:
            return self
        complete = np.ones(len(self), bool) if self.complete is None else self.complete.copy()
        complete[complete.nonzero()] = later.complete
        lacking = self.incomplete_in + later.incomplete_in
        return UsedRows(self.data_labels, self.chosen, complete, lacking, later.padded)

    @property
    def omitted(self) -> int:
        return 0 if self.complete is None else len(self.complete) - len(self)


def _is_all_finite(value: Value) -> bool:
    """One quick pass. True is certain; False may only mean that a sum overflowed."""
    values = value.values
    if values.dtype.kind != "f":
        return not np.count_nonzero(value.missing())
    flat = values.ravel("K") if isinstance(value, Columns) else values
    # On a long vector BLAS would wake its threads, which then spin in the way of ours.
    return math.isfinite(np.vdot(flat, flat) if len(flat) <= 10_000 else np.einsum("i->", flat))


def find_missing(values: Mapping[int | str, Value]) -> tuple[Mask | None, dict[int | str, int]]:
    """The rows that lack a value, if any do; and, of each variable that may not be all finite,
    how many it lacks. All have one length."""
    missing, counts, variables = None, {}, list(values.values())
    many = bool(variables) and len(variables) * len(variables[0].values) > _WORTH_THREADS
    finite = (in_parallel if many else map)(_is_all_finite, variables)
    for key, is_finite in zip(values, finite, strict=True):
        if not is_finite:
            own = values[key].missing()
            counts[key] = int(np.count_nonzero(own))
            if counts[key]:
                missing = own if missing is None else missing | own
    return missing, counts
