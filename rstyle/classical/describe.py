"""`summary()` of data: a frame, or one column of any kind."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from rstyle.classical.description import (
    MISSING,
    STATISTICS,
    ColumnSummary,
    DateFacts,
    Facts,
    FrameSummary,
    LevelCounts,
    NumberFacts,
    column_summary,
)
from rstyle.core.arguments import significant_digits, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, type_name
from rstyle.labelled.cells import MISSING_LEVEL, as_durations, as_floats, as_times, labels, r_class
from rstyle.numerics.descriptive import mean, quantiles
from rstyle.printing.numbers import signif
from rstyle.rlang.tables import as_pandas

# A frame's statistics are rounded this far first, so that rounding error cannot show.
_FRAME_DIGITS = 12


def describe(object: Any, maxsum: int | None = None, digits: int | None = None) -> Any:
    own = as_pandas(object)
    if isinstance(own, pd.DataFrame):
        return describe_frame(own, maxsum, digits)
    if isinstance(own, pd.Series | pd.Index | ExtensionArray | np.ndarray | list | tuple | range):
        return describe_column(own, maxsum, digits)
    raise RStyleError(
        f"summary() needs a fit, a frame, a column or a result, not a {type_name(object)}."
    )


def describe_frame(
    object: pd.DataFrame, maxsum: int | None = None, digits: int | None = None
) -> FrameSummary:
    """Each column's summary, with at most `maxsum` (7) counts for a factor, shown to `digits`."""
    maxsum = 7 if maxsum is None else whole_number("maxsum", maxsum, 1)
    facts = [_facts(column, maxsum, _FRAME_DIGITS, in_frame=True) for _, column in object.items()]
    return FrameSummary(object.columns, facts, significant_digits(digits))


def describe_column(
    object: Any, maxsum: int | None = None, digits: int | None = None
) -> ColumnSummary | FrameSummary:
    """Quartiles and mean, rounded to `digits` if given; or at most `maxsum` (100) counts."""
    if isinstance(object, pd.MultiIndex):
        return describe_frame(object.to_frame(), maxsum, digits)
    dimensions = getattr(object, "ndim", 1)
    if dimensions == 2:
        names = [f"V{j + 1}" for j in range(object.shape[1])]
        return describe_frame(pd.DataFrame(object, columns=names), maxsum, digits)
    if dimensions != 1:
        raise RStyleError(f"summary() needs a vector or a matrix, not {dimensions} dimensions.")
    maxsum = 100 if maxsum is None else whole_number("maxsum", maxsum, 1)
    return column_summary(_facts(pd.Series(object, copy=False), maxsum, significant_digits(digits)))


def _facts(column: pd.Series, maxsum: int, digits: int | None, in_frame: bool = False) -> Facts:
    kind = r_class(column)
    if kind in ("numeric", "integer"):
        return NumberFacts(*_statistics(as_floats(column), digits))
    if kind == "difftime":
        durations, unit = as_durations(column)
        return NumberFacts(*_statistics(durations, digits), unit)
    if kind in ("Date", "POSIXct"):
        return _date_facts(as_times(column).as_unit("us"), whole_days=kind == "Date")
    if kind == "factor":
        return _level_counts(column.array, maxsum, in_frame)
    if kind == "logical":
        missing, true = int(column.isna().sum()), int(column.dropna().sum())
        counts = {"FALSE": len(column) - missing - true, "TRUE": true, MISSING: missing}
        seen = {name: count for name, count in counts.items() if count}
        return Facts(["Mode", *seen], [kind, *seen.values()])
    return Facts(["Length", "Class", "Mode"], [len(column), kind, kind])


def _statistics(x: Floats, digits: int | None) -> tuple[list[str], list[Any]]:
    absent = np.isnan(x)
    missing = int(np.count_nonzero(absent))
    present = x[~absent] if missing else x
    values = quantiles(present)
    values.insert(STATISTICS.index("Mean"), mean(present))
    if digits:
        values = [signif(value, digits) for value in values]
    return ([*STATISTICS, MISSING], [*values, missing]) if missing else ([*STATISTICS], values)


def _date_facts(times: pd.DatetimeIndex, whole_days: bool) -> DateFacts:
    # Counted from the first time, so that the extremes come back exactly.
    start = times.min() if times.notna().any() else pd.Timestamp("1970", tz=times.tz)
    names, values = _statistics((times - start).total_seconds().to_numpy(), None)
    microseconds = np.round(np.array(values[: len(STATISTICS)]) * 1e6)
    moments = start + pd.TimedeltaIndex(microseconds.astype("timedelta64[us]"))
    values[: len(STATISTICS)] = moments.normalize() if whole_days else moments
    return DateFacts(names, values)


def _level_counts(factor: pd.Categorical, maxsum: int, in_frame: bool) -> LevelCounts:
    names = labels(factor.categories)
    if in_frame and MISSING_LEVEL in factor.categories:  # R pastes its name there
        names[factor.categories.get_loc(MISSING_LEVEL)] = MISSING_LEVEL
    codes = factor.codes.astype(np.intp)
    missing, *counts = np.bincount(codes + 1, minlength=len(names) + 1).tolist()
    room = max(1, maxsum - bool(missing))
    if len(names) > room:
        commonest = sorted(range(len(names)), key=lambda level: -counts[level])[: room - 1]
        names = [*(names[level] for level in commonest), "(Other)"]
        kept = [counts[level] for level in commonest]
        counts = [*kept, sum(counts) - sum(kept)]
    return (
        LevelCounts([*names, MISSING], [*counts, missing])
        if missing
        else LevelCounts(names, counts)
    )
