"""Coefficients that a user gives an iteration to start from."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.conversion import to_value


def starting_values(argument: str, given: Any, names: Sequence[str]) -> Floats:
    """A Series with just these names is matched by name, and anything else by position."""
    start = numbers_in(to_value(given), argument)
    if len(start) != len(names):
        raise RStyleError(f"{argument}= needs {len(names)} values, for {listing(names)}.")
    if np.isinf(start).any():
        raise RStyleError(f"{argument}= must be finite.")
    if isinstance(given, pd.Series) and sorted(map(str, given.index)) == sorted(names):
        start = start[given.index.get_indexer(names)]
    return np.nan_to_num(start)  # NA is what an earlier fit gives for an aliased column
