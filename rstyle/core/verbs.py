"""R's generic functions. `summary(x)` and `x.summary()` are one call, and this is how it is routed.

If the class of x has a `verb_method` of the verb's name, that answers. Otherwise the verb's own
body does, provided that x has the capability with which its first parameter is annotated.
"""

import functools
from collections.abc import Callable
from types import MethodType
from typing import Any, ClassVar, NoReturn, TypeVar, cast

from rstyle.core.arguments import checked
from rstyle.core.errors import RStyleError, type_name
from rstyle.core.exports import PUBLIC, VERBS
from rstyle.core.members import NamedList, NoComponent

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


class Subject(NamedList):
    """What the body of a verb takes: a fit. Declaring a verb makes it a method of this."""

    role: ClassVar[str]  # what a capability gives, as a refusal names it

    def why_not(self) -> str:
        """What a refusal says of a subject that lacks a capability."""
        raise NotImplementedError


class ExportAsMethod:
    """An exported function as a method, whose module is imported when it is first asked for."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, subject: object, kind: type | None = None) -> Any:
        return Method(PUBLIC.load(self.name)).__get__(subject)


for _name in VERBS:
    setattr(Subject, _name, ExportAsMethod(_name))  # until `verb` puts the method itself there


def verb_names() -> list[str]:
    return [n for n, each in vars(Subject).items() if isinstance(each, Method | ExportAsMethod)]


def require(verb: str, subject: object, capability: Callable[..., T]) -> T:
    kind: Any = capability  # so annotated because mypy takes no abstract class for a `type`
    if isinstance(subject, kind):
        return cast(T, subject)
    if isinstance(subject, Subject):
        raise RStyleError(f"{verb}() needs {kind.role}. {subject.why_not()}")
    raise RStyleError(
        f'{verb}() needs a fit, such as lm("y ~ x", data), not a {type_name(subject)}.'
    )


def verb(function: F, otherwise: Callable[..., Any] | None = None) -> F:
    """Export a function of a fit. `otherwise` answers for what is no fit, such as a frame."""
    name = function.__name__
    first, capability = next(iter(function.__annotations__.items()))
    body, default = checked(name, function), otherwise and checked(name, otherwise)

    @functools.wraps(function)
    def routed(*args: Any, **kwargs: Any) -> Any:
        if not args and first not in kwargs:
            return body(**kwargs)  # which says what is missing
        subject, *rest = args or (kwargs.pop(first),)
        if own := _own_answer(subject, name):
            return own(subject, *rest, **kwargs)
        if default and not isinstance(subject, Subject):
            return default(subject, *rest, **kwargs)
        return body(require(name, subject, capability), *rest, **kwargs)

    setattr(Subject, name, Method(routed))
    return cast(F, routed)


def verb_or(otherwise: Callable[..., Any]) -> Callable[[F], F]:
    return lambda function: verb(function, otherwise)


def verb_or_other(function: F) -> F:
    """A verb whose own body also takes what is no fit, such as a formula or a grid of means."""
    return verb(function, function)


def shared(verb: Callable[..., Any]) -> Callable[..., Any]:
    """A verb's own body, for a `verb_method` that only changes what goes in or comes out."""
    return checked(verb.__name__, cast(Any, verb).__wrapped__)


def generic(function: F) -> F:
    """Export a function that takes no fit, and that a result may answer with a `verb_method`."""
    name, first = function.__name__, next(iter(function.__annotations__))
    default = checked(name, function)

    @functools.wraps(function)
    def routed(*args: Any, **kwargs: Any) -> Any:
        args = (kwargs.pop(first),) if not args and first in kwargs else args
        return ((args and _own_answer(args[0], name)) or default)(*args, **kwargs)

    return cast(F, routed)


def _own_answer(subject: object, name: str) -> Any:
    own = getattr(type(subject), name, None)
    return own if hasattr(own, "is_verb") else None


def verb_method(function: F) -> F:
    """Make this a class's own answer to the verb whose name it has in the class."""
    return cast(F, Method(function))


class Method:
    """A method that, used as if it were a value, says that it needs its brackets."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function
        self.__name__, self.__doc__ = function.__name__, function.__doc__

    def __set_name__(self, kind: type, name: str) -> None:
        own: Any = checked(name, self.__wrapped__)
        own.__name__, own.is_verb = name, True
        self.__wrapped__, self.__name__ = own, name

    def __get__(self, subject: object, kind: type | None = None) -> Any:
        return (
            self.__wrapped__ if subject is None else Method(MethodType(self.__wrapped__, subject))
        )

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__(*args, **kwargs)

    def __reduce__(self) -> Any:
        return self.__wrapped__.__reduce__()

    def __repr__(self) -> str:
        name = self.__name__
        owner = type(getattr(self.__wrapped__, "__self__", None)).__name__
        subject = "summary(fit)" if owner.endswith("Summary") else "fit"
        ways = f"{subject}.{name}() or {name}({subject})"
        return f"{name} is a method, so it needs brackets: write {ways}."

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("_") else NoComponent(repr(self))

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise RStyleError(repr(self))

    __getitem__ = __array__ = __float__ = __round__ = __neg__ = __abs__ = __pow__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __truediv__ = __rtruediv__ = __matmul__ = __rmatmul__ = __lt__ = __gt__ = _refuse
