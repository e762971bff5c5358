"""The figure, axes and tick classes. Importing this module loads matplotlib."""

import contextlib
import traceback
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from matplotlib import pyplot, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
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

    measured: dict[Any, Any] | None = None  # by its axes, in the course of one drawing
    _put_off: Any = None  # a layout engine that waits for the drawing

    def savefig(self, fname: Any, **options: Any) -> None:
        """Lay out while drawing, as on a screen. Matplotlib would draw twice, which only
        cropping needs."""
        engine = self.get_layout_engine()
        if engine is None or options.get("bbox_inches") or rcParams["savefig.bbox"]:
            return super().savefig(fname, **options)
        self._layout_engine, self._put_off = None, engine
        try:
            return super().savefig(fname, **options)
        finally:
            self._layout_engine, self._put_off = engine, None

    def draw(self, renderer: Any) -> None:
        with self._measuring():
            if self._put_off and self.axes:
                with contextlib.suppress(ValueError):  # as matplotlib does, in too small a figure
                    self._put_off.execute(self)
            super().draw(renderer)

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Any:
        with self._measuring():
            return super().get_tightbbox(*arguments, **options)

    @contextlib.contextmanager
    def _measuring(self) -> Iterator[None]:
        self.measured = {}
        try:
            yield
        finally:
            self.measured = None

    def _ipython_display_(self) -> None:
        modules = (frame.f_globals.get("__name__") for frame, _ in traceback.walk_stack(None))
        if "IPython.core.displayhook" not in modules:
            raise NotImplementedError  # IPython then displays it as it does any figure
        bring_forward(self)


def _once_in_place(method: Callable[..., Any]) -> Any:
    """Matplotlib places and measures the ticks of an axis some twenty times in one drawing.
    Nothing edits them meanwhile, so the last answer holds until the axis moves."""

    def remembered(axis: Any, *arguments: Any) -> Any:
        measured = getattr(axis.figure, "measured", None)
        if measured is None:
            return method(axis, *arguments)
        place = axis.axes.bbox.get_points().round(6).tolist(), axis.get_view_interval().tolist()
        key, question = (axis, method), (place, arguments)
        if key not in measured or measured[key][0] != question:
            measured[key] = question, method(axis, *arguments)
        return measured[key][1]

    return remembered


class _MeasuredOnce:
    """These two are private in matplotlib. If it drops them, only the saving is lost."""

    @_once_in_place
    def _update_ticks(self) -> Any:
        return super()._update_ticks()  # type: ignore[misc]

    @_once_in_place
    def _get_ticklabel_bboxes(self, *arguments: Any) -> Any:
        return super()._get_ticklabel_bboxes(*arguments)  # type: ignore[misc]


class _Across(_MeasuredOnce, XAxis):
    pass


class _Up(_MeasuredOnce, YAxis):
    pass


class Panel(Axes):
    """Axes that a notebook shows as their figure, and not as a line of text."""

    def _init_axis(self) -> None:
        self.xaxis, self.yaxis = _Across(self, clear=False), _Up(self, clear=False)
        for side, spine in self.spines.items():
            spine.register_axis(self.xaxis if side in ("bottom", "top") else self.yaxis)

    def _ipython_display_(self) -> None:
        bring_forward(figure_of(self))


class VisibleTicks(AutoLocator):
    """Matplotlib's ticks, less the one beyond each end, which it would build and never draw."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        ticks = np.asarray(super().__call__())
        low, high = sorted(axis.get_view_interval())
        slack = 1e-10 * (high - low)
        return ticks[(low - slack <= ticks) & (ticks <= high + slack)]


class SpacedTicks(VisibleTicks):
    """Matplotlib leaves room for numbers of about four digits. Longer ones get fewer ticks."""

    def __call__(self) -> Any:
        axis: Any = self.axis
        ticks = super().__call__()
        digits = max(map(len, axis.get_major_formatter().format_ticks(ticks)), default=0)
        # The tick space counts labels of three ems, and a digit takes nearly two thirds of one.
        room = max(axis.get_tick_space(), 1) * 3 / (0.64 * digits + 0.6)
        if len(ticks) <= max(room, 2):
            return ticks
        fewer = AutoLocator()
        fewer.set_params(nbins=max(int(room), 2))
        return fewer.tick_values(*sorted(axis.get_view_interval()))
