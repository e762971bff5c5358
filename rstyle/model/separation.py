"""Finds the terms along which a likelihood has no maximum."""

import functools

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.frame import Block
from rstyle.model.model import Model

_STILL_MOVING = 0.01  # on the link's scale; at a true maximum the last step is far smaller
_NEGLIGIBLE = 1e-3


def separating_terms(fit: Model, previous: Floats | None) -> list[str]:
    """Under separation the last step, or the estimate itself, is a direction that moves some rows
    towards their observed edge (0 or 1) and none away from it."""
    if not fit.family.edges or previous is None or fit.family.link in ("identity", "sqrt"):
        return []
    beta, previous = (np.where(each == each, each, 0.0) for each in (fit.beta, previous))
    step = beta - previous
    if not fit.frame.reduce(lambda block: abs(block.times(step)).max(), max) > _STILL_MOVING:
        return []
    for direction in (step, beta):
        towards, away = _moves(fit, direction)
        if away < _NEGLIGIBLE * towards:
            return _terms_along(fit, direction, towards)
    return []


def _moves(fit: Model, direction: Floats) -> Floats:
    return fit.frame.reduce(
        functools.partial(_largest_moves, fit.family.edges, direction), np.maximum
    )


def _largest_moves(edges: tuple[float, ...], direction: Floats, block: Block) -> Floats:
    moves = block.times(direction)
    if block.weights is not None:
        moves = moves * (block.weights > 0)
    wanted = (block.y == 1) * float(1 in edges) - (block.y == 0)
    towards = moves * wanted
    away = np.where(wanted == 0, np.abs(moves), -towards)
    return np.array([towards.max(initial=0), away.max(initial=0)])


def _terms_along(fit: Model, direction: Floats, size: float) -> list[str]:
    layout = fit.layout
    reach = fit.frame.reduce(lambda block: np.abs(block.x()).max(axis=0, initial=0), np.maximum)
    owners = np.unique(layout.assign[np.abs(direction) * reach > 10 * _NEGLIGIBLE * size])
    return [layout.terms.term_labels[i - 1] for i in owners if i] or ["(Intercept)"]
