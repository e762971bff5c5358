"""Generalized linear models on the same rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit.deviance_submodels import DevianceSubmodels
from rstyle.fit.submodels import Criterion, Submodel, Tests, df_changes, tail_p
from rstyle.fit.working_problem import WorkingProblem
from rstyle.models.generalized.irls import working_response
from rstyle.numerics.least_squares import solve


class GeneralizedSubmodels(DevianceSubmodels):
    tests = ("Chisq", "LRT", "F", "Rao")

    def aic(self, model: Submodel, criterion: Criterion) -> float:
        # R counts a dispersion among the parameters here, but not the negative binomial's theta.
        penalty = 2 * self.fit.family.counts_dispersion + criterion.k * model.rank
        return -2 * model.fit.log_likelihood() + penalty

    def table(self, models: Sequence[Submodel], criterion: Criterion, own_aic: float) -> Tests:
        columns = {"Df": df_changes(models), "Deviance": np.array([m.deviance for m in models])}
        if not math.isnan(own_aic):
            with np.errstate(invalid="ignore"):
                columns["AIC"] = (aic := self._criteria(models, criterion)) - aic[0] + own_aic
        return columns

    def test(self, models: Sequence[Submodel], criterion: Criterion, test: str) -> Tests:
        if test != "Rao":
            return super().test(models, criterion, test)
        dispersion = self._dispersion(models, criterion)
        pairs = (sorted((models[0], other), key=lambda model: model.rank) for other in models[1:])
        scores = [score_statistic(a.fit, b.fit.frame) if a.rank < b.rank else 0 for a, b in pairs]
        with np.errstate(all="ignore"):
            scaled = np.array([np.nan, *scores]) / dispersion
        name = "Rao score" if dispersion == 1 else "scaled Rao sc."
        return {name: scaled, "Pr(>Chi)": tail_p(scaled, df_changes(models))}


def score_statistic(smaller: WorkingProblem, larger: ModelFrame) -> float:
    """Rao's statistic, before dividing by the dispersion: what the larger design explains of the
    smaller model's working residuals."""
    if not math.isfinite(smaller.residual_deviance):
        return math.nan

    def working(block: Block) -> Any:
        residuals = working_response(smaller.family, smaller.eta, block)[0] - smaller.eta(block)
        return np.column_stack([residuals, block.or_ones(smaller.working_weights(block))])

    with np.errstate(all="ignore"):
        residuals, weights = smaller.frame.in_memory("Rao's test").collect(working).T
    triangle = larger.triangle(
        lambda b: (residuals[b.rows] + (0 if b.offset is None else b.offset), weights[b.rows])
    )
    intercept = larger.design.terms.intercept
    effects = solve(triangle, 1e-11, intercept).effects[int(intercept) :]
    return float(effects @ effects)
