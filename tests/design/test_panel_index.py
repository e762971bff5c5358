"""Lags look within a unit, and across no gap."""

import numpy as np
import pytest

from rstyle import RStyleError
from rstyle.design.panel import Panel
from rstyle.rlang.conversion import to_value


def panel(units, times, step=None):
    return Panel.of(to_value(units), to_value(times), step)


@pytest.mark.parametrize("lag", [-2, -1, 0, 1, 3, 50])
def test_a_lag_is_a_look_up_of_the_unit_and_time(lag):
    cells = np.random.default_rng(0).permutation(80)[:50]
    units, times = cells // 8, 1990 + 5 * (cells % 8)
    row = {pair: i for i, pair in enumerate(zip(units, times, strict=True))}
    wanted = [row.get((unit, time - 5 * lag), -1) for unit, time in row]
    assert panel(units, times).earlier(lag).tolist() == wanted


@pytest.mark.parametrize(
    ("step", "wanted"),
    [
        (None, [-1, -1, -1, -1, 3, -1]),
        (0.5, [-1] * 6),
        ("consecutive", [-1, -1, 1, -1, 3, -1]),
        ("within.consecutive", [-1, 0, 1, -1, 3, -1]),
    ],
)
def test_steps(step, wanted):
    assert panel(list("aaabbb"), [1, 3, 7, 1, 2, None], step).earlier(1).tolist() == wanted


def test_refusals():
    with pytest.raises(RStyleError, match=r"\('b', '2'\) is duplicated"):
        panel(list("abb"), [2, 2, 2]).require_unique("A lag")
    with pytest.raises(RStyleError, match="not whole steps of 2"):
        panel(list("aaa"), [1, 2, 3], 2)
    with pytest.raises(RStyleError, match="whole numbers"):
        panel(list("aa"), [0.25, 0.5])


def test_numbers_held_as_text_keep_their_order_and_gaps():
    assert panel(list("aaa"), ["10", "9", "7"]).earlier(1).tolist() == [1, -1, -1]
