"""What every test and every docstring example can count on."""

import os
import sys

import numpy as np
import pandas as pd
import pytest

import rstyle

os.environ["MPLBACKEND"] = "Agg"


def pytest_configure(config):
    # In pyproject.toml, this would import an installed rstyle before the checkout is on the path.
    config.addinivalue_line("filterwarnings", "error::rstyle.RStyleWarning")


@pytest.fixture(autouse=True, scope="session")
def notebook_names(doctest_namespace):
    doctest_namespace.update({name: getattr(rstyle, name) for name in rstyle.__all__}, np=np, pd=pd)


@pytest.fixture(autouse=True)
def clean_state():
    with rstyle.options():
        yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")
