"""Counts whose variance is mu + mu^2/theta."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from rstyle.core.arguments import number, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.block import Block
from rstyle.families.family import Family, Mean, Scale, weighted_sum
from rstyle.families.names import COUNT_LINKS, link_among, written
from rstyle.families.standard import Poisson, gamma_draws, y_log_ratio
from rstyle.printing import numbers

_SERIES_FROM = 300.0  # the theta from which Stirling's series, to these terms, is exact to rounding


@dataclass(frozen=True, repr=False)
class NegativeBinomial(Poisson):
    name = "negative binomial"
    canonical_link = None

    theta: float = 1.0

    @property
    def family(self) -> str:
        return f"Negative Binomial({numbers.format_number(numbers.round(self.theta, 4))})"

    def variance(self, mu: Floats) -> Floats:
        return mu + mu**2 / self.theta

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        # log((y + theta) / (mu + theta)), from the smaller, since log1p has no digits near -1.
        gap = y - mu
        ratio = np.copysign(np.log1p(abs(gap) / (np.minimum(y, mu) + self.theta)), gap)
        return 2 * (y_log_ratio(y, mu) - (y + self.theta) * ratio)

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
        rise, bend = _polygamma_gaps(theta, y)
        score = rise - np.log1p(mu / theta) - excess
        information = bend - mu / (theta * (mu + theta)) - excess / (mu + theta)
        return np.array([weighted_sum(block, score), weighted_sum(block, information)])

    def draw(self, mu: Floats, theta: Floats, generator: np.random.Generator) -> Floats:
        return super().draw(gamma_draws(mu, 1 / theta, generator), theta, generator)


def _polygamma_gaps(theta: float, y: Floats) -> tuple[Floats, Floats]:
    """How far digamma rises, and trigamma falls, from theta to theta + y."""
    if theta < _SERIES_FROM:
        rise = special.digamma(theta + y) - special.digamma(theta)
        return rise, special.zeta(2, theta) - special.zeta(2, theta + y)
    # Subtracting would lose the digits that tell these counts from Poisson ones.
    growth = np.log1p(y / theta)
    gap = [np.expm1(-power * growth) * -(theta**-power) for power in range(1, 6)]
    rise = growth + gap[0] / 2 + gap[1] / 12 - gap[3] / 120
    return rise, gap[0] + gap[1] / 2 + gap[2] / 6 - gap[4] / 30


class KnownTheta(NegativeBinomial):
    """As R's `glm` treats it: the standard errors allow for a dispersion, the likelihood not."""

    has_dispersion = True
    likelihood_has_dispersion = False

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return *super().likelihood_name, self.theta

    def draw(self, mu: Floats, theta: Floats, generator: np.random.Generator) -> Floats:
        return super().draw(mu, np.array(self.theta), generator)


@public
def negative_binomial(*unnamed: Any, theta: float | None = None, link: Any = None) -> Family:
    """The negative binomial family of `glm`, for counts of variance mu + mu^2/theta.

    theta: taken as known. `glm_nb` estimates it.
    link: "log" (the default), "identity" or "sqrt".

    >>> negative_binomial(2).family
    'Negative Binomial(2)'
    """
    given, call = written("negative.binomial", unnamed, theta=theta, link=link)
    if not 0 < (theta := number("theta", given.get("theta"))) < np.inf:
        raise RStyleError(f"theta= must be positive and finite, not {theta:g}.")
    return KnownTheta(link_among(given.get("link"), COUNT_LINKS, "negative binomial"), call, theta)
