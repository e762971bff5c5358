"""The likelihood of the power that makes a response's errors normal (Box and Cox 1964)."""

from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.specification.regression import Regression, left_by
from rstyle.rlang.library.transforms import require_positive

_CELLS_AT_ONCE = 200_000
_NUDGE = 1e-4


class PowerLikelihood:
    """The log-likelihood of a power for each response, maximised over all else, less a constant."""

    def __init__(self, y: Floats, name: str, basis: Floats, roots: Floats) -> None:
        """`y` has a row for each response. `roots` are those of the weights."""
        logs = np.log(require_positive(y, name))
        self.centres = logs.mean(axis=1, keepdims=True)
        self.logs, self.basis, self.roots = logs - self.centres, basis, roots
        self.n = y.shape[1]
        self.has_constant = np.abs(left_by(basis, roots)).max() < 1e-8 * roots.max()

    def residuals(self, powers: Floats) -> Floats:
        """Of the powers in units of the geometric mean, in which the Jacobian is constant."""
        powers = np.where(powers == 0, 1e-100, powers)[:, None]
        z = np.expm1(powers * self.logs)
        if not self.has_constant:
            z -= np.expm1(-powers * self.centres)
        z *= self.roots
        return left_by(self.basis, z) / powers

    def __call__(self, powers: Floats) -> float:
        left = self.residuals(powers)
        return float(-self.n / 2 * np.linalg.slogdet(left @ left.T)[1])

    def along(self, grid: Floats) -> Floats:
        """For one response, at each of many powers."""
        parts = np.array_split(grid, min(len(grid) * self.n // _CELLS_AT_ONCE + 1, len(grid)))
        squares = [np.einsum("ij,ij->i", left, left) for left in map(self.residuals, parts)]
        return -self.n / 2 * np.log(np.concatenate(squares))

    def derivatives(self, powers: Floats) -> tuple[Floats, Floats]:
        """The score and the information."""
        below, left, above = (self.residuals(powers + step) for step in (-_NUDGE, 0, _NUDGE))
        slopes, bends = (above - below) / (2 * _NUDGE), (above + below - 2 * left) / _NUDGE**2
        precision = np.linalg.inv(left @ left.T)
        crossed = left @ slopes.T
        shares = precision @ crossed
        information = precision * (slopes @ slopes.T - crossed.T @ shares) - shares * shares.T
        information += np.diag((precision @ (left @ bends.T)).diagonal())
        return -self.n * shares.diagonal(), self.n * information


def likelihood_of(verb: str, fit: Any, data: Any = None) -> PowerLikelihood:
    model = Regression.of(verb, fit, data)
    refuse_offset(verb, model.frame.offset)
    y, name = model.frame.outcome.y[model.rows], model.frame.design.terms.column_name(0)
    return PowerLikelihood(y[None], name, model.basis(), model.scaled(np.ones(len(y))))


def refuse_offset(verb: str, offset: Floats | None) -> None:
    if offset is not None:
        raise RStyleError(
            f"{verb}() takes no offset, which is on the scale of the untransformed response. "
            "Make it an ordinary term."
        )
