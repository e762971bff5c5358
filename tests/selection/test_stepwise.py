"""The shortcuts of `drop1`, `add1`, `step` and cross-validation, against plain refits."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import rstyle as rs

TERMS = ["a", "b", "g", "h", "I(a + b)", "poly(c, 2)", "a:g", "g:h", "b:c", "b:h"]


def made_up(seed, n=60):
    rng = np.random.default_rng(seed)
    d = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abco"))
    d["g"], d["h"] = rng.choice(list("pqr"), n), rng.choice(list("uv"), n)
    d["w"] = rng.uniform(0.5, 2, n)
    d["y"] = d.a + (d.g == "q") + rng.normal(size=n)
    d["count"] = rng.poisson(np.exp(1 + d.a / 3))
    return d


def random_fit(seed):
    """A fit that may have weights, an offset, aliased terms, missing margins or no intercept."""
    rng, d = np.random.default_rng(seed), made_up(seed)
    terms = rng.permutation(TERMS).tolist()
    right = " + ".join(terms[:3]) + " + offset(o / 5)" * (seed % 2) + " - 1" * (seed % 3 == 0)
    if seed % 4 == 0:
        return rs.glm(f"count ~ {right}", rs.poisson, d), terms[3:]
    return rs.lm(f"y ~ {right}", d, weights="w" if seed % 5 else None), terms[3:]


@pytest.mark.parametrize("seed", range(24))
def test_each_row_of_add1_is_the_model_with_that_term(seed):
    fit, others = random_fit(seed)
    table = rs.add1(fit, others)
    refits = [fit, *(rs.update(fit, f"~ . + {term}") for term in others)]
    np.testing.assert_allclose(table["AIC"], [rs.extractAIC(f)[2] for f in refits], rtol=1e-7)
    assert table["Df"].iloc[1:].tolist() == [refit.rank - fit.rank for refit in refits[1:]]


@pytest.mark.parametrize("seed", range(6))
def test_each_row_of_drop1_is_the_model_without_that_term(seed):
    fit = rs.lm("y ~ a * g + h + b + poly(c, 2)" + " + I(a + b)" * (seed % 2), made_up(seed))
    table = rs.drop1(fit)
    refits = [rs.update(fit, f"~ . - {term}") for term in table.index[1:]]
    np.testing.assert_allclose(table["RSS"].iloc[1:], list(map(rs.deviance, refits)))


@pytest.mark.parametrize("seed", range(12))
def test_the_path_ends_at_the_chosen_fit(seed):
    fit, others = random_fit(seed)
    chosen = rs.step(fit, "~ . + " + " + ".join(others), trace=0)
    assert type(chosen) is type(fit)
    last = chosen.path.iloc[-1]
    assert last["Resid. Df"] == chosen.df_residual
    assert last["AIC"] == pytest.approx(rs.extractAIC(chosen)[2])


def test_rows_of_weight_zero_are_absent():
    d = made_up(0)
    d.loc[:9, "w"] = 0.0
    whole, rest = (rs.lm("y ~ a + b + g", rows, weights="w") for rows in (d, d.iloc[10:]))
    np.testing.assert_allclose(rs.drop1(whole, test="F"), rs.drop1(rest, test="F"))
    np.testing.assert_allclose(rs.cv_glm(d, whole).delta, rs.cv_glm(d.iloc[10:], rest).delta)


def test_update_keeps_the_chosen_terms():
    chosen = rs.step(rs.lm("y ~ a + b + c + g", made_up(0)), trace=0)
    noise = made_up(1).assign(y=lambda d: d.o)
    assert rs.formula(rs.update(chosen, data=noise)) == rs.formula(chosen)


def test_a_resample_is_searched_afresh():
    d, rows = made_up(2), np.random.default_rng(2).integers(60, size=60)

    def search(table):
        return rs.step(rs.lm("y ~ b", table), "~ . + a + c + g + h", trace=0)

    refit = search(d).call.resampled(rows).run()
    pd.testing.assert_series_equal(rs.coef(refit), rs.coef(search(d.iloc[rows])))


def errors_by_hand(d, fitter, response, repeats):
    rs.set_seed(1)
    errors = []
    for rows in [rs.sample(d.index, math.floor(len(d) * 0.7)) for _ in range(repeats)]:
        predicted = rs.predict(fitter(d.loc[rows]), d.drop(rows), type="response")
        errors.append(rs.rmse(d[response].drop(rows), predicted))
    return errors


def searched_twice(d):
    first = rs.step(rs.lm("y ~ b", d), "~ . + a * g + c + h + o", k=0.5, trace=0)
    return rs.step(first, trace=0)


@pytest.mark.parametrize(
    ("response", "fitter"),
    [
        ("y", lambda d: rs.lm("y ~ poly(a, 2) * h + g + offset(o)", d, weights="w")),
        ("y", lambda d: rs.lm("y ~ a + b + I(a + b)", d)),
        ("y", lambda d: rs.lm("y ~ scale(a):b", d)),
        ("y", lambda d: rs.lm("y ~ I(a > median(a)) + ns(b, 3)", d)),
        ("count", lambda d: rs.glm("count ~ a + g", rs.poisson, d)),
        ("count", lambda d: rs.step(rs.glm("count ~ a + b + c + h", rs.poisson, d), trace=0)),
        ("y", searched_twice),
    ],
)
def test_cross_validation_learns_everything_from_the_training_rows(response, fitter):
    d = made_up(3)
    fit = pickle.loads(pickle.dumps(fitter(d)))
    rs.set_seed(1)
    found = rs.cross_validate({"fit": fit}, train=0.7, repeats=4)
    np.testing.assert_allclose(found["fit"], errors_by_hand(d, fitter, response, 4))


def test_the_leave_one_out_shortcut_is_exact():
    d = made_up(4)
    fit = rs.lm("y ~ a * g + poly(c, 2) + b + I(a + b)", d, weights="w", offset="o")
    refitted = rs.cv_glm(d, fit, cost=lambda y, p: np.mean((y - p) ** 2))
    np.testing.assert_allclose(rs.cv_glm(d, fit).delta, refitted.delta)


def test_each_repeat_tests_every_row_once():
    d = made_up(5)
    totals = rs.cross_validate(rs.lm("y ~ a", d), k=7, repeats=2, cost=lambda y, p: y.sum())
    np.testing.assert_allclose(totals.to_numpy().reshape(2, 7).sum(axis=1), d.y.sum())


def test_boot_matches_named_values_by_name():
    d = made_up(6)
    found = []
    for ordered in (lambda counts: counts, lambda counts: counts.sort_index()):
        rs.set_seed(1)
        found.append(rs.boot(d, lambda d, i, f: f(d.g.loc[i].value_counts()), 9, f=ordered).t)
    np.testing.assert_array_equal(found[0][list("pqr")], found[1])


def test_boot_explains_labels_taken_for_positions():
    with pytest.raises(IndexError, match="row labels"):
        rs.boot(rs.data("cars"), lambda d, rows: d.iloc[rows].dist.mean(), 2)


def test_the_path_survives_pickling_but_not_an_update():
    chosen = rs.step(rs.lm("y ~ a + b + c + g", made_up(1)), trace=0)
    assert pickle.loads(pickle.dumps(chosen)).path.equals(chosen.path)
    assert not hasattr(chosen.update(". ~ . + h"), "path")
