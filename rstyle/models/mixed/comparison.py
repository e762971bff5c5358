"""Mixed models compared by their likelihoods. Those fitted by REML are first fitted again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.fit.capabilities import Likelihood
from rstyle.fit.submodels import tail_p
from rstyle.inference.comparison.comparable import (
    falls,
    require_same_response,
    require_same_restriction,
    require_same_rows,
)
from rstyle.inference.comparison.criteria import fit_names, logLik
from rstyle.labelled import anova_table
from rstyle.rlang.syntax.deparse import deparse

if TYPE_CHECKING:
    from rstyle.models.mixed.fit import MixedFit


def likelihood_ratios(given: Sequence[Any], fits: Sequence[Likelihood]) -> pd.DataFrame:
    """lme4's table of `fits`, from the smallest up. They go by the names of those `given`."""
    require_same_rows("anova", fits)
    families = [getattr(fit, "family", None) for fit in fits]
    if len({each and (each.name, each.link) for each in families}) > 1:
        raise RStyleError("anova() compares a mixed model only with fits of its family and link.")
    require_same_response("anova", fits)
    require_same_restriction("anova", fits)
    names = fit_names(given)
    found = [logLik(fit) for fit in fits]
    order = sorted(range(len(fits)), key=lambda i: found[i].df)
    sizes, deviances = np.array([(found[i].df, -2 * found[i]) for i in order]).T
    ratios, df = np.maximum(falls(deviances), 0), np.diff(sizes, prepend=np.nan)
    columns = {
        "npar": sizes,
        "AIC": deviances + 2 * sizes,
        "BIC": deviances + np.log(found[0].nobs) * sizes,
        "logLik": -deviances / 2,
        "-2*log(L)": deviances,
        "Chisq": ratios,
        "Df": df,
        "Pr(>Chisq)": tail_p(ratios, df),
    }
    shown = {name.title(): fits[0].call.shown.get(name) for name in ("data", "subset")}
    heading = [
        *(f"{label}: {deparse(node)}" for label, node in shown.items() if node),
        "Models:",
        *(f"{names[i]}: {deparse(fits[i].call.formula.tree)}" for i in order),
    ]
    return anova_table(columns, [names[i] for i in order], heading)


def sequential_table(fit: "MixedFit") -> pd.DataFrame:
    """lme4's table of one fit: each term after those before it, with no p-values."""
    kept, labels = fit.covariance.kept, fit.layout.terms.term_labels
    squares = np.linalg.solve(fit.covariance.root, fit.estimates[kept]) ** 2 * fit.dispersion
    sums, sizes = (
        np.bincount(fit.parameter_terms[kept], each, len(labels) + 1)[1:]
        for each in (squares, None)
    )
    rows = [label for label, size in zip(labels, sizes, strict=True) if size]
    sums, sizes = sums[sizes > 0], sizes[sizes > 0]
    columns = {"npar": sizes, "Sum Sq": sums, "Mean Sq": sums / sizes}
    columns["F value"] = sums / sizes / fit.dispersion
    return anova_table(columns, rows, ["Analysis of Variance Table"])
