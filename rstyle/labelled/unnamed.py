"""A vector that R prints without names, and that its users index from 1."""

from collections.abc import Sequence

import numpy as np

from rstyle.labelled import Vector, layouts, numbered


class Unnamed(Vector):
    """Printed as `[1] ...`, whatever its labels."""

    def lines(self) -> list[str]:
        return layouts.vector_lines(self, named=False)


class _Numbered(Vector):
    """As in R, arithmetic on it has no names either. Other labels than 1..n are shown."""

    @property
    def _constructor(self) -> type["_Numbered"]:
        return _Numbered

    def lines(self) -> list[str]:
        return layouts.vector_lines(self, named=not self.index.equals(numbered(len(self))))


def unnamed(values: Sequence[float]) -> Vector:
    return _Numbered(np.array(values, dtype=float), numbered(len(values)), copy=False)
