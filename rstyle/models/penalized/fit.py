"""The fit at one penalty."""

from typing import Any

import numpy as np

from rstyle.core.arguments import significant_digits
from rstyle.core.arrays import Floats
from rstyle.core.verbs import require, verb_method
from rstyle.design.block import Predictor
from rstyle.fit.base import component
from rstyle.fit.capabilities import HasCovariance
from rstyle.fit.shrunken import ShrunkenFit
from rstyle.models.penalized.elastic_net.problem import null_intercept
from rstyle.models.penalized.printout import PenalizedSummary, Tuning, penalty_line
from rstyle.models.penalized.training import Training, read_frame
from rstyle.printing.models import model_digits


class PenalizedFit(ShrunkenFit):
    reported = ("response", "family", "link", "nobs", "lambda", "dev_ratio", "logLik", "AIC")
    noun = "A penalized fit"
    cause = "the penalty"

    lambda_: float
    alpha: float
    tuning: Tuning | None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), "alpha", "lambda_", "null_deviance"]

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        found = self.summary()
        names = "lambda_", "alpha", "nonzero", "dev_ratio", "null_deviance", "deviance"
        return {name.rstrip("_"): getattr(found, name) for name in names}

    def lines(self) -> list[str]:
        penalty = penalty_line(self.alpha, self.lambda_, self.tuning, model_digits())
        return [*super().lines(), penalty, ""]

    @component
    def rank(self) -> int:
        """The number of coefficients that are not zero."""
        return int(np.count_nonzero(self.estimates))

    @verb_method
    def summary(
        self,
        correlation: bool = False,
        *,
        vcov: Any = None,
        dispersion: float | None = None,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> PenalizedSummary:
        """The penalty, the coefficients and the deviance explained, with no tests."""
        if correlation or vcov is not None or dispersion is not None or signif_stars:
            require("With any argument but digits=, summary", self, HasCovariance)
        return PenalizedSummary(
            call=self.call,
            family=self.family.name,
            alpha=self.alpha,
            lambda_=self.lambda_,
            tuning=self.tuning,
            null_deviance=self.null_deviance,
            deviance=self.residual_deviance,
            nobs=self.frame.nobs,
            _estimates=self.coefficients,
            _has_intercept=self.layout.terms.intercept,
            _omitted=self.frame.omitted,
            _digits=significant_digits(digits),
        )


def penalized_fit(
    training: Training, lam: float, beta: Floats, tuning: Tuning | None
) -> PenalizedFit:
    """`beta` starts with an intercept, even where the model has none."""
    family, settings = training.penalty.family, training.settings
    frame = read_frame(training.call) if training.from_matrix else training.frame
    beta = beta[not frame.design.terms.intercept :]
    null = np.zeros_like(beta)
    null[0] = null_intercept(training.observed, settings)

    def deviance_at(coefficients: Floats) -> float:
        eta = Predictor(coefficients)
        return frame.total(lambda block: family.deviance(block, family.linkinv(eta(block))))

    return PenalizedFit(
        call=training.call,
        frame=frame,
        family=family,
        estimates=beta,
        residual_deviance=deviance_at(beta),
        null_deviance=deviance_at(null),
        lambda_=float(lam),
        alpha=settings.alpha,
        tuning=tuning,
    )
