"""The layout of likelihood ratio tests between negative binomial fits."""

import pandas as pd

from rstyle.labelled.cells import labels
from rstyle.printing.matrices import matrix_lines
from rstyle.printing.numbers import format_numbers

_PADDED = {"2 x log-lik.": "   2 x log-lik.", "df": "   df"}


def likelihood_ratio_lines(table: pd.DataFrame) -> list[str]:
    columns = [
        format_numbers(column.tolist(), na="") if column.dtype.kind in "fi" else column.tolist()
        for _, column in table.items()
    ]
    return matrix_lines(columns, labels(table.index), [_PADDED.get(name, name) for name in table])
