"""A cloud of residuals of any size: its points, its smooth, and the names of its extremes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.graphics.canvas import CHARACTER_WIDTH, INK, Axes
from rstyle.graphics.colours import RED
from rstyle.graphics.look import AS_TEXT, Look
from rstyle.graphics.marks import draw
from rstyle.numerics.lowess import smooth

MOST_POINTS = 20_000
_CELLS = 250  # across a panel, so each is about a quarter of a symbol wide


def draw_cloud(ax: Axes, x: Floats, y: Floats, look: Look, extremes: Ints) -> None:
    """Draw the points. Of very many, one stands for all that lie on the same spot."""
    if len(x) > MOST_POINTS:
        finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
        cells, ends = np.zeros(len(finite), np.intp), [extremes]
        for name, values in (("x", x[finite]), ("y", y[finite])):
            ends.append(finite[[values.argmin(), values.argmax()]])
            limits = getattr(look, f"{name}lim")
            low, high = (values.min(), values.max()) if limits is None else limits
            steps = ((values - low) / (high - low or 1) * _CELLS + 1).clip(0, _CELLS + 2)
            cells = cells * (_CELLS + 3) + steps.astype(np.intp)
        occupant = np.full((_CELLS + 3) ** 2, -1)
        occupant[cells] = finite
        kept = np.concatenate([occupant[occupant >= 0], *ends])
        everything, x = x, np.full(len(x), np.nan)
        x[kept] = everything[kept]
    draw(ax, x, y, look)


def draw_smooth(ax: Axes, x: Floats, y: Floats, iterations: int) -> None:
    """The lowess line. Of very many points it takes evenly spaced ranks of x."""
    finite = np.flatnonzero(np.isfinite(x) & np.isfinite(y))
    if not len(finite):
        return
    order = finite[x[finite].argsort(kind="stable")]
    rows = order[np.linspace(0, len(order) - 1, min(len(order), MOST_POINTS)).round().astype(int)]
    fitted = smooth(x[rows], y[rows], 2 / 3, iterations, 0.01 * np.ptp(x[rows]))
    ax.plot(x[rows], fitted, color=RED, linewidth=1.3, zorder=3, scaley=False)


def largest(values: Floats, count: int) -> Ints:
    """The positions of the largest absolute values, from the top."""
    sizes = np.nan_to_num(np.abs(values), nan=-1)
    floor = np.partition(sizes, -count)[-count] if 0 < count < len(sizes) else 0
    top = np.flatnonzero(sizes >= max(floor, 0))
    return top[(-sizes[top]).argsort(kind="stable")[:count]]


def name_points(
    ax: Axes, cloud: tuple[Floats, Floats], rows: Ints, names: Sequence[Any], size: float = 8
) -> None:
    """Name these rows of the cloud, where the names stay inside and cover the least."""

    def on_page(rows: Ints | slice) -> Floats:
        pixels = ax.transData.transform(np.column_stack([values[rows] for values in cloud]))
        return (pixels - ax.bbox.min) * to_points

    ax.get_xlim(), ax.get_ylim()  # settles the limits
    to_points, (x, y) = 72 / ax.figure.dpi, (values[rows] for values in cloud)
    spots, crowd = on_page(rows), on_page(slice(None, None, len(cloud[0]) // 2000 + 1)).T
    width, height = np.multiply(ax.bbox.size, to_points)
    taken = [(left - 2, left + 2, level) for left, level in spots]
    for at, (across, up), name in zip(np.column_stack([x, y]), spots, map(str, names), strict=True):
        if not np.isfinite(at).all():
            continue
        inward, options = 1 if across < width / 2 else -1, []
        for rise in (0, -1, 1, -2, 2, -3, 3):
            for side in (inward, -inward):
                step = (side * (9 if rise else 5), 1.25 * size * rise)
                left, right = sorted(
                    across + step[0] + side * np.array([0, CHARACTER_WIDTH * size * len(name)])
                )
                level = up + step[1]
                clashes = sum(a < right and left < b and abs(c - level) < size for a, b, c in taken)
                covered = (left < crowd[0]) & (crowd[0] < right) & (abs(crowd[1] - level) < size)
                outside = max(0, -left, right - width, size - level, level + size / 2 - height)
                cost = 2 * clashes + outside / 4 + np.tanh(covered.sum() / 8) + 0.15 * abs(rise)
                options.append((cost, step, (left, right, level)))
        _, step, box = min(options, key=lambda option: option[0])
        taken.append(box)
        leader = {"arrowstyle": "-", "lw": 0.4, "shrinkA": 0, "relpos": (int(step[0] < 0), 0.5)}
        ax.annotate(
            name,
            tuple(at),
            step,
            textcoords="offset points",
            arrowprops=leader if step[1] else None,
            ha="left" if step[0] > 0 else "right",
            va="center",
            size=size,
            color=INK,
            bbox={"boxstyle": "square,pad=0", "facecolor": "white", "alpha": 0.7, "linewidth": 0},
            **AS_TEXT,
        ).set_in_layout(False)
