"""The six diagnostic panels of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import Axes
from rstyle.graphics.colours import GREY
from rstyle.graphics.look import name_ticks, number_ticks
from rstyle.graphics.qq import expected_quantiles, quartile_line
from rstyle.inference.influence.deletion import Deletion, by_block
from rstyle.numerics.plot_statistics import round_breaks
from rstyle.rlang.values import Factor

_DOTTED: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 0.9, "zorder": 1}
_DASHED: dict[str, Any] = _DOTTED | {"linestyle": "--", "linewidth": 0.8}
_NOTE: dict[str, Any] = {"color": "0.4", "size": 7.5, "textcoords": "offset points"}


class Chart(NamedTuple):
    caption: str
    xlab: str
    ylab: str
    x: Floats
    y: Floats
    extremity: Floats  # the largest are named
    guides: Callable[[Axes], object] = lambda ax: None
    smoothed: bool = True
    type: str = "p"


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """The measures of the rows that count, and a method for each panel."""

    fit: Fit
    is_additive: bool  # if not, residuals are Pearson's or the deviance's
    qqline: bool
    cook_levels: Sequence[float]
    rows: Any  # positions among the fitted rows
    eta: Floats
    residuals: Floats
    deviance: Floats  # standardized
    pearson: Floats  # standardized
    hat: Floats
    cook: Floats

    @classmethod
    def of(cls, fit: WorkingProblem, qqline: bool, cook_levels: Sequence[float]) -> "Diagnostics":
        if not fit.rank or not fit.dispersion > 0 or not fit.df_residual:
            raise RStyleError(
                "plot() needs a fit that has coefficients, and does not fit every row exactly."
            )

        frame, is_additive = fit.frame.in_memory("plot()"), isinstance(fit, AdditiveErrors)

        def measures(rows: Deletion) -> Floats:
            plain = fit.response_residuals(rows.block) if is_additive else rows.pearson
            scaled = map(rows.standardized, (rows.deviance, rows.pearson))
            return np.array(
                [fit.eta(rows.block), plain, *scaled, rows.hat, rows.cooks_distance()]
            ).T

        counted = np.arange(len(frame))[frame.counted]
        table = frame.collect(by_block(fit, measures))[counted]
        return cls(fit, is_additive, qqline, cook_levels, counted, *table.T)

    def _name(self, linear: str, generalized: str) -> str:
        return linear if self.is_additive else generalized

    @property
    def _fitted(self) -> str:
        return self._name("Fitted values", "Predicted values")

    @property
    def _standardized(self) -> str:
        return self._name("Standardized residuals", "Std. Pearson resid.")

    def against_fitted(self) -> Chart:
        ylab, y = self._name("Residuals", "Pearson Residuals"), self.residuals
        return Chart("Residuals vs Fitted", self._fitted, ylab, self.eta, y, y, _zero)

    def quantiles(self) -> Chart:
        y = self.deviance if self.is_additive else np.abs(self.deviance)
        quantile = ndtri if self.is_additive else lambda p: ndtri((1 + p) / 2)

        def guides(ax: Axes) -> None:
            if self.qqline:
                draw_straight(ax, *quartile_line(y, quantile), **_DASHED)

        ylab = self._name("Standardized residuals", "|Std. Deviance resid.|")
        x = expected_quantiles(y, quantile)
        return Chart("Q-Q Residuals", "Theoretical Quantiles", ylab, x, y, y, guides, False)

    def spread(self) -> Chart:
        y, ylab = np.sqrt(np.abs(self.pearson)), f"√|{self._standardized}|"
        return Chart("Scale-Location", self._fitted, ylab, self.eta, y, y, _zero)

    def distances(self) -> Chart:
        x, name = np.arange(1.0, len(self.cook) + 1), "Cook's distance"
        return Chart(name, "Obs. number", name, x, self.cook, self.cook, smoothed=False, type="h")

    def against_leverage(self) -> Chart:
        if np.ptp(self.hat) < 1e-10 * self.hat.mean():
            return self._against_levels()
        x, y = np.where(self.hat < 1, self.hat, np.nan), self.pearson
        caption = "Residuals vs Leverage"
        return Chart(caption, "Leverage", self._standardized, x, y, self.cook, self._contours)

    def _contours(self, ax: Axes) -> None:
        """Cook's distance is r² h / (p (1 - h))."""
        _zero(ax)
        right, (bottom, top) = ax.get_xlim()[1], ax.get_ylim()
        ax.set(xlim=ax.get_xlim(), ylim=(bottom, top))
        hat = np.linspace(0, min(right, 0.999), 201)[1:]
        for level in self.cook_levels:
            for sign in (1, -1):
                r = sign * np.sqrt(level * self.fit.rank * (1 - hat) / hat)
                ax.plot(hat, r, **_DASHED)
                if bottom < r[-1] < top:
                    ax.annotate(f"{level:g}", (hat[-1], r[-1]), (2, 0), va="center", **_NOTE)
        if len(self.cook_levels):
            ax.annotate("- - Cook's distance", (0, 0), (6, 4), xycoords="axes fraction", **_NOTE)

    def _against_levels(self) -> Chart:
        """In a balanced design every leverage is the same, so the cells take its place."""
        frame = self.fit.frame.in_memory("plot()")
        terms = frame.design.terms
        named = {
            terms.column_name(v): value
            for v in terms.predictors
            if isinstance(value := frame.variables[v], Factor)
        }
        factors = list(named.values())
        x, width = np.zeros(len(self.rows)), 1.0
        for i, factor in enumerate(factors):
            width /= len(factor.levels) + 0.5 if i else 1
            x += width * (factor.values[self.rows] - (len(factor.levels) - 1) / 2)

        def guides(ax: Axes) -> None:
            _zero(ax)
            levels = factors[0].levels if factors else ("",)
            name_ticks(ax, "x", np.arange(len(levels)) - (len(levels) - 1) / 2, levels)
            ax.set_xlim(-len(levels) / 2, len(levels) / 2)

        caption = "Constant Leverage:\nResiduals vs Factor Levels"
        xlab = "\n".join([*list(named)[:1], "Factor Level Combinations"])
        return Chart(caption, xlab, self._standardized, x, self.pearson, self.cook, guides)

    def distance_against_leverage(self) -> Chart:
        odds = self.hat / np.where(self.hat < 1, 1 - self.hat, np.nan)
        caption = "Cook's dist vs Leverage h/(1 − h)"
        return Chart(
            caption, "Leverage h", "Cook's distance", odds, self.cook, self.cook, self._rays
        )

    def _rays(self, ax: Axes) -> None:
        """Rows with the same standardized residual lie on a line through the origin."""
        _zero(ax)
        right, top = ax.get_xlim()[1], ax.get_ylim()[1]
        ticks = round_breaks(0, right / (1 + right), 4)
        ticks = ticks[ticks < right / (1 + right)]
        number_ticks(ax, ticks / (1 - ticks), ticks)
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
        named = np.array([np.inf, np.inf])  # where the last number stands, in points
        for r in round_breaks(0, np.nan_to_num(np.abs(self.pearson)).max(), 4)[1:]:
            slope = r**2 / self.fit.rank
            end = min(right, 0.95 * top / slope)
            ax.plot([0, end], [0, slope * end], **_DASHED)
            spot = ax.transData.transform((end, slope * end)) * 72 / ax.figure.dpi
            if (np.abs(spot - named) > (6 * len(f"{r:g}") + 4, 9)).any():
                ax.annotate(f"{r:g}", (end, slope * end), (1, 1), annotation_clip=False, **_NOTE)
                named = spot


def _zero(ax: Axes) -> None:
    ax.axhline(0, **_DOTTED)
    ax.autoscale_view()
