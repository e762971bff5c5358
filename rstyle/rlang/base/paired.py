"""Several vectors that describe the same rows."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.matching import on_shared_rows
from rstyle.rlang.conversion import to_value
from rstyle.rlang.values import Columns, Numeric, Opaque, Value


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
    own = getattr(given, "name", None)
    return own if isinstance(own, str) and own else Caller().name_of(given) or otherwise
