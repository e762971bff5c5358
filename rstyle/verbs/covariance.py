"""The covariance that a verb works with: the model's own, or the one that `vcov=` asks for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.model.model import Model


@dataclass(frozen=True, eq=False)
class Covariance:
    kept: Ints  # the coefficients that it covers: those that are not aliased
    root: Floats  # S, with S S' the covariance
    df: float  # for t tests and intervals; infinite for normal ones
    note: str | None = None  # what a printout says was used, if not the model's own

    @property
    def matrix(self) -> Floats:
        return self.root @ self.root.T

    def spread(self, values: Floats, size: int, fill: float = np.nan) -> Floats:
        """Rows for the kept coefficients, placed among `size` rows."""
        if len(values) == size:
            return values
        full = np.full((size, *values.shape[1:]), fill)
        full[self.kept] = values
        return full

    def standard_errors(self, size: int) -> Floats:
        return self.spread(np.hypot.reduce(self.root, axis=1, initial=0.0), size)


def covariance_for(verb: str, fit: Model, vcov: Any = None) -> Covariance:
    inference = fit.inference_for(verb)
    kept = inference.solution.kept
    if vcov is None:
        return Covariance(kept, inference.root, inference.df)
    given = _over_kept(vcov, fit.layout.names, kept)
    return Covariance(
        kept, _square_root(given), inference.df, "from the covariance matrix supplied"
    )


def _over_kept(vcov: Any, names: tuple[str, ...], kept: Ints) -> Floats:
    wanted = [names[j] for j in kept]
    if isinstance(vcov, pd.DataFrame) and all(isinstance(label, str) for label in vcov.columns):
        if lacking := [
            name for name in wanted if name not in vcov.columns or name not in vcov.index
        ]:
            raise RStyleError(f"vcov= has no row and column for {listing(lacking)}.")
        if list(vcov.columns) not in (wanted, list(names)) or list(vcov.index) != list(
            vcov.columns
        ):
            vcov = vcov.loc[wanted, wanted]
    given = np.asarray(vcov)
    if given.shape == (len(names),) * 2:
        given = given[np.ix_(kept, kept)]
    if (
        given.shape != (len(kept),) * 2
        or given.dtype.kind not in "fiu"
        or not np.isfinite(given).all()
    ):
        raise RStyleError(f"vcov= must be a finite {len(kept)} x {len(kept)} covariance matrix.")
    return given.astype(float)


def _square_root(covariance: Floats) -> Floats:
    scale = np.sqrt(np.abs(covariance.diagonal()))
    scale[scale == 0] = 1
    correlation = covariance / np.outer(scale, scale)
    values, vectors = np.linalg.eigh(correlation)
    if values.min(initial=0) < -1e-8 or not np.allclose(correlation, correlation.T, atol=1e-6):
        raise RStyleError("vcov= is not a covariance matrix: it is not positive semi-definite.")
    return scale[:, None] * vectors * np.sqrt(np.maximum(values, 0))
