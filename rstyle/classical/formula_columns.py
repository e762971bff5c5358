"""The variables on the two sides of a formula that describes no model."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.subset import subset_positions
from rstyle.design.vectors import vectors_of
from rstyle.formulas.formula import Formula
from rstyle.formulas.terms import terms_of
from rstyle.labelled.counts import Counts, CrossCounts
from rstyle.rlang.syntax.deparse import unquoted
from rstyle.rlang.syntax.tree import DOT, Apply, Name, Node, names_in
from rstyle.rlang.values import Columns, Text, Value

Variables = dict[str, Value]


def formula_columns(
    formula: Formula, data: Any, subset: Any, na_action: str
) -> tuple[Variables, Variables]:
    """The responses and the groupings, on the chosen rows.

    Several responses are written `cbind(a, b)`, or `.` for all the columns that are left.
    """
    actions = ("na.pass", "na.omit", "na.exclude", "na.fail")
    action = choice("na_action", str(na_action).replace("_", "."), actions)
    if isinstance(data, Counts | CrossCounts):
        data = _frequencies(data)
    source, caller = Dataset(data), Caller()
    left = _responses(formula, source)
    shared = Formula(None, formula.predictors) if formula.response == DOT else formula
    source.capture(caller, shared.names, shared.functions)
    terms = terms_of(shared, source.column_names)
    right = {terms.column_name(v): terms.variables[v] for v in terms.predictors}
    named = [*left.items(), *right.items()]
    values = vectors_of(named, source, caller)
    for (name, _), value in zip(named, values, strict=True):
        if isinstance(value, Columns):
            raise RStyleError(f"{name} must be one column, but it is a matrix.")
    if subset is not None:
        chosen = subset_positions(subset, source, caller)
        values = [_on(value, chosen) for value in values]
    if action != "na.pass" and (gaps := np.any([v.missing() for v in values], axis=0)).any():
        if action == "na.fail":
            raise RStyleError(f"{gaps.sum()} rows have missing values, and na_action is na.fail.")
        values = [_on(value, ~gaps) for value in values]
    responses = dict(zip(left, values, strict=False))
    return responses, dict(zip(right, values[len(left) :], strict=True))


def _on(value: Value, rows: Any) -> Value:
    """Text, unlike a factor, has only the levels that these rows have."""
    part = value.take(rows)
    if not isinstance(part, Text):
        return part
    present = part.counts() > 0
    levels = tuple(level for level, kept in zip(part.levels, present, strict=True) if kept)
    return Text(part.lookup(present.cumsum() - 1, -1), levels)


def _responses(formula: Formula, source: Dataset) -> dict[str, Node]:
    response = formula.response
    if response is None:
        return {}
    if response == DOT:
        taken = names_in(formula.predictors)
        return {name: Name(name) for name in source.column_names or () if name not in taken}
    if not isinstance(response, Apply) or response.function != "cbind":
        return {unquoted(response): response}
    return {
        name or (node.name if isinstance(node, Name) else f"V{j}"): node
        for j, (name, node) in enumerate(response.arguments, 1)
        if node is not None
    }


def _frequencies(table: Counts | CrossCounts) -> pd.DataFrame:
    """R's `as.data.frame` of a table."""
    cells = table.tidy()
    *names, last = cells.columns
    for name, way in zip(names, table.ways, strict=True):
        cells[name] = pd.Categorical(cells[name], way.rename(None))
    return cells.rename(columns={last: "Freq"})
