"""A t test for each two groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from rstyle.classical.htest import read_alternative
from rstyle.classical.hypotheses.means import mean_and_error
from rstyle.classical.hypotheses.multiple import METHODS, adjusted
from rstyle.classical.hypotheses.refusals import constant
from rstyle.classical.hypotheses.samples import Samples, at_least_two, both_called, split
from rstyle.core.arguments import choice, public
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, matrix
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.pvalues import format_pvalues
from rstyle.rlang import arguments
from rstyle.rlang.levels import as_factor

_MOST_GROUPS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class PairwiseTests(Printed):
    """`p_value` has a row for each group but the first, and a column for each but the last."""

    method: str
    data_name: str
    p_value: Matrix
    p_adjust_method: str

    def lines(self) -> list[str]:
        p = self.p_value
        cells = format_pvalues(p.to_numpy().T.ravel(), max(1, current().digits - 5))
        columns = np.reshape(["-" if cell == "NA" else cell for cell in cells], p.shape).tolist()
        return [
            *["", f"\tPairwise comparisons using {self.method} ", ""],
            *[f"data:  {self.data_name} ", ""],
            *matrix_lines(columns, list(p.index), list(p.columns), right=False),
            *["", f"P value adjustment method: {self.p_adjust_method} "],
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        p, (i, j) = self.p_value, np.tril_indices(len(self.p_value))
        groups = {"group1": p.index[i].tolist(), "group2": p.columns[j].tolist()}
        return plain(groups | {"p_value": p.to_numpy()[i, j]})


def _own_t(groups: Samples, i: int, j: int, paired: bool, var_equal: bool) -> tuple[float, float]:
    """The t of two groups alone, and its degrees of freedom."""
    x, y, levels = groups.values[i], groups.values[j], [groups.levels[i], groups.levels[j]]
    if paired and len(x) != len(y):
        raise RStyleError(
            f"Paired groups must be of one length, but '{levels[0]}' has {len(x)} values and "
            f"'{levels[1]}' has {len(y)}."
        )
    values = [each[~np.isnan(each)] for each in ([x - y] if paired else [x, y])]
    means, error, df = mean_and_error(
        "pairwise_t_test", Samples(values, "", levels, paired), var_equal
    )
    return (means[0] - sum(means[1:])) / error, df


@public
def pairwise_t_test(
    x: Any,
    g: Any,
    p_adjust_method: str = "holm",
    pool_sd: bool | None = None,
    paired: bool = False,
    alternative: str = "two.sided",
    *,
    var_equal: bool = False,
) -> PairwiseTests:
    """A t test for each two levels of `g`, with p-values adjusted as by `p_adjust`.

    pool_sd: use one SD from all the groups; the default, unless `paired`. Otherwise each test is
        `t_test`'s, with `var_equal`. Paired values are in the same order in each group.

    >>> mtcars = data("mtcars")
    >>> pairwise_t_test(mtcars["qsec"], mtcars["cyl"]).p_value.round(4)
           4      6
    6 0.1824     NA
    8 0.0014 0.1824
    """
    side, method = (
        read_alternative(alternative),
        choice("p_adjust_method", p_adjust_method, METHODS),
    )
    if paired and pool_sd:
        raise RStyleError("Paired tests can't pool the SD. Leave pool_sd= out.")
    pools, name = not paired if pool_sd is None else pool_sd, both_called(x, g, "g")
    values, grouping = arguments.paired({"x": x, "g": g})[1]
    kept = ~grouping.missing() if paired else ~(grouping.missing() | values.missing())
    groups = split(arguments.numbers_in(values, "x")[kept], as_factor(grouping.take(kept)), name)
    k = len(at_least_two("pairwise_t_test", groups).levels)
    if k > _MOST_GROUPS:
        raise RStyleError(f"g has {k:,} levels, past the limit of {_MOST_GROUPS:,}. Is it x?")
    i, j = np.tri(k, k=-1, dtype=bool).nonzero()
    if pools:
        sizes, means, squares = groups.moments("pairwise_t_test")
        if not squares.any():
            raise constant("pairwise_t_test", "Within each group the data are")
        df = sizes.sum() - k
        t = (means[i] - means[j]) / np.sqrt(squares.sum() / df * (1 / sizes[i] + 1 / sizes[j]))
    else:
        t, df = np.transpose(
            [_own_t(groups, a, b, paired, var_equal) for a, b in zip(i, j, strict=True)]
        )
    p = 2 * stdtr(df, -np.abs(t)) if side == "two.sided" else stdtr(df, t if side == "less" else -t)
    table = np.full((k - 1, k - 1), np.nan)
    table[i - 1, j] = adjusted(p, method, len(p))
    title = "paired t tests" if paired else f"t tests with {'' if pools else 'non-'}pooled SD"
    return PairwiseTests(title, name, matrix(table, groups.levels[1:], groups.levels[:-1]), method)
