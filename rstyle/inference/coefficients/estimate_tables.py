"""Tables of estimates and of the tests of restrictions."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, Table, Vector
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.labelled.tables import AnovaTable
from rstyle.labelled.tidy import exponentiated, plain, table_columns, wald_bounds, wanted_level
from rstyle.printing.coefficients import coefficient_table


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

    @verb_method
    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, exponentiate: bool = False
    ) -> pd.DataFrame:
        is_bound = self.columns.str.endswith("%")
        columns = table_columns(Table(self.loc[:, ~is_bound]))
        if level := wanted_level(conf_int, conf_level):
            columns |= wald_bounds(columns, level, self.df)
        elif is_bound.any():
            columns["conf_low"], columns["conf_high"] = self.to_numpy().T[is_bound]
        return plain(exponentiated(columns) if exponentiate else columns)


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

    @verb_method
    def tidy(self) -> pd.DataFrame:
        """Each restriction, beside the one test of them all."""
        each = dict(zip(Restriction._fields, zip(*self.restrictions, strict=True), strict=True))
        test = {name: values[-1] for name, values in table_columns(self).items() if name != "term"}
        return plain(each | {name: test[name] for name in ("statistic", "p_value")} | test)
