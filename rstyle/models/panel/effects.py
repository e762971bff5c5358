"""The fixed effects of a within model."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb_method
from rstyle.inference.coefficients.estimate_tables import estimate_table
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import Vector, matrix
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.models.panel.regression import absorbing
from rstyle.models.panel.summary import COLUMNS, panel_digits
from rstyle.numerics.significance import two_sided_p
from rstyle.printing.numbers import format_numbers
from rstyle.printing.vectors import named_vector

if TYPE_CHECKING:
    from rstyle.models.panel.fit import PanelFit


class FixedEffects(Vector):
    """What is computed from them is a plain vector."""

    _metadata = [*pd.Series._metadata, "_errors", "_df"]  # noqa: RUF012
    _errors: Floats | None = None
    _df: int = 0

    def lines(self) -> list[str]:
        return named_vector(format_numbers(self.to_numpy(), panel_digits()), labels(self.index))

    @verb_method
    def summary(self) -> pd.DataFrame:
        """With t tests, for one way of effects."""
        estimates, names = self.to_numpy(), labels(self.index)
        if self._errors is None:
            return matrix(estimates[:, None].copy(), names, COLUMNS["t"][:1])
        t = estimates / self._errors
        table = np.array([estimates, self._errors, t, two_sided_p(t, self._df)]).T
        return estimate_table(table, names, COLUMNS["t"], df=self._df)


def fixed_effects(
    fit: "PanelFit", effect: str | None = None, type: str = "level", vcov: Any = None
) -> Any:
    """effect: of a two-way model, "individual" (in the first period), "time" (for the first unit),
        or "twoways" for each row's sum.
    type: "level", or the difference from the first ("dfirst") or from the mean ("dmean").
    """
    if fit.settings.model != "within":
        raise RStyleError("fixef() needs model='within': no other has fixed effects. Use coef().")
    type = choice("type", type, ("level", "dfirst", "dmean"))
    ways = fit.shape.ways(fit.settings.effect)
    names = (*ways, *["twoways"] * (len(ways) > 1))
    effect = choice("effect", names[0] if effect is None else effect, names)
    by_way = [fit.regression.residuals_of(each.T) for each in fit.absorbed.by_factor]
    if effect == "twoways":
        if type != "level":
            raise RStyleError("With effect='twoways', type= must be 'level'.")
        return fit.frame.labelled(by_way[0][fit.ways[0].codes] + by_way[1][fit.ways[1].codes])
    way, own = ways[effect], by_way.pop(names.index(effect))
    if by_way and absorbing(fit.ways).components(0, 1)[0].any():
        raise RStyleError(
            "Some units share no period with the rest, so the effects can't be compared. "
            "effect='twoways' gives each row's sum of them."
        )
    # Each type takes one weighted sum of the levels from them all.
    origin = way.counts / way.counts.sum() * (type == "dmean")
    origin[0] += type == "dfirst"
    values = own + (by_way[0][0] if by_way else 0)
    shown = slice(int(type == "dfirst"), None)
    result = FixedEffects((values - origin @ values)[shown], as_index(way.levels[shown]))
    if not by_way and not fit.frame.is_weighted:
        means = fit.absorbed.by_factor[0][:, :-1]
        noise = (1 - 2 * origin) / way.counts + origin**2 @ (1 / way.counts)
        slopes = covariance_for(fit, vcov).variances_of(means - origin @ means)
        result._errors, result._df = (
            np.sqrt(fit.dispersion * noise + slopes)[shown],
            fit.df_residual,
        )
    return result
