"""Bars, strips and additions. tests/cases/course-plots.toml compares their numbers with R's."""

import itertools

import numpy as np
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose

import rstyle as r

mtcars, teeth = r.data("mtcars"), r.data("ToothGrowth")
counts = r.table(mtcars.am, mtcars.cyl)
TEX = r"$\bad{$"  # matplotlib fails to draw it as mathematics


def words(texts):
    return [text.get_text() for text in texts]


def overprint(ax, texts):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in texts]
    return any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_bars_stack_and_the_legend_has_their_colours():
    ax = r.barplot(counts, col=["red", "blue", "green"], legend_text=True)
    assert [(bar.get_y(), bar.get_height()) for bar in ax.patches[:4]] == [
        (0, 3),
        (3, 8),
        (0, 4),
        (4, 3),
    ]
    assert [to_hex(bar.get_facecolor()) for bar in ax.patches] == ["#ff0000", "#0000ff"] * 3
    assert words(ax.get_xticklabels()) == ["4", "6", "8"]
    assert words(ax.get_legend().get_texts()) == ["1", "0"]
    assert [to_hex(box.get_facecolor()) for box in ax.get_legend().get_patches()] == [
        "#0000ff",
        "#ff0000",
    ]


def test_bars_of_a_formula_lie_on_their_side():
    d = {"y": [1, 2, 3, 4], "a": list("pqpq"), "b": list("vvuu")}
    ax = r.barplot("y ~ a + b", d, beside=True, horiz=True)
    assert [bar.get_width() for bar in ax.patches] == [3, 4, 1, 2]
    assert (words(ax.get_yticklabels()), ax.get_xlabel()) == (["u", "v"], "y")


def test_a_spinogram_has_the_shares_in_each_cell_and_their_axis():
    ax = r.plot("factor(am) ~ wt", mtcars, breaks=[1, 3, 6])
    light = mtcars.wt <= 3
    assert_allclose([bar.get_width() for bar in ax.patches[:2]], [light.mean(), 1 - light.mean()])
    shares = [mtcars.am[light].mean(), mtcars.am[~light].mean()]
    assert_allclose([bar.get_height() for bar in ax.patches[2:]], shares)
    assert words(ax.get_xticklabels()) == ["1", "3", "6"]
    assert len(ax.child_axes) == 1


def test_levels_that_the_first_bar_lacks_do_not_overprint():
    ax = r.plot(r.table(mtcars.gear, mtcars.carb))
    assert words(ax.get_yticklabels()) == list("123468")
    assert not overprint(ax, ax.get_yticklabels())


@pytest.mark.parametrize("formula", ["carb ~ wt + hp", "carb ~ I(hp^4)"])
def test_the_numbers_of_panel_six_do_not_overprint(formula):
    ax = r.plot(r.glm(formula, r.poisson, mtcars), 6, id_n=0)
    assert not overprint(ax, ax.get_xticklabels())
    assert not overprint(ax, ax.texts)


def test_the_panel_of_constant_leverage_names_its_factor():
    assert "wool" in r.plot(r.lm("breaks ~ wool + tension", r.data("warpbreaks")), 5).get_xlabel()


def test_strips_stack_equal_values_and_take_a_symbol_each():
    ax = r.stripchart({"a": [1, 1, None, 2], "b": [3]}, method="stack", col=["red", "blue"])
    (_, first), (_, second), (_, third) = ax.collections[0].get_offsets()
    assert first == third == 1 < second
    assert to_hex(ax.collections[1].get_edgecolor()[0]) == "#0000ff"


def test_segments_and_a_rug_leave_the_limits():
    ax = r.plot([1, 2, 3], xlim=(0, 10))
    r.segments([1, 2], 1, 20, lty=["dashed", "solid"])
    with pytest.warns(r.RStyleWarning, match="left off the rug"):
        r.rug([4, 50])
    assert ax.get_xlim() == (0, 10)
    assert ax.collections[-1].get_segments()[1].tolist() == [[2, 1], [20, 1]]
    assert set(ax.lines[-1].get_xdata()) == {4}


def test_line_types_and_symbols_may_be_text():
    ax = r.matplot(np.eye(3), type="b", lty=["dotted", "dotdash"], pch=["a", "b"])
    assert [line.get_linestyle() for line in ax.lines] == [":", "-.", ":"]
    a, b, again = (points.get_paths()[0].vertices.tolist() for points in ax.collections)
    assert a == again != b


def test_margins_are_in_lines_and_end_with_their_block():
    with r.par(mar=(5, 10, 0, 0)):
        ax = r.plot([1, 2])
    ax.figure.draw_without_rendering()
    assert_allclose(ax.bbox.min / ax.figure.dpi, [1.6, 0.8])
    assert r.par().mar is None
    with r.par(mar=(30, 0, 0, 0)), pytest.raises(r.RStyleError, match="no room"):
        r.plot([1, 2])


def test_a_simulated_envelope_agrees_with_the_large_sample_one():
    r.set_seed(1)
    fit = r.lm("y ~ x", {"y": r.rnorm(200), "x": r.rnorm(200)})
    bands = [
        r.qqPlot(fit, id=False, simulate=simulate, reps=400).collections[1].get_paths()[0].vertices
        for simulate in (True, False)
    ]
    middle = np.abs(bands[0][:, 0]) < 1
    assert_allclose(bands[0][middle], bands[1][middle], atol=0.25)


@pytest.mark.parametrize(
    "drawing",
    [
        lambda d: r.barplot({TEX: 1}, legend_text=True),
        lambda d: r.stripchart({TEX: [1, 2]}),
        lambda d: r.interaction_plot(d.g, d.g, d[TEX], trace_label=TEX),
        lambda d: r.title(TEX, TEX, TEX, TEX, ax=r.plot(d[TEX], d.g)),
        lambda d: r.halfnorm(d[TEX], labs=d.g),
        lambda d: r.termplot(r.lm("len ~ g", d)),
        lambda d: r.crPlots(r.lm("len ~ g", d)),
    ],
)
def test_text_stays_text(drawing):
    ax = drawing(teeth.assign(g=TEX + teeth.supp.astype(str), **{TEX: teeth.dose}))
    ax.figure.draw_without_rendering()
    assert any(TEX in word for word in words(ax.figure.findobj(lambda a: hasattr(a, "get_text"))))
