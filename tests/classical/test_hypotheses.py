"""What the recorded cases can't show of the classical tests: identities, inputs and refusals."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import gammaln

import rstyle
from rstyle import (
    RStyleError,
    chisq_test,
    data,
    fisher_test,
    kruskal_test,
    ks_test,
    leveneTest,
    mcnemar_test,
    names,
    pairwise_t_test,
    power_t_test,
    t_test,
    tidy,
    var_test,
    wilcox_test,
)

MTCARS = data("mtcars")


@pytest.mark.parametrize("seed", range(12))
def test_fisher_sums_the_tables_that_are_no_likelier(seed):
    counts = np.random.default_rng(seed).integers(0, 5, (3, 3)) + np.eye(3, dtype=int)
    rows, columns = counts.sum(1), counts.sum(0)
    tables = np.zeros((np.prod(rows[:2] + 1) ** 2, 3, 3), int)
    tables[:, :2, :2] = np.indices(np.repeat(rows[:2] + 1, 2)).reshape(4, -1).T.reshape(-1, 2, 2)
    tables[:, :2, 2] = rows[:2] - tables[:, :2].sum(2)
    tables[:, 2] = columns - tables.sum(1)
    chances = np.exp(-gammaln(tables[(tables >= 0).all((1, 2))] + 1).sum((1, 2)))
    own = np.exp(-gammaln(counts + 1).sum())
    expected = chances[chances <= own * (1 + 1e-9)].sum() / chances.sum()
    assert fisher_test(counts).p_value == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    "counts", [[[3, 2], [1, 5]], [[40, 3], [2, 90]], [[5200, 9000], [7000, 11000]]]
)
def test_the_odds_ratio_and_its_limits_are_roots(counts):
    found = fisher_test(counts)
    low, high = found.conf_int
    assert fisher_test(counts, or_=low, alternative="greater").p_value == pytest.approx(0.025)
    assert fisher_test(counts, or_=high, alternative="less").p_value == pytest.approx(0.025)
    assert found.estimate.item() == pytest.approx(stats.contingency.odds_ratio(counts).statistic)


@pytest.mark.parametrize("alternative", ["two.sided", "less", "greater"])
@pytest.mark.parametrize("m", [3, 5])
def test_smirnov_with_ties_is_the_permutation_test(alternative, m):
    pooled = np.array([1, 2, 5, 2, 7, 3, 3, 5])
    chosen = map(list, itertools.combinations(range(8), m))
    tests = [ks_test(pooled[k], np.delete(pooled, k), alternative=alternative) for k in chosen]
    distances = np.array([test.statistic.item() for test in tests])
    expected = (distances >= distances[:, None]).mean(1)
    assert [test.p_value for test in tests] == pytest.approx(expected)


def test_the_estimates_of_large_samples_are_the_medians_of_all_pairs():
    x, y = np.random.default_rng(1).normal(size=(2, 600))
    for a, b in ((x, y), (x.round(1), y.round(1))):
        shift = wilcox_test(a, b, conf_int=True).estimate.item()
        assert shift == pytest.approx(np.median(a[:, None] - b), abs=1e-14)
    walsh = (x[:, None] + x)[np.triu_indices(600)] / 2
    assert wilcox_test(x, conf_int=True).estimate.item() == pytest.approx(np.median(walsh))


def test_a_signed_rank_p_value_between_two_printouts_rounds_as_in_r():
    assert "p-value = 0.01563" in repr(wilcox_test(np.arange(1, 8)))
    assert "p-value = 0.007813" in repr(wilcox_test(np.arange(1, 9)))


def test_mcnemar_matches_the_levels_by_name():
    counts = pd.DataFrame([[30, 12], [4, 20]], ["yes", "no"], ["yes", "no"])
    assert mcnemar_test(counts[["no", "yes"]]).p_value == mcnemar_test(counts).p_value


def test_probabilities_meet_counts_by_label():
    seen, p = pd.Series({"a": 20, "b": 60}), pd.Series({"b": 0.75, "a": 0.25})
    assert chisq_test(seen, p=p).statistic.item() == 0


def test_a_group_of_one_shares_the_pooled_sd():
    found = pairwise_t_test([1, 2, 4, 9], list("aaab")).p_value.iloc[0, 0]
    assert found == pytest.approx(t_test([1, 2, 4], [9], var_equal=True).p_value)


def test_any_kind_of_data_gives_one_answer():
    pl = pytest.importorskip("polars")
    columns = {"y": [1.0, 4.0, None, 2.0, 8.0, 5.0, 7.5], "g": list("aaaabbb")}
    expected = kruskal_test([[1, 4, 2], [8, 5, 7.5]]).p_value
    unused = pd.DataFrame(columns).astype({"g": pd.CategoricalDtype(list("zab"))})
    for given in (columns, pl.DataFrame(columns), unused):
        assert kruskal_test("y ~ g", given).p_value == expected
        assert kruskal_test(given["y"], given["g"]).p_value == expected


def test_results_pickle_and_list_their_components():
    for result in (chisq_test([[30, 12], [14, 20]]), power_t_test(20, 1)):
        assert repr(pickle.loads(pickle.dumps(result))) == repr(result)
    assert {"expected", "p_value", "statistic"} <= set(names(chisq_test([30, 12])))


@pytest.mark.parametrize(
    ("result", "columns"),
    [
        (
            t_test("mpg ~ am", MTCARS),
            "estimate estimate1 estimate2 statistic p_value parameter "
            "conf_low conf_high method alternative",
        ),
        (
            var_test("mpg ~ am", MTCARS),
            "estimate num_df den_df statistic p_value conf_low conf_high method alternative",
        ),
        (leveneTest("mpg ~ factor(am)", MTCARS), "statistic p_value df df_residual"),
        (pairwise_t_test(MTCARS["mpg"], MTCARS["cyl"]), "group1 group2 p_value"),
        (power_t_test(20, 1), "n delta sd sig_level power"),
    ],
    ids=["t", "F", "Levene", "pairwise", "power"],
)
def test_tidy_has_brooms_columns(result, columns):
    assert list(tidy(result)) == columns.split()


REFUSALS = {
    "t_test([1])": "too few observations",
    "t_test([1], [2], var_equal=True)": "too few observations",
    "t_test([0.1, 0.1, 0.1])": "constant",
    "t_test([1, 2], [2, 3], paired=True)": "differences are constant",
    "t_test([1, 2, 3], [2, 3], paired=True)": "differ in length",
    "t_test([1, 2, np.inf])": "infinite",
    "t_test([1e200, 2e200, 4e200])": "too large",
    "cor_test([1e200, 2e200, 4e200], [1, 5, 2])": "too large",
    "t_test(['a', 'b'])": "numeric",
    "t_test('mpg ~ cyl', d)": "exactly 2 levels, but cyl has 3",
    "t_test('mpg ~ am + vs', d)": "one grouping",
    "t_test('mpg ~ am', d, paired=True)": "which rows are pairs",
    "t_test('y ~ 1', {'y': [1, 2, None]}, na_action='na.fail')": "missing values",
    "t_test([1, 2], subset=[True, True])": "go with a formula",
    "var_test([1, 2], [3, 3])": "y is constant",
    "oneway_test('mpg ~ carb', d)": "the group '6' has 1",
    "bartlett_test([1, 2, 3], list('aaa'))": "at least 2 groups",
    "leveneTest('mpg ~ cyl', d)": "is numeric",
    "leveneTest('mpg ~ factor(am) + factor(vs)', d)": "crossed",
    "wilcox_test([0, 0])": "equals mu",
    "wilcox_test([1, 1], [1])": "constant",
    "wilcox_test(np.arange(1, 2000), exact=True)": "too large",
    "wilcox_test(np.arange(400), np.arange(400) + 0.5, exact=True)": "too large",
    "kruskal_test([2, 2, 2], list('abb'))": "constant",
    "friedman_test('mpg ~ am | cyl', d)": "exactly one value",
    "friedman_test([[1, 1], [2, 2]])": "constant",
    "friedman_test([[1, 2], [3]])": "differ in length",
    "power_prop_test(10, 0, 0)": "constant",
    "cor_test([1, 2], [3, 5])": "too few complete pairs",
    "cor_test([1, 2, 3], [5, 5, 5])": "y is constant",
    "cor_test('mpg ~ wt', d)": "no response",
    "cor_test(range(400), range(400), method='kendall', exact=True)": "too large",
    "shapiro_test([1, 2])": "too few",
    "shapiro_test(np.arange(5001))": "5,000",
    "ks_test([1, 2], 'qwerty')": "distribution function",
    "ks_test([1, 2], 'dnorm')": "distribution function",
    "ks_test([1, 2], [3, 4], exat=True)": "no argument 'exat'",
    "chisq_test([[1, -2], [3, 4]])": "negative counts",
    "chisq_test([[0, 0], [3, 4]])": "has no counts",
    "chisq_test([5, 6], p=[1, 2])": "sum to 1",
    "chisq_test(table(d['am'], d['vs'], d['cyl']))": "more than two ways",
    "chisq_test([1, 2, 1], [3, 3, 3])": "2 levels",
    "fisher_test([[1.5, 2], [3, 4]])": "whole counts",
    "fisher_test([[1, 2, 3], [3, 4, 1]], alternative='less')": "2 x 2",
    "fisher_test(np.arange(1, 37).reshape(6, 6) * 400)": "too large.*simulate_p_value",
    "mcnemar_test([[1, 2, 3], [3, 4, 1]])": "square",
    "mcnemar_test([[5, 0], [0, 4]])": "No pair changed",
    "binom_test(5, 3)": "more successes",
    "binom_test(0.5, 3)": "whole number",
    "prop_test([1, 2], [10])": "one length",
    "prop_test([0, 0], [10, 10])": "constant",
    "pairwise_t_test([1, 2, 3, 5, 9], list('aabbb'), paired=True)": "one length",
    "p_adjust([0.5, 1.2])": "from 0 to 1",
    "power_t_test(n=20)": "Exactly one",
    "power_prop_test(n=5, p1=0.9, power=0.99)": "No p2 gives",
}


@pytest.mark.parametrize(("call", "words"), REFUSALS.items())
def test_bad_input_is_refused(call, words):
    with pytest.raises(RStyleError, match=words):
        eval(call, {**vars(rstyle), "__name__": "__main__", "np": np, "d": MTCARS})
