"""`density`: a kernel estimate, and its curve."""

import functools
import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.describe import describe_frame
from rstyle.core.arguments import choice, flag, number, public, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import verb_method
from rstyle.graphics.canvas import Axes
from rstyle.graphics.curves import SampleCurve, finish_curves
from rstyle.graphics.marks import draw
from rstyle.graphics.variables import one_variable
from rstyle.labelled.matching import on_shared_rows
from rstyle.labelled.tidy import plain
from rstyle.numerics import kernel_density
from rstyle.numerics.kernel_density import KERNELS
from rstyle.rlang.arguments import as_numbers, name_of
from rstyle.rlang.conversion import label_of
from rstyle.rlang.syntax.deparse import deparse, deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword

MAX_GRID_POINTS = 10_000_000
_LEAST_GRID_POINTS = 512
_RULES: dict[str, Callable[[Floats], float]] = {
    "nrd0": kernel_density.silverman,
    "nrd": kernel_density.scott,
    "ucv": functools.partial(kernel_density.cross_validated, biased=False),
    "bcv": functools.partial(kernel_density.cross_validated, biased=True),
    "SJ": kernel_density.sheather_jones,
    "SJ-ste": kernel_density.sheather_jones,
    "SJ-dpi": functools.partial(kernel_density.sheather_jones, solved=False),
}


@dataclass(frozen=True, eq=False, repr=False)
class Density(SampleCurve):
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
        return ax if add else finish_curves(ax, look, [name for name, _ in curves], looks, rules)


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
