"""Whether several fits can be compared."""

from collections.abc import Sequence

from rstyle.core.errors import RStyleError, listing
from rstyle.model.model import Model


def require_same_rows(verb: str, fits: Sequence[Model]) -> None:
    first = fits[0]
    for fit in fits:
        if not isinstance(fit, Model):
            raise RStyleError(
                f"{verb}() compares fits, not a {type(fit).__name__}. Name any other argument."
            )
        fit.inference_for(verb)
    for other in fits[1:]:
        if first.frame.nobs != other.frame.nobs or not first.frame.has_rows_of(other.frame):
            gaps = [set(fit.frame.rows.incomplete_in) for fit in (first, other)]
            culprits = sorted(gaps[0] ^ gaps[1])
            cause = f", because {listing(culprits)} has missing values" if culprits else ""
            raise RStyleError(
                f"{verb}() can't compare models fitted to different rows ({first.frame.nobs} and "
                f"{other.frame.nobs} of them){cause}. Fit each to the same complete rows, as "
                "data.dropna(subset=[...]) gives."
            )


def require_same_outcome(verb: str, fits: Sequence[Model]) -> None:
    """The same rows, with the same response and weights, in the same family."""
    require_same_rows(verb, fits)
    first = fits[0]
    for other in fits[1:]:
        responses = [fit.layout.terms.variable_labels[0] for fit in (first, other)]
        if (first.is_linear, first.family.name) != (other.is_linear, other.family.name):
            raise RStyleError(
                f"{verb}() compares fits of one kind and family. Use AIC() for others."
            )
        if not first.frame.has_outcome_of(other.frame):
            raise RStyleError(
                f"{verb}() can't compare these models: their responses, {' and '.join(responses)}, "
                "or their weights have different values. Fit each to the same rows and response."
            )
