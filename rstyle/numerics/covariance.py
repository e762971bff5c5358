"""A covariance held as a square root, which keeps twice the digits that its matrix would."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, warn
from rstyle.numerics.triangle import reduce_rows

T = TypeVar("T")
Norms = Callable[[T], Floats]

MOST_ROUNDING = 0.01  # as a share of a variance; its standard error moves by a fifth of that
_ROUNDING = (-1e-12, 1e-14)  # an eigenvalue between these shares of the largest may be zero
_INDEFINITE = "The covariance is not positive semi-definite, as multi-way clustering allows"


@dataclass(frozen=True, eq=False)
class Covariance:
    """S S' - N N'. Only a matrix that is not positive semi-definite has a `negative` part, N."""

    kept: Ints  # the coefficients that it covers: those that are not aliased
    factor: Floats  # S
    df: float  # for t tests and intervals; infinite for normal ones
    note: str | None = None  # what a printout says was used, if not the model's own
    negative: Floats | None = None
    clusters: int | None = None  # if named by a formula: the fewest of any way
    rounding: Floats | None = None  # the root of each variance's rounding error, if it may matter
    # Where each combination has its own degrees of freedom, as by Satterthwaite's method.
    df_by_combination: Callable[[Floats], Floats] | None = None

    def df_of(self, combinations: Floats) -> Floats:
        """For a t test of each row, a combination of the kept coefficients."""
        if self.df_by_combination is None:
            return np.full(len(combinations), float(self.df))
        return self.df_by_combination(combinations)

    def coefficient_df(self, size: int) -> float | Floats:
        """For the t test of each of `size` coefficients: one number, if they share it."""
        if self.df_by_combination is None:
            return self.df
        return self.spread(self.df_by_combination(np.eye(len(self.kept))), size)

    @classmethod
    def of(cls, kept: Ints, r_inverse: Floats, dispersion: float, df: float) -> "Covariance":
        """Of least squares. The triangle's signs depend on how the rows were split, which seeded
        draws must not."""
        return cls(kept, r_inverse * np.copysign(math.sqrt(dispersion), r_inverse.diagonal()), df)

    def error_df(self, residual_df: float) -> float:
        """The denominator's degrees of freedom in an F test."""
        return residual_df if self.clusters is None else self.clusters - 1

    @property
    def matrix(self) -> Floats:
        with np.errstate(over="ignore"):
            positive = self.factor @ self.factor.T
        return positive if self.negative is None else positive - self.negative @ self.negative.T

    @property
    def inflation(self) -> float:
        """The sum of the variance inflation factors, about zero and not about the means."""
        with np.errstate(all="ignore"):
            unit = self.factor / np.hypot.reduce(self.factor, axis=1, keepdims=True, initial=0.0)
            return float((np.linalg.svd(np.nan_to_num(unit), compute_uv=False) ** -2.0).sum())

    @functools.cached_property
    def root(self) -> Floats:
        """The triangular root to draw from, so that a seed gives the same draws however the
        covariance was factored. An indefinite matrix has none until it is repaired."""
        factor = self.factor
        if self.rounding is not None:
            raise _too_few_digits()
        if self.negative is not None:
            warn(f"{_INDEFINITE}, so its negative eigenvalues are set to zero.")
            factor = repaired_root(self.matrix)
        if np.tril(factor, -1).any():
            factor = linalg.rq(factor, mode="r")
        return factor * np.copysign(1, factor.diagonal())

    def spread(self, values: Floats, size: int, fill: float = np.nan) -> Floats:
        """Rows for the kept coefficients, placed among `size` rows."""
        if len(values) == size:
            return values
        full = np.full((size, *values.shape[1:]), fill)
        full[self.kept] = values
        return full

    def standard_errors(self, size: int) -> Floats:
        if self.negative is None:
            return self.spread(np.hypot.reduce(self.factor, axis=1, initial=0.0), size)
        return self.spread(checked_errors(self.matrix.diagonal()), size)

    def variances(self, norms_under: Callable[[Floats], Norms[T]]) -> Norms[T]:
        """The variances of some combinations of the kept coefficients. `norms_under` a root of a
        covariance gives the squared norm of each combination times that root."""
        positive = norms_under(self.factor)
        negative = None if self.negative is None else norms_under(self.negative)
        noise = None if self.rounding is None else norms_under(np.diag(self.rounding))

        def of(combinations: T) -> Floats:
            found = positive(combinations)
            if noise is not None and (noise(combinations) > MOST_ROUNDING * found).any():
                raise _too_few_digits()
            return found if negative is None else found - negative(combinations)

        return of

    def variances_of(self, x: Floats, first: int = 0) -> Floats:
        """Of each row of `x` times the coefficients from `first` on; aliased ones count as 0."""
        rows = slice(*self.kept.searchsorted([first, first + x.shape[1]]))
        if len(own := self.kept[rows]) < x.shape[1]:
            x = x[:, own - first]

        def norms_under(root: Floats) -> Norms[Floats]:
            return lambda x: column_squares(root[rows].T @ x.T)

        return self.variances(norms_under)(x)

    @functools.cached_property
    def _nonzero_factor(self) -> Floats:
        return self.factor[:, self.factor.any(axis=0)]

    def wald(self, estimates: Floats, tested: Mask | Ints | slice) -> float:
        """The chi-squared statistic that these of the kept estimates are 0. NaN if it has none."""
        picks = np.eye(len(self.kept))[tested]
        shares = self.wald_shares(picks, estimates[self.kept][tested]) if len(picks) else None
        return math.nan if shares is None else float(shares.sum())

    def wald_shares(self, combinations: Floats, distances: Floats) -> Floats | None:
        """What each combination of the kept coefficients adds to the Wald statistic of those
        before it. None if their own covariance is singular or indefinite, and allows no test."""
        factor = combinations @ self._nonzero_factor
        if factor.shape[1] < len(factor) or not np.isfinite(factor).all():
            return None
        triangle = reduce_rows(factor.copy())
        if not (np.abs(triangle.diagonal()) > 1e-12 * np.hypot.reduce(factor, axis=1)).all():
            return None
        if self.rounding is not None:
            noise = linalg.solve_triangular(triangle, combinations * self.rounding, trans="T")
            if np.square(noise).sum() > MOST_ROUNDING:
                raise _too_few_digits()
        whitened = linalg.solve_triangular(triangle, distances, trans="T")
        if self.negative is not None:
            lost = linalg.solve_triangular(triangle, combinations @ self.negative, trans="T")
            rest, failed = linalg.lapack.dpotrf(np.eye(len(lost)) - lost @ lost.T)
            if failed:
                return None
            whitened = linalg.solve_triangular(rest, whitened, trans="T")
        return whitened**2


def column_squares(columns: Floats) -> Floats:
    return np.einsum("ij,ij->j", columns, columns)


def signed_roots(
    bread: Floats, meat: Floats, usual: Floats | None = None
) -> tuple[Floats, Floats | None]:
    """S and N, with S S' - N N' = bread meat bread'.

    An eigenvalue of the meat that is lost in the rounding of the largest is zero, unless it is as
    large as the root `usual` expects: correlated coefficients have such eigenvalues.
    """
    if not np.isfinite(meat).all():
        return np.full_like(meat, np.nan), None
    values, vectors = np.linalg.eigh(meat)
    low, high = np.multiply(_ROUNDING, values.max(initial=0))
    if usual is not None:
        high = np.fmin(high, 0.1 * np.square(vectors.T @ usual).sum(axis=1))
    values[(low < values) & (values < high)] = 0
    factor, is_negative = bread @ vectors * np.sqrt(np.abs(values)), values < 0
    return factor * ~is_negative, factor[:, is_negative] if is_negative.any() else None


def repaired_root(covariance: Floats) -> Floats:
    """A root of the matrix with its negative eigenvalues set to zero (Cameron et al. 2011).

    Jacobi's method finds the small eigenvalues too when the coefficients differ in scale.
    """
    sizes, left, right, scaling, _, _ = linalg.lapack.dgejsv(covariance, joba=2, jobr=0, jobp=1)
    # A negative eigenvalue's two singular vectors are opposite, and cancel.
    return (left + right) / 2 * np.sqrt(sizes * scaling[0] / scaling[1])


def _too_few_digits() -> RStyleError:
    """The variance of a combination of collinear coefficients is a small difference of large
    entries, and so magnifies their rounding."""
    return RStyleError(
        "The coefficients are so collinear that the matrix in vcov= has too few digits for this. "
        'Centre the variable, as poly() does, and refit; or pass a name such as vcov="HC3", or '
        "what vcovHC() or vcovCL() returns, unchanged."
    )


def warn_of_negative_variances() -> None:
    warn(
        f"{_INDEFINITE}: some variances are negative, and their standard errors NaN. "
        "Cluster one way, or pass vcov=vcovCL(fit, cluster, fix=True)."
    )


def checked_errors(variances: Floats) -> Floats:
    if (variances < 0).any():
        warn_of_negative_variances()
    return np.sqrt(np.where(variances < 0, np.nan, variances))
