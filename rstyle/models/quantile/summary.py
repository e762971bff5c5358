"""quantreg's printouts of a fit and of its summary."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import at_most_one, choice, confidence_level, significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.fit.call import Call
from rstyle.inference.coefficients.table import VALUE_COLUMNS, CoefficientTable, rounded_cells
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.noted import note_lines
from rstyle.labelled import matrix, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import TidyColumns, plain, stacked, wanted_level
from rstyle.models.quantile import errors
from rstyle.models.quantile.plots import plot_coefficients
from rstyle.numerics.significance import critical_value
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_number
from rstyle.printing.vectors import named_vector

COVARIANCES = {
    "iid": "for errors that are alike (iid)",
    "nid": "a sandwich with local densities (nid)",
    "ker": "a sandwich with kernel densities (ker)",
    "boot": "from 200 resamples of the rows",
}
_MOST_ROWS_FOR_RANKS = 1000
_OPTIONS = {"rank": ("alpha", "iid", "tcrit"), "boot": ("R", "bsmethod", "mofn")}


def printout(fit: Any, coefficients: list[str]) -> list[str]:
    degrees = f"Degrees of freedom: {fit.frame.nobs} total; {fit.df_residual} residual"
    return ["Call:", *fit.call.lines(), "", "Coefficients:", *coefficients, "", degrees]


@dataclass(frozen=True, eq=False, repr=False)
class QuantileSummary(Printed):
    """Of one quantile: with standard errors, or else with the intervals of the rank test."""

    call: Call
    _fit: Any
    _digits: int | None
    _table: CoefficientTable | None = None
    _bounds: Any = None
    _level: float | None = None  # of the bounds
    B: Floats | None = None  # the bootstrap's coefficients

    @property
    def tau(self) -> float:
        return self._fit.tau

    @property
    def rdf(self) -> int:
        return self._fit.df_residual

    @property
    def residuals(self) -> Any:
        return self._fit.residuals

    @property
    def cov(self) -> pd.DataFrame | None:
        return self._table and self._table.covariance_table()

    @property
    def coefficients(self) -> Any:
        kept, names = self._fit.kept, self._fit.kept_names
        if self._table:
            return matrix(self._table.values[kept], names, (*VALUE_COLUMNS, "Pr(>|t|)"))
        if len(kept) == 1:  # quantreg shows no interval for a lone coefficient
            return vector(self._fit.estimates[kept], names)
        values = np.column_stack([self._fit.estimates, self._bounds])[kept]
        return matrix(values, names, ("coefficients", "lower bd", "upper bd"))

    def lines(self) -> list[str]:
        table, (first, *rest) = self.coefficients, self.call.lines()
        # quantreg's stand-in for an infinite bound is the largest float.
        values = table.to_numpy().clip(-sys.float_info.max, sys.float_info.max)
        cells, names = (
            rounded_cells(values, self._digits or max(5, current().digits - 2)),
            table.index,
        )
        if table.ndim == 1:
            body = named_vector(cells.tolist(), list(names))
        else:
            body = matrix_lines(cells.T.tolist(), list(names), list(table.columns), right=False)
        aliased = len(self._fit.estimates) - len(names)
        return [
            *("", f"Call: {first}", *rest, "", f"tau: [1] {format_number(self.tau)}", ""),
            "Coefficients:" + f" ({aliased} not defined because of singularities)" * bool(aliased),
            *body,
            *note_lines(self._table.covariance_note if self._table else None),
        ]

    def _columns(self, level: float | None) -> TidyColumns:
        if self._table:
            return self._table.tidy_columns(level) | {"tau": self.tau}
        if level is not None and not np.isclose(level, self._level or 0):
            raise RStyleError(
                f"These rank intervals are at the level {self._level:g}. For {level:g}, write "
                f"summary(fit, alpha={1 - level:.10g})."
            )
        bounds = {"conf_low": self._bounds[:, 0], "conf_high": self._bounds[:, 1], "tau": self.tau}
        return {"term": list(self._fit.parameter_names), "estimate": self._fit.estimates, **bounds}

    @verb_method
    def coef(self) -> Any:
        return self.coefficients

    @verb_method
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        return plain(self._columns(wanted_level(conf_int, conf_level)))


@dataclass(frozen=True, eq=False, repr=False)
class QuantileSummaries(Printed):
    """A summary for each quantile, which `[0.25]` picks."""

    _fit: Any
    _parts: list[QuantileSummary]

    def __iter__(self) -> Iterator[QuantileSummary]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, name: Any) -> QuantileSummary:
        if isinstance(name, str):
            raise RStyleError(f"Pick a quantile first, as in summary(fit)[{self._parts[0].tau!r}].")
        return self._parts[self._fit.parts.index(self._fit[name])]

    def lines(self) -> list[str]:
        return [line for part in self for line in part.lines()]

    @verb_method
    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        return stacked([part.tidy(conf_int, conf_level) for part in self])

    @verb_method
    def plot(
        self, parm: Any = None, level: float | None = None, ols: bool = True, **how: Any
    ) -> Any:
        level = (self._parts[0]._level or 0.9) if level is None else confidence_level(level)
        columns = [part._columns(level) for part in self]
        bands = np.array([[each["conf_low"], each["conf_high"]] for each in columns])
        return plot_coefficients(self._fit, (bands, level), parm, ols, **how)


def summarise(
    fit: Any,
    se: str | None = None,
    covariance: bool = False,
    hs: bool = True,
    *,
    alpha: float | None = None,
    iid: bool | None = None,
    tcrit: bool | None = None,
    R: int | None = None,
    bsmethod: str | None = None,
    mofn: int | None = None,
    vcov: Any = None,
    digits: int | None = None,
) -> QuantileSummary | QuantileSummaries:
    given = {"alpha": alpha, "iid": iid, "tcrit": tcrit, "R": R, "bsmethod": bsmethod, "mofn": mofn}
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    parts, digits = fit.parts, significant_digits(digits)
    at_most_one("the standard errors", se=se, vcov=vcov)
    if se is None:
        is_small = fit.frame.nobs <= _MOST_ROWS_FOR_RANKS
        se = "rank" if is_small and not covariance and vcov is None else "nid"
    se = choice("se", se, ("rank", *COVARIANCES))
    for method, names in _OPTIONS.items():
        if se != method and (idle := [name for name in names if name in options]):
            raise RStyleError(f'{listing(idle)} can be given only with se="{method}".')
    if se == "rank" and covariance:
        raise RStyleError('se="rank" gives intervals, and no covariance. Use se="nid".')
    for part in parts:
        part.require_spare_rows()

    if se == "rank":
        found = [_rank_intervals(part, hs, **options) for part in parts]
    elif se == "boot":
        draws = [errors.bootstrap(part.programme, [part.tau], **options)[0] for part in parts]
        found = [
            {"_table": CoefficientTable.of(part, part.resampled(own)), "B": own}
            for part, own in zip(parts, draws, strict=True)
        ]
    else:
        chosen = (
            part.asymptotic(se, hs) if vcov is None else covariance_for(part, vcov)
            for part in parts
        )
        found = [{"_table": table} for table in map(CoefficientTable.of, parts, chosen)]
    each = [
        QuantileSummary(fit.call, part, digits, **own)
        for part, own in zip(parts, found, strict=True)
    ]
    return QuantileSummaries(fit, each) if len(each) > 1 else each[0]


def _rank_intervals(
    fit: Any, hs: bool, alpha: float = 0.1, iid: bool = True, tcrit: bool = True
) -> dict[str, Any]:
    level = 1 - confidence_level(alpha, "alpha")
    critical = float(critical_value(level, fit.df_residual if tcrit else np.inf))
    hessian = None
    if not iid:
        densities = errors.local_densities(fit.programme, fit.tau, hs, is_nudged=False)
        hessian = errors.hessian_root(fit.programme, densities, "nid")
    reach = np.full((len(fit.estimates), 2), np.nan)
    reach[fit.kept] = errors.rank_bounds(fit.programme, fit.vertex, fit.tau, critical, hessian)
    return {"_bounds": fit.estimates[:, None] + reach, "_level": level}
