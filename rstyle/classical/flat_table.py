"""`ftable`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.margins import Cube
from rstyle.classical.tabulation import table, xtabs
from rstyle.core.arguments import or_formula, public
from rstyle.core.errors import RStyleError
from rstyle.formulas.formula import Formula, as_formula, is_formula
from rstyle.formulas.terms import terms_of
from rstyle.labelled import Matrix
from rstyle.labelled.counts import Counts, CrossCounts
from rstyle.labelled.flat import FlatTable
from rstyle.labelled.ways import crossed
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import DOT, Node
from rstyle.rlang.tables import as_pandas


@or_formula
@public
def ftable(
    x: Any, *more: Any, row_vars: Any = None, col_vars: Any = None, data: Any = None
) -> FlatTable:
    """Lay out a table, the counts of vectors or of a frame, or those of "columns ~ rows".

    row_vars, col_vars: ways by name or by number from 1. With one of them, the other takes the
        rest; with both, the rest are summed over. By default the last way goes across.

    >>> ftable("am ~ vs + cyl", data("mtcars"))
           am  0  1
    vs cyl
    0  4       0  1
       6       0  3
       8      12  2
    1  4       3  7
       6       4  0
       8       0  0
    """
    if is_formula(x):
        if row_vars is not None or col_vars is not None or len(more) + (data is not None) > 1:
            raise RStyleError('With a formula, ftable() takes only data: ftable("a ~ b + c", d).')
        x, row_vars, col_vars = _from_formula(as_formula(x), more[0] if more else data)
    elif data is not None:
        raise RStyleError('data= goes with a formula, such as "a ~ b + c".')
    elif more:
        x = table(x, *more)
    elif not isinstance(x, Counts | Matrix) and not (isinstance(x, np.ndarray) and x.ndim > 1):
        is_frame = isinstance(as_pandas(x), pd.DataFrame | Mapping)
        if not is_frame or not getattr(getattr(x, "columns", None), "name", None):
            x = table(x)  # but a frame whose columns have a name is a cross-tabulation already
    cube = Cube.of(Matrix(x) if isinstance(x, FlatTable) else x)
    every = range(len(cube.ways))
    rows, columns = cube.axes("row_vars", row_vars), cube.axes("col_vars", col_vars)
    if col_vars is None:
        columns = [every[-1]] if row_vars is None else [k for k in every if k not in rows]
    if row_vars is None:
        rows = [k for k in every if k not in columns]
    if set(rows) & set(columns) or not rows + columns:
        raise RStyleError("The rows and the columns need some ways, and can't share one.")
    axes = [crossed([cube.ways[k] for k in side] or [pd.Index([""])]) for side in (rows, columns)]
    result = FlatTable(cube.totals(rows + columns).reshape(list(map(len, axes))), *axes)
    result._sides = (bool(rows), bool(columns))
    return result


def _from_formula(formula: Formula, data: Any) -> tuple[Any, Any, Any]:
    """The table, and the ways of its rows and of its columns. A dot stands for the rest."""
    down, across = formula.predictors, formula.response
    if across is None or down == across == DOT:
        raise RStyleError('ftable() needs a formula of "columns ~ rows", with one dot at most.')
    rows, columns = (None if side == DOT else _variables(side) for side in (down, across))
    if not isinstance(data, Counts | CrossCounts | FlatTable):
        data = xtabs(f"~ {deparse(down)} + {deparse(across)}", data)
    return data, rows, columns


def _variables(side: Node) -> list[str]:
    terms = terms_of(Formula(None, side), None)
    return [terms.column_name(v) for v in terms.predictors]
