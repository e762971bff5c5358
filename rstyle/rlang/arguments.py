"""Readers of a function's arguments, whether they come from a formula or from Python."""

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Annotated, Any, TypeAlias

import numpy as np
import pandas as pd

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, on_behalf_of
from rstyle.core.members import NamedList
from rstyle.labelled.cells import NUMBER_TYPES
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.matching import on_shared_rows
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.levels import as_coded
from rstyle.rlang.misread import refuse_misread_numbers
from rstyle.rlang.values import Columns, Logical, Numeric, Opaque, Text, Times, Value

Numbers: TypeAlias = Annotated[Any, "numbers"]  # a number, or a vector or a table of them

LARGEST_INTEGER = 2**31 - 1
LONGEST_IN_FORMULA = 20_000_000  # a few characters of text must not fill the memory
length_limit = ContextVar("length_limit", default=LARGEST_INTEGER)


def within_limit(length: float) -> int:
    """The length of a vector that is about to be made."""
    limit = length_limit.get()
    if not 0 <= length <= limit:
        raise RStyleError(
            f"a vector has a length from 0 to the limit of {limit:,}, not {length:,.0f}."
            + " Make it a column of the data." * (limit == LONGEST_IN_FORMULA)
        )
    return int(length)


def numbers(value: Value, matrix: bool = False) -> Floats:
    """The numbers in a vector; or in a matrix, if one is allowed."""
    if isinstance(value, (Numeric, Logical, Times)) or (matrix and isinstance(value, Columns)):
        return value.values
    if isinstance(value, Columns) and len(value.names) == 1:
        return value.values[:, 0]
    if isinstance(value, Text):
        refuse_misread_numbers(value)
    raise RStyleError(f"it needs a numeric vector, but was given {value.kind}.")


def numbers_in(value: Value, label: str) -> Floats:
    return on_behalf_of(label, numbers, value)


def scalar(value: Value, name: str) -> float:
    if not isinstance(value, Numeric | Logical) or len(value) != 1 or np.isnan(value.values[0]):
        raise RStyleError(f"{name}= must be one number.")
    return float(value.values[0])


def count(value: Value | None, name: str, default: int, low: int, high: int) -> int:
    return default if value is None else whole_number(name, scalar(value, name), low, high)


def flag(value: Value, name: str) -> bool:
    if not isinstance(value, Numeric | Logical) or value.values.tolist() not in ([0], [1]):
        raise RStyleError(f"{name}= must be TRUE or FALSE.")
    return bool(value.values[0])


def word(value: Value, name: str) -> str:
    if not isinstance(value, Text) or len(value) != 1 or value.missing().any():
        raise RStyleError(f"{name}= must be one string, in quotes.")
    return strings(value)[0]


def strings(value: Value) -> list[str]:
    """The labels of a short vector, without its missing values."""
    coded = as_coded(value)
    return [coded.levels[code] for code in coded.values.tolist() if code >= 0]


def as_python(value: Value) -> Any:
    """An array or, for a vector of length one, its item."""
    if len(value) != 1 or isinstance(value, Columns):
        return to_array(value)
    array = value.values if isinstance(value, Numeric) and value.exact is None else to_array(value)
    item = (pd.Series(array) if isinstance(value, Times) else array).tolist()[0]
    # R has one kind of number where Python has two, and `2` should arrive as it was typed.
    return int(item) if isinstance(item, float) and item.is_integer() else item


def as_numbers(values: Any, name: str) -> Floats:
    """Doubles in their own shape, with NaN for missing. `name` is what a refusal calls them."""
    if type(values) in (float, int) or (type(values) is np.ndarray and values.dtype == float):
        return np.asarray(values, float)
    if isinstance(values, pd.DataFrame):
        if all(
            isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in values.dtypes.tolist()
        ):
            return np.asfortranarray(values.to_numpy(float, copy=True))
        columns = [as_numbers(column, f"column '{label}'") for label, column in values.items()]
        return np.reshape(columns, values.shape[::-1]).T
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        raise RStyleError(f"{name} must be numeric, but it is a factor.")
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    try:
        array = np.asarray(values.values if isinstance(values, pd.Series | Times) else values)
    except RStyleError:  # a method without its brackets says so itself
        raise
    except ValueError:
        raise RStyleError(f"The rows of {name} differ in length.") from None
    if array.dtype.kind in "biuf":
        return array.astype(float, copy=False)
    kind = pd.api.types.infer_dtype(array[~np.asarray(pd.isna(array))])
    if kind not in (*NUMBER_TYPES, "boolean", "empty"):
        raise RStyleError(f"{name} must be numeric, but it holds {kind} values.")
    return np.where(pd.isna(array), np.nan, array).astype(float)


def paired(vectors: Mapping[str, Any]) -> tuple[pd.Index, list[Value]]:
    """The rows' labels, and each vector on the rows that all of them have."""
    labels, shared = on_shared_rows(vectors)
    values = []
    for name, given in shared.items():
        value = to_value(given)
        if isinstance(value, Columns) and len(value.names) == 1:
            value = Numeric(value.values[:, 0])
        if isinstance(value, Columns | Opaque):
            what = value.kind if isinstance(value, Columns) else f"a {type(given).__name__}"
            raise RStyleError(f"{name} must be a vector of numbers, dates or text, not {what}.")
        values.append(value)
    if len(set(map(len, values))) > 1:
        told = ", ".join(f"{name} has {len(v)}" for name, v in zip(vectors, values, strict=True))
        raise RStyleError(f"The vectors differ in length: {told}.")
    return made_up_labels(len(values[0])) if labels is None else labels, values


def name_of(given: Any, otherwise: str) -> str:
    """What to call a vector: its own name, or else the caller's variable."""
    own = None if isinstance(given, NamedList) else getattr(given, "name", None)
    return own if isinstance(own, str) and own else Caller().name_of(given) or otherwise
