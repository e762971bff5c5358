"""Where a plot goes: `ax=`, a new figure, the next panel after `par`, or the last plot."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from rstyle.core.arguments import number, public, whole_number
from rstyle.core.errors import RStyleError

if TYPE_CHECKING:
    import matplotlib.axes

Axes: TypeAlias = "matplotlib.axes.Axes"

INK = "#262626"
CHARACTER_WIDTH = 0.55  # on average, as a share of the font size
MAX_PANELS = 400
_LONE_INCHES = (5.6, 4.2)
_PANEL_INCHES = (4.0, 3.3)
_WIDEST_INCHES = 13.0
_LINE_INCHES = 0.16  # the height of a line of text, in which margins are counted


@dataclass(frozen=True)
class Par:
    """What `par()` returns: the earlier layout. Leaving its `with` block brings that back."""

    mfrow: tuple[int, int] = (1, 1)
    by_column: bool = False
    mar: tuple[float, ...] | None = None

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        par(self)

    def _ipython_display_(self) -> None:
        return None


class _Device:
    """R's graphics device: the layout, the panels left on its page, and the last plot."""

    layout = Par()
    free_panels: Iterator[Axes] = iter(())
    last: "Axes | None" = None
    figure_then: Any = None  # pyplot's current figure when `last` was drawn on


@public
def par(
    saved: Par | None = None,
    /,
    *,
    mfrow: Sequence[int] | None = None,
    mfcol: Sequence[int] | None = None,
    mar: Sequence[float] | None = None,
) -> Par:
    """Put the next plots on one figure, in a grid filled by row (`mfrow`) or by column (`mfcol`).

    `mar` fixes the lines of margin below, left of, above and right of each.
    The result is the earlier layout: pass it back to restore it, or use a `with` block.

    >>> with par(mfrow=(1, 2)):
    ...     left, right = plot([1, 4, 9]), hist([1, 2, 2, 3])
    >>> left.figure is right.figure
    True
    """
    earlier = _Device.layout
    count = sum(given is not None for given in (saved, mfrow, mfcol))
    if count > 1 or not isinstance(saved, Par | None):
        raise RStyleError("par() takes one of mfrow=, mfcol= and its own earlier result.")
    for name, shape in (("mfrow", mfrow), ("mfcol", mfcol)):
        if shape is not None:
            if np.shape(shape) != (2,):
                raise RStyleError(f"{name}= must be the rows and the columns, such as (2, 2).")
            rows, columns = (whole_number(name, n, 1, math.isqrt(MAX_PANELS)) for n in shape)
            saved = replace(earlier, mfrow=(rows, columns), by_column=name == "mfcol")
    if mar is not None and np.shape(mar) != (4,):
        raise RStyleError("mar= must be four numbers of lines, such as (5, 4, 4, 2).")
    margins = None if mar is None else tuple(number("mar", lines, 0) for lines in mar)
    if saved is not None:
        _Device.layout, _Device.free_panels = saved, iter(())
    if margins is not None:
        _Device.layout = replace(_Device.layout, mar=margins)
    return replace(earlier)


def new_page(layout: Par, inches: tuple[float, float] | None = None) -> Iterator[Axes]:
    """The panels of a new figure, each made when it is asked for."""
    from matplotlib import pyplot

    from rstyle.graphics.figures import Page, Panel, SpacedTicks, VisibleTicks

    rows, columns = layout.mfrow
    width, height = inches or (_LONE_INCHES if rows * columns == 1 else _PANEL_INCHES)
    shrink = min(1.0, max(_WIDEST_INCHES / columns, 2.2) / width)
    size = (width * columns * shrink, height * rows * shrink)
    figure = pyplot.figure(figsize=size, layout="constrained", FigureClass=Page)
    grid = figure.add_gridspec(rows, columns, hspace=0.06, wspace=0.05)
    for i in range(rows * columns):
        cell = grid[i % rows, i // rows] if layout.by_column else grid[i]
        ax = figure.add_subplot(cell, axes_class=Panel)
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[:].set(color=INK, linewidth=0.7)
        ax.tick_params(labelsize=9, length=3, width=0.7, colors=INK)
        ax.ticklabel_format(useOffset=False, scilimits=(-5, 7))
        for axis, ticks in ((ax.xaxis, SpacedTicks()), (ax.yaxis, VisibleTicks())):
            axis.set_major_locator(ticks)
            axis.isDefault_majloc = True  # so that dates still bring their own
        ax.margins(0.04)
        yield ax


def new_axes(ax: "Axes | None" = None, inches: tuple[float, float] | None = None) -> Axes:
    """The axes for a new plot: those given, else the next panel. `inches` sizes a lone plot."""
    if ax is not None:
        return _using(ax)
    ax = next(_Device.free_panels, None)
    if ax is None:
        layout = _Device.layout
        _Device.free_panels = new_page(layout, inches if layout.mfrow == (1, 1) else None)
        ax = next(_Device.free_panels)
    if _Device.layout.mar is not None:
        _set_margins(ax, _Device.layout.mar)
    return _using(ax)


def _set_margins(ax: Any, mar: Sequence[float]) -> None:
    figure, (rows, columns, cell, _) = ax.figure, ax.get_subplotspec().get_geometry()
    size = figure.get_size_inches()
    share = np.array([1 / columns, 1 / rows])
    corner = share * [cell % columns, rows - 1 - cell // columns]
    before, after = np.reshape(mar, (2, 2))[:, ::-1] * _LINE_INCHES / size
    if (before + after >= share).any():
        raise RStyleError("The margins leave no room for the plot. Make par(mar=) smaller.")
    if len(figure.axes) > 1:
        figure.get_layout_engine().execute(figure)  # for the earlier panels, a last time
    figure.set_layout_engine("none")
    ax.set_position([*(corner + before), *(share - before - after)])
    ax.set_in_layout(True)  # or a notebook would crop it away


def last_axes(verb: str, ax: "Axes | None" = None) -> Axes:
    """The axes to add to: those given, else the last plot's. As in R, their limits then stay."""
    from rstyle.graphics.figures import current_figure

    if ax is None:
        figure = current_figure()
        drawn_since = figure is not None and figure is not _Device.figure_then and figure.axes
        ax = figure.gca() if drawn_since else _Device.last
    if ax is None:
        raise RStyleError(f"{verb}() adds to a plot, and there is none. Call plot(), or pass ax=.")
    ax = _using(ax)
    if np.isfinite(ax.dataLim.get_points()).all():
        ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    return ax


def panels(count: int, ax: Any = None) -> Iterator[Axes]:
    """Axes for `count` plots: those given, the next ones after `par`, or a grid of their own."""
    if ax is not None:
        given = list(np.ravel(np.array(ax, dtype=object)))
        if len(given) < count:
            raise RStyleError(
                f"This draws {count} panels, but ax= has {len(given)}. "
                "Pass axes for each, or ask for fewer panels."
            )
        return map(_using, given[:count])
    if count > MAX_PANELS:
        raise RStyleError(f"This would draw {count:,} panels, past the limit of {MAX_PANELS}.")
    if count == 1 or _Device.layout.mfrow != (1, 1):
        return (new_axes() for _ in range(count))
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    page = new_page(Par((math.ceil(count / columns), columns)))
    return (_using(next(page)) for _ in range(count))


def drawn_on(axes: Iterable[Axes], ax: Any = None) -> Any:
    """What a plot of several panels returns: the only axes, those given, or the figure."""
    *earlier, last = axes
    if not earlier:
        return last
    return last.figure if ax is None else ax


def _using(ax: Any) -> Axes:
    import matplotlib.axes

    from rstyle.graphics.figures import bring_forward, current_figure, figure_of

    if not isinstance(ax, matplotlib.axes.Axes):
        raise RStyleError(f"ax= must be one matplotlib Axes, not a {type(ax).__name__}.")
    bring_forward(figure_of(ax))
    _Device.last, _Device.figure_then = ax, current_figure()
    return ax
