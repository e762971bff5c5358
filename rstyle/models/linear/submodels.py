"""Linear models on the same rows, measured without fitting them."""

from collections.abc import Hashable, Sequence

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import warn
from rstyle.design.frame import ModelFrame
from rstyle.design.layout import TermColumns
from rstyle.design.rank import solve_design
from rstyle.fit.deviance_submodels import DevianceSubmodels
from rstyle.fit.submodels import Blocks, Criterion, Submodel, Tests, changes, df_changes
from rstyle.fit.working_problem import WorkingProblem
from rstyle.numerics.least_squares import Solution
from rstyle.numerics.updates import rss_with_each, rss_without


class LinearSubmodels(DevianceSubmodels):
    """Works on one triangle, and returns to the rows only for columns that it lacks."""

    tests = ("Chisq", "LRT", "F")
    needs_refits = False

    def __init__(self, fit: WorkingProblem, frame: ModelFrame) -> None:
        super().__init__(fit, frame)
        self._pool: Floats | None = None
        self._columns: dict[Hashable, range] = {}
        if frame is fit.frame:
            self._keep(frame, fit.solution.triangle)

    def criterion_name(self, criterion: Criterion) -> str:
        return "Cp" if criterion.scale else "AIC"

    def aic(self, model: Submodel, criterion: Criterion) -> float:
        return float(self._criteria([model], criterion)[0])

    def _criteria(self, models: Sequence[Submodel], criterion: Criterion) -> Floats:
        """With a known variance, n is taken off to give Mallows' Cp."""
        return super()._criteria(models, criterion) - (self.frame.nobs if criterion.scale else 0)

    def table(self, models: Sequence[Submodel], criterion: Criterion, own_aic: float) -> Tests:
        rss = np.array([model.deviance for model in models])
        sums = {"Df": df_changes(models), "Sum of Sq": changes(models, rss), "RSS": rss}
        return sums | {self.criterion_name(criterion): self._criteria(models, criterion)}

    def test(self, models: Sequence[Submodel], criterion: Criterion, test: str) -> Tests:
        columns = super().test(models, criterion, test)
        return columns if test == "F" else {"Pr(>Chi)": columns["Pr(>Chi)"]}

    def warn_if_perfect(self) -> None:
        effects = self.fit.solution.effects[int(self._terms.intercept) :]
        if self.fit.residual_deviance <= 1e-10 * (effects @ effects):
            warn(
                "The fit is essentially perfect, so comparing models reflects only rounding error."
            )

    def of_columns(self, columns: Sequence[int]) -> Submodel:
        part = solve_design(self.frame, self.fit.solution.triangle, self.fit.tol, columns)
        return Submodel(part.rank, part.rss)

    def measure(self, blocks: Blocks) -> Submodel:
        solution = self._solve(blocks)
        return self._measured(solution.rank, solution.rss)

    def without(self, blocks: Blocks, positions: Sequence[int]) -> list[Submodel]:
        solution = self._solve(blocks)
        if solution.rank < len(solution.coefficients):
            return super().without(blocks, positions)
        spans = self._spans(blocks)
        found = rss_without(solution, [spans[i] for i in positions])
        return [
            Submodel(solution.rank - blocks[i].width, rss)
            for i, rss in zip(positions, found, strict=True)
        ]

    def _with_each(self, blocks: Blocks, extras: Blocks) -> list[Submodel]:
        self._prepare([*blocks, *extras])
        solution = self._solve(blocks)
        kept = np.array(self._places(blocks), dtype=np.intp)[solution.kept].tolist()
        firsts = [self._columns[_identity(extra)].start for extra in extras]
        assert self._pool is not None
        found = rss_with_each(self._pool, kept, firsts, self.fit.tol)
        return [
            self._measured(len(kept) + 1, rss)
            if extra.width == 1 and rss == rss
            else self.measure([*blocks, extra])
            for extra, rss in zip(extras, found.tolist(), strict=True)
        ]

    def _measured(self, rank: int, rss: float) -> Submodel:
        return Submodel(rank, rss if rank < self.frame.nobs else 0.0)

    def _solve(self, blocks: Blocks) -> Solution:
        self._prepare(blocks)
        assert self._pool is not None
        return solve_design(self._pooled, self._pool, self.fit.tol, self._places(blocks))

    def _prepare(self, blocks: Blocks) -> None:
        wanted = {_identity(block): block for block in blocks}
        if self._pool is None or not wanted.keys() <= self._columns.keys():
            frame = self._frame_of(list(wanted.values()))
            self._keep(frame, frame.triangle())

    def _keep(self, frame: ModelFrame, triangle: Floats) -> None:
        blocks = frame.design.layout.blocks
        self._columns = {_identity(b): range(b.span.start, b.span.stop) for b in blocks}
        self._pooled, self._pool = frame, triangle

    def _places(self, blocks: Blocks) -> list[int]:
        own = [j for block in blocks for j in self._columns[_identity(block)]]
        return [0, *own] if self._terms.intercept else own


def _identity(block: TermColumns) -> Hashable:
    """Equal for the same columns, in whichever model they stand."""
    return tuple([(variable, coding and coding.suffixes) for variable, coding in block.parts])
