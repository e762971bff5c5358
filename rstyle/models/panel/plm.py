"""`plm`: linear models for panels."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np

from rstyle.core.arguments import one_of, public
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.reduction import require_triangle
from rstyle.design.subset import Positions
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import Terms, terms_of
from rstyle.models.linear.scale import require_squarable
from rstyle.models.panel.components import METHODS, error_components
from rstyle.models.panel.fit import PanelFit
from rstyle.models.panel.index import index_of, read_index
from rstyle.models.panel.lags import index_nodes, panel_functions
from rstyle.models.panel.regression import Regression, between, differences, within
from rstyle.models.panel.shape import EFFECTS, Shape
from rstyle.rlang.syntax.tree import Apply, Argument, Name, Node, joined, names_in

MODELS = ("within", "random", "between", "pooling", "fd")


@public
def plm(
    formula: Any,
    data: Any = None,
    subset: Any = None,
    weights: Any = None,
    na_action: str | None = None,
    effect: str | None = None,
    model: str | None = None,
    random_method: str | None = None,
    random_models: None = None,
    random_dfcor: None = None,
    inst_method: None = None,
    restrict_matrix: None = None,
    restrict_rhs: None = None,
    index: Any = None,
) -> Fit:
    """Fit a linear model to panel data, with fixed or random effects, as R's `plm` does.

    formula: may hold `lag(x, k)`, `lead(x, k)` and `diff(x, lag)`, which keep to each unit and
        respect gaps in time. The unit and the time are factors in it.
    effect: "individual" (the default), "time" or "twoways".
    model: "within" (fixed effects, the default), "random", "between", "pooling", or "fd" for first
        differences.
    random_method: how the variances are estimated: "swar" (the default), "walhus", "amemiya" or
        "nerlove".
    index: the columns of units and of times. By default, the first two.

    R's five arguments before `index` are refused.

    >>> plm("inv ~ value + capital", data("Grunfeld"), index=["firm", "year"])
    <BLANKLINE>
    Model Formula: inv ~ value + capital
    <BLANKLINE>
    Coefficients:
      value capital
    0.11012 0.31007
    """
    return Call.record(plm, PanelFitter, **locals()).run()


class PanelFitter(Fitter):
    effect: Annotated[str, one_of(*EFFECTS)] = "individual"
    model: Annotated[str, one_of(*MODELS)] = "within"
    random_method: Annotated[str, one_of(*METHODS)] = "swar"
    index: Annotated[tuple[str, ...] | None, read_index] = None
    random_models: None = None
    random_dfcor: None = None
    inst_method: None = None
    restrict_matrix: None = None
    restrict_rhs: None = None

    @property
    def mentions(self) -> tuple[str, ...]:
        return self.index or ()

    def designs(self, terms: Terms) -> Terms:
        index = self.index or ()
        terms = terms.beside(groups=[terms_of(Formula(None, joined("+", index_nodes(index))))])
        predictors = (_with_factors(node, index) for node in terms.variables[1:])
        return replace(terms, variables=(terms.variables[0], *predictors))

    def __call__(self, call: Call) -> Fit:
        data = call.data.in_memory("plm()")
        response = call.formula.response
        index = index_of(data, self.index, names_in(response) if response else ())
        call = replace(
            call,
            fitter=replace(self, index=index),
            data=data.with_functions(panel_functions(index)),
        )
        frame = _frame_of(call)
        self._require_sense(frame)
        shape = Shape.of(frame)
        frame = self._for_prediction(frame)
        layout, weights = frame.design.layout, frame.outcome.weights
        require_triangle(layout, len(frame))
        columns = frame.collect(lambda block: block.beside(block.y, layout).T).T
        require_squarable(frame, columns[-1])
        ways, intercept, components = shape.ways(self.effect), layout.terms.intercept, None
        match self.model:
            case "pooling":
                regression = Regression(columns, weights, intercept)
            case "within":
                regression = within(columns, list(ways.values()), weights)
            case "between":
                regression = between(columns, next(iter(ways.values())), intercept)
            case "fd":
                regression = differences(columns, shape.units, shape.panel.order, intercept)
            case _:
                components = error_components(columns, ways, self.random_method, shape.is_balanced)
                regression = Regression(components.whitened(columns))
        self._report_vanished(regression, layout.names)
        return PanelFit.of(call, frame, shape, regression, components)

    def _require_sense(self, frame: MemoryFrame) -> None:
        allowed = {"between": ("individual", "time"), "fd": ("individual",)}.get(
            self.model, EFFECTS
        )
        if self.effect not in allowed:
            raise RStyleError(f"With model={self.model!r}, effect= must be {listing(allowed)}.")
        if frame.is_weighted and self.model not in ("within", "pooling"):
            raise RStyleError("weights= is for the within and pooling models.")

    def _for_prediction(self, frame: MemoryFrame) -> MemoryFrame:
        """Only absorbed effects make new rows need the index, and they take the intercept."""
        design, layout = frame.design, frame.design.layout
        absorbed = EFFECTS[self.effect].values() if self.model == "within" else ()
        if absorbed and layout.terms.intercept:
            layout = layout.with_columns(np.arange(1, len(layout.names)))
        groups = tuple(design.groups[0][way] for way in absorbed)
        variables = tuple(each.variable for each in groups)
        terms = replace(layout.terms, formula=design.terms.formula, groups=(variables,))
        design = replace(design, layout=replace(layout, terms=terms), groups=(groups,))
        return replace(frame, design=design)

    def _report_vanished(self, regression: Regression, names: tuple[str, ...]) -> None:
        if not len(regression):
            raise RStyleError("No unit has two rows, so there is nothing to difference.")
        vanished = [names[j] for j in regression.vanished]
        cause = (
            f"{listing(vanished)} has no variation within "
            + {
                "individual": "units",
                "time": "periods",
                "twoways": "units beyond the effects of time",
            }[self.effect]
        )
        if self.model not in ("within", "fd"):
            vanished = []
        if not regression.solution.rank:
            raise RStyleError(
                f"{cause}, so the model has nothing to estimate. "
                "For the variation between them too, use model='pooling'."
                if vanished
                else "The model has no regressor to estimate."
            )
        if vanished:
            warn(f"{cause}, so it is dropped: the {self.model} model can't estimate its effect.")


def _with_factors(node: Node, index: tuple[str, ...]) -> Node:
    """As in R, the unit and the time are factors, and `as.numeric` numbers their levels."""
    match node:
        case Name(name) if name in index:
            return Apply("factor", (Argument(None, node),))
        case Apply("as.numeric" | "as.integer", [Argument(None, Name() as inner)]):
            return replace(node, arguments=(Argument(None, _with_factors(inner, index)),))
    return node


def _frame_of(call: Call) -> MemoryFrame:
    """A row of weight zero must not enter its group's means, so it is not chosen."""
    frame = call.model_frame().in_memory("plm()")
    if frame.nobs == len(frame):
        return frame
    rows = frame.rows
    chosen = np.arange(len(rows.data_labels)) if rows.chosen is None else rows.chosen
    subset = Positions(chosen[~np.isin(chosen, np.delete(rows.positions, frame.counted))])
    return _frame_of(replace(call, arguments=call.arguments._replace(subset=subset)))
