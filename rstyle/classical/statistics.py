"""What `FUN=` may be."""

import builtins
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import checked, flag
from rstyle.core.errors import RStyleError, nearest_or_all, type_name
from rstyle.printing.collation import collation_key
from rstyle.rlang.library.correlation import var
from rstyle.rlang.library.summaries import IQR, fivenum, mad, mean, median, quantile, sd


def _reduced(reduce: Callable[[Any], Any], empty: Any, x: Any, na_rm: bool = False) -> Any:
    values = x[~pd.isna(x)] if flag("na_rm", na_rm) else x
    return reduce(values) if len(values) else empty


def _end(which: str, x: Any) -> Any:
    """The "min" or the "max". Text is in R's order, and any missing value makes it missing."""
    if isinstance(x, np.ndarray) and x.dtype.kind in "biuf":
        found = getattr(x, which)()
        return int(found) if x.dtype == bool else found
    if isinstance(x, pd.Categorical) and not x.ordered:
        raise RStyleError(f"A factor whose levels have no order has no {which}.")
    if (gaps := pd.isna(x)).any():
        return x[gaps][0]
    if isinstance(x[0], str) and not isinstance(x, pd.Categorical):
        return getattr(builtins, which)(set(x), key=collation_key)
    return getattr(x, which)()


# Python's own would take no `na_rm`, and its min and max overlook a NaN that is not first.
_R_MEANINGS: dict[str, Callable[..., Any]] = {
    "len": checked("len", lambda x: len(x)),
    "sum": functools.partial(_reduced, np.sum, 0),
    "min": functools.partial(_reduced, lambda x: _end("min", x), np.nan),
    "max": functools.partial(_reduced, lambda x: _end("max", x), np.nan),
    "range": functools.partial(_reduced, lambda x: [_end("min", x), _end("max", x)], [np.nan] * 2),
}
_BY_NAME: dict[str, Callable[..., Any]] = {
    **_R_MEANINGS,
    "length": _R_MEANINGS["len"],
    **{f.__name__: f for f in (mean, median, sd, var, IQR, mad, quantile, fivenum)},
}


def statistic_of(FUN: Any) -> Callable[..., Any]:
    """A function, or R's name for one. Python's `sum`, `min`, `max` and `range` stand for R's."""
    if isinstance(FUN, str):
        if FUN not in _BY_NAME:
            hint = nearest_or_all(FUN, _BY_NAME, "Pass the function itself, or one of", 20)
            raise RStyleError(f"FUN= names '{FUN}', which is not known.{hint}")
        return _BY_NAME[FUN]
    if not callable(FUN):
        raise RStyleError(f"FUN= must be a function, such as mean, not a {type_name(FUN)}.")
    return next((own for name, own in _R_MEANINGS.items() if FUN is getattr(builtins, name)), FUN)
