"""A fitter may read its response as categories or as a matrix, in memory and on Dask alike."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from rstyle import RStyleError, lm
from rstyle.design.outcome import Outcome
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Columns, Factor, Text


def rows():
    rng, n = np.random.default_rng(3), 120
    d = pd.DataFrame({"x": rng.normal(size=n), "w": rng.integers(1, 4, n).astype(float)})
    d["k"] = np.repeat([9, 0, 2, 5, 3, 4, 7, 1, 8, 6], 12)  # no partition has them all
    d["text"] = [f"c{k}" for k in d.k]
    d["grade"] = pd.Categorical(d.text, ["none", *(f"c{k}" for k in range(9, -1, -1))], True)
    d["a"], d["b"], d["c"] = rng.poisson(3, (3, n))
    return d


@pytest.fixture(params=["memory", "dask"])
def held(request):
    return lambda d: d if request.param == "memory" else dd.from_pandas(d, npartitions=3)


def read_categories(response, label, weights):
    if isinstance(response, Columns):
        return Outcome(response.values, weights, categories=response.names)
    factor = as_factor(response)
    return Outcome(factor.values.astype(float), weights, categories=factor.levels)


def frame_of(formula, data, read=read_categories, **arguments):
    class Reading(Fitter):
        read_outcome = staticmethod(read)

    return Call.record(lm, Reading, formula, data=data, **arguments).model_frame()


@pytest.mark.parametrize("response", ["k", "text", "grade", "factor(k)", "k > 4"])
def test_each_row_is_coded_by_the_levels_of_the_whole_data(held, response):
    d = rows()
    frame = frame_of(f"{response} ~ x", held(d))
    values = {"factor(k)": d.k, "k > 4": (d.k > 4).map({True: "TRUE", False: "FALSE"})}
    expected = d.x.groupby(values.get(response, d.get(response)), observed=True).sum()
    assert frame.design.categories == tuple(map(str, expected.index))
    sums = frame.total(lambda b: np.bincount(b.y.astype(int), b.x()[:, 1], len(expected)))
    assert_allclose(sums, expected)


def test_a_category_that_comes_late_in_a_partition_is_found(held):
    k = np.zeros(30_000)
    k[[9_000, 9_001, 9_002, 19_000, 19_001, 19_002, 29_000]] = [1, 2, 3, 4, 5, 6, 7]
    k[5_000:5_020] = np.arange(20) + 8
    frame = frame_of("k ~ 1", held(pd.DataFrame({"k": k})))
    assert frame.design.categories == tuple(map(str, range(28)))


def test_measurements_are_too_many_categories(held):
    with pytest.raises(RStyleError, match="more than 1,000 categories"):
        frame_of("k ~ 1", held(pd.DataFrame({"k": np.arange(9000) // 8})))


def test_a_matrix_keeps_its_columns(held):
    d = rows()
    frame = frame_of("cbind(a, b, c) ~ x", held(d), weights="w")
    assert frame.design.categories == ("a", "b", "c")
    assert_allclose(frame.total(lambda b: b.weights @ b.y), d.w @ d[["a", "b", "c"]])


def test_a_reader_sees_the_kind_of_the_response_and_its_empty_levels(held):
    d, seen = rows(), []
    d.loc[(d.k == 5) & (d.index != 47), "w"] = 0
    d.loc[d.k == 7, "w"] = 0

    def read(response, label, weights):
        seen.append((response, weights))
        return read_categories(response, label, weights)

    frame_of("grade ~ x", held(d), read, subset="k != 2", weights="w")
    grade, weights = seen[0]
    totals = np.bincount(grade.values, weights, len(grade.levels))
    assert isinstance(grade, Factor)
    assert grade.ordered
    assert list(np.array(grade.levels)[grade.counts() == 0]) == ["none", "c2"]
    assert list(np.array(grade.levels)[totals == 0]) == ["none", "c7", "c2"]
    frame_of("text ~ x", held(d), read)
    assert isinstance(seen[-1][0], Text)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("text", "grade", True),
        ("cbind(a, b, c)", "cbind(c, a, b)", True),
        ("cbind(a, b, c)", "cbind(a = b, b = a, c)", False),
        ("cbind(a, b, c)", "cbind(a, b)", False),
        ("cbind(a, b)", "k", False),
        ("k > 4", "k > 5", False),
        ("k", "text", False),
    ],
)
def test_outcomes_are_the_same_whatever_the_baseline(held, one, other, is_same):
    first, second = (frame_of(f"{response} ~ x", held(rows())) for response in (one, other))
    assert first.has_outcome_of(second) is is_same
