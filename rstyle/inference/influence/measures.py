"""Every influence measure in one table, with the large ones flagged."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb, verb_method
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.influence.deletion import Deletion, each_row
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.layouts import MAX_PRINT, displayed_rows, max_print_note, with_gap
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.names import abbreviate, make_names


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceMeasures(Printed):
    """`infmat` has the measures for each row, and `is_inf` says which are large."""

    infmat: pd.DataFrame
    is_inf: pd.DataFrame
    call: Any

    def _heading(self, what: str) -> list[str]:
        return [f"{what} of", f"\t {' '.join(self.call.lines())} :"]

    def _shown(self, spare_columns: int) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
        """The measures and flags within R's `max.print`, and the line that counts the rest."""
        measures, flags = displayed_rows(self.infmat), displayed_rows(self.is_inf)
        count = max(1, MAX_PRINT // (measures.shape[1] + spare_columns))
        rest = len(measures) - count
        omitted = max_print_note(f"{rest} rows") if rest > 0 else []
        return measures.iloc[:count], flags.iloc[:count], omitted

    def _body(
        self, shown: pd.DataFrame, cells: list[list[str]], names: list[str], right: bool
    ) -> list[str]:
        (rows, *columns), gap = with_gap([labels(shown.index), *cells], len(self.infmat))
        return matrix_lines(columns, rows, names, right=right) + gap

    def lines(self) -> list[str]:
        shown, flags, omitted = self._shown(spare_columns=1)
        digits = max(3, current().digits - 4)
        excluded = np.asarray(shown["hat"] == 0)
        columns = []
        for values in shown.to_numpy().T:
            cells = numbers.format_numbers(values, digits, na="NaN")
            columns.append(
                ["NA" if gone and "N" in c else c for c, gone in zip(cells, excluded, strict=True)]
            )
        columns.append(["*" if flag else "" for flag in flags.any(axis=1)])
        body = self._body(shown, columns, make_names([*shown.columns, "inf"]), right=True)
        return [*self._heading("Influence measures"), "", *body, *omitted]

    @verb_method
    def summary(self, digits: int | None = None) -> "InfluentialRows":
        flagged = self.is_inf.to_numpy().any(axis=1)
        decimals = significant_digits(digits)
        return InfluentialRows(
            self.infmat.loc[flagged], self.is_inf.loc[flagged], self.call, decimals
        )


@dataclass(frozen=True, eq=False, repr=False)
class InfluentialRows(InfluenceMeasures):
    """Only the rows that some measure flags."""

    _digits: int | None = None

    def lines(self) -> list[str]:
        heading = self._heading("Potentially influential observations")
        if self.infmat.empty:
            return [*heading, "NONE"]
        shown, flags, omitted = self._shown(spare_columns=0)
        decimals = self._digits or max(2, current().digits - 5)
        rounded = [numbers.round(x, decimals) for x in shown.to_numpy().ravel("F").tolist()]
        cells = np.array(numbers.format_numbers(rounded, na="NaN"), dtype=object)
        marks = np.where(flags.to_numpy().T, "_*", "").astype(object)
        columns = (cells.reshape(marks.shape) + marks).tolist()
        body = self._body(shown, columns, list(shown.columns), right=False)
        return [*heading, "", *body, *omitted]


@verb
def influence_measures(fit: WorkingProblem) -> InfluenceMeasures:
    """`dfbetas`, `dffits`, `covratio`, Cook's distance and leverage, for each row.

    `infmat` holds them, and `is_inf` flags the large ones. `summary` keeps the flagged rows.

    >>> summary(influence_measures(lm("dist ~ speed", data("cars")))).infmat.index.tolist()
    [1, 2, 23, 49, 50]
    """
    k = fit.rank
    if not fit.df_residual:
        raise RStyleError("influence_measures() needs more rows than the fit has coefficients.")
    short = abbreviate(["1_" if name == "(Intercept)" else name for name in fit.kept_names])
    columns = [*(f"dfb.{name}" for name in short), "dffit", "cov.r", "cook.d", "hat"]
    is_padded = fit.frame.in_memory("influence_measures()").rows.padded
    gaps = [*[0] * k, np.nan, 1, np.nan, 0] if is_padded else np.nan
    table = each_row(fit, _measures, columns, excluded=gaps)
    values = table.to_numpy()
    dffit, ratio, cook, hat = values[:, k:].T
    n = max(int(np.count_nonzero(hat)), k + 1)
    flags = np.empty(values.shape, dtype=bool, order="F")
    flags[:, :k] = (values[:, :k] > 1) | (values[:, :k] < -1)
    flags[:, k:].T[:] = (
        np.abs(dffit) > 3 * np.sqrt(k / (n - k)),
        np.abs(1 - ratio) > 3 * k / (n - k),
        cook > special.fdtri(k, n - k, 0.5),
        hat > 3 * k / n,
    )
    return InfluenceMeasures(table, type(table)(flags, table.index, table.columns), fit.call)


def _measures(rows: Deletion) -> Floats:
    each = rows.dfbetas().T, rows.dffits(), rows.covratio(), rows.cooks_distance(), rows.hat
    return np.vstack(each).T
