"""The one place that imports numba. Import a module of kernels only where it is first used."""

from collections.abc import Callable
from typing import Any, TypeVar

from rstyle.core.errors import RStyleError

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile a loop at its first call, and keep the machine code on disk.

    A kernel releases the GIL and divides as NumPy does. Its sums may be reordered and fused,
    which lets them vectorise; NaN and infinity keep their meaning. Ctrl-C can't reach it, so it
    must either return to Python every fraction of a second, or run on another thread and poll a
    flag that the waiting thread sets.

    numba renews its cache only when a kernel's own file changes. After changing a constant that a
    kernel imports, or the options below, delete the `__pycache__` beside it.
    """
    try:
        import numba
    except ImportError:
        raise RStyleError(
            "Mixed models, the exhaustive subset search, glmnet, rq, smooth_spline and some random "
            "draws need numba, which can't be imported here. Install it with `pip install numba`; "
            'regsubsets(method="forward") runs without it.'
        ) from None
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        # Neither the package's folder nor the user's cache is writable: compile in each process.
        return numba.njit(**options)(function)
