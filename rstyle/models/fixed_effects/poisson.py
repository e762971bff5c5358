"""`fepois`: iteratively reweighted least squares, with the effects absorbed at every step."""

import math
from functools import cached_property
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
from scipy.special import gammaln, xlogy

from rstyle.core.arguments import count, number
from rstyle.core.arrays import Floats, plus_offset
from rstyle.core.errors import RStyleError, warn
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import Outcome, numeric_outcome
from rstyle.families.names import as_family
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.linear_predictor import Distribution
from rstyle.fit.separation import Separation
from rstyle.formulas.terms import Terms
from rstyle.models.fixed_effects.fit import AbsorbedFit
from rstyle.models.fixed_effects.frames import absorbed, absorption_of, fixest_layout
from rstyle.models.fixed_effects.options import FixestFitter
from rstyle.models.fixed_effects.within import Within
from rstyle.rlang.values import Value

_FAR = 0.5  # a step in the linear predictor from which Newton's method needs help
_NEAR, _MOST_ROUGH = 0.05, 8  # until so small a step, or so many, the sweeps may be rough
_MOST_HALVINGS = 40
_LEAST_MEAN = 1e-150


class PoissonFit(AbsorbedFit, Distribution):
    title = "Poisson"
    reported = ("response", "nobs", "pseudo_r_squared", "logLik")

    steps: int
    has_converged: bool
    runaway: Separation | None

    @property
    def separation(self) -> Separation | None:
        return self.runaway

    def working_weights(self, block: Block) -> Floats:
        return self.mu(block) if block.weights is None else self.mu(block) * block.weights

    @cached_property
    def _likelihoods(self) -> Floats:
        """Of the fit, of a constant mean, and of the saturated model. Unlike `glm`'s, they are
        finite for a response that is no count, as in a gravity model."""
        mean = np.average(self.frame.outcome.y, weights=self.frame.outcome.weights)

        def of_block(block: Block) -> Floats:
            y, eta = block.y, self.eta(block)
            each = [y * eta - np.exp(eta), y * math.log(mean) - mean, xlogy(y, y) - y]
            return (np.array(each) - gammaln(y + 1)) @ block.or_ones(block.weights)

        return self.frame.total(of_block)

    def log_likelihood(self) -> float:
        return float(self._likelihoods[0])

    @property
    def residual_deviance(self) -> float:
        return float(2 * (self._likelihoods[2] - self._likelihoods[0]))

    def measures(self) -> dict[str, float]:
        own, null, _ = self._likelihoods.tolist()
        return {"pr2": 1 - own / null, "apr2": 1 - (own - self.parameters + 1) / null}

    @property
    def printed_measures(self) -> list[str]:
        is_null = self.parameters == self.layout.terms.intercept
        return ["ll", "bic"] if is_null else ["ll", "apr2", "bic", "cor2"]

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"pseudo_r_squared": self.measures()["pr2"]} | super().statistics(vcov)

    @component
    def iterations(self) -> int:
        return self.steps

    @component
    def convStatus(self) -> bool:
        return self.has_converged


class _Step(NamedTuple):
    """The extremes of a step in the linear predictor."""

    rise: float
    fall: float
    fall_of_counts: float  # among the rows whose response is not 0

    @property
    def size(self) -> float:
        return max(self.rise, self.fall)

    def runs_away(self, tolerance: float) -> bool:
        """Whether it only lowers the means of zeros, and so could go on for ever."""
        return self.fall > _FAR and max(self.rise, self.fall_of_counts) < tolerance


class _Iteration:
    """The current estimates, with their linear predictor and means."""

    def __init__(self, frame: MemoryFrame) -> None:
        self.frame, self.y, self.prior = frame, frame.outcome.y, frame.outcome.weights
        self.codes = [frame.arrays[each.variable] for each in absorbed(frame)]
        self.totals = [np.bincount(own, self.weighted(self.y)) for own in self.codes]
        self.beta: Floats = np.zeros(len(frame.design.layout.names))
        self.effects: list[Floats] = [np.zeros(len(each)) for each in self.totals]
        # The start is halfway between the response and what the effects alone make of it.
        shift = 0.0 if frame.offset is None else frame.offset - frame.offset.max()
        self.mu = np.maximum(np.exp(np.broadcast_to(shift, len(frame))), _LEAST_MEAN)
        self.mu *= self.weighted(self.y).sum() / self.weighted(self.mu).sum()
        self.balance()
        self.mu = (self.y + self.mu) / 2
        self.eta = np.log(self.mu)

    def weighted(self, values: Floats) -> Floats:
        return values if self.prior is None else values * self.prior

    def balance(self) -> None:
        """Give each factor in turn its best effects, at which its groups' totals are fitted.
        Newton's method would bring a mean that is far too large down by only 1 a step."""
        for effects, own, total in zip(self.effects, self.codes, self.totals, strict=True):
            ratio = np.where(total > 0, total / np.bincount(own, self.weighted(self.mu)), 1)
            effects += np.log(ratio)
            self.mu *= ratio.take(own)

    def working(self, block: Block) -> Floats:
        rows = block.rows
        return block.beside(self.eta[rows] + block.y / self.mu[rows] - 1, block.layout)

    def predictor(self, beta: Floats, effects: list[Floats]) -> Floats:
        def of_block(block: Block) -> Floats:
            eta = plus_offset(block.times(beta), block.offset)
            for each, own in zip(effects, self.codes, strict=True):
                eta += each.take(own[block.rows])
            return eta

        return self.frame.collect(of_block)

    def move(self, beta: Floats, effects: list[Floats], is_first: bool) -> _Step:
        """Go to these estimates or, until the likelihood rises, part of the way. Gives the whole
        step."""
        eta = self.predictor(beta, effects)
        step = self._step_to(eta)
        is_far = step.size > _FAR
        for _ in range(_MOST_HALVINGS):
            mu = np.exp(eta)
            if is_first or not is_far or self._gain(eta, mu) >= 0:
                break
            eta += self.eta
            eta /= 2
            beta = (beta + self.beta) / 2
            effects = [(a + b) / 2 for a, b in zip(effects, self.effects, strict=True)]
        self.beta, self.effects, self.eta = beta, effects, eta
        self.mu = np.clip(mu, _LEAST_MEAN, 1 / _LEAST_MEAN, out=mu)
        if is_far and self.codes:
            self.balance()
            self.eta = np.log(self.mu) if mu.min() > 1e-100 else self.predictor(beta, effects)
        return step

    def _step_to(self, eta: Floats) -> _Step:
        def of_block(block: Block) -> Floats:
            step = eta[block.rows] - self.eta[block.rows]
            return np.array([step.max(), -step.min(), -(step * (block.y > 0)).min()])

        return _Step(*self.frame.reduce(of_block, cast(Any, np.maximum)).tolist())

    def _gain(self, eta: Floats, mu: Floats) -> float:
        def of_block(block: Block) -> float:
            rows, rounding = block.rows, 1e-13
            gains = block.y * (eta[rows] - self.eta[rows] + rounding) - (mu[rows] - self.mu[rows])
            return float((gains if block.weights is None else gains * block.weights).sum())

        return self.frame.total(of_block)


class Poisson(FixestFitter):
    removes_zeros = True

    glm_iter: Annotated[int, count] = 25
    glm_tol: Annotated[float, lambda name, given: number(name, given, 1e-300, 1)] = 1e-8

    def designs(self, terms: Terms) -> Terms:
        if terms.instrumented:
            raise RStyleError("fepois() takes no instruments. They are for feols().")
        return super().designs(terms)

    def read_outcome(self, response: Value, label: str, weights: Floats | None) -> Outcome:
        outcome = numeric_outcome(response, label, weights)
        if outcome.y.min() < 0:
            raise RStyleError(f"The response {label} has negative values, so it is not a count.")
        if not (outcome.y if weights is None else outcome.y * weights).any():
            raise RStyleError(
                f"The response {label} is 0 in every row, so there is nothing to fit."
            )
        return outcome

    def __call__(self, call: Call) -> PoissonFit:
        call, frame, emptied = self.prepared(call)
        layout, unused = fixest_layout(frame, frame.design.layout)
        with np.errstate(all="ignore"):
            fields = self._maximised(frame.with_layout(layout))
        fit = PoissonFit(
            call=call,
            family=as_family("poisson"),
            request=self.request,
            emptied=emptied,
            unused=unused,
            **fields,
        ).checked()
        if fit.runaway:
            fit.runaway.warn()
        elif not fit.has_converged:
            warn(f"fepois() did not converge in {self.glm_iter} iterations. Raise glm_iter=.")
        return fit

    def _maximised(self, frame: MemoryFrame) -> dict[str, Any]:
        # The error that a Newton step leaves is of the order of its square.
        tolerance, now = max(30 * self.glm_tol, 1e-9), _Iteration(frame)
        absorption = absorption_of(frame, now.weighted(now.mu), self.fixef_iter)
        free, start, steps, size = absorption.rank(), None, 0, math.inf
        while True:
            is_rough = size > _NEAR and steps < min(_MOST_ROUGH, self.glm_iter - 1)
            within = Within.of(frame, absorption, now.working, start, 1e-5 if is_rough else 1e-11)
            solution, before, start = within.solved(), now.beta, within.effects.by_factor
            beta = np.nan_to_num(solution.coefficients)
            step = now.move(beta, within.fixed_effects(beta), is_first=not steps)
            steps, size = steps + 1, step.size
            has_converged = not is_rough and size < tolerance
            is_last = has_converged or steps == self.glm_iter
            if is_last or (steps > 15 and step.runs_away(tolerance)):
                break
            absorption = absorption.reweighted(now.weighted(now.mu))
        is_separated = not has_converged and step.runs_away(1e-3)
        return {
            "frame": frame,
            "estimates": np.where(np.isnan(solution.coefficients), np.nan, now.beta),
            "solution": solution,
            "ordinary": solution,
            "projections": [each[:, :-1].copy() for each in start],
            "effects": now.effects,
            "free_effects": free,
            "steps": steps,
            "has_converged": bool(has_converged),
            "runaway": _separation(frame, now.beta, now.beta - before, steps)
            if is_separated
            else None,
        }


def _separation(frame: MemoryFrame, beta: Floats, move: Floats, steps: int) -> Separation:
    layout = frame.design.layout
    reach = frame.reduce(lambda block: np.abs(block.x()).max(axis=0), cast(Any, np.maximum))
    is_running = np.abs(move) * reach > 0.01
    terms = [layout.terms.term_labels[t - 1] for t in np.unique(layout.assign[is_running]) if t]
    return Separation.along(
        terms or ["the fixed effects"], beta, steps / 2 * (move * is_running)[None]
    )
