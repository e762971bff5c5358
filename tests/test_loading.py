"""A program loads only what it uses, and can't tell. This process has loaded everything, so the
tests start others."""

import pickle
import subprocess
import sys
from pathlib import Path

import jedi
import pytest

import rstyle
from rstyle.core.exports import VERBS
from rstyle.core.verbs import Method, Subject

HEAVY = {"dask", "formulaic", "matplotlib", "narwhals", "numba", "openpyxl", "rdata", "pyreadstat"}
HEAVY |= {"scipy.optimize", "scipy.sparse", "scipy.stats", "tabulate", "tqdm", "docx"}
ROOT = Path(rstyle.__file__).parents[1]


def printed(code, given=b""):
    return subprocess.check_output([sys.executable, "-c", code], input=given, cwd=ROOT).decode()


def loaded_by(code, after="import scipy.linalg"):  # which loads scipy.sparse in older versions
    listed = printed(
        f"import sys; {after}; old = {{*sys.modules}}; {code}; print(*{{*sys.modules}} - old)"
    )
    return set(listed.splitlines()[-1].split())


def test_the_bare_import_loads_no_library_and_still_lists_every_name():
    loaded = loaded_by("import rstyle; assert {*rstyle.__all__, 'df'} <= {*dir(rstyle)}", "pass")
    assert "rstyle" in loaded
    assert not loaded & {"numpy", "pandas"}


def test_heavy_libraries_load_on_first_use():
    assert not HEAVY & loaded_by("from rstyle import *")


def test_the_command_line_loads_only_the_model_that_it_fits():
    loaded = loaded_by("from rstyle.__main__ import main; main(['mpg ~ wt', 'mtcars'])")
    kinds = {name.split(".")[2] for name in loaded if name.startswith("rstyle.models.")}
    assert kinds == {"linear"}
    assert not loaded & {*HEAVY, "rstyle.graphics", "rstyle.selection"}


def test_a_pickled_fit_has_its_verbs_where_nothing_was_imported():
    fit = rstyle.plm("inv ~ value", rstyle.data("Grunfeld"))
    answer = "*dir(fit), type(fit).AIC.__doc__, fit.vcov(), fit.pFtest(fit.update(model='pool'))"
    there = printed(
        "import pickle, sys; fit = pickle.load(sys.stdin.buffer); "
        f"print(ascii([*map(str, [{answer}])]))",
        pickle.dumps(fit),
    )
    assert there.strip() == ascii([*map(str, eval(f"[{answer}]"))])


def test_new_rows_on_dask_are_evaluated_whole_though_no_dask_frame_was_fitted():
    printed(
        "import dask.dataframe as dd, numpy as np, pandas as pd; from rstyle import data, lm; "
        "cars = pd.DataFrame(data('cars')); fit = lm('dist ~ speed', cars); "
        "bands = lambda d: fit.predict(d, interval='prediction', weights='speed / mean(speed)'); "
        "np.testing.assert_allclose(bands(dd.from_pandas(cars, 2)).compute(), bands(cars))"
    )


def test_the_verbs_that_are_listed_are_those_that_are_declared():
    exports = {name: getattr(rstyle, name) for name in rstyle.__all__}
    declared = {name for name in exports if isinstance(vars(Subject).get(name), Method)}
    assert declared == set(VERBS)


def test_a_name_that_is_not_exported_is_refused():
    with pytest.raises(AttributeError, match="module 'rstyle' has no attribute 'lmm'"):
        rstyle.lmm  # noqa: B018


def test_an_editor_completes_names_without_running_anything():
    where = {"project": jedi.Project(ROOT), "environment": jedi.InterpreterEnvironment()}
    found = jedi.Script("from rstyle import *\nglm", **where).complete()
    assert {"glm", "glmer"} <= {each.name for each in found}
