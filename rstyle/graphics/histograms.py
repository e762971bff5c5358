"""Histograms."""

import json
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import INK, last_axes, new_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.look import FRAME, finish, positions, read_look
from rstyle.graphics.marks import MOST_VECTOR_MARKS
from rstyle.graphics.variables import Variable, finite_values
from rstyle.labelled.components import Components
from rstyle.labelled.unnamed import Unnamed
from rstyle.numerics.plot_statistics import (
    bin_counts,
    freedman_diaconis_cells,
    round_breaks,
    scott_cells,
    sturges_cells,
)
from rstyle.rlang.arguments import name_of, paired
from rstyle.rlang.conversion import is_scalar, to_value

_RULES = {
    "sturges": sturges_cells,
    "scott": scott_cells,
    **dict.fromkeys(("fd", "freedman-diaconis"), freedman_diaconis_cells),
}


@public
def hist(
    x: Any,
    breaks: Any = "Sturges",
    freq: bool | None = None,
    *,
    probability: bool | None = None,
    prob: bool | None = None,
    right: bool = True,
    border: Any = INK,
    plot: bool = True,
    add: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """A histogram with R's breaks.

    `breaks` is "Sturges", "Scott" or "FD", a rough number of cells, or the breaks themselves.
    Heights are counts if the cells are equal, and densities if not or if `freq=False`.
    The result has `breaks`, `counts`, `density` and `mids`, which is all with `plot=False`.

    >>> [int(bar.get_height()) for bar in hist(data("cars")["dist"]).patches]
    [10, 18, 11, 6, 4, 1]
    """
    variable = Variable(name_of(x, "x"), paired({"x": x})[1][0])
    cells = histogram(finite_values(x, "x"), breaks, right, variable.label)
    if not plot:
        return cells
    probability = prob if probability is None else probability
    if probability is not None and freq == probability:
        raise RStyleError("probability= is the opposite of freq=. Pass one of them.")
    if probability is not None:
        freq = not probability
    elif freq is None:
        freq = cells.equidist
    titles = {"main": f"Histogram of {variable.label}", "xlab": variable.label}
    titles["ylab"] = "Frequency" if freq else "Density"
    look = read_look("hist", graphics, ("col",) if add else (*FRAME, "col"), col="grey85", **titles)
    paint = {"color": colours(look.col), "edgecolor": colours(border, "border"), "linewidth": 0.6}
    ax = last_axes("hist", ax) if add else new_axes(ax)
    heights = cells.counts if freq else cells.density
    ax.bar(cells.breaks[:-1], heights, np.diff(cells.breaks), align="edge", **paint)
    vars(ax).update(vars(cells))
    variable.mark_axis(ax, "x")
    return ax if add else finish(ax, look)


class Histogram(Components):
    def lines(self) -> list[str]:
        lines = []
        for name in ("breaks", "counts", "density", "mids"):
            lines += [f"${name}", *Unnamed(getattr(self, name)).lines(), ""]
        lines += ["$xname", f"[1] {json.dumps(self.xname, ensure_ascii=False)}", ""]
        lines += ["$equidist", f"[1] {str(self.equidist).upper()}", ""]
        return [*lines, 'attr(,"class")', '[1] "histogram"']


def histogram(x: Floats, breaks: Any, right: bool = True, name: str = "x") -> Histogram:
    edges = _breaks(x, breaks)
    counts, widths = bin_counts(x, edges, right), np.diff(edges)
    if counts.sum() < len(x):
        raise RStyleError(f"breaks= must span x, from {x.min():g} to {x.max():g}.")
    return Histogram(
        breaks=edges,
        counts=counts,
        density=counts / len(x) / widths,
        mids=edges[:-1] + widths / 2,
        xname=name,
        equidist=bool(np.ptp(widths) < 1e-7 * np.ptp(edges)),
    )


def _breaks(x: Floats, given: Any) -> Floats:
    if not is_scalar(given):
        edges = np.unique(positions(to_value(given), "breaks="))
        if len(edges) < 2 or not np.isfinite(edges).all():
            raise RStyleError("breaks= must hold at least two finite numbers.")
        return edges
    if isinstance(given, str):
        rule = _RULES[choice("breaks", given.lower(), tuple(_RULES))]
        given = min(rule(x), MOST_VECTOR_MARKS)
    cells = whole_number("breaks", given, 1, MOST_VECTOR_MARKS)
    return round_breaks(float(x.min()), float(x.max()), cells)
