"""fixest's standard errors: what `vcov=` and `cluster=` ask for, and the small-sample rules."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rstyle.core.arguments import choice, number, public, spelling_hint
from rstyle.core.arrays import Floats
from rstyle.core.errors import ArgumentError, RStyleError, listing, warn
from rstyle.design.clusters import Clusters
from rstyle.design.panel import Panel
from rstyle.formulas.formula import Formula
from rstyle.inference.covariance.choice import covariance_for
from rstyle.inference.covariance.clustered import cluster_meat
from rstyle.inference.covariance.sandwich import row_meat
from rstyle.inference.covariance.serial import bwNeweyWest
from rstyle.models.fixed_effects.frames import absorbed
from rstyle.models.fixed_effects.variables import clusters_by, groupings_in, on_rows
from rstyle.numerics.covariance import Covariance, repaired_root, signed_roots
from rstyle.numerics.factors import is_nested
from rstyle.numerics.long_run import KERNELS, long_run_within
from rstyle.rlang.syntax.tree import Node
from rstyle.rlang.values import Numeric

if TYPE_CHECKING:
    from rstyle.models.fixed_effects.fit import AbsorbedFit

_WAYS = {"cluster": 1, "twoway": 2, "threeway": 3, "fourway": 4}
_BY_ROW = {"hetero": "Heteroskedasticity-robust", "hc0": "HC0", "hc2": "HC2", "hc3": "HC3"}
_SERIAL = {"nw": "Newey-West", "dk": "Driscoll-Kraay"}
_SYNONYMS = {"standard": "iid", "normal": "iid", "hc1": "hetero", "white": "hetero", "": "cluster"}
_SYNONYMS |= {"newey_west": "nw", "driscoll_kraay": "dk"}
_OLDER_NAMES = {"adj": "K_adj", "fixef_K": "K_fixef", "fixef_force_exact": "K_exact"}
_OLDER_NAMES |= {"cluster_adj": "G_adj", "cluster_df": "G_df"}
_REQUEST = re.compile(r"\s*(\w*)\s*(?:\(\s*(?:lag\s*=\s*)?(\d{1,9})\s*\))?\s*(?:~(.*))?", re.DOTALL)


class SmallSample(NamedTuple):
    K_adj: bool = True
    K_fixef: str = "nonnested"
    K_exact: bool = False
    G_adj: bool = True
    G_df: str = "min"
    t_df: str | float = "min"


@public
def ssc(
    K_adj: bool = True,
    K_fixef: str = "nonnested",
    K_exact: bool = False,
    G_adj: bool = True,
    G_df: str = "min",
    t_df: str | float = "min",
    **older: Any,
) -> SmallSample:
    """The small-sample rules of `feols` and `fepois`, for their `ssc=`.

    K_adj: multiply the covariance by (n - 1) / (n - K), for K parameters.
    K_fixef: which effects K counts: "full", "none", or those "nonnested" in the clusters.
    K_exact: count only the free effects, as lm does. By default the groups count as connected.
    G_adj, G_df: multiply by G / (G - 1), with the "min" number of clusters of any way, or in each
        term with its own ("conventional").
    t_df: G - 1 ("min"), n - K ("conventional"), or a number.
    older: fixest's earlier names: adj, fixef_K, fixef_force_exact, cluster_adj and cluster_df.

    >>> fit = feols("inv ~ value | firm", data("Grunfeld"), cluster="~firm", ssc=ssc(G_adj=False))
    >>> round(float(fit.se["value"]), 5)
    0.03573
    """
    if unknown := older.keys() - _OLDER_NAMES.keys():
        hint = spelling_hint(min(unknown), list(SmallSample._fields))
        raise ArgumentError(f"ssc() has no argument {listing(sorted(unknown))}.{hint}")
    if older:
        given = SmallSample(K_adj, K_fixef, K_exact, G_adj, G_df, t_df)._asdict()
        return ssc(**given | {_OLDER_NAMES[name]: value for name, value in older.items()})
    K_fixef = "nonnested" if K_fixef == "nested" else K_fixef  # its older name
    counts = choice("K_fixef", K_fixef, ("nonnested", "none", "full"))
    rules = "min", "conventional"
    t_df = choice("t_df", t_df, rules) if isinstance(t_df, str) else number("t_df", t_df, 1)
    return SmallSample(K_adj, counts, K_exact, G_adj, choice("G_df", G_df, rules), t_df)


def read_ssc(name: str, given: Any) -> SmallSample:
    if not isinstance(given, SmallSample):
        raise RStyleError(f"{name}= takes what ssc() returns, as in ssc=ssc(K_adj=False).")
    return given


class Request(NamedTuple):
    """One of `vcov` and `cluster`, at most."""

    vcov: Any = None
    cluster: Any = None
    rules: SmallSample = SmallSample()

    def changed(self, vcov: Any, cluster: Any, se: Any = None, ssc: Any = None) -> "Request":
        rules = self.rules if ssc is None else read_ssc("ssc", ssc)
        if vcov is not None and se is not None:
            raise RStyleError("se= is the older name of vcov=. Give one of them.")
        vcov = se if vcov is None else vcov
        if (
            cluster is not None
            and vcov is not None
            and not (isinstance(vcov, str) and vcov in _WAYS)
        ):
            raise RStyleError("vcov= and cluster= both set the standard errors. Give one of them.")
        if cluster is not None:
            return Request(None, cluster, rules)
        return self._replace(rules=rules) if vcov is None else Request(vcov, None, rules)

    @property
    def parts(self) -> tuple[str, int | None, list[Node]]:
        """The kind, its lag, and the variables that it names."""
        if self.cluster is not None:
            return "cluster", None, groupings_in("cluster", self.cluster)
        if not isinstance(self.vcov, str | Formula):
            return "iid" if self.vcov is None else "custom", None, []
        found = _REQUEST.fullmatch(self.vcov.text if isinstance(self.vcov, Formula) else self.vcov)
        name, lag, variables = found.groups() if found else ("?", None, None)
        kind = _SYNONYMS.get(name.lower(), name.lower())
        if kind in _SERIAL or (
            not lag and (kind in _WAYS or (kind in ("iid", *_BY_ROW) and not variables))
        ):
            nodes = groupings_in("vcov", variables) if variables else []
            return kind, None if lag is None else int(lag), nodes
        kinds = ["iid", "hetero", "HC2", "HC3", "cluster", "twoway", "NW", "DK"]
        raise RStyleError(
            f"vcov= must be one of {listing(kinds)} or a formula such as '~ firm' or "
            f"'NW(2) ~ firm + year', not {self.vcov!r}."
        )


class Errors(NamedTuple):
    covariance: Covariance
    label: str  # as fixest prints it
    parameters: int  # K
    df: float  # of a t or an F, which a Poisson fit's covariance does not use


def errors_of(fit: "AbsorbedFit", request: Request) -> Errors:
    kind, lag, nodes = request.parts
    rules, n = request.rules, len(fit.frame)
    if kind == "custom":
        plain = replace(fit, request=Request(rules=rules))
        name = getattr(request.vcov, "__name__", "")
        label = f"{name}()" if name.isidentifier() else "Custom"
        return plain.errors._replace(covariance=covariance_for(plain, request.vcov), label=label)
    ways: list[Clusters] = []
    meat: Floats
    groups, note, factor = None, None, 1.0
    if kind == "iid":
        label, meat = "IID", np.eye(fit.rank) * fit.unadjusted_dispersion
    elif kind in _BY_ROW:
        label, note = (
            _BY_ROW[kind],
            f"heteroskedasticity-consistent ({kind.replace('hetero', 'hc1').upper()})",
        )
        meat = row_meat(fit, kind.upper()) if kind in ("hc2", "hc3") else fit.meat()
    elif kind in _SERIAL:
        meat, lag, groups = _serial_meat(fit, kind, lag, nodes)
        label = note = f"{_SERIAL[kind]} (L={lag})"
    else:
        ways = _ways(fit, request, nodes, _WAYS[kind])
        groups = min(way.size for way in ways)
        label = f"Clustered ({' & '.join(way.name for way in ways)})"
        note = "clustered by " + " and ".join(f"{w.name} ({w.size} clusters)" for w in ways)
        meat = cluster_meat(fit, ways, "HC0", rules.G_adj and rules.G_df != "min")
    if groups and rules.G_adj and (rules.G_df == "min" or not ways):
        factor = groups / (groups - 1)
    parameters = fit.rank + _counted_effects(fit, ways, rules)
    if rules.K_adj and not kind.startswith("hc"):
        factor *= (n - (kind != "hetero")) / (n - parameters) if n > parameters else math.nan
    if fit.df_residual <= 0:
        factor = math.nan
    df: float = groups - 1 if groups and rules.t_df == "min" else n - parameters
    df = df if isinstance(rules.t_df, str) else rules.t_df
    root, negative = signed_roots(fit.bread_root, factor * meat)
    if negative is not None:
        warn(
            "The covariance was not positive semi-definite, as clustering in several ways allows, "
            "so its negative eigenvalues were set to zero."
        )
        root = repaired_root(root @ root.T - negative @ negative.T)
        root[~root.any(axis=1)] = np.nan  # nothing is left of such a variance
    clusters = groups if ways else None
    covariance = Covariance(fit.solution.kept, root, fit.test_df(df), note, clusters=clusters)
    return Errors(covariance, label, parameters, df)


def _counted_effects(fit: "AbsorbedFit", ways: Sequence[Clusters], rules: SmallSample) -> int:
    """An effect that is nested in the clusters counts for one, which is their intercept."""
    factors = [(fit.frame.arrays[g.variable], len(g.levels)) for g in absorbed(fit.frame)]
    if rules.K_fixef == "none" or not factors:
        return 0
    counted = [
        size
        for codes, size in factors
        if rules.K_fixef == "full" or not any(is_nested(codes, size, way.codes) for way in ways)
    ]
    if rules.K_exact and len(counted) == len(factors):
        return fit.free_effects
    return sum(counted) - len(counted) + 1


def _ways(fit: "AbsorbedFit", request: Request, nodes: list[Node], count: int) -> list[Clusters]:
    if not nodes and request.cluster is not None:
        cluster, data = request.cluster, fit.call.data
        if not data.is_whole and np.ndim(cluster) == 1:  # as in a refit to some of the rows
            cluster = data.vector("cluster", cluster, as_rows=True).values
        return fit.frame.clusters(cluster, data)
    if not nodes:
        variables, panel = fit.layout.terms.variables, fit.options.panel_id
        nodes = [variables[each.variable] for each in absorbed(fit.frame)]
        nodes = (panel if len(panel) >= count else nodes)[:count]
        if len(nodes) < count:
            raise RStyleError(
                f"vcov={request.vcov!r} clusters by the first {count} of the fixed effects, and "
                'the model has fewer. Name the clusters, as in vcov="~ firm".'
            )
    return clusters_by(fit.frame, fit.call.data, nodes)


def _serial_meat(
    fit: "AbsorbedFit", kind: str, lag: int | None, nodes: list[Node]
) -> tuple[Floats, int, int]:
    """The meat under Bartlett's weights, its lag, and the number of periods. Newey and West's
    pairs the rows of a unit; Driscoll and Kraay's, the totals of the periods."""
    nodes = nodes or fit.options.panel_id
    if not 1 <= len(nodes) <= 2:
        example = "NW ~ firm + year" if kind == "nw" else "DK ~ year"
        raise RStyleError(
            f'{_SERIAL[kind]} errors need the time: write vcov="{example}", or fit with panel_id=.'
        )
    time = on_rows(fit.frame, fit.call.data, nodes[-1])
    has_units = kind == "nw" and len(nodes) == 2
    unit = (
        on_rows(fit.frame, fit.call.data, nodes[0]) if has_units else Numeric(np.zeros(len(time)))
    )
    panel = Panel.of(unit, time, fit.options.panel_time_step or "consecutive")
    periods = len(np.unique(panel.periods))
    if periods < 2:
        raise RStyleError(f"{_SERIAL[kind]} errors need at least two periods.")
    if kind == "nw":
        panel.require_unique("A Newey-West covariance")
    if lag is None and kind == "nw" and not has_units:
        lag = int(bwNeweyWest(replace(fit, request=Request()), order_by=panel.periods))
    lag = int(periods**0.25) if lag is None else lag
    scores = fit.bread_root.T @ fit.frame.collect(lambda block: fit.scores(block).T).T
    weights = KERNELS["Bartlett"].weights(lag + 1, int(panel.periods.max()) + 1)
    return long_run_within(scores, panel.units, panel.periods, weights), lag, periods
