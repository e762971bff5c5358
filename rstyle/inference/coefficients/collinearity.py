"""Variance inflation factors, and the refusal of fits whose collinearity is exact."""

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.working_problem import WorkingProblem
from rstyle.labelled import matrix, vector
from rstyle.numerics.triangle import reduce_rows


def refuse_aliased(verb: str, fit: Fit, way_out: str = "") -> None:
    if fit.rank < len(fit.estimates):
        aliased = (fit.parameter_names[j] for j in np.isnan(fit.estimates).nonzero()[0])
        raise RStyleError(
            f"{verb}() can't use a fit with aliased coefficients: {listing(aliased)}. "
            f"Take what is redundant out of the formula{way_out}."
        )


@verb
def vif(fit: WorkingProblem) -> pd.Series | pd.DataFrame:
    """How much collinearity inflates each term's variance.

    If a term has several columns, the result is a table of Fox and Monette's generalized factors.

    >>> vif(lm("mpg ~ wt + hp + qsec", data("mtcars")))
          wt       hp     qsec
    2.530443 4.921956 2.873804
    """
    solution, terms = fit.solution, fit.layout.terms
    refuse_aliased("vif", fit)
    if len(terms.members) < 2:
        raise RStyleError("vif() needs a model with at least two terms.")
    if not terms.intercept:
        warn("The model has no intercept, so its variance inflation factors may mislead.")
    # Without the intercept's row, the triangle is that of the centred columns.
    centred = solution.r[int(terms.intercept) :]
    blocks = fit.layout.blocks
    # A term's factor is the determinant of its block of X'X times that of its block of the inverse.
    logs = [
        _log_determinant(centred[:, block.span].T)
        + _log_determinant(solution.r_inverse[block.span])
        for block in blocks
    ]
    factors, df = np.exp(logs), np.array([block.width for block in blocks])
    if (df == 1).all():
        return vector(factors, terms.term_labels)
    values = np.column_stack([factors, df, factors ** (1 / (2 * df))])
    return matrix(values, terms.term_labels, ("GVIF", "Df", "GVIF^(1/(2*Df))"))


def _log_determinant(rows: Floats) -> float:
    """Of the matrix of these rows' inner products."""
    return 2 * np.log(np.abs(reduce_rows(rows.copy()).diagonal())).sum()
