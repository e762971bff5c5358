import io
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import rstyle
from rstyle import data, options, summary
from rstyle.labelled import Frame, Table, anova_table, frame, matrix, numbered, vector
from rstyle.printing.numbers import format_numbers


class RowCount(Table):
    def body(self):
        return [f"{len(self)} rows"]


def row_count():
    table = RowCount({"x": [1, 2]}, ["a", "b"])
    table.heading = ("Title",)
    return table


def anova():
    columns = {"Df": [1, 30], "F value": [91.4, np.nan], "Pr(>F)": [1e-10, np.nan]}
    return anova_table(columns, ["wt", "Residuals"], ["Title\n", "Response: mpg"])


@pytest.fixture(
    params=[
        lambda: vector(np.array([1.5, 2.0]), ["a", "<b>"]),
        lambda: matrix(np.eye(2), ["a", "b"], numbered(2)),
        lambda: frame({"x": np.array([1.5, 2.0]), "g": ["<i>", "v"]}, numbered(2)),
        row_count,
        anova,
        lambda: data("cars")["dist"],
        lambda: summary(data("iris")),
        lambda: summary([1, 2, None]),
    ]
)
def printed(request):
    return request.param()


def test_a_notebook_shows_the_console_text_and_nothing_else(printed):
    shown, _ = DisplayFormatter().format(printed)
    assert shown == {"text/plain": repr(printed)}
    assert str(printed) == repr(printed)


def test_pickling_keeps_the_printout(printed):
    assert repr(pickle.loads(pickle.dumps(printed))) == repr(printed)


def test_an_operation_drops_the_heading_and_the_layout():
    counted = row_count()
    assert repr(counted) == "Title\n2 rows"
    assert repr(counted * 2) == "  x\na 2\nb 4"
    assert type(anova().iloc[:1]) is Frame


def test_an_anova_table_still_prints_with_a_text_column():
    annotated = anova()
    annotated["note"] = ["large", ""]
    assert "large" in repr(annotated)


def test_constructors_do_not_copy():
    values = np.eye(2)
    for made in vector(values[0], "ab"), matrix(values, "ab", "cd"), frame({"x": values[0]}, "ab"):
        assert np.shares_memory(made.to_numpy(), values)


@pytest.mark.parametrize("labels", [["a", "b"], pd.Index(["a", "b"])])
def test_renaming_one_index_leaves_the_others(labels):
    first, second = vector(np.zeros(2), labels), vector(np.zeros(2), labels)
    first.index.name = "term"
    assert second.index.name is None
    assert vector(np.zeros(2), labels).index.name is None


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (pd.MultiIndex.from_tuples([("a", 4.0), ("b", 6.5)]), ["a:4", "b:6.5"]),
        (pd.Index(["a", "a"]), ["a", "a"]),
        (pd.to_datetime(["2020-01-31", None]), ["2020-01-31", "<NA>"]),
        (pd.Index([True, False]), ["TRUE", "FALSE"]),
    ],
)
def test_any_index_gives_readable_labels(index, names):
    assert repr(vector(np.array([1, 2]), index)).split() == [*names, "1", "2"]
    assert repr(matrix(np.eye(2), index, index)).split()[:3] == [*names, names[0]]


def test_long_values_stop_at_max_print():
    column = Frame({"x": np.zeros(200_000)})["x"]
    assert repr(column).endswith("omitted 100001 entries ]")
    assert repr(Frame(np.zeros((40_000, 3)))).endswith("omitted 6667 rows ]")


def test_a_summary_spans_centuries_of_nanosecond_times():
    days = pd.Series(["1700-01-01", "2200-01-01"], dtype="datetime64[ns]")
    assert summary(days)[["Min.", "Max."]].tolist() == days.tolist()


@pytest.mark.parametrize("digits", [1, 4, 7, 15])
def test_every_formatted_number_keeps_its_digits(digits):
    rng = np.random.default_rng(digits)
    for spread in rng.choice([1, 5, 300], 200):
        values = rng.normal(size=4) * 10 ** rng.uniform(-spread, spread, 4)
        cells = format_numbers(values, digits)
        np.testing.assert_allclose(np.array(cells, float), values, rtol=5.3 * 10.0**-digits)


@pytest.mark.parametrize("width", [20, 41, 80, 133])
def test_wrapping_keeps_within_the_width_and_loses_no_cell(width):
    values = np.random.default_rng(width).integers(10**5, 10**6, (3, 20))
    options(width=width)
    for made in matrix(values, "abc", numbered(20)), vector(values.ravel(), numbered(60)):
        assert max(map(len, repr(made).splitlines())) <= width
        cells = [int(word) for word in repr(made).split() if len(word) == 6]
        assert sorted(cells) == sorted(values.ravel())


@pytest.mark.parametrize("encoding", ["ascii", "cp437", "cp1252"])
def test_printing_on_a_console_that_is_not_utf8(encoding, monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    d = rstyle.data("cars").rename(columns={"speed": "速度"})
    fit = rstyle.lm("dist ~ .", d)
    print(d, rstyle.summary(d), fit, fit.formula(), fit.coef(), fit.anova(), fit.summary())
    print(rstyle.step(fit).call, rstyle.data(), flush=True)
    shown = sys.stdout.buffer.getvalue().decode(encoding)
    assert "0 '***' 0.001" in shown
    assert r"dist ~ \u901f\u5ea6" in shown
