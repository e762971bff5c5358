"""The tests and the tables, on data as users hold it."""

import numpy as np
import pandas as pd
import pytest

import rstyle
from rstyle import RStyleError, chisq_test, data, lm, prop_table, prop_test, t_test, table, var_test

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


def test_probabilities_meet_a_table_by_the_text_of_their_labels():
    cyl = data("mtcars")["cyl"]
    shares = cyl.value_counts(normalize=True)  # labelled 8, 4, 6
    assert chisq_test(table(cyl), p=shares).p_value == pytest.approx(1)
    assert prop_test(table(cyl), [32] * 3, p=shares).p_value == pytest.approx(1)


def test_probabilities_with_only_some_of_the_labels_are_refused():
    counts = pd.Series({"a": 10, "b": 20, "c": 70})
    shares = pd.Series({"c": 0.7, "b": 0.2, "A": 0.1})
    with pytest.raises(RStyleError, match="lacks the row label 'a'"):
        chisq_test(counts, p=shares)
    with pytest.raises(RStyleError, match="lacks the row label 'a'"):
        prop_test(counts, [100] * 3, p=shares)


def test_probabilities_whose_labels_only_count_them_go_by_position():
    counts = table([1] * 10 + [2] * 20 + [3] * 70)
    assert chisq_test(counts, p=pd.Series([0.1, 0.2, 0.7])).p_value == pytest.approx(1)


def test_the_levels_of_a_factor_are_not_counts():
    with pytest.raises(RStyleError, match="it is a factor"):
        prop_table(pd.Series([1, 2, 2], dtype="category"))


@pytest.mark.parametrize("name", ["p_adjust", "IQR", "cov2cor", "prop_table", "chisq_test"])
def test_ragged_lists_are_refused(name):
    with pytest.raises(RStyleError, match="differ in length"):
        getattr(rstyle, name)([[1, 2], [3]])


@pytest.mark.parametrize(
    ("name", "formula", "others"),
    [
        *((f"{test}_test", "mpg ~ am", {}) for test in ("t", "var", "ks", "kruskal", "bartlett")),
        ("wilcox_test", "mpg ~ am", {"exact": False}),
        ("cor_test", "~ mpg + wt", {}),
        ("leveneTest", "mpg ~ factor(am)", {}),
        ("aggregate", "mpg ~ am", {"FUN": "mean"}),
        ("ftable", "am ~ cyl", {}),
    ],
)
def test_a_formula_may_be_named(name, formula, others):
    function, d = getattr(rstyle, name), data("mtcars")
    wanted = str(function(formula, data=d, **others))
    assert str(function(formula=formula, data=d, **others)) == wanted
    assert str(function(d, formula=formula, **others)) == wanted


def test_var_test_compares_the_residual_variances_of_fits():
    d = data("mtcars")
    small, large = lm("mpg ~ wt", d), lm("mpg ~ wt + hp", d)
    found = var_test(small, large)
    assert found.data_name == "small and large"
    assert found.parameter.tolist() == [30, 29]
    assert found.conf_int.tolist() == pytest.approx([0.6592586, 2.8727757])  # R's
    weighted = lm("mpg ~ wt", d, weights=np.full(32, 4.0))
    assert var_test(weighted, small).statistic.iloc[0] == pytest.approx(4)


def test_var_test_refuses_fits_without_a_residual_variance():
    d = data("mtcars")
    fit = lm("mpg ~ wt", d)
    for other in (d["mpg"], rstyle.glm("am ~ wt", "binomial", d), rstyle.rlm("mpg ~ wt", d)):
        with pytest.raises(RStyleError, match="two samples, or two fits of lm"):
            var_test(fit, other)
    with pytest.raises(RStyleError, match="no residual variation"):
        var_test(fit, lm("mpg ~ wt", d.iloc[:2]))


def test_fisher_samples_its_network_only_to_give_up():
    counts = [[14, 9, 12, 11], [8, 15, 10, 13], [12, 11, 16, 7], [10, 13, 9, 14]]
    assert rstyle.fisher_test(counts).p_value == pytest.approx(0.4920976044)  # R's


@pytest.mark.parametrize("levels", [3, 127, 128, 5000])
def test_tapply_agrees_with_pandas_for_few_cells_and_many(levels):
    rng = np.random.default_rng(levels)
    codes = rng.integers(-1, levels, 20_000)
    groups = pd.Categorical.from_codes(np.where(codes == 1, 0, codes), range(levels))
    x = pd.Series(rng.normal(size=len(codes)))
    wanted = x.groupby(groups, observed=False).mean()
    np.testing.assert_allclose(rstyle.tapply(x, groups, "mean"), wanted)


def test_a_table_is_not_paired_by_position_with_counts_in_another_order():
    d = rstyle.data("mtcars")
    manual, trials = rstyle.table(d.cyl[d.am == 1]), d.cyl.value_counts()
    for paired in rstyle.prop_test, rstyle.cor:
        with pytest.raises(rstyle.RStyleError, match="as text in one and as numbers"):
            paired(manual, trials)
    assert rstyle.cor(manual, trials.sort_index()) == rstyle.cor([8, 3, 2], [11, 7, 14])


def test_dates_are_not_added_up_in_a_table():
    d = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4), "g": list("aabb")})
    with pytest.raises(rstyle.RStyleError, match="dates can't be added up"):
        rstyle.xtabs("day ~ g", d)


@pytest.mark.parametrize("test", [rstyle.fisher_test, rstyle.mcnemar_test])
@pytest.mark.parametrize("size", [2, 3])
def test_a_table_of_no_cases_is_refused(test, size):
    with pytest.raises(rstyle.RStyleError, match="a count above 0"):
        test(np.zeros((size, size)))
