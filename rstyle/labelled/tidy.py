"""Plain frames under broom's column names."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level
from rstyle.core.errors import RStyleError
from rstyle.labelled import Table, numbered
from rstyle.labelled.constructors import from_columns
from rstyle.numerics.significance import critical_value

TidyColumns = dict[str, Any]


def plain(columns: Mapping[str, Any]) -> pd.DataFrame:
    """A frame with pandas' own printout, whose rows count from 1. A scalar fills its column."""
    sizes = (len(values) for values in columns.values() if not np.isscalar(values))
    return from_columns(pd.DataFrame, columns, numbered(next(sizes, 1)), copy=True)


def stacked(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Tidy tables, one under another, with their rows counted afresh."""
    table = pd.concat(tables)
    return table.set_axis(numbered(len(table)))


def wanted_level(conf_int: bool, conf_level: float) -> float | None:
    """The level of the interval, or None if there is to be no interval."""
    if not conf_int and conf_level != 0.95:
        raise RStyleError("conf_level= goes with conf_int=True.")
    return confidence_level(conf_level, "conf_level") if conf_int else None


def wald_bounds(columns: TidyColumns, level: float, df: Any) -> TidyColumns:
    margin = critical_value(level, df) * columns["std_error"]
    return {"conf_low": columns["estimate"] - margin, "conf_high": columns["estimate"] + margin}


def exponentiated(columns: TidyColumns) -> TidyColumns:
    """As in broom, the standard errors stay on the scale of the link."""
    scaled = columns.keys() & {"estimate", "conf_low", "conf_high"}
    with np.errstate(over="ignore"):
        return columns | {name: np.exp(columns[name]) for name in scaled}


_HEADINGS = {
    "term": ("Model",),
    "estimate": ("Estimate",),
    "std_error": ("Std. Error", "SE"),
    "null_value": ("Hypothesis",),
    "df": ("Df",),
    "X_Df": ("#Df",),
    "df_residual": ("Res.Df", "Resid. Df", "Resid. df"),
    "sumsq": ("Sum Sq", "Sum of Sq"),
    "meansq": ("Mean Sq",),
    "rss": ("RSS",),
    "deviance": ("Deviance",),
    "residual_deviance": ("Resid. Dev", "-2*LL"),
    "twologlik": ("2 x log-lik.",),
    "test": ("Test",),
    "statistic": (
        *("F", "F value", "F values", "t value", "z value"),
        *("Chisq", "LR Chisq", "LR stat."),
    ),
}


_BROOM_NAMES = {heading: name for name, headings in _HEADINGS.items() for heading in headings}


def _broom_name(heading: str) -> str:
    if heading.startswith("Pr("):
        return "p_value"
    return _BROOM_NAMES.get(heading) or re.sub(r"\W+", "_", heading.rstrip("."))


def table_columns(table: Table) -> TidyColumns:
    """A comparison of models names them in its heading; other tables label their rows."""
    models = re.split(r"^Model +\d+: ", "\n".join(table.heading), flags=re.MULTILINE)[1:]
    terms = [" ".join(model.partition("\n\n")[0].split()) for model in models]
    columns = {_broom_name(str(heading)): values.to_numpy() for heading, values in table.items()}
    return {"term": terms or table.index.tolist(), **columns}


def error_columns(error: np.ndarray, spread: np.ndarray) -> TidyColumns:
    """A cross-validated error. Its band is one standard error each way."""
    bounds = {"conf_low": error - spread, "conf_high": error + spread}
    return {"estimate": error, "std_error": spread, **bounds}
