"""What a formula may take from the caller's frames, dicts and fits, as in `d$x` and `resid(m)`.

A fit belongs to a higher layer, so it is known here only by the names in these two tables. They
are also all that formula text can reach on it. Another result lists its own in `_in_formulas`.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import Subject
from rstyle.labelled import numbered
from rstyle.labelled.cells import labels
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.rlang.arguments import strings
from rstyle.rlang.library.subscripts import positions_of
from rstyle.rlang.tables import Foreign, as_pandas
from rstyle.rlang.values import Text, Value

_COMPONENTS = ("coefficients", "residuals", "fitted_values", "linear_predictors")
_ROW_NAMES = ("rownames", "row.names")
_METHODS = {
    **{name: name for name in ("predict", "hatvalues", "rstandard", "rstudent", "cooks_distance")},
    **dict.fromkeys(["resid", "residuals"], "resid"),
    **dict.fromkeys(["fitted", "fitted_values"], "fitted"),
    **dict.fromkeys(["coef", "coefficients"], "coef"),
}


def _is_fit(holder: object) -> bool:
    return isinstance(holder, Subject)


def _offered(holder: object) -> tuple[str, ...]:
    return _COMPONENTS if _is_fit(holder) else getattr(type(holder), "_in_formulas", ())


def answers(holder: object, function: str) -> bool:
    """Whether `function(holder)` is a verb of a fit, or counts or names a frame's rows."""
    if function in ("nrow", "NROW", *_ROW_NAMES):
        return isinstance(holder, pd.DataFrame | Foreign)
    return _is_fit(holder) and function.replace(".", "_") in _METHODS


def result_of(function: str, holder: Any) -> Any:
    if function in _ROW_NAMES:
        if not has_labels(holder):
            return labels(numbered(len(holder)))
        return pd.Series(labels(holder.index), holder.index)
    if not _is_fit(holder):
        return len(holder)
    return getattr(holder, _METHODS[function.replace(".", "_")])()


def has_members(holder: object) -> bool:
    is_table = isinstance(holder, Foreign) and hasattr(type(holder), "columns")
    return is_table or isinstance(holder, pd.DataFrame | Mapping) or bool(_offered(holder))


def member(holder: Any, index: Value | None) -> Any:
    """A component of a fit, or one or more columns of a frame or a dict."""
    if _offered(holder):
        return _component(holder, index)
    if not isinstance(holder, Mapping):
        holder = as_given(as_pandas(holder), holder)
    keys = list(holder)
    chosen = [keys[j] for j in positions_of(index, len(keys), list(map(str, keys)))]
    if len(chosen) == 1:
        return holder[chosen[0]]
    if not isinstance(holder, pd.DataFrame):
        raise RStyleError("a dict gives one column at a time.")
    return holder[chosen]


def _component(fit: object, index: Value | None) -> Any:
    """R completes `m$res` and `m$fitted`, and teaching material relies on it."""
    start = "".join(strings(index)).replace(".", "_") if isinstance(index, Text) else ""
    offered = [name for name in _offered(fit) if name in dir(fit)]
    matches = [name for name in offered if name.startswith(start)]
    if len(matches) != 1:
        spelt = (name.replace("_", ".") for name in offered)
        raise RStyleError(f"a formula can take {listing(spelt)} from this fit.")
    return getattr(fit, matches[0])
