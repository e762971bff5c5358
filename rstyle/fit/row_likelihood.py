"""A log-likelihood that is a sum over rows, and its maximum.

A Hessian squares the condition number of the design. So the likelihood is maximised on orthonormal
combinations of the columns, and the estimates are carried back to the columns themselves.
"""

import functools
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np
from scipy import linalg

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.frozen import Frozen
from rstyle.design.block import Block
from rstyle.design.design import Design
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import Layout
from rstyle.design.rank import rank_of
from rstyle.families.family import total_weight
from rstyle.fit.separation import Separation
from rstyle.numerics.least_squares import Solution
from rstyle.numerics.newton import Derivatives, Maximum, maximise

MAX_PARAMETERS = 3000
TOLERANCE = 1e-11  # glm's, under which a column is aliased
_APPROXIMATE_STEPS = 3


class RowLikelihood(Frozen, ABC):
    """By default the parameters are a coefficient for each column, and then any others.

    `x` is a block's design, transposed, with that of each further part of the formula below it. It
    may have been combined as in `basis`. An aliased parameter comes as 0.
    """

    @abstractmethod
    def derivatives(self, block: Block, x: Floats, parameters: Floats) -> Derivatives:
        """The weighted sum over a block's rows, with its gradient and Hessian. Out of the
        parameters' range the sum is NaN or minus infinity."""

    @abstractmethod
    def scores(self, block: Block, x: Floats, parameters: Floats) -> Floats:
        """Each row's share of the gradient, as parameters x rows."""

    def names(self, design: Design) -> tuple[str, ...]:
        return design.layout.names

    def start(self, frame: ModelFrame) -> Floats:
        """Parameters at which the outcomes are neither certain nor impossible."""
        return np.zeros(len(self.names(frame.design)))

    @property
    def approximation(self) -> "RowLikelihood | None":
        """For a likelihood with several peaks: one of the same parameters that has a single peak,
        towards which the first steps go."""
        return None

    def columns(self, design: Design) -> Ints:
        """The row of `x` that each parameter multiplies, or -1."""
        positions = np.arange(len(self.names(design)))
        width = sum(len(layout.names) for layout in (design.layout, *design.others))
        return np.where(positions < width, positions, -1)

    def basis(self, design: Design, mixing: Floats) -> Floats:
        """B, such that parameters p on `mixing.T @ x` are the same model as B p on `x`.

        `mixing` is upper triangular, and leaves an intercept as it is.
        """
        basis = np.eye(len(self.names(design)))
        basis[: len(mixing), : len(mixing)] = mixing
        return basis


def mean_offset(frame: ModelFrame) -> float:
    """For a `start` to allow for."""
    if not frame.design.offset_keys:
        return 0.0
    total = frame.total(lambda block: block.or_ones(block.weights) @ block.or_ones(block.offset))
    return total / frame.total(total_weight)


def stacked_columns(others: tuple[Layout, ...], block: Block) -> Floats:
    """A block's `x`, given the layouts of the formula's further parts."""
    x = block.columns(block.layout)
    return np.vstack([x, *map(block.columns, others)]) if others else x


def offsets_of(block: Block) -> list[Floats | None]:
    """That of each design."""
    further = (
        [block.arrays[v][block.rows] for v in terms.offsets] for terms in block.layout.terms.others
    )
    return [block.offset, *(np.sum(each, axis=0) if each else None for each in further)]


class Problem(Frozen):
    """A likelihood on the orthonormal columns of a frame. Its own parameters are `working` ones."""

    likelihood: RowLikelihood
    frame: ModelFrame
    maxit: int
    solutions: list[Solution]  # the triangle and the rank of each design
    weight: float  # of all the rows
    mixing: Floats
    basis: Floats
    directions: Floats  # one for each parameter that is not aliased, as `maximise` takes them

    @classmethod
    def solved(
        cls, likelihood: RowLikelihood, frame: ModelFrame, maxit: int, start: Floats | None
    ) -> tuple[Self, Maximum]:
        if len(likelihood.names(frame.design)) > MAX_PARAMETERS:
            raise RStyleError(
                f"The model has {len(likelihood.names(frame.design)):,} parameters, past the limit "
                f"of {MAX_PARAMETERS:,}. Merge levels of the factors, or leave terms out."
            )
        parts = [frame, *map(frame.other, range(len(frame.design.others)))]
        solutions, weight = [rank_of(part, TOLERANCE) for part in parts], frame.total(total_weight)
        mixing = _orthonormalising(solutions, weight)
        basis = likelihood.basis(frame.design, mixing)
        problem = cls(
            likelihood=likelihood,
            frame=frame,
            maxit=maxit,
            solutions=solutions,
            weight=weight,
            mixing=mixing,
            basis=basis,
            directions=np.eye(len(basis))[:, basis.diagonal() != 0],
        )
        usual = problem.working(likelihood.start(frame))
        at_usual = problem.derivatives(usual)
        information = abs(at_usual[2].diagonal()[problem.kept])
        errors = np.where(information > 0, information, weight) ** -0.5
        problem = replace(problem, directions=problem.directions * errors)
        first, known = (usual, at_usual) if start is None else (problem.working(start), None)
        if start is None and likelihood.approximation:
            rough = replace(problem, likelihood=likelihood.approximation).derivatives
            if near := maximise(rough, usual, problem.directions, weight, _APPROXIMATE_STEPS):
                first, known = near.point.parameters, None
        found = maximise(problem.derivatives, first, problem.directions, weight, maxit, known)
        if found is None:
            raise RStyleError(
                "The data have no probability at the starting values. "
                + ("Check the offset." if start is None else "Change start=, or leave it out.")
            )
        if found.flat.size and start is None and likelihood.approximation:
            # That led to a boundary. Another path may reach a true peak above it.
            other = maximise(problem.derivatives, usual, problem.directions, weight, maxit)
            if other and other.converged and not other.flat.size:
                found = max(found, other, key=lambda each: each.point.value)
        return problem, found

    @property
    def kept(self) -> Ints:
        """The parameters that are not aliased."""
        return self.basis.diagonal().nonzero()[0]

    def estimates(self, working: Floats) -> Floats:
        return np.where(self.basis.diagonal() != 0, self.basis @ working, np.nan)

    def working(self, estimates: Floats) -> Floats:
        kept, working = self.kept, np.zeros(len(estimates))
        working[kept] = np.linalg.solve(self.basis[kept][:, kept], estimates[kept])
        return working

    @np.errstate(all="ignore")
    def derivatives(self, working: Floats) -> Derivatives:
        parts = self.likelihood, self.frame.design.others, self.mixing, working
        return self.frame.reduce(functools.partial(_of_block, *parts), _added)

    def holding(self, index: int, value: float, start: Floats) -> Maximum | None:
        """The maximum among the parameters of which one has this value."""
        working, normal = self.working(start), self.basis[index] @ self.directions
        gap = value - self.basis[index] @ working
        working += self.directions @ normal * (gap / (normal @ normal))
        free = self.directions @ linalg.null_space(normal[None])
        return maximise(self.derivatives, working, free, self.weight, self.maxit)

    def separation(self, found: Maximum) -> Separation | None:
        if not found.flat.size:
            return None
        working, design = found.point.parameters, self.frame.design
        moves = (self.basis @ found.flat * linalg.lstsq(found.flat, working)[0]).T
        layouts = design.layout, *design.others
        labels = [("", *each.terms.term_labels)[i] for each in layouts for i in each.assign]
        spreads = [
            np.hypot.reduce(solution.triangle[int(each.terms.intercept) :, :-1], initial=0.0)
            for solution, each in zip(self.solutions, layouts, strict=True)
        ]
        columns = self.likelihood.columns(design)
        effects = abs(moves.sum(axis=0)) * np.concatenate([*spreads, [0]])[columns]
        least = 0.01 * max(effects.max(), self.weight**0.5)
        terms = list(dict.fromkeys(labels[j] for j in columns[effects > least]))
        return Separation.along(terms or ["(Intercept)"], self.estimates(working), moves)


def _orthonormalising(solutions: list[Solution], weight: float) -> Floats:
    """Combines each design's columns so that each has a mean square of 1. Aliased ones become 0."""
    mixing, start = np.zeros((sum(len(each.coefficients) for each in solutions),) * 2), 0
    for solution in solutions:
        inverse, kept = solution.r_inverse, start + solution.kept
        mixing[kept[:, None], kept] = inverse * np.copysign(weight**0.5, inverse.diagonal())
        start += len(solution.coefficients)
    return mixing


def _of_block(
    likelihood: RowLikelihood,
    others: tuple[Layout, ...],
    mixing: Floats,
    working: Floats,
    block: Block,
) -> Derivatives:
    x = mixing.T @ stacked_columns(others, block)
    if block.weights is not None:
        x[:, block.weights == 0] = 0  # such a row may lie where the likelihood overflows
    with np.errstate(all="ignore"):
        return likelihood.derivatives(block, x, working)


def _added(first: Derivatives, second: Derivatives) -> Derivatives:
    return first[0] + second[0], first[1] + second[1], first[2] + second[2]
