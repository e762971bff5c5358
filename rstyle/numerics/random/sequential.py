"""Draws that take a varying number of uniforms, so that each begins where the last one ended.

They follow the papers that R's help cites, and keep their symbols. Importing this loads numba.
"""

import math
import sys
from enum import IntEnum
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.numerics.compiled import kernel
from rstyle.numerics.random.stream import STREAM

_AHEAD = 1 << 13
_STRETCH = 1 << 7
_STEPS = 8
# The uniforms that the kernels have in hand. Unlike an array, a record costs nothing to pass on.
# With them go the normals that a stretch of them would give, and the last binomial hat.
_SUPPLY = np.zeros(
    1,
    [
        ("used", np.int64),
        ("uniforms", float, _AHEAD + 1),
        ("stretch", np.int64),
        ("normals", float, _STRETCH),
        ("hat", float, 9),
    ],
)

_LOG_2, _LOG_4 = math.log(2), 1.3862944
_LARGEST = sys.float_info.max
_WHOLES = np.cumsum([0] + [_LOG_2] * 63)
_PARTIAL_SUMS = np.cumsum([_LOG_2**k / math.factorial(k) for k in range(1, 17)])

# Wichura's (1988) ratios of polynomials for the normal quantile, from the constant upward.
# fmt: off
_CENTRE = (
    (3.387132872796366608, 133.14166789178437745, 1971.5909503065514427, 13731.693765509461125,
     45921.953931549871457, 67265.770927008700853, 33430.575583588128105, 2509.0809287301226727),
    (1.0, 42.313330701600911252, 687.1870074920579083, 5394.1960214247511077,
     21213.794301586595867, 39307.89580009271061, 28729.085735721942674, 5226.495278852854561),
)
_TAIL = (
    (1.42343711074968357734, 4.6303378461565452959, 5.7694972214606914055, 3.64784832476320460504,
     1.27045825245236838258, 0.24178072517745061177, 0.0227238449892691845833,
     7.7454501427834140764e-4),
    (1.0, 2.05319162663775882187, 1.6763848301838038494, 0.68976733498510000455,
     0.14810397642748007459, 0.0151986665636164571966, 5.475938084995344946e-4,
     1.05075007164441684324e-9),
)
_FAR_TAIL = (
    (6.6579046435011037772, 5.4637849111641143699, 1.7848265399172913358, 0.29656057182850489123,
     0.026532189526576123093, 0.0012426609473880784386, 2.71155556874348757815e-5,
     2.01033439929228813265e-7),
    (1.0, 0.59983220655588793769, 0.13692988092273580531, 0.0148753612908506148525,
     7.868691311456132591e-4, 1.8463183175100546818e-5, 1.4215117583164458887e-7,
     2.04426310338993978564e-15),
)
# The two series of algorithm GD, which are short enough that exact values would change the stream.
_GD_Q = (0.0, 0.04166669, 0.02083148, 0.00801191, 0.00144121, -7.388e-5, 2.4511e-4, 2.424e-4)
_GD_A = (0.0, 0.3333333, -0.250003, 0.2000062, -0.1662921, 0.1423657, -0.1367177, 0.1233795)
# fmt: on


class Method(IntEnum):
    EXPONENTIAL = 0
    GAMMA = 1
    BETA = 2
    BINOMIAL = 3
    POISSON = 4
    NEGATIVE_BINOMIAL = 5
    STUDENT = 6
    FISHER = 7
    NONCENTRAL_CHI_SQUARED = 8


def draws(method: str, count: int, a: Any, b: Any) -> Floats:
    """Each parameter is one number, or one for each draw. The caller holds the stream's lock."""
    found, done = np.empty(count), 0
    a, b = (np.array(values, float, ndmin=1) for values in (a, b))
    while done < count:
        _SUPPLY["uniforms"] = STREAM.peek(_AHEAD + 1)
        done, used = _fill(found, done, Method[method].value, a, b, _SUPPLY)
        STREAM.skip(used)
    return found


@kernel
def _fill(found: Floats, start: int, method: int, a: Floats, b: Floats, supplies: Any) -> Any:
    """Draw until the supply runs out. Returns how far it got, and the uniforms that this took."""
    supply = supplies[0]
    supply.used = 0
    supply.stretch = -1
    for i in range(start, len(found)):
        used = supply.used
        found[i] = _one(supply, method, a[min(i, len(a) - 1)], b[min(i, len(b) - 1)])
        if supply.used > _AHEAD:
            return i, used
    return len(found), supply.used


@kernel
def _one(supply: Any, method: int, a: float, b: float) -> float:
    if method == Method.EXPONENTIAL:
        return _exponential(supply)
    if method == Method.GAMMA:
        return _gamma(supply, a, b)
    if method == Method.BETA:
        return _beta(supply, a, b)
    if method == Method.BINOMIAL:
        return _binomial(supply, a, b)
    if method == Method.POISSON:
        return _poisson(supply, a)
    if method == Method.NEGATIVE_BINOMIAL:
        return _poisson(supply, _gamma(supply, a, b / a))
    if method == Method.STUDENT:
        return _normal(supply) / math.sqrt(_mean_square(supply, a))
    if method == Method.FISHER:
        return _mean_square(supply, a) / _mean_square(supply, b)
    return _gamma(supply, _poisson(supply, b / 2), 2.0) + _gamma(supply, a / 2, 2.0)


@kernel
def _uniform(supply: Any) -> float:
    """Past the end it goes round again, only so that a draw which will be discarded can finish."""
    supply.used += 1
    return supply.uniforms[(supply.used - 1) & (_AHEAD - 1)]


@kernel
def _polynomial(coefficients: tuple[float, ...], x: float) -> float:
    total = 0.0
    for coefficient in coefficients[::-1]:
        total = total * x + coefficient
    return total


@kernel
def _fine_uniform(supply: Any, at: int) -> float:
    return (np.floor(supply.uniforms[at] * 2.0**27) + supply.uniforms[at + 1]) / 2.0**27


@kernel
def _central_normals(supply: Any, stretch: int) -> None:
    supply.stretch = stretch
    for i in range(_STRETCH):
        q = _fine_uniform(supply, (stretch * _STRETCH & (_AHEAD - 1)) + i) - 0.5
        r = 0.180625 - q * q
        supply.normals[i] = q * _polynomial(_CENTRE[0], r) / _polynomial(_CENTRE[1], r)


@kernel
def _normal(supply: Any) -> float:
    """The central quantile is worked out from every place of a stretch, used or not: that goes
    several at a time, and the draw's next branch need not wait for it."""
    at = supply.used & (_AHEAD - 1)
    supply.used += 2
    if at // _STRETCH != supply.stretch:
        _central_normals(supply, at // _STRETCH)
    p = _fine_uniform(supply, at)
    q = p - 0.5
    if abs(q) <= 0.425:
        return supply.normals[at & (_STRETCH - 1)]
    r = math.sqrt(-math.log(min(p, 1 - p)))
    (above, below), r = (_TAIL, r - 1.6) if r <= 5 else (_FAR_TAIL, r - 5)
    return math.copysign(_polynomial(above, r) / _polynomial(below, r), q)


@kernel
def _exponential(supply: Any) -> float:
    """Algorithm SA of Ahrens and Dieter (1972)."""
    u = _uniform(supply)
    # The doublings that leave it at most 1 are read from the exponent of the double below it.
    doublings = 1022 - ((np.float64(u).view(np.int64) - 1) >> 52)
    whole, u = _WHOLES[doublings], u * (2 << doublings) - 1
    if u <= _LOG_2:
        return whole + u
    least, k = _uniform(supply), 0
    while u > _PARTIAL_SUMS[k]:
        least, k = min(least, _uniform(supply)), k + 1
    return whole + least * _LOG_2


@kernel
def _mean_square(supply: Any, df: float) -> float:
    return 1.0 if df == math.inf else _gamma(supply, df / 2, 2.0) / df


@kernel
def _gamma(supply: Any, shape: float, scale: float) -> float:
    if shape == 0 or scale == 0:
        return 0.0
    return scale * (_gamma_gs(supply, shape) if shape < 1 else _gamma_gd(supply, shape))


@kernel
def _gamma_gs(supply: Any, a: float) -> float:
    """Algorithm GS of Ahrens and Dieter (1974), with an exponential draw to decide each test."""
    b = 1 + a / math.e
    while True:
        p = b * _uniform(supply)
        x = math.exp(math.log(p) / a) if p < 1 else -math.log((b - p) / a)
        if _exponential(supply) >= (x if p < 1 else (1 - a) * math.log(x)):
            return x


@kernel
def _gamma_gd(supply: Any, a: float) -> float:
    """Algorithm GD of Ahrens and Dieter (1982): the square of a normal draw, thinned where that is
    too probable, and made up from under a double exponential hat."""
    s, t = math.sqrt(a - 0.5), _normal(supply)
    x = s + t / 2
    if t >= 0:
        return x * x
    u = _uniform(supply)
    if (5.656854 - 12 * s) * u <= t * t * t or (x > 0 and math.log(1 - u) <= _gd_ratio(a, s, t)):
        return x * x
    if a <= 3.686:
        b, sigma, c = 0.463 + s + 0.178 * (a - 0.5), 1.235, 0.195 / s - 0.079 + 0.16 * s
    elif a <= 13.022:
        b, sigma, c = 1.654 + 0.0076 * (a - 0.5), 1.68 / s + 0.275, 0.062 / s + 0.024
    else:
        b, sigma, c = 1.77, 0.75, 0.1515 / s
    while True:
        e, u = _exponential(supply), 2 * _uniform(supply) - 1
        t = b + math.copysign(e * sigma, u)
        if t > -0.71874483771719:
            lack = math.expm1(_gd_ratio(a, s, t)) * math.exp(e - t * t / 2)
            if c * abs(u) <= lack:
                return (s + t / 2) ** 2


@kernel
def _gd_ratio(a: float, s: float, t: float) -> float:
    """The log of the density that t should have, over the normal density."""
    at_zero, v = _polynomial(_GD_Q, 1 / a), t / (2 * s)
    if abs(v) <= 0.25:
        return at_zero + t * t / 2 * _polynomial(_GD_A, v)
    return at_zero - s * t + t * t / 4 + (2 * a - 1) * math.log1p(v)


@kernel
def _beta(supply: Any, first: float, second: float) -> float:
    """Cheng's (1978) methods draw the odds, as w over one of the shapes."""
    small, large = min(first, second), max(first, second)
    if large == 0:
        return 0.0 if _uniform(supply) < 0.5 else 1.0
    if small == 0:
        return first / large
    if small > 1:
        w = _beta_bb(supply, small, large)
        return (w if first == small else large) / (large + w)
    w = _beta_bc(supply, large, small)
    return (small if first == small else w) / (small + w)


@kernel
def _beta_bb(supply: Any, a: float, b: float) -> float:
    alpha = a + b
    beta = math.sqrt((alpha - 2) / (2 * a * b - alpha))
    while True:
        u1, u2 = _uniform(supply), _uniform(supply)
        v = beta * math.log(u1 / (1 - u1))
        w, z, r = a * math.exp(v), u1 * u1 * u2, (a + 1 / beta) * v - _LOG_4
        s = a + r - w
        if s + 2.609438 >= 5 * z:
            return w
        t = math.log(z)
        if s >= t or r + alpha * math.log(alpha / (b + w)) >= t:
            return w


@kernel
def _beta_bc(supply: Any, a: float, b: float) -> float:
    alpha, delta = a + b, 1 + a - b
    k1 = delta * (0.0138889 + 0.0416667 * b) / (a / b - 0.777778)
    k2 = 0.25 + (0.5 + 0.25 / delta) * b
    while True:
        u1, u2 = _uniform(supply), _uniform(supply)
        z = u1 * u1 * u2
        is_sure = u1 >= 0.5 and z <= 0.25
        if (u2 / 4 + z - u1 * u2 >= k1) if u1 < 0.5 else (z >= k2 and not is_sure):
            continue
        v = math.log(u1 / (1 - u1)) / b
        w = min(a * math.exp(v), _LARGEST)
        if is_sure or alpha * (math.log(alpha / (b + w)) + v) - _LOG_4 >= math.log(z):
            return w


@kernel
def _inverted(u: float, mass: float, a: float, b: float) -> float:
    """The quantile at u of counts with this mass at 0, and P(k) = P(k - 1) (a / k - b).

    Several steps are taken at a time, which costs less than a branch that can't be foreseen.
    """
    count, k = 0, 0.0
    while u >= 0 and mass > 0:
        for _ in range(_STEPS):
            u, k = u - mass, k + 1
            count += u >= 0
            mass *= a / k - b
    return float(count)


@kernel
def _binomial(supply: Any, n: float, prob: float) -> float:
    p = min(prob, 1 - prob)
    if n * p == 0:
        k = 0.0
    elif n * p < 30:
        odds = p / (1 - p)
        k = _inverted(_uniform(supply), math.exp(n * math.log1p(-p)), odds * (n + 1), odds)
    else:
        k = _binomial_btpe(supply, n, p)
    return n - k if prob > 0.5 else k


@kernel
def _binomial_btpe(supply: Any, n: float, p: float) -> float:
    """Algorithm BTPE of Kachitvichyanukul and Schmeiser (1988), for p up to a half.

    The hat is a triangle, two parallelograms and two exponential tails; p1..p4 add their areas.
    """
    hat, mode = supply.hat, np.floor(n * p + p)
    if hat[0] != n or hat[1] != p:
        for i, value in enumerate(_binomial_hat(n, p, mode)):
            hat[i] = value
    p1, p2, p3, p4 = hat[2], hat[3], hat[4], hat[5]
    c, rate_left, rate_right = hat[6], hat[7], hat[8]
    middle = mode + 0.5
    left, right = middle - p1, middle + p1
    while True:
        u, v = _uniform(supply) * p4, _uniform(supply)
        if u <= p1:
            return np.trunc(middle - p1 * v + u)
        if u <= p2:
            x = left + (u - p1) / c
            v = v * c + 1 - abs(middle - x) / p1
        elif u <= p3:
            x, v = left + math.log(v) / rate_left, v * (u - p2) * rate_left
        else:
            x, v = right - math.log(v) / rate_right, v * (u - p3) * rate_right
        y = np.trunc(x)
        if 0 < v <= 1 and 0 <= y <= n and _is_under_binomial(v, y, n, p, mode):
            return y


@kernel
def _binomial_hat(n: float, p: float, mode: float) -> tuple[float, ...]:
    q, peak = 1 - p, n * p + p
    p1 = np.floor(2.195 * math.sqrt(n * p * q) - 4.6 * q) + 0.5
    left, right, c = mode + 0.5 - p1, mode + 0.5 + p1, 0.134 + 20.5 / (15.3 + mode)
    a_left, a_right = (peak - left) / (peak - left * p), (right - peak) / (right * q)
    rate_left, rate_right = a_left * (1 + a_left / 2), a_right * (1 + a_right / 2)
    p2 = p1 * (1 + 2 * c)
    p3 = p2 + c / rate_left
    return n, p, p1, p2, p3, p3 + c / rate_right, c, rate_left, rate_right


@kernel
def _is_under_binomial(v: float, y: float, n: float, p: float, mode: float) -> bool:
    """Whether v is at most P(y) / P(mode), as the paper works it out."""
    k, variance, odds = abs(y - mode), n * p * (1 - p), p / (1 - p)
    if not 20 < k < variance / 2 - 1:
        ratio = 1.0
        for i in range(int(min(y, mode)) + 1, int(max(y, mode)) + 1):
            ratio *= odds * (n + 1) / i - odds
        return v <= (ratio if y > mode else 1 / ratio)
    above_normal = math.log(v) + k * k / (2 * variance)
    if abs(above_normal) > k / variance * ((k * (k / 3 + 0.625) + 1 / 6) / variance + 0.5):
        return above_normal < 0
    f1, x1, z, w = mode + 1, y + 1, n + 1 - mode, n + 1 - y
    return math.log(v) <= (
        (mode + 0.5) * math.log(f1 / x1)
        + (n - mode + 0.5) * math.log(z / w)
        + (y - mode) * math.log(w * odds / x1)
        + (_stirling_error(f1) + _stirling_error(z) + _stirling_error(x1) + _stirling_error(w))
    )


@kernel
def _poisson(supply: Any, mean: float) -> float:
    """From a mean of 10, algorithm PD of Ahrens and Dieter (1982): a normal draw is rounded down,
    thinned where that is too probable, and made up from under a double exponential hat."""
    if not 0 < mean < math.inf:
        return mean
    if mean < 10:
        return _inverted(_uniform(supply), math.exp(-mean), mean, 0.0)
    sd = math.sqrt(mean)
    k = np.floor(mean + sd * _normal(supply))
    if k >= np.floor(mean - 1.1484):
        return k
    if k >= 0:
        u = _uniform(supply)
        if 6 * mean * mean * u >= (mean - k) ** 3:
            return k
        poisson, normal = _poisson_masses(k, mean)
        if normal * (1 - u) <= poisson:
            return k
    while True:
        e, u = _exponential(supply), 2 * _uniform(supply) - 1
        t = 1.8 + math.copysign(e, u)
        if t > -0.6744:
            k = np.floor(mean + sd * t)
            poisson, normal = _poisson_masses(k, mean)
            if 0.1069 / mean * abs(u) * math.exp(-e) <= poisson - normal:
                return k


@kernel
def _poisson_masses(k: float, mean: float) -> tuple[float, float]:
    """The Poisson probability of k, and that of a rounded normal."""
    log_poisson = -mean
    if k > 0:
        log_poisson = k * math.log1p((mean - k) / k) - (mean - k) - _stirling_error(k)
        log_poisson -= math.log(2 * math.pi * k) / 2
    b1 = 1 / (24 * mean)
    b2 = 0.3 * b1 * b1
    c3 = b1 * b2 / 7
    c2, c1, c0 = b2 - 15 * c3, b1 - 6 * b2 + 45 * c3, 1 - b1 + 3 * b2 - 15 * c3
    x = (k + 0.5 - mean) ** 2 / mean
    normal = math.exp(-x / 2) / math.sqrt(2 * math.pi * mean) * (((c3 * x + c2) * x + c1) * x + c0)
    return math.exp(log_poisson), normal


@kernel
def _stirling_error(x: float) -> float:
    """log(gamma(x)) less Stirling's approximation to it."""
    if x < 30:
        return math.lgamma(x) - ((x - 0.5) * math.log(x) - x + math.log(2 * math.pi) / 2)
    return (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
