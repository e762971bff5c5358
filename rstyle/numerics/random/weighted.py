"""Samples of positions with unequal probabilities. The caller holds the stream's lock."""

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.random.continuous import uniforms
from rstyle.numerics.random.integers import below_then

# R changes to the alias method when more values than this are reasonably probable.
_ALIAS_FROM = 200
_CELLS = 2048


def weighted_positions(weights: Floats, size: int, replace: bool) -> Ints:
    """Positions drawn in proportion to the weights."""
    prob = weights / np.cumsum(weights)[-1]
    if replace and np.count_nonzero(len(prob) * prob > 0.1) > _ALIAS_FROM:
        return _by_alias(prob, size)
    order, draws = _descending(prob), uniforms(size)
    if replace:
        return order[_ranks(np.cumsum(prob[order])[:-1], draws)]
    return order[_in_turn(prob[order], draws)]


def _ranks(edges: Floats, draws: Floats) -> Ints:
    """How many edges lie below each draw. Of many draws, only those in a cell of the unit
    interval that holds an edge are searched for."""
    if len(draws) < _CELLS:
        return np.searchsorted(edges, draws)
    below = np.searchsorted(edges, np.arange(_CELLS + 1) / _CELLS)
    ranks = np.where(below[:-1] == below[1:], below[1:], -1)[(draws * _CELLS).astype(np.int16)]
    doubtful = np.flatnonzero(ranks < 0)
    ranks[doubtful] = np.searchsorted(edges, draws[doubtful])
    return ranks


def _by_alias(prob: Floats, size: int) -> Ints:
    """Walker's method (Ripley 1987): n equal cells, each shared by its owner and one alias."""
    n = len(prob)
    is_poor = prob * n < 1
    shares, aliases = (prob * n).tolist(), list(range(n))
    poor, rich = np.flatnonzero(is_poor).tolist(), np.flatnonzero(~is_poor).tolist()
    for cell in poor:
        if not rich:
            break
        aliases[cell] = donor = rich[-1]
        shares[donor] += shares[cell] - 1
        if shares[donor] < 1:
            poor.append(rich.pop())
    share, alias = np.array(shares), np.array(aliases)
    return below_then(lambda cells, u: np.where(u < share[cells], cells, alias[cells]), n, size)


def _in_turn(prob: Floats, draws: Floats) -> list[int]:
    """Invert the distribution of the items still left, whose masses a binary tree adds up."""
    leaves = 1 << (len(prob) - 1).bit_length()
    levels = [np.concatenate([prob, np.zeros(leaves - len(prob))])]
    while len(levels[-1]) > 1:
        levels.append(levels[-1][::2] + levels[-1][1::2])
    # Node i has children 2i and 2i + 1, and the root is 1.
    mass = np.concatenate([[0.0], *reversed(levels)]).tolist()
    chosen = []
    for draw in draws.tolist():
        node, target = 1, draw * mass[1]
        while node < leaves:
            node *= 2
            if mass[node + 1] and (target > mass[node] or not mass[node]):
                target -= mass[node]
                node += 1
        chosen.append(node - leaves)
        mass[node] = 0.0
        while node := node // 2:
            mass[node] = mass[2 * node] + mass[2 * node + 1]
    return chosen


def _descending(prob: Floats) -> Ints:
    """Positions from most to least probable. Ties fall where a heapsort leaves them, as in R."""
    order = np.argsort(-prob)
    ranked = prob[order]
    if not np.any((ranked[1:] == ranked[:-1]) & (ranked[1:] > 0)):
        return order
    keys, heap = prob.tolist(), list(range(len(prob)))

    def sink(item: int, at: int, end: int) -> None:
        while (child := 2 * at + 1) < end:
            if child + 1 < end and keys[heap[child]] > keys[heap[child + 1]]:
                child += 1
            if keys[item] <= keys[heap[child]]:
                break
            heap[at], at = heap[child], child
        heap[at] = item

    for at in reversed(range(len(heap) // 2)):
        sink(heap[at], at, len(heap))
    for end in reversed(range(1, len(heap))):
        item, heap[end] = heap[end], heap[0]
        sink(item, 0, end)
    return np.array(heap)
