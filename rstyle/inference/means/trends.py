"""`emtrends`: marginal means of slopes."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arguments import number, whole_number
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared, verb
from rstyle.design.evaluate import evaluate
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.means.emmeans import OF_GRID, OF_REFERENCE, Specs, emmeans, grid_on
from rstyle.inference.means.families import degree_name
from rstyle.inference.means.grid import EmmGrid, EmmList
from rstyle.inference.means.options import taken
from rstyle.inference.means.reference import Reference
from rstyle.inference.quantities.delta import Linearised
from rstyle.inference.quantities.variables import Setting
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.values import Numeric


@verb
def emtrends(
    object: HasCovariance,
    specs: Any,
    var: str,
    delta_var: float | None = None,
    max_degree: int = 1,
    **options: Any,
) -> Any:
    """Marginal slopes in `var`, averaged as in `emmeans`, whose other arguments it takes.

    var: a covariate, or a function of one such as "log(x)".
    delta_var: the step of the difference quotient; by default a thousandth of the range.
    max_degree: above 1, the grid gains `degree`, for the higher terms of Taylor's series.

    >>> fit = lm("len ~ supp * dose", data("ToothGrowth"))
    >>> emtrends(fit, "supp", "dose")
     supp dose.trend  SE df lower.CL upper.CL
     OJ         7.81 1.2 56     5.42     10.2
     VC        11.72 1.2 56     9.32     14.1
    <BLANKLINE>
    Confidence level used: 0.95
    """
    degree = whole_number("max_degree", max_degree, 1, 5)
    reference = Reference(object, **taken(options, OF_REFERENCE))
    name, along = _along(reference, var)
    observed = reference.variables.present(name).values
    step = np.ptp(observed) / 1000 if delta_var is None else number("delta_var", delta_var)
    if not 0 < abs(step) < math.inf:
        raise RStyleError(f"The step in '{name}' must not be 0. Set delta_var=.")
    centres = reference.axes[name].values.values[reference.cells.columns[name].codes]
    points = centres + step * (np.arange(degree + 1) - degree // 2)[:, None]
    own = taken(options, OF_GRID)
    grids = [grid_on(reference, {name: Numeric(at)}, **own) for at in points]
    grid = _taylor_terms(grids, (np.array([along(at) for at in points]) - along(centres)).T)
    terms = tuple(term - {name} for term in grid.terms)
    grid = replace(grid, heading=f"{var}.trend", scale=None, terms=terms)
    if degree > 1:  # terms of different degrees are never averaged together
        (_, names, after_bar), added = Specs.read(specs), list(grid.cells.columns)[-1]
        by = grid.cells.named(options.get("by", after_bar))
        if added not in grid.cells.named(names) + grid.cells.named(after_bar) + by:
            options["by"] = [added, *by] if "by" in options else [*by, added]  # in R's order
    found = shared(emmeans)(grid, specs, **options)
    if isinstance(found, EmmList):
        return EmmList({"emtrends": found.emmeans, "contrasts": found.contrasts})
    return found


def _along(reference: Reference, var: str) -> tuple[str, Any]:
    """The covariate in `var`, and the function of it that `var` is."""
    node = None if not isinstance(var, str) or var in reference.names else parse(var)
    names = [var] if node is None else names_in(node)
    if len(names) != 1:
        raise RStyleError('var= must be one covariate, or a function of one such as "log(x)".')
    name = reference.named(names[0])
    if name in reference.factors or not isinstance(reference.axes[name].values, Numeric):
        raise RStyleError(f"'{name}' is not a covariate, so it has no slope. Use emmeans().")

    def along(at: Any) -> Any:
        setting = Setting({names[0]: Numeric(at)}, len(at))
        return at if node is None else numbers_in(evaluate(node, setting).value, var)

    return name, along


def _taylor_terms(grids: list[EmmGrid], distances: Any) -> EmmGrid:
    """The coefficients of the polynomial through each cell's values, at its `distances`."""
    grid, size, powers = grids[0], len(grids[0].cells), np.arange(len(grids))
    distances = np.resize(distances, (size, len(grids)))
    unit = np.abs(distances).max(axis=1)[:, None]
    if not (np.isfinite(unit) & (unit > 0)).all():
        raise RStyleError("var= must change with its covariate, at every point of the grid.")
    weights = np.linalg.inv((distances / unit)[..., None] ** powers) / (unit**powers)[..., None]
    stacked = (np.array(each) for each in zip(*(g.values.linear for g in grids), strict=True))
    parts = [np.einsum("cdp,pc...->dc...", weights[:, 1:], each - each[0]) for each in stacked]
    linear, cells = Linearised(*map(np.concatenate, parts)), grid.cells
    if len(grids) > 2:
        cells = cells.for_each("degree", [degree_name(d) for d in powers[1:]])
    return replace(grid, values=replace(grid.values, linear=linear, absorbed=None), cells=cells)
