"""A frame arranged as a panel."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import count, public
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.panel import Panel
from rstyle.labelled import frame
from rstyle.labelled.constructors import as_index
from rstyle.models.panel.index import index_of, read_index
from rstyle.models.panel.lags import row_numbers
from rstyle.rlang.levels import as_factor
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Numeric, Value


@public
def pdata_frame(
    x: Any, index: Any = None, drop_index: bool = False, row_names: bool = True
) -> pd.DataFrame:
    """A copy of a frame for `plm`, in order of unit and time, with those two as its first columns.

    index: the columns of units and of times, which become factors. By default, the first two. With
        only the unit, its rows are numbered as `time`. A number is that of the units in a
        balanced panel whose rows are in order.
    row_names: label the rows as "unit-time".

    >>> pdata_frame(data("Grunfeld"), index=["firm", "year"]).head(2)
           firm year   inv  value capital
    1-1935    1 1935 317.6 3078.5     2.8
    1-1936    1 1936 391.8 4661.7    52.6
    """
    if drop_index:
        raise RStyleError(
            "drop_index=True is not supported: plm() reads the index from its columns."
        )
    data = Dataset(x, "x")
    table = x if isinstance(x, pd.DataFrame) else pd.DataFrame(as_pandas(x))
    if not table.columns.is_unique:
        raise RStyleError("x has two columns of one name. Rename or drop one.")
    if isinstance(index, Real):
        periods, left = divmod(len(table), count("index", index))
        if left:
            raise RStyleError(f"{len(table)} rows are not a balanced panel of {index} units.")
        values: dict[str, Value] = {"id": Numeric(np.arange(len(table)) // periods + 1.0, True)}
    else:
        names = index_of(data, None if index is None else read_index("index", index), ())
        values = {name: data.column(name) for name in names}
    made = ["id"] * isinstance(index, Real)
    if len(values) == 1:
        values["time"], made = row_numbers(*values.values()), [*made, "time"]
    if clashes := [name for name in made if name in table]:
        raise RStyleError(
            f"x has a column '{clashes[0]}' already. Rename it, or name it in index=."
        )
    factors = {name: as_factor(value) for name, value in values.items()}
    for name, factor in factors.items():
        if factor.missing().any():
            row = table.index[factor.missing()][0]
            raise RStyleError(f"{name} is missing in row '{row}'. Fill it in, or drop such rows.")
    units, times = factors.values()
    panel = Panel.of(units, times)
    panel.require_unique("A panel")
    order = panel.order
    columns: dict[Any, Any] = {
        name: pd.Categorical.from_codes(factor.values[order], as_index(factor.levels))
        for name, factor in factors.items()
    }
    columns |= {k: each.array.take(order) for k, each in table.items() if str(k) not in factors}
    if not row_names:
        return frame(columns, table.index[order])
    unit, time = (np.array(f.levels, object)[f.values[order]] for f in factors.values())
    return frame(columns, pd.Index(unit + "-" + time))
