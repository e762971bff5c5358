"""R's printout of a pandas column or frame."""

from contextvars import ContextVar
from typing import Any

import numpy as np
import pandas as pd

from rstyle.labelled.cells import as_durations, cells, labels, r_class
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.text import escape_all
from rstyle.printing.vectors import levels_line, named_vector, plain_vector

MAX_PRINT = 99_999
# Past the first of each pair, a notebook shows only the second at each end.
_MOST_ROWS, _END_ROWS = 60, 10
_MOST_VALUES, _END_VALUES = 200, 20

_only_ends: ContextVar[bool] = ContextVar("only_ends", default=False)


def display_ends(shown: object, printer: Any, cycle: bool) -> None:
    """IPython's `_repr_pretty_`: the printout, without the middle of anything long in it."""
    token = _only_ends.set(True)
    try:
        text = repr(shown)
    finally:
        _only_ends.reset(token)
    with printer.group():
        for number, line in enumerate(text.splitlines()):
            if number:
                printer.break_()
            printer.text(line)


def _ends(long: Any, each: int) -> Any:
    return long.take(np.r_[:each, len(long) - each : len(long)])


def _ends_note(size: int, each: int, noun: str) -> str:
    return f" [ the first and last {each} of {size:,} {noun}; print() shows the rest ]"


def vector_lines(column: pd.Series, named: bool = True) -> list[str]:
    """A vector, with its labels as names or without them."""
    # R prints one entry more rather than say that it omitted one.
    shown = column.iloc[:MAX_PRINT] if len(column) > MAX_PRINT + 1 else column
    if is_cut := _only_ends.get() and len(column) > _MOST_VALUES:
        shown = _ends(column, _END_VALUES)
    kind = r_class(shown)
    if kind == "difftime" and len(shown) == 1:
        return [f"Time difference of {cells(shown, kind, quoted=False)[0]}"]
    if shown.empty:
        lines = [_empty_vector(column, kind, named)]
    else:
        texts, names = cells(shown, kind, quoted=True), labels(shown.index) if named else []
        right = kind not in ("character", "factor", "Date", "POSIXct")

        def wrapped(part: slice, before: int = 0) -> list[str]:
            if named:
                return named_vector(texts[part], names[part])
            return plain_vector(texts[part], right, before)

        lines = wrapped(slice(_END_VALUES if is_cut else None))
        if is_cut:
            lines += ["...", *wrapped(slice(_END_VALUES, None), len(column) - _END_VALUES)]
    if is_cut:
        lines.append(_ends_note(len(column), _END_VALUES, "values"))
    elif len(shown) < len(column):
        lines += max_print_note(f"{len(column) - len(shown)} entries")
    if kind == "factor":
        lines.append(levels_line(labels(column.cat.categories), column.cat.ordered))
    if kind == "difftime" and len(shown):
        lines.insert(0, f"Time differences in {as_durations(shown)[1]}")
    return lines


def _empty_vector(column: pd.Series, kind: str, named: bool) -> str:
    if kind in ("Date", "POSIXct", "difftime"):
        return f"{kind} of length 0"
    if kind == "factor":
        return "ordered()" if column.cat.ordered else "factor()"
    return "named " * named + f"{kind}(0)"


def frame_lines(frame: pd.DataFrame) -> list[str]:
    """A data frame."""
    if frame.shape[1] == 0:
        return [f"data frame with 0 columns and {len(frame)} rows"]
    if len(frame) == 0:
        names = escape_all(labels(frame.columns))
        return [*plain_vector(names, right=False), "<0 rows> (or 0-length row.names)"]
    return _rectangle_lines(frame, is_matrix=False)


def matrix_frame_lines(matrix: pd.DataFrame) -> list[str]:
    """A matrix. If both of its axes have names they are shown, as in R's two-way tables."""
    if matrix.shape == (0, 0):
        return ["<0 x 0 matrix>"]
    return _rectangle_lines(matrix, is_matrix=True)


def displayed_rows(table: pd.DataFrame) -> pd.DataFrame:
    """All of them or, in a notebook, the ends of a long table."""
    return _ends(table, _END_ROWS) if _only_ends.get() and len(table) > _MOST_ROWS else table


def with_gap(columns: list[list[str]], size: int) -> tuple[list[list[str]], list[str]]:
    """The cells of the `displayed_rows` of a table of this size, and a note of any left out."""
    if not (_only_ends.get() and size > _MOST_ROWS):
        return columns, []
    marked = [[*column[:_END_ROWS], "...", *column[_END_ROWS:]] for column in columns]
    return marked, [_ends_note(size, _END_ROWS, "rows")]


def _rectangle_lines(table: pd.DataFrame, is_matrix: bool) -> list[str]:
    shown, omitted = _printable_part(displayed_rows(table))
    columns, kinds = _column_cells(shown, quoted=is_matrix)
    (rows, *columns), gap = with_gap([labels(shown.index), *columns], len(table))
    row_title, column_title = table.index.name, table.columns.name
    has_titles = is_matrix and row_title and column_title
    lines = matrix_lines(
        columns,
        rows,
        labels(shown.columns),
        right=not is_matrix or kinds != {"character"},
        titles=(str(row_title), str(column_title)) if has_titles else None,
    )
    return lines + omitted + gap


def _column_cells(frame: pd.DataFrame, quoted: bool) -> tuple[list[list[str]], set[str]]:
    """Each column's cells, and the classes among the columns."""
    columns, kinds = [], set()
    for _, column in pd.DataFrame(frame).items():  # Plain columns are quicker to make.
        kind = r_class(column)
        columns.append(cells(column, kind, quoted))
        kinds.add(kind)
    return columns, kinds


def _printable_part(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The rows and columns within R's `max.print`, and the line that counts the rest."""
    if frame.size <= MAX_PRINT:
        return frame, []
    shown = frame.iloc[: max(1, MAX_PRINT // frame.shape[1]), :MAX_PRINT]
    counts = {"row": len(frame) - len(shown), "column": frame.shape[1] - shown.shape[1]}
    rest = " and ".join(f"{n} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)
    return shown, max_print_note(rest)


def max_print_note(rest: str) -> list[str]:
    return [f" [ reached 'max' / getOption(\"max.print\") -- omitted {rest} ]"]
