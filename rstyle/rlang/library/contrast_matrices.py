"""Contrast matrices, to look at, edit or pass as `contrasts=`."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public, whole_number
from rstyle.core.errors import RStyleError, on_behalf_of
from rstyle.core.room import require_dense_room
from rstyle.core.settings import current
from rstyle.labelled import matrix, numbered
from rstyle.labelled.cells import shown_level
from rstyle.rlang.arguments import strings, within_limit
from rstyle.rlang.contrasts import Contrasts, coding_of
from rstyle.rlang.conversion import is_scalar, to_value
from rstyle.rlang.levels import TRUTH_LEVELS, as_factor
from rstyle.rlang.library.registry import Registry
from rstyle.rlang.values import Coded, Factor, Logical

builtin = Registry()


def _contrast_matrix(scheme: Contrasts, n: Any) -> pd.DataFrame:
    if is_scalar(n):
        levels = tuple(map(str, numbered(whole_number("n", n, 2, 10_000))))
    else:
        levels = tuple(strings(to_value(n)))
    if len(levels) < 2:
        raise RStyleError(f"Contrasts need at least two levels, not {len(levels)}.")
    within_limit(len(levels) ** 2)
    coding = on_behalf_of(scheme.name, coding_of, scheme, levels)
    require_dense_room(len(levels), len(levels), "It has a row for each level.")
    return matrix(coding.columns(np.arange(len(levels))).T.astype(float), levels, coding.suffixes)


@public
def contrasts(x: Any) -> pd.DataFrame:
    """How a model codes this factor by default: a row for each level, a column for each dummy.

    >>> contrasts(data("iris").Species)
               versicolor virginica
    setosa              0         0
    versicolor          1         0
    virginica           0         1
    """
    value = to_value(x)
    if isinstance(value, Logical):
        levels, ordered = list(TRUTH_LEVELS), False
    elif isinstance(value, Coded):
        factor = value if isinstance(value, Factor) else as_factor(value)
        levels, ordered = list(map(shown_level, factor.levels)), factor.ordered
    else:
        raise RStyleError("contrasts() needs a factor, text or logical values. Use factor(x).")
    own = value.contrasts if isinstance(value, Factor) else None
    return _contrast_matrix(own or Contrasts(current().contrasts[ordered]), levels)


@builtin("contr.treatment")
@public
def contr_treatment(n: Any, base: int = 1) -> pd.DataFrame:
    """Contrasts with the level numbered `base`. `n` is the levels, or how many there are.

    >>> contr_treatment(["a", "b", "c"], base=2)
      a c
    a 1 0
    b 0 0
    c 0 1
    """
    return _contrast_matrix(Contrasts("contr.treatment", whole_number("base", base, 1)), n)


@builtin("contr.sum")
@public
def contr_sum(n: Any) -> pd.DataFrame:
    """Contrasts that sum to zero.

    >>> contr_sum(3).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]]
    """
    return _contrast_matrix(Contrasts("contr.sum"), n)


@builtin("contr.helmert")
@public
def contr_helmert(n: Any) -> pd.DataFrame:
    """Contrasts of each level with the mean of those before it.

    >>> contr_helmert(3).to_numpy().tolist()
    [[-1.0, -1.0], [1.0, -1.0], [0.0, 2.0]]
    """
    return _contrast_matrix(Contrasts("contr.helmert"), n)


@builtin("contr.poly")
@public
def contr_poly(n: Any) -> pd.DataFrame:
    """Orthonormal polynomial contrasts, the default for an ordered factor.

    >>> list(contr_poly(4).columns)
    ['.L', '.Q', '.C']
    """
    return _contrast_matrix(Contrasts("contr.poly"), n)


@builtin("contr.SAS")
def _against_the_last(n: Any) -> pd.DataFrame:
    return _contrast_matrix(Contrasts("contr.SAS"), n)
