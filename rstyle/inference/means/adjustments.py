"""P-values and critical values for a family of estimates that are looked at together."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rstyle.classical.hypotheses import multiple
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.means.combinations import Combinations
from rstyle.numerics.largest_t import LargestT
from rstyle.numerics.significance import f_p
from rstyle.numerics.studentized_range import StudentizedRange
from rstyle.numerics.tails import FISHER, STUDENT

TWO_SIDED_ONLY = ("tukey", "scheffe", "dunnettx")
WITH_INTERVALS = (*TWO_SIDED_ONLY, "sidak", "mvt", "bonferroni", "none")
METHODS = tuple(dict.fromkeys((*WITH_INTERVALS, *multiple.METHODS)))
MOST_CORRELATED = 1000


def adjusted_p(p: Floats, method: str) -> Floats:
    """By a method that needs only the p-values."""
    return _sidak_p(p, len(p)) if method == "sidak" else multiple.adjusted(p, method, len(p))


def _sidak_p(p: Floats, size: int) -> Floats:
    with np.errstate(divide="ignore"):
        return -np.expm1(size * np.log1p(-p))


def _sidak_alpha(level: float, size: int) -> float:
    return -math.expm1(math.log(level) / size)


@dataclass(frozen=True, eq=False)
class FamilyOfTests:
    """Estimates that can all be tested. A one-sided statistic is signed so that large rejects."""

    members: Combinations
    df: Floats
    two_sided: bool

    def __len__(self) -> int:
        return len(self.df)

    @property
    def means(self) -> float:
        """How many means have this many pairs."""
        return (1 + math.sqrt(1 + 8 * len(self))) / 2

    @cached_property
    def rank(self) -> int:
        return len(self.members.independent())

    @cached_property
    def _largest(self) -> LargestT:
        if len(self) > MOST_CORRELATED:
            raise RStyleError(
                f"The multivariate t adjustment is limited to {MOST_CORRELATED:,} estimates, and "
                f'there are {len(self):,}. Use another, such as "holm".'
            )
        return LargestT(self.members.root(), self.two_sided)

    def p_values(self, t: Floats, method: str) -> Floats:
        t = np.abs(t) if self.two_sided else t
        single = (1 + self.two_sided) * STUDENT.sf(t, self.df)
        match method if len(self) > 1 else "none":
            case "tukey":
                return self._by_df(lambda df, own: self._range(df).tail(t[own] * 2**0.5, False))
            case "scheffe":
                return self._by_df(lambda df, own: f_p(t[own] ** 2 / self.rank, self.rank, df))
            case "dunnettx":
                return self._by_df(lambda df, own: self._near_dunnett(t[own], df))
            case "mvt":
                return self._by_df(lambda df, own: self._largest.tail(t[own], df))
        return adjusted_p(single, method)

    def critical_values(self, level: float, method: str) -> Floats:
        """How many standard errors each interval reaches, so that all hold at once."""
        alpha = 1 - level
        match method if len(self) > 1 else "none":
            case "tukey":
                return self._by_df(lambda df, _: self._tukey(level, df))
            case "scheffe":
                return np.sqrt(self.rank * FISHER.isf(alpha, np.float64(self.rank), self.df))
            case "dunnettx":
                return self._by_df(lambda df, _: self._near_dunnett_quantile(level, df))
            case "mvt":
                return self._by_df(lambda df, _: self._largest.quantile(alpha, df))
            case "sidak":
                alpha = _sidak_alpha(level, len(self))
            case "bonferroni":
                alpha /= len(self)
        return STUDENT.isf(alpha / (1 + self.two_sided), self.df)

    def _by_df(self, of: Callable[[float, Any], Any]) -> Floats:
        found = np.empty(len(self))
        with np.errstate(all="ignore"):
            for df in set(self.df.tolist()):
                found[self.df == df] = of(df, self.df == df)
        return found

    def _range(self, df: float) -> StudentizedRange:
        return StudentizedRange(self.means, df, 1)

    def _tukey(self, level: float, df: float) -> float:
        smaller = np.array([min(level, 1 - level)])
        return self._range(df).quantile(smaller, level < 0.5)[0] / 2**0.5

    def _near_dunnett(self, t: Floats, df: float) -> Floats:
        """emmeans' approximation: k - 1 parts of Tukey's p-value to one of Sidak's."""
        sidak = _sidak_p(2 * STUDENT.sf(t, df), len(self))
        return ((len(self) - 1) * self._range(df).tail(t * 2**0.5, False) + sidak) / len(self)

    def _near_dunnett_quantile(self, level: float, df: float) -> float:
        sidak = STUDENT.isf(_sidak_alpha(level, len(self)) / 2, df)
        at = np.linspace(self._tukey(level, df), sidak, 33)
        return np.interp(-math.log1p(-level), -np.log(self._near_dunnett(at, df)), at)
