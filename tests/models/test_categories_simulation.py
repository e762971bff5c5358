"""`sim`, its plots, predicted classes and cross-validation, for `polr` and `multinom`."""

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle import RStyleError, RStyleWarning, multinom, polr

LEVELS = ["low", "mid", "high"]
both = pytest.mark.parametrize("fitter", [polr, multinom])


@pytest.fixture
def d():
    rng, n = np.random.default_rng(8), 150
    d = pd.DataFrame({"x": rng.normal(size=n), "g": rng.choice(list("ab"), n)})
    latent = 2 * d.x + (d.g == "b") + rng.logistic(size=n)
    d["y"] = pd.cut(latent, [-np.inf, -0.5, 1.5, np.inf], labels=LEVELS)
    d["stars"] = d.y.cat.codes.astype(int) + 3
    r.set_seed(1)
    yield d
    plt.close("all")


def probabilities(fit, rows):
    return r.predict(fit, rows, type="probs").to_numpy()


@pytest.fixture
def rare():
    """Levels 0, 3 and 6 have one row each."""
    rng, n = np.random.default_rng(1), 4000
    x = rng.normal(5, 1, n)
    y = np.array([1, 2, 4, 5])[np.digitize(x + rng.logistic(size=n), [4, 5, 6.5])]
    y[:3] = 0, 3, 6
    r.set_seed(1)
    return polr("factor(y) ~ x", {"x": x, "y": y})


@pytest.mark.parametrize("vcov", [None, "HC0"])
def test_thresholds_are_drawn_in_order(rare, vcov):
    draws = r.sim_apply(rare, lambda theta: theta, vcov=vcov).draws.to_numpy()
    assert (np.diff(draws[:, 1:]) > 0).all()
    s = r.sim(rare, vcov=vcov)
    assert "replaced" not in str(s)
    assert_allclose(s.qi.ev.sum(axis=1), 1)


def test_a_rare_level_does_not_blur_the_other_thresholds(rare):
    draws = r.sim_apply(rare, lambda theta: theta, num=4000).draws.to_numpy()
    estimates, covariance = np.append(rare.coef(), rare.zeta), rare.vcov().to_numpy()
    for j in range(2, 6):
        at_centre = np.eye(7)[j] - 5 * np.eye(7)[0]
        error = np.sqrt(at_centre @ covariance @ at_centre)
        assert_allclose((draws @ at_centre).std(), error, 0.05)
        assert abs((draws @ at_centre).mean() - estimates @ at_centre) < 0.1 * error


@both
@pytest.mark.parametrize("how", [{"num": 2000}, {"num": 60, "bootstrap": True}])
def test_the_quantities_follow_from_the_probabilities(fitter, how, d):
    fit, x = fitter("y ~ x + g", d), pd.DataFrame({"x": [-0.5, 0.5], "g": "a"})
    s = r.sim(fit, x, x.assign(g="b"), **how)
    ev, ev1 = (np.stack([each[k] for k in LEVELS], -1) for each in (s.qi.ev, s.qi.ev1))
    assert_allclose(ev.sum(axis=-1), 1)
    assert_allclose(ev.mean(axis=0), probabilities(fit, x), atol=0.03)
    assert_allclose(ev1.mean(axis=0), probabilities(fit, x.assign(g="b")), atol=0.03)
    assert_allclose(s.qi.fd["mid"], (ev1 - ev)[..., 1])
    assert_allclose(s.qi.rr["high"], (ev1 / ev)[..., 2])
    assert_allclose(r.summary(s).pv[LEVELS], ev.mean(axis=0), atol=2 / how["num"] ** 0.5)


@both
@pytest.mark.parametrize("bootstrap", [False, True])
def test_an_average_effect_is_a_difference_of_mean_probabilities(fitter, bootstrap, d):
    fit = fitter("y ~ x * g", d)
    effect = r.sim_ame(fit, "g", num=20, bootstrap=bootstrap)
    change = probabilities(fit, d.assign(g="b")) - probabilities(fit, d.assign(g="a"))
    assert_allclose(r.coef(effect)[[f"{k}:gb" for k in LEVELS]], change.mean(axis=0))
    assert_allclose(effect.draws.sum(axis=1), 0, atol=1e-12)


@both
def test_an_average_effect_on_dask_is_refused_as_such(fitter, d):
    with pytest.raises(RStyleError, match="an average effect, needs all the rows"):
        r.sim_ame(fitter("y ~ x", dd.from_pandas(d, npartitions=2)), "x")


@both
def test_plot_ci_has_a_curve_for_each_chosen_category(fitter, d):
    fit = fitter("y ~ x + g", d)
    s = r.sim(fit, r.setx(fit, x=[-1, 0, 1]), num=50)
    for category, shown in (None, LEVELS), (["high", "low"], ["high", "low"]):
        ax = r.plot_ci(s, category=category)
        assert [t.get_text() for t in ax.get_legend().get_texts()] == [f"y = {k}" for k in shown]
        assert_allclose([line.get_ydata() for line in ax.lines], [s.qi.ev[k].mean() for k in shown])
    ax = r.plot_ci(s, ci=90, category="mid")
    assert ax.get_ylabel() == "P(Y=mid|X)"
    band = ax.collections[0].get_paths()[0].vertices
    at_zero = np.unique(band[band[:, 0] == 0, 1])
    assert_allclose(at_zero, np.quantile(s.qi.ev["mid"].iloc[:, 1], [0.05, 0.95]))


@both
def test_two_scenarios_get_a_named_panel_for_each_category(fitter, d):
    fit = fitter("y ~ x + g", d)
    s = r.sim(fit, *(r.setx(fit, x=[-1, 0, 1], g=g) for g in "ab"), num=50)
    r.plot_ci(s)
    for ax, k in zip(plt.gcf().axes, LEVELS, strict=True):
        assert ax.get_ylabel() == f"P(Y={k}|X)"
        means = [s.qi.ev[k].mean(), s.qi.ev1[k].mean()]
        assert_allclose([line.get_ydata() for line in ax.lines], means)
    plt.close("all")
    r.plot_ci(s, qi="pv")
    assert [ax.get_ylabel() for ax in plt.gcf().axes] == [f"I(Y={k})|X" for k in LEVELS]


@pytest.mark.parametrize("draw", [r.plot, r.plot_ci])
@pytest.mark.parametrize(("category", "words"), [([], "is empty"), ("hihg", "Did you mean 'high'")])
def test_a_bad_category_is_refused(draw, category, words, d):
    fit = polr("y ~ x", d)
    with pytest.raises(RStyleError, match=words):
        draw(r.sim(fit, r.setx(fit, x=[0, 1]), num=10), category=category)


def test_a_number_names_a_category(d):
    fit = polr("factor(stars) ~ x", d)
    s = r.sim(fit, r.setx(fit, x=[0, 1]), num=10)
    assert r.plot_ci(s, category=3).get_ylabel() == "P(Y=3|X)"
    with pytest.raises(RStyleError, match="names '1', which the model does not have"):
        r.plot_ci(s, category=[1, 4])


@both
def test_augment_has_each_probability(fitter, d):
    fit, new = fitter("y ~ x + g", d), d[::-7]
    columns = [f".fitted_{k}" for k in LEVELS]
    assert_allclose(r.augment(fit, type_predict="probs")[columns], r.fitted(fit))
    found = r.augment(fit, newdata=new, type_predict="probs")
    assert_allclose(found[columns], r.fitted(fit).loc[new.index])


@both
@pytest.mark.parametrize("terms", ["x + g", "ns(x, 2)"])
def test_cross_validation_gives_the_brier_score_of_refits(fitter, terms, d):
    d, formula = d[:40], f"y ~ {terms}"
    left_out = np.vstack([probabilities(fitter(formula, d.drop(i)), d.loc[[i]]) for i in d.index])
    brier = np.square(np.eye(3)[d.y.cat.codes] - left_out).sum(axis=1)
    fit = fitter(formula, d)
    assert_allclose(np.sort(r.cross_validate(fit, k=40).iloc[:, 0]), np.sort(brier**0.5), 1e-5)
    assert_allclose(r.cv_glm(d, fit).delta.iloc[0], brier.mean(), 1e-5)


@both
@pytest.mark.parametrize("response", ["{}", "factor({})"])
@pytest.mark.parametrize(
    "held",
    [
        lambda d: d.y,
        lambda d: d.y.cat.as_unordered(),
        lambda d: d.stars.astype("category"),
        lambda d: pd.cut(d.stars, 3),
    ],
    ids=["ordered", "unordered", "of numbers", "of intervals"],
)
def test_predicted_classes_compare_with_the_response(fitter, response, held, d):
    is_right = r.fitted(fitter("y ~ x", d)).to_numpy().argmax(axis=1) == d.y.cat.codes
    d["z"] = held(d)
    fit = fitter(f"{response.format('z')} ~ x", d)
    assert list(r.predict(fit) == d.z) == list(is_right)
    assert list(r.augment(fit, d)[".fitted"] == d.z) == list(is_right)


@both
@pytest.mark.parametrize("unit", [1, 0.5, 100_000.0])
def test_classes_of_a_numeric_column_are_numbers(fitter, unit, d):
    d["stars"] *= unit
    expected = (r.fitted(fitter("y ~ x", d)).to_numpy().argmax(axis=1) + 3) * unit
    fit = fitter("factor(stars) ~ x", d)
    assert list(r.predict(fit) == d.stars) == list(expected == d.stars)
    assert list(r.predict(fit, pl.DataFrame({"x": d.x.to_numpy()}))) == list(expected)
    assert list(r.predict(fit, dd.from_pandas(d, npartitions=2)).compute()) == list(expected)


def test_classes_of_other_responses(d):
    d["top"] = d.y == "high"
    fit = multinom("top ~ x", d)
    assert list(r.predict(fit)) == list(r.fitted(fit)["TRUE"] > 0.5)
    named = polr("factor(stars, labels = c('low', 'mid', 'high')) ~ x", d)
    assert list(r.predict(named)) == list(r.predict(polr("y ~ x", d)))
    d["y"] = d.y.cat.set_categories(["none", *LEVELS])
    with pytest.warns(RStyleWarning, match="no observation of 'none'"):
        fit = polr("y ~ x", d)
    assert list(r.predict(fit) == d.y) == list(r.predict(named) == d.y.astype(str))


def test_classes_print_as_a_factor(d):
    fit = multinom("y ~ x", d.assign(y=d.y.cat.as_unordered()))
    found = r.predict(fit, pd.DataFrame({"x": [-5, None, 5]}))
    assert str(found).splitlines() == ["[1] low  <NA> high", "Levels: low mid high"]


@pytest.mark.parametrize("verb", [r.confusion_matrix, r.roc])
def test_the_verbs_of_two_classes_show_the_way(verb, d):
    with pytest.raises(RStyleError, match=r"the response has 3\. .* table\(\)"):
        verb(polr("y ~ x", d))
    with pytest.raises(RStyleError, match=r"from glm\(family=binomial\)"):
        verb(multinom("g ~ x", d))
