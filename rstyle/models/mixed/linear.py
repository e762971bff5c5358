"""A linear mixed model, with lmerTest's tests."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import verb, verb_method
from rstyle.design.frame import ModelFrame
from rstyle.families.standard import GAUSSIAN
from rstyle.fit.call import Call
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.inference.comparison.criteria import logLik
from rstyle.inference.comparison.single_terms import terms_to_drop
from rstyle.inference.covariance.choice import covariance_for
from rstyle.labelled import anova_table
from rstyle.labelled.components import LogLikelihood
from rstyle.models.mixed.fit import MixedFit, modes_of
from rstyle.models.mixed.hypotheses import term_hypotheses
from rstyle.models.mixed.optimiser import lowest_minimum
from rstyle.models.mixed.printout import MOST_CORRELATED, MixedSummary, title_lines
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.satterthwaite import Satterthwaite, denominator_df
from rstyle.models.mixed.surface import Surface, linear_surface
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.significance import f_p
from rstyle.rlang.syntax.deparse import deparse

if TYPE_CHECKING:
    from rstyle.models.mixed.cholesky import Cholesky
    from rstyle.models.mixed.criterion import Criterion

_TYPES = {"1": "I", "2": "II", "3": "III", "I": "I", "II": "II", "III": "III"}
_F_COLUMNS = "Sum Sq", "Mean Sq", "NumDF", "DenDF", "F value", "Pr(>F)"


class LinearMixedFit(MixedFit, AdditiveErrors):
    wald_statistic = "Chisq"

    criterion: "Criterion"
    own_covariance: Covariance

    @classmethod
    def of(cls, call: Call, criterion: "Criterion", start: Sequence[Root] | None = None) -> Self:
        minimum = lowest_minimum(criterion, start or criterion.start(), None, criterion.restarts())
        point, z = minimum.point, criterion.z
        criterion.require_residual_variance(point.unexplained)
        covariance = Covariance(
            criterion.least_squares.kept,
            point.covariance_root,
            math.inf,
            df_by_combination=Satterthwaite(criterion, minimum.roots),
        )
        return cls(
            call=call,
            family=GAUSSIAN,
            frame=z.frame,
            estimates=point.beta,
            dispersion=point.variance,
            residual_deviance=point.deviance,
            z=z,
            roots=minimum.roots,
            modes=modes_of(z, point.effects),
            converged=minimum.has_converged,
            criterion=criterion,
            own_covariance=covariance,
        )

    @property
    def covariance(self) -> Covariance:
        return self.own_covariance

    @property
    def is_restricted(self) -> bool:
        return self.criterion.is_restricted

    @property
    def residual_deviation(self) -> float:
        return math.sqrt(self.dispersion)

    def cholesky(self) -> "Cholesky":
        return self.criterion(self.roots).factor

    def surface(self) -> Surface:
        return linear_surface(self.criterion, self.roots)

    def deviance_without_groups(self) -> float:
        return self.criterion([Root(root.axes, 0 * root.scales) for root in self.roots]).deviance

    def refitted(self, frame: ModelFrame) -> Self:
        z = RandomDesign(frame.in_memory("lmer()"))
        return self.of(self.call, type(self.criterion)(z, self.is_restricted))

    def by_maximum_likelihood(self) -> Self:
        if not self.is_restricted:
            return self
        call = self.call.changed(REML=False)
        return self.of(call, self.criterion.with_restriction(False), self.roots).warned()

    @property
    def _title(self) -> str:
        return "Linear mixed model fit by " + (
            "REML" if self.is_restricted else "maximum likelihood "
        )

    def heading(self) -> list[str]:
        return title_lines(self._title, "lmerModLmerTest")

    @verb_method
    def summary(
        self,
        ddf: str = "Satterthwaite",
        *,
        correlation: bool | None = None,
        vcov: Any = None,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> MixedSummary:
        covariance, kind = covariance_for(self, vcov), LinearMixedSummary
        heading = title_lines(
            f"{self._title}. t-tests use Satterthwaite's method", "lmerModLmerTest"
        )
        if not _is_satterthwaite(ddf):
            covariance = replace(covariance, df=self.df_residual, df_by_combination=None)
            heading, kind = title_lines(self._title, "lmerMod"), UntestedSummary
        shows = self.rank <= MOST_CORRELATED if correlation is None else correlation
        return kind.of(self, covariance, shows, digits, signif_stars, _fit=self, _heading=heading)

    @verb_method
    def logLik(self, REML: bool | None = None) -> LogLikelihood:
        deviance = self.residual_deviance
        if REML is not None and self.is_restricted != REML:
            deviance = self.criterion.with_restriction(REML)(self.roots).deviance
        return LogLikelihood(-deviance / 2, self.parameter_count, self.observations)

    @verb_method
    def deviance(self, REML: bool | None = None) -> float:
        if REML is None and self.is_restricted:
            raise RStyleError(
                "A REML fit has no deviance. REMLcrit(fit) gives its criterion, and "
                "deviance(fit, REML=False) the deviance at its estimates."
            )
        return -2 * self.logLik(REML)

    @verb_method
    def anova(
        self,
        *others: Any,
        type: int | str | None = None,
        ddf: str = "Satterthwaite",
        refit: bool = True,
        test: str = "Chisq",
    ) -> pd.DataFrame:
        if others or not _is_satterthwaite(ddf):
            if type is not None:
                raise RStyleError("type= is for the terms of one fit, by Satterthwaite's method.")
            return MixedFit.anova(self, *others, refit=refit, test=test)
        numeral = _TYPES[choice("type", str(type or 3), tuple(_TYPES))]
        frame = self.z.frame
        if frame.is_weighted:
            frame = frame.with_weights(np.sign(frame.as_block().or_ones(frame.outcome.weights)))
        found = term_hypotheses(frame, self.covariance.kept, numeral)
        hypotheses = zip(self.layout.terms.term_labels, found, strict=True)
        heading = f"Type {numeral} Analysis of Variance Table with Satterthwaite's method"
        return self._f_tests(dict(sorted(hypotheses, key=lambda each: not len(each[1]))), [heading])

    @verb_method
    def drop1(
        self, scope: Any = None, ddf: str = "Satterthwaite", *, test: str = "none", k: float = 2
    ) -> pd.DataFrame:
        if not _is_satterthwaite(ddf):
            return MixedFit.drop1(self, scope, test=test, k=k)
        choice("test", test, ("none", "F", "Chisq", "LRT"))
        if k != 2:
            raise RStyleError('k= is for the AIC, which drop1() gives with ddf="lme4".')
        hypotheses = {
            term.label: self._dropping(position)
            for position, term in terms_to_drop(self.layout.terms, scope).items()
        }
        heading = ["Single term deletions using Satterthwaite's method:", "\nModel:"]
        return self._f_tests(hypotheses, [*heading, deparse(self.layout.terms.formula.tree)])

    def _dropping(self, position: int) -> Floats:
        """What the model without a term asks of the coefficients. Aliased columns stand in."""
        solution, is_own = self.criterion.least_squares, self.layout.assign == position + 1
        rows = np.eye(self.rank)[is_own[solution.kept]]
        if not len(spare := np.flatnonzero(np.isnan(self.estimates) & ~is_own)) or not len(rows):
            return rows
        norms = np.hypot.reduce(solution.reduced[:, :-1], axis=0).clip(1e-300)
        rows *= norms[solution.kept]
        stand_ins = rows @ solution.r_inverse @ solution.reduced[:, spare] / norms[spare]
        axes, sizes, _ = np.linalg.svd(stand_ins)
        covered = np.count_nonzero(sizes > 1e-7)
        return axes[:, covered:].T @ rows if covered else np.sign(rows)

    def _f_tests(self, hypotheses: Mapping[str, Floats], heading: Sequence[str]) -> pd.DataFrame:
        rows = np.array(list(map(self._f_test, hypotheses.values()))).reshape(-1, len(_F_COLUMNS))
        return anova_table(dict(zip(_F_COLUMNS, rows.T, strict=True)), list(hypotheses), heading)

    def _f_test(self, rows: Floats) -> list[float]:
        if not (size := len(rows)):
            return [math.nan] * len(_F_COLUMNS)
        covariance = self.covariance
        shares = covariance.wald_shares(rows, rows @ self.estimates[covariance.kept])
        independent = np.linalg.svd(rows @ covariance.factor, full_matrices=False)[0].T @ rows
        df = denominator_df(covariance.df_of(independent))
        f = math.nan if shares is None else float(shares.sum()) / size
        return [f * size * self.dispersion, f * self.dispersion, size, df, f, f_p(f, size, df)]


def _is_satterthwaite(ddf: str) -> bool:
    if isinstance(ddf, str) and ddf.startswith("K"):
        raise RStyleError("rstyle lacks ddf='Kenward-Roger'. It has 'Satterthwaite' and 'lme4'.")
    return choice("ddf", ddf, ("Satterthwaite", "lme4")) == "Satterthwaite"


@dataclass(frozen=True, eq=False, repr=False)
class LinearMixedSummary(MixedSummary):
    def _columns(self) -> dict[str, Floats]:
        table, columns = self.coefficient_table, list(super()._columns().items())
        return dict([*columns[:2], ("df", np.asarray(table.df)[~table.aliased]), *columns[2:]])


@dataclass(frozen=True, eq=False, repr=False)
class UntestedSummary(LinearMixedSummary):
    """lme4's own, without p-values."""

    def _columns(self) -> dict[str, Floats]:
        return dict(list(MixedSummary._columns(self).items())[:3])


@verb
def REMLcrit(fit: MixedFit) -> float:
    """The REML criterion at a linear mixed model's estimates: -2 times the restricted `logLik`.

    >>> round(REMLcrit(lmer("Reaction ~ Days + (Days | Subject)", data("sleepstudy"))), 3)
    1743.628
    """
    return -2 * logLik(fit, REML=True)
