"""The four tests of a multivariate linear hypothesis, and their F approximations."""

import math
from typing import Any

import numpy as np
from scipy.linalg import lapack

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.numerics.significance import f_p

TESTS = ("Pillai", "Wilks", "Hotelling-Lawley", "Roy")


def inverse(triangle: Floats) -> Floats:
    """For small matrices, a triangular solve would spend longer starting BLAS's threads."""
    return lapack.dtrtri(triangle)[0]


def relative_roots(hypothesis: Floats, error: Floats) -> Floats:
    """The eigenvalues of H / E, from a root of H and the triangle of E."""
    return np.linalg.svd(hypothesis @ inverse(error), compute_uv=False) ** 2


def require_full_rank(error: Floats, df: int, sizes: Floats, tol: float) -> None:
    """`sizes` are the norms of the responses, beside which a residual may be mere rounding."""
    count = error.shape[1]
    if df < count:
        raise RStyleError(
            f"A test of {count} responses needs at least {count} residual degrees of freedom, and "
            f"there are {df}. Use fewer responses or fewer terms."
        )
    left = np.abs(error.diagonal())
    if (redundant := left <= np.maximum(tol * np.hypot.reduce(error), 1e-13 * sizes)).any():
        raise RStyleError(
            f"The residuals have less than full rank: response {redundant.argmax() + 1} is fitted "
            "exactly by the terms and the responses before it. Leave it out."
        )


def tested_columns(
    test: Any, hypotheses: list[tuple[Floats, int] | None], responses: int, df: int
) -> dict[str, Any]:
    """A row for each hypothesis, given as its roots and degrees of freedom; a blank for None."""
    test = choice("test", test, TESTS)
    rows = [_tested(test, *each, responses, df) if each else (math.nan,) * 4 for each in hypotheses]
    value, f, numerator, denominator = np.array(rows).T
    return {
        test: value,
        "approx F": f,
        "num Df": numerator,
        "den Df": denominator,
        "Pr(>F)": [f_p(*row[1:]) for row in rows],
    }


def _tested(test: str, roots: Floats, q: int, p: int, df: int) -> tuple[float, ...]:
    """The statistic, F, and its two degrees of freedom, for q constraints on p responses."""
    value: Any
    odds: Any
    denominator: float
    s, larger = min(p, q), max(p, q)
    if test == "Pillai":
        value = (roots / (1 + roots)).sum()
        rest = (1 / (1 + roots[:s])).sum()  # s less the statistic, without the cancellation
        odds, numerator, denominator = value / rest, s * larger, s * (df - p + s)
    elif test == "Wilks":  # Rao's approximation
        log = np.log1p(roots).sum()
        power = math.sqrt((p * p * q * q - 4) / (p * p + q * q - 5)) if p * p + q * q > 5 else 1
        value, odds, numerator = math.exp(-log), math.expm1(log / power), p * q
        denominator = (df - (p - q + 1) / 2) * power - p * q / 2 + 1
    elif test == "Roy":  # an upper bound on F
        value = odds = roots.max()
        numerator, denominator = larger, df - larger + q
    else:
        value = roots.sum()
        odds, numerator, denominator = value / s, s * larger, s * (df - p - 1) + 2
    return value, odds * denominator / numerator, numerator, denominator
