"""Templates of R expressions, and filling them in from a frame's columns.

A slot names a kind of column:
    {x}, {z}  numbers                   {f}       an unordered factor
    {c}       numbers, none missing     {o}       an ordered factor
    {p}       positive numbers          {s}       text
    {k}       a few distinct numbers    {g}, {h}  any of those three
    {b}       a logical                 {t}       a date
{x.low}, {x.mid} and {x.high} lie within the column's range. {g.level} is one of its values,
{g.levels} all of them shuffled, and {g.count} how many.
"""

import json
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .dice import Dice
from .wire import r_type

_MOST_LEVELS = 12
_RESERVED = {"if", "else", "for", "in", "function", "next", "break", "repeat", "while"}


def lines(text: str) -> list[str]:
    """Templates, with " ; " between those that share a line."""
    return [part for line in text.strip().split("\n") for part in line.split(" ; ")]


PLAIN = lines("{x} ; {x} ; {x} ; {p} ; {k} ; {g} ; {g} ; {f} ; {o} ; {s} ; {b} ; {t}")

ROW_BY_ROW = lines("""
I({x}^2) ; I({x}**3) ; I(1/{p}) ; I({x} * {z}) ; I({x}+{z}) ; I(-{x}) ; I({x}/{p} - 1) ; I({p}^-0.5)
I(({x} - {x.mid})^2) ; I({k} %% 2) ; I({k} %/% 2) ; I({x} %% {p}) ; I(2L * {k}) ; I(-2^{b} * {x})
I({x} * 1e5) ; I({x}/1e-4) ; I({x} * 0.00012345) ; I({x} + 123456789012) ; I(pi * {x}) ; I({x}/3.0)
I({x} > {x.mid}) ; ({x} <= {x.mid}) ; I({x} > {x.low} & {z} < {z.high}) ; I({b} | {x} >= {x.high})
I(!{b}) ; I(!{x} > {x.mid}) ; xor({b}, {x} > {x.mid}) ; I({b} * {x}) ; I({b} + {b}) ; I({b} == TRUE)
I({g} == {g.level}) ; I({g} != {g.level}) ; I({o} >= {o.level}) ; I({s} < {s.level}) ; I({s} == {g})
I({g} %in% c({g.level}, {g.level})) ; I({k} %in% 0:2) ; I({k} == "1") ; I(({x} > {x.mid}) * {x})
log({p}) ; log({x}) ; log({p}, 2) ; log({p}, base = 3) ; log10({p}) ; log2({p}) ; log1p({p})
log({p} + 1) ; sqrt({p}) ; sqrt(abs({x})) ; exp({x}/{x.high}) ; expm1(-{p}/{p.mid}) ; sign({x})
sin({k}) ; cos(2 * pi * {x}/{x.high}) ; tan({k}) ; atan({x}) ; tanh({x}/{x.high}) ; asinh({x})
asin(sqrt({p}/({p} + {p.mid}))) ; atan2({x}, {z}) ; lgamma({p}) ; digamma({p}) ; gamma({b} + 2.5)
floor({x}) ; ceiling({x}) ; trunc({x}) ; round({x}) ; round({x}, 1) ; round({x}, digits = -1)
signif({x}, 2) ; plogis({x}/{x.high}) ; qlogis({p}/({p} + {p.mid})) ; pnorm({x}/{x.high})
qnorm({p}/({p} + {p.mid})) ; pmin({x}, {x.mid}) ; pmax({x} - {x.mid}, 0) ; pmax({x}, {z}, na.rm=1)
ifelse({b}, {x}, 0) ; ifelse({x} > {x.mid}, "high", 'low') ; ifelse({g} == {g.level}, 1, -1)
ifelse(is.na({x}), 0, {x}) ; is.na({x}) ; is.finite({x}) ; ifelse({b}, {s}, "other")
ifelse({x} < {x.low}, "a", ifelse({x} < {x.high}, "b", NA)) ; as.numeric({b}) ; as.numeric({t})
as.integer({b}) ; as.integer({k}) ; as.logical({k}) ; as.character({k}) ; as.character({g})
as.numeric(as.character({k})) ; as.numeric({f}) ; I({t} - as.Date("2020-06-01"))
I({t} > "2021-01-01") ; as.numeric({t} - 30) ; as.integer({o}) ; factor({k}) ; factor({g})
factor({b}) ; as.factor({k}) ; as.factor({s}) ; ordered({k}) ; as.ordered({g})
factor({o}, ordered = FALSE) ; factor({k}, ordered = TRUE) ; droplevels({f})
factor({g}, levels = {g.levels}) ; factor({k}, {k.levels}) ; ordered({s}, levels = {s.levels})
factor({k}, levels = {k.levels}, labels = "L") ; factor({b}, c(TRUE, FALSE), c("yes", "no"))
factor({k} > {k.mid}) ; factor({k} * 2) ; factor({k} + 1L) ; factor(abs({k})) ; factor(round({k}))
factor(pmin({k}, {k})) ; factor(ifelse({b}, {k}, 0L)) ; factor({k}/3) ; factor({k} %/% 2L)
relevel({f}, ref = {f.level}) ; relevel(factor({s}), {s.level}) ; relevel({f}, 2)
relevel(factor({k}), ref = "1") ; interaction({g}, {h}) ; interaction({g}, {b}, sep = "_")
interaction({k}, {g}, drop = TRUE) ; C({f}, sum) ; C({f}, helmert) ; C({o}, treatment)
C({f}, poly) ; C({f}, contr.sum) ; C({f}, "contr.helmert") ; C({o}, poly, 1) ; C({f}, base = 2)
C({f}, SAS) ; C({f}, contr.treatment, base = 2) ; C(factor({k}), contr.sum({k.count}))
C({o}, how.many = 1) ; C(factor({s}), contr.treatment({s.count}, base = 2))
C(factor({k}), contr.helmert({k.count})) ; cut({x}, c(-Inf, {x.low}, {x.high}, Inf))
cut({x}, breaks = c({x.low}, {x.mid}, {x.high}))
cut({x}, c(-Inf, {x.mid}, Inf), labels = c("lo", "hi")) ; cut({k}, 0:5, include.lowest = TRUE)
cut({x}, c(-Inf, {x.mid}, Inf), right = FALSE, dig.lab = 1) ; cut({k}, seq(-1, 30, by = 2))
cut({x}, c(-Inf, {x.low}, {x.high}, Inf), ordered_result = TRUE) ; cut({k}, -1:6, labels = FALSE)
cbind({x}, {z} * 2) ; cbind({x}, {b}) ; cbind(a = {x}, b = {x}^2) ; cbind({x}, {x}^2)
cbind(log({p}), {z} + 1) ; scale({x}) ; scale({x}, scale = FALSE) ; scale({x}, center = FALSE)
scale({x}, {x.mid}, 2) ; scale(cbind({x}, {b})) ; poly({x}, 2) ; poly({x}, 3)
poly({x}, degree = 4) ; poly({k}, 2) ; poly({x}, 1) ; poly({x}, 2, raw = TRUE)
poly({x}, {z}, degree = 2) ; poly(log({p}), 2) ; poly({x}, {z}, degree = 2, raw = TRUE)
poly({t}, 2) ; bs({x}) ; bs({x}, df = 5)
bs({x}, knots = c({x.low}, {x.high})) ; bs({x}, degree = 1, df = 3)
bs({x}, 4, degree = 2, intercept = TRUE) ; bs({k}, df = 5) ; splines::bs({p}, 4)
bs({x}, df = 4, Boundary.knots = c({x.low}, {x.high})) ; ns({x}) ; ns({x}, 3) ; ns({p}, df = 4)
ns({x}, knots = {x.mid}) ; ns({x}, df = 3, intercept = TRUE) ; ns({k}, 3) ; ns({t}, 2)
ns({x}, df = 2, Boundary.knots = c({x.low}, {x.high})) ; splines::ns({x}, 2)
ns({x}, knots = quantile({x}, c(0.3, 0.6), na.rm = TRUE)) ; factor(round({x}/{x.high}))
findInterval({x}, c({x.low}, {x.high})) ; addNA({f}) ; addNA({s}) ; factor({f}:{o}) ; unclass({f})
interaction({g}, {h}, lex.order = TRUE) ; paste({s}, {b}) ; paste0({g}, "-", {k}) ; toupper({g})
substr({s}, 1, 1) ; nchar({s}) ; startsWith({s}, "a") ; tolower({s}) ; as.vector({f}) ; drop({x})
format({t}, "%Y") ; months({t}) ; weekdays({t}) ; as.numeric(format({t}, "%m")) ; I(7 + {t} - {t})
as.numeric(difftime({t}, as.Date("2020-01-01"), units = "weeks"))
rowMeans(cbind({x}, {z}), na.rm = TRUE) ; rowSums(cbind({x}, {p})) ; complete.cases({x}, {g})
lfactorial({p}) ; choose({b} + 4, 2) ; dnorm({x}, sd = {p}) ; pnorm({x}, {x.mid}, {p.mid})
factorial({b} + 2) ; is.infinite(1/{k}) ; C(factor({b}), matrix(c(-0.5, 0.5), 2))
C(ordered({k} > {k.mid}), cbind(up = 0:1)) ; C({f}, contr.treatment(levels({f}), base = 2))
C({o}, seq_len(nlevels({o}))) ; I({x} + NA_real_^0)
""")

# R computes these afresh from new rows, where rstyle replays what it learned.
ACROSS_ROWS = lines("""
I({x} - mean({x}, na.rm = TRUE)) ; I({x}/sd({x}, na.rm = TRUE)) ; I(scale({x})^2)
I({x} - mean({x})) ; I({x} > median({x}, na.rm = TRUE)) ; I({p}/max({p}, na.rm = TRUE))
I({p}/sum({p}, na.rm = TRUE)) ; I({x} - min({x}, {z}, na.rm = TRUE)) ; I({x}/IQR({x}, na.rm = TRUE))
I({x}/var({x}, na.rm = TRUE)) ; I({x}/mad({x}, na.rm = TRUE))
I({x} - mean({x}, trim = 0.1, na.rm = TRUE)) ; I({x}/length({x}))
I({x}/diff(range({x}, na.rm = TRUE))) ; I({x} - weighted.mean({x}, {p}, na.rm = TRUE))
I({x} > quantile({x}, 0.3, na.rm = TRUE)) ; I({t} - min({t}, na.rm = TRUE)) ; cut({x}, 3)
cut({k}, 2) ; cut({x}, quantile({x}, na.rm = TRUE), include.lowest = TRUE)
cut({p}, 4, labels = FALSE) ; as.numeric(factor({s})) ; as.integer(cut({x}, 3))
factor({k}, labels = "L") ; poly({x}, 3)[, 2] ; scale({x})[, 1] ; poly(scale({x}), 2)
as.numeric(scale({x})) ; as.numeric(interaction({g}, {b})) ; rank({c}) ; cumsum({p}) ; rev({x})
seq_along({x}) ; I(1:length({x})) ; c(NA, diff({x})) ; c(NA, {x}[-length({x})]) ; I({x} - {x}[1])
I({x} - mean({x}[{g} == {g.level}], na.rm = TRUE)) ; ave({x}, {g}) ; I({x} - ave({x}, {g}, {h}))
reorder({g}, {x}) ; cummax({x}) ; cumprod({p}/{p.mid}) ; gl(2, 3, length({x}))
rep(1:3, length.out = nrow(d)) ; c(NA, head({x}, -1)) ; d${x} ; d[, 2] ; c(tail({x}, -1), 0)
c(0, 0, diff({x}, 2)) ; factor({s}, levels = rev(sort(unique({s})))) ; I({x} - {x}[which({b})[1]])
factor({f}, rev(levels({f}))) ; as.numeric(reorder({s}, {p}))
polym({x}, {z}, degree = 2)
""")


@dataclass(frozen=True)
class Column:
    """A column as a template sees it."""

    name: str
    values: pd.Series  # without the missing ones
    dice: Dice

    def __str__(self) -> str:
        plain = re.fullmatch(r"(?![\d_])[\w.]+", self.name) and self.name not in _RESERVED
        return self.name if plain else f"`{self.name}`"

    def _quantile(self, share: float) -> str:
        return f"{np.quantile(self.values.to_numpy(float), share):.3g}"

    def _distinct(self) -> list[str]:
        return [json.dumps(value, ensure_ascii=False) for value in self.values.unique().tolist()]

    low = property(lambda self: self._quantile(0.25))
    mid = property(lambda self: self._quantile(0.5))
    high = property(lambda self: self._quantile(0.8))
    count = property(lambda self: self.values.nunique())
    level = property(lambda self: self.dice.pick(self._distinct()))
    levels = property(lambda self: f"c({', '.join(self.dice.permutation(self._distinct()))})")


def _slots(values: pd.Series, complete: bool) -> str:
    """The slots that a column can fill."""
    kind, few = r_type(values), values.nunique() <= _MOST_LEVELS
    if kind in ("double", "integer"):
        return "xz" + "c" * complete + "p" * bool((values > 0).all()) + "k" * few
    if kind in ("logical", "Date"):
        return "b" if kind == "logical" else "t"
    return {"factor": "fgh", "ordered": "ogh", "character": "sgh"}[kind] * few


class Vocabulary:
    """Fills templates from the columns of one frame."""

    def __init__(self, dice: Dice, frame: pd.DataFrame) -> None:
        self.dice = dice
        self.by_slot: dict[str, list[Column]] = {}
        for name, column in frame.items():
            if len(values := column.dropna()):
                for slot in _slots(values, len(values) == len(column)):
                    self.by_slot.setdefault(slot, []).append(Column(name, values, dice))

    def fill(self, templates: list[str], otherwise: str = "1") -> str:
        """One of the templates for which the frame has columns."""
        for template in self.dice.some(templates, 20, 20):
            slots = sorted(set(re.findall(r"\{(\w)", template)))
            if all(slot in self.by_slot for slot in slots):
                return template.format_map({s: self.dice.pick(self.by_slot[s]) for s in slots})
        return otherwise
