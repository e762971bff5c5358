"""The arguments of `regsubsets`, checked and turned into a search over the design's columns."""

import string
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, whole_number
from rstyle.core.errors import RStyleError, listing, suggestion
from rstyle.design.dataset import Dataset
from rstyle.design.layout import Layout
from rstyle.design.matrices import as_matrix, has_names
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.fit.fitter import Fitter
from rstyle.labelled import numbered
from rstyle.labelled.unlabelled import as_given, has_labels
from rstyle.models.subsets.search.search import METHODS, Search
from rstyle.printing.names import backticked

_MOST_OF_EACH_SIZE = 1000


class SearchArguments(Fitter):
    nbest: int = 1
    nvmax: int | None = None
    force_in: Any = None
    force_out: Any = None
    intercept: bool = True
    method: str = "exhaustive"
    really_big: bool = False
    nested: bool | None = None
    _from_matrix: bool = False  # whose columns keep their names, where a formula's get backticks

    def search_over(self, layout: Layout) -> Search:
        first = int(layout.terms.intercept)
        width = len(layout.names) - first
        force_in = _columns("force_in", self.force_in, layout)
        force_out = _columns("force_out", self.force_out, layout)
        if both := [layout.names[j] for j in force_in if j in force_out]:
            raise RStyleError(f"{listing(both)} is in both force_in= and force_out=.")
        if len(force_in) + len(force_out) == width:
            raise RStyleError(
                "There are no columns to choose among: the formula needs a predictor that is "
                "in neither force_in= nor force_out=."
            )
        nvmax = width if self.nvmax is None else whole_number("nvmax", self.nvmax, 1)
        if nvmax <= len(force_in):
            raise RStyleError(
                f"nvmax={nvmax} counts the {len(force_in)} columns of force_in=, so it leaves "
                "nothing to choose. Raise it."
            )
        nbest = whole_number("nbest", self.nbest, 1, _MOST_OF_EACH_SIZE)
        if self.nested and nbest > 1:
            raise RStyleError("nested=True goes with nbest=1.")
        return Search(
            method=choice("method", self.method, METHODS),
            nvmax=min(nvmax, width) + first,
            nbest=nbest,
            force_in=[*range(first), *force_in],
            force_out=force_out,
            nested=nbest == 1 if self.nested is None else self.nested,
            really_big=self.really_big,
        )


def _columns(argument: str, given: Any, layout: Layout) -> list[int]:
    """From names of columns or terms, numbers that count from 1 after the intercept, or a mask."""
    if given is None:
        return []
    first = int(layout.terms.intercept)
    names = layout.names[first:]
    items = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != len(names):
            raise RStyleError(f"As a mask, {argument}= needs {len(names)} values, one a column.")
        return (np.flatnonzero(items) + first).tolist()
    spans = {name: range(j, j + 1) for j, name in enumerate(names, first)}
    for label, block in zip(layout.terms.term_labels, layout.blocks, strict=True):
        spans.setdefault(label, range(block.span.start, block.span.stop))
    columns: set[int] = set()
    for item in items:
        if isinstance(item, Real):
            columns.add(whole_number(argument, item, 1, len(names)) - 1 + first)
        elif span := spans.get(str(item)) or spans.get(backticked(str(item))):
            columns.update(span)
        else:
            hint = suggestion(str(item), spans) or f" The columns are {listing(names)}."
            raise RStyleError(f"{argument}= names '{item}', which is not in the design.{hint}")
    return sorted(columns)


def as_formula_and_data(x: Any, y: Any) -> tuple[str, pd.DataFrame]:
    """A matrix of predictors and a response, as a formula and a frame."""
    if is_partitioned(x):
        raise RStyleError('With a Dask frame, give a formula, as in regsubsets("y ~ .", data).')
    if y is None or np.ndim(y) != 1 or (len(y) != len(x) and not isinstance(y, pd.Series)):
        raise RStyleError(f"With a matrix of predictors, y= must be a vector of {len(x)} values.")
    named, x = has_names(x), as_given(as_matrix(x, "x"), x)
    if has_labels(y) and not has_labels(x) and len(y) == len(x):
        x = x.set_axis(y.index)
    if not named:
        width = x.shape[1]
        names = string.ascii_lowercase[:width] if width <= 26 else numbered(width).astype(str)
        x = pd.DataFrame(x.to_numpy(), x.index, list(names))
    response = "y"
    while response in x.columns:
        response += "."
    values = Dataset(x).aligned("(y)", y, as_rows=True)
    return f"{response} ~ .", x.assign(**{response: np.asarray(values)})
