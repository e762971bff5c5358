"""`expand_grid`."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError
from rstyle.labelled import Frame, frame, numbered
from rstyle.labelled.ways import grid
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Columns, Factor, Opaque, Text

MAX_GRID_ROWS = 100_000_000


@public
def expand_grid(
    *vectors: Any, KEEP_OUT_ATTRS: bool = True, stringsAsFactors: bool = True, **named: Any
) -> Frame:
    """A frame of every combination of some vectors, or of a dict's. The first varies fastest.

    Text becomes a factor with its levels in the order given. `KEEP_OUT_ATTRS` changes nothing.

    >>> expand_grid(dose=[0.5, 1], supp=["VC", "OJ"])
      dose supp
    1  0.5   VC
    2  1.0   VC
    3  0.5   OJ
    4  1.0   OJ
    """
    if len(vectors) == 1 and isinstance(whole := as_pandas(vectors[0]), Mapping | pd.DataFrame):
        given = dict(whole.items())
    else:
        given = {f"Var{k}": vector for k, vector in enumerate(vectors, 1)}
    if twice := given.keys() & named.keys():
        raise RStyleError(f"expand_grid() was given {min(twice)} twice.")
    values = {name: to_value(vector) for name, vector in (given | named).items()}
    size = int(bool(values))
    for name, value in values.items():
        if isinstance(value, Columns | Opaque):
            raise RStyleError(f"{name} must be a vector, but it is {value.kind}.")
        if stringsAsFactors and isinstance(value, Text):
            values[name] = Factor(value.values, value.levels)
        size *= len(value)
    if size > MAX_GRID_ROWS:
        raise RStyleError(f"The grid has {size:,} rows, past the limit of {MAX_GRID_ROWS:,}.")
    places = grid([len(value) for value in values.values()]) if values else ()
    pairs = zip(values.items(), places, strict=True)
    return frame({name: to_array(value).take(at) for (name, value), at in pairs}, numbered(size))
