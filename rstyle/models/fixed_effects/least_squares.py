"""Least squares within groups."""

import math
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.memory_frame import MemoryFrame
from rstyle.families.family import Family
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.capabilities import Dispersed
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.models.fixed_effects.fit import AbsorbedFit
from rstyle.models.fixed_effects.frames import absorbed, absorption_of
from rstyle.models.fixed_effects.options import FixestFitter
from rstyle.models.fixed_effects.within import Within
from rstyle.numerics.least_squares import column_norms


class WithinFit(AbsorbedFit, AdditiveErrors, Dispersed):
    title = "OLS"
    reported: ClassVar[tuple[str, ...]] = ("response", "nobs", "r_squared", "within_r_squared")

    family: Family = GAUSSIAN
    rss: float
    within_squares: float  # of the swept response

    @property
    def residual_deviance(self) -> float:
        return self.rss

    @property
    def unadjusted_dispersion(self) -> float:
        return self.rss / max(len(self.frame) - 1, 1)

    def test_df(self, df: float) -> float:
        return df

    def log_likelihood(self) -> float:
        """As fixest has it, of the unweighted residuals."""
        n, rss = len(self.frame), self.rss
        if self.frame.is_weighted:
            rss = self.frame.total(lambda block: np.square(self.response_residuals(block)).sum())
        return -n / 2 * (math.log(2 * math.pi * rss / n) + 1) if rss else math.inf

    @property
    def unexplained(self) -> float:
        """The squares that R squared is about."""
        return self.rss

    @cached_property
    def _measures(self) -> dict[str, float]:
        frame, weights = self.frame, self.frame.outcome.weights
        y = frame.outcome.y if frame.offset is None else frame.outcome.y - frame.offset
        n, mass = len(y), len(y) if weights is None else float(weights.sum())
        total = np.average(np.square(y - np.average(y, weights=weights)), weights=weights) * mass
        constant = bool(self.effects) or self.layout.terms.intercept
        df = self.df_residual if self.df_residual > 0 else math.nan
        with np.errstate(all="ignore"):
            left, left_within = self.unexplained / np.array([total, self.within_squares])
        found = {"rmse": math.sqrt(self.rss / mass), "r2": 1 - left}
        found["ar2"] = 1 - left * (n - constant) / df
        if self.effects and self.rank:
            found["wr2"] = 1 - left_within
            found["war2"] = 1 - left_within * (n - self.counted_effects) / df
        return found

    def measures(self) -> dict[str, float]:
        return self._measures

    @property
    def printed_measures(self) -> list[str]:
        return ["rmse", "ar2", "wr2"] if self.parameters > self.layout.terms.intercept else ["rmse"]

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        found = self.measures()
        own = {"r_squared": found["r2"], "adj_r_squared": found["ar2"]}
        if "wr2" in found:
            own["within_r_squared"] = found["wr2"]
        return own | {"sigma": self.sigma()} | super().statistics(vcov)

    def description(self) -> dict[str, Any]:
        return super().description() | {"rmse": self.measures()["rmse"], "estimator": self.title}

    @verb_method
    def sigma(self) -> float:
        return math.sqrt(self.rss / self.df_residual) if self.df_residual > 0 else math.nan


def least_squares(options: FixestFitter, frame: MemoryFrame) -> dict[str, Any]:
    within, free = swept(options, frame, lambda block: block.beside(block.y, block.layout))
    solution = within.solved()
    return within_fields(frame, within, free, solution, solution.rss) | {"ordinary": solution}


def swept(options: FixestFitter, frame: MemoryFrame, columns: Any) -> tuple[Within, int]:
    absorption = absorption_of(frame, frame.outcome.weights, options.fixef_iter)
    return Within.of(frame, absorption, columns), absorption.rank()


def within_fields(
    frame: MemoryFrame, within: Within, free: int, solution: Any, rss: float
) -> dict[str, Any]:
    width, df = len(solution.coefficients), len(frame) - solution.rank - free
    left = float(column_norms(within.triangle[:, -1]))
    if width and left <= within.effects.limits()[-1] and absorbed(frame):
        raise RStyleError(
            "The response has no variation within the groups of the fixed effects, so nothing is "
            "left to explain. Absorb other effects."
        )
    return {
        "frame": frame,
        "estimates": solution.coefficients,
        "solution": solution,
        "projections": [each[:, :width].copy() for each in within.effects.by_factor],
        "effects": within.fixed_effects(solution.coefficients),
        "free_effects": free,
        "rss": rss,
        "within_squares": left * left,
        "dispersion": rss / df if df > 0 else math.nan,
    }
