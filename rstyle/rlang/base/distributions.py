"""R's distribution and quantile functions for the normal, t, F and chi-squared laws.

Each takes numbers or arrays, and keeps the labels of a Series or a table. `lower_tail=False` refers
to the upper tail, `log_p=True` puts probabilities on the log scale, and `ncp` is a noncentrality.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.threads import in_pieces
from rstyle.labelled import matrix, vector
from rstyle.labelled.matching import on_shared_rows
from rstyle.numerics.tails import (
    CHI_SQUARED,
    FISHER,
    NONCENTRAL_CHI_SQUARED,
    NONCENTRAL_FISHER,
    NONCENTRAL_STUDENT,
    STUDENT,
    Law,
    probability,
    quantile,
)
from rstyle.rlang.base.numeric import as_numbers

_NONCENTRAL = {
    STUDENT: NONCENTRAL_STUDENT,
    CHI_SQUARED: NONCENTRAL_CHI_SQUARED,
    FISHER: NONCENTRAL_FISHER,
}


@public
def pnorm(q: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chance that a normal variable is at most `q`.

    >>> round(pnorm(1.96), 4)
    0.975
    """

    def chance(q: Floats, mean: Floats, sd: Floats) -> Floats:
        z = (q - mean) / np.where(sd < 0, np.nan, sd)
        if not sd.all():
            z = np.where((sd == 0) & (q == mean), np.inf, z)
        return (special.log_ndtr if log_p else special.ndtr)(z if lower_tail else -z)

    return _elementwise(chance, q=q, mean=mean, sd=sd)


@public
def qnorm(p: Any, mean: Any = 0, sd: Any = 1, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The normal quantile.

    >>> round(qnorm(0.975), 4)
    1.96
    """

    def value(p: Floats, mean: Floats, sd: Floats) -> Floats:
        z = (special.ndtri_exp if log_p else special.ndtri)(p) * (1 if lower_tail else -1)
        return np.where(np.isinf(z), z, mean + np.where(sd < 0, np.nan, sd) * z)

    return _elementwise(value, p=p, mean=mean, sd=sd)


@public
def pt(q: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chance that Student's t is at most `q`.

    >>> round(2 * pt(2.5, 10, lower_tail=False), 4)
    0.0314
    """
    return _evaluate(probability, STUDENT, ncp, lower_tail, log_p, q=q, df=df)


@public
def qt(p: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of Student's t.

    >>> qt([0.025, 0.975], 10).round(3)
    array([-2.228,  2.228])
    """
    return _evaluate(quantile, STUDENT, ncp, lower_tail, log_p, p=p, df=df)


@public
def pf(
    q: Any, df1: Any, df2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that F is at most `q`.

    >>> round(pf(4, 2, 20, lower_tail=False), 4)
    0.0346
    """
    return _evaluate(probability, FISHER, ncp, lower_tail, log_p, q=q, df1=df1, df2=df2)


@public
def qf(
    p: Any, df1: Any, df2: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of F.

    >>> round(qf(0.95, 2, 20), 4)
    3.4928
    """
    return _evaluate(quantile, FISHER, ncp, lower_tail, log_p, p=p, df1=df1, df2=df2)


@public
def pchisq(q: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The chance that chi-squared is at most `q`.

    >>> round(pchisq(3.84, 1, lower_tail=False), 4)
    0.05
    """
    return _evaluate(probability, CHI_SQUARED, ncp, lower_tail, log_p, q=q, df=df)


@public
def qchisq(p: Any, df: Any, ncp: Any = None, lower_tail: bool = True, log_p: bool = False) -> Any:
    """The quantile of chi-squared.

    >>> round(qchisq(0.95, 1), 4)
    3.8415
    """
    return _evaluate(quantile, CHI_SQUARED, ncp, lower_tail, log_p, p=p, df=df)


def _evaluate(
    function: Callable[..., Floats], law: Law, ncp: Any, lower: bool, log: bool, **arguments: Any
) -> Any:
    if ncp is not None:
        law, arguments["ncp"] = _NONCENTRAL[law], ncp
    return _elementwise(functools.partial(function, law, lower, log), **arguments)


def _elementwise(function: Callable[..., Floats], **arguments: Any) -> Any:
    arguments = on_shared_rows(arguments)[1]
    arrays = [as_numbers(value, name) for name, value in arguments.items()]
    try:
        np.broadcast(*arrays)
    except ValueError:
        raise RStyleError(
            f"{listing(arguments)} must each have one length, or be one number."
        ) from None
    with np.errstate(all="ignore"):
        result = in_pieces(function, arrays)
    undefined = np.isnan(result)
    if undefined.any() and (undefined > sum(map(np.isnan, arrays))).any():
        warn(f"NaNs produced: one of {listing(arguments)} is outside its range.")
    for value in arguments.values():
        if isinstance(value, pd.Series) and value.shape == result.shape:
            return vector(result, value.index)
        if isinstance(value, pd.DataFrame) and value.shape == result.shape:
            return matrix(result, value.index, value.columns)
    return result if result.ndim else float(result)
