"""The components of a result, reached as in R. A wrong name is told the Python spelling."""

from typing import TYPE_CHECKING, Any, NoReturn

from rstyle.core.arguments import spelling_hint
from rstyle.core.errors import RStyleError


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


def component_names(result: NamedList) -> list[str]:
    """The public attributes that are not methods. None of them is computed."""
    kind = type(result)
    return [n for n in dir(result) if n[0] != "_" and not callable(getattr(kind, n, None))]
