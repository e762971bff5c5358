"""The result of a test, as R's `htest` holds and prints it."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr

from rstyle.core.arguments import choice
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.labelled import vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import TidyColumns, plain
from rstyle.printing.numbers import format_number, format_numbers
from rstyle.printing.pvalues import format_pvalues
from rstyle.printing.vectors import named_vector

ALTERNATIVES = {"two.sided": "not equal to", "less": "less than", "greater": "greater than"}

_BROOM_NAMES = {"num df": "num_df", "denom df": "den_df"}


def read_alternative(given: Any) -> str:
    return choice("alternative", given, tuple(ALTERNATIVES))


def sided_p(alternative: str, at_most: Any, at_least: Any) -> float:
    """The p-value, from the chances of a statistic so small and of one so large."""
    if alternative == "two.sided":
        return min(1.0, 2 * float(min(at_most, at_least)))
    return float(at_most if alternative == "less" else at_least)


def t_p(alternative: str, t: float, df: float) -> float:
    return sided_p(alternative, stdtr(df, t), stdtr(df, -t))


def tail_areas(alternative: str, level: float) -> tuple[float, float]:
    """What an interval leaves out below and above. A side that leaves out 0 is unbounded."""
    alpha = 1 - level
    return {"less": (0.0, alpha), "greater": (alpha, 0.0)}.get(alternative, (alpha / 2, alpha / 2))


def _named(values: Mapping[str, float] | None) -> Any:
    return None if values is None else vector(np.array(list(values.values())), list(values))


@dataclass(frozen=True, eq=False, repr=False)
class HTest(Printed):
    """R's `htest`. Its named vectors are kept as dicts, and become Series when asked for."""

    method: str
    data_name: str
    p_value: float
    _statistic: Mapping[str, float] | None = None
    _parameter: Mapping[str, float] | None = None
    _estimate: Mapping[str, float] | None = None
    _null_value: Mapping[str, float] | None = None
    _interval: Sequence[float] | None = None
    conf_level: float | None = None
    alternative: str | None = None  # a key of ALTERNATIVES or, with no null value, any words
    _: KW_ONLY
    _extra: Mapping[str, Any] = field(default_factory=dict)  # a function is called when asked for

    statistic = property(lambda self: _named(self._statistic))
    parameter = property(lambda self: _named(self._parameter))
    estimate = property(lambda self: _named(self._estimate))
    null_value = property(lambda self: _named(self._null_value))

    @property
    def conf_int(self) -> Any:
        return self._interval and _named(dict(zip(("lower", "upper"), self._interval, strict=True)))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._extra:
            self._refuse(name)
        return found() if callable(found := self._extra[name]) else found

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._extra]

    def lines(self) -> list[str]:
        digits, room = current().digits, math.ceil(0.9 * current().width) - 1
        wrapped = textwrap.TextWrapper(room, break_long_words=False, break_on_hyphens=False).wrap
        (p,) = format_pvalues([self.p_value], max(1, digits - 3))
        parts = [
            f"{name} = {cell.strip()}"
            for values, na in ((self._statistic, "NaN"), (self._parameter, "NA"))
            if values
            for name, cell in zip(
                values,
                format_numbers(list(values.values()), max(1, digits - 2), na=na),
                strict=True,
            )
        ]
        parts.append(f"p-value {p if p.startswith('<') else '= ' + p}")
        title = wrapped(" ".join(self.method.split()))
        lines = ["", *(f"\t{line}" for line in title), ""]
        lines += [*f"data:  {self.data_name}".split("\n"), *wrapped(", ".join(parts))]
        lines += self._hypothesis_lines()
        if self._interval and self.conf_level is not None:
            lines.append(f"{format_number(100 * self.conf_level)} percent confidence interval:")
            lines.append(" " + " ".join(format_numbers(list(self._interval))))
        if self._estimate:
            lines += ["sample estimates:", *_vector_lines(self._estimate)]
        return [*lines, ""]

    def _hypothesis_lines(self) -> list[str]:
        if self.alternative is None:
            return []
        if self._null_value and len(self._null_value) == 1:
            ((name, value),) = self._null_value.items()
            relation = f"{ALTERNATIVES[self.alternative]} {format_number(value)}"
            return [f"alternative hypothesis: true {name} is {relation}"]
        nulls = ["null values:", *_vector_lines(self._null_value)] if self._null_value else []
        return [f"alternative hypothesis: {self.alternative}", *nulls]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        estimates, parameters = list((self._estimate or {}).values()), self._parameter or {}
        columns: TidyColumns = {}
        if len(estimates) == 1:
            columns["estimate"] = estimates[0]
        else:
            if self.method.endswith("Two Sample t-test"):
                columns["estimate"] = estimates[0] - estimates[1]
            columns |= {f"estimate{i}": value for i, value in enumerate(estimates, 1)}
        if len(parameters) > 1:
            columns |= {_BROOM_NAMES.get(name, name): value for name, value in parameters.items()}
        if self._statistic:
            (columns["statistic"],) = self._statistic.values()
        columns["p_value"] = self.p_value
        if len(parameters) == 1:
            (columns["parameter"],) = parameters.values()
        if self._interval:
            columns["conf_low"], columns["conf_high"] = self._interval
        columns["method"] = self.method
        return plain(columns | ({"alternative": self.alternative} if self.alternative else {}))


def _vector_lines(values: Mapping[str, float]) -> list[str]:
    return named_vector(format_numbers(list(values.values()), na="NaN"), list(values))


def htest(
    method: str,
    data_name: str,
    p_value: Any,
    statistic: Mapping[str, float] | None = None,
    parameter: Mapping[str, float] | None = None,
    *,
    estimate: Mapping[str, float] | None = None,
    null_value: Mapping[str, float] | None = None,
    conf_int: Iterable[float] | None = None,
    conf_level: float | None = None,
    alternative: str | None = None,
    **extra: Any,
) -> HTest:
    """A test's result, under R's names. Any other keyword becomes a component."""
    interval = None if conf_int is None else tuple(map(float, conf_int))
    named = (statistic, parameter, estimate, null_value)
    return HTest(
        method, data_name, float(p_value), *named, interval, conf_level, alternative, _extra=extra
    )
