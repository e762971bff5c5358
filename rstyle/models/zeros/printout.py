"""pscl's layouts of a two-part fit and of its summary."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.settings import current
from rstyle.inference.coefficients.summary import Summary
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix
from rstyle.labelled.components import Components
from rstyle.models.zeros.likelihood import COUNT, PARTS
from rstyle.printing import numbers
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.models import model_digits, quartile_lines, statistic
from rstyle.printing.pvalues import PLAIN_LEGEND
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.zeros.fit import TwoPartFit


def _heading(fit: "TwoPartFit", part: int) -> str:
    dist, link = fit.likelihood.dists[part], fit.likelihood.link
    qualifier = fit.qualifier if part == COUNT else "censored "
    law = f"{dist} with {link}" if dist == "binomial" else f"{qualifier}{dist} with log"
    return f"{fit.titles[part]} coefficients ({law} link):"


def _thetas(fit: "TwoPartFit", digits: int) -> dict[str, str]:
    thetas = zip(fit.likelihood.parts_with_theta, np.exp(fit.estimates[fit.spans[-1]]), strict=True)
    return {part: numbers.as_character(numbers.round(theta, digits)) for part, theta in thetas}


def fit_lines(fit: "TwoPartFit") -> list[str]:
    digits = model_digits()
    lines, thetas = ["", "Call:", *fit.call.console_lines(0.85), ""], _thetas(fit, digits)
    for part, layout in enumerate(fit.layouts):
        cells = numbers.format_numbers(fit.estimates[fit.spans[part]], digits)
        lines += [
            _heading(fit, part),
            *(named_vector(cells, layout.names, gap=2) or ["character(0)"]),
        ]
        lines += [f"Theta = {thetas[PARTS[part]]} ", ""] if PARTS[part] in thetas else [""]
    return lines


@dataclass(frozen=True, eq=False, repr=False)
class TwoPartSummary(Summary):
    _fit: "TwoPartFit"
    _quartiles: list[float] | None
    theta: Any
    loglik: float
    df_residual: int

    def _rows(self, part: str) -> tuple[Ints, list[str]]:
        """A part's place in the table, and its labels there."""
        names = self.coefficient_table.names
        rows = np.flatnonzero([name.startswith(f"{part}_") for name in names])
        return rows, [names[j].removeprefix(f"{part}_") for j in rows]

    def _table(self, part: str) -> pd.DataFrame:
        table, (rows, labels) = self.coefficient_table, self._rows(part)
        return matrix(table.values[rows], labels, table.columns)

    @property
    def coefficients(self) -> Any:
        return Components(**{part: self._table(part) for part in PARTS})

    def lines(self) -> list[str]:
        digits, fit, table = model_digits(self._digits), self._fit, self.coefficient_table
        has_stars = (
            current().show_signif_stars if self._signif_stars is None else self._signif_stars
        )
        lines = ["", "Call:", *self.call.console_lines(0.85), ""]
        if self._quartiles:
            lines += ["Pearson residuals:", *quartile_lines(self._quartiles, digits), ""]
        for part, name in enumerate(PARTS):
            rows, labels = self._rows(name)
            body = coefficient_table(
                table.values[rows],
                labels,
                table.columns,
                digits=digits,
                signif_stars=has_stars,
                signif_legend=False,
            )
            lines += [_heading(fit, part), *body, *[""] * (part == COUNT and not fit.qualifier)]
        if has_stars and (table.values[:, 3] < 0.1).any():
            lines += ["---", f"{PLAIN_LEGEND} "]
        lines += [*note_lines(table.covariance_note), ""]
        if (thetas := _thetas(fit, digits)) and fit.qualifier:
            lines.append("Theta: " + ", ".join(f"{part} = {x}" for part, x in thetas.items()))
        elif thetas:
            lines.append(f"Theta = {thetas['count']} ")
        return [
            *lines,
            f"Number of iterations in Newton optimization: {fit.iter} ",
            f"Log-likelihood: {statistic(self.loglik, digits)} on {fit.rank} Df",
            *self._correlation_lines(digits),
        ]


def summarise(
    fit: "TwoPartFit",
    correlation: bool = False,
    *,
    vcov: Any = None,
    digits: int | None = None,
    signif_stars: bool | None = None,
) -> TwoPartSummary:
    return TwoPartSummary.of(
        fit,
        covariance_for(fit, vcov),
        correlation,
        digits,
        signif_stars,
        _fit=fit,
        _quartiles=fit.frame.quartiles(fit.pearson_residuals),
        theta=fit.theta,
        loglik=fit.loglik,
        df_residual=fit.df_residual,
    )
