"""Fits a table to paper: the size of type, each column's width, and where the table breaks.

Lengths are in ems. They are reckoned from Computer Modern, which is wider than Times.
"""

import functools
import itertools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rstyle.printing.text import display_width
from rstyle.report.tables.sheet import Block, Cell, RawLatex, Row, Sheet

HANGING = 0.42  # a raised star, or a closing bracket
_NARROWEST_LABEL, _LONGEST_WORD = 8.0, 7.0
_GLYPHS = {
    glyph: width
    for glyphs, width in {
        "il,'!|[]": 0.28,
        "fj -I.:;": 0.34,
        "rst()": 0.4,
        "cez": 0.45,
        "0123456789ago$*/{}": 0.5,
        "bdhkpnquvxyJS_": 0.56,
        "m%": 0.84,
        "MW—": 1.03,
    }.items()
    for glyph in glyphs
}


class Paper(NamedTuple):
    """A page, in one size of type."""

    size: str
    width: float
    gap: float  # between columns
    lines: float = math.inf


class Measure(NamedTuple):
    """The width of a column, and of its numbers with room for what hangs from them."""

    width: float
    numbers: float
    overhang: int

    def padding(self, cell: Cell) -> float:
        """The space after a number that lines its digits up, in the middle of the column."""
        lacking = HANGING * (self.overhang - len(cell.hanging))
        spare = self.width - _number_width(cell) - HANGING * len(cell.hanging)
        return max(0, min(spare, lacking + max(0, self.width - self.numbers) / 2))


class Page(NamedTuple):
    sheet: Sheet
    measures: Sequence[Measure]
    paper: Paper

    def width_of(self, columns: range) -> float:
        return sum(self.measures[j].width + self.paper.gap for j in columns) - self.paper.gap


@functools.lru_cache(maxsize=4096)
def width_of(text: str) -> float:
    return sum(_GLYPHS.get(glyph) or 0.79 * display_width(glyph) for glyph in text)


def _number_width(cell: Cell) -> float:
    return width_of(cell.text.replace("-", "−")) - 0.06 * cell.text.count(".")


def wrapped(text: str, width: float) -> list[str]:
    """The lines of a text, each within the width. A line keeps the space at which it ends."""
    width += 1e-9
    if width_of(text) <= width:
        return [text]
    lines = [""]
    for word in re.findall(r"[^ _]*[ _]|[^ _]+", text):
        for piece in [word] if width_of(word.rstrip()) <= width else word:
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines


def paginated(sheet: Sheet, papers: Sequence[Paper]) -> list[Page]:
    """The largest type that keeps most columns together, on fewest pages, with room for labels."""
    limits = [_limits(sheet, j) for j in range(len(sheet.columns))]
    layouts = []
    for paper in papers:
        parts = list(_across(sheet, limits, paper))
        pages = [page for part in parts for page in _down(part)]
        is_cramped = any(part.measures[0].width < limits[0][1].width / 1.8 for part in parts)
        if len(pages) == 1 and not is_cramped:
            return pages
        layouts.append(((len(parts), len(pages), is_cramped, -paper.width * is_cramped), pages))
    return min(layouts, key=lambda layout: layout[0])[1]


def _limits(sheet: Sheet, j: int) -> tuple[float, Measure]:
    """The least width that a column can do with, and its measure if nothing wraps."""
    column, cells = sheet.columns[j], [row[j] for row in sheet.rows]
    overhang = max((len(cell.hanging) for cell in cells), default=0)
    numbers = [(_number_width(cell), bool(cell.hanging)) for cell in cells if cell.is_number]
    lined_up = max((width + HANGING * overhang for width, _ in numbers), default=0)
    # Where room is short, a long number from which nothing hangs may stand out of line.
    least = max((width + HANGING * overhang * strict for width, strict in numbers), default=0)
    sharing = sum(other.span == column.span for other in sheet.columns)
    texts = [(column.span, sharing), (column.head, 1)]
    texts += [(cell.text, 1) for cell in cells if not cell.is_number]
    whole = max(width_of(text) / share for text, share in texts)
    word = max((width_of(w) / share for text, share in texts for w in text.split()), default=0)
    word = min(word, _LONGEST_WORD) if j else min(whole, _NARROWEST_LABEL)
    return max(least, word), Measure(max(lined_up, whole), lined_up, overhang)


def _across(sheet: Sheet, limits: Sequence[tuple[float, Measure]], paper: Paper) -> Iterator[Page]:
    """The columns in as few sets as will fit, of about one size, each with the labels."""

    def room(chosen: Sequence[int]) -> float:
        return paper.width - sum(limits[j][0] + paper.gap for j in chosen)

    # The columns under a spanning head stay together if they can.
    units: list[list[int]] = []
    for text, run in sheet.spans or [("", range(len(limits)))]:
        own = [j for j in run if j]
        units += [own] if own and text and room([0, *own]) >= 0 else [[j] for j in own]

    def sets(most: int) -> list[list[int]]:
        found = [[0]]
        for unit in units:
            if len(found[-1]) > 1 and (len(found[-1]) > most or room(found[-1] + unit) < 0):
                found.append([0])
            found[-1] += unit
        return found

    fewest = sets(len(limits))
    for chosen in min(sets(math.ceil((len(limits) - 1) / len(fewest))), fewest, key=len):
        spare, widths = max(0, room(chosen)), {}
        # Labels get the first two thirds of the spare room, and what the others leave.
        shares = dict.fromkeys(chosen, 1) | {0: 2 * len(chosen)}
        for j in sorted(chosen, key=lambda j: (limits[j][1].width - limits[j][0]) / shares[j]):
            least, measure = limits[j]
            extra = min(measure.width - least, spare * shares[j] / sum(shares.values()))
            widths[j], spare = measure._replace(width=least + extra), spare - extra
            del shares[j]
        blocks = [
            block._replace(rows=[[row[j] for j in chosen] for row in block.rows])
            for block in sheet.blocks
        ]
        part = sheet._replace(columns=[sheet.columns[j] for j in chosen], blocks=blocks)
        yield Page(part, [widths[j] for j in chosen], paper)


def entries(block: Block) -> list[list[Row]]:
    """Each labelled row, with the one that goes on from it, if there is one."""
    found: list[list[Row]] = []
    for row in block.rows:
        if found and not row[0].text and len(found[-1]) == 1 and found[-1][0][0].text:
            found[-1].append(row)
        else:
            found.append([row])
    return found


def _line_count(text: str, width: float) -> int:
    """TeX breaks raw LaTeX where it will, so that gets a line to spare."""
    count = len(wrapped(text, width))
    return count + (count > 1 and isinstance(text, RawLatex))


def _down(page: Page) -> Iterator[Page]:
    """The rows in as many pages as they need. Each page has the title, the heads and the notes."""
    sheet, paper, widths = page.sheet, page.paper, [each.width for each in page.measures]

    def lines_in(row: Row, start: int = 0) -> int:
        cells = itertools.islice(zip(row, widths, strict=True), start, None)
        return max((_line_count(c.text, w) for c, w in cells if not c.is_number), default=1)

    def height(entry: Sequence[Row]) -> int:
        if isinstance(entry[0][0].text, RawLatex):
            return sum(map(lines_in, entry))
        return max(lines_in(entry[0]), sum(lines_in(row, 1) for row in entry))

    fixed = 2.5 + lines_in([Cell(column.head) for column in sheet.columns])
    fixed += max((_line_count(text, page.width_of(run)) for text, run in sheet.spans), default=0)
    fixed += sum(_line_count(note, paper.width) for note in sheet.notes)
    # A caption is in the type of the text, whose line holds some 33 ems.
    caption = _line_count(f"Table 1: {sheet.title} (continued)", 32) + 1 if sheet.title else 1
    room = max(5, paper.lines - fixed - caption * paper.width / 30)

    pages: list[list[Block]] = [[]]
    used = 0.0
    for block in sheet.blocks:
        rows: list[Row] | None = None
        opening = 0.3 + (_line_count(block.heading, paper.width - 2) if block.heading else 0)
        for entry in entries(block):
            if pages[-1] and used + height(entry) + opening * (rows is None) > room:
                pages.append([])
                rows, used = None, 0
            if rows is None:
                pages[-1].append(Block(rows := [], block.heading))
                used += opening
            rows += entry
            used += height(entry)
    return (page._replace(sheet=sheet._replace(blocks=blocks)) for blocks in pages)
