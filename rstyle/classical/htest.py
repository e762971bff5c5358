"""The result of a test, as R's `htest` holds and prints it."""

import math
import textwrap
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import pandas as pd

from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.printing.models import undefined
from rstyle.printing.pvalues import format_pvalues


@dataclass(frozen=True, eq=False, repr=False)
class ChiSquaredTest(Printed):
    """R's `htest`, for a statistic with a chi-squared distribution."""

    method: str
    data_name: str
    _symbol: str
    _value: float
    _df: int
    p_value: float

    @property
    def statistic(self) -> pd.Series:
        return vector([self._value], [self._symbol])

    @property
    def parameter(self) -> pd.Series:
        return vector([self._df], ["df"])

    def lines(self) -> list[str]:
        found = [(self._symbol, self._value), ("df", self._df)]
        return [*htest_lines(self.method, self.data_name, found, self.p_value), ""]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        return plain(
            {
                "statistic": self.statistic.item(),
                "p_value": self.p_value,
                "parameter": self.parameter.item(),
                "method": self.method,
            }
        )


def htest_lines(
    method: str, data: str, found: Iterable[tuple[Hashable, float]], p_value: float
) -> list[str]:
    """How R starts to print a test, with its title and its result wrapped."""
    digits, room = current().digits, math.ceil(0.9 * current().width) - 1
    wrapped = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False).wrap
    (p,) = format_pvalues([p_value], max(1, digits - 3))
    parts = [f"{name} = {undefined(value, max(1, digits - 2))}" for name, value in found]
    result = ", ".join([*parts, f"p-value {p if p.startswith('<') else '= ' + p}"])
    return ["", *(f"\t{line}" for line in wrapped(method)), "", f"data:  {data}", *wrapped(result)]
