"""`feols`, `fepois`, `fitstat` and `wald`."""

from typing import Any

from rstyle.core.arguments import public
from rstyle.core.verbs import require
from rstyle.fit.base import Fit
from rstyle.fit.call import Call
from rstyle.models.fixed_effects.fit import AbsorbedFit
from rstyle.models.fixed_effects.frames import fixest_layout
from rstyle.models.fixed_effects.instruments import TwoStageFit, two_stages
from rstyle.models.fixed_effects.least_squares import WithinFit, least_squares
from rstyle.models.fixed_effects.measures import (
    FitStatistics,
    JointTest,
    fit_statistics,
    joint_test,
)
from rstyle.models.fixed_effects.options import FixestFitter
from rstyle.models.fixed_effects.poisson import Poisson


@public
def feols(
    formula: Any = None,
    data: Any = None,
    vcov: Any = None,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    *,
    cluster: Any = None,
    se: Any = None,
    ssc: Any = None,
    panel_id: Any = None,
    panel_time_step: str | float | None = None,
    panel_duplicate_method: str | None = None,
    fixef_rm: str | None = None,
    fixef_iter: int | None = None,
    notes: bool | None = None,
    na_action: str | None = None,
    **idle: Any,
) -> Fit:
    """Least squares with any number of absorbed fixed effects, and with instruments, as in fixest.

    formula: `y ~ x | firm + region^year | w ~ z`. Either later part may be left out. `i(f, x,
        ref=)` gives a slope for each level of f, and `l(x, k)`, `f(x, k)` and `d(x, k)` give lags,
        leads and differences.
    vcov: "iid" (the default), "hetero", "HC2", "HC3", "~ firm + year", "cluster", "twoway", "NW",
        "DK", "NW(2) ~ firm + year", a matrix, or a function of the fit.
    cluster: a formula, the names of columns, or each row's cluster.
    ssc: the small-sample rules, from `ssc()`.
    panel_id: the unit and the time, as "~ firm + year".
    panel_time_step: one period: a number, "unitary", "consecutive" or "within.consecutive".
    panel_duplicate_method: "first" lets a unit and time repeat, and lags the first such row.
    fixef_rm: "none" keeps the rows that their own effects fit exactly.
    fixef_iter: the most iterations for the effects (10,000).
    notes: False silences the warnings that rows or regressors were removed.
    se: another name for `vcov`.
    idle: fixest's settings that change nothing here, such as `nthreads`.
    The other arguments are those of `lm`.

    >>> coef(feols("inv ~ value + capital | firm + year", data("Grunfeld")))
        value   capital
    0.1177159 0.3579163
    """
    return _fitted(feols, LeastSquares, locals())


class LeastSquares(FixestFitter):
    def __call__(self, call: Call) -> WithinFit:
        call, frame, emptied = self.prepared(call)
        layout, unused = fixest_layout(frame, frame.design.layout)
        shared: dict[str, Any] = {"call": call, "request": self.request, "emptied": emptied}
        if not frame.design.others:
            fields = least_squares(self, frame.with_layout(layout))
            return WithinFit(**fields, **shared, unused=unused).checked()
        first_layout, also_unused = fixest_layout(frame, frame.design.others[0])
        fields = two_stages(self, frame.with_layout(layout), first_layout)
        return TwoStageFit(**fields, **shared, unused=unused | also_unused).checked()


@public
def fepois(
    formula: Any = None,
    data: Any = None,
    vcov: Any = None,
    offset: Any = None,
    weights: Any = None,
    subset: Any = None,
    *,
    cluster: Any = None,
    se: Any = None,
    ssc: Any = None,
    panel_id: Any = None,
    panel_time_step: str | float | None = None,
    panel_duplicate_method: str | None = None,
    fixef_rm: str | None = None,
    fixef_iter: int | None = None,
    glm_iter: int | None = None,
    glm_tol: float | None = None,
    notes: bool | None = None,
    na_action: str | None = None,
    **idle: Any,
) -> Fit:
    """Poisson regression with absorbed fixed effects. The response need not be whole numbers.

    Groups whose responses are all 0 are removed, since their effects are infinite.
    glm_iter, glm_tol: the most steps (25), and the tolerance (1e-8).
    The other arguments are those of `feols`.

    >>> coef(fepois("inv ~ log(value) | firm + year", data("Grunfeld")))
    log(value)
     0.5665695
    """
    return _fitted(fepois, Poisson, locals())


def _fitted(function: Any, kind: Any, arguments: dict[str, Any]) -> Fit:
    idle = arguments.pop("idle")
    if arguments["formula"] is None:
        arguments["formula"] = idle.pop("fml", None)  # its name in R
    return Call.record(function, kind, **arguments, **idle).run()


@public
def fitstat(
    x: Fit, type: Any, vcov: Any = None, cluster: Any = None, ssc: Any = None
) -> FitStatistics:
    """Measures and tests of a fit from `feols` or `fepois`, as "~ r2 + ivf" or a list of names.

    type: the measures n, ll, aic, bic, rmse, my, cor2, r2, ar2, wr2, war2, pr2 and apr2; the test
        wald, of all the slopes; and with instruments the tests ivf and ivwald (of the first
        stages), wh and sargan.
    vcov, cluster, ssc: another covariance, as in `feols`.

    >>> fitstat(feols("inv ~ value | firm", data("Grunfeld")), "~ r2 + wr2")
           R2: 0.849111
    Within R2: 0.370724
    """
    return fit_statistics(
        require("fitstat", x, AbsorbedFit).with_errors(vcov, cluster, ssc=ssc), type
    )


@public
def wald(
    x: Fit,
    keep: Any = None,
    drop: Any = None,
    print: bool = True,
    vcov: Any = None,
    se: Any = None,
    cluster: Any = None,
) -> JointTest:
    """The F test that some coefficients of a fit from `feols` or `fepois` are all 0.

    `keep` and `drop` are regular expressions for their names. `print` changes nothing.

    >>> wald(feols("inv ~ value + capital | firm", data("Grunfeld")), "capital", cluster="~firm")
    Wald test, H0: nullity of capital
     stat = 34.5, p-value = 2.355e-4, on 1 and 9 DoF, VCOV: Clustered (firm).
    """
    return joint_test(require("wald", x, AbsorbedFit).with_errors(vcov, cluster, se), keep, drop)
