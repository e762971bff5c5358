"""`data_frame`."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError
from rstyle.design.conversion import is_scalar, to_array, to_value
from rstyle.design.dataset import Dataset
from rstyle.design.tables import Foreign, as_pandas
from rstyle.design.values import Opaque
from rstyle.labelled import frame


@public
def data_frame(columns: Any = None, /, *, row_names: Any = None, **named: Any) -> pd.DataFrame:
    """A frame, labelled 1..n, from columns given by keyword or in a dict or another frame.

    As in R, a shorter column repeats to fit. Series are matched by label, and keep their labels.

    >>> data_frame(x=[1, 2.5], g="a")
        x g
    1 1.0 a
    2 2.5 a
    """
    columns = as_pandas(columns)
    if columns is not None and not hasattr(columns, "items"):
        raise RStyleError(
            "data_frame() takes named columns, as in data_frame(x=x, y=y), or a dict."
        )
    given = {**({} if columns is None else dict(columns.items())), **named}
    longest = sorted(given.values(), key=lambda column: 0 if is_scalar(column) else -len(column))
    data = Dataset(dict(enumerate(longest)))
    size = len(data) if given else 0
    arrays: dict[str, Any] = {}
    for name, column in given.items():
        arrays |= {key: _array(name, part, data) for key, part in _parts(name, column).items()}
    labels = data.labels[:size] if row_names is None else pd.Index(row_names)
    if len(labels) != size:
        raise RStyleError(f"row_names has {len(labels)} values for {size} rows.")
    return frame(arrays, labels)


def _parts(name: str, column: Any) -> dict[str, Any]:
    """A matrix or a frame gives a column for each of its own."""
    if isinstance(column, Foreign):  # which has no labels, so it goes by position
        return {key: part.array for key, part in _parts(name, as_pandas(column)).items()}
    if getattr(column, "ndim", 1) != 2:
        return {name: column}
    parts = column.items() if isinstance(column, pd.DataFrame) else enumerate(column.T, 1)
    return {f"{name}.{key}": part for key, part in parts}


def _array(name: str, column: Any, data: Dataset) -> Any:
    if isinstance(column, pd.Series) and len(column) == len(data):
        return data.aligned(name, column, as_rows=False).array.copy()
    own = pd.Series([column] if is_scalar(column) else column).infer_objects()
    if own.dtype == object and not isinstance(value := to_value(own), Opaque):
        own = pd.Series(to_array(value))
    if len(own) != len(data) and (not len(own) or len(data) % len(own)):
        raise RStyleError(
            f"The columns differ in length: {name} has {len(own)} values, not {len(data)}."
        )
    return own.array.take(np.arange(len(data)) % max(len(own), 1))
