"""The table of influence measures, and its summary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import significant_digits
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.layouts import MAX_PRINT, displayed_rows, max_print_note, with_gap
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.names import make_names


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
