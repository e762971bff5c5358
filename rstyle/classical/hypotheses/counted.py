"""What a test of counts is given: a table or a vector, and the chances to compare it with."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.labelled import cells
from rstyle.labelled.constructors import is_shuffled_count
from rstyle.labelled.matching import by_label
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.tables import as_pandas


def array_of(given: Any, name: str) -> Floats:
    """The numbers of a vector or a table, in its shape."""
    given = as_pandas(given)
    is_plain = isinstance(given, pd.DataFrame) and given.to_numpy().dtype.kind in "iuf"
    return as_numbers(given.to_numpy() if is_plain else given, name)


def probabilities_for(labels: pd.Index | None, p: Any) -> Floats:
    """`p=`, by label if it shares any with the counts. A table's labels are text."""
    if labels is not None and isinstance(p, pd.Series) and len(p) == len(labels):
        wanted, own = (pd.Index(cells.labels(each)) for each in (labels, p.index))
        only_counts = is_shuffled_count(p.index) and p.index.is_monotonic_increasing
        shared = wanted.isin(own)
        if shared.all() or (shared.any() and not only_counts):
            p = by_label(wanted, p.set_axis(own), "p=")
    return as_numbers(p, "p").ravel()


def read_counts(given: Any, name: str) -> Floats:
    """A vector or a two-way table of counts."""
    counts = array_of(given, name)
    has_layers = isinstance(given, pd.Series | pd.DataFrame) and hasattr(given, "cube")
    if counts.ndim > 2 or (has_layers and given.index.nlevels > 1):
        raise RStyleError(f"{name} has more than two ways. Sum over the others, or take one layer.")
    if not np.isfinite(counts).all():
        raise RStyleError(f"{name} has missing or infinite counts.")
    if (counts < 0).any():
        raise RStyleError(f"{name} has negative counts.")
    return counts


def warn_if_few(expected: Floats) -> None:
    if expected.min() < 5:
        warn("The chi-squared approximation may be incorrect: an expected count is below 5.")
