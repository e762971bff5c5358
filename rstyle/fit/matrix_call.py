"""The call of a fitter that takes either a formula and its data, or a matrix `x` and `y`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.matrices import as_matrix
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.spelling import spelling
from rstyle.formulas.formula import as_formula, is_formula
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.rlang.conversion import is_scalar


def record_either(
    function: Callable[..., Any],
    fitter: type[Fitter],
    intercept: bool,
    /,
    x: Any,
    y: Any,
    formula: Any = None,
    data: Any = None,
    **arguments: Any,
) -> Call:
    """The call that the user is making. A formula and its data may stand for x and y.

    For x and y the call's formula is made up, with an `intercept` or without.
    """
    if formula is None and is_formula(x):
        formula, x = x, None
        if data is None:
            data, y = y, None
    if formula is not None and x is None and y is None:
        return Call.record(function, fitter, formula, data=data, **arguments)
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
    made_up = as_formula(f"{response} ~ ." if intercept else f"{response} ~ . - 1")
    call = Call.record(function, fitter, made_up, data=table, **arguments)
    call.data.bind(response, y)
    caller = Caller()
    shown = {"formula": None, "x": spelling(x, caller), "y": spelling(y, caller), **call.shown}
    del shown["data"]
    return replace(call, shown=shown)
