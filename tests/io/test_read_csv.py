"""`read_csv`: files as people save them give the clean file's frame, or a message."""

import gzip
import http.server
import io
import threading

import numpy as np
import pandas as pd
import pytest

from rstyle import RStyleError, RStyleWarning, read_csv

CLEAN = "y,n,g\n1.5,1,a\n2.25,2,None\n-4,3000,c\n"
EXPECTED = pd.DataFrame(
    {"y": [1.5, 2.25, -4], "n": [1, 2, 3000], "g": ["a", "None", "c"]}, [1, 2, 3]
)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_same(table, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(table), expected, check_exact=True)


SAME_TABLE = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "rows of empty cells": ",,\n" + CLEAN.replace("\n", "\n,,\n , ,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n "),
    "no-break spaces": CLEAN.replace(",", "\xa0,"),
    "quotes": '"y","n","g"\n"1.5", "1","a"\n"2.25", "2","None"\n"-4", "3000","c"\n',
    "full-width digits": CLEAN.replace("2.25", "２．２５"),
    "spaces between thousands": EUROPEAN.replace("3000", "3\u202f000"),
    "minus sign": CLEAN.replace("-", "−"),
    "empty columns": ",,y,n,g,\n,,1.5,1,a,\n,,2.25,2,None,\n,,-4,3000,c,\n",
    "separator after each row": "y,n,g\n1.5,1,a,\n2.25,2,None,\n-4,3000,c,\n",
    "write.csv": '"","y","n","g"\n"1",1.5,1,"a"\n"2",2.25,2,"None"\n"3",-4,3000,"c"\n',
    "write.table": "y\tn\tg\n1\t1.5\t1\ta\n2\t2.25\t2\tNone\n3\t-4\t3000\tc\n",
}


@pytest.mark.parametrize("variant", SAME_TABLE)
def test_saved_variants_give_the_clean_table(variant):
    assert_same(read_csv(io.BytesIO(SAME_TABLE[variant].encode())), EXPECTED)


@pytest.mark.parametrize(
    ("content", "message", "way_out"),
    [
        ("Survey\n\n" + CLEAN, "title.*skip=2", {"skip": 2}),
        ("Survey,,\nYear,2020,\n" + CLEAN, "title.*skip=2", {"skip": 2}),
        ("Survey, 2020\n" + CLEAN, "title.*skip=1", {"skip": 1}),
        ("Survey\n" + EUROPEAN, "skip=", {"skip": 1}),
        ("Survey; 2020\n" + CLEAN, "skip=", {"skip": 1}),
        ("sep=;\n" + EUROPEAN, "skip=", {"skip": 1}),
        (CLEAN.replace(",", "  "), "sep=''", {"sep": ""}),
        (CLEAN.encode("utf-16-le"), "encoding=", {"encoding": "utf-16-le"}),
        (EUROPEAN.replace("3000", "3.000"), "thousands=", {"thousands": "."}),
    ],
)
def test_an_ambiguous_file_names_the_argument_that_reads_it(content, message, way_out):
    content = content.encode() if isinstance(content, str) else content
    with pytest.raises(RStyleError, match=message):
        read_csv(io.BytesIO(content))
    assert_same(read_csv(io.BytesIO(content), **way_out), EXPECTED)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        (CLEAN, {"skip": 9}, "empty after skip=9"),
        ("y;x\n1,234;1\n999;2", {}, "thousands=','"),
        ("y,x\n1,1,234\n2,2,500", {}, "row_names=1"),
        ("y;x\n1.234;1\n2.500;2", {}, "dec="),
        ("y;x\n1,5;1.5", {}, "dec="),
        ("Weight, kg;x\n1,5;1\n2,5;2", {}, "sep=';'"),
        ("y\n1,5\n2,5", {}, "Line 2 has 2 fields"),
        ("y,x\n1,2\n1,234,5\n3,4", {}, "Line 3 has 3 fields"),
        ("y,x\n" + "1,2\n" * 200 + "1,234,5", {}, "Line 202 has 3 fields"),
        ('y,g\n1,"a\n2,b', {}, "never closed"),
        ('y,g\n1,"a\n' + "2,b\n" * 50_000, {}, "never closed"),
        (CLEAN, {"sep": ";;"}, "sep="),
        (CLEAN, {"header": 0}, "header="),
        (CLEAN, {"dec": ".", "thousands": "."}, "both"),
        (CLEAN, {"encoding": "nonesuch"}, "encoding="),
        (CLEAN, {"col_names": ["a"]}, "3 columns"),
        (CLEAN, {"row_names": "gg"}, "Did you mean 'g'"),
        ("g,y\na,1\na,2", {"row_names": 1}, "repeats"),
        (CLEAN, {"colClasses": {"g": "numeric"}}, "'a'.*na_strings="),
        (CLEAN, {"colClasses": {"y": "integer"}}, "'1.5'"),
        (CLEAN, {"colClasses": {"g": "Date"}}, "dates"),
        (CLEAN, {"index_col": 0}, "no argument 'index_col'"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_refusals(text, options, message):
    with pytest.raises(RStyleError, match=message):
        read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("rows_before", [0, 300])
@pytest.mark.parametrize("stray", ["n/a", ".", "1,234", "None", "1_000", "TRUE"])
def test_a_stray_cell_leaves_every_cell_as_written(stray, rows_before):
    text = "y,x\n" + "1,007\n" * rows_before + f'2,"{stray}"\n3,\n4,NA\n5,1.50\n'
    assert read_csv(text=text).x.fillna("?").tolist() == ["007"] * rows_before + [
        stray,
        "",
        "?",
        "1.50",
    ]
    assert read_csv(text=text, na_strings=stray).x.iloc[-1] == 1.5


def test_a_row_of_missing_values_is_not_a_blank_row():
    assert_same(
        read_csv(text="a,b\n1,2\nNA,NA\n,\n3"),
        pd.DataFrame({"a": [1, None, 3], "b": [2, None, None]}, [1, 2, 3]),
    )


def test_an_accent_is_the_same_however_it_is_stored():
    assert read_csv(text="cafe\u0301\nOrle\u0301ans\nOrléans")["café"].tolist() == ["Orléans"] * 2


@pytest.mark.parametrize("text", [CLEAN, "y,n,g\n1,2,TRUE\n3,4,FALSE"])
def test_the_frame_can_be_edited(text):
    table = read_csv(text=text)
    table.iloc[0] = table.iloc[1]
    assert table.iloc[0].tolist() == table.iloc[1].tolist()


def test_types():
    table = read_csv(text=f"a,b,c,d,e,f\nT,TRUE,F,{10**25},Inf,\nF,NA,F,1,NaN,\n")
    assert [str(table[name].dtype) for name in "abdef"] == ["bool", "boolean"] + ["float64"] * 3
    assert table.c.tolist() == ["F", "F"]
    assert table.d[1] == 1e25


def test_classes():
    classes = {"zip": "character", "k": "factor", "x y": "numeric", "day": "Date", "z": "NULL"}
    table = read_csv(text="zip,k,x y,day,z\n007,2,1,2024-02-29,1\n010,10,2,,1", colClasses=classes)
    assert list(table) == ["zip", "k", "x.y", "day"]
    assert table.zip.tolist() == ["007", "010"]
    assert table.k.cat.categories.tolist() == ["10", "2"]
    assert table["x.y"].dtype == "float64"
    assert table.day.tolist() == [pd.Timestamp(2024, 2, 29), pd.NaT]


def test_row_names():
    text = '"","y"\n"Fiat",1\n"Volvo",2'
    assert read_csv(text=text).y.to_dict() == {"Fiat": 1, "Volvo": 2}
    assert read_csv(text=text, row_names=False).X.to_dict() == {1: "Fiat", 2: "Volvo"}
    assert read_csv(text=CLEAN, row_names="g").n.to_dict() == {"a": 1, "None": 2, "c": 3000}
    with pytest.warns(RStyleWarning, match="kept as 'X'"):
        assert read_csv(text=",y\n0,1\n0,2").X.tolist() == [0, 0]


def test_header_options():
    assert list(read_csv(text="1,2\n3,4", header=False)) == ["V1", "V2"]
    assert read_csv(text="1,2\n3,4", header=False, col_names=["a", "b"]).b.tolist() == [2, 4]
    assert list(read_csv(text="a b,a b\n1,2", check_names=False)) == ["a b", "a b"]
    assert read_csv(text="a,b\n").shape == (0, 2)
    assert_same(read_csv(text=CLEAN + "a note, with, many, commas", nrows=2), EXPECTED[:2])
    with pytest.raises(RStyleError, match="header=False"):
        read_csv(text="1,2\n3,4")
    assert list(read_csv(text="2019,2020\n3,4", header=True)) == ["X2019", "X2020"]


def test_quoted_text_is_kept():
    table = read_csv(text='y,"two\nlines"\n1,"a, ""b""\n\nc"\n2," d "', strip_white=False)
    assert table["two.lines"].tolist() == ['a, "b"\n\nc', " d "]


@pytest.mark.parametrize("ending", ["", ",,\n"], ids=["by pandas", "from text"])
def test_doubles_come_back_exactly(ending):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(500, 3)) * 10.0 ** rng.integers(-300, 300, size=(500, 3))
    text = "a,b,c\n" + "".join(",".join(map(repr, row)) + "\n" for row in values.tolist()) + ending
    np.testing.assert_array_equal(read_csv(text=text), values)


def test_paths(tmp_path):
    (tmp_path / "survey.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert_same(read_csv(tmp_path / "survey.csv.gz"), EXPECTED)
    with pytest.raises(RStyleError, match=r"no file 'survey.csv'.*Did you mean 'survey.csv.gz'"):
        read_csv(tmp_path / "survey.csv")
    with pytest.raises(RStyleError, match="Cannot read"):
        read_csv(tmp_path)


def test_urls(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "d.csv").write_text(CLEAN)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            assert_same(read_csv(f"http://127.0.0.1:{server.server_port}/d.csv?raw=1"), EXPECTED)
            with pytest.raises(RStyleError, match="404"):
                read_csv(f"http://127.0.0.1:{server.server_port}/other.csv")
        finally:
            server.shutdown()


@pytest.mark.parametrize("sep", [";", "\t"])
def test_the_first_decimal_comma_may_come_late(sep):
    table = read_csv(text=("y;x\n" + "0;4\n" * 200 + "1,5;2\n").replace(";", sep))
    assert table["y"].tolist() == [0] * 200 + [1.5]


@pytest.mark.parametrize("twin", ["prof", "Prof.", "Ｐｒｏｆ"])
def test_two_spellings_of_a_category_are_named(twin):
    text = f"y,g\n1,Prof\n2,{twin}\n3,a\n4,A"
    with pytest.warns(RStyleWarning, match=f"'Prof' and '{twin}'"):
        assert read_csv(text=text).g.nunique() == 4
    assert read_csv(text=text, colClasses={"g": "character"}).g[2] == twin
