"""The architecture: imports run one way, and importing the package is harmless."""

import ast
import builtins
import functools
import graphlib
import pkgutil
from pathlib import Path

import pytest

import rstyle

# From the top down. A part imports from its own layer and from those below.
LAYERS = [
    {"selection", "__main__"},
    {"models"},
    {"report"},
    {"inference"},
    {"graphics"},
    {"classical"},
    {"fit"},
    {"families", "io", "datasets"},
    {"design"},
    {"formulas"},
    {"rlang"},
    {"labelled"},
    {"numerics", "printing"},
    {"core"},
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}

PACKAGE = Path(rstyle.__file__).parent
MODULES = [
    path.relative_to(PACKAGE).as_posix()
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"
]


@functools.cache
def import_lines(module):
    tree = ast.parse((PACKAGE / module).read_bytes())
    return [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]


def imports(module, on_loading=False):
    """Every dotted name that a module imports, split at the dots. `on_loading` leaves out those
    inside functions, and those for the type checker."""
    for node in import_lines(module):
        if on_loading and node.col_offset:
            continue
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        else:
            assert not node.level, "imports are absolute"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("module", MODULES)
def test_imports_run_downward(module):
    depth = DEPTH[module.removesuffix(".py").split("/")[0]]
    for library, *inside in imports(module):
        if library == "rstyle":
            # The package's own namespace gathers every layer, so it counts as the top one.
            target = DEPTH.get(inside[0], 0) if inside else 0
            assert target >= depth, f"{module} imports rstyle.{'.'.join(inside)}"
        assert library != "pandas" or depth < DEPTH["numerics"], f"{module} imports pandas"


def test_no_modules_import_each_other():
    """Any module may be the first to load, and a circle works only from some of its members."""
    needs = {
        module.removesuffix(".py").removesuffix("/__init__").replace("/", "."): {
            ".".join(inside[:end])
            for library, *inside in imports(module, on_loading=True)
            for end in (-1, None)
            if library == "rstyle"
        }
        for module in MODULES
    }
    graphlib.TopologicalSorter(needs).prepare()


def test_no_package_loads_its_own_modules():
    """A module waits for its package. If that waits for the module too, two threads deadlock."""
    for package in (module for module in MODULES if module.endswith("/__init__.py")):
        own = ["rstyle", *package.split("/")[:-1]]
        assert all(name[: len(own)] != own for name in imports(package, on_loading=True)), package


def test_no_submodule_shadows_an_export():
    assert not {module.name for module in pkgutil.iter_modules([PACKAGE])} & set(rstyle.__all__)


def test_star_import_shadows_no_builtin():
    assert not set(rstyle.__all__) & set(dir(builtins))
