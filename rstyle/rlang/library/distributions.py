"""R's distributions: the normal, logistic, t, F and chi-squared.

Each takes numbers or arrays, and keeps the labels of a Series or a table. `lower_tail=False` refers
to the upper tail, `log_p=True` puts probabilities on the log scale, and `ncp` is a noncentrality.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.threads import in_pieces
from rstyle.labelled.matching import on_shared_rows
from rstyle.labelled.unlabelled import has_labels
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
from rstyle.rlang.arguments import Numbers, as_numbers
from rstyle.rlang.library.exporting import column_like, like
from rstyle.rlang.library.registry import Registry

builtin = Registry()

_PLAIN = (float, int)
_NONCENTRAL = {
    STUDENT: NONCENTRAL_STUDENT,
    CHI_SQUARED: NONCENTRAL_CHI_SQUARED,
    FISHER: NONCENTRAL_FISHER,
}


@builtin.row_by_row("pnorm")
@public
def pnorm(
    q: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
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


@builtin.row_by_row("qnorm")
@public
def qnorm(
    p: Numbers, mean: Numbers = 0, sd: Numbers = 1, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The normal quantile.

    >>> round(qnorm(0.975), 4)
    1.96
    """

    def value(p: Floats, mean: Floats, sd: Floats) -> Floats:
        z = (special.ndtri_exp if log_p else special.ndtri)(p) * (1 if lower_tail else -1)
        return _shifted(z, mean, sd)

    return _elementwise(value, p=p, mean=mean, sd=sd)


@builtin.row_by_row("dnorm")
@public
def dnorm(x: Numbers, mean: Numbers = 0, sd: Numbers = 1, log: bool = False) -> Any:
    """The normal density.

    >>> dnorm([0, 1])
    [1] 0.3989423 0.2419707
    """

    def density(x: Floats, mean: Floats, sd: Floats) -> Floats:
        exponent, width = -0.5 * ((x - mean) / sd) ** 2, np.sqrt(2 * np.pi) * sd
        height = exponent - np.log(width) if log else np.exp(exponent) / width
        if (sd > 0).all():
            return height
        spike = np.select([x == mean, np.abs(x - mean) > 0], [np.inf, 0], np.nan)
        return np.select([sd > 0, sd == 0], [height, np.log(spike) if log else spike], np.nan)

    return _elementwise(density, column_like, x=x, mean=mean, sd=sd)


@builtin.row_by_row("plogis")
@public
def plogis(
    q: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic distribution function, which turns log odds into a probability.

    >>> plogis([-1, 0, 2])
    [1] 0.2689414 0.5000000 0.8807971
    """

    def chance(q: Floats, location: Floats, scale: Floats) -> Floats:
        z = (q - location) / np.where(scale > 0, scale if lower_tail else -scale, np.nan)
        return (special.log_expit if log_p else special.expit)(z)

    return _elementwise(chance, column_like, q=q, location=location, scale=scale)


@builtin.row_by_row("qlogis")
@public
def qlogis(
    p: Numbers,
    location: Numbers = 0,
    scale: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The logistic quantile, which turns a probability into log odds.

    >>> qlogis([0.1, 0.5])
    [1] -2.197225  0.000000
    """

    def value(p: Floats, location: Floats, scale: Floats) -> Floats:
        z = p - np.log(-np.expm1(p)) if log_p else special.logit(p)
        return _shifted(z if lower_tail else -z, location, scale)

    return _elementwise(value, column_like, p=p, location=location, scale=scale)


@builtin.row_by_row("pt")
@public
def pt(
    q: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that Student's t is at most `q`.

    >>> round(2 * pt(2.5, 10, lower_tail=False), 4)
    0.0314
    """
    return _evaluate(probability, STUDENT, ncp, lower_tail, log_p, q=q, df=df)


@builtin.row_by_row("qt")
@public
def qt(
    p: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of Student's t.

    >>> qt([0.025, 0.975], 10).round(3)
    array([-2.228,  2.228])
    """
    return _evaluate(quantile, STUDENT, ncp, lower_tail, log_p, p=p, df=df)


@builtin.row_by_row("pf")
@public
def pf(
    q: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that F is at most `q`.

    >>> round(pf(4, 2, 20, lower_tail=False), 4)
    0.0346
    """
    return _evaluate(probability, FISHER, ncp, lower_tail, log_p, q=q, df1=df1, df2=df2)


@builtin.row_by_row("qf")
@public
def qf(
    p: Numbers,
    df1: Numbers,
    df2: Numbers,
    ncp: Numbers = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of F.

    >>> round(qf(0.95, 2, 20), 4)
    3.4928
    """
    return _evaluate(quantile, FISHER, ncp, lower_tail, log_p, p=p, df1=df1, df2=df2)


@builtin.row_by_row("pchisq")
@public
def pchisq(
    q: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The chance that chi-squared is at most `q`.

    >>> round(pchisq(3.84, 1, lower_tail=False), 4)
    0.05
    """
    return _evaluate(probability, CHI_SQUARED, ncp, lower_tail, log_p, q=q, df=df)


@builtin.row_by_row("qchisq")
@public
def qchisq(
    p: Numbers, df: Numbers, ncp: Numbers = None, lower_tail: bool = True, log_p: bool = False
) -> Any:
    """The quantile of chi-squared.

    >>> round(qchisq(0.95, 1), 4)
    3.8415
    """
    return _evaluate(quantile, CHI_SQUARED, ncp, lower_tail, log_p, p=p, df=df)


def _shifted(z: Floats, location: Floats, scale: Floats) -> Floats:
    found = np.where(np.isinf(z), z, location + np.where(scale < 0, np.nan, scale) * z)
    is_missing = (location != location) | (scale != scale)
    return np.where(is_missing, np.nan, found) if is_missing.any() else found


def _evaluate(
    function: Callable[..., Floats], law: Law, ncp: Any, lower: bool, log: bool, **arguments: Any
) -> Any:
    if ncp is not None:
        law, arguments["ncp"] = _NONCENTRAL[law], ncp
    return _elementwise(functools.partial(function, law, lower, log), **arguments)


def _elementwise(
    function: Callable[..., Floats], labelled: Callable[[Any, Any], Any] = like, **arguments: Any
) -> Any:
    if len(given := [x for x in arguments.values() if not isinstance(x, _PLAIN)]) > 1:
        arguments = on_shared_rows(arguments)[1]
        given = [x for x in arguments.values() if not isinstance(x, _PLAIN)]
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
    if not result.ndim:
        return float(result)
    model = given[0]  # whose labels the result takes
    if len(given) > 1:
        alike = [x for x in given if np.shape(x) == result.shape]
        model = max(alike, key=has_labels, default=result)
    return labelled(model, result)
