"""Exact inference on a table of counts, given its margins."""

import copy
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, logit, xlogy

from rstyle.core.arrays import Floats, Ints

AS_LIKELY = 1e-7  # log-probabilities this close are equal
MAX_PARTIAL_TABLES = 10_000_000  # at once, for the memory
_MOST_IN_ALL = 50_000_000  # for the time
_MOST_STEPS = 1000
_SAMPLED = 47  # one node in so many; a prime, since the nodes' order has periods


class TooManyTables(Exception):
    """An exact test would take too much memory or time."""


class FirstCell(NamedTuple):
    """The law of the first cell of a 2 x 2 table, which depends only on the odds ratio."""

    excess: Floats  # each possible count, less the observed one
    log_weights: Floats

    @staticmethod
    def of(table: Ints, reach: float = math.inf) -> "FirstCell":
        """Counts further than `reach` from the observed one are left out."""
        a, b, c, d = table.ravel().tolist()
        below, above = min(a, d, reach), min(b, c, reach)
        if below + above > MAX_PARTIAL_TABLES:
            raise TooManyTables
        excess = np.arange(-below, above + 1.0)
        k = excess[1:]
        ratios = (b + 1 - k) * (c + 1 - k) / ((a + k) * (d + k))
        return FirstCell(excess, np.append(0, np.log(ratios).cumsum()))

    @property
    def observed(self) -> int:
        return -int(self.excess[0])

    def chances(self, log_odds: float) -> Floats:
        if math.isinf(log_odds):
            return (self.excess == self.excess[0 if log_odds < 0 else -1]).astype(float)
        logs = self.log_weights + log_odds * self.excess
        weights = np.exp(logs - logs.max())
        return weights / weights.sum()


def odds_ratio(table: Ints, areas: tuple[float, float]) -> tuple[float, float, float]:
    """The conditional maximum-likelihood estimate, and the limits that leave out these areas."""
    a, b, c, d = (table.ravel() + 0.5).tolist()
    excess, log_weights = FirstCell.of(table, 50 + int(40 * math.sqrt(min(a, b, c, d))))
    guess, error = math.log(a * d / (b * c)), math.sqrt(1 / a + 1 / b + 1 / c + 1 / d)

    def root(upper: Any, lower: Any, log_ratio: float) -> float:
        """Where the means of two functions of the cell have this ratio, by Newton's method."""
        terms, at = np.array([upper, lower, upper * excess, lower * excess]), guess
        at += error * math.copysign(math.sqrt(abs(log_ratio)), log_ratio)
        for _ in range(_MOST_STEPS):
            logs = log_weights + at * excess
            up, down, up_moment, down_moment = terms.dot(np.exp(logs - logs.max())).tolist()
            if up and down:
                step = (log_ratio - math.log(up / down)) / (up_moment / up - down_moment / down)
            else:
                step = math.copysign(error, down - up)
            at += max(-error, min(step, error))
            if abs(step) < 1e-7 * error:  # and the next would be of the order of its square
                break
        return math.exp(at)

    (below, above), is_least, is_most = areas, not excess[0], not excess[-1]
    gains, losses = np.maximum(excess, 0), np.maximum(-excess, 0)
    return (
        0.0 if is_least else math.inf if is_most else root(gains, losses, 0),
        0.0 if is_least or not below else root(excess >= 0, excess < 0, float(logit(below))),
        math.inf if is_most or not above else root(excess > 0, excess <= 0, -float(logit(above))),
    )


def _runs(starts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive integers, joined: which run each belongs to, and the integer."""
    ends = sizes.cumsum()
    if len(ends) and ends[-1] > MAX_PARTIAL_TABLES:
        raise TooManyTables
    run = np.arange(len(sizes)).repeat(sizes)
    return run, np.arange(len(run)) + (starts - ends + sizes)[run]


def _onward_sums(values: Floats, node: Ints) -> Floats:
    """Each value plus the later ones of its node. One running total would swamp a far tail."""
    sums, step = values.copy(), 1
    while (same := node[:-step] == node[step:]).any():
        sums[:-step] += sums[step:] * same
        step *= 2
    return sums


class _Stage(NamedTuple):
    """The partial tables that are open before a column is filled."""

    nodes: Ints
    columns: Ints  # the totals of those still to fill
    paths: Any  # node + cost * 1j, since complex numbers sort by one part and then the other
    ends: Ints  # the bounds of each node's paths
    onward: Floats  # the chance of each path, with the costlier ones of its node


class _Onward(NamedTuple):
    """The nodes of the next stage, and then a value for each arc that leads to one."""

    nodes: Ints
    target: Ints
    cost: Floats
    chance: Floats
    first: Ints  # the run of paths that the arc leaves undecided
    sizes: Ints


class _Network:
    """Mehta and Patel's (1983) network. A table's cost is the sum of its cells' log factorials,
    and the costlier is the less likely. Tables are filled a column at a time, and a node is the
    row totals that remain. Whatever must end up as costly as the observed is summed at once."""

    def __init__(self, table: Ints) -> None:
        self.log_factorial = gammaln(np.arange(1.0, table.sum() + 2))
        self.observed = self.log_factorial[table].sum() - AS_LIKELY
        self.p, self.tried = 0.0, 0

    def floors(self, nodes: Ints, columns: Ints) -> tuple[Floats, Floats, Floats]:
        """The least that each node can cost. With the logs of the expected counts as prices, the
        cells can be minimized apart; the prices and the cells' minima come too."""
        expected = nodes[:, :, None] * (columns / columns.sum())
        prices, modes = np.log(np.where(expected > 0, expected, 1)), expected.astype(np.intp)
        minima = self.log_factorial[modes] - modes * prices
        return (minima + xlogy(expected, expected)).sum((1, 2)), prices, minima

    def arcs(
        self, nodes: Ints, columns: Ints, cheapest: Floats, mass: Floats
    ) -> tuple[Ints, Ints, Floats, Floats]:
        """The ways to fill the first column that leave the verdict open for some path: their
        nodes, the totals that remain, their costs and their chances."""
        logs, is_last = self.log_factorial, len(columns) == 2
        floors, prices, minima = self.floors(nodes, columns)
        source, slack = np.arange(len(nodes)), self.observed - cheapest - floors
        left, cost = np.full(len(nodes), columns[0]), np.zeros(len(nodes))
        log_chance, remaining = cost, np.empty((len(nodes), 0), np.int32)
        for i in range(nodes.shape[1]):
            row, below = nodes[source, i], nodes[:, i + 1 :].sum(1)[source]
            log_chance = log_chance + logs[row] + logs[below] - logs[row + below]
            log_chance += logs[left] + logs[row + below - left]
            least = np.maximum(0, left - below)
            run, x = _runs(least, np.minimum(row, left) - least + 1)
            self.tried += len(run)
            if self.tried > _MOST_IN_ALL:
                raise TooManyTables
            source, rest, left = source[run], row[run] - x, left[run] - x
            own, others = logs[x], logs[rest]
            log_chance = log_chance[run] - own - others - logs[left] - logs[below[run] - left]
            slack = slack[run] - (own - x * prices[:, i, 0][source] - minima[:, i, 0][source])
            if is_last:
                slack -= others - rest * prices[:, i, 1][source] - minima[:, i, 1][source]
            is_open = slack > 0
            self.p += float(np.exp(log_chance[~is_open]) @ mass[source[~is_open]])
            kept = is_open.nonzero()[0]
            run, source, left, slack = run[kept], source[kept], left[kept], slack[kept]
            cost, log_chance = cost[run] + (own + others * is_last)[kept], log_chance[kept]
            if not is_last:
                remaining = np.column_stack([remaining[run], rest[kept].astype(np.int32)])
        return source, remaining, cost, np.exp(log_chance)

    def advance(self, stage: _Stage, some: Ints) -> _Onward | None:
        """Fill a column from some of the nodes, sum what that decides, and give what is open."""
        nodes, columns, paths, ends, onward = stage
        starts, is_last = ends[some], len(columns) == 2
        source, left, cost, chance = self.arcs(
            nodes[some], columns, paths.imag[starts], onward[starts]
        )
        source, allowed = some[source], self.observed - cost
        floor: Floats | float = 0.0
        if not is_last:
            reached, target = _distinct_rows(np.sort(left))
            floor = self.floors(reached, columns[1:])[0][target]
        decided = paths.searchsorted(source + 1j * (allowed - floor))
        counted = onward.take(decided, mode="clip") * (decided < ends[source + 1])
        self.p += float(chance @ counted)
        if is_last:
            return None
        logs = self.log_factorial
        ceiling = np.minimum(logs[reached].sum(1), logs[columns[1:]].sum())[target] + AS_LIKELY
        first = paths.searchsorted(source + 1j * (allowed - ceiling))
        return _Onward(reached, target, cost, chance, first, np.maximum(0, decided - first))

    def require_feasible(self, stage: _Stage) -> None:
        """Try a few of the nodes, to give up early on a stage that is far past the limits."""
        trial = copy.copy(self)
        found = trial.advance(stage, np.arange(_SAMPLED // 2, len(stage.nodes), _SAMPLED))
        paths, tried = found.sizes.sum() if found else 0, trial.tried - self.tried
        if _SAMPLED * max(paths / MAX_PARTIAL_TABLES, tried / _MOST_IN_ALL) > 1.5:
            raise TooManyTables

    def walk(self, rows: Ints, columns: Ints) -> float:
        nodes, paths, mass = rows[None], np.zeros(1, complex), np.ones(1)
        while len(paths):
            node, every = paths.real.astype(np.intp), np.arange(len(nodes) + 1)
            stage = _Stage(
                nodes, columns, paths, node.searchsorted(every), _onward_sums(mass, node)
            )
            if len(nodes) > 16 * _SAMPLED:
                self.require_feasible(stage)
            # The last arcs are not kept, so they can be taken a few nodes at a time.
            step = len(nodes) if len(columns) > 2 else 32
            for start in range(0, len(nodes), step):
                found = self.advance(stage, every[:-1][start : start + step])
            if found is None:
                break
            arc, path = _runs(found.first, found.sizes)
            used, node = np.unique(found.target[arc], return_inverse=True)
            costs = np.round(paths.imag[path] + found.cost[arc], 9)
            paths, merged = np.unique(node + 1j * costs, return_inverse=True)
            nodes, mass = found.nodes[used], np.bincount(merged, mass[path] * found.chance[arc])
            columns = columns[1:]
        return min(1.0, self.p)


def _distinct_rows(rows: Ints) -> tuple[Ints, Ints]:
    order = np.lexsort(rows.T)
    rows, is_new = rows[order], np.ones(len(rows), bool)
    is_new[1:] = (rows[1:] != rows[:-1]).any(1)
    which = np.empty(len(rows), np.intp)
    which[order] = is_new.cumsum() - 1
    return rows[is_new].astype(np.intp), which


def chance_of_no_likelier(table: Ints) -> float:
    """The p-value of Freeman and Halton (1951): the chance of all tables no likelier than this."""
    table = table[table.any(1)][:, table.any(0)]
    if min(table.shape) < 2:
        return 1.0
    if table.sum() > MAX_PARTIAL_TABLES:
        raise TooManyTables
    rows, columns = sorted((np.sort(table.sum(1)), np.sort(table.sum(0))), key=len)
    return _Network(table).walk(rows, columns)
