"""A request that no memory would hold is refused before any large allocation."""

import numpy as np
import pandas as pd
import pytest

import rstyle as r
from tests.memory_cap import memory_capped


def rows(size, groups):
    x, y = np.random.default_rng(1).normal(size=(2, size))
    t, g = np.divmod(np.arange(size), groups)
    return pd.DataFrame({"x": x, "y": y + np.sin(g), "g": g, "t": t, "k": g % 3 * (t + 1) * 10**4})


TOO_LARGE = {
    "tukey's pairs": (
        lambda: r.glht(r.lm("y ~ g", rows(3000, 700).astype({"g": "category"})), r.mcp(g="Tukey")),
        "244,650 rows and 700 columns .* Compare fewer means",
    ),
    "covariance of means": (
        lambda: r.vcov(r.ref_grid(r.lm("y ~ x", rows(20, 2)), at={"x": np.arange(20_000.0)})),
        "20,000 rows and 20,000 columns .* fewer means",
    ),
    "given groups": (
        lambda: r.sim(r.lmer("y ~ x + (1 | g)", d := rows(40_000, 10_000)), d),
        "40,000 rows and 10,000 columns .* fewer groups",
    ),
    "edges": (lambda: r.cut([1], np.arange(50_002)), "50,001 intervals are past the limit"),
    "intervals": (lambda: r.cut([1, 2], 50_001), "from 2 to 50,000"),
    "refits": (
        lambda: r.confint(r.lmer("y ~ (1 | g)", rows(40, 8)), method="boot", nsim=10**9),
        "nsim= must be a whole number from 2 to 1000000",
    ),
    "chances of counts": (
        lambda: r.predict(r.hurdle("k ~ x", rows(3000, 300)), type="prob"),
        "200,001 columns .* at=",
    ),
    **{
        fitter.__name__: (
            lambda fitter=fitter, how=how: fitter("y ~ factor(x)", rows(7000, 10), **how),
            r"6,000 columns: the term factor\(x\) brings 6,999",
        )
        for fitter, how in [(r.feols, {}), (r.plm, {"index": ["g", "t"]})]
    },
}


@pytest.mark.parametrize("name", TOO_LARGE)
def test_too_large_a_request_is_refused(name):
    request, message = TOO_LARGE[name]
    with memory_capped(), pytest.raises(r.RStyleError, match=message):
        request()


@pytest.mark.parametrize("breaks", [50_000, np.arange(50_001)])
def test_cut_makes_as_many_intervals_as_its_limit(breaks):
    assert list(r.cut([0.5, 49_999.5], breaks, labels=False)) == [1, 50_000]
