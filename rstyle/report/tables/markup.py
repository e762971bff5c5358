"""A table as text, Markdown or HTML. What users wrote stays text in each."""

import html
import re
from collections.abc import Iterable

from rstyle.printing.text import display_width, justify
from rstyle.report.tables.sheet import Cell, Row, Sheet

_GAP = "   "


class Markup(str):
    """A string that shows without quotes, and in a notebook as the HTML of any `sheet`."""

    sheet: Sheet | None = None

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str | None:
        return self.sheet and as_html(self.sheet)


def as_text(sheet: Sheet) -> str:
    overhang, spans, padded = sheet.overhang, sheet.spans, []
    rows = [[Cell(column.head) for column in sheet.columns], *sheet.rows]
    for column, cells in zip(sheet.columns, zip(*rows, strict=True), strict=True):
        texts = [cell.text + cell.hanging.ljust(overhang * (not column.is_text)) for cell in cells]
        padded.append(justify(texts, right=not column.is_text))
    above, rules = [], []
    for text, run in spans:
        width = display_width(_GAP.join(padded[j][0] for j in run))
        spare = width - display_width(text)
        padded[run.start] = [" " * -spare + each for each in padded[run.start]]
        above.append(" " * (spare // 2) + text + " " * (spare - spare // 2))
        rules.append(("-" if text else " ") * display_width(above[-1]))
    body = map(_GAP.join, zip(*padded, strict=True))
    width = display_width(heading := next(body))
    lines = [sheet.title] * bool(sheet.title) + ["=" * width]
    lines += [_GAP.join(above), _GAP.join(rules)] * bool(spans) + [heading]
    for block in sheet.blocks:
        lines += ["-" * width, *[block.heading] * bool(block.heading)]
        lines += [next(body) for _ in block.rows]
    return "\n".join(line.rstrip() for line in [*lines, "=" * width, *sheet.notes])


# Emphasis, code, links, cells, mathematics, pandoc's additions, and what starts a bare link.
_MARKDOWN_MARKS = re.compile(r"[\\`*_{}\[\]|$~^@#]|:(?=//)|(?<=www)\.")


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", html.escape(text, quote=False))


def _markdown_paragraph(text: str) -> str:
    """At the start of a line, more marks would begin a list or a rule."""
    return re.sub(r"^(\d*)([-+]|(?<=\d)[.)])", r"\1\\\2", _markdown_text(text))


def as_markdown(sheet: Sheet) -> str:
    """It has one row of heads, so a spanning head is written before each of its own."""
    from tabulate import tabulate

    heads = [_markdown_text(f"{span} {head}".strip()) for head, span, _ in sheet.columns]
    rows = []
    for block in sheet.blocks:
        if block.heading:
            rows.append([f"*{_markdown_text(block.heading)}*", *[""] * (len(heads) - 1)])
        rows += [[_markdown_text(cell.text + cell.hanging) for cell in row] for row in block.rows]
    alignment = ["left" if column.is_text else "right" for column in sheet.columns]
    table = tabulate(rows, heads, "pipe", disable_numparse=True, colalign=alignment)
    title = [f"**{_markdown_text(sheet.title)}**"] if sheet.title else []
    return "\n\n".join([*title, table, *map(_markdown_paragraph, sheet.notes)])


def as_html(sheet: Sheet) -> str:
    """Styles are inline, because notebooks and mail strip style sheets."""
    box = f"display:inline-block;text-align:left;width:{sheet.overhang}ch"
    padding, count = "padding:0.15em 0.6em", len(sheet.columns)
    left = f"text-align:left;font-weight:normal;{padding}"

    def row_of(cells: Iterable[str]) -> str:
        return f'<tr style="background:none">{"".join(cells)}</tr>'

    def cells_of(row: Row, tag: str) -> Iterable[str]:
        for j, (cell, column) in enumerate(zip(row, sheet.columns, strict=True)):
            text, own = html.escape(cell.text), tag if j else "th"
            if column.is_text:
                yield f'<{own} style="{left}">{text}{cell.hanging}</{own}>'
            else:
                style = f"text-align:right;font-weight:normal;{padding};white-space:nowrap"
                hanging = f'<span style="{box}">{cell.hanging}</span>'
                yield f'<{own} style="{style}">{text}{hanging}</{own}>'

    def across(text: str, columns: int, style: str, tag: str = "th") -> str:
        return f'<{tag} colspan="{columns}" style="{style}">{text}</{tag}>'

    def section(name: str, rows: Iterable[str], rule: int) -> list[str]:
        return [f'<{name} style="border-top:{rule}px solid">', *rows, f"</{name}>"]

    def underlined(text: str) -> str:
        return text and f'<div style="border-bottom:1px solid">{html.escape(text)}</div>'

    # The classes keep a notebook from typesetting what stands between dollar signs.
    identifier = f' id="{sheet.label}"' * bool(sheet.label)
    lines = [
        f'<table{identifier} class="tex2jax_ignore mathjax_ignore" '
        'style="border-collapse:collapse;table-layout:auto;font-variant-numeric:tabular-nums">'
    ]
    if sheet.title:
        lines.append(f'<caption style="caption-side:top">{html.escape(sheet.title)}</caption>')
    centre = f"text-align:center;font-weight:normal;{padding}"
    spans = [across(underlined(text), len(run), centre) for text, run in sheet.spans]
    heads = cells_of([Cell(column.head) for column in sheet.columns], "th")
    lines += section("thead", [row_of(spans)] * bool(spans) + [row_of(heads)], 2)
    for block in sheet.blocks:
        heading = row_of([across(html.escape(block.heading), count, f"{left};font-style:italic")])
        rows = [row_of(cells_of(row, "td")) for row in block.rows]
        lines += section("tbody", [heading] * bool(block.heading) + rows, 1)
    small = "text-align:left;font-size:85%;padding:0.3em 0.7em;max-width:0"
    notes = across("<br>".join(map(html.escape, sheet.notes)), count, small, "td")
    return "\n".join([*lines, *section("tfoot", [row_of([notes])], 2), "</table>"])
