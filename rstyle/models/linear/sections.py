"""A result that has a part for each response or each stratum."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.labelled.classes import Printed


class Sections(Printed):
    """R's list of results. A part goes by its name or by its position from 1."""

    def __init__(self, parts: Sequence[tuple[str, Any]], layout: Callable[..., list[str]]) -> None:
        self._parts, self._layout = parts, layout

    def keys(self) -> list[str]:
        return [name for name, _ in self._parts]

    def __len__(self) -> int:
        return len(self._parts)

    def __iter__(self) -> Iterator[Any]:
        return (part for _, part in self._parts)

    def __getitem__(self, name: str | int) -> Any:
        for position, (own, part) in enumerate(self._parts, 1):
            if name in (position, own, own.removeprefix("Response ").removeprefix("Error: ")):
                return part
        hint = nearest_or_all(str(name), self.keys(), "Counted from 1, they are")
        raise RStyleError(f"There is no part {name!r}.{hint}")

    def __getattr__(self, name: str) -> Any:
        is_part = not name.startswith("_") and name in self.keys()
        return self[name] if is_part else self._refuse(name)

    def __dir__(self) -> list[str]:
        return [*filter(str.isidentifier, self.keys()), *super().__dir__()]

    def lines(self) -> list[str]:
        return self._layout(self._parts)


def listed(parts: Sequence[tuple[str, Any]]) -> list[str]:
    """R's `listof`."""
    lines = [line for name, part in parts for line in (f"{name} :", *part.lines(), "")]
    return ["numeric(0)" if line == "named numeric(0)" else line for line in lines]
