"""Where a vector has its least and its greatest value."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.rlang.arguments import Numbers, as_numbers
from rstyle.rlang.library.registry import Registry

builtin = Registry()


@builtin.whole_column("which.min")
@public
def which_min(x: Numbers) -> Any:
    """The label of the first smallest value, ignoring missing ones.

    A list or an array has no labels, so its values count from 1, as in R.

    >>> which_min(pd.Series({"a": 3, "b": 1, "c": 2}))
    'b'
    >>> which_min([3, 1, 2])
    2
    """
    return _place_of(np.argmin, x)


@builtin.whole_column("which.max")
@public
def which_max(x: Numbers) -> Any:
    """The label of the first largest value, ignoring missing ones.

    A list or an array has no labels, so its values count from 1, as in R.

    >>> which_max(pd.Series({"a": 3, "b": 1, "c": 2}))
    'a'
    """
    return _place_of(np.argmax, x)


def _place_of(extreme: Callable[[Floats], Any], x: Any) -> Hashable:
    if np.ndim(x) > 1 and np.size(x) != max(np.shape(x)):
        raise RStyleError("x= must be one vector, not a table: take one of its columns or rows.")
    x = x.squeeze("columns" if x.shape[1] == 1 else "index") if isinstance(x, pd.DataFrame) else x
    x = pd.Series(x) if isinstance(x, dict) else x
    values = as_numbers(x, "x=").ravel()
    if (missing := np.isnan(values)).all():
        raise RStyleError("x= is empty, or all its values are missing.")
    if missing[at := int(extreme(values))]:  # to NumPy, a NaN is the most extreme
        present = np.flatnonzero(~missing)
        at = int(present[extreme(values[present])])
    labels = x.index if isinstance(x, pd.Series) else getattr(x, "row_numbers", None)
    return at + 1 if labels is None else labels[at : at + 1].tolist()[0]
