"""Transformations that straighten a response: log odds, and Box and Cox's powers."""

from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.unlabelled import has_labels, row_result
from rstyle.printing import numbers
from rstyle.rlang.arguments import as_numbers, scalar
from rstyle.rlang.library.distributions import plogis, qlogis
from rstyle.rlang.library.exporting import column_like
from rstyle.rlang.library.registry import Registry, elementwise
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Value

builtin = Registry()


@public
def logit(x: Any) -> Any:
    """The log odds of a probability. Unlike car's, it never rescales or adjusts.

    >>> logit([0.1, 0.5, 1])
    [1] -2.197225  0.000000       Inf
    """
    return qlogis(x)


@public
def invlogit(x: Any) -> Any:
    """The inverse logit: the probability that has these log odds.

    >>> invlogit([-1, 0])
    [1] 0.2689414 0.5000000
    """
    return plogis(x)


ilogit = invlogit


@public
def bcPower(U: Any, lambda_: Any, jacobian_adjusted: bool = False) -> Any:
    """The Box-Cox transformation: (U^lambda - 1) / lambda, or log(U) at 0.

    lambda_: the power; for a table, one for each column.
    jacobian_adjusted: divide by the geometric mean to the power lambda - 1.

    >>> bcPower([1, 2, 3], 0.5)
    [1] 0.0000000 0.8284271 1.4641016
    """
    values, powers = require_positive(as_numbers(U, "U"), "U"), as_numbers(lambda_, "lambda_")
    width = values.shape[1] if values.ndim == 2 else 1
    if powers.size != width or not np.isfinite(powers).all():
        raise RStyleError(f"lambda_= must have one number for each of U's columns: {width}.")
    powers = powers.reshape(values.shape[1:])
    result = _box_cox(values, powers)
    if jacobian_adjusted:
        result *= np.exp(np.nanmean(np.log(values), axis=0) * (1 - powers))
    if values.ndim < 2:
        return column_like(U, result) if values.ndim else float(result)
    columns = getattr(as_pandas(U), "columns", [f"Z{j + 1}" for j in range(width)])
    shown = [numbers.as_character(numbers.round(float(power), 2)) for power in powers.flat]
    names = [f"{column}^{power}" for column, power in zip(columns, shown, strict=True)]
    return row_result(result, U.index if has_labels(U) else made_up_labels(len(values)), names)


@np.errstate(all="ignore")
def _box_cox(values: Floats, powers: Floats | float) -> Floats:
    logs = np.log(values)
    return np.where(np.abs(powers) < 1e-19, logs, np.expm1(logs * powers) / powers)


def require_positive(values: Floats, name: str) -> Floats:
    if (values <= 0).any():
        raise RStyleError(
            f"A Box-Cox power needs positive values, but {name} goes down to "
            f"{np.nanmin(values):g}. Add a constant to it, or model it in another way."
        )
    return values


@builtin.row_by_row("bcPower")
def _bc_power(U: Value, lambda_: Value) -> Value:
    """In a formula it has one power, and no adjustment, which would look across the rows."""
    power = scalar(lambda_, "lambda")
    return elementwise(lambda values: _box_cox(require_positive(values, "U"), power), U)
