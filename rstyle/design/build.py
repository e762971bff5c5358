"""From a formula and training data to a model frame, in R's order of work.

Variables are evaluated on all the rows. Then the subset is taken, incomplete rows are dropped, and
last the levels that no longer occur.
"""

import functools
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, about, listing, nearest_or_all, on_behalf_of, warn
from rstyle.core.settings import current, na_action_name
from rstyle.design.design import OFFSET, WEIGHTS, Design, variable_label
from rstyle.design.evaluate import evaluate
from rstyle.design.groups import Groups, evaluated
from rstyle.design.layout import MAX_COLUMNS, Shape, layout_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import MAX_CATEGORIES, Outcome, OutcomeReader, numeric_outcome
from rstyle.design.rows import UsedRows, find_missing
from rstyle.design.source import DataSource
from rstyle.design.subset import read_subset
from rstyle.formulas.terms import Grouping, Terms
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.contrasts import Contrasts, as_contrasts
from rstyle.rlang.levels import TRUTH_LEVELS, as_coded, as_factor
from rstyle.rlang.misread import refuse_misread_numbers
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Coded, Columns, Factor, Logical, Opaque, Text, Value

Values = dict[int | str, Value]

_PLAIN_NUMBERS = Shape()
_scheme_named = functools.cache(Contrasts)


def build_frame(
    terms: Terms,
    data: DataSource,
    *,
    subset: Any = None,
    weights: str | None = None,
    offset: str | None = None,
    na_action: str | None = None,
    contrasts: Mapping[str, Any] | None = None,
    default_contrasts: tuple[str, str] | None = None,
    read_outcome: OutcomeReader | None = numeric_outcome,
    has_columns: bool = True,
) -> MemoryFrame:
    """`weights` and `offset` are expressions. With no `read_outcome`, this is R's bare
    `model.frame`, which needs no response and keeps unused levels. Without `has_columns`, it
    holds the variables and codes none of them."""
    if read_outcome is not None and not terms.has_response:
        raise RStyleError(
            f'The formula "{terms.formula.text}" has no response. Put one left of the ~.'
        )
    for caution in terms.cautions:
        warn(caution)
    terms = terms if has_columns else terms.keeping([])
    nodes = expressions(terms, weights, offset)
    values, recipes = {}, {}
    for key, node in nodes.items():
        values[key], recipes[key] = evaluated(node, evaluate, data, key)
    rows, values = _choose_rows(terms, values, data, subset, na_action)
    schemes = _read_contrasts(contrasts, terms, values)
    defaults = default_contrasts or current().contrasts
    shapes = {}
    for v in terms.coded:
        value = values[v]
        if isinstance(value, (Coded, Logical, Opaque)):
            label = terms.variable_labels[v]
            values[v] = factor = on_behalf_of(label, _as_predictor, value, read_outcome is not None)
            scheme = schemes.get(v) or factor.contrasts or _scheme_named(defaults[factor.ordered])
            shapes[v] = Shape(factor.levels, scheme, isinstance(value, Logical))
        else:
            shapes[v] = _numeric_shape(value)
    groups = tuple([tuple([_groups(terms, v, values) for v in each]) for each in terms.groups])

    prior = None if weights is None else _checked_weights(values[WEIGHTS], rows)
    if read_outcome is None:
        outcome = Outcome.unobserved(len(rows), prior)
    else:
        outcome = read_outcome(values[0], terms.variable_labels[0], prior)
    if len(outcome.categories) > MAX_CATEGORIES:
        raise RStyleError(
            f"The response {terms.variable_labels[0]} has more than {MAX_CATEGORIES:,} categories. "
            "If it is a measurement, use lm()."
        )
    layout, *others = [
        layout_of(each, tuple([shapes[v] for v in each.predictors]))
        for each in (terms, *terms.others)
    ]
    design = Design(layout, recipes, shapes, outcome.categories, tuple(others), groups)
    return design.frame(rows, values, outcome)


def expressions(terms: Terms, weights: str | None, offset: str | None) -> dict[int | str, Node]:
    nodes: dict[int | str, Node] = dict(enumerate(terms.variables))
    for key, expression in ((WEIGHTS, weights), (OFFSET, offset)):
        if expression is not None:
            nodes[key] = parse(expression)
    return nodes


def _choose_rows(
    terms: Terms, values: Values, data: DataSource, subset: Any, na_action: str | None
) -> tuple[UsedRows, Values]:
    action = current().na_action if na_action is None else na_action_name(na_action)
    size = _common_length(terms, values, data)
    labels = data.labels_for(size)
    chosen, undecided = (None, None) if subset is None else read_subset(subset, data, labels)
    rows, values, doubtful = complete_rows(
        terms, values, labels, chosen, undecided, action == "na.exclude"
    )
    if action == "na.fail" and rows.omitted:
        raise RStyleError(
            f"{listing(rows.incomplete_in)} has missing values, and na_action is 'na.fail'. "
            "Fill them in, or use 'na.omit'."
        )
    if not len(rows):
        raise RStyleError(f"There are no rows to fit: {_why_no_rows(rows)}")
    for key in doubtful:
        if key in (0, WEIGHTS, OFFSET) or key in terms.explanatory:
            _refuse_infinite(values[key], variable_label(terms, key), rows)
    return rows, values


def complete_rows(
    terms: Terms,
    values: Values,
    labels: pd.Index,
    chosen: Ints | None,
    undecided: Mask | None,
    padded: bool,
) -> tuple[UsedRows, Values, Collection[int | str]]:
    """The chosen rows that lack nothing, their values, and the keys that may not be finite."""
    if chosen is not None:
        values = {key: value.take(chosen) for key, value in values.items()}
    missing, doubtful = find_missing(values)
    if undecided is not None:
        missing = undecided if missing is None else missing | undecided
    if missing is None:
        return UsedRows(labels, chosen), values, doubtful
    lacking = tuple(variable_label(terms, key) for key, count in doubtful.items() if count)
    rows = UsedRows(labels, chosen, ~missing, lacking or ("subset",), padded)
    kept = (~missing).nonzero()[0]
    return rows, {key: value.take(kept) for key, value in values.items()}, doubtful


def _common_length(terms: Terms, values: Values, data: DataSource) -> int:
    sizes = {len(value.values) for value in values.values()}
    if len(sizes) > 1:
        lengths = {len(value): key for key, value in reversed(values.items())}
        for key, value in values.items():
            if isinstance(value, Opaque) and len(value) == 1:
                raise about(variable_label(terms, key), RStyleError(f"it is {value.kind}."))
        told = ", ".join(
            f"{variable_label(terms, key)} has {size}" for size, key in reversed(lengths.items())
        )
        raise RStyleError(
            f"The variables differ in length: {told}. Each needs one value for every row "
            "(and a Series, every row's label)."
        )
    return sizes.pop() if sizes else len(data)


def _why_no_rows(rows: UsedRows) -> str:
    if rows.omitted:
        return (
            f"every row has a missing value in {listing(rows.incomplete_in)}. "
            "If one is empty, take it out of the formula and, if that has a '.', out of the data."
        )
    return "the data is empty." if rows.chosen is None else "subset chooses none."


def _refuse_infinite(value: Value, label: str, rows: UsedRows) -> None:
    if value.values.dtype.kind == "f" and np.count_nonzero(infinite := np.isinf(value.values)):
        labels = rows.labels[infinite.reshape(len(value), -1).any(axis=1)]
        raise RStyleError(
            f"{label} is infinite in row {listing(labels, 3)}. "
            "Change the transformation, or leave those rows out with subset=."
        )


def _groups(terms: Terms, variable: int, values: Values) -> Groups:
    values[variable] = factor = as_factor(values[variable])
    return Groups(terms.variable_labels[variable], variable, factor.levels)


def _numeric_shape(value: Value) -> Shape:
    if isinstance(value, Columns) and len(value.names) > 1:
        return Shape(value.names)
    return _PLAIN_NUMBERS


def _as_predictor(value: Value, drop_unused: bool) -> Factor:
    if isinstance(value, Logical):
        return Factor(as_coded(value).values, TRUTH_LEVELS)
    if isinstance(value, Opaque):
        example = type(value.values[0]).__name__
        raise RStyleError(f"it is {value.kind} ({example}). Convert it to numbers, dates or text.")
    coded = as_coded(value)
    if len(coded.levels) > MAX_COLUMNS and np.count_nonzero(coded.counts()) > MAX_COLUMNS:
        raise RStyleError(
            f"it has more levels than the limit of {MAX_COLUMNS:,} for a term of a model. "
            "If it identifies the rows, leave it out of the formula."
        )
    factor = value if isinstance(value, Factor) and not drop_unused else as_factor(value)
    if isinstance(value, Text):
        refuse_misread_numbers(value)
    if len(factor.levels) < 2:
        raise RStyleError(
            f"it has only one level, {listing(factor.levels)}, in the rows that are fitted, and a "
            "factor needs two. Take it out of the formula."
        )
    return factor


def _read_contrasts(given: Any, terms: Terms, values: Values) -> dict[int, Contrasts]:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise RStyleError('contrasts= must be a dict, such as {"group": "contr.sum"}.')
    factors = {
        name: v
        for v in range(len(terms.variables))
        for name in (terms.variable_labels[v], terms.column_name(v))
        if isinstance(values[v], Coded | Logical) and not isinstance(terms.variables[v], Grouping)
    }
    for name in given:
        if name not in factors:
            hint = nearest_or_all(str(name), factors, "Its factors are")
            raise RStyleError(
                f"contrasts= names '{name}', which is not a factor of the model.{hint}"
            )
    return {factors[name]: on_behalf_of(name, as_contrasts, given[name]) for name in given}


def _checked_weights(value: Value, rows: UsedRows) -> Floats:
    weights = numbers_in(value, "weights")
    if weights.min() < 0:
        raise RStyleError(
            f"weights is negative in row {listing(rows.labels[weights < 0], 3)}. "
            "A weight is positive, or 0 to leave the row out."
        )
    if not weights.any():
        raise RStyleError("weights is 0 in every row, so there is nothing to fit.")
    return weights
