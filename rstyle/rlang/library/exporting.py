"""How Python calls a function that is written for R's vectors, and gets labelled results."""

import functools
import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, about
from rstyle.labelled import numbered, vector
from rstyle.labelled.attributed import with_attributes
from rstyle.labelled.classes import Slice
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.matching import on_shared_rows
from rstyle.labelled.unlabelled import Unlabelled, has_labels, row_result, unlabelled
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.library.registry import RowWise
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Columns, Value


def like(x: Any, values: Any) -> Any:
    """Values for the rows of `x`, or for its last rows, with labels only if it has them."""
    if values.ndim == 2:
        is_table = isinstance(table := as_pandas(x), pd.DataFrame)
        labels = _last(x.index if has_labels(x) else made_up_labels(len(table)), values)
        return row_result(values, labels, table.columns) if is_table else values
    if isinstance(x, pd.Series):
        return vector(values, _last(x.index, values))
    if isinstance(x, Unlabelled) and x.row_numbers is not None and isinstance(values, np.ndarray):
        return unlabelled(values, _last(x.row_numbers, values))
    return values


def _last(labels: pd.Index, values: Any) -> pd.Index:
    return labels if len(labels) == len(values) else labels[len(labels) - len(values) :]


def printed_like(x: Any, values: Any) -> Any:
    """The same, but a bare array prints as R's vector too."""
    result = like(x, values)
    return unlabelled(result) if type(result) is np.ndarray and result.ndim == 1 else result


def column_like(x: Any, values: Any) -> Any:
    """The same, and what is made from a frame's column prints without names, as that does."""
    if not isinstance(x, Slice):
        return printed_like(x, values)
    return Slice(values, _last(x.index, values).view(), copy=False).__finalize__(x)


def exported(
    labelled: Callable[[Any, Any], Any] | None = like,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Let Python call a function of `Value`s. `labelled(x, array)` makes its result."""

    def export(function: Callable[..., Any]) -> Callable[..., Any]:
        signature = inspect.signature(function)
        every = signature.parameters.values()
        positional = [p.name for p in every if p.kind is p.POSITIONAL_OR_KEYWORD]
        settings = {p.name for p in every if p.annotation not in (Value, Value | None)}
        optional = {p.name for p in every if p.default is None or p.annotation == Value | None}

        def read(name: str, given: Any) -> Any:
            is_kept = name in settings or (given is None and name in optional)
            return given if is_kept else to_value(given)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            x = args[0] if args else kwargs.get("x")
            if isinstance(x, Value):  # from another function of the library
                return function(*args, **kwargs)
            if len(args) > len(positional):
                x, *_ = args = _on_shared_rows(args)
            names = itertools.chain(positional, itertools.repeat("..."))
            try:
                with np.errstate(all="ignore"):
                    named = {name: read(name, given) for name, given in kwargs.items()}
                    made = function(*map(read, names, args), **named)
                    return _for_python(made, x, labelled)
            except RStyleError as error:
                raise about(f"{function.__name__}()", error) from None

        shown = [p if p.name in settings else p.replace(annotation=Any) for p in every]
        vars(call)["__signature__"] = signature.replace(parameters=shown, return_annotation=Any)
        return public(call)

    return export


def _on_shared_rows(vectors: tuple[Any, ...]) -> tuple[Any, ...]:
    named = {f"argument {i}": given for i, given in enumerate(vectors, 1)}
    return tuple(on_shared_rows(named)[1].values())


def _for_python(made: Value | RowWise, x: Any, labelled: Callable[[Any, Any], Any] | None) -> Any:
    value = made.result() if isinstance(made, RowWise) else made
    if not isinstance(value, Columns):
        return labelled(x, to_array(value)) if labelled else to_array(value)
    if isinstance(made, RowWise) and made.attributes:
        labels = x.index if has_labels(x) else made_up_labels(len(value))
        has_names = not (isinstance(x, Slice) or labels.equals(numbered(len(value))))
        table = row_result(value.values, labels, value.names)
        return with_attributes(table, made.attributes(), has_names)
    values = value.values if np.ndim(x) == 2 else value.values[:, 0]
    return labelled(x, values) if labelled else values
