"""Finds the terms along which a likelihood has no maximum.

That takes a direction that moves some rows towards their observed edge (0 or 1), and no row in any
other way. The iteration will have followed it until those rows fit all but exactly. So it is sought
among the directions that leave every other row where it is.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing
from rstyle.design.block import Block
from rstyle.model.model import Model
from rstyle.model.reweighting import Reweighted
from rstyle.numerics.least_squares import Solution, solve

_STILL_MOVING = 0.01  # on the link's scale; at a true maximum the last step is far smaller
_EXACT = 1e-12  # a row's deviance, once its mean has all but reached the link's clamp
_ROUNDING = 1e-8
_MOST_PARTS = 20


@dataclass(frozen=True, eq=False)
class Separation:
    """`others` solves the design on the rows that are not predicted perfectly. What it leaves
    aliased is what has no finite estimate."""

    terms: list[str]
    others: Solution

    def without(self, beta: Floats) -> Floats:
        """Coefficients that fit the other rows alike, with no move along the separation."""
        return beta - _leaving_in_place(self.others, np.nan_to_num(beta)[None])[0]

    def refusal(self, quantity: str) -> RStyleError:
        return RStyleError(
            f"There is separation by {listing(self.terms)}, and {quantity} depends on an estimate "
            "that is really infinite, so draws about it mean nothing. Merge levels, or leave "
            "the term out."
        )


def separating_terms(fit: Model, method: Reweighted) -> list[str]:
    return found.terms if (found := separation_of(fit)) else []


def separation_of(fit: Model) -> Separation | None:
    method = fit.method
    if not isinstance(method, Reweighted):
        return None
    if not fit.family.edges or method.previous is None or fit.family.link in ("identity", "sqrt"):
        return None
    with np.errstate(all="ignore"):
        if not fit.frame.total(functools.partial(_is_suspect, fit, method.previous)):
            return None
        beta, previous = np.nan_to_num([fit.beta, method.previous])
        # What those rows have left to gain is of the order of the last step's gain.
        little = 20 * max(method.last_gain, method.control.epsilon * (method.deviance + 0.1))
        others = _solved_on_the_others(fit, little)
        if others.rank >= fit.rank:
            return None
        for free in _leaving_in_place(others, _with_parts(others, beta, beta - previous)):
            towards, away = _largest(fit, functools.partial(_moves, fit, little, free))
            if towards > _ROUNDING and away <= _ROUNDING * towards:
                return Separation(_terms_along(fit, free, towards), others)
    return None


def _is_suspect(fit: Model, previous: Floats, block: Block) -> int:
    moving = np.count_nonzero(abs(fit.eta(block) - block.linear(previous)) > _STILL_MOVING)
    return int(moving or np.count_nonzero(abs(block.y - fit.mu(block)) < _EXACT))


def _at_edge(fit: Model, little: float, block: Block) -> Mask:
    shares = fit.family.unit_deviance(block.y, fit.mu(block))
    close = (shares < _EXACT) | (shares * block.or_ones(block.weights) < little)
    return close & np.isin(block.y, fit.family.edges) & (block.or_ones(block.weights) > 0)


def _solved_on_the_others(fit: Model, little: float) -> Solution:
    def others(block: Block) -> tuple[Floats, Floats]:
        present = block.or_ones(block.weights) > 0
        return np.zeros(block.size), 1.0 * (present & ~_at_edge(fit, little, block))

    return solve(fit.frame.triangle(others), 1e-9, fit.layout.terms.intercept)


def _with_parts(others: Solution, beta: Floats, last_step: Floats) -> Floats:
    """Directions to try: these two, then each free coefficient alone."""
    alone = np.isnan(others.coefficients).nonzero()[0][:_MOST_PARTS]
    parts = np.zeros((len(alone), len(beta)))
    parts[range(len(alone)), alone] = beta[alone]
    return np.vstack([beta, last_step, parts])


def _leaving_in_place(others: Solution, directions: Floats) -> Floats:
    """The directions, changed so as to move only the rows that are at an edge."""
    free, changed = np.isnan(others.coefficients), directions.copy()
    mixtures = others.r_inverse @ others.reduced[:, :-1][:, free]
    changed[:, others.kept] = -directions[:, free] @ mixtures.T
    return changed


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
