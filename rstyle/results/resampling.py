"""What `cv_glm` and `boot` return."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rstyle.labelled.classes import Printed
from rstyle.printing.matrices import numeric_matrix
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Node


@dataclass(frozen=True, repr=False)
class WrittenCall(Printed):
    """A call that is only ever printed."""

    tree: Node

    def lines(self) -> list[str]:
        return deparse_lines(self.tree)


@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Printed):
    """`t0` is the statistic of the data, and `t` has a row for each of the `R` resamples."""

    t0: float | pd.Series
    t: pd.DataFrame
    R: int
    call: WrittenCall
    stratified: bool

    def lines(self) -> list[str]:
        original, replicates = np.atleast_1d(self.t0), self.t.to_numpy().T
        rows, names, notes = [], [], []
        for j, (value, found) in enumerate(zip(original, replicates, strict=True), 1):
            found = found[~np.isnan(found)]
            if not len(found):
                notes.append(f"WARNING: All values of t{j}* are NA")
                continue
            with np.errstate(all="ignore"):
                spread = found.std(ddof=1) if len(found) > 1 else np.nan
                rows.append([value, found.mean() - value, spread])
            names.append(f"t{j}*")
        columns = ["original", " bias  ", " std. error"]
        title = "STRATIFIED" if self.stratified else "ORDINARY NONPARAMETRIC"
        return [
            *["", f"{title} BOOTSTRAP", "", "", "Call:", *self.call.lines()],
            *["", "", "Bootstrap Statistics :"],
            *(numeric_matrix(rows, names, columns) if rows else []),
            *notes,
        ]
