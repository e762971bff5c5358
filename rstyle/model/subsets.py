"""The state of a subset search. `Subsets` adds the ways to choose a model from it."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.arguments import whole_number
from rstyle.core.arrays import Ints
from rstyle.design.frame import ModelFrame
from rstyle.labelled import matrix
from rstyle.labelled.classes import Printed
from rstyle.model.call import Call
from rstyle.model.model import LeastSquares
from rstyle.models.subsets.search.columns import Subset
from rstyle.models.subsets.search.search import Search
from rstyle.numerics.least_squares import TOLERANCE, Solution, solve
from rstyle.numerics.triangle import of_columns
from rstyle.results.subsets import ErrorBySize, search_lines
from rstyle.rlang.syntax.deparse import deparse_lines
from rstyle.rlang.syntax.tree import Apply, Argument


@dataclass(frozen=True, eq=False, repr=False)
class SubsetSearch(Printed):
    call: Call
    frame: ModelFrame  # with every column
    search: Search
    full: Solution  # of every column
    models: tuple[Subset, ...]  # by size, then fit
    typed: tuple[Argument, ...] = ()  # R prints this call as it was typed

    @property
    def intercept(self) -> bool:
        return self.frame.design.terms.intercept

    @property
    def method(self) -> str:
        return self.search.method

    @property
    def nvmax(self) -> int:
        """The largest size that was asked for and that the columns allow."""
        return min(self.search.nvmax, self.full.rank) - self.intercept

    @property
    def sizes(self) -> Ints:
        """How many columns each model has, beside the intercept."""
        return np.array([len(model.columns) for model in self.models]) - self.intercept

    @functools.cached_property
    def order(self) -> list[int]:
        """The columns as R lists them: those forced in, the free ones, those forced out."""
        place = dict.fromkeys(self.search.force_in, -1) | dict.fromkeys(self.search.force_out, 1)
        return sorted(range(len(self.full.coefficients)), key=lambda j: place.get(j, 0))

    @property
    def xnames(self) -> list[str]:
        return [self.frame.design.layout.names[j] for j in self.order]

    def model(self, id: Any) -> Subset:
        """The model in this row of the summary, counted from 1."""
        return self.models[whole_number("id", id, 1, len(self.models)) - 1]

    def solution_of(self, columns: list[int]) -> Solution:
        return solve(of_columns(self.full.triangle, columns), TOLERANCE, self.intercept)

    @property
    def nullrss(self) -> float:
        """The residual sum of squares of the intercept alone, or of nothing."""
        return float(np.square(self.full.triangle[int(self.intercept) :, -1]).sum())

    def lines(self) -> list[str]:
        call = deparse_lines(Apply("regsubsets.formula", self.typed)) if self.typed else []
        flags = [np.isin(self.order, of) for of in (self.search.force_in, self.search.force_out)]
        forced = matrix(np.transpose(flags), self.xnames, ("Forced in", "Forced out"))
        variables = forced.iloc[int(self.intercept) :]
        return search_lines(
            call, variables, self.intercept, self.search.nbest, self.nvmax, self.method
        )


@dataclass(frozen=True, eq=False)
class ChosenByCV(LeastSquares):
    """Least squares on a subset whose size was cross-validated."""

    cv: ErrorBySize
