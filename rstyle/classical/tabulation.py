"""`table`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, public
from rstyle.core.caller import Caller
from rstyle.core.errors import ArgumentError, RStyleError
from rstyle.labelled.counts import counts_table
from rstyle.labelled.unlabelled import as_given
from rstyle.printing.collation import collation_key
from rstyle.rlang.arguments import paired
from rstyle.rlang.conversion import is_scalar
from rstyle.rlang.levels import as_factor
from rstyle.rlang.tables import as_pandas
from rstyle.rlang.values import Coded, Factor, Text, Value

MAX_CELLS = 10_000_000


@public
def table(*vectors: Any, useNA: str = "no", dnn: Sequence[str] | None = None, **named: Any) -> Any:
    """Count the rows at each combination of one to three vectors, or of a frame's columns.

    Keywords, or `dnn`, name the ways. Missing values are counted if `useNA` is "ifany" or "always".
    One way gives a Series and two a frame; of three, the first two label the rows.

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
    if len(vectors) == 1 and isinstance(whole := as_pandas(vectors[0]), pd.DataFrame | Mapping):
        whole = whole if isinstance(whole, Mapping) else as_given(whole, vectors[0])
        ways = [(str(name), column) for name, column in whole.items()]
    else:
        ways = [(Caller().name_of(given) or "", given) for given in vectors]
    ways += named.items()
    names = [name for name, _ in ways] if dnn is None else [dnn] if isinstance(dnn, str) else dnn
    if not 1 <= len(ways) <= 3 or len(names) != len(ways):
        raise RStyleError(
            "table() counts one to three vectors, with a name in dnn= for each. "
            f"It got {len(ways)}; for more, use pandas' value_counts()."
        )
    _, values = paired({f"vector {i}": given for i, (_, given) in enumerate(ways, 1)})
    factors = [value if isinstance(value, Coded) else _levelled(value) for value in values]
    shape = [len(factor.levels) + 1 for factor in factors]  # the first holds the missing
    if (size := math.prod(shape)) > MAX_CELLS and len(shape) > 1:
        told = " by ".join(
            f"{width - 1:,} values of {name or f'vector {i}'}"
            for i, (name, width) in enumerate(zip(names, shape, strict=True), 1)
        )
        raise RStyleError(
            f"A table of {told} is past the limit of {MAX_CELLS:,} cells. To count only the "
            'combinations that occur, write d.value_counts(["a", "b"]) with a pandas frame.'
        )
    cells = np.zeros(len(values[0]), np.int32)
    for factor, width in zip(factors, shape, strict=True):
        cells *= width
        cells += factor.values
        cells += 1
    counts, levels = np.bincount(cells, minlength=size).reshape(shape), []
    for way, factor in enumerate(factors):
        shown = missing == "always" or (missing == "ifany" and bool(counts.take(0, way).any()))
        order = list(range(len(factor.levels)))
        if isinstance(factor, Text):  # sorting the counts is quicker than recoding the rows
            order.sort(key=[collation_key(level) for level in factor.levels].__getitem__)
        counts = counts.take([*(k + 1 for k in order), *[0] * shown], way)
        levels.append([*(factor.levels[k] for k in order), *["<NA>"] * shown])
    return counts_table(counts, levels, names)


def _levelled(value: Value) -> Factor:
    """`as_factor`, but small whole numbers index their levels, which is quicker than a search."""
    with np.errstate(invalid="ignore"):
        small = value.values.astype(np.uint8)
    if not (small == value.values).all():
        return as_factor(value)
    present = np.flatnonzero(np.bincount(small))
    few, codes = as_factor(value.holding(present.astype(float))), np.zeros(256, np.int16)
    codes[present] = few.values
    return few.holding(codes.take(small))
