"""`lowess`."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.errors import RStyleError
from rstyle.labelled import frame, numbered
from rstyle.numerics.descriptive import stable_order
from rstyle.numerics.lowess import smooth
from rstyle.rlang.arguments import as_numbers, numbers_in, paired


@public
def lowess(
    x: Any, y: Any = None, f: float = 2 / 3, iter: int = 3, delta: float | None = None
) -> pd.DataFrame:
    """Cleveland's robust smooth of y on x, or of a table's second column on its first.

    `f` is the share of the points in each local fit, and `iter` the number of robust passes. The
    result has the columns x, in order, and y, ready for `lines`. Incomplete pairs are left out.

    >>> lowess(data("cars")).tail(1)
        x       y
    50 25 84.3287
    """
    if y is not None:
        pairs = np.array(list(map(numbers_in, paired({"x": x, "y": y})[1], "xy")))
    elif (pairs := as_numbers(x, "x").T).ndim == 1:
        pairs = np.array([np.arange(1, len(pairs) + 1), pairs])
    if pairs.shape[:-1] != (2,) or not (is_complete := np.isfinite(pairs).all(axis=0)).any():
        raise RStyleError(
            "lowess() needs x and y, or a table of two columns, with a complete pair."
        )
    pairs = pairs.compress(is_complete, axis=1)
    across, up = pairs.take(stable_order(pairs[0]), axis=1)
    skip = 0.01 * (across[-1] - across[0]) if delta is None else number("delta", delta, 0)
    fitted = smooth(across, up, number("f", f, 1e-12), whole_number("iter", iter, 0), skip)
    return frame({"x": across, "y": fitted}, numbered(len(across)))
