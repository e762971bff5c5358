"""`emmip`: interaction plots of marginal means."""

from typing import Any

from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import shared, verb_or_other
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.means.emmeans import Specs, emmeans, grid_of
from rstyle.inference.means.options import taken
from rstyle.inference.means.plots import plot_traces, trace_table
from rstyle.inference.means.summary import Inferences


@verb_or_other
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
    traces, across, panels = Specs.read(formula)
    if not isinstance(across, list) or not across:
        raise RStyleError('emmip() needs a formula such as "trace ~ x" or "~ x | panel".')
    own = taken(options, ("weights", "level", "adjust", "df"))
    means = shared(emmeans)(grid_of(object, options), [*traces, *across, *panels], type=type, **own)
    named = means.cells.named
    found, traces, across = Inferences.of(means), named(traces), named(across)
    if plotit:
        return plot_traces(found, traces, across, named(panels), CIs, ax, options)
    if options:
        raise RStyleError(f"{listing(options)} is for a plot, but plotit=False.")
    return trace_table(found, traces, across, CIs)
