"""Identities that every fit obeys, on generated data and formulas."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from rstyle import (
    anova,
    coef,
    deviance,
    fitted,
    glm,
    lm,
    model_matrix,
    poisson,
    predict,
    resid,
    summary,
    vcov,
)

quick = settings(max_examples=40, derandomize=True, deadline=None, database=None)

PLAIN = ["x", "z", "g", "b", "o", "x:g", "g:b", "log(z)", "I(x^2)", "I(2 * x)", "offset(z/9)"]
LEARNED = ["poly(x, 2)", "ns(z, 3)", "bs(x, 4)", "scale(z)", "cut(z, 3)", "I(z > median(z))"]


def formulas(pieces):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=4, unique=True).map(
        lambda terms: "y ~ " + " + ".join(terms)
    )


def sample(seed, rows=90):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "y": rng.poisson(6, rows),
            "x": rng.normal(size=rows),
            "z": rng.uniform(1, 9, rows),
            "g": rng.permutation(np.resize(["a", "B", "c"], rows)),
            "b": rng.random(rows) < 0.5,
            "o": pd.Categorical(rng.choice(["lo", "mid", "hi"], rows), ["lo", "mid", "hi"], True),
            "w": rng.integers(0, 4, rows),
        },
        index=rng.permutation(rows) * 10,
    )


def counts(formula, data, **arguments):
    return glm(formula, poisson, data, epsilon=1e-12, **arguments)


frames = st.integers(0, 10_000).map(sample)
fitters = st.sampled_from([lm, counts])


@quick
@given(fitters, formulas(PLAIN + LEARNED), frames)
def test_row_order_does_not_matter(fitter, formula, d):
    first, second = fitter(formula, d), fitter(formula, d.sort_index())
    assert_allclose(fitted(first).sort_index(), fitted(second), 1e-8)
    assert_allclose(coef(first), coef(second), 1e-6, 1e-8)


@quick
@given(
    formulas(["x", "z", "g", "x:g", "x:z", "I(x^2)", "poly(z, 2)"]), frames, st.integers(-12, 12)
)
def test_rescaling_does_not_change_the_tests(formula, d, power):
    scaled = d.assign(x=d.x * 10.0**power, y=d.y * 10.0**-power)
    first, second = (summary(lm(formula, each)).coefficients["t value"] for each in (d, scaled))
    assert_allclose(first, second, 1e-7, 1e-9)


@quick
@given(fitters, formulas(PLAIN), frames)
def test_integer_weights_equal_repeated_rows(fitter, formula, d):
    weighted, repeated = (
        fitter(formula, d, weights="w"),
        fitter(formula, d.loc[d.index.repeat(d.w)]),
    )
    assert_allclose(coef(weighted), coef(repeated), 1e-6, 1e-8)
    assert_allclose(deviance(weighted), deviance(repeated))


@quick
@given(
    fitters, formulas(PLAIN + LEARNED), frames, st.lists(st.integers(0, 89), min_size=1, max_size=9)
)
def test_predicting_any_training_rows_gives_their_fitted_values(fitter, formula, d, rows):
    fit = fitter(formula, d)
    assert_allclose(predict(fit, d.iloc[rows], type="response"), fitted(fit).iloc[rows], 1e-9)


@quick
@given(fitters, formulas(PLAIN + LEARNED), frames)
def test_the_users_frame_is_never_changed(fitter, formula, d):
    d.loc[d.index[0], "y"] = np.nan
    before = d.copy(deep=True)
    fit = fitter(formula, d, weights="w + 1", na_action="na.exclude")
    for result in (summary(fit), anova(fit), resid(fit), predict(fit, d, interval="confidence")):
        repr(result)
    assert_frame_equal(d, before)


def test_a_fit_survives_pickling_into_another_process():
    d = sample(1)
    fits = [fitter("y ~ g + " + term, d) for fitter in (lm, counts) for term in LEARNED]
    script = (
        "import pickle, sys; fits, d = pickle.load(sys.stdin.buffer);"
        "pickle.dump([(str(f.update().summary()), f.predict(d)) for f in fits], sys.stdout.buffer)"
    )
    answer = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((fits, d)))
    for fit, (text, predicted) in zip(fits, pickle.loads(answer), strict=True):
        assert text == str(summary(fit))
        assert_allclose(predicted, predict(fit, d))


def test_fits_in_several_threads_do_not_disturb_each_other():
    def work(seed):
        d = sample(seed, 60_000 if seed % 8 < 2 else 90)
        return str(summary((lm, counts)[seed % 2](f"y ~ poly(x, {seed % 3 + 1}) * g", d)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(32))) == list(map(work, range(32)))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ x * g + z",  # well conditioned
        "y ~ z + I(z^2) + I(z^3) + I(z^4) + I(2 * z)",  # not, and aliased
        "y ~ x + many + z",  # absorbed
        "y ~ 0 + many + x + g",
        "y ~ level + C(many, sum) + x:g",  # `level` is constant within `many`
    ],
)
@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("ordered", [False, True])
def test_many_blocks_give_the_dense_solution(formula, weights, ordered):
    d = sample(2, 60_000)
    d["level"] = np.arange(len(d)) % 40
    d["many"] = d.level.astype("category")
    d = d.sort_values(["g", "level"]) if ordered else d
    fit = lm(formula, d, weights=weights)
    root = np.sqrt(d[weights].to_numpy() if weights else np.ones(len(d)))
    x = model_matrix(fit)[coef(fit, complete=False).index].to_numpy() * root[:, None]
    q, r = np.linalg.qr(x)
    beta = np.linalg.solve(r, q.T @ (d.y * root))
    inverse = np.linalg.inv(r)
    variance = np.sum((d.y * root - x @ beta) ** 2) / fit.df_residual
    assert fit.rank == np.linalg.matrix_rank(model_matrix(fit).to_numpy())
    assert_allclose(coef(fit, complete=False), beta, 1e-8, 1e-11)
    assert_allclose(np.diag(vcov(fit, complete=False)), variance * (inverse**2).sum(axis=1), 1e-9)
