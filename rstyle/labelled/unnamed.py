"""A vector that R prints without names, and that its users index from 1."""

from collections.abc import Sequence

import numpy as np

from rstyle.labelled import Vector, layouts, numbered


class Unnamed(Vector):
    """Labelled 1..n, and printed as `[1] ...`."""

    def lines(self) -> list[str]:
        return layouts.vector_lines(self, named=False)


def unnamed(values: Sequence[float]) -> Unnamed:
    return Unnamed(np.array(values, dtype=float), numbered(len(values)), copy=False)
