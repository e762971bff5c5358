"""When the value labels of Stata, SPSS, SAS and haven make a variable a factor."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def labelled_factor(values: Any, labels: Mapping[Any, str]) -> pd.Categorical | None:
    """A factor if every value has a label, with its levels in the order of their codes.

    A variable that is partly labelled, such as a scale with named ends, is a measurement, and gives
    None. The codes that stand for missing values must be gone from both arguments.
    """
    if not labels:
        return None
    column = pd.Series(values)
    if not column.dropna().isin(list(labels)).all():
        return None
    levels = dict.fromkeys(labels[code] for code in sorted(labels))
    return pd.Categorical(column.map(dict(labels)), list(levels))
