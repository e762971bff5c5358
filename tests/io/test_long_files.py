"""A long file is parsed in pieces, and must read, or be refused, as if it were parsed whole."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from rstyle import RStyleError, read_csv
from rstyle.io import textfile

LATE_ROWS = [
    "1.5,a,TRUE",
    "NA,NA,NA",
    "TRUE,a,1",
    "word,a,T",
    '1,"two\nlines,\n\n3,4,5\nand more",T',
    '1,5" nail,T\n2,"a\n3,b,T\n4,c,T\n5,d,T\n",T',
    '1, "after, a space",T',
    "9007199254740993,a,T\n,a,T",
    "18446744073709551615,a,T",
    ",,",
    "\n" * 70,
    "1",
    "1,a,T,extra",
    "0,1,a,T\n1,1,a,T",
    ",,,,",
    '1,"never closed,T',
]


def outcome(text):
    try:
        return read_csv(text=text)
    except RStyleError as error:
        return str(error)


@pytest.mark.parametrize("late", LATE_ROWS)
@pytest.mark.parametrize("piece", [90, 431])
def test_pieces_read_as_the_whole(late, piece, monkeypatch):
    rows = ["1,ab,T\n"] * 62  # so the longer piece ends just before the late rows
    text = "".join(["n,word,truth\n", *rows, late, "\n", *rows[:20]])
    whole = outcome(text)
    monkeypatch.setattr(textfile, "_PIECE_BYTES", piece)
    monkeypatch.setattr(textfile, "_BYTES_A_COLUMN", 0)
    if isinstance(whole, str):
        assert outcome(text) == whole
    else:
        assert_frame_equal(outcome(text), whole)


def test_a_piece_of_logical_values_does_not_become_numbers(monkeypatch):
    monkeypatch.setattr(textfile, "_PIECE_BYTES", 119)
    monkeypatch.setattr(textfile, "_BYTES_A_COLUMN", 0)
    assert read_csv(text="x\n" + "2\n" * 60 + "TRUE\n").x.iloc[-1] == "TRUE"


@pytest.mark.parametrize("blank", [",,", ",,,"])
def test_a_long_row_of_empty_cells_does_not_shift_the_columns(blank):
    with pytest.raises(RStyleError, match=f"Line 3 has {len(blank) + 1} fields"):
        read_csv(text=f"a,b\n\n{blank}\n1,2\n3,4\n")


def test_rows_of_empty_cells_at_the_end_leave_the_last_row_whole():
    d = read_csv(text="n,word,x\n1,a,2.5\n2,,\n,,\n , ,,,\n")
    assert d.n.dtype == np.int64
    assert d.word.tolist() == ["a", ""]


@pytest.mark.parametrize("sep", [",", ""])
def test_a_long_row_is_refused_by_its_line_after_cells_that_span_lines(sep):
    text = "a,b\n" + '"x\ny",1\n\n' * 60 + "z,2,3\n"
    with pytest.raises(RStyleError, match="Line 182 has 3 fields, where the table has 2"):
        read_csv(text=text.replace(",", sep or " "), sep=sep)


@pytest.mark.parametrize("last", ["0,1,a,T", "\ufeff2,a,T", ",,,,\n1,a,T"])
def test_the_first_row_of_a_piece_is_like_any_other(last, monkeypatch):
    text = "n,word,truth\n" + "1,ab,T\n" * 62 + last
    whole = outcome(text)
    monkeypatch.setattr(textfile, "_PIECE_BYTES", 431)
    monkeypatch.setattr(textfile, "_BYTES_A_COLUMN", 0)
    assert repr(outcome(text)) == repr(whole)
