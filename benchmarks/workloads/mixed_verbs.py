"""What is asked of a mixed model once it is fitted. Each side's time includes the fit."""

from benchmarks.jobs import R_HELPERS
from benchmarks.workload import Workload
from benchmarks.workloads.generalized_mixed import ONE, herds
from benchmarks.workloads.grid import drawn
from benchmarks.workloads.mixed import CROSSED, SLEEP, SLOPES, grouped, sleep, slopes
from rstyle import confint, dotplot, fixef, glmer, lmer, qqmath, ranef, ranova, refit, simulate


def workload(name: str, data, ours, r: str, tolerance: float = 2e-3) -> Workload:
    setup = "library(lmerTest)"
    return Workload(
        name, data=data, rstyle=ours, r={"lme4": r}, r_setup=setup, tolerance=tolerance, target=2
    )


def refitted(d) -> float:
    fit = lmer(SLOPES, d)
    return fixef(refit(fit, simulate(fit, 10, seed=1)["sim_10"])).iloc[1]


def plotted(d) -> None:
    effects = ranef(lmer(SLEEP, d))
    drawn(dotplot(effects))
    drawn(qqmath(effects))


WORKLOADS = [
    workload(
        "confint(lmer), sleepstudy",
        sleep,
        lambda d: confint(lmer(SLEEP, d)).iloc[0, 0],
        f"confint(lme4::lmer({SLEEP}, d), quiet = TRUE)[1, 1]",
    ),
    workload(
        "confint(lmer), 2e4 rows in 1,000 groups",
        lambda rng: {"d": grouped(rng, 20_000, g=1000)},
        lambda d: confint(lmer(ONE, d)).iloc[0, 0],
        f"confint(lme4::lmer({ONE}, d), quiet = TRUE)[1, 1]",
    ),
    workload(
        "confint(glmer), cbpp",
        herds,
        lambda d: confint(glmer(ONE, d, "poisson")).iloc[0, 1],
        f"confint(glmer({ONE}, d, poisson), quiet = TRUE)[1, 2]",
    ),
    workload(
        "confint(lmer) by 200 bootstrap refits, sleepstudy",
        sleep,
        lambda d: confint(lmer(SLEEP, d), method="boot", nsim=200, seed=1).iloc[0, 0],
        f'confint(lme4::lmer({SLEEP}, d), method = "boot", nsim = 200, seed = 1, quiet = TRUE)[1]',
    ),
    workload(
        "ranova, 2e4 rows, 500 x 40 crossed",
        lambda rng: {"d": grouped(rng, 20_000, g=500, h=40)},
        lambda d: ranova(lmer(CROSSED, d))["LRT"].iloc[1],
        f"ranova(lmer({CROSSED}, d))$LRT[2]",
    ),
    workload(
        "simulate and refit, 2e5 rows",
        slopes,
        refitted,
        f"fit <- lme4::lmer({SLOPES}, d); fixef(refit(fit, simulate(fit, 10, seed = 1)[[10]]))[2]",
    ),
    Workload(
        "dotplot and qqmath of ranef, sleepstudy",
        plotted,
        sleep,
        r=f"effects <- ranef(lmer({SLEEP}, d)); drawn(print(dotplot(effects))); "
        "drawn(print(qqmath(effects)))",
        r_setup=f"library(lme4); library(lattice); {R_HELPERS}",
        tolerance=None,
    ),
]
