"""What one column of a regression table is made from: a fit, or anything that has a tidy frame."""

import inspect
import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arguments import as_list
from rstyle.core.errors import RStyleError, listing, type_name
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import absorbed_by
from rstyle.fit.categorical import Categorical
from rstyle.inference.effects.result import Effects
from rstyle.labelled import Table
from rstyle.labelled.tidy import TidyColumns
from rstyle.report.tables.labels import INTERCEPT, Coefficient, Piece, coefficients_of
from rstyle.report.tidy import coefficient_columns, fit_statistics, tidy
from rstyle.rlang.conversion import label_of
from rstyle.rlang.tables import as_pandas

_NUMBERS = ("estimate", "std_error", "p_value", "conf_low", "conf_high")
_PARTS = {"group", "y_level", "component", "response"}  # whose values need no name before them
_OF_LIKELIHOOD = {"logLik", "AIC", "BIC", "deviance", "df_residual", "pseudo_r_squared"}
_MEANS = re.compile(r"prob|rate|response|(odds.)?ratio|.+[._]trend")  # emmeans' estimates
_SLOPES = {"", "dY/dX", "mean(dY/dX)"}  # the contrasts that go without saying


class Estimates(NamedTuple):
    columns: TidyColumns
    source: str | None = None  # of the standard errors, if they are not the model's plain ones
    clusters: int | None = None


class Fitted:
    def __init__(self, fit: Fit, vcov: Any, verb: str = "regression_table") -> None:
        self.fit, self.vcov, self.verb, self.reported = fit, vcov, verb, fit.reported
        self.coefficients, self.absorbed = coefficients_of(fit), absorbed_by(fit)
        self.variable_labels: Mapping[str, str] = fit.call.data.variable_labels
        self.categories = fit.lev if isinstance(fit, Categorical) else []
        self.data_columns = fit.call.data.column_names or []

    @cached_property
    def description(self) -> dict[str, Any]:
        return self.fit.description()

    def estimates(self, level: float | None, shown: list[int]) -> Estimates:
        columns, covariance = coefficient_columns(self.verb, self.fit, level, self.vcov, shown)
        if covariance is None:
            return Estimates(columns)
        return Estimates(columns, covariance.note, covariance.clusters or None)

    def statistics(self, wanted: set[str] | None) -> dict[str, Any]:
        """At least those that are wanted, or all. A likelihood or a sandwich can be slow."""
        vcov = self.vcov if wanted is None or wanted & {"statistic", "p_value"} else None
        if wanted is not None and not wanted & _OF_LIKELIHOOD:
            return self.description | self.fit.statistics(vcov) | {"nobs": self.fit.observations}
        found = self.description | fit_statistics(self.fit, vcov)
        # McFadden's. The deviances give the null likelihood only if no spread is estimated.
        if {"null_deviance", "logLik"} <= found.keys() and not self.fit.nuisance:
            null = found["logLik"] - (found["null_deviance"] - found["deviance"]) / 2
            if null < 0:
                found.setdefault("pseudo_r_squared", 1 - found["logLik"] / null)
        return found


class Tidied:
    """The columns before `estimate`, and any of text, say what each row is."""

    reported = ("response", "nobs")
    categories: tuple[str, ...] = ()
    absorbed: tuple[str, ...] = ()
    data_columns: tuple[str, ...] = ()

    def __init__(
        self, given: Any, name: str, level: float | None, verb: str = "regression_table"
    ) -> None:
        self.name, self.description = name, dict[str, Any]()
        frame, self.has_level = tidy_frame(given, level)
        is_path = hasattr(type(given), "select") and not hasattr(type(given), "columns")
        if frame is None or is_path:
            raise RStyleError(
                f"{verb}() needs a fit, effects or a tidy frame, or a list or a dict of "
                f"them, not a {type_name(given)}. Take a fit from a path with .select(), and pass "
                "the other arguments by name."
            )
        self.variable_labels: Mapping[str, str] = frame.attrs.get("variable_labels", {})
        if isinstance(given, Effects):  # they know their fit
            self.variable_labels = given.fit.call.data.variable_labels
            response = given.fit.description()["response"]
            self.description = {"response": response, "nobs": given.fit.observations}
        frame = pd.DataFrame(frame).rename(columns=_tidy_name)
        self.is_adjusted = "adj_p_value" in frame and "p_value" not in frame
        synonyms = {"adj_p_value": "p_value"} if self.is_adjusted else {}
        if "estimate" not in frame:
            synonyms |= dict.fromkeys(filter(_MEANS.fullmatch, frame.columns), "estimate")
        self.frame = frame = frame.rename(columns=synonyms)
        if "estimate" not in frame or not frame.columns.is_unique:
            raise RStyleError(
                f"The frame of {name} needs one column 'estimate', and may have 'term', "
                f"{listing(_NUMBERS[1:])}. It has {listing(frame.columns, 12)}. "
                "format_table() writes a frame as it is."
            )
        self.coefficients = _named_rows(frame, name)

    def estimates(self, level: float | None, shown: list[int]) -> Estimates:
        if level is not None and not {"conf_low", "conf_high"} <= set(self.frame):
            raise RStyleError(
                f"conf_int=True needs the columns 'conf_low' and 'conf_high' of {self.name}."
            )
        columns = {}
        for name in _NUMBERS[: 3 if level is None else 5]:
            if name in self.frame:
                try:
                    columns[name] = self.frame[name].to_numpy(float, na_value=np.nan)
                except (TypeError, ValueError):
                    raise RStyleError(f"'{name}' of {self.name} must be numbers.") from None
        return Estimates(columns, "as supplied")

    def statistics(self, wanted: set[str] | None) -> dict[str, Any]:
        return self.description


def by_name(verb: str, fits: Any = (), *more: Any) -> dict[Any, Any]:
    """From one model or several, a list of them or a dict. Those without a name are numbered."""
    if isinstance(fits, Mapping) and not more:
        named = dict(fits)
    else:
        is_one = hasattr(type(fits), "tidy") or hasattr(type(fits), "columns")
        given = [fits] if is_one or isinstance(fits, pd.Series | Mapping) else as_list(fits)
        if isinstance(fits, pd.Series) and fits.dtype == object:  # as from `groupby().apply()`
            given = list(fits)
        named = {f"({i})": fit for i, fit in enumerate([*given, *more], 1)}
    if not named:
        raise RStyleError(f"{verb}() needs a fit, or a list or a dict of fits.")
    return named


def tidy_frame(given: Any, level: float | None = None) -> tuple[pd.DataFrame | None, bool]:
    """A result's tidy frame, or a frame as it is; and whether its intervals are at this level."""
    method: Any = getattr(type(given), "tidy", None)
    if hasattr(method, "__wrapped__"):
        takes = inspect.signature(method).parameters
        wanted = {} if level is None else {"conf_int": True, "conf_level": level}
        arguments = {key: value for key, value in wanted.items() if key in takes}
        return method(given, **arguments), "conf_level" in arguments
    frame = tidy(given) if isinstance(given, Table) else as_pandas(given)
    return (frame if isinstance(frame, pd.DataFrame) else None), False


def _tidy_name(column: Any) -> str:
    """broom's `std.error` is `std_error`. The variables of a grid keep their own names."""
    name = str(column).lower().replace(".", "_")
    return name if name in {*_NUMBERS, *_PARTS, "term", "contrast", "adj_p_value"} else str(column)


def _named_rows(frame: pd.DataFrame, whose: str) -> list[Coefficient]:
    place = frame.columns.get_loc("estimate")
    naming = {
        name: ["" if pd.isna(value) else label_of(value) for value in values]
        for j, (name, values) in enumerate(frame.items())
        if name not in _NUMBERS and (j < place or values.dtype.kind == "O" or name == "term")
    }
    others = [values for name, values in naming.items() if name != "rowid"]
    if len(set(zip(*others, strict=True))) == len(frame):  # a grid's values say more
        naming.pop("rowid", None)
    terms, contrasts = naming.pop("term", None), naming.pop("contrast", None)
    if terms is None and contrasts is not None:
        terms, contrasts = contrasts, None
    if terms is None and not naming:
        if len(frame) > 1 and frame.index.dtype.kind in "iu":
            raise RStyleError(f"The frame of {whose} needs a column 'term' to name its rows.")
        terms = ["Estimate" if isinstance(each, int) else str(each) for each in frame.index]
    varying = {name: values for name, values in naming.items() if len(set(values)) > 1}
    if terms is None:  # a grid, whose first variable labels the rows and the rest the panels
        first = next(iter(varying or naming))
        terms, contrasts = [first] * len(frame), naming[first]
        varying.pop(first, None)

    found = []
    for i, term in enumerate(terms):
        level = "" if contrasts is None or contrasts[i] in _SLOPES else contrasts[i]
        part = ", ".join(
            values[i] if name in _PARTS else f"{name} = {values[i]}"
            for name, values in varying.items()
            if values[i]
        )
        term = INTERCEPT if term == "Intercept" else term
        pieces = (Piece(term, f" {level}", level),) if level else tuple(map(Piece, _crossed(term)))
        found.append(Coefficient(f"{part}:" * bool(part) + f"{term} {level}".strip(), pieces, part))
    return found


def _crossed(term: str) -> list[str]:
    """The sides of `a:b`. Other colons, as in "Age: 30" and "10:30", are text."""
    sides = term.split(":")
    return sides if all(side[:1].isalpha() for side in sides) else [term]
