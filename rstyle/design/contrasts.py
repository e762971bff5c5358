"""How a factor's levels become columns."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.core.settings import CONTRAST_NAMES
from rstyle.formulas.borrowed import contrast_matrix

_MOST_POLYNOMIAL_LEVELS = 95


@dataclass(frozen=True)
class Contrasts:
    """A named scheme, or the user's own matrix, one row a level."""

    name: str = "contr.treatment"
    base: int = 1
    rows: tuple[tuple[float, ...], ...] | None = None
    column_names: tuple[str, ...] | None = None
    row_names: tuple[str, ...] | None = None
    how_many: int | None = None


@dataclass(frozen=True, eq=False)
class Coding:
    """A factor's columns: dummies for the levels in `indicated`, or else the rows of `matrix`."""

    size: int  # the number of levels
    suffixes: tuple[str, ...]
    indicated: Ints | None = None
    matrix: Floats | None = None

    def columns(self, codes: Ints) -> Any:
        """The columns for these rows, transposed."""
        if self.matrix is not None:
            return self.matrix.T[:, codes]
        assert self.indicated is not None
        return self.indicated[:, None] == codes

    def effects(self, coefficients: Floats) -> Floats:
        """What each level adds to the linear predictor."""
        if self.matrix is not None:
            return self.matrix @ coefficients
        effects = np.zeros(self.size)
        effects[self.indicated] = coefficients
        return effects


def as_contrasts(given: Any) -> Contrasts:
    """From a name such as "contr.sum", the function of that name, or a matrix."""
    if isinstance(given, str) or callable(given):
        name = str(getattr(given, "__name__", given)).replace("_", ".")
        if name not in CONTRAST_NAMES:
            hint = suggestion(name, CONTRAST_NAMES) or f" There are {listing(CONTRAST_NAMES)}."
            raise RStyleError(f"there are no contrasts called '{name}'.{hint}")
        return Contrasts(name)
    table = pd.DataFrame(given) if np.ndim(given) in (1, 2) else None
    numeric = table is not None and all(dtype.kind in "fiub" for dtype in table.dtypes)
    if table is None or not numeric or not np.isfinite(table.to_numpy(float)).all():
        raise RStyleError('contrasts are a name, such as "contr.sum", or a matrix of numbers.')

    def names(labels: pd.Index) -> tuple[str, ...] | None:
        return tuple(labels) if all(isinstance(label, str) for label in labels) else None

    rows = tuple(map(tuple, table.to_numpy(float).tolist()))
    return Contrasts("a matrix", 1, rows, names(table.columns), names(table.index))


def dummies(levels: tuple[str, ...]) -> Coding:
    return Coding(len(levels), levels, indicated=np.arange(len(levels)))


@functools.lru_cache(maxsize=128)
def coding_of(contrasts: Contrasts, levels: tuple[str, ...]) -> Coding:
    size = len(levels)
    if contrasts.name in ("contr.treatment", "contr.SAS"):
        base = size if contrasts.name == "contr.SAS" else contrasts.base
        if not 1 <= base <= size:
            raise RStyleError(f"base= must be from 1 to the number of levels, {size}.")
        kept = [level for level in range(size) if level != base - 1][: contrasts.how_many]
        return Coding(size, tuple(levels[level] for level in kept), indicated=np.array(kept))
    suffixes = [str(j) for j in range(1, size)]
    if contrasts.rows is not None:
        matrix = _completed(_own_matrix(contrasts, levels), contrasts.how_many or size - 1)
        if contrasts.column_names:
            suffixes = [*contrasts.column_names, *[""] * size]
    else:
        if contrasts.name == "contr.poly":
            if size > _MOST_POLYNOMIAL_LEVELS:
                raise RStyleError(
                    f"polynomial contrasts work for up to {_MOST_POLYNOMIAL_LEVELS} levels, "
                    f"not {size}. Make the factor unordered, or use as.numeric()."
                )
            suffixes = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, size))]
        matrix = contrast_matrix(contrasts.name.removeprefix("contr."), size)
    matrix = matrix[:, : contrasts.how_many]
    return Coding(size, tuple(suffixes[: matrix.shape[1]]), matrix=matrix)


def _own_matrix(contrasts: Contrasts, levels: tuple[str, ...]) -> Floats:
    matrix, names = np.array(contrasts.rows), contrasts.row_names
    if len(matrix) != len(levels):
        raise RStyleError(
            f"its contrast matrix has {len(matrix)} rows, but the fitted rows have "
            f"{len(levels)} levels: {listing(levels)}. Give one row for each."
        )
    by_label = names is not None and sorted(names) == sorted(levels)
    return matrix[list(map(names.index, levels))] if names and by_label else matrix


def _completed(matrix: Floats, width: int) -> Floats:
    """As in R, too few contrasts are filled up with others, orthogonal to them and to the mean."""
    given = matrix.shape[1]
    if given >= width:
        return matrix[:, :width]
    spanned = np.column_stack([np.ones(len(matrix)), matrix])
    if np.linalg.matrix_rank(spanned) <= given:
        raise RStyleError("its contrasts are linearly dependent, on each other or on the mean.")
    basis = np.linalg.qr(spanned, mode="complete")[0]
    return np.column_stack([matrix, basis[:, given + 1 : width + 1]])
