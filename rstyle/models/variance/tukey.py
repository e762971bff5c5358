"""Tukey's honest significant differences."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, positions_among, public
from rstyle.core.errors import RStyleError
from rstyle.core.settings import current
from rstyle.core.verbs import verb_method
from rstyle.fit.call import Call
from rstyle.graphics.canvas import INK, drawn_on, panels
from rstyle.graphics.colours import colours
from rstyle.graphics.look import TITLES, finish, name_ticks, read_look
from rstyle.labelled import matrix
from rstyle.labelled.cells import labels
from rstyle.labelled.tidy import plain
from rstyle.models.linear.sections import Sections
from rstyle.models.variance.cells import Cells, cells_of, estimated_terms, experiment
from rstyle.printing.matrices import numeric_matrix
from rstyle.printing.numbers import format_number
from rstyle.printing.vectors import named_list
from rstyle.rlang.library.studentized_range import ptukey, qtukey
from rstyle.rlang.syntax.deparse import deparse

MAX_MEANS = 2000  # which make two million pairs


@public
def TukeyHSD(
    x: Any, which: Any = None, ordered: bool = False, conf_level: float = 0.95
) -> "Comparisons":
    """Tukey's honest significant differences between the means of an `aov`, with joint intervals.

    which: the terms, by name or by position from 1. The default is all.
    ordered: sort the levels by their means, so that every difference is positive.

    >>> TukeyHSD(aov("breaks ~ wool + tension", data("warpbreaks"))).tension.round(3)
           diff     lwr    upr p adj
    M-L -10.000 -19.353 -0.647 0.034
    H-L -14.722 -24.076 -5.369 0.001
    H-M  -4.722 -14.076  4.631 0.447
    """
    fit, level = experiment("TukeyHSD", x), confidence_level(conf_level, "conf_level")
    if not fit.df_residual:
        raise RStyleError("TukeyHSD() needs residual degrees of freedom, and the fit has none.")
    terms = list(estimated_terms(fit).items())
    chosen = [terms[k] for k in positions_among("which", which, [name for name, _ in terms])]
    tables = [
        (name, _pairs(cells_of(fit, term, True), fit.dispersion, fit.df_residual, ordered, level))
        for name, term in chosen
    ]
    return Comparisons(tables, fit.call, ordered, level)


def _pairs(cells: Cells, variance: float, df: int, ordered: bool, level: float) -> pd.DataFrame:
    """Kramer's form, which allows groups of unequal size."""
    count, names = len(cells.values), cells.names
    if count > MAX_MEANS:
        raise RStyleError(
            f"{':'.join(cells.factors)} has {count:,} means, past the limit of {MAX_MEANS:,} that "
            "TukeyHSD() compares. Choose other terms with which=."
        )
    order = cells.values.argsort(kind="stable") if ordered else np.arange(count)
    earlier, later = order[np.array(np.triu_indices(count, 1))]
    differences = cells.values[later] - cells.values[earlier]
    with np.errstate(all="ignore"):
        errors = np.sqrt(variance / 2 * (1 / cells.sizes[earlier] + 1 / cells.sizes[later]))
        p = ptukey(np.abs(differences) / errors, count, df, lower_tail=False)
        margins = qtukey(level, count, df) * errors
    shifts = cells.values - cells.observed
    bias = np.abs(shifts[later] - shifts[earlier])
    if variance and (bias > errors + 1e-8 * np.abs(differences)).any():
        raise RStyleError(
            f"The design is too unbalanced for TukeyHSD(): {':'.join(cells.factors)} is partly "
            "confounded with an earlier term, which would bias its differences. Leave it out "
            "with which=, and compare its levels with pairs(emmeans(...))."
        )
    values = np.array([differences, differences - margins, differences + margins, p]).T
    rows = [f"{names[i]}-{names[j]}" for i, j in zip(later.tolist(), earlier.tolist(), strict=True)]
    return matrix(values, rows, ("diff", "lwr", "upr", "p adj"))


class Comparisons(Sections):
    """A table for each term, as `x.tension` or `x["wool:tension"]`."""

    def __init__(
        self, tables: Sequence[tuple[str, pd.DataFrame]], call: Call, ordered: bool, level: float
    ) -> None:
        super().__init__(tables, _listed)
        self._call, self._ordered = call, ordered
        self._title = f"{format_number(100 * level)}% family-wise confidence level"

    def lines(self) -> list[str]:
        return [
            "  Tukey multiple comparisons of means",
            f"    {self._title}",
            *["    factor levels have been ordered"] * self._ordered,
            *("", f"Fit: {deparse(self._call.tree)}", ""),
            *super().lines(),
        ]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        joined = pd.concat(list(self))
        names = "estimate", "conf_low", "conf_high", "adj_p_value"
        return plain(
            {
                "term": np.repeat(self.keys(), [len(table) for table in self]),
                "contrast": joined.index.tolist(),
                "null_value": 0.0,
                **dict(zip(names, joined.to_numpy().T, strict=True)),
            }
        )

    @verb_method
    def plot(self, *, ax: Any = None, **graphics: Any) -> Any:
        """The intervals, with a panel for each term."""
        allowed, drawn = (*TITLES, "xlim", "col"), []
        looks = [
            read_look(
                "plot",
                graphics,
                allowed,
                main=self._title,
                xlab=f"Differences in mean levels of {name}",
            )
            for name in self.keys()
        ]
        for table, look, panel in zip(self, looks, panels(len(self), ax), strict=True):
            heights, (centre, low, high, _) = (
                -np.arange(len(table), dtype=float),
                table.to_numpy().T,
            )
            ink: Any = np.resize(colours(graphics.get("col", INK), "col"), (len(table), 4)).tolist()
            panel.axvline(0, color=INK, linewidth=0.7, linestyle="--")
            panel.hlines(heights, low, high, colors=ink, linewidth=1.2)
            for ends, marker in ((low, "|"), (centre, "."), (high, "|")):
                panel.scatter(ends, heights, 50, ink, marker=marker, linewidth=1.2)
            panel.set_ylim(0.5 - len(table), 0.5)
            name_ticks(panel, "y", heights, labels(table.index))
            drawn.append(finish(panel, look))
        return drawn_on(drawn, ax)


def _listed(tables: Sequence[tuple[str, pd.DataFrame]]) -> list[str]:
    lines = []
    for name, table in tables:
        values = table.to_numpy(copy=True)
        values[:, -1] = values[:, -1].round(current().digits)
        body = numeric_matrix(values, labels(table.index), labels(table.columns))
        lines += named_list([(name, body)])
    return lines
