"""Intervals, refits and quantities of mixed models, against identities and dense formulas."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special

from rstyle import (
    RStyleError,
    RStyleWarning,
    binomial,
    cross_validate,
    data,
    dotplot,
    glm,
    glmer,
    lmer,
    plot,
    poisson,
    qqmath,
    regression_table,
    rmse,
    sample,
    set_seed,
)

SLEEP, HERDS = data("sleepstudy"), data("cbpp")
SLOPES = "Reaction ~ Days + (Days | Subject)"


@pytest.fixture(scope="module")
def sleep():
    return lmer(SLOPES, SLEEP)


@pytest.fixture(scope="module")
def herds():
    return glmer("cbind(incidence, size - incidence) ~ period + (1 | herd)", HERDS, binomial)


def small(seed, groups=6, size=5):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame({"g": np.arange(groups).repeat(size), "x": rng.normal(size=groups * size)})
    effects = rng.normal(size=(2, groups))[:, d.g] * rng.choice([0.1, 1, 4], (2, 1))
    return d.assign(y=effects[0] + (1 + effects[1]) * d.x + rng.normal(size=len(d)))


def dense_deviance(d, parameters):
    one, other, correlation, sigma, *beta = parameters
    x, both = np.column_stack([np.ones(len(d)), d.x]), one * other * correlation
    shared = x @ [[one**2, both], [both, other**2]] @ x.T * np.equal.outer(*[d.g.to_numpy()] * 2)
    root = np.linalg.cholesky(shared + sigma**2 * np.diag(1 / d.w))
    errors = np.linalg.solve(root, d.y.to_numpy() - x @ beta)
    return 2 * np.log(root.diagonal()).sum() + errors @ errors + len(d) * np.log(2 * np.pi)


@pytest.mark.parametrize("seed", range(3))
def test_the_deviance_rises_by_the_cutoff_at_each_bound_that_is_not_an_edge(seed):
    d = small(seed).assign(w=1 + np.arange(30) % (seed + 1))
    fit = lmer("y ~ x + (x | g)", d, REML=False, weights="w")
    start = np.append(fit.VarCorr().to_frame().sdcor, fit.fixef())
    limits = [(0, None), (0, None), (-1, 1), (0.01, None), (None, None), (None, None)]
    for j, bounds in enumerate(fit.confint().to_numpy()):
        value = bounds[(j + seed) % 2]
        held = optimize.minimize(
            lambda rest, j=j, value=value: dense_deviance(d, np.insert(rest, j, value)),
            np.delete(start, j),
            bounds=limits[:j] + limits[j + 1 :],
        )
        rise = held.fun - fit.deviance()
        assert rise < 3.85 if value in (-1, 0, 1) else rise == pytest.approx(3.8415, abs=0.005)


@pytest.mark.parametrize("seed", range(3, 7))
def test_a_profile_does_not_depend_on_units(seed):
    d = small(seed, groups=4)
    found = lmer("y ~ x + (x | g)", d.assign(x=d.x * 1e6, y=d.y * 1e-5)).confint().to_numpy()
    units = np.array([1e-5, 1e-11, 1, 1e-5, 1e-5, 1e-11])[:, None]
    assert_allclose(found / units, lmer("y ~ x + (x | g)", d).confint(), 1e-3, 1e-4)


def test_a_profile_allows_for_an_offset():
    formulas = "Reaction ~ Days + offset(Days^2)", "I(Reaction - Days^2) ~ Days"
    assert_allclose(*(lmer(f"{each} + (1 | Subject)", SLEEP).confint() for each in formulas))


def test_an_aliased_column_has_no_interval_and_changes_no_other(sleep):
    fit = lmer("Reaction ~ Days + I(2 * Days) + (Days | Subject)", SLEEP)
    for how in ({}, {"method": "Wald"}, {"method": "boot", "nsim": 5, "level": 0.5, "seed": 1}):
        assert_allclose(fit.confint(**how), sleep.confint(**how), 1e-4)


def test_ranova_keeps_the_rows_that_a_dropped_term_had_lost():
    d = SLEEP.assign(half=(SLEEP.Days % 2).mask(SLEEP.Days == 3))
    formula = "Reaction ~ Days + (1 | Subject) + (1 | half)"
    assert_allclose(lmer(formula, d).ranova(), lmer(formula, d.dropna()).ranova(), 1e-6, 1e-6)


def test_ranova_of_a_lone_term_compares_with_glm(herds):
    plain = glm("cbind(incidence, size - incidence) ~ period", binomial, HERDS)
    assert_allclose(herds.ranova().iloc[1, :3], [4, plain.logLik(), plain.AIC()])


def test_simulated_noise_follows_the_weights():
    fit = lmer(SLOPES, SLEEP, weights="1 + 15 * (Days > 4)")
    spread = fit.simulate(300, 1, use_u=True).std(axis=1).groupby(SLEEP.Days > 4).mean()
    assert_allclose(spread, [fit.sigma(), fit.sigma() / 4], 0.02)


@pytest.mark.parametrize("na_action", ["na.omit", "na.exclude"])
def test_a_refit_keeps_its_response_through_an_update_and_a_pickle(na_action):
    d = SLEEP.assign(Days=SLEEP.Days.mask(SLEEP.index % 7 == 0))
    how = {"na_action": na_action, "subset": "Subject != 308"}
    fit = lmer("log(Reaction) ~ Days + (1 | Subject)", d, **how)
    new = fit.simulate(seed=1)["sim_1"]
    again = pickle.loads(pickle.dumps(fit.refit(new[::-1]))).update(REML=False)
    expected = lmer("new ~ Days + (1 | Subject)", d.assign(new=new), REML=False, **how)
    assert_allclose(again.fixef(), expected.fixef())
    assert_allclose(fit.augment()[".fixed"], fit.predict(re_form="~0").dropna())


def test_a_refit_leaves_other_uses_of_the_response_alone():
    fit = lmer(SLOPES, pl.from_pandas(SLEEP), subset="Reaction < 400")
    again = fit.refit(2 * SLEEP.Reaction.to_numpy())
    assert_allclose(again.fixef(), 2 * fit.fixef())


def test_a_refit_takes_a_factor_or_a_condition():
    d = SLEEP.assign(slow=pd.Categorical(np.where(SLEEP.Reaction > 300, "yes", "no")))
    fit = glmer("slow ~ Days + (1 | Subject)", d, binomial)
    new = fit.simulate(seed=1)
    assert_allclose(fit.refit(new).fixef(), fit.refit(new.sim_1 == "yes").fixef())


def test_tidy_has_brooms_layout(sleep):
    table = sleep.tidy(conf_int=True, conf_method="profile")
    assert list(table.term) == [
        *("(Intercept)", "Days", "sd__(Intercept)", "cor__(Intercept).Days", "sd__Days"),
        "sd__Observation",
    ]
    assert list(table.group[2:]) == ["Subject"] * 3 + ["Residual"]
    assert_allclose(table.iloc[:2, 3:8], sleep.summary().coefficients.iloc[:, [0, 1, 3, 2, 4]])
    assert_allclose(table.iloc[:, -2:], sleep.confint().iloc[[4, 5, 0, 2, 1, 3]])
    assert_allclose(sleep.tidy("ran_vals").std_error, sleep.ranef().to_frame().condsd)
    assert_allclose(sleep.tidy("ran_coefs").estimate, sleep.coef().Subject.to_numpy().T.ravel())
    assert_allclose(
        sleep.tidy("ran_pars", "vcov").estimate.iloc[1], sleep.VarCorr().Subject.iloc[0, 1]
    )


def test_only_fixed_effects_are_exponentiated(herds):
    plain, ratios = herds.tidy(), herds.tidy(exponentiate=True)
    assert_allclose(ratios.estimate, [*np.exp(plain.estimate[:4]), plain.estimate.iloc[4]])
    assert_allclose(ratios.std_error, plain.std_error * ratios.estimate)


def test_the_intraclass_correlation(sleep, herds):
    x = sleep.model_matrix().to_numpy()
    between = np.mean(np.sum(x @ sleep.VarCorr().Subject.to_numpy() * x, axis=1))
    assert_allclose(sleep.glance().icc, between / (between + sleep.sigma() ** 2))
    between = herds.VarCorr().herd.iloc[0, 0]
    assert_allclose(herds.glance().icc, between / (between + np.pi**2 / 3))
    assert "REMLcrit" in sleep.glance()
    assert f"{herds.glance().icc.item():.3f}" in repr(regression_table(herds, statistics=["icc"]))


def test_a_given_group_is_drawn_with_its_own_uncertainty(sleep):
    rows = SLEEP.iloc[[0, 9, 95]]
    set_seed(1)
    found, expected = sleep.sim(rows, num=20_000), sleep.predict(rows, se_fit=True)
    assert_allclose(found.qi.ev.mean(), expected.fit, 2e-3)
    assert_allclose(found.qi.ev.std(), expected.se_fit, 0.02)
    assert "For given groups of Subject" in repr(found)


def test_a_given_group_needs_no_fixed_effects_nor_every_level():
    fit = lmer("Reaction ~ 0 + (Days | Subject)", SLEEP, subset="Subject != 308")
    set_seed(1)
    found = pickle.loads(pickle.dumps(fit.sim(SLEEP.tail(2), num=5000)))
    assert_allclose(found.qi.ev.std(), fit.predict(SLEEP.tail(2), se_fit=True).se_fit, 0.05)


def test_a_new_group_adds_its_variance_to_predicted_values(sleep):
    set_seed(1)
    scenario, x = sleep.setx(Days=9), np.array([1, 9])
    typical, new = (sleep.sim(scenario, num=20_000, groups=g) for g in (None, "average"))
    within = x @ sleep.vcov().to_numpy() @ x * 17 / 15 + sleep.sigma() ** 2  # t on 17 df
    assert_allclose(typical.qi.pv.var(), within, 0.04)
    assert_allclose(new.qi.pv.var(), within + x @ sleep.VarCorr().Subject.to_numpy() @ x, 0.04)
    assert "For a typical Subject" in repr(typical)
    assert "Averaged over groups of Subject" in repr(new)


@pytest.mark.parametrize("family", [binomial(), binomial("cloglog"), binomial("probit"), poisson()])
def test_the_average_over_groups_is_the_integral(family):
    d = SLEEP.assign(y=1 * (SLEEP.Reaction > 300), t=SLEEP.Days / 9)
    fit = glmer("y ~ t + (1 | Subject) + (0 + t | Subject)", d, family)
    variances = fit.VarCorr().to_frame().vcov.to_numpy()

    def average(t):
        eta, sd = fit.fixef() @ [1, t], np.sqrt(variances @ [1, t * t])
        mean = fit.family.linkinv
        return integrate.quad(
            lambda u: mean(np.array([eta + sd * u]))[0] * np.exp(-u * u / 2), -10, 10
        )[0] / np.sqrt(2 * np.pi)

    at = pd.DataFrame({"t": [0.5]})
    assert_allclose(fit.predictions(at, groups="average").estimate, average(0.5), 1e-6)
    slope = (average(0.501) - average(0.499)) / 0.002
    assert_allclose(fit.slopes(at, groups="average").estimate, slope, 1e-4)
    means = fit.emmeans("t", at={"t": 0.5}, groups="average")
    assert_allclose(means.summary().response, average(0.5), 1e-6)


def test_each_result_says_which_groups_it_is_for(herds):
    typical = special.expit(herds.fixef().iloc[0])
    for how in ({"groups": "typical"}, {"re_form": np.nan}):
        found = herds.avg_predictions(by="period", **how)
        assert_allclose(found.estimate.iloc[0], typical)
        assert "For a typical herd" in repr(found)
    assert "For given groups of herd" in repr(herds.avg_slopes())
    assert "For a typical herd" in repr(herds.emmeans("period", groups="typical"))
    assert "herd" not in repr(herds.emmeans("period"))  # R's printout
    assert "Averaged over groups of herd" in repr(herds.sim_ame("period", 5, groups="average"))
    assert "For a typical herd" in herds.plot_predictions("period", groups="typical").get_xlabel()


def test_the_bootstrap_draws_groups_and_not_rows():
    """Resampled rows would keep each subject, and so miss most of the intercept's variance."""
    fit = lmer("Reaction ~ Days + (1 | Subject)", SLEEP)
    set_seed(1)
    draws = fit.sim(fit.setx(Days=0), num=100, bootstrap=True).qi.ev
    assert_allclose(draws.std(), np.sqrt(fit.vcov().iloc[0, 0]), 0.2)


@pytest.mark.parametrize("term", ["Days", "ns(Days, 2)"])
def test_cross_validation_takes_a_group_that_is_held_out_for_a_typical_one(term):
    formula = f"Reaction ~ {term} + (1 | Subject)"
    set_seed(1)
    found = cross_validate(lmer(formula, SLEEP), train=0.15)
    set_seed(1)
    seen = sample(SLEEP.index, 27)
    train, test = SLEEP.loc[seen], SLEEP.drop(seen)
    assert train.Subject.nunique() < 18
    predicted = lmer(formula, train).predict(test, allow_new_levels=True)
    assert_allclose(found.iloc[0, 0], rmse(test.Reaction, predicted), 1e-6)


def test_the_caterpillar_names_every_group_beside_its_effects(sleep):
    effects = sleep.ranef()
    ordered = effects.Subject.sort_values("(Intercept)")
    panel = plot(effects).axes[1]
    ends, points = (line.get_xdata() for line in panel.lines[:2])
    assert [label.get_text() for label in panel.get_yticklabels()] == list(ordered.index)
    assert_allclose(points, ordered.Days)
    assert_allclose(ends[1] - ends[0], 2 * 1.959964 * effects.postVar["Subject"][1, 1, 0] ** 0.5)
    assert_allclose(qqmath(effects).axes[1].lines[1].get_xdata(), np.sort(ordered.Days))
    assert qqmath(sleep).get_title() == "Q-Q Residuals"


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda fit: fit.confint(nsim=10), 'go with method="boot"'),
        (lambda fit: fit.confint(method="profile", vcov=fit.vcov()), 'goes with method="Wald"'),
        (lambda fit: fit.tidy(conf_method="profile"), "conf_int=True"),
        (lambda fit: fit.refit(np.ones(7)), "has 7 rows"),
        (lambda fit: fit.refit(fit.simulate(3)), "one response"),
        (lambda fit: fit.simulate(re_form="~ (1 | Subject)"), "whole random terms"),
        (lambda fit: fit.sim(groups="given"), "must name its Subject"),
        (lambda fit: fit.sim(SLEEP.head(1), fit.setx(Days=1)), "must name its Subject"),
        (lambda fit: fit.sim(SLEEP.head(1), bootstrap=True), "draws new groups"),
        (lambda fit: fit.sim_ame("Days", 5, None, True), "draws new groups"),
        (lambda fit: fit.emmeans("Days", groups="given"), "no random groups"),
        (lambda fit: fit.slopes(groups="all"), "typical"),
        (dotplot, "result of ranef"),
    ],
)
def test_refusals(sleep, ask, words):
    with pytest.raises(RStyleError, match=words):
        ask(sleep)


def test_too_few_replicates_bring_a_warning(sleep):
    with pytest.warns(RStyleWarning, match="extreme replicates"):
        sleep.confint(method="boot", nsim=3)
