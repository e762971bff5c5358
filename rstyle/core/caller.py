"""The user's variables, which stand in for R's calling environment."""

import contextlib
import functools
import inspect
import operator
import sys
import traceback
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from itertools import compress, repeat
from types import FrameType, TracebackType
from typing import Any

import numpy as np

_stand_in: ContextVar[Mapping[str, Any] | None] = ContextVar("stand_in", default=None)


@contextlib.contextmanager
def calling_with(names: Mapping[str, Any]) -> Iterator[None]:
    """Inside the block, these names are all that the caller has."""
    token = _stand_in.set(names)
    try:
        yield
    finally:
        _stand_in.reset(token)


def _is_ours(frame: FrameType) -> bool:
    # A docstring example runs with a module's globals, but not from that module's file.
    module = frame.f_globals.get("__name__") or ""
    return module.startswith("rstyle.") and not frame.f_code.co_filename.startswith("<doctest")


def _find_caller(frame: FrameType) -> tuple[FrameType, int]:
    depth = 1
    # functools lies between two of our frames when a cached property is computed.
    while frame.f_back and (_is_ours(frame) or frame.f_globals.get("__name__") == "functools"):
        frame, depth = frame.f_back, depth + 1
    return frame, depth


def frames_to_caller() -> int:
    """The `stacklevel` at which the function that calls this one reaches the user's code."""
    return _find_caller(sys._getframe(1))[1]


def users_lines(trace: TracebackType | None) -> traceback.StackSummary:
    """A traceback without the package's own frames, or those of IPython that ran the cell."""
    return traceback.StackSummary.extract(
        (frame, line)
        for frame, line in traceback.walk_tb(trace)
        if not _is_ours(frame) and not frame.f_globals.get("__name__", "").startswith("IPython.")
    )


def _scopes_of(frame: FrameType) -> list[Mapping[str, Any]]:
    """Python closes over only the names that code mentions, and a formula is a string. So an inner
    function also sees the locals of those around it that are still running."""
    scopes: list[Mapping[str, Any]] = [frame.f_locals]
    inner, outer = frame.f_code, frame.f_back
    while outer and ".<" in inner.co_qualname:
        same_file = outer.f_globals is frame.f_globals
        if same_file and any(code is inner for code in outer.f_code.co_consts):
            scopes.append(outer.f_locals)
            inner = outer.f_code
        outer = outer.f_back
    return scopes if scopes[-1] is frame.f_globals else [*scopes, frame.f_globals]


class Caller(ChainMap[str, Any]):
    """The names visible where the user called the package: locals, enclosing locals, globals."""

    def __init__(self) -> None:
        frame, _ = _find_caller(sys._getframe(1))
        self._globals, self._mentioned = frame.f_globals, frame.f_code.co_names
        stand_in = _stand_in.get()
        scopes: list[Any] = [stand_in] if stand_in is not None else _scopes_of(frame)
        self.maps = scopes

    def get(self, key: str, default: Any = None) -> Any:
        """ChainMap's own looks twice, and raises an exception in each scope that lacks the name."""
        for scope in self.maps:
            if key in scope:
                return scope[key]
        return default

    def variable_names(self) -> list[str]:
        return [
            key for scope in self.maps for key, value in list(scope.items()) if not callable(value)
        ]

    def defines(self, function: Any) -> bool:
        """Whether the caller's own module defines this function, decorated or not."""
        while isinstance(function := inspect.unwrap(function), functools.partial | np.vectorize):
            function = function.func if isinstance(function, functools.partial) else function.pyfunc
        return getattr(function, "__globals__", None) is self._globals

    def name_of(self, value: object) -> str | None:
        """The variable that holds this very object, as R would print an argument."""
        for scope in self.maps:
            # The few globals that the calling code mentions are likelier than all the others.
            for name in self._mentioned if scope is self._globals else ():
                if scope.get(name, self) is value and not name.startswith("_"):
                    return name
            for name in compress(scope, map(operator.is_, scope.values(), repeat(value))):
                if not name.startswith("_"):
                    return name
        return None
