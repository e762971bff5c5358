"""What is observed on each row, and how a response is read into it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.misread import refuse_misread_numbers, words_in
from rstyle.rlang.values import Coded, Columns, Text, Value

MAX_CATEGORIES = 1000  # of a response; a Dask frame's sample holds up to one more
_ONE_NAN = np.array(np.nan).tobytes()


@dataclass(frozen=True, eq=False)
class Outcome:
    """What is observed on each row. A binomial `y` is a share, and its weights count the trials.

    With `categories`, `y` holds each row's position among them, or has a column for each.
    """

    y: Floats
    weights: Floats | None = None
    trials: Floats | None = None
    categories: tuple[str, ...] = ()

    @classmethod
    def unobserved(cls, size: int, weights: Floats | None) -> "Outcome":
        """NaN in every row, which takes no memory."""
        return cls(np.ndarray(size, float, _ONE_NAN, strides=(0,)), weights)

    def take(self, rows: slice) -> "Outcome":
        weights, trials = (None if a is None else a[rows] for a in (self.weights, self.trials))
        return Outcome(self.y[rows], weights, trials, self.categories)


# Takes the response and the weights of the fitted rows, with the response's label between them.
# The response is as the formula made it: a factor still has the levels that those rows lack.
OutcomeReader = Callable[[Value, str, Floats | None], Outcome]


def in_sorted_categories(y: Floats, categories: tuple[str, ...]) -> Floats:
    """The `y` of sorted categories, which is the same whichever of them was the baseline."""
    if not categories:
        return y
    order = np.argsort(categories)
    return y[:, order] if y.ndim == 2 else order.argsort().astype(float)[y.astype(np.intp)]


def numeric_outcome(response: Value, label: str, weights: Floats | None) -> Outcome:
    if isinstance(response, Columns) and len(response.names) > 1:
        raise RStyleError(
            f"The response {label} is a matrix, which is not supported. Fit each column in turn."
        )
    if isinstance(response, Coded):
        if isinstance(response, Text):
            on_behalf_of(label, refuse_misread_numbers, response)
        words = words_in(response)
        way_out = ""
        if np.count_nonzero(response.counts()) == 2:
            way_out = " For two categories, use glm(family=binomial)."
        elif not words:
            way_out = f" If its labels are quantities, write as.numeric(as.character({label}))."
        raise RStyleError(
            f"The response {label} must be numeric, but is {response.kind}"
            f"{f' that holds {listing(words, 3)}' if words else ''}.{way_out}"
        )
    return Outcome(numbers_in(response, label), weights)
