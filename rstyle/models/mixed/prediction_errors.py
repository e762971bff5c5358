"""Standard errors of predictions that include the groups' effects, at the estimated variances."""

from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.progress import progress
from rstyle.design.block import Block
from rstyle.numerics.covariance import column_squares

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

_MOST_CELLS = 1_000_000  # of the rows of Z that are written out at once


class PredictionErrors:
    """An error is that of b given β, plus that of β less what b makes up for."""

    def __init__(self, fit: "MixedFit") -> None:
        self.fit, self.factor = fit, fit.cholesky()

        def weighted(block: Block) -> Floats:
            return self._whitened(block) * block.or_ones(fit.working_weights(block))

        sides = self.factor.to_spherical(fit.z.transposed_times(weighted, fit.rank or 1))
        self.made_up = self.factor.solve(sides)
        self._covariances = self.factor.conditional_covariances()

    def _whitened(self, block: Block) -> Floats:
        covariance = self.fit.covariance
        if not self.fit.rank:
            return np.zeros((1, block.size))
        return covariance.factor.T @ block.x().T[covariance.kept]

    def of_fitted_rows(self, block: Block) -> Floats:
        """All the entries of the inverse that these need lie where Z'WZ has one."""
        z = self.fit.z
        of_effects = z.quadratic_forms(block, self._covariances)
        made_up = z.times(block, self.factor.to_effects(self.made_up)).T
        return self._combined(of_effects, self._whitened(block) - made_up)

    def of_new_rows(self, block: Block) -> Floats:
        z, whitened, errors = self.fit.z, self._whitened(block), np.empty(block.size)
        columns = [(term.groups.codes(block), term.columns(block)) for term in z.terms]
        step = max(1, _MOST_CELLS // z.size)
        for start in progress(range(0, block.size, step), "Standard errors"):
            rows = np.arange(start, min(start + step, block.size))
            sides: Floats = np.zeros((z.size, len(rows)))
            for own, (codes, values) in zip(z.by_term(sides), columns, strict=True):
                known = np.flatnonzero(codes[rows] < own.shape[1])
                own[:, codes[rows[known]], known] = values[:, rows[known]]
            sides = self.factor.to_spherical(sides)
            of_effects = (sides * self.factor.solve(sides)).sum(axis=0)
            errors[rows] = self._combined(of_effects, whitened[:, rows] - self.made_up.T @ sides)
        return errors

    def _combined(self, of_effects: Floats, of_beta: Floats) -> Floats:
        return np.sqrt(self.fit.dispersion * of_effects + column_squares(of_beta))
