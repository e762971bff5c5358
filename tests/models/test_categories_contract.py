"""Every verb on `polr` and `multinom`: its answer obeys an identity, or it refuses in named words.

The identities come from the models' definitions, differentiated numerically.
"""

import contextlib
import functools
import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import rstyle
from rstyle import RStyleError, multinom, polr

LEVELS = ["low", "mid", "high", "top"]
COLUMNS = ["(Intercept)", "x", "gb", "gc", "z"]
LATENT = {
    "logistic": stats.logistic,
    "probit": stats.norm,
    "loglog": stats.gumbel_r,
    "cloglog": stats.gumbel_l,
    "cauchit": stats.cauchy,
}
OF_LEAST_SQUARES = [
    *("termplot", "crPlots", "residualPlots", "influencePlot", "qqPlot"),
    *("avPlots", "bptest", "cooks_distance", "covratio", "dfbeta", "dfbetas", "dffits"),
    *("hatvalues", "influence_measures", "rstandard", "rstudent"),
    *("dwtest", "bgtest", "resettest", "gqtest", "durbinWatsonTest", "ncvTest", "outlierTest"),
    *("boxcox", "powerTransform", "lm_influence", "studres", "stdres", "alias"),
]
REFUSED = dict.fromkeys(OF_LEAST_SQUARES, "needs a least-squares problem") | {
    "plot": r"A fit from \w+\(\) has none",
    "sigma": "needs a residual variance",
    "stata": "is for linear models",
}


def frame():
    rng, n = np.random.default_rng(5), 400
    d = pd.DataFrame({name: rng.normal(size=n) for name in ("x", "z", "v", "o")})
    d["g"], d["w"], d["firm"] = rng.choice(list("abc"), n), rng.integers(1, 4, n), np.arange(n) % 30
    latent = 0.8 * d.x + 0.7 * (d.g == "b") + rng.logistic(size=n)
    d["y"] = pd.cut(latent, [-np.inf, -1, 0.3, 1.5, np.inf], labels=LEVELS)
    d[LEVELS] = rng.poisson(np.exp(1 + 0.3 * np.outer(d.x, range(4)))) + np.eye(4)[0]
    d.loc[::37, "x"] = np.nan
    return d.set_axis(d.index + 100)


def jacobian(function, at, step=1e-4):
    moves = step * np.eye(len(at))
    return np.stack([(function(at + h) - function(at - h)) / (2 * step) for h in moves], -1)


class Textbook:
    """What follows from a fit's estimates and the raw data."""

    def __init__(self, kind):
        d, self.kind, self.is_ordinal = frame(), kind, kind in LATENT
        self.rows = rows = d.dropna()
        self.x = np.column_stack([rows.x**0, rows.x, rows.g == "b", rows.g == "c", rows.z])
        self.counts, self.offset = np.eye(4)[rows.y.cat.codes], 0
        self.response, arguments = "y", {}
        if kind in ("probit", "weighted"):
            arguments = {"weights": "w", "na_action": "na.exclude"}
            self.counts *= rows.w.to_numpy()[:, None]
        if kind == "counts":
            self.response, self.counts = "cbind(low, mid, high, top)", rows[LEVELS].to_numpy(float)
        if kind == "cloglog":
            arguments, self.offset = {"offset": "o / 4"}, rows.o.to_numpy() / 4
        if self.is_ordinal:
            self.fit = polr("y ~ x + g + z", d, method=kind, **arguments)
            self.names = [*COLUMNS[1:], "low|mid", "mid|high", "high|top"]
            self.theta = np.append(self.fit.coef(), self.fit.zeta)
        else:
            self.fit = multinom(f"{self.response} ~ x + g + z", d, **arguments)
            self.names = [f"{level}:{column}" for level in LEVELS[1:] for column in COLUMNS]
            self.theta = self.fit.coef().to_numpy().ravel()
        self.n, self.p = self.counts.sum(), len(self.theta)
        self.of_z = [j for j, name in enumerate(self.names) if name.endswith("z")]
        self.of_x = self.names.index("x" if self.is_ordinal else "mid:x")
        self.mu = self.probabilities(self.theta)
        self.deviance = -2 * self.by_row(self.theta).sum()
        self.scores = jacobian(self.by_row, self.theta)
        self.vcov = np.linalg.inv(-jacobian(lambda t: jacobian(self.by_row, t).sum(0), self.theta))
        self.se = np.sqrt(self.vcov.diagonal())
        z = self.theta / self.se
        self.table = np.column_stack([self.theta, self.se, z, 2 * stats.norm.sf(abs(z))])
        self.wald = self.theta[:, None] + np.outer(self.se, stats.norm.ppf([0.025, 0.975]))
        self.listed = slice(4 if self.is_ordinal else None)  # polr's intervals are for its slopes

    def probabilities(self, theta, x=None):
        x, offset = (self.x, self.offset) if x is None else (x, 0)
        if not self.is_ordinal:
            return special.softmax(x @ np.vstack([np.zeros(5), theta.reshape(3, 5)]).T, axis=1)
        below = LATENT[self.kind].cdf(theta[4:] - (x[:, 1:] @ theta[:4] + offset)[:, None])
        return np.diff(below, prepend=0, append=1)

    def by_row(self, theta):
        return (self.counts * np.log(self.probabilities(theta))).sum(axis=1)

    def rise(self, held, value=0.0):
        """Of the deviance, when these parameters are held at a value."""
        free = np.setdiff1d(range(self.p), held)

        def deviance(steps):
            theta = np.full(self.p, value)
            theta[free] = self.theta[free] + steps * self.se[free]
            return -2 * self.by_row(theta).sum()

        return optimize.minimize(deviance, np.zeros(len(free))).fun - self.deviance

    @functools.cached_property
    def without_z(self):
        return self.rise(self.of_z)


def same(actual, expected, tolerance=1e-5):
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, 10 * tolerance, tolerance * np.abs(expected).max())


CHECKS = {}


def checks(check):
    CHECKS[check.__name__.removeprefix("check_")] = check
    return check


@checks
def check_coef(fit, book):
    """The score is 0."""
    assert abs(book.vcov @ book.scores.sum(axis=0) / book.se).max() < 1e-5
    assert list(fit.coef().keys()) == COLUMNS[book.is_ordinal :]


@checks
def check_simulate(fit, book):
    warns = pytest.warns(rstyle.RStyleWarning, match="weights are ignored")
    with warns if fit.frame.is_weighted else contextlib.nullcontext():
        draws = fit.simulate(400).loc[book.rows.index].to_numpy()
    shares = np.column_stack([(draws == level).mean(axis=1) for level in LEVELS])
    assert abs(shares - book.mu).max() < 0.12


@checks
def check_fitted(fit, book):
    same(fit.fitted().loc[book.rows.index, LEVELS], book.mu)
    assert len(fit.fitted()) == (400 if book.kind in ("probit", "weighted") else len(book.rows))


@checks
def check_resid(fit, book):
    shares = book.counts / book.counts.sum(axis=1, keepdims=True)
    same(fit.resid().loc[book.rows.index], shares - book.mu)


@checks
def check_predict(fit, book):
    same(fit.predict(book.rows[::-1], type="probs").loc[book.rows.index], book.mu)
    assert list(fit.predict(book.rows)) == [LEVELS[k] for k in book.mu.argmax(axis=1)]


@checks
def check_augment(fit, book):
    assert list(fit.augment()[".fitted"].dropna()) == [LEVELS[k] for k in book.mu.argmax(axis=1)]


@checks
def check_deviance(fit, book):
    assert_allclose(fit.deviance(), book.deviance)


@checks
def check_logLik(fit, book):
    assert_allclose([fit.logLik(), fit.logLik().df], [-book.deviance / 2, book.p])


@checks
def check_AIC(fit, book):
    assert_allclose(fit.AIC(), book.deviance + 2 * book.p)


@checks
def check_AICc(fit, book):
    assert_allclose(fit.AICc(), book.deviance + 2 * book.p * book.n / (book.n - book.p - 1))


@checks
def check_lrtest(fit, book):
    same(fit.lrtest("z").iloc[1, 2:4], [-len(book.of_z), book.without_z])


@checks
def check_waldtest(fit, book):
    beta, vcov = book.theta[book.of_z], book.vcov[np.ix_(book.of_z, book.of_z)]
    same(fit.waldtest("z")["Chisq"].iloc[1], beta @ np.linalg.solve(vcov, beta))


@checks
def check_stepAIC(fit, book):
    k = 1.01 * book.without_z / len(book.of_z)
    assert fit.stepAIC({"lower": "~ x + g"}, k=k, trace=0).terms.term_labels == ("x", "g")


@checks
def check_BIC(fit, book):
    assert_allclose(fit.BIC(), book.deviance + np.log(book.n) * book.p)


@checks
def check_extractAIC(fit, book):
    assert_allclose(fit.extractAIC(k=3), [book.p, book.deviance + 3 * book.p])


@checks
def check_nobs(fit, book):
    assert fit.nobs() == book.n


@checks
def check_glance(fit, book):
    assert_allclose(fit.glance()[["edf", "deviance", "nobs"]], [[book.p, book.deviance, book.n]])


@checks
def check_formula(fit, book):
    assert str(fit.formula()) == f"{book.response} ~ x + g + z"


@checks
def check_model_matrix(fit, book):
    same(fit.model_matrix()[COLUMNS], book.x)


@checks
def check_model_frame(fit, book):
    same(fit.model_frame()[["x", "z"]], book.rows[["x", "z"]].to_numpy())


@checks
def check_vcov(fit, book):
    assert list(fit.vcov()) == book.names
    same(fit.vcov(), book.vcov)


@checks
def check_vcovHC(fit, book):
    same(fit.vcovHC("HC0"), book.vcov @ book.scores.T @ book.scores @ book.vcov)
    with pytest.raises(RStyleError, match="HC3 needs each row's leverage"):
        fit.vcovHC()


@checks
def check_vcovCL(fit, book):
    sums = pd.DataFrame(book.scores).groupby(book.rows.firm.to_numpy()).sum().to_numpy()
    same(fit.vcovCL("~ firm"), book.vcov @ sums.T @ sums @ book.vcov * 30 / 29)


@checks
def check_summary(fit, book):
    found = fit.summary()
    if book.is_ordinal:
        same(found.coefficients, book.table[:, :3])
    else:
        parts = found.coefficients, found.standard_errors, found.Wald_ratios
        same(np.reshape(parts, (3, -1)).T, book.table[:, :3])
    robust = fit.summary(vcov="HC0")
    same(robust.coefficient_table.values[:, 1], np.sqrt(np.diag(fit.vcovHC("HC0"))))
    assert "heteroskedasticity-consistent (HC0)" in str(robust)


@checks
def check_coeftest(fit, book):
    same(fit.coeftest().loc[book.names], book.table)


@checks
def check_tidy(fit, book):
    table = fit.tidy(conf_int=True, exponentiate=True)
    same(table[["estimate", "std_error"]], np.column_stack([np.exp(book.theta), book.se]))
    same(table[["conf_low", "conf_high"]].dropna(), np.exp(fit.confint().to_numpy()))
    assert list(table.term if book.is_ordinal else table.y_level + ":" + table.term) == book.names


@checks
def check_coefci(fit, book):
    same(fit.coefci(), book.wald[book.listed])


@checks
def check_confint_default(fit, book):
    same(fit.confint_default(), book.wald[book.listed])


@checks
def check_confint(fit, book):
    if book.is_ordinal:
        rises = [book.rise(book.of_z, end) for end in fit.confint("z").iloc[0]]
        same(rises, [stats.chi2.ppf(0.95, 1)] * 2, 1e-4)
    else:
        same(fit.confint("z"), book.wald[book.of_z])
        same(fit.confint().loc["high"], book.wald[5:10])


@checks
def check_deltaMethod(fit, book):
    first, last = book.theta[[book.of_x, -1]]
    gradient = np.zeros(book.p)
    gradient[[book.of_x, -1]] = last, first
    found = fit.deltaMethod(f"`{book.names[book.of_x]}` * `{book.names[-1]}`").iloc[0, :2]
    same(found, [first * last, np.sqrt(gradient @ book.vcov @ gradient)])


@checks
def check_linearHypothesis(fit, book):
    found = fit.linearHypothesis(f"{book.names[-1]} = 0.1").iloc[1, -2]
    same(found, ((book.theta[-1] - 0.1) / book.se[-1]) ** 2)


@checks
def check_vif(fit, book):
    slopes = [j for j, name in enumerate(book.names) if not re.search(r"[|(]", name)]
    sets = book.of_z, np.setdiff1d(slopes, book.of_z), slopes
    own, others, whole = (np.linalg.det(book.vcov[np.ix_(each, each)]) for each in sets)
    same(fit.vif().loc["z", ["GVIF", "Df"]], [own * others / whole, len(book.of_z)])


@checks
def check_update(fit, book):
    same(fit.update(". ~ . - z").deviance() - book.deviance, book.without_z)


@checks
def check_anova(fit, book):
    row = rstyle.anova(fit, fit.update(". ~ . - z")).iloc[1]
    same([row["LR stat."], row["Df"]], [book.without_z, len(book.of_z)])
    with pytest.raises(RStyleError, match=r"use Anova\(\) or drop1\(\)"):
        fit.anova()


@checks
def check_Anova(fit, book):
    same(fit.Anova().loc["z", ["LR Chisq", "Df"]], [book.without_z, len(book.of_z)])
    z = book.theta[book.of_z]
    wald = z @ np.linalg.solve(book.vcov[np.ix_(book.of_z, book.of_z)], z)
    same(fit.Anova(test_statistic="Wald").loc["z", "Chisq"], wald)


@checks
def check_drop1(fit, book):
    same(fit.drop1(test="Chisq").loc["z", ["LRT", "Df"]], [book.without_z, len(book.of_z)])


@checks
def check_add1(fit, book):
    same(fit.update(". ~ . - z").add1("~ . + z", test="Chisq").loc["z", "LRT"], book.without_z)


@checks
def check_step(fit, book):
    """z leaves just when its penalty passes what it gains."""
    for share, stays in (0.99, True), (1.01, False):
        k = share * book.without_z / len(book.of_z)
        found = fit.step({"lower": "~ x + g"}, k=k, trace=0)
        assert ("z" in found.terms.term_labels) == stays


@checks
def check_setx(fit, book):
    same(np.ravel(fit.setx(x=1, g="b", z=2).x)[:5], [1, 1, 1, 0, 2])


def same_draws(draws, quantity, book):
    """Their median and spread are the delta method's, within simulation error."""
    gradient = jacobian(quantity, book.theta)
    spread = np.sqrt(np.diag(gradient @ book.vcov @ gradient.T))
    draws = np.reshape(np.asarray(draws), (-1, len(spread)))
    assert (abs(np.median(draws, axis=0) - quantity(book.theta)) < 0.3 * spread).all()
    assert_allclose(draws.std(axis=0), spread, 0.15)


@checks
def check_sim(fit, book):
    scenario = fit.setx(x=1, g="b", z=2, **{"o": 0} if book.kind == "cloglog" else {})
    row = np.array([[1, 1, 1, 0, 2]])
    same_draws(fit.sim(scenario).qi.ev, lambda theta: book.probabilities(theta, row)[0], book)


@checks
def check_sim_ame(fit, book):
    def slopes(theta):
        def mean(shift):
            moved = book.x + np.eye(5)[1] * shift
            if book.kind == "cloglog":
                moved[:, 4] += book.offset / theta[3]
            return np.average(book.probabilities(theta, moved), 0, book.counts.sum(axis=1))

        return jacobian(mean, np.zeros(1))[:, 0]

    same_draws(fit.sim_ame("x", weighted=True).draws, slopes, book)


@checks
def check_sim_apply(fit, book):
    found = fit.sim_apply(lambda theta: theta[book.names[-1]])
    same_draws(found.draws, lambda theta: theta[-1:], book)


KINDS = [*LATENT, "multinom", "weighted", "counts"]
textbook = functools.cache(Textbook)


@pytest.mark.parametrize("verb", [*CHECKS, *REFUSED])
@pytest.mark.parametrize("kind", KINDS)
def test_the_verb_is_right_or_refused(kind, verb):
    book = textbook(kind)
    rstyle.set_seed(1)
    if verb in REFUSED:
        with pytest.raises(RStyleError, match=REFUSED[verb]):
            getattr(book.fit, verb)()
    else:
        CHECKS[verb](book.fit, book)


@pytest.mark.parametrize("kind", ["probit", "counts"])
def test_a_pickle_prints_refits_and_profiles(kind):
    fit = textbook(kind).fit
    for verb in lambda f: f, rstyle.summary, rstyle.update, rstyle.confint:
        assert str(verb(pickle.loads(pickle.dumps(fit)))) == str(verb(fit))
        assert str(pickle.loads(pickle.dumps(verb(fit)))) == str(verb(fit))


def test_both_enter_a_regression_table():
    books = textbook("logistic"), textbook("multinom")
    table = str(rstyle.regression_table([b.fit for b in books], stars=False, r_names=True))
    for book in books:
        for name, estimate, error in zip(book.names, book.theta, book.se, strict=True):
            assert re.search(
                rf"^{re.escape(name)} +{estimate:.3f} *\n +\({error:.3f}\)", table, re.M
            )
