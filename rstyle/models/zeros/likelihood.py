"""Zero inflation (Lambert 1992) and the hurdle (Mullahy 1986).

The parameters are the coefficients of the count, those of the zeros, and then any log theta.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.fit.row_likelihood import offsets_of
from rstyle.fit.several_predictors import SeveralPredictors
from rstyle.models.zeros.counts import count_derivatives, log_probability
from rstyle.numerics.latent import METHODS, Latent
from rstyle.numerics.row_derivatives import RowDerivatives

PARTS = ("count", "zero")
COUNT, ZERO = range(2)
_GEOMETRIC = np.zeros(1)  # log theta


class _Exponential(Latent):
    """Its distribution function is the inverse of the log link, and has no value above 0."""

    def log_cdf(self, z: Floats) -> Floats:
        return np.where(z <= 0, z, np.nan)

    def log_density(self, z: Floats) -> tuple[Floats, Floats]:
        return z, np.ones_like(z)

    def quantile(self, p: Floats) -> Floats:
        return np.log(p)

    def log_tail(self, z: Floats, side: Floats | float) -> Floats:
        return np.where(side > 0, self.log_cdf(z), np.log(-np.expm1(z)))


LINKS: dict[str, Latent] = {
    "logit": METHODS["logistic"],
    **{name: METHODS[name] for name in ("probit", "cloglog", "cauchit")},
    "log": _Exponential(),
}


class ModifiedCounts(NamedTuple):
    """In both models, a positive count is `factor` times as likely as under the count's own
    distribution, and zero has what is left."""

    eta: Floats
    log_theta: Floats | None
    log_factor: Floats
    log_zero: Floats  # the log of the probability of 0

    @property
    def mean(self) -> Floats:
        return np.exp(self.log_factor + self.eta)

    @property
    def theta(self) -> Floats:
        return np.exp(np.inf if self.log_theta is None else self.log_theta)

    @property
    def variance(self) -> Floats:
        return self.mean * (1 + np.exp(self.eta) * (1 / self.theta - np.expm1(self.log_factor)))

    def log_probability(self, y: Floats) -> Floats:
        positive = self.log_factor + log_probability(y, self.eta, self.log_theta)
        return np.where(y == 0, self.log_zero, positive)


class TwoParts(SeveralPredictors):
    dist: str
    link: str
    zero_dist: str = "binomial"

    @abstractmethod
    def distribution(self, predictors: list[Floats]) -> ModifiedCounts: ...

    @abstractmethod
    def zero_prediction(self, predictors: list[Floats]) -> Floats:
        """What pscl's `predict` gives for the type "zero"."""

    @abstractmethod
    def _zero_start(self, zeros: float) -> float:
        """The zeros' predictor, for data with this share of them."""

    @property
    def dists(self) -> tuple[str, str]:
        return self.dist, self.zero_dist

    @property
    def parts_with_theta(self) -> list[str]:
        return [part for part, dist in zip(PARTS, self.dists, strict=True) if dist == "negbin"]

    def names(self, design: Design) -> tuple[str, ...]:
        layouts = zip(PARTS, (design.layout, *design.others), strict=True)
        coefficients = (f"{part}_{name}" for part, layout in layouts for name in layout.names)
        return *coefficients, *(f"{part}_Log(theta)" for part in self.parts_with_theta)

    def widths(self, block: Block, x: Floats) -> list[int]:
        return [width := len(block.layout.names), len(x) - width]

    def start(self, frame: ModelFrame) -> Floats:
        """Intercepts that give the mean and the share of zeros."""
        weight, total, zeros, *offsets = frame.total(_totals)
        start, design = np.zeros(len(self.names(frame.design))), frame.design
        if design.terms.intercept:
            start[0] = np.log(total / weight) - offsets[COUNT] / weight
        if design.others[0].terms.intercept:
            eta = self._zero_start(zeros / weight)
            start[len(design.layout.names)] = eta - offsets[ZERO] / weight
        return start

    def _theta_at(self, part: int) -> int | None:
        name, having = PARTS[part], self.parts_with_theta
        return len(PARTS) + having.index(name) if name in having else None

    def _log_theta(self, part: int, predictors: list[Floats]) -> Floats | None:
        if (at := self._theta_at(part)) is not None:
            return predictors[at]
        return _GEOMETRIC if self.dists[part] == "geometric" else None

    def _count(self, part: int, y: Floats | None, predictors: list[Floats]) -> RowDerivatives:
        log_theta = self._log_theta(part, predictors)
        return count_derivatives(y, predictors[part], log_theta, part, self._theta_at(part))

    def _log_of_none(self, part: int, predictors: list[Floats]) -> Floats:
        return log_probability(0.0, predictors[part], self._log_theta(part, predictors))

    def _binary(self, side: Floats | float, predictors: list[Floats]) -> RowDerivatives:
        return RowDerivatives.by(ZERO, *LINKS[self.link].tail_derivatives(predictors[ZERO], side))


def _totals(block: Block) -> Floats:
    weights = block.or_ones(block.weights)
    offsets = [0.0 if each is None else weights @ each for each in offsets_of(block)]
    return np.array([weights.sum(), weights @ block.y, weights @ (block.y == 0), *offsets])


class ZeroInflated(TwoParts):
    """A row is 0 with the probability that the link gives, and is otherwise a count."""

    takes_zeros_as_excess: bool = False

    @property
    def approximation(self) -> "ZeroInflated":
        return replace(self, takes_zeros_as_excess=True)

    def by_row(self, y: Floats, predictors: list[Floats]) -> RowDerivatives:
        count = self._count(COUNT, y, predictors)
        if self.takes_zeros_as_excess:  # two regressions apart, which is where pscl starts
            return count + self._binary(np.where(y == 0, 1.0, -1.0), predictors)
        counted = count + self._binary(-1.0, predictors)
        return counted.mixed_with(self._binary(1.0, predictors), y == 0)

    def distribution(self, predictors: list[Floats]) -> ModifiedCounts:
        excess, rest = (LINKS[self.link].log_tail(predictors[ZERO], side) for side in (1.0, -1.0))
        zero = np.logaddexp(excess, rest + self._log_of_none(COUNT, predictors))
        return ModifiedCounts(predictors[COUNT], self._log_theta(COUNT, predictors), rest, zero)

    def zero_prediction(self, predictors: list[Floats]) -> Floats:
        return np.exp(LINKS[self.link].log_tail(predictors[ZERO], 1.0))

    def _zero_start(self, zeros: float) -> float:
        return float(LINKS[self.link].quantile(np.array(zeros)))


class Hurdle(TwoParts):
    """A row is positive with a probability of its own, and is then a count without its 0."""

    def by_row(self, y: Floats, predictors: list[Floats]) -> RowDerivatives:
        is_positive = y > 0
        some = self._count(COUNT, None, predictors).complement()
        truncated = (self._count(COUNT, y, predictors) + some * -1.0).only(is_positive)
        if self.zero_dist == "binomial":
            return truncated + self._binary(np.where(is_positive, 1.0, -1.0), predictors)
        none = self._count(ZERO, None, predictors)
        return truncated + none.only(~is_positive) + none.complement().only(is_positive)

    def distribution(self, predictors: list[Floats]) -> ModifiedCounts:
        if self.zero_dist == "binomial":
            some, zero = (LINKS[self.link].log_tail(predictors[ZERO], side) for side in (1.0, -1.0))
        else:
            some = np.log(-np.expm1(zero := self._log_of_none(ZERO, predictors)))
        factor = some - np.log(-np.expm1(self._log_of_none(COUNT, predictors)))
        return ModifiedCounts(predictors[COUNT], self._log_theta(COUNT, predictors), factor, zero)

    def zero_prediction(self, predictors: list[Floats]) -> Floats:
        return np.exp(self.distribution(predictors).log_factor)

    def _zero_start(self, zeros: float) -> float:
        if self.zero_dist == "binomial":
            return float(LINKS[self.link].quantile(np.array(1 - zeros)))
        return np.log(-np.log(zeros) if self.zero_dist == "poisson" else 1 / zeros - 1)
