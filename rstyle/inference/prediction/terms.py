"""The linear predictor split by term, for `predict(type="terms")` and partial residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.fit.base import Fit
from rstyle.labelled import Matrix, Table
from rstyle.labelled.unlabelled import UnlabelledFrame, has_labels
from rstyle.printing.numbers import format_number


@dataclass(frozen=True, eq=False)
class TermContributions:
    """With an intercept, columns are centred on their training means; the rest is `constant`."""

    labels: list[str]
    spans: list[slice]
    centre: Floats
    beta: Floats

    @property
    def constant(self) -> float:
        return float(self.centre @ self.beta)

    def of(self, block: Block) -> Floats:
        x = block.x() - self.centre
        parts = [x[:, span] @ self.beta[span] for span in self.spans]
        return np.array(parts).reshape(len(parts), block.size).T

    def variances(self, block: Block, variances_of: Callable[[Floats, int], Floats]) -> Floats:
        """`variances_of` takes some columns of the design, and the position of the first."""
        x = block.x() - self.centre
        parts = [variances_of(x[:, span], span.start) for span in self.spans]
        return np.array(parts).reshape(len(parts), block.size).T


def term_contributions(
    fit: Fit, terms: str | int | Sequence[str | int] | None = None
) -> TermContributions:
    layout = fit.layout
    chosen = positions_among("terms", terms, layout.terms.term_labels)
    centre = np.zeros(len(layout.names))
    if layout.terms.intercept:
        centre = fit.frame.total(lambda block: block.x().sum(axis=0)) / len(fit.frame)
    return TermContributions(
        [layout.terms.term_labels[i] for i in chosen],
        [layout.blocks[i].span for i in chosen],
        centre,
        np.nan_to_num(fit.estimates),
    )


class TermPredictions(Table):
    """A column for each term. A row's sum, plus `constant`, is its linear predictor."""

    _metadata = [*Table._metadata, "constant"]  # noqa: RUF012
    constant: float

    def body(self) -> list[str]:
        return [*Matrix(self).lines(), 'attr(,"constant")', f"[1] {format_number(self.constant)}"]


class UnlabelledTermPredictions(UnlabelledFrame, TermPredictions):
    pass


def with_constant(columns: Any, constant: float) -> Any:
    """A lazy frame stays one."""
    kind = TermPredictions if has_labels(columns) else UnlabelledTermPredictions
    result = kind(columns) if isinstance(columns, pd.DataFrame) else columns
    result.constant = constant
    return result
