"""Plots of the columns of a matrix, and of a function."""

import string
from typing import Any

import numpy as np

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import evaluate
from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.look import FRAME, MARKS, each_look, finish, read_look, recycled
from rstyle.graphics.marks import draw
from rstyle.graphics.variables import Variable, columns_of, is_table
from rstyle.rlang.arguments import as_numbers, name_of, numbers_in, paired
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import names_in

_MOST_STEPS = 10_000_000


def column_symbols(count: int) -> list[str]:
    return recycled(list("1234567890" + string.ascii_letters), count)


@public
def matplot(
    x: Any, y: Any = None, type: str = "p", *, add: bool = False, ax: Any = None, **graphics: Any
) -> Axes:
    """Plot each column of y against x, or against its column of x. Styles go by column.

    >>> len(matplot([1, 2, 3], np.array([[1, 2], [2, 4], [3, 8]]), type="l").lines)
    2
    """
    titles = {"xlab": None if y is None else name_of(x, "x")}
    titles["ylab"] = name_of(x if y is None else y, "y")
    ups = _columns(x if y is None else y)
    acrosses = [np.arange(1.0, len(ups[0]) + 1)] if y is None else _columns(x)
    count = max(len(acrosses), len(ups))
    if min(len(acrosses), len(ups)) not in (1, count):
        raise RStyleError(f"x has {len(acrosses)} columns and y has {len(ups)}. They must agree.")
    styles = {"lty": [1, 2, 3, 4, 5], "col": [1, 2, 3, 4, 5, 6], "pch": column_symbols(count)}
    allowed = MARKS if add else FRAME + MARKS
    look = read_look("matplot", graphics | {"type": type}, allowed, **styles, **titles)
    pairs = [
        paired({"x": acrosses[j % len(acrosses)], "y": ups[j % len(ups)]})[1] for j in range(count)
    ]
    places = [
        [Variable(*named).positions for named in zip("xy", pair, strict=True)] for pair in pairs
    ]
    ax = last_axes("matplot", ax) if add else new_axes(ax)
    for (across, up), own in zip(places, each_look(look, count), strict=True):
        draw(ax, across, up, own)
    if add:
        return ax
    Variable("x", pairs[0][0]).mark_axis(ax, "x")
    return finish(ax, look)


def _columns(given: Any) -> list[Any]:
    if isinstance(given, list) and np.ndim(given) == 2:
        given = np.array(given)
    columns = [column for _, column in columns_of(given)] if is_table(given) else [given]
    if not columns or not np.ndim(columns[0]) or not len(columns[0]):
        raise RStyleError("There is nothing to plot: matplot() needs vectors or a matrix.")
    return columns


@public
def curve(
    expr: Any,
    from_: float | None = None,
    to: float | None = None,
    n: int = 101,
    add: bool = False,
    type: str = "l",
    xname: str = "x",
    *,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Draw a function of an array, or an R expression in x such as "dnorm(x, mean = 2)".

    It runs between `from_` and `to`: by default `xlim`, the last plot's if `add`, or 0 and 1.

    >>> curve("x^2", 0, 3, n=4).lines[0].get_ydata().tolist()
    [0.0, 1.0, 4.0, 9.0]
    """
    name = getattr(expr, "__name__", "f")
    ylab = expr if isinstance(expr, str) else f"{name if name.isidentifier() else 'f'}({xname})"
    allowed = MARKS if add else FRAME + MARKS
    look = read_look("curve", graphics | {"type": type}, allowed, xlab=xname, ylab=ylab)
    ends, logarithmic = (0, 1) if look.xlim is None else look.xlim, "x" in look.log
    if add:
        ax = last_axes("curve", ax)
        ends, logarithmic = ax.get_xlim(), ax.get_xscale() == "log"
    low = ends[0] if from_ is None else number("from_", from_)
    high = ends[1] if to is None else number("to", to)
    if not np.isfinite([low, high]).all() or (logarithmic and min(low, high) <= 0):
        raise RStyleError("from_= and to= must be finite, and positive on a log axis.")
    spaced: Any = np.geomspace if logarithmic else np.linspace
    x = spaced(low, high, whole_number("n", n, 2, _MOST_STEPS))
    y = _values(expr, xname, x)
    if y.shape != x.shape:
        raise RStyleError(f"curve() needs a value for each of {len(x)} of {xname}, not {y.size}.")
    ax = ax if add else new_axes(ax)
    draw(ax, x, y, look)
    return ax if add else finish(ax, look)


def _values(expr: Any, name: str, x: Floats) -> Floats:
    if callable(expr):
        return as_numbers(expr(x.copy()), "The function's result")
    if not isinstance(expr, str) or name not in names_in(node := parse(expr)):
        raise RStyleError(f'curve() needs a function, or an expression such as "sin({name})".')
    grid = Dataset({name: x})
    grid.capture_for(Caller(), node)
    return numbers_in(evaluate(node, grid).value, expr)
