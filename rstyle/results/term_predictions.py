"""The result of `predict(type="terms")`."""

from typing import Any

import pandas as pd

from rstyle.labelled import Matrix, Table
from rstyle.labelled.unlabelled import UnlabelledFrame, has_labels
from rstyle.printing.numbers import format_number


class TermPredictions(Table):
    """A column for each term. A row's sum, plus `constant`, is its linear predictor."""

    _metadata = [*Table._metadata, "constant"]  # noqa: RUF012
    constant: float

    def body(self) -> list[str]:
        return [*Matrix(self).lines(), 'attr(,"constant")', f"[1] {format_number(self.constant)}"]


class UnlabelledTermPredictions(UnlabelledFrame, TermPredictions):
    pass


def with_constant(columns: Any, constant: float) -> Any:
    """A lazy frame stays one."""
    kind = TermPredictions if has_labels(columns) else UnlabelledTermPredictions
    result = kind(columns) if isinstance(columns, pd.DataFrame) else columns
    result.constant = constant
    return result
