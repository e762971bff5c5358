"""The results of tests: one statistic, or a table of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.settings import current
from rstyle.labelled import Matrix, Table, Vector, vector
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import as_index
from rstyle.results.coefficients import undefined
from rstyle.rformat.coefficients import coefficient_table
from rstyle.rformat.pvalues import format_pvalues


@dataclass(frozen=True, eq=False, repr=False)
class ChiSquaredTest(Printed):
    """R's `htest`, for a statistic with a chi-squared distribution."""

    method: str
    data_name: str
    _symbol: str
    _value: float
    _df: int
    p_value: float

    @property
    def statistic(self) -> pd.Series:
        return vector([self._value], [self._symbol])

    @property
    def parameter(self) -> pd.Series:
        return vector([self._df], ["df"])

    def lines(self) -> list[str]:
        digits = current().digits
        (p,) = format_pvalues([self.p_value], max(1, digits - 3))
        result = (
            f"{self._symbol} = {undefined(self._value, max(1, digits - 2))}, df = {self._df}, "
            f"p-value {p if p.startswith('<') else '= ' + p}"
        )
        return ["", f"\t{self.method}", "", f"data:  {self.data_name}", result, ""]


class EstimateTable(Table):
    """Estimates with their standard errors. What is computed from it is a plain `Matrix`."""

    _constructor_sliced = Vector

    @property
    def _constructor(self) -> type[Matrix]:
        return Matrix

    def body(self) -> list[str]:
        if any(dtype.kind != "f" for dtype in self.dtypes) or self.shape[1] < 4:
            return super().body()
        columns = labels(self.columns)
        has_pvalue = columns[-1].startswith("Pr(")
        statistic = len(columns) - 1 - has_pvalue
        lines = coefficient_table(
            self.to_numpy(),
            labels(self.index),
            columns,
            estimate_columns=range(statistic),
            test_columns=[statistic],
            has_pvalue=has_pvalue,
        )
        return [*lines, ""] if self.heading else lines


def estimate_table(
    values: Floats, rows: Sequence[str], columns: Sequence[str], heading: Sequence[str] = ()
) -> EstimateTable:
    result = EstimateTable(values, as_index(rows), as_index(columns), copy=False)
    result.heading = tuple(heading)
    return result
