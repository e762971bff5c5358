"""Covariances for units that are observed over time (Zeileis, Köll and Graham 2020)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import at_most_one, choice, number
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.room import require_dense_room
from rstyle.core.verbs import verb
from rstyle.design.clusters import read_ranks
from rstyle.fit.capabilities import Indexed, Scores
from rstyle.inference.covariance.sandwich import adjustment, assembled
from rstyle.inference.covariance.serial import counted_scores, kernel_named
from rstyle.numerics.covariance import column_squares
from rstyle.numerics.grouped import group_sums
from rstyle.numerics.long_run import long_run, long_run_within

# From the number of periods.
_LAG_RULES: dict[str, Callable[[int], float]] = {
    "NW1987": lambda periods: math.floor(periods**0.25),
    "NW1994": lambda periods: math.floor(4 * (periods / 100) ** (2 / 9)),
    "max": lambda periods: periods - 1,
    "P2009": lambda periods: periods - 1,
}


def _units_and_times(verb: str, fit: Scores, cluster: Any, order_by: Any) -> tuple[Ints, Ints]:
    """Both from 0, for the rows that count. With no time, a unit's rows are taken in order."""
    frame, data = fit.frame.in_memory(f"{verb}()"), fit.call.data
    if cluster is None and order_by is None and isinstance(fit, Indexed):
        cluster = fit.panel_index
    units = np.zeros(frame.nobs, np.intp)
    found = [units] if cluster is None else read_ranks(frame, cluster, data, "cluster")
    if order_by is not None:
        found += read_ranks(frame, order_by, data, "order_by")
    if len(found) > 2:
        raise RStyleError(
            f'{verb}() takes one unit and one time: cluster="~ firm + year", or cluster="~ firm" '
            'with order_by="~ year".'
        )
    if len(found) == 1:
        found.append(pd.Series(found[0]).groupby(found[0]).cumcount().to_numpy())
    if not found[1].any():
        raise RStyleError(f"{verb}() needs at least two periods, and these rows have one.")
    return found[0], found[1]


def _require_distinct(verb: str, fit: Scores, units: Ints, times: Ints) -> None:
    repeated = pd.Index(units * (times.max() + 1) + times).duplicated()
    if repeated.any():
        frame = fit.frame.in_memory(f"{verb}()")
        raise RStyleError(
            f"{verb}() needs one row for each unit and time, but row "
            f"{listing(frame.rows.labels[frame.counted][repeated], 3)} repeats an earlier pair."
        )


@verb
def vcovPL(
    fit: Scores,
    cluster: Any = None,
    order_by: Any = None,
    kernel: str = "Bartlett",
    sandwich: bool = True,
    fix: bool = False,
    *,
    lag: float | str | None = None,
    bw: float | None = None,
    adjust: bool = True,
    aggregate: bool = True,
) -> pd.DataFrame:
    """Driscoll and Kraay's covariance, for errors that are correlated across units and over time.

    cluster, order_by: the unit and the time. `cluster="~ firm + year"` gives both.
    lag: a number, or a rule for T periods: "NW1987" (T^(1/4), the default), "NW1994" or "max".
    bw: the bandwidth of the kernel, in place of lag + 1.
    adjust: multiply by n / (n - k).
    aggregate: False takes the units as independent, which is Newey and West's for a panel.

    >>> vcovPL(lm("inv ~ value", data("Grunfeld")), cluster="~ firm + year")
                (Intercept)         value
    (Intercept)  84.4754710 -0.1670672681
    value        -0.1670673  0.0004067721
    """
    chosen, scores = kernel_named(kernel), counted_scores("vcovPL", fit)
    units, times = _units_and_times("vcovPL", fit, cluster, order_by)
    periods = int(times.max()) + 1
    at_most_one("the bandwidth", lag=lag, bw=bw)
    if bw is None:
        if lag is None or isinstance(lag, str):
            lag = _LAG_RULES[choice("lag", lag or "NW1987", tuple(_LAG_RULES))](periods)
        bw = number("lag", lag, 0) + 1
    weights = chosen.weights(number("bw", bw, 0), periods)
    if aggregate:
        meat = long_run(fit.bread_root.T @ group_sums(scores, times, periods), weights)
    else:
        _require_distinct("vcovPL", fit, units, times)
        meat = long_run_within(fit.bread_root.T @ scores, units, times, weights)
    return assembled(fit, meat * adjustment(fit, adjust), sandwich, fix)


@verb
def vcovPC(
    fit: Scores,
    cluster: Any = None,
    order_by: Any = None,
    pairwise: bool = False,
    sandwich: bool = True,
    fix: bool = False,
    *,
    kronecker: bool = True,
) -> pd.DataFrame:
    """Beck and Katz's panel-corrected covariance, for errors that are correlated across units.

    cluster, order_by: the unit and the time. `cluster="~ firm + year"` gives both.
    pairwise: in an unbalanced panel, estimate two units' covariance from all the periods that they
        share, and not only from those that have every unit.

    >>> vcovPC(lm("inv ~ value", data("Grunfeld")), cluster="~ firm + year")
                (Intercept)         value
    (Intercept) 26.52550984 -0.0429989345
    value       -0.04299893  0.0001268024
    """
    frame = fit.frame.in_memory("vcovPC()")
    columns = frame.collect(lambda block: fit.score_columns(block).T).T[:, frame.counted]
    if cluster is None and (order_by is not None or not isinstance(fit, Indexed)):
        raise RStyleError('vcovPC() needs the units and times, as in cluster="~ firm + year".')
    units, times = _units_and_times("vcovPC", fit, cluster, order_by)
    _require_distinct("vcovPC", fit, units, times)
    products = np.einsum("ij,ij->j", counted_scores("vcovPC", fit), columns)
    with np.errstate(invalid="ignore"):
        residuals = np.nan_to_num(products / column_squares(columns))
    meat = _panel_corrected(fit.bread_root.T @ columns, residuals, units, times, pairwise)
    return assembled(fit, meat, sandwich, fix)


def _panel_corrected(
    columns: Floats, residuals: Floats, units: Ints, times: Ints, pairwise: bool
) -> Floats:
    """The sum over the periods of X' S X, where S is the covariance between the units."""
    rank, size, periods = len(columns), int(units.max()) + 1, int(times.max()) + 1
    complete = np.bincount(times) == size
    if not (pairwise or complete.any()):
        raise RStyleError("No period has every unit. Pass pairwise=True.")
    way_out = "For so many units and periods, use vcovPL()."
    if size * periods > 4 * len(units):
        require_dense_room(size, periods, way_out, rank + 2)
    x, errors = np.zeros((rank, periods, size)), np.zeros((periods, size))
    x[:, times, units], errors[times, units] = columns, residuals
    if pairwise and not complete.all():
        require_dense_room(size, size, way_out, 2)
        seen = np.zeros_like(errors)
        seen[times, units] = 1
        between = errors.T @ errors / np.maximum(seen.T @ seen, 1)
        return np.tensordot(x @ between, x, ((1, 2), (1, 2)))
    root = errors[complete] / math.sqrt(complete.sum())
    if len(root) > size:
        root = np.linalg.qr(root, mode="r")
    mixed = x.reshape(-1, size) @ root.T
    return np.asarray((flat := mixed.reshape(rank, periods * len(root))) @ flat.T)
