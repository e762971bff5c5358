"""`sim_ame`: what changing one variable does to the mean, averaged over the observed rows."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, silenced
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import Fit
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.simulation.estimates import Estimates
from rstyle.inference.simulation.parameters import (
    at_estimate,
    draws_wanted,
    require_finite,
    simulate,
)
from rstyle.inference.simulation.resamples import frequencies
from rstyle.inference.simulation.results import for_category
from rstyle.inference.simulation.variables import Setting, Variables
from rstyle.numerics.random.stream import numpy_generator
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Numeric, Times, Value

_STEP = 1e-5  # about the cube root of the machine's epsilon, as suits a central difference
_CHUNK_CELLS = 32_768  # draws x rows at a time, so that the work stays in a core's cache


@verb
def sim_ame(
    fit: Fit,
    var: str,
    num: int = 1000,
    vcov: Any = None,
    bootstrap: bool = False,
    *,
    weighted: bool | None = None,
) -> Estimates:
    """The average marginal effect of a variable on the mean, over the fitted rows.

    For a factor or a two-valued variable it is each level's contrast with the first; otherwise it
    is the slope. Each row counts once or, if `weighted`, by its weight or its number of trials.
    That is the default for a table of frequencies: a 0/1 outcome whose weights count the trials.
    The result has `coef`, `confint` and `summary`. The other arguments are those of `sim`.

    >>> fit = glm("low ~ lwt + smoke", binomial, data("birthwt"))
    >>> coef(sim_ame(fit, "smoke"))
        smoke
    0.1431454
    """
    variables = Variables(fit)
    weighted = frequencies(fit) is not None if weighted is None else weighted
    if not isinstance(var, str) or (name := variables.named(var)) not in fit.frame.design.inputs:
        raise RStyleError(f"var must be the name of one predictor, not {var!r}.")
    levels, value = variables.as_levels(name), variables.present(name)
    if levels is None and not isinstance(value, Numeric | Times):
        raise RStyleError(f"'{name}' is {value.kind}, which has no one slope. Use sim_apply().")
    if levels is not None and len(levels.levels) < 2:
        raise _no_effect(name, "its observed values all have the same level")
    is_number = levels is None
    if levels is None and len(np.unique(value.values)) == 2:
        levels = as_factor(value)
    if levels is None:
        quantity = functools.partial(_slope, name, weighted, _STEP)
        names, heading = [name], f"Average Marginal Effect: dE(Y)/d{name}"
    else:
        settings = [variables.at_level(name, levels, k) for k in range(len(levels.levels))]
        quantity = functools.partial(_contrasts, name, weighted, settings)
        if levels.levels == ("FALSE", "TRUE") and isinstance(value, Numeric | Times):
            name = variables.factors_of(name)[0]  # it is the condition that is true or false
        names = [name] if is_number else [name + level for level in levels.levels[1:]]
        other = levels.levels[1] if len(settings) == 2 else "level"
        heading = f"Average Marginal Effect: E(Y|{name}={other})-E(Y|{name}={levels.levels[0]})"
    if categories := fit.frame.design.categories:
        names = [f"{category}:{each}" for each in names for category in categories]
        heading = for_category(heading, "k")
    num = draws_wanted(fit, num, 2 * len(names) + 1)
    estimate = at_estimate(quantity, fit)
    if not bootstrap:
        require_finite(fit, quantity, estimate, "the effect of", names)
    notes = []
    if levels is None:
        _require_smooth(fit, name, weighted, estimate)
        notes = [
            f"The slope leaves out the jumps of {each}." for each in variables.factors_of(name)
        ]
    draws = simulate("sim_ame", fit, quantity, num, vcov, bootstrap, numpy_generator())
    return Estimates.of(heading, names, estimate, draws.values, (*notes, *draws.notes))


class _Observed:
    """A model's fitted rows, in which one variable can be changed."""

    def __init__(self, model: Fit, name: str, weighted: bool) -> None:
        variables, weights = Variables(model), model.frame.in_memory("sim_ame()").outcome.weights
        self.model, self.name, self.size = model, name, model.frame.nobs
        self.values = {each: variables.observed(each) for each in model.frame.design.inputs}
        shares = weights[weights > 0] if weighted and weights is not None else np.ones(self.size)
        self.shares = shares / shares.sum()

    def frame_with(self, value: Value) -> MemoryFrame:
        with silenced():  # a spline would warn of a step past its boundary knot
            frame = self.model.frame.design.on(Setting(self.values | {self.name: value}, self.size))
        if frame.omitted:
            raise _no_effect(self.name, "a term is undefined for some rows once it is changed")
        return frame

    def total_of_rates(
        self, step: float, of_rows: Callable[[Block, Floats, Floats, Floats], Any]
    ) -> Any:
        """The sum of a function of each block, its design rows, their central differences, and
        the widths of those."""
        value = self.values[self.name]
        steps = step * _scales(value.values)
        ends = [value.values - steps, value.values + steps]
        below, above = (self.frame_with(replace(value, values=end)) for end in ends)
        widths = np.nan_to_num(ends[1] - ends[0], nan=1.0)

        def of_block(block: Block) -> Any:
            twin = Block(block.layout, above.arrays, above.outcome, above.offset, block.rows)
            low, high = _with_offset(block), _with_offset(twin)
            width = widths[block.rows, None]
            return of_rows(block, (low + high) / 2, (high - low) / width, width)

        return below.total(of_block)

    def require_estimable(self, rows: Floats) -> None:
        if not self.model.estimable(rows[:, :-1]).all():
            raise _no_effect(self.name, "the fit has aliased columns that leave it open")

    def average(self, block: Block, betas: Floats, of_draws: Callable[[Floats], Floats]) -> Floats:
        """This block's part of the average of a function from coefficients to draws x rows."""
        step, shares = max(_CHUNK_CELLS // block.size, 1), self.shares[block.rows]
        parts = (
            of_draws(betas[i : i + step]).swapaxes(1, -1) @ shares
            for i in range(0, len(betas), step)
        )
        return np.concatenate(list(parts))


def _is_linear_in_rows(model: Fit) -> bool:
    """Then the rows can be averaged once, and not for each draw."""
    return isinstance(model, LinearPredictor) and model.family.link == "identity"


def _with_offset(block: Block) -> Floats:
    """The design rows, and last the offset, whose coefficient is 1."""
    return np.column_stack(
        [block.x(), np.zeros(block.size) if block.offset is None else block.offset]
    )


def _contrasts(
    name: str, weighted: bool, settings: list[Value], model: Fit, betas: Floats
) -> Floats:
    observed = _Observed(model, name, weighted)
    frames = (observed.frame_with(s.take(np.zeros(observed.size, np.intp))) for s in settings)
    if _is_linear_in_rows(model):
        first, *others = (
            f.total(lambda b: observed.shares[b.rows] @ _with_offset(b)) for f in frames
        )
        changes = np.array(others) - first
        observed.require_estimable(changes)
        return betas @ changes[:, :-1].T + changes[:, -1]

    def mean(block: Block) -> Floats:
        x = _with_offset(block)
        observed.require_estimable(x)
        return observed.average(
            block, betas, lambda some: model.expected(x[:, :-1], block.offset, some)
        )

    first, *others = (frame.total(mean) for frame in frames)
    return (np.array(others) - first).swapaxes(0, 1).reshape(len(betas), -1)


def _slope(name: str, weighted: bool, step: float, model: Fit, betas: Floats) -> Floats:
    """The design's derivative is numerical. That of a link is exact."""
    observed = _Observed(model, name, weighted)
    if name not in observed.values:  # a refit's search has left it out
        return np.zeros((len(betas), 1))
    with_one = np.column_stack([betas, np.ones(len(betas))])  # for the offset

    def slope(block: Block, x: Floats, rates: Floats, width: Floats) -> Floats:
        observed.require_estimable(rates)
        if _is_linear_in_rows(model):
            return with_one @ (observed.shares[block.rows] @ rates)

        def of_draws(some: Floats) -> Floats:
            if isinstance(model, LinearPredictor):
                return model.family.mu_eta(some @ x.T) * (some @ rates.T)
            ends = (x + side * width * rates for side in (-0.5, 0.5))
            low, high = (model.expected(end[:, :-1], end[:, -1], some[:, :-1]) for end in ends)
            return ((high - low).swapaxes(1, -1) / width[:, 0]).swapaxes(1, -1)

        return observed.average(block, with_one, of_draws)

    return observed.total_of_rates(step, slope).reshape(len(betas), -1)


def _scales(x: Floats) -> Floats:
    """For each value, a distance within which a term bends little: `log(x)` bends within x."""
    spread = float(np.nanstd(x)) or 1.0
    least = spread * (1e-3 if np.nanmin(x) < 0 else 1e-7)  # shorter steps drown in rounding
    sizes = np.where(x == 0, 1.0, np.abs(x))
    return np.maximum(np.clip(sizes, least, spread), 1e-9 * np.abs(x))


def _require_smooth(fit: Fit, name: str, weighted: bool, estimate: Floats) -> None:
    """Across a jump, a difference quotient depends on its step. Between jumps, it is 0."""
    wider = at_estimate(functools.partial(_slope, name, weighted, 2 * _STEP), fit)
    spread = np.nanstd(Variables(fit).observed(name).values) or 1.0
    rounding = 1e-6 * np.abs(fit.frame.in_memory("sim_ame()").collect(fit.mu)).max() / spread
    if not np.allclose(estimate, wider, rtol=0.01, atol=rounding):
        raise _no_effect(name, "the model jumps at some of its observed values")
    observed = _Observed(fit, name, weighted)
    if not observed.total_of_rates(_STEP, lambda _, x, rates, width: rates.any()):
        raise _no_effect(name, "the model changes with it only in jumps")


def _no_effect(name: str, why: str) -> RStyleError:
    return RStyleError(
        f"The average effect of '{name}' can't be estimated: {why}. "
        "Compare two scenarios with sim(fit, x, x1)."
    )
