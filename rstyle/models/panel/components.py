"""Random effects: the variances of the error's components, and the transformation that they imply.

Each variance estimator takes the sums of squares, within and between groups, of a preliminary fit's
residuals, and equates them with their expectations (Baltagi and Chang 1994).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.room import require_dense_room
from rstyle.labelled import vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.components import Components
from rstyle.labelled.unlabelled import unlabelled
from rstyle.models.panel.regression import Regression, Way, absorbing, within, without_rounding
from rstyle.numerics.descriptive import quantiles
from rstyle.printing.coefficients import coefficient_table
from rstyle.printing.matrices import numeric_matrix
from rstyle.printing.models import model_digits
from rstyle.printing.numbers import as_character, format_numbers, signif
from rstyle.printing.vectors import named_vector

METHODS = {
    "swar": "Swamy-Arora",
    "walhus": "Wallace-Hussain",
    "amemiya": "Amemiya",
    "nerlove": "Nerlove",
}
SIX_NUMBERS = ("Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max.")

_Projection = Callable[[Floats], Floats]


def six_numbers(values: Floats) -> list[float]:
    quartiles = quantiles(values)
    return [*quartiles[:3], float(values.mean()), *quartiles[3:]]


@dataclass(frozen=True, eq=False, repr=False)
class ErrorComponents(Printed):
    """R's `ercomp`."""

    _variances: Floats  # the idiosyncratic one, and then each way's
    _ways: dict[str, Way]
    _is_balanced: bool

    @property
    def sigma2(self) -> pd.Series:
        names = [name.replace("individual", "id") for name in self._ways]
        return vector(self._variances.copy(), ["idios", *names])

    @property
    def theta(self) -> object:
        """The share of a group's mean that is taken out: for each row, unless the panel is
        balanced."""
        found = {
            name: float(each[0]) if self._is_balanced else unlabelled(each)
            for name, each in self._thetas().items()
        }
        return Components(**found) if len(found) > 1 else found["id"]

    def _thetas(self) -> dict[str, Floats]:
        ratios = self._variances[1:] / self._variances[0]
        rows = slice(1 if self._is_balanced else None)
        pairs = zip(self._ways.values(), ratios, strict=True)
        sums = [way.counts[way.codes[rows]] * ratio for way, ratio in pairs]
        found = dict(zip(("id", "time"), map(_theta, sums), strict=False))
        if len(found) > 1:
            found["total"] = found["id"] + found["time"] - _theta(sums[0] + sums[1])
        return found

    def lines(self) -> list[str]:
        digits, variances, thetas = model_digits(), self._variances, self._thetas()
        table = coefficient_table(
            np.array([variances, np.sqrt(variances), variances / variances.sum()]).T,
            ["idiosyncratic", *self._ways],
            ("var", "std.dev", "share"),
            digits=digits,
            has_pvalue=False,
        )
        if self._is_balanced:
            cells = [
                as_character(signif(each[0], digits)) + f" ({name})" * (len(thetas) > 1)
                for name, each in thetas.items()
            ]
            return [*table, f"theta: {' '.join(cells)}"]
        summaries = [six_numbers(each) for each in thetas.values()]
        if len(thetas) > 1:
            return [*table, "theta:", *numeric_matrix(summaries, list(thetas), SIX_NUMBERS)]
        return [*table, "theta:", *named_vector(format_numbers(summaries[0], digits), SIX_NUMBERS)]

    def whitened(self, columns: Floats) -> Floats:
        """Rows whose errors are uncorrelated, and have the idiosyncratic variance."""
        pairs = zip(self._ways.values(), self._variances[1:] / self._variances[0], strict=True)
        (first, ratio), *others = sorted(pairs, key=lambda pair: -len(pair[0].levels))
        theta = _theta(first.counts * ratio)

        def demeaned(rows: Floats) -> Floats:
            return rows - first.spread(first.means(rows) * theta)

        columns = demeaned(columns)
        for second, other_ratio in others:
            # What is left of the covariance is I + ratio D D', for the second way's dummies D as
            # they now are. Its inverse root comes from the eigenvalues of the small D'D.
            shape = len(first.levels), len(second.levels)
            if not self._is_balanced:
                require_dense_room(*shape, "Use one way of random effects, or the within model.")
            table = np.zeros(shape)
            table[first.codes, second.codes] = 1
            shares = theta * (2 - theta) / first.counts
            values, vectors = np.linalg.eigh(np.diag(second.counts) - (table.T * shares) @ table)
            roots = np.sqrt(1 + other_ratio * values)
            shrinkage = (vectors * other_ratio / (roots * (1 + roots))) @ vectors.T
            columns -= demeaned(second.spread(second.sums(demeaned(columns)) @ shrinkage))
        return columns


def _theta(total_ratio: Floats) -> Floats:
    return 1 - (1 + total_ratio) ** -0.5


def error_components(
    columns: Floats, named: dict[str, Way], method: str, is_balanced: bool
) -> ErrorComponents:
    ways = list(named.values())
    inner = within(columns, ways)
    if inner.df < 1 or not inner.solution.rss > 1e-24 * np.var(columns[-1]) * len(inner):
        raise RStyleError(
            "The random effects can't be told from the error: nothing is left of the response "
            "within the groups, as when each has one row. Use model='pooling' or 'between'."
        )
    if method == "nerlove":
        variances = _nerlove(columns, inner, ways)
    else:
        variances = _by_moments(columns, inner, ways, method, is_balanced)
    return ErrorComponents(np.maximum(variances, 0), named, is_balanced)


def _nerlove(columns: Floats, inner: Regression, ways: Sequence[Way]) -> Floats:
    """The variances of the fixed effects."""
    effects = absorbing(ways).effects([(slice(None), inner.residuals_of(columns)[None])])
    spreads = [
        np.cov(each[:, 0], aweights=way.counts, ddof=0) / (1 - 1 / len(each))
        for each, way in zip(effects.by_factor, ways, strict=True)
    ]
    return np.array([inner.solution.rss / len(inner), *spreads])


def _by_moments(
    columns: Floats, inner: Regression, ways: Sequence[Way], method: str, is_balanced: bool
) -> Floats:
    size, free = len(inner), len(inner) - inner.absorbed
    projections: list[_Projection] = [absorbing(ways).demeaned]
    projections += [lambda rows, way=way: way.spread(way.means(rows)) for way in ways]
    # The expected squares of the errors themselves, for each unit of each variance.
    expected = np.zeros((len(projections), len(projections)))
    expected[0, 0] = free
    for i, way in enumerate(ways, 1):
        expected[i], expected[i, i] = len(way.levels), size
    squares = np.empty(len(projections))
    if method == "swar":
        squares[0], expected[0, 0] = inner.solution.rss, inner.df
    else:
        preliminary = _pooled(columns) if method == "walhus" else _recentred(columns, inner)
    for i, project in enumerate(projections):
        if method == "swar":
            if not i:
                continue
            preliminary = _between(columns, ways[i - 1])
        x, solver = preliminary
        squares[i] = np.square(project(columns[-1:] - (columns[-1:] @ solver.T) @ x)).sum()
        if method == "swar" or not is_balanced:
            expected[i] -= _fitted_share(x, solver, project(x), ways)
        elif i and len(ways) > 1:
            expected[i, 3 - i] = 0
    if not (expected.diagonal() > 1e-8 * size).all():
        raise RStyleError(
            "There are too few groups to estimate their variance beside so many coefficients. "
            "Drop some regressors, or use model='within'."
        )
    return np.linalg.solve(expected, squares)


# A preliminary fit is some combinations x of the regressors, and the rows that give their
# coefficients from y.


def _pooled(columns: Floats) -> tuple[Floats, Floats]:
    fit = Regression(columns)
    return (basis := fit.solution.r_inverse.T @ fit.x), basis


def _between(columns: Floats, way: Way) -> tuple[Floats, Floats]:
    fit = Regression(without_rounding(way.means(columns), columns), way.counts * 1.0)
    inverse = fit.solution.r_inverse.T
    return inverse @ columns[fit.solution.kept], way.spread(inverse @ fit.x)


def _recentred(columns: Floats, inner: Regression) -> tuple[Floats, Floats]:
    """The within slopes, and a constant."""
    if np.ptp(columns[inner.vanished], axis=1).any():
        raise RStyleError(
            "Amemiya's method needs every regressor to vary within the groups. Use the default."
        )
    inverse, x = inner.solution.r_inverse.T, columns[inner.solution.kept]
    constant = np.full(len(inner), len(inner) ** -0.5)
    centred = inverse @ (x - x.mean(axis=1, keepdims=True))
    return np.vstack([constant, centred]), np.vstack([constant, inverse @ inner.x])


def _fitted_share(x: Floats, solver: Floats, projected: Floats, ways: Sequence[Way]) -> Floats:
    """What the preliminary fit takes out of the expected squares under a projection."""
    pairs = [(solver, projected), *((way.sums(solver), way.sums(projected)) for way in ways)]
    gram = projected @ x.T
    return np.array([2 * np.vdot(a, b) - np.vdot(gram, a @ a.T) for a, b in pairs])
