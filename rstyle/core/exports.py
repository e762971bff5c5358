"""A package's exports, read from its `__init__.py`, so that a program loads only what it uses."""

import ast
import importlib
import sys
from pathlib import Path
from typing import Any


class Exports:
    """The names that a package imports under `if TYPE_CHECKING`, each loaded when asked for."""

    def __init__(self, package: str) -> None:
        self._package = sys.modules[package]
        lines = ast.parse(Path(str(self._package.__file__)).read_bytes()).body
        imports = next(line.body for line in lines if isinstance(line, ast.If))
        self.modules = {
            alias.name: str(line.module)
            for line in imports
            if isinstance(line, ast.ImportFrom)
            for alias in line.names
        }
        assigned = (line.value for line in lines if isinstance(line, ast.Assign))
        self.first_listed: list[str] = next(
            (ast.literal_eval(each) for each in assigned if isinstance(each, ast.List)), []
        )

    def load(self, name: str) -> Any:
        if name not in self.modules:
            raise AttributeError(f"module '{self._package.__name__}' has no attribute '{name}'")
        found = getattr(importlib.import_module(self.modules[name]), name)
        setattr(self._package, name, found)
        return found

    def names(self) -> list[str]:
        return list(vars(self._package) | self.modules)


PUBLIC = Exports("rstyle")
VERBS = PUBLIC.first_listed  # the first part of `__all__`
