"""`iplot`: the coefficients of an `i()` term along its levels, as in an event study."""

from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import confidence_level, public, whole_number
from rstyle.core.errors import RStyleError
from rstyle.core.verbs import require
from rstyle.graphics.canvas import INK, new_axes
from rstyle.graphics.colours import DISTINCT, GREY
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import AS_TEXT, TITLES, finish, read_look
from rstyle.labelled import frame
from rstyle.models.fixed_effects.fit import AbsorbedFit
from rstyle.models.fixed_effects.functions import Indicators

_MOST_TICKS = 20


@public
def iplot(
    *fits: Any,
    i_select: int = 1,
    vcov: Any = None,
    cluster: Any = None,
    ci_level: float = 0.95,
    pt_join: bool = False,
    zero: bool = True,
    ref_line: Any = "auto",
    only_params: bool = False,
    ax: Any = None,
    **graphics: Any,
) -> Any:
    """Plot an event study: the coefficients of an `i()` term, with the reference at 0.

    fits: one or more from `feols` or `fepois`; or a dict of them, whose keys make a legend.
    i_select: which `i()` term, from 1.
    pt_join: join the estimates by a line.
    ref_line: where to draw a vertical line: by default at a lone reference, and False for none.
    only_params: give the table of what would be drawn.

    >>> fit = feols("inv ~ i(year, value, ref = 1935) | firm + year", data("Grunfeld"))
    >>> ax = iplot(fit, cluster="~firm")
    """
    given = fits[0] if len(fits) == 1 and isinstance(fits[0], list | tuple | dict) else fits
    named = given if isinstance(given, dict) else {f"({k})": f for k, f in enumerate(given, 1)}
    models = [
        require("iplot", fit, AbsorbedFit).with_errors(vcov, cluster) for fit in named.values()
    ]
    if not models:
        raise RStyleError("iplot() needs a fit from feols() or fepois().")
    level = confidence_level(ci_level, "ci_level")
    terms = [_chosen_term(fit, i_select) for fit in models]
    tables = [_estimates(fit, term, level) for fit, term in zip(models, terms, strict=True)]
    if only_params:
        return tables[0] if len(tables) == 1 else tables
    defaults = {"main": f"Effect on {models[0].description()['response']}", "xlab": terms[0].label}
    defaults["ylab"] = f"Estimate and {100 * level:g}% Conf. Int."
    look = read_look("iplot", graphics, (*TITLES, "xlim", "ylim"), **defaults)
    levels = list(dict.fromkeys(level for table in tables for level in table.index))
    places = pd.to_numeric(pd.Series(levels, levels), errors="coerce")
    is_numeric = np.isfinite(places).all()
    places = places if is_numeric else pd.Series(np.arange(1, len(levels) + 1), levels)
    gap = np.diff(np.sort(places)).min() if len(levels) > 1 else 1
    ax = new_axes(ax)
    if zero:
        ax.axhline(0, color=GREY, linewidth=0.9)
    if isinstance(ref_line, str) or ref_line is True:
        references = tables[0].index[tables[0]["is_ref"]]
        ref_line = places[references[0]] if len(references) == 1 and is_numeric else False
    if ref_line is not False and ref_line is not None:
        ax.axvline(ref_line, color=GREY, linewidth=0.9, linestyle="--")
    for k, (name, table) in enumerate(zip(named, tables, strict=True)):
        at = places[table.index] + gap * 0.5 * (k - (len(tables) - 1) / 2) / len(tables)
        colour = DISTINCT[k % len(DISTINCT)] if len(tables) > 1 else INK
        margins = (table["ci_high"] - table["estimate"]).to_numpy()
        style = {"fmt": "o-" if pt_join else "o", "markersize": 4, "capsize": 2, "linewidth": 1}
        ax.errorbar(
            at.to_numpy(),
            table["estimate"].to_numpy(),
            margins,
            color=colour,
            label=str(name),
            **style,
        )
    step = -(-len(levels) // _MOST_TICKS) * (
        1 + (len(levels) * max(map(len, levels)) > 60 and is_numeric)
    )
    ax.set_xticks(places.to_numpy()[::step], levels[::step], **AS_TEXT)
    if len(tables) > 1:
        add_legend(ax, ax.containers[-len(tables) :], list(map(str, named)))
    return finish(ax, look)


def _chosen_term(fit: AbsorbedFit, which: int) -> Indicators:
    values = (fit.frame.variables[v] for v, *others in fit.layout.terms.members if not others)
    terms = [value for value in values if isinstance(value, Indicators)]
    if not terms:
        raise RStyleError("iplot() needs a term made with i(), such as i(year, treated, ref = 0).")
    term = terms[whole_number("i_select", which, 1, len(terms)) - 1]
    if len(set(term.levels)) < len(term.levels):
        raise RStyleError("iplot() can't draw an i() of two factors. Plot what confint() gives.")
    return term


def _estimates(fit: AbsorbedFit, term: Indicators, level: float) -> pd.DataFrame:
    """A row for each level. One that was removed as collinear has none, and is no reference."""
    bounds, names = fit.confint(level=level).to_numpy(), fit.layout.names
    values = np.column_stack([fit.estimates[fit.covariance.kept], bounds])
    by_name = dict(zip((names[j] for j in fit.covariance.kept), values, strict=True))
    columns = dict(zip(term.levels, term.names, strict=True))
    references = {*term.references, *(k for k, name in columns.items() if name not in names)}
    levels = [each for each in term.order if each in references or columns.get(each) in by_name]
    rows = np.array([by_name.get(columns.get(each, ""), np.zeros(3)) for each in levels]).reshape(
        -1, 3
    )
    table = dict(zip(("estimate", "ci_low", "ci_high"), rows.T, strict=True))
    return frame(table | {"is_ref": np.array([each in references for each in levels])}, levels)
