"""pls's summary of the regressions on each number of components."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from rstyle.labelled.classes import Printed
from rstyle.models.components.layouts import spaced

if TYPE_CHECKING:
    from rstyle.models.components.result import ComponentRegressions


@dataclass(frozen=True, eq=False, repr=False)
class RegressionsSummary(Printed):
    RMSEP: pd.DataFrame | None
    explained: pd.DataFrame | None  # cumulative percentages of the variance
    _of: "ComponentRegressions"
    _digits: int

    def lines(self) -> list[str]:
        of, n = self._of, len(self._of._frame)
        lines = [f"Data: \tX dimension: {n} {len(of._names)} ", f"\tY dimension: {n} 1"]
        lines += [f"Fit method: {of.method}", f"Number of components considered: {of.ncomp}"]
        if self.RMSEP is not None and of.validation:
            lines += ["", "VALIDATION: RMSEP", *of.validation.lines()]
            lines += spaced(self.RMSEP, self._digits) + [""] * (self.explained is not None)
        if self.explained is not None:
            lines += ["TRAINING: % variance explained", *spaced(self.explained, self._digits)]
        omitted = of._frame.omitted
        return lines + [f"({omitted} observations deleted due to missingness)"] * bool(omitted)
