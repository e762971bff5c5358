"""Functions of a fit's parameters, to first order, and linear combinations of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError
from rstyle.core.room import require_dense_room
from rstyle.fit.capabilities import HasCovariance
from rstyle.inference.quantities.delta import Linearised
from rstyle.numerics.covariance import Covariance

ABSORBED = "Fixed effects absorb the level of the means, so only their contrasts can be estimated."


def total_weights(weights: Floats) -> Floats:
    """Of each row; exactly 0 for a contrast."""
    totals = weights.sum(axis=1)
    return totals * (np.abs(totals) > 1e-9 * np.abs(weights).sum(axis=1))


@dataclass(frozen=True, eq=False)
class Combinations:
    fit: HasCovariance
    covariance: Covariance
    linear: Linearised
    # If so, the Jacobian is a design, and a difference of two open values may yet be estimable.
    is_design: bool = False
    # How much each value has of a level that fixed effects absorb, whose error is not known.
    absorbed: Floats | None = None

    def __len__(self) -> int:
        return len(self.linear.estimate)

    @cached_property
    def estimate(self) -> Floats:
        """NaN where aliasing leaves it open."""
        values, jacobian = self.linear
        if self.absorbed is not None:
            values = np.where(self.absorbed == 0, values, np.nan)
        return np.where(self.fit.estimable(jacobian), values, np.nan) if self.is_design else values

    @property
    def known(self) -> Mask:
        return ~np.isnan(self.estimate)

    @cached_property
    def errors(self) -> Floats:
        return np.where(self.known, self.linear.standard_errors(self.covariance), np.nan)

    @property
    def kept_jacobian(self) -> Floats:
        return self.linear.jacobian[:, self.covariance.kept]

    def matrix(self) -> Floats:
        require_dense_room(len(self.known), len(self.known), "Ask for fewer means.")
        jacobian = np.where(self.known[:, None], self.kept_jacobian, np.nan)
        return jacobian @ self.covariance.matrix @ jacobian.T

    def root(self) -> Floats:
        """S, with S S' the covariance of the values."""
        return self.kept_jacobian @ self.covariance.root

    def independent(self) -> Ints:
        """Some values from which all the others follow."""
        root = self.kept_jacobian @ self.covariance.factor
        sizes = np.hypot.reduce(root, axis=1, keepdims=True)
        unit = root / np.where(sizes > 0, sizes, 1)
        triangle, order = linalg.qr(unit.T, mode="r", pivoting=True)
        return np.sort(order[: np.count_nonzero(np.abs(triangle.diagonal()) > 1e-7)])

    def take(self, rows: Ints) -> Self:
        linear = Linearised(*(each[rows] for each in self.linear))
        return replace(
            self, linear=linear, absorbed=None if self.absorbed is None else self.absorbed[rows]
        )

    def shifted(self, by: Floats | float) -> Self:
        return replace(self, linear=self.linear._replace(estimate=self.linear.estimate + by))

    def weighted(self, blocks: Sequence[tuple[Floats, Ints]]) -> Self:
        """Each matrix of weights times its rows, stacked. An open value of weight 0 is harmless."""
        values, jacobian = self.linear
        is_open = np.isnan(values)
        both = np.column_stack([values, jacobian])
        both[is_open] = 0
        sums = np.vstack([weights @ both[rows] for weights, rows in blocks])
        sizes = np.vstack([np.abs(weights) @ np.abs(both[rows]) for weights, rows in blocks])
        sums[np.abs(sums) < 1e-14 * sizes] = 0  # or rounding error would be tested against itself
        if is_open.any():
            lost = [weights[:, is_open[rows]].any(axis=1) for weights, rows in blocks]
            sums[np.concatenate(lost), 0] = np.nan
        absorbed = self.absorbed
        if absorbed is not None:
            absorbed = np.concatenate(
                [total_weights(weights * absorbed[rows]) for weights, rows in blocks]
            )
        return replace(self, linear=Linearised(sums[:, 0], sums[:, 1:]), absorbed=absorbed)

    def through(self, function: Callable[[Floats], tuple[Floats, Floats]]) -> Self:
        """A function of each value. It gives its slope too."""
        if self.absorbed is not None and self.absorbed.any():
            raise RStyleError(f"{ABSORBED} They can't be moved to the response's scale.")
        values, slopes = function(self.estimate)
        linear = Linearised(values, self.linear.jacobian * np.nan_to_num(slopes)[:, None])
        return replace(self, linear=linear, is_design=False)
