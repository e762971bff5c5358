"""The package's exports, read from its `__init__.py`, so that a program loads only what it uses."""

import ast
import importlib
from pathlib import Path
from typing import Any


def _read(package: Path) -> tuple[dict[str, str], list[str]]:
    lines = ast.parse(package.read_bytes()).body
    imports = next(line.body for line in lines if isinstance(line, ast.If))
    modules = {
        alias.name: str(line.module)
        for line in imports
        if isinstance(line, ast.ImportFrom)
        for alias in line.names
    }
    assigned = (line.value for line in lines if isinstance(line, ast.Assign))
    return modules, ast.literal_eval(next(each for each in assigned if isinstance(each, ast.List)))


# The module of each export, and the first part of `__all__`.
MODULES, VERBS = _read(Path(__file__).parents[1] / "__init__.py")


def export(name: str) -> Any:
    return getattr(importlib.import_module(MODULES[name]), name)
