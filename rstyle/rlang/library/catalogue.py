"""Every function that a formula can call, and what each makes of the other rows."""

from rstyle.rlang.library import (
    bases,
    binning,
    coercion,
    contrast_matrices,
    correlation,
    crossing,
    dates,
    distributions,
    extremes,
    factors,
    jittering,
    maths,
    operators,
    random,
    sequences,
    splines,
    summaries,
    text,
    transforms,
    vectors,
)
from rstyle.rlang.library.callers import is_elementwise, numpy_function
from rstyle.rlang.library.registry import Builtin
from rstyle.rlang.syntax.tree import Apply, Chain, Node, Subscript, walk

_ACROSS_ROWS = {":", "%in%", "%*%"}

BUILTINS: dict[str, Builtin] = {
    name: builtin
    for module in (
        *(bases, binning, coercion, contrast_matrices, correlation, crossing, dates, distributions),
        *(extremes, factors, jittering, maths, operators, random, sequences, splines, summaries),
        *(text, transforms, vectors),
    )
    for name, builtin in module.builtin.items()
}


def _keeps_columns(function: str) -> bool:
    """Whether a fit to some of the rows would get the same columns from this function."""
    if function in BUILTINS:
        return BUILTINS[function].keeps == "columns"
    return is_elementwise(numpy_function(function))


def keeps_span(function: str) -> bool:
    """Whether it would get other columns, but with a constant they would span the same space."""
    return function in BUILTINS and BUILTINS[function].keeps == "span"


def ignores_other_rows(variable: Node) -> bool:
    """Whether each row's value is sure to be the same, whichever other rows there are."""
    for node in walk(variable):
        match node:
            case Apply(function) if not _keeps_columns(function):
                return False
            case Chain(_, operators) if not _ACROSS_ROWS.isdisjoint(operators):
                return False
            case Subscript(_, bracket) if bracket != "$":
                return False
    return True
