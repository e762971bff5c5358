"""`emmip`: interaction plots of marginal means."""

from typing import Any

from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb_or
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.means.emmeans import (
    OF_GRID,
    OF_REFERENCE,
    Specs,
    means_of_grid,
    ref_grid,
    taken,
)
from rstyle.inference.means.plots import plot_traces, trace_table
from rstyle.inference.means.summary import Inferences


def _traces_of_grid(
    object: Any,
    formula: str,
    type: str | None = None,
    CIs: bool = False,
    *,
    plotit: bool = True,
    ax: Any = None,
    **options: Any,
) -> Any:
    traces, across, panels = Specs.read(formula)
    if not isinstance(across, list) or not across:
        raise RStyleError('emmip() needs a formula such as "trace ~ x" or "~ x | panel".')
    own = taken(options, ("weights", "level", "adjust", "df"))
    means = means_of_grid(object, [*traces, *across, *panels], type=type, **own)
    named = means.cells.named
    found, traces, across = Inferences.of(means), named(traces), named(across)
    if plotit:
        return plot_traces(found, traces, across, named(panels), CIs, ax, options)
    if options:
        raise RStyleError(f"{listing(options)} is for a plot, but plotit=False.")
    return trace_table(found, traces, across, CIs)


@verb_or(_traces_of_grid)
def emmip(
    object: HasCovariance,
    formula: str,
    type: str | None = None,
    CIs: bool = False,
    *,
    plotit: bool = True,
    ax: Any = None,
    **options: Any,
) -> Any:
    """An interaction plot of marginal means: "trace ~ x | panel". It takes a fit or a grid.

    `CIs` adds intervals, and `plotit=False` gives the table instead. It takes the arguments of
    `ref_grid`, `weights`, `level`, `adjust`, and graphical ones such as `xlab` and `col`.

    >>> emmip(lm("breaks ~ wool * tension", data("warpbreaks")), "wool ~ tension").get_xlabel()
    'Levels of tension'
    """
    grid = ref_grid(object, **taken(options, OF_REFERENCE + OF_GRID))
    return _traces_of_grid(grid, formula, type, CIs, plotit=plotit, ax=ax, **options)
