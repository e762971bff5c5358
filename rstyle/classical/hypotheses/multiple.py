"""Many tests at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import digamma, stdtr

from rstyle.classical.htest import read_alternative
from rstyle.classical.hypotheses.means import mean_and_error
from rstyle.classical.hypotheses.samples import Samples, at_least_two, called, constant, split
from rstyle.core.arguments import choice, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import Matrix, matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.labelled.unlabelled import unlabelled
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.pvalues import format_pvalues
from rstyle.rlang import arguments
from rstyle.rlang.levels import as_factor

METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")
_MOST_HOMMEL = 50_000
_MOST_GROUPS = 1000


def _hommel(p: Floats, n: int) -> Floats:
    """For sorted p, the largest of Simes's p-values for the sets that hold each (Wright 1992)."""
    if n > _MOST_HOMMEL:
        raise RStyleError(
            f'"hommel" is limited to {_MOST_HOMMEL:,} tests. "hochberg" is close to it.'
        )
    adjusted, ranks = p.copy(), np.arange(1.0, n + 1)
    largest = np.append(p, np.ones(n - len(p)))
    for size in range(2, n + 1):
        simes = (largest[-size:] / ranks[:size]).min()
        np.maximum(adjusted, size * np.minimum(p, simes), out=adjusted)
    return adjusted


def adjusted(p: Floats, method: str, n: int) -> Floats:
    """P-values, none missing, adjusted for being among n."""
    if method == "none" or n <= 1:
        return p.copy()
    if method == "bonferroni":
        return np.minimum(1, n * p)
    order, ranks = p.argsort(), np.arange(1.0, len(p) + 1)
    p = p[order]
    if method == "hommel":
        p = _hommel(p, n)
    elif method == "holm":
        p = np.maximum.accumulate((n + 1 - ranks) * p)
    else:
        p *= n + 1 - ranks if method == "hochberg" else n / ranks
        p *= digamma(n + 1) + np.euler_gamma if method == "BY" else 1
        p = np.minimum.accumulate(p[::-1])[::-1]
    result = np.empty(len(p))
    result[order] = np.minimum(1, p)
    return result


@public
def p_adjust(p: Any, method: str = "holm", n: int | None = None) -> Any:
    """Adjust p-values for multiple testing, as `n` tests: by default, those that are not missing.

    "holm", "hochberg", "hommel" and "bonferroni" bound the chance of any false rejection.
    "BH" (or "fdr") and "BY" bound the false discovery rate.

    >>> p_adjust([0.01, 0.04, 0.03], "holm")
    [1] 0.03 0.06 0.06
    """
    method, p = choice("method", method, METHODS), pd.Series(p) if isinstance(p, Mapping) else p
    values = arguments.as_numbers(p, "p").copy()
    known = values[is_known := ~np.isnan(values)]
    if len(known) and not 0 <= known.min() <= known.max() <= 1:
        raise RStyleError("p must hold p-values, from 0 to 1.")
    n = len(known) if n is None else whole_number("n", n, len(known))
    values[is_known] = adjusted(known, method, n)
    if isinstance(p, pd.DataFrame):
        return matrix(values, p.index, p.columns)
    if isinstance(p, pd.Series):
        return vector(values, p.index)
    return unlabelled(values) if values.ndim == 1 else values[()]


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
    pools, name = (
        not paired if pool_sd is None else pool_sd,
        f"{called(x, 'x')} and {called(g, 'g')}",
    )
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
