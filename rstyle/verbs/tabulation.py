"""`table`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rstyle.base.paired import paired
from rstyle.core.arguments import choice, public
from rstyle.core.caller import Caller
from rstyle.core.errors import ArgumentError, RStyleError
from rstyle.design.conversion import is_scalar
from rstyle.design.levels import as_factor
from rstyle.design.tables import as_pandas
from rstyle.design.values import Factor
from rstyle.results.counts import counts_table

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
        if is_scalar(given):
            raise ArgumentError(
                f"table() has no argument '{name}'. It takes vectors, useNA and dnn."
            )
    if len(vectors) == 1 and isinstance(whole := as_pandas(vectors[0]), pd.DataFrame | Mapping):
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
    cells, shape, levels = np.zeros(len(values[0]), np.intp), [], []
    for value in values:
        # Each distinct value is given its level once, and the rows only look that up.
        codes, distinct = pd.factorize(value.values, use_na_sentinel=False)
        few = replace(value, values=distinct)
        factor = few if isinstance(few, Factor) else as_factor(few)
        absent = factor.missing()
        shown = missing == "always" or (missing == "ifany" and bool(absent.any()))
        levels.append([*factor.levels, *["<NA>"] * shown])
        cells *= len(factor.levels) + 1
        cells += np.where(absent, len(factor.levels), factor.values)[codes]
        shape.append(len(factor.levels) + 1)  # the last holds the missing
    if (size := math.prod(shape)) > MAX_CELLS:
        raise RStyleError(
            f"The table would have {size:,} cells, past the limit of {MAX_CELLS:,}. "
            "Group the values with cut()."
        )
    counts = np.bincount(cells, minlength=size).reshape(shape)
    return counts_table(counts[tuple(slice(len(way)) for way in levels)], levels, names)
