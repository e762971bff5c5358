"""A progress bar on standard error, for work that turns out to be long."""

import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any, Self, TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2.0


class Progress:
    """A `with` block that counts work done, and shows a bar once the work has run for a while."""

    def __init__(self, description: str, total: float | None = None) -> None:
        self._description = description
        self._total = total
        self._done: float = 0
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: Any = None

    def update(self, amount: float = 1) -> None:
        """Count `amount` more of the total as done. With none, a bar that is due still opens."""
        self._done += amount
        if self._bar is not None:
            if amount:
                self._bar.update(amount)
        elif time.monotonic() >= self._due and self._done != self._total:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=self._description,
                total=self._total,
                initial=self._done,
                leave=False,
                bar_format="{l_bar}{bar}| {remaining} left" if self._total else None,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.close()


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """The items, counted by a `Progress` as the loop over them finishes each."""
    with Progress(description, len(items) if isinstance(items, Sized) else total) as bar:
        for item in items:
            yield item
            bar.update()
