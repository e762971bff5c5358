"""The standard error of a function of the coefficients."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, number
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.coefficients.collinearity import refuse_aliased
from rstyle.inference.coefficients.confint import interval_table
from rstyle.inference.coefficients.derivatives import (
    Tangent,
    coordinate,
    tangent,
    unknown_coefficient,
)
from rstyle.inference.coefficients.estimate_tables import estimate_table
from rstyle.inference.covariance.choice import covariance_for
from rstyle.numerics.covariance import checked_errors
from rstyle.numerics.significance import critical_value, two_sided_p
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse

_INTERCEPT = re.compile(r"(?<![\w.])\(Intercept\)")  # but not the parentheses of exp(Intercept)


@verb
def deltaMethod(
    fit: HasCovariance,
    g: str,
    vcov: Any = None,
    *,
    parameterNames: Sequence[str] | None = None,
    func: str | None = None,
    constants: Mapping[str, float] | None = None,
    level: float = 0.95,
    rhs: float | None = None,
    singular_ok: bool = False,
) -> pd.DataFrame:
    """The delta method: a function of the coefficients, with its standard error and interval.

    g: an R expression. The intercept is `Intercept`; a name with symbols goes in backticks.
    parameterNames: other names for all the coefficients, in order, such as ["b0", "b1"].
    func: the label of the row.
    constants: values for the other names in `g`, which are otherwise your variables.
    rhs: a value to test the function against.
    singular_ok: allow a fit with aliased coefficients.

    >>> deltaMethod(lm("dist ~ speed", data("cars")), "-Intercept / speed")
                     Estimate     SE  2.5 % 97.5 %
    -Intercept/speed   4.4703 1.2805 1.9606   6.98
    """
    covariance = covariance_for(fit, vcov)
    if not singular_ok:
        refuse_aliased("deltaMethod", fit, ", or pass singular_ok=True")
    if not isinstance(g, str):
        raise RStyleError(f'g= must be an expression as text, such as "a / b", not {g!r}.')
    if not isinstance(constants, Mapping | None):
        raise RStyleError('constants= must be a dict, such as {"k": 2}.')
    positions, others = _positions(fit, parameterNames), constants or {}

    def look_up(name: str) -> Tangent:
        if name in positions:
            estimate = fit.estimates[positions[name]]
            if math.isnan(estimate):
                raise RStyleError(f"The coefficient '{name}' is aliased, so it has no estimate.")
            return coordinate(estimate, positions[name], len(fit.estimates))
        value = others.get(name, Caller().get(name, math.pi if name == "pi" else None))
        if not isinstance(value, Real):
            raise unknown_coefficient(name, positions)
        return Tangent(np.float64(value))

    tree = parse(_INTERCEPT.sub("Intercept", g))
    estimate, gradient, _ = tangent(tree, look_up)
    if not np.isfinite(np.append(gradient, estimate)).all():
        raise RStyleError(f"{deparse(tree)} or its derivative is not finite at the estimates.")
    (error,) = checked_errors(covariance.variances_of(gradient + np.zeros((1, len(fit.estimates)))))
    margin = critical_value(confidence_level(level), math.inf) * error
    label = [deparse(tree) if func is None else str(func)]
    bounds = interval_table(estimate + np.array([[-margin, margin]]), label, level)
    row = {"Estimate": estimate, "SE": error, **bounds.iloc[0].to_dict()}
    if rhs is not None:
        with np.errstate(all="ignore"):
            z = (estimate - number("rhs", rhs)) / error
        row |= {"Hypothesis": rhs, "z value": z, "Pr(>|z|)": two_sided_p(z, math.inf)}
    return estimate_table(np.array([list(row.values())]), label, list(row))


def _positions(fit: HasCovariance, given: Sequence[str] | None) -> dict[str, int]:
    size = len(fit.estimates)
    names = fit.parameter_names if given is None else given
    if np.shape(names) != (size,) or not all(isinstance(name, str) for name in names):
        raise RStyleError(f"parameterNames= must be {size} names, one for each coefficient.")
    positions = {_INTERCEPT.sub("Intercept", n.replace("`", "")): j for j, n in enumerate(names)}
    if len(positions) < size:
        raise RStyleError("Two coefficients share a name. Tell them apart with parameterNames=.")
    return positions
