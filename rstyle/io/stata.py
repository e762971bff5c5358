"""`read_dta()`: Stata's data files."""

import io
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.io.sources import Source, read_bytes, refusing
from rstyle.io.value_labels import labelled_factor
from rstyle.labelled import Frame, frame, numbered
from rstyle.rformat.names import make_names

# Stata's codes from here up are its missing values, which can have labels too.
_FIRST_MISSING_CODE = 2_147_483_621


@public
def read_dta(file: Source, convert_dates: bool = True, convert_factors: bool = True) -> Frame:
    """Read a Stata file, from a path or a URL, as R's `foreign::read.dta` does.

    A variable whose every value has a label becomes a factor, with its levels in the order of
    their codes. Numbers are int64 or float64, however Stata stored them.

    >>> import io
    >>> saved = io.BytesIO()
    >>> data("warpbreaks").to_stata(saved, write_index=False)
    >>> read_dta(io.BytesIO(saved.getvalue())).tension.cat.categories.tolist()
    ['L', 'M', 'H']
    """
    content = io.BytesIO(read_bytes(file))
    with refusing("it as a Stata file"), pd.read_stata(content, iterator=True) as reader:
        table = reader.read(convert_dates=convert_dates, convert_categoricals=False)
        label_sets = reader.value_labels() if convert_factors else {}
        # pandas' own factors mix labels with numbers and reject repeated labels, and it has no
        # public way to tell which set of labels a variable uses.
        labels = [label_sets.get(name, {}) for name in reader._lbllist]
    columns = map(_column, (column for _, column in table.items()), labels)
    return frame(dict(zip(make_names(table.columns), columns, strict=True)), numbered(len(table)))


def _column(column: pd.Series, labels: dict[int, str]) -> Any:
    if column.dtype.kind not in "if":
        return column.array
    labels = {code: labels[code] for code in sorted(labels) if code < _FIRST_MISSING_CODE}
    if (factor := labelled_factor(column, labels)) is not None:
        return factor
    return column.to_numpy(np.int64 if column.dtype.kind == "i" else np.float64, copy=True)
