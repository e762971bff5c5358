"""Results that are drawn as curves, alone or together."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes, last_axes, new_axes
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, MARKS, Look, each_look, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.labelled.classes import Printed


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


class SampleCurve(Curve, Printed):
    """A sample's distribution, which `plot` and `lines` draw alone or with others of its kind."""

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
        looks = each_look(look, len(curves)) if len(curves) > 1 else [look]
        return last_axes(verb, ax) if add else new_axes(ax), look, looks


def finish_curves(
    ax: Axes, look: Look, names: list[str], looks: list[Look], rules: list[int]
) -> Axes:
    for height in rules:
        ax.axhline(height, color="0.75", linewidth=0.7, zorder=0)
    if len(names) > 1:
        from matplotlib.lines import Line2D

        keys = [Line2D([], [], **line_styles(each, 1)[0]) for each in looks]
        add_legend(ax, keys, names)
    return finish(ax, look)
