"""The long-run covariance of series: a weighted sum of their autocovariances.

Series are rows, with time along them. The kernels and bandwidths are those of Andrews (1991) and
of Newey and West (1994); prewhitening is that of Andrews and Monahan (1992).
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.autocorrelation import autocovariances
from rstyle.numerics.grouped import group_sums

_MOST_DIRECT_LAGS = 100  # with more, the Fourier transform is quicker


class Kernel(NamedTuple):
    at: Callable[[Floats], Floats]  # of the lag over the bandwidth
    order: int  # the power of that by which it falls from 1
    constant: float  # of its best bandwidth
    pilot_rate: float | None = None  # the power of n by which Newey and West's pilot lags grow

    def weights(self, bandwidth: float, size: int, tol: float = 0) -> Floats:
        """From lag 0, up to the last that is above `tol` and below `size`."""
        if self.at is not _quadratic_spectral:
            size = int(min(size, bandwidth + 1))
        weights = self.at(np.arange(size) / max(bandwidth, 1e-100))
        return weights[: (np.abs(weights) > tol).nonzero()[0].max(initial=0) + 1]

    def bandwidth(self, curvature: float, size: int) -> float:
        return float(self.constant * (curvature * size) ** (1 / (2 * self.order + 1)))


def _quadratic_spectral(x: Floats) -> Floats:
    y = 1.2 * math.pi * x
    far = np.maximum(y, 1e-3)  # nearer 0, the difference cancels
    return np.where(y < 1e-3, 1 - y * y / 10, 3 * (np.sin(far) / far - np.cos(far)) / far**2)


def _parzen(x: Floats) -> Floats:
    return np.where(x < 0.5, 1 - 6 * x * x * (1 - x), 2 * np.maximum(1 - x, 0) ** 3)


KERNELS = {
    "Quadratic Spectral": Kernel(_quadratic_spectral, 2, 1.3221, 2 / 25),
    "Truncated": Kernel(lambda x: (x <= 1) * 1.0, 2, 0.6611),
    "Bartlett": Kernel(lambda x: np.maximum(1 - x, 0), 1, 1.1447, 2 / 9),
    "Parzen": Kernel(_parzen, 2, 2.6614, 4 / 25),
    "Tukey-Hanning": Kernel(lambda x: (1 + np.cos(math.pi * np.minimum(x, 1))) / 2, 2, 1.7462),
}


def long_run(series: Floats, weights: Floats) -> Floats:
    """The sum over all s and t of weights[|s - t|] u[s] u[t]'."""
    size = series.shape[1]
    weights = weights[:size]
    lags = len(weights) - 1
    if lags <= _MOST_DIRECT_LAGS:
        halved = np.append(weights[0] / 2, weights[1:])
        past = np.empty_like(series)
        for row, each in zip(past, series, strict=True):
            row[:] = np.convolve(each, halved)[:size]
        half = past @ series.T
        return half + half.T
    from scipy import fft

    # By Parseval's theorem. Each frequency but the first and last stands for two.
    length = 2 * fft.next_fast_len((size + lags + 1) // 2, real=True)
    gains = (2 * fft.rfft(weights, length).real - weights[0]) * 2 / length
    gains[[0, -1]] /= 2
    spectra = fft.rfft(np.ascontiguousarray(series), length).view(float)
    return np.asarray((spectra * gains.repeat(2)) @ spectra.T)


def long_run_within(scores: Floats, units: Ints, times: Ints, weights: Floats) -> Floats:
    """The same over the pairs of columns that are of one unit, whose times may have gaps."""
    span = int(times.max() - times.min()) + 1
    lags = min(len(weights), span) - 1
    keys = units.astype(np.int64) * (span + lags) + times
    order = keys.argsort(kind="stable")
    # One series holds them all, with just so many zeros between that no lag reaches across.
    places = np.empty_like(order)
    places[order] = np.minimum(np.diff(keys[order], prepend=keys.min()), lags + 1).cumsum()
    return long_run(group_sums(scores, places, int(places.max()) + 1), weights[: lags + 1])


def prewhitened(series: Floats, root: Floats, order: int) -> tuple[Floats, Floats]:
    """The residuals of a vector autoregression, and the matrix that takes them back to root'
    times the series. `root` should make the series about orthonormal."""
    if not order:
        return series, root.T
    scaled, size = root.T @ series, series.shape[1]
    lagged = np.vstack([scaled[:, order - lag : size - lag] for lag in range(1, order + 1)])
    slopes = series[:, order:] @ lagged.T @ np.linalg.pinv(lagged @ lagged.T, 1e-14, True)
    total = root.T @ sum(np.hsplit(slopes, order))
    return series[:, order:] - slopes @ lagged, np.linalg.solve(np.eye(len(root)) - total, root.T)


@np.errstate(all="ignore")
def andrews_bandwidth(series: Floats, importance: Floats, kernel: Kernel) -> float:
    """From an AR(1) model of each series."""
    chosen = importance.nonzero()[0]
    rho, variances = np.array([_autoregression(series[j]) for j in chosen]).reshape(-1, 2).T
    shares = importance[chosen] * (variances / variances.max(initial=0)) ** 2 / (1 - rho) ** 4
    ratios = 2 * rho / ((1 - rho) * (1 + rho if kernel.order == 1 else 1 - rho))
    return kernel.bandwidth(np.nansum(shares * ratios**2) / np.nansum(shares), series.shape[1])


def _autoregression(x: Floats) -> tuple[float, float]:
    """The slope on the last value, and the residual sum of squares."""
    past, now = x[:-1] - x[:-1].mean(), x[1:] - x[1:].mean()
    product = np.einsum("i,i", past, now)
    slope = product / np.einsum("i,i", past, past)
    return slope, np.einsum("i,i", now, now) - slope * product


@np.errstate(all="ignore")
def newey_west_bandwidth(series: Floats, importance: Floats, kernel: Kernel, order: int) -> float:
    """From the first autocovariances of their sum. They were prewhitened to this `order`."""
    assert kernel.pilot_rate
    size = series.shape[1]
    lags = math.floor((3 if order else 4) * ((size + order) / 100) ** kernel.pilot_rate)
    found = autocovariances(importance @ series, min(lags, size - 1))
    moment = 2 * found @ np.arange(len(found)) ** kernel.order
    return kernel.bandwidth((moment / (2 * found.sum() - found[0])) ** 2, size + order)
