"""`table` and `xtabs`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.classical.formula_columns import formula_columns
from rstyle.core.arguments import choice, public
from rstyle.core.arrays import Floats
from rstyle.core.caller import Caller
from rstyle.core.errors import ArgumentError, RStyleError
from rstyle.formulas.formula import as_formula, is_formula
from rstyle.labelled.cells import shown_level
from rstyle.labelled.counts import counts_table
from rstyle.labelled.unlabelled import as_given
from rstyle.printing.collation import collation_key
from rstyle.rlang.arguments import numbers_in, paired
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import LONG, Coded, Factor, Text, Times, Value, all_integers

MAX_CELLS = 10_000_000


@public
def table(*vectors: Any, useNA: str = "no", dnn: Sequence[str] | None = None, **named: Any) -> Any:
    """Count the rows at each combination of some vectors, or of a frame's columns.

    Keywords, or `dnn`, name the ways. Missing values are counted if `useNA` is "ifany" or "always".
    One way gives a Series and two a frame; of three, the first two label the rows; more give
    a Series with a level of its index for each.

    >>> mtcars = data("mtcars")
    >>> table(cyl=mtcars["cyl"], am=mtcars["am"])
       am
    cyl  0  1
      4  3  8
      6  4  3
      8 12  2
    """
    missing = choice("useNA", useNA, ("no", "ifany", "always"))
    for name, given in named.items():
        if is_scalar(given) or name == "exclude":
            raise ArgumentError(
                f"table() has no argument '{name}'. It takes vectors, useNA and dnn."
            )
    if len(vectors) != 1 or (ways := named_columns(vectors[0])) is None:
        ways = [(Caller().name_of(given) or "", given) for given in vectors]
    ways += named.items()
    names = [name for name, _ in ways] if dnn is None else [dnn] if isinstance(dnn, str) else dnn
    if not ways or len(names) != len(ways):
        raise RStyleError(
            f"table() counts one vector or more, with a name in dnn= for each. It got {len(ways)}."
        )
    _, values = paired({f"vector {i}": given for i, (_, given) in enumerate(ways, 1)})
    return counts_table(*_tabulated(values, names, missing), names)


@public
def xtabs(
    formula: Any = "~ .",
    data: Any = None,
    subset: Any = None,
    *,
    na_action: str = "na.pass",
    na_rm: bool = False,
    addNA: bool = False,
    drop_unused_levels: bool = False,
) -> Any:
    """Count the rows at each combination of "~ a + b", or add up the n of "n ~ a + b".

    A missing n makes its cell missing, unless `na_rm` or `na_action="na.omit"`. With `addNA`,
    missing values of the factors are a level. `data` may be a table, whose counts are `Freq`.

    >>> xtabs("breaks ~ wool + tension", data("warpbreaks"))
        tension
    wool   L   M   H
       A 401 216 221
       B 254 259 169
    """
    if not is_formula(formula):
        raise RStyleError('xtabs() takes a formula first, as in xtabs("~ a + b", data).')
    formula = as_formula(formula)
    amounts, ways = formula_columns(formula, data, subset, na_action)
    if not ways:
        raise RStyleError('xtabs() needs a factor right of the ~, as in "~ a + b".')
    names = list(ways)
    values = [as_factor(way) if drop_unused_levels else way for way in ways.values()]
    missing = "ifany" if addNA else "no"
    layers = []
    for name, amount in amounts.items():
        if isinstance(amount, Times) and not amount.span:
            raise RStyleError(f"{name} is left of the ~, but dates can't be added up.")
        weights = numbers_in(amount, name)
        weights = np.where(np.isnan(weights), 0, weights) if na_rm else weights
        counts, levels = _tabulated(values, names, missing, weights)
        is_whole = all_integers(amount) and bool((np.abs(counts) < LONG).all())
        layers.append(counts.astype(np.int64) if is_whole else counts)
    if len(layers) > 1:
        result = counts_table(np.stack(layers, -1), [*levels, list(amounts)], [*names, ""])
    elif layers:
        result = counts_table(layers[0], levels, names)
    else:
        result = counts_table(*_tabulated(values, names, missing), names)
    shown: dict[str, Any] = {
        "data": None if data is None else Caller().name_of(data) or "data",
        "subset": subset if subset is None or isinstance(subset, str) else "subset",
        "na.action": None if na_action == "na.pass" else na_action,
        "na.rm": na_rm and "TRUE",
        "addNA": addNA and "TRUE",
        "drop.unused.levels": drop_unused_levels and "TRUE",
    }
    given = [
        Argument(key, parse(text) if key == "subset" else Keyword(text))
        for key, text in shown.items()
        if text
    ]
    result.call = "\n".join(
        deparse_lines(Apply("xtabs", (Argument("formula", formula.tree), *given)))
    )
    return result


def named_columns(given: Any) -> list[tuple[str, Any]] | None:
    """Those of a dict, or of a frame of any library. Anything else has none."""
    own = as_pandas(given)
    if not isinstance(own, pd.DataFrame | Mapping):
        return None
    own = own if isinstance(own, Mapping) else as_given(own, given)
    return [(str(name), column) for name, column in own.items()]


def require_few_cells(widths: Sequence[int], names: Sequence[str]) -> None:
    if math.prod(widths) > MAX_CELLS and len(widths) > 1:
        told = " by ".join(
            f"{width:,} values of {name or f'vector {i}'}"
            for i, (name, width) in enumerate(zip(names, widths, strict=True), 1)
        )
        raise RStyleError(
            f"A table of {told} is past the limit of {MAX_CELLS:,} cells. To count only the "
            'combinations that occur, write d.value_counts(["a", "b"]) with a pandas frame.'
        )


def _tabulated(
    values: Sequence[Value], names: Sequence[str], missing: str, weights: Floats | None = None
) -> tuple[Any, list[list[str]]]:
    """The count or the total weight in each cell, and the levels of each way."""
    factors = [value if isinstance(value, Coded) else levelled(value) for value in values]
    # A way with missing values holds them first.
    gaps = [int(missing == "always" or factor.values.min(initial=0) < 0) for factor in factors]
    shape = [len(factor.levels) + gap for factor, gap in zip(factors, gaps, strict=True)]
    require_few_cells(shape, names)
    cells = np.zeros(len(values[0]), np.int32)
    for factor, width, gap in zip(factors, shape, gaps, strict=True):
        cells *= width
        cells += factor.values
        cells += gap
    counts, levels = np.bincount(cells, weights, math.prod(shape)).reshape(shape), []
    for way, (factor, gap) in enumerate(zip(factors, gaps, strict=True)):
        shown = gap * (missing != "no")
        order = list(range(len(factor.levels)))
        if isinstance(factor, Text):  # sorting the counts is quicker than recoding the rows
            order.sort(key=[collation_key(level) for level in factor.levels].__getitem__)
        counts = counts.take([*(k + gap for k in order), *[0] * shown], way)
        levels.append([*(shown_level(factor.levels[k]) for k in order), *["<NA>"] * shown])
    return counts, levels


def levelled(value: Value) -> Factor:
    """`as_factor`, but small whole numbers index their levels, which is quicker than a search."""
    with np.errstate(invalid="ignore"):
        small = value.values.astype(np.uint8)
    if not (small == value.values).all():
        return as_factor(value)
    present = np.flatnonzero(np.bincount(small))
    few, codes = as_factor(value.holding(present.astype(float))), np.zeros(256, np.int16)
    codes[present] = few.values
    return few.holding(codes.take(small))
