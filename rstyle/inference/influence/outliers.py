"""The Bonferroni test of the largest studentized residuals."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb, verb_method
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.fit.working_problem import WorkingProblem
from rstyle.inference.influence.deletion import Deletion, by_block, counted_only
from rstyle.labelled import frame, vector
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.labelled.unlabelled import has_labels
from rstyle.numerics.significance import two_sided_p
from rstyle.printing.numbers import format_number, signif


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(Printed):
    """The rows that pass the `cutoff` or, unless `signif`, the one that comes nearest."""

    rstudent: pd.Series
    p: pd.Series
    bonf_p: pd.Series
    signif: bool
    cutoff: float

    def lines(self) -> list[str]:
        columns = {
            "rstudent": self.rstudent.to_numpy(),
            "unadjusted p-value": [signif(p, 5) for p in self.p],
            "Bonferroni p": [signif(p, 5) if p <= 1 else math.nan for p in self.bonf_p],
        }
        none = f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}"
        heading = [] if self.signif else [none, "Largest |rstudent|:"]
        return [*heading, *frame(columns, self.p.index).lines()]

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = {
            "statistic": self.rstudent,
            "p_value": self.p,
            "adj_p_value": self.bonf_p.clip(0, 1),
        }
        return plain({"row": self.p.index.tolist(), **{k: v.to_numpy() for k, v in found.items()}})


@verb
def outlierTest(
    fit: WorkingProblem,
    cutoff: float = 0.05,
    n_max: float = 10,
    order: bool = True,
    labels: Any = None,
) -> OutlierTest:
    """The Bonferroni test for outliers, on each row's studentized residual.

    cutoff, n_max: list at most `n_max` rows whose Bonferroni p-value is at most `cutoff`.
    order: list the most extreme first.
    labels: a name for each row that was fitted.

    >>> outlierTest(lm("prestige ~ income + education + type", data("Duncan")))
             rstudent unadjusted p-value Bonferroni p
    minister 3.829396         0.00045443      0.02045
    """
    cutoff, most = number("cutoff", cutoff, 0), number("n_max", n_max, 1)
    rows = fit.frame.in_memory("outlierTest()")
    values = rows.collect(by_block(fit, Deletion.rstudent))
    names = rows.rows.labels
    if labels is not None:
        names = pd.Index(labels.reindex(names) if has_labels(labels) else np.ravel(labels))
        if len(names) != len(rows) or names.hasnans:
            raise RStyleError(f"labels= must name each of the {len(rows)} rows that were fitted.")
    tested = np.arange(len(rows))[rows.counted]
    tested = tested[~np.isnan(values[tested])]
    if not len(tested):
        raise RStyleError("outlierTest() needs at least two residual degrees of freedom.")
    uses_t = isinstance(fit, AdditiveErrors) or "theta" in fit.nuisance  # as car does
    df = fit.df_residual - 1 if uses_t else math.inf
    sizes, count = -np.abs(values[tested]), len(tested)
    if order and most < count:  # only the most extreme need a p-value
        tested = tested[sizes <= np.partition(sizes, int(most))[int(most)]]
    ranked = tested[np.argsort(-np.abs(values[tested]), kind="stable")]
    listed = ranked if order else tested
    listed = listed[count * two_sided_p(values[listed], df) <= cutoff][: int(min(most, count))]
    shown = listed if len(listed) else ranked[:1]
    p, names = two_sided_p(values[shown], df), names[shown].rename(None)
    t, unadjusted, bonferroni = (vector(each, names) for each in (values[shown], p, count * p))
    return OutlierTest(t, unadjusted, bonferroni, bool(len(listed)), cutoff)


def outlier_measures(verb: str, fit: WorkingProblem) -> Floats:
    """Rows of studentized residuals, leverages and Cook's distances. NaN at a weight of 0."""
    frame = fit.frame.in_memory(f"{verb}()")
    if not fit.rank or not fit.dispersion > 0 or fit.df_residual < 2:
        raise RStyleError(
            f"{verb}() needs a fit that has coefficients, two residual degrees of freedom, and "
            "does not fit every row exactly."
        )

    measures = by_block(
        fit, lambda rows: np.array([rows.rstudent(), rows.hat, rows.cooks_distance()]).T
    )
    return counted_only(frame, frame.collect(measures).T)
