"""Finds the terms along which a likelihood has no maximum.

That takes a direction that moves some rows towards their observed edge (0 or 1), and no row in any
other way. The iteration will have followed it until those rows fit all but exactly. So it is sought
among the directions that leave every other row where it is.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.design.block import Block, Predictor
from rstyle.fit.separation import Separation
from rstyle.fit.working_problem import WorkingProblem
from rstyle.numerics.least_squares import Solution, solve

if TYPE_CHECKING:
    from rstyle.models.generalized.fit import GeneralizedFit

_STILL_MOVING = 0.01  # on the link's scale; at a true maximum the last step is far smaller
_EXACT = 1e-12  # a row's deviance, once its mean has all but reached the link's clamp
_ROUNDING = 1e-8
_MOST_PARTS = 20


def find_separation(fit: "GeneralizedFit") -> Separation | None:
    step = fit.iteration.last
    if not fit.family.edges or step.origin.eta is None or fit.family.link in ("identity", "sqrt"):
        return None
    with np.errstate(all="ignore"):
        if not fit.frame.total(functools.partial(_is_suspect, fit, step.origin.eta)):
            return None
        beta, previous = np.nan_to_num([fit.estimates, step.origin.eta.beta])
        # What those rows have left to gain is of the order of the last step's gain.
        little = 20 * max(step.gain, fit.irls.control.epsilon * (step.deviance + 0.1))
        others = _solved_on_the_others(fit, little)
        if others.rank >= fit.rank:
            return None
        alone = np.diag(beta)[np.isnan(others.coefficients)]  # each free coefficient
        guesses = _leaving_in_place(others, np.vstack([beta, beta - previous, alone]))
        for free in guesses[: 2 + _MOST_PARTS]:
            towards, away = _largest(fit, functools.partial(_moves, fit, little, free))
            if towards > _ROUNDING and away <= _ROUNDING * towards:
                return Separation.along(_terms_along(fit, free, towards), beta, guesses[2:])
    return None


def _is_suspect(fit: WorkingProblem, previous: Predictor, block: Block) -> int:
    moving = np.count_nonzero(abs(fit.eta(block) - previous(block)) > _STILL_MOVING)
    return int(moving or np.count_nonzero(abs(block.y - fit.mu(block)) < _EXACT))


def _at_edge(fit: WorkingProblem, little: float, block: Block) -> Mask:
    shares = fit.family.unit_deviance(block.y, fit.mu(block))
    close = (shares < _EXACT) | (shares * block.or_ones(block.weights) < little)
    return close & np.isin(block.y, fit.family.edges) & (block.or_ones(block.weights) > 0)


def _solved_on_the_others(fit: WorkingProblem, little: float) -> Solution:
    def others(block: Block) -> tuple[Floats, Floats]:
        present = block.or_ones(block.weights) > 0
        return np.zeros(block.size), 1.0 * (present & ~_at_edge(fit, little, block))

    return solve(fit.frame.triangle(others), 1e-9, fit.layout.terms.intercept)


def _leaving_in_place(others: Solution, directions: Floats) -> Floats:
    """The directions, changed so as to move only the rows that are at an edge."""
    free, changed = np.isnan(others.coefficients), directions.copy()
    mixtures = others.r_inverse @ others.reduced[:, :-1][:, free]
    changed[:, others.kept] = -directions[:, free] @ mixtures.T
    return changed


def _moves(fit: WorkingProblem, little: float, direction: Floats, block: Block) -> Floats:
    """The largest move of a row at an edge towards it, and away from it."""
    towards = (block.times(direction) * (2 * block.y - 1))[_at_edge(fit, little, block)]
    return np.array([towards.max(initial=0), -towards.min(initial=0)])


def _largest(fit: WorkingProblem, of_block: Callable[[Block], Any]) -> Any:
    return fit.frame.reduce(of_block, np.maximum)


def _terms_along(fit: WorkingProblem, direction: Floats, size: float) -> list[str]:
    layout = fit.layout
    reach = _largest(fit, lambda block: np.abs(block.x()).max(axis=0, initial=0))
    owners = np.unique(layout.assign[np.abs(direction) * reach > 0.01 * size])
    return [layout.terms.term_labels[i - 1] for i in owners if i] or ["(Intercept)"]
