"""nlme's `anova`: F tests within one fit, or likelihood ratios between several."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, positions_among
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.inference.comparison.comparable import (
    require_same_response,
    require_same_restriction,
    require_same_rows,
)
from rstyle.inference.comparison.criteria import AIC, BIC, fit_names, logLik
from rstyle.labelled import Table, matrix, vector
from rstyle.labelled.cells import labels
from rstyle.labelled.constructors import as_index
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.printing import numbers
from rstyle.printing.matrices import matrix_lines
from rstyle.rlang.arguments import as_numbers

if TYPE_CHECKING:
    from rstyle.models.gls.fit import GlsFit


class NlmeTable(Table):
    def body(self) -> list[str]:
        columns = [_cells(str(name), column) for name, column in self.items()]
        return matrix_lines(columns, labels(self.index), labels(self.columns))


def _cells(name: str, column: pd.Series) -> list[str]:
    if column.dtype.kind not in "fi":
        return column.tolist()
    if name != "p-value":
        return numbers.format_numbers(numbers.zapsmall(column), na="")
    rounded = [numbers.round(p, 4) for p in column]
    cells = numbers.format_numbers(rounded, na="")
    return ["<.0001" if p == 0 else cell for p, cell in zip(rounded, cells, strict=True)]


def analyse(
    fit: "GlsFit",
    *others: Any,
    test: bool = True,
    type: str = "sequential",
    Terms: Any = None,
    L: Any = None,
) -> pd.DataFrame:
    """Each term after those before it, or with type="marginal" after all the others. `Terms`
    tests several together, and `L` linear combinations: a matrix, or a dict by coefficient."""
    is_marginal = choice("type", type, ("sequential", "marginal")) == "marginal"
    if bool(others) + is_marginal + (Terms is not None) + (L is not None) > 1:
        raise RStyleError("Several fits, type=, Terms= and L= ask for different tables. Give one.")
    if others:
        return _likelihood_ratios([fit, *others], test)
    terms, owners = fit.layout.terms, fit.parameter_terms[fit.covariance.kept]
    names = ["(Intercept)", *terms.term_labels][not terms.intercept :]
    owners, identity = owners - (not terms.intercept), np.eye(fit.rank)
    if Terms is not None:
        chosen = positions_among("Terms", Terms, names)
        title = f" F-test for: {', '.join(names[i] for i in chosen)} "
        return _f_tests(fit, {"1": _shares(fit, identity[np.isin(owners, chosen)])}, [title])
    if L is not None:
        rows = _combinations(fit, L)
        used = rows.any(axis=0)
        columns, numbered = np.compress(used, fit.kept_names).tolist(), range(1, len(rows) + 1)
        shown: Any = matrix(rows[:, used], list(map(str, numbered)), columns)
        shown = shown if len(rows) > 1 else vector(rows[0, used], columns)
        heading = [" F-test for linear combination(s)", *shown.lines()]
        return _f_tests(fit, {"1": _shares(fit, rows)}, heading)
    present = {name: owners == i for i, name in enumerate(names) if i in owners}
    if is_marginal:
        return _f_tests(fit, {name: _shares(fit, identity[own]) for name, own in present.items()})
    shares = _shares(fit, identity[::-1])[::-1]  # each given that the later ones are 0
    return _f_tests(fit, {name: shares[own] for name, own in present.items()})


def _combinations(fit: "GlsFit", given: Any) -> Floats:
    names, columns = fit.kept_names, None
    if isinstance(given, Mapping | pd.Series | pd.DataFrame):
        columns, given = list(given.keys()), np.transpose([given[key] for key in given.keys()])  # noqa: SIM118
    values = np.atleast_2d(as_numbers(given, "L"))
    if values.shape[1] > len(names) or not np.isfinite(values).all():
        raise RStyleError(f"L= needs a number for each of the {len(names)} coefficients.")
    rows = np.zeros((len(values), len(names)))
    rows[:, positions_among("L", columns, names)[: values.shape[1]]] = values
    return rows[rows.any(axis=1)]


def _shares(fit: "GlsFit", rows: Floats) -> Floats:
    estimates = fit.estimates[fit.covariance.kept]
    shares = fit.covariance.wald_shares(rows, rows @ estimates) if len(rows) else None
    if shares is None:
        raise RStyleError("There is no such test: the combinations are empty, or not independent.")
    return shares


def _f_tests(fit: "GlsFit", shares: dict[str, Floats], heading: Sequence[str] = ()) -> NlmeTable:
    df = np.array([len(each) for each in shares.values()])
    f = np.array([each.mean() for each in shares.values()])
    columns = {"numDF": df, "F-value": f, "p-value": f_p(f, df, fit.df_residual)}
    table = NlmeTable(columns, as_index(list(shares)))
    table.heading = (f"Denom. DF: {fit.df_residual} ", *heading)
    return table


def _likelihood_ratios(fits: list[Any], test: bool) -> NlmeTable:
    """Each against the one before it, if they differ in size."""
    require_same_rows("anova", fits)
    if any(each.description().get("family") != "gaussian" for each in fits):
        raise RStyleError("anova() compares a fit from gls() with other linear models only.")
    require_same_response("anova", fits)
    require_same_restriction("anova", fits)
    found = list(map(logLik, fits))
    df, values = np.array([each.df for each in found]), np.array(found, float)
    columns: dict[str, Any] = {"Model": np.arange(len(fits)) + 1, "df": df}
    columns |= {"AIC": list(map(AIC, fits)), "BIC": list(map(BIC, fits)), "logLik": values}
    if test and (steps := np.diff(df, prepend=df[0])).any():
        gains = np.where(steps, 2 * np.diff(values, prepend=0), np.nan)
        columns["Test"] = [f"{i} vs {i + 1}" if step else "" for i, step in enumerate(steps)]
        # A larger model that fits worse is no evidence against the smaller one.
        columns["L.Ratio"] = abs(gains)
        columns["p-value"] = chisq_p(np.maximum(gains * np.sign(steps), 0), abs(steps))
    return NlmeTable(columns, as_index(fit_names(fits)))
