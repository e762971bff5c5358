"""R's habits in reaching for the parts of a result: each works, or is told the Python spelling."""

import functools
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from rstyle.core.arguments import spelling_hint
from rstyle.core.errors import RStyleError

T = TypeVar("T", bound=type)


class NoComponent(RStyleError, AttributeError):
    """An attribute that is not there."""


class NamedList:
    """R's `x$r.squared` is `x.r_squared`, and `x[["r.squared"]]` is `x["r.squared"]`."""

    __iter__: Any = None  # or Python would iterate by asking for x[0], x[1], ...

    def __getitem__(self, name: str) -> Any:
        if not isinstance(name, str):
            raise RStyleError(f"Components go by name, not by {name!r}. names(x) lists them.")
        spelt = name.replace(".", "_")
        return getattr(self, f"{spelt}_" if f"{spelt}_" in dir(self) else spelt)

    def _refuse(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        # Components come first, so that `coef` is taken for `coefficients` and `r` for `r_squared`.
        known = component_names(self)
        known += [each for each in dir(self) if each[0] != "_" and each not in known]
        hint = spelling_hint(name, known) or " names(x) lists those that there are."
        raise NoComponent(f"This {type(self).__name__} has no component '{name}'.{hint}")

    if not TYPE_CHECKING:  # a type checker would take every name to exist
        __getattr__ = _refuse


def component_names(result: object) -> list[str]:
    """The public attributes that are not methods. None of them is computed."""
    kind = type(result)
    return [n for n in dir(result) if n[0] != "_" and not callable(getattr(kind, n, None))]


class _Verb:
    """A method that, used as if it were a value, says that it needs its brackets."""

    __name__: str
    __wrapped__: Callable[..., Any]

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())

    def __get__(self, subject: object, kind: type | None = None) -> Any:
        return self.__wrapped__ if subject is None else _Verb(MethodType(self.__wrapped__, subject))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __reduce__(self) -> Any:
        return self.__wrapped__.__reduce__()

    def __repr__(self) -> str:
        name = self.__name__
        return f"{name} is a method, so it needs brackets: write fit.{name}() or {name}(fit)."

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else NoComponent(repr(self))

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RStyleError(repr(self))

    __getitem__ = __array__ = __float__ = __round__ = __neg__ = __abs__ = __pow__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = __matmul__ = __rmatmul__ = __lt__ = __gt__ = _refuse


def with_verbs(kind: T) -> T:
    """Make public methods explain themselves where R has a component, as in `fit$coef`."""
    for name, member in list(vars(kind).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(kind, name, _Verb(member))
    return kind
