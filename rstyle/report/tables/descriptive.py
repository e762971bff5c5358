"""`summary_table`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from rstyle.core.arguments import as_list, choice, public, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing, on_behalf_of, warn
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import evaluate
from rstyle.report.tables.labels import Wording, bare, inner_name, renaming, require_known
from rstyle.report.tables.markup import Markup
from rstyle.report.tables.output import File, Names, Output
from rstyle.report.tables.sheet import Block, Cell, Column, Row, cell_of, one_line
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.values import Coded, Factor, Logical, Numeric, Text, Value

MOST_GROUPS, MOST_LEVELS, _MOST_UNASKED_LEVELS = 50, 1_000, 20

Statistic = Callable[[Floats], Any]  # of the values that are not missing

_OF_NUMBERS: dict[str, tuple[str, Statistic]] = {
    "unique": ("Unique", lambda x: len(np.unique(x))),
    "mean": ("Mean", np.mean),
    "sd": ("SD", lambda x: x.std(ddof=1) if len(x) > 1 else np.nan),
    "var": ("Variance", lambda x: x.var(ddof=1) if len(x) > 1 else np.nan),
    "se": ("SE", lambda x: x.std(ddof=1) / len(x) ** 0.5 if len(x) > 1 else np.nan),
    "min": ("Min", np.min),
    "q25": ("25%", lambda x: np.quantile(x, 0.25)),
    "median": ("Median", np.median),
    "q75": ("75%", lambda x: np.quantile(x, 0.75)),
    "max": ("Max", np.max),
    "iqr": ("IQR", lambda x: np.subtract(*np.quantile(x, [0.75, 0.25]))),
    "sum": ("Sum", np.sum),
}
_OF_COUNTS = {"n": "N", "percent": "%", "missing": "Missing"}


@public
def summary_table(
    data: Any,
    variables: Names = None,
    *,
    by: str | None = None,
    statistics: Any = None,
    overall: bool = False,
    digits: int = 2,
    rename: Mapping[str, str] | None = None,
    format: str | None = None,
    file: File = None,
    title: str | None = None,
    label: str | None = None,
    notes: Names = None,
) -> Markup:
    """A descriptive table, as a string: a row for each number, and for each level of a factor.

    variables: columns, or R expressions such as "factor(cyl)". By default, all but `by`.
    by: a column or an expression, whose groups stand side by side. `overall` adds all the rows.
    statistics: of "n", "percent", "missing", "unique", "mean", "sd", "var", "se", "min", "q25",
        "median", "q75", "max", "iqr" and "sum"; or a dict from heads to these or to functions.
    rename: a label for each of some variables.
    format, file, title, label, notes: as in `regression_table`.

    >>> summary_table(data("ToothGrowth"), ["len", "factor(dose)"], by="supp", digits=1)
    ===========================================================
                         OJ                       VC
                ----------------------   ----------------------
                 N      %   Mean    SD    N      %   Mean    SD
    -----------------------------------------------------------
    len         30          20.7   6.6   30          17.0   8.3
    dose: 0.5   10   33.3                10   33.3
    dose: 1     10   33.3                10   33.3
    dose: 2     10   33.3                10   33.3
    ===========================================================
    Columns are grouped by supp.
    """
    output = Output(format, file, title, label, notes)
    digits, rows = whole_number("digits", digits, 0, 15), Dataset(data)
    if overall and by is None:
        raise RStyleError("overall= goes with by=.")
    if not len(rows):
        raise RStyleError("summary_table() needs data with at least one row.")
    groups = _groups(rows, by, overall)
    values = _all_columns(rows, by) if variables is None else _chosen(rows, as_list(variables))
    if not values:
        raise RStyleError("The table would be empty. Name a number or a factor in variables=.")
    names, renamed = [*values, *as_list(by)], renaming(rename)
    require_known("rename", renamed, [*names, *map(inner_name, names)], "the table does")
    wording = Wording(names, rows.variable_labels, renamed)
    chosen = _statistics(statistics, list(values.values()), by is None)

    body: list[Row] = []
    for name, value in values.items():
        if isinstance(value, Factor):
            body += _factor_rows(name, value, groups, chosen, wording, min(digits, 1))
        else:
            figures = (_figures(value.values[each], chosen) for _, each in groups)
            cells = (cell_of(figure, digits) for group in figures for figure in group)
            body.append([Cell(wording.variable(name)), *cells])
    columns = [Column(head, span) for span, _ in groups for head in chosen]
    grouped = [f"Columns are grouped by {wording.variable(by)}."] if by else []
    return output.of([Column(is_text=True), *columns], [Block(body)], grouped)


def _value(rows: Dataset, text: Any) -> Value:
    if rows.is_column(name := str(text)):
        return on_behalf_of(name, rows.column, name)
    if not isinstance(text, str) or text.lstrip().startswith("~"):
        raise RStyleError(
            "summary_table() takes the name of a column or an R expression for each variable, "
            f'as in ["mpg", "factor(cyl)"], not {text!r:.60}.'
        )
    rows.capture_for(Caller(), node := parse(text))
    if len(value := evaluate(node, rows).value) != len(rows):
        raise RStyleError(f"{text} has {len(value)} values for {len(rows)} rows.")
    return value


def _as_levels(name: str, value: Value, most: int) -> Factor:
    """A factor keeps its unused levels, whose count of 0 is worth reporting."""
    factor = value if isinstance(value, Factor) else on_behalf_of(name, as_factor, value)
    if len(factor.levels) > most:
        raise RStyleError(
            f"{name} has {len(factor.levels):,} levels, past this table's limit of {most:,}. "
            "Group its values first, as cut() does."
        )
    return factor


def _chosen(rows: Dataset, variables: Sequence[Any]) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name in variables:
        value = _value(rows, name)
        if not isinstance(value, Numeric | Coded | Logical):
            raise RStyleError(f"{name} is {value.kind}, and the table takes numbers and factors.")
        values[str(name)] = (
            value if isinstance(value, Numeric) else _as_levels(name, value, MOST_LEVELS)
        )
    return values


def _all_columns(rows: Dataset, by: str | None) -> dict[str, Value]:
    def suits(value: Value) -> bool:
        if isinstance(value, Coded):
            return len(value.levels) <= (_MOST_UNASKED_LEVELS if isinstance(value, Text) else 100)
        return isinstance(value, Numeric | Logical)

    names = [name for name in rows.column_names or () if name not in (by, bare(by or ""))]
    if unsuited := [name for name in names if not suits(_value(rows, name))]:
        warn(
            f"The table leaves out {listing(unsuited)}: it takes numbers, and factors of few "
            "levels. Choose its rows with variables=."
        )
    return _chosen(rows, [name for name in names if name not in unsuited])


def _groups(rows: Dataset, by: Any, overall: bool) -> list[tuple[str, Ints | slice]]:
    """The head and the rows of each. Rows that lack a group are a group of their own."""
    if by is None:
        return [("", slice(None))]
    factor = _as_levels(by, _value(rows, by), MOST_GROUPS)
    codes = [*enumerate(factor.levels), (-1, "Missing")]
    groups: list[tuple[str, Any]] = [("All", slice(None))] * overall
    for code, level in codes:
        if len(own := np.flatnonzero(factor.values == code)):
            head = one_line(level) or '""'
            while head in (taken for taken, _ in groups):  # equal heads would run together
                head = f"({head})"
            groups.append((head, own))
    return groups


def _statistics(given: Any, values: Sequence[Value], is_whole: bool) -> dict[str, str | Statistic]:
    """By head: the name of a count, or a function of the numbers."""
    if given is None:
        given = ["n"] + ["percent"] * any(isinstance(value, Factor) for value in values)
        if any(isinstance(value, Numeric) for value in values):
            given += ["mean", "sd"] + ["min", "max"] * is_whole
    chosen: dict[str, str | Statistic] = {}
    pairs = (
        given.items() if isinstance(given, Mapping) else ((None, each) for each in as_list(given))
    )
    for head, statistic in pairs:
        if callable(statistic):
            own, function = getattr(statistic, "__name__", "Statistic"), statistic
        else:
            name = choice("statistics", statistic, [*_OF_COUNTS, *_OF_NUMBERS])
            own, function = _OF_NUMBERS.get(name) or (_OF_COUNTS[name], name)
        if (head := one_line(own if head is None else head)) in chosen:
            raise RStyleError(
                f"statistics= has two headed '{head}'. Give a dict from heads to them."
            )
        chosen[head] = function
    if not chosen:
        raise RStyleError("The table would be empty. Name at least one of statistics=.")
    return chosen


def _figures(values: Floats, chosen: Mapping[str, str | Statistic]) -> Iterator[Any]:
    present = values[~np.isnan(values)]
    counts = {"n": len(present), "missing": len(values) - len(present)}
    for head, statistic in chosen.items():
        if isinstance(statistic, str):
            yield counts.get(statistic)
            continue
        with np.errstate(all="ignore"):
            figure = statistic(present.copy()) if len(present) else np.nan
        if np.ndim(figure):
            raise RStyleError(
                f"statistics= must give one value for '{head}', not {np.size(figure)}."
            )
        yield figure


def _factor_rows(
    name: str,
    factor: Factor,
    groups: Sequence[tuple[str, Ints | slice]],
    chosen: Mapping[str, str | Statistic],
    wording: Wording,
    digits: int,
) -> list[Row]:
    """Percentages are of the values that are not missing, which have a row if there are any."""
    if not {"n", "percent"} & {each for each in chosen.values() if isinstance(each, str)}:
        raise RStyleError(f"{name} is a factor, so statistics= needs 'n' or 'percent'.")
    levels = [
        *(level or '""' for level in factor.levels),
        *["(missing)"] * bool(factor.missing().any()),
    ]
    rows = [[Cell(wording.level(name, level))] for level in levels]
    for _, own in groups:
        counts = (part := factor.take(own)).counts()
        lacking = len(part) - int(counts.sum())
        shares = 100 * counts / counts.sum() if counts.any() else [np.nan] * len(counts)
        figures = [{"n": n, "percent": share} for n, share in zip(counts, shares, strict=True)]
        for row, each in zip(rows, [*figures, {"n": lacking, "missing": lacking}], strict=False):
            row += [
                cell_of(each.get(s) if isinstance(s, str) else None, digits)
                for s in chosen.values()
            ]
    return list(rows)
