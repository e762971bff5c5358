"""Tests that two variables are uncorrelated."""

import math
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from rstyle.classical.htest import HTest, htest, read_alternative, sided_p, t_p, tail_areas
from rstyle.classical.hypotheses.refusals import constant, require_finite, too_large
from rstyle.classical.hypotheses.samples import FormulaArguments, both_called, complete
from rstyle.core.arguments import choice, confidence_level, or_formula, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, warn
from rstyle.numerics.rank_laws import (
    concordant_pairs_cdf,
    dot,
    midranks,
    spearman_tails,
    symmetric_tails,
)
from rstyle.rlang.arguments import numbers_in

_MOST_EXACT_KENDALL = 300
_MOST_EXACT_SPEARMAN = 1290
_FEW_PAIRS = 150  # comparing so many each with each is quicker than SciPy's merge sort


@np.errstate(all="ignore")
def _centred(x: Floats) -> Floats:
    """The second pass takes out the rounding error of the first."""
    require_finite("cor_test", rough := float(x.mean()))
    x = x - rough
    x -= x.mean()
    return x


def _pearson(x: Floats, y: Floats) -> float:
    x, y = (_centred(each) for each in (x, y))
    scale = math.sqrt(dot(x, x)) * math.sqrt(dot(y, y))
    if not 0 < scale < math.inf:
        raise RStyleError("The values are too large or too small to square. Change their units.")
    r = dot(x, y) / scale
    return math.copysign(1, r) if abs(r) > 1 - 4e-16 else r


def _t_of(r: float, df: int) -> float:
    return r * math.sqrt(df / (1 - r * r)) if abs(r) < 1 else r * math.inf


def _is_exact(wanted: bool, *ties: Floats) -> bool:
    if wanted and any(map(len, ties)):
        warn("With ties the p-value can't be exact, so it is approximate.")
        return False
    return wanted


def _spearman(
    x: Floats, y: Floats, exact: bool | None, continuity: bool
) -> tuple[float, dict[str, float], tuple[float, float]]:
    """The estimate, the statistic, and the chances of an estimate so small and so large."""
    (x, x_ties), (y, y_ties), n = midranks(x), midranks(y), len(x)
    rho, middle = _pearson(x, y), (n**3 - n) / 6
    s = middle * (1 - rho)
    if _is_exact(exact is not False and n <= _MOST_EXACT_SPEARMAN, x_ties, y_ties):
        return rho, {"S": float(round(s))}, spearman_tails(n, s)[::-1]
    t = _t_of(1 - s / (middle + continuity), n - 2)
    return rho, {"S": s}, (stdtr(n - 2, t), stdtr(n - 2, -t))


def _kendall(
    x: Floats, y: Floats, exact: bool | None, continuity: bool
) -> tuple[float, dict[str, float], tuple[float, float]]:
    (x, t), (y, u), n = midranks(x), midranks(y), len(x)
    pairs, tied = n * (n - 1) / 2, [float(each @ (each - 1)) / 2 for each in (t, u)]
    scale = math.sqrt((pairs - tied[0]) * (pairs - tied[1]))
    if n <= _FEW_PAIRS:
        score = float(np.vdot(np.sign(x[:, None] - x), np.sign(y[:, None] - y))) / 2
    else:
        from scipy.stats import kendalltau

        score = round(kendalltau(x, y).statistic * scale)
    if _is_exact(n < 50 if exact is None else exact, t, u):
        if n > _MOST_EXACT_KENDALL:
            raise too_large(f"{_MOST_EXACT_KENDALL} pairs")
        agreeing = (pairs + score) / 2
        return score / scale, {"T": agreeing}, symmetric_tails(concordant_pairs_cdf(n), agreeing)
    lost = sum(float(each * (each - 1) @ (2 * each + 5)) for each in (t, u))
    triples = math.prod(float(each * (each - 1) @ (each - 2)) for each in (t, u))
    variance = (2 * pairs * (2 * n + 5) - lost) / 18 + tied[0] * tied[1] / pairs
    variance += triples / (18 * pairs * (n - 2))
    z = float(score - continuity * np.sign(score)) / math.sqrt(variance)
    return score / scale, {"z": z}, (ndtr(z), ndtr(-z))


@or_formula
@public
def cor_test(
    x: Any,
    y: Any = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    data: Any = None,
    subset: Any = None,
    na_action: str | None = None,
) -> HTest:
    """Test that the correlation of two vectors, or of "~ x + y", is zero.

    method: "pearson", which has Fisher's interval too, "kendall" or "spearman".
    exact, continuity: for the two that use ranks. Ties rule out an exact p-value.

    >>> cor_test("~ speed + dist", data("cars")).conf_int
        lower     upper
    0.6816422 0.8862036
    """
    side, level = read_alternative(alternative), confidence_level(conf_level, "conf_level")
    method = choice("method", method, ("pearson", "kendall", "spearman"))
    usage = 'cor_test() needs two vectors, or a formula with no response, as "~ x + y".'
    if found := FormulaArguments(data, subset, na_action).formula_in(x, y):
        variables = found[1].read(found[0])
        if found[0].response is not None or len(variables) != 2:
            raise RStyleError(usage)
        name = " and ".join(variables)
    elif y is None:
        raise RStyleError(usage)
    else:
        name, variables = (
            both_called(x, y),
            dict(zip("xy", complete({"x": x, "y": y}), strict=True)),
        )
    x, y = columns = [numbers_in(value, label) for label, value in variables.items()]
    if (n := len(x)) < 3:
        raise RStyleError(f"There are too few complete pairs: cor_test() needs 3, and has {n}.")
    for label, column in zip(variables, columns, strict=True):
        if column[0] == column[-1] and column.min() == column.max():
            raise constant("cor_test", f"{label} is")
    rest: dict[str, Any] = {"alternative": side}
    if method != "pearson":
        r, statistic, tails = (_kendall if method == "kendall" else _spearman)(
            x, y, exact, continuity
        )
        symbol = "tau" if method == "kendall" else "rho"
        title = f"{method.capitalize()}'s rank correlation {symbol}"
        rest |= {"estimate": {symbol: r}, "null_value": {symbol: 0}}
        return htest(title, name, sided_p(side, *tails), statistic, **rest)
    r = _pearson(x, y)
    t = _t_of(r, n - 2)
    rest |= {"estimate": {"cor": r}, "null_value": {"correlation": 0}}
    if n > 3:
        z = math.atanh(r) if abs(r) < 1 else t
        limits = [
            math.tanh(z - sign * ndtri(area) / math.sqrt(n - 3)) if area else sign
            for sign, area in zip((-1, 1), tail_areas(side, level), strict=True)
        ]
        rest |= {"conf_int": limits, "conf_level": level}
    title = "Pearson's product-moment correlation"
    return htest(title, name, t_p(side, t, n - 2), {"t": t}, {"df": n - 2}, **rest)
