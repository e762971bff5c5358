"""Tests of nested fits at one quantile, and of equal slopes across quantiles."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.fit.base import Fit
from rstyle.inference.comparison.comparable import (
    model_list,
    require_same_response,
    require_same_rows,
)
from rstyle.labelled import anova_table, numbered
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import f_p
from rstyle.printing.numbers import as_character

if TYPE_CHECKING:
    from rstyle.models.quantile.fit import QuantileFit

Parts = Sequence["QuantileFit"]


def compare(
    fit: Any,
    *others: Any,
    test: str = "Wald",
    joint: bool = True,
    score: str = "tau",
    se: str = "nid",
) -> pd.DataFrame:
    fits = [fit, *others]
    require_same_rows("anova", fits, Fit)
    if any(each.call.function is not fit.call.function for each in others):
        raise RStyleError("anova() compares a fit from rq() only with others from rq().")
    require_same_response("anova", fits)
    test, se = choice("test", test, ("Wald", "rank")), choice("se", se, ("nid", "ker", "iid"))
    choice("score", score, ("tau",))
    parts = [part for each in fits for part in each.parts]
    if len(parts) == 1:
        raise RStyleError(
            "anova() of rq() needs nested fits at one tau, or one formula at several. "
            "To test each term of one fit, use Anova()."
        )
    if not all(np.allclose(part.programme.y, parts[0].programme.y, 1e-12, 0) for part in parts):
        raise RStyleError("anova() can't compare fits from rq() that have different offsets.")
    taus = {part.tau for part in parts}
    if len(taus) == 1:
        if not joint:
            raise RStyleError("joint= is for a test across several values of tau.")
        return _nested(sorted(parts, key=lambda part: -part.rank), test, se)
    is_alike = all(np.array_equal(part.programme.x, parts[0].programme.x) for part in parts)
    if len(taus) < len(parts) or not is_alike:
        raise RStyleError("anova() needs fits that differ in their terms or in tau, not in both.")
    if test == "rank":
        raise RStyleError('test="rank" is for nested fits at one tau.')
    return _equal_slopes(parts, joint, se)


def joint_covariance(parts: Parts, se: str) -> Covariance:
    """The scores of the quantiles covary as a Brownian bridge does."""
    taus = np.array([part.tau for part in parts])
    bridge = np.linalg.cholesky(np.minimum.outer(taus, taus) - np.outer(taus, taus))
    bridge /= np.sqrt(taus * (1 - taus))[:, None]
    rows = [
        np.kron(row, part.asymptotic(se).factor) for row, part in zip(bridge, parts, strict=True)
    ]
    kept = np.concatenate([part.kept + i * len(part.estimates) for i, part in enumerate(parts)])
    return Covariance(kept, np.vstack(rows), parts[0].df_residual)


def _nested(parts: Parts, test: str, se: str) -> pd.DataFrame:
    """Each is tested against the largest, along the directions that it lacks."""
    largest, *smaller = parts
    q, tau, chisq = largest.programme.q, largest.tau, []
    covariance = largest.asymptotic(se) if test == "Wald" else None
    for part in smaller:
        directions, cosines, _ = np.linalg.svd(q @ part.programme.q.T)
        if part.rank == largest.rank or cosines.min() < 1 - 1e-8:
            raise RStyleError("anova() needs nested fits: each a special case of the largest.")
        lacking = directions[:, part.rank :].T
        if covariance:
            combinations = lacking @ largest.programme.r
            chisq.append(_wald(covariance, combinations, largest.estimates[largest.kept]))
        else:
            scores = lacking @ (q @ part.programme.duals(part.vertex))
            chisq.append(float(scores @ scores) / (tau * (1 - tau)))
    df = np.array([largest.rank - part.rank for part in smaller])
    rows = numbered(len(df))
    return _table(model_list(parts), rows, chisq, df, largest.df_residual)


def _equal_slopes(parts: Parts, joint: bool, se: str) -> pd.DataFrame:
    """Koenker and Bassett (1982)."""
    first = parts[0]
    is_slope = first.is_slope[first.kept]
    if not is_slope.any():
        raise RStyleError("anova() tests whether the slopes differ by tau, but there are none.")
    covariance, steps = joint_covariance(parts, se), np.diff(np.eye(len(parts)), axis=0)
    estimates = np.concatenate([part.estimates[part.kept] for part in parts])
    slopes = np.eye(first.rank)[is_slope]
    tested = [slopes] if joint else slopes[:, None]
    chisq = [_wald(covariance, np.kron(steps, each), estimates) for each in tested]
    df = np.array([len(steps) * len(each) for each in tested])
    kind = "Joint Test of Equality of" if joint else "Tests of Equality of Distinct"
    taus = " ".join(as_character(part.tau) for part in parts)
    heading = f"Model: {first.layout.terms.formula!r}\n{kind} Slopes: tau in {{  {taus}  }}\n"
    rows = numbered(1) if joint else np.compress(is_slope, first.kept_names).tolist()
    return _table(heading, rows, chisq, df, first.frame.nobs * len(parts) - df[0])


def _wald(covariance: Covariance, combinations: Floats, estimates: Floats) -> float:
    shares = covariance.wald_shares(combinations, combinations @ estimates)
    return np.nan if shares is None else float(shares.sum())


def _table(heading: str, rows: Any, chisq: list[float], df: Any, residual_df: int) -> pd.DataFrame:
    f = chisq / df
    columns = {"Df": df, "Resid Df": np.full(len(df), residual_df), "F value": f}
    columns["Pr(>F)"] = f_p(f, df, residual_df)
    return anova_table(columns, rows, ["Quantile Regression Analysis of Deviance Table\n", heading])
