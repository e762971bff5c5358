"""What the plots of a simulation draw."""

import io

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.integrate import trapezoid

import rstyle as r
from rstyle import RStyleError, data, glm, lm, plot, plot_ci, setx, sim

mtcars = data("mtcars")
logit = glm("am ~ wt + vs", r.binomial, mtcars)
WEIGHTS = [4, 2, 3]


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_bands_are_the_percentiles_of_the_draws():
    s = sim(logit, setx(logit, wt=WEIGHTS, vs=0), setx(logit, wt=WEIGHTS, vs=1))
    ax = plot_ci(s, ci=(50, 90))
    *bands, rug = ax.collections
    for draws, line, pair in zip(
        (s.qi.ev, s.qi.ev1), ax.lines, (bands[:2], bands[2:]), strict=True
    ):
        np.testing.assert_allclose(line.get_xydata().T, [[2, 3, 4], draws.mean()[[2, 3, 1]]])
        for band, tails in zip(pair, ([0.05, 0.95], [0.25, 0.75]), strict=True):
            x, y = band.get_paths()[0].vertices.T
            np.testing.assert_allclose(np.unique(y[x == 3]), draws[3].quantile(tails))
    assert ax.lines[0].get_color() != ax.lines[1].get_color()
    assert legend_of(ax) == ["vs = 0", "vs = 1"] and ax.get_xlabel() == "wt"
    assert {tick[0, 0] for tick in rug.get_segments()} == set(mtcars.query("2 <= wt <= 4")["wt"])


def test_a_grid_has_a_curve_for_each_cell():
    s = sim(logit, setx(logit, vs=[1, 0], wt=WEIGHTS))
    assert legend_of(plot_ci(s)) == ["vs = 1", "vs = 0"]
    assert legend_of(plot_ci(s, var="vs")) == ["wt = 4", "wt = 2", "wt = 3"]
    assert legend_of(plot_ci(s, legend=["straight", "V"])) == ["straight", "V"]


def test_a_contrast_with_one_scenario():
    s = sim(logit, setx(logit, wt=3), setx(logit, wt=[2, 3, 4]))
    np.testing.assert_allclose(plot_ci(s, qi="fd").lines[0].get_ydata(), s.qi.fd.mean(), atol=1e-12)
    assert plot_ci(s).lines[0].get_xydata().tolist() == [
        [x, pytest.approx(s.qi.ev[1].mean())] for x in (2, 4)
    ]


def test_levels_dates_and_design_rows_can_range():
    d = mtcars.assign(day=pd.date_range("2020-01-01", periods=32), g=list("ab") * 16)
    fit = lm("mpg ~ day + g + wt + I(wt^2)", d)
    ax = plot_ci(sim(fit, setx(fit, g=["b", "a"])))
    assert [label.get_text() for label in ax.get_xticklabels()] == ["a", "b"]
    by_cyl = lm("mpg ~ factor(cyl)", mtcars)
    assert plot_ci(sim(by_cyl, setx(by_cyl, cyl=[8, 4]))).lines[0].get_linestyle() == "None"
    assert plot_ci(sim(fit, setx(fit, day=d["day"]))).get_xlabel() == "day"
    assert len(plot_ci(sim(fit, r.model_matrix(setx(fit, wt=WEIGHTS)))).lines) == 1


def test_each_quantity_has_a_panel():
    s = sim(logit, setx(logit, wt=3), setx(logit, wt=2.5))
    ev, pv, *contrasts = plot(s).axes
    assert [ax.get_title() for ax in contrasts] == ["First differences", "Risk ratios"]
    assert legend_of(ev) == ["wt = 3", "wt = 2.5"]
    x, height = ev.lines[0].get_data()
    assert 0 < x.min() < x.max() < 1 and trapezoid(height, x) == pytest.approx(1, abs=0.02)
    assert trapezoid(x * height, x) == pytest.approx(s.qi.ev[1].mean(), abs=0.02)
    assert pv.patches[1].get_height() == s.qi.pv[1].mean()


def test_other_simulations_plot():
    assert plot(sim(glm("carb ~ wt", r.quasipoisson, mtcars))).get_title() == "Expected values"
    assert plot(sim(logit, setx(logit, wt=r.seq(2, 4, 0.1)))).get_xlabel() == "wt"
    assert r.sim_ame(logit, "wt").plot().get_xlabel() == "Average marginal effect of wt"
    _, axes = pyplot.subplots(2, 2)
    assert plot(sim(logit, setx(logit), setx(logit)), ax=axes) is axes


def test_names_stay_text():
    fit = lm(
        "mpg ~ `$x^{$` + g", mtcars.assign(**{"$x^{$": mtcars["wt"], "g": ["$\\a$", "_b"] * 16})
    )
    ax = plot_ci(sim(fit, setx(fit, {"$x^{$": WEIGHTS, "g": ["$\\a$", "_b"]})))
    ax.figure.savefig(io.BytesIO())
    assert ax.get_xlabel() == "$x^{$"


@pytest.mark.parametrize(
    ("values", "arguments", "words"),
    [
        ({}, {}, "No variable ranges"),
        ({"wt": WEIGHTS}, {"ci": 0.95}, "percentages"),
        ({"wt": WEIGHTS}, {"var": "vs"}, "one value"),
        ({"wt": WEIGHTS}, {"qi": "fd"}, "x1="),
        ({"wt": WEIGHTS}, {"legend": ["a", "b"]}, "label for each"),
        ({"wt": range(20), "vs": range(10)}, {}, "10 curves"),
    ],
)
def test_plot_ci_refuses_before_it_draws(values, arguments, words):
    with pytest.raises(RStyleError, match=words):
        plot_ci(sim(logit, setx(logit, values)), **arguments)
    assert not pyplot.get_fignums()


def test_a_shift_is_plotted_against_where_it_starts():
    fit = r.lm("mpg ~ log(wt)", r.data("mtcars"))
    s = r.sim(fit, r.setx(fit, wt=[2, 3]), r.setx(fit, wt=[3, 4]), num=10)
    assert list(r.plot_ci(s, qi="fd").lines[0].get_xdata()) == [2, 3]
