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

_SPREADSHEET_ERROR = re.compile(r"#(?:N/A\b|NAME\?|(?:DIV/0|VALUE|REF|NUM|NULL)!)")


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
    if comment_char == "#":
        _refuse_error_as_comment(body, skipped)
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
    ends = rf"(?= *(?:[{between}\n{re.escape(comment)}]|\Z))"

    def opening(mark: str) -> str:
        """At the start of a cell. A pattern is sought far quicker if it begins with a character."""
        return rf"{mark}(?<![^{between}\n]{mark})"

    patterns = [rf"{re.escape(comment)}.*"] * len(comment)
    for k, mark in enumerate(map(re.escape, quotes)):
        # Only the first kind may span lines: two apostrophes must not swallow the rows between.
        plain = rf"[^{mark}\\]" if k == 0 else rf"[^{mark}\\\n]"
        rest = rf"(?:{plain}++|{mark}{mark}|\\{mark}(?!{ends})|\\)*+{mark}{ends}"
        patterns.append(opening(mark) + rest)
        if sep not in ("", " "):
            patterns.append(rf"{opening(' ')} *+{mark}{rest}")
    pieces = re.split(f"({'|'.join(patterns)})", text)
    found, own = pieces[1::2], quotes[:1]
    outline = pieces.copy()
    outline[1::2] = ["" if piece[0] == comment else "x" for piece in found]
    shape = "".join(outline)
    if quotes and re.search(opening(re.escape(own)), shape):
        raise unclosed_quote()
    pieces[1::2] = [
        piece if piece[0] == own and "\\" not in piece else _as_csv(piece, own, comment)
        for piece in found
    ]
    return "".join(pieces), shape


def _as_csv(piece: str, own: str, comment: str) -> str:
    """A quoted cell, between `own` marks and with those inside it doubled. A comment is nothing."""
    if piece[0] == comment:
        return ""
    indent, mark, cell = piece[:-1].partition(piece[-1])
    inner = cell.replace(mark * 2, mark).replace("\\" + mark, mark)
    return indent + own + inner.replace(own, own * 2) + own


def _refuse_error_as_comment(text: str, skip: int) -> None:
    """A row that starts with a spreadsheet's error would be lost as a comment."""
    for error in _SPREADSHEET_ERROR.finditer(text):
        start = text.rfind("\n", 0, error.start()) + 1
        if not text[start : error.start()].strip():
            line = skip + 1 + text.count("\n", 0, start)
            raise RStyleError(
                f"Line {line} starts with '{error[0]}', which would make it a comment. If it is a "
                f"row, pass comment_char='' and na_strings={['NA', error[0]]}; if not, delete it."
            )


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
