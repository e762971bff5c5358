"""`format_table`."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public, whole_number
from rstyle.core.errors import RStyleError, type_name
from rstyle.labelled import AnovaTable, Table
from rstyle.report.tables.labels import renaming, require_known
from rstyle.report.tables.markup import Markup
from rstyle.report.tables.models import tidy_frame
from rstyle.report.tables.output import File, Names, Output
from rstyle.report.tables.sheet import Block, Cell, Column, cell_of, one_line
from rstyle.rlang.conversion import label_of

MOST_CELLS = 100_000

_P_VALUE = re.compile(r"Pr\(.*|(adj[._])?p[._ -]?value|p adj", re.IGNORECASE)
_HEADS = {
    "term": "Term",
    "contrast": "Contrast",
    "null_value": "Null",
    "estimate": "Estimate",
    "std_error": "Std. error",
    "statistic": "Statistic",
    "p_value": "p-value",
    "adj_p_value": "Adjusted p-value",
    "s_value": "S",
    "sumsq": "Sum of squares",
    "meansq": "Mean square",
    "conf_low": "Lower",
    "conf_high": "Upper",
}


@public
def format_table(
    x: Any,
    *,
    format: str | None = None,
    file: File = None,
    digits: int | Mapping[Any, int] = 3,
    rename: Mapping[str, str] | None = None,
    title: str | None = None,
    label: str | None = None,
    notes: Names = None,
) -> Markup:
    """A frame, an ANOVA table, or the tidy frame of any result, as a table for a paper.

    digits: the decimal places, or a dict of them by column. Whole numbers need none.
    rename: a label for each of some columns or rows.
    format, file, title, label, notes: as in `regression_table`.

    >>> format_table(anova(lm("len ~ supp + factor(dose)", data("ToothGrowth"))), digits=3)
    ==========================================================
                   Df     Sum Sq    Mean Sq   F value   Pr(>F)
    ----------------------------------------------------------
    supp            1    205.350    205.350    14.017   <0.001
    factor(dose)    2   2426.434   1213.217    82.811   <0.001
    Residuals      56    820.425     14.650
    ==========================================================
    Analysis of Variance Table
    Response: len
    """
    output, renamed = Output(format, file, title, label, notes), renaming(rename)
    frame = _frame_of(x)
    if not 0 < frame.size <= MOST_CELLS:
        raise RStyleError(
            f"format_table() takes from 1 to {MOST_CELLS:,} cells, not {frame.size:,}."
            + " For data, use its .to_csv()." * bool(frame.size)
        )
    places = digits if isinstance(digits, Mapping) else dict.fromkeys(frame.columns, digits)
    require_known("digits", places, list(frame.columns), "the table does")
    index, columns, cells = frame.index, [], []
    if isinstance(x, AnovaTable) or _has_row_labels(frame):
        for k, name in enumerate(index.names):
            columns.append(Column(one_line(name or ""), is_text=True))
            cells.append([_text_cell(each) for each in index.get_level_values(k)])
    for name, values in frame.items():
        *above, head = map(label_of, name if isinstance(name, tuple) else [name])
        span = one_line(" ".join(above) or frame.columns.name or "")
        columns.append(Column(one_line(head), span, values.dtype.kind not in "iuf"))
        decimals = whole_number("digits", places.get(name, 3), 0, 15)
        cells.append(_cells(values, decimals, bool(_P_VALUE.fullmatch(head))))

    texts = [own for own, column in zip(cells, columns, strict=True) if column.is_text]
    known = [text for head, span, _ in columns for text in (head, span) if text]
    known += [cell.text for own in texts for cell in own]
    require_known("rename", renamed, known, "the table does")
    for own in texts:
        own[:] = [Cell(renamed.get(cell.text, cell.text)) for cell in own]
    heads = _HEADS | renamed
    columns = [Column(heads.get(h, h), renamed.get(s, s), left) for h, s, left in columns]
    heading = "\n".join(x.heading if isinstance(x, Table) else ()).splitlines()
    body = Block(list(zip(*cells, strict=True)))
    return output.of(columns, [body], [line for line in map(one_line, heading) if line])


def _frame_of(x: Any) -> pd.DataFrame:
    if isinstance(x, pd.Series):
        return pd.Series(x).to_frame("" if x.name is None else x.name)
    frame = pd.DataFrame(x) if isinstance(x, pd.DataFrame) else tidy_frame(x)[0]
    if frame is None and hasattr(type(x), "keys"):  # such as the strata of an ANOVA
        parts = {name: x[name] for name in x.keys()}  # noqa: SIM118
        if parts and all(isinstance(part, pd.DataFrame) for part in parts.values()):
            frame = pd.concat({name: pd.DataFrame(part) for name, part in parts.items()})
    if frame is None:
        raise RStyleError(
            f"format_table() needs a frame, or a result that tidy() takes, not a {type_name(x)}."
        )
    return frame


def _has_row_labels(frame: pd.DataFrame) -> bool:
    """Bare numbers label nothing if they only count the rows, or if a column of text does."""
    index = frame.index
    if index.dtype.kind not in "iu" or any(index.names):
        return True
    counts = index[0] in (0, 1) and (np.diff(index) == 1).all()
    return not counts and all(dtype.kind in "iuf" for dtype in frame.dtypes)


def _text_cell(value: Any) -> Cell:
    if isinstance(value, str):
        return Cell(one_line(value))
    return Cell("" if pd.isna(value) is True else one_line(label_of(value)))


def _cells(values: pd.Series, digits: int, is_p_value: bool) -> list[Cell]:
    """A missing value is left blank, as it is in an ANOVA table."""
    if values.dtype.kind not in "iuf":
        is_fraction = (isinstance(each, float) and each == each for each in values)
        return [
            cell_of(each, digits) if rounds else _text_cell(each)
            for each, rounds in zip(values, is_fraction, strict=True)
        ]
    numbers = values.to_numpy(float, na_value=np.nan)
    finite = numbers[np.isfinite(numbers)]
    if is_p_value:
        digits = max(digits, 3)
    elif not (finite % 1).any():
        digits = 0
    least = Cell(f"<{10.0**-digits:.{digits}f}", is_number=True)
    return [
        Cell() if x != x else least if is_p_value and x < 10.0**-digits else cell_of(each, digits)
        for x, each in zip(numbers.tolist(), values, strict=True)
    ]
