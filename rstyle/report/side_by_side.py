"""`regression_table`."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

from rstyle.core.arguments import choice, confidence_level, public, whole_number
from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.design.column_keys import Key
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance
from rstyle.labelled.tidy import TidyColumns, exponentiated, wanted_level
from rstyle.report.markup import FORMATS, Cell, Markup, Row, Sheet, as_html, one_line
from rstyle.report.tidy import coefficient_columns, fit_statistics

Names = str | Iterable[str] | None

_STATISTICS = {
    "response": "Response",
    "family": "Family",
    "link": "Link",
    "nobs": "Observations",
    "r_squared": "R-squared",
    "adj_r_squared": "Adjusted R-squared",
    "sigma": "Residual std. error",
    "statistic": "F statistic",
    "p_value": "p-value of F",
    "df": "Model df",
    "df_residual": "Residual df",
    "df_null": "Null df",
    "logLik": "Log-likelihood",
    "AIC": "AIC",
    "BIC": "BIC",
    "deviance": "Deviance",
    "null_deviance": "Null deviance",
    "theta": "Theta",
    "lambda": "Lambda",
    "alpha": "Alpha",
    "nonzero": "Nonzero slopes",
    "dev_ratio": "Deviance explained",
}


@public
def regression_table(
    fits: Fit | Iterable[Fit] | Mapping[Any, Fit],
    *more: Fit,
    format: str | None = None,
    vcov: Any = None,
    digits: int = 3,
    stars: Sequence[float] | bool = True,
    keep: Names = None,
    omit: Names = None,
    rename: Mapping[str, str] | None = None,
    statistics: Names = None,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: bool = False,
    title: str | None = None,
    notes: Names = None,
) -> Markup:
    """Fits side by side, as a string. A dict's keys head the columns.

    format: "text", "markdown", "html" or "latex". By default it is text, and HTML in a notebook.
    vcov: a matrix, a name such as "HC3" or "~ cluster"; or a list or a dict, with one for each fit.
    digits: the decimal places.
    stars: the p-values that each earn a star (0.05, 0.01 and 0.001), or False.
    keep, omit: coefficients, or whole terms such as "factor(cyl)". `keep` also sets their order.
    rename: a label for each of some coefficients.
    statistics: the last rows: columns of `glance`, "response", "family", "link" or "theta".
    conf_int, conf_level, exponentiate: as in `tidy`. Intervals replace the standard errors.

    >>> mtcars = data("mtcars")
    >>> fits = {"Short": lm("mpg ~ wt", mtcars), "Long": lm("mpg ~ wt + hp", mtcars)}
    >>> regression_table(fits, omit="(Intercept)", statistics=["nobs", "r_squared"])
    ====================================
                   Short        Long
    ------------------------------------
    wt            -5.344***   -3.878***
                  (0.559)     (0.633)
    hp                        -0.032**
                              (0.009)
    ------------------------------------
    Observations      32          32
    R-squared      0.753       0.827
    ====================================
    Standard errors in parentheses.
    * p < 0.05, ** p < 0.01, *** p < 0.001
    """
    style = "text" if format is None else choice("format", str(format).lower(), list(FORMATS))
    digits, cutoffs = whole_number("digits", digits, 0, 15), _cutoffs(stars)
    level = wanted_level(conf_int, conf_level)
    named = _named(fits, more)
    models, covariances = list(named.values()), _one_each(vcov, list(named))
    labels = _labels(models, keep, omit, rename)

    estimates, sources = [], {}
    for (name, fit), covariance in zip(named.items(), covariances, strict=True):
        shown = {j: labels[key] for j, key in enumerate(fit.parameter_keys) if key in labels}
        columns, source = coefficient_columns("regression_table", fit, level, covariance, [*shown])
        if exponentiate:
            columns = exponentiated(columns)
        if isinstance(fit, HasCovariance):
            sources[one_line(name)] = source
            if exponentiate:  # by the delta method
                columns["std_error"] = columns["std_error"] * columns["estimate"]
        estimates.append(_estimate_cells(columns, shown, digits, cutoffs))

    sheet = Sheet(
        title=None if title is None else one_line(title),
        heading=[Cell(), *(Cell(one_line(name)) for name in named)],
        estimates=_estimate_rows(estimates, labels),
        statistics=_statistic_rows(models, covariances, statistics, digits),
        notes=[*_notes(sources, level, exponentiate, cutoffs), *map(one_line, _listed(notes))],
    )
    if not sheet.estimates and not sheet.statistics:
        raise RStyleError("The table would be empty. Keep a coefficient or a statistic.")
    result = Markup(FORMATS[style](sheet))
    if format is None or style == "html":
        result.html = as_html(sheet)
    return result


def _listed(given: Any) -> list[Any]:
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _named(fits: Any, more: Sequence[Fit]) -> dict[Any, Fit]:
    if isinstance(fits, Mapping) and not more:
        named = dict(fits)
    else:
        named = {f"({i})": fit for i, fit in enumerate([*_listed(fits), *more], 1)}
    if not named or not all(isinstance(fit, Fit) for fit in named.values()):
        raise RStyleError(
            "regression_table() needs a fit, or a list or a dict of fits. Take a fit from a path "
            'with .select(), and name the other arguments, as in format="latex".'
        )
    return named


def _one_each(vcov: Any, names: list[Any]) -> list[Any]:
    if isinstance(vcov, Mapping):
        _require_known("vcov", vcov, names)
        return [vcov.get(name) for name in names]
    if not isinstance(vcov, list | tuple):
        return [vcov] * len(names)
    if len(vcov) != len(names):
        raise RStyleError(
            f"vcov= lists {len(vcov)} covariances for {len(names)} fits. "
            "Give one for each, with None for a fit's own."
        )
    return list(vcov)


def _cutoffs(stars: Any) -> list[float]:
    if isinstance(stars, bool):
        return [0.05, 0.01, 0.001] if stars else []
    return sorted({confidence_level(p, "stars") for p in _listed(stars)}, reverse=True)


def _require_known(argument: str, given: Iterable[Any], known: Collection[Any]) -> None:
    for name in given:
        if name not in known:
            hint = nearest_or_all(str(name), known, most=25)
            raise RStyleError(f"{argument}= names '{name}', which these fits do not have.{hint}")


def _labels(fits: Sequence[Fit], keep: Names, omit: Names, rename: Any) -> dict[Key, str]:
    """The coefficients to show, in order, with the label of each. The first spelling stands."""
    labels: dict[Key, str] = {}
    members: dict[Key, list[Key]] = {}  # of each coefficient, and of each term
    names: dict[str, Key] = {}
    for fit in fits:
        terms, parameters = fit.layout.terms, (fit.parameter_keys, fit.parameter_names)
        for key, name, i in zip(*parameters, fit.parameter_terms, strict=True):
            labels.setdefault(key, name)
            names[name] = key
            members.setdefault(key, []).append(key)
            if i:
                term = frozenset(terms.variable_labels[v] for v in terms.members[i - 1])
                names.setdefault(terms.term_labels[i - 1], term)
                members.setdefault(term, []).append(key)

    def key_of(argument: str, name: Any, among: Collection[Key]) -> Key:
        key = names.get(str(name)) or frozenset(str(name).split(":"))
        if key not in among:
            _require_known(argument, [name], [each for each in names if names[each] in among])
        return key

    def coefficients_in(argument: str, given: Names) -> list[Key]:
        return [key for name in _listed(given) for key in members[key_of(argument, name, members)]]

    if not isinstance(rename, Mapping | None):
        raise RStyleError('rename= must be a dict, such as {"wt": "Weight"}.')
    labels |= {key_of("rename", name, labels): label for name, label in (rename or {}).items()}
    omitted = set(coefficients_in("omit", omit))
    kept = labels if keep is None else coefficients_in("keep", keep)
    return {key: one_line(labels[key]) for key in kept if key not in omitted}


def _number(x: float, digits: int) -> str:
    """Fixed notation, unless it would show a small number as zero or run past the precision."""
    if isinstance(x, Integral):
        return str(x)
    if not math.isfinite(x):
        return "NA" if math.isnan(x) else str(x).replace("inf", "Inf")
    if x and not round(x, digits):
        return f"{x:.2g}"
    return f"{x + 0:.{digits}{'f' if abs(x) < 1e15 else 'e'}}"


def _estimate_cells(
    columns: TidyColumns, labels: Mapping[int, str], digits: int, cutoffs: Sequence[float]
) -> dict[tuple[str, int], tuple[Cell, Cell]]:
    """Each estimate and what stands under it, by its label and how often that came before."""
    cells, seen = {}, Counter[str]()
    for j, label in labels.items():
        row = {key: float(values[j]) for key, values in columns.items() if key != "term"}
        under = Cell()
        if "std_error" in row and not math.isnan(row["estimate"]):
            under = Cell(f"({_number(row['std_error'], digits)}", ")", is_number=True)
            if "conf_low" in row:
                low, high = (_number(row[key], digits) for key in ("conf_low", "conf_high"))
                under = Cell(f"[{low}, {high}", "]", is_number=True)
        stars = "*" * sum(row.get("p_value", 1) < cutoff for cutoff in cutoffs)
        cells[label, seen[label]] = Cell(_number(row["estimate"], digits), stars, True), under
        seen[label] += 1
    return cells


def _estimate_rows(
    fits: Sequence[Mapping[tuple[str, int], tuple[Cell, Cell]]], labels: Mapping[Key, str]
) -> list[Row]:
    place = {label: i for i, label in enumerate(dict.fromkeys(labels.values()))}
    rows: list[Row] = []
    for key in sorted({key for fit in fits for key in fit}, key=lambda k: (place[k[0]], k[1])):
        above, under = zip(*(fit.get(key, (Cell(), Cell())) for fit in fits), strict=True)
        rows.append([Cell(key[0]), *above])
        if any(cell.text for cell in under):
            rows.append([Cell(), *under])
    return rows


def _statistic_rows(
    fits: Sequence[Fit], covariances: Sequence[Any], wanted: Names, digits: int
) -> list[Row]:
    if wanted is None:
        usual = {name for fit in fits for name in fit.reported}
        names = [name for name in _STATISTICS if name in usual]
    else:
        names = list(map(str, _listed(wanted)))
    # Only the F test depends on the covariance, which can be slow to compute again.
    tests = not {"statistic", "p_value"}.isdisjoint(names)
    found = [
        fit.description() | fit_statistics(fit, vcov if tests else None)
        for fit, vcov in zip(fits, covariances, strict=True)
    ]
    known = [name for name in _STATISTICS if any(name in each for each in found)]
    if wanted is not None:
        _require_known("statistics", names, known)

    def cell(value: Any) -> Cell:
        if isinstance(value, str):
            return Cell(one_line(value))
        return Cell(_number(value, digits), is_number=True)

    return [
        [Cell(_STATISTICS[name]), *(cell(each.get(name, "")) for each in found)]
        for name in names
        if name in known
    ]


def _notes(
    sources: Mapping[str, str | None], level: float | None, exponentiate: bool, cutoffs: list[float]
) -> list[str]:
    """`sources` has the covariance of each fit that has one: None if it is the fit's own."""
    notes = ["Coefficients are exponentiated."] if exponentiate else []
    if not sources:
        return notes
    if level is not None:
        notes.append(f"{100 * level:.10g}% confidence intervals in brackets.")
    else:
        notes.append(f"Standard errors in parentheses{', by the delta method' * exponentiate}.")
    distinct = dict.fromkeys(sources.values())
    for source in distinct if any(distinct) else ():
        names = ", ".join(name for name, own in sources.items() if own == source)
        whose = f" of {names}" if len(distinct) > 1 else ""
        notes.append(one_line(f"Standard errors{whose}: {source or 'model-based'}."))
    if cutoffs:
        notes.append(", ".join(f"{'*' * i} p < {p:g}" for i, p in enumerate(cutoffs, 1)))
    return notes
