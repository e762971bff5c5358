"""Long integers, round numbers as categories, durations, and Polars' categories."""

import io
from decimal import Decimal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rstyle as r
from rstyle import RStyleError
from rstyle.io.tables import read_any

BASE = 10**17
GROUPS = [None if i == 7 else i // 3 for i in range(24)]
IDS = [None if group is None else BASE + group for group in GROUPS]
X = [float(i % 5) for i in range(24)]
Y = [float(i * 7 % 11 + i // 3) for i in range(24)]
SHORT = pd.DataFrame({"y": Y, "x": X, "id": pd.array(GROUPS, "Int64")})


def with_ids(ids):
    return pd.DataFrame({"y": Y, "x": X, "id": ids})


def as_parquet(folder, table):
    pq.write_table(table, folder / "d.parquet")
    return read_any(str(folder / "d.parquet"))


HOLDERS = {
    "nullable": lambda _: with_ids(pd.array(IDS, "Int64")),
    "unsigned": lambda _: with_ids(pd.array(IDS, "UInt64")),
    "pandas with Arrow": lambda _: with_ids(pd.array(IDS, "int64[pyarrow]")),
    "objects": lambda _: with_ids(pd.Series(IDS, dtype=object)),
    "decimals": lambda _: with_ids([i and Decimal(i) for i in IDS]),
    "lists": lambda _: {"y": Y, "x": X, "id": [i or np.nan for i in IDS]},
    "masked": lambda _: {"y": Y, "x": X, "id": np.ma.masked_equal([i or 0 for i in IDS], 0)},
    "Polars": lambda _: pl.DataFrame({"y": Y, "x": X, "id": IDS}),
    "Polars column": lambda _: {"y": Y, "x": X, "id": pl.Series(IDS)},
    "Arrow": lambda _: pa.table({"y": Y, "x": X, "id": IDS}),
    "Arrow column": lambda _: {"y": Y, "x": X, "id": pa.array(IDS)},
    "Parquet": lambda folder: as_parquet(folder, pa.table({"y": Y, "x": X, "id": IDS})),
}


@pytest.fixture(params=HOLDERS)
def long(request, tmp_path):
    return HOLDERS[request.param](tmp_path)


def assert_same_fit(found, expected):
    np.testing.assert_allclose(np.asarray(found.fitted_values), expected.fitted_values, atol=1e-9)


@pytest.mark.parametrize(
    "term",
    [
        "factor(id)",
        "ave(x, id)",
        "as.character(id)",
        "I(id == {2}) + I(id != {3})",
        "I(id > {2}) + I({5} >= id)",
        "I(id %in% c({1}, {4}, NA))",
        'I(id == "{2}")',
        "factor(id, levels = c({2}, {1}, {6}))",
        "I(id - {0})",
        "I(id - min(id, na.rm = TRUE))",
        "I(id == max(id, na.rm = TRUE))",
        "factor(id %% 4) + factor(-id %/% 4)",
        "factor(ifelse(is.na(id), -1, id))",
        "rank(id)",
    ],
)
def test_long_identifiers_fit_as_short_ones_do(long, term):
    found = r.lm("y ~ " + term.format(*range(BASE, BASE + 8)), long)
    assert_same_fit(found, r.lm("y ~ " + term.format(*range(8)), SHORT))


@pytest.mark.parametrize("cluster", ["~ id", "~ I(id %/% 2)", "~ factor(id)"])
def test_long_identifiers_as_clusters(long, cluster):
    found, expected = (r.lm("y ~ x", d, subset="!is.na(id)").vcovCL(cluster) for d in (long, SHORT))
    np.testing.assert_allclose(found, expected)


def test_long_identifiers_in_new_rows(long):
    fit, expected = (r.lm("y ~ factor(id)", d) for d in (long, SHORT))
    assert fit.coef().index[1] == f"factor(id){BASE + 1}"
    new = pd.DataFrame({"id": [BASE + 3, BASE + 1]})
    np.testing.assert_allclose(r.predict(fit, new), r.predict(expected, new - BASE))
    with pytest.raises(RStyleError, match=f"new level '{BASE + 8}'"):
        r.predict(fit, new + 5)


@pytest.mark.parametrize(
    "wanted", ["100000000000000002", "10^17 + 2", "0x16345785D8A0002", "target"]
)
def test_a_long_constant(wanted):
    d, target = with_ids(BASE + np.arange(24) // 3), np.int64(BASE + 2)  # noqa: F841
    assert r.lm("y ~ 1", d, subset=f"id == {wanted}").fitted_values.index.tolist() == [6, 7, 8]


def test_a_long_constant_keeps_its_digits_in_a_label():
    fit = r.lm(f"y ~ I(id == {BASE + 1}) + I(id == {BASE})", with_ids(pd.array(IDS, "Int64")))
    labels = [f"I(id == {BASE + 1})TRUE", "I(id == 1e+17)TRUE"]
    assert r.update(fit, ". ~ . + x").coef().index[1:3].tolist() == labels


def test_comparisons_agree_with_python():
    rng = np.random.default_rng(1)
    ends = [2**53, -(2**53), 2**63 - 4, 4 - 2**63, 0]
    a, b = ([end + int(k) for end in ends for k in rng.integers(-3, 4, 8)] for _ in range(2))
    for operator in ("<", "<=", "==", "!=", ">"):
        found = r.model_frame(f"~ I(a {operator} b)", {"a": a, "b": np.array(b)}).iloc[:, 0]
        test = {
            "<": int.__lt__,
            "<=": int.__le__,
            "==": int.__eq__,
            "!=": int.__ne__,
            ">": int.__gt__,
        }
        assert found.tolist() == list(map(test[operator], a, b))


@pytest.mark.parametrize(
    "term", [f"I(id == {BASE + 2})", "factor(id)", f"I(id %in% c({BASE + 1}, 5))"]
)
def test_identifiers_that_were_already_rounded_are_refused(term):
    with pytest.raises(RStyleError, match="lost their last digits"):
        r.lm(f"y ~ {term}", with_ids((BASE + 3 * np.arange(24)).astype(float)))


def test_long_identifiers_in_partitions():
    parts = dd.from_pandas(with_ids(pd.array(IDS, "Int64")), npartitions=3)
    for term in ("factor(id)", "I(id > {})", "I(id - min(id, na.rm = TRUE))"):
        found, expected = (
            r.lm("y ~ " + term.format(BASE + 2), parts),
            r.lm("y ~ " + term.format(2), SHORT),
        )
        np.testing.assert_allclose(found.coef(), expected.coef())


AMOUNTS = [100000, 150000, 200000] * 8


@pytest.mark.parametrize(
    "v",
    [
        pd.Categorical(AMOUNTS),
        pd.Categorical(np.array(AMOUNTS, float)),
        pd.Categorical(list(map(str, AMOUNTS))),
        list(map(str, AMOUNTS)),
        ["1e+05", "150000", "2e+05"] * 8,
        np.array(AMOUNTS, float),
    ],
)
@pytest.mark.parametrize(
    "condition",
    [
        "v == 100000",
        "100000L == v",
        "v %in% c(1e5, 3)",
        'factor(v) == "100000"',
        "!is.na(factor(v, levels = 100000))",
        "ordered(v, levels = c(100000, 150000, 200000)) <= 100000L",
    ],
)
def test_a_round_number_finds_its_category(v, condition):
    fit = r.lm("y ~ 1", pd.DataFrame({"y": Y, "v": v}), subset=condition)
    assert fit.fitted_values.index.tolist() == list(range(0, 24, 3))


def test_a_round_number_names_a_level_of_new_rows():
    fit = r.lm("y ~ v", pd.DataFrame({"y": Y, "v": pd.Categorical(AMOUNTS)}))
    assert r.predict(fit, pd.DataFrame({"v": [1e5]})).item() == pytest.approx(np.mean(Y[::3]))
    assert str(r.setx(fit, v=1e5)) == str(r.setx(fit, v=100000))


def test_other_spellings_stay_other_categories():
    d = pd.DataFrame({"y": Y, "v": ["01", "1", "1.0"] * 8})
    assert r.nobs(r.lm("y ~ 1", d, subset="v == 1")) == 8


HOURS = np.arange(24) * 24 + (np.arange(24) == 5) * 7


def stays(hours=HOURS, zone=None):
    start = pd.Timestamp("2024-01-01", tz=zone) + pd.to_timedelta(np.arange(len(hours)) % 3, "D")
    stay = pd.to_timedelta(hours, "h")
    return pd.DataFrame(
        {"y": Y[: len(hours)], "h": hours, "stay": stay, "start": start, "end": start + stay}
    )


@pytest.mark.parametrize(
    "formula",
    [
        *("y ~ stay", "stay ~ y", "y ~ log(stay + 1)", "y ~ I(stay / 3600)", "y ~ I(stay > 3)"),
        *("y ~ as.numeric(stay)", "y ~ as.integer(stay)", "y ~ poly(stay, 2)", "y ~ np.sqrt(stay)"),
        *("y ~ I(end - start)", "y ~ as.numeric(end - start)", "y ~ difftime(end, start)"),
        *("y ~ pmin(stay, 3)", "y ~ I(stay^2)", "y ~ I(1 / stay)", "y ~ h + offset(stay)"),
        *("y ~ ifelse(h > 50, stay, 1)", "y ~ I(stay - mean(stay))", "y ~ c(NA, diff(end))"),
        *("y ~ cut(stay, 3)", "y ~ cbind(stay, h)", "y ~ I(stay %in% 1:3)", "y ~ ave(stay, start)"),
    ],
)
def test_a_duration_with_hours_needs_its_unit(formula):
    with pytest.raises(RStyleError, match=r'as.numeric\(.*, units = "hours"\)'):
        r.lm(formula, stays())


def test_the_hint_names_the_duration():
    with pytest.raises(RStyleError, match=r'as.numeric\(end - start, units = "hours"\)'):
        r.lm("y ~ I(end - start)", stays())
    with pytest.raises(RStyleError, match=r'as.numeric\(stay, units = "hours"\)'):
        r.lm("y ~ stay", dd.from_pandas(stays(), npartitions=3))


@pytest.mark.parametrize(
    ("term", "plain"),
    [
        ('as.numeric(stay, units = "hours")', "h"),
        ('as.numeric(stay, units = "min")', "I(h * 60)"),
        ('as.numeric(end - start, units = "weeks")', "I(h / 168)"),
        ('as.numeric(difftime(end, start), units = "days")', "I(h / 24)"),
        ('as.numeric(difftime(end, start, units = "days"), units = "hours")', "h"),
        ('as.numeric(abs(-2 * stay), units = "hours")', "I(2 * h)"),
        ('I(stay >= as.difftime(127, units = "hours"))', "I(h >= 127)"),
        ("I(stay > median(stay))", "I(h > median(h))"),
        ("I(stay / max(stay))", "I(h / max(h))"),
        ("I(stay > 0)", "I(h > 0)"),
    ],
)
def test_a_duration_in_a_named_unit(term, plain):
    found, expected = (r.lm(f"y ~ {each}", stays()) for each in (term, plain))
    np.testing.assert_allclose(found.coef(), expected.coef())
    for new in (stays(np.array([48, 480])), stays(np.array([7, 127]))):
        np.testing.assert_allclose(r.predict(found, new), r.predict(expected, new))


def elapsed(end, start):
    return end - start


@pytest.mark.parametrize("zone", [None, "UTC"])
@pytest.mark.parametrize(
    "term", ["stay", "I(end - start)", "as.numeric(end - start)", "elapsed(end, start)"]
)
def test_whole_days_stay_days_whatever_the_new_rows(term, zone):
    whole, new = stays(np.arange(24) * 24, zone), stays(np.array([7, 49]), zone)
    found, expected = r.lm(f"y ~ {term}", whole), r.lm("y ~ I(h / 24)", whole)
    np.testing.assert_allclose(found.coef(), expected.coef())
    np.testing.assert_allclose(r.predict(found, new), r.predict(expected, new))


def test_hours_in_new_rows_are_not_rounded_on_the_way_through_days():
    fit = r.lm('y ~ 0 + floor(as.numeric(stay, units = "mins"))', stays(np.arange(24) * 24))
    minutes = np.arange(1, 3000)
    found = r.predict(fit, pd.DataFrame({"stay": pd.to_timedelta(minutes, "min")}))
    np.testing.assert_allclose(found, minutes * fit.coef().item())


def test_units_of_plain_numbers_are_refused():
    with pytest.raises(RStyleError, match="units= converts a duration, but this is numeric"):
        r.lm('y ~ as.numeric(h, units = "days")', stays())


@pytest.mark.parametrize(
    ("dtype", "names"),
    [(pl.Categorical, ["gm", "gz"]), (pl.Enum(["m", "é;", "z", "a"]), ["gz", "ga"])],
)
def test_a_polars_category_is_coded_alike_by_every_route(dtype, names, tmp_path):
    d = pl.DataFrame({"y": Y, "g": pl.Series(["z", "a", None, "m"] * 6, dtype=dtype)})
    d.write_parquet(tmp_path / "own.parquet", row_group_size=5)
    routes = [
        d.to_arrow(),
        pq.read_table(io.BytesIO((tmp_path / "own.parquet").read_bytes())),
        read_any(str(tmp_path / "own.parquet")),
        as_parquet(tmp_path, d.to_arrow()),
    ]
    direct = r.lm("y ~ g", d).coef()
    assert direct.index[1:].tolist() == names
    for route in routes:
        assert r.lm("y ~ g", route).coef().to_dict() == pytest.approx(direct.to_dict())


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("I(factor(x) > 2)", r"levels = c\(.*as.numeric\(as.character"),
        ("I(ordered(x) > 9)", "one of its levels: '0', '1'"),
        ("winsorize(x)", "in formulas. Define it"),
        ("lead(x)", "in formulas. Define it"),
        ("colMeans(x)", "in formulas. Define it"),
        ("factr(x)", "Did you mean 'factor'"),
        ("as_numeric(x)", "Did you mean 'as.numeric'"),
        ("x + / id", "Unexpected '/', at"),
        ('format(x, "%Y")', r"given numeric\.$"),
    ],
)
def test_a_hint_suits_the_data(term, message):
    with pytest.raises(RStyleError, match=message):
        r.lm(f"y ~ {term}", SHORT)


def test_another_column_is_not_offered_for_one_that_new_rows_lack():
    fit = r.lm("y ~ income1 + income2", {"y": Y, "income1": X, "income2": np.square(X)})
    with pytest.raises(RStyleError, match=r"'income2', which newdata lacks\. Add it"):
        r.predict(fit, {"income1": [1]})
    with pytest.raises(RStyleError, match="Did you mean 'Income_2'"):
        r.predict(fit, {"income1": [1], "Income_2": [1]})
