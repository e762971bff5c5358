"""Finds the terms along which a likelihood has no maximum.

That takes a direction that moves some rows towards their observed edge (0 or 1), and no row in any
other way. The iteration will have followed it until those rows fit all but exactly. So it is sought
among the directions that leave every other row where it is.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.design.block import Block
from rstyle.model.model import Model
from rstyle.model.reweighting import Reweighted
from rstyle.solvers.least_squares import solve

_STILL_MOVING = 0.01  # on the link's scale; at a true maximum the last step is far smaller
_EXACT = 1e-12  # a row's deviance, once its mean has all but reached the link's clamp
_ROUNDING = 1e-8
_MOST_PARTS = 20


def separating_terms(fit: Model, method: Reweighted) -> list[str]:
    if not fit.family.edges or method.previous is None or fit.family.link in ("identity", "sqrt"):
        return []
    with np.errstate(all="ignore"):
        if not fit.frame.total(functools.partial(_is_suspect, fit, method.previous)):
            return []
        beta, previous = np.nan_to_num([fit.beta, method.previous])
        # What those rows have left to gain is of the order of the last step's gain.
        little = 20 * max(method.last_gain, method.control.epsilon * (method.deviance + 0.1))
        for free in _leaving_the_others(fit, little, np.array([beta, beta - previous])):
            towards, away = _largest(fit, functools.partial(_moves, fit, little, free))
            if towards > _ROUNDING and away <= _ROUNDING * towards:
                return _terms_along(fit, free, towards)
    return []


def _is_suspect(fit: Model, previous: Floats, block: Block) -> int:
    moving = np.count_nonzero(abs(fit.eta(block) - block.linear(previous)) > _STILL_MOVING)
    return int(moving or np.count_nonzero(abs(block.y - fit.mu(block)) < _EXACT))


def _at_edge(fit: Model, little: float, block: Block) -> Mask:
    shares = fit.family.unit_deviance(block.y, fit.mu(block))
    close = (shares < _EXACT) | (shares * block.or_ones(block.weights) < little)
    return close & np.isin(block.y, fit.family.edges) & (block.or_ones(block.weights) > 0)


def _leaving_the_others(fit: Model, little: float, guesses: Floats) -> Floats:
    """Each guess, then its parts, changed so as to move only the rows that are at an edge."""

    def others(block: Block) -> tuple[Floats, Floats]:
        present = block.or_ones(block.weights) > 0
        return np.zeros(block.size), 1.0 * (present & ~_at_edge(fit, little, block))

    solution = solve(fit.frame.triangle(others), 1e-9, fit.layout.terms.intercept)
    if solution.rank >= fit.rank:
        return guesses[:0]
    free = np.isnan(solution.coefficients).nonzero()[0]
    alone = free[:_MOST_PARTS]
    parts = np.zeros((len(alone), guesses.shape[1]))
    parts[range(len(alone)), alone] = guesses[0, alone]
    guesses = np.vstack([guesses, parts])
    mixtures = solution.r_inverse @ solution.reduced[:, free]
    guesses[:, solution.kept] = -guesses[:, free] @ mixtures.T
    return guesses


def _moves(fit: Model, little: float, direction: Floats, block: Block) -> Floats:
    """The largest move of a row at an edge towards it, and away from it."""
    towards = (block.times(direction) * (2 * block.y - 1))[_at_edge(fit, little, block)]
    return np.array([towards.max(initial=0), -towards.min(initial=0)])


def _largest(fit: Model, of_block: Callable[[Block], Any]) -> Any:
    return fit.frame.reduce(of_block, np.maximum)


def _terms_along(fit: Model, direction: Floats, size: float) -> list[str]:
    layout = fit.layout
    reach = _largest(fit, lambda block: np.abs(block.x()).max(axis=0, initial=0))
    owners = np.unique(layout.assign[np.abs(direction) * reach > 0.01 * size])
    return [layout.terms.term_labels[i - 1] for i in owners if i] or ["(Intercept)"]
