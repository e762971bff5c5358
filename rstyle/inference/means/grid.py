"""`EmmGrid`: labelled estimates, whether predictions, marginal means, trends or contrasts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from rstyle.core.arguments import checked, choice
from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError
from rstyle.core.frozen import Frozen
from rstyle.core.verbs import verb_method
from rstyle.inference.means.cells import Cells
from rstyle.inference.means.combinations import Combinations
from rstyle.inference.means.contrasts import contrasted, interaction_contrasts
from rstyle.inference.means.families import ARGUMENTS
from rstyle.inference.means.options import Options, taken
from rstyle.inference.means.plots import plot_intervals
from rstyle.inference.means.printout import MeansTable
from rstyle.inference.means.scales import Scale
from rstyle.inference.means.summary import Inferences
from rstyle.labelled import frame, matrix, numbered
from rstyle.labelled.classes import Printed
from rstyle.labelled.tidy import plain, wanted_level
from rstyle.labelled.unlabelled import unlabelled
from rstyle.printing.vectors import named_list


class EmmGrid(Frozen, Printed):
    values: Combinations
    cells: Cells
    options: Options
    heading: str
    scale: Scale | None
    df_method: str | None = None
    averaged: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    terms: tuple[frozenset[str], ...] = ()  # the variables of each term of the model
    nests: Mapping[str, Sequence[str]] = field(default_factory=dict)

    # Of contrasts: the grid that was compared, and the coefficients and rows of each of its groups.
    parent: "EmmGrid | None" = None
    blocks: Sequence[tuple[Floats, Ints]] = ()
    pair_sets: Ints | None = None  # each row's set of all pairs, and the size of that set

    def take(self, rows: Ints) -> Self:
        sets = None if self.pair_sets is None else self.pair_sets[rows]
        return replace(
            self, values=self.values.take(rows), cells=self.cells.take(rows), pair_sets=sets
        )

    def is_all_pairs(self, rows: Ints) -> bool:
        """Whether these rows are every pair of one set of means, as Tukey's method assumes."""
        sets = self.pair_sets
        return sets is not None and bool((sets[rows] == [sets[rows[0], 0], len(rows)]).all())

    def changed(self, verb: str, /, *args: Any, **options: Any) -> Self:
        if not args and not options:
            return self
        return replace(
            self, options=checked(verb, self.options.changed)(self.cells, *args, **options)
        )

    def lines(self) -> list[str]:
        return Inferences.of(self).lines()

    def __dir__(self) -> list[str]:
        return [name for name in dir(type(self)) if hasattr(getattr(type(self), name), "is_verb")]

    @verb_method
    def update(self, **options: Any) -> Self:
        return self.changed("update", **options)

    @verb_method
    def summary(self, *args: Any, **options: Any) -> MeansTable:
        return Inferences.of(self.changed("summary", *args, **options)).table()

    @verb_method
    def confint(self, *, level: float | None = None, **options: Any) -> MeansTable:
        options = {"infer": (True, False), "level": level} | options
        return Inferences.of(self.changed("confint", **options)).table()

    @verb_method
    def test(self, null: Any = None, joint: bool = False, **options: Any) -> MeansTable:
        options = {"infer": (False, True), "null": null} | options
        found = Inferences.of(self.changed("test", **options))
        return found.joint_tests() if joint else found.table()

    @verb_method
    def tidy(
        self, conf_int: bool = False, conf_level: float = 0.95, **options: Any
    ) -> pd.DataFrame:
        grid = self.changed("tidy", **{"level": wanted_level(conf_int, conf_level)} | options)
        return plain(Inferences.of(grid).tidy_columns(conf_int))

    def _whole(self, type: str | None = None) -> Inferences:
        """With the rows in the grid's own order."""
        return Inferences.of(self.changed("predict", by=None, type=type))

    @verb_method
    def predict(self, type: str | None = None) -> Any:
        whole = self._whole(type)
        return unlabelled(whole.estimates[whole.heading].copy())

    @verb_method
    def vcov(self) -> pd.DataFrame:
        labels = self.cells.labels(self.cells.columns)
        return matrix(self.values.matrix(), labels, labels)

    @verb_method
    def coef(self) -> pd.DataFrame:
        if self.parent is None:
            raise RStyleError(
                "coef() gives the coefficients of contrasts. For means, use predict()."
            )
        columns, size = self.parent._whole().labels(), len(self.parent.cells)
        each = [np.bincount(rows, own, size) for weights, rows in self.blocks for own in weights]
        return frame(columns | {f"c.{k}": own for k, own in enumerate(each, 1)}, numbered(size))

    @verb_method
    def regrid(self, transform: str = "response") -> Self:
        transform = choice("transform", transform, ("response", "mu", "unlink", "none"))
        scale = Inferences.of(
            self.changed("regrid", type="link" if transform == "none" else transform)
        ).back_scale
        if scale is None:
            return self
        left = None if scale.inner or self.scale is None else self.scale.inner
        heading = (scale.inner or scale).heading
        values, cells = self.values.through(scale.back), self.cells.as_ratios()
        # Equal means are a ratio of 1.
        null = scale.back(np.ravel(self.options.null))[0] if self.parent else 0.0
        options = replace(self.options, null=null)
        return replace(
            self, values=values, cells=cells, options=options, scale=left, heading=heading
        )

    @verb_method
    def contrast(
        self,
        method: Any = "eff",
        interaction: Any = False,
        by: Any = ...,
        *,
        name: str = "contrast",
        simple: Any = None,
        ratios: bool = True,
        **options: Any,
    ) -> Any:
        if isinstance(simple, str) and simple == "each" and simple not in self.cells.columns:
            simple = list(self.cells.columns)
            one = {
                n: self.contrast(method, interaction, name=name, simple=n, ratios=ratios, **options)
                for n in simple
            }
            return EmmList({f"simple contrasts for {n}": each for n, each in one.items()})
        if simple is not None:
            by = [each for each in self.cells.columns if each not in self.cells.named(simple)]
        own = taken(options, ARGUMENTS)
        grid = self.changed("contrast", by=by, type=options.pop("type", None))
        if interaction is False:
            result = contrasted(grid, method, grid.options.by, name, ratios, own)
        else:
            methods = method if interaction is True else interaction
            result = interaction_contrasts(grid, methods, grid.options.by, ratios, own)
        return result.changed("contrast", **options)

    @verb_method
    def pairs(self, reverse: bool = False, **options: Any) -> Any:
        return self.contrast("revpairwise" if reverse else "pairwise", **options)

    @verb_method
    def plot(self, *, ax: Any = None, **options: Any) -> Any:
        own = taken(options, ("level", "adjust", "by", "type"))
        return plot_intervals(Inferences.of(self.changed("plot", **own)), ax, options)


def _of_each(verb: str) -> Callable[..., Any]:
    def method(self: "EmmList", *args: Any, **options: Any) -> "EmmList":
        return EmmList({n: getattr(each, verb)(*args, **options) for n, each in self.items()})

    return verb_method(method)


def _of_first(verb: str) -> Callable[..., Any]:
    def method(self: "EmmList", *args: Any, **options: Any) -> Any:
        return getattr(next(iter(self.values())), verb)(*args, **options)

    return verb_method(method)


class EmmList(Printed, Mapping[str, Any]):
    """Several grids, or their summaries, by name."""

    summary, confint, test = _of_each("summary"), _of_each("confint"), _of_each("test")
    contrast, pairs, plot = _of_first("contrast"), _of_first("pairs"), _of_first("plot")

    def __init__(self, parts: dict[str, Any]) -> None:
        self._parts = parts

    def __getitem__(self, name: str) -> Any:
        return self._parts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __dir__(self) -> list[str]:
        return list(self._parts)

    def __getattr__(self, name: str) -> Any:
        parts = vars(self).get("_parts", {})
        return parts[name] if name in parts else self._refuse(name)

    def lines(self) -> list[str]:
        return named_list((name, part.lines()) for name, part in self._parts.items())
