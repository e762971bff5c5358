"""The k-d tree on whose vertices loess is fitted, and the cubics that join them.

The method is that of Cleveland and Grosse (1991). The cuts are placed as R's are seen to be.
"""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask

_MARGIN = 0.005  # of the range, on each side of the box

# For each point, a vertex; and the weights of the value and the slopes there, as 1 + d by points.
Share = tuple[Ints, Floats]


class Tree(NamedTuple):
    """Cell 0 is the whole box. Bit j of a corner's number says if it is high in predictor j."""

    vertices: Floats  # predictors by vertices
    corners: Ints  # cells by corners
    axes: Ints  # across which each cell is cut
    cuts: Floats  # infinite for a leaf
    children: Ints  # the lower one, which the upper follows; a leaf is its own
    depth: int
    low: Floats  # the least of each predictor
    high: Floats

    def holds(self, points: Floats) -> Mask:
        """Whether each is within the range of the data."""
        return ((points >= self.low[:, None]) & (points <= self.high[:, None])).all(axis=0)

    def leaves(self, points: Floats) -> Ints:
        """A point on a cut belongs to the lower side."""
        cells, each = np.zeros(points.shape[1], int), np.arange(points.shape[1])
        for _ in range(self.depth):
            along = points[0] if len(points) == 1 else points[self.axes[cells], each]
            cells = self.children[cells] + (along > self.cuts[cells])
        return cells

    def shares(self, points: Floats) -> Iterator[Share]:
        """The surface at points in the box is the sum of these."""
        corners = self.corners[self.leaves(points)].T
        cubics = [self._hermite(j, corners[0], corners[-1], at) for j, at in enumerate(points)]
        is_blended = len(points) == 2
        for number, vertices in enumerate(corners):
            weights = _product([cubic[number >> j & 1] for j, cubic in enumerate(cubics)])
            yield vertices, -weights if is_blended else weights
        if is_blended:
            yield from self._edges(points, corners, cubics)

    def _edges(self, points: Floats, corners: Ints, cubics: list[Floats]) -> Iterator[Share]:
        """In a plane, each edge follows the vertices that smaller neighbours put on it, so that
        the surface is smooth across it. The four edges, less the corners, are a Coons patch."""
        for across, side in itertools.product((0, 1), (0, 1)):
            along, own, facing = 1 - across, side << across, 1 - side << across
            first, last = corners[own], corners[own | 1 << along]
            beyond = points.copy()
            beyond[across] = np.nextafter(self.vertices[across, first], np.inf if side else -np.inf)
            theirs = self.corners[self.leaves(beyond)].T
            start, end, place = theirs[facing], theirs[facing | 1 << along], self.vertices[along]
            touches = self.vertices[across, start] == self.vertices[across, first]
            first = np.where(touches & (place[start] > place[first]), start, first)
            last = np.where(touches & (place[end] < place[last]), end, last)
            cubic = self._hermite(along, first, last, points[along])
            for vertices, lengthwise in zip((first, last), cubic, strict=True):
                factors = [lengthwise, cubics[across][side]]
                yield vertices, _product(factors if across else factors[::-1])

    def _hermite(self, axis: int, first: Ints, last: Ints, at: Floats) -> Floats:
        """The weights of the value and the slope, at each of the two ends."""
        start = self.vertices[axis][first]
        width = self.vertices[axis][last] - start
        u = (at - start) / width
        rest = 1 - u
        high, bulge = u * u * (3 - 2 * u), u * rest * width
        return np.array([[1 - high, bulge * rest], [high, -bulge * u]])


def _product(factors: list[Floats]) -> Floats:
    """Cubics in each predictor, multiplied, without the mixed derivatives."""
    weights = factors[0]
    for value, slope in factors[1:]:
        weights = np.vstack([weights * value, weights[0] * slope])
    return weights


def grow(x: Floats, local: Ints, most_rows: int) -> Tree:
    """Halve the cells that hold more than `most_rows`, each across its widest predictor."""
    low, high = x.min(axis=1), x.max(axis=1)
    margin = _MARGIN * np.maximum(high - low, 1e-10 * np.maximum(abs(low), abs(high)) + 1e-30)
    cells = [(list(zip((low - margin).tolist(), (high + margin).tolist(), strict=True)), 0)]
    members, vertices = {0: x[local]}, dict[tuple[float, ...], int]()
    corners, splits = [], []
    for number, (box, depth) in enumerate(cells):  # which lengthens as it goes
        ends = (corner[::-1] for corner in itertools.product(*box[::-1]))
        corners.append([vertices.setdefault(corner, len(vertices)) for corner in ends])
        splits.append((0, np.inf, number))
        if (points := members.pop(number)).shape[1] <= most_rows:
            continue
        widest = int(np.ptp(points, axis=1).argmax()) if len(local) > 1 else 0
        axis, cut = local[widest], _cut(points[widest])
        if cut not in box[axis]:
            splits[-1] = axis, cut, len(cells)
            if (is_low := points[widest] <= cut).all():  # ties at the top are shared out
                is_low[points[widest].argsort(kind="stable")[(len(is_low) + 1) // 2 :]] = False
            for rows, side in ((is_low, (box[axis][0], cut)), (~is_low, (cut, box[axis][1]))):
                members[len(cells)] = points.compress(rows, axis=1)
                cells.append(([*box[:axis], side, *box[axis + 1 :]], depth + 1))
    axes, cuts, children = map(np.array, zip(*splits, strict=True))
    places = np.array(list(vertices)).T.copy()
    return Tree(places, np.array(corners), axes, cuts, children, depth, low, high)


def _cut(values: Floats) -> float:
    """The lower median; or the value before it, if that keeps ties together more evenly."""
    values, half = np.sort(values), (len(values) + 1) // 2
    median = values[half - 1]
    below, through = values.searchsorted(median), values.searchsorted(median, "right")
    goes_down = below > 0 and half - below < through - half
    return float(values[below - 1] if goes_down else median)
