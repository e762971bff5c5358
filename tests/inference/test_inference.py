"""Robust covariances and Wald tests against their definitions."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle.inference.covariance.choice import covariance_for


def sample(seed, n=60):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "y"])
    return d.assign(firm=rng.integers(0, n // 6, n), year=rng.choice(list("abcde"), n))


@pytest.fixture
def fit():
    return r.lm("y ~ x + z", sample(1))


def test_clustered_covariance_sums_scores_across_blocks():
    d = sample(2, 150_000)
    fit = r.lm("y ~ x + z", d)
    x = r.model_matrix(fit)
    sums = x.mul(r.resid(fit), axis=0).groupby(d["firm"]).sum().to_numpy()
    bread = np.linalg.inv(x.T @ x)
    expected = bread @ sums.T @ sums @ bread
    assert_allclose(r.vcovCL(fit, "~ firm", "HC0", cadjust=False), expected, rtol=1e-7)


@pytest.mark.parametrize("weights", [None, "exp(2 * z)"])
def test_clustered_hc3_is_the_jackknife(weights):
    d = sample(1)
    fit = r.lm("y ~ x + z", d, weights=weights)
    changes = np.array([r.coef(r.update(fit, data=d[d.year != y])) - r.coef(fit) for y in "abcde"])
    assert_allclose(r.vcovCL(fit, "~ year", "HC3"), changes.T @ changes)


@pytest.mark.parametrize("type", ["HC2", "HC3"])
def test_grouping_trials_does_not_change_a_clustered_covariance(type):
    d = sample(5, 300).assign(x=lambda d: d.x.round(), y=lambda d: d.y > d.x)
    cells = d.groupby(["year", "x"], as_index=False).y.agg(["mean", "size"])
    grouped = r.glm("mean ~ x", r.binomial, cells, weights="size", control={"epsilon": 1e-14})
    single = r.glm("y ~ x", r.binomial, d, control={"epsilon": 1e-14})
    assert_allclose(r.vcovCL(grouped, "~ year", type), r.vcovCL(single, "~ year", type), rtol=1e-6)


def test_further_arguments_go_to_the_covariance_function(fit):
    assert_allclose(r.coefci(fit, vcov=r.vcovHC, type="HC1"), r.coefci(fit, vcov="HC1"))
    with pytest.raises(r.RStyleError, match="no argument 'type'"):
        r.coeftest(fit, "HC3", type="HC1")


def test_clusters_follow_the_rows_that_were_fitted():
    d = sample(3)
    d.loc[[2, 30], "x"] = np.nan
    d.loc[2, "year"] = None
    fit = r.lm("y ~ x", d, subset="z > -1")
    kept = d.dropna().query("z > -1")
    expected = r.vcovCL(r.lm("y ~ x", kept), "~ year")
    unused_level = pd.Categorical(d["year"], list("abcdef"))
    ids = d["year"].map({"a": 0, "b": 3, "c": 4, "d": 9, "e": 20})
    numbered = [ids, ids / 8, ids - 5, ids.astype("Int64")]
    by_name = ["~ year", d["year"][::-1], d[["year"]], unused_level, list(kept["year"])]
    for cluster in by_name + numbered:
        assert_allclose(r.vcovCL(fit, cluster), expected)


@pytest.mark.parametrize("vcov", ["HC1", "HC4", "~ year", "~ firm + year"])
def test_rows_of_weight_zero_are_absent(vcov):
    d = sample(4)
    weighted = r.lm("y ~ x", d, weights="as.numeric(year != 'a')")
    assert_allclose(r.coeftest(weighted, vcov), r.coeftest(r.lm("y ~ x", d[d.year != "a"]), vcov))


@pytest.mark.parametrize(
    ("vcov", "function", "note"),
    [
        ("HC1", lambda fit: r.vcovHC(fit, "HC1"), "heteroskedasticity-consistent (HC1)"),
        ("~ year", lambda fit: r.vcovCL(fit, "~ year"), "clustered by year (5 clusters)"),
        (r.vcovHC, r.vcovHC, "from vcovHC()"),
    ],
)
def test_every_verb_uses_the_covariance_and_says_so(fit, vcov, function, note):
    v, x = function(fit).to_numpy(), r.model_matrix(fit).to_numpy()
    summary, bounds = r.summary(fit, vcov=vcov), r.confint(fit, vcov=vcov)
    predicted = r.predict(fit, se_fit=True, vcov=vcov)
    assert_allclose(summary.coefficients["Std. Error"] ** 2, v.diagonal())
    assert_allclose(summary.fstatistic["value"], r.linearHypothesis(fit, ["x", "z"], vcov=v).F[2])
    assert_allclose(bounds, r.coefci(fit, vcov=v, df=4 if vcov == "~ year" else None))
    assert_allclose(predicted.se_fit**2, np.einsum("ij,jk,ik->i", x, v, x))
    for result in (summary, bounds, predicted, pickle.loads(pickle.dumps(bounds))):
        assert f"Standard errors: {note}" in repr(result)
    assert "Standard errors" not in repr(bounds * 2)


class TestIndefiniteCovariance:
    ways = "~ cyl + gear"

    @pytest.fixture
    def fit(self):
        return r.lm("mpg ~ wt + hp", r.data("mtcars"))

    def test_positive_variances_are_used_as_they_are(self, fit):
        v = r.vcovCL(fit, self.ways).to_numpy()
        assert np.linalg.eigvalsh(v).min() < 0
        summary = r.summary(fit, vcov=self.ways)
        assert_allclose(summary.coefficients["Std. Error"] ** 2, v.diagonal())
        one = r.linearHypothesis(fit, "wt", vcov=self.ways)
        assert_allclose(one.F[2], summary.coefficients.loc["wt", "t value"] ** 2)

    def test_a_joint_test_that_it_cannot_make_is_not_made(self, fit):
        assert np.isnan(r.summary(fit, vcov=self.ways).fstatistic["value"])
        with pytest.raises(r.RStyleError, match="not positive definite"):
            r.linearHypothesis(fit, ["wt", "hp"], vcov=self.ways)

    def test_a_negative_variance_gives_nan_and_a_warning(self, fit):
        worst = np.linalg.eigh(r.vcovCL(fit, self.ways))[1][:, 0]
        new = {"wt": [worst[1] / worst[0], 3], "hp": [worst[2] / worst[0], 100]}
        with pytest.warns(r.RStyleWarning, match="negative"):
            errors = r.predict(fit, new, se_fit=True, vcov=self.ways).se_fit
        assert np.isnan(errors).tolist() == [True, False]

    def test_draws_come_from_the_repaired_matrix(self, fit):
        with pytest.warns(r.RStyleWarning, match="set to zero"):
            root = covariance_for(fit, self.ways).root
        assert_allclose(root @ root.T, r.vcovCL(fit, self.ways, fix=True))


def test_hc3_is_undefined_at_leverage_one():
    fit = r.lm("y ~ x + only", sample(5).assign(only=np.arange(60) == 7))
    for vcov in ("HC3", r.vcovHC):
        with pytest.warns(r.RStyleWarning, match="'7' has leverage 1"):
            assert r.coeftest(fit, vcov)["Std. Error"].isna().all()


def test_a_hypothesis_is_the_comparison_of_two_fits(fit):
    restricted = r.update(fit, ". ~ I(2 * x + z) + offset(x)")
    expected = r.anova(restricted, fit)
    for hypothesis in ("x = 2 z + 1", "x-2z=1", "(x - 1) / 2 == z"):
        assert_allclose(r.linearHypothesis(fit, hypothesis), expected)
    assert_allclose(r.linearHypothesis(fit, [0, 1, -2], rhs=1), expected)


def test_a_hypothesis_reads_names_that_are_not_r_syntax():
    d = sample(6).assign(g=np.resize(["0-4", "5-10", "a=b", "x y"], 60))
    fit = r.lm("y ~ g + poly(x, 2)", d)
    found = r.linearHypothesis(fit, ["g5-10 - gx y = ga=b", "poly(x,2)2"])
    assert repr(found) == repr(r.linearHypothesis(fit, [[0, 1, -1, -1, 0, 0], [0, 0, 0, 0, 0, 1]]))


FUNCTIONS = """exp expm1 log log1p log2 log10 sqrt abs sin cos tan asin acos atan sinh cosh tanh
    pnorm dnorm qnorm plogis qlogis gamma lgamma digamma"""


@pytest.mark.parametrize("function", FUNCTIONS.split())
def test_the_delta_method_has_the_right_derivatives(fit, function):
    def at(shift):
        return r.deltaMethod(fit, f"{function}(0.4 + x / 9 + h)", constants={"h": shift}).iloc[0]

    slope = (at(1e-6)["Estimate"] - at(-1e-6)["Estimate"]) / 2e-6
    linear = r.deltaMethod(fit, f"{function}(0.4 + x / 9) - b * x / 9", constants={"b": slope})
    assert linear["SE"].iloc[0] < 1e-6 * at(0)["SE"]


def test_type_two_tests_do_not_depend_on_the_order_of_terms():
    d = sample(7)
    table = r.Anova(r.lm("y ~ x * year + z", d))
    last = r.anova(r.lm("y ~ year + z + x", d))
    assert_allclose(table.loc["x", "Sum Sq"], last.loc["x", "Sum Sq"])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda f: r.summary(f, vcov="firm"), "~ column"),
        (lambda f: r.confint(f, vcov=np.eye(2)), "3 x 3"),
        (lambda f: r.confint(f, vcov=[[1, 2], [3]]), "3 x 3"),
        (lambda f: r.confint(f, vcov=np.tri(3)), "symmetric"),
        (lambda f: r.vcovCL(f, "~ firm:year"), "interaction"),
        (lambda f: r.vcovCL(f, "~ ifelse(x > 0, firm, NA)"), "missing"),
        (lambda f: r.vcovCL(f, np.ones(60)), "one cluster"),
        (lambda f: r.vcovCL(f, [1, 2, 3]), "3 values"),
        (lambda f: r.vcovCL(f, pd.Series([1, 2])), "lacks the row label"),
        (lambda f: r.vcovCL(r.update(f, ". ~ . + year"), "~ year", "HC2"), "undefined"),
        (lambda f: r.linearHypothesis(f, "x * z = 1"), "not linear"),
        (lambda f: r.linearHypothesis(f, "xx = 0"), "no coefficient 'xx'"),
        (lambda f: r.linearHypothesis(f, ["x", "2 x"]), "follows from"),
        (lambda f: r.linearHypothesis(f, "x = 1", rhs=2), "not both"),
        (lambda f: r.linearHypothesis(f, ["x", "z"], vcov="~ I(x > 0)"), "singular"),
        (lambda f: r.deltaMethod(f, "print(x)"), "Can't use print"),
        (lambda f: r.deltaMethod(f, "log(x - 9)"), "not finite"),
        (lambda f: r.Anova(r.update(f, ". ~ . + I(2 * x)"), type=3), "aliased"),
    ],
)
def test_refusals(fit, call, words):
    with pytest.raises(r.RStyleError, match=words):
        call(fit)


def test_long_integer_identifiers_stay_distinct_clusters():
    d = r.data("mtcars").assign(firm=lambda d: 2**60 + d.carb.astype("int64"))
    fit, loose = r.lm("mpg ~ wt", d, subset="hp > 60"), d.firm[::-1]
    for cluster in ("~ firm", "~ loose", loose):
        assert_allclose(r.vcovCL(fit, cluster), r.vcovCL(fit, "~ carb"))


def test_a_fit_without_intervals_is_not_told_to_ask_for_another_kind():
    fit = r.polr("factor(gear) ~ wt", r.data("mtcars"))
    with pytest.raises(r.RStyleError, match=r"For intervals, use sim\(fit, newdata\)"):
        r.predict(fit, interval="prediction")
