"""The one error and the one warning, and the wording that their messages share."""

import difflib
import warnings
from collections.abc import Iterable
from itertools import islice

from rstyle.core.caller import frames_to_caller

__all__ = ["RStyleError", "RStyleWarning"]


class RStyleError(ValueError):
    """Every refusal. The message names the cause and the way out."""


class ArgumentError(RStyleError, TypeError):
    """A call that does not match the function's signature."""


class RStyleWarning(UserWarning):
    """Every warning."""


def warn(message: str) -> None:
    """Warn at the user's line, however deep in the package the cause was found."""
    warnings.warn(message, RStyleWarning, stacklevel=frames_to_caller())


def suggestion(name: str, known: Iterable[object]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; or nothing."""
    by_folded = {str(candidate).casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[nearest[0]]}'?" if nearest else ""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The first few items, quoted, for a message."""
    shown = [f"'{item}'" for item in islice(items, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])
