"""A smoothing spline: its values and derivatives, and R's printout."""

from functools import cached_property
from typing import Any

import numpy as np

from rstyle.core.arguments import choice, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.design.source import is_frame
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import unlabelled
from rstyle.models.smooth.base import Drawn, Smooth
from rstyle.printing.numbers import format_number


class SplineValues(Components, Drawn):
    def points(self) -> tuple[Floats, Floats]:
        return self.x, self.y


class SplineFit(Smooth):
    knots: Floats  # from 0 to 1, with each end four times
    spline_coefficients: Floats
    leverages: Floats  # of the rows, where `lev` has those of the distinct x
    is_leave_one_out: bool

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import BSpline, PPoly

        return PPoly.from_spline(BSpline.construct_fast(self.knots, self.spline_coefficients, 3))

    def at(self, x: Floats, deriv: int = 0) -> Floats:
        """Beyond the data it goes on as a line."""
        low, high = np.asarray(self.found["x"])[[0, -1]]
        scaled = (x[0] - low) / (high - low)
        within = scaled.clip(0, 1)
        values, outside = self._spline(within, deriv), np.flatnonzero(scaled != within)
        beyond = (scaled - within)[outside]
        if deriv == 0:
            values[outside] += self._spline(within[outside], 1) * beyond
        elif deriv > 1:
            values[outside] = np.where(np.isnan(beyond), np.nan, 0)
        return values / (high - low) ** deriv

    @verb_method
    def predict(
        self,
        x: Any = None,
        deriv: int = 0,
        *,
        newdata: Any = None,
        type: str | None = None,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
        vcov: None = None,
    ) -> Any:
        """The curve or a derivative, as R's list of `x` and `y`: by default at the distinct x.

        A table, or type="response", gives one value for each row, as other fits do.
        """
        if se_fit or interval != "none" or level != 0.95 or vcov is not None:
            raise RStyleError("A smoothing spline has no standard errors. loess() has them.")
        if x is not None and newdata is not None:
            raise RStyleError("x= and newdata= are the same argument. Give one of them.")
        x, deriv = newdata if x is None else x, whole_number("deriv", deriv, 0, 3)
        if is_frame(x) or (type is not None and choice("type", type, ("response",))):
            return self.evaluated(lambda points: self.at(points, deriv), x)
        points = np.array([self.found["x"]]) if x is None else self.bare_points(x)
        return SplineValues(x=unlabelled(points[0]), y=unlabelled(self.at(points, deriv)))

    @verb_method
    def hatvalues(self) -> Any:
        """Each row's leverage. They add up to `df`."""
        return self.frame.labelled(self.leverages.copy())

    @verb_method
    def summary(self) -> "SplineFit":
        """The printout says all there is."""
        return self

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        names = "df", "lambda_", "cv_crit", "pen_crit", "crit", "spar"
        return {name.rstrip("_"): self.found[name] for name in names}

    def lines(self) -> list[str]:
        shown = {name: format_number(value) for name, value in self.statistics().items()}
        steps = f" ({n} iterations)" if (n := self.found["iterations"]) else ""
        return [
            "Call:",
            *self.call.lines(),
            "",
            f"Smoothing Parameter  spar= {shown['spar']}  lambda= {shown['lambda']}{steps}",
            f"Equivalent Degrees of Freedom (Df): {shown['df']}",
            f"Penalized Criterion ({'weighted ' * self.frame.is_weighted}RSS): {shown['pen_crit']}",
            f"{'PRESS(l.o.o. CV)' if self.is_leave_one_out else 'GCV'}: {shown['cv_crit']}",
        ]
