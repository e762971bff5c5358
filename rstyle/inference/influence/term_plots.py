"""`termplot` and `crPlots`: each term's share of the fit, with the residuals around it."""

from typing import Any

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.layout import Layout
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.additions import rug as draw_rug
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.clouds import draw_cloud, draw_smooth
from rstyle.graphics.colours import GREY, colours
from rstyle.graphics.look import POINT, TITLES, Look, finish, read_look
from rstyle.graphics.marks import draw
from rstyle.inference.influence.deletion import counted_only
from rstyle.inference.influence.main_effects import (
    FITTED_LINE,
    MainEffect,
    chosen_terms,
    draw_residuals,
    main_effects,
    titled,
)
from rstyle.rlang.values import Columns

_NO_ROWS = np.zeros(0, np.intp)


def _drawable(verb: str, effects: list[MainEffect]) -> list[MainEffect]:
    effects = [each for each in effects if not isinstance(each.carrier.value, Columns)]
    if not effects:
        raise RStyleError(f"{verb}() needs a term of one variable.")
    return effects


@verb
def termplot(
    model: WorkingProblem,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Any = None,
    se: bool = False,
    col_term: Any = 2,
    col_se: Any = "orange",
    col_res: Any = GREY,
    smooth: bool = False,
    ylim: Any = "common",
    transform_x: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot each term's share of the linear predictor against its variable.

    `se` adds two standard errors each way, and `partial_resid` the share plus the residuals,
    which `smooth` smooths. `ylim` is "common", "free" or two numbers.

    >>> termplot(lm("mpg ~ log(hp) + wt", data("mtcars")), terms=1, se=True).get_ylabel()
    'Partial for log(hp)'
    """
    frame = model.frame.in_memory("termplot()")
    _refuse_interactions("termplot", model.layout, chosen_terms(model.layout, terms))
    effects = _drawable("termplot", main_effects(model, frame, terms))
    residuals = counted_only(frame, frame.collect(model.working_residuals))
    if not isinstance(ylim, str):
        graphics["ylim"] = ylim
    elif choice("ylim", ylim, ("common", "free")) == "common":
        heights = [
            each.share + 2 * se * sign * np.nan_to_num(each.errors)
            for each in effects
            for sign in (1, -1)
        ]
        heights += [each.share + residuals for each in effects if partial_resid]
        low, high = min(map(np.nanmin, heights)), max(map(np.nanmax, heights))
        graphics["ylim"] = (low, high) if low < high else None
    allowed = (*TITLES, "pch", "cex", "xlim", "ylim")
    shared = read_look("termplot", graphics, allowed, col=colours(col_res, "col_res"))
    term_line = Look("l", colours(col_term, "col_term"), lwd=1.5)
    error_line = Look("l", colours(col_se, "col_se"), lty=2)
    drawn = []
    for effect, panel in zip(effects, panels(len(effects), ax), strict=True):
        across = effect.variable if transform_x and not effect.is_matrix else effect.carrier
        x, factor = across.positions, across.factor
        places, rows = np.unique(x, return_index=True)
        if factor is not None:  # a short level line at each
            places, rows = (places[:, None] + [-0.4, 0.4, np.nan]).ravel(), rows.repeat(3)
        if partial_resid:
            draw_cloud(panel, x, effect.share + residuals, shared, _NO_ROWS)
            if smooth and factor is None:
                draw_smooth(panel, x, effect.share + residuals, 3)
        draw(panel, places, effect.share[rows], term_line)
        for sign in (1, -1) * se:
            draw(panel, places, (effect.share + 2 * sign * effect.errors)[rows], error_line)
        across.mark_axis(panel, "x")
        finish(panel, titled(shared, across.label, f"Partial for {effect.label}"))
        if rug:
            draw_rug(x, ax=panel)
        drawn.append(panel)
    return drawn_on(drawn, ax)


def _refuse_interactions(verb: str, layout: Layout, chosen: list[int]) -> None:
    """A main effect's share means little beside its interaction: it depends on the coding."""
    members = layout.terms.members
    used = {variable for term in chosen for variable in members[term]}
    for label, term in zip(layout.terms.term_labels, members, strict=True):
        if len(term) > 1 and used.intersection(term):
            raise RStyleError(
                f"{verb}() can't draw a variable that is in an interaction, such as {label}. "
                "Pick others with terms=, or use avPlots()."
            )


@verb
def crPlots(
    model: WorkingProblem,
    terms: Any = None,
    *,
    id: bool = False,
    line: bool = True,
    smooth: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Component-plus-residual plots: each term's share plus the residuals, against its variable.

    A smooth that leaves the dashed line, which is the term's share, asks for a transformation.

    >>> crPlots(lm("mpg ~ wt + hp", data("mtcars")), "~ hp").get_ylabel()
    'Component+Residual(mpg)'
    """
    frame = model.frame.in_memory("crPlots()")
    _refuse_interactions("crPlots", model.layout, chosen_terms(model.layout, terms))
    effects = _drawable("crPlots", main_effects(model, frame, terms))
    shared, drawn = read_look("crPlots", graphics, TITLES + POINT), []
    residuals = counted_only(frame, frame.collect(model.working_residuals))
    ylab = f"Component+Residual({model.layout.terms.column_name(0)})"
    for effect, panel in zip(effects, panels(len(effects), ax), strict=True):
        across, y = (
            effect.carrier if effect.is_matrix else effect.variable,
            effect.share + residuals,
        )
        if draw_residuals(panel, across, y, titled(shared, across.label, ylab), frame, 2 * id):
            places, rows = np.unique(across.positions, return_index=True)
            if line:
                panel.plot(places, effect.share[rows], linestyle="--", **FITTED_LINE)
            if smooth:
                draw_smooth(panel, across.positions, y, 3 * isinstance(model, AdditiveErrors))
        drawn.append(panel)
    return drawn_on(drawn, ax)
