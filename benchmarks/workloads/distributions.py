"""Densities, probabilities and quantiles of each distribution, on few values and on many."""

import rstyle
from benchmarks.workload import Workload

# R's stem and parameters, then SciPy's name and parameters.
LAWS = [
    ("norm", (1, 2), "norm", (1, 2)),
    ("t", (7,), "t", (7,)),
    ("f", (3, 20), "f", (3, 20)),
    ("chisq", (5,), "chi2", (5,)),
    ("binom", (40, 0.3), "binom", (40, 0.3)),
    ("pois", (6,), "poisson", (6,)),
    ("nbinom", (3, 0.2), "nbinom", (3, 0.2)),
    ("unif", (0, 4), "uniform", (0, 4)),
    ("exp", (2,), "expon", (0, 0.5)),
    ("gamma", (2.5,), "gamma", (2.5,)),
    ("beta", (2.5, 4), "beta", (2.5, 4)),
    ("logis", (1, 2), "logistic", (1, 2)),
    ("lnorm", (0, 0.5), "lognorm", (0.5,)),
    ("weibull", (1.5,), "weibull_min", (1.5,)),
]
COUNTS = ("binom", "pois", "nbinom")


def _workload(letter, n, stem, parameters, scipy_name, scipy_parameters):
    function = getattr(rstyle, letter + stem)
    method = {"d": "pmf" if stem in COUNTS else "pdf", "p": "cdf", "q": "ppf"}[letter]

    def values(rng):
        p = rng.random(n)
        return {
            "x": p if letter == "q" else getattr(rstyle, f"q{stem}")(p, *parameters).view(type(p))
        }

    def scipy(x):
        from scipy import stats

        return getattr(getattr(stats, scipy_name), method)(x, *scipy_parameters)[-3:]

    call = f"{letter}{stem}(x, {', '.join(map(str, parameters))})"
    return Workload(
        f"{call}, {n:,} values",
        lambda x: function(x, *parameters)[-3:],
        values,
        r=f"tail({call}, 3)",
        peers={"SciPy": scipy},
    )


WORKLOADS = [
    _workload(letter, n, *law) for law in LAWS for letter in "dpq" for n in (1000, 200_000)
]
