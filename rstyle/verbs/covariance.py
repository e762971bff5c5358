"""The covariance that a verb works with: the model's own, or the one that `vcov=` asks for."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.formulas.formula import Formula
from rstyle.model.model import Model
from rstyle.solvers.triangle import reduce_rows
from rstyle.verbs.clusters import read_clusters
from rstyle.verbs.leverage import Basis
from rstyle.verbs.sandwich import HC_TYPES, cluster_meat, repaired_root, row_meat

_ROUNDING = (-1e-12, 1e-14)  # an eigenvalue between these shares of the largest is zero
_INDEFINITE = "The covariance is not positive semi-definite, as multi-way clustering allows"


@dataclass(frozen=True, eq=False)
class Covariance:
    """S S' - D D'. Only a matrix that is not positive semi-definite has a `deficit`, D."""

    kept: Ints  # the coefficients that it covers: those that are not aliased
    factor: Floats  # S
    df: float  # for t tests and intervals; infinite for normal ones
    note: str | None = None  # what a printout says was used, if not the model's own
    deficit: Floats | None = None

    @property
    def matrix(self) -> Floats:
        with np.errstate(over="ignore"):
            positive = self.factor @ self.factor.T
        return positive if self.deficit is None else positive - self.deficit @ self.deficit.T

    @functools.cached_property
    def root(self) -> Floats:
        """A square root to draw from. An indefinite matrix has none until it is repaired."""
        if self.deficit is None:
            return self.factor
        warn(f"{_INDEFINITE}, so its negative eigenvalues are set to zero.")
        return repaired_root(self.matrix)

    def spread(self, values: Floats, size: int, fill: float = np.nan) -> Floats:
        """Rows for the kept coefficients, placed among `size` rows."""
        if len(values) == size:
            return values
        full = np.full((size, *values.shape[1:]), fill)
        full[self.kept] = values
        return full

    def standard_errors(self, size: int) -> Floats:
        if self.deficit is None:
            return self.spread(np.hypot.reduce(self.factor, axis=1, initial=0.0), size)
        return self.spread(checked_errors(self.matrix.diagonal()), size)

    def variances_of(self, x: Floats, first: int = 0) -> Floats:
        """Of each row of `x` times the coefficients from `first` on; aliased ones count as 0."""
        rows = slice(*self.kept.searchsorted([first, first + x.shape[1]]))
        if len(own := self.kept[rows]) < x.shape[1]:
            x = x[:, own - first]

        def squared_norms(factor: Floats) -> Floats:
            whitened = factor[rows].T @ x.T
            return np.einsum("ij,ij->j", whitened, whitened)

        variances = squared_norms(self.factor)
        return variances if self.deficit is None else variances - squared_norms(self.deficit)

    @functools.cached_property
    def _nonzero_factor(self) -> Floats:
        return self.factor[:, self.factor.any(axis=0)]

    def wald_shares(self, combinations: Floats, distances: Floats) -> Floats | None:
        """What each combination of the kept coefficients adds to the Wald statistic of those
        before it. None if their own covariance is singular or indefinite, and allows no test."""
        factor = combinations @ self._nonzero_factor
        if factor.shape[1] < len(factor) or not np.isfinite(factor).all():
            return None
        triangle = reduce_rows(factor.copy())
        if not (np.abs(triangle.diagonal()) > 1e-12 * np.hypot.reduce(factor, axis=1)).all():
            return None
        whitened = linalg.solve_triangular(triangle, distances, trans="T")
        if self.deficit is not None:
            lost = linalg.solve_triangular(triangle, combinations @ self.deficit, trans="T")
            rest, failed = linalg.lapack.dpotrf(np.eye(len(lost)) - lost @ lost.T)
            if failed:
                return None
            whitened = linalg.solve_triangular(rest, whitened, trans="T")
        return whitened**2


def warn_of_negative_variances() -> None:
    warn(
        f"{_INDEFINITE}: some variances are negative, and their standard errors NaN. "
        "Cluster one way, or pass vcov=vcovCL(fit, cluster, fix=True)."
    )


def checked_errors(variances: Floats) -> Floats:
    if (variances < 0).any():
        warn_of_negative_variances()
    return np.sqrt(np.where(variances < 0, np.nan, variances))


def covariance_for(verb: str, fit: Model, vcov: Any = None) -> Covariance:
    """`vcov` is a matrix, a name such as "HC3", "~ cluster", or a function of the fit."""
    inference = fit.inference_for(verb)
    kept = inference.solution.kept
    if vcov is None:
        return Covariance(kept, inference.root, inference.df)
    if isinstance(vcov, str | Formula):
        basis = Basis(verb, fit)
        meat, note = _named_meat(basis, vcov)
        bread = basis.r_inverse
    else:
        note = "from the covariance matrix supplied"
        if callable(vcov):
            name = getattr(vcov, "__name__", "")
            note = f"from {name}()" if name.isidentifier() else "from the function supplied"
            vcov = vcov(fit)
        bread, meat = _as_correlation(_over_kept(vcov, fit.layout.names, kept))
    if not np.isfinite(meat).all():
        return Covariance(kept, np.full_like(meat, np.nan), inference.df, note)
    values, vectors = np.linalg.eigh(meat)
    low, high = np.multiply(_ROUNDING, values.max(initial=0))
    values[(low < values) & (values < high)] = 0
    factor, negative = bread @ vectors * np.sqrt(np.abs(values)), values < 0
    deficit = factor[:, negative] if negative.any() else None
    return Covariance(kept, factor * ~negative, inference.df, note, deficit)


def _named_meat(basis: Basis, vcov: str | Formula) -> tuple[Floats, str]:
    if isinstance(vcov, Formula) or "~" in vcov:
        ways = read_clusters(basis.fit, vcov)
        counts = " and ".join(f"{way.name} ({way.size} clusters)" for way in ways)
        return cluster_meat(basis, ways), f"clustered by {counts}"
    for type in HC_TYPES:
        if type.casefold() == vcov.strip().casefold():
            return row_meat(basis, type), f"heteroskedasticity-consistent ({type})"
    raise RStyleError(
        f"vcov= must be one of {listing(HC_TYPES)} or a formula of clusters, not {vcov!r}. "
        'To cluster by a column, write vcov="~ column".'
    )


def _over_kept(vcov: Any, names: tuple[str, ...], kept: Ints) -> Floats:
    wanted = [names[j] for j in kept]
    if isinstance(vcov, pd.DataFrame) and all(isinstance(label, str) for label in vcov.columns):
        rows, columns = list(vcov.index), list(vcov.columns)
        if lacking := [name for name in wanted if name not in vcov or name not in vcov.index]:
            raise RStyleError(f"vcov= has no row and column for {listing(lacking)}.")
        if rows != columns or columns not in (wanted, list(names)):
            vcov = vcov.loc[wanted, wanted]
    try:
        given = np.asarray(vcov, dtype=float)
    except (TypeError, ValueError):
        given = np.empty(0)
    if given.shape == (len(names),) * 2:
        given = given[np.ix_(kept, kept)]
    is_undefined = np.isnan(given).all()  # as HC3 is at leverage 1
    if given.shape != (len(kept),) * 2 or not (np.isfinite(given).all() or is_undefined):
        raise RStyleError(
            f"vcov= must be a finite {len(kept)} x {len(kept)} covariance matrix, a name such as "
            '"HC3", a formula such as "~ cluster", or a function of the fit.'
        )
    return given


def _as_correlation(covariance: Floats) -> tuple[Floats, Floats]:
    """D and C, with D C D the covariance and C free of the coefficients' units."""
    scale = np.sqrt(np.abs(covariance.diagonal()))
    scale[scale == 0] = 1
    correlation = covariance / np.outer(scale, scale)
    if not np.allclose(correlation, correlation.T, atol=1e-6, equal_nan=True):
        raise RStyleError("vcov= is not a covariance matrix: it is not symmetric.")
    return np.diag(scale), correlation
