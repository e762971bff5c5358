"""The fit of any likelihood that is a sum over rows. A kind of model adds only `expected`."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar, Self

import numpy as np

from rstyle.core.arrays import Floats, Ints, Mask
from rstyle.core.errors import RStyleError, warn
from rstyle.design.block import Block
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout
from rstyle.fit.base import component
from rstyle.fit.call import Call
from rstyle.fit.capabilities import Likelihood, Profiled, Scores
from rstyle.fit.row_likelihood import Problem, RowLikelihood, offsets_of, stacked_columns
from rstyle.fit.separation import Separation
from rstyle.numerics.covariance import Covariance
from rstyle.numerics.least_squares import Solution
from rstyle.numerics.newton import Maximum

MAXIT = 100


class NewtonFit(Likelihood, Scores):
    """All but the profiles, for a kind whose intervals are Wald's."""

    limit_argument: ClassVar[str] = "maxit"  # that which limits the steps

    problem: Problem
    maximum: Maximum

    @classmethod
    def of(
        cls,
        call: Call,
        frame: ModelFrame,
        likelihood: RowLikelihood,
        start: Floats | None = None,
        maxit: int = MAXIT,
    ) -> Self:
        problem, found = Problem.solved(likelihood, frame, maxit, start)
        return cls(
            call=call,
            frame=frame,
            estimates=problem.estimates(found.point.parameters),
            residual_deviance=-2 * found.point.value,
            problem=problem,
            maximum=found,
        )

    def warned(self) -> Self:
        """The fit, after any warning that its iteration calls for."""
        if self.separation:
            self.separation.warn()
        elif not self.converged:
            way_out = (
                f"Raise {self.limit_argument}=."
                if self.iter == self.problem.maxit
                else "Simplify the model."
            )
            warn(f"The fit did not converge in {self.iter} iterations. {way_out}")
        return self

    @cached_property
    def parameter_names(self) -> tuple[str, ...]:
        return self.problem.likelihood.names(self.frame.design)

    @property
    def parameter_columns(self) -> Ints:
        columns = self.stacked_parameter_columns
        return np.where(columns < len(self.layout.names), columns, -1)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return self.layout, *self.frame.design.others

    @property
    def stacked_parameter_columns(self) -> Ints:
        return self.problem.likelihood.columns(self.frame.design)

    def regressors(self, block: Block) -> tuple[Floats, Floats | None]:
        """Every design, and then the offsets of the later ones that have any."""
        x = stacked_columns(self.frame.design.others, block)
        offsets = [each for each in offsets_of(block)[1:] if each is not None]
        return (np.vstack([x, *offsets]) if offsets else x).T, block.offset

    @cached_property
    def estimable(self) -> Callable[[Floats], Mask]:
        typical = self.problem.weight / self.frame.nobs
        return partial(_estimable, self.problem.solutions, typical)

    @cached_property
    def covariance(self) -> Covariance:
        """The inverse of the observed information."""
        kept = self.problem.kept
        root = self.problem.basis[kept] @ self.maximum.point.covariance_root
        return Covariance(kept, root, math.inf)

    @cached_property
    def separation(self) -> Separation | None:
        return self.problem.separation(self.maximum)

    def scores(self, block: Block) -> Floats:
        x, known = stacked_columns(self.frame.design.others, block), np.nan_to_num(self.estimates)
        with np.errstate(all="ignore"):
            scores = self.problem.likelihood.scores(block, x, known)[self.problem.kept]
        return scores if block.weights is None else np.where(block.weights > 0, scores, 0.0)

    def refitted(self, frame: ModelFrame) -> Self:
        return self.of(self.call, frame, self.problem.likelihood, maxit=self.problem.maxit)

    @property
    def refits_exactly(self) -> bool:
        return "start" not in self.call.shown

    @property
    def has_converged(self) -> bool:
        return self.converged or self.separation is not None

    def statistics(self, vcov: Any = None) -> dict[str, Any]:
        return {"edf": self.edf}

    @component
    def edf(self) -> int:
        return self.rank

    @component
    def converged(self) -> bool:
        return self.maximum.converged

    @component
    def iter(self) -> int:
        return self.maximum.steps


def _estimable(solutions: list[Solution], typical_weight: float, x: Floats) -> Mask:
    known, start = np.ones(len(x), dtype=bool), 0
    for solution in solutions:
        columns = x[:, start : (start := start + len(solution.coefficients))]
        if solution.rank < columns.shape[1]:
            known &= solution.estimable(columns, typical_weight)
    return known


class MaximumLikelihood(NewtonFit, Profiled):
    def holding(
        self, index: int, value: float, last: Floats, ahead: Floats
    ) -> tuple[Floats, float]:
        for start in ahead, last:
            if found := self.problem.holding(index, value, start):
                return self.problem.estimates(found.point.parameters), -2 * found.point.value
        raise RStyleError(f"{self.parameter_names[index]} can't be {value}.")
