"""The linear predictor split by term, for `predict(type="terms")` and partial residuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rstyle.core.arguments import positions_among
from rstyle.core.arrays import Floats
from rstyle.design.block import Block
from rstyle.model.model import Model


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
    fit: Model, terms: str | int | Sequence[str | int] | None = None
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
        np.nan_to_num(fit.beta),
    )
