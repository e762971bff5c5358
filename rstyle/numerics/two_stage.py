"""Two-stage least squares and its tests, from one triangle, so that all is a sum over rows.

The triangle is that of [Z W y]: every instrument, the exogenous regressors among them; then the
other regressors; then the response. Its leading rows are the columns' projections on Z, and the
rest are their residuals, so each stage is a small problem within it.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.numerics.least_squares import CONSTANT, TOLERANCE, Solution, column_norms, solve
from rstyle.numerics.triangle import of_columns, reduce_rows


class Gain(NamedTuple):
    """What some further columns add to a regression."""

    squares: float  # by which they lower the residual sum of squares
    df: int
    full: Solution  # the regression that has them

    def f(self, residual_df: float) -> float:
        if not (self.df and residual_df > 0):
            return math.nan
        with np.errstate(all="ignore"):
            return float(np.divide(self.squares / self.df, self.full.rss / residual_df))


@dataclass(frozen=True, eq=False)
class TwoStage:
    rotated: Floats  # Q'[Z W y], whose first rows span Z
    instruments: Ints  # the columns of Z that are not aliased
    regressors: Ints  # the columns of X
    ordinary: Solution  # of y on X, which decides what is aliased
    second: Solution  # of y on X's projection. Its `rss` is what Z explains of the residuals
    width: int  # of Z
    tol: float
    intercept: bool

    @property
    def coefficients(self) -> Floats:
        return self.second.coefficients

    @functools.cached_property
    def rss(self) -> float:
        """Of y - X b, with the regressors themselves and not their projections."""
        fitted = self.rotated[:, self.regressors] @ np.nan_to_num(self.coefficients)
        return float(np.square(self.rotated[:, -1] - fitted).sum())

    @functools.cached_property
    def endogenous(self) -> Ints:
        """The regressors, by position in X, that are not aliased and that Z does not span."""
        columns = self.rotated[:, self.regressors]
        left = column_norms(columns[len(self.instruments) :])
        floor = self.tol * column_norms(columns[int(self.intercept) :]) + CONSTANT * column_norms(
            columns
        )
        return self.ordinary.kept[(left > floor)[self.ordinary.kept]]

    @functools.cached_property
    def projection(self) -> Floats:
        """The first stages' coefficients: Z times this is X's projection."""
        rank = len(self.instruments)
        found = np.zeros((self.width, len(self.regressors)))
        top = self.rotated[:rank]
        found[self.instruments] = np.linalg.solve(top[:, self.instruments], top[:, self.regressors])
        shared = (self.regressors < self.width).nonzero()[0]  # each is its own, to the last digit
        found[:, shared] = np.eye(self.width)[:, self.regressors[shared]]
        return found

    @property
    def exogenous(self) -> Ints:
        return np.setdiff1d(self.ordinary.kept, self.endogenous)

    @property
    def exclusions(self) -> Floats:
        """The combinations of a first stage's coefficients that its F test sets to zero."""
        top, exogenous = self.rotated[: len(self.instruments)], self.regressors[self.exogenous]
        basis = np.linalg.qr(top[:, exogenous], mode="complete")[0]
        return basis[:, len(exogenous) :].T @ top[:, self.instruments]

    @functools.cached_property
    def first_stages(self) -> list[Gain]:
        """Each endogenous regressor on Z, with the gain from the excluded instruments."""
        exogenous = self.regressors[self.exogenous]
        rank, stages = len(self.instruments), []
        tolerances = _keeping(self.instruments, self.width)
        for column in self.regressors[self.endogenous]:
            full = _solved(self.rotated[:, [*range(self.width), column]], tolerances)
            beyond = _solved(self.rotated[:rank, [*exogenous, column]], 0.0).rss
            stages.append(Gain(beyond, rank - len(exogenous), full))
        return stages

    @functools.cached_property
    def wu_hausman(self) -> Gain:
        """y on X and then the first stages' fitted values, with the gain from those."""
        x, rank = self.rotated[:, self.regressors], len(self.instruments)
        projected = x[:, self.endogenous]
        projected[rank:] = 0
        # What each can add is its residual, so it is aliased if little is left of that.
        shares = column_norms(x[rank:, self.endogenous]) / column_norms(projected)
        tolerances = np.append(
            _keeping(self.ordinary.kept, x.shape[1]), self.tol * shares + CONSTANT
        )
        full = _solved(np.column_stack([x, projected, self.rotated[:, -1]]), tolerances)
        added = full.effects[self.ordinary.rank :]
        return Gain(float(added @ added), len(added), full)

    @property
    def overidentified(self) -> int:
        """The degrees of freedom of Sargan's test."""
        return len(self.instruments) - self.second.rank

    def sargan(self, rows: float) -> float:
        """The rows times the share of the residuals' squares that the instruments explain."""
        return rows * self.second.rss / self.rss if self.overidentified and self.rss else math.nan


def two_stage(
    triangle: Floats,
    width: int,
    regressors: Sequence[int] | Ints,
    names: Sequence[str],
    intercept: bool = False,
    tol: float = TOLERANCE,
) -> TwoStage:
    """Z is the first `width` columns. X is the columns at `regressors`, which have these `names`.

    With an `intercept`, that is the first column of both.
    """
    columns = np.asarray(regressors, dtype=np.intp)
    instruments = solve(of_columns(triangle, np.arange(width)), tol, intercept).kept
    if len(instruments) < width:
        order = np.append(instruments, np.setdiff1d(range(triangle.shape[1] - 1), instruments))
        triangle = of_columns(triangle, order)[:, [*order.argsort(), -1]]
    ordinary = solve(of_columns(triangle, columns), tol, intercept)
    projected = triangle[: len(instruments), [*columns, -1]]
    second = _solved(projected, _keeping(ordinary.kept, len(columns)))
    fit = TwoStage(triangle, instruments, columns, ordinary, second, width, tol, intercept)
    # A pivot's ratio is the share of a regressor's own variation that the instruments reach.
    if second.rank < ordinary.rank or any(
        abs(second.r.diagonal()) <= tol * abs(ordinary.r.diagonal())
    ):
        raise _not_identified(fit, names)
    return fit


def _not_identified(fit: TwoStage, names: Sequence[str]) -> RStyleError:
    endogenous = [names[j] for j in fit.endogenous]
    excluded = len(fit.instruments) - fit.ordinary.rank + len(endogenous)
    if excluded < len(endogenous):
        return RStyleError(
            f"There are too few instruments: {excluded} for the {len(endogenous)} endogenous "
            f"{'regressor' if len(endogenous) == 1 else 'regressors'} {listing(endogenous)}. Each "
            "needs an instrument that is not a regressor, and that the others do not determine."
        )
    return RStyleError(
        f"The instruments do not identify the model: they explain nothing of {listing(endogenous)} "
        "that the other regressors do not. Use other instruments."
    )


def _keeping(kept: Ints, width: int) -> Floats:
    """Tolerances under which just these columns are kept."""
    tolerances = np.full(width, 2.0)
    tolerances[kept] = 0
    return tolerances


def _solved(rows: Floats, tol: float | Floats) -> Solution:
    return solve(reduce_rows(rows.T.copy()), tol, intercept=False)
