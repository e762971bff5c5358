"""Bootstrap confidence intervals (Davison and Hinkley 1997, chapter 5)."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.special import ndtr, ndtri

from rstyle.core.arguments import choice, confidence_level, number, positions_among, public
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, type_name, warn
from rstyle.core.threads import serial_blas
from rstyle.core.verbs import verb_method
from rstyle.labelled import matrix
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain
from rstyle.numerics.descriptive import normal_scale_quantiles
from rstyle.printing import numbers
from rstyle.rlang.arguments import as_numbers
from rstyle.selection.bootstrap import written_call
from rstyle.selection.results import Bootstrap, WrittenCall

MOST_INFLUENCE_CELLS = 200_000_000
_RESAMPLES_AT_ONCE = 2048
_CELLS_IN_CACHE = 50_000
_TYPES = ("norm", "basic", "stud", "perc", "bca")
_COMPONENTS = ("normal", "basic", "student", "percent", "bca")
_HEADINGS = ("      Normal", "      Basic", "    Studentized", "     Percentile", "       BCa")


@dataclass(frozen=True, eq=False, repr=False)
class BootstrapIntervals(Printed):
    """Each kind of interval is None, or has a row for each level: the level, the ranks of the two
    replicates that were used (except in `normal`), and the limits."""

    R: int
    t0: float
    call: WrittenCall
    _scale: str
    normal: pd.DataFrame | None = None
    basic: pd.DataFrame | None = None
    student: pd.DataFrame | None = None
    percent: pd.DataFrame | None = None
    bca: pd.DataFrame | None = None

    def _found(self, keys: tuple[str, ...]) -> dict[str, Floats]:
        tables = zip(keys, (getattr(self, name) for name in _COMPONENTS), strict=True)
        return {key: table.to_numpy() for key, table in tables if table is not None}

    def lines(self) -> list[str]:
        found = self._found(_HEADINGS)
        levels = 100 * next(iter(found.values()))[:, 0]
        limits = np.array([table[:, -2:] for table in found.values()])
        largest = np.abs(limits[np.isfinite(limits)]).max(initial=1)
        decimals = 4 - math.ceil(math.log10(largest))
        rounded = [numbers.round(value, decimals) for value in limits.ravel().tolist()]
        cells = np.reshape(numbers.format_numbers([*rounded, *levels])[: limits.size], limits.shape)
        lines = [
            "BOOTSTRAP CONFIDENCE INTERVAL CALCULATIONS",
            f"Based on {self.R} bootstrap replicates",
            *("", "CALL : ", *self.call.lines(), "", "Intervals : "),
        ]
        for row in np.array_split(np.arange(len(found)), 1 + (len(found) > 3)):
            lines += [""] * bool(row[0])
            lines.append("Level" + "".join([*found][k].ljust(20) for k in row))
            for i, level in enumerate(levels):
                pairs = (f"({low}, {high} )" for low, high in cells[row, i])
                lines.append("   ".join([f"{level:.15g}%", *pairs]))
        lines.append(self._scale)
        for heading, table in found.items():
            name, ranks = heading.strip(), table[:, 1:-2]
            nearest_end = np.minimum(ranks, self.R + 1 - ranks).min(initial=math.inf)
            if nearest_end <= 1:
                lines.append(f"Warning : {name} Intervals used Extreme Quantiles")
            if nearest_end <= 10:
                lines.append(f"Some {name.lower().replace('bca', 'BCa')} intervals may be unstable")
        return lines

    @verb_method
    def tidy(self) -> pd.DataFrame:
        found = self._found(_TYPES)
        level, low, high = np.vstack([table[:, [0, -2, -1]] for table in found.values()]).T
        types = np.repeat([*found], len(level) // len(found)).tolist()
        columns = {"conf_level": level, "estimate": self.t0, "conf_low": low, "conf_high": high}
        return plain({"type": types, **columns})


@public
def boot_ci(
    boot_out: Bootstrap,
    conf: Any = 0.95,
    type: Any = "all",
    index: Any = None,
    var_t0: float | None = None,
    var_t: Any = None,
    t0: float | None = None,
    t: Any = None,
    L: Any = None,
    h: Callable[[Any], Any] | None = None,
    hdot: Callable[[Any], Any] | None = None,
    hinv: Callable[[Any], Any] | None = None,
) -> BootstrapIntervals:
    """Confidence intervals from the result of `boot`, at one level `conf` or several.

    type: "all", or any of "norm", "basic", "stud", "perc" and "bca".
    index: which value of the statistic, by name or by position from 1. A second entry is the
        value that holds its variance, which "stud" needs.
    t0, t, var_t0, var_t: an estimate, its replicates and their variances, in place of `index`.
    L: each row's influence, for "bca". By default it is estimated from the resamples.
    h, hdot, hinv: a transformation on whose scale to work, its derivative, and its inverse.

    >>> set_seed(1)
    >>> means = boot(data("cars")["dist"].to_numpy(), lambda x, i: x[i].mean(), R=999)
    >>> boot_ci(means, type="bca").bca
         conf lower.rank upper.rank lower upper
    [1,] 0.95      34.28     982.53 36.54 50.34
    """
    given = {"var_t0": var_t0, "var_t": var_t, "t0": t0, "t": t}
    if not isinstance(boot_out, Bootstrap):
        raise RStyleError(f"boot_ci() needs the result of boot(), not a {type_name(boot_out)}.")
    call = written_call(
        "boot.ci",
        boot_out=boot_out,
        conf=None if np.array_equal(conf, 0.95) else conf,
        type=None if isinstance(type, str) and type == "all" else type,
        index=index,
        **given,
        L=L,
        h=h,
        hdot=hdot,
        hinv=hinv,
    )
    levels = np.array([confidence_level(level, "conf") for level in np.ravel(conf).tolist()])
    types = {choice("type", each, ("all", *_TYPES)) for each in np.ravel(type).tolist()}
    if not types or not len(levels):
        raise RStyleError("conf= and type= each need at least one value.")
    estimate, replicates, variance, variances = _chosen(boot_out, index, "stud" in types, **given)
    if "all" in types:
        types = set(_TYPES) - ({"stud"} - types if variances is None else set())
    usable = np.isfinite(replicates)
    raw = replicates[usable]
    if not math.isfinite(estimate) or len(raw) < 2 or np.ptp(raw) <= 1e-14 * abs(estimate):
        raise RStyleError("The statistic is missing, or is the same in every resample.")
    centre, values = (estimate, raw) if h is None else (float(h(estimate)), np.asarray(h(raw)))
    if not np.isfinite(values).all():
        raise RStyleError("h= is not finite for every replicate.")
    if h is not None and hdot is None and ("stud" in types or var_t0 is not None):
        raise RStyleError("A variance on the scale of h= needs its derivative, hdot=.")
    slope = hdot or np.ones_like
    error = math.sqrt(variance) * abs(float(slope(estimate))) if variance is not None else math.nan
    tails = np.column_stack([1 - levels, 1 + levels]) / 2
    found = {}
    if "norm" in types:
        spread = values.std(ddof=1) if var_t0 is None else error
        found["normal"] = tails[:, :0], 2 * centre - values.mean() + spread * ndtri(tails)
    if "basic" in types:
        ranks, ends = _quantiles("basic", values, tails[:, ::-1])
        found["basic"] = ranks, 2 * centre - ends
    if "stud" in types:
        if variances is None or not error > 0 or not (variances[usable] > 0).all():
            raise RStyleError(
                "A studentized interval needs a positive variance from each resample. Have the "
                "statistic return it, and give its position as the second entry of index=."
            )
        pivots = (values - centre) / (np.sqrt(variances[usable]) * np.abs(slope(raw)))
        ranks, ends = _quantiles("studentized", pivots, tails[:, ::-1])
        found["student"] = ranks, centre - error * ends
    if "perc" in types:
        found["percent"] = _quantiles("percentile", values, tails)
    if "bca" in types:
        influence = _influence(boot_out, replicates) if L is None else as_numbers(L, "L")
        ranks, ends = _quantiles("BCa", raw, _adjusted(tails, raw < estimate, influence))
        found["bca"] = ranks, ends if h is None else h(ends)
    tables = {name: _table(levels, ranks, ends, hinv) for name, (ranks, ends) in found.items()}
    shown = centre if hinv is None else float(hinv(centre))
    scale = "Calculations and Intervals on " + (" Transformed Scale" if h else "Original Scale")
    if hinv is not None:
        scale = "Calculations on Transformed Scale;  Intervals on Original Scale"
    return BootstrapIntervals(len(raw), shown, call, scale, **tables)


def _chosen(
    result: Bootstrap, index: Any, studentized: bool, var_t0: Any, var_t: Any, t0: Any, t: Any
) -> tuple[float, Floats, float | None, Floats | None]:
    """The estimate and its replicates; then the variance of each, if they are known."""
    if (t0 is None) != (t is None):
        raise RStyleError("t0= and t= go together.")
    originals, table = np.atleast_1d(result.t0), result.t.to_numpy().T
    # A second value may be anything, so it is a variance only on request.
    if index is None or not np.size(index):
        index = [1, 2] if studentized and len(table) > 1 and t is None else 1
    first, *second = positions_among("index", index, [str(name) for name in result.t.columns])
    if t is None:
        t0, t = originals[first], table[first]
    if second and var_t is None:
        var_t0, var_t = originals[second[0]] if var_t0 is None else var_t0, table[second[0]]
    t, var_t = as_numbers(t, "t").ravel(), None if var_t is None else as_numbers(var_t, "var_t")
    if len(t) != result.R or (var_t is not None and var_t.shape != t.shape):
        raise RStyleError(f"t= and var_t= need a value for each of the {result.R} resamples.")
    variance = None if var_t0 is None else number("var_t0", var_t0, 0)
    return as_numbers(t0, "t0").item(), t, variance, var_t


def _quantiles(kind: str, values: Floats, shares: Floats) -> tuple[Floats, Floats]:
    ranks = (len(values) + 1) * shares
    if ranks.min() <= 1 or ranks.max() >= len(values):
        warn(f"The {kind} interval ends at an extreme replicate: {len(values)} are too few for it.")
    return ranks.round(2), normal_scale_quantiles(values, shares)


def _table(levels: Floats, ranks: Floats, ends: Floats, hinv: Any) -> pd.DataFrame:
    names = ["conf", *["lower.rank", "upper.rank"][: ranks.shape[1]], "lower", "upper"]
    limits = np.sort(ends if hinv is None else hinv(ends), axis=1)
    rows = [f"[{i + 1},]" for i in range(len(levels))]
    return matrix(np.column_stack([levels, ranks, limits]), rows, names)


def _adjusted(tails: Floats, is_below: Any, influence: Floats) -> Floats:
    """The BCa interval's tail areas, corrected for median bias and for skewness."""
    bias = ndtri(is_below.mean())
    with np.errstate(all="ignore"):
        acceleration = (influence**3).sum() / (6 * (influence**2).sum() ** 1.5)
    if not np.isfinite(bias + acceleration):
        raise RStyleError(
            "There is no BCa interval: every replicate lies on one side of the estimate, or no "
            "row has any influence. Choose another type=."
        )
    shifted = bias + ndtri(tails)
    return ndtr(bias + shifted / (1 - acceleration * shifted))


def _times_drawn(resamples: Ints) -> Any:
    """Resamples by rows, in single precision: that holds sums of such small products exactly."""
    n, drawn = resamples.shape[1], np.empty(resamples.shape, np.float32)
    step = max(_CELLS_IN_CACHE // n, 1)
    for start in range(0, len(resamples), step):
        some = resamples[start : start + step]
        cells = np.add(some, np.arange(0, some.size, n)[:, None], order="C")
        drawn[start : start + step] = np.bincount(cells.ravel(), None, some.size).reshape(-1, n)
    return drawn


def _influence(result: Bootstrap, replicates: Floats) -> Floats:
    """Each row's influence, from a regression of the replicates on how often it was drawn."""
    usable, strata = np.isfinite(replicates), result._strata
    count, n = int(usable.sum()), len(strata)
    sizes = np.bincount(strata)
    free = np.delete(np.arange(n), np.unique(strata, return_index=True)[1])
    if count <= len(free) or count * n > MOST_INFLUENCE_CELLS:
        limit = f"at most {MOST_INFLUENCE_CELLS:,} draws"
        limit = limit if count > len(free) else "as many resamples as rows"
        raise RStyleError(
            f"A BCa interval needs {limit}, and there are {count:,} resamples of {n:,} rows. "
            'Choose another type=, such as "perc", or give the influence values as L=.'
        )
    y = replicates[usable] - replicates[usable].mean()
    resamples = result._resamples if usable.all() else result._resamples[usable]
    gram, totals, moments = np.zeros((n, n)), np.zeros(n), np.zeros(n)
    for start in range(0, count, _RESAMPLES_AT_ONCE):
        some = slice(start, start + _RESAMPLES_AT_ONCE)
        drawn = _times_drawn(resamples[some])
        gram += drawn.T @ drawn
        totals += drawn.sum(axis=0)
        moments += np.einsum("r,ri", y[some], drawn)
    gram -= np.outer(totals, totals / count)
    with serial_blas():
        _, slopes, failed = linalg.lapack.dposv(gram[free][:, free].T, moments[free])
    influence = np.zeros(n)
    influence[free] = np.nan if failed else slopes * sizes[strata[free]]
    return influence - (np.bincount(strata, influence) / sizes)[strata]
