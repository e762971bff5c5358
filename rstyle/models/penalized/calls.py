"""The call of `glmnet` or `cv_glmnet`, which takes either a formula or `x` and `y`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.matrices import as_matrix, has_names
from rstyle.fit.call import Call
from rstyle.fit.spelling import spelling
from rstyle.formulas.formula import Formula
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.models.penalized.settings import PenaltyArguments
from rstyle.rlang import via_formulaic
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.syntax.tree import DOT, Name


def record(
    function: Callable[..., Any],
    fitter: type[PenaltyArguments],
    x: Any,
    y: Any,
    formula: Any = None,
    data: Any = None,
    **arguments: Any,
) -> Call:
    """The call that the user is making. A formula and its data may stand for x and y."""
    if formula is None and (isinstance(x, str | Formula) or via_formulaic.is_formula(x)):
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
    call = Call.record(function, fitter, Formula(Name(response), DOT), data=table, **arguments)
    # glmnet's second column counts the successes, where a formula's first does.
    is_pair = np.shape(y)[1:] == (2,)
    call.data.bind(response, getattr(y, "iloc", np.asarray(y))[:, ::-1] if is_pair else y)
    caller = Caller()
    shown = {"formula": None, "x": spelling(x, caller), "y": spelling(y, caller), **call.shown}
    del shown["data"]
    return replace(
        call,
        fitter=replace(cast(PenaltyArguments, call.fitter), _by_name=has_names(x)),
        shown=shown,
    )
