"""The variables that `cluster=`, `vcov=` and `panel_id=` name, on a fit's rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rstyle.core.arrays import Mask
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing
from rstyle.design.clusters import Clusters, at_least_two, require_few_ways
from rstyle.design.evaluate import evaluate
from rstyle.design.groups import evaluated
from rstyle.design.memory_frame import MemoryFrame
from rstyle.design.source import DataSource
from rstyle.formulas.expansion import crossed_in
from rstyle.formulas.formula import Formula, as_one_sided
from rstyle.formulas.terms import Grouping
from rstyle.models.fixed_effects.frames import absorbed, spelt
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import Chain, Name, Node
from rstyle.rlang.values import Value

_MOST_NAMES = 4  # in a list; a longer one holds each row's cluster


def groupings_in(argument: str, given: Any) -> list[Node]:
    """The terms of "~ a + b^c", or the names in a list. There are none in a vector."""
    if isinstance(given, list | tuple) and 0 < len(given) <= _MOST_NAMES:
        return [Grouping((Name(name),), ()) for name in given if isinstance(name, str)]
    if not isinstance(given, str | Formula):
        return []
    formula = as_one_sided(given)
    node = formula.predictors
    terms = node.operands if isinstance(node, Chain) and set(node.operators) == {"+"} else [node]
    crossed = [crossed_in(term) for term in terms]
    if formula.response or any(isinstance(each, Chain) for term in crossed for each in term):
        raise RStyleError(
            f'{argument}= can\'t be "{formula.text}". Join variables with +, as in '
            '"~ firm + year"; a^b stands for the cells that two of them form.'
        )
    return list(dict.fromkeys(Grouping(tuple(each), (":",) * (len(each) - 1)) for each in crossed))


def plain(grouping: Node) -> Node:
    """One variable as it is, and not as a factor."""
    return (
        grouping.operands[0] if isinstance(grouping, Chain) and not grouping.operators else grouping
    )


def _with_gaps(frame: MemoryFrame, data: DataSource, node: Node) -> Value:
    (data := data.copy()).capture_for(Caller(), node)
    value, rows = evaluated(plain(node), evaluate, data).value, frame.rows
    if len(value) != len(rows.data_labels) or value.values.ndim > 1:
        raise RStyleError(f"{spelt(node)} needs one value for each row of the data.")
    return value if rows.kept is None else value.take(rows.kept)


def lacking(frame: MemoryFrame, data: DataSource, nodes: Sequence[Node]) -> Mask:
    """The rows in which any of these is missing."""
    found = np.zeros(len(frame), dtype=bool)
    for node in nodes:
        if node not in frame.design.terms.variables:
            found |= _with_gaps(frame, data, node).missing()
    return found


def on_rows(frame: MemoryFrame, data: DataSource, node: Node) -> Value:
    value = _with_gaps(frame, data, node)
    if (missing := value.missing()).any():
        raise RStyleError(
            f"{spelt(node)} is missing in row {listing(frame.rows.labels[missing], 3)}. Fill it "
            "in, or name it in vcov= when you fit, which leaves those rows out."
        )
    return value


def clusters_by(frame: MemoryFrame, data: DataSource, nodes: Sequence[Node]) -> list[Clusters]:
    require_few_ways(nodes)
    variables, ways = frame.design.terms.variables, []
    coded = {variables[each.variable]: frame.variables[each.variable] for each in absorbed(frame)}
    for node in nodes:
        factor: Any = coded[node] if node in coded else as_factor(on_rows(frame, data, node))
        size = at_least_two(spelt(node), len(factor.levels))
        ways.append(Clusters(spelt(node), frame, factor.values, size))
    return ways
