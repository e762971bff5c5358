"""Run each case in cases/*.toml, and hold its result to R's. cases/README.md gives the format."""

import ast
import functools
import re
import tomllib
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from record import CASES, DEFAULT_TOLERANCE, FRAME_FILES

import rstyle
from rstyle.datasets.bundled import read_stored

ANSWERS = {"prints", "values", "refuses"}
KEYS = ANSWERS | {"name", "r", "python", "rows", "columns", "shape"}
KEYS |= {"tolerance", "floor", "warns"}


def cases_in(path: Path):
    for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]:
        yield pytest.param(case, id=f"{path.stem}: {case['name']}")


@pytest.mark.parametrize("case", [c for f in sorted(CASES.glob("*.toml")) for c in cases_in(f)])
def test_case(case, capsys):
    assert case.keys() <= KEYS
    assert len(case.keys() & ANSWERS) == 1, f"a case has exactly one of {ANSWERS}"
    assert all(case.get(key, True) for key in ("refuses", "warns")), "name the words expected"
    if "refuses" in case:
        with pytest.raises(
            rstyle.RStyleError, match="(?i)" + re.escape(case["refuses"][0])
        ) as refusal:
            run_cell(case["python"])
        assert_mentions(str(refusal.value), case["refuses"], case["python"])
        return

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        value = run_cell(case["python"])
        if "prints" in case and value is not None:
            print(repr(value))
    assert_expected_warnings(caught, case)
    if "prints" in case:
        assert trimmed(capsys.readouterr().out) == trimmed(case["prints"])
    else:
        assert_same_labels(value, case)
        assert_same_values(value, case)


@functools.cache
def frame(name):
    return frame("Hitters").dropna() if name == "hitters" else read_stored(FRAME_FILES[name])


def run_cell(code):
    """The value of the last expression, as in a notebook."""
    mentioned = set(re.findall(r"\w+", code)) & {*FRAME_FILES, "hitters"}
    scope = {"__name__": "__main__", "np": np, "pd": pd}
    scope |= {name: getattr(rstyle, name) for name in rstyle.__all__}
    scope |= {name: frame(name).copy() for name in mentioned}
    rstyle.set_seed(0, sample_kind="Rejection")
    cell = ast.parse(code)
    last = cell.body.pop()
    assert isinstance(last, ast.Expr), "a case ends in the expression to judge"
    exec(compile(cell, "<case>", "exec"), scope)
    return eval(compile(ast.Expression(last.value), "<case>", "eval"), scope)


def trimmed(text):
    return re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE).strip("\n")


def assert_mentions(message, words, code):
    prose = message
    for formula in re.findall(r'"([^"]*~[^"]*)"', code):
        prose = prose.replace(formula, " ")
    for word in words:
        # A short word such as "x" must stand alone; a longer one may start a word.
        pattern = rf"(?<!\w){re.escape(word)}" + (r"(?!\w)" if len(word) < 3 else "")
        searched = message if " " in word else prose
        assert re.search(pattern, searched, re.IGNORECASE), f"{word!r} is not in {message!r}"


def assert_expected_warnings(caught, case):
    ours = [str(w.message) for w in caught if w.category is rstyle.RStyleWarning]
    others = [w for w in caught if w.category is not rstyle.RStyleWarning]
    assert not [str(w) for w in others if issubclass(w.category, RuntimeWarning | UserWarning)]
    if "warns" in case:
        assert ours, "expected a warning"
        assert_mentions("\n".join(ours), case["warns"], case["python"])
    else:
        assert not ours


def assert_same_labels(value, case):
    for key, axis in (("rows", "index"), ("columns", "columns")):
        if key in case:
            assert isinstance(value, pd.Series | pd.DataFrame), f"R's result has labelled {key}"
            assert [str(label) for label in getattr(value, axis)] == case[key]


def assert_same_values(value, case):
    assert case["values"], "nothing is recorded: run tests/record.py"
    if isinstance(case["values"][0], str):
        assert ["NA" if pd.isna(v) else str(v) for v in np.ravel(value)] == case["values"]
        return
    actual = np.asarray(value, dtype=float)
    if "shape" not in case:
        actual = actual.reshape(-1, 1)
    expected = np.reshape(case["values"], case.get("shape", (-1, 1))).astype(float)
    assert actual.shape == expected.shape
    tolerance = case.get("tolerance", DEFAULT_TOLERANCE)
    largest = np.abs(expected).max(axis=0, where=np.isfinite(expected), initial=0)
    allowed = tolerance * (np.abs(expected) + case.get("floor", 0.01) * largest)
    identical = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    with np.errstate(invalid="ignore"):
        wrong = ~(identical | (np.isfinite(expected) & (np.abs(actual - expected) <= allowed)))
    assert not wrong.any(), f"got {actual[wrong][:6].tolist()}, R {expected[wrong][:6].tolist()}"
