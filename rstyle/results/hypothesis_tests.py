"""The results of tests: one statistic, or a table of them."""

import math
import textwrap
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.settings import current
from rstyle.labelled import Matrix, Table, Vector, vector
from rstyle.labelled.cells import labels
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import as_index
from rstyle.labelled.tables import AnovaTable
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.pvalues import format_pvalues
from rstyle.results.coefficients import undefined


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
        found = [(self._symbol, self._value), ("df", self._df)]
        return [*htest_lines(self.method, self.data_name, found, self.p_value), ""]


def htest_lines(
    method: str, data: str, found: Iterable[tuple[Hashable, float]], p_value: float
) -> list[str]:
    """How R starts to print a test, with its title and its result wrapped."""
    digits, room = current().digits, math.ceil(0.9 * current().width) - 1
    wrapped = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False).wrap
    (p,) = format_pvalues([p_value], max(1, digits - 3))
    parts = [f"{name} = {undefined(value, max(1, digits - 2))}" for name, value in found]
    result = ", ".join([*parts, f"p-value {p if p.startswith('<') else '= ' + p}"])
    return ["", *(f"\t{line}" for line in wrapped(method)), "", f"data:  {data}", *wrapped(result)]


class EstimateTable(Table):
    """Estimates with their standard errors. What is computed from it is a plain `Matrix`."""

    _metadata = [*Table._metadata, "df"]  # noqa: RUF012
    df: float = math.inf  # of its t tests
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
    values: Floats,
    rows: Sequence[str],
    columns: Sequence[str],
    heading: Sequence[str] = (),
    df: float = math.inf,
) -> EstimateTable:
    result = EstimateTable(values, as_index(rows), as_index(columns), copy=False)
    result.heading, result.df = tuple(heading), df
    return result


class Restriction(NamedTuple):
    """That `term` equals `null_value`. `estimate` is by how much it misses."""

    term: str
    null_value: float
    estimate: float
    std_error: float


class HypothesisTable(AnovaTable):
    """The joint test of some restrictions."""

    _metadata = [*Table._metadata, "restrictions"]  # noqa: RUF012
    restrictions: Sequence[Restriction] = ()
