"""The figures of effects show the numbers of their tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rstyle as r
from rstyle import RStyleError, coefplot, plot_predictions

birthwt = r.data("birthwt")
logit = r.glm("low ~ lwt * smoke + factor(race)", r.binomial, birthwt)


def ticks(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def test_three_conditions_go_across_in_colours_and_in_panels():
    condition = ["lwt", "smoke", "race"]
    axes, table = (plot_predictions(logit, condition, draw=draw) for draw in (True, False))
    assert [ax.get_title() for ax in axes.axes] == ["race = 1", "race = 2", "race = 3"]
    assert len({ax.get_ylim() for ax in axes.axes}) == 1
    ax, rows = axes.axes[2], table.query("race == 3 and smoke == 1")
    assert_allclose(ax.lines[1].get_xydata(), rows[["lwt", "estimate"]])
    assert_allclose(rows.lwt, np.linspace(80, 250, 50))
    band = ax.collections[1].get_paths()[0].vertices[:, 1]
    assert_allclose([band.min(), band.max()], [rows.conf_low.min(), rows.conf_high.max()])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0", "1"]


def test_averages_by_a_factor_are_points_on_bars_about_no_effect():
    ax = r.plot_comparisons(logit, "smoke", by="race", comparison="ratio")
    expected = r.avg_comparisons(logit, variables="smoke", by="race", comparison="ratio")
    bars = np.array(ax.collections[0].get_segments())[..., 1]
    assert_allclose(bars, expected[["conf_low", "conf_high"]])
    assert ax.lines[-1].get_ydata() == [1, 1]


def test_points_are_the_data():
    ax = plot_predictions(logit, ["lwt", "smoke"], points=0.5)
    assert_allclose(ax.collections[-1].get_offsets(), birthwt[["lwt", "low"]])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "either condition="),
        ({"condition": "lwt", "by": "race"}, "either condition="),
        ({"by": ["race", "smoke", "ui", "ht"]}, "up to three"),
        ({"by": ["race", "age"]}, "fewer values"),
        ({"condition": "lwt", "type": "link", "points": 1}, "own scale"),
        ({"condition": {"lwt": "best"}}, "'threenum'"),
    ],
)
def test_a_plot_of_predictions_refuses(arguments, words):
    with pytest.raises(RStyleError, match=words):
        plot_predictions(logit, **arguments)


def test_coefplot_puts_each_models_terms_on_their_own_rows():
    small = r.update(logit, "~ factor(race)")
    ax = coefplot({"small": small, "large": logit}, drop=":", rename={"lwt": "$ weight $"})
    terms = ["factor(race)2", "factor(race)3", "lwt", "smoke"]
    assert ticks(ax) == ["race: 2", "race: 3", "$ weight $", "smoke"]
    assert_allclose(ax.lines[0].get_xdata(), r.coef(small).reindex(terms))
    assert_allclose(np.array(ax.collections[1].get_segments())[..., 0], r.confint(logit, terms))


def test_coefplot_takes_effects_frames_and_ratios():
    effects = r.avg_slopes(logit)
    assert ticks(coefplot(effects)) == ["lwt", "race: 2 - 1", "race: 3 - 1", "smoke: 1 - 0"]
    ax = coefplot(r.tidy(logit), keep="factor(race)", exponentiate=True, conf_level=0.9)
    expected = np.exp(r.confint_default(logit, level=0.9).iloc[3:5])
    assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], expected)
    assert ax.get_xscale() == "log"


def test_coefplot_labels_and_aligns_rows_as_a_table_does():
    d = birthwt.copy()
    d.attrs["variable_labels"] = {"smoke": "Smoked"}
    linear = r.lm("low ~ smoke + factor(race)", d)
    ax = coefplot(linear, r.avg_slopes(linear), rename={"race": "Race"})
    assert ticks(ax) == ["Smoked", "Race: 2", "Race: 3"]
    assert_allclose(ax.lines[0].get_xdata(), ax.lines[1].get_xdata())
    assert ticks(coefplot(linear, keep="smoke")) == ["Smoked"]


def test_a_plot_of_predictions_takes_its_titles_from_the_labels_of_the_data():
    d = birthwt.copy()
    d.attrs["variable_labels"] = {"bwt": "Grams", "lwt": "Pounds", "smoke": "Smoked"}
    ax = plot_predictions(r.lm("bwt ~ lwt + smoke", d), condition=["lwt", "smoke"])
    titles = ax.get_xlabel(), ax.get_ylabel(), ax.get_legend().get_title().get_text()
    assert titles == ("Pounds", "Grams", "Smoked")


def test_coefplot_takes_contrasts_with_their_adjusted_intervals():
    contrasts = r.pairs(r.emmeans(logit, "race"))
    ax = coefplot(contrasts, conf_level=0.9)
    ends = r.confint(contrasts, level=0.9)[["asymp.LCL", "asymp.UCL"]]
    assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], ends)


@pytest.mark.parametrize(
    ("model", "arguments", "words"),
    [
        (r.data_frame(term=["a", "a"], estimate=[1, 2]), {}, "several estimates"),
        (3, {}, "not a int"),
        (birthwt, {}, "one column 'estimate'"),
        (logit, {"keep": "age"}, "No term is left"),
        (logit, {"keep": "["}, "regular expressions"),
        (r.tidy(logit), {"vcov": "HC3"}, "is for fits"),
    ],
)
def test_coefplot_refuses(model, arguments, words):
    with pytest.raises(RStyleError, match=words):
        coefplot(model, **arguments)


def test_six_scenarios_have_a_named_row_each_and_no_legend():
    ax = r.plot(r.sim(logit, r.setx(logit, race=[1, 2, 3], smoke=[0, 1]), num=200)).axes[0]
    assert ax.get_legend() is None and ticks(ax)[4] == "smoke = 1, race = 2"
    assert all(
        -j <= min(y) and max(y) < 1 - j for j, y in enumerate(c.get_ydata() for c in ax.lines)
    )


def test_simulated_effects_share_a_scale_with_zero():
    ax = r.plot(r.sim_ame(logit, "race", num=200))
    assert ticks(ax) == ["race2", "race3"] and ax.lines[-1].get_xdata() == [0, 0]
