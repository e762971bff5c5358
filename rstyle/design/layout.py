"""Which columns each term gets, what they are called, and how to compute them."""

import functools
import itertools
import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, on_behalf_of
from rstyle.core.room import has_dense_room, require_dense_room
from rstyle.formulas.terms import Term, Terms
from rstyle.rlang.contrasts import Coding, Contrasts, coding_of, dummies

MAX_COLUMNS = 50_000
_SWOLLEN = 20  # columns of the design for each of the data's
_FEWER_LEVELS = "If it identifies the rows or has too many levels, leave it out or group it."

Arrays = Mapping[int, Any]  # for each predictor: its numbers, its matrix or its level codes


class Shape(NamedTuple):
    """What a predictor brings: a factor's levels and contrasts, or the names of numeric columns."""

    names: tuple[str, ...] = ("",)
    contrasts: Contrasts | None = None
    is_logical: bool = False


@dataclass(frozen=True, eq=False)
class TermColumns:
    """The products of one column from each of a term's variables, the first varying fastest."""

    parts: tuple[tuple[int, Coding | None], ...]
    span: slice  # where they stand in the design matrix
    chosen: Ints | None = None  # after a search, only these of them

    @property
    def width(self) -> int:
        return self.span.stop - self.span.start

    @property
    def is_factor(self) -> bool:
        """Whether the term is one factor, and so constant within its levels."""
        return len(self.parts) == 1 and self.parts[0][1] is not None

    def compute(self, arrays: Arrays, rows: slice) -> Any:
        """The columns for these rows, transposed. One numeric column stays a vector."""
        product = None
        for variable, coding in self.parts:
            values = arrays[variable][rows]
            columns = values.T if coding is None else coding.columns(values)
            if product is None:
                product = columns
            elif product.ndim == 1 or columns.ndim == 1:
                product = product * columns
            else:
                product = (columns[:, None] * product).reshape(len(columns) * len(product), -1)
        assert product is not None
        return product if self.chosen is None else product[self.chosen]

    def add_to(self, total: Floats, beta: Floats, arrays: Arrays, rows: slice) -> None:
        """Add the term's share of the linear predictor."""
        variable, coding = self.parts[0]
        if coding is not None and len(self.parts) == 1 and self.chosen is None:
            total += coding.effects(beta[self.span])[arrays[variable][rows]]
        elif (columns := self.compute(arrays, rows)).ndim > 1:
            total += beta[self.span] @ columns
        elif len(total):
            blas.daxpy(columns, total, a=beta[self.span.start])  # in place, and in one pass


@dataclass(frozen=True, eq=False)
class Layout:
    terms: Terms
    blocks: tuple[TermColumns, ...]  # one for each term
    names: tuple[str, ...]

    @functools.cached_property
    def assign(self) -> Ints:
        """Each column's term, counted from 1; 0 is the intercept."""
        widths = [block.width for block in self.blocks]
        return np.repeat(np.arange(len(widths) + 1), [self.terms.intercept, *widths])

    def require_room(self, rows: int, columns: int | None = None, copies: int = 1) -> None:
        """Refuse a dense matrix, by default the design's, that dummies or products make too large.

        One that is about the size of its data is never refused: that has fitted in memory.
        """
        columns = len(self.names) if columns is None else columns
        if has_dense_room(rows, columns, copies) or not self.blocks:
            return
        own = {v: 1 for block in self.blocks for v, _ in block.parts} | {
            block.parts[0][0]: block.width
            for block in self.blocks
            if len(block.parts) == 1 and not block.is_factor
        }
        if columns > _SWOLLEN * sum(own.values()):
            widths = [block.width for block in self.blocks]
            label = self.terms.term_labels[np.argmax(widths)]
            way_out = (
                f"The term {label} brings {max(widths):,} columns. {_FEWER_LEVELS}"
                if max(widths) > _SWOLLEN
                else f"The formula has {len(widths):,} terms. Cross fewer variables."
            )
            require_dense_room(rows, columns, way_out, copies)

    def fill(self, out: Floats, arrays: Arrays, rows: slice) -> None:
        """Write these rows of the design matrix, transposed, to the top of `out`."""
        if self.terms.intercept:
            out[0] = 1.0
        for block in self.blocks:
            out[block.span] = block.compute(arrays, rows)

    def times(self, beta: Floats, arrays: Arrays, rows: slice) -> Floats:
        """X times beta, without X."""
        total = np.full(rows.stop - rows.start, beta[0] if self.terms.intercept else 0, dtype=float)
        for block in self.blocks:
            block.add_to(total, beta, arrays, rows)
        return total

    def with_columns(self, columns: Sequence[int] | Ints) -> "Layout":
        """Only these columns, in the formula's order. A term keeps its label if it keeps any."""
        wanted = sorted(set(np.asarray(columns, dtype=np.intp).tolist()))
        intercept = self.terms.intercept and wanted[:1] == [0]
        blocks, positions, start = [], [], int(intercept)
        for position, block in enumerate(self.blocks):
            span, chosen = block.span, block.chosen
            if own := wanted[bisect_left(wanted, span.start) : bisect_left(wanted, span.stop)]:
                if len(own) < block.width:
                    within = np.array(own) - span.start
                    chosen = within if chosen is None else chosen[within]
                blocks.append(TermColumns(block.parts, slice(start, start + len(own)), chosen))
                positions.append(position)
                start += len(own)
        terms = self.terms
        if intercept != terms.intercept:
            terms = replace(terms, intercept=intercept)
        names = tuple(map(self.names.__getitem__, wanted))
        return Layout(terms.keeping(positions), tuple(blocks), names)


@functools.lru_cache(maxsize=64)
def layout_of(terms: Terms, shapes: tuple[Shape, ...]) -> Layout:
    """`shapes` are those of `terms.predictors`."""
    shape_of = dict(zip(terms.predictors, shapes, strict=True))
    names = ["(Intercept)"] if terms.intercept else []
    blocks = []
    needs_constant = not terms.intercept
    earlier = _EarlierTerms()
    for term, label in zip(terms.members, terms.term_labels, strict=True):
        parts, suffixes = [], []
        for variable in term:
            levels, contrasts, _ = shape_of[variable]
            coding = None
            if contrasts is not None:
                if needs_constant or not earlier.span(set(term) - {variable}):
                    coding, needs_constant = dummies(levels), False
                else:
                    coding = on_behalf_of(
                        terms.variable_labels[variable], coding_of, contrasts, levels
                    )
            parts.append((variable, coding))
            own = coding.suffixes if coding else levels
            suffixes.append([terms.variable_labels[variable] + suffix for suffix in own])
        width = math.prod(map(len, suffixes))
        if len(names) + width > MAX_COLUMNS:
            raise too_many_columns(label, width, MAX_COLUMNS)
        blocks.append(TermColumns(tuple(parts), slice(len(names), len(names) + width)))
        names += [":".join(cell[::-1]) for cell in itertools.product(*suffixes[::-1])]
        earlier.add(term)
    return Layout(terms, tuple(blocks), tuple(names))


class _EarlierTerms:
    """A factor gets contrasts, not dummies, if an earlier term holds the rest of its term."""

    def __init__(self) -> None:
        self.holding: dict[int, set[Term]] = {}

    def add(self, term: Term) -> None:
        for variable in term:
            self.holding.setdefault(variable, set()).add(term)

    def span(self, rest: set[int]) -> bool:
        if not rest:
            return True
        candidates = min((self.holding.get(variable, set()) for variable in rest), key=len)
        return tuple(sorted(rest)) in candidates or any(map(rest.issubset, candidates))


def too_many_columns(term: str, width: int, limit: int) -> RStyleError:
    return RStyleError(
        f"The design's size is past the limit of {limit:,} columns: the term {term} brings "
        f"{width:,}. {_FEWER_LEVELS}"
    )
