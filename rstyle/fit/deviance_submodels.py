"""Submodels that are compared by their deviances over a dispersion, as lm's and glm's are."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.fit.submodels import Criterion, Submodel, Submodels, Tests, changes, df_changes, tail_p
from rstyle.fit.working_problem import WorkingProblem

_ROUNDING = 1e-28  # a sum of squares that is this share of the response's is zero


class DevianceSubmodels(Submodels):
    fit: WorkingProblem

    def _dispersion(self, models: Sequence[Submodel], criterion: Criterion) -> float:
        return criterion.scale or (models[0].fit or self.fit).dispersion

    def _misfit(self, models: Sequence[Submodel], criterion: Criterion) -> Floats:
        """Minus twice the log-likelihood, less a constant."""
        deviance, n = np.array([model.deviance for model in models]), self.frame.nobs
        with np.errstate(all="ignore"):
            if self.fit.family.name == "gaussian" and not criterion.scale:
                return n * np.log(deviance / n)
            return deviance / self._dispersion(models, criterion)

    def _criteria(self, models: Sequence[Submodel], criterion: Criterion) -> Floats:
        return self._misfit(models, criterion) + criterion.k * np.array([m.rank for m in models])

    def test(self, models: Sequence[Submodel], criterion: Criterion, test: str) -> Tests:
        df, family = df_changes(models), self.fit.family
        if test != "F":
            ratios = changes(models, self._misfit(models, criterion))
            name = "LRT" if self._dispersion(models, criterion) == 1 else "scaled dev."
            return {name: ratios, "Pr(>Chi)": tail_p(ratios, df)}
        if not family.has_dispersion:
            warn(
                f"The F test estimates a dispersion, which the {family.name} family fixes at 1. "
                "Use test='Chisq', or a quasi family."
            )
        rank, deviance = np.array([model[:2] for model in models], dtype=float).T
        residual_df = self.frame.nobs - np.maximum(rank, rank[0])
        df, larger = np.where(df > 0, df, np.nan), np.where(rank > rank[0], deviance, deviance[0])
        with np.errstate(all="ignore"):
            f = changes(models, deviance) / df / (larger / residual_df)
        return {"F value": f, "Pr(>F)": special.fdtrc(df, residual_df, f)}

    def require_steps(self, criterion: Criterion) -> None:
        fit, effects = self.fit, self.fit.solution.effects
        if not fit.family.has_likelihood:
            raise RStyleError(
                f"The {fit.family.name} family has no AIC, so step() has nothing to lower. "
                "Compare its models with drop1(fit, test='F')."
            )
        exact = fit.residual_deviance <= _ROUNDING * (effects @ effects) or not fit.df_residual
        if exact and fit.family.has_dispersion and not criterion.scale:
            raise RStyleError(
                "The model fits perfectly, so its AIC is minus infinity: the response is constant "
                "or exactly determined, or there are too few rows. Start from a smaller model, "
                "and give this one as scope=."
            )
