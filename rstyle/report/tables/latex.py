"""A table as LaTeX floats that need no package, in commands that pandoc also reads."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from rstyle.report.tables.pages import Measure, Page, Paper, entries, paginated, wrapped
from rstyle.report.tables.sheet import Cell, RawLatex, Row, Sheet, raw_latex

# The least that a plain `article` holds, whether of 10, 11 or 12 points.
_PAPERS = (
    Paper("", 32.5, 1.2, 37.5),
    Paper(r"\small", 35.2, 1.0, 40),
    Paper(r"\footnotesize", 38.5, 0.7, 45.5),
    Paper(r"\scriptsize", 41.9, 0.5, 56.5),
)
_RULE, _FILL = r"\hline\noalign{\vskip 0.25em}", r"\hrulefill"
_FLOATS_IN_WAITING = 10  # LaTeX can hold back only so many

# pdfLaTeX has these only in mathematics.
_SYMBOLS = {"−": "-", "|": "|", "×": r"\times", "≤": r"\leq", "≥": r"\geq", "≠": r"\neq"} | {
    letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}
_SYMBOLS |= {letter.upper(): "\\" + _SYMBOLS[letter][1:].title() for letter in "γδθλξπσφψω"}
_MARKS = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # After the end of a row, a bare star or bracket would be read as an option.
    | {mark: "{" + mark + "}" for mark in "*[]"}
    | {mark: f"${command}$" for mark, command in _SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "`": r"\`{}",
        '"': r'\texttt{\string"}',
    }
)


def escaped(text: str) -> str:
    if isinstance(text, RawLatex):
        return text.source
    return re.sub(r"([-'])(?=\1)", r"\1{}", text.translate(_MARKS))  # which would be ligatures


def joined(separator: str, texts: Iterable[str]) -> str:
    """As `str.join`, but what is raw LaTeX stays so."""
    first, *rest = parts = list(texts)
    if not rest:
        return first
    if not any(isinstance(part, RawLatex) for part in parts):
        return separator.join(parts)
    return raw_latex(escaped(separator).join(map(escaped, parts)), separator.join(parts))


def as_latex(sheet: Sheet) -> str:
    """One float, or several if no size of type fits the table on a page."""
    floats = []
    for i, page in enumerate(paginated(sheet, _PAPERS)):
        floats += [r"\clearpage"] * (i > 0 and not i % _FLOATS_IN_WAITING)
        floats.append(_float(page, is_first=not i))
    return "\n\n".join(floats)


def _float(page: Page, is_first: bool) -> str:
    sheet, paper = page.sheet, page.paper
    lines = [r"\begin{table}[htbp]", r"\centering"]
    if not is_first:
        lines.append(rf"{escaped(sheet.title)} (continued)\par\smallskip".lstrip())
    elif sheet.title or sheet.label:
        lines.append(rf"\caption{{{escaped(sheet.title)}}}")
        lines += [rf"\label{{{sheet.label}}}"] * bool(sheet.label) + [r"\smallskip"]
    lines.append(rf"{paper.size}\setlength{{\tabcolsep}}{{{paper.gap / 2:g}em}}")
    alignment = "".join("l" if column.is_text else "r" for column in sheet.columns)
    lines += [rf"\begin{{tabular}}{{{alignment}}}", _RULE, *_heads(page)]
    for block in sheet.blocks:
        lines.append(_RULE)
        if block.heading:
            heading = _boxed(block.heading, paper.width - 2, is_left=True)
            lines.append(rf"\multicolumn{{{len(alignment)}}}{{l}}{{\itshape {heading}}} \\")
        lines += [line for entry in entries(block) for line in _entry(page, entry)]
    lines += [r"\hline", r"\end{tabular}"]
    if sheet.notes:
        lines.append(r"\par\smallskip" + r"\footnotesize" * (paper is not _PAPERS[-1]))
        lines += [rf"{escaped(note)}\par" for note in sheet.notes]
    return "\n".join([*lines, r"\end{table}"])


def _heads(page: Page) -> list[str]:
    lines = []
    if spans := page.sheet.spans:
        cells = (_centred(text, page.width_of(run), "b", len(run)) for text, run in spans)
        # Those of \cline would run together.
        rules = (rf"\multicolumn{{{len(run)}}}{{c}}{{{_FILL * bool(text)}}}" for text, run in spans)
        lines += [" & ".join(cells) + r" \\[-0.6\normalbaselineskip]", " & ".join(rules) + r" \\"]
    heads = (
        _boxed(head, each.width, True, "b") if is_text else _centred(head, each.width, "b")
        for (head, _, is_text), each in zip(page.sheet.columns, page.measures, strict=True)
    )
    return [*lines, " & ".join(heads) + r" \\"]


def _entry(page: Page, rows: Sequence[Row]) -> list[str]:
    """A label of several lines runs on beside the row that follows it."""
    columns = list(zip(page.sheet.columns, page.measures, strict=True))
    label, *others = (
        len(wrapped(cell.text, measure.width)) if not cell.is_number else 1
        for cell, measure in zip(rows[0], page.measures, strict=True)
    )
    skips = [0] * len(rows)
    if len(rows) == 2 and max(others) == 1 < label and not isinstance(rows[0][0].text, RawLatex):
        skips = [1 - label, label - 2]
    return [
        " & ".join(
            _cell(cell, measure, column.is_text)
            for cell, (column, measure) in zip(row, columns, strict=True)
        )
        + (rf" \\[{skip}\normalbaselineskip]" if skip else r" \\")
        for row, skip in zip(rows, skips, strict=True)
    ]


def _cell(cell: Cell, measure: Measure, is_text: bool) -> str:
    if is_text:
        return _boxed(cell.text + cell.hanging if cell.hanging else cell.text, measure.width, True)
    if not cell.is_number:
        return _centred(cell.text, measure.width)
    hanging = rf"\textsuperscript{{{cell.hanging}}}" if "*" in cell.hanging else cell.hanging
    padding = round(measure.padding(cell), 2)
    text = escaped(cell.text.replace("-", "−"))
    return text + hanging + (rf"\hspace*{{{padding:g}em}}" if padding else "")


def _centred(text: str, width: float, position: str = "t", count: int = 1) -> str:
    if not text and count == 1:
        return ""
    return rf"\multicolumn{{{count}}}{{c}}{{{_boxed(text, width, False, position)}}}"


def _boxed(text: str, width: float, is_left: bool, position: str = "t") -> str:
    """The lines are broken here, so that their number is known."""
    lines = wrapped(text, width)
    if len(lines) == 1:
        return escaped(text)
    body = text.source if isinstance(text, RawLatex) else r"{\linebreak}".join(map(escaped, lines))
    setting = r"\raggedright" if is_left else r"\centering"
    # pandoc loses the rest of a table after a \parbox, and any group that follows a bare \strut.
    opening = rf"\begin{{minipage}}[{position}]{{{width:.2f}em}}"
    return rf"{opening}{{\strut}}{body}\strut{setting}\end{{minipage}}"
