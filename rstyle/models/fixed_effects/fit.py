"""What `feols` and `fepois` share: a linear predictor with absorbed effects, and its verbs."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd

from rstyle.core.arguments import count, positions_among
from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, listing, silenced
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block, Predictor
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import component
from rstyle.fit.capabilities import Absorbing, HasLikelihood, Leverages, snapped
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.inference.coefficients.collinearity import vif
from rstyle.inference.coefficients.confint import Parm, wald_intervals
from rstyle.inference.coefficients.linear_hypothesis import linearHypothesis
from rstyle.inference.comparison.criteria import AIC, BIC
from rstyle.labelled import matrix, vector
from rstyle.labelled.components import LogLikelihood
from rstyle.models.fixed_effects.effects import fixed_effects, predictions, slack
from rstyle.models.fixed_effects.errors import Errors, Request, errors_of
from rstyle.models.fixed_effects.frames import absorbed, absorbed_names, absorption_of
from rstyle.models.fixed_effects.options import FixestFitter
from rstyle.models.fixed_effects.summary import FixestSummary, TypedCovariance
from rstyle.numerics.absorption import Absorption
from rstyle.numerics.covariance import Covariance, column_squares
from rstyle.numerics.least_squares import Solution

_MOST_PRINTED, _PRINTED_OF_MANY = 13, 8  # coefficients


class AbsorbedFit(LinearPredictor, Leverages, HasLikelihood, Absorbing):
    role = "a fit from feols() or fepois()"
    lists_aliased = False
    title: ClassVar[str]

    frame: MemoryFrame
    solution: Solution  # its triangle gives the bread
    ordinary: Solution  # has the dependencies among the swept regressors
    projections: list[Floats]  # for each factor, levels x columns: its effects in the regressors
    effects: list[Floats]
    free_effects: int
    request: Request
    unused: frozenset[str] = frozenset()  # indicators of levels that only other rows have
    emptied: Sequence[list[str]] = ()  # each effect's levels whose rows were all removed

    @property
    @abstractmethod
    def residual_deviance(self) -> float: ...

    @abstractmethod
    def measures(self) -> dict[str, float]:
        """Of fit, under the names of `fitstat`."""

    @property
    def unadjusted_dispersion(self) -> float:
        """What multiplies the bread in the IID covariance, before the small-sample rules."""
        return 1.0

    def test_df(self, df: float) -> float:
        return math.inf

    @property
    def options(self) -> FixestFitter:
        return cast(FixestFitter, self.call.fitter)

    def checked(self) -> Self:
        """Report the collinear regressors, and refuse standard errors that can't be had."""
        if lost := self.collin_var:
            if not self.rank and self.effects:
                raise RStyleError(
                    f"Every regressor ({listing(lost)}) is collinear with the fixed effects: it "
                    "has no variation within their groups. Absorb other effects, or leave it out."
                )
            cause = "the fixed effects or " * bool(self.effects) + "the other regressors"
            self.options.note(f"Removed because of collinearity with {cause}: {listing(lost)}.")
        self.errors  # noqa: B018
        return self

    def _of_levels(self, by_factor: Sequence[Floats], block: Block) -> Any:
        """Each row's sum over the factors; NaN for a level that was not fitted."""
        total: Any = 0.0
        for values, groups in zip(by_factor, absorbed(self.frame), strict=True):
            codes = groups.codes(block)
            part = values.take(codes, axis=0, mode="clip")
            if block.arrays is not self.frame.arrays:
                part[codes >= len(values)] = np.nan
            total = np.add(total, part, out=part)
        return total

    @cached_property
    def _slack(self) -> list[Floats]:
        return slack(self.frame, self.options.fixef_iter)

    def absorbed_part(self, block: Block) -> Any:
        """The sum of a row's effects; NaN if the fitted rows do not determine it."""
        total = self._of_levels(self.effects, block)
        if len(self.effects) > 1 and block.arrays is not self.frame.arrays:
            total[(np.abs(self._of_levels(self._slack, block)) > 1e-5).any(axis=1)] = np.nan
        return total

    @cached_property
    def eta(self) -> Any:
        return partial(_with_effects, self, Predictor(self.estimates))

    def swept(self, block: Block) -> Floats:
        """The regressors less what the effects explain of them, as columns x rows."""
        columns = block.columns(self.layout)
        columns -= np.transpose(self._of_levels(self.projections, block))
        return columns

    def score_columns(self, block: Block) -> Floats:
        """The swept regressors that are not aliased, or what instruments explain of them."""
        columns = self.swept(block)
        return columns if self.rank == len(columns) else columns[self.solution.kept]

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        """Swept, so that with other coefficients the effects move to fit their groups."""
        for name, groups in zip(absorbed_names(self.frame), absorbed(self.frame), strict=True):
            if groups.codes(block).max(initial=0) >= len(groups.levels):
                raise RStyleError(
                    f"The fit has no effect for some of these values of {name}. Set {name} to a "
                    f"level that was fitted, such as {listing(groups.levels[:1])}."
                )
        x = self.swept(block).T
        return x, self.eta(block) - x @ np.nan_to_num(self.estimates)

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return tuple(name + " (within)" * bool(self.effects) for name in self.layout.names)

    @cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        weights = self.frame.total(lambda block: block.or_ones(self.working_weights(block)).sum())
        return partial(self.ordinary.estimable, typical_weight=weights / len(self.frame))

    def scores(self, block: Block) -> Floats:
        residuals, columns = self.response_residuals(block), self.score_columns(block)
        columns *= residuals if block.weights is None else residuals * block.weights
        return columns

    @property
    def bread_root(self) -> Floats:
        return self.solution.r_inverse

    @property
    def total_leverage(self) -> int:
        return self.parameters

    def _working_absorption(self) -> Absorption:
        weights = self.frame.collect(lambda block: block.or_ones(self.working_weights(block)))
        return absorption_of(self.frame, weights, self.options.fixef_iter)

    def absorbed_covariance(self, levels: Ints) -> Floats:
        return self.dispersion * self._working_absorption().inverse_products(list(levels))

    def leverages(self) -> Callable[[Block], Floats]:
        of_effects = self._working_absorption().leverages()

        def of_block(block: Block) -> Floats:
            hat = column_squares(self.bread_root.T @ self.score_columns(block))
            hat *= block.or_ones(self.working_weights(block))
            return snapped(hat + of_effects(block.rows), 1 - 1e-9)

        return of_block

    @cached_property
    def errors(self) -> Errors:
        return errors_of(self, self.request)

    @property
    def covariance(self) -> Covariance:
        return self.errors.covariance

    def named_covariance(self, vcov: Any) -> Covariance:
        return self.with_errors(vcov).covariance

    def with_errors(self, vcov: Any, cluster: Any = None, se: Any = None, ssc: Any = None) -> Self:
        if all(each is None for each in (vcov, cluster, se, ssc)):
            return self
        return replace(self, request=self.request.changed(vcov, cluster, se, ssc))

    @property
    def parameters(self) -> int:
        return self.rank + self.counted_effects

    @property
    def counted_effects(self) -> int:
        """The free ones or, by fixest's default rule, as many as connected groups would have."""
        if self.options.ssc.K_exact or not self.effects:
            return self.free_effects
        return sum(map(len, self.effects)) - len(self.effects) + 1

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"logLik": self.log_likelihood(), "AIC": AIC(self), "BIC": BIC(self)}

    @property
    def absorbed_names(self) -> list[str]:
        return absorbed_names(self.frame)

    def lines(self) -> list[str]:
        if self.rank <= _MOST_PRINTED:
            return FixestSummary.of_fit(self).lines()
        advice = " (display them with summary() or use argument n)"
        return FixestSummary.of_fit(self, _PRINTED_OF_MANY, advice).lines()

    def why_not(self) -> str:
        return f"A fit from {self.call.function.__name__}() does not offer that."

    @component
    def df_residual(self) -> int:
        return len(self.frame) - self.parameters

    @component
    def collin_var(self) -> list[str]:
        """The regressors that were removed as collinear."""
        lost = (self.layout.names[j] for j in np.isnan(self.estimates).nonzero()[0])
        return [name for name in lost if name not in self.unused]

    @component
    def fixef_sizes(self) -> pd.Series:
        return vector(np.array(list(map(len, self.effects)), int), absorbed_names(self.frame))

    @component
    def coeftable(self) -> pd.DataFrame:
        return FixestSummary.of_fit(self).coefficients

    @component
    def se(self) -> pd.Series:
        return FixestSummary.of_fit(self).se

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, padded=False)

    @property
    def residual_type(self) -> str:
        return "response"

    @verb_method
    def coef(self, collin: bool = False) -> pd.Series:
        """With `collin`, the removed regressors are listed too, as NA."""
        estimates = vector(self.estimates.copy(), self.parameter_names)
        return estimates if collin or self.rank == len(estimates) else estimates.dropna()

    @verb_method
    def vcov(self, vcov: Any = None, se: Any = None, cluster: Any = None, ssc: Any = None) -> Any:
        covariance, label, *_ = self.with_errors(vcov, cluster, se, ssc).errors
        return TypedCovariance.of(covariance.matrix, self.kept_names, label)

    @verb_method
    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        vcov: Any = None,
        se: Any = None,
        cluster: Any = None,
        ssc: Any = None,
    ) -> pd.DataFrame:
        table = wald_intervals(self.with_errors(vcov, cluster, se, ssc), parm, level, None)
        return matrix(table.to_numpy(), table.index, table.columns)

    def chosen(self, parm: Any) -> list[int]:
        """Positions count the coefficients that were not removed."""
        return self.solution.kept[positions_among("parm", parm, self.kept_names)].tolist()

    @verb_method
    def summary(
        self,
        vcov: Any = None,
        cluster: Any = None,
        ssc: Any = None,
        stage: Any = None,
        *,
        se: Any = None,
        n: int = 1000,
    ) -> Any:
        """`stage` is 1 for the first stages of a fit with instruments, or [1, 2] for both."""
        return self.with_errors(vcov, cluster, se, ssc).summarised(stage, count("n", n))

    def summarised(self, stage: Any, most: int) -> Any:
        if stage is not None:
            raise RStyleError("stage= is for a fit with instruments.")
        return FixestSummary.of_fit(self, most)

    @property
    def heading(self) -> list[str]:
        return [f"{self.title} estimation, Dep. Var.: {self.layout.terms.variable_labels[0]}"]

    @property
    @abstractmethod
    def printed_measures(self) -> list[str]: ...

    def tests(self, name: str) -> list[Any]:
        """Those that `fitstat` has under this name."""
        return []

    @verb_method
    def logLik(self) -> LogLikelihood:
        df = self.parameters + len(self.nuisance)
        return LogLikelihood(self.log_likelihood(), df, self.observations)

    @verb_method
    def deviance(self) -> float:
        return self.residual_deviance

    @verb_method
    def linearHypothesis(
        self, hypothesis_matrix: Any, rhs: Any = None, test: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        """Chi-squared by default, as in R."""
        test = test or "Chisq"
        return shared(linearHypothesis)(self, hypothesis_matrix, rhs, test, *args, **kwargs)

    @verb_method
    def vif(self) -> Any:
        """Within the groups, whose effects stand for the intercept."""
        with silenced() if self.effects else nullcontext():
            return shared(vif)(self)

    fixef = verb_method(fixed_effects)
    predict = verb_method(predictions)


def _with_effects(fit: AbsorbedFit, slopes: Predictor, block: Block) -> Floats:
    return slopes(block) + fit.absorbed_part(block)
