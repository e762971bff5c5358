"""`fitstat` and `wald`: a fit's measures and tests, under fixest's names."""

import math
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rstyle.core.arguments import is_kept
from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.labelled.components import Components
from rstyle.models.fixed_effects.formats import aligned, plain_number
from rstyle.numerics.significance import chisq_p, f_p
from rstyle.numerics.two_stage import Gain
from rstyle.printing.text import justify

if TYPE_CHECKING:
    from rstyle.models.fixed_effects.fit import AbsorbedFit

LABELS = {
    "n": "Observations",
    "ll": "Log-Likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "rmse": "RMSE",
    "my": "Dep. Var. mean",
    "r2": "R2",
    "ar2": "Adj. R2",
    "wr2": "Within R2",
    "war2": "Within Adj. R2",
    "pr2": "Pseudo R2",
    "apr2": "Adj. Pseudo R2",
    "cor2": "Squared Cor.",
}
TESTS = ("wald", "ivf", "ivwald", "wh", "sargan")
_MOST_NAMED = 7  # coefficients, in a joint test's heading
_SYNONYMS = {"ivf1": "ivf", "ivwald1": "ivwald", "awr2": "war2"}


class Test(NamedTuple):
    """An F test or, with no `df2`, a chi-squared one."""

    label: str
    stat: float
    df1: int
    df2: float | None = None
    vcov: str | None = None

    @classmethod
    def of(cls, label: str, gain: Gain, residual_df: int) -> "Test":
        return cls(label, gain.f(residual_df), gain.df, residual_df)

    @classmethod
    def wald(cls, label: str, fit: "AbsorbedFit", columns: Ints) -> "Test":
        """That these coefficients are all 0, under the fit's covariance."""
        covariance, vcov, parameters, _ = fit.errors
        tested = np.isin(covariance.kept, columns).nonzero()[0]
        stat = covariance.wald(fit.estimates, tested) / max(len(tested), 1)
        return cls(label, stat, len(tested), len(fit.frame) - parameters, vcov)

    @property
    def p(self) -> float:
        if self.df2 is None:
            return float(chisq_p(self.stat, self.df1))
        return float(f_p(self.stat, self.df1, self.df2))


def measure(fit: "AbsorbedFit", name: str) -> float:
    """NaN if the fit has none of this name."""
    y = fit.frame.outcome.y
    if name == "cor2":
        with np.errstate(all="ignore"):
            return float(np.corrcoef(y, fit.frame.collect(fit.mu))[0, 1] ** 2)
    if name in ("ll", "aic", "bic"):  # unlike AIC() and BIC(), these do not count a variance
        penalty, value = {"aic": 2, "bic": math.log(len(y))}.get(name), fit.log_likelihood()
        return value if penalty is None else penalty * fit.parameters - 2 * value
    if name in ("n", "my"):
        return len(y) if name == "n" else float(y.mean())
    return fit.measures().get(name, math.nan)


def _cells_of(tests: Sequence[Test]) -> list[str]:
    """What follows each test's label."""
    sizes = [abs(test.stat) for test in tests if math.isfinite(test.stat) and test.stat]
    decimals = min(max(4 - math.floor(math.log10(min(sizes, default=1))), 1), 5)
    stats = justify([f"{t.stat:,.{decimals}f}" if t.stat == t.stat else "NA" for t in tests], True)
    ps = justify(["< 2.2e-16" if t.p < 2.2e-16 else f"= {plain_number(t.p)}" for t in tests])
    cells = []
    for test, stat, p in zip(tests, stats, ps, strict=True):
        df = f"{test.df1:,}" + (f" and {test.df2:,}" if test.df2 is not None else "")
        cells.append(
            f"stat = {stat}, p {p}, on {df} DoF{f', VCOV: {test.vcov}' * bool(test.vcov)}."
        )
    return cells


def labelled_lines(entries: Sequence[tuple[str, float] | Test]) -> list[str]:
    tests = iter(_cells_of([each for each in entries if isinstance(each, Test)]))
    cells = [next(tests) if isinstance(each, Test) else plain_number(each[1]) for each in entries]
    return aligned([each[0] for each in entries], cells)


class FitStatistics(Components):
    """Each measure is a number. Each test has `stat`, `p`, `df1` and `df2`."""

    def lines(self) -> list[str]:
        found = vars(self).items()
        return labelled_lines([v if isinstance(v, Test) else (LABELS[k], v) for k, v in found])


def fit_statistics(fit: "AbsorbedFit", type: Any) -> FitStatistics:
    names = re.findall(r"[\w.]+", type) if isinstance(type, str) else list(map(str, type))
    found: dict[str, Any] = {}
    for given in names:
        name = _SYNONYMS.get(given, given)
        if name in LABELS:
            value = measure(fit, name)
            own: list[Any] = [] if math.isnan(value) else [float(value)]
        elif name == "wald":
            slopes = np.arange(fit.layout.terms.intercept, len(fit.estimates))
            own = [Test.wald("Wald (joint nullity)", fit, slopes)] if len(slopes) else []
        elif name in TESTS:
            own = fit.tests(name)
        else:
            known = listing([*LABELS, *TESTS], 20)
            raise RStyleError(f"fitstat() has no statistic '{given}'. It has {known}.")
        if not own:
            raise RStyleError(f"This fit has no '{given}'.")
        if len(own) == 1:
            found[name] = own[0]
        else:  # one for each endogenous regressor
            found |= {f"{name}1::{each.label.partition(', ')[2].rstrip()}": each for each in own}
    return FitStatistics(**found)


class JointTest(Components):
    """Has `stat`, `p`, `df1`, `df2` and `vcov`, and the names of the coefficients `tested`."""

    def lines(self) -> list[str]:
        names = self.tested
        if len(names) > _MOST_NAMED:
            names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
        *most, last = names
        null = f"joint nullity of {', '.join(most)} and {last}" if most else f"nullity of {last}"
        p = "< 2.2e-16" if self.p < 2.2e-16 else f"= {plain_number(self.p)}"
        return [
            f"Wald test, H0: {null}",
            f" stat = {plain_number(self.stat)}, p-value {p}, on {self.df1:,} and "
            f"{plain_number(self.df2)} DoF, VCOV: {self.vcov}.",
        ]


def joint_test(fit: "AbsorbedFit", keep: Any, drop: Any) -> JointTest:
    names = fit.parameter_names
    columns = [j for j in fit.covariance.kept if is_kept(names[j], keep, drop)]
    if not columns:
        raise RStyleError(f"keep= and drop= leave none of {listing(fit.kept_names)}.")
    test = Test.wald("", fit, np.array(columns))._replace(df2=fit.errors.df)
    if math.isnan(test.stat):
        raise RStyleError(
            f"These {len(columns)} coefficients have a singular covariance, as when they outnumber "
            "the clusters, so they have no joint test. Test fewer."
        )
    found = {name: getattr(test, name) for name in ("stat", "p", "df1", "df2", "vcov")}
    return JointTest(**found, tested=[names[j] for j in columns])
