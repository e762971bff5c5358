"""Where a two-part likelihood has no peak, and what to tell the user."""

from typing import TYPE_CHECKING

import numpy as np

from rstyle.core.arrays import Floats, Mask
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.design.block import Block
from rstyle.design.rank import solve_design
from rstyle.numerics.least_squares import TOLERANCE

if TYPE_CHECKING:
    from rstyle.models.zeros.fit import TwoPartFit

_LARGE_LOG = 10  # a log theta that has run off lies beyond this, on either side
_NO_SHARE = 1e-6


def _drifting_thetas(fit: "TwoPartFit") -> Mask:
    """Among the parameters, each log theta along which the likelihood is level."""
    flat = fit.maximum.flat
    shares = abs(flat) / np.linalg.norm(flat, axis=0)
    drifting = (shares > 1e-3).any(axis=1)
    drifting[: fit.spans[-1].start] = False
    return drifting


def infinite_thetas(fit: "TwoPartFit") -> Mask:
    return _drifting_thetas(fit) & (fit.estimates > _LARGE_LOG)


def reported(fit: "TwoPartFit") -> bool:
    """Warn of each theta that has no estimate. Whether that is all that is amiss."""
    drifting = _drifting_thetas(fit).nonzero()[0]
    for j in drifting:
        part = fit.parameter_names[j].partition("_")[0]
        argument = "dist" if part == "count" else "zero_dist"
        if fit.estimates[j] > _LARGE_LOG:
            warn(
                f"The {part} part's theta is infinite: the data are no more dispersed than the "
                f"Poisson allows. Use {argument}='poisson', which gives the same coefficients."
            )
        else:
            what = "tends to 0" if fit.estimates[j] < -_LARGE_LOG else "is not determined"
            warn(
                f"The {part} part's theta {what}, and so that part's estimates mean nothing, "
                f"though the fitted values hold. With {argument}='geometric' it is 1."
            )
    return fit.converged and 0 < len(drifting) >= fit.maximum.flat.shape[1]


def lacks_inflation(fit: "TwoPartFit") -> bool:
    """Warn if no row has a chance of an excess zero."""

    def largest_chance(block: Block) -> float:
        chances = -np.expm1(fit.distribution(block).log_factor)
        return chances.max(initial=0, where=block.or_ones(block.weights) > 0)

    if (fit.converged and not fit.separation) or fit.frame.reduce(largest_chance, max) > _NO_SHARE:
        return False
    plain = {"negbin": "glm_nb()", "geometric": "glm(family=negative_binomial(1))"}
    dist = "poisson" if infinite_thetas(fit).any() else fit.likelihood.dist
    warn(
        "There is no zero inflation: the count part alone gives enough zeros, so the zero part's "
        "true estimates are infinite and their standard errors mean nothing. "
        f"Use {plain.get(dist, 'glm(family=poisson)')}."
    )
    return True


def require_positive_counts(fit: "TwoPartFit") -> None:
    """Only those inform a hurdle's count part, and they must determine all its coefficients."""
    if fit.converged and not fit.separation:
        return
    positives = solve_design(fit.frame, fit.frame.triangle(_of_positive_counts), TOLERANCE)
    if lost := sorted({*fit.problem.solutions[0].kept} - {*positives.kept}):
        raise RStyleError(
            "The rows with a positive count do not determine the count part's coefficient of "
            f"{listing(fit.layout.names[j] for j in lost)}, as when a level has only zeros. "
            "Merge levels, or keep the term to the right of the bar."
        )


def _of_positive_counts(block: Block) -> tuple[Floats, Floats]:
    return block.y, block.or_ones(block.weights) * (block.y > 0)
