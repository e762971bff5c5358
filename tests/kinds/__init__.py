"""What the contract test in `test_kinds.py` runs on.

A kind of model is an entry of `KINDS` in any file of `models/`. A verb is a function under
`@checks` in any file of `verbs/`, which holds for every kind that has the verb's capability.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

TERMS = "x + g + z"
CHECKS = {}


def sample(firms=30, years=10, seed=3):
    """A panel with a response of each sort. `v` is noise, and `u` is an instrument for `x`."""
    rng, n = np.random.default_rng(seed), firms * years
    d = pd.DataFrame(rng.normal(size=(n, 4)), np.arange(n) + 100, ["x", "z", "u", "v"])
    d["x"] = 0.6 * d.x + 0.8 * d.u
    d["firm"], d["year"] = np.divmod(np.arange(n), years)
    d["g"], d["w"] = rng.choice(list("abc"), n), rng.integers(1, 4, n)
    eta = 0.5 * d.x + 0.5 * (d.g == "b") - 0.4 * d.z + rng.normal(0, 0.5, firms)[d.firm]
    latent = eta + rng.logistic(size=n)
    d["y"], d["won"] = 1 + eta + rng.normal(size=n), (latent > 0).astype(int)
    d["grade"] = pd.cut(latent, [-np.inf, -0.7, 0.9, np.inf], labels=["low", "mid", "high"])
    d["count"] = rng.poisson(np.exp(0.7 + eta))
    d["rare"], d["censored"] = d["count"] * (rng.random(n) < 0.7), d.y.clip(lower=0)
    return d


@dataclass(frozen=True, eq=False)
class Kind:
    fitter: Callable  # of a formula, a frame and keywords such as `subset`
    formula: str = "y ~ {terms}"
    slope: str = "z"  # the name of a parameter that multiplies z
    refuses: Mapping[str, str] = field(default_factory=dict)  # the words, for a verb or a test
    own: Mapping[str, Callable | None] = field(default_factory=dict)  # in place of shared checks
    # Whether another test checks the verbs that have no shared check, or whose `own` is None.
    has_a_textbook: bool = False

    def fit(self, data=None, terms=TERMS, **arguments):
        data = sample() if data is None else data
        return self.fitter(self.formula.format(terms=terms), data, **arguments)

    @functools.cached_property
    def fitted(self):
        return self.fit()

    @functools.cached_property
    def without_z(self):
        return self.fit(terms="x + g")

    @property
    def estimate(self):
        return self.fitted.estimates[self.fitted.parameter_names.index(self.slope)]

    @property
    def row(self):
        """The slope's estimate and standard error."""
        fit, j = self.fitted, self.fitted.parameter_names.index(self.slope)
        errors = fit.covariance.standard_errors(len(fit.estimates))
        return SimpleNamespace(estimate=fit.estimates[j], std_error=errors[j])

    def means(self, rows, fit=None):
        return np.asarray((fit or self.fitted).predict(rows, type="response"))


def checks(check):
    """Declare `check_<verb>(fit, kind)`."""
    CHECKS[check.__name__.removeprefix("check_")] = check
    return check


def same(actual, expected, tolerance=1e-6):
    assert np.shape(actual) == np.shape(expected)
    assert_allclose(actual, expected, tolerance, tolerance * 1e-2 * np.max(np.abs(expected)))


def _modules(folder):
    found = pkgutil.iter_modules([f"{__path__[0]}/{folder}"])
    return [importlib.import_module(f"{__name__}.{folder}.{each.name}") for each in found]


@functools.cache
def all_kinds():
    _modules("verbs")
    return {name: kind for module in _modules("models") for name, kind in module.KINDS.items()}
