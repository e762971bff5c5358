"""Of many values, a median or a quartile is selected from a sample's bracket, and not sorted."""

import numpy as np
import pytest

from rstyle import median, quantile

ROWS = 30_000
COLUMNS = {
    "distinct": lambda rng: rng.normal(size=ROWS),
    "an odd number": lambda rng: rng.normal(size=ROWS + 1),
    "mostly zeros": lambda rng: rng.random(ROWS) * (rng.random(ROWS) < 0.3),
    "sorted": lambda rng: np.arange(ROWS) / 7,
    "a period that misleads the sample": lambda rng: np.arange(ROWS) % 31 + rng.random(ROWS),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_selection_agrees_with_sorting(kind):
    x = COLUMNS[kind](np.random.default_rng(1))
    given = x.copy()
    assert median(x) == pytest.approx(np.median(x), rel=1e-14)
    for probs in ([0, 1], [0.25, 0.75], [1e-4, 0.9999]):
        np.testing.assert_allclose(quantile(x, probs), np.quantile(x, probs), rtol=1e-12)
    np.testing.assert_array_equal(x, given)
