"""Identities of ROC curves and tables. tests/cases/classification.toml has R's answers."""

import numpy as np
import pandas as pd
import pytest

import rstyle as r


@pytest.mark.parametrize("seed", range(5))
def test_a_curve_agrees_with_counting_pairs_and_with_its_thresholds(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(0, 2, 60)
    score = (rng.normal(size=60) + y).round(seed % 2)
    curve = r.roc(y, score)
    assert curve.auc == pytest.approx((np.sign(score[y == 1, None] - score[y == 0]).mean() + 1) / 2)
    for step, threshold in curve.thresholds.items():
        found = r.confusion_matrix(predicted=score > threshold, actual=y)
        assert found.recall == pytest.approx(curve.sensitivities[step])
        assert found.specificity == pytest.approx(curve.specificities[step])


def test_curves_are_paired_by_label():
    d = r.data("mtcars")
    shuffled, first = d.sample(frac=1, random_state=1), r.roc("am ~ mpg", d)
    expected = r.roc_test(first, r.roc("am ~ drat", d)).p_value
    assert r.roc_test(first, r.roc(shuffled.am, d.drat)).p_value == pytest.approx(expected)
    with pytest.raises(r.RStyleError, match="same response"):
        r.roc_test(first, r.roc("vs ~ mpg", d), paired=True)


def test_a_table_agrees_with_pandas():
    d = pd.DataFrame(np.random.default_rng(0).choice([1, 2, 10, np.nan], (200, 2)))
    np.testing.assert_array_equal(r.table(d), pd.crosstab(d[0], d[1]))
    assert r.table(d, useNA="ifany").to_numpy().sum() == len(d)
