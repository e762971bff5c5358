"""`read_excel`: each cell keeps its type, and the sheet follows `read_csv`'s rules."""

import datetime
import io
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rstyle import RStyleError, RStyleWarning, read_csv, read_excel

pytestmark = pytest.mark.filterwarnings("error::rstyle.RStyleWarning")
ROWS = [["Sale Price", "n", "g"], [1.5, 1, "a"], [2.25, 2, "None"], [-4, 3000, "c"]]
CLEAN = read_csv(text="Sale Price,n,g\n1.5,1,a\n2.25,2,None\n-4,3000,c")
DAY = datetime.datetime(2024, 2, 29)


def workbook(*sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in zip("AB", sheets, strict=False):
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return io.BytesIO(saved.getvalue())


def column(cells, **options):
    return read_excel(workbook([["x", "y"], *([cell, 1] for cell in cells)]), **options).x


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {}),
        ([[], [], *([None, *row] for row in ROWS)], {}),
        ([*ROWS[:2], [], [" ", None], *ROWS[2:]], {}),
        ([*ROWS[:3], ["-4", " 3000", " c "]], {}),
        ([list(map(str, row)) for row in ROWS], {}),
        ([["Survey"], [], *ROWS], {"skip": 2}),
        ([["Survey"], *([9, *row, 9] for row in ROWS), ["A note"]], {"range": "A!$B$2:D5"}),
        ([[9, *row] for row in ROWS], {"range": "B:D"}),
        ([[*row, 9] for row in ROWS], {"col_types": ["numeric", "guess", "text", "skip"]}),
        (ROWS[1:], {"col_names": ROWS[0]}),
        ([*ROWS, [], ["Total", 3003]], {"nrows": 3}),
        ([*ROWS, ["Total", 3003]], {"n_max": 3}),
    ],
)
def test_a_sheet_gives_the_text_files_frame(rows, options):
    pd.testing.assert_frame_equal(read_excel(workbook(rows), **options), CLEAN, check_exact=True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01234", "10001"], ["01234", "10001"]),
        (["01234", 10001], ["01234", "10001"]),
        (["+4930", 4930], ["+4930", "4930"]),
        ([str(2**60), None, str(2**60 + 1)], [str(2**60), None, str(2**60 + 1)]),
        (["a", None, "#N/A", "NA", "nan"], ["a", None, None, None, "nan"]),
        ([0.1 + 0.7, None, "#DIV/0!", "NA"], [0.1 + 0.7, None, None, None]),
        ([1, 1e300], [1, 1e300]),
        ([True, None, False], [True, None, False]),
        ([DAY, None, "2024-03-01"], [DAY, None, datetime.datetime(2024, 3, 1)]),
        ([DAY.replace(hour=9), DAY], [DAY.replace(hour=9), DAY]),
        ([datetime.time(9, 30), None], [pd.Timedelta(minutes=570), None]),
        ([datetime.timedelta(hours=49)], [pd.Timedelta(hours=49)]),
    ],
)
def test_cells_keep_their_type(cells, expected):
    assert [None if pd.isna(value) else value for value in column(cells)] == expected


def test_numbers_that_are_all_stored_as_text_stay_text():
    with pytest.warns(RStyleWarning, match="stored as text.*colClasses={'x': 'numeric'}"):
        assert column(["1.1", "1.10"]).tolist() == ["1.1", "1.10"]
    assert column(["1.1", "2"], colClasses={"x": "numeric"}).tolist() == [1.1, 2]
    assert column(["1,1", "2"], dec=",").tolist() == [1.1, 2]


def test_text_among_dates_is_named():
    with pytest.warns(RStyleWarning, match="'1/2/24' among its dates"):
        assert column([DAY, "1/2/24"]).tolist() == ["2024-02-29", "1/2/24"]


@pytest.mark.parametrize("argument", ["na", "na_strings"])
@pytest.mark.parametrize("mark", [-99, "n/a"])
def test_marks_for_missing(argument, mark):
    np.testing.assert_array_equal(column([1.5, mark], **{argument: mark}), [1.5, np.nan])


def test_sheets():
    sheets = [["x"], [1]], [["x"], [2]]
    with pytest.warns(RStyleWarning, match="first sheet of 'A', 'B'"):
        assert read_excel(workbook(*sheets)).x[1] == 1
    assert read_excel(workbook(*sheets), "B").x[1] == read_excel(workbook(*sheets), 2).x[1] == 2


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "empty"),
        ([["Survey"], [], *ROWS], {}, "title.*skip=2"),
        ([*ROWS, [], [-0.25, 3003, "Total"]], {}, "totals.*nrows=3"),
        ([[1, 2], [3, 4]], {}, "header=False"),
        (ROWS, {"sheet": 0}, "number from 1"),
        (ROWS, {"range": "B3"}, "range= must look like"),
        (ROWS, {"range": "F9:G20"}, "no filled cell"),
        (ROWS, {"col_types": "list"}, "col_types="),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(RStyleError, match=message):
        read_excel(workbook(rows), **options)


def test_text_is_sent_to_its_reader():
    with pytest.raises(RStyleError, match="read_csv"):
        read_excel(io.BytesIO(b"y,x\n1,2"))


@pytest.mark.parametrize("number", [2020, 43831.5])
def test_a_plain_number_is_not_taken_for_a_date(number):
    with pytest.raises(RStyleError, match="not formatted as dates"):
        column([DAY, number], col_types=["date", "guess"])


OLD_WORKBOOK = (Path(__file__).parent / "files" / "types.xls").read_bytes()  # written by xlwt


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("padding", [b"", b"\0" * 10])  # which xlrd would remark on
def test_an_xls_file_keeps_its_cells_types_and_is_read_in_silence(padding, capfd):
    d = read_excel(io.BytesIO(OLD_WORKBOOK + padding), "Data")
    assert d.drop(columns="x").to_dict("list") == {
        "zip": ["01234", "Zoë"],
        "n": [1, 2],
        "ok": [True, False],
        "day": [pd.Timestamp("2024-01-15"), pd.Timestamp("2024-02-20 12:00")],
        "time": [pd.Timedelta(hours=6.5), pd.Timedelta(hours=18)],
    }
    np.testing.assert_array_equal(d.x, [1.5, np.nan])
    assert (d.n.dtype, d.ok.dtype) == (np.int64, bool)
    assert capfd.readouterr() == ("", "")


def test_an_empty_sheet_is_named():
    for book, sheet in (io.BytesIO(OLD_WORKBOOK), "Empty"), (workbook(ROWS, []), "B"):
        with pytest.raises(RStyleError, match=f"sheet '{sheet}' is empty"):
            read_excel(book, sheet)
