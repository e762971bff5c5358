"""lowess sums most weights as polynomials. Here each is taken from the definition."""

import numpy as np
import pytest

from rstyle import lowess


def line_at(at, x, y, span):
    distances = abs(x - at)
    scaled = distances / np.sort(distances)[int(span * len(x)) - 1]
    weights = np.select([scaled <= 0.001, scaled <= 0.999], [1, (1 - scaled**3) ** 3])
    return np.polyfit(x - at, y, 1, w=np.sqrt(weights))[1]


@pytest.mark.parametrize("span", [0.25, 0.75])
@pytest.mark.parametrize("decimals", [1, 9])
def test_many_points_get_the_weighted_line_of_their_window(span, decimals):
    rng = np.random.default_rng(1)
    x = 1000 + rng.exponential(size=2000).round(decimals)
    y = np.sin(3 * x) + rng.normal(size=len(x))
    found = lowess(x, y, f=span, iter=0, delta=0).iloc[::97]
    expected = [line_at(at, x, y, span) for at in found.x]
    np.testing.assert_allclose(found.y, expected, atol=1e-10)
