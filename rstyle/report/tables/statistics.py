"""The rows under the coefficients. A fit says which it has, in `statistics` and `description`."""

from collections.abc import Mapping, Sequence
from typing import Any

from rstyle.core.arguments import as_list
from rstyle.core.errors import RStyleError
from rstyle.report.tables.labels import Wording, require_known
from rstyle.report.tables.latex import joined
from rstyle.report.tables.models import Estimates
from rstyle.report.tables.rows import Model
from rstyle.report.tables.sheet import Cell, Row, cell_of, one_line

_COMPONENTS = "variance_components"
# In the order of the rows. Any other key follows these, under its own name.
_LABELS = {
    "response": "Response",
    "family": "Family",
    "link": "Link",
    "estimator": "Estimator",
    "tau": "Quantile",
    "nobs": "Observations",
    "censored": "Censored",
    "groups": "Groups",
    "clusters": "Clusters",
    "r_squared": "R-squared",
    "adj_r_squared": "Adjusted R-squared",
    "within_r_squared": "Within R-squared",
    "pseudo_r_squared": "Pseudo R-squared",
    "sigma": "Residual std. error",
    "rmse": "RMSE",
    "statistic": "F statistic",
    "p_value": "p-value of F",
    "first_stage_f": "First-stage F",
    "df": "Model df",
    "edf": "Parameters",
    "df_residual": "Residual df",
    "df_null": "Null df",
    "logLik": "Log-likelihood",
    "REMLcrit": "REML criterion",
    "icc": "ICC",
    "AIC": "AIC",
    "BIC": "BIC",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "theta": "Theta",
    "lambda": "Lambda",
    "alpha": "Alpha",
    "nonzero": "Nonzero slopes",
    "ncomp": "Components",
    "dev_ratio": "Deviance explained",
}


def statistic_rows(
    models: Sequence[Model], found: Sequence[Estimates], wanted: Any, wording: Wording, digits: int
) -> tuple[list[Row], list[Row]]:
    """The variance components, and all the rest."""
    if wanted is None:
        usual = dict.fromkeys([*(name for model in models for name in model.reported), "clusters"])
        names = [name for name in _LABELS | usual if name in usual]
    else:
        names = list(map(str, as_list(wanted)))
    needed = set(names) if _LABELS.keys() >= {*names} else None  # a hint may have to list all
    figures = [
        model.statistics(needed) | {"clusters": estimates.clusters}
        for model, estimates in zip(models, found, strict=True)
    ]
    known = [name for each in figures for name in each if each[name] is not None]
    if wanted is not None:
        require_known("statistics", names, dict.fromkeys(known))

    def rows_of(name: str) -> list[Row]:
        label = _LABELS.get(name) or name[:1].upper() + name[1:].replace("_", " ")
        values: list[Any] = [each.get(name) for each in figures]
        if name == "response":
            values = [value and wording.variable(value) for value in values]
        # A dict has a row for each entry.
        entries = [value if isinstance(value, Mapping) else {"": value} for value in values]
        rows: list[Row] = []
        for entry in dict.fromkeys(k for each in entries for k in each if each[k] is not None):
            words = [label] * (name != _COMPONENTS) + [wording.variable(entry)] * bool(entry)
            cells = (cell_of(each.get(entry), digits) for each in entries)
            rows.append([Cell(joined(": ", words)), *cells])
        return rows

    rest = [row for name in names if name != _COMPONENTS for row in rows_of(name)]
    return rows_of(_COMPONENTS) if _COMPONENTS in names else [], rest


def with_added(
    add_rows: Any, statistics: Sequence[Row], names: Sequence[Any], digits: int
) -> tuple[list[Row], list[Row]]:
    """The user's rows, and the statistics, in which a row of the same label sets its cells."""
    if not isinstance(add_rows, Mapping | None):
        raise RStyleError('add_rows= must be a dict, such as {"Sample": ["All", "Cars"]}.')
    added: list[Row] = []
    statistics, labels = list(statistics), [row[0].text for row in statistics]
    for label, given in (add_rows or {}).items():
        if isinstance(given, Mapping):
            require_known("add_rows", given, names)
            values = [given.get(name) for name in names]
        elif len(values := as_list(given)) != len(names):
            raise RStyleError(
                f"add_rows= gives '{label}' {len(values)} values for {len(names)} columns. "
                "Give one for each, with None for a blank, or a dict by column."
            )
        row = [Cell(one_line(label)), *(cell_of(value, digits) for value in values)]
        if row[0].text in labels:
            i = labels.index(row[0].text)
            statistics[i] = [
                new if new.text else old for new, old in zip(row, statistics[i], strict=True)
            ]
        else:
            added.append(row)
    return added, statistics
