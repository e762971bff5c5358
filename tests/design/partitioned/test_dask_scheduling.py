"""What Dask's optimiser and its threads do around a fit."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_info, threadpool_limits

from rstyle import coef, lm, predict, resid, setx, vcovCL


def rows():
    rng = np.random.default_rng(1)
    d = pd.DataFrame(rng.normal(size=(90, 3)), columns=["x", "y", "z"])
    d = d.assign(g=rng.choice(["b", "c", None], 90), h=rng.choice(["q", "p"], 90), k=d.index % 4)
    d.loc[80:, "g"] = "a"
    return d


STEPS = {
    "all": lambda d: d.categorize(),
    "some": lambda d: d.categorize(["g", "k"]),
    "twice": lambda d: d.categorize(["h"]).categorize(["g"]),
    "unknown before": lambda d: d.astype({"g": "category"}).categorize(),
    "then filtered": lambda d: (c := d.categorize())[c.x > -1].assign(w=1),
    "a text index": lambda d: d.assign(i="r" + d.z.astype(str)).set_index("i").categorize(),
}


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + g", "y ~ h * x + k"])
@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_categorized_frame_fits_as_in_memory(step, formula):
    lazy = step(dd.from_pandas(rows(), npartitions=3))
    held = step(dd.from_pandas(rows(), npartitions=3).persist())
    held = pd.concat([part.compute() for part in held.to_delayed(optimize_graph=False)])
    fit, expected = lm(formula, lazy), lm(formula, held)
    pd.testing.assert_series_equal(coef(fit), coef(expected))
    assert_allclose(vcovCL(fit, "~ k"), vcovCL(expected, "~ k"))
    assert_allclose(resid(fit).compute(), resid(expected))
    assert_allclose(predict(fit, lazy).compute(), predict(expected, held))


def test_a_series_of_a_categorized_frame_can_be_the_weights():
    lazy = dd.from_pandas(rows(), npartitions=3).categorize()
    assert_allclose(
        coef(lm("y ~ x", lazy, weights=lazy.z**2)), coef(lm("y ~ x", rows(), weights="z^2"))
    )


def test_partitions_are_made_with_one_blas_thread():
    seen = []

    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def part(_):
        seen.append(threads())
        return rows()

    with threadpool_limits(2):
        before = threads()
        lm("y ~ x", dd.from_map(part, range(3), meta=rows().iloc[:0]))
        assert threads() == before
    assert seen == [{1}] * 6


@pytest.mark.parametrize("term", ["factor(id)", "I(id == max(id))", "I(max(id) - id > 1)"])
def test_long_integers_stay_distinct_across_partitions(term):
    d = rows().assign(short=np.arange(90) // 15)
    d["id"] = np.where(d.short > 1, 2**60 + d.short - 2, d.short)
    fit, expected = (lm(f"y ~ x + {term}", each) for each in (dd.from_pandas(d, npartitions=3), d))
    pd.testing.assert_series_equal(coef(fit), coef(expected))
    assert_allclose(vcovCL(fit, "~ id + k"), vcovCL(expected, "~ short + k"), atol=1e-12)
    if term == "factor(id)":
        assert repr(setx(fit, id=2**60 + 1)) == repr(setx(expected, id=2**60 + 1))
        assert repr(setx(fit)) == repr(setx(expected))
