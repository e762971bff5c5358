"""nlme's and lme4's plots by formula, such as "resid(.) ~ fitted(.) | Sex". The dot is the fit."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import confidence_level
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.evaluate import evaluate
from rstyle.design.source import FitterFunction
from rstyle.fit.base import Fit
from rstyle.formulas.formula import as_formula
from rstyle.graphics.canvas import drawn_on, panels
from rstyle.graphics.clouds import draw_cloud, name_points
from rstyle.graphics.look import FRAME, POINT, finish, read_look
from rstyle.graphics.scatter import drawing
from rstyle.graphics.variables import Variable
from rstyle.inference.extract import fitted
from rstyle.inference.prediction.residuals import resid
from rstyle.numerics.significance import critical_value
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.conversion import to_array
from rstyle.rlang.levels import as_factor
from rstyle.rlang.library.registry import Named
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Argument, Chain, Name, Node
from rstyle.rlang.values import Columns, Numeric

_VERBS = {"resid": resid, "residuals": resid, "fitted": fitted}
_EXAMPLE = "\"resid(., type = 'pearson') ~ fitted(.) | group\""


def plot_by_formula(
    fit: Fit,
    form: Any,
    abline: Any = None,
    id: float | None = None,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """A panel for each level after a bar, all on one scale. A factor on either side gives boxes."""
    formula = as_formula(form)
    if formula.response is None:
        raise RStyleError(f"form= needs two sides, as in {_EXAMPLE}.")
    match formula.predictors:
        case Chain([across, group], ["|"]):
            factor = as_factor(_variable(fit, group).value)
            parts = {x: np.flatnonzero(factor.values == i) for i, x in enumerate(factor.levels)}
        case across:
            parts = {"": np.arange(len(fit.frame))}
    x, y = _variable(fit, across), _variable(fit, formula.response)
    own: dict[str, Any] = {"xlab": x.label, "ylab": y.label}
    if is_turned := y.factor is not None and x.factor is None:
        own |= {"horizontal": True, "las": 1}
    for name, each in (("xlim", x), ("ylim", y)) if len(parts) > 1 else ():
        if each.factor is None:
            low, high = np.nanmin(each.positions), np.nanmax(each.positions)
            own[name] = low - (high - low) / 25, high + (high - low) / 25
    line = None if abline is None else np.ravel(as_numbers(abline, "abline"))
    if line is not None and len(line) not in (1, 2):
        raise RStyleError("abline= takes a height, or an intercept and a slope.")
    outlying, labels = _outlying(fit, id), fit.frame.in_memory("plot()").rows.labels
    drawn = list(panels(len(parts), ax))
    for (level, rows), panel in zip(parts.items(), drawn, strict=True):
        pair = [Variable(each.label, each.value.take(rows)) for each in (x, y)]
        named, cloud = np.flatnonzero(outlying[rows]), (pair[0].positions, pair[1].positions)
        chosen = {"main": level or None} | own | graphics
        if x.factor is None and y.factor is None:
            look = read_look("plot", chosen, (*FRAME, *POINT))
            draw_cloud(panel, *cloud, look, named)
            x.mark_axis(panel, "x")
            finish(panel, look)
        else:
            first, second = pair[::-1] if is_turned else pair
            drawing(first, second, chosen)(panel)
        if line is not None:
            _draw_line(panel, line, is_turned)
        name_points(panel, cloud, named, list(labels[rows[named]]))
    return drawn_on(drawn, ax)


def _draw_line(panel: Any, line: Any, is_turned: bool) -> None:
    pen, limits = {"color": "0.6", "linewidth": 0.8, "zorder": 1}, panel.axis()
    if len(line) == 2:
        panel.axline((0, line[0]), slope=line[1], **pen)
    else:
        (panel.axvline if is_turned else panel.axhline)(line[0], **pen)
    panel.axis(limits)


def _outlying(fit: Any, level: float | None) -> Any:
    """Whether each row's standardized residual is significant."""
    if level is None:
        return np.zeros(len(fit.frame), bool)
    limit = critical_value(1 - confidence_level(level, "id"), math.inf)
    return abs(fit.frame.collect(fit.scaled_residuals)) > limit


def _variable(fit: Fit, node: Node) -> Variable:
    """On the rows that were fitted."""
    rows = fit.frame.in_memory("plot()").rows
    functions = {
        name: FitterFunction(functools.partial(_answer, fit, verb), _after_dot)
        for name, verb in _VERBS.items()
    }
    data = fit.call.data.in_memory("plot()").take(rows.positions).with_functions(functions)
    data.capture_for(Caller(), node)
    value = evaluate(node, data).value
    if isinstance(value, Columns) and len(value.names) == 1:
        value = Numeric(value.values[:, 0])
    if isinstance(value, Columns) or len(value) != len(rows):
        raise RStyleError(f"In form=, {deparse(node)} must give one value for each row.")
    return Variable(deparse(node), value)


def _after_dot(arguments: Sequence[Argument]) -> Sequence[Argument]:
    if not arguments or arguments[0].value != Name("."):
        raise RStyleError(f"in form=, a dot stands for the fit, as in {_EXAMPLE}.")
    return arguments[1:]


def _answer(fit: Fit, verb: Any, named: Named) -> Numeric:
    given = [(name, to_array(value)[0]) for name, value in named if value is not None]
    found = verb(fit, *(x for name, x in given if not name), **{k: x for k, x in given if k})
    rows = fit.frame.in_memory("plot()").rows
    is_fitted = rows.padding(np.ones(len(rows), bool), False)[0]  # na.exclude leaves gaps
    return Numeric(np.asarray(found)[is_fitted])
