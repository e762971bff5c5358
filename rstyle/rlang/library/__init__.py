"""R's standard library: each function once, for formulas and for Python."""

from rstyle.rlang.library import (
    bases,
    binning,
    coercion,
    contrast_matrices,
    correlation,
    dates,
    distributions,
    factors,
    jittering,
    maths,
    operators,
    random,
    sequences,
    splines,
    summaries,
    text,
    vectors,
)
from rstyle.rlang.library.callers import is_elementwise, numpy_function
from rstyle.rlang.library.registry import Builtin

BUILTINS: dict[str, Builtin] = {
    name: builtin
    for module in (
        *(bases, binning, coercion, contrast_matrices, correlation, dates, distributions, factors),
        jittering,
        *(maths, operators, random, sequences, splines, summaries, text, vectors),
    )
    for name, builtin in module.builtin.items()
}


def keeps_columns(function: str) -> bool:
    """Whether a fit to some of the rows would get the same columns from this function."""
    if function in BUILTINS:
        return BUILTINS[function].keeps == "columns"
    return is_elementwise(numpy_function(function))


def keeps_span(function: str) -> bool:
    """Whether it would get other columns, but with a constant they would span the same space."""
    return function in BUILTINS and BUILTINS[function].keeps == "span"
