"""The log-likelihoods of binomial and Poisson rows, with the derivatives that Laplace's needs.

A row's is y log μ + (1 - y) log(1 - μ), or y log μ - μ: one side that rises with η, and one that
falls. The families keep μ off 0 and 1, as R does, and far out their deviance then no longer has the
slope of their score. These are exact there, and NaN outside a link's range.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.families.family import Family


class Side(NamedTuple):
    value: Any
    rate: Any  # at which it rises, or falls
    bend: Any  # the derivative of that rate


def _logit(eta: Floats) -> tuple[Side, Side]:
    log_mu = np.minimum(eta, 0) - np.log1p(np.exp(-abs(eta)))
    mu, rest = np.exp(log_mu), np.exp(log_rest := log_mu - eta)
    return Side(log_mu, rest, -mu * rest), Side(log_rest, mu, mu * rest)


def _normal(eta: Floats) -> Side:
    rate = math.sqrt(2 / math.pi) / special.erfcx(-eta / math.sqrt(2))
    return Side(special.log_ndtr(eta), rate, -rate * (eta + rate))


def _cauchy(eta: Floats) -> Side:
    rate = 1 / ((1 + eta**2) * (angle := np.arctan2(1, -eta)))
    return Side(np.log(angle / math.pi), rate, -rate * (2 * eta / (1 + eta**2) + rate))


def _mirrored(side: Side) -> Side:
    return side._replace(bend=-side.bend)


def _cloglog(eta: Floats) -> tuple[Side, Side]:
    hazard = np.exp(eta := np.minimum(eta, 300))
    rate, log_mu = 1 / special.exprel(hazard), eta + np.log(special.exprel(-hazard))
    return Side(log_mu, rate, rate * (1 - hazard - rate)), Side(-hazard, hazard, hazard)


def _relative_risk(eta: Floats) -> tuple[Side, Side]:
    odds = 1 / np.expm1(-eta)
    return Side(eta, 1, 0), Side(np.log(-np.expm1(eta)), odds, odds * (1 + odds))


def _log_of_power(eta: Floats, power: int = 1) -> Side:
    return Side(power * np.log(eta), power / eta, -power / eta**2)


_SIDES: dict[tuple[str, str], Callable[[Floats], tuple[Side, Side]]] = {
    ("binomial", "logit"): _logit,
    ("binomial", "probit"): lambda eta: (_normal(eta), _mirrored(_normal(-eta))),
    ("binomial", "cauchit"): lambda eta: (_cauchy(eta), _mirrored(_cauchy(-eta))),
    ("binomial", "cloglog"): _cloglog,
    ("binomial", "log"): _relative_risk,
    ("binomial", "identity"): lambda eta: (_log_of_power(eta), _mirrored(_log_of_power(1 - eta))),
    ("poisson", "log"): lambda eta: (Side(eta, 1, 0), Side(-(mu := np.exp(eta)), mu, mu)),
    ("poisson", "sqrt"): lambda eta: (_log_of_power(eta, 2), Side(-(eta**2), 2 * eta, 2)),
    ("poisson", "identity"): lambda eta: (_log_of_power(eta), Side(-eta, 1, 0)),
}


class Responses:
    """What multiplies each side, and each side's value in a perfect fit."""

    def __init__(self, family: Family, block: Block) -> None:
        y, self.prior = block.y, block.or_ones(block.weights)
        self.kind, is_binomial = (family.name, family.link), family.name == "binomial"
        self.is_canonical = family.link == ("logit" if is_binomial else "log")
        self.counts = self.prior * y, self.prior * (1 - y * is_binomial)
        self.perfect = np.log(y + (y == 0)), np.log(1 - y * (y < 1)) if is_binomial else -y
        self.absent, self.in_range = (
            np.flatnonzero(self.prior == 0),
            family.linkfun(np.array([0.5])),
        )


class Rows:
    def __init__(self, responses: Responses, eta: Floats) -> None:
        eta[responses.absent] = responses.in_range
        self.responses, self.eta = responses, eta
        self.rising, self.falling = _SIDES[responses.kind](eta)

    @property
    def deviances(self) -> Floats:
        (up, down), (of_up, of_down) = self.responses.counts, self.responses.perfect
        return 2 * (up * (of_up - self.rising.value) + down * (of_down - self.falling.value))

    @cached_property
    def scores(self) -> Floats:
        up, down = self.responses.counts
        return up * self.rising.rate - down * self.falling.rate

    @cached_property
    def expected(self) -> Floats:
        """The information."""
        return self.responses.prior * self.rising.rate * self.falling.rate

    @cached_property
    def observed(self) -> Floats:
        if self.responses.is_canonical:
            return self.expected
        up, down = self.responses.counts
        return down * self.falling.bend - up * self.rising.bend

    @property
    def expected_slopes(self) -> Floats:
        rising, falling = self.rising, self.falling
        return self.responses.prior * (rising.bend * falling.rate + rising.rate * falling.bend)
