"""A formula's variables as they are, on every row, for the tables and plots that fit no model."""

from collections.abc import Sequence

from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError
from rstyle.design.dataset import Dataset
from rstyle.design.evaluate import evaluate
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Columns, Numeric, Value


def vector_of(node: Node, data: Dataset, caller: Caller) -> Value:
    """A matrix of one column, as `scale` gives, counts as a vector."""
    data.capture_for(caller, node)
    value = evaluate(node, data).value
    is_single = isinstance(value, Columns) and len(value.names) == 1
    return Numeric(value.values[:, 0]) if is_single else value


def vectors_of(named: Sequence[tuple[str, Node]], data: Dataset, caller: Caller) -> list[Value]:
    """The values of several variables, which must have one length."""
    values = [vector_of(node, data, caller) for _, node in named]
    if len(set(map(len, values))) > 1:
        lengths = zip(named, map(len, values), strict=True)
        told = ", ".join(f"{name} has {length}" for (name, _), length in lengths)
        raise RStyleError(f"The variables differ in length: {told}.")
    return values
