"""One table of estimates as text, Markdown, HTML or LaTeX. What users wrote stays text in each."""

import html
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rstyle.printing.text import display_width, justify


class Cell(NamedTuple):
    """Stars or a closing bracket hang to the right of the text, so that digits line up."""

    text: str = ""
    hanging: str = ""
    is_number: bool = False


Row = Sequence[Cell]


class Sheet(NamedTuple):
    """The first cell of each row is its label."""

    title: str | None
    heading: Row
    estimates: Sequence[Row]
    statistics: Sequence[Row]
    notes: Sequence[str]

    @property
    def rows(self) -> list[Row]:
        return [self.heading, *self.estimates, *self.statistics]

    @property
    def overhang(self) -> int:
        """The most characters that hang from a cell."""
        return max(len(cell.hanging) for row in self.rows for cell in row)


class Markup(str):
    """A string that shows without quotes, and in a notebook as any `html` that it is given."""

    html: str | None = None

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self.html


def one_line(text: object) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", str(text)).strip()


def as_text(sheet: Sheet) -> str:
    labels, *columns = zip(*sheet.rows, strict=True)
    overhang = sheet.overhang
    padded = [justify([cell.text for cell in labels])] + [
        justify([cell.text + cell.hanging.ljust(overhang) for cell in column], right=True)
        for column in columns
    ]
    heading, *body = map("   ".join, zip(*padded, strict=True))
    width, split = display_width(heading), len(sheet.estimates)
    lines = [sheet.title] if sheet.title else []
    lines += ["=" * width, heading]
    for block in filter(None, (body[:split], body[split:])):
        lines += ["-" * width, *block]
    return "\n".join(line.rstrip() for line in [*lines, "=" * width, *sheet.notes])


def _tabulated(rows: list[list[str]], style: str) -> str:
    from tabulate import tabulate

    heading, *body = rows
    alignment = ["left"] + ["right"] * (len(heading) - 1)
    return tabulate(body, heading, style, disable_numparse=True, colalign=alignment)


# Emphasis, code, links, cells, mathematics, pandoc's additions, and what starts a bare link.
_MARKDOWN_MARKS = re.compile(r"[\\`*_{}\[\]|$~^@#]|:(?=//)|(?<=www)\.")


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", html.escape(text, quote=False))


def _markdown_paragraph(text: str) -> str:
    """At the start of a line, more marks would begin a list or a rule."""
    return re.sub(r"^(\d*)([-+]|(?<=\d)[.)])", r"\1\\\2", _markdown_text(text))


def as_markdown(sheet: Sheet) -> str:
    rows = [[_markdown_text(cell.text + cell.hanging) for cell in row] for row in sheet.rows]
    title = [f"**{_markdown_text(sheet.title)}**"] if sheet.title else []
    return "\n\n".join([*title, _tabulated(rows, "pipe"), *map(_markdown_paragraph, sheet.notes)])


def as_html(sheet: Sheet) -> str:
    """Styles are inline, because notebooks and mail strip style sheets."""
    box = f"display:inline-block;text-align:left;width:{sheet.overhang}ch"
    padding = "padding:0.15em 0.6em;white-space:nowrap"

    def row_of(row: Row, tag: str) -> str:
        label, *cells = row
        parts = [f'<th style="text-align:left;font-weight:normal;{padding}">']
        parts.append(f"{html.escape(label.text)}</th>")
        for cell in cells:
            text = html.escape(cell.text) + f'<span style="{box}">{cell.hanging}</span>'
            parts.append(f'<{tag} style="text-align:right;{padding}">{text}</{tag}>')
        return f'<tr style="background:none">{"".join(parts)}</tr>'

    def section(name: str, rows: Sequence[str], rule: int) -> list[str]:
        return [f'<{name} style="border-top:{rule}px solid">', *rows, f"</{name}>"]

    notes = (
        f'<tr style="background:none"><td colspan="{len(sheet.heading)}" '
        'style="text-align:left;font-size:85%;padding:0.3em 0.7em;max-width:0">'
        f"{'<br>'.join(map(html.escape, sheet.notes))}</td></tr>"
    )
    # The classes keep a notebook from typesetting what stands between dollar signs.
    lines = [
        '<table class="tex2jax_ignore mathjax_ignore" '
        'style="border-collapse:collapse;table-layout:auto;font-variant-numeric:tabular-nums">'
    ]
    if sheet.title:
        lines.append(f'<caption style="caption-side:top">{html.escape(sheet.title)}</caption>')
    lines += section("thead", [row_of(sheet.heading, "th")], 2)
    for block in filter(None, (sheet.estimates, sheet.statistics)):
        lines += section("tbody", [row_of(row, "td") for row in block], 1)
    return "\n".join([*lines, *section("tfoot", [notes], 2), "</table>"])


_LATEX_MARKS = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # After the end of a row, a bare star or bracket would be read as an option.
    | {mark: "{" + mark + "}" for mark in "*[]"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
    }
)


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(_LATEX_MARKS))


def _latex_cell(cell: Cell) -> str:
    text = cell.text.replace("-", "$-$") if cell.is_number else _latex_text(cell.text)
    hanging = f"$^{{{cell.hanging}}}$" if "*" in cell.hanging else cell.hanging
    return text + (rf"\rlap{{{hanging}}}" if hanging else "")


def as_latex(sheet: Sheet) -> str:
    """A floating table that needs no package."""
    rows = [list(map(_latex_cell, row)) for row in sheet.rows]
    if sheet.estimates and sheet.statistics:
        first = rows[-len(sheet.statistics)]
        first[0] = rf"\hline {first[0]}"
    lines = [r"\begin{table}[htbp]", r"\centering", r"\setlength{\tabcolsep}{1.2em}"]
    if sheet.title:
        lines += [rf"\caption{{{_latex_text(sheet.title)}}}", r"\smallskip"]
    lines += [_tabulated(rows, "latex_raw"), r"\par\smallskip\footnotesize"]
    lines += [rf"{_latex_text(note)}\par" for note in sheet.notes]
    return "\n".join([*lines, r"\end{table}"])


FORMATS: dict[str, Callable[[Sheet], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "html": as_html,
    "latex": as_latex,
}
