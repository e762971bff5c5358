"""A loess fit: its predictions, its scale, and R's printouts."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, confidence_level, significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, type_name
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.fit.base import component
from rstyle.labelled.components import Components
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.tables import anova_table
from rstyle.labelled.unlabelled import row_result
from rstyle.models.smooth.base import Smooth
from rstyle.models.smooth.loess.deltas import approximate_deltas
from rstyle.models.smooth.loess.surface import Direct
from rstyle.numerics.significance import critical_value, f_p
from rstyle.printing import numbers
from rstyle.printing.models import model_digits


class LoessFit(Smooth):
    plain: Direct  # by least squares, which gives the statistics
    surface: Direct  # the same, unless the family is symmetric
    robust: Floats  # each row's weight for its residual
    divisor: Floats  # of each predictor, to normalize it
    units: Floats  # in which the surface has the predictors
    pars: Components
    is_exact: bool  # in its statistics
    extrapolates: bool = False

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), "robust", "divisor", "pars"]

    def at(self, x: Floats) -> Floats:
        points = x / self.units[:, None]
        values = self.surface.at(points)
        if self.extrapolates and (outside := np.isnan(values)).any():
            values[outside] = Direct.at(self.surface, points[:, outside])
        return values

    def extended(self) -> Self:
        return replace(self, extrapolates=True)

    def mu(self, block: Block) -> Floats:
        is_own = block.arrays is self.frame.arrays
        return self.surface.fitted[block.rows] if is_own else super().mu(block)

    @component
    def n(self) -> int:
        return self.frame.nobs

    @component
    def x(self) -> Any:
        return self.frame.per_row(Block.x, self.layout.names, padded=False)

    @component
    def y(self) -> Any:
        return self.frame.per_row(self.observed, padded=False)

    @component
    def trace_hat(self) -> float:
        return self.plain.traces.hat

    @component
    def enp(self) -> float:
        """The equivalent number of parameters."""
        if self.is_exact:
            return self.plain.traces.enp
        return self.one_delta + 2 * self.trace_hat - self.n

    @component
    def one_delta(self) -> float:
        return self.plain.traces.one_delta if self.is_exact else self._deltas[0]

    @component
    def two_delta(self) -> float:
        return self.plain.two_delta if self.is_exact else self._deltas[1]

    @cached_property
    def _deltas(self) -> list[float]:
        among = self.plain.among
        return approximate_deltas(self.trace_hat, self.n, len(among.x), len(among.columns)).tolist()

    @component
    def s(self) -> float:
        """The residual scale. A curve through every point has none."""
        return math.sqrt(self._rss / self.one_delta) if self.one_delta > 1e-8 else math.nan

    @property
    def _df(self) -> float:
        return math.nan if math.isnan(self.s) else self.one_delta**2 / self.two_delta

    @cached_property
    def _rss(self) -> float:
        """For a robust fit, that of least squares on its pseudovalues."""
        weights, residuals = self.plain.among.weights, self.plain.y - self.surface.fitted
        used = weights > 0
        squares = (weights * residuals**2)[used]
        if self.surface is not self.plain and (limit := 6 * np.median(np.sqrt(squares))):
            slopes = np.sqrt(self.robust[used]) * (1 - 5 * squares / limit**2)  # of the biweight
            pseudovalues = self.surface.fitted + self.robust * residuals / slopes.mean()
            residuals = pseudovalues - self.plain.refitted(pseudovalues, weights).fitted
        return float(weights @ residuals**2)

    @verb_method
    def sigma(self) -> float:
        return self.s

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"span": self.pars.span, "enp": self.enp, "sigma": self.s, "df_residual": self._df}

    @verb_method
    def predict(
        self,
        newdata: Any = None,
        se: bool = False,
        *,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
        type: str | None = None,
        vcov: None = None,
    ) -> Any:
        """The surface at the rows of a table, or at bare values. `se` adds standard errors.

        An interpolated surface is NaN beyond the range of the data.
        """
        choice("type", type or "response", ("response",))
        has_bounds = choice("interval", interval, ("none", "confidence")) != "none"
        if vcov is not None:
            raise RStyleError(f"vcov= needs coefficients. {self.why_not()}")
        if confidence_level(level) != 0.95 and not has_bounds:
            raise RStyleError("level= goes with interval=.")
        values = (
            self.frame.per_row(self.mu) if newdata is None else self.evaluated(self.at, newdata)
        )
        if not (se or se_fit or has_bounds):
            return values
        errors = self.evaluated(self._errors, newdata)
        if has_bounds:
            margin = critical_value(level, self._df) * np.asarray(errors)
            bounds = np.asarray(values)[:, None] + margin[:, None] * [0, -1, 1]
            labels = getattr(values, "index", made_up_labels(len(bounds)))
            values = row_result(bounds, labels, ("fit", "lwr", "upr"))
        if not (se or se_fit):
            return values
        return Components(fit=values, se_fit=errors, residual_scale=self.s, df=self._df)

    def _errors(self, x: Floats) -> Floats:
        return self.s * np.sqrt(self.plain.variances(x / self.units[:, None], self.surface.among))

    def lines(self, digits: int | None = None) -> list[str]:
        scale = "Standard Error" if self.pars.family == "gaussian" else "Scale Estimate"
        s = numbers.signif(self.s, model_digits(digits))
        return [
            "Call:",
            *self.call.lines(),
            "",
            f"Number of Observations: {self.n} ",
            f"Equivalent Number of Parameters: {_two_places(self.enp)} ",
            f"Residual {scale}: {numbers.format_number(s)} ",
        ]

    @verb_method
    def summary(self, *, digits: int | None = None) -> "LoessSummary":
        """The printout, with the trace of the smoother and the settings."""
        names = "call", "n", "enp", "s", "one_delta", "trace_hat", "pars"
        found = LoessSummary(**{name: getattr(self, name) for name in names})
        found._heading = self.lines(significant_digits(digits))
        return found

    @verb_method
    def anova(self, *others: Any) -> pd.DataFrame:
        """Approximate F tests of each fit against the one before, after Cleveland and Devlin."""
        if not others:
            raise RStyleError("anova() compares loess fits, so it needs two or more.")
        for other in others:
            if not isinstance(other, LoessFit):
                raise RStyleError(f"anova() can't compare a loess fit with a {type_name(other)}.")
            if not (self.frame.has_rows_of(other.frame) and self.frame.has_outcome_of(other.frame)):
                raise RStyleError("anova() needs fits to the same rows, response and weights.")
        fits = [self, *others]
        largest = max(fits, key=lambda fit: fit.enp)
        rss, one, two = np.array([(fit._rss, fit.one_delta, fit.two_delta) for fit in fits]).T
        with np.errstate(all="ignore"):
            gain, df, spread = (np.abs(np.diff(each, prepend=np.nan)) for each in (rss, one, two))
            f = gain / df / largest.s**2
            p = f_p(f, df**2 / spread, largest._df)
        calls = [" ".join(map(str.strip, fit.call.lines())) for fit in fits]
        heading = [f"Model {i}: {call}" for i, call in enumerate(calls, 1)]
        heading += ["", f"Analysis of Variance:   denominator df {_two_places(largest._df)}", ""]
        enp = [numbers.round(fit.enp, 2) for fit in fits]
        columns = {"ENP": enp, "RSS": rss, "F-value": f, "Pr(>F)": p}
        return anova_table(columns, [f"[{i + 1},]" for i in range(len(fits))], heading)


class LoessSummary(Components):
    def lines(self) -> list[str]:
        pars = self.pars
        passes = f"\t    iterations = {pars.iterations}" * (pars.family == "symmetric")
        cell = f"\t  cell = {numbers.format_number(pars.cell)}" * (pars.surface == "interpolate")
        return [
            *self._heading,
            f"Trace of smoother matrix: {_two_places(self.trace_hat)}  (exact)",
            "",
            "Control settings:",
            f"  span     :  {numbers.format_number(pars.span)} ",
            f"  degree   :  {pars.degree} ",
            f"  family   :  {pars.family}{passes}",
            f"  surface  :  {pars.surface}{cell}",
            f"  normalize:  {_flags([pars.normalize])}",
            f" parametric:  {_flags(pars.parametric)}",
            f"drop.square:  {_flags(pars.drop_square)} ",
        ]


def _two_places(x: float) -> str:
    return numbers.format_number(numbers.round(x, 2))


def _flags(flags: Any) -> str:
    return " ".join(str(each).upper() for each in flags)
