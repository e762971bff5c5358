"""The package's exports, read from `__init__.pyi`, so that a program loads only what it uses."""

import ast
import importlib
from pathlib import Path
from typing import Any

_stub = ast.parse((Path(__file__).parents[1] / "__init__.pyi").read_bytes()).body

MODULES = {
    alias.name: str(line.module)
    for line in _stub
    if isinstance(line, ast.ImportFrom)
    for alias in line.names
}
# The two halves of `__all__`.
VERBS, OTHERS = (
    ast.literal_eval(line.value) for line in _stub if isinstance(line, ast.Assign | ast.AugAssign)
)
del _stub  # thousands of nodes, which every garbage collection would visit


def export(name: str) -> Any:
    return getattr(importlib.import_module(MODULES[name]), name)
