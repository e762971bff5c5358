"""The seed, samples and multivariate draws: after the same seed, R's values."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arguments import choice, number, public, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.labelled.attributed import with_attributes
from rstyle.labelled.constructors import is_count, made_up_labels, vector
from rstyle.labelled.matching import by_label
from rstyle.labelled.unlabelled import row_result, unlabelled
from rstyle.numerics.random.continuous import normals
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.random.stream import STREAM
from rstyle.rlang.arguments import LARGEST_INTEGER, as_numbers, within_limit
from rstyle.rlang.library.laws import LARGEST_COUNT
from rstyle.rlang.library.registry import Registry

builtin = Registry()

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
    n = int(number("x", x, 0, LARGEST_COUNT)) if items is None else len(items)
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


@builtin("sample.int", is_random=True)
@public
def sample_int(n: int, size: int | None = None, replace: bool = False, prob: Any = None) -> Ints:
    """`size` of the numbers from 1 to `n`; by default all, shuffled.

    >>> set_seed(1)
    >>> sample_int(10, 3)
    array([9, 4, 7])
    """
    return sample(number("n", n, 0, LARGEST_COUNT), size, replace, prob)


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


@public
def mvrnorm(
    n: int = 1, mu: Any = None, Sigma: Any = None, tol: float = 1e-6, empirical: bool = False
) -> Any:
    """`n` rows of draws from a multivariate normal, as in MASS; one draw is a vector.

    With `empirical`, the rows have exactly this mean and covariance. `Sigma` may have negative
    eigenvalues of up to `tol` times the largest.

    >>> set_seed(1)
    >>> mvrnorm(2, [0, 1], [[2, 0.5], [0.5, 1]]).round(3)
    array([[ 0.575,  2.044],
           [ 0.292, -0.417]])
    """
    n = whole_number("n", n, 1)
    names, centre, covariance = _mean_and_covariance(mu, Sigma)
    p = len(centre)
    # The eigenvectors' signs decide the draws, and this is the routine that gives R's.
    values, vectors = linalg.eigh(covariance, driver="evr")
    if values[0] < -number("tol", tol, 0) * abs(values[-1]):
        raise RStyleError(
            f"Sigma= is not positive definite: it has an eigenvalue of {values[0]:.3g}, so no "
            "variables have these covariances."
        )
    if empirical and n <= p:
        raise RStyleError(f"empirical=True needs more draws than the {p} variables, not {n}.")
    with STREAM.lock:
        z = normals(within_limit(n * p)).reshape(p, n).T
    if empirical:
        z = z - z.mean(axis=0)
        z = z @ linalg.svd(z, full_matrices=False)[2].T
        z /= z.std(axis=0, ddof=1)
    draws = z @ (vectors * np.sqrt(values.clip(0)))[:, ::-1].T
    draws += centre
    if n == 1:
        return unlabelled(draws[0]) if names is None else vector(draws[0], names)
    if names is None:
        return draws
    return with_attributes(row_result(draws, made_up_labels(n), names), {}, has_row_names=False)


def _mean_and_covariance(mu: Any, Sigma: Any) -> tuple[Any, Floats, Floats]:
    """And the variables' names, if either has them. If both do, they are matched by name."""
    if mu is None or Sigma is None:
        raise RStyleError("mvrnorm() needs mu=, the means, and Sigma=, their covariance matrix.")
    mu = pd.Series(mu) if isinstance(mu, dict) else mu
    names = mu.index if isinstance(mu, pd.Series) and not is_count(mu.index) else None
    centre, covariance = as_numbers(mu, "mu=").ravel(), np.atleast_2d(as_numbers(Sigma, "Sigma="))
    if covariance.shape != (len(centre),) * 2 or not len(centre):
        shape = " by ".join(map(str, covariance.shape))
        raise RStyleError(
            f"Sigma= needs a row and a column for each of the {len(centre)} means, but is {shape}."
        )
    if isinstance(Sigma, pd.DataFrame) and not is_count(Sigma.columns):
        if names is None:
            names = Sigma.columns
        elif names.is_unique and set(names) == set(Sigma.columns):
            order = Sigma.columns.get_indexer(names)
            covariance = covariance[np.ix_(order, order)]
    if not (np.isfinite(centre).all() and np.isfinite(covariance).all()):
        raise RStyleError("mu= and Sigma= must not hold missing or infinite values.")
    spreads = np.sqrt(np.abs(covariance.diagonal()))
    if (np.abs(covariance - covariance.T) > 1e-6 * np.outer(spreads, spreads)).any():
        raise RStyleError("Sigma= must be symmetric, as a covariance matrix is.")
    return names, centre, covariance
