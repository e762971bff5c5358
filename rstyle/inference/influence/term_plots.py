"""A panel for each term: its share of the fit, and what the residuals have left of it."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.layout import Layout, TermColumns
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.additions import rug as draw_rug
from rstyle.graphics.boxes import draw_boxes, split
from rstyle.graphics.canvas import Axes, drawn_on, panels
from rstyle.graphics.clouds import draw_cloud, draw_smooth, largest, name_points
from rstyle.graphics.colours import DISTINCT, GREY, colours
from rstyle.graphics.look import POINT, TITLES, Look, finish, read_look
from rstyle.graphics.marks import draw
from rstyle.graphics.variables import Variable
from rstyle.inference.influence.added_variable import chosen_terms
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.labelled.tables import Table
from rstyle.printing.coefficients import coefficient_table
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.values import Columns, Logical, Numeric, Times

_LINE: dict[str, Any] = {"color": DISTINCT[0], "linewidth": 1.3}
_NO_ROWS = np.zeros(0, np.intp)


class MainEffect(NamedTuple):
    """A term of one variable, on the fitted rows."""

    label: str
    variable: Variable  # as the model has it
    carrier: Variable  # the column of the data that it is a function of, if it is of only one
    share: Floats  # of the linear predictor, centred if there is an intercept
    errors: Floats  # the standard errors of that

    @property
    def is_matrix(self) -> bool:
        return isinstance(self.variable.value, Columns)


def main_effects(fit: WorkingProblem, frame: MemoryFrame, terms: Any) -> list[MainEffect]:
    layout, found = fit.layout, []
    for term in chosen_terms(layout, terms):
        if len(members := layout.terms.members[term]) > 1:
            continue
        block = layout.blocks[term]
        kept = np.flatnonzero(layout.assign[fit.solution.kept] == term + 1)
        columns = fit.solution.kept[kept]
        x = np.atleast_2d(block.compute(frame.arrays, slice(None)))[columns - block.span.start]
        x = x - layout.terms.intercept * x.mean(axis=1, keepdims=True)
        root = np.linalg.qr(fit.covariance.factor[kept].T, mode="r")
        variable = _variable(frame, members[0])
        carrier = _carrier(fit, frame, members[0]) if variable.factor is None else None
        label, errors = layout.terms.term_labels[term], np.linalg.norm(root @ x, axis=0)
        share = fit.estimates[columns] @ x
        found.append(MainEffect(label, variable, carrier or variable, share, errors))
    return found


def _variable(frame: MemoryFrame, position: int) -> Variable:
    value = frame.variables[position]
    if isinstance(value, Columns) and len(value.names) == 1:
        value = Numeric(value.values[:, 0])
    name = frame.design.terms.column_name(position)
    return Variable(name, as_factor(value) if isinstance(value, Logical) else value)


def _carrier(fit: WorkingProblem, frame: MemoryFrame, position: int) -> Variable | None:
    data: Any = fit.call.data
    names = {
        name for name in names_in(frame.design.terms.variables[position]) if data.is_column(name)
    }
    if len(names) == 1 and isinstance(column := data.column(name := names.pop()), Numeric | Times):
        return Variable(name, column.take(frame.rows.positions))
    return None


def _drawable(verb: str, effects: list[MainEffect]) -> list[MainEffect]:
    effects = [each for each in effects if not isinstance(each.carrier.value, Columns)]
    if not effects:
        raise RStyleError(f"{verb}() needs a term of one variable.")
    return effects


def _counted(frame: MemoryFrame, values: Floats) -> Floats:
    """A row of weight 0 is not drawn."""
    return np.where(frame.collect(lambda block: block.or_ones(block.weights)) > 0, values, np.nan)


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
    residuals = _counted(frame, frame.collect(model.working_residuals))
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
        finish(panel, _titled(shared, across.label, f"Partial for {effect.label}"))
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


def _titled(look: Look, xlab: str, ylab: str) -> Look:
    own: dict[str, Any] = {"xlab": xlab, "ylab": ylab}
    return replace(
        look, **{name: text for name, text in own.items() if getattr(look, name) is None}
    )


def _draw_residuals(
    ax: Axes, across: Variable, y: Floats, look: Look, frame: MemoryFrame, named: int
) -> bool:
    """Boxes against a factor, and otherwise points. It says whether they were points."""
    if across.factor is not None:
        titles = {name: getattr(look, name) for name in TITLES}
        draw_boxes("plot", split(Variable("y", Numeric(y)), [across]), ax, titles)
        return False
    extremes = largest(y - np.nanmean(y), named)
    draw_cloud(ax, across.positions, y, look, extremes)
    across.mark_axis(ax, "x")
    name_points(finish(ax, look), (across.positions, y), extremes, frame.rows.labels[extremes])
    return True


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
    residuals = _counted(frame, frame.collect(model.working_residuals))
    ylab = f"Component+Residual({model.layout.terms.column_name(0)})"
    for effect, panel in zip(effects, panels(len(effects), ax), strict=True):
        across, y = (
            effect.carrier if effect.is_matrix else effect.variable,
            effect.share + residuals,
        )
        if _draw_residuals(panel, across, y, _titled(shared, across.label, ylab), frame, 2 * id):
            places, rows = np.unique(across.positions, return_index=True)
            if line:
                panel.plot(places, effect.share[rows], linestyle="--", **_LINE)
            if smooth:
                draw_smooth(panel, across.positions, y, 3 * isinstance(model, AdditiveErrors))
        drawn.append(panel)
    return drawn_on(drawn, ax)


class CurvatureTests(Table):
    def body(self) -> list[str]:
        names = labels(self.index), labels(self.columns)
        return coefficient_table(
            self.to_numpy(), *names, estimate_columns=(), test_columns=(0,), na=""
        )


@verb
def residualPlots(
    model: WorkingProblem,
    terms: Any = None,
    *,
    fitted: bool = True,
    plot: bool = True,
    tests: bool = True,
    id: bool = False,
    quadratic: bool | None = None,
    smooth: bool | None = None,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot the Pearson residuals against each variable and the fit, and test for curvature.

    The result is the table of tests, each of which adds a square to the model; with
    `tests=False` it is the plot. A linear model gets a `quadratic` curve, and a glm a `smooth`.

    >>> residualPlots(lm("dist ~ speed", data("cars")))
               Test stat Pr(>|Test stat|)
    speed         1.5153           0.1364
    Tukey test    1.5153           0.1297
    """
    frame, is_additive = model.frame.in_memory("residualPlots()"), isinstance(model, AdditiveErrors)
    effects, eta = main_effects(model, frame, terms), frame.collect(model.eta)
    shown = [
        Variable(f"Linear part of {each.label}", Numeric(each.share))
        if each.is_matrix
        else each.variable
        for each in effects
    ]
    shown += [
        Variable("Fitted values" if is_additive else "Linear Predictor", Numeric(eta))
    ] * fitted
    if not shown:
        raise RStyleError("residualPlots() needs a term of one variable, or fitted=True.")
    shared, drawn = read_look("residualPlots", graphics, TITLES + POINT), []
    y = _counted(frame, frame.collect(model.pearson_residuals))
    for across, panel in zip(shown, panels(len(shown), ax), strict=True) if plot else ():
        look = _titled(shared, across.label, "Pearson residuals")
        if _draw_residuals(panel, across, y, look, frame, 2 * id):
            if is_additive if quadratic is None else quadratic:
                _draw_parabola(panel, across.positions[y == y], y[y == y])
            if not is_additive if smooth is None else smooth:
                draw_smooth(panel, across.positions, y, 3 * is_additive)
        panel.axhline(0, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
        drawn.append(panel)
    if not tests:
        return drawn_on(drawn, ax) if drawn else None
    rows = {each.label: _test_of_square(model, frame, each.variable) for each in effects}
    if fitted and is_additive:
        t = _test_of_square(model, frame, shown[-1], is_in_model=frame.offset is None)[0]
        rows["Tukey test"] = t, 2 * special.ndtr(-abs(t))
    values, columns = np.reshape([*rows.values()], (-1, 2)), ["Test stat", "Pr(>|Test stat|)"]
    return CurvatureTests(values, as_index(list(rows)), as_index(columns))


def _draw_parabola(ax: Axes, x: Floats, y: Floats) -> None:
    if len(np.unique(x)) > 2:
        parabola, _ = np.polynomial.Polynomial.fit(x, y, 2, full=True)
        ax.plot(*parabola.linspace(), scaley=False, **_LINE)


def _test_of_square(
    fit: WorkingProblem, frame: MemoryFrame, variable: Variable, is_in_model: bool = True
) -> tuple[float, float]:
    """A linear model's t test, or a glm's likelihood ratio. NaN if the square adds nothing."""
    if not isinstance(variable.value, Numeric) or fit.df_residual < 2 or not fit.dispersion > 0:
        return np.nan, np.nan
    x, layout = variable.positions, fit.layout
    if is_in_model and layout.terms.intercept:  # the same model, but better conditioned
        x = x - x.mean()
    place, width = len(layout.terms.variables), len(layout.names)
    square = TermColumns(((place, None),), slice(width, width + 1))
    wider = Layout(layout.terms, (*layout.blocks, square), (*layout.names, "square"))
    larger = fit.refitted(replace(frame, arrays={**frame.arrays, place: x**2}).with_layout(wider))
    if np.isnan(larger.estimates[-1]) or not larger.dispersion > 0:
        return np.nan, np.nan
    if isinstance(fit, AdditiveErrors):
        t = larger.estimates[-1] / np.linalg.norm(larger.covariance.factor[-1])
        return t, 2 * special.stdtr(larger.df_residual, -abs(t))
    if fit.family.has_dispersion:
        ratio = (fit.residual_deviance - larger.residual_deviance) / larger.dispersion
    else:
        ratio = 2 * (larger.log_likelihood() - fit.log_likelihood())
    return max(ratio, 0), special.chdtrc(1, max(ratio, 0))
