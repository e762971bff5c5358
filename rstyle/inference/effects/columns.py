"""The columns of a table of effects: those that tell its rows apart, and the statistics."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.fit.base import Fit
from rstyle.inference.effects.changes import Change
from rstyle.inference.effects.result import About, Effects
from rstyle.inference.effects.rows import Grouping, Rows
from rstyle.labelled import numbered
from rstyle.numerics.significance import critical_value, two_sided_p
from rstyle.rlang.conversion import to_array

# From estimates and their margins of error to the estimates and the two ends that are reported.
Transform = Callable[[Floats, Floats], tuple[Floats, Any]]

_STATISTICS = ("estimate", "std_error", "statistic", "p_value", "s_value", "conf_low", "conf_high")


class Keys(NamedTuple):
    """What each estimate is of."""

    columns: dict[str, Any]  # first our own, such as `term`, and then variables
    own: tuple[str, ...]
    order: Ints  # from estimates by change, category and row, to the order in which R lists them
    units: tuple[Rows, Ints] | None = None  # the row of each estimate, unless they are averages

    @classmethod
    def of(
        cls, fit: Fit, changes: Sequence[Change], rows: Rows, grouping: Grouping | None
    ) -> "Keys":
        categories, size = fit.frame.design.categories, grouping.size if grouping else len(rows)
        change, category, row = np.indices((len(changes) or 1, len(categories) or 1, size))
        terms = np.array([each.term for each in changes], object)
        ranks = [row, pd.factorize(terms)[0][change]] if grouping and changes else []
        order = np.lexsort([each.ravel() for each in (category, *ranks)])
        change, category, row = (each.ravel()[order] for each in (change, category, row))
        columns: dict[str, Any] = {}
        if changes:
            columns["term"] = _texts(terms, change)
        if categories:
            columns["group"] = pd.Categorical.from_codes(category, list(categories))
        if changes:
            columns["contrast"] = _texts([each.label for each in changes], change)
        own, shown = tuple(columns), {name: rows.column(name, "newdata") for name in rows.shown}
        for name, value in (grouping.keys if grouping else shown).items():
            columns[free_name(name, own)] = to_array(value.take(row))
        return cls(columns, own, order, None if grouping else (rows, row))

    @classmethod
    def of_hypotheses(cls, table: pd.DataFrame) -> "Keys":
        columns = {str(name): column.array for name, column in table.items()}
        return cls(columns, (table.columns[0],), np.arange(len(table)))

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.columns, range(len(self.order)))

    def beside(self, found: dict[str, Floats], about: About) -> Effects:
        """An estimate for one row carries that row's label, its number and its variables."""
        about = about._replace(own_keys=self.own, variables=tuple(self.columns)[len(self.own) :])
        if self.units is None:
            return Effects.of(self.columns | found, numbered(len(self.order)), about)
        rows, row = self.units
        variables = {
            free_name(name, self.own): to_array(value.take(row))
            for name, value in rows.values.items()
            if name not in rows.shown and value.values.ndim == 1
        }
        positions = rows.positions[row]
        columns = {"rowid": positions + 1, **self.columns, **found, **variables}
        return Effects.of(columns, rows.data.labels[positions], about)


def _texts(texts: Any, positions: Ints) -> Any:
    return pd.Index(list(texts)).array.take(positions)


def free_name(name: str, own: Collection[str]) -> str:
    """A variable may be called "group" or "estimate" too."""
    return f"x.{name}" if name in (*own, *_STATISTICS, "df", "rowid") else name


def statistics(
    found: Floats, null: float, level: float, transform: Transform | None
) -> dict[str, Floats]:
    """`found` has the estimates and, unless there is no covariance, their errors and df."""
    estimate = found[:, 0]
    with np.errstate(all="ignore"):
        if found.shape[1] == 1:
            return {"estimate": transform(estimate, 0 * estimate)[0] if transform else estimate}
        # As in R, an effect that is 0 whatever the parameters are has no error, and so no test.
        errors, dfs = np.where(found[:, 1] > 0, found[:, 1], np.nan), found[:, 2]
        df: Any = dfs[0] if (dfs == dfs[0]).all() else dfs
        statistic = (estimate - null) / errors
        p, margin = two_sided_p(statistic, df), critical_value(level, df) * errors
        ends = estimate - margin, estimate + margin
        if transform:
            estimate, ends = transform(estimate, margin)
        values = estimate, errors, statistic, p, np.abs(np.log2(p)), *ends
    columns = dict(zip(_STATISTICS, values, strict=True))
    if transform:
        del columns["std_error"], columns["statistic"]
    return columns | ({"df": dfs} if (dfs < math.inf).any() else {})
