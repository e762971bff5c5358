"""Draws the classical tests, on samples with ties, gaps and unequal groups."""

import re

import numpy as np
import pandas as pd

from .dice import Dice
from .trial import Step, Trial
from .wire import write_frame

_CHOICES = {
    "side": ['alternative="two.sided"', 'alternative="less"', 'alternative="greater"'],
    "level": ["conf.level=0.95", "conf.level=0.8", "conf.level=0.99"],
    "flag": ["TRUE", "FALSE"],
    "mu": ["mu=0", "mu=1", "mu=-0.5"],
    "samples": ["x", "x, y", "x, y, paired=TRUE", "`x ~ h`, d", "`Pair(x, y) ~ 1`, d"],
    "groups": ["x, g", "`y ~ g`, d", "`x ~ g`, d, subset=`y > 0`"],
    "method": ['"holm"', '"hochberg"', '"hommel"', '"bonferroni"', '"BH"', '"BY"'],
    "counts": ["g, k", "h, k", "tab", "two"],
}
# In R's spelling, with formulas and subsets in backticks. With a $, values are compared.
_CALLS = """
t.test({samples}, {side}, {mu}, {level}, var.equal={flag})
wilcox.test({samples}, {side}, {mu}, correct={flag})
wilcox.test({samples}, {side}, {level}, conf.int=TRUE, tol.root=1e-13)$conf.int
var.test(x, y, {side}, {level})
cor.test(x, y, {side}, {level})
cor.test(`~ x + y`, d, {side}, method="kendall", continuity={flag})
cor.test(x, y, {side}, method="spearman", continuity={flag})
shapiro.test(x)
ks.test(x, y, {side})
ks.test(x, "pnorm", 1, 2, {side})
kruskal.test({groups})
bartlett.test({groups})
leveneTest(`x ~ g * h`, d)
oneway.test(`y ~ g`, d, var.equal={flag})
friedman.test(m)
pairwise.t.test(x, g, {method}, pool.sd={flag}, {side})
p.adjust(p, {method})$
chisq.test({counts}, correct={flag})
chisq.test({counts}, simulate.p.value=TRUE, B=200)
fisher.test({counts})
fisher.test(two, {side}, {level})
mcnemar.test(two, correct={flag})
binom.test(one, p=0.3, {side}, {level})
prop.test(two, {side}, {level}, correct={flag})
prop.test(one, p=0.3, {side}, {level}, correct={flag})
""".strip().splitlines()
_TABLES = "tab = table(g, h); two = table(h, b); one = table(h)"


def _frame(dice: Dice) -> pd.DataFrame:
    n = int(dice.pick([3, 5, 8, 12, 20, 45, 70, 140]) + dice.integers(3))
    digits, gaps = dice.pick([0, 1, 12, 12]), dice.pick([0, 0, 0.1, 0.3])
    x = dice.normal(1, 2, n)
    columns = {"x": x, "y": dice.normal() * x + dice.exponential(2, n), "p": dice.random(n) ** 3}
    d = pd.DataFrame(columns, pd.RangeIndex(1, n + 1)).round(digits)
    for name, levels in {"g": dice.integers(2, 6), "k": 3, "h": 2, "b": 2}.items():
        codes = dice.choice(levels, n, p=dice.dirichlet(np.full(levels, 4)))
        d[name] = pd.Categorical.from_codes(codes, list("abcde")[:levels])
    return d.mask(dice.random(d.shape) < gaps)


def _step(dice: Dice, template: str) -> Step:
    call = re.sub(r"\{(\w+)\}", lambda slot: dice.pick(_CHOICES[slot[1]]), template)
    python = re.sub(r"(?<=[a-z])\.(?=[a-z]+[\w.]*(?:[(=]|$))", "_", call).replace("`", '"')
    python = python.replace("TRUE", "True").replace("FALSE", "False").replace("$", ".").rstrip(".")
    r = call.replace("`", "").rstrip("$").replace("leveneTest", "car::leveneTest")
    return Step(call.partition("(")[0], r, python, prints="$" not in call)


def draw(dice: Dice) -> Trial:
    d = _frame(dice)
    r = "; ".join(f"{name} = d${name}" for name in d)
    python = "; ".join(f"{name} = d['{name}']" for name in d)
    first = Step(
        "data",
        f"{r}; {_TABLES}; m = as.matrix(d[1:3])\nnrow(d)",
        f"{python}; {_TABLES}; m = d.iloc[:, :3]\nlen(d)",
    )
    steps = [_step(dice, template) for template in _CALLS]
    return Trial("random", "tests", {"d": d}, {"d": write_frame(d)}, (first, *steps))
