"""`powerTransform`: the powers of greatest likelihood, with their intervals and tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method, verb_or
from rstyle.design.block import Block
from rstyle.design.rank import rank_of
from rstyle.fit.call import Call
from rstyle.fit.fitter import Fitter
from rstyle.fit.working_problem import WorkingProblem
from rstyle.formulas.formula import Formula
from rstyle.inference.specification.powers import PowerLikelihood, likelihood_of, refuse_offset
from rstyle.labelled import frame, matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.printing.pvalues import format_pvalues
from rstyle.rlang.arguments import as_numbers, name_of, numbers
from rstyle.rlang.tables import as_pandas

_CONVENIENT = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)  # in order of preference


@dataclass(frozen=True, eq=False, repr=False)
class PowerSummary(Printed):
    """`result` has the estimates, and `tests` compares them with logs and with no change."""

    result: pd.DataFrame
    tests: pd.DataFrame

    def lines(self) -> list[str]:
        many = len(self.result) > 1
        title = "Transformations to Multinormality" if many else "Transformation to Normality"
        subjects = [
            "transformation parameters are equal to 0\n (all log transformations)"
            if many
            else "transformation parameter is equal to 0\n (log transformation)",
            "no transformations are needed" if many else "no transformation is needed",
        ]
        lines = [f"bcPower {title} ", *repr(self.result.round(4)).split("\n")]
        for subject, (label, (value, df, _)) in zip(subjects, self.tests.iterrows(), strict=True):
            # One less the lower tail, as car has it: that shows in the digits of a tiny p-value.
            p = format_pvalues([1 - special.chdtr(df, value)], max(1, current().digits - 2))
            row = frame({"LRT": [value], "df": [df], "pval": p}, [str(label)])
            lines += f"\nLikelihood ratio test that {subject}\n{row!r}".split("\n")
        return lines


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransform(Printed):
    """The estimated powers `lambda_`; `roundlam` has a convenient one where the interval allows."""

    lambda_: pd.Series
    roundlam: pd.Series
    invHess: pd.DataFrame
    _ratios: tuple[float, float]  # against powers of 0, and of 1

    def lines(self) -> list[str]:
        title = "Estimated transformation parameter" + "s" * (len(self.lambda_) > 1)
        return [title, *repr(self.lambda_).split("\n")]

    @verb_method
    def coef(self, round: bool = False) -> pd.Series:
        return (self.roundlam if round else self.lambda_).copy()

    @verb_method
    def vcov(self) -> pd.DataFrame:
        return self.invHess.copy()

    @verb_method
    def summary(self) -> PowerSummary:
        powers, margin = self.lambda_.to_numpy(), 1.96 * np.sqrt(np.diag(self.invHess))
        columns = np.column_stack([powers, self.roundlam, powers - margin, powers + margin])
        names = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
        df, ratios = len(powers), np.array(self._ratios)
        tests = {"LRT": ratios, "df": [df, df], "pval": special.chdtrc(df, ratios)}
        labels = [f"LR test, lambda = ({' '.join(null * df)})" for null in "01"]
        return PowerSummary(matrix(columns, self.lambda_.index, names), frame(tests, labels))

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = {"estimate": self.lambda_.to_numpy(), "std_error": np.sqrt(np.diag(self.invHess))}
        return plain({"term": self.lambda_.index.tolist(), **found})


def _estimate(likelihood: PowerLikelihood, names: list[str]) -> PowerTransform:
    zeros = np.zeros(len(names))
    left = likelihood.residuals(zeros)
    sizes = np.linalg.norm(likelihood.logs * likelihood.roots, axis=1, keepdims=True)
    is_constant = (np.ptp(likelihood.logs, axis=1) == 0).any()
    if is_constant or np.linalg.matrix_rank(left / sizes, 1e-10) < len(names):
        raise RStyleError(
            "powerTransform() can't estimate a power for a variable that is constant or that the "
            "others determine, or from so few rows."
        )
    with np.errstate(all="ignore"):
        powers, peak, information = _maximise(likelihood, zeros)
        ratios = 2 * (peak - likelihood(zeros)), 2 * (peak - likelihood(zeros + 1))
    covariance = np.linalg.inv(information)
    convenient = [
        next((near for near in _CONVENIENT if abs(near - power) <= margin), power)
        for power, margin in zip(powers, 1.96 * np.sqrt(covariance.diagonal()), strict=True)
    ]
    found = vector(powers, names), vector(np.array(convenient, float), names)
    return PowerTransform(*found, matrix(covariance, names, names), ratios)


def _maximise(likelihood: PowerLikelihood, powers: Floats) -> tuple[Floats, float, Floats]:
    """Newton's method, turned uphill where the likelihood is not concave."""
    height = likelihood(powers)
    for _ in range(100):
        score, information = likelihood.derivatives(powers)
        if not np.isfinite(information).all():
            break
        bends, axes = np.linalg.eigh(information)
        step = axes @ (score @ axes / np.abs(bends))
        if bends[0] > 0 and score @ step < 1e-13 * likelihood.n:
            return powers + step, height, information
        for _ in range(40):
            if (reached := likelihood(powers + step)) >= height:
                break
            step /= 2
        powers, height = powers + step, reached
    raise RStyleError("powerTransform() found no maximum: the data does not determine a power.")


def _of_variables(
    x: Any, data: Any = None, subset: Any = None, *, family: str = "bcPower"
) -> PowerTransform:
    choice("family", family, ["bcPower"])
    if isinstance(x, str | Formula):
        rows = Call.record(_of_variables, Fitter, x, data=data, subset=subset).bare_frame()
        rows = rows.in_memory("powerTransform()")
        if not rows.design.terms.has_response:
            raise RStyleError('powerTransform() needs a response, as in "y ~ 1".')
        refuse_offset("powerTransform", rows.offset)
        design, response = rank_of(rows), rows.variables[0]
        basis = design.r_inverse.T @ rows.collect(Block.x).T[design.kept]
        y, name = numbers(response, matrix=True), rows.design.terms.column_name(0)
        names = list(getattr(response, "names", ["Y1"]))
    elif data is not None or subset is not None:
        raise RStyleError("data= and subset= go with a formula.")
    else:
        y = as_numbers(x, name := name_of(x, "x"))
        plain_names = [f"Y{j + 1}" for j in range(y.shape[1])] if y.ndim == 2 else [name]
        names = [str(column) for column in getattr(as_pandas(x), "columns", plain_names)]
        y = y.reshape(-1, len(names))
        y = y[~np.isnan(y).any(axis=1)]
        basis = np.full((1, len(y)), max(len(y), 1) ** -0.5)
    if len(y) < len(basis) + len(names) + 1 or np.isinf(y).any():
        raise RStyleError("powerTransform() has too few complete rows, or an infinite value.")
    y = np.ascontiguousarray(y.reshape(len(y), -1).T, dtype=float)
    return _estimate(PowerLikelihood(y, name, basis, np.ones(y.shape[1])), names)


@verb_or(_of_variables)
def powerTransform(fit: WorkingProblem, family: str = "bcPower") -> PowerTransform:
    """The Box-Cox power, by maximum likelihood. Its `summary` has intervals and tests.

    It takes a linear model, a formula and its data, a vector, or a frame, whose columns are made
    jointly normal.

    >>> powerTransform(lm("Volume ~ Girth + Height", data("trees"))).roundlam
      Y1
    0.33
    """
    choice("family", family, ["bcPower"])
    return _estimate(likelihood_of("powerTransform", fit), ["Y1"])
