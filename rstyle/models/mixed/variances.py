"""The variance components: what `VarCorr` returns, and their table."""

import functools
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.settings import current
from rstyle.labelled import frame, matrix, numbered
from rstyle.models.linear.sections import Sections
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines

COLUMNS = "Variance", "Std.Dev."


class Component(NamedTuple):
    """The covariance of one term's effects."""

    group: str  # unlike any other's
    names: tuple[str, ...]
    root: Floats  # the covariance is this times its transpose

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.T

    @property
    def triangle(self) -> Floats:
        """The covariance's lower Cholesky factor, even if it is singular."""
        padded = np.pad(self.root.T, ((0, len(self.root) - self.root.shape[1]), (0, 0)))
        upper = np.linalg.qr(padded, mode="r")
        return upper.T * np.copysign(1, upper.diagonal())

    @property
    def deviations(self) -> Floats:
        return np.hypot.reduce(self.root, axis=1, initial=0.0)

    @property
    def correlation(self) -> Floats:
        """NaN beside a variance of 0."""
        with np.errstate(invalid="ignore"):
            unit = self.root / self.deviations[:, None]
        correlation = (unit @ unit.T).clip(-1, 1)
        np.fill_diagonal(correlation, 1)
        return correlation


class Parameter(NamedTuple):
    """A variance and its standard deviation; or, with `var2`, a covariance and its correlation."""

    grp: str
    var1: str | None
    var2: str | None
    vcov: float
    sdcor: float

    @property
    def name(self) -> str:
        if self.var1 is None:
            return "sigma"
        kind = f"sd_{self.var1}" if self.var2 is None else f"cor_{self.var2}.{self.var1}"
        return f"{kind}|{self.grp}"

    @property
    def label(self) -> str:
        """In a table for a paper."""
        if self.var1 is None:
            return "SD of residuals"
        kind = f"SD of {self.var1}" if self.var2 is None else f"Corr. of {self.var1}, {self.var2}"
        return f"{kind} by {self.grp}"


def parameters(components: Sequence[Component], sigma: float | None) -> list[Parameter]:
    """Each term's variances, then its covariances; and last the residual variance."""
    found = []
    for each in components:
        covariance, correlation = each.covariance.tolist(), each.correlation.tolist()
        for name, sd in zip(each.names, each.deviations.tolist(), strict=True):
            found.append(Parameter(each.group, name, None, sd * sd, sd))
        for (i, one), (j, other) in itertools.combinations(enumerate(each.names), 2):
            found.append(Parameter(each.group, one, other, covariance[i][j], correlation[i][j]))
    return found + ([] if sigma is None else [Parameter("Residual", None, None, sigma**2, sigma)])


class VarianceComponents(Sections):
    """A covariance matrix for each random term, by the name of its groups. `sc` is σ."""

    def __init__(
        self,
        components: Sequence[Component],
        sigma: float | None,
        comp: Sequence[str] = COLUMNS[1:],
        digits: int | None = None,
    ) -> None:
        parts = [(c.group, matrix(c.covariance, c.names, c.names)) for c in components]
        super().__init__(parts, functools.partial(_printed, components, sigma, comp, digits))
        self._components, self._sigma = components, sigma

    @property
    def sc(self) -> float:
        return 1.0 if self._sigma is None else self._sigma

    def to_frame(self) -> pd.DataFrame:
        """R's `as.data.frame`: a row for each variance and each covariance."""
        rows = parameters(self._components, self._sigma)
        columns = zip(Parameter._fields, map(list, zip(*rows, strict=True)), strict=True)
        return frame(dict(columns), numbered(len(rows)))


def _printed(
    components: Sequence[Component],
    sigma: float | None,
    comp: Sequence[str],
    digits: int | None,
    parts: Any,
) -> list[str]:
    return variance_lines(components, sigma, comp, digits or max(3, current().digits - 2))


def variance_lines(
    components: Sequence[Component], sigma: float | None, comp: Sequence[str], digits: int
) -> list[str]:
    if sigma is not None:
        components = [*components, Component("Residual", ("",), np.array([[sigma]]))]
    deviations = np.concatenate([each.deviations for each in components])
    values = dict(zip(COLUMNS, (deviations**2, deviations), strict=True))
    columns = [
        [each.group * (i == 0) for each in components for i in range(len(each.names))],
        [name for each in components for name in each.names],
        *(numbers.format_numbers(values[name], digits) for name in comp),
    ]
    names = ["Groups", "Name", *comp]
    if (widest := max(len(each.names) for each in components)) > 1:
        is_correlation = "Std.Dev." in comp
        squares = (c.correlation if is_correlation else c.covariance for c in components)
        rows = [row for square in squares for row in _lower_cells(square, max(2, digits - 2))]
        columns += map(list, itertools.zip_longest(*rows, [""] * widest, fillvalue=""))
        names += ["Corr" if is_correlation else "Cov", *[""] * (widest - 1)]
    size = len(deviations)
    return matrix_lines([column[:size] for column in columns], [""] * size, names, right=False)


def _lower_cells(square: Floats, decimals: int) -> list[list[str]]:
    return [row[:i] for i, row in enumerate(rounded_square(square, decimals))]


def rounded_square(square: Floats, decimals: int) -> list[list[str]]:
    """R's `format(round(x, decimals), nsmall = decimals)`."""
    rounded = [numbers.round(x, decimals) + 0.0 for x in square.ravel().tolist()]
    cells, size = numbers.format_numbers(rounded, nsmall=decimals, na="NaN"), len(square)
    return [cells[i * size : (i + 1) * size] for i in range(size)]
