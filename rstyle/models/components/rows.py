"""The numbers in some rows, with a function that labels a result for each of those rows."""

from typing import Any

import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.design.matrices import numbers_of
from rstyle.design.memory_frame import MemoryFrame
from rstyle.labelled.unlabelled import as_given, row_result


def rows_of_frame(frame: MemoryFrame) -> tuple[Floats, Any]:
    return frame.as_block().x()[:, frame.design.terms.intercept :], frame.labelled


def rows_of_table(table: pd.DataFrame, given: Any, argument: str) -> tuple[Floats, Any]:
    rows = as_given(table, given).index
    values = numbers_of(table, argument, "Leave it out, or code it with model_matrix().")
    return values, lambda scores, names: row_result(scores, rows, names)
