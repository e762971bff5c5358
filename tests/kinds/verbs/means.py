"""Marginal means are averages of what `predict` gives, and `glht` agrees with the summary."""

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

from rstyle import RStyleError
from rstyle.fit.categorical import Categorical
from tests.kinds import checks, same, sample


def absorbs(fit):
    return "Fixed effects absorb" in repr(fit.ref_grid())


def on_the_response(fit):
    return {"mode": "prob"} if isinstance(fit, Categorical) else {"regrid": "response"}


def predicted(kind, z):
    """By level of g, and without any random effects."""
    fit, rows = (
        kind.fitted,
        sample().iloc[[0, 0, 0]].assign(x=sample().x.mean(), g=list("abc"), z=z),
    )
    own = {"re_form": "NA"} if fit.terms.specials else {}
    return np.asarray(fit.predict(rows, type="response", **own)).reshape(3, -1)


def is_the_slope(grid, kind, column="estimate"):
    found = grid.tidy().iloc[0]
    same([found[column], found.std_error], [kind.row.estimate, kind.row.std_error])


@checks
def check_ref_grid(fit, kind):
    if absorbs(fit):
        assert np.isnan(fit.ref_grid().predict()).all()
    else:
        grid = fit.ref_grid({"z": 1}, **on_the_response(fit))
        same(grid.predict(), predicted(kind, 1).T.ravel())


@checks
def check_emmeans(fit, kind):
    if absorbs(fit):
        is_the_slope(fit.emmeans("z", at={"z": [1, 0]}).pairs(), kind)
        return
    outcome = ["grade"] * isinstance(fit, Categorical)
    means = fit.emmeans(["z", *outcome], at={"z": [0, 1]}, **on_the_response(fit))
    same(means.predict(), np.transpose([predicted(kind, z).mean(axis=0) for z in (0, 1)]).ravel())
    if not outcome and not fit.terms.specials:
        rows = sample().iloc[[0, 0, 0]].assign(x=sample().x.mean(), g=list("abc"), z=0)
        same(means.tidy().std_error.iloc[0], fit.avg_predictions(rows).std_error.iloc[0], 1e-5)


@checks
def check_emtrends(fit, kind):
    if absorbs(fit):
        is_the_slope(fit.emtrends("~ 1", "z"), kind, "z_trend")
        return
    outcome, step = ["grade"] * isinstance(fit, Categorical), 1e-6
    trends = fit.emtrends(["g", *outcome], "z", step, at={"z": 1}, **on_the_response(fit))
    same(trends.predict(), (predicted(kind, 1 + step) - predicted(kind, 1)).T.ravel() / step, 1e-4)


@checks
def check_emmip(fit, kind):
    if absorbs(fit):
        with pytest.raises(RStyleError, match="Fixed effects absorb"):
            fit.emmip("~ g")
        return
    formula = "grade ~ g" if isinstance(fit, Categorical) else "~ g"
    axes = fit.emmip(formula, at={"z": 1}, **on_the_response(fit))
    same([line.get_ydata() for line in axes.lines], predicted(kind, 1).T)
    pyplot.close(axes.figure)


@checks
def check_glht(fit, kind):
    is_the_slope(fit.glht(pd.DataFrame({kind.slope: [1]})), kind)
