"""Results that are drawn as curves, alone or together."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes


class Curve:
    legend: Any  # its name in a legend
    draw_together: ClassVar[Callable[..., Axes]]  # from a list of names and curves


def named_curves(x: Any, more: Sequence[Any] = ()) -> list[tuple[str, Any]]:
    """From curves, or a list or a dict of them. Empty if `x` is something else, such as data."""
    if isinstance(x, Curve):
        if not all(isinstance(curve, type(x)) for curve in more):
            raise RStyleError("plot() of a curve takes other curves, then arguments by name.")
        x = [x, *more]
    elif more or not isinstance(x, list | tuple | dict):
        return []
    curves = list(x.values()) if isinstance(x, dict) else x
    if not all(isinstance(curve, Curve) for curve in curves):
        return []
    names = map(str, x) if isinstance(x, dict) else (curve.legend for curve in curves)
    return list(zip(names, curves, strict=True))
