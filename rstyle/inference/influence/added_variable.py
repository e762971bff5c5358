"""Added-variable plots."""

from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.clouds import draw_cloud, largest, name_points
from rstyle.graphics.colours import colours
from rstyle.graphics.look import POINT, TITLES, finish, read_look
from rstyle.inference.influence.deletion import counted_only
from rstyle.inference.influence.main_effects import chosen_terms


@verb
def avPlots(
    fit: WorkingProblem,
    terms: Any = None,
    *,
    intercept: bool = False,
    id: bool = True,
    col_lines: Any = "#0072B2",
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot the response against each column of the design, both adjusted for the other columns.

    The line's slope is the coefficient. `terms` picks some, as in "~ a + b" or ["a", "b"]. With
    `id`, the two largest residuals and the two most extreme values of the column are named.

    >>> avPlots(lm("mpg ~ wt + hp", data("mtcars")), "wt").get_xlabel()
    'wt | others'
    """
    layout, frame, kept = fit.layout, fit.frame.in_memory("avPlots()"), fit.solution.kept
    wanted = {term + 1 for term in chosen_terms(layout, terms)}
    shown = [k for k, j in enumerate(kept) if layout.assign[j] in wanted | {0 if intercept else -1}]
    if not shown:
        raise RStyleError("avPlots() needs a term with an estimated coefficient.")
    ylab = f"{layout.terms.column_name(0)} | others"
    looks = [
        read_look(
            "avPlots", graphics, TITLES + POINT, xlab=f"{layout.names[kept[k]]} | others", ylab=ylab
        )
        for k in shown
    ]
    # With C the inverse of X'WX, what the other columns leave of column k is X C[k] / C[k, k].
    unscaled = fit.solution.unscaled_covariance
    errors = counted_only(frame, frame.collect(fit.working_residuals))
    drawn, line = [], {"color": tuple(colours(col_lines, "col_lines")[0]), "linewidth": 1.4}
    for k, look, panel in zip(shown, looks, panels(len(shown), ax), strict=True):

        def adjusted(block: Block, k: int = k) -> Floats:
            return unscaled[k] / unscaled[k, k] @ fit.kept_columns(block)

        x, slope = counted_only(frame, frame.collect(adjusted)), fit.estimates[kept[k]]
        y = errors + slope * x
        extremes = np.union1d(largest(errors, 2 * id), largest(x - np.nanmean(x), 2 * id))
        draw_cloud(panel, x, y, look, extremes)
        draw_straight(finish(panel, look), 0, slope, **line)
        name_points(panel, (x, y), extremes, frame.rows.labels[extremes])
        drawn.append(panel)
    return drawn_on(drawn, ax)
