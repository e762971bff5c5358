"""Encodings, archives, decimal marks, totals and long integers in delimited text."""

import bz2
import csv
import gzip
import io
import lzma
import pickle
import re
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rstyle import RStyleError, RStyleWarning, data, lm, read_csv, read_table
from rstyle.io import archives

pytestmark = pytest.mark.filterwarnings("error::rstyle.RStyleWarning")
FILES = Path(__file__).with_name("files")
PLACES = "place,votes\nBenin,12\nCôte d’Ivoire,15\n"


def read(content, **options):
    return read_csv(io.BytesIO(content), **options)


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("sep", [",", "\t"])
def test_unicode_with_a_byte_order_mark_needs_no_argument(encoding, sep):
    table = read(("\ufeff" + PLACES.replace(",", sep).replace("\n", "\r\n")).encode(encoding))
    assert table.to_dict("list") == {"place": ["Benin", "Côte d’Ivoire"], "votes": [12, 15]}


@pytest.mark.parametrize("rows_before", [0, 5000])
def test_windows_1252_is_read_and_named(rows_before):
    content = PLACES.replace("Benin,12\n", "Benin,12\n" * rows_before).encode("cp1252")
    with pytest.warns(RStyleWarning, match="Windows-1252, which gives 'Côte'.*encoding='cp1252'"):
        assert read(content).place.iloc[-1] == "Côte d’Ivoire"
    assert read(content, encoding="cp1252").place.iloc[-1] == "Côte d’Ivoire"


def test_another_encoding_shows_in_the_warning():
    content = "city,n\nŁódź,1\n".encode("cp1250")
    with pytest.warns(RStyleWarning, match="'£ódŸ'.*encoding=.*cp1250"):
        read(content)
    assert read(content, encoding="cp1250").city[1] == "Łódź"


@pytest.mark.parametrize(
    ("encoding", "letters"),
    [("utf-8", "éÃ©±§µ€™日本語Ж😀x"), ("utf-16", "éÃ©±§日本語Ж😀x"), ("cp1252", "éñü±§µ€™½x")],
)
def test_text_that_looks_like_no_language_keeps_its_letters(encoding, letters):
    rng = np.random.default_rng(1)
    for size in range(1, 25):
        word = "é" + "x".join(rng.choice(list(letters), size))
        with warnings.catch_warnings(action="ignore" if encoding == "cp1252" else "error"):
            assert read(f"g,y\n{word},1\n".encode(encoding)).g[1] == word


def test_a_file_opened_as_text_is_not_decoded_twice():
    assert read_csv(io.StringIO(PLACES), encoding="cp1252").place[2] == "Côte d’Ivoire"


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda content: zipped({"d.csv": content}),
        lambda content: zipped({"d/": "", "d/d.csv": content, "__MACOSX/d/._d.csv": "\0"}),
    ],
)
def test_an_archive_is_known_by_its_content(pack):
    assert read(pack(PLACES.encode())).votes.tolist() == [12, 15]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"d.csv": content})])
def test_an_archive_that_grows_beyond_reason_is_refused(pack, monkeypatch):
    monkeypatch.setattr(archives, "MOST_BYTES", 2**20)
    with pytest.raises(RStyleError, match="unpacks to over 1 MB"):
        read(pack(b"y\n" + b"1\n" * 2**20))


def saved(method):
    content = io.BytesIO()
    getattr(data("cars"), method)(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: saved("to_excel"), r"Excel workbook.*read_excel\(\)"),
        (lambda: saved("to_stata"), r"Stata file.*read_dta\(\)"),
        (lambda: saved("to_parquet"), r"Parquet file.*pyarrow\.parquet\.read_table"),
        (lambda: (FILES / "kinds.rds").read_bytes(), r"read_rds\(\)"),
        (lambda: (FILES / "workspace.RData").read_bytes(), r"load\(\)"),
        (lambda: (FILES / "labelled.sav").read_bytes(), r"SPSS file.*read_sav\(\)"),
        (lambda: (FILES / "labelled.sas7bdat").read_bytes(), r"SAS file.*read_sas\(\)"),
        (lambda: pickle.dumps([1]), "pickle"),
        (lambda: b"%PDF-1.7\n1 0 obj", "PDF"),
        (lambda: b"\n<!DOCTYPE html>\n<html>", "web page"),
        (lambda: zipped({"a.csv": "x", "b.csv": "y"}), "2 files: 'a.csv', 'b.csv'"),
        (lambda: zipped({}), "archive is empty"),
        (lambda: zipped({"a.csv": PLACES})[:-30], "not a zip file"),
        (lambda: b"y,x\n1,\0\0\0", "Line 2 has a zero byte"),
        (lambda: b"\xe9\1\0\2", "Line 1 has a zero byte"),  # and no warning of Windows-1252
        (lambda: b"\x93NUMPY\1\0", "NumPy array"),
        (lambda: b'[\n {"y": 1, "x": 2}\n]', "JSON"),
        (lambda: b'<?xml version="1.0"?>\n<Workbook/>', "XML"),
        (lambda: bytes(range(1, 256)), "not UTF-8, UTF-16 or Windows-1252"),
    ],
)
def test_what_is_not_text_is_named(content, message):
    with pytest.raises(RStyleError, match=message):
        read(content())


@pytest.mark.parametrize("cell", ["word " * 60_000 + ".", "a line,\n" * 30_000 + "."], ids=len)
def test_a_long_cell_is_read(cell):
    limit = csv.field_size_limit()
    assert read_csv(text=f'y,note\n1,"{cell}"\n2,b\n').note.tolist() == [cell, "b"]
    assert csv.field_size_limit() == limit


def test_a_quote_left_open_in_the_header_is_refused():
    with pytest.raises(RStyleError, match="never closed"):
        read_csv(text='y,"x\n1,2\n3,4\n')


def outcome(rows, sep):
    try:
        table = read_csv(text="\n".join(["a;b", *rows]).replace(";", sep))
    except RStyleError as error:
        return str(error)
    return sorted(map(tuple, table.astype(str).fillna("nan").to_numpy().tolist()))


@pytest.mark.parametrize("sep", [";", "\t"])
def test_where_a_number_stands_does_not_change_how_it_is_read(sep):
    rng = np.random.default_rng(2)
    cells = ["7", "1.250", "1,250", "2,5", "2.5", "12.000", "0.125", "1.234,5", ""]
    for _ in range(60):
        odd, plain = [";".join(rng.choice(cells, 2)) for _ in range(2)], ["1;1"] * 60
        early = outcome(odd + plain, sep)
        assert outcome(plain + odd, sep) == early, odd
        assert outcome(odd[:1] + plain + odd[1:], sep) == early, odd


@pytest.mark.parametrize("last", ["1.250;2,5", "1.250;2", "1.000;2"])
def test_thousands_that_come_late_are_not_taken_for_decimals(last):
    text = "price;weight\n" + "900;1\n" * 60 + last
    with pytest.raises(RStyleError, match=r"thousands='\.'"):
        read_csv(text=text)
    assert read_csv(text=text, thousands=".").price.iloc[-1] == int(last[:5].replace(".", ""))


def test_a_late_number_settles_early_doubt():
    assert read_csv(text="y;x\n" + "1,250;1\n" * 60 + "0,5;1").y[1] == 1.25


def test_text_does_not_decide_the_decimal_mark():
    assert read_csv(text="y;v\n1,5;2.1\n2;beta\n3;gamma").y[1] == 1.5
    assert read_csv(text="y;v\n1,5;2.1\n2;2.2", colClasses={"v": "character"}).y[1] == 1.5


def test_thousands_are_not_offered_for_a_decimal_point():
    with pytest.raises(RStyleError, match="Mend the file") as refusal:
        read_csv(text="y;x\n1,5;1\n2.5;2", dec=",")
    assert "thousands=" not in str(refusal.value)


@pytest.mark.parametrize(("cell", "kind"), [("1.5", "integer"), ('"1,234"', "numeric")])
def test_a_number_is_not_offered_as_a_mark_for_missing(cell, kind):
    with pytest.raises(RStyleError, match=f"cannot be {kind}") as refusal:
        read_csv(text=f"y,x\n{cell},1", colClasses={"y": kind})
    assert "na_strings" not in str(refusal.value)


CASES = "name,income,score\nAnn,41,3\nBo,52,5\nCy,38,2\nDi,67,9\n"


@pytest.mark.parametrize(
    "ending",
    [
        "Total,198,19",
        "TOTAL:,198,4.75",
        "Grand Total,199,",
        "Summe,198,19",
        "State total,199,19.1",
        "Everyone,198,19",
        ",198,19",
        ",198,",
        "Average,49.5,4.8",
        ",,\n\nTotal,198,19\n,,",
        "Total,198,19\nMean,49.5,4.75",
        "Total,198,19\nSource: a survey,,",
    ],
)
@pytest.mark.parametrize("between", ["\n", "\n,,\n"])
def test_a_row_of_totals_is_refused_with_the_nrows_that_omits_it(ending, between):
    text = CASES.replace("\n", between) + ending
    with pytest.raises(RStyleError, match=r"Row 5 .*totals.*nrows=4 to stop") as refusal:
        read_csv(text=text)
    pd.testing.assert_frame_equal(read_csv(text=text, nrows=4), read_csv(text=CASES))
    every = int(re.findall(r"nrows=(\d+)", str(refusal.value))[-1])
    assert len(read_csv(text=text, nrows=every)) == every > 4


@pytest.mark.parametrize(
    "text", ["year,n\n2001,4\n2002,\n2003,5\nTotal,9", '"",n\na,4\nb,0\nc,5\nTotal,9']
)
def test_totals_are_found_under_numbers_and_row_names(text):
    with pytest.raises(RStyleError, match="nrows=3"):
        read_csv(text=text)


@pytest.mark.parametrize(
    "text",
    [
        CASES + "Ed,198,4",
        CASES + "Total Recall,45,4",
        "a,b\n-1,-1\n1,-1\n-1,1\n1,1\n0,0",
        "a,b\n1,1\n2,2\n3,3",
        "a,b\n1,1\n-1,1\n1,-1\n1,1",
        "sex,n\nf,1\nm,2\nTotal,3\nf,4\nm,5\nTotal,9",
        "health,year\npoor,2001\naverage,2002\ngood,2003\naverage,2004",
        "sector,year,pay\nMining,2001,9\nRetail,2002,4\nBanks,2003,8\nMedia,2004,5",
        "dose\n" + "\n".join(str(2**k) for k in range(14)),
    ],
)
def test_a_case_is_not_taken_for_totals(text):
    assert len(read_csv(text=text)) == text.count("\n")


@pytest.mark.parametrize("rounding", [0, 1])
def test_a_long_table_needs_only_one_sum(rounding):
    rows = "".join(f"s{k},{40 + k},0.{k},{k % 3}\n" for k in range(12))
    with pytest.raises(RStyleError, match=r"'people' is the sum.*nrows=12 to stop"):
        read_csv(text=f"state,people,rate,zone\n{rows}Nation,{546 + rounding},0.4,1")


@pytest.mark.parametrize("blank", ["", ",\n"])
def test_a_missing_code_is_known_by_its_value(blank):
    found = read_csv(text=f"x,g\n-99.0,-99.0\n{blank}-99,a\n4,b", na_strings="-99")
    assert (found.x.isna().tolist(), found.g[1]) == ([True, True, False], "-99.0")


@pytest.mark.parametrize("codes", [["0"], ["0", "1"]])
def test_a_code_of_zero_leaves_other_columns_as_integers(codes):
    found = read_csv(text="id,x\n2,5\n3,0", na_strings=codes)
    assert (found.id.dtype, found.x.isna().tolist()) == (np.int64, [False, True])


def test_a_cell_that_is_no_date_is_named():
    with pytest.raises(RStyleError, match=r"it has '31/12/2024'\. They must"):
        read_csv(text="day,y\n2024-01-02,1\nNA,2\n31/12/2024,3", colClasses={"day": "Date"})


def test_a_total_that_does_not_add_up_is_kept_and_named():
    with pytest.warns(RStyleWarning, match="'Total'.*nrows=4"):
        assert len(read_csv(text=CASES + "Total,45,4")) == 5


@pytest.mark.parametrize("gap", ["", "NA", "NaN"])
@pytest.mark.parametrize("rows_before", [0, 100])
@pytest.mark.parametrize(
    ("first", "dtype"), [(2**53, "Int64"), (-(2**62), "Int64"), (2**63, "UInt64")]
)
def test_long_integers_with_a_gap_keep_their_digits(first, dtype, rows_before, gap):
    text = "id,y\n" + "5,1\n" * rows_before + f"{first},1\n{gap},1\n{first + 1},1\n"
    for options in ({}, {"colClasses": {"id": "integer"}}):
        ids = read_csv(text=text, **options).id
        assert (ids.dtype, ids.tolist()[-3:]) == (dtype, [first, pd.NA, first + 1])


def test_integers_past_64_bits_are_text():
    text = f"id,y\n{10**20 + 1},1\n,1\n{10**20 + 2},1\n"
    assert read_csv(text=text).id.dropna().tolist() == [str(10**20 + 1), str(10**20 + 2)]
    assert read_csv(text=text, colClasses="numeric").id[1] == 1e20


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?"])
def test_a_row_that_starts_with_a_spreadsheets_error_is_no_comment(error):
    text = f"x y\n1 2\n{error} 3\n4 5\n"
    with pytest.raises(RStyleError, match=re.escape(f"Line 3 starts with '{error}'")):
        read_table(text=text, header=True)
    d = read_table(text=text, header=True, comment_char="", na_strings=["NA", error])
    assert d.y.tolist() == [2, 3, 5]
    assert read_table(text=f"x y\n# {error} is none\n1 2 {error}\n", header=True).y.tolist() == [2]


@pytest.mark.parametrize("step", [1, 0.25])
def test_a_row_of_units_that_the_fit_drops_does_not_make_a_factor_of_numbers(step):
    rows = "".join(f"{i % 5},{i * step}\n" for i in range(14))
    with pytest.raises(RStyleError, match="is text because of 'kg'"):
        lm("y ~ x", read_csv(text="y,x\n,kg\n" + rows))


def test_a_few_codes_stay_a_factor_when_the_rows_with_a_word_are_dropped():
    rows = "".join(f"{i % 5},{i % 3}\n" for i in range(14))
    fit = lm("y ~ x", read_csv(text="y,x\n,n/a\n" + rows))
    assert list(fit.coef().index) == ["(Intercept)", "x1", "x2"]
