"""Prediction error on rows that a fit has not seen."""

import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, explain_mismatch, public, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.core.progress import progress
from rstyle.design.dataset import Dataset
from rstyle.fit.base import Fit
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled import frame, numbered
from rstyle.labelled.components import Components
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.random.sampling import sample_positions
from rstyle.rlang.arguments import as_numbers, numbers_in, paired
from rstyle.rlang.conversion import is_scalar
from rstyle.selection.bootstrap import written_call
from rstyle.selection.held_out import HeldOut

Cost = Callable[[Floats, Floats], Any]

_PAIR = "actual", "predicted"
MAX_SPLITS = 1_000_000
_NEARLY_ONE = 1 - 1e-6  # past this leverage, the other rows hardly determine a row's prediction


@public
def rmse(actual: Any, predicted: Any, na_rm: bool = False) -> float:
    """The root mean squared error. The two vectors are paired as in `cor`.

    >>> rmse([1, 2, 3, 4], [1, 2, 3, 6])
    1.0
    """
    if is_scalar(actual) != is_scalar(predicted):  # one value for all, such as a mean
        actual, predicted = np.broadcast_arrays(*map(as_numbers, (actual, predicted), _PAIR))
    first, second = map(numbers_in, paired({"actual": actual, "predicted": predicted})[1], _PAIR)
    if na_rm:
        complete = ~(np.isnan(first) | np.isnan(second))
        first, second = first[complete], second[complete]
    return _root_mean_square(first, second) if len(first) else math.nan


def _mean_square(y: Floats, predicted: Floats) -> float:
    errors = y - predicted
    return float(np.square(errors, out=errors).sum()) / len(errors)


def _root_mean_square(y: Floats, predicted: Floats) -> float:
    return math.sqrt(_mean_square(y, predicted))


def _read_cost(cost: Any, default: Cost) -> Cost:
    if cost is None:
        return default
    if not callable(cost):
        raise RStyleError(
            "cost= must be a function of the responses and the predictions, such as "
            f"lambda y, p: np.mean(abs(y - p)), not {cost!r}."
        )
    if inspect.isfunction(cost):
        explain_mismatch("cost", cost, (None, None), {})

    def checked(y: Floats, predicted: Floats) -> float:
        value = cost(y.copy(), predicted.copy())
        if not isinstance(value, Real | np.bool_):
            raise RStyleError(f"cost= must return one number, not a {type(value).__name__}.")
        return float(value)

    return checked


@public
def cv_glm(data: Any, glmfit: Fit, cost: Cost | None = None, K: int | None = None) -> Components:
    """K-fold cross-validation of any fit, as boot's `cv.glm`; by default, leave one out.

    data: what `glmfit` was fitted to.
    cost: a function of the responses and the predicted means; by default the mean squared error.

    `delta[1]` is the estimate of prediction error. `delta[2]` adjusts it for the smaller fits.

    >>> cars = data("cars")
    >>> cv_glm(cars, lm("dist ~ speed", cars)).delta
    [1] 246.4054 246.2067
    """
    if not isinstance(glmfit, Fit):
        raise RStyleError(
            f"cv_glm() takes the data and then a fit, but glmfit is a {type(glmfit).__name__}."
        )
    _require_data_of(glmfit, data)
    held_out, loss = HeldOut(glmfit), _read_cost(cost, _mean_square)
    n = len(held_out)
    size = _even_fold_count(n, whole_number("K", n if K is None else K, 2, n))
    folds = sample_positions(size * math.ceil(n / size), n) % size
    delta = _leave_one_out(held_out) if size == n and cost is None else None
    call = written_call("cv.glm", data=data, glmfit=glmfit, cost=cost, K=K)
    return Components(call=call, K=size, delta=unnamed(delta or _by_fold(held_out, folds, loss)))


def _require_data_of(fit: Fit, data: Any) -> None:
    given, own = Dataset(data), fit.call.data.in_memory("cv_glm()")
    if not given.labels.equals(own.labels):
        own = own.take(fit.frame.in_memory("cv_glm()").rows.positions)
    shared = (n for n in fit.layout.terms.formula.names if given.is_column(n) and own.is_column(n))
    pairs = ((given.column(name).values, own.column(name).values) for name in shared)
    same = (np.array_equal(a, b, equal_nan=a.dtype.kind == b.dtype.kind == "f") for a, b in pairs)
    if not (given.labels.equals(own.labels) and all(same)):
        raise RStyleError(
            "cv_glm() needs the data that the model was fitted to, but the rows or the values "
            "differ. For other data, pass update(fit, data=data) as the fit."
        )


def _even_fold_count(n: int, wanted: int) -> int:
    """The nearest number of folds that are of about equal size; the larger, in a tie."""
    counts = np.round(n / np.arange(1, n // 2 + 1))
    count = int(counts[np.abs(counts - wanted).argmin()])
    if count != wanted:
        warn(f"K has been set to {count}, so that the folds are of about equal size.")
    return count


def _splits_of(folds: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The training and the test rows of each fold."""
    return ((np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds))


def _by_fold(held_out: HeldOut, folds: Ints, cost: Cost) -> tuple[float, float]:
    """The estimate, and its adjustment from Davison and Hinkley (1997), equation 6.48."""
    y, everything = held_out.y, np.arange(len(held_out))
    raw, adjustment = 0.0, cost(y, held_out.fitted())
    for train, test in progress(_splits_of(folds), "cv_glm", int(folds.max()) + 1):
        predicted, share = held_out.predictions(train, everything), len(test) / len(y)
        raw += share * cost(y[test], predicted[test])
        adjustment -= share * cost(y, predicted)
    return raw, raw + adjustment


def _leave_one_out(held_out: HeldOut) -> tuple[float, float] | None:
    """The same two numbers for squared error, from the leverages. None where that is not exact."""
    fit, n = held_out.fit, len(held_out)
    if not isinstance(fit, WorkingProblem) or not fit.family.is_least_squares:
        return None
    if not held_out.has_fixed_design:
        return None
    solution = fit.solution
    z = held_out.frame.collect(lambda block: block.x()[:, solution.kept] @ solution.r_inverse)
    z, weights = z[held_out.rows], held_out.weights[held_out.rows]
    leverage = weights * np.einsum("ij,ij->i", z, z)
    if leverage.max() > _NEARLY_ONE:
        return None
    residuals = held_out.y - held_out.fitted()
    errors = residuals / (1 - leverage)
    # Without row i, every residual grows by z times row i of `shifts`.
    shifts = z * (weights * errors)[:, None]
    growth = 2 * shifts.sum(axis=0) @ (residuals @ z) + np.sum((shifts.T @ shifts) * (z.T @ z))
    raw = float(errors @ errors) / n
    return raw, raw - float(growth) / n**2


@public
def cross_validate(
    fits: Mapping[str, Fit] | Fit,
    k: int | None = None,
    train: float | None = None,
    repeats: int = 1,
    cost: Cost | None = None,
) -> pd.DataFrame:
    """Cross-validate several fits on the same splits: test errors, a row a split, a column a fit.

    fits: a dict of named fits to the same rows and response, or one fit.
    k: the number of folds; 10 unless `train` is given.
    train: instead of folds, the share of the rows to train on: `sample(n, floor(n * train))`.
    repeats: how many times to draw the folds or the split.
    cost: a function of the responses and the predicted means; by default `rmse`. For categories
        both have a column for each, so the default is the root of the Brier score.

    A fit that came from a search or from tuning repeats it within each split.

    >>> cars = data("cars")
    >>> fits = {"line": lm("dist ~ speed", cars), "curve": lm("dist ~ poly(speed, 2)", cars)}
    >>> set_seed(1)
    >>> cross_validate(fits, train=0.8, repeats=2)
          line    curve
    1 6.897593 4.937079
    2 9.138976 7.673141
    """
    held_out, loss = _comparable(fits), _read_cost(cost, _root_mean_square)
    y = next(iter(held_out.values())).y
    count, splits = _draw_splits(len(y), k, train, whole_number("repeats", repeats, 1, MAX_SPLITS))
    errors = {name: np.empty(count) for name in held_out}
    for i, (seen, test) in enumerate(progress(splits, "cross_validate", count)):
        for name, model in held_out.items():
            try:
                predicted = model.predictions(seen, test)
            except RStyleError as error:
                raise RStyleError(f"Can't test '{name}' on split {i + 1}. {error}") from error
            errors[name][i] = loss(y[test], predicted)
    return frame(errors, numbered(count))


def _comparable(fits: Any) -> dict[str, HeldOut]:
    if isinstance(fits, Fit):
        fits = {Caller().name_of(fits) or "fit": fits}
    given = list(fits.values()) if isinstance(fits, Mapping) else []
    if not given or not all(isinstance(fit, Fit) for fit in given):
        raise RStyleError(
            'cross_validate() needs a dict of fits, such as {"line": lm("y ~ x", data)}. '
            "From a search or a path, take one with .select(...)."
        )
    held_out = {name: HeldOut(fit) for name, fit in fits.items()}
    (first_name, first), *others = held_out.items()
    labels = first.frame.rows.labels[first.rows]
    for name, other in others:
        problem = f"cross_validate() can't compare '{first_name}' and '{name}'"
        if not labels.equals(other.frame.rows.labels[other.rows]):
            raise RStyleError(
                f"{problem}: they were fitted to different rows ({len(first)} and {len(other)} of "
                "them), perhaps because of missing values. Fit each to the same complete rows."
            )
        if first.y.shape != other.y.shape or not np.allclose(first.y, other.y, rtol=1e-9, atol=0):
            raise RStyleError(
                f"{problem}: their responses differ, and so would their errors' units."
            )
    return held_out


def _draw_splits(
    n: int, k: Any, train: Any, repeats: int
) -> tuple[int, Iterator[tuple[Ints, Ints]]]:
    """All are drawn now, so that a fit that uses random numbers can't change the later ones."""
    if train is None:
        k = whole_number("k", 10 if k is None else k, 2, n)
        drawn = [sample_positions(n) % k for _ in range(repeats)]
        return k * repeats, (split for folds in drawn for split in _splits_of(folds))
    if k is not None:
        raise RStyleError("Give k= for folds or train= for random splits, not both.")
    size = math.floor(n * confidence_level(train, "train"))
    if not size:
        raise RStyleError(f"train={train} leaves none of the {n} rows to train on.")
    drawn = [sample_positions(n, size) for _ in range(repeats)]
    return repeats, ((seen, np.delete(np.arange(n), seen)) for seen in drawn)
