"""The sandwich covariance, and its meat for independent rows (Zeileis 2006).

It is S M S', with S S' the bread, and M the meat of the scores times S.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.capabilities import Leverages, Scores
from rstyle.labelled import Matrix, matrix
from rstyle.labelled.constructors import as_index
from rstyle.numerics.covariance import repaired_root, signed_roots

# The power of 1 / (1 - h), from the ratio of h to its mean.
ROW_POWERS: dict[str, Callable[[Floats], Any]] = {
    "HC2": lambda ratio: 1,
    "HC3": lambda ratio: 2,
    "HC4": lambda ratio: np.minimum(ratio, 4),
    "HC4m": lambda ratio: np.minimum(ratio, 1) + np.minimum(ratio, 1.5),
}
HC_TYPES = ("HC0", "HC1", *ROW_POWERS)
_CANCELLED = 1e-9  # a variance under this share of its terms has lost half its digits


class SandwichMatrix(Matrix):
    """Keeps its bread and meat, which hold digits that their product loses."""

    _metadata = ["_parts"]  # noqa: RUF012
    _parts: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, bread: Floats, meat: Floats, names: Sequence[str]) -> Self:
        result = cls(_product(bread, meat), as_index(names), as_index(names), copy=False)
        result._parts = bread, meat
        return result

    def parts_of(self, values: Floats) -> tuple[Floats, Floats] | None:
        """The bread and meat, unless the matrix has been edited since."""
        is_intact = self._parts and np.array_equal(_product(*self._parts), values)
        return self._parts if is_intact else None


@np.errstate(over="ignore", invalid="ignore")
def _product(bread: Floats, meat: Floats) -> Floats:
    product = bread @ meat @ bread.T
    if (product.diagonal() < _CANCELLED * (np.square(bread) @ meat.diagonal())).any():
        # A variance of 0 has been left as rounding error, of either sign. Squares keep it.
        factor, negative = signed_roots(bread, meat)
        product = factor @ factor.T - (0 if negative is None else negative @ negative.T)
    return (product + product.T) / 2


def adjustment(fit: Scores, adjust: bool = True) -> float:
    rows = fit.scored_rows
    if rows <= fit.rank:
        raise RStyleError("The fit has no residual degrees of freedom, so no robust covariance.")
    return rows / (rows - fit.rank) if adjust else 1.0


def assembled(fit: Scores, meat: Floats, sandwich: bool = True, fix: bool = False) -> pd.DataFrame:
    """From the meat of the scores times the bread's root: the covariance, or sandwich's meat."""
    outer = fit.bread_root
    if not sandwich:
        outer = np.linalg.inv(outer).T / (fit.score_scale * fit.scored_rows**0.5)
    if fix and signed_roots(outer, meat)[1] is not None:
        outer, meat = repaired_root(_product(outer, meat)), np.eye(len(meat))
    return SandwichMatrix.of(outer, meat, fit.kept_names)


@verb
def vcovHC(fit: Scores, type: str = "HC3") -> pd.DataFrame:
    """The heteroskedasticity-consistent covariance of the coefficients, for robust standard errors.

    `type` is "HC0" (White's) to "HC4", "HC4m", or "const" for a constant variance.

    For `plm` it clusters by unit, and also takes `method` and `cluster`.

    >>> vcovHC(lm("dist ~ speed", data("cars")))
                (Intercept)      speed
    (Intercept)   35.186291 -2.3898767
    speed         -2.389877  0.1827881
    """
    chosen = choice("type", "HC0" if type == "HC" else type, (*HC_TYPES, "const"))
    if chosen == "const":
        return matrix(fit.covariance.matrix, fit.kept_names, fit.kept_names)
    return SandwichMatrix.of(fit.bread_root, row_meat(fit, chosen), fit.kept_names)


def row_meat(fit: Scores, type: str) -> Floats:
    """The meat for independent rows. From HC2 on, a row of leverage 1 makes it NaN."""
    mean_hat, power = max(fit.total_leverage, 1) / fit.scored_rows, ROW_POWERS.get(type)
    if power is None:
        meat = fit.meat()
        if type == "HC1":
            meat *= 1 / (1 - mean_hat) if mean_hat < 1 else math.nan
        if not isinstance(fit, Leverages):
            return meat
        leverage = fit.leverages()
        has_lone_row = fit.frame.total(lambda block: (leverage(block) == 1).any())
    else:
        leverage = (fit := with_leverage(fit, type)).leverages()

        def inflation(block: Block) -> Floats:
            hat = leverage(block)
            return np.where(hat < 1, 1 - hat, np.nan) ** -power(hat / mean_hat)

        has_lone_row = np.isnan(meat := fit.meat(inflation)).any()
    if has_lone_row:
        alone = fit.frame.by_part(functools.partial(_of_leverage_one, leverage))
        effect = "leaves out its variance" if np.isfinite(meat).all() else "is undefined"
        warn(
            f"Row {listing(alone, 3)} has leverage 1, so the {type} covariance "
            f"{effect}. Such a row alone determines a coefficient: refit without it."
        )
    return meat


def with_leverage(fit: Scores, type: str) -> Leverages:
    if not isinstance(fit, Leverages):
        raise RStyleError(
            f"{type} needs each row's leverage, which a fit from {fit.call.function.__name__}() "
            'does not have. Ask for "HC0" or "HC1".'
        )
    return fit


def _of_leverage_one(leverage: Callable[[Block], Floats], frame: MemoryFrame) -> pd.Series:
    hat = frame.collect(leverage)
    return pd.Series(list(map(str, frame.rows.labels[hat == 1])), dtype=object)
