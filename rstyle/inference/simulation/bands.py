"""`plot_ci`: a quantity along the variable that ranges, with its intervals as bands."""

from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arguments import as_list, choice, public
from rstyle.core.errors import RStyleError, listing, type_name
from rstyle.graphics.canvas import Axes, drawn_on, new_axes, panels
from rstyle.graphics.colours import DISTINCT, colours
from rstyle.graphics.estimates import draw_estimates, draw_rug, mark_no_effect
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, LINE, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.graphics.variables import Variable
from rstyle.inference.quantities.partitioned import variables_of
from rstyle.inference.quantities.variables import Variables
from rstyle.inference.simulation.curves import (
    LABELS,
    NO_EFFECT,
    Side,
    axis_label,
    chosen_categories,
    in_category,
    legend_labels,
    sides_of,
)
from rstyle.inference.simulation.results import Quantities, percentiles
from rstyle.rlang.levels import as_factor, codes_among
from rstyle.rlang.values import Factor

if TYPE_CHECKING:
    from rstyle.inference.simulation.sim import Simulation


@public
def plot_ci(
    s: "Simulation",
    ci: Any = (80, 95),
    *,
    qi: str = "ev",
    var: str | None = None,
    category: Any = None,
    rug: bool = True,
    legend: Any = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot the mean of a quantity along the variable that ranges, with a band for each interval.

    ci: the intervals, in percent.
    qi: "ev" or "pv", with `x` and `x1` in two colours; or their contrast, "fd" or "rr".
    var: the variable across, by default the one with most values. In a grid, each combination of
        the others gets a curve.
    category: for a response of categories, those to show, by name. Each has a curve or, where
        scenarios make several curves already, a panel.
    rug: whether to mark the variable's observed values.
    legend: False for none, or a label for each curve.

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> plot_ci(sim(fit, setx(fit, wt=seq(1.5, 5, 0.1)))).get_xlabel()
    'wt'
    """
    if not isinstance(getattr(s, "qi", None), Quantities):
        raise RStyleError(f"plot_ci() needs the result of sim(), not a {type_name(s)}.")
    levels, qi = _levels(ci), choice("qi", qi, tuple(LABELS))
    variables, shown = variables_of(s.fit), chosen_categories(s, category)
    sides = {each: sides_of(s, qi, each) for each in shown}
    name = _across(sides[shown[0]], var, variables)
    charts = {
        each: [curve for side in sides[each] for curve in _curves(side, name)] for each in shown
    }
    if len(shown) > 1 and len(charts[shown[0]]) == 1 and len(shown) <= len(DISTINCT):
        charts = {"k": [in_category(s, curve, str(each)) for each, (curve,) in charts.items()]}
    drawings = [
        _drawing(curves, name, variables, qi, each, levels, rug, legend, graphics)
        for each, curves in charts.items()
    ]
    if len(drawings) == 1:
        return drawings[0](new_axes(ax))
    each_panel = zip(drawings, panels(len(drawings), ax), strict=True)
    return drawn_on([draw(panel) for draw, panel in each_panel], ax)


def _drawing(
    curves: list[Side],
    name: str,
    variables: Variables,
    qi: str,
    category: str | None,
    levels: list[float],
    rug: bool,
    legend: Any,
    graphics: dict[str, Any],
) -> Callable[[Axes], Axes]:
    """Checks the arguments, so that no figure is opened for a refusal, and gives what draws."""
    titles = {"xlab": name, "ylab": axis_label(qi, category)}
    look = read_look("plot_ci", graphics, FRAME + LINE, col=DISTINCT, lwd=1.6, **titles)
    if len(curves) > max(len(DISTINCT), len(colours(look.col))):
        raise RStyleError(
            f"These scenarios would make {len(curves)} curves along '{name}'. Give the other "
            "variables fewer values, or give col= a colour for each curve."
        )
    labels = legend_labels(curves) if isinstance(legend, bool) else list(map(str, np.ravel(legend)))
    if len(labels) != len(curves):
        raise RStyleError(f"legend= needs a label for each of the {len(curves)} curves.")
    across = [Variable(name, curve.values[name]) for curve in curves]
    if known := _categories(variables, name):
        across = [Variable(name, Factor(codes_among(v, known, True), known)) for _, v in across]
    styles = line_styles(look, len(curves))

    def draw(ax: Axes) -> Axes:
        handles = []
        span = np.unique(np.concatenate([variable.positions for variable in across]))
        for i, style in enumerate(styles):
            at, draws = across[i].positions, curves[i].draws
            if known:
                at = at + 0.12 * (i - (len(curves) - 1) / 2)
            elif len(at) == 1:  # one scenario is a yardstick for the whole range
                at, draws = span[[0, -1]], draws[:, [0, 0]]
            order = at.argsort()
            bounds = [percentiles(draws[:, order], level) for level in levels]
            means = draws.mean(axis=0)[order]
            handles.append(draw_estimates(ax, at[order], means, bounds, style, bool(known)))
        if qi in NO_EFFECT:
            mark_no_effect(ax, NO_EFFECT[qi])
        if known:
            ax.margins(x=0.2)
        elif rug and name in variables.names:
            draw_rug(ax, Variable(name, variables.present(name)).positions, span[0], span[-1])
        across[0].mark_axis(ax, "x")
        if legend is not False and (len(curves) > 1 or legend is not True):
            add_legend(ax, handles, labels)
        return finish(ax, look)

    return draw


def _levels(ci: Any) -> list[float]:
    """As probabilities, the widest first."""
    given = as_list(ci)
    if not given or not all(isinstance(each, Real) and 1 < float(each) < 100 for each in given):
        raise RStyleError(f"ci= holds percentages between 1 and 100, such as (80, 95), not {ci!r}.")
    return sorted((each / 100 for each in given), reverse=True)


def _across(sides: list[Side], var: str | None, variables: Variables) -> str:
    shared = [name for name in sides[0].values if name in sides[-1].values]
    counts = {name: max(rows.distinct(name) for rows in sides) for name in shared}
    ranging = [name for name in shared if counts[name] > 1]
    if not ranging:
        raise RStyleError(
            "No variable ranges in these scenarios. Give setx() a sequence, such as "
            "x=seq(0, 10), or use plot()."
        )
    if var is None:
        return max(ranging, key=counts.__getitem__)
    if (name := var if var in shared else variables.named(var)) not in ranging:
        raise RStyleError(f"'{var}' has one value in these scenarios. {listing(ranging)} ranges.")
    return name


def _curves(rows: Side, across: str) -> list[Side]:
    """Where a value across repeats, the rows are a grid, and are split by the other variables."""
    others = [name for name in rows.values if name != across and rows.distinct(name) > 1]
    if rows.distinct(across) == rows.draws.shape[1] or not others:
        return [rows]
    cells = np.column_stack([rows.values[name].values for name in others])
    _, firsts, groups = np.unique(cells, axis=0, return_index=True, return_inverse=True)
    return [rows.take(groups.ravel() == group) for group in firsts.argsort()]


def _categories(variables: Variables, name: str) -> tuple[str, ...]:
    """The variable's values in the model's order, if each is a level of its own."""
    levels = variables.as_levels(name) if name in variables.names else None
    if levels is None or len(np.unique(variables.present(name).values)) > len(levels.levels):
        return ()
    return as_factor(variables.present(name)).levels
