"""The multinomial logit: each category's log odds against the first are linear.

The parameters are the second category's coefficients, then the third's, and so on.
"""

import numpy as np

from rstyle.core.arrays import Floats, Ints, plus_offset
from rstyle.design.block import Block
from rstyle.design.categories import category_totals, shares_of
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.fit.row_likelihood import RowLikelihood, mean_offset
from rstyle.numerics.newton import Derivatives

_ROWS_AT_A_TIME = 2048


class BaselineLogit(RowLikelihood):
    is_binomial: bool  # a factor of two levels, whose coefficients R lists as a glm's

    def names(self, design: Design) -> tuple[str, ...]:
        columns, others = design.layout.names, design.categories[1:]
        if self.is_binomial:
            return columns
        return tuple(f"{category}:{column}" for category in others for column in columns)

    def columns(self, design: Design) -> Ints:
        return np.tile(np.arange(len(design.layout.names)), len(design.categories) - 1)

    def basis(self, design: Design, mixing: Floats) -> Floats:
        return np.kron(np.eye(len(design.categories) - 1), mixing)

    def start(self, frame: ModelFrame) -> Floats:
        """No slopes, and the intercepts that give each category its share."""
        design, totals = frame.design, category_totals(frame)
        start = np.zeros((len(totals) - 1, len(design.layout.names)))
        if design.terms.intercept:
            start[:, 0] = np.log(totals[1:] / totals[0]) - mean_offset(frame)
        return start.ravel()

    def derivatives(self, block: Block, x: Floats, parameters: Floats) -> Derivatives:
        log_p, p, shares = self._probabilities(block, x, parameters)
        weights = block.or_ones(block.weights)
        return (
            np.einsum("ki,ki->i", shares, log_p) @ weights,
            ((shares[1:] - p[1:]) * weights @ x.T).ravel(),
            _hessian(x if block.weights is None else x * np.sqrt(weights), p[1:]),
        )

    def scores(self, block: Block, x: Floats, parameters: Floats) -> Floats:
        _, p, shares = self._probabilities(block, x, parameters)
        residuals = (shares[1:] - p[1:]) * block.or_ones(block.weights)
        return (residuals[:, None] * x).reshape(-1, block.size)

    def _probabilities(
        self, block: Block, x: Floats, parameters: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Their logs, themselves, and the observed shares; each as categories x rows."""
        log_p, p = softmax(parameters.reshape(-1, len(x)) @ x, block.offset)
        return log_p, p, shares_of(block.y, len(p))


def softmax(log_odds: Floats, offset: Floats | None) -> tuple[Floats, Floats]:
    """The logs of the probabilities, and those. The first axis gains the first category."""
    log_p = np.zeros((len(log_odds) + 1, *log_odds.shape[1:]))
    log_p[1:] = plus_offset(log_odds, offset)
    log_p -= log_p.max(axis=0)
    p = np.exp(log_p)
    total = p.sum(axis=0)
    log_p -= np.log(total)
    p /= total
    return log_p, p


def _hessian(x: Floats, p: Floats) -> Floats:
    """The sum over the rows of the Kronecker product of (p p' - diag p) with x x'."""
    width, size = len(x), len(p) * len(x)
    hessian, diagonal = np.zeros((size, size)), np.zeros((size, width))
    for i in range(0, x.shape[1], _ROWS_AT_A_TIME):
        rows = slice(i, i + _ROWS_AT_A_TIME)
        products = np.multiply(p[:, None, rows], x[:, rows], order="C").reshape(size, -1)
        hessian += products @ products.T
        diagonal += products @ x[:, rows].T
    for j in range(0, size, width):
        hessian[j : j + width, j : j + width] -= diagonal[j : j + width]
    return hessian
