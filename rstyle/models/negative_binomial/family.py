"""Counts whose variance is mu + mu^2/theta."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.families.family import Mean, Scale, weighted_sum
from rstyle.families.standard import Poisson, gamma_draws, y_log_ratio
from rstyle.printing import numbers


@dataclass(frozen=True, repr=False)
class NegativeBinomial(Poisson):
    name = "negative binomial"

    theta: float = 1.0

    @property
    def family(self) -> str:
        return f"Negative Binomial({numbers.format_number(numbers.round(self.theta, 4))})"

    def variance(self, mu: Floats) -> Floats:
        return mu + mu**2 / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (y_log_ratio(y, mu) - (y + self.theta) * np.log1p((y - mu) / (mu + self.theta)))

    def mustart(self, block: Block) -> Floats:
        return block.y + (block.y == 0) / 6

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        y, mu, theta = block.y, mean(block), self.theta
        ways = special.gammaln(theta + y) - special.gammaln(theta) - special.gammaln(y + 1)
        return weighted_sum(
            block, ways + y * np.log(mu / (theta + mu)) - theta * np.log1p(mu / theta)
        )

    def theta_derivatives(self, block: Block, mu: Floats) -> Floats:
        """This block's share of the score and the observed information for theta."""
        y, theta = block.y, self.theta
        excess = (y - mu) / (mu + theta)
        score = special.digamma(theta + y) - special.digamma(theta) - np.log1p(mu / theta) - excess
        bend = special.zeta(2, theta) - special.zeta(2, theta + y)
        information = bend - mu / (theta * (mu + theta)) - excess / (mu + theta)
        return np.array([weighted_sum(block, score), weighted_sum(block, information)])

    def draw(self, mu: Floats, theta: Floats, generator: np.random.Generator) -> Floats:
        return super().draw(gamma_draws(mu, 1 / theta, generator), theta, generator)
