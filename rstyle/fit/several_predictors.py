"""A likelihood in which each row depends on the parameters through a few numbers."""

from abc import abstractmethod

import numpy as np

from rstyle.core.arrays import Floats, plus_offset
from rstyle.design.block import Block
from rstyle.fit.row_likelihood import RowLikelihood, offsets_of
from rstyle.numerics.newton import Derivatives
from rstyle.numerics.row_derivatives import RowDerivatives


class SeveralPredictors(RowLikelihood):
    """The predictors are a linear one for each design, with its offset, and then each further
    parameter by itself. A kind of model differentiates by those, and this by the parameters."""

    @abstractmethod
    def by_row(self, y: Floats, predictors: list[Floats]) -> RowDerivatives:
        """Each row's log-likelihood. A parameter by itself comes as an array of one."""

    def widths(self, block: Block, x: Floats) -> list[int]:
        """The number of columns in each design."""
        return [len(x)]

    def derivatives(self, block: Block, x: Floats, parameters: Floats) -> Derivatives:
        rows, spans, columns = self._weighted(block, x, parameters)
        gradient, hessian = np.zeros(len(parameters)), np.zeros((len(parameters),) * 2)
        for i, first in rows.first.items():
            gradient[spans[i]] = columns[i] @ first
        for (i, j), second in rows.second.items():
            hessian[spans[i], spans[j]] = part = columns[i] @ (columns[j] * second).T
            hessian[spans[j], spans[i]] = part.T
        return float(rows.value.sum()), gradient, hessian

    def scores(self, block: Block, x: Floats, parameters: Floats) -> Floats:
        rows, _, columns = self._weighted(block, x, parameters)
        return np.vstack([each * rows.first[i] for i, each in enumerate(columns)])

    def _weighted(
        self, block: Block, x: Floats, parameters: Floats
    ) -> tuple[RowDerivatives, list[slice], list[Floats]]:
        """With each predictor's place among the parameters, and the columns that they multiply."""
        predictors: list[Floats] = []
        spans, columns, start = [], [], 0
        for width, offset in zip(self.widths(block, x), offsets_of(block), strict=True):
            spans.append(span := slice(start, start := start + width))
            columns.append(x[span])
            eta = parameters[span] @ x[span]
            predictors.append(plus_offset(eta, offset))
        for j in range(start, len(parameters)):
            spans.append(slice(j, j + 1))
            columns.append(np.ones((1, block.size)))
            predictors.append(parameters[j : j + 1])
        rows = self.by_row(block.y, predictors)
        if block.weights is not None:
            rows = (rows if block.weights.all() else rows.only(block.weights > 0)) * block.weights
        return rows, spans, columns
