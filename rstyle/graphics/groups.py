"""Plots that compare groups: strips of values, and traces of means."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import is_formula
from rstyle.graphics.boxes import read_groups, split
from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.legends import legend as draw_legend
from rstyle.graphics.look import FRAME, MARKS, POINT, each_look, finish, name_ticks, read_look, span
from rstyle.graphics.marks import SYMBOL_POINTS, draw
from rstyle.graphics.series import column_symbols
from rstyle.graphics.variables import Variable, is_table
from rstyle.rlang.arguments import as_numbers, name_of, paired
from rstyle.rlang.library.distributions import runif
from rstyle.rlang.misread import as_number
from rstyle.rlang.values import Factor


@public
def stripchart(
    x: Any,
    data: Any = None,
    *,
    method: str = "overplot",
    jitter: float = 0.1,
    offset: float = 1 / 3,
    vertical: bool = False,
    group_names: Sequence[str] | None = None,
    add: bool = False,
    at: Any = None,
    subset: Any = None,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """A strip of points for each group. It takes what `boxplot` takes.

    Equal values overprint, unless `method` is "jitter" or "stack". `col` and `pch` go by group.

    >>> stripchart("len ~ supp", data("ToothGrowth"), method="stack").get_xlabel()
    'len'
    """
    if data is not None and not is_formula(x) and not is_table(data):
        raise RStyleError("stripchart() takes several vectors in a list, and method= by name.")
    method = choice("method", method, ("overplot", "jitter", "stack"))
    reach, step = number("jitter", jitter, 0), number("offset", offset)
    groups, labels = read_groups("stripchart", x, (), data, subset)
    places = np.arange(1.0, len(groups) + 1) if at is None else as_numbers(at, "at").ravel()
    names = [name for name, _ in groups] if group_names is None else np.ravel(group_names)
    if not len(groups) == len(places) == len(names):
        raise RStyleError(f"at= and group_names= need an entry for each of {len(groups)} groups.")
    if not any(np.isfinite(values).any() for _, values in groups):
        raise RStyleError("There is nothing to plot: every value is missing.")
    across, along = "xy" if vertical else "yx"
    titles = {f"{along}lab": label for label in labels[1:]}
    look = read_look("stripchart", graphics, POINT if add else FRAME + POINT, pch=0, **titles)
    ax = last_axes("stripchart", ax) if add else new_axes(ax)
    if not add:
        ax.set(**{f"{across}lim": (places.min() - 0.5, places.max() + 0.5)})
        name_ticks(ax, across, places, list(map(str, names)))
    line = 2.5 * SYMBOL_POINTS * np.ptp(getattr(ax, f"get_{across}lim")()) / span(ax, across)
    for place, (_, values), own in zip(places, groups, each_look(look, len(groups)), strict=True):
        levels = np.full(len(values), place)
        if method == "jitter":
            levels += runif(len(values), -reach, reach)
        elif method == "stack":
            repeats = pd.Series(values).groupby(values).cumcount().to_numpy(float)
            levels += repeats * step * line * own.cex[0]
        right, up = (levels, values) if vertical else (values, levels)
        draw(ax, right, up, own)
    if add:
        return ax
    low, high = getattr(ax, f"get_{across}lim")()
    top = getattr(ax, f"{across}axis").get_data_interval()[1]
    ax.set(**{f"{across}lim": (low, max(high, top + line))})  # a tall stack stays inside
    return finish(ax, look)


@public
def interaction_plot(
    x_factor: Any,
    trace_factor: Any,
    response: Any,
    fun: Callable[..., Any] = np.mean,
    type: str = "l",
    legend: bool = True,
    trace_label: str | None = None,
    fixed: bool = False,
    *,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """The mean response at each level of one factor, with a line for each level of another.

    The legend is in the order of the lines' right ends or, if `fixed`, of the levels.

    >>> d = data("ToothGrowth")
    >>> interaction_plot(d["dose"], d["supp"], d["len"]).get_ylabel()
    'mean of len'
    """
    if not callable(fun):
        raise RStyleError("fun= must be a function of a vector, such as median.")
    given = {"x_factor": x_factor, "trace_factor": trace_factor, "response": response}
    x, trace, y = map(Variable, map(name_of, given.values(), given), paired(given)[1])
    steps, traces = x.groups.levels, trace.groups.levels
    present = [values[values == values] for _, values in split(y, [x, trace])]
    if not any(map(len, present)):
        raise RStyleError("There is nothing to plot: no row has a response and both factors.")
    results = [as_numbers(fun(each), "fun()'s result") if len(each) else np.nan for each in present]
    if any(np.size(result) != 1 for result in results):
        raise RStyleError("fun= must give one number for each cell.")
    cells, count = np.hstack(results).reshape(len(traces), len(steps)), len(traces)
    ylab = f"{getattr(fun, '__name__', 'fun')} of {y.label}"
    styles = {"lty": list(range(count, 0, -1)), "pch": column_symbols(count)}
    look = read_look(
        "interaction_plot",
        graphics | {"type": type},
        FRAME + MARKS,
        xlab=x.label,
        ylab=ylab,
        **styles,
    )
    looks, at, ax = each_look(look, count), _level_places(x.groups), new_axes(ax)
    for means, own in zip(cells, looks, strict=True):
        draw(ax, at, means, own)
    name_ticks(ax, "x", at, steps)
    if legend:
        reach = np.ptp(at) or 1
        ax.set_xlim(at.min() - 0.06 * reach, at.max() + 0.5 * reach)
    finish(ax, look)
    if not legend:
        return ax
    order = range(count) if fixed else (-cells[:, -1]).argsort(kind="stable")
    keys: dict[str, Any] = {"col": np.vstack([looks[i].col for i in order])}
    drawn = ("lty", "lwd") * (look.type != "p") + ("pch",) * (look.type in "pbo")
    keys |= {name: [getattr(looks[i], name)[0] for i in order] for name in drawn}
    heading = trace.label if trace_label is None else trace_label
    return draw_legend(
        "topright", [traces[i] for i in order], title=heading, bty="n", ax=ax, **keys
    )


def _level_places(factor: Factor) -> Floats:
    """1, 2, ...; but ordered levels that are numbers, such as doses, lie at those numbers."""
    numbers = np.array(list(map(as_number, factor.levels)))
    is_scale = factor.ordered and np.isfinite(numbers).all()
    return numbers if is_scale else np.arange(1.0, len(numbers) + 1)
