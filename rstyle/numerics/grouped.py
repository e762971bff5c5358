"""The triangle of a design that holds a factor with many levels, without its dummies.

The other columns split into their group means and what is left within the groups. The first part
has one row a group, and the second no column for the factor, so both are small.
"""

from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.triangle import combine, reduce_rows


class Grouped(NamedTuple):
    mass: Floats  # each group's total weight
    means: Floats  # other columns x groups
    within: Floats  # the triangle of the other columns, less their group means


def group_sums(columns: Floats, groups: Ints, size: int) -> Floats:
    """From columns x rows to columns x groups. There may be no columns."""
    sums = [np.bincount(groups, column, size) for column in columns]
    return np.reshape(sums, (len(columns), size))


def reduce_groups(columns: Floats, weights: Floats | None, groups: Ints, size: int) -> Grouped:
    """`columns` are the other columns and y, transposed, and are overwritten."""
    mass = np.bincount(groups, weights, size).astype(float)
    weighted = columns if weights is None else columns * weights
    means = group_sums(weighted, groups, size) / np.where(mass > 0, mass, 1)
    columns -= means.take(groups, axis=1)
    return Grouped(mass, means, reduce_rows(columns, weights))


def combine_groups(first: Grouped, second: Grouped) -> Grouped:
    """Where two sets of rows disagree on a group's mean, the gap is variation within the group."""
    mass = first.mass + second.mass
    share = second.mass / np.where(mass > 0, mass, 1)
    gaps = second.means - first.means
    means = first.means + gaps * share
    within = combine(combine(first.within, second.within), reduce_rows(gaps, first.mass * share))
    return Grouped(mass, means, within)


def assemble(grouped: Grouped, coding: Floats, span: slice, intercept: bool) -> Floats:
    """The whole design's triangle. `coding` (columns x groups) stands at `span` in it."""
    width = intercept + len(coding) + len(grouped.means)
    others = np.r_[int(intercept) : span.start, span.stop : width]
    between, within = np.ones((width, len(grouped.mass))), np.zeros((len(grouped.within), width))
    between[span], between[others] = coding, grouped.means
    within[:, others] = grouped.within
    return combine(reduce_rows(between, grouped.mass, intercept), within)
