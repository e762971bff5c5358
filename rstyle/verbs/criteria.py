"""The criteria and tests by which `drop1`, `add1` and `step` compare models."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from rstyle.core.arguments import number
from rstyle.core.arrays import Floats
from rstyle.model.model import Model
from rstyle.model.submodels import score_statistic
from rstyle.numerics.significance import chisq_p
from rstyle.verbs.likelihood import logLik
from rstyle.verbs.neighbours import Measure


class Criterion(NamedTuple):
    """A penalty of `k` a coefficient, and a known dispersion or else 0."""

    scale: float
    k: float

    @classmethod
    def read(cls, scale: Any, k: Any) -> "Criterion":
        return cls(number("scale", scale, 0, 1e300), number("k", k, 0, 1e300))

    def name(self, fit: Model) -> str:
        return "Cp" if fit.is_linear and self.scale else "AIC"

    def of(self, measure: Measure, nobs: int) -> float:
        """What `extractAIC` gives."""
        fit, penalty = measure.fit, self.k * measure.rank
        if fit is None and self.scale:
            return measure.deviance / self.scale - nobs + penalty
        if fit is None:
            return float(_profiled(measure.deviance, nobs)) + penalty
        # R counts a dispersion among the parameters here, but not the negative binomial's theta.
        return -2 * logLik(fit) + 2 * fit.family.has_dispersion + penalty


def _profiled(rss: Any, nobs: int) -> Any:
    """Minus twice the normal log-likelihood, less a constant."""
    with np.errstate(divide="ignore"):
        return nobs * np.log(rss / nobs)


def measure_of(fit: Model) -> Measure:
    return Measure(fit.rank, fit.method.deviance, None if fit.is_linear else fit)


class Comparison:
    """A model, which comes first, beside others that differ from it by one term."""

    def __init__(self, measures: Sequence[Measure], nobs: int, criterion: Criterion) -> None:
        self.measures, self.nobs, self.criterion = measures, nobs, criterion
        self.glm = measures[0].fit
        self.rank = np.array([measure.rank for measure in measures], dtype=float)
        self.deviance = np.array([measure.deviance for measure in measures])
        self.df = self._change(self.rank)
        self.dispersion = criterion.scale
        if not criterion.scale and self.glm is not None:
            self.dispersion = self.glm.inference_for("drop1").dispersion

    def _change(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore"):
            change = np.where(self.rank == self.rank[0], 0.0, np.abs(values - values[0]))
        change[0] = np.nan
        return change

    def _misfit(self) -> Floats:
        """Minus twice the log-likelihood, less a constant."""
        if not self.criterion.scale and (self.glm is None or self.glm.family.name == "gaussian"):
            return _profiled(self.deviance, self.nobs)
        return self.deviance / self.dispersion

    def columns(self, own_aic: float) -> dict[str, Floats]:
        """The table without a test, whose last column is the criterion."""
        aic = self._misfit() + self.criterion.k * self.rank
        if self.glm is not None:
            with np.errstate(invalid="ignore"):
                return {"Df": self.df, "Deviance": self.deviance, "AIC": aic - aic[0] + own_aic}
        sums = {"Df": self.df, "Sum of Sq": self._change(self.deviance), "RSS": self.deviance}
        return sums | ({"Cp": aic - self.nobs} if self.criterion.scale else {"AIC": aic})

    def test(self, test: str) -> dict[str, Floats]:
        df = np.where(self.df > 0, self.df, np.nan)
        with np.errstate(all="ignore"):
            if test == "F":
                residual_df = self.nobs - np.maximum(self.rank, self.rank[0])
                larger = np.where(self.rank > self.rank[0], self.deviance, self.deviance[0])
                f = self._change(self.deviance) / df / (larger / residual_df)
                return {"F value": f, "Pr(>F)": special.fdtrc(df, residual_df, f)}
            statistic = self._scores() if test == "Rao" else self._change(self._misfit())
        p = {"Pr(>Chi)": chisq_p(statistic, df)}
        if self.glm is None:
            return p
        names = ("Rao score", "scaled Rao sc.") if test == "Rao" else ("LRT", "scaled dev.")
        return {names[self.dispersion != 1]: statistic, **p}

    def _scores(self) -> Floats:
        scores = [np.nan]
        for other in self.measures[1:]:
            smaller, larger = sorted((self.measures[0], other), key=lambda measure: measure.rank)
            assert smaller.fit is not None and larger.fit is not None
            scores.append(score_statistic(smaller.fit, larger.fit.frame))
        return np.array(scores) / self.dispersion
