"""`tidy`, `glance` and `augment` of a mixed model, as broom.mixed lays them out."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared
from rstyle.inference.coefficients.table import CoefficientTable
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.extract import deviance, sigma
from rstyle.labelled.tidy import exponentiated, plain, wald_bounds, wanted_level
from rstyle.models.mixed.diagnostics import influence
from rstyle.models.mixed.effects import RandomEffects
from rstyle.models.mixed.intervals import METHODS, boot_bounds, profile_bounds
from rstyle.models.mixed.variances import parameters
from rstyle.report.augment import augment
from rstyle.report.tidy import glance

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit

_EFFECTS = "fixed", "ran_pars", "ran_vals", "ran_coefs"
_COLUMNS = (
    *("effect", "group", "level", "term", "estimate", "std_error", "statistic", "df", "p_value"),
    *("conf_low", "conf_high"),
)
# Of the error of a latent response, whose sign is the outcome.
_LATENT_VARIANCES = {"logit": math.pi**2 / 3, "probit": 1.0, "cloglog": math.pi**2 / 6}


def tidy_mixed(
    fit: "MixedFit",
    effects: str | Sequence[str] = ("ran_pars", "fixed"),
    scales: str = "sdcor",
    exponentiate: bool = False,
    *,
    conf_int: bool = False,
    conf_level: float = 0.95,
    conf_method: str = "Wald",
    vcov: Any = None,
) -> pd.DataFrame:
    given = effects if isinstance(effects, list | tuple) and effects else [effects]
    wanted = {choice("effects", each, _EFFECTS) for each in given}
    scale, level = choice("scales", scales, ("sdcor", "vcov")), wanted_level(conf_int, conf_level)
    method = choice("conf_method", conf_method, METHODS)
    if method != "Wald" and (level is None or vcov is not None or scale != "sdcor"):
        raise RStyleError(
            f'conf_method="{method}" goes with conf_int=True, and without vcov= or scales=.'
        )
    parts = {"fixed": _fixed(fit, level, vcov), "ran_pars": _spread(fit, scale)}
    if level is not None and method != "Wald":
        spread, size = len(parts["ran_pars"]), len(parts["ran_pars"]) + fit.rank
        places = {"fixed": range(spread, size), "ran_pars": range(spread)}
        drawn = boot_bounds(fit, level) if method == "boot" else None
        for effect in wanted & places.keys():
            own = list(places[effect])
            bounds = profile_bounds(fit, own, level) if drawn is None else drawn[own]
            parts[effect][["conf_low", "conf_high"]] = bounds
    if exponentiate:  # as in broom.mixed, the standard errors follow by the delta method
        fixed = exponentiated(dict(parts["fixed"].items()))
        parts["fixed"] = pd.DataFrame(fixed | {"std_error": fixed["std_error"] * fixed["estimate"]})
    parts["ran_pars"] = parts["ran_pars"].take(_by_lower_triangles(fit))
    if "ran_vals" in wanted:
        parts["ran_vals"] = _modes(fit, level)
    if "ran_coefs" in wanted:
        parts["ran_coefs"] = _coefficients(fit)
    table = pd.concat(parts[name].assign(effect=name) for name in _EFFECTS if name in wanted)
    always = ("conf_low", "conf_high") if conf_int else ()
    table = table.reindex(columns=[name for name in _COLUMNS if name in (*table, *always)])
    return plain({name: column.to_numpy() for name, column in table.items()})


def _fixed(fit: "MixedFit", level: float | None, vcov: Any) -> pd.DataFrame:
    table = CoefficientTable.of(fit, covariance_for(fit, vcov))
    df = {} if fit.residual_deviation is None else {"df": table.df}
    return pd.DataFrame(table.tidy_columns(level) | df)[~np.isnan(fit.estimates)].copy()


def _spread(fit: "MixedFit", scale: str) -> pd.DataFrame:
    single, double = ("sd", "cor") if scale == "sdcor" else ("var", "cov")
    rows = [
        (
            each.grp,
            f"{double}__{each.var1}.{each.var2}"
            if each.var2
            else f"{single}__{each.var1 or 'Observation'}",
            getattr(each, scale),
        )
        for each in parameters(fit.components, fit.residual_deviation)
    ]
    return pd.DataFrame(rows, columns=["group", "term", "estimate"])


def _by_lower_triangles(fit: "MixedFit") -> list[int]:
    """The order in which each standard deviation comes before its correlations with later ones."""
    places = {
        (each.group, name): (t, i)
        for t, each in enumerate(fit.components)
        for i, name in enumerate(each.names)
    }
    found = parameters(fit.components, fit.residual_deviation)
    keys = [places.get((each.grp, each.var1 or ""), (len(places), 0)) for each in found]
    return sorted(range(len(keys)), key=keys.__getitem__)


def _modes(fit: "MixedFit", level: float | None) -> pd.DataFrame:
    table = pd.DataFrame(RandomEffects(fit.modes, fit.conditional_covariances, False).to_frame())
    table = table.set_axis(["group", "term", "level", "estimate", "std_error"], axis=1)
    return (
        table
        if level is None
        else table.assign(**wald_bounds(dict(table.items()), level, math.inf))
    )


def _coefficients(fit: "MixedFit") -> pd.DataFrame:
    tables = fit.coef()
    return pd.concat(
        pd.DataFrame({"group": group, "level": own.index, "term": term, "estimate": own.to_numpy()})
        for group in tables.keys()  # noqa: SIM118
        for term, own in tables[group].items()
    )


def intraclass_correlation(fit: "MixedFit") -> float:
    """The groups' share of the variance that the fixed effects leave, on the scale of the link
    (Nakagawa, Johnson and Schielzeth 2017). NaN for a link that has no such scale."""
    frame, family = fit.z.frame, fit.family
    variances = frame.collect(fit.random_variance)[frame.counted]
    if fit.residual_deviation is not None:
        weights = frame.as_block().or_ones(frame.outcome.weights)[frame.counted]
        within = fit.dispersion * float(np.mean(1 / weights))
    elif (family.name, family.link) == ("poisson", "log"):
        within = math.log1p(1 / frame.outcome.y[frame.counted].mean())
    else:
        within = _LATENT_VARIANCES.get(family.link, math.nan)
    return float(variances.mean() / (variances.mean() + within))


def glance_mixed(fit: "MixedFit", *, vcov: Any = None) -> pd.DataFrame:
    found = shared(glance)(fit, vcov=vcov).iloc[0].to_dict()
    criterion = {"REMLcrit": fit.residual_deviance} if fit.is_restricted else {}
    return plain(
        {"nobs": fit.observations, "sigma": sigma(fit)}
        | {name: found[name] for name in ("logLik", "AIC", "BIC")}
        | (criterion or {"deviance": deviance(fit)})
        | {"df_residual": fit.df_residual, "icc": found["icc"]}
    )


def augment_mixed(
    fit: "MixedFit", data: Any = None, newdata: Any = None, **how: Any
) -> pd.DataFrame:
    """`.fixed` is `.fitted` for a typical group."""
    table: pd.DataFrame = shared(augment)(fit, data, newdata, **how)
    added = {".fixed": np.asarray(fit.predict(newdata, re_form="~0", type=how.get("type_predict")))}
    if newdata is None:
        rows, is_padded = fit.z.frame.rows, len(table) > len(fit.z.frame)
        if len(table) < len(added[".fixed"]):
            added[".fixed"] = added[".fixed"][rows.complete]
        measures = (rows.padding(each)[0] if is_padded else each for each in influence(fit))
        added = dict(zip((".hat", ".cooksd"), measures, strict=True)) | added
    return table.assign(**added)
