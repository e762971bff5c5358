"""What is predicted on a grid before it is averaged: emmeans' `mode=`."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from rstyle.core.arguments import choice, flag
from rstyle.core.arrays import Floats, plus_offset
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Prediction
from rstyle.fit.capabilities import HasCovariance
from rstyle.fit.categorical import Categorical
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.means.scales import Scale, response_scale, scale_of
from rstyle.inference.quantities.delta import Linearised, linearised
from rstyle.numerics.covariance import Covariance

_DF_METHODS = ("satterthwaite", "asymptotic")


@dataclass(frozen=True)
class Mode:
    quantity: Prediction | None  # None for the design times the parameters, plus the offset
    heading: str = "emmean"
    scale: Scale | None = None
    outcomes: tuple[str, tuple[str, ...]] | None = None  # a name and levels, if a row has several
    df: float | Callable[[Floats], Floats] | None = None  # in place of the covariance's
    df_method: str | None = None  # for a note under the table
    design: int | None = None  # the only one of the fit's designs that it depends on
    linear: "Mode | None" = None  # the same on the scale of its linear predictor

    def with_df(self, covariance: Covariance) -> Covariance:
        if self.df is None:
            return covariance
        if callable(self.df):
            return replace(covariance, df_by_combination=self.df)
        return replace(covariance, df=self.df, df_by_combination=None)

    def on(self, fit: HasCovariance, x: Floats, offset: Floats | None) -> Linearised:
        """With the rows varying faster than the outcomes."""
        if (quantity := self.quantity) is None:
            return Linearised(plus_offset(x @ np.nan_to_num(fit.estimates), offset), x)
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


def mode_of(
    fit: HasCovariance, mode: str | None = None, lin_pred: bool = False, lmer_df: str | None = None
) -> Mode:
    modes = _modes(fit)
    chosen = modes[next(iter(modes)) if mode is None else choice("mode", mode, tuple(modes))]
    if flag("lin_pred", lin_pred):
        if chosen.linear is None:
            raise RStyleError('lin_pred= is for a two-part model, with mode="count" or "zero".')
        chosen = chosen.linear
    method = choice("lmer_df", str(lmer_df or _DF_METHODS[0]).lower(), _DF_METHODS)
    if fit.covariance.df_by_combination is None:
        return chosen
    return replace(chosen, df=np.inf if method == "asymptotic" else None, df_method=method)


def _modes(fit: HasCovariance) -> dict[str, Mode]:
    if isinstance(fit, HasModes):
        return fit.modes()
    if isinstance(fit, LinearPredictor):
        # As in R, only two families get t tests, though others estimate a dispersion.
        df = None if fit.family.name in ("gaussian", "Gamma") else np.inf
        return {"link": Mode(None, scale=scale_of(fit), df=df)}
    if isinstance(fit, Categorical):
        return {"prob": probabilities(fit)}
    return {"response": Mode(fit.expected, scale=response_scale(fit))}
