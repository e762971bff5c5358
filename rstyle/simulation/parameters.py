"""Draws of a model's parameters, from their sampling distribution or from refits.

A quantity is any function of the coefficients, so this knows nothing of scenarios.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, silenced, warn
from rstyle.core.progress import Progress
from rstyle.model.families import NegativeBinomial
from rstyle.model.model import Model
from rstyle.simulation.limits import require_room
from rstyle.simulation.resamples import resampler
from rstyle.verbs.components import own_components
from rstyle.verbs.covariance import covariance_for

# From a fit or a refit, and draws of its coefficients (0 where aliased), to a row of values each.
# It refuses what that model can't estimate, and gives NaN where a mean is out of range.
Quantity = Callable[[Model, Floats], Floats]

_NOTABLE_SHARE = 0.05  # of draws replaced, or of refits that warned
_FEWEST_TRIES = 50  # before giving up on draws that mostly fail


class CannotBootstrap(RStyleError):
    """A failure that must end the bootstrap, since replacing those resamples would bias it."""


class Draws(NamedTuple):
    values: Floats  # draws x quantities
    dispersion: Floats  # one for each draw; 1/theta for a negative binomial
    notes: tuple[str, ...] = ()  # on how they were drawn, for a printout


def draws_wanted(fit: Model, num: Any, numbers_each: int) -> int:
    num = whole_number("num", num, 1)
    way_out = "Lower num=, or ask for fewer scenarios."
    require_room(num * (numbers_each + 2 * len(fit.beta) + 1), f"{num:,} draws", way_out)
    return num


def has_levels_of(refit: Model, fit: Model) -> bool:
    """Whether columns of the same name mean the same: a lost level changes a factor's coding."""
    designs = refit.frame.design, fit.frame.design
    mine, theirs = ({d.label(v): shape.names for v, shape in d.shapes.items()} for d in designs)
    return all(theirs.get(label, names) == names for label, names in mine.items())


def has_columns_of(refit: Model, fit: Model) -> bool:
    return refit is fit or (refit.layout.names == fit.layout.names and has_levels_of(refit, fit))


def at_estimate(quantity: Quantity, fit: Model) -> Floats:
    with np.errstate(all="ignore"):
        values = quantity(fit, np.nan_to_num(fit.beta)[None])[0]
    if np.isnan(values).any():
        raise RStyleError(
            f"With the {fit.family.link} link, the fitted mean is outside the range of the "
            f"{fit.family.name} family there. Stay nearer the data, or fit with another link."
        )
    return values


def simulate(
    verb: str,
    fit: Model,
    quantity: Quantity,
    num: int,
    vcov: Any,
    bootstrap: bool,
    generator: np.random.Generator,
) -> Draws:
    """`num` draws of a quantity. Those for which it has no value are replaced."""
    if bootstrap and vcov is not None:
        raise RStyleError("vcov= and bootstrap=True are two ways to draw. Give one of them.")
    if fit.inference is not None and not fit.inference.df:
        raise RStyleError(
            "The fit has no residual degrees of freedom, so its uncertainty is unknown. "
            "Fit a smaller model."
        )
    if bootstrap:
        return _from_refits(fit, quantity, num, generator)
    return _from_covariance(verb, fit, quantity, num, vcov, generator)


def _from_covariance(
    verb: str, fit: Model, quantity: Quantity, num: int, vcov: Any, generator: np.random.Generator
) -> Draws:
    """The dispersion first, then the coefficients given it, so that together they follow a t."""
    inference, covariance = fit.inference_for(verb), covariance_for(verb, fit, vcov)
    if np.isnan(covariance.factor).any():
        raise RStyleError(
            'That covariance is undefined, so nothing can be drawn. For HC2 and beyond, try "HC1".'
        )
    root = covariance.spread(covariance.root, len(fit.beta), fill=0.0)

    def inflation(df: float, size: int) -> Floats:
        return df / generator.chisquare(df, size) if math.isfinite(df) else np.ones(size)

    def batch(size: int) -> tuple[Floats, Floats]:
        of_noise = inflation(inference.df, size)
        of_beta = of_noise if covariance.df == inference.df else inflation(covariance.df, size)
        errors = generator.standard_normal((size, root.shape[1])) @ root.T
        with np.errstate(all="ignore"):
            values = quantity(fit, np.nan_to_num(fit.beta) + np.sqrt(of_beta)[:, None] * errors)
        if isinstance(fit.family, NegativeBinomial):
            return values, _inverse_thetas(fit, fit.family.theta, size, generator)
        return values, inference.dispersion * of_noise

    why = f"gave a mean outside the range of the {fit.family.name} family"
    values, dispersion = batch(num)
    replaced = 0
    while len(failed := np.flatnonzero(np.isnan(values).any(axis=1))):
        replaced += len(failed)
        if replaced > max(num, _FEWEST_TRIES):
            raise RStyleError(f"Most draws {why}. Stay nearer the data, or fit with another link.")
        values[failed], dispersion[failed] = batch(len(failed))
    notes = [f"Standard errors: {covariance.note}"] if covariance.note else []
    notes += _note(replaced, num, f"draws {why}, and were replaced.")
    return Draws(values, dispersion, tuple(notes))


def _inverse_thetas(fit: Model, theta: float, size: int, generator: np.random.Generator) -> Floats:
    """A gamma with the mean and standard error of 1/theta. It is 0, the Poisson, where theta is
    unbounded; draws of log theta would then be wild."""
    shape = (theta / own_components(fit.method, fit)["SE_theta"]()) ** 2
    return generator.gamma(shape, 1 / (shape * theta), size) if shape else np.zeros(size)


def _from_refits(fit: Model, quantity: Quantity, num: int, generator: np.random.Generator) -> Draws:
    resample, units = resampler(fit, generator)
    dispersion_of = _dispersion_reader(fit)
    values: list[Floats] = []
    dispersions, cautions, replaced, why = [], [], 0, ""
    with Progress("Bootstrap", num) as bar:
        while len(values) < num:
            try:
                with silenced() as caught:
                    refit = resample().run()
                    found = at_estimate(quantity, refit), dispersion_of(refit)
            except CannotBootstrap:
                raise
            except RStyleError as error:
                replaced, why = replaced + 1, str(error)
                if replaced > max(4 * len(values), _FEWEST_TRIES):
                    raise RStyleError(f"The bootstrap fails on most resamples. {why}") from error
                continue
            values.append(found[0])
            dispersions.append(found[1])
            cautions += caught[:1]
            bar.update()
    notes = [f"From {num} bootstrap refits{units}."]
    notes += _note(replaced, num, f"resamples gave no estimate, and were replaced. The last: {why}")
    if cautions:
        notes += _note(len(cautions), num, f"refits warned. The last: {cautions[-1]}")
    return Draws(np.array(values), np.array(dispersions), tuple(notes))


def _dispersion_reader(fit: Model) -> Callable[[Model], float]:
    fitted = np.empty(len(fit.frame.rows.data_labels))
    fitted[fit.frame.rows.positions] = fit.frame.collect(fit.mu)

    def dispersion_of(refit: Model) -> float:
        if isinstance(refit.family, NegativeBinomial):
            return 1 / refit.family.theta
        if refit.inference is not None:
            return refit.inference.dispersion
        if not refit.family.has_dispersion:
            return 1.0
        # A penalized fit has no residual degrees of freedom to divide by. What fitting took from
        # the residual sum of squares is about the squared distance from the fit to a refit.
        original = fitted[refit.frame.rows.positions]
        moved = refit.frame.total(
            lambda b: b.or_ones(b.weights) @ (refit.mu(b) - original[b.rows]) ** 2
        )
        return (fit.method.deviance + moved) / fit.frame.nobs

    return dispersion_of


def _note(count: int, num: int, text: str) -> list[str]:
    """A line for the printout, and a warning too if it concerns many draws."""
    if count > _NOTABLE_SHARE * num:
        warn(f"{count} {text}")
    return [f"{count} {text}"] if count else []
