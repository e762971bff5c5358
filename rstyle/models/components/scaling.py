"""The arguments `center=` and `scale=`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import flag
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.models.components.paths import column_norms
from rstyle.numerics.least_squares import CONSTANT
from rstyle.rlang.arguments import as_numbers

_LARGEST = 1e60  # partial least squares takes fourth powers


def by_column(name: str, given: Any, names: Sequence[str]) -> bool | Floats:
    """True, False, or a number for each column. A Series that has their names goes by name."""
    if np.ndim(given) == 0:
        return flag(name, given)
    if isinstance(given, pd.Series) and not pd.api.types.is_integer_dtype(given.index):
        given = given.reindex(names)
    values = as_numbers(given, name).astype(float)
    least = 0 if name == "scale" else -np.inf
    if values.shape != (len(names),) or not (np.isfinite(values) & (values > least)).all():
        raise RStyleError(
            f"{name}= must be True, False or a {'positive ' * (least == 0)}number for each of "
            f"the {len(names)} columns: {listing(names, 5)}."
        )
    return values


def require_squarable(x: Floats, names: Sequence[str]) -> None:
    with np.errstate(all="ignore"):
        sizes = column_norms(x)
    is_extreme = (sizes > _LARGEST) | (sizes < 1 / _LARGEST)
    is_extreme[is_extreme] = x[:, is_extreme].any(axis=0)
    if is_extreme.any():
        raise RStyleError(
            f"The column {listing(np.compress(is_extreme, names), 5)} has a size beyond 1e-60 to "
            "1e60, where its powers would be lost. Change its units."
        )


def require_varying(spreads: Floats, sizes: Floats, names: Sequence[str], where: str = "") -> None:
    """`spreads` and `sizes` are the columns' norms, after centring and before."""
    if (is_constant := spreads <= CONSTANT * sizes).any():
        raise RStyleError(
            f"The column {listing(np.compress(is_constant, names), 5)} is constant{where}, so it "
            "can't be scaled to unit variance. Leave it out, or use scale=False."
        )
