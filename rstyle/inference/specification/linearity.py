"""Ramsey's test of a model's functional form."""

from typing import Any

import numpy as np

from rstyle.classical.htest import HTest, htest
from rstyle.core.arguments import choice, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_or_other
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.specification.regression import Regression, left_by, regress
from rstyle.numerics.significance import f_p
from rstyle.rlang.values import Coded


@verb_or_other
def resettest(
    fit: WorkingProblem, power: Any = (2, 3), type: str = "fitted", data: Any = None
) -> HTest:
    """Ramsey's RESET test of linearity: whether powers of something add to a linear model.

    type: powers of the "fitted" values, of each numeric "regressor", or of those regressors' first
        principal component, "princomp".

    >>> resettest(lm("dist ~ speed", data("cars"))).statistic
       RESET
    1.555398
    """
    type = choice("type", type, ("fitted", "regressor", "princomp"))
    powers = sorted({whole_number("power", each, 2, 20) for each in np.ravel(power).tolist()})
    model = Regression.of("resettest", fit, data)
    basis = model.basis()
    z = model.fitted()[None] if type == "fitted" else _regressors(model)
    if type == "princomp":
        z = np.linalg.eigh(np.atleast_2d(np.cov(z)))[1][:, -1:].T @ z
    if type == "fitted":
        z = z - z.mean() * model.frame.design.terms.intercept
    elif model.frame.design.terms.intercept and powers == list(range(2, len(powers) + 2)):
        # Centring keeps digits. It changes nothing else where the lower powers are in the model.
        scaled = model.scaled(z)
        is_spanned = np.abs(left_by(basis, scaled)).max(axis=1) < 1e-9 * np.abs(scaled).max(axis=1)
        z = z - (z.mean(axis=1) * is_spanned)[:, None]
    found = regress(model.residuals(), basis, *(model.scaled(_raised(z, k)) for k in powers))
    df1, df2 = found.rank - len(basis), basis.shape[1] - found.rank
    if df1 < 1 or df2 < 1:
        cause = "the powers add nothing to its columns" if df2 else "it has too few rows"
        raise RStyleError(f"resettest() can't test this model: {cause}.")
    value = found.effects @ found.effects / df1 / (found.rss / df2)
    parameter = {"df1": df1, "df2": df2}
    return htest("RESET test", model.name, f_p(value, df1, df2), {"RESET": value}, parameter)


def _raised(z: Floats, power: int) -> Floats:
    """By multiplication, since `pow` is slow on negative numbers."""
    return z if power == 1 else z * _raised(z, power - 1)


def _regressors(model: Regression) -> Floats:
    frame = model.frame
    variables = [frame.variables[v] for v in frame.design.terms.predictors]
    numeric = [each.values.T for each in variables if not isinstance(each, Coded)]
    if not numeric:
        raise RStyleError("resettest() needs a numeric regressor for this type.")
    return np.vstack(numeric, dtype=float)[:, model.rows]
