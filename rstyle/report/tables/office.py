"""A table as a Word document or an Excel workbook."""

import io
import re
from typing import Any

from rstyle.io.sources import optional
from rstyle.printing.text import display_width
from rstyle.report.tables.pages import Page, Paper, entries, paginated, wrapped
from rstyle.report.tables.sheet import Cell, Sheet

_TEXT_WIDTH = 450  # in points: A4, which is narrower than Letter, with margins of an inch
_PAPERS = [
    Paper(str(size), _TEXT_WIDTH / size, gap)
    for size, gap in [(11, 1.2), (10, 1), (9, 0.7), (8, 0.5)]
]


def as_word(sheet: Sheet) -> bytes:
    """Word breaks a long table itself, and repeats the heads. A wide one is written in parts."""
    document = optional("docx", "Word files", "Writing", "python-docx").Document()
    from docx.shared import Pt

    pages = paginated(sheet, _PAPERS)
    section, style = document.sections[0], document.styles["Normal"]
    section.left_margin = section.right_margin = Pt(72)
    style.font.name, style.font.size = "Times New Roman", Pt(int(pages[0].paper.size))
    style.paragraph_format.space_after, style.paragraph_format.line_spacing = Pt(0), 1
    about = document.core_properties
    about.author = about.comments = ""
    for i, page in enumerate(pages):
        if title := f"{sheet.title}{' (continued)' * bool(i)}".strip():
            paragraph = document.add_paragraph()
            paragraph.add_run(title).font.size, caption = Pt(11), paragraph.paragraph_format
            caption.keep_with_next, caption.alignment = True, 1
            caption.space_before, caption.space_after = Pt(12), Pt(6)
        _WordTable(document, page).fill()
    for note in sheet.notes or [""]:  # a document may not end in a table
        document.add_paragraph().add_run(note).font.size = Pt(min(9, int(page.paper.size)))
    return _saved(document)


class _WordTable:
    """Set in the document as it is filled. Lengths come in ems."""

    def __init__(self, document: Any, page: Page) -> None:
        from docx.shared import Pt

        self.page, self.em = page, Pt(int(page.paper.size))
        self.table = document.add_table(0, len(page.measures))
        self.table.alignment, self.table.autofit = 1, False
        for column, measure in zip(self.table.columns, page.measures, strict=True):
            column.width = int((measure.width + page.paper.gap) * self.em)
        margin = round(page.paper.gap / 2 * self.em.twips)
        sides = "".join(f'<w:{side} w:w="{margin}" w:type="dxa"/>' for side in ("left", "right"))
        properties = self.table._tbl.tblPr
        properties.insert_element_before(_element("tblCellMar", sides), "w:tblLook")

    def fill(self) -> None:
        sheet = self.page.sheet
        if sheet.spans:
            cells = self.new_row(is_head=True)
            for text, run in sheet.spans:
                merged = cells[run.start].merge(cells[run.stop - 1])
                self.write(merged, Cell(text), is_left=False)
                _rule(merged, "top", *["bottom"] * bool(text))
        for target, column in zip(self.new_row(is_head=True), sheet.columns, strict=True):
            self.write(target, Cell(column.head), column.is_text)
            _rule(target, *["top"] * (not sheet.spans), "bottom")
            target.vertical_alignment = 3  # the bottom
        for block in sheet.blocks:
            if block.heading:
                first, *_, last = self.new_row() * 2
                paragraph = self.write(first.merge(last), Cell(block.heading), is_left=True)
                paragraph.runs[0].italic = paragraph.paragraph_format.keep_with_next = True
            for entry in entries(block):
                rows = [self.body_row(row, row is not entry[-1]) for row in entry]
                if len(wrapped(entry[0][0].text, self.page.measures[0].width)) > 1 < len(rows):
                    rows[0][0]._tc.vMerge, rows[1][0]._tc.vMerge = "restart", "continue"
            for target in rows[-1]:
                _rule(target, "bottom")

    def new_row(self, is_head: bool = False) -> Any:
        row = self.table.add_row()
        row._tr.get_or_add_trPr().extend(map(_element, ["cantSplit", "tblHeader"][: 1 + is_head]))
        return row.cells

    def body_row(self, row: Any, goes_on: bool) -> Any:
        targets, page = self.new_row(), self.page
        for j, cell in enumerate(row):
            setting = self.write(targets[j], cell, page.sheet.columns[j].is_text).paragraph_format
            setting.keep_with_next = goes_on or None
            if cell.is_number and not page.sheet.columns[j].is_text:
                setting.alignment = 2  # to the right
                setting.right_indent = int(0.85 * page.measures[j].padding(cell) * self.em)
        return targets

    def write(self, target: Any, cell: Cell, is_left: bool) -> Any:
        paragraph, has_stars = target.paragraphs[0], "*" in cell.hanging
        paragraph.alignment = 0 if is_left else 1
        text = cell.text.replace("-", "−") if cell.is_number else cell.text
        paragraph.add_run(text + cell.hanging * (not has_stars)).font.size = self.em
        if has_stars:
            font = paragraph.add_run(cell.hanging).font
            font.size, font.superscript = self.em, True
        return paragraph


def _element(name: str, content: str = "") -> Any:
    """python-docx has no words for rules, margins and repeated heads."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    return parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")


def _rule(cell: Any, *sides: str) -> None:
    lines = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="auto"/>' for side in sides)
    cell._tc.get_or_add_tcPr().append(_element("tcBorders", lines))


def as_excel(sheet: Sheet) -> bytes:
    """A bare number is stored as the number shown. All else is text, and so is never a formula."""
    book = optional("openpyxl", "Excel files", "Writing").Workbook()
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    spans = {run.start: text for text, run in sheet.spans}
    heads: list[Any] = [[Cell(spans.get(j, "")) for j in range(len(sheet.columns))]] * bool(spans)
    heads.append([Cell(column.head) for column in sheet.columns])
    rows = [[Cell(sheet.title)]] * bool(sheet.title) + heads
    for block in sheet.blocks:
        rows += [[Cell(block.heading)]] * bool(block.heading) + list(block.rows)
    for i, row in enumerate([*rows, *([Cell(note)] for note in sheet.notes)], 1):
        for j, cell in enumerate(row):
            target = book.active.cell(i, j + 1)
            text = cell.text + cell.hanging
            if cell.is_number and (bare := re.fullmatch(r"-?\d{1,15}(\.\d+)?", text)):
                target.value = float(text)
                target.number_format = "0" + re.sub(r"\d", "0", bare[1] or "")
            elif text:
                target.value = text
                target.data_type, target.quotePrefix = "s", True
            target.alignment = Alignment("left" if sheet.columns[j].is_text else "right")
    for j, cells in enumerate(zip(heads[-1], *sheet.rows, strict=True), 1):
        width = max(display_width(cell.text + cell.hanging) for cell in cells)
        book.active.column_dimensions[get_column_letter(j)].width = width + 2
    return _saved(book)


def _saved(document: Any) -> bytes:
    document.save(content := io.BytesIO())
    return content.getvalue()
