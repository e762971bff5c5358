"""Residuals of every type."""

from typing import Any

from rstyle.core.arguments import choice
from rstyle.core.verbs import verb
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.prediction.terms import term_contributions


@verb
def resid(fit: LinearPredictor, type: str | None = None) -> Any:
    """Residuals: "working", "response", "deviance", "pearson" or "partial".

    The default is y - fitted for a linear model, and deviance residuals for a glm.

    >>> resid(lm("dist ~ speed", data("cars"))).head(3)
            1         2         3
     3.849460 11.849460 -5.947766
    """
    by_type = {
        "working": fit.working_residuals,
        "response": fit.response_residuals,
        "deviance": fit.deviance_residuals,
        "pearson": fit.pearson_residuals,
    }
    chosen = choice("type", fit.residual_type if type is None else type, (*by_type, "partial"))
    if chosen != "partial":
        return fit.frame.per_row(by_type[chosen])
    contributions = term_contributions(fit)
    return fit.frame.per_row(
        lambda block: contributions.of(block) + fit.working_residuals(block)[:, None],
        contributions.labels,
    )


residuals = resid

__all__ = ["residuals"]
