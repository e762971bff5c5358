"""The verbs on linear and generalized linear fits, against the textbook's dense algebra.

What holds for every kind of model is in `kinds/`.
"""

import functools
import pickle
import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import stats

import rstyle
from rstyle import Fit, RStyleError, data
from tests import kinds

VERBS = [name for name in rstyle.__all__ if getattr(Fit, name, None) is getattr(rstyle, name)]
TERMS = ["log(lwt)", "factor(race)", "smoke"]
PREDICTORS = " + ".join(TERMS)
FORMULA, BINARY = f"bwt ~ {PREDICTORS}", f"low ~ {PREDICTORS}"


def birthwt():
    d = data("birthwt")
    return d.assign(lwt=d.lwt.mask(np.arange(len(d)) % 50 == 0))


@dataclass(frozen=True)
class Law:
    """The outcome's distribution, written from the textbook."""

    mean: Callable  # of the linear predictor
    variance: Callable  # of the mean and the fit
    log_density: Callable  # of y, its mean, the dispersion over the weight, and the fit
    has_dispersion: bool = False
    extra_parameters: int = 0


NORMAL = Law(
    lambda eta: eta,
    lambda mu, fit: mu**0,
    lambda y, mu, scale, fit: stats.norm.logpdf(y, mu, np.sqrt(scale)),
    has_dispersion=True,
    extra_parameters=1,
)
GAMMA = Law(
    np.exp,
    lambda mu, fit: mu**2,
    lambda y, mu, scale, fit: stats.gamma.logpdf(y, 1 / scale, scale=mu * scale),
    has_dispersion=True,
    extra_parameters=1,
)
QUASIPOISSON = Law(
    np.exp,
    lambda mu, fit: mu,
    lambda y, mu, scale, fit: stats.poisson.logpmf(y, mu),
    has_dispersion=True,
    extra_parameters=np.nan,  # it has no likelihood
)
NEGATIVE_BINOMIAL = Law(
    np.exp,
    lambda mu, fit: mu + mu**2 / fit.theta,
    lambda y, mu, scale, fit: stats.nbinom.logpmf(y, fit.theta, fit.theta / (fit.theta + mu)),
    extra_parameters=1,
)


def bernoulli(mean):
    return Law(mean, lambda mu, fit: mu * (1 - mu), lambda y, mu, *_: stats.bernoulli.logpmf(y, mu))


@dataclass(frozen=True)
class Kind:
    fitter: Callable
    law: Law = NORMAL
    refuses: Mapping[str, str] = field(default_factory=dict)  # by verb, the words
    weights: Callable = lambda rows: np.ones(len(rows))
    offset: Callable = lambda rows: np.zeros(len(rows))
    # The score per row that a penalty leaves, given the standardized slopes and the response.
    penalty: Callable | None = None


NEED_NO_INFERENCE = {
    *("coef", "fitted", "resid", "predict", "deviance", "nobs", "summary", "update", "formula"),
    *("model_frame", "model_matrix", "tidy", "glance", "augment", "setx"),
}
PENALIZED = dict.fromkeys(set(VERBS) - NEED_NO_INFERENCE, "A penalized fit has none")
OF_NORMAL_ERRORS = [
    "bptest",
    "dwtest",
    "bgtest",
    "resettest",
    "gqtest",
    "durbinWatsonTest",
    "ncvTest",
]
OF_POWERS = ["boxcox", "powerTransform"]
GENERALIZED = dict.fromkeys(
    [*OF_NORMAL_ERRORS, *OF_POWERS, "stata", "qqPlot"], "is for linear models"
)
ALIASED = dict.fromkeys(["vif", "deltaMethod", "linearHypothesis"], "aliased coefficients: 'I")

KINDS = {
    "lm": Kind(lambda d: rstyle.lm(FORMULA, d)),
    "weighted": Kind(
        lambda d: rstyle.lm(FORMULA, d, weights="age - 13", na_action="na.exclude"),
        weights=lambda rows: rows.age - 13,
    ),
    "aliased": Kind(
        lambda d: rstyle.lm(FORMULA + " + I(2 * log(lwt)) + offset(age)", d),
        refuses=ALIASED | dict.fromkeys(OF_POWERS, "takes no offset"),
        offset=lambda rows: rows.age,
    ),
    "logit": Kind(
        lambda d: rstyle.glm(BINARY, rstyle.binomial, d),
        bernoulli(stats.logistic.cdf),
        GENERALIZED,
    ),
    "Gamma": Kind(
        lambda d: rstyle.glm(FORMULA, rstyle.Gamma("log"), d, na_action="na.exclude"),
        GAMMA,
        GENERALIZED,
    ),
    "quasi": Kind(
        lambda d: rstyle.glm(FORMULA, rstyle.quasipoisson, d),
        QUASIPOISSON,
        GENERALIZED | {"lrtest": "no likelihood", "stepAIC": "has no AIC", "step": "has no AIC"},
    ),
    "glm_nb": Kind(lambda d: rstyle.glm_nb(FORMULA, d), NEGATIVE_BINOMIAL, GENERALIZED),
    "zelig": Kind(
        lambda d: rstyle.zelig(BINARY, model="probit", data=d),
        bernoulli(stats.norm.cdf),
        GENERALIZED,
    ),
    "step": Kind(lambda d: rstyle.step(rstyle.lm(FORMULA + " + age", d.dropna()), trace=0)),
    "regsubsets": Kind(lambda d: rstyle.regsubsets(FORMULA + " + age", d).select(4)),
    "ridge": Kind(
        lambda d: rstyle.ridge(FORMULA, d, lambda_=20),
        refuses=PENALIZED,
        penalty=lambda slopes, y: 20 * slopes / y.std(),
    ),
    "lasso": Kind(
        lambda d: rstyle.lasso(BINARY, d, family="binomial", lambda_=0.01),
        bernoulli(stats.logistic.cdf),
        PENALIZED,
        penalty=lambda slopes, y: 0.01 * np.sign(slopes),
    ),
    "glmnet": Kind(
        lambda d: rstyle.glmnet(FORMULA, data=d).select(20),
        refuses=PENALIZED,
        penalty=lambda slopes, y: 20 * np.sign(slopes),
    ),
}


class Textbook:
    """What follows from a fit's coefficients, by dense algebra on the raw data."""

    def __init__(self, kind):
        self.kind, self.law, self.fit = kind, kind.law, kind.fitter(birthwt())
        self.rows = rows = birthwt().dropna()
        self.response = "low" if self.law.mean(50.0) <= 1 else "bwt"
        self.y = rows[self.response].to_numpy(float)
        columns = [1.0, np.log(rows.lwt), rows.race == 2, rows.race == 3, rows.smoke]
        self.names = ["(Intercept)", "log(lwt)", "factor(race)2", "factor(race)3", "smoke"]
        self.x = np.column_stack(np.broadcast_arrays(*columns))
        self.n, self.p = self.x.shape
        self.prior = np.asarray(kind.weights(rows), float)
        self.offset = np.asarray(kind.offset(rows), float)
        self.beta = self.fit.coefficients[self.names].to_numpy()
        self.eta = self.x @ self.beta + self.offset
        self.mu, self.slope, self.w = self.linearised(self.eta)
        self.pearson = (self.y - self.mu) * np.sqrt(self.w) / self.slope
        self.scores = self.x * (np.sqrt(self.w) * self.pearson)[:, None]
        self.bread = np.linalg.inv(self.x.T * self.w @ self.x)
        self.hat = self.w * np.einsum("ij,jk,ik->i", self.x, self.bread, self.x)
        self.df = self.n - self.p if self.law.has_dispersion else np.inf
        self.dispersion = self.pearson @ self.pearson / self.df if self.law.has_dispersion else 1
        self.vcov = self.dispersion * self.bread
        self.se = np.sqrt(self.vcov.diagonal())
        self.residuals = np.sign(self.y - self.mu) * np.sqrt(self.unit_deviances(self.mu))
        self.deviance = self.residuals @ self.residuals
        gain = self.residuals**2 / (1 - self.hat)
        self.sigma_without = np.sqrt((self.deviance - gain) / (self.n - self.p - 1))
        # A glm's weights are those of its last iteration but one.
        self.tolerance = 1e-8 if self.law is NORMAL else 3e-4

    def linearised(self, eta):
        mu = self.law.mean(eta)
        slope = 1 if self.law is NORMAL else (self.law.mean(eta + 1e-5) - mu) / 1e-5
        return mu, slope, self.prior * slope**2 / self.law.variance(mu, self.fit)

    def unit_deviances(self, mu):
        saturated, fitted = (
            self.law.log_density(self.y, mean, 1 / self.prior, self.fit) for mean in (self.y, mu)
        )
        return 2 * (saturated - fitted)

    def deviance_of(self, x, offset=0):
        """The least that these columns can reach, by Fisher scoring."""
        eta = self.eta
        for _ in range(20):
            mu, slope, w = self.linearised(eta)
            target = eta - self.offset - offset + (self.y - mu) / slope
            eta = x @ np.linalg.solve(x.T * w @ x, x.T * w @ target) + self.offset + offset
        return self.unit_deviances(self.law.mean(eta)).sum()

    @property
    def log_likelihood(self):
        scale = self.deviance / self.n / self.prior
        total = self.law.log_density(self.y, self.mu, scale, self.fit).sum()
        return total + 0 * self.law.extra_parameters

    @property
    def coefficient_table(self):
        t = self.beta / self.se
        return np.column_stack([self.beta, self.se, t, 2 * stats.t.sf(abs(t), self.df)])

    def wald_interval(self, df):
        return self.beta[:, None] + np.outer(self.se, stats.t.ppf([0.025, 0.975], df))

    @property
    def standardized(self):
        return self.residuals / np.sqrt(self.dispersion * (1 - self.hat))

    @property
    def cooks_distance(self):
        return self.pearson**2 * self.hat / ((1 - self.hat) ** 2 * self.dispersion * self.p)

    @property
    def dfbeta(self):
        return self.x @ self.bread * (np.sqrt(self.w) * self.residuals / (1 - self.hat))[:, None]

    def same(self, actual, expected):
        scale = np.nanmax(np.abs(np.nan_to_num(expected)))
        assert np.shape(actual) == np.shape(expected)
        assert_allclose(actual, expected, self.tolerance, self.tolerance * scale * 0.1)

    def same_by_row(self, actual, expected):
        self.same(actual.loc[self.rows.index], expected)

    def same_by_coefficient(self, actual, expected):
        self.same(actual.loc[self.names], expected)

    def same_covariance(self, actual, expected):
        self.same(actual.loc[self.names, self.names], expected)

    def same_draws(self, draws, gradient, centre):
        """Their median and spread are the delta method's, within simulation error."""
        spread = np.sqrt(gradient @ self.vcov @ gradient)
        assert abs(np.median(draws) - centre) < 0.15 * spread
        assert np.std(np.asarray(draws)) == pytest.approx(spread, rel=0.1)


CHECKS = {}


def checks(check):
    CHECKS[check.__name__.removeprefix("check_")] = check
    return check


@checks
def check_coef(fit, book):
    """The score is 0, or what the penalty leaves."""
    assert fit.coef().dropna().to_dict() == dict(zip(book.names, book.beta, strict=True))
    score = book.scores.sum(axis=0)
    if book.kind.penalty:
        spreads = book.x[:, 1:].std(axis=0)
        wanted = book.kind.penalty(book.beta[1:] * spreads, book.y)
        assert_allclose(score[1:] / spreads / book.n, wanted, 0.02)
    else:
        assert abs(book.bread @ score / book.se).max() < book.tolerance


@checks
def check_fitted(fit, book):
    book.same_by_row(fit.fitted(), book.mu)


@checks
def check_resid(fit, book):
    book.same_by_row(fit.resid("response"), book.y - book.mu)
    book.same_by_row(fit.resid("pearson"), book.pearson)
    book.same_by_row(fit.resid("deviance"), book.residuals)


@checks
def check_predict(fit, book):
    book.same_by_row(fit.predict(), book.eta)
    book.same_by_row(fit.predict(book.rows[::-1], type="response"), book.mu)


@checks
def check_deviance(fit, book):
    assert_allclose(fit.deviance(), book.deviance)


@checks
def check_nobs(fit, book):
    assert fit.nobs() == book.n


@checks
def check_sigma(fit, book):
    book.same(fit.sigma(), np.sqrt(book.dispersion))


@checks
def check_formula(fit, book):
    assert str(fit.formula()).startswith(f"{book.response} ~ {PREDICTORS}")


@checks
def check_update(fit, book):
    book.same_by_coefficient(fit.update().coefficients, book.beta)
    assert "smoke" not in fit.update(". ~ . - smoke").coefficients


@checks
def check_model_matrix(fit, book):
    book.same_by_row(fit.model_matrix()[book.names], book.x)


@checks
def check_model_frame(fit, book):
    wanted = np.column_stack([book.y, book.x[:, 1]])
    book.same_by_row(fit.model_frame()[[book.response, "log(lwt)"]], wanted)


@checks
def check_vcov(fit, book):
    book.same_covariance(fit.vcov(), book.vcov)


@checks
def check_vcovHC(fit, book):
    scores = book.scores / (1 - book.hat)[:, None]
    book.same_covariance(fit.vcovHC(), book.bread @ scores.T @ scores @ book.bread)


@checks
def check_vcovCL(fit, book):
    found = fit.vcovCL("~ age", type="HC0")
    sums = pd.DataFrame(book.scores).groupby(book.rows.age.to_numpy()).sum().to_numpy()
    meat = sums.T @ sums * len(sums) / (len(sums) - 1)
    book.same_covariance(found, book.bread @ meat @ book.bread)


@checks
def check_summary(fit, book):
    table = fit.summary().coefficients
    if book.kind.penalty:
        book.same(np.ravel(table.loc[book.names])[:: table.size // book.p], book.beta)
    else:
        book.same_by_coefficient(table, book.coefficient_table)


@checks
def check_tidy(fit, book):
    table = fit.tidy().set_index("term")
    book.same_by_coefficient(table["estimate"], book.beta)
    if not book.kind.penalty:
        book.same_by_coefficient(table, book.coefficient_table)


@checks
def check_glance(fit, book):
    row = fit.glance().iloc[0]
    book.same([row["nobs"], row["deviance"]], [book.n, book.deviance])


@checks
def check_augment(fit, book):
    table = fit.augment().dropna(subset=".fitted")
    book.same(table[".fitted"], book.eta)
    if not book.kind.penalty:
        book.same(table[[".hat", ".cooksd"]], np.column_stack([book.hat, book.cooks_distance]))


@checks
def check_stata(fit, book):
    row = re.search(r"smoke \|(.*)", str(fit.stata()))[1]
    assert_allclose([float(word) for word in row.split()[:2]], [book.beta[4], book.se[4]], 1e-6)


@checks
def check_coeftest(fit, book):
    table = fit.coeftest()
    wanted = book.coefficient_table
    if book.law is not NORMAL:  # lmtest gives every glm a z test
        wanted[:, 3] = 2 * stats.norm.sf(abs(wanted[:, 2]))
    book.same_by_coefficient(table, wanted)


@checks
def check_coefci(fit, book):
    book.same_by_coefficient(fit.coefci(df=7), book.wald_interval(7))


@checks
def check_confint_default(fit, book):
    book.same_by_coefficient(fit.confint_default(), book.wald_interval(np.inf))


@checks
def check_confint(fit, book):
    """At each end, the deviance has risen by the critical value."""
    ends = np.ravel(fit.confint("smoke"))
    assert ends[0] < book.beta[4] < ends[1]
    rises = [book.deviance_of(book.x[:, :4], end * book.x[:, 4]) - book.deviance for end in ends]
    critical = stats.t.ppf(0.975, book.df if book.law is NORMAL else np.inf)
    book.same(np.sqrt(np.array(rises) / book.dispersion), [critical] * 2)


@checks
def check_deltaMethod(fit, book):
    row = fit.deltaMethod("smoke^3").iloc[0]
    book.same(row[["Estimate", "SE"]], [book.beta[4] ** 3, 3 * book.beta[4] ** 2 * book.se[4]])


@checks
def check_linearHypothesis(fit, book):
    statistic = fit.linearHypothesis("smoke = 0.1").iloc[1, -2]
    book.same(statistic, ((book.beta[4] - 0.1) / book.se[4]) ** 2)


@checks
def check_vif(fit, book):
    slopes = book.vcov[1:, 1:]
    book.same(fit.vif().loc["smoke", "GVIF"], slopes[3, 3] * np.linalg.inv(slopes)[3, 3])


@checks
def check_bptest(fit, book):
    statistic = fit.bptest().statistic
    squares = book.pearson**2
    explained = book.x @ np.linalg.lstsq(book.x, squares, rcond=None)[0]
    book.same(np.ravel(statistic)[0], book.n * explained.var() / squares.var())


def whitened_fit(book, *more, rows=slice(None)):
    """The residual sum of squares of the scaled residuals, on the design and more columns."""
    x = np.column_stack([book.x * np.sqrt(book.w)[:, None], *more])[rows]
    return np.linalg.lstsq(x, book.pearson[rows], rcond=None)[1][0]


@checks
def check_dwtest(fit, book):
    book.same(fit.dwtest().statistic.item(), (np.diff(book.pearson) ** 2).sum() / book.deviance)


@checks
def check_durbinWatsonTest(fit, book):
    found = fit.durbinWatsonTest(method="normal", reps=4000)
    book.same(found.r.item(), book.pearson[1:] @ book.pearson[:-1] / book.deviance)
    exact = fit.dwtest(alternative="two.sided", exact=True).p_value
    assert found.p.item() == pytest.approx(exact, abs=0.04)


@checks
def check_bgtest(fit, book):
    found, left = fit.bgtest().statistic.item(), whitened_fit(book, np.r_[0, book.pearson[:-1]])
    book.same(found, book.n * (1 - left / book.deviance))


@checks
def check_resettest(fit, book):
    found = fit.resettest(2).statistic.item()
    left = whitened_fit(book, np.sqrt(book.w) * (book.mu - book.mu.mean()) ** 2)
    book.same(found, (book.deviance / left - 1) * (book.df - 1))


@checks
def check_gqtest(fit, book):
    found = fit.gqtest(100).statistic.item()
    first, second = (whitened_fit(book, rows=rows) for rows in (slice(100), slice(100, None)))
    book.same(found, second / (book.df - 100) / (first / (100 - book.p)))


@checks
def check_ncvTest(fit, book):
    found, shares = fit.ncvTest().ChiSquare, book.n * book.pearson**2 / book.deviance
    book.same(found, book.n * shares.var() * np.corrcoef(shares, book.mu)[0, 1] ** 2 / 2)


def power_likelihood(book, power):
    z = stats.boxcox(book.y / stats.gmean(book.y), power) * np.sqrt(book.w)
    rss = np.linalg.lstsq(book.x * np.sqrt(book.w)[:, None], z, rcond=None)[1][0]
    return -book.n / 2 * np.log(rss)


@checks
def check_boxcox(fit, book):
    found = fit.boxcox([0, 0.7], plotit=False).y
    book.same(found, [power_likelihood(book, power) for power in (0, 0.7)])


@checks
def check_powerTransform(fit, book):
    best = fit.powerTransform().lambda_.item()
    assert np.argmax([power_likelihood(book, best + step) for step in (-1e-4, 0, 1e-4)]) == 1


@checks
def check_outlierTest(fit, book):
    found, sizes = fit.outlierTest(), fit.rstudent().abs()
    assert found.rstudent.index[0] == sizes.idxmax()
    book.same(found.bonf_p, book.n * found.p)


@checks
def check_stdres(fit, book):
    variance = book.pearson @ book.pearson / (book.n - book.p)
    book.same_by_row(fit.stdres(), book.pearson / np.sqrt(variance * (1 - book.hat)))


@checks
def check_studres(fit, book):
    found = fit.studres()
    without = (book.pearson @ book.pearson - book.pearson**2 / (1 - book.hat)) / (
        book.n - book.p - 1
    )
    book.same_by_row(found, book.pearson / np.sqrt(without * (1 - book.hat)))


@checks
def check_lm_influence(fit, book):
    found = fit.lm_influence()
    book.same_by_row(found.sigma, book.sigma_without)
    book.same_by_row(found.wt_res, book.residuals)


@checks
def check_alias(fit, book):
    found = fit.alias().Complete
    if fit.coef().isna().any():
        book.same(found, [[0, 2, 0, 0, 0]])
    else:
        assert found is None


@checks
def check_lrtest(fit, book):
    found, smaller = fit.lrtest("smoke"), fit.update(". ~ . - smoke")
    book.same(found["Chisq"].iloc[1], 2 * (book.log_likelihood - smaller.logLik()))


@checks
def check_waldtest(fit, book):
    book.same(fit.waldtest("smoke")["F"].iloc[1], (book.beta[4] / book.se[4]) ** 2)


@checks
def check_AICc(fit, book):
    k = book.p + book.law.extra_parameters
    assert_allclose(fit.AICc(), fit.AIC() + 2 * k * (k + 1) / (book.n - k - 1))


@checks
def check_stepAIC(fit, book):
    found, wanted = (search("~ . + ht", trace=0, k=3) for search in (fit.stepAIC, fit.step))
    assert_allclose(found.coef(), wanted.coef())


@checks
def check_logLik(fit, book):
    assert_allclose(float(fit.logLik()), book.log_likelihood)


@checks
def check_AIC(fit, book):
    assert_allclose(fit.AIC(), 2 * (book.p + book.law.extra_parameters - book.log_likelihood))


@checks
def check_BIC(fit, book):
    parameters = book.p + book.law.extra_parameters
    assert_allclose(fit.BIC(), np.log(book.n) * parameters - 2 * book.log_likelihood)


@checks
def check_extractAIC(fit, book):
    found = fit.extractAIC()
    if book.law is NORMAL:
        assert_allclose(found, [book.p, book.n * np.log(book.deviance / book.n) + 2 * book.p])
    else:
        assert_allclose(found, [book.p, fit.AIC() - 2 * (book.law is NEGATIVE_BINOMIAL)])


def column_of(table, *names):
    (name,) = set(names) & set(table.columns)
    return table[name]


@checks
def check_anova(fit, book):
    gains = column_of(fit.anova(), "Sum Sq", "Deviance")[TERMS]
    book.same(gains, -np.diff([book.deviance_of(book.x[:, :end]) for end in (1, 2, 4, 5)]))


@checks
def check_Anova(fit, book):
    found = column_of(fit.Anova(), "Sum Sq", "LR Chisq")["smoke"]
    gain = book.deviance_of(book.x[:, :4]) - book.deviance
    book.same(found, gain if book.law is NORMAL else gain / book.dispersion)


@checks
def check_drop1(fit, book):
    found = column_of(fit.drop1(), "RSS", "Deviance")[["<none>", "factor(race)"]]
    assert_allclose(found, [book.deviance, book.deviance_of(book.x[:, [0, 1, 4]])])


@checks
def check_add1(fit, book):
    found = column_of(fit.add1("~ . + ht"), "RSS", "Deviance")[["<none>", "ht"]]
    assert_allclose(found, [book.deviance, book.deviance_of(np.c_[book.x, book.rows.ht])])


@checks
def check_step(fit, book):
    chosen = fit.step({"lower": "~ log(lwt)"}, trace=0, k=20)
    criteria = chosen.drop1(k=20)["AIC"].drop("log(lwt)")
    assert criteria.idxmin() == "<none>"
    assert criteria.min() == pytest.approx(chosen.path["AIC"].iloc[-1])
    assert chosen.path["AIC"].iloc[0] == pytest.approx(fit.extractAIC(k=20)[2])


@checks
def check_hatvalues(fit, book):
    book.same_by_row(fit.hatvalues(), book.hat)


@checks
def check_rstandard(fit, book):
    book.same_by_row(fit.rstandard(), book.standardized)


@checks
def check_rstudent(fit, book):
    found = fit.rstudent()
    size = np.sqrt(book.residuals**2 + book.hat * book.pearson**2 / (1 - book.hat))
    scale = 1 if book.response == "low" else book.sigma_without
    book.same_by_row(found, np.sign(book.residuals) * size / scale)


@checks
def check_cooks_distance(fit, book):
    book.same_by_row(fit.cooks_distance(), book.cooks_distance)


@checks
def check_dffits(fit, book):
    found = fit.dffits()
    book.same_by_row(found, book.residuals * book.hat**0.5 / book.sigma_without / (1 - book.hat))


@checks
def check_covratio(fit, book):
    found = fit.covratio()
    ratio = book.sigma_without**2 * (book.n - book.p) / book.deviance
    book.same_by_row(found, ratio**book.p / (1 - book.hat))


@checks
def check_dfbeta(fit, book):
    book.same_by_row(fit.dfbeta()[book.names], book.dfbeta)


@checks
def check_dfbetas(fit, book):
    found = fit.dfbetas()[book.names]
    book.same_by_row(
        found, book.dfbeta / np.outer(book.sigma_without, book.bread.diagonal() ** 0.5)
    )


@checks
def check_influence_measures(fit, book):
    table = fit.influence_measures().infmat
    book.same_by_row(table[["hat", "cook.d"]], np.column_stack([book.hat, book.cooks_distance]))


@checks
def check_plot(fit, book):
    """The first panel has the linear predictor along the bottom."""
    book.same(points_of(fit.plot(which=1))[:, 0], book.eta)


@checks
def check_avPlots(fit, book):
    """The points lie about a line whose slope is the coefficient."""
    across, up = points_of(fit.avPlots("~ smoke")).T
    book.same(np.polyfit(across, up, 1, w=np.sqrt(book.w))[0], book.beta[4])


@checks
def check_termplot(fit, book):
    """The line's slope is the coefficient."""
    panel = fit.termplot(terms="smoke")
    pyplot.close(panel.figure)
    book.same(np.diff(panel.lines[0].get_ydata())[0], book.beta[4])


@checks
def check_crPlots(fit, book):
    across, up = points_of(fit.crPlots("~ smoke")).T
    book.same(np.polyfit(across, up, 1, w=np.sqrt(book.w))[0], book.beta[4])


@checks
def check_residualPlots(fit, book):
    """The last panel has the linear predictor, and the square of a dummy adds nothing."""
    book.same(points_of(fit.residualPlots([], tests=False))[:, 0], book.eta)
    assert fit.residualPlots("smoke", plot=False).loc["smoke"].isna().all()


@checks
def check_influencePlot(fit, book):
    table = fit.influencePlot()
    pyplot.close()
    book.same(table[["Hat", "CookD"]].max(), [book.hat.max(), book.cooks_distance.max()])


@checks
def check_qqPlot(fit, book):
    book.same(points_of(fit.qqPlot(id=False, reps=5))[:, 1], fit.rstudent().dropna())


def points_of(panel):
    drawn = [each.get_offsets() for each in panel.collections]
    drawn += [each.get_xydata() for each in panel.lines if each.get_linestyle() == "None"]
    pyplot.close(panel.figure)
    return np.asarray(max(drawn, key=len))


SCENARIO = {"lwt": 120, "race": 2, "smoke": 1, "age": 0}
ITS_ROW = np.array([1, np.log(120), 1, 0, 1])


def scenario_of(fit):
    used = str(fit.formula())
    return fit.setx(**{name: value for name, value in SCENARIO.items() if name in used})


@checks
def check_setx(fit, book):
    book.same(np.ravel(scenario_of(fit).x)[: book.p], ITS_ROW)


@checks
def check_simulate(fit, book):
    """Standardized, the draws have a mean of 0 and a variance of 1."""
    if book.law is QUASIPOISSON:
        with pytest.raises(RStyleError, match="no distribution"):
            fit.simulate()
        return
    errors = fit.simulate(200).loc[book.rows.index].to_numpy() - book.mu[:, None]
    variance = book.dispersion * book.law.variance(book.mu, fit) / book.prior
    z = errors / np.sqrt(variance)[:, None]
    # A gamma's shape is that of greatest likelihood, and not 1 over the dispersion.
    assert abs(z.mean()) < 0.02
    assert z.var() == pytest.approx(1, abs=0.2 if book.law is GAMMA else 0.03)


@checks
def check_sim(fit, book):
    draws = fit.sim(scenario_of(fit), num=2000).qi.ev
    mean, slope, _ = book.linearised(ITS_ROW @ book.beta)
    book.same_draws(draws, slope * ITS_ROW, mean)


@checks
def check_sim_apply(fit, book):
    draws = fit.sim_apply(lambda beta: beta["smoke"], num=2000).draws
    book.same_draws(draws, np.eye(book.p)[4], book.beta[4])


@checks
def check_sim_ame(fit, book):
    found = np.ravel(fit.sim_ame("smoke", num=20).estimate)[-1]
    without = book.eta - book.beta[4] * book.x[:, 4]
    changes = book.law.mean(without + book.beta[4]) - book.law.mean(without)
    book.same(found, changes.mean())


@functools.cache
def textbook_of(kind):
    return Textbook(KINDS[kind])


@pytest.mark.parametrize("verb", CHECKS)
@pytest.mark.parametrize("kind", KINDS)
def test_a_verb_is_right_or_says_why_not(kind, verb):
    book = textbook_of(kind)
    rstyle.set_seed(1)
    if words := book.kind.refuses.get(verb):
        with pytest.raises(RStyleError, match=words):
            CHECKS[verb](book.fit, book)
    else:
        CHECKS[verb](book.fit, book)


@pytest.mark.parametrize("kind", KINDS)
def test_every_fitter_gives_the_one_fit(kind):
    fit = textbook_of(kind).fit
    assert isinstance(fit, Fit)
    assert repr(pickle.loads(pickle.dumps(fit)).summary()) == repr(fit.summary())


@pytest.mark.parametrize("kind", KINDS)
def test_every_listed_attribute_is_there(kind):
    fit = textbook_of(kind).fit
    refused = ["df_residual"] if KINDS[kind].penalty else []
    assert all(hasattr(fit, name) for name in dir(fit) if name not in refused)
    for name in refused:
        with pytest.raises(RStyleError, match="penalized"):
            getattr(fit, name)


def test_every_verb_is_checked_here_or_on_every_kind():
    kinds.all_kinds()
    assert {*CHECKS, *kinds.CHECKS} >= set(VERBS)


def test_a_wide_penalized_fit_counts_only_its_nonzero_coefficients():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(20, 19)), rng.poisson(3, 20)
    fit = rstyle.glmnet(x, y, family="poisson").select(0.2)
    assert fit.rank == np.count_nonzero(fit.coefficients) < 20
    assert_allclose((fit.resid("deviance") ** 2).sum(), fit.deviance())
    assert_allclose(fit.predict(x, type="response"), fit.fitted_values)


@pytest.mark.parametrize("given", [None, "no"])
def test_a_flag_takes_only_true_or_false(given):
    with pytest.raises(RStyleError, match="lower_tail= must be True or False"):
        rstyle.pnorm(1, lower_tail=given)
    with pytest.raises(RStyleError, match="intercept= must be True or False"):
        rstyle.regsubsets(FORMULA, birthwt(), intercept=given)


def test_a_bootstrap_does_not_swallow_the_warnings_of_another_thread():
    def warning_elsewhere(x):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(rstyle.qnorm, 2).result()
        return x

    with pytest.warns(rstyle.RStyleWarning, match="NaN"):
        fit = rstyle.lm("dist ~ warning_elsewhere(speed)", data("cars"))
    with pytest.warns(rstyle.RStyleWarning, match="NaN") as caught:
        result = rstyle.sim_apply(fit, np.sum, num=3, bootstrap=True)
    assert len(caught) == 3
    assert result.notes == ("From 3 bootstrap refits.",)
