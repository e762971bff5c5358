"""The tests and the tables, on data as users hold it."""

import numpy as np
import pandas as pd
import pytest

import rstyle
from rstyle import RStyleError, t_test

DAYS = pd.Series(pd.date_range("2020-01-01", periods=6))
HOURS = pd.to_timedelta([1, 0, 30, 2, 50, 7], unit="h")


@pytest.mark.parametrize("name", ["t_test", "wilcox_test", "var_test", "ks_test", "kruskal_test"])
def test_dates_and_times_are_compared_in_one_unit(name):
    samples = [DAYS, DAYS + HOURS + pd.Timedelta("1min")]
    seconds = [(each - pd.Timestamp(0)).dt.total_seconds() for each in samples]
    test = getattr(rstyle, name)
    found, wanted = (test(s) if name == "kruskal_test" else test(*s) for s in (samples, seconds))
    assert found.p_value == pytest.approx(wanted.p_value)


def test_pairs_of_dates_and_times_differ_by_seconds():
    d = pd.DataFrame({"a": DAYS + HOURS, "b": DAYS})
    for found in (t_test(d["a"], d["b"], paired=True), t_test("Pair(a, b) ~ 1", d)):
        assert found.estimate.iloc[0] == 15 * 3600


@pytest.mark.parametrize("other", [np.arange(6.0), HOURS])
def test_dates_are_compared_only_with_dates(other):
    with pytest.raises(RStyleError, match="can't be compared"):
        t_test(DAYS, other)
