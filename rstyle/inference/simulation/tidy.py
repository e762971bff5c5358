"""`tidy` of a simulation."""

import itertools
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level
from rstyle.inference.simulation.results import described
from rstyle.inference.simulation.scenario import Scenario
from rstyle.labelled import numbered
from rstyle.labelled.tidy import TidyColumns, plain
from rstyle.rlang.conversion import to_array

if TYPE_CHECKING:
    from rstyle.inference.simulation.sim import Simulation


def summarised(draws: pd.DataFrame, conf_int: bool, conf_level: float) -> TidyColumns:
    values = described(draws, confidence_level(conf_level, "conf_level")).to_numpy().T
    names = ["estimate", "std_error", *(["conf_low", "conf_high"] if conf_int else [])]
    return dict(zip(names, values, strict=False))


def tidy_simulation(
    fit: "Simulation", conf_int: bool = True, conf_level: float = 0.95
) -> pd.DataFrame:
    parts, by_category = [], fit.qi.by_category() or {"": fit.qi}
    for name, (category, qi) in itertools.product(fit.qi.names, by_category.items()):
        draws = qi[name]
        columns = {"quantity": name, "scenario": draws.columns.tolist()}
        columns |= {"y_level": category} if fit.qi.categories else {}
        columns |= summarised(draws, conf_int, conf_level)
        settings = _settings(fit, name, draws.shape[1])
        # A variable may be called "quantity" or "estimate" too.
        settings.columns = [f"x.{each}" if each in columns else each for each in settings]
        parts.append(plain(columns).join(settings))
    table = pd.concat(parts)
    return table.set_axis(numbered(len(table)))


def _settings(s: "Simulation", quantity: str, size: int) -> pd.DataFrame:
    """The variables of each scenario; for a comparison, the values that both sides share."""

    def variables(scenario: Scenario) -> pd.DataFrame:
        rows = np.arange(size) % len(scenario)
        given = scenario.variables or {}
        arrays = {name: to_array(value.take(rows)) for name, value in given.items()}
        return pd.DataFrame({k: v for k, v in arrays.items() if v.ndim == 1}, numbered(size))

    if s.x1 is None or quantity in ("ev", "pv"):
        return variables(s.x)
    second = variables(s.x1)
    if quantity in ("ev1", "pv1"):
        return second
    first = variables(s.x).reindex(columns=second.columns)
    return second.where(first.astype(object) == second.astype(object))
