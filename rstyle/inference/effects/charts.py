"""A table of effects as a figure: its panels, and the curves in each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.graphics.canvas import Axes, drawn_on, panels
from rstyle.graphics.colours import DISTINCT, GREY, colours
from rstyle.graphics.estimates import draw_estimates, draw_rug, mark_no_effect
from rstyle.graphics.legends import add_legend
from rstyle.graphics.look import FRAME, LINE, Look, finish, read_look
from rstyle.graphics.marks import line_styles
from rstyle.graphics.variables import Variable
from rstyle.inference.effects.columns import free_name
from rstyle.inference.effects.result import Effects
from rstyle.inference.quantities.variables import Variables
from rstyle.printing.numbers import format_number
from rstyle.rlang.conversion import label_of, to_array, to_value
from rstyle.rlang.levels import as_factor, codes_among

Key = tuple[Any, ...]
Styles = dict[Key, dict[str, Any]]  # of each curve

_MOST_PANELS = 36


def is_measured(variables: Variables, name: str) -> bool:
    """Whether a variable lies along an axis, and is not a few categories."""
    levels, value = variables.as_levels(name), variables.present(name)
    return len(np.unique(value.values)) > (2 if levels is None else len(levels.levels))


class Chart:
    """The first of `names` goes across. The next, or else a category of the response, gives the
    colours. The rest, and each effect, have panels."""

    def __init__(
        self,
        table: Effects,
        names: list[str],
        ylab: str | None = None,
        null: float | None = 0,
        points: float = 0,
        rug: bool = False,
    ) -> None:
        self.fit, self.names = table.fit, names
        self.ylab = ylab and self._label(ylab)
        self.null, self.points, self.rug = null, points, rug
        self.variables, own = Variables(self.fit), table.about.own_keys
        if (points or rug) and not set(names) <= set(self.variables.names):
            raise RStyleError("points= and rug= show variables of the model, and by= has another.")
        self.titles = {free_name(name, own): self._label(name) for name in names[1:]}
        if "group" in own:
            self.titles["group"] = self._label(self.fit.layout.terms.column_name(0))
        self.colour, self.facets = list(self.titles)[:1], list(self.titles)[1:]
        self.effects = [key for key in ("term", "contrast") if key in own]

        self.x = free_name(names[0], own)
        rows = pd.DataFrame(table).dropna(subset=[self.x, *self.titles])
        self.is_curve = rows[self.x].dtype.kind in "fiumM" and rows[self.x].nunique() > 1
        if names[0] in self.variables.names:
            self.is_curve &= is_measured(self.variables, names[0])
        value = to_value(rows[self.x])
        self.across = Variable(names[0], value if self.is_curve else as_factor(value))
        self.rows = rows.assign(**{self.x: self.across.positions})

    def _label(self, name: str) -> str:
        return self.fit.call.data.variable_labels.get(name) or name

    def drawn(self, verb: str, ax: Any, graphics: Mapping[str, Any]) -> Any:
        parts = _split(self.rows, [*self.effects, *self.facets])
        curves = list(_split(self.rows, self.colour))
        looks = [self._look(verb, key, graphics) for key in parts]
        if len(parts) > _MOST_PANELS or len(curves) > max(
            len(DISTINCT), len(colours(looks[0].col))
        ):
            raise RStyleError(
                f"This would draw {len(parts)} panels of {len(curves)} curves. Give the later "
                "variables fewer values."
            )
        styles = dict(zip(curves, line_styles(looks[0], len(curves)), strict=True))
        axes = list(panels(len(parts), ax))
        handles: dict[Key, Any] = {}
        for rows, panel in zip(parts.values(), axes, strict=True):
            handles |= self._draw(panel, rows, styles)
        if self.colour:
            labels, title = [_text(key[0]) for key in handles], self.titles[self.colour[0]]
            outside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
            last = max(axes, key=lambda panel: panel.get_position().x1)
            add_legend(last, list(handles.values()), labels, title, **outside)
        if not self.effects or self.rows["term"].nunique() == 1:  # these share their units
            ends = [end for panel in axes for end in panel.get_ylim()]
            for panel in axes:
                panel.set_ylim(min(ends), max(ends))
        return drawn_on(map(finish, axes, looks), ax)

    def _look(self, verb: str, key: Key, graphics: Mapping[str, Any]) -> Look:
        ylab, facets = self.ylab, zip(self.facets, key[len(self.effects) :], strict=True)
        if self.effects:
            term = self._label(key[0])
            ylab = f"Slope of {term}" if key[1] == "dY/dX" else f"{term}: {key[1]}"
        main = ", ".join(f"{self.titles[name]} = {_text(value)}" for name, value in facets) or None
        titles = {"main": main, "xlab": self._label(self.names[0]), "ylab": ylab}
        return read_look(verb, graphics, FRAME + LINE, col=DISTINCT, lwd=1.6, **titles)

    def _draw(self, ax: Axes, rows: pd.DataFrame, styles: Styles) -> dict[Key, Any]:
        handles, apart = {}, not self.is_curve
        for key, curve in _split(rows, self.colour).items():
            shift = 0.6 * ((list(styles).index(key) + 0.5) / len(styles) - 0.5)
            at = curve[self.x].to_numpy() + shift * apart
            bounds = [curve[["conf_low", "conf_high"]].to_numpy()] if "conf_low" in curve else []
            handles[key] = draw_estimates(ax, at, curve["estimate"], bounds, styles[key], apart)
        if self.points or self.rug:
            self._draw_data(ax, styles)
        if self.null is not None:
            mark_no_effect(ax, self.null)
        if apart:
            ax.set_xlim(0.5, self.rows[self.x].max() + 0.5)
        self.across.mark_axis(ax, "x")
        return handles

    def _draw_data(self, ax: Axes, styles: Styles) -> None:
        value = self.variables.observed(self.names[0])
        if (factor := self.across.factor) is not None:
            value = factor.holding(codes_among(value, factor.levels, strict=False))
        at = Variable(self.names[0], value).positions
        if self.rug and self.is_curve:
            draw_rug(ax, at, self.rows[self.x].min(), self.rows[self.x].max())
        if self.points:
            frame, curve = self.fit.frame.in_memory("points="), np.zeros(1, np.intp)
            if self.colour:  # a row that belongs to no curve is grey
                own = to_array(self.variables.observed(self.names[1]))
                curve = pd.Index([key[0] for key in styles]).get_indexer(own)
            paints = np.array([*(style["color"] for style in styles.values()), colours(GREY)[0]])
            y = frame.collect(self.fit.observed)[frame.counted]
            ax.scatter(at, y, 14, color=paints[curve], alpha=self.points, linewidths=0, zorder=0.5)


def _split(rows: pd.DataFrame, keys: list[str]) -> dict[Key, pd.DataFrame]:
    """In the order in which they first appear."""
    return dict(iter(rows.groupby(keys, sort=False, observed=True))) if keys else {(): rows}


def _text(value: Any) -> str:
    return format_number(value, 3) if isinstance(value, float) else label_of(value)
