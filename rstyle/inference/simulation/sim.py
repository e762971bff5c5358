"""`sim`: expected values, predicted values and the contrasts between two scenarios."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.arguments import confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import require, verb, verb_method
from rstyle.design.design import WEIGHTS
from rstyle.families.standard import Binomial
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import Absorbing, Outcomes, absorbed_by
from rstyle.inference.quantities.quantity import at_estimate, require_finite
from rstyle.inference.quantities.variables import weights_scale_noise
from rstyle.inference.simulation import absorbed
from rstyle.inference.simulation.densities import plot_simulation
from rstyle.inference.simulation.parameters import (
    CannotBootstrap,
    draw_quantity,
    draws_wanted,
    has_columns_of,
    has_levels_of,
)
from rstyle.inference.simulation.results import Quantities, SimulationSummary
from rstyle.inference.simulation.scenario import Scenario
from rstyle.inference.simulation.setx import read_scenario, setx, under
from rstyle.inference.simulation.tidy import tidy_simulation
from rstyle.labelled.classes import Printed
from rstyle.numerics.random.stream import numpy_generator


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Printed):
    """What `sim` returns. The draws are in `qi`."""

    fit: Fit
    x: Scenario
    x1: Scenario | None
    qi: Quantities
    notes: tuple[str, ...]

    def lines(self) -> list[str]:
        return self.summary().lines()

    plot = verb_method(plot_simulation)
    tidy = verb_method(tidy_simulation)

    @verb_method
    def summary(self, level: float = 0.95) -> SimulationSummary:
        return SimulationSummary(self.x, self.x1, self.qi, confidence_level(level), self.notes)


@verb
def sim(
    fit: Fit,
    x: Any = None,
    x1: Any = None,
    num: int = 1000,
    vcov: Any = None,
    bootstrap: bool = False,
) -> Simulation:
    """Simulate quantities of interest (King, Tomz and Wittenberg 2000).

    x, x1: a scenario from `setx`, a frame of variables, or rows of the design matrix.
    num: the number of draws of the parameters. The same draws serve every scenario.
    vcov: another covariance to draw from: a matrix, a name such as "HC3", or "~ cluster".
    bootstrap: refit on resampled rows instead, as a penalized fit must.

    The result's `qi` has frames of draws x scenarios: expected values `ev` and `ev1`, predicted
    values `pv` and `pv1`, first differences `fd` and, for a binary outcome, risk ratios `rr`.
    For categories, `ev`, `fd` and `rr` have each one's probability, and `pv` holds categories.

    >>> fit = glm("am ~ wt", binomial, data("mtcars"))
    >>> set_seed(1)
    >>> s = sim(fit, setx(fit, wt=3.2), setx(fit, wt=2.6))
    >>> s.qi.fd.shape, round(mean(s.qi.fd), 1)
    ((1000, 1), 0.5)
    """
    first = setx(fit) if x is None else read_scenario(fit, x, "x")
    second = None if x1 is None else read_scenario(fit, x1, "x1")
    scenarios = [first] if second is None else [first, second]
    sizes = [len(scenario) for scenario in scenarios]
    if len(set(sizes) - {1}) > 1:
        raise RStyleError(
            f"x has {sizes[0]} rows and x1 has {sizes[1]}, so they can't be paired. "
            "Give them the same length, or give one of them a single row."
        )
    categories = fit.frame.design.categories
    num = draws_wanted(fit, num, (4 * sum(sizes) + 2 * max(sizes)) * max(len(categories), 1))
    quantity = functools.partial(_expected_values, fit, scenarios)
    estimate = at_estimate(quantity, fit)
    labels = [scenario.labels for scenario in scenarios]
    if not bootstrap:
        require_finite(fit, quantity, estimate, "scenario", [*itertools.chain(*labels)])
    generator = numpy_generator()
    errors = None
    if absorbed_by(fit):
        errors = absorbed.effect_errors(require("sim", fit, Absorbing), scenarios, generator)
    of_laws = functools.partial(quantity, as_laws=isinstance(fit, Outcomes), errors=errors)
    draws = draw_quantity("sim", fit, of_laws, num, vcov, bootstrap, generator)

    laws = np.split(draws.values, sizes[:-1], axis=1)
    expected = list(map(fit.means_of, laws)) if isinstance(fit, Outcomes) else laws
    why_not = _why_no_outcomes(fit, scenarios)
    predicted = [
        fit.draw_outcomes(law, _by_row(scenario, draws.nuisance), generator)
        for scenario, law in zip(scenarios, laws, strict=True)
        if isinstance(fit, Outcomes) and why_not is None
    ]
    is_binary = isinstance(getattr(fit, "family", None), Binomial)
    qi = Quantities(expected, predicted, labels, is_binary, why_not, categories)
    notes = [absorbed.NOTE] if errors else []
    return Simulation(fit, first, second, qi, (*draws.notes, *notes))


def _expected_values(
    fit: Fit,
    scenarios: list[Scenario],
    model: Fit,
    betas: Floats,
    as_laws: bool = False,
    errors: Callable[[int], Floats] | None = None,
) -> Floats:
    if not has_columns_of(model, fit):
        if has_levels_of(model, fit) and any(s.variables is None for s in scenarios):
            raise CannotBootstrap(
                "Each refit repeats the fit's search and may choose other columns, which design "
                "rows do not hold. Give the variables, with setx()."
            )
        scenarios = [under(model, scenario, fit) for scenario in scenarios]
    for scenario in scenarios:
        if not (known := model.estimable(scenario.x)).all():
            aliased = np.compress(np.isnan(model.estimates), model.parameter_names)
            raise RStyleError(
                f"Scenario {listing(scenario.labels[~known], 3)} can't be estimated: the column "
                f"{listing(aliased)} is aliased, and the scenario breaks the dependency that the "
                "fitted rows obey. Set the variables so that it holds, or drop a redundant term."
            )
    offsets = [each.offset for each in scenarios if each.offset is not None]
    x = np.vstack([each.x for each in scenarios])
    values = require("sim", model, Outcomes).outcome_laws if as_laws else model.expected
    offset = np.concatenate(offsets) if offsets else None
    if errors and offset is not None:
        offset = offset + errors(len(betas))
    return values(x, offset, betas)


def _by_row(scenario: Scenario, nuisance: Floats) -> Floats:
    return nuisance if scenario.weights is None else nuisance / scenario.weights


def _why_no_outcomes(fit: Fit, scenarios: list[Scenario]) -> str | None:
    if not isinstance(fit, Outcomes):
        return (
            f"A fit from {fit.call.function.__name__}() has no distribution to draw outcomes "
            "from, so it has expected values only."
        )
    if fit.why_no_outcomes:
        return fit.why_no_outcomes
    unknown = (s.weights is None or not (s.weights > 0).all() for s in scenarios)
    if weights_scale_noise(fit) and any(unknown):
        return (
            "A weighted fit's predicted values need a positive weight for each scenario. Give the "
            f"variables that weights= names, or a column '{WEIGHTS}' beside design rows."
        )
    return None
