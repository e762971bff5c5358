"""Draws about an infinite estimate are refused; those that do not depend on one are right."""

import numpy as np
import pytest

import rstyle as r


@pytest.fixture(params=["a", "z"])  # the level that separates is the baseline, or is not
def level(request):
    return request.param


@pytest.fixture(params=[r.binomial, r.binomial("probit"), r.poisson])
def separated(request, level):
    d = r.data("mtcars").assign(g=[level] * 3 + ["m"] * 29, y=lambda d: 1 - d.am)
    with pytest.warns(r.RStyleWarning, match="separation by 'g'"):
        return r.glm("y ~ g + qsec", request.param, d), d


def test_a_quantity_along_the_separation_is_refused(separated, level):
    fit, _ = separated
    for simulate in (
        lambda: r.sim(fit, r.setx(fit, g=level)),
        lambda: r.sim(fit, r.setx(fit, g="m"), r.setx(fit, g=level), vcov="HC1"),
        lambda: r.sim_ame(fit, "qsec"),
        lambda: r.sim_apply(fit, lambda b: np.exp(b.iloc[1])),
    ):
        with pytest.raises(r.RStyleError, match="separation by 'g'"):
            simulate()


def test_other_quantities_are_those_of_the_other_rows(separated):
    fit, d = separated
    rest = r.update(fit, ". ~ qsec", data=d[d.g == "m"])
    r.set_seed(1)
    found, right = (
        r.sim(f, r.data_frame(g="m", qsec=18), num=20_000).qi.ev.to_numpy() for f in (fit, rest)
    )
    assert [found.mean(), found.std()] == pytest.approx([right.mean(), right.std()], rel=0.03)
    slope = r.sim_apply(fit, lambda b: b["qsec"], 10)
    assert r.coef(slope).item() == pytest.approx(r.coef(rest)["qsec"], rel=1e-5)


def test_the_refusal_names_only_what_depends_on_the_separation(separated, level):
    fit, _ = separated
    with pytest.raises(r.RStyleError, match="and scenario '2' depends"):
        r.sim(fit, r.setx(fit, g=["m", level, "m"]))
    with pytest.raises(r.RStyleError, match="and the value 'gap' depends"):
        r.sim_apply(fit, lambda b: {"slope": b["qsec"], "gap": b.iloc[1]})
