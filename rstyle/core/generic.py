"""R's generic functions: one name, and one implementation for each kind of object."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

from rstyle.core.arguments import checked
from rstyle.core.errors import RStyleError, type_name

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
        default = checked(name, function)

        @functools.singledispatch
        def dispatcher(subject: object = None, /, *args: Any, **kwargs: Any) -> Any:
            raise RStyleError(f"{name}() needs {needs}, not a {type_name(subject)}.")

        dispatcher.register(kind, default)

        @functools.wraps(function)
        def dispatching(*args: Any, **kwargs: Any) -> Any:
            if not args and first in kwargs:
                args = (kwargs.pop(first),)
            return (dispatcher.dispatch(type(args[0])) if args else default)(*args, **kwargs)

        _DISPATCHERS[dispatching] = dispatcher
        return cast(F, dispatching)

    return decorate


def extends(generic_function: Callable[..., Any], kind: Any) -> Callable[[F], F]:
    """Make the decorated function what a generic does with a `kind` (a class or a union)."""

    def register(function: F) -> F:
        _DISPATCHERS[generic_function].register(kind, checked(generic_function.__name__, function))
        return function

    return register
