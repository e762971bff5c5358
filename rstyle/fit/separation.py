"""A likelihood that has no maximum, because some outcomes are predicted perfectly."""

from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import listing, warn


class Separation(NamedTuple):
    terms: list[str]
    elsewhere: Floats  # rows of parameters that fit the other outcomes as the estimates do

    @classmethod
    def along(cls, terms: list[str], estimates: Floats, moves: Floats) -> "Separation":
        """The estimates have run off by the sum of `moves`, none of which the other rows feel."""
        # Two points, lest a quantity be the same at the estimates and at one of them by symmetry.
        shares = [np.ones(len(moves)), np.linspace(0.9, 0.4, len(moves))]
        return cls(terms, np.nan_to_num(estimates) - shares @ moves)

    def warn(self, way_out: str = "") -> None:
        warn(
            f"There is separation by {listing(self.terms)}: some outcomes are predicted perfectly, "
            "so the true estimates are infinite and their standard errors mean nothing. "
            f"Merge levels, or leave the term out.{way_out}"
        )
