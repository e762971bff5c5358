"""The rows of a dataset, and how a Series from elsewhere finds its place among them."""

from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.labelled.constructors import made_up_labels
from rstyle.labelled.matching import by_label
from rstyle.labelled.unlabelled import has_labels
from rstyle.rlang.conversion import is_scalar


@dataclass(eq=False)
class Alignment:
    """A frame brings its size and labels. Loose vectors have them once `adopt` has found them."""

    size: int | None = None
    index: pd.Index | None = None  # arrays, Polars and Arrow have none
    # A formula may use only variables of another length than the data's. For each such length,
    # the labels of the first Series, or the refusal that is due because another lacks them.
    others: dict[int, pd.Index] = field(default_factory=dict)
    mismatches: dict[int, RStyleError] = field(default_factory=dict)

    @property
    def labels(self) -> pd.Index:
        return made_up_labels(self.size or 0) if self.index is None else self.index

    def copy(self) -> "Alignment":
        others, mismatches = dict(self.others), dict(self.mismatches)
        return Alignment(self.size, self.index, others, mismatches)

    def adopt(self, candidates: Iterable[Any]) -> None:
        """The first vector gives the size, and the first Series of that size the labels."""
        for given in candidates:
            if isinstance(given, Mapping):
                self.adopt(given.values())
            elif isinstance(given, Sized) and not is_scalar(given):
                if self.size is None:
                    self.size = len(given)
                is_wanted = self.index is None and len(given) == self.size
                if is_wanted and has_labels(given):
                    self.index = given.index.view()  # type: ignore[attr-defined]

    def aligned(self, name: str, given: Any, as_rows: bool) -> Any:
        """A Series matched to the rows by label; anything else as it is.

        One of another length might be a parameter, such as knots, and is matched only where
        `as_rows` asks for it and it has every label. An argument, whose name is in parentheses as
        in "(weights)", can't be a parameter.
        """
        if isinstance(given, Mapping) or not has_labels(given):
            return given
        same_length, plain_name = len(given) == self.size, name.strip("()")
        if self.index is not None and (same_length or as_rows):
            try:
                return by_label(self.index, given, plain_name)
            except RStyleError:
                if same_length or name.startswith("("):
                    raise
        try:
            return by_label(self.others.setdefault(len(given), given.index), given, plain_name)
        except RStyleError as error:
            self.mismatches[len(given)] = error
            return given
