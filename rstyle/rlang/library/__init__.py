"""The functions and operators that a formula may use. Importing a module registers its own."""

from rstyle.rlang.library import (  # noqa: F401
    bases,
    binning,
    coercion,
    dates,
    factors,
    maths,
    operators,
    splines,
    summaries,
    text,
    vectors,
)
