"""Variance inflation factors, and the refusal of fits whose collinearity is exact."""

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance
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
def vif(fit: HasCovariance) -> pd.Series | pd.DataFrame:
    """Variance inflation factors: how much collinearity inflates each term's variance.

    If a term has several columns, the result is a table of Fox and Monette's generalized factors.

    >>> vif(lm("mpg ~ wt + hp + qsec", data("mtcars")))
          wt       hp     qsec
    2.530443 4.921956 2.873804
    """
    terms, assign = fit.layout.terms, fit.parameter_terms
    refuse_aliased("vif", fit)
    if len(terms.members) < 2:
        raise RStyleError("vif() needs a model with at least two terms.")
    if not terms.intercept:
        warn("The model has no intercept, so its variance inflation factors may mislead.")
    # The bread is the covariance before a dispersion, which a saturated fit lacks.
    root = fit.bread_root if isinstance(fit, WorkingProblem) else fit.covariance.factor
    triangle = linalg.rq(root[assign > 0], mode="economic")[0]
    precision_root = linalg.solve_triangular(triangle, np.eye(len(triangle))).T
    # A term's factor is the determinant of its block of the slopes' covariance, times that of its
    # block of the inverse.
    blocks = [assign[assign > 0] == term for term in range(1, len(terms.members) + 1)]
    logs = [_log_determinant(triangle[b]) + _log_determinant(precision_root[b]) for b in blocks]
    factors, df = np.exp(logs), np.sum(blocks, axis=1)
    if (df == 1).all():
        return vector(factors, terms.term_labels)
    values = np.column_stack([factors, df, factors ** (1 / (2 * df))])
    return matrix(values, terms.term_labels, ("GVIF", "Df", "GVIF^(1/(2*Df))"))


def _log_determinant(rows: Floats) -> float:
    """Of the matrix of these rows' inner products."""
    return 2 * np.log(np.abs(reduce_rows(rows.copy()).diagonal())).sum()
