"""The call of `glmnet` or `cv_glmnet`, which takes either a formula or `x` and `y`."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.frame import ModelFrame
from rstyle.design.matrices import as_matrix, has_names
from rstyle.design.outcome import OutcomeReader, numeric_outcome
from rstyle.formulas.formula import Formula
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.model.call import Call
from rstyle.model.spelling import r_name, spelling
from rstyle.rlang import via_formulaic
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import DOT, Apply, Argument, Name

_FIRST = ("formula", "data", "x", "y")


@dataclass(frozen=True, eq=False, repr=False)
class PathCall(Call):
    """With `x` and `y`, the data is `x` and the formula `y ~ .`, as in any other fit."""

    from_matrix: bool = False
    by_name: bool = True  # whether such a matrix had column names
    is_whole: bool = True  # False once rows are taken from the data

    def on_rows(self, positions: Ints) -> "PathCall":
        return replace(super().on_rows(positions), is_whole=False)

    def changed(self, formula: Any = None, /, **changes: Any) -> "PathCall":
        if {"x", "y"} & set(changes):
            raise RStyleError("update() can't change x= or y=. Call glmnet() again.")
        call = replace(self, **vars(super().changed(formula, **changes)))
        if formula is None and "data" not in changes:
            return call
        shown = {name: node for name, node in call.shown.items() if name not in ("x", "y")}
        return replace(call, shown=shown, from_matrix=False)

    def model_frame(self, read_outcome: OutcomeReader | None = numeric_outcome) -> ModelFrame:
        frame = super().model_frame(read_outcome)
        if not self.from_matrix:
            return frame
        layout = frame.design.layout
        plain = [layout.terms.column_name(variable) for variable in layout.terms.predictors]
        return frame.with_layout(replace(layout, names=("(Intercept)", *plain)))

    def lines(self) -> list[str]:
        shown = {**self.shown} if self.from_matrix else {"formula": self.formula.tree, **self.shown}
        order = dict.fromkeys([*_FIRST, *inspect.signature(self.function).parameters, *shown])
        arguments = tuple(Argument(r_name(name), shown[name]) for name in order if name in shown)
        return deparse_lines(Apply(r_name(self.function.__name__), arguments))


def record(
    function: Callable[..., Any],
    fitter: Callable[[Call], Any],
    x: Any,
    y: Any,
    formula: Any = None,
    data: Any = None,
    **arguments: Any,
) -> PathCall:
    """The call that the user is making. A formula and its data may stand for x and y."""
    if formula is None and (isinstance(x, str | Formula) or via_formulaic.is_formula(x)):
        formula, x = x, None
        if data is None:
            data, y = y, None
    if formula is not None and x is None and y is None:
        return Call.record(function, fitter, formula, data=data, **arguments).recast(PathCall)
    if x is None or y is None or formula is not None or data is not None:
        raise RStyleError(f"{function.__name__}() takes either x and y, or a formula and data=.")
    for name in ("subset", "na_action", "contrasts"):
        if arguments.get(name) is not None:
            raise RStyleError(f"{name}= goes with a formula, not with x and y.")

    table = as_given(as_matrix(x, "x"), x)
    if is_scalar(y) or not hasattr(y, "__len__") or len(y) != len(table):
        raise RStyleError(f"y must have one value for each of the {len(table)} rows of x.")
    if has_labels(y) and not has_labels(x):
        table.index = y.index
    response = "y"
    while response in table.columns:
        response += "_"
    call = Call.record(function, fitter, Formula(Name(response), DOT), data=table, **arguments)
    # glmnet's second column counts the successes, where a formula's first does.
    is_pair = np.shape(y)[1:] == (2,)
    call.data.bind(response, getattr(y, "iloc", np.asarray(y))[:, ::-1] if is_pair else y)
    caller = Caller()
    shown = {"x": spelling(x, caller), "y": spelling(y, caller), **call.shown}
    del shown["data"]
    return call.recast(PathCall, shown=shown, from_matrix=True, by_name=has_names(x))
