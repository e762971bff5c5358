"""From a summary of each fold's rows, that of each training set."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def all_but_each(parts: Sequence[T], merge: Callable[[T, T], T]) -> Iterator[T]:
    """For each of two or more parts, the others merged. Halving shares the work among them.

    Taking each part away from the whole would be quicker, but an outlier would ruin the difference.
    """

    def within(some: Sequence[T], *outside: T) -> Iterator[T]:
        if len(some) == 1:
            yield from outside
            return
        first, second = some[: len(some) // 2], some[len(some) // 2 :]
        yield from within(first, functools.reduce(merge, [*outside, *second]))
        yield from within(second, functools.reduce(merge, [*outside, *first]))

    return within(parts)
