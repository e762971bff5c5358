"""Mathematical functions, and others that work value by value."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.printing import numbers as scalar_rules
from rstyle.rlang.arguments import numbers
from rstyle.rlang.digits import any_long, ranks
from rstyle.rlang.levels import as_coded
from rstyle.rlang.library.dates import times_like
from rstyle.rlang.library.registry import Registry, elementwise
from rstyle.rlang.library.vectors import concatenate
from rstyle.rlang.values import Coded, Logical, Numeric, Times, Value, all_integers, logical, number

builtin = Registry()

_TRIGONOMETRIC = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_OF_ONE_NUMBER: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "expm1", "log2", "log10", "log1p", "sqrt")},
    **{name: getattr(np, name) for name in ("sign", "floor", "trunc", *_TRIGONOMETRIC)},
    **{f"a{name}": getattr(np, f"arc{name}") for name in _TRIGONOMETRIC},
    "ceiling": np.ceil,
    "gamma": special.gamma,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
    "logit": special.logit,
    "invlogit": special.expit,
    "ilogit": special.expit,
    "is.infinite": np.isinf,
}


def _of_one(function: Callable[..., Any], x: Value) -> Value:
    return elementwise(function, x)


for _name, _function in _OF_ONE_NUMBER.items():
    builtin.row_by_row(_name)(functools.partial(_of_one, _function))


def _keeping_integers(result: Value, *operands: Value) -> Value:
    return Numeric(result.values, integer=True) if all_integers(*operands) else result


@builtin.row_by_row("abs", any_unit=True)
def _absolute(x: Value) -> Value:
    if isinstance(x, Times) and x.span:
        return x.holding(np.abs(x.values))
    return _keeping_integers(elementwise(np.abs, x), x)


@builtin.row_by_row("factorial")
def _factorial(x: Value) -> Value:
    return elementwise(lambda values: special.gamma(values + 1), x)


@builtin.row_by_row("lfactorial")
def _log_factorial(x: Value) -> Value:
    return elementwise(lambda values: special.gammaln(values + 1), x)


@builtin.row_by_row("choose")
def _choose(n: Value, k: Value) -> Value:
    return elementwise(special.binom, n, k)


def _log_to_base(x: Floats, base: Floats) -> Floats:
    # The dedicated functions are exact at whole powers of their base.
    exact = {2.0: np.log2, 10.0: np.log10}.get(base.item()) if base.size == 1 else None
    return exact(x) if exact else np.log(x) / np.log(base)


@builtin.row_by_row("log", "logb")
def _log(x: Value, base: Value | None = None) -> Value:
    return elementwise(np.log, x) if base is None else elementwise(_log_to_base, x, base)


@builtin.row_by_row("atan2")
def _angle(y: Value, x: Value) -> Value:
    return elementwise(np.arctan2, y, x)


def _by_rule(rule: Callable[[float, int], float], x: Floats, digits: Floats) -> Floats:
    if not np.isfinite(digits).all():
        raise RStyleError("digits= must be a whole number.")
    return np.vectorize(rule, otypes=[float])(x, np.clip(np.rint(digits), -400, 400).astype(int))


def _rounded(x: Floats, digits: Floats) -> Floats:
    scale = 10.0 ** np.rint(digits)
    scaled = x * scale
    result = np.rint(scaled) / scale
    # Only a value that is nearly halfway, or has few bits to spare, needs R's careful rule.
    unsure = ~(np.abs(scaled % 1 - 0.5) > 1e-4) | (np.abs(scaled) > 1e10) | (digits < 0)
    careful = np.broadcast_arrays(x, digits)
    result[unsure] = _by_rule(scalar_rules.round, careful[0][unsure], careful[1][unsure])
    return result


@builtin.row_by_row("round")
def _round(x: Value, digits: Value | None = None) -> Value:
    return elementwise(np.rint, x) if digits is None else elementwise(_rounded, x, digits)


@builtin.row_by_row("signif")
def _signif(x: Value, digits: Value | None = None) -> Value:
    rule = functools.partial(_by_rule, scalar_rules.signif)
    return elementwise(rule, x, number(6) if digits is None else digits)


def _picked(function: np.ufunc, one: Value, other: Value) -> Value:
    """The lesser or the greater of long integers, with all its digits."""
    first, second = ranks(one, other)
    chosen = function(first, second)
    return _ifelse(logical(chosen == first, np.isnan(chosen)), one, other)


def _extreme(function: np.ufunc, *operands: Value) -> Value:
    like = next((x for x in operands if isinstance(x, Times) and x.span), operands[0])
    if isinstance(like, Times):
        arrays = [times_like(like, operand) for operand in operands]
        return like.holding(functools.reduce(function, arrays))
    if any_long(*operands) and all(isinstance(x, Numeric) for x in operands):
        return functools.reduce(functools.partial(_picked, function), operands)
    result = functools.reduce(functools.partial(elementwise, function), operands)
    return _keeping_integers(result, *operands)


@builtin.row_by_row("pmin", any_unit=True)
def _pmin(x: Value, *others: Value, na_rm: bool = False) -> Value:
    return _extreme(np.fmin if na_rm else np.minimum, x, *others)


@builtin.row_by_row("pmax", any_unit=True)
def _pmax(x: Value, *others: Value, na_rm: bool = False) -> Value:
    return _extreme(np.fmax if na_rm else np.maximum, x, *others)


@builtin.row_by_row("ifelse", "np.where", any_unit=True)
def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    if len(test) == 1 and max(len(yes), len(no)) > 1:
        raise RStyleError("its test has one value, so the result would too. Test a column.")
    chosen, unknown = numbers(test) != 0, test.missing()
    if is_text := isinstance(yes, Coded) or isinstance(no, Coded):
        yes, no = as_coded(yes), as_coded(no)
    if is_text or any_long(yes, no) or any(isinstance(x, Times) and x.span for x in (yes, no)):
        rows = np.where(chosen, np.arange(len(yes)), len(yes) + np.arange(len(no)))
        return concatenate([yes, no]).pick(np.where(unknown, -1, rows))
    if isinstance(yes, Times):
        no = Numeric(times_like(yes, no))
    values = np.where(unknown, np.nan, np.where(chosen, numbers(yes), numbers(no)))
    both_logical = isinstance(yes, Logical) and isinstance(no, Logical)
    return Logical(values) if both_logical else Numeric(values, all_integers(yes, no))


@builtin.row_by_row("is.na", any_unit=True)
def _is_missing(x: Value) -> Logical:
    return logical(x.missing())


@builtin.row_by_row("is.finite", any_unit=True)
def _is_finite(x: Value) -> Logical:
    return logical(np.isfinite(numbers(x)))


@builtin.row_by_row("complete.cases", any_unit=True)
def _complete_cases(x: Value, *others: Value) -> Value:
    return logical(~functools.reduce(np.logical_or, (part.missing() for part in (x, *others))))
