"""emmeans' table: its groups, its digits and its notes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.settings import current
from rstyle.labelled import Frame, numbered
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.text import escape_all, justify
from rstyle.rlang.conversion import label_of


class MeansTable(Frame):
    """A frame with notes. Any operation gives a plain one, which the notes may not describe."""

    _metadata = ["_by", "_heading", "notes"]  # noqa: RUF012
    _by: tuple[str, ...] = ()
    _heading: str = ""  # of the estimates
    notes: Sequence[str] = ()

    @classmethod
    def of(
        cls, columns: Mapping[str, Any], heading: str, by: tuple[str, ...], notes: Sequence[str]
    ) -> "MeansTable":
        table = cls(columns, numbered(len(next(iter(columns.values())))), copy=False)
        table._by, table._heading, table.notes = by, heading, notes
        return table

    def __getattr__(self, name: str) -> Any:
        """R's `$p.value` is `.p_value`."""
        is_column = name[0] != "_" and name.replace("_", ".") in self.columns
        return super().__getattr__(name.replace("_", ".") if is_column else name)

    def lines(self) -> list[str]:
        columns = {str(name): each.array for name, each in self.items()}
        return table_lines(columns, self._heading, self._by, self.notes)


def table_lines(
    columns: Mapping[str, Any], heading: str, by: Sequence[str], notes: Sequence[str]
) -> list[str]:
    digits, results = current().digits, (heading, "SE")
    if heading in columns and "SE" in columns:
        digits = _digits(np.asarray(columns[heading]), np.asarray(columns["SE"]))
    cells = {name: _cells(name, values, digits, results) for name, values in columns.items()}
    if heading in cells:
        cells[heading] = [c if c.strip() != "NA" else "nonEst" for c in cells[heading]]
    by = [name for name in by if name in columns]
    groups: dict[str, list[int]] = {}
    for row in range(len(next(iter(cells.values()), ()))):
        groups.setdefault(", ".join(f"{name} = {cells[name][row]}" for name in by), []).append(row)
    shown = {
        name: justify([name, *texts], right=np.asarray(columns[name]).dtype.kind in "fiu")
        for name, texts in cells.items()
        if name not in by
    }
    names, lines = [texts[0] for texts in shown.values()], []
    for title, rows in groups.items():
        own = [[texts[row + 1] for row in rows] for texts in shown.values()]
        lines += [*([f"{title}:"] if by else []), *matrix_lines(own, [""] * len(rows), names), ""]
    return lines + [f"{note} " for note in notes]


def _digits(estimates: Any, errors: Any) -> int:
    """Enough to tell apart the ends of the narrowest interval, and at least 3."""
    with np.errstate(all="ignore"):
        widths = 4 * errors / (np.abs(estimates) + 2 * errors)
    narrowest = widths[widths > 0].min(initial=1)
    return min(max(round(1.51 - math.log10(narrowest)), 3), current().digits)


def _cells(name: str, column: Any, digits: int, results: Sequence[str]) -> list[str]:
    values = np.asarray(column)
    if values.dtype.kind not in "fiu":
        labels = list(escape_all([label_of(each) for each in pd.Index(column).tolist()]))
        return justify(labels, right=True) if values.dtype.kind == "b" else labels
    listed = values.tolist()
    if name == "p.value":
        return ["NA" if p != p else "<0.0001" if p < 0.0001 else f"{p:.4f}" for p in listed]
    if name in ("t.ratio", "z.ratio", "F.ratio"):
        words = {math.inf: "Inf", -math.inf: "-Inf"}
        return ["NA" if t != t else words.get(t) or f"{round(t, 3) + 0:.3f}" for t in listed]
    if name in ("df", "df2"):
        listed = [numbers.round(df, 2) for df in listed]
    elif name in results and np.isfinite(values).any() and not np.isinf(values).any():
        listed = numbers.zapsmall(listed)
        listed = [numbers.signif(x, 3) for x in listed] if name == "SE" else listed
    return numbers.format_numbers(listed, digits)
