"""The fit of one quantile."""

import math
from functools import cached_property
from typing import Any, Self

import numpy as np

from rstyle.core.arguments import at_most_one
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import shared, verb_method
from rstyle.design.block import Block
from rstyle.design.memory_frame import MemoryFrame
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import HasLikelihood, Scores
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.inference.prediction.predict import predict
from rstyle.models.quantile import errors
from rstyle.models.quantile.anova import compare
from rstyle.models.quantile.solver import Programme, Vertex
from rstyle.models.quantile.summary import COVARIANCES, printout, summarise
from rstyle.numerics.covariance import Covariance
from rstyle.printing.numbers import format_numbers
from rstyle.printing.vectors import named_vector


class QuantileFit(AdditiveErrors, HasLikelihood, Scores):
    """Its `expected` value is the quantile, and so that is what every verb of means speaks of."""

    reported = ("response", "tau", "nobs", "pseudo_r_squared")

    frame: MemoryFrame
    kept: Ints  # the columns that are not aliased
    programme: Programme  # on those, and the rows of positive weight
    vertex: Vertex
    quantile: float

    summary = verb_method(summarise)
    anova = verb_method(compare)

    @classmethod
    def of(
        cls, call: Call, frame: MemoryFrame, kept: Ints, programme: Programme, tau: float
    ) -> Self:
        vertex, estimates = programme.solve(tau), np.full(len(frame.design.layout.names), np.nan)
        estimates[kept] = programme.coefficients(vertex)
        return cls(
            call=call,
            frame=frame,
            estimates=estimates,
            kept=kept,
            programme=programme,
            vertex=vertex,
            quantile=tau,
        )

    @property
    def parts(self) -> tuple["QuantileFit", ...]:
        return (self,)

    def require_spare_rows(self) -> None:
        if not self.vertex.residuals.any():
            raise RStyleError("The fit passes through every row, so its errors can't be estimated.")

    def hessian_root(self, se: str, hs: bool = True) -> Floats:
        """Of the inverse, on the programme's orthonormal columns."""
        self.require_spare_rows()
        if se == "iid":
            return np.eye(self.rank) * math.sqrt(errors.sparsity(self.vertex, self.tau, hs))
        if se == "ker":
            densities = errors.kernel_densities(self.vertex, self.tau, hs)
        else:
            densities = self._densities if hs else self._local_densities(hs)
        return errors.hessian_root(self.programme, densities, se)

    def _local_densities(self, hs: bool = True) -> Floats:
        return errors.local_densities(self.programme, self.tau, hs)

    _densities = cached_property(_local_densities)

    def asymptotic(self, se: str, hs: bool = True) -> Covariance:
        root = self.hessian_root(se, hs)
        factor = self.programme.r_inverse @ root @ root.T * math.sqrt(self.tau * (1 - self.tau))
        return Covariance(self.kept, factor, self.df_residual)

    def resampled(self, draws: Floats) -> Covariance:
        return Covariance(self.kept, errors.root_of_draws(draws), self.df_residual)

    @cached_property
    def covariance(self) -> Covariance:
        return self.asymptotic("nid")

    def named_covariance(self, vcov: Any) -> Covariance | None:
        if str(vcov) not in COVARIANCES:
            return None
        if vcov != "boot":
            found = self.asymptotic(vcov)
        else:
            self.require_spare_rows()
            found = self.resampled(errors.bootstrap(self.programme, [self.tau])[0])
        return Covariance(found.kept, found.factor, found.df, COVARIANCES[vcov])

    @property
    def kept_names(self) -> list[str]:
        return [self.parameter_names[j] for j in self.kept]

    @cached_property
    def _duals(self) -> Floats:
        """For every row of the frame; 0 where the weight is."""
        duals = np.zeros(len(self.frame))
        duals[self.frame.counted] = self.programme.duals(self.vertex)
        return duals

    def score_columns(self, block: Block) -> Floats:
        return block.columns(self.layout)[self.kept]

    def scores(self, block: Block) -> Floats:
        return self.score_columns(block) * (self._duals[block.rows] * block.or_ones(block.weights))

    @property
    def bread_root(self) -> Floats:
        return self.programme.r_inverse @ self.hessian_root("nid")

    def log_likelihood(self) -> float:
        """Of asymmetric Laplace errors, at their best scale, which a row's weight divides."""
        if not self.rho:
            return math.inf
        n, tau = self.frame.nobs, self.tau
        return n * (math.log(tau * (1 - tau) * n / self.rho) - 1) + self.frame.log_weights

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        likelihood = self.log_likelihood()
        aic, bic = (k * self.rank - 2 * likelihood for k in (2, math.log(self.frame.nobs)))
        criteria = {"logLik": likelihood, "AIC": aic, "BIC": bic}
        return {"tau": self.tau, **criteria, "df_residual": self.df_residual}

    def description(self) -> dict[str, Any]:
        """The pseudo-R-squared is that of Koenker and Machado (1999)."""
        y, tau, block = self.programme.y, self.tau, self.frame.as_block()
        if self.layout.terms.intercept:
            constant = Programme.of(block.or_ones(block.weights)[None, self.frame.counted], y)
            y = constant.solve(tau).residuals
        null = float(y @ (tau - (y < 0)))
        explained = 1 - self.rho / null if null else math.nan
        response = super().description()["response"]
        return {"response": response, "tau": tau, "pseudo_r_squared": explained}

    def lines(self) -> list[str]:
        return printout(self, named_vector(format_numbers(self.estimates), self.parameter_names))

    @verb_method
    def predict(
        self,
        newdata: Any = None,
        se_fit: bool = False,
        *,
        se: str | None = None,
        vcov: Any = None,
        **how: Any,
    ) -> Any:
        """`se` is quantreg's name for `vcov`, and "higher" its name for the upper limit."""
        at_most_one("the standard errors", se=se, vcov=vcov)
        found = shared(predict)(self, newdata, se_fit, vcov=vcov if se is None else se, **how)
        table = found.fit if se_fit else found
        if list(getattr(table, "columns", ())) == ["fit", "lwr", "upr"]:
            table.columns = ["fit", "lower", "higher"]
        if se_fit:
            del found.residual_scale
        return found

    @component
    def tau(self) -> float:
        return self.quantile

    @component
    def rho(self) -> float:
        """The least weighted loss."""
        return float(self.vertex.residuals @ self.vertex.scores)

    @component
    def dual(self) -> Any:
        """The regression rank scores: 1 above the fit, 0 below it, and between in the basis."""
        return self.frame.labelled((self._duals + 1 - self.tau).clip(0, 1), padded=False)

    @component
    def unique(self) -> bool:
        """Whether no other coefficients fit as well."""
        return self.programme.is_unique(self.vertex, self.tau)
