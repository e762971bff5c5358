"""Tables and statistics by group agree with one another, and with pandas, on random data."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rstyle import aggregate, ftable, margin_table, prop_table, table, tapply, xtabs


def survey(seed, ways, levels=4):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.integers(levels, size=(300, ways)).astype(float)).add_prefix("g")
    return d.mask(rng.random(d.shape) < 0.02).assign(y=rng.normal(size=300))


@pytest.mark.parametrize("ways", range(1, 7))
def test_every_route_to_a_table_agrees(ways):
    d = survey(ways, ways)
    groups, sums = d.drop(columns="y"), xtabs("y ~ .", d)
    np.testing.assert_allclose(np.asarray(tapply(d.y, groups, sum, default=0)), sums.to_numpy())
    counts = table(groups)
    assert margin_table(counts) == len(d.dropna()) == ftable(counts).to_numpy().sum()
    np.testing.assert_allclose(margin_table(prop_table(counts, ways), ways), 1)
    assert pickle.loads(pickle.dumps(sums)).call == sums.call


@pytest.mark.parametrize(("ways", "levels"), [(1, 127), (2, 12), (3, 50), (12, 100)])
def test_aggregate_finds_the_groups_that_pandas_does(ways, levels):
    d = survey(0, ways, levels)
    expected = d.groupby(list(d.columns[-2::-1]), as_index=False).y.sum()[d.columns]
    np.testing.assert_allclose(aggregate("y ~ .", d, sum), expected)


def test_a_cell_is_found_by_its_labels_whatever_their_order():
    order = pd.CategoricalDtype(["z", "a", "m"])
    d = pd.DataFrame({name: list("zzam") for name in "abcd"}).astype(order)
    assert table(d)["z", "z", "z", "z"] == 2
    assert table(d[["a", "b", "c"]]).loc[("m", "m"), "m"] == 1
    assert table(d[["a", "b", "c"]]).loc["z"].to_numpy().sum() == 2


@pytest.mark.parametrize(
    "x",
    [
        pd.Categorical(["lo", "hi", "lo", None], ["lo", "hi"], ordered=True),
        pd.to_datetime(["2020-01-01", "2020-03-01", "2020-01-01", None]),
        pd.to_datetime(["2020-01-01", "2020-03-01", "2020-01-01", None]).tz_localize("Asia/Tokyo"),
    ],
)
def test_a_missing_value_of_any_kind_makes_the_max_missing(x):
    x, g = pd.Series(x), [1, 1, 2, 2]
    first, second = tapply(x, g, max)
    assert first == x[1]
    assert pd.isna(second)
    assert tapply(x, g, max, na_rm=True).tolist() == [x[1], x[2]]
