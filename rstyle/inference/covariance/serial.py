"""Covariances that are robust to unequal variances and to serial correlation (Zeileis 2004)."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.clusters import read_ranks
from rstyle.design.dataset import Dataset
from rstyle.fit.capabilities import Scores
from rstyle.inference.covariance.sandwich import adjustment, assembled
from rstyle.numerics.long_run import (
    KERNELS,
    Kernel,
    andrews_bandwidth,
    long_run,
    newey_west_bandwidth,
    prewhitened,
)
from rstyle.printing.numbers import format_number
from rstyle.rlang.arguments import as_numbers

_QUADRATIC = "Quadratic Spectral"
_NEGLIGIBLE = 1e-7  # of a kernel's weight


def kernel_named(name: Any) -> Kernel:
    return KERNELS[choice("kernel", name, tuple(KERNELS))]


def counted_scores(verb: str, fit: Scores) -> Floats:
    """Parameters x rows. A row of weight zero is left out, as an incomplete one is."""
    adjustment(fit)
    frame = fit.frame.in_memory(f"{verb}()")
    return frame.collect(lambda block: fit.scores(block).T).T[:, frame.counted]


@dataclass(frozen=True, eq=False)
class Series:
    """A fit's scores in time order, after any prewhitening."""

    fit: Scores
    values: Floats
    order: int  # of the autoregression
    recolouring: Floats

    @classmethod
    def of(
        cls, verb: str, fit: Scores, order_by: Any, prewhite: Any, ar_method: str, data: Any
    ) -> Self:
        choice("ar_method", ar_method, ("ols",))
        scores = counted_scores(verb, fit)
        if order_by is not None:
            frame = fit.frame.in_memory(f"{verb}()")
            source = fit.call.data if data is None else fit.call.data.around(Dataset(data))
            times, *others = read_ranks(frame, order_by, source, "order_by")
            if others:
                raise RStyleError("order_by= takes one variable. For a panel, use vcovPL().")
            scores = scores[:, times.argsort(kind="stable")]
        is_flag = isinstance(prewhite, bool | np.bool_)
        order = int(prewhite) if is_flag else whole_number("prewhite", prewhite, 0)
        if order and scores.shape[1] - order <= order * fit.rank:
            raise RStyleError(
                f"{scores.shape[1]} rows are too few to prewhiten the scores of {fit.rank} "
                "coefficients. Pass prewhite=False."
            )
        values, recolouring = prewhitened(scores, fit.bread_root, order)
        return cls(fit, values, order, recolouring)

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def andrews(self, kernel: Kernel, weights: Any = None) -> float:
        return _usable(andrews_bandwidth(self.values, self._importance(weights), kernel))

    def newey_west(self, kernel: Kernel, weights: Any = None) -> float:
        if kernel.pilot_rate is None:
            raise RStyleError("Newey and West's bandwidth is not for this kernel. Use bwAndrews.")
        importance = self._importance(weights)
        return _usable(newey_west_bandwidth(self.values, importance, kernel, self.order))

    def _importance(self, weights: Any) -> Floats:
        """Of each score to the bandwidth. The intercept's counts only if it is alone."""
        if weights is None:
            slopes = np.array([name != "(Intercept)" for name in self.fit.kept_names], float)
            return slopes if slopes.any() else slopes + 1
        given = as_numbers(weights, "weights").ravel()
        if len(given) not in (1, self.fit.rank) or not (given >= 0).all() or not given.any():
            raise RStyleError(
                f"weights= needs a number of at least 0 for each of the {self.fit.rank} "
                "coefficients, and not all of them 0."
            )
        return np.resize(given, self.fit.rank)

    def covariance(self, weights: Floats, adjust: bool, sandwich: bool) -> pd.DataFrame:
        meat = long_run(self.recolouring @ self.values, weights)
        return assembled(self.fit, meat * adjustment(self.fit, adjust), sandwich)


def _usable(bandwidth: float) -> float:
    if not math.isfinite(bandwidth):
        raise RStyleError(
            "No bandwidth can be chosen: the scores do not vary, as when the fit is perfect."
        )
    return bandwidth


def _refuse_diagnostics(diagnostics: bool) -> None:
    if diagnostics:
        raise RStyleError("diagnostics=True is not supported: only the matrix is computed.")


@verb
def NeweyWest(
    fit: Scores,
    lag: int | None = None,
    order_by: Any = None,
    prewhite: bool | int = True,
    adjust: bool = False,
    diagnostics: bool = False,
    sandwich: bool = True,
    ar_method: str = "ols",
    data: Any = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Newey and West's HAC covariance, for rows that are one series in time order.

    lag: the last that has weight. By default it is chosen from the data, by `bwNeweyWest`.
    order_by: the time, such as "~ year" or a vector, if the rows are not in its order.
    prewhite: the order of an autoregression that is taken out first. False is the 1987 estimator.
    adjust: multiply by n / (n - k).
    sandwich: False gives only the meat.
    verbose: print the lag.

    >>> NeweyWest(lm("Employed ~ GNP", data("longley")), lag=3, prewhite=False)
                  (Intercept)           GNP
    (Intercept)  0.2388182738 -6.249571e-04
    GNP         -0.0006249571  1.777083e-06
    """
    _refuse_diagnostics(diagnostics)
    series = Series.of("NeweyWest", fit, order_by, prewhite, ar_method, data)
    kernel = KERNELS["Bartlett"]
    lag = math.floor(series.newey_west(kernel)) if lag is None else whole_number("lag", lag, 0)
    if verbose:
        print(f"\nLag truncation parameter chosen: {lag} ")
    return series.covariance(kernel.weights(lag + 1, len(series)), adjust, sandwich)


@verb
def vcovHAC(
    fit: Scores,
    order_by: Any = None,
    prewhite: bool | int = False,
    weights: Any = None,
    adjust: bool = True,
    diagnostics: bool = False,
    sandwich: bool = True,
    ar_method: str = "ols",
    data: Any = None,
) -> pd.DataFrame:
    """The heteroskedasticity and autocorrelation consistent (HAC) covariance of the coefficients.

    weights: those of the lags from 0. By default they are Andrews's: the quadratic spectral kernel,
        at the bandwidth of `bwAndrews`.
    The other arguments are those of `NeweyWest`.

    >>> vcovHAC(lm("Employed ~ GNP", data("longley"))).shape
    (2, 2)
    """
    _refuse_diagnostics(diagnostics)
    series = Series.of("vcovHAC", fit, order_by, prewhite, ar_method, data)
    if weights is None:
        kernel = KERNELS[_QUADRATIC]
        weights = kernel.weights(series.andrews(kernel), len(series), _NEGLIGIBLE)
    by_lag = np.empty(0) if callable(weights) else as_numbers(weights, "weights").ravel()
    if not len(by_lag) or not np.isfinite(by_lag).all():
        raise RStyleError(
            "weights= must be a number for each lag from 0. For another kernel, use kernHAC()."
        )
    return series.covariance(by_lag, adjust, sandwich)


@verb
def kernHAC(
    fit: Scores,
    order_by: Any = None,
    prewhite: bool | int = 1,
    bw: Any = None,
    kernel: str = _QUADRATIC,
    approx: str = "AR(1)",
    adjust: bool = True,
    diagnostics: bool = False,
    sandwich: bool = True,
    ar_method: str = "ols",
    tol: float = 1e-7,
    data: Any = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """The HAC covariance, as `vcovHAC` gives it, with a kernel's weights for the lags.

    bw: the bandwidth: a number, `bwAndrews` (the default) or `bwNeweyWest`.
    kernel: "Quadratic Spectral", "Truncated", "Bartlett", "Parzen" or "Tukey-Hanning".
    tol: weights under this are dropped.
    The other arguments are those of `NeweyWest`.

    >>> kernHAC(lm("Employed ~ GNP", data("longley")), kernel="Parzen", bw=4).shape
    (2, 2)
    """
    _refuse_diagnostics(diagnostics)
    choice("approx", approx, ("AR(1)",))
    series = Series.of("kernHAC", fit, order_by, prewhite, ar_method, data)
    chosen = kernel_named(kernel)
    if bw is None or bw is bwAndrews:
        bw = series.andrews(chosen)
    bw = series.newey_west(chosen) if bw is bwNeweyWest else number("bw", bw, 0)
    if verbose:
        print(f"\nBandwidth chosen: {format_number(bw)} ")
    weights = chosen.weights(bw, len(series), number("tol", tol, 0, 1))
    return series.covariance(weights, adjust, sandwich)


@verb
def bwAndrews(
    fit: Scores,
    order_by: Any = None,
    kernel: str = _QUADRATIC,
    approx: str = "AR(1)",
    weights: Any = None,
    prewhite: bool | int = 1,
    ar_method: str = "ols",
    data: Any = None,
) -> float:
    """Andrews's bandwidth for `kernHAC`, from an AR(1) model of each score.

    weights: how much each score counts.
    The other arguments are those of `kernHAC`.

    >>> round(bwAndrews(lm("Employed ~ GNP", data("longley"))), 3)
    1.1
    """
    choice("approx", approx, ("AR(1)",))
    series = Series.of("bwAndrews", fit, order_by, prewhite, ar_method, data)
    return series.andrews(kernel_named(kernel), weights)


@verb
def bwNeweyWest(
    fit: Scores,
    order_by: Any = None,
    kernel: str = "Bartlett",
    weights: Any = None,
    prewhite: bool | int = 1,
    ar_method: str = "ols",
    data: Any = None,
) -> float:
    """Newey and West's bandwidth for `NeweyWest` and `kernHAC`.

    It comes from the first autocovariances of the scores' sum, under `weights`. The other
    arguments are those of `kernHAC`.

    >>> round(bwNeweyWest(lm("Employed ~ GNP", data("longley"))), 3)
    0.674
    """
    series = Series.of("bwNeweyWest", fit, order_by, prewhite, ar_method, data)
    return series.newey_west(kernel_named(kernel), weights)
