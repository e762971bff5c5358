"""`coefplot`: estimates as points with their intervals, for several fits side by side."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, public
from rstyle.core.errors import RStyleError, listing, type_name
from rstyle.fit.base import Fit
from rstyle.fit.capabilities import HasCovariance
from rstyle.graphics.canvas import Axes, new_axes
from rstyle.graphics.colours import DISTINCT, colours
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, finish, name_ticks, read_look
from rstyle.inference.effects.result import Effects
from rstyle.inference.simulation.bands import mark_no_effect
from rstyle.labelled.tidy import wald_bounds
from rstyle.report.tables.labels import renaming
from rstyle.report.tidy import coefficient_columns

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

    models: fits, marginal effects or tidy frames; or a dict of them by name.
    keep, drop: regular expressions for the terms to show, or to leave out.
    rename: other names for terms.
    conf_level: by default 0.95, or the level at which effects were computed.
    exponentiate: show odds or rate ratios, on a log scale.
    intercept: whether to show intercepts and thresholds.

    >>> d = data("mtcars")
    >>> ax = coefplot({"plain": lm("mpg ~ wt", d), "adjusted": lm("mpg ~ wt + am", d)})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['wt', 'am']
    """
    named = _named(models)
    level = None if conf_level is None else confidence_level(conf_level, "conf_level")
    tables = [_intervals(model, level, vcov, intercept) for model in named.values()]
    every = list(dict.fromkeys(term for table in tables for term in table.index))
    terms = [
        term
        for term in every
        if (keep is None or _matches("keep", keep, term)) and not _matches("drop", drop, term)
    ]
    if not terms:
        raise RStyleError(f"No term is left to plot. There are {listing(every) or 'none'}.")
    if len(terms) * len(tables) > _MOST_INTERVALS:
        raise RStyleError(
            f"A plot has room for {_MOST_INTERVALS} intervals, and this has "
            f"{len(terms) * len(tables):,}. Choose terms with keep= or drop=."
        )
    xlab, log = ("Ratio", "x") if exponentiate else ("Estimate", "")
    look = read_look("coefplot", graphics, (*FRAME, "col"), col=DISTINCT, xlab=xlab, log=log)
    palette, count = colours(look.col), len(tables)
    renamed = renaming(rename)
    names = [str(renamed.get(term, term)) for term in terms]
    width = 5.2 + 0.07 * min(max(map(len, names)), 60) + (count > 1)
    ax = new_axes(ax, (width, max(1.1 + len(terms) * (0.18 + 0.11 * count), 2.2)))
    handles = []
    for k, table in enumerate(tables):
        values = table.reindex(terms).to_numpy(float).T
        estimate, low, high = np.exp(values) if exponentiate else values
        at, colour = (
            np.arange(len(terms)) + 0.7 * ((k + 0.5) / count - 0.5),
            palette[k % len(palette)],
        )
        ax.hlines(at, low, high, color=colour, linewidth=1.4)
        handles += ax.plot(estimate, at, _MARKERS[k % len(_MARKERS)], color=colour, markersize=4.5)
    mark_no_effect(ax, float(exponentiate), "x")
    name_ticks(ax, "y", range(len(terms)), names)
    ax.set_ylim(len(terms) - 0.5, -0.5)
    ax.tick_params("y", length=0)
    if count > 1:
        add_legend(ax, handles, list(named), loc="upper left", bbox_to_anchor=(1, 1))
    return finish(ax, look)


def _named(models: tuple[Any, ...]) -> dict[str, Any]:
    given = (
        models[0] if len(models) == 1 and isinstance(models[0], Mapping | list | tuple) else models
    )
    if not given:
        raise RStyleError("coefplot() needs a fit, marginal effects or a tidy frame.")
    if isinstance(given, Mapping):
        return {str(name): model for name, model in given.items()}
    return {f"({k})": model for k, model in enumerate(given, 1)}


def _intervals(model: Any, level: float | None, vcov: Any, intercept: bool) -> pd.DataFrame:
    """The estimates and their ends, by term."""
    if isinstance(model, Fit):
        is_shown = model.is_slope | (intercept or not model.is_slope.any())
        shown = np.flatnonzero(is_shown & ~np.isnan(model.estimates)).tolist()
        level = (level or 0.95) if isinstance(model, HasCovariance) else None
        columns, _ = coefficient_columns("coefplot", model, level, vcov, shown)
        return (
            pd.DataFrame(columns, list(model.parameter_names)).reindex(columns=_COLUMNS).iloc[shown]
        )
    if vcov is not None:
        raise RStyleError("vcov= is for fits. Give it where the other estimates are made.")
    if isinstance(model, Effects):
        return model.tidy(conf_level=level).set_axis(model.labels()).reindex(columns=_COLUMNS)
    if not isinstance(model, pd.DataFrame):
        if not hasattr(model, "tidy"):
            raise RStyleError(
                f"coefplot() takes fits, effects and frames, not a {type_name(model)}."
            )
        model, level = model.tidy(conf_int=True, conf_level=level or 0.95), None
    table = model.rename(columns=lambda name: str(name).replace(".", "_"))
    if not {"term", "estimate"} <= set(table) or table["term"].duplicated().any():
        raise RStyleError("A tidy frame needs the columns term and estimate, and each term once.")
    if level is not None or "conf_low" not in table:
        if "std_error" in table:
            table = table.assign(**wald_bounds(dict(table.items()), level or 0.95, np.inf))
        elif level is not None:
            raise RStyleError("conf_level= needs a column std_error in a tidy frame.")
    table = table.set_axis(table["term"].astype(str)).reindex(columns=_COLUMNS)
    return table if intercept else table.drop(index="(Intercept)", errors="ignore")


def _matches(argument: str, patterns: Any, term: str) -> bool:
    """A part of the term matches it as it is typed too, whatever symbols it has."""
    given = [] if patterns is None else np.ravel(np.array(patterns, dtype=object)).tolist()
    try:
        return any(pattern in term or re.search(pattern, term) for pattern in given)
    except (re.error, TypeError) as error:
        raise RStyleError(f"{argument}= must be regular expressions: {error}.") from None
