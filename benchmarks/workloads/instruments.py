"""Instruments, and covariances for time series and panels."""

import functools

import numpy as np
import pandas as pd

from benchmarks.workload import FIXEST, Workload
from benchmarks.workloads.grid import NAMES
from rstyle import ivreg, lm, summary

EXOGENOUS = "x1 + x2 + x3 + x4"


@functools.cache
def market(rows: int):
    def made(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
        d = pd.DataFrame(rng.normal(size=(rows, 6)), columns=["x1", "x2", "x3", "x4", "z1", "z2"])
        shock = np.convolve(rng.normal(size=rows), [1, 0.6, 0.3], "same")
        d["w"] = d.z1 + d.z2 + d.x1 + shock + rng.normal(size=rows)
        d["firm"], d["year"] = np.divmod(np.arange(rows), max(rows // 100, 20))
        return {"d": d.assign(y=d.w + d.x1 - d.x2 + shock)}

    return made


def linearmodels_error(d: pd.DataFrame, cov_type: str) -> float:
    from linearmodels import IV2SLS

    exogenous = d[["x1", "x2", "x3", "x4"]].assign(one=1.0)
    fit = IV2SLS(d.y, exogenous, d.w, d[["z1", "z2"]]).fit(cov_type=cov_type, debiased=True)
    return fit.std_errors["w"]


def statsmodels_newey_west(d: pd.DataFrame) -> np.ndarray:
    import statsmodels.api as sm

    model = sm.OLS(d.y.to_numpy(), sm.add_constant(d[["x1", "x2", "x3", "x4", "w"]].to_numpy()))
    return model.fit(cov_type="HAC", cov_kwds={"maxlags": 10}).cov_params()


def with_instruments(rows: int, is_robust: bool) -> Workload:
    """R's summary and fixest's fit make the diagnostic tests too. linearmodels makes none."""
    formula, vcov = f"y ~ {EXOGENOUS} | w | z1 + z2", "HC1" if is_robust else None
    in_r = ', vcov. = function(x) sandwich::vcovHC(x, type = "HC1")' * is_robust
    in_fixest, cov_type = ("hetero", "robust") if is_robust else ("iid", "unadjusted")
    return Workload(
        f"summary(ivreg), {cov_type} errors, {rows:,} rows",
        data=market(rows),
        rstyle=lambda d: summary(ivreg(formula, data=d), vcov=vcov).coefficients.iloc[1, 1],
        r={
            "R": f"coef(summary(ivreg::ivreg({formula}, data = d){in_r}))[2, 2]",
            "fixest": f'se(feols(y ~ {EXOGENOUS} | w ~ z1 + z2, d, "{in_fixest}"))[[2]]',
        },
        r_setup=FIXEST,
        peers={"linearmodels": lambda d: linearmodels_error(d, cov_type)},
        target=2,
    )


def covariance(rows: int, python: str, r: str, **peers) -> Workload:
    formula = f"y ~ {EXOGENOUS} + w"
    code = compile(python, "workload", "eval")
    return Workload(
        f"lm and {python}, {rows:,} rows",
        data=market(rows),
        rstyle=lambda d: eval(code, NAMES, {"fit": lm(formula, d)}),
        r=f"fit <- lm({formula}, d); {r}",
        r_setup="library(sandwich)",
        peers=peers,
        target=2,
    )


ALIKE = ["NeweyWest(fit)", "bwAndrews(fit)", "bwNeweyWest(fit)", "sandwich(fit)"]
ALIKE += ["estfun(fit)", "bread(fit)", "meat(fit)"]
WORKLOADS = [
    *(with_instruments(rows, robust) for rows in (200, 1_000_000) for robust in (False, True)),
    *(covariance(rows, code, code) for rows in (200, 1_000_000) for code in ALIKE),
    *(
        covariance(
            rows,
            "NeweyWest(fit, 10, prewhite=False)",
            "NeweyWest(fit, 10, prewhite = FALSE)",
            statsmodels=statsmodels_newey_west,
        )
        for rows in (200, 1_000_000)
    ),
    # R's time for these grows faster than the rows.
    *(
        covariance(rows, code, code)
        for rows in (200, 10_000)
        for code in ("vcovHAC(fit)", "kernHAC(fit)")
    ),
    *(
        covariance(rows, code, code.replace('"', ""))
        for code, large in (
            ('vcovPL(fit, "~ firm + year")', 1_000_000),
            ('vcovPC(fit, "~ firm + year")', 5_000),
        )
        for rows in (200, large)
    ),
]
