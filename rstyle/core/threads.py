"""Work on several cores. NumPy lets go of the interpreter while it computes, so threads do."""

import contextlib
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from rstyle.core.arrays import Floats

S = TypeVar("S")
T = TypeVar("T")

_MOST_THREADS = 8
_PIECE = 16_384

_lock = threading.Lock()
_holders = 0
_limit: Any = None


def cores() -> int:
    if sys.platform == "emscripten":
        return 1
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(usable or 1, _MOST_THREADS)


@functools.cache
def _libraries() -> Any:
    import scipy.linalg  # noqa: F401 (the controller knows only the libraries loaded by now)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def serial_blas() -> Iterator[None]:
    """Keep BLAS to one thread. NumPy and SciPy each bring a pool, and on pieces as small as a
    block the pools only spin in each other's way, and in ours.

    The setting is the process's, so the last of several threads to leave restores it.
    """
    global _holders, _limit
    with _lock:
        if not _holders:
            _limit = _libraries().limit(limits=1, user_api="blas")
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.restore_original_limits()


def in_parallel(function: Callable[[S], T], items: Sequence[S]) -> list[T]:
    """The function of each item, in order, under this thread's rules for floating-point errors."""
    rules: dict[str, Any] = dict(np.geterr())

    def job(item: S) -> T:
        with np.errstate(**rules):
            return function(item)

    with serial_blas():
        if len(items) < 2 or cores() < 2:
            return list(map(function, items))
        with ThreadPoolExecutor(cores()) as pool:
            return list(pool.map(job, items))


def in_pieces(function: Callable[..., Floats], arrays: Sequence[Floats]) -> Floats:
    """An elementwise function of arrays that broadcast, with many elements shared out."""
    together = np.broadcast(*arrays)
    if together.size < 2 * _PIECE:
        return function(*arrays)
    flat = [np.broadcast_to(a, together.shape).ravel() if a.ndim else a for a in arrays]
    pieces = in_parallel(
        lambda i: function(*(a[i : i + _PIECE] if a.ndim else a for a in flat)),
        range(0, together.size, _PIECE),
    )
    return np.concatenate(pieces).reshape(together.shape)
