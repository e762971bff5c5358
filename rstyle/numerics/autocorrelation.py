"""A series' covariances with its own past."""

import numpy as np

from rstyle.core.arrays import Floats

_MOST_DIRECT_LAGS = 200  # with more, the Fourier transform is quicker


def autocovariances(x: Floats, lags: int) -> Floats:
    """About 0, at the lags 0..`lags`. The divisor is the number of complete pairs plus the lag."""
    gaps = np.isnan(x)
    if not gaps.any():
        return _lagged_products(x, lags) / len(x)
    pairs = _lagged_products((~gaps).astype(float), lags).round()
    totals = _lagged_products(np.where(gaps, 0, x), lags)
    return totals / np.where(pairs > 0, pairs + np.arange(lags + 1), np.nan)


def _lagged_products(x: Floats, lags: int) -> Floats:
    if lags <= _MOST_DIRECT_LAGS:
        return np.array([np.einsum("i,i", x[k:], x[: len(x) - k]) for k in range(lags + 1)])
    size = 1 << (len(x) + lags).bit_length()
    return np.fft.irfft(np.abs(np.fft.rfft(x, size)) ** 2)[: lags + 1]


def partial_autocorrelations(correlations: Floats) -> Floats:
    """From lag 1, by the recursion of Durbin and Levinson on the correlations from lag 0."""
    partial, slopes = np.empty(len(correlations) - 1), np.empty(len(correlations) - 1)
    unexplained = correlations[0]
    for k in range(len(partial)):
        last = (correlations[k + 1] - slopes[:k] @ correlations[k:0:-1]) / unexplained
        slopes[:k] -= last * slopes[:k][::-1]
        partial[k] = slopes[k] = last
        unexplained *= 1 - last * last
    return partial
