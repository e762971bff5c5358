"""A generalized linear mixed model."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import lapack

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.core.progress import progress
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.families.family import Family, Scale, mean_response
from rstyle.fit.call import Call
from rstyle.fit.separation import Separation
from rstyle.inference.covariance.choice import covariance_for
from rstyle.models.generalized.fit import GeneralizedFit
from rstyle.models.generalized.irls import Control, Irls, working_response
from rstyle.models.mixed.fit import MixedFit, modes_of
from rstyle.models.mixed.optimiser import Chart, lowest_minimum, minimise
from rstyle.models.mixed.printout import MOST_CORRELATED, MixedSummary, title_lines
from rstyle.models.mixed.random_design import RandomDesign
from rstyle.models.mixed.roots import Root
from rstyle.models.mixed.surface import Surface
from rstyle.numerics.covariance import Covariance

if TYPE_CHECKING:
    from rstyle.models.mixed.cholesky import Cholesky
    from rstyle.models.mixed.laplace import Laplace, Objective

_FEW_EFFECTS = 200
_STEP = 1e-3  # of central differences, in a chart's units
# From either, lme4 takes the variances as known in the covariance of the fixed effects.
_MANY_ROWS, _MANY_PARAMETERS = 10_000, 20


class GeneralizedMixedFit(MixedFit):
    """Its `residual_deviance` is -2 times the log-likelihood."""

    reported = ("response", "link", *MixedFit.reported[2:])

    approximation: "Laplace"
    free: Floats  # the approximation's parameters
    nodes: int
    triangle: Floats  # of their information at known variances
    wants_hessian: bool | None
    found_separation: Separation | None

    @classmethod
    def of(
        cls,
        call: Call,
        z: RandomDesign,
        family: Family,
        nodes: int = 1,
        wants_hessian: bool | None = None,
        roots: Sequence[Root] | None = None,
        beta: Floats | None = None,
    ) -> Self:
        """The search starts from `roots` and `beta`, or from the fit without random effects."""
        from rstyle.models.mixed.joint_mode import JointSearch
        from rstyle.models.mixed.laplace import Laplace
        from rstyle.models.mixed.quadrature import Quadrature

        with _numerics(z):
            model = Laplace(z, family) if nodes <= 1 else Quadrature(z, family, nodes)
            basis, frame, objective = model.basis, z.frame, model.objective()
            plain = _without_random_effects(call, frame, family, beta)
            roots = roots or _modest_roots(plain, z)
            free = basis.reduced[:, :-1] @ np.nan_to_num(plain.estimates if beta is None else beta)
            roots = _in_range(objective, roots, free)
            if not nodes:
                objective, free = JointSearch(model, free), free[:0]
            if plain.separation:  # then there is no minimum to polish
                minimum = minimise(objective, roots, free, enough=1e-9)
            else:
                minimum = lowest_minimum(objective, roots, free, _restarts(z, roots))
            point, triangle = minimum.point, minimum.point.triangle
            if family.link not in family.safe_links and point.nears_edge():
                warn(
                    f"Some groups' means lie within a standard error of the edge of the "
                    f"{family.name} family's range, which holds their variance down. Use the "
                    f"{family.safe_links[0]} link, which has no edge."
                )
        estimates = np.full(len(plain.estimates), np.nan)
        estimates[basis.kept] = basis.r_inverse @ point.free
        effects = z.mixed([root.matrix for root in minimum.roots], point.mode.spherical)
        separation = plain.separation
        if separation:
            moves = separation.elsewhere - np.nan_to_num(plain.estimates)
            separation = separation._replace(elsewhere=np.nan_to_num(estimates) + moves)
        return cls(
            call=call,
            family=family,
            frame=frame,
            estimates=estimates,
            residual_deviance=point.deviance - 2 * _saturated(frame, family),
            z=z,
            roots=minimum.roots,
            modes=modes_of(z, effects),
            converged=minimum.has_converged,
            approximation=model,
            free=point.free,
            nodes=nodes,
            triangle=triangle,
            wants_hessian=wants_hessian if nodes else False,
            found_separation=separation,
        )

    def refitted(self, frame: ModelFrame) -> Self:
        z = RandomDesign(frame.in_memory("glmer()"))
        return self.of(self.call, z, self.family, self.nodes, self.wants_hessian)

    def surface(self) -> Surface:
        if not self.nodes:
            raise RStyleError("nAGQ=0 gives no peak to profile. Start from update(fit, nAGQ=1).")
        return Surface(self.approximation.objective, self.free, self.approximation.basis.r_inverse)

    def deviance_without_groups(self) -> float:
        frame = self.z.frame
        plain = _without_random_effects(self.call, frame, self.family, None)
        return plain.residual_deviance - 2 * _saturated(frame, self.family)

    def at_known_variances(self) -> Self:
        return replace(self, wants_hessian=False)

    @property
    def separation(self) -> Separation | None:
        return self.found_separation

    def warned(self) -> Self:
        if self.separation:
            self.separation.warn()
        elif self.family.name == "binomial" and not self.frame.total(self._misclassified):
            warn(
                "There is separation by the groups: with their effects every outcome is predicted "
                "correctly, so the true variances may be infinite, and no estimate can be trusted. "
                "If the outcome never varies within a group, model one row for each with glm()."
            )
            return self
        return super().warned()

    def _misclassified(self, block: Block) -> float:
        return float(block.or_ones(block.weights) @ (self.mu(block).round() != block.y))

    def cholesky(self) -> "Cholesky":
        from rstyle.models.mixed.cholesky import Cholesky

        products = self.z.products(self.working_weights)
        return Cholesky(self.approximation.pattern, products, self.roots)

    @cached_property
    def covariance(self) -> Covariance:
        """From the curvature in all the parameters, where lme4 would use that."""
        wanted = self.wants_hessian
        if wanted is None:
            wanted = self.frame.nobs < _MANY_ROWS and self.parameter_count < _MANY_PARAMETERS
        is_interior = self.rank and not (self.is_singular() or self.separation)
        with _numerics(self.z):
            triangle = self._curvature() if wanted and is_interior else None
        triangle = self.triangle if triangle is None else triangle
        basis = self.approximation.basis
        return Covariance(basis.kept, basis.r_inverse @ np.linalg.inv(triangle), math.inf)

    def _curvature(self) -> Floats | None:
        """The triangle of the information in the free parameters, with the variances profiled out.
        None if the fit is at no peak."""
        near = self.approximation.about(self.z.frame.collect(self.eta))
        centre = self.approximation.at(self.roots, self.free, near)
        if centre.deviance == math.inf:
            return None
        chart = Chart(self.roots, self.free, slope := centre.slope())

        def gradient(step: Floats) -> Floats:
            roots, free = chart.parameters(step)
            point = self.approximation.at(roots, free, near)
            if point.deviance == math.inf:
                return step + math.nan
            there = Chart(roots, free, slope._replace(gradient=point.gradient()))
            return there.gradient.dot(there.transition(chart))

        sizes = np.full(len(chart.here), _STEP)
        sizes[: -self.rank] = min(_STEP, chart.here[chart.here > 0].min() / 10)
        rises = [gradient(x) - gradient(-x) for x in progress(np.diag(sizes), "Standard errors")]
        hessian = np.array(rises) / (2 * sizes[:, None])
        triangle, failed = lapack.dpotrf((hessian + hessian.T) / 4)
        if failed or np.isnan(triangle).any():
            return None
        return triangle[chart.rest, chart.rest] / chart.units[chart.rest]

    @property
    def residual_type(self) -> str:
        return "deviance"

    @np.errstate(all="ignore")
    def working_weights(self, block: Block) -> Floats:
        return working_response(self.family, self.eta, block)[1]

    @property
    def likelihood_name(self) -> tuple[object, ...]:
        return type(self), *self.family.likelihood_name

    def heading(self) -> list[str]:
        method = f"Adaptive Gauss-Hermite Quadrature, nAGQ = {self.nodes}"
        method = method if self.nodes != 1 else "Laplace Approximation"
        title = f"Generalized linear mixed model fit by maximum likelihood ({method})"
        return [
            *title_lines(title, "glmerMod"),
            f" Family: {self.family.name}  ( {self.family.link} )",
        ]

    @verb_method
    def summary(
        self,
        correlation: bool | None = None,
        *,
        vcov: Any = None,
        digits: int | None = None,
        signif_stars: bool | None = None,
    ) -> MixedSummary:
        shows = self.rank <= MOST_CORRELATED if correlation is None else correlation
        layout = covariance_for(self, vcov), shows, digits, signif_stars
        return MixedSummary.of(self, *layout, _fit=self, _heading=self.heading())

    @verb_method
    def deviance(self) -> float:
        """As in lme4, that of the rows given the effects, and not -2 times the log-likelihood."""
        return float(
            self.frame.total(lambda block: np.square(self.deviance_residuals(block)).sum())
        )

    @verb_method
    def predict(self, newdata: Any = None, **how: Any) -> Any:
        """The errors of predictions for known groups take the variances as known."""
        has_effects = how.get("se_fit") and how.get("re_form") is None
        fit = self.at_known_variances() if has_effects else self
        return MixedFit.predict(fit, newdata, **how)

    @verb_method
    def anova(self, *others: Any, refit: bool = True, test: str = "Chisq") -> pd.DataFrame:
        fit = self if others else self.at_known_variances()
        return MixedFit.anova(fit, *others, refit=refit, test=test)


def _without_random_effects(
    call: Call, frame: ModelFrame, family: Family, start: Floats | None
) -> GeneralizedFit:
    if start is None and family.link not in family.safe_links and frame.design.terms.intercept:
        start = np.zeros(len(frame.design.layout.names))
        start[0] = family.linkfun(np.array([mean_response(frame)]))[0]
    irls = Irls(frame, family, Control())
    return GeneralizedFit.of(call, irls, irls.maximise(start))


def _restarts(z: RandomDesign, roots: Sequence[Root]) -> list[list[Root]]:
    """Few groups may share out their variation among several effects in more than one way."""
    if z.size > _FEW_EFFECTS or sum(term.width for term in z.terms) == 1:
        return []
    return [[Root(axes, scales * factor) for axes, scales in roots] for factor in (0, 5)]


def _in_range(objective: "Objective", roots: Sequence[Root], free: Floats) -> Sequence[Root]:
    """These to start from or, if their effects have no mode, variances of 0."""
    for start in (roots, [Root.of(0 * root.axes) for root in roots]):
        if objective(start, free).deviance < math.inf:
            return start
    raise RStyleError("At the start, some means are out of range. Check start=.")


def _modest_roots(plain: GeneralizedFit, z: RandomDesign) -> list[Root]:
    """Of effects as large as the errors of their estimates, plus any overdispersion."""
    block, rows = z.frame.as_block(), z.frame.nobs
    error = block.or_ones(block.weights).sum() / plain.working_weights(block).sum()
    error = np.minimum(error, 100 * (1 + np.square(plain.eta(block)).max()))  # under separation
    excess = max(float(np.nansum(plain.pearson_residuals(block) ** 2)) - rows, 0)
    share = excess / sum(term.width for term in z.terms)
    return [Root.of(np.eye(t.width) * np.sqrt(error * (1 + share / t.levels))) for t in z.terms]


@contextlib.contextmanager
def _numerics(z: RandomDesign) -> Iterator[None]:
    """Trial points may overflow."""
    with np.errstate(all="ignore"), z.threads():
        yield


def _saturated(frame: ModelFrame, family: Family) -> float:
    """The log-likelihood of a perfect fit, from which a deviance is measured."""

    def exact(block: Block) -> Floats:
        return np.maximum(block.y, 1e-300)

    return float(frame.total(lambda block: family.log_likelihood(block, exact, Scale(0, 0, 0))))
