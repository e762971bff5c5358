"""Reads `cluster=`: which cluster each fitted row is in, for each way of clustering."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rstyle.core.arrays import Ints
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.design.evaluate import evaluate
from rstyle.design.rows import Rows
from rstyle.formulas.formula import Formula, as_formula
from rstyle.formulas.terms import terms_of
from rstyle.model.model import Model

MAX_WAYS = 8  # every intersection of the ways takes a pass over the rows


class Clusters(NamedTuple):
    name: str
    codes: Ints  # from 0, for each fitted row of nonzero weight; 0 for the others
    size: int  # how many clusters there are


def read_clusters(fit: Model, cluster: Any) -> list[Clusters]:
    """From a formula, one vector, or a frame, dict or list of them. None is each row alone."""
    if cluster is None:
        ways = {"rows": np.arange(len(fit.frame))}
    elif isinstance(cluster, str | Formula):
        ways = _from_formula(fit, cluster)
    else:
        ways = {name: _on_fitted_rows(fit.frame.rows, v) for name, v in _vectors(cluster).items()}
    if not 1 <= len(ways) <= MAX_WAYS:
        raise RStyleError(
            f'Clustering takes from 1 to {MAX_WAYS} variables, as in "~ firm + year", '
            f"not {len(ways)}."
        )
    return [_coded(fit, name, values) for name, values in ways.items()]


def crossed(fit: Model, first: Clusters, second: Clusters) -> Clusters:
    """The clusters of rows that share both."""
    return _coded(fit, f"{first.name}:{second.name}", first.codes * second.size + second.codes)


def _from_formula(fit: Model, given: str | Formula) -> dict[str, Any]:
    formula = as_formula(f"~ {given}" if isinstance(given, str) and "~" not in given else given)
    terms = None if "." in formula.names else terms_of(formula)
    if terms is None or terms.has_response or any(len(term) > 1 for term in terms.members):
        raise RStyleError(
            f'Can\'t cluster by "{formula.text}". Write "~ a" for one way, "~ a + b" for two, '
            'or "~ interaction(a, b)" for the cells that two variables form.'
        )
    data, rows = fit.call.data.copy(), fit.frame.rows
    data.capture(Caller(), formula.names, formula.functions)
    ways = {}
    for variable in terms.predictors:
        value = evaluate(terms.variables[variable], data).value
        missing = value.missing()
        values = np.where(missing, np.nan, value.values) if missing.any() else value.values
        ways[terms.variable_labels[variable]] = _on_fitted_rows(rows, values)
    return ways


def _vectors(cluster: Any) -> dict[str, Any]:
    if isinstance(cluster, pd.DataFrame | Mapping):
        return {str(name): values for name, values in cluster.items()}
    if isinstance(cluster, np.ndarray) and cluster.ndim == 2:
        cluster = list(cluster.T)
    if isinstance(cluster, list | tuple) and cluster and np.ndim(cluster[0]):
        return {f"cluster {i}": values for i, values in enumerate(cluster, 1)}
    return {str(getattr(cluster, "name", None) or "cluster"): cluster}


def _on_fitted_rows(rows: Rows, given: Any) -> Any:
    """A Series goes by label. An array has a value for each row of the data, or each one fitted."""
    if isinstance(given, pd.Series) and not given.index.equals(rows.data_labels):
        return given.array if given.index.equals(rows.labels) else _by_label(rows, given)
    if np.ndim(given) != 1:
        raise RStyleError(
            'cluster= must be a formula such as "~ firm", a vector or a frame, '
            f"not this {type(given).__name__}."
        )
    values = pd.Series(given, copy=False).array
    if len(values) == len(rows.data_labels):
        return values if rows.kept is None else values[rows.kept]
    if len(values) == len(rows):
        return values
    if rows.complete is not None and len(values) == len(rows.complete):
        return values[rows.complete]
    raise RStyleError(
        f"cluster has {len(values)} values, but the data has {len(rows.data_labels)} rows and "
        f'the fit uses {len(rows)}. To name a column, write cluster="~ column".'
    )


def _by_label(rows: Rows, given: pd.Series) -> Any:
    problem = "has repeated row labels"
    if given.index.is_unique:
        positions = given.index.get_indexer(rows.labels)
        if (positions >= 0).all():
            return given.array[positions]
        problem = f"lacks the row label {listing(rows.labels[positions < 0], 3)}"
    raise RStyleError(
        f"cluster is matched to the rows by label, but it {problem}. "
        "Give it the data's index, or pass .to_numpy() to match by position."
    )


def _coded(fit: Model, name: str, values: Any) -> Clusters:
    frame = fit.frame
    counted = slice(None) if frame.nobs == len(frame) else frame.outcome.weights != 0
    codes = np.zeros(len(frame), dtype=np.int64)
    codes[counted], size = _numbered(values[counted])
    if codes.min() < 0:
        raise RStyleError(
            f"The cluster variable {name} is missing in row "
            f"{listing(frame.rows.labels[codes < 0], 3)}. Fill it in, or refit without those rows."
        )
    if size < 2:
        raise RStyleError(f"{name} forms one cluster, and clustering needs at least two.")
    return Clusters(name, codes, size)


def _numbered(values: Any) -> tuple[Ints, int]:
    """Codes from 0, or -1 where missing, and how many there are. Small integers need no hashing."""
    numbers = np.asarray(values) if values.dtype.kind in "if" else None
    if numbers is not None and 0 <= numbers.min() <= numbers.max() < 4 * len(numbers):
        whole = numbers.astype(np.int64, copy=False)
        if (whole == numbers).all():
            counts = (np.bincount(whole) > 0).cumsum()
            return (counts - 1)[whole], int(counts[-1])
    codes, distinct = pd.factorize(values)
    return codes, len(distinct)
