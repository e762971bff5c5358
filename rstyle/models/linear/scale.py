"""The limit on the size of a response."""

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.design.frame import ModelFrame


def require_squarable(frame: ModelFrame, reduced: Floats) -> None:
    """`reduced` is a response's column of the triangle."""
    size = float(np.abs(reduced).max())
    if not size < 1e150 or 0 < size < 1e-140:
        raise RStyleError(
            f"The response {frame.design.label(0)} is on a scale ({size:.0e}) whose squares are "
            "out of a double's range. Change its units."
        )
