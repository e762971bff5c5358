"""A robust linear model."""

import functools
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, warn
from rstyle.core.verbs import verb_method
from rstyle.design.block import Block
from rstyle.design.quadratic_forms import squared_norms
from rstyle.fit.base import component
from rstyle.fit.capabilities import Leverages, snapped
from rstyle.fit.linear_predictor import AdditiveErrors
from rstyle.inference.coefficients.collinearity import vif
from rstyle.labelled.unlabelled import unlabelled
from rstyle.models.linear.fit import LinearFit
from rstyle.models.robust.iteration import Iteration, weighted_solve
from rstyle.models.robust.plots import plot_robust
from rstyle.models.robust.psi import Psi, evaluate
from rstyle.models.robust.sample import Sample
from rstyle.models.robust.summary import summarise
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution
from rstyle.printing.models import omitted_note
from rstyle.printing.numbers import format_number, format_numbers, signif
from rstyle.printing.vectors import named_vector


class RobustFit(AdditiveErrors, Leverages):
    reported = ("response", "nobs", "sigma")

    least_squares: LinearFit  # the same model, from which only facts about the design are taken
    sample: Sample
    influence: Psi
    iteration: Iteration

    summary = verb_method(summarise)
    plot = verb_method(plot_robust)

    @classmethod
    def of(
        cls, plain: LinearFit, sample: Sample, psi: Psi, k2: float, iteration: Iteration
    ) -> Self:
        estimates = plain.estimates.copy()
        estimates[plain.solution.kept] = iteration.beta
        return cls(
            call=plain.call,
            frame=plain.frame,
            estimates=estimates,
            dispersion=iteration.scale**2,
            found={"k2": k2},
            least_squares=plain,
            sample=sample,
            influence=psi,
            iteration=iteration,
        )

    def warned(self) -> Self:
        if not self.s:
            warn(
                "The scale is zero: the model fits so many of the rows exactly that all others "
                "count as outliers, and the standard errors are undefined."
            )
        if not self.converged:
            warn(f"The fit did not converge in {self._steps} iterations. Raise maxit=.")
        if self.iteration.undetermined.any():
            names = np.compress(self.iteration.undetermined, self.kept_names).tolist()
            warn(
                f"The rows that determine {listing(names)} all have weight zero, as outliers, so "
                "the estimate stays where the iteration left it and can't be trusted. Start "
                "nearer with init=, or use psi_huber, which gives no row weight zero."
            )
        return self

    @cached_property
    def standardized(self) -> Floats:
        """The sample's residuals in units of the scale, as psi sees them."""
        return self.sample.alike(self._raw) / (self.s or math.nan)

    @property
    def _raw(self) -> Floats:
        return self.sample.raw_residuals(self.iteration.beta)

    @cached_property
    def stddev(self) -> float:
        """What stands for sigma in the covariance: Huber (1981), section 7.6."""
        if not self.s:
            return math.nan
        sample, u = self.sample, self.standardized
        slopes = self.influence.slopes(u)
        mean = sample.total(slopes) / sample.size
        if not mean > 0:
            warn("Too few residuals lie where psi rises, so the standard errors are undefined.")
            return math.nan
        variance = sample.total((slopes - mean) ** 2) / (sample.size - 1)
        correction = 1 + self.rank * variance / (sample.size * mean**2)
        squares = sample.total((u * self.influence.weights(u)) ** 2)
        return self.s * math.sqrt(squares / self.df_residual) * correction / mean

    @cached_property
    def covariance(self) -> Covariance:
        return self.covariance_from(self.least_squares.solution.r_inverse)

    def covariance_from(self, root: Floats) -> Covariance:
        """`root` is the inverse of a triangle of the design."""
        factor = root * np.copysign(self.stddev, root.diagonal())
        return Covariance(self.least_squares.solution.kept, factor, math.inf)

    def root_under(self, weights: Floats) -> Floats:
        """The inverse of the design's triangle, under these weights and the prior ones."""
        solution = weighted_solve(self.sample, self._raw, weights)
        if solution.rank < self.rank:
            raise RStyleError("The rows of nonzero weight do not determine every coefficient.")
        return solution.r_inverse

    def score_columns(self, block: Block) -> Floats:
        return self.least_squares.kept_columns(block)

    def scores(self, block: Block) -> Floats:
        pulls = self.influence.weights(self._alike(block) / self.s) * self.response_residuals(block)
        scores = self.least_squares.kept_columns(block)
        scores *= pulls * block.or_ones(block.weights)
        return scores

    @property
    def score_scale(self) -> float:
        return self.s

    def _alike(self, block: Block) -> Floats:
        return (
            self.response_residuals(block)
            if self.sample.has_cases
            else self.pearson_residuals(block)
        )

    @cached_property
    def bread_root(self) -> Floats:
        """From X' diag(psi') X, which is formed in a basis where the columns are orthonormal."""
        if not self.s:
            raise RStyleError("The fit's scale is zero, so it has no sandwich covariance.")
        basis = self.least_squares.solution.r_inverse
        slopes = self.sample.weighted(self.influence.slopes(self.standardized))

        def of_block(block: Block) -> Floats:
            q = basis.T @ self.least_squares.kept_columns(block)
            return (q * slopes[block.rows]) @ q.T

        values, vectors = linalg.eigh(self.frame.total(of_block))
        if values.min(initial=1) < 1e-10:
            raise RStyleError(
                "The fit has no sandwich covariance: some coefficient rests only on rows that lie "
                "where psi is flat or falls, as the few rows of a rare level may."
            )
        return basis @ vectors / np.sqrt(values)

    def leverages(self) -> Callable[[Block], Floats]:
        """In the last weighted solve, as the sandwich package has them."""
        kept, weights = self.covariance.kept, self.sample.weighted(self.iteration.weights)
        norms = squared_norms(self.layout, kept, self.root_under(self.iteration.weights))
        nearly_one = self.least_squares.nearly_one
        return lambda block: snapped(norms(block) * weights[block.rows], nearly_one)

    def _aliasing(self) -> tuple[Solution, Callable[[Block], Floats | None]]:
        return self.least_squares._aliasing()

    @property
    def weights_are_counts(self) -> bool:
        counts = self.sample.counts
        return counts is not None and bool(counts.max() > 1 and not (counts % 1).any())

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"sigma": self.s, "converged": self.converged, "df_residual": self.df_residual}

    @verb_method
    def sigma(self) -> float:
        return self.s

    @verb_method
    def vif(self) -> Any:
        """The covariance is a multiple of that of least squares, so the factors are the same."""
        return vif(self.least_squares)

    def lines(self) -> list[str]:
        outcome = f"Ran {self._steps} iterations without convergence"
        rows, cells = self.frame.nobs, format_numbers(self.estimates)
        return [
            *("Call:", *self.call.lines(typed=False)),
            f"Converged in {self._steps} iterations" if self.converged else outcome,
            "",
            *("Coefficients:", *named_vector(cells, self.parameter_names)),
            *("", f"Degrees of freedom: {rows} total; {rows - self.rank} residual"),
            *omitted_note(self.frame.omitted),
            f"Scale estimate: {format_number(signif(self.s, 3))} ",
        ]

    @property
    def _steps(self) -> int:
        return len(self.iteration.changes)

    @component
    def df_residual(self) -> Any:
        return self.sample.size - self.rank

    @component
    def s(self) -> float:
        return self.iteration.scale

    @component
    def w(self) -> Any:
        """The weights of the last step. As in MASS, they include case weights."""
        weights, counts = self.iteration.weights, self.sample.counts
        spread = self.sample.spread(weights if counts is None else weights * counts)
        return self.sample.frame.labelled(spread.copy(), padded=False)

    @component
    def wresid(self) -> Any:
        """The residuals, times the roots of the weights if those are inverse variances."""
        return self.frame.per_row(self._alike, padded=False)

    @component
    def psi(self) -> Callable[..., Any]:
        return functools.partial(evaluate, self.influence)

    @component
    def conv(self) -> Any:
        return unlabelled(np.array(self.iteration.changes))

    @component
    def converged(self) -> bool:
        return self.iteration.converged
