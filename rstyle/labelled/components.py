"""Small results: a named list, and a log-likelihood."""

from types import SimpleNamespace
from typing import Self

from rstyle.labelled.classes import Printed
from rstyle.printing.numbers import format_number
from rstyle.printing.vectors import named_list


class Components(Printed, SimpleNamespace):
    """R's named list: `x$se.fit` is `x.se_fit`."""

    def lines(self) -> list[str]:
        parts = []
        for name, value in vars(self).items():
            text = f"[1] {format_number(value)}" if isinstance(value, int | float) else repr(value)
            parts.append((name.replace("_", "."), text.split("\n")))
        return named_list(parts)


class LogLikelihood(float):
    """A number that also knows its `df`, the parameters behind it, and `nobs`."""

    df: float
    nobs: float

    def __new__(cls, value: float, df: float = 0, nobs: float = 0) -> Self:
        self = super().__new__(cls, value)
        self.df, self.nobs = df, nobs
        return self

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(float(self))} (df={format_number(self.df)})"
