"""Factors as arrays of codes from 0: how they are numbered, and how several are related."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rstyle.core.arrays import Floats, Ints, Mask

_FIRST_LINKS = 50_000  # rows; in well mixed data so many already connect every level


def counted_codes(values: NDArray[Any]) -> tuple[Ints, Ints] | None:
    """Each value's position among the sorted distinct ones, and those. It needs no hashing or
    sorting, but gives None unless they are whole numbers in a narrow range."""
    if not len(values):
        return None
    low, high = values.min(), values.max()
    if not (-(2**53) < low <= high < 2**53 and int(high) - int(low) < 4 * len(values)):
        return None
    whole = values.astype(np.intp)
    if values.dtype.kind == "f" and not np.array_equal(whole, values):
        return None
    whole -= int(low)
    occurs = np.zeros(int(high) - int(low) + 1, dtype=bool)
    occurs[whole] = True
    codes = whole if occurs.all() else (occurs.cumsum() - 1).take(whole)
    return codes, occurs.nonzero()[0] + int(low)


def sorted_codes(keys: Ints) -> tuple[Ints, Ints]:
    """The same for integers in any range."""
    return counted_codes(keys) or np.unique(keys, return_inverse=True)[::-1]


def is_nested(inner: Ints, size: int, outer: Ints) -> bool:
    """Whether each of the `size` levels of `inner` lies within one level of `outer`."""
    if inner is outer:
        return True
    home = np.empty(size, outer.dtype)
    for rows in (slice(_FIRST_LINKS), slice(None)):  # most that are not show it early
        home[inner[rows]] = outer[rows]
        if not np.array_equal(home.take(inner[rows]), outer[rows]):
            return False
    return True


def components(first: Ints, second: Ints, sizes: tuple[int, int]) -> tuple[Ints, Ints]:
    """For each level of two factors, its connected component: levels that share a row are linked.

    Every level must occur. Components are numbered from 0.
    """
    if sizes[0] < sizes[1]:
        return components(second, first, sizes[::-1])[::-1]
    anchor = np.empty(sizes[0], np.intp)  # any one level of the second that it meets
    anchor[first] = second
    root: Ints = np.arange(sizes[1])
    start, step = 0, max(_FIRST_LINKS, sizes[1])
    while start < len(first) and root.any():
        rows = slice(start, start + step)
        root = _merged(root, anchor.take(first[rows]), second[rows])
        start, step = start + step, 2 * step
    labels = ((root == np.arange(sizes[1])).cumsum() - 1)[root]
    return labels[anchor], labels


def _merged(root: Ints, one: Ints, other: Ints) -> Ints:
    """Each node's least connected node, after these links. Trees hook on lower ones in rounds."""
    while True:
        one, other = root.take(one), root.take(other)
        if not (apart := one != other).any():
            return root
        one, other = one[apart], other[apart]
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(above := root[root], root):
            root = above


def perfectly_fitted(
    codes: Sequence[Ints], sizes: Sequence[int], singletons: bool, counts: Floats | None = None
) -> Mask | None:
    """The rows that their own effects fit exactly, if any: those alone in a level, if
    `singletons`; and those of a level whose `counts` are all 0. Removing some may expose others."""
    removed: Mask = np.zeros(len(codes[0]) if codes else 0, dtype=bool)
    while True:
        for own, size in zip(codes, sizes, strict=True) if counts is not None else ():
            if (is_empty := np.bincount(own, counts, size) == 0).any():
                removed |= is_empty.take(own)
        if singletons and codes:
            _remove_singletons(codes, sizes, removed)
        if not removed.any():
            return None
        if counts is None or not counts[removed].any():
            return removed
        counts = np.where(removed, 0, counts)  # a singleton may have had a level's only count


def _remove_singletons(codes: Sequence[Ints], sizes: Sequence[int], removed: Mask) -> None:
    """A level with one row left is found by the sum of its rows' positions, so that a long chain
    of singletons costs no pass over the rows for each link."""
    left = [np.bincount(own, minlength=size) for own, size in zip(codes, sizes, strict=True)]
    rows = removed.nonzero()[0]
    if not len(rows) and not any((each == 1).any() for each in left):
        return
    positions = [np.zeros(size, np.intp) for size in sizes]
    for own, total in zip(codes, positions, strict=True):
        np.add.at(total, own, np.arange(len(own)))
    touched: list[Any] = [slice(None)] * len(codes)
    while True:
        alone = []
        for own, count, total, levels in zip(codes, left, positions, touched, strict=True):
            np.subtract.at(count, own[rows], 1)
            np.subtract.at(total, own[rows], rows)
            alone.append(total[levels][count[levels] == 1])
        if not len(rows := np.unique(np.concatenate(alone))):
            return
        removed[rows] = True
        touched = [own[rows] for own in codes]
