"""Stata, SPSS and SAS. `files/make_labelled.R` wrote labelled.*, with R's haven."""

import io
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from rstyle import RStyleError, RStyleWarning, lm, nobs, read_dta, read_sas, read_sav

pytestmark = pytest.mark.filterwarnings("error::rstyle.RStyleWarning")
FILES = Path(__file__).with_name("files")
READERS = {"dta": read_dta, "sav": read_sav, "zsav": read_sav, "sas7bdat": read_sas}
READERS |= {"xpt": read_sas}


@pytest.mark.parametrize("suffix", READERS)
def test_what_haven_wrote(suffix):
    table = READERS[suffix](FILES / f"labelled.{suffix}")
    assert table.index.tolist() == [1, 2, 3, 4]
    np.testing.assert_array_equal(table.income, [1.5, np.nan, 3, 7])
    assert table.town.tolist() == ["Öl", "a", "a", "b"]
    days = pd.to_datetime(["2024-02-29", None, "1959-12-31", "2000-01-01"])
    assert table.day.tolist() == days.tolist()
    assert table.moment[1] == pd.Timestamp("2024-07-01 12:30:15")
    assert table.attrs["variable_labels"] == {"income": "Income, in €"}
    slope = np.polyfit([19782, -3654, 10957], [1.5, 3, 7], 1)[0]
    assert lm("income ~ day", table).coefficients["day"] == pytest.approx(slope)
    table.iloc[0, 0] = 9
    assert table.income[1] == 9


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav"])
def test_a_labelled_missing_code_is_no_level(suffix):
    party = READERS[suffix](FILES / f"labelled.{suffix}").party
    assert party.cat.categories.tolist() == ["Whig", "Tory"]
    assert party.cat.codes.tolist() == [1, 0, -1, 1]
    codes = READERS[suffix](FILES / f"labelled.{suffix}", convert_factors=False).party
    np.testing.assert_array_equal(codes, [2, 1, np.nan, 2])


def written(tmp_path, writer, columns, **options):
    writer(pd.DataFrame(columns), str(tmp_path / "d"), **options)
    return tmp_path / "d"


def test_spss_declares_codes_ranges_and_text_missing(tmp_path):
    path = written(
        tmp_path,
        pyreadstat.write_sav,
        {"age": [30.0, -9, 97, 99], "scale": [1.0, 3, 5, 9], "sex": ["m", "x", "f", "f"]},
        missing_ranges={"age": [{"lo": 97, "hi": 99}, -9], "scale": [9], "sex": ["x"]},
        variable_value_labels={
            "age": {99: "refused"},
            "scale": {1: "never", 5: "always"},
            "sex": {"f": "woman", "m": "man", "x": "unknown"},
        },
    )
    table = read_sav(path)
    np.testing.assert_array_equal(table.age, [30, np.nan, np.nan, np.nan])
    np.testing.assert_array_equal(table.scale, [1, 3, 5, np.nan])
    assert table.sex.cat.categories.tolist() == ["woman", "man"]
    assert table.sex.cat.codes.tolist() == [1, -1, 0, 0]
    assert read_sav(path, convert_factors=False).sex.isna().tolist() == [False, True, False, False]
    assert read_sav(path, user_na=True).age.tolist() == [30, -9, 97, 99]


def test_an_spss_portable_file(tmp_path):
    path = written(tmp_path, pyreadstat.write_por, {"X": [1.5, np.nan]}, column_labels=["Size"])
    table = read_sav(path)
    np.testing.assert_array_equal(table.X, [1.5, np.nan])
    assert table.attrs["variable_labels"] == {"X": "Size"}


@pytest.mark.parametrize("shown", ["%ty", "%th", "%tq", "%tm", "%tw", "%tmCCYY-NN", "%-ty", "%tg"])
def test_statas_periods_stay_numbers(tmp_path, shown):
    columns = {"t": np.arange(2001.0, 2011), "y": np.arange(10.0) ** 2}
    table = read_dta(written(tmp_path, pyreadstat.write_dta, columns, variable_format={"t": shown}))
    assert table.t.tolist() == list(range(2001, 2011))
    assert nobs(lm("y ~ t", table, subset="t > 2005")) == 5


@pytest.mark.parametrize(
    ("kind", "shown", "number", "expected"),
    [
        ("dta", "%tdDD/NN/CCYY", 1, pd.Timestamp("1960-01-02")),
        ("dta", "%-td", 2_936_549, np.datetime64("9999-12-31")),
        ("dta", "%d", -1, pd.Timestamp("1959-12-31")),
        ("dta", "%tc", 1500, pd.Timestamp("1960-01-01 00:00:01.5")),
        ("sav", "MOYR8", 13_197_686_400, pd.Timestamp("2001-01-01")),
        ("sav", "TIME8", 90_000, pd.Timedelta(hours=25)),
        ("sav", "WKDAY3", 2, 2),
        ("xport", "MONYY7.", 31, pd.Timestamp("1960-02-01")),
        ("xport", "E8601DT19.", 60, pd.Timestamp("1960-01-01 00:01")),
        ("xport", "TIME8.", 90_000, pd.Timedelta(hours=25)),
        ("xport", "DOLLAR8.2", 5, 5),
    ],
)
def test_a_display_format_tells_what_a_number_counts(tmp_path, kind, shown, number, expected):
    writer, reader = getattr(pyreadstat, f"write_{kind}"), READERS.get(kind, read_sas)
    path = written(tmp_path, writer, {"t": [float(number)]}, variable_format={"t": shown})
    assert reader(path).t[1] == expected
    assert reader(path, convert_dates=False).t[1] == number


def test_a_date_beyond_the_calendar_is_refused(tmp_path):
    path = written(tmp_path, pyreadstat.write_dta, {"t": [1e15]}, variable_format={"t": "%td"})
    with pytest.raises(RStyleError, match=r"'t'.*convert_dates=False"):
        read_dta(path)


def stata_file(word, version):
    """These bytes are a value, a value label and a variable label."""
    saved, blank = io.BytesIO(), "#" * len(word)
    pd.DataFrame({"_s": [blank], "g": [1]}).to_stata(
        saved,
        write_index=False,
        version=version,
        variable_labels={"_s": blank},
        value_labels={"g": {1: blank}},
    )
    return io.BytesIO(saved.getvalue().replace(blank.encode(), word))


def words(table):
    return {table.X_s[1], table.g[1], table.attrs["variable_labels"]["X_s"]}


@pytest.mark.parametrize("version", [114, 117, 118])
def test_statas_encodings(version):
    assert words(read_dta(stata_file("Łódź".encode(), version))) == {"Łódź"}
    polish = stata_file("Łódź".encode("cp1250"), version)
    assert words(read_dta(polish, encoding="cp1250")) == {"Łódź"}
    with pytest.warns(RStyleWarning, match="Windows-1252, which gives 'Côte’s'"):
        assert words(read_dta(stata_file("Côte’s".encode("cp1252"), version))) == {"Côte’s"}
    with pytest.raises(RStyleError, match="as utf-8"):
        read_dta(stata_file(b"C\xf4te", version), encoding="utf-8")


def test_a_character_that_stata_cut_does_not_spoil_the_others():
    assert words(read_dta(stata_file("Łódź".encode()[:-1], 118))) == {"Łód"}


@pytest.mark.parametrize("suffix", ["sav", "sas7bdat", "xpt"])
def test_an_encoding_that_the_file_does_not_name(suffix):
    content = (FILES / f"labelled.{suffix}").read_bytes()
    content = content.replace("Öl".encode(), b"\xd6le").replace("€".encode(), b"EUR")
    with pytest.raises(RStyleError, match="encoding="):
        READERS[suffix](io.BytesIO(content))
    for encoding in ("cp1252", "latin-1"):
        assert READERS[suffix](io.BytesIO(content), encoding=encoding).town[1] == "Öle"


def test_a_sas_catalog_gives_the_value_labels(tmp_path, monkeypatch):
    # No free program writes a catalog, so its parser's answer is supplied.
    about = SimpleNamespace(value_labels={"Party": {2.0: "Tory", 1.0: "Whig", "A": "refused"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *given, **options: ({}, about))
    columns = {"p": [2.0, 1], "q": [2.0, 1]}
    path = written(tmp_path, pyreadstat.write_xport, columns, variable_format={"p": "PARTY8."})
    table = read_sas(path, io.BytesIO(b"catalog"))
    assert table.p.cat.categories.tolist() == ["Whig", "Tory"]
    assert (table.p.tolist(), table.q.tolist()) == (["Tory", "Whig"], [2, 1])


@pytest.mark.parametrize("suffix", READERS)
def test_the_wrong_or_a_damaged_file_is_refused(suffix):
    reader, other = READERS[suffix], "sav" if suffix == "dta" else "dta"
    with pytest.raises(RStyleError, match=f"Open it with read_{other}"):
        reader(FILES / f"labelled.{other}")
    with pytest.raises(RStyleError, match="Cannot read it as"):
        reader(io.BytesIO((FILES / f"labelled.{suffix}").read_bytes()[:300]))


def test_a_transport_file_that_lost_its_last_rows_is_refused():
    with pytest.raises(RStyleError, match="cut short"):
        read_sas(io.BytesIO((FILES / "labelled.xpt").read_bytes()[:-100]))


def test_a_copy_has_its_own_variable_labels():
    table = read_dta(FILES / "labelled.dta")
    table.copy().attrs["variable_labels"].clear()
    assert list(table.attrs["variable_labels"]) == ["income"]


def test_a_variable_without_a_name_is_damage():
    content = bytearray((FILES / "labelled.sav").read_bytes())
    content[200] = 0  # where the first variable's name starts
    with pytest.raises(RStyleError, match="damaged"):
        read_sav(io.BytesIO(content))
