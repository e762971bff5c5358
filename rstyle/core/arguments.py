"""How exported functions take their arguments, and refuse the wrong ones."""

import functools
import inspect
import keyword
import math
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from numbers import Real
from typing import Any, ParamSpec, TypeVar

import numpy as np

from rstyle.core.errors import ArgumentError, RStyleError, listing, nearest_or_all, suggestion

P = ParamSpec("P")
R = TypeVar("R")

_REAL = (float, int, Real)  # the first two spare most calls the slow abstract check
_DOTTED = ("vcov", "bread", "meat")  # R's are `vcov.` and so on, and a dot is retyped as `_`


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Mark an exported function, whose calls are `checked`."""
    return checked(function.__name__, function)


def or_formula(function: Callable[P, R]) -> Callable[P, R]:
    """Let the first argument be named `formula`, as it is in R's method for formulas."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> R:
        first = [kwargs.pop("formula")] if "formula" in kwargs else []
        return function(*first, *args, **kwargs)

    return call


def checked(name: str, function: Callable[P, R]) -> Callable[P, R]:
    """A call that misses the signature gets the Python spelling, and a parameter that is
    annotated `bool` takes nothing else: a misplaced "HC3" must not count as True."""
    code = inspect.unwrap(function).__code__
    positional = code.co_varnames[: code.co_argcount]
    flags = [
        (key, positional.index(key) if key in positional else sys.maxsize, kind is bool)
        for key, kind in function.__annotations__.items()
        if kind in (bool, bool | None) and key != "return"
    ]
    named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    dotted = [f"{key}_" for key in _DOTTED if key in named]

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        for key in dotted:
            if key in kwargs:
                if key[:-1] in kwargs:
                    raise ArgumentError(f"{key[:-1]}= and {key}= are one argument. Give only one.")
                kwargs[key[:-1]] = kwargs.pop(key)
        for key, place, refuses_none in flags:
            if place < len(args) or key in kwargs:
                given = args[place] if place < len(args) else kwargs[key]
                if given is not None or refuses_none:
                    flag(key, given)
        try:
            return function(*args, **kwargs)
        except ArgumentError:
            raise
        except TypeError:
            explain_mismatch(name, function, args, kwargs)
            raise

    return call


def explain_mismatch(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> None:
    """Raise an `ArgumentError` if these arguments do not fit the function's signature."""
    signature = inspect.signature(function)
    try:
        signature.bind(*args, **kwargs)
    except TypeError as error:
        parameters = signature.parameters.values()
        named = (p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY))
        known = [each for each in named if each != "self"]
        takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)
        unknown = [] if takes_any else [given for given in kwargs if given not in known]
        if not unknown:
            order = f" In order, it takes {listing(known, 5)}." if known else ""
            raise ArgumentError(f"{name}(): {error}.{order}") from None
        hint = spelling_hint(unknown[0], known)
        hint = hint or (f" It takes {listing(known, 20)}." if known else "")
        raise ArgumentError(f"{name}() has no argument '{unknown[0]}'.{hint}") from None


def spelling_hint(given: str, known: list[str]) -> str:
    """A sentence, with a leading space, that offers the name that was meant; or nothing."""
    spelt = given.rstrip(".").replace(".", "_") + "_" * keyword.iskeyword(given)
    # R completes abbreviations, so `new=` and `se=` are habits.
    completions = [name for name in known if name.startswith(spelt)]
    # Whole words first, and then the shortest.
    completions.sort(key=lambda name: (not f"{name}_".startswith(f"{spelt}_"), len(name)))
    if completions:
        return f" Did you mean '{completions[0]}'?"
    return suggestion(given, known)


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    """The choice that `value` names or, as in R, abbreviates."""
    if isinstance(value, str) and value:
        matches = [value] if value in choices else [c for c in choices if c.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    raise RStyleError(f"{name}= must be one of {listing(choices, 20)}, not {value!r}.")


def one_of(*choices: str) -> Callable[[str, Any], str]:
    """The reader of an argument that is a `choice`."""
    return functools.partial(choice, choices=choices)


def at_most_one(purpose: str, /, **given: Any) -> None:
    """Refuse rival arguments, which would each set `purpose`. One that is None is not given."""
    if len(rivals := [f"{name}=" for name, value in given.items() if value is not None]) > 1:
        raise RStyleError(f"{rivals[0]} and {rivals[1]} both set {purpose}. Give one of them.")


def flag(name: str, value: object) -> bool:
    """True or False; as in R, 1 and 0 count."""
    if not isinstance(value, bool | np.bool_ | int) or value not in (0, 1):
        raise RStyleError(f"{name}= must be True or False, not {value!r}.")
    return bool(value)


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """One number from `low` to `high`."""
    if isinstance(value, bool) or not isinstance(value, _REAL) or not low <= float(value) <= high:
        raise RStyleError(f"{name}= must be a number{_bounds(low, high)}, not {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """One whole number from `low` to `high`; 3.0 counts, as in R."""
    whole = isinstance(value, _REAL) and not isinstance(value, bool) and float(value).is_integer()
    if not whole or not low <= value <= high:
        raise RStyleError(f"{name}= must be a whole number{_bounds(low, high)}, not {value!r}.")
    return int(value)


def finite(name: str, value: Any) -> float:
    if math.isinf(found := number(name, value)):
        raise RStyleError(f"{name}= must be finite, not {found}.")
    return found


def positive(name: str, value: Any) -> float:
    if not 0 < (found := number(name, value)) < math.inf:
        raise RStyleError(f"{name}= must be a finite number above 0, not {value!r}.")
    return found


def share(name: str, value: Any) -> float:
    return number(name, value, 0, 1)


def count(name: str, value: Any) -> int:
    return whole_number(name, value, 1)


def significant_digits(value: Any) -> int | None:
    """`digits=` of a printout, if it is given."""
    return None if value is None else whole_number("digits", value, 1, 22)


def confidence_level(value: Any, name: str = "level") -> float:
    """A probability strictly between 0 and 1."""
    if not isinstance(value, _REAL) or not 0 < float(value) < 1:
        raise RStyleError(f"{name}= must lie between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:.15g} to {high:.15g}"
    return f" of at least {low:.15g}" if low > -math.inf else ""


def as_list(given: Any) -> list[Any]:
    """An argument that takes one thing, several or none."""
    if isinstance(given, np.ndarray):
        return list(given.ravel().tolist())
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def positions_among(name: str, wanted: Any, known: Sequence[str]) -> list[int]:
    """Where names, or R's positions from 1, stand among `known`. None means all."""
    if wanted is None:
        return list(range(len(known)))
    positions = []
    for item in as_list(wanted):
        if not isinstance(item, str):
            positions.append(whole_number(name, item, 1, len(known)) - 1)
        elif item in known:
            positions.append(known.index(item))
        else:
            hint = nearest_or_all(item, known)
            raise RStyleError(f"{name}= names '{item}', which the model does not have.{hint}")
    return positions


def is_kept(term: str, keep: Any, drop: Any) -> bool:
    """By regular expressions. A part of the term matches as it is typed, too."""

    def matches(argument: str, patterns: Any) -> bool:
        try:
            return any(pattern in term or re.search(pattern, term) for pattern in as_list(patterns))
        except (re.error, TypeError) as error:
            raise RStyleError(f"{argument}= must be regular expressions: {error}.") from None

    return (keep is None or matches("keep", keep)) and not matches("drop", drop)
