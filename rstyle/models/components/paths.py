"""Regressions on 0, 1, 2, ... components, for a stack of training sets at once.

A set comes as a *root*: any rows with the cross-products of its [1 X y]. Rows of zeros pad it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats

_ROUNDING = 1e-12  # of its columns' sizes: a component as small as this is only their rounding
_NULL = 1e-14  # of the largest singular value
_WELL_CONDITIONED = 1e-5  # the least ratio of eigenvalues that cross-products give to ten digits

# From x, y, the sizes of x's columns before centring, and a count: each component's weights on
# the columns, and the slope of y on its scores. A component past the rank of x has slope 0.
Method = Callable[[Floats, Floats, Floats, int], tuple[Floats, Floats]]


def principal_components(x: Floats, y: Floats, sizes: Floats, count: int) -> tuple[Floats, Floats]:
    singular: Floats
    axes: Floats
    effects: Floats
    is_wide = x.shape[1] < x.shape[2]
    transposed = x.swapaxes(1, 2)
    squares, vectors = np.linalg.eigh(x @ transposed if is_wide else transposed @ x)
    squares, vectors = squares[:, ::-1][:, :count], vectors[:, :, ::-1][:, :, :count].copy()
    if (squares[:, -1] > _WELL_CONDITIONED * squares[:, 0]).all():
        singular, axes = np.sqrt(squares), vectors.swapaxes(1, 2)
        axes = axes @ x / singular[..., None] if is_wide else axes
        effects = _times(axes, _times(transposed, y)) / singular
    else:
        left, singular, axes = np.linalg.svd(x, full_matrices=False)
        singular, axes = singular[:, :count], axes[:, :count]
        effects = _times(left.swapaxes(1, 2), y)[:, :count]
    noise = np.maximum(_ROUNDING * _times(np.abs(axes), sizes), _NULL * singular[:, :1])
    return axes, effects / np.where(singular > noise, singular, np.inf)


def partial_least_squares(x: Floats, y: Floats, sizes: Floats, count: int) -> tuple[Floats, Floats]:
    """Each direction is the columns' covariance with what is left of y, and its scores are made
    orthogonal to the earlier ones. x itself is never deflated."""
    sets, rows, columns = x.shape
    directions, weights = np.zeros((2, sets, count, columns))
    scores = np.zeros((sets, count, rows))
    slopes, inverse_squares = np.zeros((2, sets, count))
    for k in range(count):
        direction = _combined(y, x)
        for _ in range(2):  # orthogonal already, but for rounding; once y is fitted, that is all
            direction -= _combined(_times(directions[:, :k], direction), directions[:, :k])
        length = np.sqrt(_dot(direction, direction))
        directions[:, k] = direction = direction / np.where(length > 0, length, 1)[:, None]
        score = _times(x, direction)
        overlap = _times(scores[:, :k], score) * inverse_squares[:, :k]
        scores[:, k] = score = score - _combined(overlap, scores[:, :k])
        weights[:, k] = weight = direction - _combined(overlap, weights[:, :k])
        square, noise = _dot(score, score), _ROUNDING * _dot(np.abs(weight), sizes)
        inverse_squares[:, k] = 1 / np.where(square > noise**2, square, np.inf)
        slopes[:, k] = _dot(score, y) * inverse_squares[:, k]
        y = y - slopes[:, k, None] * score
    return weights, slopes


def _dot(first: Floats, second: Floats) -> Floats:
    return (first[:, None] @ second[..., None])[:, 0, 0]


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return (matrices @ vectors[..., None])[..., 0]


def _combined(multiples: Floats, rows: Floats) -> Floats:
    return (multiples[:, None] @ rows)[:, 0]


def column_norms(x: Floats) -> Floats:
    return np.sqrt(np.einsum("...ij,...ij->...j", x, x))


class Centred(NamedTuple):
    """Training sets, each about its own means. The last column is y."""

    rows: Floats
    counts: Floats
    means: Floats
    spreads: Floats  # the norms of X's columns about their means, even if `rows` are not centred
    sizes: Floats  # and about zero

    @classmethod
    def of(cls, roots: Floats, center: bool) -> "Centred":
        ones, rest = roots[:, :, 0], roots[:, :, 1:]
        counts = _dot(ones, ones)[:, None]
        means = _combined(ones, rest) / counts
        rows = ones[..., None] * -means[:, None]
        rows += rest
        spreads = column_norms(rows)[:, :-1]
        sizes = np.hypot(spreads, np.sqrt(counts) * means[:, :-1])
        return cls(rows if center else rest, counts, means * center, spreads, sizes)


class Paths(NamedTuple):
    """The first axis is that of the training sets."""

    means: Floats
    scales: Floats
    weights: Floats  # components x columns, on the scaled columns
    slopes: Floats  # of y on each component
    coefficients: Floats  # (0, 1, ... components) x (the intercept, then the unscaled columns)

    @classmethod
    def of(cls, sets: Centred, method: Method, count: int, scale: bool | Floats) -> "Paths":
        if scale is True:
            scales = sets.spreads / np.sqrt(sets.counts - 1)
        else:
            scales = np.broadcast_to(1.0 if scale is False else scale, sets.spreads.shape)
        x, y = sets.rows[:, :, :-1] / scales[:, None], sets.rows[:, :, -1].copy()
        weights, slopes = method(x, y, sets.sizes / scales, count)
        coefficients = np.zeros((len(x), count + 1, x.shape[2] + 1))
        coefficients[:, 1:, 1:] = (weights * slopes[..., None]).cumsum(axis=1) / scales[:, None]
        at_means = _times(coefficients[:, :, 1:], sets.means[:, :-1])
        coefficients[:, :, 0] = sets.means[:, -1:] - at_means
        return cls(sets.means, scales, weights, slopes, coefficients)


def squared_errors(root: Floats, coefficients: Floats) -> Floats:
    """The residual sum of squares, on the rows behind one root, of each row of coefficients."""
    residuals = coefficients @ root[:, :-1].T - root[:, -1]
    return np.einsum("...i,...i->...", residuals, residuals)
