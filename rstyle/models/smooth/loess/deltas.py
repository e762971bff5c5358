"""Cleveland and Grosse's (1991) approximation to a smoother's two deltas, from its trace.

Each is n - trace * exp(a z^b (1 - z)^c exp(g(z))), where z runs from 0 for a curve through every
point to 1 for a polynomial. They fitted the constants by simulation. These were solved for from
R's answers, which they reproduce to 1e-12.
"""

import math

import numpy as np

from rstyle.core.arrays import Floats

# By degree, and by the number of predictors: a, b and c of the first delta, then of the second.
_CONSTANTS = {
    1: [
        (0.2971620, 0.3802660, 0.5886043, 0.2848308, 0.2254512, 0.2914126),
        (0.4263766, 0.3346498, 0.6271053, 0.5393624, 0.2517230, 0.3898970),
        (0.5241198, 0.3484836, 0.6687687, 0.7603231, 0.2969113, 0.4740130),
        (0.6338795, 0.4076457, 0.7207693, 0.9664956, 0.3629838, 0.5348889),
    ],
    2: [
        (0.1611761, 0.3091323, 0.4401023, 0.2075670, 0.2822574, 0.2369957),
        (0.2939609, 0.3580278, 0.5555741, 0.3911566, 0.2981154, 0.3623232),
        (0.3972390, 0.4171278, 0.6293196, 0.5508869, 0.3501989, 0.4371032),
        (0.4675173, 0.4699070, 0.6674802, 0.7002667, 0.4291632, 0.4930370),
    ],
}
# g is a cubic between knots, with these values and slopes at them.
_KNOTS = (-0.005, 0.1204, 0.2017, 0.2815, 0.3705, 0.4536, 0.5591, 0.7132, 0.8751, 1.005)
_VALUES = (
    -0.090572,
    0.095807,
    0.026152,
    -0.031926,
    -0.053718,
    -0.06417,
    -0.058387,
    -0.020636,
    0.040172,
    -0.010856,
)
_SLOPES = (4.4844, -0.7978, -0.7286, -0.4457, -0.3495, 0.032813, 0.1611, 0.335, -0.041032, -0.7736)


def approximate_deltas(trace: float, rows: int, predictors: int, columns: int) -> Floats:
    """For local polynomials of so many `columns`, on the line through degrees 1 and 2."""
    linear, quadratic = 1 + predictors, math.comb(predictors + 2, 2)
    columns = max(columns, linear)  # R treats local constants as lines
    least = math.sqrt(columns / rows)
    z = min(max((math.sqrt(columns / trace) - least) / (1 - least), 0), 1) if least < 1 else 1
    a, b, c = np.reshape([_CONSTANTS[degree][predictors - 1] for degree in (1, 2)], (4, 3)).T
    first, second = (rows - trace * np.exp(a * z**b * (1 - z) ** c * math.exp(_g(z)))).reshape(2, 2)
    return first + (second - first) * (columns - linear) / (quadratic - linear)


def _g(z: float) -> float:
    i = int(np.searchsorted(_KNOTS, z)) - 1
    width = _KNOTS[i + 1] - _KNOTS[i]
    u = (z - _KNOTS[i]) / width
    rise = u**2 * (3 - 2 * u) * (_VALUES[i + 1] - _VALUES[i])
    return _VALUES[i] + rise + width * u * (1 - u) * ((1 - u) * _SLOPES[i] - u * _SLOPES[i + 1])
