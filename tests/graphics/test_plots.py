"""What the plots draw, and where. tests/cases/plots.toml compares their numbers with R's."""

import matplotlib
import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import rstyle as r

mtcars = r.data("mtcars")
fit = r.lm("mpg ~ wt", mtcars)


def dots(ax):
    return np.concatenate([np.array(group.get_offsets()) for group in ax.collections])


def edge_colours(ax):
    return [to_hex(colour) for colour in ax.collections[0].get_edgecolors()]


def names(ax):
    return {note.get_text() for note in ax.texts}


def test_every_way_of_giving_the_data_draws_the_same_points():
    table = mtcars[["wt", "mpg"]]
    for ax in (
        r.plot(mtcars.wt, mtcars.mpg),
        r.plot(x=list(mtcars.wt), y=mtcars.mpg.to_numpy()),
        r.plot("mpg ~ wt", mtcars),
        r.plot("~ wt + mpg", data=mtcars),
        r.plot(table),
        r.plot(table.to_numpy()),
    ):
        np.testing.assert_array_equal(dots(ax), table)


def test_colours_are_rs():
    ax = r.plot([1, 2, 3, 4], col=["grey70", "green", "Tomato3", "#112233"])
    assert edge_colours(ax) == ["#b3b3b3", "#00ff00", "#cd4f39", "#112233"]
    for col in ([2, 1, 10], ["b", "a", "b"], [True, False, True], pd.Categorical([5, 3, 5])):
        assert edge_colours(r.plot([1, 2, 3], col=col)) == ["#df536b", "#000000", "#df536b"]


def test_colours_follow_their_rows():
    d = pd.DataFrame({"x": [1, 2, 3, 4], "y": [1, None, 3, 4], "g": [1, 2, 3, 4]})
    for col in ("g", "factor(g)", d.g[::-1], [1, 2, 3, 4]):
        assert edge_colours(r.plot("y ~ x", d, subset="x != 3", col=col)) == ["#000000", "#2297e6"]


def test_abline_adds_to_the_last_plot_and_keeps_its_limits():
    ax = r.plot("mpg ~ wt", mtcars)
    limits = ax.axis()
    assert r.abline(fit, h=100, lty=2, lwd=3) is ax
    x, y = ax.lines[0].get_data()
    np.testing.assert_allclose(y, r.predict(fit, {"wt": x}))
    assert (ax.lines[0].get_linestyle(), ax.lines[0].get_linewidth()) == ("--", 3)
    assert ax.axis() == limits


def test_abline_on_log_axes_is_a_line_in_the_logarithms():
    r.plot([1, 10, 100], [1, 100, 10_000], log="xy")
    x, y = r.abline(0, 2).lines[0].get_data()
    np.testing.assert_allclose(y, x**2)


def test_abline_adds_to_a_newer_matplotlib_figure():
    r.plot([1, 2])
    own = pyplot.subplots()[1]
    assert r.abline(h=0) is own


def test_par_fills_a_page_and_then_starts_another():
    with r.par(mfcol=(2, 2)):
        axes = [r.plot([1, 2]) for _ in range(5)]
    assert [ax.get_subplotspec().num1 for ax in axes] == [0, 2, 1, 3, 0]
    assert axes[0].figure is axes[3].figure is not axes[4].figure
    assert r.plot([1, 2]).get_subplotspec().get_geometry()[:2] == (1, 1)


def test_a_figure_outside_pyplot_stays_outside():
    axes = Figure().subplots(2, 2)
    assert fit.plot(ax=axes) is axes
    assert r.abline(h=0) is axes[1, 1]
    assert not pyplot.get_fignums()


def test_text_stays_text_and_the_global_style_is_left_alone():
    before, odd = dict(matplotlib.rcParams), r"_$\oops^$ 5%"
    d = pd.DataFrame({odd: [1.0, 2, 4, 3], "y": [1.0, 3, 2, 6]}, index=[odd, "b", "c", "d"])
    with r.par(mfrow=(2, 2)):
        r.boxplot(d, main=odd)
        r.plot(r.lm("y ~ .", d), 1, id_n=4)
        r.plot(d)
        ax = r.legend("top", [odd], pch=1, title=odd)
    ax.figure.canvas.draw()
    assert ax.get_xlabel() == ax.get_legend().get_texts()[0].get_text() == odd
    assert dict(matplotlib.rcParams) | {"backend": None} == before | {"backend": None}


def test_extremes_are_named_and_contours_have_their_distance():
    assert names(r.plot(fit, 1)) == set(r.resid(fit).abs().nlargest(3).index)
    assert names(r.plot(fit, 4)) == set(r.cooks_distance(fit).nlargest(3).index)
    contours = [line for line in r.plot(fit, 5).lines if line.get_linestyle() == "--"]
    for line, level in zip(contours, [0.5, 0.5, 1, 1], strict=True):
        hat, residual = line.get_data()
        np.testing.assert_allclose(residual**2 * hat / (1 - hat) / 2, level)


def test_diagnostics_leave_out_rows_that_do_not_count():
    d = mtcars.assign(wt=mtcars.wt.mask(mtcars.cyl == 6), w=mtcars.am)
    partial = r.lm("mpg ~ wt", d, weights="w", na_action="na.exclude")
    ax = r.plot(partial, 2, col=d.cyl)
    np.testing.assert_allclose(dots(ax)[:, 1], r.rstandard(partial).dropna())
    assert len(set(edge_colours(ax))) == 2
    with pytest.warns(r.RStyleWarning, match="Maserati Bora"):
        r.plot(r.lm("mpg ~ factor(carb)", mtcars), 5)


def test_a_large_fit_is_thinned_but_keeps_its_extremes():
    d = pd.DataFrame(np.random.default_rng(1).standard_t(3, (60_000, 2)), columns=["x", "y"])
    large = r.lm("y ~ x", d)
    drawn, residuals = dots(r.plot(large, 1))[:, 1], r.resid(large)
    assert len(drawn) < 10_000
    assert np.isin(residuals[residuals.abs().nlargest(5).index], drawn).all()


def test_several_roc_curves_share_a_plot():
    curves = {name: r.roc(mtcars.am, mtcars[name]) for name in ("mpg", "drat")}
    ax = r.plot(curves)
    for line, curve in zip(ax.lines, curves.values(), strict=False):
        x, y = line.get_data()
        assert -np.diff(x) @ (y[1:] + y[:-1]) / 2 == pytest.approx(curve.auc)
    r.lines(r.roc(mtcars.am, mtcars.qsec))
    assert len(ax.get_legend().get_texts()) == 3


def test_plots_of_a_search():
    search = r.regsubsets("Fertility ~ .", r.data("swiss"))
    found, errors = r.summary(search), search.cv(5)
    filled = search.plot().images[0].get_array()[..., 3] > 0
    np.testing.assert_array_equal(filled, found.which.iloc[np.argsort(found.bic.to_numpy())])
    np.testing.assert_array_equal(r.plot(found, "Cp").lines[0].get_ydata(), found.cp)
    np.testing.assert_array_equal(r.plot(errors).lines[0].get_ydata(), errors.error)


def test_plots_of_a_path():
    tuned = r.cv_glmnet("mpg ~ wt + hp", data=mtcars, nfolds=4)
    ax = r.plot(tuned)
    np.testing.assert_allclose(
        ax.collections[0].get_offsets().T, [-np.log(tuned.lambda_), tuned.cvm]
    )
    marked = [np.exp(-line.get_xdata()[0]) for line in ax.lines]
    assert marked == pytest.approx([tuned.lambda_min, tuned.lambda_1se])
    ax = r.plot(tuned.glmnet_fit, label=True)
    np.testing.assert_array_equal(
        [line.get_ydata() for line in ax.lines[1:]], tuned.glmnet_fit.beta
    )
    assert names(ax) == {"wt", "hp"}


def test_a_notebook_shows_each_figure_once(monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    figures = {
        'from rstyle import *; cars = data("cars"); fit = lm("dist ~ speed", cars)': 0,
        "plot(cars)": 1,
        "abline(fit)": 1,
        "abline(h=0); points(10, 50);": 1,
        "1 + 1;": 0,
        "plot(fit)": 1,
        "page = plot(fit); plot(cars)": 2,
        "page": 1,
        "par(mfrow=(1, 2))": 0,
        "plot(cars); hist(cars.dist)": 1,
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, figures)))
    nbclient.NotebookClient(notebook, timeout=60).execute()
    for cell in notebook.cells:
        shown = ["image/png" in output.data for output in cell.outputs if "data" in output]
        assert shown == [True] * figures[cell.source], cell.source


def test_lowess_recovers_a_line_despite_an_outlier():
    x = np.random.default_rng(2).uniform(size=200)
    y = 1 + 2 * x + 1e-3 * np.sin(1e3 * x) + 100 * (x == x.max())
    smooth = r.lowess(x, y)
    np.testing.assert_allclose(smooth.y, 1 + 2 * smooth.x, atol=1e-3)


def test_an_exact_fit_has_no_diagnostics():
    with pytest.raises(r.RStyleError, match="exactly"):
        r.plot(r.lm("y ~ x", {"x": [1, 2, 3], "y": [0, 0, 0]}))


@pytest.mark.parametrize(
    "bad",
    [{"col": "gery"}, {"xlim": 3}, {"pch": 99}, {"cex": -1}, {"las": 7}, {"lwd": "a"}, {"bty": 1}],
    ids=str,
)
def test_a_refused_argument_leaves_no_figure_open(bad):
    (argument,) = bad
    pyplot.close("all")
    for draw in (
        lambda: r.plot("mpg ~ wt", mtcars, **bad),
        lambda: r.plot("mpg ~ factor(cyl)", mtcars, **bad),
        lambda: r.plot("factor(am) ~ factor(cyl)", mtcars, **bad),
        lambda: r.plot(fit, **bad),
        lambda: r.avPlots(fit, **bad),
        lambda: r.hist(mtcars.wt, **bad),
        lambda: r.qqnorm(mtcars.wt, **bad),
        lambda: r.pairs("~ wt + mpg", mtcars, **bad),
        lambda: r.plot(r.roc("am ~ mpg", mtcars), **bad),
    ):
        with pytest.raises(r.RStyleError, match=f"{argument}=|no argument '{argument}'"):
            draw()
        assert not pyplot.get_fignums()


def test_long_titles_stay_on_the_page_and_long_numbers_apart():
    words = "Household disposable income after tax and transfers, in dollars a year " * 2
    figure = r.plot(r.lm("I(1e4 * mpg) ~ wt", mtcars), main=words, xlab=words, ylab=words[:70])
    figure.canvas.draw()
    ax = figure.axes[0]
    assert ax.get_xlabel().split() == words.split()
    for label in (ax.title, ax.xaxis.label, ax.yaxis.label):
        assert all(figure.bbox.contains(*end) for end in label.get_window_extent().get_points())
    boxes = [label.get_window_extent() for label in ax.get_xticklabels()]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_a_two_way_table_is_drawn_as_shares():
    ax = r.plot(r.table(cyl=mtcars.cyl, am=mtcars.am))
    heights = [bar.get_height() for bar in ax.patches]
    assert heights == pytest.approx([3 / 11, 4 / 7, 12 / 14, 8 / 11, 3 / 7, 2 / 14])
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("cyl", "am")


def test_dates_are_marked_at_round_dates():
    ax = r.plot(pd.Series(pd.date_range("2001-03-01", "2008-09-01", freq="MS")), np.arange(91))
    ax.figure.canvas.draw()
    assert {"2002", "2005", "2008"} <= {label.get_text() for label in ax.get_xticklabels()}


def test_the_curves_of_fits_are_named_by_their_formulas():
    ax = r.plot([r.roc(r.glm(f"am ~ {x}", r.binomial, mtcars)) for x in ("wt", "hp")])
    assert [entry.get_text()[:7] for entry in ax.get_legend().get_texts()] == ["am ~ wt", "am ~ hp"]


def test_each_box_has_its_own_pen_and_a_factor_is_drawn_by_its_codes():
    ax = r.boxplot(r.data("iris").iloc[:, 3:], lwd=[1, 2], lty=[1, 2])
    assert [box.get_linewidth() for box in ax.patches] == [0.8, 1.6]
    assert [line.get_linestyle() for line in ax.lines[1::3]] == ["-", "--"]
    assert list(ax.lines[3].get_ydata()) == [2, 2]


def test_malformed_arguments_are_refused_by_name():
    r.plot(mtcars.wt)
    for name, call in {
        "names=": lambda: r.boxplot("mpg ~ cyl", mtcars, names=3),
        "horizontal=": lambda: r.boxplot("mpg ~ cyl", mtcars, horizontal="no"),
        "labels": lambda: r.pairs("~ wt + mpg", mtcars, labels=3),
        "one x": lambda: r.legend([], [], "a"),
        "distribution=": lambda: r.qqline(mtcars.wt, distribution="norm"),
    }.items():
        with pytest.raises(r.RStyleError, match=name):
            call()


def test_a_colour_column_of_zeros_and_ones_hides_no_point():
    mtcars = r.data("mtcars")
    colours = set(edge_colours(r.plot(mtcars.wt, mtcars.mpg, col=mtcars.am)))
    assert colours == set(edge_colours(r.plot(mtcars.wt, mtcars.mpg, col=mtcars.am + 1)))


def test_abline_refuses_a_fit_that_is_not_a_line():
    r.plot("mpg ~ wt", r.data("mtcars"))
    with pytest.raises(r.RStyleError, match="3 coefficients"):
        r.abline(r.lm("mpg ~ wt + hp", r.data("mtcars")))


def test_formulaics_formula_is_read_as_its_text_is():
    from formulaic import Formula

    formula = Formula("mpg ~ am")
    assert r.plot(formula, mtcars).get_ylabel() == "mpg"
    assert r.xtabs(formula, mtcars).equals(r.xtabs("mpg ~ am", mtcars))
    assert r.t_test(formula, mtcars).p_value == r.t_test("mpg ~ am", mtcars).p_value


def test_ordered_levels_that_are_numbers_lie_at_those_numbers():
    d = r.data("ToothGrowth")
    for ordered, places in ((True, [0.5, 1, 2]), (False, [1, 2, 3])):
        ax = r.interaction_plot(r.factor(d.dose, ordered=ordered), d.supp, d["len"])
        assert ax.lines[0].get_xdata().tolist() == ax.get_xticks().tolist() == places


def test_a_label_may_have_a_columns_name_among_its_words():
    assert names(r.text("mpg ~ wt", data=mtcars, labels="low wt", ax=r.plot(1, 1))) == {"low wt"}


def test_a_box_with_an_infinite_hinge_is_left_out():
    with pytest.warns(r.RStyleWarning, match="Infinite"):
        ax = r.boxplot([-np.inf] * 4 + [1, 2, 3, 4, 5], [1, 2, 3], [np.inf] * 3, notch=True)
    assert len(ax.patches) == 1
