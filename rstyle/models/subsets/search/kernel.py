"""Branch and bound over subsets (Gatu and Kontoghiorghes 2006), as compiled loops.

A node is an ordered list of n columns whose first k are fixed, with the triangle of the others
and the response. Its leading subsets come free with the triangle. Its child j drops column j and
fixes those before it, so each subset appears once, and none fits better than the whole node.
Children are taken from last to first. Child k replaces its parent and any other fixes more
columns, so the search holds one node for each k.

Every column, the response too, has been divided by its norm.
"""

import math
from typing import NamedTuple

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.models.subsets.search.columns import EXACT, TIE
from rstyle.numerics.compiled import kernel
from rstyle.numerics.least_squares import TOLERANCE

# Loops count in unsigned integers where they should vectorise: those never wrap round an array.
index = np.uint64

# A subtree that could add no more columns than this is cheaper to try in full than to bound.
_SHALLOW = 3
# A bound on the relative rounding error of a cross product.
_ROUNDING = 1e-14


class Nodes(NamedTuple):
    """The nodes in hand. Each array's first index is the node's k."""

    triangle: Floats
    order: Ints
    # The residual sum of squares of the first s columns, for each s.
    rss: Floats
    # The least that dropping each column adds to it; sorted, past the next child.
    cost: Floats
    width: Ints
    # The next child; the width, until the node has been opened.
    child: Ints
    # The largest size at which the node might hold one of the best subsets.
    top: Ints


class Best(NamedTuple):
    """The best subsets so far, by size and then rank."""

    scores: Floats
    members: Ints


@kernel
def explore(nodes: Nodes, best: Best, curvature: Floats, k: int, effort: int) -> int:
    """Search on from node k for about `effort` operations. Returns the next k, or -1 at the end.

    Setting coefficients b to zero must add at least sum(curvature * b**2) to the residuals.
    """
    scores, row = best.scores, np.empty(nodes.triangle.shape[2])
    while k >= 0 and effort > 0:
        triangle, order, rss, cost = nodes.triangle[k], nodes.order[k], nodes.rss[k], nodes.cost[k]
        n, j, top = nodes.width[k], nodes.child[k], nodes.top[k]
        if j == n:
            if top - k > _SHALLOW:
                _put_strongest_first(triangle, order, k, n, cost, row)
                effort -= (n - k) ** 3 // 4
            rss[n] = triangle[n, n] ** 2
            for i in range(n - 1, k - 1, -1):
                rss[i] = rss[i + 1] + triangle[i, n] ** 2
            j = k
            while j < top and abs(triangle[j, j]) > TOLERANCE:
                j += 1
                if rss[j] < scores[j, -1]:
                    _record(best, order, j, rss[j])
            j = min(j, top - 1)
            _least_costs(triangle, order, curvature, k, n, cost)
            for later in range(n - 1, j, -1):
                _sort_in(cost, later, n)
        size = j
        while j >= k:
            # To get down to each size, child j must also drop at least the cheapest columns.
            size, bound = n - 1, max(rss[n], EXACT) + cost[j]
            while size > j and (size > top or bound >= scores[size, -1]):
                bound += cost[n + j - size]
                size -= 1
            _sort_in(cost, j, n)
            if size > j:
                break
            j -= 1
        nodes.child[k] = j - 1
        if j < k:
            k -= 1
        elif size - j <= _SHALLOW:
            _try_all(triangle, order, j, n, size - j, rss[j], best)
            effort -= (n - j + 10) ** 3 // 2
        else:
            _drop(triangle, nodes.triangle[j], j, n, row)
            for c in range(n - 1):
                nodes.order[j, c] = order[c + (c >= j)]
            nodes.width[j], nodes.child[j], nodes.top[j] = n - 1, n - 1, size
            k = j
    return k


@kernel
def _record(best: Best, columns: Ints, size: int, rss: float) -> None:
    """Put the subset of the first `size` columns in its place, if it is among the best."""
    scores, members = best
    lateness = 0
    for c in range(size):
        lateness += columns[c]
    score, rank = max(rss * (1 + TIE * lateness), EXACT), scores.shape[1] - 1
    if score >= scores[size, rank]:
        return
    while rank > 0 and score < scores[size, rank - 1]:
        scores[size, rank] = scores[size, rank - 1]
        for c in range(size):
            members[size, rank, c] = members[size, rank - 1, c]
        rank -= 1
    scores[size, rank] = score
    for c in range(size):
        members[size, rank, c] = columns[c]


@kernel
def _least_costs(
    triangle: Floats, order: Ints, curvature: Floats, k: int, n: int, cost: Floats
) -> None:
    """The least that dropping each free column adds, whichever others are dropped with it."""
    for i in range(n - 1, k - 1, -1):
        coefficient = triangle[i, n]
        for c in range(index(i + 1), index(n)):
            coefficient -= triangle[i, c] * cost[c]
        cost[i] = coefficient / triangle[i, i]
    for i in range(k, n):
        cost[i] = cost[i] ** 2 * curvature[order[i]] if curvature[order[i]] else 0.0


@kernel
def _sort_in(values: Floats, at: int, end: int) -> None:
    """Move the value at `at` to its place among the ascending values that follow it."""
    value = values[at]
    while at + 1 < end and values[at + 1] < value:
        values[at] = values[at + 1]
        at += 1
    values[at] = value


@kernel
def _try_all(
    triangle: Floats, order: Ints, j: int, n: int, depth: int, rss: float, best: Best
) -> None:
    """Try the first j columns with each choice of up to `depth` of those after column j.

    Cross products screen a choice in a few operations. They lose digits, so the screen errs on
    the side of passing, and whatever passes is fitted from the triangle.
    """
    # At each level: the Cholesky row of the column chosen, and with the columns chosen before
    # projected out, every column's square and its product with the response.
    work, gram = np.empty((3, _SHALLOW, n + 1)), np.empty((n, n))
    factor, square, product = work[0], work[1], work[2]
    scores, chosen = best.scores, np.empty(_SHALLOW, np.int64)
    for c in range(j, n):
        square[0, c] = product[0, c] = 0.0
    for i in range(j, n):
        response = triangle[i, n]
        for c in range(index(i), index(n)):
            square[0, c] += triangle[i, c] ** 2
            product[0, c] += triangle[i, c] * response
    if depth > 1:
        for a in range(j + 1, n):
            for c in range(index(a), index(n)):
                gram[a, c] = 0.0
            for i in range(j, a + 1):
                entry = triangle[i, a]
                for c in range(index(a), index(n)):
                    gram[a, c] += entry * triangle[i, c]
    # The spare last place at each level holds the residual sum of squares and its error.
    square[0, n], product[0, n] = rss, rss * _ROUNDING
    level, a = 0, j
    while True:
        needed, slack = square[level, n] - scores[j + level + 1, -1], product[level, n]
        passed = 0
        for c in range(index(a + 1), index(n)):
            passed += product[level, c] ** 2 + slack * square[0, c] > needed * square[level, c]
        if passed:
            for last in range(a + 1, n):
                gain = product[level, last] ** 2 + slack * square[0, last]
                if gain > (square[level, n] - scores[j + level + 1, -1]) * square[level, last]:
                    chosen[level] = last
                    _fit(triangle, order, j, n, chosen, level + 1, best)
        a = a + 1 if level + 1 < depth else n
        while a >= n - 1 or square[level, a] <= TOLERANCE**2:
            if a >= n - 1:
                level -= 1
                if level < 0:
                    return
                a = chosen[level]
            a += 1
        chosen[level] = a
        scale = 1 / math.sqrt(square[level, a])
        response = product[level, a] * scale
        for c in range(index(a + 1), index(n)):
            factor[level, c] = gram[a, c] * scale
        for t in range(level):
            entry = factor[t, a] * scale
            for c in range(index(a + 1), index(n)):
                factor[level, c] -= entry * factor[t, c]
        for c in range(index(a + 1), index(n)):
            square[level + 1, c] = square[level, c] - factor[level, c] ** 2
            product[level + 1, c] = product[level, c] - factor[level, c] * response
        square[level + 1, n] = square[level, n] - response**2
        product[level + 1, n] = product[level, n] * square[0, a] * scale * scale
        level += 1


@kernel
def _fit(
    triangle: Floats, order: Ints, j: int, n: int, chosen: Ints, count: int, best: Best
) -> None:
    """Fit the first j columns and those chosen by Gram-Schmidt, and record them if independent."""
    q, subset = np.empty((count + 1, n + 1)), np.empty(j + count, np.int64)
    for c in range(j + count):
        subset[c] = order[c if c < j else chosen[c - j]]
    for t in range(count + 1):
        c = chosen[t] if t < count else n
        for i in range(j, n + 1):
            q[t, i] = triangle[i, c] if i <= c else 0.0
        for s in range(t):
            along = 0.0
            for i in range(j, n + 1):
                along += q[s, i] * q[t, i]
            for i in range(j, n + 1):
                q[t, i] -= along * q[s, i]
        rss = 0.0
        for i in range(j, n + 1):
            rss += q[t, i] ** 2
        if t < count and rss <= TOLERANCE**2:
            return
        for i in range(j, n + 1):
            q[t, i] /= math.sqrt(rss)
    _record(best, subset, j + count, rss)


@kernel
def _rotation(a: float, b: float) -> tuple[float, float]:
    """The cosine and sine that turn (a, b) into (r, 0)."""
    r = math.sqrt(a * a + b * b)
    return (a / r, b / r) if r > 1e-150 else (1.0, 0.0)


@kernel
def _drop(source: Floats, target: Floats, j: int, n: int, carry: Floats) -> None:
    """Rotate the rows from j on into a triangle without column j."""
    for c in range(j + 1, n + 1):
        carry[c] = source[j, c]
    for i in range(j + 1, n + 1):
        cos, sin = _rotation(carry[i], source[i, i])
        for c in range(index(i), index(n + 1)):
            upper, lower = carry[c], source[i, c]
            target[i - 1, c - index(1)] = cos * upper + sin * lower
            carry[c] = cos * lower - sin * upper


@kernel
def _put_strongest_first(
    triangle: Floats, order: Ints, k: int, n: int, cost: Floats, row: Floats
) -> None:
    """Sort the free columns by the cost of dropping each, which gives big subtrees high bounds."""
    for j in range(k, n):
        # Row j of the inverse gives coefficient j and its variance.
        for c in range(j, n + 1):
            row[c] = 0.0
        row[j], variance = 1.0, 0.0
        for i in range(j, n):
            pivot = triangle[i, i]
            entry = row[i] / (pivot if abs(pivot) > TOLERANCE else TOLERANCE)
            variance += entry * entry
            for c in range(index(i + 1), index(n + 1)):
                row[c] -= entry * triangle[i, c]
        cost[j] = row[n] ** 2 / variance
    for start in range(k + 1, n):
        j = start
        while j > k and cost[j] > cost[j - 1]:
            cost[j - 1], cost[j] = cost[j], cost[j - 1]
            order[j - 1], order[j] = order[j], order[j - 1]
            triangle[j, j - 1] = 0.0
            for i in range(k, j + 1):
                triangle[i, j - 1], triangle[i, j] = triangle[i, j], triangle[i, j - 1]
            cos, sin = _rotation(triangle[j - 1, j - 1], triangle[j, j - 1])
            for c in range(index(j - 1), index(n + 1)):
                upper, lower = triangle[j - 1, c], triangle[j, c]
                triangle[j - 1, c] = cos * upper + sin * lower
                triangle[j, c] = cos * lower - sin * upper
            j -= 1
