"""Small things that R users type every day, and that pandas spells quite differently."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError
from rstyle.core.members import NamedList, component_names
from rstyle.labelled.unlabelled import Unlabelled
from rstyle.rlang.tables import as_pandas

__all__ = ["FALSE", "TRUE"]

TRUE, FALSE = True, False


@public
def names(x: Any) -> list[Any]:
    """The components of a fit or another result, a frame's columns, or a vector's labels.

    >>> "r_squared" in names(summary(lm("dist ~ speed", data("cars"))))
    True
    >>> names(data("cars"))
    ['speed', 'dist']
    """
    if isinstance(x, Unlabelled) and x.row_numbers is not None:
        return list(x.row_numbers)
    x = as_pandas(x)
    if isinstance(x, pd.DataFrame | pd.Series | Mapping):
        return list(x.keys())
    if not isinstance(x, NamedList):
        raise RStyleError(f"names() needs a result, a frame or a Series, not a {type(x).__name__}.")
    return component_names(x)
