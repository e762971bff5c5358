"""`read_table()`: text in columns between spaces, with comments and either kind of quotes."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain, islice, repeat

import numpy as np

from rstyle.core.arguments import public, whole_number
from rstyle.core.errors import RStyleError
from rstyle.io.cells import check_marks
from rstyle.io.delimited import read_csv
from rstyle.io.layout import unclosed_quote
from rstyle.io.sources import Source
from rstyle.io.textfile import Text
from rstyle.labelled import Frame


@public
def read_table(
    file: Source | None = None,
    header: bool | None = None,
    sep: str = "",
    quote: str = "\"'",
    dec: str | None = None,
    *,
    thousands: str | None = None,
    row_names: str | int | None = None,
    col_names: Sequence[str] | None = None,
    na_strings: str | Sequence[str] = "NA",
    colClasses: str | Sequence[str | None] | Mapping[str, str] | None = None,
    nrows: int = -1,
    skip: int | None = None,
    check_names: bool = True,
    fill: bool = False,
    strip_white: bool = True,
    comment_char: str = "#",
    stringsAsFactors: bool = False,
    fileEncoding: str | None = None,
    encoding: str | None = None,
    text: str | None = None,
) -> Frame:
    r"""Read a file whose cells lie between white space, or `sep`, as R's `read.table` does.

    There is a header only if `header` is true, or the first line is one cell short. A short row is
    refused unless `fill` is true. The other arguments are those of `read_csv`.

    >>> read_table(text="city n  # in 1990\n'New York' 7.3\nBoston NA", header=True)
          city   n
    1 New York 7.3
    2   Boston  NA
    """
    if (file is None) == (text is None):
        raise RStyleError("read_table() needs either a file or text=.")
    if not isinstance(sep, str) or not isinstance(quote, str):
        raise RStyleError('sep= and quote= must be text. sep="" is any white space.')
    check_marks(sep=sep, quote=quote[:1], dec=dec, thousands=thousands)
    if not isinstance(comment_char, str) or len(comment_char) > 1:
        raise RStyleError(f'comment_char= must be one character or "", not {comment_char!r}.')
    skipped, nrows = whole_number("skip", skip or 0, 0), whole_number("nrows", nrows)
    source = Text.of(str(text)) if file is None else Text.read(file, fileEncoding or encoding)
    body = source.after(skipped).read().decode()
    body, outline = _plain(body, sep, quote, comment_char)

    if sep:
        widths = [line.count(sep) + 1 if line.strip() else 0 for line in outline.split("\n")]
    else:
        widths = _words_by_line(outline)
    first, second, third = islice(chain(filter(None, widths), repeat(0)), 3)
    has_row_names = header is not False and second == first + 1 and (header or not fill)
    has_row_names = has_row_names and (fill or third != first)  # or else line 2 is too long
    if len(set(widths) - {0}) > 1 and not fill:
        most = None if nrows < 0 else nrows + bool(header or has_row_names)
        _require_full_rows(widths, skipped, has_row_names, most)
    if first == second == 1 and not sep and dec != ",":
        _refuse_other_separator(outline)
    return read_csv(
        None,
        bool(header or has_row_names),
        sep,
        quote[:1],
        dec,
        thousands=thousands,
        row_names=1 if has_row_names and row_names is None and not fill else row_names,
        col_names=col_names,
        na_strings=na_strings,
        colClasses=colClasses,
        nrows=nrows,
        skip=skip,
        check_names=check_names,
        strip_white=strip_white,
        stringsAsFactors=stringsAsFactors,
        text="\n" * skipped + body,
    )


def _plain(text: str, sep: str, quotes: str, comment: str) -> tuple[str, str]:
    """The text without comments, and quoted as CSV is; and its outline, with no quoted text.

    A quotation mark counts only around a whole cell, so that O'Brien is a name.
    """
    if not any(mark in text for mark in quotes + comment):
        return text, text
    between = re.escape(sep) if sep else r" \t"
    starts, ends = rf"(?<![^{between}\n])", rf"(?= *(?:[{between}\n{re.escape(comment)}]|\Z))"
    patterns = [rf"{re.escape(comment)}.*"] * len(comment)
    for k, mark in enumerate(map(re.escape, quotes)):
        # Only the first kind may span lines: two apostrophes must not swallow the rows between.
        plain = rf"[^{mark}\\]" if k == 0 else rf"[^{mark}\\\n]"
        inside = rf"{plain}++|{mark}{mark}|\\{mark}(?!{ends})|\\"
        patterns.append(rf"{starts}{' *+' * bool(sep)}{mark}(?:{inside})*+{mark}{ends}")
    pieces = re.split(f"({'|'.join(patterns)})", text)
    outline = pieces.copy()
    for k in range(1, len(pieces), 2):
        cell = pieces[k].lstrip(" ")
        if cell[0] == comment:
            pieces[k] = outline[k] = ""
            continue
        mark, own, indent = cell[0], quotes[0], pieces[k][: -len(cell)]
        outline[k] = indent + "x"
        if mark != own or "\\" in cell:
            inner = cell[1:-1].replace(mark * 2, mark).replace("\\" + mark, mark)
            pieces[k] = indent + own + inner.replace(own, own * 2) + own
    shape = "".join(outline)
    if quotes and re.search(rf"{starts}{re.escape(quotes[0])}", shape):
        raise unclosed_quote()
    return "".join(pieces), shape


def _words_by_line(text: str) -> list[int]:
    codes = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
    is_space = (codes == ord(" ")) | ((codes >= ord("\t")) & (codes <= ord("\r")))
    is_break = codes == ord("\n")
    is_break_or_start = is_break[1:] | (is_space[:-1] > is_space[1:])
    breaks = np.flatnonzero(is_break[1:][np.flatnonzero(is_break_or_start)])
    return (np.diff(breaks, prepend=-1) - 1).tolist()


def _require_full_rows(widths: list[int], skip: int, has_row_names: bool, most: int | None) -> None:
    """Between spaces an empty cell leaves no trace, and those after it would shift left."""
    rows = [(line, width) for line, width in enumerate(widths, skip + 1) if width][:most]
    rows = rows[has_row_names:]
    for line, width in rows:
        if width != rows[0][1]:
            raise RStyleError(
                f"Line {line} has {width} fields, but line {rows[0][0]} has {rows[0][1]}. Quote "
                "a cell that holds a space, and write NA in an empty one. Otherwise pass sep= for "
                "tabs or another separator, skip= for a title, comment_char='' if # is no comment, "
                "or fill=True if rows only end early."
            )


def _refuse_other_separator(outline: str) -> None:
    lines = outline.split(maxsplit=50)[:50]
    for mark in ";|,":
        if all(mark in line for line in lines):
            raise RStyleError(
                f"Every line is one cell that holds {mark!r}. If that separates the columns, pass "
                f"sep={mark!r}; if there is only one column, pass sep='\\t'."
            )
