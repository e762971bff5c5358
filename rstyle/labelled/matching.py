"""Putting a Series or a frame in the order of other row labels."""

from typing import Any

import pandas as pd

from rstyle.core.errors import RStyleError, listing


def by_label(labels: pd.Index, given: Any, name: str) -> Any:
    """The rows of a Series or a frame that have these labels. It must have each, once."""
    if given.index.equals(labels):
        return given
    problem = "has repeated row labels"
    if given.index.is_unique:
        positions = given.index.get_indexer(labels)
        if (positions >= 0).all():
            return given.take(positions)
        problem = f"lacks the row label {listing(labels[positions < 0], 3)}"
    raise RStyleError(
        f"{name} is matched to the rows by label, but it {problem}. "
        "Give it the data's index, or pass .to_numpy() to match by position."
    )


def unshuffled(labels: pd.Index, given: Any) -> Any:
    """A Series or a frame that has just these labels, in their order; anything else as it is."""
    if not isinstance(given, pd.Series | pd.DataFrame) or given.index.equals(labels):
        return given
    is_shuffled = len(given) == len(labels) and labels.is_unique and labels.isin(given.index).all()
    return given.take(given.index.get_indexer(labels)) if is_shuffled else given
