"""R's `options()`: the settings that printing and the coding of factors read."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from rstyle.core.arguments import choice, flag, public, whole_number
from rstyle.core.errors import RStyleError, nearest_or_all

CONTRAST_NAMES = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")


@dataclasses.dataclass(frozen=True)
class Settings:
    """Every option, with R's defaults."""

    digits: int = 7
    width: int = 80
    scipen: int = 0
    show_signif_stars: bool = True
    useFancyQuotes: bool = True
    contrasts: tuple[str, str] = ("contr.treatment", "contr.poly")
    na_action: str = "na.omit"
    max_dense_mb: int = 1000  # not R's; with its temporaries, work this large stays within 4 GB


_settings = Settings()


def current() -> Settings:
    """The options in force."""
    return _settings


def _adopt(settings: Settings) -> None:
    global _settings
    _settings = settings


class Options:
    """What `options()` returns. Leaving its `with` block brings back the earlier options."""

    def __init__(self, earlier: Settings, shown: bool) -> None:
        self._earlier = earlier
        self._shown = shown

    def __enter__(self) -> Settings:
        return current()

    def __exit__(self, *exception: object) -> None:
        _adopt(self._earlier)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._earlier, name)

    def __repr__(self) -> str:
        values = dataclasses.asdict(self._earlier) if self._shown else {}
        return "\n".join(f"{name} = {value!r}" for name, value in values.items())

    def _ipython_display_(self) -> None:
        if self._shown:
            print(self)


@public
def options(
    saved: Options | None = None,
    /,
    *,
    digits: int | None = None,
    width: int | None = None,
    scipen: int | None = None,
    show_signif_stars: bool | None = None,
    useFancyQuotes: bool | None = None,
    contrasts: Sequence[str] | Mapping[str, str] | None = None,
    na_action: str | None = None,
    max_dense_mb: int | None = None,
) -> Options:
    """Change how results print and how factors are coded; with no arguments, show the options.

    `contrasts` names the coding of unordered and of ordered factors. `na_action` is the default
    of every fit's argument of that name. `max_dense_mb` limits a matrix that dummies make far
    larger than its data. A `with` block restores every option when it ends.
    As in R, the result holds the values from before the call, and passing it back, as `saved`,
    restores them.

    >>> with options(digits=3):
    ...     options().digits
    3
    >>> options().digits
    7
    """
    if saved is not None and not isinstance(saved, Options):
        raise RStyleError(
            f"options() takes options by name, or its own earlier result, not {saved!r}. "
            "Set one with options(digits=4), and read one with options().digits."
        )
    changes: dict[str, Any] = dataclasses.asdict(saved._earlier) if saved else {}
    if digits is not None:
        changes["digits"] = whole_number("digits", digits, 1, 22)
    if width is not None:
        changes["width"] = whole_number("width", width, 10, 10_000)
    if scipen is not None:
        changes["scipen"] = whole_number("scipen", scipen, -9, 9999)
    if show_signif_stars is not None:
        changes["show_signif_stars"] = flag("show_signif_stars", show_signif_stars)
    if useFancyQuotes is not None:
        changes["useFancyQuotes"] = flag("useFancyQuotes", useFancyQuotes)
    if contrasts is not None:
        changes["contrasts"] = _contrast_pair(contrasts)
    if na_action is not None:
        changes["na_action"] = na_action_name(na_action)
    if max_dense_mb is not None:
        changes["max_dense_mb"] = whole_number("max_dense_mb", max_dense_mb, 1)
    earlier = current()
    _adopt(dataclasses.replace(earlier, **changes))
    return Options(earlier, shown=not changes)


def na_action_name(given: object) -> str:
    spelt = given.replace("_", ".") if isinstance(given, str) else given
    return choice("na_action", spelt, ("na.omit", "na.exclude", "na.fail"))


def _contrast_pair(given: object) -> tuple[str, str]:
    if isinstance(given, Mapping) and set(given) == {"unordered", "ordered"}:
        given = (given["unordered"], given["ordered"])
    if not isinstance(given, list | tuple) or len(given) != 2:
        raise RStyleError(
            "contrasts= must be two names, for unordered and for ordered factors, such as "
            f"['contr.sum', 'contr.poly'], not {given!r}."
        )
    return contrast_name(given[0]), contrast_name(given[1])


def contrast_name(given: object) -> str:
    """A coding's name in R, for which a function such as `contr_sum` may stand."""
    name = str(getattr(given, "__name__", given)).replace("_", ".")
    if name not in CONTRAST_NAMES:
        hint = nearest_or_all(name, CONTRAST_NAMES)
        raise RStyleError(f"contrasts= names an unknown coding, '{name}'.{hint}")
    return name
