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
from rstyle.core.room import require_room
from rstyle.core.verbs import require
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance, Outcomes, mean_notes
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.inference.quantities.quantity import Quantity, at_estimate
from rstyle.inference.simulation.resamples import resampler
from rstyle.numerics.covariance import Covariance

_NOTABLE_SHARE = 0.05  # of draws replaced, or of refits that warned
_FEWEST_TRIES = 50  # before giving up on draws that mostly fail


class CannotBootstrap(RStyleError):
    """A failure that must end the bootstrap, since replacing those resamples would bias it."""


class Draws(NamedTuple):
    values: Floats  # draws x quantities, and x categories if the model has them
    nuisance: Floats  # a row for each draw
    notes: tuple[str, ...] = ()  # on how they were drawn, for a printout


def draws_wanted(fit: Fit, num: Any, numbers_each: int) -> int:
    num = whole_number("num", num, 1)
    way_out = "Lower num=, or ask for fewer scenarios."
    require_room(num * (numbers_each + 2 * len(fit.estimates) + 1), f"{num:,} draws", way_out)
    return num


def has_levels_of(refit: Fit, fit: Fit) -> bool:
    """Whether columns of the same name mean the same: a lost level changes a factor's coding."""
    designs = refit.frame.design, fit.frame.design
    mine, theirs = ({d.label(v): shape.names for v, shape in d.shapes.items()} for d in designs)
    return all(theirs.get(label, names) == names for label, names in mine.items())


def has_columns_of(refit: Fit, fit: Fit) -> bool:
    return refit is fit or (refit.layout.names == fit.layout.names and has_levels_of(refit, fit))


def draw_quantity(
    verb: str,
    fit: Fit,
    quantity: Quantity,
    num: int,
    vcov: Any,
    bootstrap: bool,
    generator: np.random.Generator,
) -> Draws:
    """`num` draws of a quantity. Those for which it has no value are replaced."""
    if bootstrap and vcov is not None:
        raise RStyleError("vcov= and bootstrap=True are two ways to draw. Give one of them.")
    if isinstance(fit, HasCovariance) and not fit.covariance.df:
        raise RStyleError(
            "The fit has no residual degrees of freedom, so its uncertainty is unknown. "
            "Fit a smaller model."
        )
    if bootstrap:
        draws = _from_refits(fit, quantity, num, generator)
    else:
        draws = _from_covariance(require(verb, fit, HasCovariance), quantity, num, vcov, generator)
    return draws._replace(notes=(*mean_notes(fit), *draws.notes))


def _from_covariance(
    fit: HasCovariance, quantity: Quantity, num: int, vcov: Any, generator: np.random.Generator
) -> Draws:
    """The dispersion first, then the coefficients given it, so that together they follow a t."""
    covariance, own_df = covariance_for(fit, vcov), fit.covariance.df
    if np.isnan(covariance.factor).any():
        raise RStyleError(
            'That covariance is undefined, so nothing can be drawn. For HC2 and beyond, try "HC1".'
        )
    root = covariance.spread(covariance.root, len(fit.estimates), fill=0.0)
    standardised = _standardised(fit.covariance, generator)

    def inflation(df: float, size: int) -> Floats:
        return df / generator.chisquare(df, size) if math.isfinite(df) else np.ones(size)

    def batch(size: int) -> tuple[Floats, Floats]:
        of_noise = inflation(own_df, size)
        of_beta = of_noise if covariance.df == own_df else inflation(covariance.df, size)
        errors = standardised((size, root.shape[1])) @ root.T
        with np.errstate(all="ignore"):
            values = quantity(fit, fit.perturbed(np.sqrt(of_beta)[:, None] * errors))
        if isinstance(fit, Outcomes):
            return values, fit.draw_nuisance(of_noise, generator)
        return values, np.empty((size, 0))

    why = f"gave {fit.out_of_range}"
    values, nuisance = batch(num)
    replaced = 0
    while len(failed := np.flatnonzero(np.isnan(values).reshape(num, -1).any(axis=1))):
        replaced += len(failed)
        if replaced > max(num, _FEWEST_TRIES):
            raise RStyleError(f"Most draws {why}. Stay nearer the data, or fit with another link.")
        values[failed], nuisance[failed] = batch(len(failed))
    notes = note_lines(covariance.note)
    notes += _note(replaced, num, f"draws {why}, and were replaced.")
    return Draws(values, nuisance, tuple(notes))


def _standardised(own: Covariance, generator: np.random.Generator) -> Callable[..., Floats]:
    """Draws of the errors along the covariance's root, each coefficient given the later ones.

    With several variances, as between and within groups, no one dispersion serves them all. Each
    is then a t on its own degrees of freedom, as in a stratum of an analysis of variance.
    """
    if own.df_by_combination is None:
        return generator.standard_normal
    df = own.df_of(np.linalg.inv(own.root))
    return lambda shape: np.asarray(generator.standard_t(df, shape))


def _from_refits(fit: Fit, quantity: Quantity, num: int, generator: np.random.Generator) -> Draws:
    resample, units = resampler(fit, generator)
    values: list[Floats] = []
    nuisances, cautions, replaced, why = [], [], 0, ""
    with Progress("Bootstrap", num) as bar:
        while len(values) < num:
            try:
                with silenced() as caught:
                    refit = resample()
                    if refit.frame.design.categories != fit.frame.design.categories:
                        raise RStyleError("A resample lost a category of the response.")
                    value = at_estimate(quantity, refit)
            except CannotBootstrap:
                raise
            except RStyleError as error:
                replaced, why = replaced + 1, str(error)
                if replaced > max(4 * len(values), _FEWEST_TRIES):
                    raise RStyleError(f"The bootstrap fails on most resamples. {why}") from error
                continue
            values.append(value)
            nuisances.append(fit.nuisance_of(refit) if isinstance(fit, Outcomes) else [])
            cautions += caught[:1]
            bar.update()
    notes = [f"From {num} bootstrap refits{units}."]
    notes += _note(replaced, num, f"resamples gave no estimate, and were replaced. The last: {why}")
    if cautions:
        notes += _note(len(cautions), num, f"refits warned. The last: {cautions[-1]}")
    return Draws(np.array(values), np.array(nuisances), tuple(notes))


def _note(count: int, num: int, text: str) -> list[str]:
    """A line for the printout, and a warning too if it concerns many draws."""
    if count > _NOTABLE_SHARE * num:
        warn(f"{count} {text}")
    return [f"{count} {text}"] if count else []
