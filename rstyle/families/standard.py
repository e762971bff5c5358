"""The families of `glm`."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, on_behalf_of, warn
from rstyle.design.block import Block
from rstyle.design.outcome import Outcome
from rstyle.families.family import Family, Mean, Scale, weighted_sum
from rstyle.rlang.levels import as_factor
from rstyle.rlang.misread import COUNTED_ROWS, marks_missing, refuse_misread_numbers, rows_counted
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import String
from rstyle.rlang.values import Coded, Columns, Factor, Text, Value

_LARGEST_RATE = 1e18  # NumPy's limit; beyond it a count's noise is a billionth of its mean
_ROWS_A_LOG = 8  # so many probabilities, each kept off 0 by its link, never underflow
_LEAST_DISPERSION = 1e-100  # stands for none, where a distribution takes its reciprocal


class Gaussian(Family):
    name = "gaussian"
    canonical_link = "identity"

    def variance(self, mu: Floats) -> Floats:
        return np.ones_like(mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        weights = None if block.weights is None else block.weights[block.weights > 0]
        variance = scale.deviance / scale.nobs
        each = math.log(2 * math.pi * variance) + 1 if variance > 0 else -math.inf
        if weights is None:
            return -block.size * each / 2
        return float(np.log(weights).sum() - len(weights) * each) / 2 if len(weights) else 0.0

    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        return mu + np.sqrt(dispersion) * generator.standard_normal(mu.shape)


GAUSSIAN = Gaussian()


def y_log_ratio(y: Floats, mu: Floats) -> Floats:
    """y log(y / mu), which is 0 where y is."""
    return y * np.log(np.maximum(y / mu, 1e-300))


def _is_fractional(counts: Floats, slack: float) -> bool:
    fractions = np.rint(counts)
    fractions -= counts
    return bool(np.count_nonzero(np.abs(fractions, out=fractions) > slack))


def _outside_range(y: Floats, label: str) -> str:
    """A condition is offered only for two codes. With more, it would model the miscoded rows."""
    outside = int(np.count_nonzero((y < 0) | (y > 1)))
    low, high = (repr(float(end)).removesuffix(".0") for end in (y.min(), y.max()))
    found = f"{label} runs from {low} to {high}, and is outside that in {rows_counted(outside)}."
    if outside > 1 and len(np.unique(y)) == 2:
        return f"{found} If {high} codes a success and {low} a failure, write I({label} == {high})."
    return (
        f"{found} Correct what is miscoded, or make it missing. If it counts successes, "
        "write cbind(successes, failures), with no weights= for the trials."
    )


def _further_levels(factor: Coded, label: str) -> str:
    """A condition is offered only if no level looks like a slip, which it would hide."""
    levels, counts = factor.levels, np.minimum(factor.counts(), COUNTED_ROWS + 1)
    found = f"{label} has {listing(levels)}."
    if 10 * counts.min() <= counts.max():
        found += f" '{levels[counts.argmin()]}' is in {rows_counted(int(counts.min()))}."
    elif len({level.strip().casefold() for level in levels}) == len(levels) and not any(
        map(marks_missing, levels)
    ):
        first = deparse(String(levels[0]))
        found += " For all of them, use multinom() or polr()."
        return f"{found} For the first against the rest, write I({label} != {first})."
    return f"{found} Correct what is misspelt, make missing what is unknown, or merge levels."


class Binomial(Family):
    name = "binomial"
    has_dispersion = False
    edges = (0.0, 1.0)
    canonical_link = "logit"
    safe_links = ("logit", "probit", "cloglog", "cauchit")

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        if isinstance(response, Coded):
            return Outcome(self._second_level(response, label), weights)
        if isinstance(response, Columns) and len(response.names) > 1:
            if len(response.names) > 2 or response.values.min() < 0:
                raise RStyleError(
                    f"The response {label} must be cbind(successes, failures), none negative."
                )
            counts, trials = response.values, response.values.sum(axis=1)
            share = counts[:, 0] / np.where(trials > 0, trials, 1)
            if not trials.any():
                raise RStyleError(f"The response {label} has no trials in any row.")
            outcome = Outcome(share, trials if weights is None else weights * trials, trials)
        else:
            outcome = super().read_outcome(response, label, weights)
            if weights is not None:
                outcome = replace(
                    outcome, y=np.where(weights > 0, outcome.y, np.clip(outcome.y, 0, 1))
                )
            if not 0 <= outcome.y.min() <= outcome.y.max() <= 1:
                y = outcome.y if weights is None else outcome.y[weights > 0]
                raise RStyleError(
                    f"A {self.name} response lies from 0 to 1, but {_outside_range(y, label)}"
                )
            counts = outcome.y if weights is None else outcome.y * weights
        if self.has_likelihood and _is_fractional(counts, 1e-3):
            way_out = (
                "If it is a share of trials, pass their numbers as weights=; if not"
                if outcome.weights is None
                else "Check the numbers of trials or, for survey weights"
            )
            warn(
                f"The response {label} gives non-integer numbers of successes. "
                f"{way_out}, use quasibinomial."
            )
        return outcome

    def _second_level(self, response: Coded, label: str) -> Floats:
        two = isinstance(response, Factor) and len(response.levels) == 2
        factor = response if two else as_factor(response)
        if isinstance(response, Text):
            on_behalf_of(label, refuse_misread_numbers, response)
        if len(factor.levels) < 2 or "" in factor.levels:
            raise RStyleError(
                f"A {self.name} response has two named levels, but in the fitted rows {label} has "
                f"{listing(factor.levels)}. Check the subset, and how missing values are marked."
            )
        if len(factor.levels) > 2:
            raise RStyleError(
                f"A {self.name} response has two levels, but {_further_levels(factor, label)}"
            )
        return factor.values.astype(float)

    def variance(self, mu: Floats) -> Floats:
        return mu * (1 - mu)

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        failures = 1.0 - y
        if not y.dot(failures):  # every y is 0 or 1, and one logarithm does
            return 2.0 * np.log(1.0 / abs(mu - failures))  # rounded as R's, which separation shows
        return 2 * (y_log_ratio(y, mu) + y_log_ratio(failures, 1 - mu))

    def deviance(self, block: Block, mu: Floats) -> float:
        failures = 1.0 - block.y
        if block.weights is not None or block.y.dot(failures):
            return super().deviance(block, mu)
        # One logarithm serves the product of several rows' probabilities.
        products = np.multiply.reduceat(mu - failures, np.arange(0, block.size, _ROWS_A_LOG))
        return -2 * float(np.add.reduce(np.log(abs(products))))

    def mustart(self, block: Block) -> Floats:
        trials = block.weights if block.trials is None else block.trials
        return (block.y + 0.5) / 2 if trials is None else (trials * block.y + 0.5) / (trials + 1)

    def validmu(self, mu: Floats) -> bool:
        return bool(mu.min(initial=0.5) > 0 and mu.max(initial=0.5) < 1)

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        y, weights = block.y, block.weights
        if weights is None:  # of 0s and 1s, it is minus half the deviance
            deviance = scale.deviance * (block.size / (scale.nobs or 1))
            if y.dot(1.0 - y):  # as in R, a share counts as the nearer of them
                mu = mean(block)
                deviance += (self.unit_deviance(np.rint(y), mu) - self.unit_deviance(y, mu)).sum()
            return -float(deviance) / 2
        mu = mean(block)
        # Weights count trials, unless cbind() gave those and the weights repeat whole rows.
        size = weights if block.trials is None else block.trials
        n, k = np.rint(size), np.rint(size * block.y)
        ways = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
        each = ways + special.xlogy(k, mu) + special.xlog1py(n - k, -mu)
        return weighted_sum(block, each / np.where(size > 0, size, 1))

    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        """A single trial."""
        return (generator.random(mu.shape) < mu).astype(float)


class QuasiBinomial(Binomial):
    name = "quasibinomial"
    has_dispersion = True
    has_likelihood = False


class _Positive(Family):
    """A family whose mean is positive."""

    safe_links = ("log",)

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        outcome = super().read_outcome(response, label, weights)
        least = (outcome.y if weights is None else outcome.y[weights > 0]).min()
        if least < 0 or (least == 0 and not self.edges):
            raise RStyleError(
                f"A {self.name} response can't be negative{'' if self.edges else ' or zero'}, but "
                f"{label} has {least:g}. If that is a code for a missing value, make it missing; "
                "if it was observed, choose another family."
            )
        return outcome

    def validmu(self, mu: Floats) -> bool:
        return bool(mu.min(initial=1) > 0 and mu.max(initial=1) < math.inf)


class Poisson(_Positive):
    name = "poisson"
    has_dispersion = False
    edges = (0.0,)
    canonical_link: ClassVar[str | None] = "log"

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        outcome = super().read_outcome(response, label, weights)
        if self.has_likelihood and _is_fractional(outcome.y, 1e-7):
            warn(
                f"The response {label} has non-integer values, so it is not a count. Use "
                "quasipoisson; or, for a rate, the count with offset(log(exposure))."
            )
        return outcome

    def variance(self, mu: Floats) -> Floats:
        return mu

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * (y_log_ratio(y, mu) - (y - mu))

    def mustart(self, block: Block) -> Floats:
        return block.y + 0.1

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        y, mu = block.y, mean(block)
        each = y * np.log(mu) - mu - special.gammaln(y + 1)
        return weighted_sum(block, np.where(np.abs(y - np.rint(y)) > 1e-7, -math.inf, each))

    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        return np.where(mu < _LARGEST_RATE, generator.poisson(np.minimum(mu, _LARGEST_RATE)), mu)


class QuasiPoisson(Poisson):
    name = "quasipoisson"
    has_dispersion = True
    has_likelihood = False


class GammaFamily(_Positive):
    name = "Gamma"

    def variance(self, mu: Floats) -> Floats:
        return mu**2

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return 2 * ((y - mu) / mu - np.log(y / mu))

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        shape = scale.total_weight / np.float64(scale.deviance)
        if not 0 < shape < 1e13:  # a perfect fit, where the terms below cancel to rounding error
            return math.nan
        scaled = block.y * shape / mean(block)
        return weighted_sum(
            block, shape * np.log(scaled) - scaled - np.log(block.y) - special.gammaln(shape)
        )

    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        return gamma_draws(mu, dispersion, generator)


def gamma_draws(mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
    dispersion = np.maximum(dispersion, _LEAST_DISPERSION)
    return generator.gamma(1 / dispersion, mu * dispersion)


class InverseGaussian(_Positive):
    name = "inverse.gaussian"

    def variance(self, mu: Floats) -> Floats:
        return mu**3

    def unit_deviance(self, y: Floats, mu: Floats) -> Floats:
        return (y - mu) ** 2 / (y * mu**2)

    def log_likelihood(self, block: Block, mean: Mean, scale: Scale) -> float:
        dispersion = scale.deviance / scale.total_weight
        return -weighted_sum(block, np.log(2 * math.pi * dispersion * block.y**3) + 1) / 2

    def draw(self, mu: Floats, dispersion: Floats, generator: np.random.Generator) -> Floats:
        return generator.wald(mu, 1 / np.maximum(dispersion, _LEAST_DISPERSION))
