"""`ecdf`: the empirical distribution function, and its steps."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rstyle.classical.describe import describe_column
from rstyle.classical.description import ColumnSummary, NumberFacts, column_summary
from rstyle.core.arguments import flag, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.graphics.canvas import Axes
from rstyle.graphics.curves import SampleCurve, finish_curves
from rstyle.graphics.marks import draw
from rstyle.graphics.variables import one_variable
from rstyle.rlang.arguments import as_numbers
from rstyle.rlang.library.exporting import printed_like

_MOST_DOTS = 1000  # as in R, an ECDF with more steps has no dots on them


@dataclass(frozen=True, eq=False, repr=False)
class Ecdf(SampleCurve):
    """A function: the share of the sample at or below a value. It jumps at its `knots`."""

    _ordered: Floats
    data_name: str

    @functools.cached_property
    def knots(self) -> Floats:
        return self._ordered[np.append(True, self._ordered[1:] != self._ordered[:-1])]

    def __call__(self, v: Any) -> Any:
        at = as_numbers(v, "v")
        order, counts = at.argsort(axis=None), np.empty(at.shape)  # in order, they stay in cache
        counts.put(order, self._ordered.searchsorted(at.take(order), "right"))
        shares = np.where(np.isnan(at), np.nan, counts / len(self._ordered))
        return printed_like(v, shares) if at.ndim else float(shares)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        """The sample, so that `quantile` takes the function as R's does."""
        return np.array(self._ordered, dtype)

    def lines(self) -> list[str]:
        knots, digits = self.knots, max(1, current().digits - 2)
        shown = [*knots[:3], *knots[max(3, len(knots) - 2) :]]
        texts = [f"{knot:.{digits}g}".replace("inf", "Inf").rjust(digits + 1) for knot in shown]
        texts[3:3] = [" ..."] * (len(knots) > 5)
        return ["Empirical CDF ", f"Call: {self._call}", f" x[1:{len(knots)}] = {', '.join(texts)}"]

    @property
    def _call(self) -> str:
        return f"ecdf({self.data_name})"

    @verb_method
    def summary(self) -> ColumnSummary:
        facts = describe_column(self.knots).facts  # type: ignore[union-attr]
        return column_summary(_KnotFacts(facts.names, facts.values, count=len(self.knots)))

    def _defaults(self, is_alone: bool) -> dict[str, Any]:
        main = self._call if is_alone else None
        return {"main": main, "xlab": "x", "ylab": "Fn(x)", "pch": 19, "cex": 0.8}

    @classmethod
    def draw_together(
        cls,
        curves: Sequence[tuple[str, "Ecdf"]],
        *,
        add: bool = False,
        verticals: bool = False,
        do_points: bool | None = None,
        ax: Any = None,
        **graphics: Any,
    ) -> Axes:
        if "type" in graphics:
            raise RStyleError("An ECDF has no type=. It takes verticals= and do_points=.")
        steps = [curve.knots[np.isfinite(curve.knots)] for _, curve in curves]
        if not all(map(len, steps)):
            raise RStyleError("There is nothing to plot: no value is finite.")
        ax, look, looks = cls._frame(curves, add, ax, graphics)
        low, high = min(knots[0] for knots in steps), max(knots[-1] for knots in steps)
        room = 0.08 * (high - low) or 1
        ends = (low / 1.2, high * 1.2) if "x" in look.log else (low - room, high + room)
        ends = ax.get_xlim() if add else ends if look.xlim is None else look.xlim
        for (_, curve), knots, own in zip(curves, steps, looks, strict=True):
            edges = np.concatenate([[min(*ends, knots[0])], knots, [max(*ends, knots[-1])]])
            heights = np.asarray(curve(np.append(-np.inf, knots)))
            x, y = edges.repeat(2)[1:-1], heights.repeat(2)
            if not flag("verticals", verticals) and len(knots) < _MOST_DOTS:
                x, y = (np.insert(each, np.arange(2, len(x), 2), np.nan) for each in (x, y))
            draw(ax, x, y, replace(own, type="l"))
            if len(knots) < _MOST_DOTS if do_points is None else flag("do_points", do_points):
                draw(ax, knots, heights[1:], own)
        return ax if add else finish_curves(ax, look, [name for name, _ in curves], looks, [0, 1])


@dataclass(frozen=True)
class _KnotFacts(NumberFacts):
    count: int = 0

    def lines(self) -> list[str]:
        return [f"Empirical CDF:\t  {self.count} unique values with summary", *super().lines()]


@public
def ecdf(x: Any) -> Ecdf:
    """The empirical distribution function of the values that are not missing.

    >>> below = ecdf([1, 2, 2, 5])
    >>> below(2), below.knots.tolist()
    (0.75, [1.0, 2.0, 5.0])
    """
    values, name = one_variable("ecdf", x)
    ordered = np.sort(values)
    if not (size := ordered.searchsorted(np.nan)):  # NaN sorts last
        raise RStyleError("ecdf() needs at least one value that is not missing.")
    return Ecdf(ordered[:size], name)
