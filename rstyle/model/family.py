"""A family: how the response varies about its mean, and the link to the linear predictor."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.labelled.classes import Printed
from rstyle.model.links import LINKS, Link
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Value


@dataclass(frozen=True, repr=False)
class Family(Printed):
    """The Gaussian family. The others override what differs."""

    name: ClassVar[str] = "gaussian"
    has_dispersion: ClassVar[bool] = True  # whether it is estimated, not fixed at 1
    has_likelihood: ClassVar[bool] = True
    extra_parameters: ClassVar[int] = 1  # beside the coefficients, as AIC counts them
    edges: ClassVar[tuple[float, ...]] = ()  # values that y can take but its mean only approach
    safe_links: ClassVar[tuple[str, ...]] = ("identity", "log")  # they keep any mean in range

    linking: Link = LINKS["identity"]
    as_written: Node | None = field(default=None, compare=False)  # for a call to print

    @property
    def family(self) -> str:
        return self.name

    @property
    def link(self) -> str:
        return self.linking.name

    @property
    def is_least_squares(self) -> bool:
        """Whether one weighted solve maximises the likelihood."""
        return self.name == "gaussian" and self.link == "identity"

    def lines(self) -> list[str]:
        return ["", f"Family: {self.family} ", f"Link function: {self.link} ", ""]

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        return numeric_outcome(response, label, weights)

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def first_guess(self, block: Block) -> Floats:
        """R's `mustart`."""
        return block.y

    def allows(self, mu: Floats) -> bool:
        return True

    def deviance(self, block: Block, mu: Floats) -> float:
        return weighted_sum(block, self.unit_deviance(block.y, mu))

    def log_likelihood(
        self, block: Block, mean: Callable[[Block], Floats], scale: "Scale"
    ) -> float:
        """This block's share, with the dispersion at the estimate that R's AIC uses."""
        weights = None if block.weights is None else block.weights[block.weights > 0]
        variance = scale.deviance / scale.nobs
        each = math.log(2 * math.pi * variance) + 1 if variance > 0 else -math.inf
        if weights is None:
            return -block.size * each / 2
        return float(np.log(weights).sum() - len(weights) * each) / 2 if len(weights) else 0.0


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
