"""Link functions. As in R, a mean is kept off the edge of its range by the machine's epsilon."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats

EPSILON = sys.float_info.epsilon
Curve = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Link:
    name: str
    linkfun: Curve  # eta from mu
    linkinv: Curve
    mu_eta: Curve  # the derivative of linkinv
    valideta: Callable[[Floats], bool] = lambda eta: True

    def mu_and_mu_eta(self, eta: Floats) -> tuple[Floats, Floats]:
        """Both at once: for the common links, the one follows cheaply from the other."""
        if self.name == "logit":
            odds = _odds(eta)
            total = odds + 1.0
            mu: Floats = odds / total
            return mu, mu / total
        mu = self.linkinv(eta)
        return mu, mu if self.mu_eta is self.linkinv else self.mu_eta(eta)

    def interval(self, eta: Floats, margin: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest mean within `margin` of eta."""
        low, high = eta - margin, eta + margin
        if not self.valideta(np.zeros(1)):  # the inverse turns back, or jumps, at zero
            low = np.where((eta > 0) & (low < 0), 0.0, low)
            high = np.where((eta < 0) & (high > 0), -0.0, high)
        ends = self.linkinv(low), self.linkinv(high)
        return np.minimum(*ends), np.maximum(*ends)

    def __reduce__(self) -> tuple[Callable[[str], "Link"], tuple[str]]:
        return link_named, (self.name,)


@np.errstate(all="ignore")
def _logit(mu: Floats) -> Floats:
    return np.log(mu / np.subtract(1.0, mu))  # as in R; SciPy's takes five times as long


def _odds(eta: Floats) -> Floats:
    if not np.count_nonzero(abs(eta) > 30):
        return np.exp(eta)
    return np.where(np.abs(eta) > 30, EPSILON ** -np.sign(eta), np.exp(np.clip(eta, -30, 30)))


def _logistic(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds)


def _logistic_slope(eta: Floats) -> Floats:
    odds = _odds(eta)
    return odds / (1 + odds) ** 2


def _exponential(eta: Floats) -> Floats:
    return np.maximum(np.exp(eta), EPSILON)


def _inside(probability: Floats) -> Floats:
    return np.minimum(np.maximum(probability, EPSILON), 1 - EPSILON)  # `clip` is slow to start


def _cloglog_slope(eta: Floats) -> Floats:
    rate = np.exp(np.minimum(eta, 700))
    return np.maximum(rate * np.exp(-rate), EPSILON)


_ALL = [
    Link("identity", lambda mu: mu, lambda eta: eta, np.ones_like),
    Link("log", np.log, _exponential, _exponential),
    Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta, lambda eta: bool((eta > 0).all())),
    Link(
        "inverse",
        np.reciprocal,
        np.reciprocal,
        lambda eta: -1 / eta**2,
        lambda eta: bool(eta.all()),
    ),
    Link(
        "1/mu^2",
        lambda mu: 1 / mu**2,
        lambda eta: 1 / np.sqrt(eta),
        lambda eta: -1 / (2 * eta**1.5),
        lambda eta: bool((eta > 0).all()),
    ),
    Link("logit", _logit, _logistic, _logistic_slope),
    Link(
        "probit",
        special.ndtri,
        lambda eta: _inside(special.ndtr(eta)),
        lambda eta: np.maximum(np.exp(-(eta**2) / 2) / np.sqrt(2 * np.pi), EPSILON),
    ),
    Link(
        "cauchit",
        lambda mu: np.tan(np.pi * (mu - 0.5)),
        lambda eta: _inside(np.arctan2(1, -eta) / np.pi),
        lambda eta: np.maximum(1 / (np.pi * (1 + eta**2)), EPSILON),
    ),
    Link(
        "cloglog",
        lambda mu: np.log(-np.log1p(-mu)),
        lambda eta: _inside(-np.expm1(-np.exp(np.minimum(eta, 700)))),
        _cloglog_slope,
    ),
]
LINKS = {link.name: link for link in _ALL}


def link_named(name: str) -> Link:
    return LINKS[name]
