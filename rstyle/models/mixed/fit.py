"""What linear and generalized linear mixed models share once they are fitted."""

import functools
import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice
from rstyle.core.arrays import Floats, plus_offset
from rstyle.core.errors import RStyleError, warn
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.fit.base import component
from rstyle.fit.capabilities import REML_IS_OF_ONE_DESIGN, Dispersed, Likelihood, SeveralMeans
from rstyle.fit.linear_predictor import LinearPredictor
from rstyle.fit.submodels import Submodels
from rstyle.inference.coefficients.linear_hypothesis import linearHypothesis
from rstyle.inference.comparison.marginal_tests import Anova
from rstyle.inference.comparison.single_terms import drop1, extractAIC
from rstyle.inference.extract import sigma
from rstyle.inference.prediction.residuals import resid
from rstyle.labelled import anova_table, vector
from rstyle.models.mixed.comparison import likelihood_ratios, sequential_table
from rstyle.models.mixed.conditional import (
    AnyGroups,
    ConditionalPredictor,
    FittedGroups,
    Modes,
    needing,
)
from rstyle.models.mixed.effects import group_coefficients
from rstyle.models.mixed.fitter import theta_names
from rstyle.models.mixed.methods import MixedMethods
from rstyle.models.mixed.printout import fit_lines
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.responses import parametric_refits
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.surface import Surface
from rstyle.models.mixed.terms import occupied_levels
from rstyle.models.mixed.tidying import intraclass_correlation
from rstyle.models.mixed.variances import Component, parameters
from rstyle.numerics.covariance import column_squares
from rstyle.printing.names import make_names

if TYPE_CHECKING:
    from rstyle.models.mixed.cholesky import Cholesky

SINGULAR = 1e-4


class MixedFit(MixedMethods, LinearPredictor, Likelihood, Dispersed, SeveralMeans):
    """Its parameters are the fixed effects, and its mean is conditional on the groups' `modes`."""

    role = "random effects"
    reported = ("response", "estimator", "variance_components", "nobs", "groups", "logLik", "AIC")
    lists_aliased = False
    counts_nuisance = True
    wald_term_tests = ("Chisq",)

    z: RandomDesign
    roots: Sequence[Root]  # of each term's covariance, over the dispersion
    modes: Sequence[Modes]  # `modes_of(z, effects)`; fewer in a copy that `given` has made
    converged: bool
    takes_new_groups: bool = False
    note: str | None = None  # of a copy for quantities of interest: which groups they are for

    @abstractmethod
    def heading(self) -> list[str]:
        """The printout's lines above the formula."""

    @abstractmethod
    def cholesky(self) -> "Cholesky":
        """The factor at the estimates. It may be large, so the fit does not keep it."""

    @abstractmethod
    def surface(self) -> Surface:
        """Of a fit by maximum likelihood, for its profiles."""

    @abstractmethod
    def deviance_without_groups(self) -> float:
        """The `residual_deviance` of the model that has no random term."""

    @property
    def residual_deviation(self) -> float | None:
        """σ, if the model has one."""
        return None

    def by_maximum_likelihood(self) -> Self:
        return self

    def at_known_variances(self) -> Self:
        """A copy whose covariance takes them so."""
        return self

    @property
    def mean_note(self) -> str | None:
        return self.note

    def extended(self) -> Self:
        return replace(self, takes_new_groups=True)

    def resample(self) -> Self:
        refit = next(parametric_refits(self, 1))
        return refit if self.modes else refit.given([])

    def given(self, modes: Sequence[Modes], allows_new_levels: bool = False) -> Self:
        """A copy to predict with, whose mean has only these effects, and needs no other groups."""
        kind = AnyGroups if allows_new_levels or self.takes_new_groups else FittedGroups
        frame = needing(self.z.frame, [each.term for each in modes], kind)
        return replace(self, frame=frame, modes=modes)

    @functools.cached_property
    def eta(self) -> ConditionalPredictor:
        return ConditionalPredictor(self.estimates, self.modes)

    def random_part(self, block: Block) -> Floats:
        """Zb."""
        return sum((each.of_rows(block) for each in self.modes), np.zeros(block.size))

    def random_variance(self, block: Block, terms: Sequence[int] | None = None) -> Floats:
        """That of Zb, or of some terms' part of it, among all the groups that there might be."""
        chosen = range(len(self.roots)) if terms is None else terms
        parts = [self.roots[t].matrix.T @ self.z.terms[t].columns(block) for t in chosen]
        return self.dispersion * column_squares(np.vstack(parts))

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        if not self.modes:
            return super().regressors(block)
        return block.x(), plus_offset(self.random_part(block), block.offset)

    def scaled_residuals(self, block: Block) -> Floats:
        return self.pearson_residuals(block) / math.sqrt(self.dispersion)

    @functools.cached_property
    def components(self) -> list[Component]:
        terms, sigma = self.z.terms, math.sqrt(self.dispersion)
        labels = [term.groups.label for term in terms]
        labels = labels if len(set(labels)) == len(labels) else make_names(labels)
        return [
            Component(label, term.names, term.basis @ root.matrix * sigma)
            for label, term, root in zip(labels, terms, self.roots, strict=True)
        ]

    def conditional_covariances(self) -> list[Floats]:
        """Of each term's effects given the data, as effects x effects x groups."""
        blocks = zip(self.z.pairs, self.cholesky().conditional_covariances(), strict=True)
        own = {pair.first: block for pair, block in blocks if pair.first == pair.second}
        return [
            np.einsum("ia,abl,jb->ijl", term.basis, own[t], term.basis) * self.dispersion
            for t, term in enumerate(self.z.terms)
        ]

    @property
    def nuisance(self) -> dict[str, float]:
        found = parameters(self.components, self.residual_deviation)
        return {each.name: each.sdcor for each in found}

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"icc": intraclass_correlation(self)}

    def description(self) -> dict[str, Any]:
        found = parameters(self.components, self.residual_deviation)
        return super().description() | {
            "variance_components": {each.label: each.sdcor for each in found},
            "groups": self.group_counts,
            "estimator": "REML" if self.is_restricted else "ML",
        }

    @property
    def parameter_count(self) -> int:
        return self.rank + len(self.nuisance)

    @property
    def group_counts(self) -> dict[str, int]:
        return {t.groups.label: occupied_levels(self.z.frame, t.groups) for t in self.z.terms}

    @property
    def has_converged(self) -> bool:
        return self.converged

    def is_singular(self, tol: float = SINGULAR) -> bool:
        pairs = zip(self.z.terms, self.roots, strict=True)
        return any(t.width < len(t.names) or root.scales[-1] < tol for t, root in pairs)

    def warned(self) -> Self:
        if not self.converged:
            warn(
                f"{self.call.function.__name__}() did not converge: the gradient is not zero. The "
                "data may not determine all the variances, so try fewer random effects."
            )
        return self

    def submodels(self, frame: ModelFrame) -> Submodels:
        if self.is_restricted:
            raise RStyleError(f"{REML_IS_OF_ONE_DESIGN} Start from update(fit, REML=False).")
        return super().submodels(frame)

    def lines(self) -> list[str]:
        return fit_lines(self)

    @component
    def df_residual(self) -> Any:
        return self.observations - self.parameter_count

    @component
    def theta(self) -> pd.Series:
        """The lower triangle of each term's Cholesky factor, over σ, by columns."""
        values = [each.triangle.T[np.triu_indices(len(each.names))] for each in self.components]
        return vector(np.concatenate(values) / sigma(self) + 0.0, theta_names(self.z.terms))

    @verb_method
    def fixef(self, add_dropped: bool = False) -> pd.Series:
        estimates = vector(self.estimates.copy(), self.parameter_names)
        return estimates if add_dropped else estimates.dropna()

    @verb_method
    def coef(self) -> Any:
        return group_coefficients(self.modes, self.fixef())

    @verb_method
    def resid(self, type: str | None = None, scaled: bool = False) -> Any:
        residuals = shared(resid)(self, type)
        return residuals / sigma(self) if scaled else residuals

    @verb_method
    def anova(self, *others: Any, refit: bool = True, test: str = "Chisq") -> pd.DataFrame:
        choice("test", test, ("Chisq", "LRT"))
        if not others:
            return sequential_table(self)
        given = [self, *others]
        fits = [
            x.by_maximum_likelihood() if refit and isinstance(x, MixedFit) else x for x in given
        ]
        return likelihood_ratios(given, fits)

    @verb_method
    def drop1(self, scope: Any = None, *, test: str = "none", k: float = 2) -> pd.DataFrame:
        table = shared(drop1)(self.by_maximum_likelihood(), scope, test=test, k=k)
        renamed = table.rename(columns={"Df": "npar", "Pr(>Chi)": "Pr(Chi)"})
        return anova_table(dict(renamed.items()), table.index, table.heading)

    @verb_method
    def extractAIC(self, scale: float = 0, k: float = 2) -> pd.Series:
        return shared(extractAIC)(self.by_maximum_likelihood(), scale, k)

    @verb_method
    def linearHypothesis(
        self,
        hypothesis_matrix: Any,
        rhs: Any = None,
        test: str = "Chisq",
        *,
        vcov: Any = None,
    ) -> pd.DataFrame:
        choice("For a mixed model, test", test, ["Chisq"])
        table = shared(linearHypothesis)(self, hypothesis_matrix, rhs, vcov=vcov, singular_ok=True)
        del table["Res.Df"]
        return table

    @verb_method
    def Anova(
        self, type: int | str = 2, test_statistic: str | None = None, *, vcov: Any = None
    ) -> pd.DataFrame:
        table = shared(Anova)(self, type, test_statistic, vcov=vcov, singular_ok=True)
        title, *rest = table.heading
        columns = {name: table[name] for name in ("Chisq", "Df", "Pr(>Chisq)")}
        heading = [title.replace(" tests", " Wald chisquare tests"), *rest]
        return anova_table(columns, table.index, heading)


def modes_of(z: RandomDesign, effects: Floats) -> list[Modes]:
    """A vector of effects, by term and in the units of the terms' own columns."""
    pairs = zip(z.terms, z.by_term(effects), strict=True)
    return [Modes(term, term.basis @ own) for term, own in pairs]
