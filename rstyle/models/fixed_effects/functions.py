"""The functions of fixest's formulas: `i` for indicators, and `l`, `f` and `d` along a panel."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rstyle.core.arrays import Floats, Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.core.room import require_dense_room
from rstyle.design.panel import Panel, Step
from rstyle.design.source import FitterFunction
from rstyle.rlang.arguments import numbers, scalar
from rstyle.rlang.digits import respelt
from rstyle.rlang.levels import as_coded, as_factor, codes_among
from rstyle.rlang.library.registry import Builtin, Named, RowWise, require_one_length
from rstyle.rlang.syntax.deparse import deparse
from rstyle.rlang.syntax.tree import Apply, Argument, Name, Node, String
from rstyle.rlang.values import Coded, Columns, Factor, Logical, Numeric, Value

_MOST_LAGS = 1000


@dataclass(frozen=True, eq=False)
class Spelt(Columns):
    """Columns whose names stand alone, without the variable's label before them."""


@dataclass(frozen=True, eq=False)
class Indicators(Spelt):
    levels: tuple[str, ...] = ()  # of the first variable, for each column
    references: tuple[str, ...] = ()
    order: tuple[str, ...] = ()  # all its levels
    label: str = ""
    is_complete: bool = False  # whether the columns sum to 1, so that a constant displaces one
    occurs: tuple[bool, ...] = ()  # whether each column is other than 0 in some row of the data


@dataclass(frozen=True)
class PanelId:
    unit: Node
    time: Node
    step: Step
    allows_repeats: bool


def fixest_functions(panel: PanelId | None) -> dict[str, FitterFunction]:
    """Without a panel, `l`, `f` and `d` are left to the caller."""
    found = {"i": FitterFunction(_call_indicators, _with_labels)}
    if panel is not None:
        for name in "lfd":
            found[name] = FitterFunction(partial(_call_lag, name, panel), partial(_along, panel))
    return found


def _written(arguments: Sequence[Argument], name: str, position: int) -> Node | None:
    unnamed = [node for key, node in arguments if key is None]
    return dict(arguments).get(name) or (unnamed[position] if position < len(unnamed) else None)


def _with_labels(arguments: Sequence[Argument]) -> list[Argument]:
    """The texts of the two variables go first. The second is a factor if written as `i.name`."""
    first, second = _written(arguments, "factor_var", 0), _written(arguments, "var", 1)
    if isinstance(second, Name) and second.name.startswith("i."):
        marked, second = second, Name(second.name.removeprefix("i."))
        factor = Apply("base::factor", (Argument(None, second),))
        arguments = [Argument(key, factor if node is marked else node) for key, node in arguments]
    texts = (String(deparse(node) if node else "") for node in (first, second))
    return [*(Argument(None, text) for text in texts), *arguments]


def _call_indicators(named: Named) -> Value | RowWise:
    labels = [value.levels[0] for _, value in named[:2] if isinstance(value, Coded)]
    return Builtin(partial(_indicators, labels))(named[2:])


def _indicators(
    labels: list[str],
    factor_var: Value,
    var: Value | None = None,
    ref: Value | None = None,
    keep: Value | None = None,
    *,
    ref2: Value | None = None,
    keep2: Value | None = None,
) -> RowWise:
    operands = [factor_var] if var is None else [factor_var, var]
    require_one_length(operands)
    first = _used(factor_var)
    kept, references = _chosen(first, ref, keep, "")
    second = _used(var) if isinstance(var, Coded) else None
    if second is None:
        if ref2 is not None or keep2 is not None:
            raise RStyleError("ref2 and keep2 need a second factor. For numbers, write i.name.")
        cells, suffixes = kept, [f":{labels[1]}" if var is not None else ""]
    else:
        suffixes = [f":{labels[1]}::{level}" for level in second.levels]
        cells = np.add.outer(kept * len(suffixes), _chosen(second, ref2, keep2, "2")[0]).ravel()
        known = ~(first.missing() | second.missing())
        cells = cells[np.isin(cells, (first.values * len(suffixes) + second.values)[known])]
    if not len(cells):
        raise RStyleError("no level is left. Name fewer in ref, or more in keep.")
    levels = tuple(first.levels[cell // len(suffixes)] for cell in cells)
    names = (
        f"{labels[0]}::{a}{suffixes[c % len(suffixes)]}" for a, c in zip(levels, cells, strict=True)
    )
    is_complete = var is None and len(kept) == len(first.levels)
    like = Indicators(
        np.empty(0), tuple(names), levels, references, first.levels, labels[0], is_complete
    )
    transform = partial(_spread_out, like, cells, second.levels if second else None)
    value = transform(*operands)
    occurs = tuple((np.abs(column) > 0).any() for column in value.values.T)
    return RowWise(transform, operands, replace(value, occurs=occurs))


def _used(value: Value) -> Factor:
    return as_factor(replace(value, contrasts=None) if isinstance(value, Factor) else value)


def _chosen(
    factor: Factor, ref: Value | None, keep: Value | None, suffix: str
) -> tuple[Ints, tuple[str, ...]]:
    """The positions of the levels that get a column, and the references."""

    def levels_in(given: Value, name: str) -> tuple[str, ...]:
        coded = respelt(as_coded(given), factor.levels)
        wanted = tuple(coded.levels[code] for code in coded.values if code >= 0)
        if absent := [level for level in wanted if level not in factor.levels]:
            raise RStyleError(
                f"{name}{suffix} has {listing(absent)}, which is not among the values "
                f"{listing(factor.levels)}."
            )
        return wanted

    if isinstance(ref, Logical) and not {"TRUE", "FALSE"} & set(factor.levels):
        references = factor.levels[: int(scalar(ref, "ref"))]
    else:
        references = () if ref is None else levels_in(ref, "ref")
    kept = set(factor.levels if keep is None else levels_in(keep, "keep")).difference(references)
    return np.flatnonzero([level in kept for level in factor.levels]), references


def _spread_out(
    like: Indicators, cells: Ints, inner: tuple[str, ...] | None, first: Value, *second: Value
) -> Indicators:
    codes = codes_among(first, like.order, strict=True)
    missing = codes < 0
    values: Floats = np.ones(1)
    for var in second:
        missing = missing | var.missing()
        if inner is None:
            values = numbers(var)
        else:
            codes = codes * len(inner) + codes_among(var, inner, strict=True)
    require_dense_room(len(codes), len(cells), "Keep fewer levels, or absorb them after a bar.")
    columns = np.empty((len(cells), len(codes)))
    for column, cell in zip(columns, cells, strict=True):
        np.multiply(codes == cell, values, out=column)
    columns[:, missing] = np.nan
    return like.holding(columns.T)


def _along(panel: PanelId, arguments: Sequence[Argument]) -> list[Argument]:
    """The unit, the time and the variable's text go first, so that new rows are lagged alike."""
    x = _written(arguments, "x", 0)
    leading = panel.unit, panel.time, String(deparse(x) if x else "")
    return [*(Argument(None, node) for node in leading), *arguments]


def _call_lag(name: str, panel: PanelId, named: Named) -> Value | RowWise:
    unit, time, text = (value for _, value in named[:3])
    assert unit is not None
    assert time is not None
    assert isinstance(text, Coded)

    def lagged(x: Value, k: Value | None = None, fill: Value | None = None) -> RowWise:
        lags = np.ones(1) if k is None else numbers(k)
        if not 0 < len(lags) <= _MOST_LAGS or (lags % 1 != 0).any():
            raise RStyleError(f"k must be from 1 to {_MOST_LAGS:,} whole numbers of periods.")
        if len(x) != len(unit):
            raise RStyleError("its variable needs a value for each row of the panel.")
        filler = None if fill is None or fill.missing().all() else scalar(fill, "fill")
        steps = {f"{name}({text.levels[0]}, {lag:.0f})": int(lag) for lag in lags}
        return RowWise(partial(_shifted, name, panel, steps, filler), [x, unit, time])

    return Builtin(lagged)(named[3:])


def _shifted(
    name: str, of: PanelId, lags: dict[str, int], fill: float | None, x: Value, *index: Value
) -> Value:
    panel = Panel.of(index[0], index[1], of.step)
    if not of.allows_repeats:
        panel.require_unique("A lag")
    sources = [panel.earlier(-lag if name == "f" else lag) for lag in lags.values()]
    if len(lags) == 1 and name != "d" and fill is None:
        return x.pick(sources[0])
    values = numbers(x)
    columns = np.append(values, np.nan if fill is None else fill)[np.array(sources)]
    if name == "d":
        columns = values - columns
    return Numeric(columns[0]) if len(lags) == 1 else Spelt(columns.T, tuple(lags))
