"""`residualPlots`: the residuals against each variable, and tests for curvature."""

from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.design.layout import Layout, TermColumns
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.canvas import Axes, drawn_on, panels
from rstyle.graphics.clouds import draw_smooth
from rstyle.graphics.colours import GREY
from rstyle.graphics.look import POINT, TITLES, read_look
from rstyle.graphics.variables import Variable
from rstyle.inference.influence.deletion import counted_only
from rstyle.inference.influence.main_effects import (
    FITTED_LINE,
    draw_residuals,
    main_effects,
    titled,
)
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.labelled.tables import Table
from rstyle.numerics.significance import chisq_p, two_sided_p
from rstyle.printing.coefficients import coefficient_table
from rstyle.rlang.syntax.tree import Name
from rstyle.rlang.values import Numeric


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
    if fitted:
        shown.append(Variable("Fitted values" if is_additive else "Linear Predictor", Numeric(eta)))
    if not shown:
        raise RStyleError("residualPlots() needs a term of one variable, or fitted=True.")
    quadratic = is_additive if quadratic is None else quadratic
    smooth = not is_additive if smooth is None else smooth
    shared, drawn = read_look("residualPlots", graphics, TITLES + POINT), []
    y = counted_only(frame, frame.collect(model.pearson_residuals))
    for across, panel in zip(shown, panels(len(shown), ax), strict=True) if plot else ():
        look = titled(shared, across.label, "Pearson residuals")
        if draw_residuals(panel, across, y, look, frame, 2 * id):
            if quadratic:
                _draw_parabola(panel, across.positions[y == y], y[y == y])
            if smooth:
                draw_smooth(panel, across.positions, y, 3 * is_additive)
        panel.axhline(0, color=GREY, linestyle="--", linewidth=0.8, zorder=1)
        drawn.append(panel)
    if not tests:
        return drawn_on(drawn, ax) if drawn else None
    rows = {each.label: _test_of_square(model, frame, each.variable) for each in effects}
    if fitted and is_additive:
        t = _test_of_square(model, frame, shown[-1], is_in_model=frame.offset is None)[0]
        rows["Tukey test"] = t, two_sided_p(t, np.inf)
    values, columns = np.reshape([*rows.values()], (-1, 2)), ["Test stat", "Pr(>|Test stat|)"]
    return CurvatureTests(values, as_index(list(rows)), as_index(columns))


def _draw_parabola(ax: Axes, x: Floats, y: Floats) -> None:
    if len(np.unique(x)) > 2:
        parabola, _ = np.polynomial.Polynomial.fit(x, y, 2, full=True)
        ax.plot(*parabola.linspace(), scaley=False, **FITTED_LINE)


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
    terms = replace(
        layout.terms,
        variables=(*layout.terms.variables, Name("square")),
        variable_labels=(*layout.terms.variable_labels, "square"),
        members=(*layout.terms.members, (place,)),
    )
    wider = Layout(terms, (*layout.blocks, square), (*layout.names, "square"))
    larger = fit.refitted(replace(frame, arrays={**frame.arrays, place: x**2}).with_layout(wider))
    if np.isnan(larger.estimates[-1]) or not larger.dispersion > 0:
        return np.nan, np.nan
    if isinstance(fit, AdditiveErrors):
        t = larger.estimates[-1] / np.linalg.norm(larger.covariance.factor[-1])
        return t, two_sided_p(t, larger.df_residual)
    if fit.family.has_dispersion:
        ratio = (fit.residual_deviance - larger.residual_deviance) / larger.dispersion
    else:
        ratio = 2 * (larger.log_likelihood() - fit.log_likelihood())
    return max(ratio, 0), chisq_p(max(ratio, 0), 1)
