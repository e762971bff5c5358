"""What `cv_glm` and `boot` return."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, positions_among, whole_number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import verb_method
from rstyle.graphics.additions import draw_straight
from rstyle.graphics.canvas import INK, drawn_on, panels
from rstyle.graphics.histograms import hist
from rstyle.graphics.qq import qqnorm
from rstyle.labelled.classes import Printed
from rstyle.labelled.constructors import is_count
from rstyle.labelled.tidy import TidyColumns, plain, wald_bounds, wanted_level
from rstyle.numerics.descriptive import normal_scale_quantiles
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
    _resamples: Ints  # the positions that each drew
    _strata: Ints

    @property
    def stratified(self) -> bool:
        return bool(self._strata.any())

    @verb_method
    def plot(self, index: Any = 1, *, nclass: int | None = None, ax: Any = None) -> Any:
        """A histogram of one value's replicates, with the estimate marked, and their Q-Q plot."""
        j, *_ = positions_among("index", index, [str(name) for name in self.t.columns])
        estimate, values = np.atleast_1d(self.t0)[j], self.t.to_numpy()[:, j]
        values = values[np.isfinite(values)]
        if len(values) < 2 or not np.ptp(values):
            raise RStyleError("The statistic is missing, or is the same in every resample.")
        usual = min(max(math.ceil(len(values) / 25), 10), 100)
        cells = usual if nclass is None else whole_number("nclass", nclass, 1, 10_000)
        width = np.ptp(values) / cells
        origin = estimate if np.isfinite(estimate) else values.min()  # which is to lie on a break
        low, high = (values.min() - origin) // width - 1, (values.max() - origin) // width + 2
        breaks = origin + width * np.arange(low, high + 0.5)
        left, right = panels(2, ax)
        hist(values, breaks, freq=False, main="Histogram of t", xlab="t*", ax=left)
        style: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1}
        left.axvline(estimate, **style)
        qqnorm(values, main="", xlab="Quantiles of Standard Normal", ylab="t*", ax=right)
        draw_straight(right, values.mean(), values.std(ddof=1), **style)
        return drawn_on([left, right], ax)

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

    @verb_method
    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, conf_method: str = "perc"
    ) -> pd.DataFrame:
        method = choice("conf_method", conf_method, ("perc", "basic", "norm"))
        original = np.atleast_1d(self.t0)
        bias, error = self.t.mean().to_numpy() - original, self.t.std().to_numpy()
        names = self.t.columns
        columns: TidyColumns = {} if is_count(names) else {"term": names.tolist()}
        columns |= {"statistic": original, "bias": bias, "std_error": error}
        level = wanted_level(conf_int or method != "perc", conf_level)
        if level and method == "norm":
            columns |= wald_bounds(
                {"estimate": original - bias, "std_error": error}, level, math.inf
            )
        elif level:
            ends = np.array(
                [_percentile_interval(t[np.isfinite(t)], level) for t in self.t.to_numpy().T]
            )
            ends = ends.T if method == "perc" else 2 * original - ends.T[::-1]
            columns["conf_low"], columns["conf_high"] = ends
        return plain(columns)


def _percentile_interval(replicates: Floats, level: float) -> Floats:
    count, tail = len(replicates), (1 - level) / 2
    if not count:
        return np.full(2, np.nan)
    if (count + 1) * tail <= 1:
        warn(f"{count} resamples are too few for this level: the interval is their whole range.")
    return normal_scale_quantiles(replicates, np.array([tail, 1 - tail]))
