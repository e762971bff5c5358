"""`intervals`: for the coefficients, and for the parameters of the errors."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from rstyle.core.arguments import choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import verb
from rstyle.inference.extract import sigma
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.models.gls.fit import GlsFit
from rstyle.numerics.significance import critical_value
from rstyle.printing.numbers import format_number

_COLUMNS = ("lower", "est.", "upper")
_SIDES = np.array([-1, 0, 1])


@dataclass(frozen=True, eq=False, repr=False)
class Intervals(Printed):
    level: float
    coef: pd.DataFrame | None = None
    corStruct: pd.DataFrame | None = None
    varStruct: pd.DataFrame | None = None
    sigma: pd.Series | None = None

    def lines(self) -> list[str]:
        lines = [f"Approximate {format_number(100 * self.level)}% confidence intervals"]
        for title, part in (
            ("Coefficients", self.coef),
            ("Correlation structure", self.corStruct),
            ("Variance function", self.varStruct),
            ("Residual standard error", self.sigma),
        ):
            lines += [] if part is None else ["", f" {title}:", *part.lines()]
        return lines


@verb
def intervals(object: GlsFit, level: float = 0.95, which: str = "all") -> Intervals:
    """Intervals for a `gls` fit's parameters: `which` is "all", "coef" or "var-cov".

    Those of the coefficients are t intervals. The others are normal on an unbounded scale.

    >>> intervals(gls("dist ~ speed", data("cars"))).sigma.round(3)
     lower   est.  upper
    12.825 15.380 19.214
    """
    level, parts = confidence_level(level), {}
    which = choice("which", which, ("all", "var-cov", "coef"))
    if which != "var-cov":
        covariance = object.covariance
        margins = covariance.standard_errors(object.rank) * critical_value(level, covariance.df)
        bounds = object.estimates[covariance.kept, None] + np.outer(margins, _SIDES)
        parts["coef"] = matrix(bounds, object.kept_names, _COLUMNS)
    return Intervals(level, **parts, **({} if which == "coef" else _of_errors(object, level)))


def _of_errors(fit: GlsFit, level: float) -> dict[str, Any]:
    errors, optimum, likelihood = fit.errors, fit.optimum, fit.likelihood
    if optimum.covariance is None:
        raise RStyleError(
            f"The likelihood has no peak in {listing(optimum.unsettled)}, so the errors' "
            'parameters have no intervals. For the coefficients alone, pass which="coef".'
        )
    if not errors.names:  # then the interval is exact
        high, low = special.chdtri(likelihood.size, [(1 - level) / 2, (1 + level) / 2])
        ratios: Floats = np.sqrt(likelihood.size / np.array([high, likelihood.size, low]))
        return {"sigma": vector(sigma(fit) * ratios, _COLUMNS)}
    sides = _SIDES * critical_value(level, math.inf)
    spreads = np.sqrt(optimum.covariance.diagonal())
    bounds = np.array([errors.natural(optimum.free + side * spreads) for side in sides]).T
    slopes = likelihood.log_sigma_slopes(optimum.free)
    of_log_sigma = math.sqrt(0.5 / likelihood.size + slopes @ optimum.covariance @ slopes)
    parts = {"corStruct": slice(errors.rho_count), "varStruct": slice(errors.rho_count, None)}
    return {"sigma": vector(sigma(fit) * np.exp(sides * of_log_sigma), _COLUMNS)} | {
        name: matrix(bounds[rows], errors.names[rows], _COLUMNS)
        for name, rows in parts.items()
        if errors.names[rows]
    }
