"""The table of distributions, and how R's d, p, q and r functions read their arguments by it."""

import functools
import math
import sys
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.threads import in_pieces
from rstyle.labelled.matching import on_shared_rows, pairing
from rstyle.labelled.unlabelled import has_labels
from rstyle.numerics import curves
from rstyle.numerics.random import variates
from rstyle.numerics.random.stream import STREAM
from rstyle.rlang.arguments import LARGEST_INTEGER, as_numbers, within_limit
from rstyle.rlang.library.exporting import column_like

LARGEST_COUNT = 4.5e15  # doubles count exactly up to about here

_PLAIN = (float, int)


class Range(NamedTuple):
    """The values that a parameter may take."""

    words: str
    holds: Callable[[Any], Any]
    most_to_draw: float = sys.float_info.max
    has_draws_at_0: bool = True


REAL = Range("a number", lambda v: v == v)
FROM_0 = Range("a number of at least 0", lambda v: v >= 0)
POSITIVE = Range("greater than 0", lambda v: v > 0)
DF = POSITIVE._replace(most_to_draw=math.inf)
RATE = FROM_0._replace(has_draws_at_0=False)
MEAN_COUNT = FROM_0._replace(most_to_draw=LARGEST_COUNT)
CHANCE = Range("a number from 0 to 1", lambda v: (v >= 0) & (v <= 1))
SOME_CHANCE = Range("greater than 0 and at most 1", lambda v: (v > 0) & (v <= 1))
TRIALS = Range(
    "a whole number of trials", lambda v: (v >= 0) & ~curves.is_fractional(v), LARGEST_INTEGER - 1
)


class Law:
    """A row of the table: its numerics, and the range of each of R's parameters.

    `standard` turns R's parameters into those of the numerics, where they differ. One of the
    `optional` may be None, and is then left out.
    """

    def __init__(
        self,
        of_x: curves.Curves,
        variate: Callable[..., Floats],
        standard: Callable[..., tuple[Any, ...]] = lambda **given: tuple(given.values()),
        optional: tuple[str, ...] = ("ncp",),
        counts: bool = False,
        **ranges: Range,
    ) -> None:
        self.curves, self.variate, self.standard = of_x, variate, standard
        self.optional, self.counts, self.ranges = optional, counts, ranges

    def density(self, x: Any, log: bool, **parameters: Any) -> Any:
        def height(*arguments: Floats) -> Floats:
            log_height = self.curves.log_density(*arguments)
            return log_height if log else np.exp(log_height)

        found = self._evaluate(height, "x", x, parameters)
        with np.errstate(invalid="ignore"):
            if self.counts and curves.is_fractional(as_numbers(x, "x")).any():
                warn("x has non-integer values, which as counts have a probability of 0.")
        return found

    def probability(self, q: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Any:
        function = functools.partial(self.curves.probability, bool(lower_tail), log_p)
        return self._evaluate(function, "q", q, parameters)

    def quantile(self, p: Any, lower_tail: bool, log_p: bool, **parameters: Any) -> Any:
        function = functools.partial(self.curves.quantile, bool(lower_tail), log_p)
        return self._evaluate(function, "p", p, parameters)

    def _given(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in parameters.items() if v is not None or k not in self.optional}

    def _evaluate(
        self, function: Callable[..., Floats], first: str, x: Any, parameters: dict[str, Any]
    ) -> Any:
        parameters = self._given(parameters)

        def within_ranges(x: Floats, *values: Floats) -> Floats:
            named = dict(zip(parameters, values, strict=True))
            valid = [
                self.ranges[name].holds(v if v.ndim else float(v)) for name, v in named.items()
            ]
            if all(each is True or np.all(each) for each in valid):
                return function(x, *self.standard(**named))
            is_valid = functools.reduce(np.logical_and, valid)
            named = {name: np.where(is_valid, v, np.nan) for name, v in named.items()}
            return np.where(is_valid, function(x, *self.standard(**named)), np.nan)

        return elementwise(within_ranges, **{first: x}, **parameters)

    def draws(self, n: Any, **parameters: Any) -> Any:
        n, parameters = _how_many(n), self._given(parameters)
        if sum(has_labels(v) and len(v) > 1 for v in parameters.values()) > 1:
            labelled = {k: v for k, v in parameters.items() if has_labels(v) and len(v) > 1}
            if pairing(labelled).places:  # draws go by position
                raise RStyleError(f"{listing(labelled)} are Series of different lengths.")
        with np.errstate(all="ignore"), STREAM.lock:
            named = {k: _recycled(k, v, self.ranges[k], n) for k, v in parameters.items()}
            values = self.standard(**named)
            if "min" in named and _anywhere(named["min"] > named["max"]):
                raise RStyleError("min= must not be greater than max=.")
            if not any(_anywhere(v != v) for v in values):
                found = self.variate(n, *values)
                is_whole = self.counts and found.max(initial=0) < 2**63
                return found.astype(np.int64, copy=False) if is_whole else found
            found, known = np.full(n, np.nan), np.full(n, ~np.isnan(sum(values)))
            found[known] = self.variate(int(known.sum()), *(np.full(n, v)[known] for v in values))
        warn("NAs produced: a draw is missing wherever one of its parameters is.")
        return found


def _shape_and_scale(shape: Any, rate: Any = None, scale: Any = None) -> tuple[Any, Any]:
    if rate is not None and scale is not None:
        raise RStyleError("Give rate= or scale=, but not both: each is 1 over the other.")
    return shape, scale if scale is not None else np.divide(1.0, 1 if rate is None else rate)


def _size_and_mean(size: Any, prob: Any = None, mu: Any = None) -> tuple[Any, Any]:
    if (prob is None) == (mu is None):
        raise RStyleError("Give either prob= or mu=, but not both: mu is size * (1 - prob) / prob.")
    return size, size * (1 - prob) / prob if mu is None else mu


def _start_and_width(min: Any, max: Any) -> tuple[Any, Any]:
    width = max - min
    return min, np.where(width < 0, np.nan, width) if _anywhere(width < 0) else width


NORMAL = Law(curves.NORMAL, variates.normal, mean=REAL, sd=FROM_0)
LOG_NORMAL = Law(curves.LOG_NORMAL, variates.log_normal, meanlog=REAL, sdlog=FROM_0)
LOGISTIC = Law(curves.LOGISTIC, variates.logistic, location=REAL, scale=FROM_0)
UNIFORM = Law(curves.UNIFORM, variates.uniform, _start_and_width, min=REAL, max=REAL)
STUDENT = Law(curves.STUDENT, variates.student, df=DF, ncp=REAL)
FISHER = Law(curves.FISHER, variates.fisher, df1=DF, df2=DF, ncp=MEAN_COUNT)
CHI_SQUARED = Law(curves.CHI_SQUARED, variates.chi_squared, df=FROM_0, ncp=MEAN_COUNT)
EXPONENTIAL = Law(curves.EXPONENTIAL, variates.exponential, rate=RATE)
WEIBULL = Law(curves.WEIBULL, variates.weibull, shape=POSITIVE, scale=POSITIVE)
BETA = Law(curves.BETA, variates.beta, shape1=MEAN_COUNT, shape2=MEAN_COUNT, ncp=MEAN_COUNT)
GAMMA = Law(
    curves.GAMMA,
    variates.gamma,
    _shape_and_scale,
    ("rate", "scale"),
    shape=FROM_0,
    rate=RATE,
    scale=POSITIVE,
)
POISSON = Law(curves.POISSON, variates.poisson, counts=True, lambda_=MEAN_COUNT)
BINOMIAL = Law(
    curves.BINOMIAL,
    variates.binomial,
    lambda size, prob: (np.rint(size), prob),
    counts=True,
    size=TRIALS,
    prob=CHANCE,
)
NEGATIVE_BINOMIAL = Law(
    curves.NEGATIVE_BINOMIAL,
    variates.negative_binomial,
    _size_and_mean,
    ("prob", "mu"),
    counts=True,
    size=FROM_0,
    prob=SOME_CHANCE,
    mu=MEAN_COUNT,
)


def elementwise(function: Callable[..., Floats], **arguments: Any) -> Any:
    """A function of arrays that broadcast. It keeps their labels, and warns of any NaN it makes."""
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
    return column_like(model, result)


def _how_many(n: Any) -> int:
    """As in R, a vector of several values stands for its length."""
    if isinstance(n, Real) or np.ndim(n) == 0:
        return within_limit(number("n", n, 0, LARGEST_INTEGER))
    return _how_many(np.ravel(n)[0]) if np.size(n) == 1 else np.size(n)


def _recycled(name: str, given: Any, allowed: Range, n: int) -> Any:
    """A float, or else an array of length n. Missing values pass."""
    values: Any = (
        float(given) if isinstance(given, Real) else as_numbers(given, f"{name}=").ravel(order="F")
    )
    limit = allowed.most_to_draw
    for wrong, words in (
        ((values == values) > allowed.holds(values), allowed.words),
        (abs(values) > limit, "finite" if limit > LARGEST_COUNT else f"at most {limit:,.0f}"),
        (not allowed.has_draws_at_0 and values == 0, POSITIVE.words),
    ):
        if _anywhere(wrong):
            raise RStyleError(f"{name}= must be {words}, not {np.extract(wrong, values).item(0)}.")
    if isinstance(values, float) or len(values) == n:
        return values
    if len(values) == 0:
        raise RStyleError(f"{name}= is empty.")
    return values.item() if len(values) == 1 else np.tile(values[:n], -(-n // len(values)))[:n]


def _anywhere(condition: Any) -> bool:
    return condition if isinstance(condition, bool) else bool(condition.any())
