"""The figure, axes and tick classes. Importing this module loads matplotlib."""

import traceback
import weakref
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator

_once_open: "weakref.WeakSet[Figure]" = weakref.WeakSet()


def figure_of(ax: Axes) -> Any:
    """The whole figure, even where the axes lie in a subfigure."""
    return ax.figure.figure


def current_figure() -> Any:
    return pyplot.gcf() if pyplot.get_fignums() else None


def bring_forward(figure: Any) -> None:
    """Make it pyplot's current figure. A notebook closes figures when a cell ends, so reopen it.

    A figure that pyplot never managed, as in a web server, stays out of pyplot.
    """
    manager = figure.canvas.manager
    if manager and pyplot.fignum_exists(manager.num) and pyplot.figure(manager.num) is figure:
        _once_open.add(figure)
    elif figure in _once_open:
        same: Any = lambda *_, **__: figure  # noqa: E731
        pyplot.figure(FigureClass=same)


class Page(Figure):
    """A figure that a notebook shows once, when the cell ends, even if it is the cell's value."""

    def _ipython_display_(self) -> None:
        modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
        if "IPython.core.displayhook" not in modules:
            raise NotImplementedError  # IPython then displays it as it does any figure
        bring_forward(self)


class Panel(Axes):
    """Axes that a notebook shows as their figure, and not as a line of text."""

    def _ipython_display_(self) -> None:
        bring_forward(figure_of(self))


class SpacedTicks(AutoLocator):
    """Matplotlib leaves room for numbers of about four digits. Longer ones get fewer ticks."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        ticks = super().__call__()
        low, high = sorted(axis.get_view_interval())
        inside = [tick for tick in ticks if low <= tick <= high]
        digits = max(map(len, axis.get_major_formatter().format_ticks(inside)), default=0)
        # The tick space counts labels of three ems, and a digit takes nearly two thirds of one.
        room = max(axis.get_tick_space(), 1) * 3 / (0.64 * digits + 0.6)
        if len(inside) <= max(room, 2):
            return ticks
        fewer = AutoLocator()
        fewer.set_params(nbins=max(int(room), 2))
        return fewer.tick_values(low, high)
