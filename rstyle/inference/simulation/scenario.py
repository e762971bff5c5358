"""What `setx` returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.verbs import verb_method
from rstyle.design.design import OFFSET
from rstyle.labelled import Matrix, matrix
from rstyle.labelled.classes import Printed
from rstyle.rlang.library.summaries import mean
from rstyle.rlang.values import Value


@dataclass(frozen=True, eq=False, repr=False)
class Scenario(Printed):
    """Rows of a design matrix, and the values of the original variables that gave them."""

    x: Floats
    names: tuple[str, ...]
    labels: pd.Index
    offset: Floats | None = None
    weights: Floats | None = None  # where they are known, and scale an outcome's noise
    variables: Mapping[str, Value] | None = None  # None if design rows were given
    fn: Callable[[Floats], Any] = mean  # fills in further variables that another design needs

    def __len__(self) -> int:
        return len(self.x)

    @property
    def table(self) -> Matrix:
        """The rows, with their offset if the model has one."""
        if self.offset is None:
            return matrix(self.x.copy(), self.labels, self.names)
        return matrix(np.column_stack([self.x, self.offset]), self.labels, (*self.names, OFFSET))

    def lines(self) -> list[str]:
        return self.table.lines()

    @verb_method
    def model_matrix(self) -> pd.DataFrame:
        return matrix(self.x.copy(), self.labels, self.names)
