"""The formula language: what holds for any text, for every type of column, and at the limits.

R's own answers for particular formulas are in cases/formulas.toml.
"""

import contextlib
import datetime
import decimal
import fractions
import io
import math
import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rstyle import RStyleError, RStyleWarning, coef, contr_poly, fitted, lm, model_matrix, predict
from rstyle.printing.names import backticked
from rstyle.rlang.library.catalogue import BUILTINS
from rstyle.rlang.syntax.deparse import deparse, deparse_lines
from rstyle.rlang.syntax.parser import parse
from tests.memory_cap import memory_capped

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)

FRAME = pd.DataFrame(
    {
        "y": [2.0, 3.5, 1.0, 4.0, 6.5, 5.0, 8.0, 7.5, 9.0],
        "x": [0.5, 1.0, 1.5, 2.5, 3.0, 4.5, 5.0, 6.0, 8.0],
        "k": [1, 2, 3, 1, 2, 3, 3, 2, 1],
        "gap": [1.0, None, 2.0, -1.0, 0.0, 4.0, None, 3.0, 2.0],
        "s": ["b", "a", "b", "c", "a", None, "c", "a", "b"],
        "f": pd.Categorical(list("uuvvwwuvw"), list("wvuz")),
        "o": pd.Categorical(list("llmmhhlmh"), list("lmh"), ordered=True),
        "b": [True, False, True, True, False, False, True, False, False],
        "t": pd.date_range("2020-01-01", periods=9, freq="40D"),
        "z": pd.date_range("2020-01-01 06:00", periods=9, freq="7h", tz="UTC"),
        "mix": [1j, *range(8)],
    }
)

OPERATORS = "+ - * / ^ : %in% %% %/% == != < >= & | && ~".split()  # noqa: SIM905
FUNCTIONS = [name for name in BUILTINS if name[0].isalpha() and " " not in name]
FUNCTIONS += ["cbind", "np.log", "np.round", "np.clip", "np.std", "np.gcd", "np.isnan", "np.load"]
KEYWORDS = "df degree knots raw labels levels ref base na.rm sep each by units ncol drop".split()  # noqa: SIM905
ATOMS = [
    *list(FRAME) * 3,
    *("0", "1", "2", "3", "2L", "0.5", "-1", "1e300", "Inf", "NA", "NaN", "NULL", "TRUE", "."),
    *('"a"', '""', '"%Y"', '"days"', '"2020-03-01"', "sum", "1:3", "x[x > 99]", "cbind(x, k)"),
]


def expressions(atoms):
    def compound(inner):
        argument = inner | st.builds("{} = {}".format, st.sampled_from(KEYWORDS), inner)
        arguments = st.lists(argument, min_size=1, max_size=3).map(", ".join)
        call = st.builds("{}({})".format, st.sampled_from(FUNCTIONS), arguments)
        return st.one_of(
            call,
            st.builds("{} {} {}".format, inner, st.sampled_from(OPERATORS), inner),
            st.builds(str.format, st.sampled_from(["({})", "-{}", "!{}", "I({})", "{}$x"]), inner),
            st.builds(
                str.format, st.sampled_from(["{}[{}]", "{}[, {}]", "{}[[{}]]"]), inner, inner
            ),
        )

    return st.recursive(atoms, compound, max_leaves=6)


@contextlib.contextmanager
def result_or_refusal():
    with warnings.catch_warnings(), contextlib.suppress(RStyleError):
        warnings.simplefilter("error")
        warnings.filterwarnings(
            "ignore", ".*(produced NaN|NaNs produced|is dropped from|For a power)", RStyleWarning
        )
        yield


def quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@seeded
@given(
    expressions(
        st.sampled_from(ATOMS) | st.text(min_size=1).map(backticked) | st.text().map(quoted)
    )
)
def test_deparsing_and_parsing_round_trip(text):
    with result_or_refusal():
        tree = parse(text)
        try:
            assert parse(deparse(tree)) == tree
            assert parse("\n".join(deparse_lines(tree, 10))) == tree
        except RStyleError as error:
            pytest.fail(str(error))


@seeded
@given(st.text() | st.text("xy~+-*:^()[]`'\"\\%$.,=01eLu_ \n#<>!&|"))
def test_any_text_gives_a_fit_or_a_refusal(text):
    for formula in (text, f"y ~ {text}"):
        with result_or_refusal():
            assert repr(lm(formula, FRAME))


@settings(seeded, max_examples=500)
@given(expressions(st.sampled_from(ATOMS)))
def test_any_expression_is_refused_or_predicts_its_own_rows(text):
    with result_or_refusal():
        fit = pickle.loads(pickle.dumps(lm(f"y ~ I({text})", FRAME)))
        assert repr(fit.model)
        some = fitted(fit).iloc[::-2]
        np.testing.assert_allclose(predict(fit, FRAME.loc[some.index]), some, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("__import__('os')", "can't call __import__"),
        ("`__import__`('os')", "can't call __import__"),
        ("open('written', 'w')", "There is no function"),
        ("eval('1')", "There is no function"),
        ("sys.exit(x)", "There is no function"),
        ("np.save('written', x)", "There is no function"),
        ("np.add.reduce(x)", "There is no function"),
        ("FRAME.to_csv('written')", "There is no function"),
        ("summary(earlier)", "There is no function"),
        ("sys$modules", "neither a column"),
        ("x.__class__", "neither a column"),
        ("np.add(x, x, out = k)", "unnamed argument"),
        ("x$values", "picks from a frame"),
        ("FRAME$to_csv", "no column 'to_csv'"),
        ("earlier$call", "a formula can take"),
        ("save('written', x)", "is imported"),
        ("save(x, 'written')", "is imported"),
        ("save(x, file = 'written')", "is imported"),
        ("stream", "a type that a model can't use"),
    ],
)
def test_text_reaches_no_module_attribute_or_file(text, words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save, stream, earlier = np.save, io.StringIO("1\n" * 9), lm("y ~ x", FRAME)  # noqa: F841
    with pytest.raises(RStyleError, match=words):
        lm(f"y ~ {text}", FRAME)
    assert not list(tmp_path.iterdir())
    assert stream.tell() == 0


def test_a_callers_function_sees_and_keeps_the_row_labels():
    shuffled = FRAME.iloc[[3, 1, 8, 0, 5, 2, 7, 4, 6]]

    def plus_k(x):
        return (x + FRAME["k"]).sort_values()

    np.testing.assert_allclose(coef(lm("y ~ plus_k(x)", shuffled)), coef(lm("y ~ I(x + k)", FRAME)))


def test_a_function_that_looks_across_only_the_new_rows_is_refused():
    def filled(x):
        return x.fillna(x.mean())

    fit = lm("y ~ filled(x)", FRAME)
    np.testing.assert_allclose(predict(fit, FRAME), fitted(fit))
    with pytest.raises(RStyleError, match="across rows"):
        predict(fit, {"x": [1.0, None, 5.0]})


@pytest.mark.parametrize("given", [1, [[1, [2]], [3, 4]], [[1], [2, 3]], {"a": 1}, [1, None, 2]])
def test_odd_contrasts_are_refused(given):
    with pytest.raises(RStyleError, match="contrasts"):
        lm("y ~ f", FRAME, contrasts={"f": given})


@pytest.mark.parametrize("size", [3, 25, 95])
def test_polynomial_contrasts_are_right_at_any_size(size):
    contrasts = contr_poly(size).to_numpy()
    np.testing.assert_allclose(contrasts.T @ contrasts, np.eye(size - 1), atol=1e-12)
    # The highest degree is the highest difference: binomial coefficients of alternating sign.
    highest = np.array([math.comb(size - 1, i) * (-1.0) ** i for i in range(size)])[::-1]
    np.testing.assert_allclose(contrasts[:, -1], highest / np.linalg.norm(highest), atol=1e-12)


Y = [2.0, 3.5, 1.0, 4.0, 6.5, 5.0, 8.0, 7.5]
NUMBERS = [1, 2, None, 4, 7, 3, 9, 6]
WORDS = ["b", "a", None, "b", "c", "a", "c", "a"]
TRUTHS = [True, False, None, True, False, False, True, True]
DAYS = [n and datetime.date(1970, 1, 1) + datetime.timedelta(n) for n in NUMBERS]
SPANS = [n and datetime.timedelta(n) for n in NUMBERS]
ARROW_CATEGORY = pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))

SAME_AS = [
    *(
        (NUMBERS, pd.Series(NUMBERS, dtype=dtype))
        for dtype in (
            *("float32", "Int8", "UInt64", "Float64", "Sparse[float]", object),
            *("int16[pyarrow]", "double[pyarrow]"),
        )
    ),
    (NUMBERS, pd.Series([n and decimal.Decimal(n) for n in NUMBERS])),
    (NUMBERS, pd.Series([n and fractions.Fraction(n) for n in NUMBERS])),
    (NUMBERS, pd.Series([True, *NUMBERS[1:]])),
    (NUMBERS, pd.Series(NUMBERS, dtype=pd.ArrowDtype(pa.decimal128(5, 1)))),
    *(
        (NUMBERS, pd.Series(DAYS, dtype=dtype))
        for dtype in (object, "datetime64[s]", "datetime64[ns]", "date32[pyarrow]")
    ),
    (NUMBERS, pd.Series(DAYS, dtype="datetime64[us]").astype("timestamp[us][pyarrow]")),
    *(
        (NUMBERS, pd.Series(SPANS, dtype=dtype))
        for dtype in (object, "timedelta64[ns]", "duration[s][pyarrow]")
    ),
    ([n and n * 86_400 for n in NUMBERS], pd.to_datetime(pd.Series(DAYS), utc=True)),
    *(
        (WORDS, pd.Series(WORDS, dtype=dtype))
        for dtype in (object, "string", "string[pyarrow]", pd.ArrowDtype(pa.string()), "category")
    ),
    (["a", "b", None, "a", "c", "b", "c", "b"], pd.Series(WORDS, dtype=ARROW_CATEGORY)),
    *(
        ([None if t is None else float(t) for t in TRUTHS], pd.Series(TRUTHS, dtype=dtype))
        for dtype in (object, "boolean", "bool[pyarrow]", "category")
    ),
]


@pytest.mark.parametrize(("plain", "column"), SAME_AS, ids=[str(c.dtype) for _, c in SAME_AS])
def test_every_type_of_column_gives_the_same_fit(plain, column):
    frame = pd.DataFrame({"y": Y, "x": column})
    fit, expected = lm("y ~ x", frame), lm("y ~ x", pd.DataFrame({"y": Y, "x": plain}))
    np.testing.assert_allclose(coef(fit), coef(expected))
    np.testing.assert_allclose(predict(fit, frame.iloc[1:4]), fitted(expected).reindex([1, 2, 3]))


@pytest.mark.parametrize(
    "column",
    [
        np.arange(8) * 1j,
        pd.period_range("2020-01", periods=8, freq="M"),
        pd.interval_range(0, 8),
        [[1, 2]] * 8,
        [b"a", b"b"] * 4,
    ],
)
def test_a_type_that_r_lacks_is_refused_by_name(column):
    with pytest.raises(RStyleError, match="odd"):
        lm("y ~ odd", pd.DataFrame({"y": Y, "odd": column}))


@pytest.mark.parametrize("odd", [np.empty((8, 0)), [[1, [2]]] * 8, [[1]] * 7 + [[1, 2]]])
def test_a_misshapen_vector_is_refused_by_name(odd):
    with pytest.raises(RStyleError, match="odd"):
        lm("Y ~ odd")


@pytest.mark.parametrize(
    "g",
    [
        pl.Series(WORDS, dtype=pl.Enum(["c", "a", "b"])),
        pa.array(pd.Categorical(WORDS, ["c", "a", "b"])),
        pa.chunked_array([pa.array(pd.Categorical(WORDS, ["c", "a", "b"]))]),
    ],
)
def test_a_loose_vector_of_another_library_keeps_its_levels_in_order(g):
    assert list(coef(lm("Y ~ g")).index) == ["(Intercept)", "ga", "gb"]


def wide(rows, columns):
    values = np.random.default_rng(0).normal(size=(rows, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{j}" for j in range(columns))])


PAST_A_LIMIT = {
    "length": ("y ~ x0" + " + x0" * 100_000, "length"),
    "parentheses": ("y ~ " + "(" * 20_000 + "x0" + ")" * 20_000, "depth"),
    "calls": ("y ~ " + "log(" * 101 + "x0" + ")" * 101, "depth"),
    "signs": ("y ~ " + "-" * 20_000 + "x0", "depth"),
    "powers": ("y ~ x0" + "^2" * 20_000, "depth"),
    "subscripts": ("y ~ x0" + "[1]" * 20_000, "depth"),
    "a high power": ("y ~ .^20", "terms"),
    "a long product": ("y ~ " + " * ".join(f"x{j}" for j in range(40)), "terms"),
    "repeated dots": ("y ~ ." + " + ." * 20_000, "terms"),
    "repeated products": ("y ~ .^3" + " * 1" * 20_000, "terms"),
    "a generated vector": ("y ~ I(1:1e12)", "limit"),
    "a polynomial": ("y ~ poly(x0, x1, x2, x3, x4, x5, degree = 50)", "limit"),
    "an interaction": ("y ~ interaction(x0, x1, x2, x3, x4)", "limit"),
    "the design's size": ("y ~ factor(x0):factor(x1):factor(x2):factor(x3)", "size"),
}


@pytest.mark.parametrize(("formula", "limit"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_formula_past_a_limit_is_refused_in_little_memory(formula, limit):
    frame = wide(30, 40)
    with pytest.raises(RStyleError, match=limit), memory_capped():
        lm(formula, frame)


@pytest.mark.parametrize("term", ["id", "factor(id)", "C(factor(id), sum)"])
@pytest.mark.parametrize("rows", [30_000, 100_000])
def test_an_id_column_is_refused_by_name(term, rows):
    frame = wide(rows, 0).assign(id=[f"row {i}" for i in range(rows)])
    with pytest.raises(RStyleError, match=r"(?s)(?=.*\bid\b).*limit"), memory_capped():
        lm(f"y ~ {term}", frame)


def test_a_formula_at_the_depth_limit_works():
    fit = pickle.loads(pickle.dumps(lm("y ~ " + "abs(" * 98 + "x" + ")" * 98, FRAME)))
    assert "abs(abs(" in repr(fit.update(". ~ . + x"))
    np.testing.assert_allclose(predict(fit, FRAME), fitted(lm("y ~ x", FRAME)))


def test_five_thousand_terms_work():
    frame = wide(12, 5_000)
    names = list(frame)[1:]
    np.testing.assert_array_equal(model_matrix("~ 0 + " + " + ".join(names), frame), frame[names])
    assert lm("y ~ " + " + ".join(names), frame).rank == 12


def test_a_sum_of_five_thousand_columns_predicts():
    frame = wide(12, 5_000)
    fit = lm(f"y ~ I({' + '.join(list(frame)[1:])})", frame)
    expected = lm("y ~ total", frame[["y"]].assign(total=frame.iloc[:, 1:].sum(axis=1)))
    np.testing.assert_allclose(predict(fit, frame), fitted(expected))
