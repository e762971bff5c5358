"""The capabilities of models whose mean is a link's inverse of X times beta."""

from functools import cached_property
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block, Predictor
from rstyle.families.family import Family
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.base import Fit, component
from rstyle.fit.capabilities import HasCovariance, Outcomes


class LinearPredictor(Fit):
    """Gives residuals, and predictions by term, on the link's scale and with intervals."""

    role = "a mean with a single linear predictor"

    family: Family

    @cached_property
    def eta(self) -> Predictor:
        return Predictor(self.estimates)

    def mu(self, block: Block) -> Floats:
        with np.errstate(all="ignore"):  # a row of weight 0 may lie outside the link's range
            return self.family.linkinv(self.eta(block))

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        eta, family = draws @ x.T, self.family
        if offset is not None:
            eta += offset
        mu = family.linkinv(eta)
        if family.valideta(eta) and family.validmu(mu):
            return mu
        allowed = [family.valideta(e) and family.validmu(m) for e, m in zip(eta, mu, strict=True)]
        return np.where(np.array(allowed)[:, None], mu, np.nan)

    @property
    def out_of_range(self) -> str:
        return f"a mean outside the range of the {self.family.name} family"

    @property
    def residual_type(self) -> str:
        """What `resid` gives unless asked."""
        return "working"

    def working_weights(self, block: Block) -> Floats | None:
        """The weights of the last least-squares solve."""
        return block.weights

    @np.errstate(all="ignore")
    def working_residuals(self, block: Block) -> Floats:
        return self.response_residuals(block) / self.family.mu_eta(self.eta(block))

    @np.errstate(all="ignore")
    def pearson_residuals(self, block: Block) -> Floats:
        scaled = self.response_residuals(block) / np.sqrt(self.family.variance(self.mu(block)))
        return scaled if block.weights is None else scaled * np.sqrt(block.weights)

    def deviance_residuals(self, block: Block) -> Floats:
        mu = self.mu(block)
        y = block.y if block.weights is None else np.where(block.weights > 0, block.y, mu)
        shares = np.maximum(self.family.unit_deviance(y, mu), 0)
        if block.weights is not None:
            shares *= block.weights
        return np.copysign(np.sqrt(shares), block.y - mu)

    def description(self) -> dict[str, Any]:
        return super().description() | {"family": self.family.name, "link": self.family.link}

    @component
    def residuals(self) -> Any:
        """The working residuals: for a linear model, y - fitted."""
        return self.frame.per_row(self.working_residuals, padded=False)

    @component
    def weights(self) -> Any:
        """The working weights."""
        return self.frame.per_row(lambda b: b.or_ones(self.working_weights(b)), padded=False)


class AdditiveErrors(LinearPredictor, HasCovariance):
    """y is X beta plus an error whose variance is the dispersion over the row's weight. Gives
    prediction intervals."""

    wald_statistic = "F"
    weights = Fit.weights

    family: Family = GAUSSIAN

    def mu(self, block: Block) -> Floats:
        return self.eta(block)

    def working_residuals(self, block: Block) -> Floats:
        return self.response_residuals(block)

    def pearson_residuals(self, block: Block) -> Floats:
        raw = self.response_residuals(block)
        return raw if block.weights is None else raw * np.sqrt(block.weights)

    deviance_residuals = pearson_residuals


class Distribution(LinearPredictor, Outcomes):
    """The response follows the distribution of the family."""

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        return self.family.draw(mu, nuisance, generator)

    @property
    def why_no_outcomes(self) -> str | None:
        if self.family.has_likelihood:
            return None
        return (
            f"The {self.family.name} family gives a mean and a variance but no distribution to "
            "draw outcomes from, so it has expected values only."
        )

    @property
    def weights_scale_noise(self) -> bool:
        family = self.family
        return self.frame.is_weighted and family.counts_dispersion and family.has_likelihood
