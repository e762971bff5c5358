"""A fit with a part for the counts and a part for the zeros.

Log theta is among its parameters, since a hurdle's mean depends on it and its error is bound up
with theirs. As in pscl, it is not among the coefficients.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from scipy import linalg

from rstyle.core.arguments import choice, positions_among, whole_number
from rstyle.core.arrays import Floats, Ints, plus_offset
from rstyle.core.errors import RStyleError
from rstyle.core.room import require_dense_room
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import Prediction, component
from rstyle.fit.capabilities import Outcomes
from rstyle.fit.maximum_likelihood import NewtonFit
from rstyle.fit.separation import Separation
from rstyle.inference.coefficients.coeftest import coeftest
from rstyle.inference.coefficients.confint import Parm
from rstyle.inference.coefficients.estimate_tables import estimate_table
from rstyle.inference.design_tables import design_matrix
from rstyle.inference.means.modes import HasModes
from rstyle.inference.prediction.new_rows import estimable_only, frame_for, refuse_errors
from rstyle.labelled import matrix, vector
from rstyle.labelled.components import Components
from rstyle.models.zeros import boundaries, means
from rstyle.models.zeros.counts import positive_counts
from rstyle.models.zeros.likelihood import COUNT, PARTS, ZERO, ModifiedCounts, TwoParts
from rstyle.models.zeros.printout import fit_lines, summarise
from rstyle.models.zeros.vuong import Counts, vuong
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.conversion import to_value


class TwoPartFit(NewtonFit, Outcomes, Counts, HasModes):
    plural = "count models"
    reported = ("response", "family", "nobs", "logLik", "AIC")
    titles: ClassVar[tuple[str, str]]  # of the parts, in a printout
    qualifier: ClassVar[str] = ""  # of the count's distribution

    summary = verb_method(summarise)
    vuong = verb_method(vuong)
    lines = fit_lines
    modes = means.modes

    @property
    def likelihood(self) -> TwoParts:
        return cast(TwoParts, self.problem.likelihood)

    @cached_property
    def spans(self) -> list[slice]:
        """Where each part's coefficients stand, and then the log thetas."""
        count, zero = (len(layout.names) for layout in self.layouts)
        return [slice(0, count), slice(count, count + zero), slice(count + zero, None)]

    @property
    def _has_one_formula(self) -> bool:
        return not self.layout.terms.later

    @property
    def parameter_columns(self) -> Ints:
        """A term of a formula without a bar has columns in both parts."""
        columns = super().parameter_columns
        if self._has_one_formula:
            columns[self.spans[ZERO]] = columns[self.spans[COUNT]]
        return columns

    def refitted(self, frame: ModelFrame) -> Self:
        if self._has_one_formula:
            frame = replace(frame, design=replace(frame.design, others=(frame.design.layout,)))
        return super().refitted(frame)

    @property
    def refits_exactly(self) -> bool:
        return super().refits_exactly and "control" not in self.call.shown

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        """The Poisson and the geometric are special cases of the negative binomial."""
        return type(self), self.link

    def warned(self) -> Self:
        return self if boundaries.reported(self) else super().warned()

    @cached_property
    def separation(self) -> Separation | None:
        """An infinite theta is none: the model is then the Poisson, whose estimates are sound."""
        flat, infinite = self.maximum.flat, boundaries.infinite_thetas(self)
        if infinite.any():
            flat = flat @ linalg.null_space(flat[infinite])
        return self.problem.separation(self.maximum._replace(flat=flat))

    def description(self) -> dict[str, Any]:
        family = f"{self.call.function.__name__} {self.likelihood.dist}"
        links = f"log, {self.link or 'log'}"  # of the counts, and of the zeros
        return super().description() | {"family": family, "link": links}

    def predictors(self, x: Floats, offset: Floats | None, draws: Floats) -> list[Floats]:
        """As the likelihood takes them, with a row for each draw."""
        count, zero = (draws[:, span] @ x[:, span].T for span in self.spans[:2])
        zero += x[:, self.spans[-1]].sum(axis=1)  # its offset, if it has one
        log_thetas = draws[:, self.spans[-1]].T[..., None]
        return [plus_offset(count, offset), zero, *log_thetas]

    def _fitted_predictors(self, block: Block) -> list[Floats]:
        rows = self.predictors(*self.regressors(block), np.nan_to_num(self.estimates)[None])
        return [each[0] for each in rows]

    @np.errstate(all="ignore")
    def distribution(self, block: Block) -> ModifiedCounts:
        return self.likelihood.distribution(self._fitted_predictors(block))

    def log_probabilities(self, block: Block) -> Floats:
        return self.distribution(block).log_probability(block.y)

    @property
    def regressor_names(self) -> tuple[str, ...]:
        return *self._part("full")[1], *["zero_(offset)"] * bool(self.layouts[ZERO].terms.offsets)

    @np.errstate(all="ignore")
    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return self.likelihood.distribution(self.predictors(x, offset, draws)).mean

    @property
    def other_predictions(self) -> dict[str, Prediction]:
        return means.other_predictions(self)

    @property
    def out_of_range(self) -> str:
        return "a probability above 1"

    def perturbed(self, errors: Floats) -> Floats:
        """An infinite theta stays so."""
        return super().perturbed(np.where(boundaries.infinite_thetas(self), 0.0, errors))

    @np.errstate(all="ignore")
    def outcome_laws(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        law = self.likelihood.distribution(self.predictors(x, offset, draws))
        parts = law.mean, np.exp(law.log_zero), np.exp(law.eta), law.theta
        return np.stack(np.broadcast_arrays(*parts), axis=-1)

    def means_of(self, laws: Floats) -> Floats:
        return laws[..., 0]

    def draw_outcomes(self, mu: Floats, nuisance: Floats, generator: np.random.Generator) -> Floats:
        _, zero, count, theta = np.moveaxis(mu, -1, 0)
        return positive_counts(count, theta, generator) * (generator.random(zero.shape) >= zero)

    def response_residuals(self, block: Block) -> Floats:
        return (block.y - self.mu(block)) * np.sqrt(block.or_ones(block.weights))

    @np.errstate(all="ignore")
    def pearson_residuals(self, block: Block) -> Floats:
        law = self.distribution(block)
        raw = (block.y - law.mean) * np.sqrt(block.or_ones(block.weights))
        return np.where(raw == 0, 0.0, raw / np.sqrt(law.variance))

    @verb_method
    def resid(self, type: str = "pearson") -> Any:
        is_raw = choice("type", type, ("pearson", "response")) == "response"
        return self.frame.per_row(self.response_residuals if is_raw else self.pearson_residuals)

    @verb_method
    def predict(
        self,
        newdata: Any = None,
        type: str | None = None,
        *,
        at: Any = None,
        se_fit: bool = False,
        interval: str = "none",
        level: float = 0.95,
        vcov: Any = None,
    ) -> Any:
        refuse_errors(self, se_fit, interval, level, vcov)
        type = choice("type", type or "response", ("response", "prob", "count", "zero"))
        if at is not None and type != "prob":
            raise RStyleError("at= goes with type='prob'.")
        frame, columns = frame_for(self, newdata, None, False), None
        of_block: Callable[[Block], Floats] = self.mu
        if type == "prob":
            counts = self._counts(at)
            of_block, columns = partial(self._probabilities, counts), [f"{k:.0f}" for k in counts]
        elif type != "response":
            of_block = partial(self._prediction, self.other_predictions[type])
        return frame.per_row(estimable_only(self, frame, of_block), columns)

    def _counts(self, at: Any) -> Floats:
        if at is None:
            largest = self.frame.reduce(lambda block: block.y.max(initial=0), max)
            way_out = "It has a column for each count up to the largest. Choose some with at=."
            require_dense_room(len(self.frame), int(largest) + 1, way_out)
            return np.arange(largest + 1)
        wanted = numbers_in(to_value(at), "at").tolist()
        return np.array([whole_number("at", each, 0) for each in wanted], dtype=float)

    @np.errstate(all="ignore")
    def _probabilities(self, counts: Floats, block: Block) -> Floats:
        return np.exp(self.distribution(block).log_probability(counts[:, None])).T

    def _prediction(self, predicted: Prediction, block: Block) -> Floats:
        return predicted(*self.regressors(block), np.nan_to_num(self.estimates)[None])[0]

    def _part(self, model: str) -> tuple[slice, tuple[str, ...]]:
        """The place and the names of one part's coefficients, or of all."""
        if (model := choice("model", model, ("full", *PARTS))) == "full":
            return (span := slice(self.spans[ZERO].stop)), self.parameter_names[span]
        return self.spans[PARTS.index(model)], self.layouts[PARTS.index(model)].names

    @verb_method
    def coef(self, model: str = "full", complete: bool = True) -> pd.Series:
        span, names = self._part(model)
        estimates = vector(self.estimates[span].copy(), names)
        return estimates if complete else estimates.dropna()

    @verb_method
    def vcov(self, model: str = "full", complete: bool = True) -> pd.DataFrame:
        span, names = self._part(model)
        root = self.covariance.spread(self.covariance.factor, len(self.estimates))[span]
        shown = complete | ~np.isnan(self.estimates[span])
        labels = np.array(names, object)[shown].tolist()
        return matrix(root[shown] @ root[shown].T, labels, labels)

    def chosen(self, parm: Parm) -> list[int]:
        """The coefficients, unless `parm` asks for a log theta."""
        names = self._part("full")[1] if parm is None else self.parameter_names
        return positions_among("parm", parm, names)

    @verb_method
    def coeftest(self, vcov: Any = None, df: float | None = None, **options: Any) -> pd.DataFrame:
        table = shared(coeftest)(self, vcov, df, **options)
        shown = table.iloc[: len(table) - len(self.likelihood.parts_with_theta)]
        tested_on = self.lmtest_df(vcov) if df is None else df or np.inf
        return estimate_table(
            shown.to_numpy(), shown.index, shown.columns, table.heading, tested_on
        )

    def lmtest_df(self, vcov: Any) -> float:
        """It takes t for these fits, though their summary takes z."""
        return max(self.df_residual, 0) or np.inf

    @verb_method
    def model_matrix(self, model: str = "count") -> pd.DataFrame:
        is_count = choice("model", model, PARTS) == "count"
        return design_matrix(self.frame if is_count else self.frame.other(0))

    def thetas(self, values: Floats) -> Any:
        """Something of each log theta, in the form that pscl gives it."""
        return vector(values, self.likelihood.parts_with_theta) if len(values) else None

    @component
    def coefficients(self) -> Any:
        return Components(**{part: self.coef(part) for part in PARTS})

    @component
    def theta(self) -> Any:
        return self.thetas(np.exp(self.estimates[self.spans[-1]]))

    @component
    def SE_logtheta(self) -> Any:
        return self.thetas(self.covariance.standard_errors(len(self.estimates))[self.spans[-1]])

    @component
    def residuals(self) -> Any:
        return self.frame.per_row(self.response_residuals, padded=False)

    @component
    def loglik(self) -> float:
        return self.log_likelihood()

    @component
    def n(self) -> int:
        return self.frame.nobs

    @component
    def link(self) -> str | None:
        return self.likelihood.link if self.likelihood.zero_dist == "binomial" else None

    @component
    def dist(self) -> Any:
        return self.likelihood.dist


class InflatedFit(TwoPartFit):
    titles = "Count model", "Zero-inflation model"

    def thetas(self, values: Floats) -> Any:
        return values.item() if len(values) else None

    def warned(self) -> Self:
        return self if boundaries.lacks_inflation(self) else super().warned()


class HurdleFit(TwoPartFit):
    titles = "Count model", "Zero hurdle model"
    qualifier = "truncated "

    def warned(self) -> Self:
        boundaries.require_positive_counts(self)
        return super().warned()

    @component
    def dist(self) -> Any:
        return Components(**dict(zip(PARTS, self.likelihood.dists, strict=True)))
