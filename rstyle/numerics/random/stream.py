"""The uniform stream that every draw comes from: R's seeding of the Mersenne Twister."""

import contextlib
import os
import threading
from collections.abc import Iterator

import numpy as np

from rstyle.core.arrays import Floats

# Long jobs go in pieces of this many draws, which stay in the processor's cache.
BLOCK = 1 << 14

_WARM_UP = 51
_STATE_WORDS = 624
# R's stand-in for a word of zero, which keeps a uniform strictly inside (0, 1).
_SMALLEST = 0.5 / (2**32 - 1)
# Seeding steps x -> 69069 x + 1 (mod 2**32); step k of it is _POWERS[k] x + _SUMS[k].
_POWERS = np.cumprod([1] + [69069] * (_WARM_UP + _STATE_WORDS), dtype=np.uint32)
_SUMS = np.cumsum(_POWERS, dtype=np.uint32) - _POWERS


class Stream:
    """Uniforms on (0, 1). Hold `lock` throughout a job, so that its draws are consecutive.

    A method that rejects candidates can't know how many uniforms it needs. It looks ahead with
    `peek`, and then `skip`s those that it used.
    """

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.rounding = False
        self._twister = np.random.MT19937()
        self.seed(None)

    def seed(self, seed: int | None) -> None:
        """Start where R's `set.seed(seed)` does, or somewhere unpredictable."""
        self._repeatable = seed is not None
        start = int.from_bytes(os.urandom(4)) if seed is None else seed % 2**32
        key = (_POWERS * np.uint32(start) + _SUMS)[-_STATE_WORDS:]
        self._twister.state = {
            "bit_generator": "MT19937",
            "state": {"key": key.tolist(), "pos": _STATE_WORDS},  # which is read word by word
        }
        self._ahead: Floats = np.empty(0)
        self._used = 0

    @contextlib.contextmanager
    def borrowed(self) -> Iterator[None]:
        """Hold the lock, and afterwards put the stream back where it was."""
        with self.lock:
            saved = self._twister.state, self._ahead, self._used, self._repeatable
            try:
                yield
            finally:
                self._twister.state, self._ahead, self._used, self._repeatable = saved

    def peek(self, count: int) -> Floats:
        """The next uniforms, left in the stream. The caller must not write to them."""
        if self._used + count > len(self._ahead):
            left = self._ahead[self._used :]
            words = self._twister.random_raw(max(count - len(left), _STATE_WORDS))
            ahead = np.empty(len(left) + len(words))
            ahead[: len(left)] = left
            np.multiply(words.view(np.int64), 2.0**-32, out=ahead[len(left) :])
            self._ahead, self._used = ahead if ahead.min() else ahead.clip(_SMALLEST), 0
        return self._ahead[self._used : self._used + count]

    def skip(self, count: int) -> None:
        """Use up uniforms that `peek` has shown."""
        self._used += count

    def take(self, count: int) -> Floats:
        """The next uniforms. The caller must not write to them."""
        uniforms = self.peek(count)
        self._used += count
        return uniforms

    def after_fork(self) -> None:
        """Keep worker processes from repeating each other's draws, unless a seed asked for it."""
        self.lock = threading.RLock()
        if not self._repeatable:
            self.seed(None)


STREAM = Stream()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=STREAM.after_fork)


def blocks(count: int) -> list[slice]:
    """Slices that cover `count` draws in pieces that suit the cache."""
    return [slice(start, min(start + BLOCK, count)) for start in range(0, count, BLOCK)]


def numpy_generator() -> np.random.Generator:
    """A NumPy generator seeded from the stream, for draws that have no counterpart in R."""
    with STREAM.lock:
        return np.random.default_rng((STREAM.take(4) * 2**32).astype(np.uint32))
