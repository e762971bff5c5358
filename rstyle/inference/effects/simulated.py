"""`sim_ame`: what changing one variable does to the mean, averaged over the observed rows."""

import functools
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb, verb_method
from rstyle.fit.base import Fit
from rstyle.inference.effects.averages import Averages, Steps
from rstyle.inference.effects.changes import require_parameters
from rstyle.inference.effects.rows import Grouping, Rows, read_weights
from rstyle.inference.quantities.quantity import at_estimate, require_finite
from rstyle.inference.quantities.variables import Variables
from rstyle.inference.simulation.densities import plot_effects
from rstyle.inference.simulation.estimates import Estimates
from rstyle.inference.simulation.parameters import draw_quantity, draws_wanted
from rstyle.inference.simulation.resamples import frequencies
from rstyle.inference.simulation.results import for_category
from rstyle.numerics.random.stream import numpy_generator
from rstyle.rlang.levels import as_factor
from rstyle.rlang.values import Numeric, Times, Value


class AverageEffects(Estimates):
    plot = verb_method(plot_effects)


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
    require_parameters(variables, name)
    levels, value = variables.as_levels(name), variables.present(name)
    if levels is None and not isinstance(value, Numeric | Times):
        raise RStyleError(f"'{name}' is {value.kind}, which has no one slope. Use sim_apply().")
    if levels is not None and len(levels.levels) < 2:
        raise _no_effect(name, "its observed values all have the same level")
    is_number = levels is None
    if levels is None and len(np.unique(value.values)) == 2:
        levels = as_factor(value)
    if levels is None:
        steps = Steps.within(value.values)
        if flaw := _averages(fit, weighted, fit.estimates).why_no_slope(name, steps):
            raise _no_effect(name, flaw)
        quantity = functools.partial(_slope, name, weighted, steps)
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
        notes = [
            f"The slope leaves out the jumps of {each}." for each in variables.factors_of(name)
        ]
    draws = draw_quantity("sim_ame", fit, quantity, num, vcov, bootstrap, numpy_generator())
    return AverageEffects.of(heading, names, estimate, draws.values, (*notes, *draws.notes))


def _averages(model: Fit, weighted: bool, draws: Floats) -> Averages:
    """Over the model's own rows, which in a bootstrap are a resample."""
    rows = Rows.fitted(model)
    return Averages(model, draws, rows, Grouping.of({}, read_weights(rows, bool(weighted))))


def _contrasts(
    name: str, weighted: bool, settings: list[Value], model: Fit, draws: Floats
) -> Floats:
    averages = _averages(model, weighted, draws)
    first, *others = ({name: setting} for setting in settings)
    return _checked(name, averages, np.hstack([averages.differences(first, o) for o in others]))


def _slope(name: str, weighted: bool, steps: Steps, model: Fit, draws: Floats) -> Floats:
    if name not in model.frame.design.inputs:  # a refit's search has left it out
        return np.zeros((len(draws), max(len(model.frame.design.categories), 1)))
    averages = _averages(model, weighted, draws)
    return _checked(name, averages, averages.slopes(name, steps))


def _checked(name: str, averages: Averages, effects: Floats) -> Floats:
    if averages.flaws:
        raise _no_effect(name, averages.flaws[0])
    return effects.reshape(len(effects), -1)


def _no_effect(name: str, why: str) -> RStyleError:
    return RStyleError(
        f"The average effect of '{name}' can't be estimated: {why}. "
        "Compare two scenarios with sim(fit, x, x1)."
    )
