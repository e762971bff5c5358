"""Each stated limit, tried at the limit and past it, under caps on memory and processor time.

    python -m benchmarks.limits [REGEX [SECONDS]]

Each try is a process of its own, on Linux. The exit status is 1 if one runs out of memory, is
refused within its limit, or is not refused past it.
"""

import os
import re
import resource
import signal
import sys
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import rstyle
from rstyle.core.threads import serial_blas

MEMORY = 6 * 2**30  # of address space


class Limit(NamedTuple):
    most: int
    request: str  # of size `n`


def rows(size: int, groups: int = 2) -> pd.DataFrame:
    """Row t of group g, which f has as a factor."""
    x, y = np.random.default_rng(1).normal(size=(2, size))
    t, g = np.divmod(np.arange(size), groups)
    return pd.DataFrame({"x": x, "y": y + np.sin(g), "g": g, "t": t, "f": pd.Categorical(g)})


def wide(size: int, columns: int) -> pd.DataFrame:
    values = np.random.default_rng(1).normal(size=(size, columns))
    return pd.DataFrame(values).add_prefix("x").join(rows(size)[["y"]])


def each(pattern: str, count: int, between: str = " + ") -> str:
    return between.join(pattern.format(i) for i in range(count))


# fmt: off
LIMITS = {
    "formula's length": Limit(
        500_000, 'lm(("y ~ " + each("x{}", 40_000)).ljust(n), wide(9, 40_000))'),
    "nesting": Limit(95, 'lm("y ~ " + "(" * n + "x" + ")" * n, rows(9))'),
    "crossed terms": Limit(15, 'lm("y ~ " + each("x{}", n, "*"), wide(9, n))'),
    "columns": Limit(49_000, 'lm("y ~ .", wide(9, n))'),
    "columns of a tall fit": Limit(6000, 'lm("y ~ f", rows(5 * n, n))'),
    "dense design": Limit(125_000, 'model_matrix(lm("y ~ f", rows(n, 1000)))'),
    "empty combinations": Limit(1000, 'lm("y ~ ave(x, interaction(g, x))", rows(n, n))'),
    "sum contrasts": Limit(5000, "contr_sum(n)"),
    "polynomial contrasts": Limit(95, "contr_poly(n)"),
    "poly": Limit(100, 'lm(f"y ~ poly(g, {n})", rows(5000, 5000))'),
    "ns": Limit(1000, 'lm(f"y ~ ns(x, {n})", rows(3000))'),
    "bs": Limit(20, 'lm(f"y ~ bs(x, degree = {n})", rows(3000))'),
    "sequence": Limit(20_000_000, 'lm(f"y ~ I(x + mean(1:{n}))", rows(9))'),
    "cut": Limit(50_000, "cut(rows(9).x, n)"),
    "table": Limit(3162, "table((d := rows(n, n)).g, d.g)"),
    "expand_grid": Limit(10_000, "expand_grid(a=np.arange(n), b=np.arange(n))"),
    "signed ranks": Limit(1000, "wilcox_test(rows(n).x, exact=True)"),
    "rank sums": Limit(300, "wilcox_test((d := rows(n)).x, d.y, exact=True)"),
    "Kendall": Limit(300, 'cor_test((d := rows(n)).x, d.y, method="kendall", exact=True)'),
    "Kolmogorov": Limit(20_000, 'ks_test(rows(n).x, "pnorm", exact=True)'),
    "Smirnov": Limit(10_000, "ks_test((d := rows(n)).x, d.y, exact=True)"),
    "Shapiro": Limit(5000, "shapiro_test(rows(n).x)"),
    "Hommel": Limit(50_000, 'p_adjust(pnorm(rows(n).x), "hommel")'),
    "pairwise t": Limit(1000, "pairwise_t_test((d := rows(3 * n, n)).y, d.f)"),
    "Durbin-Watson": Limit(5000, 'dwtest(lm("y ~ x", rows(n)), exact=True)'),
    "TukeyHSD": Limit(2000, 'TukeyHSD(aov("y ~ f", rows(5 * n, n)))'),
    "mvt": Limit(1000, 'confint(emmeans(lm("y ~ f", rows(5 * n, n)), "f"), adjust="mvt")'),
    "responses": Limit(1000, 'lm("cbind(" + each("x{}", n, ",") + ") ~ y", wide(2000, n))'),
    "categories": Limit(100, 'summary(multinom("f ~ x", rows(30 * n, n), trace=False))'),
    "ordered categories": Limit(100, 'summary(polr("f ~ x", rows(30 * n, n)))'),
    "parameters": Limit(3000, 'multinom("factor(t %% 2) ~ f", rows(4 * n, n), trace=False)'),
    "quantiles": Limit(1000, 'rq("y ~ x", np.linspace(0.01, 0.99, n), rows(200))'),
    "strata": Limit(200, 'gls("y ~ x", rows(20 * n, n), weights=varIdent(form="~ 1 | f"))'),
    "random terms": Limit(50, 'lmer("y ~ " + each("(0 + x{} | g)", n), '
                              "wide(2000, n).assign(g=rows(2000, 10).g))"),
    "variances": Limit(44, 'lmer("y ~ (0 + " + each("x{}", n) + " | g)", '
                           "wide(4000, n).assign(g=rows(4000, 50).g))"),
    "crossed effects": Limit(7900, 'lmer("y ~ (1 | g) + (1 | h)", '
                                   "(d := rows(5 * n, n)).assign(h=d.g.sample(frac=1).values))"),
    "leverages of effects": Limit(2500, 'vcov(feols("y ~ x | g + h", (d := rows(9 * n, n))'
                                        '.assign(h=d.g.sample(frac=1).values), vcov="HC3"))'),
    "subsets": Limit(50, 'regsubsets("y ~ .", wide(200, n), nvmax=n)'),
    "best subsets": Limit(1000, 'summary(regsubsets("y ~ .", wide(200, 15), nbest=n))'),
    "penalties": Limit(10_000, 'cv_glmnet((d := wide(200, 20)).drop(columns="y"), d.y, nlambda=n)'),
    "draws": Limit(45_000_000, 'summary(sim(fit := lm("y ~ x", rows(9)), setx(fit), num=n))'),
    "resampled rows": Limit(10_000, "boot(rows(100_000).x.values, lambda x, i: x[i[0]], n)"),
    "splits": Limit(1_000_000, 'cross_validate(lm("y ~ x", rows(20)), train=0.8, repeats=n)'),
    "groups of a table": Limit(50, 'str(summary_table(rows(1000, n)[["x", "f"]], by="f"))'),
    "levels of a table": Limit(1000, 'str(summary_table(rows(n, n), variables=["f"]))'),
    "cells of a table": Limit(25_000, "str(format_table(wide(n, 3)))"),
    "density": Limit(10_000_000, "density(rows(99).x, n=n)"),
    "bars": Limit(10_000, "barplot(rows(n).x.values).figure.canvas.draw()"),
    "boxes": Limit(1000, 'boxplot("y ~ f", rows(5 * n, n)).figure.canvas.draw()'),
    "pairs": Limit(20, "pairs(wide(99, n - 1))"),
}
# fmt: on
NAMES: dict[str, Any] = {name: getattr(rstyle, name) for name in rstyle.__all__}


def tried(request: str, size: int, seconds: int) -> str:
    """How it ended, with the time and the peak of resident memory."""
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        try:
            eval(request, globals() | NAMES | {"n": size})
        except Exception as error:
            print(f"    {error!r:.300}", file=sys.stderr, flush=True)
            os._exit(1 if isinstance(error, rstyle.RStyleError) else 2)
        os._exit(0)
    _, status, usage = os.wait4(child, 0)
    endings = {0: "done", 1: "refused", -signal.SIGKILL: "stopped"}
    ending = endings.get(os.waitstatus_to_exitcode(status), "failed")
    return f"{ending}, {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1e6:.1f} GB"


def main(wanted: str = "", seconds: int | str = 60) -> int:
    print("| limit | size | at it | at twice it |\n|---|---|---|---|", flush=True)
    faults = 0
    for name, (most, request) in LIMITS.items():
        if re.search(wanted, name):
            within, past = (tried(request, size, int(seconds)) for size in (most, 2 * most))
            faults += within.startswith(("refused", "failed")) or not past.startswith("refused")
            print(f"| {name} | {most:,} | {within} | {past} |", flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with serial_blas():
        sys.exit(main(*sys.argv[1:]))
