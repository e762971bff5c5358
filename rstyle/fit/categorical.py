"""The capability of models whose response is one of several categories."""

from functools import cached_property
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.categories import shares_of
from rstyle.families.family import total_weight
from rstyle.fit.base import component
from rstyle.fit.capabilities import Outcomes


class Categorical(Outcomes):
    """`expected` gives each category's probability, as draws x rows x categories.

    The response is a category's position, or the share of a row's weight that each one has.
    """

    def observed(self, block: Block) -> Floats:
        """Rows x categories."""
        return shares_of(block.y, len(self.lev)).T

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        uniform = generator.random((*mu.shape[:-1], 1))
        return (mu.cumsum(axis=-1)[..., :-1] <= uniform).sum(axis=-1, dtype=float)

    @cached_property
    def observations(self) -> float:
        """As in R, weights count cases."""
        total = self.frame.total(total_weight)
        return int(total) if total == int(total) else total

    @property
    def weights_are_counts(self) -> bool:
        outcome = self.frame.in_memory("Resampling").outcome
        y, weights = outcome.y, outcome.weights
        if y.ndim > 1 or weights is None:
            return False
        return bool(weights.max() > 1 and not (weights % 1).any())

    def _residuals(self, block: Block) -> Floats:
        return self.observed(block) - self.mu(block)

    @component
    def lev(self) -> list[str]:
        return list(self.frame.design.categories)

    @component
    def fitted_values(self) -> Any:
        return self.frame.per_row(self.mu, self.lev, padded=False)

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self._residuals, self.lev, padded=False)

    @verb_method
    def fitted(self) -> Any:
        return self.frame.per_row(self.mu, self.lev)

    @verb_method
    def resid(self) -> Any:
        return self.frame.per_row(self._residuals, self.lev)
