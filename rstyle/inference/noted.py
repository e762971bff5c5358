"""Vectors and matrices that say which covariance they came from. An operation drops the note."""

import functools
from typing import Any

import pandas as pd

from rstyle.labelled import Matrix, Vector
from rstyle.labelled.unlabelled import Unlabelled, UnlabelledMatrix, has_labels


def note_lines(note: str | None) -> list[str]:
    return [f"Standard errors: {note}"] if note else []


class NotedVector(Vector):
    _metadata = [*pd.Series._metadata, "_note"]  # noqa: RUF012
    _note: str | None = None

    def lines(self) -> list[str]:
        return super().lines() + note_lines(self._note)


class NotedMatrix(Matrix):
    _metadata = ["_note"]  # noqa: RUF012
    _note: str | None = None

    def lines(self) -> list[str]:
        return super().lines() + note_lines(self._note)


class UnlabelledNotedMatrix(UnlabelledMatrix, NotedMatrix):
    pass


def noted(values: Any, note: str | None) -> Any:
    if note is not None and isinstance(values, Unlabelled):
        values.shown_as = functools.partial(noted, note=note)
    if note is None or not isinstance(values, pd.Series | pd.DataFrame):  # such as a lazy one
        return values
    kind = NotedMatrix if has_labels(values) else UnlabelledNotedMatrix
    result = (NotedVector if values.ndim == 1 else kind)(values, copy=False)
    result._note = note
    return result
