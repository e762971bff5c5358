"""What is observed on each row, and how a response is read into it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing, on_behalf_of
from rstyle.rlang.library.registry import numbers_in
from rstyle.rlang.misread import refuse_misread_numbers, words_in
from rstyle.rlang.values import Coded, Columns, Text, Value


class Outcome(NamedTuple):
    """What is observed on each row. A binomial `y` is a share, and its weights count the trials."""

    y: Floats
    weights: Floats | None = None
    trials: Floats | None = None


OutcomeReader = Callable[[Value, str, Floats | None], Outcome]  # response, its label, weights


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
