"""`regression_table`."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from rstyle.core.arguments import (
    as_list,
    confidence_level,
    flag,
    positions_among,
    public,
    whole_number,
)
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Fit
from rstyle.labelled.tidy import TidyColumns, exponentiated, wanted_level
from rstyle.report.tables.labels import require_known
from rstyle.report.tables.markup import Markup
from rstyle.report.tables.models import Estimates, Fitted, Tidied, by_name
from rstyle.report.tables.output import File, Names, Output
from rstyle.report.tables.rows import Model, Place, Rows
from rstyle.report.tables.sheet import Block, Cell, Column, Row, number_text, one_line
from rstyle.report.tables.statistics import statistic_rows, with_added

Cells = dict[tuple[Place, int], tuple[Cell, Cell]]


@public
def regression_table(
    fits: Any,
    *more: Any,
    format: str | None = None,
    file: File = None,
    vcov: Any = None,
    digits: int = 3,
    stars: Sequence[float] | bool = True,
    keep: Names = None,
    omit: Names = None,
    indicate: Mapping[str, Names] | bool = True,
    rename: Mapping[str, str] | None = None,
    r_names: bool = False,
    statistics: Names = None,
    add_rows: Mapping[str, Any] | None = None,
    spans: Mapping[str, Any] | None = None,
    conf_int: bool = False,
    conf_level: float = 0.95,
    exponentiate: Any = False,
    title: str | None = None,
    label: str | None = None,
    notes: Names = None,
) -> Markup:
    """A regression table for a paper: fits, marginal effects or tidy frames side by side.

    fits: one or more, or a list; or a dict, whose keys head the columns.
    format: "text", "markdown", "html" or "latex". By default it is text, and HTML in a notebook.
    file: a path to write, which ends in .txt, .md, .html, .tex, .docx or .xlsx.
    vcov: a matrix, a name such as "HC3" or "~ cluster"; or a list or a dict, with one for each fit.
    digits: the decimal places.
    stars: the p-values that each earn a star (0.05, 0.01 and 0.001), or False.
    keep, omit: coefficients, or whole terms such as "factor(cyl)". `keep` also sets their order.
    indicate: whether absorbed effects and hidden dummies get a row of Yes and No; or further sets
        to show only in that way, as {"Controls": ["hp", "qsec"]}.
    rename: a label for each of some coefficients, terms or variables.
    r_names: show R's names of the coefficients, in place of labels and levels.
    statistics: the last rows: columns of `glance`, "response", "family", "clusters" and so on.
    add_rows: rows of your own, as {"Sample": ["All", "Cars"]}.
    spans: heads above the heads, with the names or numbers of their columns, as {"OLS": [1, 2]}.
    conf_int, conf_level: as in `tidy`. Intervals replace the standard errors.
    exponentiate: show odds or rate ratios: True, or a list or a dict with a flag for each fit.
    title, label, notes: the caption, the key for cross-references, and lines below the table.

    >>> mtcars = data("mtcars")
    >>> fits = {"Short": lm("mpg ~ wt", mtcars), "Long": lm("mpg ~ wt + factor(cyl)", mtcars)}
    >>> regression_table(fits, keep="wt", statistics=["nobs", "r_squared"])
    ====================================
                   Short        Long
    ------------------------------------
    wt            -5.344***   -3.206***
                  (0.559)     (0.754)
    ------------------------------------
    cyl effects       No         Yes
    ------------------------------------
    Observations      32          32
    R-squared      0.753       0.837
    ====================================
    Standard errors in parentheses.
    * p < 0.05, ** p < 0.01, *** p < 0.001
    """
    output = Output(format, file, title, label, notes)
    digits, cutoffs = whole_number("digits", digits, 0, 15), _cutoffs(stars)
    level = wanted_level(conf_int, conf_level)
    named = by_name("regression_table", fits, *more)
    names, models = list(named), _models(named, vcov, level)
    ratios = [
        flag("exponentiate", x or False) for x in _one_each("exponentiate", exponentiate, names)
    ]
    rows = Rows(models, rename, r_names)
    places = rows.chosen(keep, omit, indicate)
    if keep is None and len(models) > 1:
        rows.require_something_in_common()

    found, cells = [], []
    for model, own, is_ratio in zip(models, rows.own, ratios, strict=True):
        shown = {j: place for j, each in enumerate(own) if (place := places.get(each.key))}
        found.append(estimates := model.estimates(level, list(shown)))
        columns = _as_ratios(estimates.columns) if is_ratio else estimates.columns
        cells.append(_estimate_cells(columns, shown, digits, cutoffs))

    panels = _panels(cells, list(places.values()))
    components, figures = statistic_rows(models, found, statistics, rows.wording, digits)
    added, figures = with_added(add_rows, figures, names, digits)
    if not (panels or components or figures or added):
        raise RStyleError("The table would be empty. Keep a coefficient or a statistic.")
    below = components, [*rows.indicators(places, indicate), *added], figures
    heads = list(map(one_line, names))
    return output.of(
        [Column(is_text=True), *map(Column, heads, _spans(spans, names))],
        [*panels, *map(Block, below)],
        _notes(heads, models, found, ratios, level, cutoffs),
    )


def _models(named: Mapping[Any, Any], vcov: Any, level: float | None) -> list[Model]:
    """One covariance for all is for all the fits. Other columns come with their own."""
    is_for_fits = not isinstance(vcov, Mapping | list | tuple) and any(
        isinstance(each, Fit) for each in named.values()
    )
    models: list[Model] = []
    for (name, given), own in zip(named.items(), _one_each("vcov", vcov, [*named]), strict=True):
        models.append(Fitted(given, own) if isinstance(given, Fit) else Tidied(given, name, level))
        if own is not None and not isinstance(given, Fit) and not is_for_fits:
            raise RStyleError(
                f"vcov= can't change the standard errors of {name}, which is not a fit. "
                "Pass it to the function that made it."
            )
    return models


def _one_each(argument: str, given: Any, names: list[Any]) -> list[Any]:
    if isinstance(given, Mapping):
        require_known(argument, given, names)
        return [given.get(name) for name in names]
    if not isinstance(given, list | tuple):
        return [given] * len(names)
    if len(given) != len(names):
        raise RStyleError(
            f"{argument}= lists {len(given)} for {len(names)} fits. "
            "Give one for each, with None to leave a fit as it is."
        )
    return list(given)


def _cutoffs(stars: Any) -> list[float]:
    if isinstance(stars, bool):
        return [0.05, 0.01, 0.001] if stars else []
    return sorted({confidence_level(p, "stars") for p in as_list(stars)}, reverse=True)


def _spans(spans: Any, names: list[Any]) -> list[str]:
    if not isinstance(spans, Mapping | None):
        raise RStyleError('spans= must be a dict, such as {"OLS": [1, 2], "Logit": 3}.')
    above = [""] * len(names)
    for text, given in (spans or {}).items():
        require_known("spans", [each for each in as_list(given) if isinstance(each, str)], names)
        numbers = [names.index(each) + 1 if each in names else each for each in as_list(given)]
        run = sorted(positions_among("spans", numbers, names))
        if not run or run != [*range(run[0], run[-1] + 1)] or any(above[j] for j in run):
            raise RStyleError(
                f"spans= must give '{text}' columns that are neighbours, and under no other head."
            )
        above[run[0] : run[-1] + 1] = [one_line(text)] * len(run)
    return above


def _as_ratios(columns: TidyColumns) -> TidyColumns:
    columns = exponentiated(columns)
    if "std_error" in columns:  # by the delta method
        columns["std_error"] = columns["std_error"] * columns["estimate"]
    return columns


def _estimate_cells(
    columns: TidyColumns, places: Mapping[int, Place], digits: int, cutoffs: Sequence[float]
) -> Cells:
    """Each estimate and what stands under it, by its place and how often that came before."""
    cells, seen = {}, Counter[Place]()
    for j, place in places.items():
        row = {key: float(values[j]) for key, values in columns.items() if key != "term"}
        under = Cell()
        if "conf_low" in row:
            low, high = (number_text(row[key], digits) for key in ("conf_low", "conf_high"))
            under = Cell(f"[{low}, {high}", "]", is_number=True)
        elif "std_error" in row:
            under = Cell(f"({number_text(row['std_error'], digits)}", ")", is_number=True)
        stars = "*" * sum(row.get("p_value", 1) < cutoff for cutoff in cutoffs)
        estimate = Cell(number_text(row["estimate"], digits), stars, is_number=True)
        cells[place, seen[place]] = estimate, Cell() if math.isnan(row["estimate"]) else under
        seen[place] += 1
    return cells


def _panels(models: Sequence[Cells], places: Sequence[Place]) -> list[Block]:
    """The coefficients that belong to no part come first, under no heading."""
    order = {place: i for i, place in enumerate(dict.fromkeys(places))}
    panels: dict[str, list[Row]] = {"": []}
    for key in sorted(
        {key for cells in models for key in cells}, key=lambda k: (order[k[0]], k[1])
    ):
        (part, label), _ = key
        above, under = zip(*(cells.get(key, (Cell(), Cell())) for cells in models), strict=True)
        panels.setdefault(part, []).append([Cell(label), *above])
        if any(cell.text for cell in under):
            panels[part].append([Cell(), *under])
    return [Block(rows, part) for part, rows in panels.items() if rows]


def _notes(
    heads: Sequence[str],
    models: Sequence[Model],
    found: Sequence[Estimates],
    ratios: Sequence[bool],
    level: float | None,
    cutoffs: Sequence[float],
) -> list[str]:
    def of(chosen: Sequence[int], among: Sequence[Any] = heads) -> str:
        return "" if len(chosen) == len(among) else " of " + ", ".join(heads[i] for i in chosen)

    everyone, notes = range(len(heads)), []
    if raised := [i for i in everyone if ratios[i]]:
        notes.append(f"Coefficients{of(raised)} are exponentiated.")
    uncertain = [i for i in everyone if found[i].columns.keys() & {"std_error", "conf_low"}]
    if uncertain and level is None:
        notes.append(f"Standard errors in parentheses{', by the delta method' * bool(raised)}.")
    elif uncertain and level is not None:
        given = [i for i, m in enumerate(models) if isinstance(m, Tidied) and not m.has_level]
        notes += [f"{100 * level:.10g}% confidence intervals in brackets."] * (given != uncertain)
        notes += [f"Intervals{of(given)}, in brackets, are as supplied."] * bool(given)
    sources = dict.fromkeys(found[i].source for i in uncertain)
    if any(found[i].source for i in uncertain if isinstance(models[i], Fitted)):
        for source in sources:
            whose = of([i for i in uncertain if found[i].source == source], uncertain)
            notes.append(one_line(f"Standard errors{whose}: {source or 'model-based'}."))
    tested = [i for i in everyone if "p_value" in found[i].columns]
    if cutoffs and tested:
        notes.append(", ".join(f"{'*' * i} p < {p:g}" for i, p in enumerate(cutoffs, 1)))
        if adjusted := [i for i, m in enumerate(models) if isinstance(m, Tidied) and m.is_adjusted]:
            notes.append(f"The p-values{of(adjusted)} are adjusted for multiple comparisons.")
        if untested := [i for i in uncertain if i not in tested]:
            notes.append(f"Estimates{of(untested)} came without p-values, and so have no stars.")
    return notes
