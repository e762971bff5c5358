"""R's generic functions: one name, and one implementation for each kind of object."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rstyle.core.arguments import explain_mismatch
from rstyle.core.errors import ArgumentError, RStyleError

F = TypeVar("F", bound=Callable[..., Any])

_DISPATCHERS: dict[Callable[..., Any], Any] = {}


def generic(kind: Any, needs: str) -> Callable[[F], F]:
    """Export a function whose first argument must be a `kind`, which `needs` describes.

    The result is a plain function, so a class makes it a method by naming it in its body.
    `extends` teaches it other kinds.
    """

    def decorate(function: F) -> F:
        name = function.__name__
        first = next(iter(inspect.signature(function).parameters))

        @functools.singledispatch
        def dispatcher(subject: object = None, /, *args: Any, **kwargs: Any) -> Any:
            raise RStyleError(f"{name}() needs {needs}, not a {type(subject).__name__}.")

        dispatcher.register(kind, function)

        @functools.wraps(function)
        def dispatching(*args: Any, **kwargs: Any) -> Any:
            if not args and first in kwargs:
                args = (kwargs.pop(first),)
            chosen = dispatcher.dispatch(type(args[0])) if args else function
            try:
                return chosen(*args, **kwargs)
            except ArgumentError:
                raise
            except TypeError:
                explain_mismatch(name, chosen, args, kwargs)
                raise

        _DISPATCHERS[dispatching] = dispatcher
        return cast(F, dispatching)

    return decorate


def extends(generic_function: Callable[..., Any], kind: Any) -> Callable[[F], F]:
    """Make the decorated function what a generic does with a `kind` (a class or a union)."""
    return _DISPATCHERS[generic_function].register(kind)
