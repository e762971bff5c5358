"""The arguments that every table takes: its format, its file, and the text around it."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from rstyle.core.arguments import as_list, choice
from rstyle.core.errors import RStyleError, listing
from rstyle.report.tables.latex import as_latex
from rstyle.report.tables.markup import Markup, as_html, as_markdown, as_text
from rstyle.report.tables.office import as_excel, as_word
from rstyle.report.tables.sheet import Block, Column, Sheet, one_line

File: TypeAlias = str | os.PathLike[str] | None
Names: TypeAlias = str | Iterable[str] | None

_MARKUPS = {"text": as_text, "markdown": as_markdown, "html": as_html, "latex": as_latex}
_DOCUMENTS: dict[str, Callable[[Sheet], bytes]] = {".docx": as_word, ".xlsx": as_excel}
_EXTENSIONS = {".txt": "text", ".md": "markdown", ".html": "html", ".tex": "latex"}
_HTML_OPENING = '<!DOCTYPE html>\n<meta charset="utf-8">\n'


class Output:
    """Made before the table, so that a slip is refused before any slow work."""

    def __init__(self, format: Any, file: Any, title: Any, label: Any, notes: Any) -> None:
        if not isinstance(file, str | os.PathLike | None):
            raise RStyleError(f'file= must be a path, such as "table.tex", not {file!r}.')
        self.path = None if file is None else Path(file).expanduser()
        self.extension = self.path.suffix.lower() if self.path else ""
        if self.path and self.extension not in _EXTENSIONS | _DOCUMENTS:
            known = listing([*_EXTENSIONS, *_DOCUMENTS])
            raise RStyleError(f"file= must end in one of {known}, not '{self.path.name}'.")
        self.format = _EXTENSIONS.get(self.extension) if format is None else _format_named(format)
        if self.path and self.format != _EXTENSIONS.get(self.extension):
            raise RStyleError(
                f"format={format!r} does not go with '{self.path.name}'. "
                "Leave format= out: a file's extension sets it."
            )
        if label is not None and not re.fullmatch(r"[\w:./-]+", str(label), re.ASCII):
            raise RStyleError(
                f'label= is a key for cross-references, such as "tab:main", not {label!r}. '
                "It may have letters, digits and _ : . / -"
            )
        self.title, self.label = "" if title is None else one_line(title), str(label or "")
        self.notes = list(map(one_line, as_list(notes)))

    def of(
        self, columns: Sequence[Column], blocks: Iterable[Block], notes: Sequence[str] = ()
    ) -> Markup:
        """The table as a string, once it is in its file."""
        filled = [block for block in blocks if block.rows]
        sheet = Sheet(columns, filled, self.title, [*notes, *self.notes], self.label)
        result = Markup(_MARKUPS[self.format or "text"](sheet))
        if self.format in (None, "html"):
            result.sheet = sheet
        if self.path:
            if self.format:
                content = f"{_HTML_OPENING * (self.format == 'html')}{result}\n".encode()
            else:
                content = _DOCUMENTS[self.extension](sheet)
            try:
                self.path.write_bytes(content)
            except OSError as error:
                raise RStyleError(f"Cannot write '{self.path}': {error.strerror}.") from error
        return result


def _format_named(format: Any) -> str:
    name = str(format).lower()
    if extension := {"word": "docx", "docx": "docx", "excel": "xlsx", "xlsx": "xlsx"}.get(name):
        raise RStyleError(
            f'That format needs a file: write file="table.{extension}". '
            f"format= is one of {listing(_MARKUPS)}."
        )
    return choice("format", name, list(_MARKUPS))
