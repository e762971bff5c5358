"""A quantity: any function of a fit's parameters. It may be drawn, or linearised."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance

# From a fit or a refit, and draws of its coefficients (0 where aliased), to a row of values each.
# It refuses what that model can't estimate, and gives NaN where a mean is out of range.
Quantity = Callable[[Fit, Floats], Floats]


def at_estimate(quantity: Quantity, fit: Fit) -> Floats:
    with np.errstate(all="ignore"):
        values = quantity(fit, np.nan_to_num(fit.estimates)[None])[0]
    if np.isnan(values).any():
        raise RStyleError(
            f"There the estimates give {fit.out_of_range}. Stay nearer the data, or fit with "
            "another link."
        )
    return values


def require_finite(
    fit: Fit, quantity: Quantity, estimate: Floats, kind: str, names: Sequence[Any]
) -> None:
    """Refuse the named values that change as separated estimates run off to infinity."""
    if not isinstance(fit, HasCovariance) or not fit.separation:
        return
    with np.errstate(all="ignore"):
        elsewhere = quantity(fit, fit.separation.elsewhere)
    stays = np.isclose(elsewhere, estimate, 1e-6, 0, equal_nan=True).all(axis=0)
    if moving := [name for name, each in zip(names, stays, strict=True) if not each.all()]:
        raise RStyleError(
            f"There is separation by {listing(fit.separation.terms)}, and {kind} "
            f"{listing(dict.fromkeys(moving), 3)} depends on an estimate that is really infinite, "
            "so its uncertainty means nothing. Merge levels, or leave the term out."
        )
