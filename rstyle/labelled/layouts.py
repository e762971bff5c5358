"""R's printout of a pandas column or frame."""

import pandas as pd

from rstyle.labelled.cells import as_durations, cells, labels, r_class
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.text import escape_all
from rstyle.printing.vectors import levels_line, named_vector, plain_vector

MAX_PRINT = 99_999


def vector_lines(column: pd.Series, named: bool = True) -> list[str]:
    """A vector, with its labels as names or without them."""
    # R prints one entry more rather than say that it omitted one.
    shown = column.iloc[:MAX_PRINT] if len(column) > MAX_PRINT + 1 else column
    kind = r_class(shown)
    if kind == "difftime" and len(shown) == 1:
        return [f"Time difference of {cells(shown, kind, quoted=False)[0]}"]
    if shown.empty:
        lines = [_empty_vector(column, kind, named)]
    elif named:
        lines = named_vector(cells(shown, kind, quoted=True), labels(shown.index))
    else:
        right = kind not in ("character", "factor", "Date", "POSIXct")
        lines = plain_vector(cells(shown, kind, quoted=True), right)
    if len(shown) < len(column):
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
    shown, omitted = _printable_part(frame)
    columns, _ = _column_cells(shown, quoted=False)
    return matrix_lines(columns, labels(shown.index), labels(shown.columns)) + omitted


def matrix_frame_lines(matrix: pd.DataFrame) -> list[str]:
    """A matrix. If both of its axes have names they are shown, as in R's two-way tables."""
    if matrix.shape == (0, 0):
        return ["<0 x 0 matrix>"]
    shown, omitted = _printable_part(matrix)
    columns, kinds = _column_cells(shown, quoted=True)
    row_title, column_title = matrix.index.name, matrix.columns.name
    lines = matrix_lines(
        columns,
        labels(shown.index),
        labels(shown.columns),
        right=kinds != {"character"},
        titles=(str(row_title), str(column_title)) if row_title and column_title else None,
    )
    return lines + omitted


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
