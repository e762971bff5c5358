"""A linear model of a panel."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arrays import Floats, Ints, Mask, plus_offset
from rstyle.core.errors import RStyleError, listing, silenced
from rstyle.core.verbs import ExportAsMethod, shared, verb_method
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Absorbing, Dispersed, Indexed, Leverages, snapped
from rstyle.inference.coefficients.collinearity import vif
from rstyle.inference.coefficients.confint import confint_default
from rstyle.inference.extract import coef
from rstyle.inference.prediction.predict import predict
from rstyle.labelled.constructors import as_index
from rstyle.labelled.unlabelled import row_result
from rstyle.models.panel.components import ErrorComponents
from rstyle.models.panel.covariance import panel_covariance
from rstyle.models.panel.effects import fixed_effects
from rstyle.models.panel.regression import Regression, Way, absorbing
from rstyle.models.panel.shape import Shape
from rstyle.models.panel.summary import fit_lines, summarise
from rstyle.numerics.absorption import Effects
from rstyle.numerics.covariance import Covariance, column_squares


class PanelFit(Leverages, Indexed, Absorbing, Dispersed):
    """As in R, `fitted`, `resid` and `model_matrix` are those of the transformed rows."""

    reported = ("response", "estimator", "nobs", "r_squared", "adj_r_squared")
    cluster_type = "HC1"
    lists_aliased = False

    frame: MemoryFrame
    shape: Shape
    regression: Regression
    components: ErrorComponents | None
    names: tuple[str, ...]

    summary = verb_method(summarise)
    vcovHC = verb_method(panel_covariance)
    fixef = verb_method(fixed_effects)
    pFtest = ExportAsMethod("pFtest")
    phtest = ExportAsMethod("phtest")

    @classmethod
    def of(
        cls,
        call: Call,
        frame: MemoryFrame,
        shape: Shape,
        regression: Regression,
        components: ErrorComponents | None = None,
        names: tuple[str, ...] | None = None,
    ) -> Self:
        return cls(
            call=call,
            frame=frame,
            estimates=regression.solution.coefficients,
            dispersion=regression.solution.rss / regression.df if regression.df > 0 else math.nan,
            shape=shape,
            regression=regression,
            components=components,
            names=names or frame.design.layout.names,
        )

    @property
    def settings(self) -> Any:
        """`model`, `effect` and `random_method`."""
        return self.call.fitter

    @property
    def ways(self) -> list[Way]:
        return list(self.shape.ways(self.settings.effect).values())

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return self.names

    @property
    def observations(self) -> int:
        return len(self.regression)

    @component
    def df_residual(self) -> int:
        return self.regression.df

    @cached_property
    def covariance(self) -> Covariance:
        df = math.inf if self.components else self.df_residual
        return Covariance.of(self.regression.solution.kept, self.bread_root, self.dispersion, df)

    @property
    def bread_root(self) -> Floats:
        return self.regression.solution.r_inverse

    @property
    def scored_rows(self) -> int:
        return self.observations

    @property
    def panel_index(self) -> Any:
        return {"unit": self.shape.units.codes, "time": self.shape.panel.periods}

    def _of_block(self, values: Floats, block: Block) -> Floats:
        """These rows of the regression's. One that has no first difference gets zeros."""
        if self.settings.model == "between":
            raise RStyleError(
                "The between model has a row for each group, not for each row of the data. For "
                "robust errors, fit lm() to the groups' means."
            )
        if (rows := self.regression.rows) is None:
            return values[..., block.rows].copy()
        own = slice(*rows.searchsorted([block.rows.start, block.rows.stop]))
        placed = np.zeros((*values.shape[:-1], block.size))
        placed[..., rows[own] - block.rows.start] = values[..., own]
        return placed

    def score_columns(self, block: Block) -> Floats:
        return self._of_block(self.regression.columns, block)[self.covariance.kept]

    def scores(self, block: Block) -> Floats:
        residuals = self._of_block(self.regression.residuals, block)
        return self.score_columns(block) * (residuals * block.or_ones(block.weights))

    def leverages(self) -> Callable[[Block], Floats]:
        def of_block(block: Block) -> Floats:
            hat = column_squares(self.bread_root.T @ self.score_columns(block))
            return snapped(hat * block.or_ones(block.weights))

        return of_block

    def untransformed(self) -> Floats:
        """[X y], transposed."""
        return self.frame.collect(lambda block: block.beside(block.y, self.layout).T).T

    @cached_property
    def absorbed(self) -> Effects:
        """In each column of X, and in y."""
        return absorbing(self.ways).effects([(slice(None), self.untransformed())])

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        """Under fixed effects, y's own effects plus the slopes times what X's leave."""
        if self.settings.model == "fd":
            raise RStyleError(
                "A model of first differences predicts changes, not levels. fitted() gives those "
                "of its own rows; for levels, use model='within'."
            )
        x, offset = block.x(), block.offset
        for way, groups in enumerate(self.frame.design.groups[0]):
            codes = groups.codes(block)
            if (is_new := codes >= len(groups.levels)).any():
                raise RStyleError(
                    f"{groups.label} has a new level in {is_new.sum()} of the rows, and the fit "
                    f"has no effect for it. Give one of {listing(groups.levels)}."
                )
            effects = self.absorbed.by_factor[way][codes]
            x, offset = x - effects[:, :-1], plus_offset(effects[:, -1], offset)
        return x, offset

    def absorbed_covariance(self, levels: Ints) -> Floats:
        absorption = absorbing(self.ways)
        if self.regression.weights is not None:
            absorption = absorption.reweighted(self.regression.weights)
        return self.dispersion * absorption.inverse_products(list(levels))

    def expected(self, x: Floats, offset: Floats | None, draws: Floats) -> Floats:
        return plus_offset(draws @ x.T, offset)

    @cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        solution = self.regression.solution
        if self.settings.model == "between":  # which can't tell a row from its group's mean
            return lambda x: np.ones(len(x), bool)
        if self.settings.model == "within":
            solution = replace(solution, limits=solution.limits + self.absorbed.limits()[:-1])
        return solution.estimable

    @cached_property
    def errors(self) -> Floats:
        """The residuals, times the roots of any weights."""
        raw, weights = self.shown_columns[-1] - self.shown_fit, self.regression.weights
        return raw if weights is None else raw * np.sqrt(weights)

    @cached_property
    def shown_fit(self) -> Floats:
        return np.nan_to_num(self.estimates) @ self.shown_columns[:-1]

    @cached_property
    def shown_columns(self) -> Floats:
        """Where both ways are random and unbalanced, R reports on the rows as they were."""
        is_plain = self.components and len(self.ways) > 1 and not self.shape.is_balanced
        return self.untransformed() if is_plain else self.regression.columns

    def _labelled(self, values: Floats, columns: list[str] | None = None) -> Any:
        rows, used = self.regression.rows, self.frame.rows
        if self.settings.model == "between":
            return row_result(values.copy(), as_index(self.ways[0].levels), columns)
        if rows is not None and not used.padded:
            return row_result(values.copy(), used.labels[rows], columns)
        placed = np.full((len(used), *values.shape[1:]), np.nan)
        placed[slice(None) if rows is None else rows] = values
        return self.frame.labelled(placed, columns)

    @verb_method
    def resid(self) -> Any:
        return self._labelled(self.errors)

    @verb_method
    def fitted(self) -> Any:
        return self._labelled(self.shown_fit)

    @verb_method
    def model_matrix(self) -> Any:
        return self._labelled(self.regression.columns[:-1].T.copy(), list(self.names))

    residuals = component(lambda self: self.resid())
    fitted_values = component(lambda self: self.fitted())

    @component
    def ercomp(self) -> ErrorComponents | None:
        return self.components

    @verb_method
    def predict(self, newdata: Any = None, *args: Any, **kwargs: Any) -> Any:
        """On the response's own scale, but for the fitted rows of a between or fd model."""
        if newdata is None and self.settings.model in ("between", "fd") and not (args or kwargs):
            return self.fitted()
        return shared(predict)(self, newdata, *args, **kwargs)

    @verb_method
    def coef(self, complete: bool = False) -> pd.Series:
        return shared(coef)(self, complete)

    @verb_method
    def deviance(self) -> float:
        return float(np.square(self.errors).sum())

    @verb_method
    def vif(self) -> Any:
        with silenced() if self.settings.model == "within" else nullcontext():  # effects centre it
            return shared(vif)(self)

    @verb_method
    def confint(self, parm: Any = None, level: float = 0.95, *, vcov: Any = None) -> pd.DataFrame:
        """Normal intervals, as in R. `coefci` gives t intervals."""
        return confint_default(self, self.kept_names if parm is None else parm, level, vcov=vcov)

    def lmtest_df(self, vcov: Any) -> float:
        if isinstance(vcov, str) and "~" in vcov:
            return min(way.size for way in self.frame.clusters(vcov, self.call.data)) - 1
        return max(self.df_residual, 0) or math.inf

    @property
    def absorbed_names(self) -> list[str]:
        return [groups.label for groups in self.frame.design.groups[0]]

    def description(self) -> dict[str, Any]:
        return super().description() | {"estimator": self.settings.model}

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return summarise(self, vcov).statistics()

    def lines(self) -> list[str]:
        return fit_lines(self)
