"""What is predicted on a grid before it is averaged: emmeans' `mode=`."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.fit.capabilities import HasCovariance
from rstyle.fit.categorical import Categorical
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.effects.delta import Linearised, linearised
from rstyle.inference.means.scales import Scale, response_scale, scale_of


@dataclass(frozen=True)
class Mode:
    # As `Fit.expected`, or None for the design times the parameters, plus the offset.
    quantity: Callable[[Floats, Floats | None, Floats], Floats] | None
    heading: str = "emmean"
    scale: Scale | None = None
    outcomes: tuple[str, tuple[str, ...]] | None = None  # a name and levels, if a row has several
    df: float | None = None  # in place of the covariance's

    def on(self, fit: HasCovariance, x: Floats, offset: Floats | None) -> Linearised:
        """With the rows varying faster than the outcomes."""
        if (quantity := self.quantity) is None:
            return Linearised(
                x @ np.nan_to_num(fit.estimates) + (0 if offset is None else offset), x
            )
        found = linearised(
            lambda _, draws: np.atleast_3d(quantity(x, offset, draws)).swapaxes(1, 2), fit
        )
        found.estimate[~np.resize(fit.estimable(x), len(found.estimate))] = np.nan
        return found


class HasModes(HasCovariance):
    """A kind of model whose marginal means have scales other than its link's or its mean's."""

    @abstractmethod
    def modes(self) -> dict[str, Mode]:
        """By name, the default first."""


def probabilities(fit: Categorical) -> Mode:
    return Mode(fit.expected, "prob", None, (fit.layout.terms.column_name(0), tuple(fit.lev)))


def mode_of(fit: HasCovariance, name: str | None) -> Mode:
    if isinstance(fit, HasModes):
        modes = fit.modes()
    elif isinstance(fit, LinearPredictor):
        # As in R, only two families get t tests, though others estimate a dispersion.
        df = None if fit.family.name in ("gaussian", "Gamma") else np.inf
        modes = {"link": Mode(None, scale=scale_of(fit), df=df)}
    elif isinstance(fit, Categorical):
        modes = {"prob": probabilities(fit)}
    else:
        modes = {"response": Mode(fit.expected, scale=response_scale(fit))}
    return modes[next(iter(modes)) if name is None else choice("mode", name, tuple(modes))]
