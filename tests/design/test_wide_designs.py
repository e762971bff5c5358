"""Shortcuts for many columns give what the plain way does."""

import numpy as np
import pandas as pd
import pytest

import rstyle as r


@pytest.mark.parametrize("contrasts", ["contr.treatment", "contr.sum"])
@pytest.mark.parametrize("formula", ["y ~ x + g + h", "y ~ 0 + g", "y ~ level + g + h * x"])
def test_leverages_with_many_levels(formula, contrasts):
    rng = np.random.default_rng(0)
    d = pd.DataFrame(rng.normal(size=(400, 2)), columns=["x", "y"]).assign(w=rng.random(400))
    d = d.assign(level=np.arange(400) % 40, h=rng.choice(list("abc"), 400))
    fit = r.lm(formula, d.assign(g=d.level.astype(str)), weights="w", contrasts={"g": contrasts})
    x = r.model_matrix(fit).to_numpy() * np.sqrt(d[["w"]].to_numpy())
    np.testing.assert_allclose(r.hatvalues(fit), np.diag(x @ np.linalg.pinv(x, 1e-10)))


def test_a_table_profiles_only_what_it_shows():
    d = r.data("mtcars").assign(g=["a"] * 3 + ["b"] * 29)
    with pytest.warns(r.RStyleWarning, match="separation"):
        fit = r.glm("am ~ qsec + g", r.binomial, d)
    # Profiling g would warn that it has no bound.
    low, high = r.confint(fit, "qsec").iloc[0]
    assert f"[{low:.3f}, {high:.3f}]" in r.regression_table(fit, keep="qsec", conf_int=True)


@pytest.mark.parametrize("keep", ["wt:am", "am:wt"])
def test_an_interaction_has_one_row_however_it_is_written(keep):
    mtcars = r.data("mtcars")
    fits = [r.lm("mpg ~ wt * am", mtcars), r.lm("mpg ~ am * wt", mtcars)]
    for some in (fits, fits[:1] * 2):
        table = r.regression_table(some, keep=keep, rename={keep: "Both"}, stars=False)
        assert table.splitlines()[3].split() == ["Both", "-5.298", "-5.298"]
        assert "×" not in r.regression_table(some, omit=keep)


def test_levels_with_colons_keep_their_own_rows():
    rng = np.random.default_rng(0)
    times = ["0:00", "1:20", "1:30", "2:20", "2:30"]
    d = pd.DataFrame({"a": rng.choice(times, 500), "b": rng.choice(times, 500)})
    fits = [r.lm(f, d.assign(y=np.arange(500) % 7)) for f in ("y ~ a * b", "y ~ b * a")]
    lines = r.regression_table(fits, keep="b:a", r_names=True).splitlines()
    rows = [row for row in map(str.split, lines) if ":" in row[0]]
    assert len(rows) == 16 and all(first == second for _, first, second in rows)
