"""The table of predictions or effects, and its printout."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.fit.base import Fit
from rstyle.labelled import numbered, vector
from rstyle.labelled.cells import labels as labels_of
from rstyle.labelled.classes import Frame
from rstyle.labelled.tidy import wald_bounds
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.text import escape_all, justify

_DIGITS = 3
_MOST_ROWS, _END_ROWS = 30, 5
_FOOTNOTES = {"term": "Term", "contrast": "Comparison"}  # said once, if all the rows agree


class About(NamedTuple):
    fit: Fit
    type: str
    level: float
    notes: tuple[str, ...]
    own_keys: tuple[str, ...] = ()  # among term, group, contrast and hypothesis
    variables: tuple[str, ...] = ()  # the further columns that tell the rows apart
    columns: tuple[str, ...] = ()


class Effects(Frame):
    """A frame with a row for each estimate. With other columns, it prints as any frame does."""

    _metadata = ["_about"]  # noqa: RUF012
    _about: About | None = None

    @classmethod
    def of(cls, columns: dict[str, Any], index: pd.Index, about: About) -> "Effects":
        table = cls(columns, index, copy=False)
        table._about = about._replace(columns=tuple(columns))
        return table

    @property
    def _constructor(self) -> type["Effects"]:
        return Effects

    @property
    def about(self) -> About:
        if self._about is None or not self._has_keys:
            raise RStyleError("This is no longer a table of effects: it has lost some columns.")
        return self._about

    @property
    def _has_keys(self) -> bool:
        about = self._about
        return bool(about and {"estimate", *about.own_keys, *about.variables} <= {*self.columns})

    @property
    def fit(self) -> Fit:
        return self.about.fit

    def labels(self) -> list[str]:
        """A name for each row, from the columns that tell the rows apart."""
        about = self.about
        texts = {key: labels_of(pd.Index(self[key])) for key in (*about.own_keys, *about.variables)}
        own = {key: texts[key] for key in about.own_keys}
        if contrasts := own.pop("contrast", None):
            pairs = zip(own["term"], contrasts, strict=True)
            own["term"] = [term if how == "dY/dX" else f"{term}: {how}" for term, how in pairs]
        if "group" in own:
            own["group"] = [f"Y = {category}" for category in own["group"]]
        parts = [*own.values(), *([f"{v} = {text}" for text in texts[v]] for v in about.variables)]
        names = list(map(", ".join, zip(*parts, strict=True))) or ["Mean"] * len(self)
        if len(set(names)) == len(names):
            return names
        rows = labels_of(self.index)
        return [f"{name} [{row}]" for name, row in zip(names, rows, strict=True)] if parts else rows

    @verb_method
    def coef(self) -> pd.Series:
        return vector(self["estimate"].to_numpy(copy=True), self.labels())

    @verb_method
    def tidy(self, conf_int: bool = True, conf_level: float | None = None) -> pd.DataFrame:
        table = pd.DataFrame(self, copy=True).set_axis(numbered(len(self)))
        if not conf_int:
            return table.drop(columns=["conf_low", "conf_high"], errors="ignore")
        if conf_level is None or confidence_level(conf_level, "conf_level") == self.about.level:
            return table
        if "std_error" not in table:
            raise RStyleError(
                "These have no standard errors. Give conf_level= where they are made."
            )
        df = table["df"].to_numpy() if "df" in table else np.inf
        return table.assign(**wald_bounds(dict(table), conf_level, df))

    def lines(self) -> list[str]:
        if not self._has_keys or tuple(self.columns) != self.about.columns or self.empty:
            return super().lines()
        about, size = self.about, len(self)
        notes = {
            key: f"{title}: {self[key].iloc[0]}"
            for key, title in _FOOTNOTES.items()
            if key in about.own_keys and self[key].nunique() == 1
        }
        shown = self
        if size > _MOST_ROWS:
            shown = self.iloc[[*range(_END_ROWS), *range(-_END_ROWS, 0)]]
        cells = [(key.title(), _cells(shown[key])) for key in about.own_keys if key not in notes]
        at = 0 if "hypothesis" in about.own_keys else len(cells)
        cells[at:at] = [(name, _cells(shown[name])) for name in about.variables]
        names, columns = zip(*cells, *_statistics(shown, about.level).items(), strict=True)
        lines = matrix_lines(columns, [""] * len(shown), names)
        footer = [notes.get("term"), f"Type: {about.type}", notes.get("contrast"), *about.notes]
        if size > _MOST_ROWS:
            for end in range(len(lines), 0, -len(shown) - 1):
                lines.insert(end - _END_ROWS, f"--- {size - len(shown)} rows omitted ---")
        return ["", *lines, *[""] * (size <= _MOST_ROWS), *filter(None, footer), ""]


def _cells(column: pd.Series) -> list[str]:
    if column.dtype.kind in "fiu":
        return format_numbers(column.to_numpy(float, na_value=np.nan), _DIGITS)
    texts = escape_all(labels_of(pd.Index(column)))
    return justify(texts, right=column.dtype.kind == "b")


def _statistics(table: pd.DataFrame, level: float) -> dict[str, list[str]]:
    letter, tail = "t" if "df" in table else "z", 50 * (1 - level)
    headings = {
        "estimate": "Estimate",
        "std_error": "Std. Error",
        "statistic": letter,
        "p_value": f"Pr(>|{letter}|)",
        "s_value": "S",
        "conf_low": f"{tail:.1f} %",
        "conf_high": f"{100 - tail:.1f} %",
        "df": "Df",
    }

    def cells(name: str, values: Floats) -> list[str]:
        if name == "p_value":
            return format_pvalues(values, _DIGITS, 0.001)
        if name == "s_value":
            return [f"{s:.1f}".replace("inf", "Inf").replace("nan", "NA") for s in values]
        return format_numbers(values, _DIGITS)

    return {
        heading: cells(name, table[name].to_numpy(float))
        for name, heading in headings.items()
        if name in table
    }
