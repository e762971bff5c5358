"""A spreadsheet often ends in a row of totals, which a fit would take for a case."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError, warn

_LAST_ROWS = 6  # totals may be followed by means and by notes
_ROUNDING = 0.01  # the rows are rounded, and so is their total
_NEAR_THE_MIDDLE = 0.05
_TOTAL = (
    r"(?:grand |overall )?(?:totals?|totaa?l[et]?|totaux)|sums?|summ[ae]|suma|somm?[ae]"
    r"|(?:ins)?gesamt\w*|celkem|razem|итого|всего|合计|总计|合計|総計|합계"
)
_MEAN = r"means?|averages?|avg|mittelwert|durchschnitt|moyenne|m[eé]dia|promedio|平均"
_LABEL = re.compile(rf"\b({_TOTAL})\b|^\W*(?:({_MEAN})|all|overall)\b", re.IGNORECASE)
# With so many terms, a case is seldom near their sum and far above each, though a doubling is near.
_MANY_TERMS, _FAR_ABOVE = 10, 3


def refuse_totals(columns: Mapping[str, Any]) -> None:
    """Refuse a table whose last rows summarise the others, with the `nrows=` that omits them."""
    numbers = {
        name: values
        for name, values in columns.items()
        if isinstance(values, np.ndarray) and values.dtype.kind in "if"
    }
    others = [values for name, values in columns.items() if name not in numbers]
    count = len(next(iter(columns.values())))
    found = None
    for row in range(count - 1, max(count - _LAST_ROWS, 2) - 1, -1):
        filled = {name: values for name, values in numbers.items() if values[row] == values[row]}
        label = next(filter(None, (_label(values[row]) for values in others)), None)
        with np.errstate(all="ignore"):
            finding = _summary(row, filled, label, [*numbers.values(), *others])
        if finding:
            found = row, finding
        elif filled:
            if not found and label and label[1] and _stands_alone(label, others):
                warn(
                    f"Row {row + 1} is called '{label.string}', but it is not the sum of the rows "
                    f"above, so it is kept. If it is no case, pass nrows={row}."
                )
            break
    if found:
        row, finding = found
        raise RStyleError(
            f"Row {row + 1} looks like a row of totals, not a case: {finding} of the rows above. "
            f"Pass nrows={row} to stop before it, or nrows={count} if it is a case."
        )


def _label(cell: Any) -> re.Match[str] | None:
    return _LABEL.search(cell) if isinstance(cell, str) else None


def _stands_alone(label: re.Match[str], columns: list[Any]) -> bool:
    """Whether the word is the whole cell, and is not a level that recurs."""
    return label.string.strip(" :*") == label[1] and not _recurs(label.string, columns)


def _recurs(word: str, columns: list[Any]) -> bool:
    texts = (values for values in columns if values.dtype.kind in "OU")
    return sum((pd.Series(values) == word).sum() for values in texts) > 1


def _summary(
    row: int, filled: Mapping[str, Any], label: re.Match[str] | None, columns: list[Any]
) -> str | None:
    """What shows that the row is no case. The less its other cells say, the more must add up."""
    if label:
        for name, values in filled.items():
            if _is_sum(values, row, _ROUNDING, fewest=2):
                return f"it is called '{label.string}', and its '{name}' is the sum"
            # "Average" may be a level.
            if label[2] and _is_mean(values, row) and not _recurs(label.string, columns):
                return f"it is called '{label.string}', and its '{name}' is the mean"
        return None
    for name, values in filled.items():
        if _is_sum(values, row, _ROUNDING / 2, _MANY_TERMS) and _exceeds(values, row, _FAR_ABOVE):
            return f"its '{name}' is the sum"
    # Values of both signs, such as the codes -1 and 1, often add up to one of themselves by chance.
    sums = [
        name
        for name, values in filled.items()
        if _is_sum(values, row, 1e-9, fewest=3) and _exceeds(values, row, 1)
    ]
    if len(sums) > max(1, len(filled) / 2) or (sums and _lacks_a_name(row, sums, filled, columns)):
        return f"its '{sums[0]}' is the sum"
    return None


def _lacks_a_name(row: int, sums: list[str], filled: Mapping[str, Any], columns: list[Any]) -> bool:
    """Whether the row has nothing but sums, though every row above has something more."""
    gaps = [pd.Series(values[: row + 1]).pipe(lambda v: v.isna() | (v == "")) for values in columns]
    has_only_sums = sum(not gap.iloc[-1] for gap in gaps) == len(sums) == len(filled)
    return has_only_sums and any(gap.iloc[-1] and gap.sum() == 1 for gap in gaps)


def _is_sum(values: Any, row: int, tolerance: float, fewest: int) -> bool:
    above, last = values[:row], float(values[row])
    total = above.sum(dtype=float)
    if total != total:
        above = above[~np.isnan(above)]
        total = above.sum()
    return bool(abs(total - last) < tolerance * abs(last) and np.count_nonzero(above) >= fewest)


def _exceeds(values: Any, row: int, times: int) -> bool:
    return bool(abs(values[row]) / times > np.nanmax(abs(values[:row])))


def _is_mean(values: Any, row: int) -> bool:
    """The rows above may end in a total, which is no part of the mean."""
    above = values[: row - 1 if _is_sum(values, row - 1, _ROUNDING, fewest=2) else row]
    above = above[~np.isnan(above)]
    mean = above.sum(dtype=float) / np.float64(len(above))
    gap = abs(mean - values[row])
    # Any year is within 1% of the mean of the years, so their range counts too.
    return gap < _ROUNDING * abs(mean) and gap < _NEAR_THE_MIDDLE * np.ptp(above)
