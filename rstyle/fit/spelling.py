"""Arguments as R would print them in a call."""

from collections.abc import Mapping, Sized
from typing import Any

import numpy as np

from rstyle.core.caller import Caller
from rstyle.core.errors import type_name
from rstyle.design.partitioned.engine import is_partitioned
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword, Name, Node, Number, String, Unary

_MOST_SPELT_OUT = 30


class Control(dict[str, Any]):
    """Settings that are printed as the call that made them."""

    as_written: Node | None = None

    def written(self, function: str, given: Mapping[str, Any]) -> "Control":
        caller = Caller()
        arguments = (Argument(r_name(name), spelling(x, caller)) for name, x in given.items())
        self.as_written = Apply(r_name(function), tuple(arguments))
        return self


def r_name(name: str) -> str:
    return name.rstrip("_").replace("_", ".")


def spelling(value: Any, caller: Caller) -> Node:
    """An argument as R would print it: a literal, the caller's name for it, or a placeholder."""
    if isinstance(value, str):
        return String(value)
    if isinstance(value, (bool, np.bool_)):
        return Keyword("TRUE" if value else "FALSE")
    if isinstance(value, (int, float, np.integer, np.floating)):
        return Unary("-", Number(-float(value))) if value < 0 else Number(float(value))
    if (name := caller.name_of(value)) is not None:
        is_own_name = callable(value) and getattr(value, "__name__", None) == name
        return Name(r_name(name) if is_own_name else name)
    # The class is asked, since a frame would search its columns for the name.
    if hasattr(type(value), "as_written") and value.as_written is not None:
        return value.as_written
    if callable(value) and hasattr(value, "__name__"):
        return Name(r_name(value.__name__))
    if isinstance(value, (list, tuple, Mapping)) and len(value) <= _MOST_SPELT_OUT:
        if not isinstance(value, Mapping):
            return Apply("c", tuple(Argument(None, spelling(item, caller)) for item in value))
        return Apply("list", tuple(Argument(str(k), spelling(v, caller)) for k, v in value.items()))
    if is_partitioned(value):  # its size is unknown until it is read
        return Keyword(f"<{type_name(value)}>")
    if getattr(value, "ndim", 1) == 2 or hasattr(value, "columns"):
        kind = "matrix" if isinstance(value, np.ndarray) else "frame"
        return Keyword(f"<{value.shape[0]} x {value.shape[1]} {kind}>")
    return Keyword(
        f"<{len(value)} values>" if isinstance(value, Sized) else f"<{type(value).__name__}>"
    )
