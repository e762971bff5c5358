"""A linear model with instruments."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Dispersed, HasCovariance
from rstyle.fit.linear_predictor import AdditiveErrors, Distribution
from rstyle.inference import extract
from rstyle.inference.coefficients.confint import Parm, wald_intervals
from rstyle.inference.comparison.nested import waldtest
from rstyle.inference.prediction.predict import predict
from rstyle.labelled import anova_table, vector
from rstyle.models.instrumental.columns import Columns
from rstyle.models.instrumental.stages import Auxiliary, FirstStages, Stage
from rstyle.models.instrumental.summary import summarise
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution
from rstyle.numerics.triangle import reduce_rows
from rstyle.numerics.two_stage import TwoStage


class InstrumentalFit(AdditiveErrors, Distribution, Stage, Dispersed):
    reported = ("response", "estimator", "nobs", "r_squared", "adj_r_squared", "sigma")

    columns: Columns
    stages: TwoStage
    interval_df: float | None = None  # if not the residual degrees of freedom

    summary = verb_method(summarise)

    @classmethod
    def of(cls, call: Call, frame: ModelFrame, columns: Columns, stages: TwoStage) -> Self:
        df = frame.nobs - stages.second.rank
        return cls(
            call=call,
            frame=frame,
            estimates=stages.coefficients,
            dispersion=stages.rss / df if df else math.nan,
            solution=stages.second,
            sources=columns.instruments,
            mixtures=stages.projection[:, stages.second.kept],
            columns=columns,
            stages=stages,
        )

    @property
    def mean_design(self) -> Design:
        return self.frame.design.without_others()  # the instruments

    def errors(self, block: Block) -> Floats:
        return self.response_residuals(block)

    @cached_property
    def covariance(self) -> Covariance:
        own = super().covariance
        return own if self.interval_df is None else replace(own, df=self.interval_df)

    def _aliasing(self) -> tuple[Solution, Any]:
        return self.stages.ordinary, self.working_weights

    def auxiliary(
        self, solution: Solution, names: tuple[str, ...], shares: Floats, target: int | None = None
    ) -> Auxiliary:
        """A regression on these `shares` of [Z W], of its column `target` or else of y."""
        mixing, df = self.columns.mixing, self.frame.nobs - solution.rank
        return Auxiliary(
            call=self.call,
            frame=self.frame,
            estimates=solution.coefficients,
            dispersion=solution.rss / df if df else math.nan,
            solution=solution,
            sources=self.columns.layout,
            mixtures=mixing(shares[:, solution.kept]),
            names=names,
            target=None if target is None else mixing(np.eye(target + 1)[target]),
        )

    def _stage(self, component: str) -> HasCovariance:
        if choice("component", component, ("stage2", "stage1")) == "stage2":
            return self
        stages, names = self.stages, self.columns.instruments.names
        if not stages.first_stages:
            raise RStyleError("No regressor is endogenous, so the fit has no first stage.")
        solutions = [stage.full for stage in stages.first_stages]
        if len(solutions) > 1:
            names = tuple(f"{w}:{z}" for w in self.endogenous.index for z in names)
        estimates = np.concatenate([each.coefficients for each in solutions])
        rank, df = solutions[0].rank, self.frame.nobs - solutions[0].rank
        spread = reduce_rows(stages.rotated[rank:, stages.regressors[stages.endogenous]].T.copy())
        root = np.kron(spread.T / math.sqrt(df), solutions[0].r_inverse)
        joint = Covariance((~np.isnan(estimates)).nonzero()[0], root, df)
        return FirstStages(
            call=self.call, frame=self.frame, estimates=estimates, names=names, joint=joint
        )

    @verb_method
    def coef(self, component: str = "stage2", complete: bool = True) -> pd.Series:
        return shared(extract.coef)(self._stage(component), complete)

    @verb_method
    def vcov(self, component: str = "stage2", complete: bool = True) -> pd.DataFrame:
        return shared(extract.vcov)(self._stage(component), complete)

    @verb_method
    def confint(
        self,
        parm: Parm = None,
        level: float = 0.95,
        component: str = "stage2",
        *,
        vcov: Any = None,
        df: float | None = None,
    ) -> pd.DataFrame:
        df = None if df is None else number("df", df, 0) or math.inf
        return wald_intervals(self._stage(component), parm, level, vcov, df)

    @verb_method
    def predict(self, *args: Any, df: float | None = math.inf, **kwargs: Any) -> Any:
        """As in R, intervals are normal, unless `df` is a number or None for the residuals'."""
        df = None if df is None else number("df", df, 1)
        return shared(predict)(replace(self, interval_df=df), *args, **kwargs)

    @verb_method
    def model_matrix(self, component: str = "regressors") -> pd.DataFrame:
        z, projection = self.columns.instruments, self.stages.projection
        of_block, names = {
            "regressors": (Block.x, self.layout.names),
            "projected": (lambda block: block.columns(z).T @ projection, self.layout.names),
            "instruments": (lambda block: block.columns(z).T, z.names),
        }[choice("component", component, ("regressors", "projected", "instruments"))]
        return self.frame.per_row(of_block, names, padded=False)

    @verb_method
    def hatvalues(self) -> pd.Series:
        """Those of the second stage."""
        return self.frame.per_row(self.leverages())

    @verb_method
    def deviance(self) -> float:
        return self.stages.rss

    @verb_method
    def waldtest(self, *others: Any, test: str = "Chisq", **options: Any) -> pd.DataFrame:
        return shared(waldtest)(self, *others, test=test, **options)

    @verb_method
    def anova(self, *others: Any, test: str = "F", vcov: Any = None) -> pd.DataFrame:
        """Wald tests: with instruments, a fall in the residual sum of squares tests nothing."""
        if not others or not all(isinstance(each, InstrumentalFit) for each in others):
            raise RStyleError(
                "anova() compares nested fits from ivreg(). For the terms of one, use Anova()."
            )
        tests = self.waldtest(*others, test=choice("test", test, ("F",)), vcov=vcov)
        rss = np.array([each.stages.rss for each in (self, *others)])
        columns = {name: column.to_numpy() for name, column in tests.items()}
        sums = {"Res.Df": None, "RSS": rss, "Df": None, "Sum of Sq": -np.diff(rss, prepend=np.nan)}
        heading = ["Analysis of Variance Table\n", *tests.heading[1:]]
        return anova_table(sums | columns, tests.index, heading)

    def description(self) -> dict[str, Any]:
        return super().description() | {"estimator": "2SLS"}

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        found = summarise(self, vcov, diagnostics=False).statistics()
        return found | {"df": self.rank, "df_residual": self.df_residual}

    def lines(self) -> list[str]:
        call = "".join(self.call.lines())
        return ["", "Call:", call, "", *self.estimate_lines(), ""]

    @component
    def endogenous(self) -> pd.Series:
        """Where they stand among the regressors, from 1."""
        return _positions(self.stages.endogenous, self.layout.names)

    @component
    def exogenous(self) -> pd.Series:
        return _positions(self.stages.exogenous, self.layout.names)

    @component
    def instruments(self) -> pd.Series:
        """Where the excluded ones stand among all the instruments, from 1."""
        excluded = np.setdiff1d(self.stages.instruments, self.stages.regressors)
        return _positions(excluded, self.columns.instruments.names)


def _positions(chosen: Ints, names: tuple[str, ...]) -> pd.Series:
    return vector(chosen + 1, [names[j] for j in chosen])
