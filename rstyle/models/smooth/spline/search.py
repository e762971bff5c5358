"""Brent's (1973) search for a minimum, by parabolas and golden sections.

SciPy's has a fixed relative tolerance, which is not R's, and the printed digits depend on it.
"""

import math
from collections.abc import Callable

_GOLDEN = (3 - math.sqrt(5)) / 2


def minimise(
    f: Callable[[float], float], low: float, high: float, tol: float, eps: float, maxit: int
) -> tuple[float, int]:
    """The best point, and the number tried. That is `maxit` if the search was cut short."""
    start = low + _GOLDEN * (high - low)
    best = second = third = (start, f(start))
    step = earlier_step = 0.0
    for tried in range(1, maxit):
        (x, fx), (w, fw), (v, fv) = best, second, third
        middle, least = (low + high) / 2, eps * abs(x) + tol / 3
        if abs(x - middle) <= 2 * least - (high - low) / 2:
            return x, tried
        r, q = (x - w) * (fx - fv), (x - v) * (fx - fw)
        to_vertex = ((x - v) * q - (x - w) * r) / (2 * (r - q)) if r != q else math.nan
        is_shrinking = abs(earlier_step) > least and abs(to_vertex) < abs(earlier_step) / 2
        if is_shrinking and low < x + to_vertex < high:
            earlier_step, step = step, to_vertex
            if min(x + step - low, high - x - step) < 2 * least:
                step = math.copysign(least, middle - x)
        else:
            earlier_step = (high if x < middle else low) - x
            step = _GOLDEN * earlier_step
        u = x + math.copysign(max(abs(step), least), step)
        if (fu := f(u)) <= fx:
            low, high = (low, x) if u < x else (x, high)
            best, second, third = (u, fu), best, second
            continue
        low, high = (u, high) if u < x else (low, u)
        if fu <= fw or w == x:
            second, third = (u, fu), second
        elif fu <= fv or v in (x, w):
            third = u, fu
    return best[0], maxit
