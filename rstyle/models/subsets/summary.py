"""What a subset search reports."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.verbs import verb_method
from rstyle.labelled import matrix
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import error_columns, plain
from rstyle.models.subsets.plots import plot_criterion, plot_error


@dataclass(frozen=True, eq=False, repr=False)
class SubsetsSummary(Printed):
    """The rows of `which` are labelled by size; the criteria count the same models from 1."""

    which: pd.DataFrame
    rsq: pd.Series
    rss: pd.Series
    adjr2: pd.Series
    cp: pd.Series
    bic: pd.Series
    obj: Any
    _shows_matrix: bool
    _logical: bool

    @property
    def outmat(self) -> pd.DataFrame | None:
        """`which` as it is printed: without the intercept, and with each model's rank."""
        if not self._shows_matrix:
            return None
        sizes = self.which.index.to_numpy()
        ranks = 1 + np.arange(len(sizes)) - sizes.searchsorted(sizes)
        chosen = self.which.iloc[:, int(self.obj.intercept) :]
        cells = chosen.to_numpy() if self._logical else np.where(chosen, "*", " ")
        rows = [f"{size}  ( {rank} )" for size, rank in zip(sizes, ranks, strict=True)]
        return matrix(cells, rows, chosen.columns)

    def lines(self) -> list[str]:
        outmat = self.outmat
        return self.obj.lines() + ([] if outmat is None else outmat.lines())

    plot = verb_method(plot_criterion)


@dataclass(frozen=True, eq=False, repr=False)
class ErrorBySize(Printed):
    """Cross-validated mean squared errors. A size that some fold could not reach has none."""

    errors: pd.DataFrame  # folds by sizes

    @property
    def error(self) -> pd.Series:
        """The mean over the folds, labelled by size."""
        return self.errors.mean(skipna=False)

    @property
    def se(self) -> pd.Series:
        """The standard error of that mean."""
        return self.errors.sem(skipna=False)

    @property
    def size(self) -> int:
        """The size with the least error."""
        return int(self.error.idxmin())

    def lines(self) -> list[str]:
        table = matrix(np.column_stack([self.error, self.se]), self.errors.columns, ("MSE", "SE"))
        return [
            f"{len(self.errors)}-fold cross-validated error by size",
            *table.lines(),
            f"Least at size {self.size}",
        ]

    plot = verb_method(plot_error)

    @verb_method
    def tidy(self) -> pd.DataFrame:
        errors = error_columns(self.error.to_numpy(), self.se.to_numpy())
        return plain({"size": self.errors.columns.to_numpy(), **errors})
