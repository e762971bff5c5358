"""Every combination of some values of a model's variables."""

import math
from collections.abc import Mapping

import numpy as np

from rstyle.core.room import require_room
from rstyle.fit.base import Fit
from rstyle.inference.quantities.variables import Setting
from rstyle.rlang.values import Value


def require_grid_room(fit: Fit | None, size: int) -> None:
    # A row is held as variables, as terms and as design columns.
    width = 1 + (10 if fit is None else len(fit.estimates))
    require_room(3 * size * width, f"a grid of {size:,} scenarios", "Give fewer values.")


def crossed(fit: Fit | None, axes: Mapping[str, Value]) -> Setting:
    """The first variable varies fastest."""
    size, stride, grid = math.prod(map(len, axes.values())), 1, {}
    require_grid_room(fit, size)
    for name, axis in axes.items():
        grid[name] = axis.take(np.arange(size) // stride % len(axis))
        stride *= len(axis)
    return Setting(grid, size)
