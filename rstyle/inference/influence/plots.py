"""`plot`, which for a fit draws its diagnostics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import number, whole_number
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb_or
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.clouds import draw_cloud, draw_smooth, largest, name_points
from rstyle.graphics.look import POINT, TITLES, finish, read_look
from rstyle.graphics.scatter import plot_other
from rstyle.inference.influence.residual_panels import Diagnostics
from rstyle.rlang.arguments import as_numbers

_PANELS = (
    Diagnostics.against_fitted,
    Diagnostics.quantiles,
    Diagnostics.spread,
    Diagnostics.distances,
    Diagnostics.against_leverage,
    Diagnostics.distance_against_leverage,
)


@verb_or(plot_other)
def plot(
    x: WorkingProblem,
    which: int | Sequence[int] = (1, 2, 3, 5),
    *,
    id_n: int | None = 3,
    labels_id: Any = None,
    cex_id: float = 0.75,
    qqline: bool = True,
    cook_levels: Sequence[float] = (0.5, 1.0),
    add_smooth: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot a fit's diagnostics, `(x, y)`, `("y ~ x", data)`, a table, or a result such as a curve.

    For a fit, `which` picks among: 1 residuals against fitted values, 2 Q-Q, 3 scale-location,
    4 Cook's distances, 5 residuals against leverage, 6 Cook's distances against leverage. The
    `id_n` most extreme rows are named. One panel returns its axes, and several their figure.
    R's graphical arguments work: main, xlab, ylab, xlim, ylim, col, pch, cex, type, lty, log...

    >>> cars = data("cars")
    >>> plot("dist ~ speed", cars, pch=19, col="grey40").get_xlabel()
    'speed'
    >>> [ax.get_title() for ax in plot(lm("dist ~ speed", cars)).axes]
    ['Residuals vs Fitted', 'Q-Q Residuals', 'Scale-Location', 'Residuals vs Leverage']
    """
    chosen = chosen_panels(which)
    levels = [number("cook_levels", c, 0) for c in as_numbers(cook_levels, "cook_levels").ravel()]
    measures = Diagnostics.of(x, qqline, levels)
    return draw_diagnostics(measures, chosen, id_n, labels_id, cex_id, add_smooth, ax, **graphics)


def chosen_panels(which: int | Sequence[int]) -> list[int]:
    chosen = sorted({whole_number("which", panel, 1, 6) for panel in np.ravel(which).tolist()})
    if not chosen:
        raise RStyleError("which= must have at least one panel, from 1 to 6.")
    return chosen


def draw_diagnostics(
    measures: Diagnostics,
    chosen: list[int],
    /,
    id_n: int | None = 3,
    labels_id: Any = None,
    cex_id: float = 0.75,
    add_smooth: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    count, size = whole_number("id_n", id_n or 0, 0), 8 / 0.75 * number("cex_id", cex_id, 0)
    frame, data = measures.fit.frame.in_memory("plot()"), measures.fit.call.data

    def by_row(name: str, given: Any) -> Any:
        """A vector with an entry for each row of the data keeps those of the rows drawn."""
        given = data.aligned(name, given, as_rows=True)
        if np.shape(given) == (len(frame.rows.data_labels),):
            return _taken(given, frame.rows.positions[measures.rows])
        return _taken(given, measures.rows) if np.shape(given) == (len(frame),) else given

    if labels_id is None:
        names = frame.rows.labels[measures.rows]
    else:
        names = by_row("labels_id", labels_id)
    if np.shape(names) != measures.rows.shape:
        raise RStyleError(f"labels_id= must have a label for each of the {len(frame)} rows.")
    if max(chosen) > 1 and len(alone := np.flatnonzero(measures.hat >= 1)):
        warn(f"Rows of leverage one are not plotted: {listing(_taken(names, alone))}.")
    graphics = {name: by_row(name, v) if name in POINT else v for name, v in graphics.items()}
    charts, drawn = [_PANELS[panel - 1](measures) for panel in chosen], []
    allowed = (*TITLES, *POINT, "xlim", "ylim") + ("lty",) * (4 in chosen)
    looks = [
        read_look("plot", graphics, allowed, main=c.caption, xlab=c.xlab, ylab=c.ylab, type=c.type)
        for c in charts
    ]
    for chart, look, panel in zip(charts, looks, panels(len(charts), ax), strict=True):
        extremes = largest(chart.extremity, count)
        panel.margins(y=0.08)
        draw_cloud(panel, chart.x, chart.y, look, extremes)
        if "vs Leverage" in chart.caption:
            panel.update_datalim([(0, 0)])
        chart.guides(finish(panel, look))
        if add_smooth and chart.smoothed:
            draw_smooth(panel, chart.x, chart.y, 3 if measures.is_additive else 0)
        name_points(panel, (chart.x, chart.y), extremes, _taken(names, extremes), size)
        drawn.append(panel)
    return drawn_on(drawn, ax)


def _taken(given: Any, rows: Any) -> Any:
    return given.take(rows) if hasattr(given, "take") else [given[i] for i in rows]
