"""`density` and `ecdf`: a sample's distribution as a curve."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.describe import describe_column, describe_frame
from rstyle.classical.description import ColumnSummary, NumberFacts, column_summary
from rstyle.core.arguments import choice, flag, number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, warn
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.colours import colours
from rstyle.graphics.curves import Curve
from rstyle.graphics.look import AS_TEXT, FRAME, MARKS, Look, finish, read_look, recycled
from rstyle.graphics.marks import draw, line_styles
from rstyle.labelled.classes import Printed
from rstyle.labelled.matching import on_shared_rows
from rstyle.labelled.tidy import plain
from rstyle.numerics import kernel_density
from rstyle.numerics.kernel_density import KERNELS
from rstyle.rlang.arguments import as_numbers, name_of
from rstyle.rlang.conversion import label_of
from rstyle.rlang.library.exporting import printed_like
from rstyle.rlang.syntax.deparse import deparse, deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword

MAX_GRID_POINTS = 10_000_000
_LEAST_GRID_POINTS = 512
_MOST_DOTS = 1000  # as in R, an ECDF with more steps has no dots on them
_RULES: dict[str, Callable[[Floats], float]] = {
    "nrd0": kernel_density.silverman,
    "nrd": kernel_density.scott,
    "ucv": functools.partial(kernel_density.cross_validated, biased=False),
    "bcv": functools.partial(kernel_density.cross_validated, biased=True),
    "SJ": kernel_density.sheather_jones,
    "SJ-ste": kernel_density.sheather_jones,
    "SJ-dpi": functools.partial(kernel_density.sheather_jones, solved=False),
}


def one_variable(verb: str, x: Any) -> tuple[Floats, str]:
    """The numbers of a vector or of a table of one column, and what a printout calls them."""
    values = as_numbers(x, "x")
    if values.ndim > 1 and values.size != len(values):
        raise RStyleError(f"{verb}() takes one variable, not a table of them: pick a column.")
    return values.ravel(), Caller().name_of(x) or name_of(x, "x")


class _Distribution(Curve, Printed):
    """What `plot` and `lines` draw, alone or with others of its kind."""

    data_name: str

    @property
    def legend(self) -> str:
        return self.data_name

    def _defaults(self, is_alone: bool) -> dict[str, Any]:
        raise NotImplementedError

    @classmethod
    def _frame(
        cls, curves: Sequence[tuple[str, Any]], add: bool, ax: Any, graphics: Mapping[str, Any]
    ) -> tuple[Axes, Look, list[Look]]:
        """The axes, their look, and that of each curve."""
        if not all(isinstance(curve, cls) for _, curve in curves):
            raise RStyleError("plot() draws curves together only if they are of one kind.")
        defaults = curves[0][1]._defaults(len(curves) == 1)
        if len(curves) > 1:
            defaults["col"] = list(range(1, len(curves) + 1))
        verb, allowed = ("lines", MARKS) if add else ("plot", FRAME + MARKS)
        look = read_look(verb, graphics, allowed, **defaults)
        palette, n = colours(look.col), len(curves)
        pens = enumerate(zip(recycled(look.lty, n), recycled(look.lwd, n), strict=True))
        looks = [replace(look, col=palette[[i % len(palette)]], lty=t, lwd=w) for i, (t, w) in pens]
        return last_axes(verb, ax) if add else new_axes(ax), look, looks


def _finished(ax: Axes, look: Look, names: list[str], looks: list[Look], rules: list[int]) -> Axes:
    for height in rules:
        ax.axhline(height, color="0.75", linewidth=0.7, zorder=0)
    if len(names) > 1:
        from matplotlib.lines import Line2D

        keys = [Line2D([], [], **line_styles(each, 1)[0]) for each in looks]
        for text in ax.legend(keys, names, frameon=False).get_texts():
            text.set(**AS_TEXT)
    return finish(ax, look)


@dataclass(frozen=True, eq=False, repr=False)
class Density(_Distribution):
    """The estimate `y` at the points `x`, from `n` values with the bandwidth `bw`."""

    x: Floats
    y: Floats
    bw: float
    n: int
    data_name: str
    _arguments: tuple[Argument, ...]

    @property
    def call(self) -> str:
        return "".join(deparse_lines(Apply("density.default", self._arguments)))

    def lines(self) -> list[str]:
        heading = f"Data: {self.data_name} ({self.n} obs.);\tBandwidth 'bw' = {self.bw:.4g}"
        return [
            "",
            "Call:",
            f"\t{self.call}",
            "",
            heading,
            "",
            *describe_frame(self.tidy()).lines(),
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        return plain({"x": self.x, "y": self.y})

    def _defaults(self, is_alone: bool) -> dict[str, Any]:
        titles = {"main": deparse(Apply("density", self._arguments))}
        titles["xlab"] = f"N = {self.n}   Bandwidth = {self.bw:.4g}"
        return {"type": "l", "ylab": "Density", **(titles if is_alone else {})}

    @classmethod
    def draw_together(
        cls,
        curves: Sequence[tuple[str, "Density"]],
        *,
        add: bool = False,
        zero_line: bool = True,
        ax: Any = None,
        **graphics: Any,
    ) -> Axes:
        ax, look, looks = cls._frame(curves, add, ax, graphics)
        for (_, curve), own in zip(curves, looks, strict=True):
            draw(ax, curve.x, curve.y, own)
        rules = [0] * (flag("zero_line", zero_line) and "y" not in look.log)
        return ax if add else _finished(ax, look, [name for name, _ in curves], looks, rules)


@public
def density(
    x: Any,
    bw: float | str = "nrd0",
    adjust: float = 1,
    kernel: str = "gaussian",
    weights: Any = None,
    *,
    give_Rkern: bool = False,
    subdensity: bool = False,
    warnWbw: bool = True,
    n: int = 512,
    from_: float | None = None,
    to: float | None = None,
    cut: float = 3,
    ext: float = 4,
    na_rm: bool = False,
) -> Any:
    """A kernel estimate of the density, at `n` points `from_` one value `to` another.

    The kernel's standard deviation is `adjust` times `bw`: a number, or the rule "nrd0", "nrd",
    "ucv", "bcv", "SJ" or "SJ-dpi". By default the points reach `cut` bandwidths past the data.

    >>> estimate = density(data("faithful")["eruptions"], bw=0.15)
    >>> round(float(estimate.x[estimate.y.argmax()]), 2)
    4.45
    >>> plot(estimate).get_xlabel()
    'N = 272   Bandwidth = 0.15'
    """
    given = dict(locals())
    shape = KERNELS[choice("kernel", kernel, tuple(KERNELS))]
    if give_Rkern:
        return shape.roughness * math.sqrt(shape.variance)
    values, name = one_variable("density", x)
    if weights is not None:
        shared = on_shared_rows({"x": x, "weights": weights})[1]
        values, weights = (as_numbers(each, key).ravel() for key, each in shared.items())
    values, weights = _complete(values, weights, na_rm, subdensity)
    size = len(values)
    if not (is_finite := np.isfinite(values)).all():  # their mass lies beyond any grid
        values, weights = values[is_finite], None if weights is None else weights[is_finite]
    if len(values) < 1 + isinstance(bw, str):
        raise RStyleError("density() needs two finite values, or one and a number as bw=.")
    if isinstance(bw, str):
        if weights is not None and warnWbw and np.ptp(weights) > 0:
            warn("The bandwidth was chosen without the weights. Give bw= a number to set it.")
        rule = next((rule for rule in _RULES if rule.lower() == bw.lower()), bw)
        bw = _RULES[choice("bw", rule, tuple(_RULES))](values)
    sd = number("adjust", adjust) * number("bw", bw)
    if not 0 < sd < math.inf:
        raise RStyleError(f"The bandwidth must be positive, but it is {sd:g}. Give bw= a number.")
    reach, margin = number("cut", cut) * sd, number("ext", ext, 0) * sd
    low = values.min() - reach if from_ is None else number("from_", from_)
    high = values.max() + reach if to is None else number("to", to)
    if not (low <= high and 0 < (high + margin) - (low - margin) < math.inf):
        raise RStyleError(
            f"The points must run upward over a finite range, not {low:g} to {high:g}."
        )
    n = whole_number("n", n, 1, MAX_GRID_POINTS)
    grid = np.linspace(
        low - margin, high + margin, max(_LEAST_GRID_POINTS, 1 << (n - 1).bit_length())
    )
    heights = kernel_density.on_grid(values, weights, shape, sd, grid)
    points = np.linspace(low, high, n)
    y = np.interp(points, grid, heights) / (size if weights is None else 1)
    return Density(points, y, sd, size, name, _arguments(name, given))


def _complete(
    values: Floats, weights: Floats | None, na_rm: bool, subdensity: bool
) -> tuple[Floats, Floats | None]:
    """Weights that added up to 1 still do."""
    gaps = np.isnan(values)
    if gaps.any() and not na_rm:
        raise RStyleError("x has missing values: pass na_rm=True to leave them out.")
    if weights is None:
        return values[~gaps] if na_rm else values, None
    if len(weights) != len(values):
        raise RStyleError(f"x has {len(values)} values, but weights= has {len(weights)}.")
    kept = weights[~gaps]
    if not (np.isfinite(kept) & (kept >= 0)).all():
        raise RStyleError("weights= must be finite, and none can be negative.")
    if math.isclose(weights.sum(), 1, rel_tol=1.5e-8) and kept.any():
        kept = kept / kept.sum()
    if not subdensity and not math.isclose(kept.sum(), 1, rel_tol=1.5e-8):
        warn(f"The weights add up to {kept.sum():g}, not 1, and so does the area of the density.")
    return values[~gaps], kept


def _arguments(name: str, given: Mapping[str, Any]) -> tuple[Argument, ...]:
    """Those that are not at their defaults, in R's words."""
    texts = {"x": name}
    for key, default in _DEFAULTS.items():
        value = given[key]
        if key == "weights":
            texts |= {} if value is None else {key: name_of(value, key)}
        elif value != default:
            text = f'"{value}"' if isinstance(value, str) else label_of(value)
            texts[key.rstrip("_").replace("_", ".")] = text
    return tuple(Argument(key, Keyword(text)) for key, text in texts.items())


_DEFAULTS = {p.name: p.default for p in list(inspect.signature(density).parameters.values())[1:]}


@dataclass(frozen=True, eq=False, repr=False)
class Ecdf(_Distribution):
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
        return ax if add else _finished(ax, look, [name for name, _ in curves], looks, [0, 1])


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
