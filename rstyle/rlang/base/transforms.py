"""The formula functions that are also of use on their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, about
from rstyle.labelled import vector
from rstyle.labelled.unlabelled import as_given, row_result, unlabelled
from rstyle.rlang.conversion import to_array, to_value
from rstyle.rlang.library import bases, binning, factors
from rstyle.rlang.library.registry import BUILTINS, RowWise
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Columns, Value


def _apply(name: str, function: Callable[..., Any], x: Any, **arguments: Any) -> Value:
    given = {key: None if value is None else to_value(value) for key, value in arguments.items()}
    try:
        with np.errstate(all="ignore"):
            made = function(to_value(x), **given)
            return made.result() if isinstance(made, RowWise) else made
    except RStyleError as error:
        raise about(f"{name}()", error) from None


def _like(x: Any, value: Value) -> Any:
    """A Series keeps its labels. Anything else goes by position, so that it fits any frame."""
    return vector(to_array(value), x.index) if isinstance(x, pd.Series) else to_array(value)


@public
def factor(x: Any, levels: Any = None, labels: Any = None, *, ordered: bool | None = None) -> Any:
    """A categorical with R's level order. A Series gives a Series, and anything else a Categorical.

    >>> list(factor(["b", "A", "a"]).categories)
    ['a', 'A', 'b']
    """
    made = _apply("factor", factors.factor, x, levels=levels, labels=labels, ordered=ordered)
    return _like(x, made)


@public
def relevel(x: Any, ref: Any) -> Any:
    """A factor with the level `ref` first, which makes it the baseline.

    >>> list(relevel(data("iris").Species, "virginica").cat.categories)
    ['virginica', 'setosa', 'versicolor']
    """
    return _like(x, _apply("relevel", factors.relevel, x, ref=ref))


@public
def cut(
    x: Any,
    breaks: Any,
    labels: Any = None,
    include_lowest: bool = False,
    right: bool = True,
    dig_lab: int = 3,
    ordered_result: bool = False,
) -> Any:
    """Numbers as a factor of intervals. `breaks` is their edges, or how many there are.

    >>> list(cut([1, 5, 9], [0, 5, 10]))
    ['(0,5]', '(0,5]', '(5,10]']
    """
    options = {"include_lowest": include_lowest, "right": right, "ordered_result": ordered_result}
    made = _apply("cut", binning.cut, x, breaks=breaks, labels=labels, dig_lab=dig_lab, **options)
    return _like(x, made)


@public
def rep(x: Any, times: Any = None, length_out: int | None = None, each: int | None = None) -> Any:
    """The values repeated: `each` in turn, then all `times` over or up to `length_out`.

    `times` may also hold a count for each value. The result has no labels.

    >>> rep([1, 2, 3], length_out=7)
    array([1, 2, 3, 1, 2, 3, 1])
    >>> list(rep(["a", "b"], [2, 1]))
    ['a', 'a', 'b']
    """
    counts = {"times": times, "length_out": length_out, "each": each}
    return to_array(_apply("rep", BUILTINS["rep"].function, x, **counts))


@public
def scale(x: Any, center: Any = True, scale: Any = True) -> Any:
    """Each column centred and divided by its standard deviation, skipping missing values.

    >>> scale(data("cars")).head(2)
          speed      dist
    1 -2.155969 -1.590260
    2 -2.155969 -1.279814
    """
    scaled = _apply("scale", bases.scale, x, center=center, scale=scale)
    assert isinstance(scaled, Columns)
    if isinstance(table := as_pandas(x), pd.DataFrame):
        return row_result(scaled.values, as_given(table, x).index, table.columns)
    if np.ndim(x) == 2:
        return scaled.values
    values = scaled.values[:, 0]
    return vector(values, x.index) if isinstance(x, pd.Series) else unlabelled(values)
