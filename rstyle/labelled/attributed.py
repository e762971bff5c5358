"""Matrices that carry R's attributes, as a spline basis carries its knots."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from rstyle.labelled import layouts
from rstyle.labelled.classes import Matrix
from rstyle.labelled.unlabelled import UnlabelledMatrix, has_labels
from rstyle.printing.text import justify


class AttributedMatrix(Matrix):
    """Any operation gives a plain matrix, since the attributes would no longer describe it."""

    _metadata = ["attributes", "_has_row_names"]  # noqa: RUF012
    attributes: dict[str, Any]
    _has_row_names: bool

    def lines(self) -> list[str]:
        shown = pd.DataFrame(self)
        if not self._has_row_names:
            shown = shown.set_axis(justify([f"[{i + 1},]" for i in range(len(self))], True))
        lines = layouts.matrix_frame_lines(shown)
        for name, value in self.attributes.items():
            lines += _lines(f'attr(,"{name.replace("_", ".")}")', value)
        return lines


class UnlabelledAttributedMatrix(UnlabelledMatrix, AttributedMatrix):
    pass


def with_attributes(table: Any, attributes: dict[str, Any], has_row_names: bool) -> Any:
    kind = AttributedMatrix if has_labels(table) else UnlabelledAttributedMatrix
    result = kind(table, copy=False)
    result.attributes, result._has_row_names = attributes, has_row_names
    return result


def _lines(tag: str, value: Any) -> Iterator[str]:
    """A dict prints as R's named list, a tuple as its plain list, and all else as a vector."""
    yield tag
    if not isinstance(value, dict | tuple):
        yield from layouts.vector_lines(pd.Series(value), named=False)
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
        yield from _lines(f"{tag}${key}" if isinstance(key, str) else f"{tag}[[{key}]]", item)
        yield ""
