"""Subset searches against brute force, and how a chosen fit refits."""

import itertools
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest

from rstyle import (
    RStyleError,
    RStyleWarning,
    coef,
    data,
    lm,
    predict,
    regsubsets,
    seq,
    summary,
    update,
)
from rstyle.core import progress
from rstyle.models.subsets.search import exhaustive


def awkward_problem(seed):
    """Correlated columns, some of them constant or dependent; at times more columns than rows."""
    rng = np.random.default_rng(seed)
    n, p = rng.integers(6, 30), rng.integers(4, 11)
    x = rng.normal(size=(n, p)) + rng.normal(size=(n, 1)) * rng.choice([0, 1, 1e3])
    for _ in range(rng.integers(3)):
        a, b, c = rng.integers(p, size=3)
        x[:, a] = [0, 1, x[:, b], x[:, b] + x[:, c]][rng.integers(4)]
    y = x @ rng.normal(size=p) + rng.normal(size=n) * rng.choice([0, 1e-6, 1, 1])
    return x, y


def residual_norm(x, y, columns):
    """Infinite if the columns are dependent."""
    design = np.column_stack([np.ones(len(y)), x[:, list(columns)]])
    if np.linalg.matrix_rank(design, 1e-9 * abs(design).max()) < design.shape[1]:
        return np.inf
    return np.linalg.norm(y - design @ np.linalg.lstsq(design, y, rcond=None)[0])


def quiet_search(x, y, **options):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ linear dependencies", RStyleWarning)
        return summary(regsubsets(x, y, nvmax=None, **options))


def assert_norms(found, expected, y):
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-10 * np.linalg.norm(y))


@pytest.mark.parametrize("seed", range(40))
def test_exhaustive_search_equals_brute_force(seed):
    x, y = awkward_problem(seed)
    nbest, expected = 1 + seed % 3, []
    for size in range(1, x.shape[1] + 1):
        subsets = itertools.combinations(range(x.shape[1]), size)
        expected += sorted(residual_norm(x, y, columns) for columns in subsets)[:nbest]
    expected = [norm for norm in expected if norm < np.inf]
    found = quiet_search(x, y, nbest=nbest)
    assert_norms(np.sqrt(found.rss), expected, y)
    chosen = map(np.flatnonzero, found.which.to_numpy()[:, 1:])
    assert_norms([residual_norm(x, y, columns) for columns in chosen], expected, y)


@pytest.mark.parametrize("seed", range(20))
def test_each_forward_step_is_the_best_addition(seed):
    x, y = awkward_problem(seed)
    found, before = quiet_search(x, y, method="forward"), []
    for row, rss in zip(found.which.to_numpy()[:, 1:], found.rss, strict=True):
        best = min(residual_norm(x, y, [*before, j]) for j in range(x.shape[1]))
        assert_norms(np.sqrt(rss), best, y)
        before = np.flatnonzero(row)


def test_an_interrupted_search_resumes_and_shows_progress(monkeypatch, capsys):
    hitters = data("Hitters")
    expected = summary(regsubsets("Salary ~ .", hitters, nvmax=19, nbest=2)).which
    monkeypatch.setattr(exhaustive, "_EFFORT_PER_CALL", 20_000)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert summary(regsubsets("Salary ~ .", hitters, nvmax=19, nbest=2)).which.equals(expected)
    assert "exhaustive search" in capsys.readouterr().err


def test_a_search_that_does_not_end_gives_up(monkeypatch):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 50)) + rng.normal(size=(200, 1))
    monkeypatch.setattr(exhaustive, "_MOST_EFFORT", 10**8)
    with pytest.raises(RStyleError, match='method="forward"'):
        regsubsets(x, x.sum(axis=1) + rng.normal(size=200), nvmax=None)


def test_stepwise_searches_need_no_numba():
    code = """if True:
        import sys
        sys.modules["numba"] = None
        from rstyle import *
        for method in "forward", "backward", "exhaustive":
            print(method, regsubsets("mpg ~ .", data("mtcars"), method=method).nvmax)
    """
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert run.stdout.split() == ["forward", "8", "backward", "8"]
    assert "RStyleError" in run.stderr and "pip install numba" in run.stderr


def test_the_call_shows_the_chosen_columns():
    seats = data("Carseats")
    fit = regsubsets("Sales ~ .", seats).select(2)
    assert repr(fit.call) == "lm(formula = Sales ~ Price + ShelveLocGood, data = seats)"
    assert fit.terms.term_labels == ("Price", "ShelveLoc")
    assert "ShelveLocGood + Age" in repr(update(fit, ". ~ . + Age").call)


def test_forced_columns_are_printed_against_their_own_names():
    lines = repr(regsubsets("mpg ~ cyl + hp + wt", data("mtcars"), force_in="wt", force_out="cyl"))
    assert [line.split() for line in lines.splitlines() if line[:3] in ("wt ", "cyl")] == [
        ["wt", "TRUE", "FALSE"],
        ["cyl", "FALSE", "TRUE"],
    ]


@pytest.mark.parametrize("by", [3, "bic"])
def test_a_chosen_fit_searches_again_on_other_rows_even_after_pickling(by):
    cars = data("mtcars")
    fit = pickle.loads(pickle.dumps(regsubsets("mpg ~ .", cars, force_out="cyl").select(by)))
    expected = coef(regsubsets("mpg ~ .", cars.iloc[:20], force_out="cyl").select(by))
    assert not expected.index.equals(coef(fit).index)
    pd.testing.assert_series_equal(coef(fit.call.on_rows(np.arange(20)).run()), expected)
    pd.testing.assert_series_equal(coef(update(fit, data=cars.iloc[:20])), expected)


def test_a_chosen_fit_keeps_the_rows_of_the_search_and_needs_only_its_own_columns():
    air = data("airquality")
    fit = regsubsets("Ozone ~ .", air).select(1)
    pd.testing.assert_series_equal(
        predict(fit, air[["Temp"]]), predict(lm("Ozone ~ Temp", air.dropna()), air)
    )


def test_cross_validation_equals_a_search_in_each_fold():
    air = data("airquality")
    folds = pd.Series(seq(len(air)) % 3, air.index)

    def search(rows):
        return regsubsets("Ozone ~ Wind + Temp + Day + offset(Month)", rows, weights="Wind")

    found = search(air).cv(foldid=folds[::-1]).errors
    for fold, size in itertools.product(found.index, found.columns):
        test = air[folds == fold].dropna(subset="Ozone")
        squares = (test.Ozone - predict(search(air[folds != fold]).select(size), test)) ** 2
        assert found.loc[fold, size] == pytest.approx(np.average(squares, weights=test.Wind))


def test_given_folds_follow_their_rows_into_a_refit():
    cars, folds = data("mtcars"), seq(32) % 4
    fit = regsubsets("mpg ~ .", cars, nvmax=4).select("cv", foldid=folds)
    expected = regsubsets("mpg ~ .", cars.iloc[5:], nvmax=4).cv(foldid=folds[5:])
    assert repr(fit.call.on_rows(np.arange(5, 32)).run().cv) == repr(expected)
