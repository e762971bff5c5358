"""The groups' effects in order, each with its interval."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from rstyle.core.arguments import confidence_level
from rstyle.core.errors import RStyleError, type_name
from rstyle.core.verbs import generic
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.colours import DISTINCT, colours
from rstyle.graphics.estimates import mark_no_effect
from rstyle.graphics.look import TITLES, finish, name_ticks, read_look
from rstyle.numerics.plot_statistics import plotting_positions
from rstyle.numerics.significance import critical_value

if TYPE_CHECKING:
    from rstyle.models.mixed.effects import RandomEffects

_MOST_NAMED = 40  # groups in a panel


@generic
def dotplot(x: Any, level: float = 0.95, *, ax: Any = None, **graphics: Any) -> Any:
    """The caterpillar plot of `ranef(fit)`, which `plot` draws too: a panel for each effect.

    The groups go in the order of their first effect. Intervals are from the conditional variances.

    >>> fit = lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))
    >>> [ax.get_xlabel() for ax in dotplot(ranef(fit)).axes]
    ['(Intercept)', 'Days']
    """
    raise RStyleError(f"dotplot() needs the result of ranef(), not a {type_name(x)}.")


@generic
def qqmath(x: Any, level: float = 0.95, *, ax: Any = None, **graphics: Any) -> Any:
    """A normal Q-Q plot of each effect in `ranef(fit)`, or of a mixed model's residuals.

    >>> qqmath(ranef(lmer("Yield ~ 1 + (1 | Batch)", data("Dyestuff")))).get_ylabel()
    'Standard normal quantiles'
    """
    raise RStyleError(f"qqmath() needs a mixed model or its ranef(), not a {type_name(x)}.")


def plot_effects(
    effects: "RandomEffects", level: float = 0.95, *, ax: Any = None, **graphics: Any
) -> Any:
    return _drawn("dotplot", effects, level, ax, graphics)


def plot_effect_quantiles(
    effects: "RandomEffects", level: float = 0.95, *, ax: Any = None, **graphics: Any
) -> Any:
    return _drawn("qqmath", effects, level, ax, graphics)


def _drawn(verb: str, effects: "RandomEffects", level: float, ax: Any, graphics: Any) -> Any:
    reach = critical_value(confidence_level(level), math.inf)
    table, is_qq = effects.to_frame(), verb == "qqmath"
    parts = []
    for group in effects.keys():  # noqa: SIM118
        names, own = effects[group].index, table[table["grpvar"] == group]
        starts = range(0, len(own), len(names))
        parts += [(group, own.iloc[i : i + len(names)], own.iloc[: len(names)]) for i in starts]
    ylab, allowed = "Standard normal quantiles" if is_qq else None, (*TITLES, "xlim", "col")
    looks = [
        read_look(
            verb,
            graphics,
            allowed,
            main=group,
            xlab=own["term"].iloc[0],
            ylab=ylab,
            col=DISTINCT[0],
        )
        for group, own, _ in parts
    ]
    drawn = []
    for (_, own, first), look, panel in zip(parts, looks, panels(len(parts), ax), strict=True):
        own = own.take((own if is_qq else first)["condval"].to_numpy().argsort(kind="stable"))
        values, size, colour = own["condval"].to_numpy(), len(own), colours(look.col)[0]
        at = ndtri(plotting_positions(size)) if is_qq else np.arange(1.0, size + 1)
        is_few = size <= _MOST_NAMED
        if "condsd" in own:
            margin = reach * own["condsd"].to_numpy()
            width, alpha = (1.2, 1) if is_few else (0.6, 0.3)
            ends = np.column_stack([values - margin, values + margin, values * np.nan])
            panel.plot(ends.ravel(), at.repeat(3), color=colour, linewidth=width, alpha=alpha)
        panel.plot(values, at, "o", color=colour, markersize=4 if is_few else 1.5)
        mark_no_effect(panel, 0, "x")
        if is_few and not is_qq:
            if ax is None:
                _make_room(panel, size)
            name_ticks(panel, "y", at, list(own["grp"]))
        elif not is_qq:
            panel.set_ylabel("Rank")
        drawn.append(finish(panel, look))
    return drawn_on(drawn, ax)


def _make_room(panel: Any, names: int) -> None:
    """A page grows until every name fits."""
    figure, rows = panel.figure.figure, panel.get_subplotspec().get_geometry()[0]
    figure.set_figheight(max(figure.get_figheight(), rows * (1.3 + 0.18 * names)))
