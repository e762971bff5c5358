"""The parts of a sandwich, in the sandwich package's units (Zeileis 2006)."""

from typing import Any

import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import ArgumentError, listing
from rstyle.core.verbs import require, verb
from rstyle.fit.capabilities import Scores
from rstyle.inference.covariance.choice import over_kept
from rstyle.inference.covariance.sandwich import SandwichMatrix, adjustment, assembled, row_meat
from rstyle.labelled import matrix


@verb
def estfun(fit: Scores) -> pd.DataFrame:
    """Each row's score: its share of the equations that the estimates solve.

    >>> estfun(lm("dist ~ speed", data("cars"))).head(2)
      (Intercept)    speed
    1     3.84946 15.39784
    2    11.84946 47.39784
    """
    scale = fit.score_scale
    return fit.frame.per_row(lambda block: fit.scores(block).T / scale, fit.kept_names)


@verb
def bread(fit: Scores) -> pd.DataFrame:
    """The bread of a sandwich covariance: the inverse of minus the mean derivative of the scores.

    >>> bread(lm("dist ~ speed", data("cars")))
                (Intercept)       speed
    (Intercept)   9.6554745 -0.56204380
    speed        -0.5620438  0.03649635
    """
    values = fit.bread_root @ fit.bread_root.T * (fit.scored_rows * fit.score_scale)
    return matrix(values, fit.kept_names, fit.kept_names)


@public
def meat(fit: Scores, adjust: bool = False) -> pd.DataFrame:
    """The meat of a sandwich covariance: the mean outer product of the scores.

    adjust: multiply by n / (n - k).

    >>> meat(lm("dist ~ speed", data("cars"))).shape
    (2, 2)
    """
    fit = require("meat", fit, Scores)
    return assembled(fit, fit.meat() * adjustment(fit, adjust), sandwich=False)


@verb
def sandwich(fit: Scores, bread: Any = None, meat: Any = None, **options: Any) -> pd.DataFrame:
    """The sandwich covariance, bread × meat × bread / n. By default it is White's, HC0.

    `bread` and `meat` are matrices, or functions of the fit. Further arguments go to the meat.

    >>> sandwich(lm("dist ~ speed", data("cars")))
                (Intercept)      speed
    (Intercept)   30.712347 -2.0735934
    speed         -2.073593  0.1589464
    """
    if bread is None and meat is None and not options:
        return SandwichMatrix.of(fit.bread_root, row_meat(fit, "HC0"), fit.kept_names)
    bread, meat = (_DEFAULTS[i] if each is None else each for i, each in enumerate((bread, meat)))
    if options and not callable(meat):
        raise ArgumentError(f"sandwich() has no argument {listing(options)}, as meat= is a matrix.")
    names, kept = fit.parameter_names, fit.covariance.kept
    outer = over_kept(bread(fit) if callable(bread) else bread, names, kept, "bread")
    inner = over_kept(meat(fit, **options) if callable(meat) else meat, names, kept, "meat")
    return SandwichMatrix.of(outer, inner / fit.scored_rows, fit.kept_names)


_DEFAULTS = bread, meat
