"""From a formula and partitioned data to a frame.

The variables are evaluated on no rows, which gives their recipes. One pass then counts the rows
and takes a sample (see `samples`), from which the design is built as from any rows in memory. So it
has the same levels and columns, and the same errors and warnings, as if all the rows were there.
"""

import functools
import operator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, on_behalf_of, silenced
from rstyle.design.build import Values, build_frame, expressions
from rstyle.design.dataset import Dataset
from rstyle.design.design import WEIGHTS, Design
from rstyle.design.groups import evaluated
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.outcome import Outcome, OutcomeReader
from rstyle.design.partitioned.data import PartitionedData
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.design.partitioned.evaluate import recipe_of
from rstyle.design.partitioned.first_pass import PartitionReader, first_pass
from rstyle.design.partitioned.frame import PartitionedFrame
from rstyle.design.recipes import Recipe
from rstyle.formulas.terms import Terms
from rstyle.rlang.arguments import numbers_in
from rstyle.rlang.levels import as_coded, codes_among
from rstyle.rlang.misread import as_number, refuse_misread_numbers
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import names_in
from rstyle.rlang.values import Coded, Logical, Text


@dataclass(frozen=True, eq=False)
class _FrameOfPartition:
    reader: PartitionReader
    sampled: Values  # the sample's values, whose levels are those of the whole data
    read_outcome: OutcomeReader | None

    def __call__(self, design: Design, data: Dataset) -> MemoryFrame:
        with silenced():  # each warning has been given once, on the sample
            rows, values, _ = self.reader.rows(data, self.reader.values(data))
            for key, like in self.sampled.items():
                if isinstance(like, Coded):
                    values[key] = like.holding(codes_among(values[key], like.levels, strict=True))
            return design.frame(rows, values, self._outcome(values, len(rows)))

    def _outcome(self, values: Values, size: int) -> Outcome:
        """A partition alone may lack a category, so it is read with the sample appended."""
        if self.read_outcome is None:
            prior = numbers_in(values[WEIGHTS], "weights") if WEIGHTS in values else None
            return Outcome.unobserved(size, prior)
        both = {
            key: like.holding(np.concatenate([values[key].values, like.values]))
            for key in (0, WEIGHTS)
            if (like := self.sampled.get(key)) is not None
        }
        weights = numbers_in(both[WEIGHTS], "weights") if WEIGHTS in both else None
        outcome = self.read_outcome(both[0], self.reader.terms.variable_labels[0], weights)
        return outcome.take(slice(size))


def partitioned_frame(
    terms: Terms,
    data: PartitionedData,
    *,
    read_outcome: OutcomeReader | None,
    subset: Any = None,
    has_columns: bool = True,
    **arguments: Any,
) -> PartitionedFrame:
    """Takes the arguments of `build_frame`."""
    data = data.copy()
    used_terms = terms if has_columns else terms.keeping([])
    if is_partitioned(subset):
        data.bind("(subset)", subset)
        subset = "`(subset)`"
    nodes = expressions(terms, arguments.get("weights"), arguments.get("offset"))
    with silenced():
        recipes = {key: evaluated(node, recipe_of, data).recipe for key, node in nodes.items()}
        reader = PartitionReader(
            used_terms, recipes, None if subset is None else _condition(subset, data)
        )
    trees = [*nodes.values(), *([] if subset is None else [parse(subset)])]
    partitions = data.reading(name for tree in trees for name in names_in(tree))
    shown, (used, omitted, *checksum) = first_pass(reader, partitions)
    arguments |= {"subset": subset, "read_outcome": read_outcome, "has_columns": has_columns}
    sample = build_frame(terms, data.showing(shown), **arguments)
    reader = replace(reader, padded=sample.rows.padded)
    read = _FrameOfPartition(reader, _sampled(sample), read_outcome)
    frame = PartitionedFrame(
        sample.design,
        data,
        partitions,
        read,
        size=int(used),
        nobs=int(used),
        omitted=int(omitted),
        incomplete_in=sample.incomplete_in,
        is_weighted=sample.is_weighted,
        checked=reader.columns,
        checksum=checksum,
    )
    _refuse_rare_words(frame, reader)
    if not frame.is_weighted:
        return frame
    # The sample holds the least and the greatest weight.
    nobs = frame.total(lambda block: int(np.count_nonzero(block.or_ones(block.weights))))
    return replace(frame, nobs=nobs, has_unequal_weights=sample.has_unequal_weights)


def _condition(subset: Any, data: PartitionedData) -> Recipe:
    found = recipe_of(parse(subset), data) if isinstance(subset, str) else None
    if found is None or not isinstance(found.value, Logical):
        raise RStyleError(
            'With a Dask frame, subset must be a condition, such as "x > 0" or data.x > 0.'
        )
    return found.recipe


def _sampled(sample: MemoryFrame) -> Values:
    """The response and the weights, and the levels of the other factors."""
    values: Values = {**sample.variables, **(sample.extras or {})}  # type: ignore[dict-item]
    levels: Values = {key: values[key].take(slice(0)) for key in sample.design.terms.explanatory}
    return levels | {key: values[key] for key in (0, WEIGHTS) if key in values}


@dataclass(frozen=True, eq=False)
class _CountedText(Text):
    """Text of which only the levels are known, with how often each occurs in place of codes."""

    def counts(self) -> Ints:
        return self.values


def _refuse_rare_words(frame: PartitionedFrame, reader: PartitionReader) -> None:
    """Text that is a number in nearly every row is refused. A sample can't tell, so count."""
    empty = reader.values(frame.data)
    for key, shape in frame.design.shapes.items():
        if isinstance(empty[key], Text) and not np.isnan(list(map(as_number, shape.names))).all():
            counts = frame.reduce_parts(functools.partial(_level_counts, key), operator.add)
            text = _CountedText(counts, shape.names)
            on_behalf_of(frame.design.label(key), refuse_misread_numbers, text)


def _level_counts(key: int, part: MemoryFrame, _: Dataset) -> Ints:
    return as_coded(part.variables[key]).counts()
