"""The architecture: imports run one way, and importing the package is light and harmless."""

import ast
import builtins
import pkgutil
import subprocess
import sys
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
LOADED_ON_FIRST_USE = {"dask", "formulaic", "matplotlib", "narwhals", "numba", "openpyxl", "rdata"}
LOADED_ON_FIRST_USE |= {"pyreadstat", "scipy.optimize", "scipy.stats", "tabulate", "tqdm", "docx"}

PACKAGE = Path(rstyle.__file__).parent
MODULES = [
    path.relative_to(PACKAGE).as_posix()
    for path in sorted(PACKAGE.rglob("*.py"))
    if path != PACKAGE / "__init__.py"
]


def imports(module):
    """Every dotted name that a module imports, inside functions too, split at the dots."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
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


@pytest.fixture(scope="module")
def loaded():
    """The modules after `import rstyle` alone. In this process, doctests have loaded them all."""
    command = [sys.executable, "-c", "import sys, rstyle; print(*sys.modules)"]
    return subprocess.check_output(command, cwd=PACKAGE.parent, text=True).split()


def test_heavy_libraries_load_on_first_use(loaded):
    assert not LOADED_ON_FIRST_USE.intersection(loaded)


def test_no_submodule_shadows_an_export():
    assert not {module.name for module in pkgutil.iter_modules([PACKAGE])} & set(rstyle.__all__)


def test_star_import_shadows_no_builtin():
    assert not set(rstyle.__all__) & set(dir(builtins))
