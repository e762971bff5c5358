"""P-values adjusted for many tests at once."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import digamma

from rstyle.core.arguments import choice, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled import matrix, vector
from rstyle.labelled.unlabelled import unlabelled
from rstyle.rlang import arguments

METHODS = ("holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none")
_MOST_HOMMEL = 50_000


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
