"""`tidy` for simulations and resamples."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtri

from rstyle.core.arguments import choice, confidence_level
from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.core.generic import extends
from rstyle.export.tidy_fits import Columns, plain, tidy, wald_bounds, wanted_level
from rstyle.labelled import numbered
from rstyle.labelled.constructors import is_count
from rstyle.results.resampling import Bootstrap
from rstyle.results.scenario import Scenario
from rstyle.results.simulation import described
from rstyle.rlang.conversion import to_array
from rstyle.simulation.estimates import Estimates
from rstyle.simulation.quantities import Simulation


def _summarised(draws: pd.DataFrame, conf_int: bool, conf_level: float) -> Columns:
    values = described(draws, confidence_level(conf_level, "conf_level")).to_numpy().T
    names = ["estimate", "std_error", *(["conf_low", "conf_high"] if conf_int else [])]
    return dict(zip(names, values, strict=False))


@extends(tidy, Estimates)
def _tidy_estimates(
    fit: Estimates, conf_int: bool = True, conf_level: float = 0.95
) -> pd.DataFrame:
    columns = {"term": fit.estimate.index.tolist(), **_summarised(fit.draws, conf_int, conf_level)}
    return plain(columns | {"estimate": fit.estimate.to_numpy()})


@extends(tidy, Simulation)
def _tidy_simulation(
    fit: Simulation, conf_int: bool = True, conf_level: float = 0.95
) -> pd.DataFrame:
    parts = []
    for name in fit.qi.names:
        draws = fit.qi[name]
        columns = {"quantity": name, "scenario": draws.columns.tolist()}
        columns |= _summarised(draws, conf_int, conf_level)
        settings = _settings(fit, name, draws.shape[1])
        # A variable may be called "quantity" or "estimate" too.
        settings.columns = [f"x.{each}" if each in columns else each for each in settings]
        parts.append(plain(columns).join(settings))
    table = pd.concat(parts)
    return table.set_axis(numbered(len(table)))


def _settings(s: Simulation, quantity: str, size: int) -> pd.DataFrame:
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


@extends(tidy, Bootstrap)
def _tidy_bootstrap(
    fit: Bootstrap, conf_int: bool = False, conf_level: float = 0.95, conf_method: str = "perc"
) -> pd.DataFrame:
    method = choice("conf_method", conf_method, ("perc", "basic", "norm"))
    original = np.atleast_1d(fit.t0)
    bias, error = fit.t.mean().to_numpy() - original, fit.t.std().to_numpy()
    names = fit.t.columns
    columns: Columns = {} if is_count(names) else {"term": names.tolist()}
    columns |= {"statistic": original, "bias": bias, "std_error": error}
    level = wanted_level(conf_int or method != "perc", conf_level)
    if level and method == "norm":
        columns |= wald_bounds({"estimate": original - bias, "std_error": error}, level, math.inf)
    elif level:
        ends = np.array(
            [_percentile_interval(t[np.isfinite(t)], level) for t in fit.t.to_numpy().T]
        )
        ends = ends.T if method == "perc" else 2 * original - ends.T[::-1]
        columns["conf_low"], columns["conf_high"] = ends
    return plain(columns)


def _percentile_interval(replicates: Floats, level: float) -> Floats:
    """Order statistics, interpolated on the normal scale as R's `boot.ci` does."""
    count, tail = len(replicates), (1 - level) / 2
    if not count:
        return np.full(2, np.nan)
    if (count + 1) * tail <= 1:
        warn(f"{count} resamples are too few for this level: the interval is their whole range.")
    scores = ndtri(np.arange(1, count + 1) / (count + 1))
    return np.interp(ndtri([tail, 1 - tail]), scores, np.sort(replicates))
