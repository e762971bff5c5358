"""AER's layouts of a tobit fit and of its summary."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.settings import current
from rstyle.design.block import Block
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import vector
from rstyle.models.censored.likelihood import DISTS, Censored
from rstyle.numerics.significance import chisq_p
from rstyle.printing.models import coefficients_heading, model_digits, omitted_note, statistic
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.censored.fit import CensoredFit

_KINDS = ("Total", "Left-censored", "Uncensored", "Right-censored")


def _scale_line(fit: "CensoredFit", digits: int) -> str:
    label = "Scale fixed at" if fit.likelihood.scale else "Scale:"
    return f"{label} {format_number(fit.scale, digits)} "


def fit_lines(fit: "CensoredFit") -> list[str]:
    digits, estimates = model_digits(), fit.coef()
    cells = format_numbers(estimates.to_numpy(), digits)
    return [
        *("", "Call:", *fit.call.lines(), ""),
        coefficients_heading(int(estimates.isna().sum())),
        *(named_vector(cells, fit.layout.names, gap=2) or ["character(0)"]),
        *("", _scale_line(fit, digits), ""),
    ]


@dataclass(frozen=True, eq=False, repr=False)
class CensoredSummary(Summary):
    _fit: "CensoredFit"
    _wald_df: int
    n: pd.Series
    scale: float
    wald: float  # that all the slopes are 0

    def lines(self) -> list[str]:
        digits, fit = model_digits(self._digits), self._fit
        lines = [
            *("", "Call:", *self.call.lines(), ""),
            "Observations:" + "".join(note[1:] for note in omitted_note(self._omitted)),
            *(*self.n.lines(), ""),
            *self.coefficient_table.lines(digits, self._signif_stars),
            *("", _scale_line(fit, digits), ""),
            f"{DISTS[fit.dist].title} distribution",
            f"Number of Newton-Raphson Iterations: {fit.iter} ",
            f"Log-likelihood: {statistic(fit.log_likelihood(), digits)} on {fit.rank} Df",
        ]
        if self._wald_df:
            p = chisq_p(np.array([self.wald]), np.array([self._wald_df]))
            shown = format_pvalues(p, max(1, current().digits - 2))[0]
            wald = statistic(self.wald, digits)
            lines.append(f"Wald-statistic: {wald} on {self._wald_df} Df, p-value: {shown} ")
        return [*lines, *self._correlation_lines(digits), ""]


def _kinds(likelihood: Censored, block: Block) -> Ints:
    counted = block.y[block.or_ones(block.weights) > 0]
    return np.bincount((1 - likelihood.sides(counted)).astype(np.intp), minlength=3)


def summarise(
    fit: "CensoredFit",
    correlation: bool = False,
    *,
    vcov: Any = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> CensoredSummary:
    covariance, kinds = covariance_for(fit, vcov), fit.frame.total(partial(_kinds, fit.likelihood))
    is_slope = fit.is_slope[covariance.kept]
    wald, df = covariance.wald(fit.estimates, is_slope), int(is_slope.sum())
    own = {"n": vector(np.append(kinds.sum(), kinds), _KINDS), "scale": fit.scale, "wald": wald}
    return CensoredSummary.of(
        fit, covariance, correlation, digits, signif_stars, _fit=fit, _wald_df=df, **own
    )
