"""R's `ptukey` and `qtukey`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rstyle.core.arguments import public
from rstyle.core.arrays import Floats
from rstyle.numerics.studentized_range import StudentizedRange
from rstyle.rlang.arguments import Numbers
from rstyle.rlang.library.laws import elementwise


@public
def ptukey(
    q: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The chance that the studentized range of `nmeans` normal values is at most `q`.

    With `nranges`, it is the largest of so many ranges, over one standard deviation.

    >>> round(ptukey(3.5, 3, 27), 4)
    0.9495
    """

    def chance(law: StudentizedRange, q: Floats) -> Floats:
        p = law.tail(q, lower_tail)
        if not log_p:
            return p
        return np.where(p > 0.5, np.log1p(-law.tail(q, not lower_tail)), np.log(p))

    return elementwise(_by_law(chance), q=q, nmeans=nmeans, df=df, nranges=nranges)


@public
def qtukey(
    p: Numbers,
    nmeans: Numbers,
    df: Numbers,
    nranges: Numbers = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """The quantile of the studentized range.

    >>> round(qtukey(0.95, 3, 27), 4)
    3.5064
    """

    def value(law: StudentizedRange, p: Floats) -> Floats:
        own, other = (np.exp(p), -np.expm1(p)) if log_p else (p, 1 - p)
        result = np.full(len(p), np.nan)
        for tail, lower in ((own, lower_tail), (other, not lower_tail)):
            result[tail == 0] = 0 if lower else np.inf
            if (is_smaller := (tail > 0) & (tail <= 0.5)).any():
                result[is_smaller] = law.quantile(tail[is_smaller], lower)
        return result

    return elementwise(_by_law(value), p=p, nmeans=nmeans, df=df, nranges=nranges)


def _by_law(function: Callable[[StudentizedRange, Floats], Floats]) -> Callable[..., Floats]:
    """Values that have the same parameters are computed together."""

    def of_all(x: Floats, *parameters: Floats) -> Floats:
        shape = np.broadcast(x, *parameters).shape
        laws = np.array(np.broadcast_arrays(*parameters), dtype=float).reshape(3, -1).T
        which: Any = np.arange(len(laws)).reshape(np.broadcast(*parameters).shape)
        if len(laws) > 1:
            laws, inverse = np.unique(laws, axis=0, return_inverse=True)
            which = inverse.reshape(which.shape)
        x, which = np.broadcast_to(x, shape).ravel(), np.broadcast_to(which, shape).ravel()
        result = np.full(len(x), np.nan)
        groups = np.split(which.argsort(kind="stable"), np.bincount(which).cumsum()[:-1])
        for own, members in zip(laws.tolist(), groups, strict=False):
            if (law := StudentizedRange(*own)).is_valid:
                result[members] = function(law, x[members])
        return result.reshape(shape)

    return of_all
