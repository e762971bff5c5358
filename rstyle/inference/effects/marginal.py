"""`predictions`, `comparisons`, `slopes` and their averages, as R's marginaleffects has them."""

import math
from numbers import Real
from typing import Any

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import absorbed_by
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.effects.changes import COMPARISONS, SLOPES, named_variables, read_changes
from rstyle.inference.effects.datagrid import model_axes, read_rows
from rstyle.inference.effects.estimation import BACK_TRANSFORMED, Request, read_type
from rstyle.inference.effects.result import Effects
from rstyle.inference.quantities.grids import require_grid_room

_NO_ERRORS = "Predictions have no standard errors, since the absorbed effects have none."


@verb
def predictions(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    vcov: Any = True,
    conf_level: float = 0.95,
    type: str | None = None,
    by: Any = False,
    *,
    wts: Any = False,
    transform: Any = None,
    hypothesis: Any = None,
    df: Any = math.inf,
) -> Effects:
    """The mean of the response, or each category's probability, at each row.

    newdata: a frame, a `datagrid`, or "mean", "median", "balanced", "tukey" or "grid". By default,
        the fitted rows.
    variables: names, or a dict of values. The rows are copied under each combination.
    vcov: False for no uncertainty; or a matrix, a name such as "HC3", or "~ cluster".
    type: "response" or "link". A glm's default, "invlink(link)", makes the interval on the link's
        scale, and so keeps it in range. A two-part model has "count", "zero" and "prob0".
    by: True to average the rows, or the columns within which to average them.
    wts: the weights of an average: a column's name, numbers, or True for the fit's own.
    transform: a function for the estimates and the ends of the intervals, or "exp" or "ln".
    hypothesis: a null value; an equation such as "b1 = b2"; a formula such as "~ pairwise" or
        "ratio ~ reference | g"; or weights for the estimates.
    df: of t tests: a number, "residual" or "satterthwaite".

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> predictions(fit, newdata=datagrid(wt=[2, 3])).estimate.round(3).tolist()
    [0.982, 0.492]
    """
    rows = read_rows(model, newdata)
    if variables is not None:
        grid = model_axes(model, named_variables(model, variables))
        require_grid_room(model, len(grid) * len(rows))
        rows = rows.under_each(grid)
        by = list(grid.variables) if by is True else by
    is_plain = by is False and (hypothesis is None or isinstance(hypothesis, Real))
    has_link = isinstance(model, LinearPredictor) and model.family.link != "identity"
    if type is None and is_plain and has_link and not model.frame.design.groups:
        type = BACK_TRANSFORMED
    type = read_type(model, type, [BACK_TRANSFORMED])
    notes: tuple[str, ...] = ()
    if absorbed_by(model) and vcov is not False:
        if vcov is not True:
            raise RStyleError(f"{_NO_ERRORS} Leave out vcov=, or use comparisons() or slopes().")
        vcov, notes = False, (_NO_ERRORS,)
    shared = by, wts, vcov, conf_level, hypothesis, df, transform
    return Request(model, rows, type, *shared, notes).table()


@verb
def avg_predictions(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    vcov: Any = True,
    conf_level: float = 0.95,
    type: str | None = None,
    by: Any = True,
    *,
    wts: Any = False,
    transform: Any = None,
    hypothesis: Any = None,
    df: Any = math.inf,
) -> Effects:
    """`predictions`, averaged over the rows: all of them, within `by`, or under `variables`.

    >>> fit = glm("low ~ lwt + smoke", binomial, data("birthwt"))
    >>> coef(avg_predictions(fit, variables="smoke"))
    smoke = 0 smoke = 1
    0.2558532 0.3989986
    """
    return predictions(**locals())


@verb
def comparisons(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    comparison: str = "difference",
    type: str | None = None,
    vcov: Any = True,
    by: Any = False,
    conf_level: float = 0.95,
    transform: Any = None,
    *,
    wts: Any = False,
    hypothesis: Any = None,
    df: Any = math.inf,
) -> Effects:
    """What changing each variable does to the prediction at each row.

    variables: names, or a dict of how each changes. A factor takes "reference" (the default),
        "sequential", "pairwise", "minmax" or two levels. A number takes a gap (by default 1), two
        values, "sd", "2sd", "iqr" or "minmax".
    comparison: "difference", "ratio", "lnratio", "lnor" or "lift". With `by`, the predictions are
        averaged first and then compared.

    The other arguments are those of `predictions`.

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> comparisons(fit, datagrid(wt=2), {"wt": 0.5}).estimate.round(3).tolist()
    [-0.103]
    """
    if isinstance(comparison, str) and comparison.endswith(("avg", "avgwts")):
        comparison, by = comparison.rpartition("avg")[0], by or True
    kind = choice("comparison", comparison, (*COMPARISONS, *SLOPES))
    rows, type = read_rows(model, newdata), read_type(model, type)
    changes = read_changes(model, variables, kind, averaged=by is not False and by is not None)
    request = Request(model, rows, type, by, wts, vcov, conf_level, hypothesis, df, transform)
    return request.table(changes)


@verb
def avg_comparisons(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    type: str | None = None,
    vcov: Any = True,
    by: Any = True,
    conf_level: float = 0.95,
    comparison: str = "difference",
    transform: Any = None,
    *,
    wts: Any = False,
    hypothesis: Any = None,
    df: Any = math.inf,
) -> Effects:
    """`comparisons`, averaged over the rows: all of them, or within `by`.

    >>> fit = glm("low ~ lwt + smoke", binomial, data("birthwt"))
    >>> coef(avg_comparisons(fit, variables={"lwt": 10, "smoke": None}))
        lwt: +10 smoke: 1 - 0
     -0.02645383   0.14314543
    """
    return comparisons(**locals())


@verb
def slopes(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    type: str | None = None,
    by: Any = False,
    vcov: Any = True,
    conf_level: float = 0.95,
    slope: str = "dydx",
    wts: Any = False,
    hypothesis: Any = None,
    *,
    df: Any = math.inf,
) -> Effects:
    """The derivative of the prediction in each variable, at each row.

    A factor, or a variable of 0 and 1, has each level's difference from the first instead.
    slope: "dydx"; the elasticity "eyex"; or the semi-elasticities "eydx" and "dyex".

    The other arguments are those of `predictions`.

    >>> fit = lm("mpg ~ hp + I(hp^2)", data("mtcars"))
    >>> slopes(fit, datagrid(hp=[100, 200])).estimate.round(3).tolist()
    [-0.129, -0.045]
    """
    arguments = locals().copy()
    if isinstance(variables, dict):
        raise RStyleError("For slopes, variables= takes names. For values, use comparisons().")
    return comparisons(comparison=choice("slope", arguments.pop("slope"), (*SLOPES,)), **arguments)


@verb
def avg_slopes(
    model: Fit,
    newdata: Any = None,
    variables: Any = None,
    type: str | None = None,
    by: Any = True,
    vcov: Any = True,
    conf_level: float = 0.95,
    slope: str = "dydx",
    wts: Any = False,
    hypothesis: Any = None,
    *,
    df: Any = math.inf,
) -> Effects:
    """Average marginal effects: `slopes`, averaged over all the rows or within `by`.

    >>> avg_slopes(glm("low ~ lwt + smoke", binomial, data("birthwt")))
    <BLANKLINE>
      Term Contrast Estimate Std. Error     z Pr(>|z|)   S    2.5 %   97.5 %
     lwt      dY/dX -0.00271    0.00119 -2.28   0.0226 5.5 -0.00504 -0.00038
     smoke    1 - 0  0.14315    0.06926  2.07   0.0387 4.7  0.00741  0.27889
    <BLANKLINE>
    Type: response
    """
    return slopes(**locals())
