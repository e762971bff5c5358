"""The loops over the sparse rows of the Cholesky factor, and over the rows of the data.

Sparse row i has `columns[starts[i] : starts[i + 1]]`, in order, and the first is i itself. The rows
past them form the dense `tail`, of which the upper triangle is used.
"""

from rstyle.core.arrays import Floats, Ints
from rstyle.numerics.compiled import kernel


@kernel
def add_products(totals: Floats, cells: Ints, left: Floats, right: Floats) -> None:
    """Add the outer product of each column of `left` and of `right` to the total of its cell."""
    for i in range(len(cells)):
        for a in range(len(left)):
            for b in range(len(right)):
                totals[cells[i], a, b] += left[a, i] * right[b, i]


@kernel
def eliminate(
    starts: Ints, columns: Ints, values: Floats, tail: Floats, first: int, last: int
) -> None:
    """L D L', in place: each of these rows is left as its pivot, then its multipliers."""
    sparse = len(starts) - 1
    for i in range(first, last):
        pivot, end = values[starts[i]], starts[i + 1]
        for a in range(starts[i] + 1, end):
            row, multiplier = columns[a], values[a] / pivot
            if row >= sparse:
                for b in range(a, end):
                    tail[row - sparse, columns[b] - sparse] -= multiplier * values[b]
            else:
                place = starts[row]
                for b in range(a, end):
                    while columns[place] != columns[b]:
                        place += 1
                    values[place] -= multiplier * values[b]
            values[a] = multiplier


@kernel
def invert(
    starts: Ints,
    columns: Ints,
    values: Floats,
    inverse: Floats,
    tail: Floats,
    first: int,
    last: int,
) -> None:
    """The entries of the inverse where these rows have one, by Takahashi's recurrence.

    `inverse` comes as zeros in these rows, and complete in later ones. `tail` is its dense part.
    """
    sparse = len(starts) - 1
    for i in range(last - 1, first - 1, -1):
        end, diagonal = starts[i + 1], 1 / values[starts[i]]
        for a in range(starts[i] + 1, end):
            row, total = columns[a], inverse[a]
            place = starts[min(row, sparse)]
            for b in range(a, end):
                if row >= sparse:
                    entry = tail[row - sparse, columns[b] - sparse]
                else:
                    while columns[place] != columns[b]:
                        place += 1
                    entry = inverse[place]
                total -= values[b] * entry
                inverse[b] -= values[a] * entry
            inverse[a] = total
            diagonal -= values[a] * total
        inverse[starts[i]] = diagonal


@kernel
def forward(starts: Ints, columns: Ints, values: Floats, sides: Floats) -> None:
    """Solve with L D in the sparse rows, in place."""
    for i in range(len(starts) - 1):
        for j in range(sides.shape[1]):
            for a in range(starts[i] + 1, starts[i + 1]):
                sides[columns[a], j] -= values[a] * sides[i, j]
            sides[i, j] /= values[starts[i]]


@kernel
def backward(starts: Ints, columns: Ints, values: Floats, sides: Floats) -> None:
    """Solve with L' in the sparse rows, in place."""
    for i in range(len(starts) - 2, -1, -1):
        for a in range(starts[i] + 1, starts[i + 1]):
            for j in range(sides.shape[1]):
                sides[i, j] -= values[a] * sides[columns[a], j]
