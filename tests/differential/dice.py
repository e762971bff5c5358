"""Seeded choices."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return bool(self.random() < probability)

    def pick(self, options: Sequence[T]) -> T:
        return options[self.integers(len(options))]

    def some(self, options: Sequence[T], least: int, most: int) -> list[T]:
        """Distinct options, in a random order."""
        count = self.integers(least, most + 1)
        return [options[i] for i in self.permutation(len(options))[:count]]
