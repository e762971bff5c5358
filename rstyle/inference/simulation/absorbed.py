"""Draws of absorbed effects, which are no parameters of a fit but are estimated all the same."""

from collections.abc import Callable, Sequence

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.room import require_room
from rstyle.fit.capabilities import Absorbing
from rstyle.inference.quantities.variables import Setting
from rstyle.inference.simulation.scenario import Scenario

NOTE = "The absorbed effects are drawn as for independent rows, with the model's own variance."
_COPIES = 10  # of levels x cells, while they are solved for


def effect_errors(
    fit: Absorbing, scenarios: Sequence[Scenario], generator: np.random.Generator
) -> Callable[[int], Floats]:
    """Gives so many draws x rows of the error in each row's sum of effects.

    The regressors are swept, so under the model that error is independent of the coefficients'.
    """
    levels = np.hstack([_levels_of(fit, scenario) for scenario in scenarios])
    cells, places = np.unique(levels, axis=1, return_inverse=True)
    count = cells.shape[1]
    size = count + sum(len(groups.levels) for groups in fit.frame.design.groups[0])
    require_room(_COPIES * count * size, f"the effects of {count:,} groups", "Ask for fewer.")
    variances, axes = np.linalg.eigh(fit.absorbed_covariance(cells))
    root, df = (axes * np.sqrt(variances.clip(0)))[places.ravel()], fit.covariance.df

    def draw(num: int) -> Floats:
        errors = generator.standard_normal((num, count)) @ root.T
        return errors * np.sqrt(df / generator.chisquare(df, (num, 1))) if df < np.inf else errors

    return draw


def _levels_of(fit: Absorbing, scenario: Scenario) -> Ints:
    if scenario.variables is None:
        raise RStyleError(
            "Design rows do not say which groups they are in, so the error of their absorbed "
            "effects is unknown. Use setx()."
        )
    design = fit.frame.design
    block = design.on(Setting(scenario.variables, len(scenario))).as_block()
    return np.array([groups.codes(block) for groups in design.groups[0]])
