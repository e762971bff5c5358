"""The classical tests, small and large. Each side's answer is the p-value."""

import functools

import numpy as np
import pandas as pd
from scipy import stats

import rstyle
from benchmarks.workload import Workload


def rows(n: int, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    d = pd.DataFrame({"x": rng.normal(size=n), "y": rng.normal(size=n), "p": rng.random(n)})
    return {"d": d.assign(g=pd.Categorical.from_codes(np.arange(n) % 4, list("abcd")))}


def groups(d: pd.DataFrame) -> list[np.ndarray]:
    return [x.to_numpy() for _, x in d.groupby("g", observed=True)["x"]]


def method(d: pd.DataFrame) -> str:
    return "exact" if len(d) < 50 else "asymptotic"


# For each: rstyle, R and SciPy.
OF_ROWS = {
    "t_test": (
        lambda d: rstyle.t_test(d["x"], d["y"]),
        "t.test(d$x, d$y)",
        lambda d: stats.ttest_ind(d["x"], d["y"], equal_var=False),
    ),
    "var_test": (lambda d: rstyle.var_test(d["x"], d["y"]), "var.test(d$x, d$y)", None),
    "wilcox_test": (
        lambda d: rstyle.wilcox_test(d["x"], d["y"]),
        "wilcox.test(d$x, d$y)",
        lambda d: stats.mannwhitneyu(d["x"], d["y"], method=method(d)),
    ),
    "cor_test": (
        lambda d: rstyle.cor_test(d["x"], d["y"]),
        "cor.test(d$x, d$y)",
        lambda d: stats.pearsonr(d["x"], d["y"]),
    ),
    "ks_test": (
        lambda d: rstyle.ks_test(d["x"], "pnorm"),
        'ks.test(d$x, "pnorm")',
        lambda d: stats.ks_1samp(
            d["x"], stats.norm.cdf, method="exact" if len(d) < 100 else "asymp"
        ),
    ),
    "shapiro_test": (
        lambda d: rstyle.shapiro_test(d["x"].to_numpy()[:5000]),
        "shapiro.test(head(d$x, 5000))",
        lambda d: stats.shapiro(d["x"].to_numpy()[:5000]),
    ),
    "kruskal_test": (
        lambda d: rstyle.kruskal_test("x ~ g", d),
        "kruskal.test(x ~ g, d)",
        lambda d: stats.kruskal(*groups(d)),
    ),
    "friedman_test": (
        lambda d: rstyle.friedman_test(d["x"].to_numpy()[:40_000].reshape(-1, 4)),
        "friedman.test(matrix(head(d$x, 40000), ncol = 4, byrow = TRUE))",
        lambda d: stats.friedmanchisquare(*d["x"].to_numpy()[:40_000].reshape(-1, 4).T),
    ),
    "bartlett_test": (
        lambda d: rstyle.bartlett_test("x ~ g", d),
        "bartlett.test(x ~ g, d)",
        lambda d: stats.bartlett(*groups(d)),
    ),
    "oneway_test": (
        lambda d: rstyle.oneway_test("x ~ g", d, var_equal=True),
        "oneway.test(x ~ g, d, var.equal = TRUE)",
        lambda d: stats.f_oneway(*groups(d)),
    ),
}
TWO = np.array([[12, 5], [7, 15]])
FOUR = np.array([[4, 3, 9, 2], [2, 5, 6, 7], [1, 6, 8, 9]])
OF_COUNTS = {
    "chisq_test": (rstyle.chisq_test, "chisq.test", stats.chi2_contingency),
    "fisher_test": (rstyle.fisher_test, "fisher.test", None),  # SciPy's finds no interval
    "mcnemar_test": (rstyle.mcnemar_test, "mcnemar.test", None),
    "prop_test": (rstyle.prop_test, "prop.test", None),
    "binom_test": (
        lambda m: rstyle.binom_test(m[:, 0]),
        "(function(m) binom.test(m[, 1]))",
        lambda m: stats.binomtest(m[0, 0], m[:, 0].sum()),
    ),
}


def of_rows(label: str, n: int) -> list[Workload]:
    make = functools.partial(rows, n)
    return [
        *(
            Workload(
                f"{name}, {label}",
                lambda d, test=test: test(d).p_value,
                make,
                r=f"{r}$p.value",
                peers={"scipy": lambda d, peer=peer: peer(d).pvalue} if peer else {},
                tolerance=1e-4,
            )
            for name, (test, r, peer) in OF_ROWS.items()
        ),
        Workload(
            f"leveneTest, {label}",
            lambda d: rstyle.leveneTest("x ~ g", d).iloc[0, 2],
            make,
            r="car::leveneTest(x ~ g, d)[1, 3]",
            peers={"scipy": lambda d: stats.levene(*groups(d)).pvalue},
        ),
        Workload(
            f"pairwise_t_test, {label}",
            lambda d: rstyle.pairwise_t_test(d["x"], d["g"]).p_value.to_numpy()[2],
            make,
            r="pairwise.t.test(d$x, d$g)$p.value[3, ]",
        ),
        Workload(
            f"p_adjust, {label}",
            lambda d: rstyle.p_adjust(d["p"].to_numpy(), "BH"),
            make,
            r='p.adjust(d$p, "BH")',
            peers={"scipy": lambda d: stats.false_discovery_control(d["p"].to_numpy())},
        ),
    ]


def of_counts(name: str, label: str, m: np.ndarray) -> Workload:
    test, r, peer = OF_COUNTS[name]
    return Workload(
        f"{name}, {label}",
        lambda: test(m).p_value,
        r=f"{r}(m)$p.value",
        r_setup=f"m <- matrix(c({', '.join(map(str, m.T.flat))}), {len(m)})",
        peers={"scipy": lambda: peer(m).pvalue} if peer else {},
    )


WORKLOADS = [
    *of_rows("40 rows", 40),
    *of_rows("2e5 rows", 200_000),
    *(of_counts(name, "39 cases", TWO) for name in OF_COUNTS),
    *(of_counts(name, "4e4 cases", 10 * TWO + 10_000) for name in OF_COUNTS),
    of_counts("fisher_test", "3 x 4", FOUR),
    Workload(
        "power_t_test",
        lambda: rstyle.power_t_test(delta=0.5, power=0.9).n,
        r="power.t.test(delta = 0.5, power = 0.9)$n",
        tolerance=1e-5,
    ),
    Workload(
        "power_prop_test",
        lambda: rstyle.power_prop_test(p1=0.5, p2=0.75, power=0.9).n,
        r="power.prop.test(p1 = 0.5, p2 = 0.75, power = 0.9)$n",
        tolerance=1e-5,
    ),
]
