"""`influencePlot`: it picks out unusual rows, and returns them."""

from typing import Any

import numpy as np

from rstyle.core.arguments import number
from rstyle.core.verbs import verb
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.canvas import INK, new_axes
from rstyle.graphics.clouds import MOST_POINTS, largest, name_points
from rstyle.graphics.colours import GREY
from rstyle.graphics.look import TITLES, finish, read_look
from rstyle.inference.influence.outliers import outlier_measures
from rstyle.labelled.constructors import frame


@verb
def influencePlot(
    model: WorkingProblem, scale: float = 10, *, id: bool = True, ax: Any = None, **graphics: Any
) -> Any:
    """Plot studentized residuals against leverages, in circles of the area of Cook's distance.

    The result is a table of the rows that are named: the two most extreme in each measure. With
    `id=False` it is the axes.

    >>> influencePlot(lm("dist ~ speed", data("cars"))).index.tolist()
    [1, 2, 23, 49]
    """
    t, hat, cook = measures = outlier_measures("influencePlot", model)
    titles = {"xlab": "Hat-Values", "ylab": "Studentized Residuals"}
    look = read_look("influencePlot", graphics, (*TITLES, "xlim", "ylim"), **titles)
    noted = np.unique(np.concatenate([largest(each, 2 * id) for each in measures]))
    share = np.nan_to_num(cook / (np.nanmax(cook) or 1))
    drawn = np.union1d(largest(cook, MOST_POINTS), noted)  # any others are too small to see
    areas, ax = (3 * number("scale", scale, 0)) ** 2 * share[drawn], new_axes(ax)
    fills = np.column_stack([np.tile([0, 0.45, 0.7], (len(drawn), 1)), share[drawn] / 2])
    ax.scatter(hat[drawn], t[drawn], areas, fills, edgecolors=INK, linewidths=0.6)
    ax.margins(0.13)
    finish(ax, look).set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    dashed: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8, "zorder": 0}
    for level in (-2, 0, 2):
        ax.axhline(level, **dashed)
    for multiple in (2, 3):
        ax.axvline(multiple * np.nanmean(hat), **dashed)
    names = model.frame.in_memory("influencePlot()").rows.labels[noted]
    name_points(ax, (hat, t), noted, names)
    columns = {"StudRes": t[noted], "Hat": hat[noted], "CookD": cook[noted]}
    return frame(columns, names) if id else ax
