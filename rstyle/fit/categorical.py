"""The capability of models whose response is one of several categories."""

from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy.special import xlogy

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.categories import shares_of
from rstyle.design.recipes import Input
from rstyle.families.family import total_weight
from rstyle.fit.base import component
from rstyle.fit.capabilities import Outcomes
from rstyle.rlang.conversion import to_array
from rstyle.rlang.levels import TRUTH_LEVELS
from rstyle.rlang.values import Factor, Logical, Numeric


class Categorical(Outcomes):
    """`expected` gives each category's probability, as draws x rows x categories.

    The response is a category's position, or the share of a row's weight that each one has.
    """

    reported: ClassVar[tuple[str, ...]] = ("response", "nobs", "pseudo_r_squared", "logLik", "AIC")

    def observed(self, block: Block) -> Floats:
        """Rows x categories."""
        return shares_of(block.y, len(self.lev)).T

    @cached_property
    def class_values(self) -> pd.Categorical:
        """Each category as the response's own column holds it, so that the two can be compared."""
        design, levels = self.frame.design, self.lev
        match list({s.name: s.like for s in design.recipes[0] if isinstance(s, Input)}.values()):
            case [Factor() as column] if [k for k in column.levels if k in levels] == levels:
                return to_array(column.holding(np.array([*map(column.levels.index, levels)])))
            case [Logical()] if levels == list(TRUTH_LEVELS):
                return pd.Categorical([False, True])
            case [Numeric()]:
                numbers = pd.Index(pd.to_numeric(levels, errors="coerce"))
                if numbers.is_unique and not numbers.hasnans:
                    return pd.Categorical(numbers, numbers)
        return pd.Categorical(levels, levels)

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
        outcome = self.frame.in_memory("A resample, or an average effect,").outcome
        y, weights = outcome.y, outcome.weights
        if y.ndim > 1 or weights is None:
            return False
        return bool(weights.max() > 1 and not (weights % 1).any())

    def description(self) -> dict[str, Any]:
        """With the deviance of the intercepts alone, which give each category its share."""
        if self.frame.design.offset_keys or not self.layout.terms.intercept:
            return super().description()
        counts = self.frame.total(lambda block: block.or_ones(block.weights) @ self.observed(block))
        null_deviance = -2 * float(xlogy(counts, counts / counts.sum()).sum())
        return super().description() | {"null_deviance": null_deviance}

    @component
    def lev(self) -> list[str]:
        return list(self.frame.design.categories)

    @component
    def fitted_values(self) -> Any:
        return self.frame.per_row(self.mu, self.lev, padded=False)

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, self.lev, padded=False)

    @verb_method
    def fitted(self) -> Any:
        return self.frame.per_row(self.mu, self.lev)

    @verb_method
    def resid(self) -> Any:
        return self.frame.per_row(self.response_residuals, self.lev)
