"""A family: how the response varies about its mean, and the link to the linear predictor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.families.links import LINKS, Link
from rstyle.labelled.classes import Printed
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Value

Mean = Callable[[Block], Floats]


@dataclass(frozen=True, repr=False)
class Family(Printed, ABC):
    """The functions have the names that they have in R's family objects."""

    name: ClassVar[str]
    has_dispersion: ClassVar[bool] = True  # whether it is estimated, not fixed at 1
    has_likelihood: ClassVar[bool] = True
    likelihood_has_dispersion: ClassVar[bool] = True  # if one is estimated at all
    edges: ClassVar[tuple[float, ...]] = ()  # values that y can take but its mean only approach
    canonical_link: ClassVar[str | None] = None  # its `mu_eta` is the variance
    safe_links: ClassVar[tuple[str, ...]] = ("identity", "log")  # they keep any mean in range

    link_functions: Link = LINKS["identity"]
    as_written: Node | None = field(default=None, compare=False)  # for a call to print

    @property
    def family(self) -> str:
        return self.name

    @property
    def link(self) -> str:
        return self.link_functions.name

    def linkfun(self, mu: Floats) -> Floats:
        return self.link_functions.linkfun(mu)

    def linkinv(self, eta: Floats) -> Floats:
        return self.link_functions.linkinv(eta)

    def mu_eta(self, eta: Floats) -> Floats:
        return self.link_functions.mu_eta(eta)

    def valideta(self, eta: Floats) -> bool:
        return self.link_functions.valideta(eta)

    @property
    def counts_dispersion(self) -> bool:
        """Whether a dispersion is among the parameters of the distribution."""
        return self.has_dispersion and self.likelihood_has_dispersion

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        """Equal for two families whose deviances may be compared."""
        return type(self), self.link

    @property
    def is_least_squares(self) -> bool:
        """Whether one weighted solve maximises the likelihood."""
        return self.name == "gaussian" and self.link == "identity"

    def lines(self) -> list[str]:
        return ["", f"Family: {self.family} ", f"Link function: {self.link} ", ""]

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return numeric_outcome(response, label, weights)

    @abstractmethod
    def variance(self, mu: Floats) -> Floats: ...

    @abstractmethod
    def unit_deviance(self, y: Floats, mu: Floats) -> Floats: ...

    def working_weights(self, mu: Floats, mu_eta: Floats) -> Floats:
        """Those of IRLS, but for the prior weights."""
        if self.link_functions.name == self.canonical_link:
            return mu_eta
        return mu_eta * mu_eta / self.variance(mu)

    def mustart(self, block: Block) -> Floats:
        """The mean that IRLS starts from."""
        return block.y

    def validmu(self, mu: Floats) -> bool:
        return True

    def deviance(self, block: Block, mu: Floats) -> float:
        return weighted_sum(block, self.unit_deviance(block.y, mu))

    @abstractmethod
    def log_likelihood(self, block: Block, mean: Mean, scale: "Scale") -> float:
        """This block's share, with the dispersion at the estimate that R's AIC uses."""

    @abstractmethod
    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        """One new observation for each mean."""


@dataclass(frozen=True)
class Scale:
    """The totals from which a family estimates its dispersion for the likelihood."""

    deviance: float
    nobs: int
    total_weight: float


def weighted_sum(block: Block, values: Floats) -> float:
    """A row of weight zero is absent, even where its value is not finite."""
    if block.weights is None:
        return float(np.add.reduce(values))
    return float(np.where(block.weights > 0, values, 0.0) @ block.weights)


def total_weight(block: Block) -> float:
    return block.size if block.weights is None else float(block.weights.sum())


def mean_response(frame: ModelFrame) -> float:
    total, weight = frame.total(lambda b: np.array([weighted_sum(b, b.y), total_weight(b)]))
    return total / weight


def null_deviance(family: Family, mean: float | None, block: Block) -> float:
    """At one `mean`, or with None at that of the offset alone."""
    if mean and mean not in family.edges:
        return family.deviance(block, np.full(block.size, mean))
    if mean is None:
        mu = family.linkinv(np.zeros(block.size) if block.offset is None else block.offset)
    else:
        mu = np.full(block.size, mean)
    unit = family.unit_deviance(block.y, np.where(mu < 0, np.nan, mu) if family.edges else mu)
    return weighted_sum(block, np.where(block.y == mu, 0.0, unit))  # even where both are 0
