"""Predictions and effects along a variable, with their intervals."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, share
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.inference.effects.changes import named_variables
from rstyle.inference.effects.charts import Chart, is_measured
from rstyle.inference.effects.datagrid import Grid, model_axes
from rstyle.inference.effects.marginal import comparisons, predictions, slopes
from rstyle.inference.quantities.variables import Variables
from rstyle.rlang.conversion import to_array
from rstyle.rlang.values import Numeric

_POINTS = 50  # along a curve
_SHORTHANDS: dict[str, Callable[[pd.Series], Any]] = {
    "minmax": lambda x: [x.min(), x.max()],
    "threenum": lambda x: [x.mean() + k * x.std() for k in (-1, 0, 1)],
    "quartile": lambda x: x.quantile([0.25, 0.5, 0.75]),
}


@verb
def plot_predictions(
    model: Fit,
    condition: Any = None,
    by: Any = None,
    newdata: Any = None,
    type: str | None = None,
    vcov: Any = True,
    conf_level: float = 0.95,
    wts: Any = False,
    transform: Any = None,
    points: float = 0,
    rug: bool = False,
    *,
    draw: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot `predictions` along a variable, with their intervals.

    condition: up to three variables: across, for the colours and for the panels. The others stay
        at typical values. A dict gives values, or "minmax", "threenum" or "quartile".
    by: such variables, within which the predictions at the rows are averaged instead.
    points: the opacity, from 0 to 1, with which to show the data.
    draw: False for the table, and no plot.

    >>> fit = glm("am ~ wt + vs", binomial, data("mtcars"))
    >>> plot_predictions(fit, ["wt", "vs"]).get_ylabel()
    'am'
    """
    names, rows = _rows(model, condition, by, newdata)
    shared = {"type": type, "vcov": vcov, "conf_level": conf_level, "transform": transform}
    table = predictions(model, wts=wts, **rows, **shared)
    if not draw:
        return table
    response = model.layout.terms.column_name(0)
    ylab = "Linear predictor" if table.about.type == "link" else response
    ylab = "Probability" if "group" in table.about.own_keys else ylab
    if share("points", points) and (ylab != response or transform or len(names) > 2):
        raise RStyleError("points= shows the data on the response's own scale, in one panel.")
    return Chart(table, names, ylab, None, points, rug).drawn("plot_predictions", ax, graphics)


@verb
def plot_slopes(
    model: Fit,
    variables: Any = None,
    condition: Any = None,
    by: Any = None,
    newdata: Any = None,
    type: str | None = None,
    vcov: Any = True,
    conf_level: float = 0.95,
    wts: Any = False,
    slope: str = "dydx",
    rug: bool = False,
    *,
    draw: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot the `slopes` of some variables along another, as `plot_predictions` does.

    >>> fit = lm("mpg ~ wt * hp", data("mtcars"))
    >>> plot_slopes(fit, "wt", condition="hp").get_ylabel()
    'Slope of wt'
    """
    names, rows = _rows(model, condition, by, newdata)
    shared = {"type": type, "vcov": vcov, "conf_level": conf_level, "wts": wts}
    table = slopes(model, variables=variables, slope=slope, **rows, **shared)
    return Chart(table, names, rug=rug).drawn("plot_slopes", ax, graphics) if draw else table


@verb
def plot_comparisons(
    model: Fit,
    variables: Any = None,
    condition: Any = None,
    by: Any = None,
    newdata: Any = None,
    type: str | None = None,
    vcov: Any = True,
    conf_level: float = 0.95,
    wts: Any = False,
    comparison: str = "difference",
    transform: Any = None,
    rug: bool = False,
    *,
    draw: bool = True,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot the `comparisons` of some variables along another, as `plot_predictions` does.

    >>> fit = glm("low ~ smoke * age", binomial, data("birthwt"))
    >>> plot_comparisons(fit, "smoke", condition="age").get_ylabel()
    'smoke: 1 - 0'
    """
    names, rows = _rows(model, condition, by, newdata)
    shared = {"type": type, "vcov": vcov, "conf_level": conf_level, "transform": transform}
    table = comparisons(
        model, variables=variables, comparison=comparison, wts=wts, **rows, **shared
    )
    if not draw:
        return table
    null = None if transform else float(comparison.startswith("r"))  # a ratio's is 1
    return Chart(table, names, null=null, rug=rug).drawn("plot_comparisons", ax, graphics)


def _rows(fit: Fit, condition: Any, by: Any, newdata: Any) -> tuple[list[str], dict[str, Any]]:
    """The variables to plot, and the arguments that give an estimate at each combination."""
    if (condition is None) == (by is None) or (condition is not None and newdata is not None):
        raise RStyleError(
            "Give either condition=, to hold the other variables at typical values, or by=, to "
            "average over the fitted rows or those of newdata=."
        )
    given = {} if condition is None else named_variables(fit, condition, "condition")
    names = list(given or np.ravel(np.array(by, dtype=object)))
    if not 0 < len(names) <= 3 or not all(isinstance(name, str) for name in names):
        raise RStyleError("Name up to three variables: across, for the colours and for the panels.")
    if not given:
        return names, {"by": names, "newdata": newdata}
    variables = Variables(fit)
    for name, values in given.items():
        value = variables.present(name)
        if not is_measured(variables, name):
            continue
        if isinstance(values, str) and isinstance(value, Numeric):
            given[name] = _SHORTHANDS[choice(f"For '{name}', condition", values, (*_SHORTHANDS,))]
        elif values is None and name == names[0]:
            along = np.linspace(value.values.min(), value.values.max(), _POINTS)
            given[name] = to_array(
                Numeric(along) if isinstance(value, Numeric) else value.holding(along)
            )
    axes = model_axes(fit, given)
    return names, {"newdata": Grid({name: to_array(v) for name, v in axes.variables.items()})}
