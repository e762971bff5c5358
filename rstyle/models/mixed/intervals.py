"""`confint` of a mixed model: by profile, by Wald's method, or by the parametric bootstrap."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, confidence_level, positions_among, whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, silenced, warn
from rstyle.core.progress import progress
from rstyle.inference.coefficients.confint import interval_table, wald_intervals
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import noted
from rstyle.inference.simulation.responses import seeded
from rstyle.models.mixed.profiles import Profile
from rstyle.models.mixed.responses import parametric_refits
from rstyle.models.mixed.variances import parameters
from rstyle.numerics.descriptive import normal_scale_quantiles
from rstyle.numerics.significance import critical_value

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

METHODS = "profile", "Wald", "boot"
_MOST_REFITS = 1_000_000


def confint_mixed(
    fit: "MixedFit",
    parm: Any = None,
    level: float = 0.95,
    method: str | None = None,
    *,
    nsim: int | None = None,
    boot_type: str | None = None,
    seed: int | None = None,
    signames: bool = True,
    oldNames: bool = True,
    quiet: bool = False,
    vcov: Any = None,
) -> pd.DataFrame:
    level = confidence_level(level)
    method = choice("method", method or METHODS[vcov is not None], METHODS)
    if vcov is not None and method != "Wald":
        raise RStyleError('vcov= goes with method="Wald".')
    if method != "boot" and (nsim, boot_type, seed) != (None, None, None):
        raise RStyleError('nsim=, boot_type= and seed= go with method="boot".')
    names = parameter_names(fit, signames and oldNames)
    wanted = _chosen(fit, parm, names)
    if method == "boot":
        kind = choice("boot_type", boot_type or "perc", ("perc", "basic", "norm"))
        with seeded(seed):
            found = boot_bounds(fit, level, 500 if nsim is None else nsim, kind)[wanted]
    elif method == "Wald":
        found = wald_bounds(fit, level, vcov, math.inf)[wanted]
    else:
        found = profile_bounds(fit, wanted, level)
    table = interval_table(found, [names[j] for j in wanted], level)
    return table if vcov is None else noted(table, covariance_for(fit, vcov).note)


def parameter_names(fit: "MixedFit", numbered: bool = False) -> list[str]:
    """Of the standard deviations and correlations, and then of the fixed effects."""
    pairs = zip(fit.components, fit.z.terms, strict=True)
    spread = parameters(
        [c._replace(group=t.groups.label) for c, t in pairs], fit.residual_deviation
    )
    short = [f".sig{i:02}" if each.var1 else ".sigma" for i, each in enumerate(spread, 1)]
    return [*(short if numbered else (each.name for each in spread)), *fit.fixef().index]


def _chosen(fit: "MixedFit", parm: Any, names: list[str]) -> list[int]:
    if isinstance(parm, str) and parm in ("theta_", "beta_"):
        first = len(names) - fit.rank
        return list(range(first) if parm == "theta_" else range(first, len(names)))
    return positions_among("parm", parm, names)


def wald_bounds(fit: "MixedFit", level: float, vcov: Any, df: float | None) -> Floats:
    """The variances have none."""
    bounds = wald_intervals(fit, None, level, vcov, df).to_numpy()[~np.isnan(fit.estimates)]
    return np.vstack([np.full((len(parameter_names(fit)) - fit.rank, 2), np.nan), bounds])


def profile_bounds(fit: "MixedFit", wanted: Sequence[int], level: float) -> Floats:
    if fit.separation:
        raise RStyleError(
            f"There is separation by {listing(fit.separation.terms)}, so the likelihood has no "
            "peak to profile. Merge levels, or leave the term out."
        )
    bounds = Profile(fit.by_maximum_likelihood()).bounds(wanted, level)
    names = parameter_names(fit)
    if lost := [names[j] for j, own in zip(wanted, bounds, strict=True) if np.isnan(own).any()]:
        warn(f"The profile likelihood gives no bound for {listing(lost)}. Those bounds are NA.")
    return bounds


def _values(fit: "MixedFit") -> Floats:
    spread = [each.sdcor for each in parameters(fit.components, fit.residual_deviation)]
    return np.append(spread, fit.estimates[~np.isnan(fit.estimates)])


def boot_bounds(fit: "MixedFit", level: float, nsim: int = 500, kind: str = "perc") -> Floats:
    """A correlation is taken from the refits in which both of its variances are positive."""
    nsim, estimates = whole_number("nsim", nsim, 2, _MOST_REFITS), _values(fit)
    replicates, doubtful = np.empty((nsim, len(estimates))), 0
    with silenced():
        for i, refit in enumerate(progress(parametric_refits(fit, nsim), "Bootstrap", nsim)):
            replicates[i] = _values(refit)
            doubtful += bool(refit.separation) or not refit.has_converged
    if doubtful:
        warn(f"{doubtful} of the {nsim} refits met separation or did not converge. They are kept.")
    tails = np.array([1 - level, 1 + level]) / 2
    if kind != "norm" and (nsim + 1) * tails[0] <= 1:
        warn(f"The intervals end at extreme replicates: nsim={nsim} is too few for them.")
    bounds = np.full((len(estimates), 2), np.nan)
    for j, (estimate, own) in enumerate(zip(estimates, replicates.T, strict=True)):
        if len(own := own[~np.isnan(own)]) < 2:
            continue
        if kind == "norm":
            margin = critical_value(level, math.inf) * own.std(ddof=1)
            bounds[j] = 2 * estimate - own.mean() + margin * np.array([-1, 1])
        else:
            ends = normal_scale_quantiles(own, tails)
            bounds[j] = ends if kind == "perc" else 2 * estimate - ends[::-1]
    return bounds
