"""Comparing several fits: whether they can be, and the tests between them."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.core.verbs import require
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import REML_IS_OF_ONE_DESIGN, HasLikelihood, Likelihood
from rstyle.numerics.significance import chisq_p, f_p


def require_same_rows(verb: str, fits: Sequence[Fit], capability: Any = Likelihood) -> None:
    first = fits[0]
    for fit in fits:
        if not isinstance(fit, Fit):
            raise RStyleError(
                f"{verb}() compares fits, not a {type(fit).__name__}. Name any other argument."
            )
        require(verb, fit, capability)
    for other in fits[1:]:
        if first.frame.nobs != other.frame.nobs or not first.frame.has_rows_of(other.frame):
            gaps = [set(fit.frame.incomplete_in) for fit in (first, other)]
            culprits = sorted(gaps[0] ^ gaps[1])
            cause = f", because {listing(culprits)} has missing values" if culprits else ""
            raise RStyleError(
                f"{verb}() can't compare models fitted to different rows ({first.frame.nobs} and "
                f"{other.frame.nobs} of them){cause}. Fit each to the same complete rows, as "
                "data.dropna(subset=[...]) gives."
            )


def require_same_restriction(verb: str, fits: Sequence[HasLikelihood]) -> None:
    """All by maximum likelihood; or all by REML, with the same fixed effects, coded alike."""
    if not any(fit.is_restricted for fit in fits):
        return
    if not all(fit.is_restricted for fit in fits):
        raise RStyleError(
            f"{verb}() can't compare a REML likelihood with a full one. Fit each by maximum "
            "likelihood."
        )
    if not all(_have_same_columns(fits[0], other) for other in fits[1:]):
        raise RStyleError(f"{verb}(): {REML_IS_OF_ONE_DESIGN} Fit each by maximum likelihood.")


def _have_same_columns(first: HasLikelihood, second: HasLikelihood) -> bool:
    """In any order. Names are not enough, since contrasts and units also change the criterion."""

    def squares(fit: HasLikelihood) -> dict[frozenset[str], float]:
        sums, keys = fit.frame.total(lambda b: (b.x() ** 2).sum(axis=0)), fit.parameter_keys
        return {keys[j]: sums[j] for j in fit.covariance.kept}

    mine, theirs = squares(first), squares(second)
    return mine.keys() == theirs.keys() and all(math.isclose(mine[k], theirs[k]) for k in mine)


def require_same_outcome(verb: str, fits: Sequence[Likelihood]) -> None:
    """The same rows, with the same response and weights, in the same family."""
    require_same_rows(verb, fits)
    first = fits[0]
    for other in fits[1:]:
        if first.likelihood_name != other.likelihood_name:
            raise RStyleError(
                f"{verb}() compares fits of one kind, family and link. AIC() compares others, "
                "but only if they have the same rows and response, on the same scale."
            )
    require_same_response(verb, fits)
    require_same_restriction(verb, fits)


def require_same_response(verb: str, fits: Sequence[Fit]) -> None:
    first = fits[0]
    for other in fits[1:]:
        if not first.frame.has_outcome_of(other.frame):
            responses = [fit.layout.terms.variable_labels[0] for fit in (first, other)]
            raise RStyleError(
                f"{verb}() can't compare these models: their responses, {' and '.join(responses)}, "
                "or their weights have different values. Fit each to the same rows and response."
            )


def falls(values: Floats) -> Floats:
    """How far each value lies below the one before it. A gap of mere rounding is 0."""
    gaps = -np.diff(values)
    return np.append(np.nan, np.where(np.abs(gaps) < 1e-14 * np.abs(values[1:]), 0.0, gaps))


def model_list(fits: Sequence[Fit], name: Callable[[Any], str] | None = None) -> str:
    width = len(str(len(fits)))
    formulas = [name(fit) if name else repr(fit.layout.terms.formula) for fit in fits]
    return "\n".join(f"Model {i:{width}}: {text}" for i, text in enumerate(formulas, 1))


def deviance_tests(
    test: str,
    df: Floats,
    deviance: Floats,
    gains: Floats,
    dispersion: float,
    dispersion_df: float,
    nobs: int,
) -> dict[str, Any]:
    """The columns that test each model of a sequence against the one before it."""
    if test == "Cp":
        return {"Cp": deviance + 2 * dispersion * (nobs - df)}
    steps = np.abs(falls(df))
    with np.errstate(all="ignore"):
        chisq = gains * np.sign(falls(df)) / dispersion
        chisq[(steps == 0) | (chisq < 0)] = np.nan
        if test == "F":
            return {"F": chisq / steps, "Pr(>F)": f_p(chisq / steps, steps, dispersion_df)}
    return {"Pr(>Chi)": chisq_p(chisq, steps)}
