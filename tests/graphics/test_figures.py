"""A page saves work in drawing, and must look as an ordinary matplotlib figure would."""

import io
import pickle

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

from rstyle import data, plot, segments
from rstyle.graphics.figures import Page


@pytest.fixture(autouse=True)
def _closed():
    yield
    pyplot.close("all")


def saved(figure, **options):
    file = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "fixed"}):
        figure.savefig(file, **options)
    return file.getvalue()


def edited(**options):
    ax = plot("dist ~ speed", data("cars"), main="Stopping")
    saved(ax.figure, format="raw", dpi=30)
    ax.yaxis.set_major_formatter("{x:.0f} feet")
    ax.tick_params(labelsize=15)
    ax.twiny()
    return saved(ax.figure, **options)


@pytest.mark.parametrize(
    "options",
    [
        {"format": "raw", "dpi": 60},
        {"format": "raw", "dpi": 60, "bbox_inches": "tight"},
        {"format": "svg", "metadata": {"Date": None}},
    ],
)
def test_an_edited_page_is_what_matplotlib_alone_draws(options, monkeypatch):
    own = edited(**options)
    for method in ("draw", "savefig", "get_tightbbox"):
        monkeypatch.setattr(Page, method, getattr(Figure, method))
    assert own == edited(**options)


def test_a_page_keeps_its_layout_after_a_failed_save_and_a_pickle():
    figure = plot([1, 4, 9]).figure
    engine = figure.get_layout_engine()
    with pytest.raises(ValueError, match="not supported"):
        saved(figure, format="unknown")
    assert figure.get_layout_engine() is engine
    copy = pickle.loads(pickle.dumps(figure))
    assert saved(copy, format="raw", dpi=40) == saved(figure, format="raw", dpi=40)


def test_segments_recycle_each_argument_on_its_own():
    ax = segments(range(7), 0, y1=1, col=["red", "blue"], lwd=[1, 2, 3], ax=plot([0, 1]))
    lines = ax.collections[-1]
    assert np.resize(lines.get_linewidths(), 7).tolist() == [1, 2, 3, 1, 2, 3, 1]
    assert np.resize(lines.get_colors()[:, 0], 7).tolist() == [1, 0, 1, 0, 1, 0, 1]
