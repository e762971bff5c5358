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
    assert r.roc_test(first, r.roc("am ~ drat", shuffled)).p_value == pytest.approx(expected)
    with pytest.raises(r.RStyleError, match="same response"):
        r.roc_test(first, r.roc("vs ~ mpg", d), paired=True)


def test_a_table_agrees_with_pandas():
    d = pd.DataFrame(np.random.default_rng(0).choice([1, 2, 10, np.nan], (200, 2)))
    np.testing.assert_array_equal(r.table(d), pd.crosstab(d[0], d[1]))
    assert r.table(d, useNA="ifany").to_numpy().sum() == len(d)


@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("cbind(carb, gear) ~ wt", None),
        ("I(carb / (carb + gear)) ~ wt", "carb + gear"),
        ("am ~ wt", "carb - 1"),
    ],
)
def test_new_rows_count_their_trials_as_the_fitted_rows_do(formula, weights):
    d = r.data("mtcars")
    d.loc["Valiant", "wt"] = np.nan
    fit = r.glm(formula, r.binomial, d, weights=weights)
    assert str(r.confusion_matrix(fit, newdata=d[::-1])) == str(r.confusion_matrix(fit))
    assert r.auc(fit, newdata=d) == pytest.approx(r.auc(fit))


def test_weights_that_are_not_trials_count_each_row_once():
    d = r.data("mtcars")
    linear = r.lm("am ~ wt", d, weights="carb")
    assert r.confusion_matrix(linear).table.to_numpy().sum() == 32
    survey = r.glm("am ~ wt", r.quasibinomial, d, weights="drat")
    with pytest.warns(r.RStyleWarning, match="each row counts once"):
        assert r.auc(survey) == r.auc(d.am, r.fitted(survey))


def test_a_curve_of_some_of_the_rows_is_paired_on_them():
    d = r.data("mtcars")
    some = d[d.cyl != 6]
    wanted = r.roc_test(r.roc("am ~ mpg", some), r.roc("am ~ drat", some)).statistic.item()
    whole, part = r.roc("am ~ mpg", d), r.roc("am ~ drat", some)
    assert r.roc_test(whole, part).statistic.item() == pytest.approx(wanted)
    assert r.roc_test(part, whole).statistic.item() == pytest.approx(-wanted)
    sample, longer = r.roc([0, 0, 1, 1], [1, 3, 2, 4]), r.roc([0, 0, 1, 1, 1], [1, 4, 2, 3, 5])
    assert "correlated" not in r.roc_test(sample, longer).method


def test_a_sample_of_one_class_takes_the_other_from_the_predictions():
    found = r.confusion_matrix(predicted=[1, -1, 1], actual=[1, 1, 1])
    assert (found.positive, found.tp, found.fn) == ("1", 2, 1)
