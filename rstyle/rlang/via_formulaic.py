"""The one door to formulaic, which is imported on first use."""

import sys
from typing import Any

import numpy as np

from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError
from rstyle.printing.names import backticked
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.parser import parse
from rstyle.rlang.syntax.tree import Apply, Name


def contrast_matrix(kind: str, size: int) -> Floats:
    """The "sum" or "helmert" contrasts of `size` levels, one row a level."""
    from formulaic.transforms.contrasts import HelmertContrasts, SumContrasts

    scheme = {"sum": SumContrasts, "helmert": HelmertContrasts}[kind]()
    return np.array(scheme.get_coding_matrix(range(size)), dtype=float)


def is_formula(given: object) -> bool:
    # Whoever holds one of formulaic's formulas has imported it already.
    return "formulaic" in sys.modules and isinstance(given, sys.modules["formulaic"].Formula)


def formula_text(formula: Any) -> str:
    """A `formulaic.Formula` in R's language."""
    from formulaic import SimpleFormula

    response, predictors = getattr(formula, "lhs", None), getattr(formula, "rhs", formula)
    if not isinstance(predictors, SimpleFormula) or (response is not None and len(response) != 1):
        raise RStyleError("A formulaic.Formula must have one response and one part on the right.")
    terms = [_term_text(term) for term in predictors]
    others = [term for term in terms if term != "1"]
    right = " + ".join(others if "1" in terms else ["0", *others]) or "1"
    return f"{'' if response is None else _term_text(response[0])} ~ {right}"


def _term_text(term: Any) -> str:
    return ":".join(map(_factor_text, term.factors))


def _factor_text(factor: Any) -> str:
    if factor.eval_method is factor.EvalMethod.LOOKUP:
        return backticked(factor.expr)
    tree = parse(factor.expr)
    bare = factor.eval_method is factor.EvalMethod.LITERAL or isinstance(tree, Name | Apply)
    return deparse(tree) if bare else f"I({deparse(tree)})"
