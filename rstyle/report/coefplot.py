"""`coefplot`: estimates as points with their intervals, for several fits side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, is_kept, public
from rstyle.core.arrays import Floats
from rstyle.core.errors import RStyleError, listing
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance
from rstyle.graphics.canvas import Axes, new_axes
from rstyle.graphics.colours import DISTINCT, colours
from rstyle.graphics.estimates import mark_no_effect
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, finish, name_ticks, read_look
from rstyle.inference.effects.result import Effects
from rstyle.labelled.tidy import wald_bounds
from rstyle.report.tables.labels import INTERCEPT, Coefficient
from rstyle.report.tables.models import Fitted, Tidied, by_name
from rstyle.report.tables.rows import Model, Rows

_MOST_INTERVALS = 400
_MARKERS = "osD^v<>p"  # so that the models stay apart in grey
_COLUMNS = ["estimate", "conf_low", "conf_high"]


@public
def coefplot(
    *models: Any,
    keep: Any = None,
    drop: Any = None,
    rename: Mapping[str, str] | None = None,
    conf_level: float | None = None,
    vcov: Any = None,
    exponentiate: bool = False,
    intercept: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Axes:
    """Plot estimates with their intervals, a row for each term and a colour for each model.

    models: fits, marginal effects, marginal means, contrasts or tidy frames; or a dict of them.
    keep, drop: regular expressions for R's names of the terms to show, or to leave out.
    rename: labels for coefficients, terms or variables, as in `regression_table`.
    conf_level: by default 0.95, or the level at which effects were computed.
    exponentiate: show odds or rate ratios, on a log scale.
    intercept: whether to show intercepts and thresholds.

    >>> d = data("mtcars")
    >>> ax = coefplot({"plain": lm("mpg ~ wt", d), "adjusted": lm("mpg ~ wt + am", d)})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['wt', 'am']
    """
    named = {str(name): model for name, model in by_name("coefplot", *models).items()}
    level = None if conf_level is None else confidence_level(conf_level, "conf_level")
    rows = Rows([_read(name, each, level, vcov) for name, each in named.items()], rename, False)
    every, tables = [], []  # each table has the position of a model's estimate, by its label
    for name, model, own in zip(named, rows.models, rows.own, strict=True):
        tables.append(table := dict[str, int]())
        for j in _candidates(model, own, intercept):
            every.append(term := own[j].name)
            label = ": ".join(filter(None, rows.place(own[j].key)))
            if not is_kept(term, keep, drop):
                continue
            if table.setdefault(label, j) != j:
                raise RStyleError(f"{name} has several estimates that are labelled '{label}'.")
    terms = list(dict.fromkeys(label for table in tables for label in table))
    if not terms:
        raise RStyleError(
            f"No term is left to plot. There are {listing(dict.fromkeys(every)) or 'none'}."
        )
    if len(terms) * len(tables) > _MOST_INTERVALS:
        raise RStyleError(
            f"A plot has room for {_MOST_INTERVALS} intervals, and this has "
            f"{len(terms) * len(tables):,}. Choose terms with keep= or drop=."
        )
    xlab, log = ("Ratio", "x") if exponentiate else ("Estimate", "")
    look = read_look("coefplot", graphics, (*FRAME, "col"), col=DISTINCT, xlab=xlab, log=log)
    palette, count = colours(look.col), len(tables)
    width = 5.2 + 0.07 * min(max(map(len, terms)), 60) + (count > 1)
    ax = new_axes(ax, (width, max(1.1 + len(terms) * (0.18 + 0.11 * count), 2.2)))
    handles = []
    for k, (model, table) in enumerate(zip(rows.models, tables, strict=True)):
        values = np.full((3, len(terms)), np.nan)
        values[:, list(map(terms.index, table))] = _intervals(model, level, list(table.values()))
        estimate, low, high = np.exp(values) if exponentiate else values
        at = np.arange(len(terms)) + 0.7 * ((k + 0.5) / count - 0.5)
        colour = palette[k % len(palette)]
        ax.hlines(at, low, high, color=colour, linewidth=1.4)
        handles += ax.plot(estimate, at, _MARKERS[k % len(_MARKERS)], color=colour, markersize=4.5)
    mark_no_effect(ax, float(exponentiate), "x")
    name_ticks(ax, "y", range(len(terms)), terms)
    ax.set_ylim(len(terms) - 0.5, -0.5)
    ax.tick_params("y", length=0)
    if count > 1:
        add_legend(ax, handles, list(named), loc="upper left", bbox_to_anchor=(1, 1))
    return finish(ax, look)


def _read(name: str, given: Any, level: float | None, vcov: Any) -> Model:
    if isinstance(given, Fit):
        return Fitted(given, vcov, "coefplot")
    if vcov is not None:
        raise RStyleError("vcov= is for fits. Give it where the other estimates are made.")
    own = given.about.level if isinstance(given, Effects) else 0.95
    return Tidied(given, name, level or own, "coefplot")


def _candidates(model: Model, own: list[Coefficient], intercept: bool) -> list[int]:
    if isinstance(model, Fitted):
        is_slope, is_known = model.fit.is_slope, ~np.isnan(model.fit.estimates)
    else:
        is_slope = np.array([each.term != (INTERCEPT,) for each in own], bool)
        is_known = np.ones(len(own), bool)
    return np.flatnonzero((is_slope | (intercept or not is_slope.any())) & is_known).tolist()


def _intervals(model: Model, level: float | None, shown: list[int]) -> Floats:
    """The estimates and their two ends. A frame's own stand, unless a level is asked for."""
    if isinstance(model, Fitted):
        level = (level or 0.95) if isinstance(model.fit, HasCovariance) else None
        columns = model.estimates(level, shown).columns
    else:
        has_own = {"conf_low", "conf_high"} <= set(model.frame) and (model.has_level or not level)
        columns = model.estimates((level or 0.95) if has_own else None, shown).columns
        if not has_own and "std_error" in columns:
            columns |= wald_bounds(columns, level or 0.95, np.inf)
        elif not has_own and level:
            raise RStyleError("conf_level= needs a column std_error in a tidy frame.")
    return pd.DataFrame(columns).reindex(columns=_COLUMNS).to_numpy(float)[shown].T
