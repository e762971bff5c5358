"""How a factor's levels become columns."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.settings import CONTRAST_NAMES, contrast_name
from rstyle.numerics.polynomials import orthonormal
from rstyle.rlang.conversion import to_value
from rstyle.rlang.values import Columns, Logical, Numeric
from rstyle.rlang.via_formulaic import contrast_matrix

_MOST_POLYNOMIAL_LEVELS = 95
_MOST_DENSE_LEVELS = 5_000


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
        return Contrasts(contrast_name(given))
    table = to_value(given)
    numeric = isinstance(table, Numeric | Logical | Columns) and np.isfinite(table.values).all()
    if not numeric or len(table) < 2:
        raise RStyleError('contrasts are a name, such as "contr.sum", or a matrix of numbers.')
    labelled = pd.DataFrame(given if isinstance(given, pd.Series | pd.DataFrame) else table.values)

    def names(labels: pd.Index) -> tuple[str, ...] | None:
        return tuple(labels) if all(isinstance(label, str) for label in labels) else None

    rows = tuple(map(tuple, labelled.to_numpy(float).tolist()))
    return Contrasts("a matrix", 1, rows, names(labelled.columns), names(labelled.index))


def dummies(levels: tuple[str, ...]) -> Coding:
    return Coding(len(levels), levels, indicated=np.arange(len(levels)))


@functools.lru_cache(maxsize=128)
def coding_of(contrasts: Contrasts, levels: tuple[str, ...]) -> Coding:
    if contrasts.name in ("contr.treatment", "contr.SAS"):
        return _against_base(contrasts, levels)
    if contrasts.rows is None and contrasts.name not in CONTRAST_NAMES:
        raise RStyleError(
            f"its contrasts were saved in R as {contrasts.name}, which rstyle lacks. Save them as "
            "a plain matrix, or choose others with contrasts=."
        )
    size = len(levels)
    most = _MOST_POLYNOMIAL_LEVELS if contrasts.name == "contr.poly" else _MOST_DENSE_LEVELS
    if size > most:
        raise RStyleError(
            f"it has {size:,} levels, past the limit of {most:,} for {contrasts.name}. "
            "For treatment contrasts, write C(g, treatment), where g is the factor."
        )
    if contrasts.name == "contr.poly":
        matrix = _polynomial(size)
    elif contrasts.rows is None:
        matrix = contrast_matrix(contrasts.name.removeprefix("contr."), size)
    else:
        matrix = _completed(_own_matrix(contrasts, levels), contrasts.how_many or size - 1)
    matrix = matrix[:, : contrasts.how_many]
    return Coding(size, _suffixes(contrasts, matrix.shape[1]), matrix=matrix)


def _against_base(contrasts: Contrasts, levels: tuple[str, ...]) -> Coding:
    size = len(levels)
    base = size if contrasts.name == "contr.SAS" else contrasts.base
    if not 1 <= base <= size:
        raise RStyleError(f"base= must be from 1 to the number of levels, {size}.")
    kept = np.delete(np.arange(size), base - 1)[: contrasts.how_many]
    return Coding(size, tuple(levels[level] for level in kept), indicated=kept)


def _polynomial(size: int) -> Floats:
    """Even degrees are symmetric and odd ones antisymmetric, which keeps their zeros exact."""
    rows = orthonormal(np.arange(float(size)), size - 1)[1].T
    return (rows + rows[::-1] * (-1.0) ** np.arange(1, size)) / 2


def _suffixes(contrasts: Contrasts, width: int) -> tuple[str, ...]:
    if contrasts.name == "contr.poly":
        return (".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, width + 1)))[:width]
    if contrasts.column_names:
        return (*contrasts.column_names, *[""] * width)[:width]
    return tuple(str(j + 1) for j in range(width))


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
