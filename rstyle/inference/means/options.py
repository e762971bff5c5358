"""How a grid is summarised. It keeps these settings, and each verb may change them."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rstyle.core.arguments import as_list, choice, confidence_level, flag, number
from rstyle.core.errors import RStyleError
from rstyle.inference.means.adjustments import METHODS
from rstyle.inference.means.cells import Cells
from rstyle.rlang.arguments import as_numbers

_TYPES = ("link", "lp", "linear.predictor", "response", "mu", "unlink")
_SIDES = {
    -1: ("-", "<", "left", "nonsuperiority"),
    0: ("!=", "=", "two-sided", "both", "equivalence"),
    1: ("+", ">", "right", "noninferiority"),
}
_STEPWISE = tuple(m for m in METHODS if m not in ("tukey", "scheffe", "dunnettx", "mvt"))


@dataclass(frozen=True, eq=False)
class Options:
    infer: tuple[bool, bool] = (False, False)  # intervals, and tests
    level: float = 0.95
    adjust: str = "none"
    by: tuple[str, ...] = ()
    cross_adjust: str = "none"
    type: str = "link"
    df: float | None = None
    null: Any = 0.0
    delta: float = 0.0
    side: int = 0

    @property
    def is_response(self) -> bool:
        return self.type in _TYPES[3:]

    def changed(
        self,
        cells: Cells,
        /,
        infer: Any = None,
        level: float | None = None,
        adjust: str | None = None,
        by: Any = ...,
        cross_adjust: str | None = None,
        type: str | None = None,
        df: float | None = None,
        *,
        null: Any = None,
        delta: float | None = None,
        side: Any = None,
    ) -> "Options":
        """None keeps a setting, except that `by=None` is R's `by = NULL`."""
        readers: dict[str, tuple[Any, Any]] = {
            "infer": (infer, _infer),
            "level": (level, confidence_level),
            "adjust": (adjust, lambda given: _method("adjust", given, METHODS)),
            "cross_adjust": (cross_adjust, lambda given: _method("cross_adjust", given, _STEPWISE)),
            "type": (type, lambda given: choice("type", given, _TYPES)),
            "df": (df, lambda given: math.inf if given != given else number("df", given, 1)),
            "null": (null, _null),
            "delta": (delta, lambda given: number("delta", given, 0)),
            "side": (side, _side),
        }
        found = {name: read(given) for name, (given, read) in readers.items() if given is not None}
        if by is not ...:
            found["by"] = tuple(cells.named(by))
        return replace(self, **found)


def taken(options: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """Removes these arguments from the rest, and gives them."""
    return {name: options.pop(name) for name in names if name in options}


def _infer(given: Any) -> tuple[bool, bool]:
    flags = [flag("infer", each) for each in as_list(given)]
    if len(flags) not in (1, 2):
        raise RStyleError("infer= is True, False, or a pair of them: for intervals, and for tests.")
    return flags[0], flags[-1]


def _method(name: str, given: Any, methods: tuple[str, ...]) -> str:
    spelt = {method.lower(): method for method in methods}
    return choice(name, spelt.get(str(given).lower(), str(given).lower()), methods)


def _null(given: Any) -> Any:
    values = as_numbers(given, "null").ravel()
    if not np.isfinite(values).all():
        raise RStyleError("null= must hold finite numbers.")
    return values


def _side(given: Any) -> int:
    if not isinstance(given, str) and given in (-1, 0, 1, 2):
        return 0 if given == 2 else int(given)
    sides = {name: side for side, names in _SIDES.items() for name in names}
    return sides[choice("side", given, tuple(sides))]
