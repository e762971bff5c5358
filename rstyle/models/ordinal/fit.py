"""A fit to ordered categories. As in MASS, its coefficients are the slopes alone."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats, plus_offset
from rstyle.core.verbs import verb_method
from rstyle.design.block import Predictor
from rstyle.design.categories import category_totals
from rstyle.fit.base import component
from rstyle.fit.categorical import Categorical
from rstyle.fit.maximum_likelihood import MaximumLikelihood
from rstyle.inference.coefficients.confint import Parm
from rstyle.inference.means.modes import HasModes
from rstyle.labelled import vector
from rstyle.labelled.tidy import exponentiated, plain, wanted_level
from rstyle.models.ordinal.means import modes
from rstyle.models.ordinal.summary import closing_lines, summarise
from rstyle.numerics.latent import FAR, METHODS
from rstyle.report.tidy import coefficient_columns


class OrdinalFit(MaximumLikelihood, Categorical, HasModes):
    lists_aliased = False
    plural = "ordinal regression models"
    reported = ("response", "link", "nobs", "pseudo_r_squared", "logLik", "AIC")

    summary = verb_method(summarise)
    modes = modes

    @property
    def slope_count(self) -> int:
        """With the aliased ones."""
        return len(self.layout.names) - 1

    @np.errstate(all="ignore")
    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        beta, zeta = np.hsplit(draws, [self.slope_count])
        eta = plus_offset(beta @ x[:, 1:].T, offset)
        eta = eta.clip(-FAR / 2, FAR / 2)
        far = np.full((len(draws), 1), FAR)
        ends = np.hstack([-far, zeta, far])[:, None] - eta[..., None]
        probabilities = np.exp(METHODS[self.method].log_between(ends[..., :-1], ends[..., 1:]))
        probabilities[(np.diff(zeta) < 0).any(axis=1)] = np.nan
        return probabilities

    def perturbed(self, errors: Floats) -> Floats:
        """The gaps between thresholds move on the log scale, so that they stay in order.

        They are laid out from the threshold nearest the median. From the first, the skew of a rare
        lowest level's wide gap would pass to all the others, however well those are known.
        """
        draws, size = super().perturbed(errors), self.slope_count
        gaps = np.diff(self.estimates[size:])
        drawn_gaps = gaps * np.exp(np.diff(errors[:, size:]) / gaps)
        below = category_totals(self.frame).cumsum()
        middle = abs(below[:-1] - below[-1] / 2).argmin()
        for k in range(middle, len(gaps)):
            draws[:, size + k + 1] = draws[:, size + k] + drawn_gaps[:, k]
        for k in reversed(range(middle)):
            draws[:, size + k] = draws[:, size + k + 1] - drawn_gaps[:, k]
        return draws

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return type(self), self.method, self.frame.design.categories

    def description(self) -> dict[str, Any]:
        return super().description() | {"link": self.method}

    def lines(self) -> list[str]:
        slopes = self.coef()
        return [
            *("Call:", *self.call.lines(), ""),
            *(["Coefficients:", *slopes.lines()] if len(slopes) else ["No coefficients"]),
            *("", "Intercepts:", *self.zeta.lines()),
            *closing_lines(self),
        ]

    @verb_method
    def coef(self, complete: bool = False) -> Any:
        size = self.slope_count
        slopes = vector(self.estimates[:size].copy(), self.parameter_names[:size])
        return slopes if complete else slopes.dropna()

    def chosen(self, parm: Parm) -> list[int]:
        """The slopes, unless `parm` says otherwise. Its positions skip those that are aliased."""
        kept = self.covariance.kept
        if parm is None:
            return kept[kept < self.slope_count].tolist()
        return kept[positions_among("parm", parm, self.kept_names)].tolist()

    @verb_method
    def tidy(
        self,
        conf_int: bool = False,
        conf_level: float = 0.95,
        exponentiate: bool = False,
        *,
        vcov: Any = None,
        p_values: bool = False,
    ) -> pd.DataFrame:
        level, slopes = wanted_level(conf_int, conf_level), self.chosen(None)
        columns, _ = coefficient_columns("tidy", self, level, vcov, slopes)
        is_slope = self.parameter_columns >= 0
        for name in columns.keys() & {"conf_low", "conf_high"}:
            columns[name] = np.where(is_slope, columns[name], np.nan)
        if not p_values:
            del columns["p_value"]
        columns["coef_type"] = np.where(is_slope, "coefficient", "scale")
        columns = exponentiated(columns) if exponentiate else columns
        return plain({k: np.asarray(each)[self.covariance.kept] for k, each in columns.items()})

    @component
    def zeta(self) -> Any:
        size = self.slope_count
        return vector(self.estimates[size:].copy(), self.parameter_names[size:])

    @component
    def method(self) -> str:
        return vars(self.problem.likelihood)["method"]

    @component
    def lp(self) -> Any:
        eta = Predictor(np.append(0.0, self.estimates[: self.slope_count]))
        return self.frame.per_row(eta, padded=False)
