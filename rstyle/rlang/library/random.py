"""R's random functions: after the same seed, the same values."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, public
from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.labelled.matching import by_label, pairing
from rstyle.numerics.random.continuous import exponentials, normals, uniforms
from rstyle.numerics.random.counts import binomials, poissons
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.random.stream import STREAM
from rstyle.rlang.arguments import LARGEST_INTEGER, Numbers, as_numbers, within_limit
from rstyle.rlang.library.registry import Registry

builtin = Registry()

# Doubles count exactly up to about here, and R samples from no more.
_LARGEST_COUNT = 4.5e15
_PLAIN_KINDS = {"integer", "floating", "mixed-integer-float", "boolean", "string"}


@public
def set_seed(
    seed: int | None,
    kind: str | None = None,
    normal_kind: str | None = None,
    sample_kind: str | None = None,
) -> None:
    """Start the random stream where R's `set.seed` does; `None` starts it unpredictably.

    `sample_kind="Rounding"` gives the samples of R before 3.6 and, as in R, holds until another
    is named. `kind` and `normal_kind` can name only R's defaults.

    >>> set_seed(1)
    >>> sample(10, 3)
    array([9, 4, 7])
    """
    if seed is not None:
        seed = int(number("seed", seed, -LARGEST_INTEGER, LARGEST_INTEGER))
    if kind is not None:
        choice("kind", kind, ["Mersenne-Twister", "default"])
    if normal_kind is not None:
        choice("normal_kind", normal_kind, ["Inversion", "default"])
    with STREAM.lock:
        if sample_kind is not None:
            kinds = ["Rejection", "Rounding", "default"]
            STREAM.rounding = choice("sample_kind", sample_kind, kinds) == "Rounding"
        STREAM.seed(seed)


@builtin("runif", is_random=True, keeps="columns")
@public
def runif(n: Any, min: Numbers = 0, max: Numbers = 1) -> Floats:
    """`n` uniform draws between `min` and `max`.

    >>> set_seed(1)
    >>> runif(3)
    array([0.26550866, 0.3721239 , 0.57285336])
    """
    n = _count(n)
    _require_same_rows(min=min, max=max)
    low = _parameter("min", min, n)
    width = _parameter("max", max, n) - low
    if _anywhere(width < 0):
        raise RStyleError("min= must not be greater than max=.")
    return _scaled(uniforms, n, low, width)


@builtin("rnorm", is_random=True, keeps="columns")
@public
def rnorm(n: Any, mean: Numbers = 0, sd: Numbers = 1) -> Floats:
    """`n` normal draws.

    >>> set_seed(1)
    >>> rnorm(3, mean=[0, 10, 100])
    array([-0.62645381, 10.18364332, 99.16437139])
    """
    n = _count(n)
    _require_same_rows(mean=mean, sd=sd)
    return _scaled(normals, n, _parameter("mean", mean, n), _parameter("sd", sd, n, low=0))


@builtin("rexp", is_random=True, keeps="columns")
@public
def rexp(n: Any, rate: Numbers = 1) -> Floats:
    """`n` exponential draws, with mean `1 / rate`.

    >>> set_seed(1)
    >>> rexp(3)
    array([0.75518183, 1.18164278, 0.14570673])
    """
    n = _count(n)
    rate = _parameter("rate", rate, n, low=0)
    if _anywhere(rate == 0):
        raise RStyleError("rate= must be greater than 0.")
    return _scaled(exponentials, n, 0.0, 1 / rate)


@builtin("rbinom", is_random=True, keeps="columns")
@public
def rbinom(n: Any, size: Numbers, prob: Numbers) -> Ints | Floats:
    """`n` counts of successes, each in `size` trials.

    >>> set_seed(1)
    >>> rbinom(5, 10, 0.5)
    array([4, 4, 5, 7, 4])
    """
    n = _count(n)
    _require_same_rows(size=size, prob=prob)
    size = _parameter("size", size, n, 0, LARGEST_INTEGER - 1)
    prob = _parameter("prob", prob, n, 0, 1)
    if _anywhere(size > np.floor(size)):
        raise RStyleError("size= is a number of trials, so it must hold whole numbers.")
    return _counts(binomials, n, size * prob, (size > 0) & (prob > 0) & (prob < 1), size, prob)


@builtin("rpois", is_random=True, keeps="columns")
@public
def rpois(n: Any, lambda_: Numbers) -> Ints | Floats:
    """`n` Poisson counts with mean `lambda_`.

    >>> set_seed(1)
    >>> rpois(5, 3)
    array([2, 2, 3, 5, 2])
    """
    n = _count(n)
    mean = _parameter("lambda_", lambda_, n, 0, _LARGEST_COUNT)
    return _counts(poissons, n, mean, mean > 0, mean)


@builtin.whole_column("sample", is_random=True, any_unit=True)
@public
def sample(x: Any, size: int | None = None, replace: bool = False, prob: Any = None) -> Any:
    """`size` of the items of `x`, or of 1..x if it is one number; by default all, shuffled.

    An `Index` gives an `Index`, for `d.loc[...]` and `subset=`. Anything else gives an array
    without labels, so that `d["y"] = sample(d.y)` does shuffle the column.

    >>> set_seed(1)
    >>> sample(5)
    array([1, 4, 3, 5, 2])
    >>> sample(pd.Index([10, 20, 30]), 2)
    Index([10, 30], dtype='int64')
    """
    items = None if isinstance(x, Real) else _items(x)
    n = int(number("x", x, 0, _LARGEST_COUNT)) if items is None else len(items)
    size = within_limit(number("size", n if size is None else size, 0, LARGEST_INTEGER))
    weights = None if prob is None else _weights(prob, x, n)
    available = n if weights is None else np.count_nonzero(weights)
    if size > available and not (replace and available):
        which = "" if weights is None else " with a positive probability"
        way_out = " Take fewer, or pass replace=True." if available else ""
        raise RStyleError(
            f"A sample of {size} is larger than the population of {available}{which}.{way_out}"
        )
    positions = sample_positions(n, size, replace, weights)
    return positions + 1 if items is None else items.take(positions)


def _items(x: Any) -> Any:
    """The population, as something with `take`."""
    if isinstance(x, pd.Series):
        return x.array if isinstance(x.dtype, pd.CategoricalDtype) else x.to_numpy()
    if isinstance(x, pd.Index | pd.api.extensions.ExtensionArray):
        return x
    if isinstance(x, range):
        return np.arange(x.start, x.stop, x.step)
    if isinstance(x, list | tuple):
        # NumPy alone would turn [1, "a"] into text, and a list of pairs into a matrix.
        alike = pd.api.types.infer_dtype(x, skipna=False) in _PLAIN_KINDS
        return np.array(x) if alike else np.fromiter(x, dtype=object)
    if isinstance(x, pd.DataFrame):
        way = (
            "loc[sample(d.index, size)]" if x.index.is_unique else "iloc[sample(len(d), size) - 1]"
        )
        raise RStyleError(f"To sample the rows of a frame, write d.{way}.")
    if np.ndim(x) == 0:
        raise RStyleError(
            f"sample() needs a number, a list, an array or an Index, not a {type(x).__name__}."
        )
    return np.ravel(x, order="F")


def _weights(prob: Any, x: Any, n: int) -> Floats:
    labels = x.index if isinstance(x, pd.Series) else x
    if isinstance(prob, pd.Series) and isinstance(labels, pd.Index):
        prob = by_label(labels, prob, "prob=")
    weights = as_numbers(prob, "prob=").ravel(order="F")
    if len(weights) != n:
        raise RStyleError(f"prob= has {len(weights)} values, but there are {n} items to draw from.")
    if not (np.isfinite(weights.sum()) and (weights >= 0).all()):
        raise RStyleError("prob= must not hold missing, infinite or negative values.")
    return weights


def _count(n: Any) -> int:
    """How many draws: as in R, a vector of several values stands for its length."""
    if isinstance(n, Real) or np.ndim(n) == 0:
        return within_limit(number("n", n, 0, LARGEST_INTEGER))
    return _count(np.ravel(n)[0]) if np.size(n) == 1 else np.size(n)


def _require_same_rows(**parameters: Any) -> None:
    """Draws go by position, so Series of parameters must be in step."""
    if not all(isinstance(given, pd.Series) and len(given) > 1 for given in parameters.values()):
        return
    if pairing(parameters).places:
        raise RStyleError(f"{listing(parameters)} are Series of different lengths.")


def _parameter(
    name: str, value: Any, n: int, low: float = -math.inf, high: float = math.inf
) -> Any:
    """A float, or else an array recycled to length n. Missing values pass."""
    values: Any = (
        float(value) if isinstance(value, Real) else as_numbers(value, f"{name}=").ravel(order="F")
    )
    wrong = (values < low) | (values > high) | (abs(values) == math.inf)
    if _anywhere(wrong):
        first = np.extract(wrong, values).item(0)
        number(name, first, low, high)
        raise RStyleError(f"{name}= must be finite, not {first}.")
    if isinstance(values, float) or len(values) == n:
        return values
    if len(values) == 0:
        raise RStyleError(f"{name}= is empty.")
    return np.tile(values[:n], -(-n // len(values)))[:n]


def _anywhere(condition: bool | Mask) -> bool:
    return condition if isinstance(condition, bool) else bool(condition.any())


def _has_missing(values: Any) -> bool:
    if missing := _anywhere(values != values):
        warn("NAs produced: a draw is missing wherever one of its parameters is.")
    return missing


def _scaled(standard: Callable[[int], Floats], n: int, location: Any, scale: Any) -> Floats:
    """`location + scale * standard`. A value that is certain or missing uses no random numbers."""
    with STREAM.lock:
        if _has_missing(location + scale) or _anywhere(scale == 0):
            random = np.broadcast_to((scale > 0) & (location == location), n)
            draws: Floats = np.zeros(n)
            draws[random] = standard(int(random.sum()))
        else:
            draws = standard(n)
    draws *= scale
    draws += location
    return draws


def _counts(
    draw: Callable[..., Ints], n: int, mean: Any, random: bool | Mask, *parameters: Any
) -> Ints | Floats:
    """Draws where `random` holds; elsewhere the count is its mean, certain or missing."""
    with STREAM.lock:
        if np.all(random):
            return draw(n, *map(np.atleast_1d, parameters))
        counts, where = np.full(n, mean), np.full(n, random)
        counts[where] = draw(int(where.sum()), *(np.full(n, p)[where] for p in parameters))
    return counts if _has_missing(mean) else counts.astype(np.int64)
