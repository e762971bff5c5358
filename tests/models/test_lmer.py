"""`lmer` beside dense formulas and closed forms, and its refusals. R's answers are in cases/."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from rstyle import (
    AIC,
    RStyleError,
    RStyleWarning,
    anova,
    data,
    lm,
    lmer,
    lmerControl,
    lrtest,
    model_matrix,
    options,
)
from rstyle.core import progress
from rstyle.models.mixed import cholesky, optimiser
from tests.differential.dice import Dice
from tests.differential.optima import draw_lmer_criterion
from tests.differential.python_side import fit_of

SLOPES = "Reaction ~ Days + (Days | Subject)"
SHAPES = [
    "(x | a)",
    "(x + z || a)",
    "(0 + f | a) + (1 | b)",
    "(1 | a/c/f)",
    "(x | a/c) + (z | b)",
    "(1 | a) + (1 | b) + (x | c)",
]


@pytest.fixture
def sleep():
    return data("sleepstudy")


def rows(seed=0, n=240):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 3)), columns=["x", "z", "y"])
    d["f"], d["w"] = rng.choice(list("pqr"), n), rng.uniform(0.5, 2, n)
    for name, size in {"a": 11, "b": 7, "c": 3}.items():
        d[name] = rng.integers(size, size=n)
        d["y"] += rng.normal(size=size)[d[name]] + rng.normal(0, 0.5, size)[d[name]] * d.x
    return d


class Dense:
    """The textbook's matrices, for a fit and any θ."""

    def __init__(self, fit, theta=None):
        block, values = fit.frame.as_block(), iter(fit.theta if theta is None else theta)
        self.x, self.y, w = block.x(), block.y, block.or_ones(block.weights)
        columns, covariances = [], []
        for term in fit.z.terms:
            own, upper = block.columns(term.layout), np.zeros((len(term.names),) * 2)
            upper[np.triu_indices(len(own))] = [next(values) for _ in np.triu_indices(len(own))[0]]
            columns += [z * (term.groups.codes(block) == np.c_[: term.levels]) for z in own]
            covariances.append(np.kron(upper.T @ upper, np.eye(term.levels)))
        self.z, self.g = np.vstack(columns).T, block_diag(*covariances)
        self.precision = np.linalg.inv(self.z @ self.g @ self.z.T + np.diag(1 / w))
        self.unscaled = np.linalg.inv(self.x.T @ self.precision @ self.x)
        self.beta = self.unscaled @ self.x.T @ self.precision @ self.y
        self.residuals = self.y - self.x @ self.beta
        df = len(w) - fit.rank * fit.is_restricted
        self.variance = self.residuals @ self.precision @ self.residuals / df
        logs = [np.linalg.slogdet(each)[1] for each in (self.precision, self.unscaled)]
        self.deviance = df * (1 + np.log(2 * np.pi * self.variance)) - logs[0]
        self.deviance -= logs[1] * fit.is_restricted


@pytest.mark.parametrize("REML", [True, False])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_fit_is_the_dense_formulas_at_their_minimum(shape, REML):
    d = rows(n=120)
    fit = lmer(f"y ~ x + f + {shape}", d, REML, weights="w")
    dense = Dense(fit)
    assert_allclose(-2 * fit.logLik(), dense.deviance, 1e-11)
    assert_allclose(fit.fixef(), dense.beta, 1e-8)
    assert_allclose(fit.vcov(), dense.variance * dense.unscaled, 1e-8, 1e-12)
    smoother = dense.g @ dense.z.T @ dense.precision
    given_beta = dense.variance * (dense.g - smoother @ dense.z @ dense.g)
    modes = fit.ranef().to_frame()
    assert_allclose(modes.condval, smoother @ dense.residuals, atol=1e-9)
    assert_allclose(modes.condsd**2, given_beta.diagonal(), atol=1e-9)
    left = dense.x - dense.z @ smoother @ dense.x
    errors = dense.z @ given_beta @ dense.z.T + left @ fit.vcov().to_numpy() @ left.T
    assert_allclose(fit.predict(se_fit=True).se_fit ** 2, errors.diagonal(), 1e-7)
    assert_allclose(fit.predict(d[::7], se_fit=True).se_fit ** 2, errors.diagonal()[::7], 1e-7)
    for move in np.random.default_rng(1).normal(0, 1e-4, (4, len(fit.theta))):
        assert min(Dense(fit, fit.theta + s * move).deviance for s in (1, -1)) > dense.deviance


def test_a_balanced_design_has_its_closed_form(sleep):
    x = np.c_[np.ones(10), :10]
    lines, squares = np.linalg.lstsq(x, sleep.Reaction.to_numpy().reshape(18, 10).T, None)[:2]
    variance, fit = squares.sum() / 144, lmer(SLOPES, sleep)
    assert_allclose(fit.VarCorr().Subject, np.cov(lines) - variance * np.linalg.inv(x.T @ x), 1e-6)
    assert_allclose(fit.VarCorr().sc ** 2, variance, 1e-7)
    assert_allclose(fit.summary().coefficients.df, 17, 1e-6)


@pytest.mark.parametrize(("unit", "origin"), [(1e8, 0), (1e-8, 0), (1, 1e6), (86400, 1.7e9)])
def test_nothing_depends_on_units_or_origins(unit, origin):
    d, formula = rows(), "y ~ x + (x | a) + (1 | b)"
    plain = lmer(formula, d, REML=False)
    moved = d.assign(x=d.x * unit + origin, y=d.y / unit, w=unit)
    fit = lmer(formula, moved, REML=False, weights="w")
    assert_allclose(fit.fitted() * unit, plain.fitted(), atol=1e-6)
    assert_allclose(fit.anova().iloc[:, 2:], plain.anova().iloc[:, 2:], 1e-5)
    assert not fit.isSingular()


def test_groups_that_dwarf_the_noise_keep_their_digits():
    rng = np.random.default_rng(2)
    y = 1e5 * rng.normal(size=(12, 1)) + rng.normal(size=(12, 5))
    fit = lmer("y ~ (1 | g)", {"y": y.ravel(), "g": np.repeat(range(12), 5)})
    within = y.var(axis=1, ddof=1).mean()
    expected = [y.mean(axis=1).var(ddof=1) - within / 5, within]
    assert_allclose(fit.VarCorr().to_frame().vcov, expected, 1e-5)
    assert_allclose(fit.summary().coefficients.df, 11, 1e-4)


def test_a_variance_of_zero_is_exact_and_gives_the_linear_model():
    fit, plain = lmer("Yield ~ (1 | Batch)", d := data("Dyestuff2")), lm("Yield ~ 1", d)
    assert fit.theta.item() == 0
    assert not fit.ranef().Batch.to_numpy().any()
    assert_allclose(fit.summary().coefficients.drop(columns="df"), plain.summary().coefficients)
    assert repr(fit).endswith("boundary (singular) fit: see help('isSingular')")


def test_a_correlation_of_one_is_exact():
    fit = lmer("circumference ~ age + (age | Tree)", data("Orange"))
    assert fit.isSingular(tol=1e-300)
    assert_allclose(abs(fit.VarCorr().to_frame().sdcor[3]), 1, 1e-15)


@pytest.mark.parametrize(("seed", "lme4"), [(404, 2366.598), (782, 397.3022), (959, 985.2059)])
def test_a_local_minimum_or_a_flat_boundary_does_not_stop_it(seed, lme4):
    assert -2 * fit_of(draw_lmer_criterion(Dice(seed))).logLik() < lme4 + 1e-4


def test_a_warning_means_that_the_gradient_is_not_zero(monkeypatch):
    monkeypatch.setattr(optimiser.minimise, "__defaults__", (None, 1, 0.0))
    with pytest.warns(RStyleWarning, match="gradient is not zero"):
        fit = lmer("y ~ x + (x | a/c)", rows())
    assert "failed to converge" in repr(fit)


def test_groups_that_are_fixed_effects_too_are_reported(sleep):
    with pytest.warns(RStyleWarning, match="each level of Subject an effect"):
        lmer("Reaction ~ Days + Subject + (1 | Subject)", sleep)


def test_aliased_random_columns_add_nothing(sleep):
    fit = lmer("Reaction ~ Days + (Days + I(2 * Days) | Subject)", sleep)
    assert_allclose(fit.fitted(), lmer(SLOPES, sleep).fitted(), 1e-7)
    assert fit.isSingular()


def test_rows_of_weight_zero_are_left_out(sleep):
    used = (sleep.Subject != "308") & (sleep.Days != 3)
    fit, fewer = lmer(SLOPES, sleep, weights=used * 1.0), lmer(SLOPES, sleep[used])
    assert repr(fit.summary()).split("\n\n")[1:] == repr(fewer.summary()).split("\n\n")[1:]
    assert not fit.ranef().Subject.loc["308"].any()


def test_a_start_is_theta(sleep):
    fit = lmer(SLOPES, sleep)
    for start in (fit.theta, {"theta": [5, -1, 0]}, [1e200, 0, 1e200]):
        assert_allclose(lmer(SLOPES, sleep, start=start).theta, fit.theta, atol=1e-6)


def test_a_summary_prints_its_control(sleep):
    fit = lmer(SLOPES, sleep, control=lmerControl(optimizer="bobyqa", calc_derivs=False))
    assert 'Control: lmerControl(optimizer = "bobyqa", calc.derivs = FALSE)' in repr(fit.summary())


def test_types_two_and_three_do_not_depend_on_a_nested_factors_first_level():
    d = rows()
    fits = [lmer("y ~ f/factor(c) + (1 | a)", each) for each in (d, d.assign(c=-d.c))]
    for type in (2, 3):
        assert_allclose(*(fit.anova(type=type)["F value"] for fit in fits), 1e-6)


def test_drop1_tests_only_what_aliased_columns_leave():
    d = rows().assign(is_q=lambda d: 1.0 * (d.f == "q"))
    table = lmer("y ~ f + is_q + x + (1 | a)", d).drop1()
    assert_allclose(table.NumDF, [1, np.nan, 1])
    same = lmer("y ~ I(f == 'r') + is_q + x + (1 | a)", d).drop1()
    assert_allclose(table.iloc[0], same.iloc[0], 1e-5)


def test_step_keeps_the_random_terms_and_can_be_refitted():
    chosen = lmer("y ~ z + (x | a) + f + (1 | b)", rows(), REML=False).step(k=8, trace=0)
    assert str(chosen.formula()) == "y ~ (x | a) + (1 | b)"
    assert_allclose(
        chosen.update(". ~ . + x").fixef(), lmer(f"{chosen.formula()} + x", rows(), False).fixef()
    )
    assert pickle.loads(pickle.dumps(chosen)).call.run().AIC() == pytest.approx(chosen.AIC())


@pytest.mark.parametrize(
    "compare", [AIC, lrtest, lambda small, large: anova(small, large, refit=False)]
)
def test_restricted_likelihoods_are_compared_only_on_one_design(sleep, compare):
    large = lmer(SLOPES, sleep)
    compare(lmer("Reaction ~ Days + (1 | Subject)", sleep), large)
    for fixed in ("1", "I(Days * 24)"):
        with pytest.raises(RStyleError, match="different fixed effects"):
            compare(lmer(f"Reaction ~ {fixed} + (1 | Subject)", sleep), large)
    with pytest.raises(RStyleError, match="REML likelihood with a full one"):
        compare(large.update(REML=False), large)


def test_new_rows_need_only_the_groups_that_are_used():
    fit, new = lmer("y ~ x + (z | a/c) + (1 | b)", rows()), {"x": [1.0], "b": [2]}
    typical = fit.fixef().sum()
    assert_allclose(fit.predict({"x": [1.0]}, re_form="~0"), typical)
    assert_allclose(fit.predict(new, re_form="~ (1 | b)"), typical + fit.ranef().b.loc["2"])
    others = pd.DataFrame({"x": 1.0, "z": 0.0, "a": [99, np.nan, 1], "c": 7, "b": 99})
    expected = typical + np.array([0, 0, fit.ranef().a.loc["1", "(Intercept)"]])
    assert_allclose(fit.predict(others, allow_new_levels=True), expected)
    with pytest.raises(RStyleError, match=r"no group '7:99'.*allow_new_levels"):
        fit.predict(others[:1])
    with pytest.raises(RStyleError, match=r"has \(x \| b\), but the fit has only"):
        fit.predict(new, re_form="~ (x | b)")


def test_a_number_may_name_a_group(sleep):
    fit = lmer(
        "Reaction ~ Days + (1 | `the subject`)", sleep.rename(columns={"Subject": "the subject"})
    )
    assert_allclose(fit.predict({"Days": [0], "the subject": [308]}), fit.fitted()[:1])
    assert fit.ranef().keys() == ["the subject"]


def test_a_fit_with_no_fixed_effects_has_standard_errors():
    fit = lmer("y ~ 0 + (1 | a)", rows())
    assert_allclose(
        fit.predict({"a": range(11)}, se_fit=True).se_fit, fit.ranef().to_frame().condsd
    )
    assert repr(fit.anova()).endswith("\n     Sum Sq Mean Sq NumDF DenDF F value Pr(>F)")


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x", "no random term"),
        ("y ~ x + (1 | one)", "one has only one level"),
        ("y ~ x + (1 | row)", "one row for each of its 240 levels"),
        ("y ~ x + (x | pair)", "240 random effects for 240 rows"),
        ("y ~ x + (0 | a)", "has no effects"),
        ("y ~ x + (x | 1)", "names no groups"),
        ("y ~ x + (0 + I(0 * x) | a)", "0 in every row"),
        ("y ~ x + (offset(z) | a)", "can't hold an offset"),
        ("y ~ x + (factor(pair) | a)", "limit of 1,000 variances"),
        ("y ~ x + (1 | a * b * c * f * x * z)", "limit of 50 random terms"),
        ("y ~ x + diag(x | a)", "lacks lme4's diag"),
        ("y ~ x + z:(1 | a)", "can't be part of an interaction"),
        ("I(2 * x) ~ x + (1 | a)", "The fixed effects fit"),
        ("one ~ x + (1 | a)", "The fixed effects fit"),
        ("I(x + a^2) ~ x + (1 | a)", "fixed and random effects fit"),
        ("I(x * a + b) ~ x + (x | a) + (1 | b)", "fixed and random effects fit"),
        ("f ~ x + (1 | a)", "response f"),
    ],
)
def test_a_bad_formula_is_refused(formula, words):
    d = rows().assign(one=1, row=np.arange(240), pair=np.arange(240) // 2)
    with pytest.raises(RStyleError, match=words):
        lmer(formula, d)


def test_a_check_of_replication_can_be_waived():
    d = rows().assign(pair=np.arange(240) // 2)
    with pytest.warns(RStyleWarning, match="240 random effects"):
        lmer("y ~ (x | pair)", d, control=lmerControl(check_nobs_vs_nRE="warning"))
    with pytest.raises(RStyleError, match="has no 'optimiser'"):
        lmerControl(optimiser="bobyqa")


def test_other_fitters_name_lmer(sleep):
    with pytest.raises(RStyleError, match=r"use lmer\(\)"):
        lm(SLOPES, sleep)


def test_only_crossed_groups_are_held_to_the_dense_limit():
    rng = np.random.default_rng(3)
    d = pd.DataFrame(rng.integers(600, size=(6000, 2)), columns=["a", "b"])
    d["y"] = rng.normal(size=6000)
    options(max_dense_mb=1)
    assert lmer("y ~ (1 | a) + (1 | a:I(b > 300))", d).ngrps().min() == 600
    with pytest.raises(RStyleError, match="crossed with the largest grouping"):
        lmer("y ~ (1 | a) + (1 | b)", d)


def test_a_dask_frame_is_refused(sleep):
    dd = pytest.importorskip("dask.dataframe")
    with pytest.raises(RStyleError, match=r"lmer\(\) needs"):
        lmer(SLOPES, dd.from_pandas(pd.DataFrame(sleep), npartitions=2))


def test_a_long_fit_works_in_pieces_and_shows_a_bar(monkeypatch, capsys):
    formula = "y ~ x + (x | a/c) + (1 | b)"
    whole = lmer(formula, rows())
    monkeypatch.setattr(cholesky, "_STEPS_A_CALL", 100)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert_allclose(lmer(formula, rows()).fitted(), whole.fitted(), 1e-12)
    assert "Fitting" in capsys.readouterr().err


def test_many_rows_are_taken_in_blocks():
    d = pd.concat([rows()] * 400, ignore_index=True)
    fit = lmer("y ~ x + f + (x | a) + (1 | b)", d)
    assert len(fit.frame.blocks) > 1
    # The normal equations of the penalized problem hold on all the rows.
    assert_allclose(np.asarray(fit.resid()) @ model_matrix(fit).to_numpy(), 0, atol=1e-5)
    sums, variances = fit.resid().groupby(d.b).sum(), fit.VarCorr()
    assert_allclose(sums * variances.b.iloc[0, 0] / variances.sc**2, fit.ranef().b.iloc[:, 0], 1e-4)


def test_a_fit_keeps_no_converted_copy_of_its_groups():
    assert not lmer("y ~ x + (1 | b)", rows()).call.data._converted
