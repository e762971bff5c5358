"""`acf` and `pacf`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rstyle.core.arguments import choice, number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.graphics.canvas import INK, Axes, last_axes, new_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.curves import Curve
from rstyle.graphics.look import FRAME, MARKS, finish, read_look
from rstyle.graphics.marks import draw
from rstyle.graphics.variables import one_variable
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.numerics import descriptive
from rstyle.numerics.autocorrelation import autocovariances, partial_autocorrelations
from rstyle.printing import numbers
from rstyle.printing.vectors import named_vector

# For each type, the printout's heading and the plot's axis.
_TITLES = {
    "correlation": ("Autocorrelations", "ACF"),
    "covariance": ("Autocovariances", "ACF (cov)"),
    "partial": ("Partial autocorrelations", "Partial ACF"),
}


@dataclass(frozen=True, eq=False, repr=False)
class Correlogram(Curve, Printed):
    """The value of `acf` at each `lag`."""

    acf: Floats
    type: str
    n_used: int
    lag: Floats
    series: str

    def lines(self) -> list[str]:
        values = self.acf.tolist()
        if self.type != "covariance":
            values = [numbers.round(value, 3) for value in values]
        cells = numbers.format_numbers(values, 3)
        lags = numbers.format_numbers(self.lag, 3)
        heading = f"{_TITLES[self.type][0]} of series ‘{self.series}’, by lag"
        return ["", heading, "", *named_vector(cells, lags)]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        return plain({"lag": self.lag, "acf": self.acf})

    @property
    def legend(self) -> str:
        return self.series

    @staticmethod
    def draw_together(
        curves: Sequence[tuple[str, Any]], *, add: bool = False, ax: Any = None, **graphics: Any
    ) -> Axes:
        if not add:
            raise RStyleError("plot() draws one correlogram. Add another to it with lines().")
        look, ax = read_look("lines", graphics, MARKS, type="l"), last_axes("lines", ax)
        for _, curve in curves:
            draw(ax, curve.lag, curve.acf, look)
        return ax

    @verb_method
    def plot(
        self,
        ci: float = 0.95,
        *,
        ci_col: Any = "blue",
        ci_type: str = "white",
        ax: Any = None,
        **graphics: Any,
    ) -> Axes:
        """Spikes, between the bounds for white noise or (Bartlett's) for a moving average."""
        titles = {"main": f"Series  {self.series}", "xlab": "Lag", "ylab": _TITLES[self.type][1]}
        look = read_look("plot", graphics, FRAME + MARKS, type="h", **titles)
        pen: dict[str, Any] = {"color": tuple(colours(ci_col, "ci_col")[0]), "linestyle": "--"}
        bound = ndtri((1 + number("ci", ci, 0, 1)) / 2) / math.sqrt(self.n_used)
        is_widening = choice("ci_type", ci_type, ("white", "ma")) == "ma"
        if is_widening and self.type != "correlation":
            raise RStyleError('ci_type="ma" is for autocorrelations.')
        ax = new_axes(ax)
        draw(ax, self.lag, self.acf, look)
        ax.axhline(0, color=INK, linewidth=0.7)
        ax.locator_params("x", integer=True)
        for side in (bound, -bound) * (ci > 0 and self.type != "covariance"):
            if is_widening:
                widths = np.sqrt(2 * np.cumsum(self.acf[:-1] ** 2) - 1)
                ax.plot(self.lag[1:], side * widths, linewidth=0.9, **pen)
            else:
                ax.axhline(side, linewidth=0.9, **pen)
        return finish(ax, look)


@public
def acf(
    x: Any,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str = "na.fail",
    demean: bool = True,
    **graphics: Any,
) -> Correlogram:
    """A series' autocorrelations, or its "covariance" or "partial" ones, drawn if `plot` is true.

    `lag_max` defaults to 10 log10(n). With `na_action="na.pass"`, a lag uses its complete pairs.

    >>> errors = resid(lm("Employed ~ GNP", data("longley")))
    >>> acf(errors, 3, plot=False).acf.round(3).tolist()
    [1.0, 0.154, -0.329, 0.008]
    """
    kind = choice("type", type, tuple(_TITLES))
    action = choice("na_action", str(na_action).replace("_", "."), ("na.fail", "na.pass"))
    values, name = one_variable("acf", x)
    present = values[np.isfinite(values)]
    if len(present) < len(values) and np.isinf(values).any():
        raise RStyleError("x has infinite values.")
    if len(present) < len(values) and action == "na.fail":
        raise RStyleError('x has missing values. For the complete pairs, pass na_action="na.pass".')
    if len(present) < 2:
        raise RStyleError(f"A series needs at least two values, but x has {len(present)}.")
    if graphics and not plot:
        raise RStyleError(f"{min(graphics)}= is not an argument of acf() with plot=False.")
    first, n = int(kind == "partial"), len(values)
    wanted = math.floor(10 * math.log10(n)) if lag_max is None else lag_max
    last = min(whole_number("lag_max", wanted, first), n - 1)
    found = autocovariances(values - descriptive.mean(present) * (demean or first), last)
    if kind != "covariance":
        if not found[0] > 0:
            raise RStyleError("x is constant, so it has no autocorrelations.")
        found = (found / found[0]).clip(-1, 1)
    found = partial_autocorrelations(found) if first else found
    result = Correlogram(found, kind, n, np.arange(first, last + 1.0) / _frequency(x), name)
    if plot:
        result.plot(**graphics)
    return result


def _frequency(x: Any) -> float:
    """How many values a time series has in each unit of time, in which R counts its lags."""
    times = x.index if isinstance(x, pd.Series) else None
    if times is None or times.dtype.kind != "f":  # whole numbers may only label the rows
        return 1
    step = (times[-1] - times[0]) / (len(times) - 1)
    return round(1 / step, 6) if step > 0 and np.allclose(np.diff(times), step) else 1


@public
def pacf(
    x: Any,
    lag_max: int | None = None,
    plot: bool = True,
    na_action: str = "na.fail",
    **graphics: Any,
) -> Correlogram:
    """A series' partial autocorrelations, from lag 1. The arguments are those of `acf`.

    >>> pacf([1, 3, 2, 5, 4, 6], 2, plot=False).acf.round(3).tolist()
    [0.1, 0.336]
    """
    return acf(x, lag_max, "partial", plot, na_action, **graphics)
