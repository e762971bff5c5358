"""Tests of whether neighbouring errors are correlated."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p
from rstyle.core.arguments import choice, count, number, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method, verb_or, verb_or_other
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.specification.regression import Regression, left_by, regress
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.quadratic_form import chance_below_zero
from rstyle.numerics.random.continuous import normals
from rstyle.numerics.random.sampling import sample_positions
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.printing.matrices import numeric_matrix
from rstyle.rlang.arguments import as_numbers

MOST_EXACT_ROWS = 5000
_DRAWS_AT_ONCE = 500_000
_SIDES = {"greater": "greater than", "two.sided": "not", "less": "less than"}
_RELATIONS = {"two.sided": " != ", "positive": " > ", "negative": " < "}


def _durbin_watson(residuals: Floats, lag: int = 1) -> Any:
    steps = residuals[..., lag:] - residuals[..., :-lag]
    return np.einsum("...i,...i", steps, steps) / np.einsum("...i,...i", residuals, residuals)


@verb_or_other
def dwtest(
    fit: WorkingProblem,
    order_by: Any = None,
    alternative: str = "greater",
    iterations: int = 15,
    exact: bool | None = None,
    tol: float = 1e-10,
    data: Any = None,
) -> HTest:
    """The Durbin-Watson test for autocorrelation, of a linear model or a formula with `data`.

    order_by: what to sort the rows by, as a vector or a formula such as "~ year".
    exact: the exact p-value, not a normal one; by default under 100 rows.
    `iterations` and `tol` steer R's approximation of the exact p-value, and change nothing here.

    >>> round(dwtest(lm("dist ~ speed", data("cars"))).p_value, 5)
    0.09522
    """
    side, model = read_alternative(alternative), Regression.of("dwtest", fit, data, order_by)
    basis, value = model.basis(), float(_durbin_watson(model.residuals()))
    rank, n = basis.shape
    if n - rank < 2:
        raise RStyleError("dwtest() needs at least two residual degrees of freedom.")
    is_exact = n < 100 if exact is None else exact
    below, above = (_exact_tails if is_exact else _normal_tails)(basis, value)
    return htest(
        "Durbin-Watson test",
        model.name,
        sided_p(side, above, below),
        {"DW": value},
        alternative=f"true autocorrelation is {_SIDES[side]} 0",
    )


def _exact_tails(basis: Floats, value: float) -> tuple[float, float]:
    """The statistic is a ratio of quadratic forms in the errors (Durbin and Watson 1950)."""
    rank, n = basis.shape
    if n > MOST_EXACT_ROWS:
        raise RStyleError(
            f"An exact p-value is limited to {MOST_EXACT_ROWS:,} rows. With {n:,} the normal "
            "approximation is close: pass exact=False."
        )
    steps = np.diff(np.eye(n) - basis.T @ basis, axis=0)
    roots = np.append(0, np.linalg.eigvalsh(steps @ steps.T))[rank:] - value
    if roots.sum() > 0:
        return (below := chance_below_zero(roots)), 1 - below
    return 1 - (above := chance_below_zero(-roots)), above


def _normal_tails(basis: Floats, value: float) -> tuple[float, float]:
    """With the statistic's exact mean and variance."""
    (rank, n), steps = basis.shape, np.diff(basis)
    inner, bends = steps @ steps.T, np.diff(steps)
    bent = np.square(bends).sum() + np.square(steps[:, [0, -1]]).sum()
    total = 2 * (n - 1) - inner.trace()
    squares = 2 * (3 * n - 4) - 2 * bent + np.vdot(inner, inner)
    df = n - rank
    z = (value - total / df) / np.sqrt(2 * (squares - total**2 / df) / (df * (df + 2)))
    return ndtr(z), ndtr(-z)


@verb_or_other
def bgtest(
    fit: WorkingProblem,
    order: int = 1,
    order_by: Any = None,
    type: str = "Chisq",
    data: Any = None,
    fill: float | None = 0,
) -> HTest:
    """The Breusch-Godfrey test for autocorrelation up to a lag of `order`.

    type: "Chisq" or "F".
    fill: what stands for the residuals before the first row. None leaves out the rows that need it.

    >>> bgtest(lm("dist ~ speed", data("cars")), order=2).statistic
     LM test
    2.784573
    """
    type, model = choice("type", type, ("Chisq", "F")), Regression.of("bgtest", fit, data, order_by)
    residuals, basis = model.residuals(), model.basis()
    is_dropped = fill is None or fill != fill
    order = count("order", order)
    n = len(residuals) - order * is_dropped
    if n - len(basis) - order < 1:
        raise RStyleError(f"bgtest() has too few rows, {len(residuals)}, for an order of {order}.")
    model.frame.design.layout.require_room(n, order)
    padded = np.append(np.full(order, 0 if is_dropped else number("fill", fill)), residuals)
    lags = [padded[-n - lag : -lag] for lag in range(1, order + 1)]
    found = regress(residuals[-n:], basis[:, -n:], *lags)
    explained, df = found.effects @ found.effects, n - found.rank
    if type == "F":
        value, parameter = explained / order / (found.rss / df), {"df1": order, "df2": df}
    else:
        value, parameter = n * explained / (explained + found.rss), {"df": order}
    p_value = f_p(value, order, df) if type == "F" else chisq_p(value, order)
    method = f"Breusch-Godfrey test for serial correlation of order up to {order}"
    return htest(method, model.name, p_value, {"LM test": float(value)}, parameter)


@dataclass(frozen=True, eq=False, repr=False)
class DurbinWatson(Printed):
    """For each lag, the autocorrelation `r`, the statistic `dw` and, if simulated, `p`."""

    r: pd.Series
    dw: pd.Series
    p: pd.Series | None
    alternative: str

    def lines(self) -> list[str]:
        columns = {"lag": self.r.index, "Autocorrelation": self.r, "D-W Statistic": self.dw}
        columns |= {} if self.p is None else {"p-value": self.p}
        relation = "" if self.p is None else _RELATIONS[self.alternative]
        return [
            *numeric_matrix(np.transpose([*columns.values()]), [""] * len(self.r), [*columns]),
            f" Alternative hypothesis: rho{'[lag]' * (len(self.r) > 1)}{relation}0",
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        p_value = np.nan if self.p is None else self.p
        found = {"statistic": self.dw, "p_value": p_value, "autocorrelation": self.r}
        return plain(found | {"method": "Durbin-Watson Test", "alternative": self.alternative})


def _lags(max_lag: int, residuals: Floats) -> range:
    return range(1, whole_number("max_lag", max_lag, 1, len(residuals) - 1) + 1)


def _of_residuals(residuals: Any, max_lag: int = 1) -> pd.Series:
    values = as_numbers(residuals, "The residuals")
    if values.ndim != 1 or len(values) < 2 or not np.isfinite(values).all() or not values.any():
        raise RStyleError(
            "durbinWatsonTest() needs a linear model, or a vector of residuals that has no "
            "missing values and is not all 0."
        )
    return unnamed([_durbin_watson(values, lag) for lag in _lags(max_lag, values)])


@verb_or(_of_residuals)
def durbinWatsonTest(
    fit: WorkingProblem,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: str = "resample",
    alternative: str = "two.sided",
) -> DurbinWatson:
    """Durbin-Watson statistics at each lag, with p-values from `reps` simulated samples.

    method: "resample" the residuals, or draw "normal" errors.
    alternative: "two.sided", "positive" or "negative".
    Given a vector of residuals in place of a fit, it returns the statistics alone.

    >>> set_seed(1)
    >>> durbinWatsonTest(lm("Volume ~ Girth + Height", data("trees")))
     lag Autocorrelation D-W Statistic p-value
       1          0.2461      1.266458   0.024
     Alternative hypothesis: rho != 0
    """
    side, reps = choice("alternative", alternative, [*_RELATIONS]), count("reps", reps)
    resamples = choice("method", method, ("resample", "normal")) == "resample"
    model = Regression.of("durbinWatsonTest", fit)
    residuals = model.residuals()
    n, lags = len(residuals), _lags(max_lag, residuals)
    r = unnamed([float(residuals[k:] @ residuals[:-k] / (residuals @ residuals)) for k in lags])
    observed = [_durbin_watson(residuals, lag) for lag in lags]
    if not simulate:
        return DurbinWatson(r, unnamed(observed), None, side)
    basis, below, chunk = model.basis(), np.zeros(len(lags)), max(_DRAWS_AT_ONCE // n, 1)
    for done in range(0, reps, chunk):
        size = n * min(chunk, reps - done)
        errors = residuals[sample_positions(n, size, True)] if resamples else normals(size)
        left = left_by(basis, errors.reshape(-1, n))
        with np.errstate(invalid="ignore"):  # a resample of a few rows may be constant
            below += [(_durbin_watson(left, k) < observed[k - 1]).sum() for k in lags]
    tails = {"positive": below, "negative": reps - below}
    p = tails.get(side, 2 * np.minimum(below, reps - below)) / reps
    return DurbinWatson(r, unnamed(observed), unnamed(p.tolist()), side)
