"""The one error and the one warning, and the wording that their messages share."""

import contextlib
import difflib
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextvars import ContextVar
from itertools import islice
from typing import Any, TypeVar

from rstyle.core.caller import frames_to_caller, users_lines

__all__ = ["RStyleError", "RStyleWarning"]

T = TypeVar("T")

_held_back: ContextVar[list[str] | None] = ContextVar("held_back", default=None)


class RStyleError(ValueError):
    """Every refusal. The message names the cause and the way out.

    >>> try:
    ...     lm("dist ~ sped", data("cars"))
    ... except RStyleError as error:
    ...     print(error)
    'sped' is neither a column of the data nor a variable. Did you mean 'speed'?
    """

    def _render_traceback_(self) -> list[str]:
        """What IPython shows: the cause is in the user's lines, so the package's are left out."""
        lines = []
        for step in users_lines(self.__traceback__):
            place = "" if step.name == "<module>" else f"  (in {step.name})"
            lines.append(f"----> {step.lineno} {step.line}{place}")
        return [*lines, "", f"RStyleError: {self}", *getattr(self, "__notes__", ())]


class ArgumentError(RStyleError, TypeError):
    """A call that does not match the function's signature."""


class RStyleWarning(UserWarning):
    """Every warning. It points at the user's line.

    >>> import warnings
    >>> with warnings.catch_warnings(action="ignore", category=RStyleWarning):
    ...     fit = lm("dist ~ speed + speed^2", data("cars"))
    """


def warn(message: str) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    if (held := _held_back.get()) is None:
        warnings.warn(message, RStyleWarning, stacklevel=frames_to_caller())
    else:
        held.append(message)


@contextlib.contextmanager
def silenced() -> Iterator[list[str]]:
    """Hold back this thread's warnings, in a list. `catch_warnings` would reach the others too."""
    held: list[str] = []
    token = _held_back.set(held)
    try:
        yield held
    finally:
        _held_back.reset(token)


def about(label: str, error: RStyleError) -> RStyleError:
    """An error from within a variable, with the variable named."""
    return RStyleError(f"Can't use {label[:200]}: {error}")


def on_behalf_of(label: str, function: Callable[..., T], *arguments: Any) -> T:
    """Call a function whose refusals say "it", and name what it is."""
    try:
        return function(*arguments)
    except RStyleError as error:
        raise about(label, error) from None


def suggestion(name: str, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    by_folded = {str(candidate).casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def nearest_or_all(
    name: str, known: Collection[object], lead: str = "There are", most: int = 8
) -> str:
    """The same, but if no name is near, the sentence lists them."""
    return suggestion(name, known) or f" {lead} {listing(known, most) or 'none'}."


def type_name(given: object) -> str:
    """For a message. Several libraries call their frames DataFrame, so theirs is named too."""
    name, library = type(given).__name__, type(given).__module__.partition(".")[0]
    is_namesake = name in ("DataFrame", "Series") and library != "pandas"
    return f"{library.capitalize()} {name}" if is_namesake else name


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    shown = [f"'{item}'" for item in islice(items, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])
