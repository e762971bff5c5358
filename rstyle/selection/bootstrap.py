"""The nonparametric bootstrap."""

import inspect
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import choice, explain_mismatch, public, whole_number
from rstyle.core.arrays import Floats, Ints, pieces_of
from rstyle.core.caller import Caller
from rstyle.core.errors import RStyleError, listing, type_name
from rstyle.core.progress import progress
from rstyle.design.dataset import Dataset
from rstyle.fit.spelling import r_name, spelling
from rstyle.labelled import matrix, numbered, vector
from rstyle.labelled.matching import unshuffled
from rstyle.labelled.unnamed import unnamed
from rstyle.numerics.random.sampling import sample_positions
from rstyle.rlang.levels import as_factor
from rstyle.rlang.syntax.tree import Apply, Argument, Keyword
from rstyle.rlang.tables import as_pandas
from rstyle.selection.results import Bootstrap, WrittenCall

MAX_DRAWS = 1_000_000_000
_DRAWS_AT_ONCE = 1_000_000
_DRAWS_IN_CACHE = 50_000
_NOT_OFFERED = ("L", "m", "weights", "ran_gen", "mle", "simple", "parallel", "ncpus", "cl")


@public
def boot(
    data: Any,
    statistic: Callable[..., Any],
    R: int,
    sim: str = "ordinary",
    stype: str = "i",
    strata: Any = None,
    **arguments: Any,
) -> Bootstrap:
    """`R` bootstrap replicates of a statistic, on the resamples that R's `boot` draws.

    statistic: a function of the data and the row labels of a resample, for `data.loc[rows]`, that
        returns one number or several. An array has positions from 0 for labels, and Polars or
        Arrow data reaches it as pandas', labelled 1..n.
    sim: only "ordinary" is offered.
    stype: "f" gives the statistic each row's count in place of labels, and "w" its weight.
    strata: a column's name, or a value for each row. Each stratum keeps its size.
    Other named arguments go to the statistic.

    >>> def slope(d, rows):
    ...     return coef(lm("dist ~ speed", d.loc[rows]))["speed"]
    >>> set_seed(1)
    >>> result = boot(data("cars"), slope, R=20)
    >>> round(result.t0, 4), round(sd(result.t[1]), 4)
    (3.9324, 0.4343)
    """
    if unoffered := [name for name in arguments if name in _NOT_OFFERED]:
        raise RStyleError(f"boot() does not offer R's argument {listing(unoffered)}.")
    if not callable(statistic):
        raise RStyleError("statistic= must be a function of the data and the rows of a resample.")
    if inspect.isfunction(statistic):
        explain_mismatch("statistic", statistic, (data, None), arguments)
    choice("sim", sim, ["ordinary"])
    kind, count = choice("stype", stype, ("i", "f", "w")), whole_number("R", R, 1)
    shown = {"stype": None if kind == "i" else kind, "strata": strata, **arguments}
    given = data
    data = np.asarray(data) if isinstance(data, list | tuple | range) else as_pandas(data)
    call = written_call("boot", data=given, statistic=statistic, R=R, **shown)
    labels = _labels_of(data, by_label=kind == "i")
    groups = _strata(data, strata)
    sizes = np.bincount(groups)[groups]

    def apply(rows: Ints) -> Any:
        if kind == "i":
            return statistic(data, rows if labels is None else labels.take(rows), **arguments)
        counts = np.bincount(rows, minlength=len(rows))
        return statistic(data, counts if kind == "f" else counts / sizes, **arguments)

    resamples = _draw(groups, count)
    try:
        first = apply(np.arange(len(data)))
    except IndexError as error:
        if labels is not None and kind == "i":
            error.add_note("The statistic gets row labels, not positions: write data.loc[rows].")
        raise
    original = _as_numbers(first)
    names = first.index if isinstance(first, pd.Series) else numbered(len(original))
    replicates = np.empty((count, len(original)))
    for r, rows in enumerate(progress(_each(resamples), "boot", count)):
        replicates[r] = _like(apply(rows), first, len(original))
    t0 = vector(original, names) if isinstance(first, pd.Series) else unnamed(original.tolist())
    return Bootstrap(
        float(original[0]) if isinstance(first, Real) else t0,
        matrix(replicates, numbered(count), names),
        count,
        call,
        resamples,
        groups,
    )


def written_call(function: str, /, **arguments: Any) -> WrittenCall:
    """A call as R would print it, without the arguments that are None."""
    caller, shown = Caller(), []
    for name, value in arguments.items():
        if getattr(value, "__name__", "") == "<lambda>" and caller.name_of(value) is None:
            shown.append(Argument(r_name(name), Keyword("<function>")))
        elif value is not None:
            shown.append(Argument(r_name(name), spelling(value, caller)))
    return WrittenCall(Apply(function, tuple(shown)))


def _labels_of(data: Any, by_label: bool) -> pd.Index | None:
    if not isinstance(data, pd.DataFrame | pd.Series | np.ndarray) or not data.ndim:
        raise RStyleError(
            f"boot() resamples a frame, a Series or an array in memory, not a {type_name(data)}."
        )
    if not len(data):
        raise RStyleError("The data is empty, so there is nothing to resample.")
    if isinstance(data, np.ndarray):
        return None
    if by_label and not data.index.is_unique:
        raise RStyleError(
            "boot() names rows by label, but the data's labels repeat. "
            "Call reset_index(drop=True) on the data."
        )
    return data.index


def _strata(data: Any, strata: Any) -> Ints:
    """Each row's stratum, numbered in the order of R's levels."""
    if strata is None:
        return np.zeros(len(data), dtype=np.intp)
    rows = Dataset(data if isinstance(data, pd.DataFrame) else {"data": _any_column(data)})
    if not isinstance(strata, str):
        value = rows.vector("(strata)", strata, as_rows=True)
    elif rows.is_column(strata):
        value = rows.column(strata)
    else:
        raise RStyleError(f"strata= names '{strata}', which is not a column of the data.")
    if len(value) != len(data) or value.missing().any():
        raise RStyleError(f"strata= needs a value, not missing, for each of the {len(data)} rows.")
    return as_factor(value).values


def _any_column(data: Any) -> Any:
    return data if isinstance(data, pd.Series) else np.arange(len(data))


def _draw(groups: Ints, count: int) -> Ints:
    """A row for each resample. As in R, the draws fill one column after another."""
    n = len(groups)
    if n * count > MAX_DRAWS:
        raise RStyleError(
            f"{count:,} resamples of {n:,} rows are past the limit of {MAX_DRAWS:,} draws. "
            "Lower R, or call boot() several times."
        )
    columns = np.empty((n, count), dtype=np.min_scalar_type(n))
    by_group = np.argsort(groups, kind="stable").astype(columns.dtype)
    chunk = max(_DRAWS_AT_ONCE // count, 1)
    for members in np.split(by_group, np.bincount(groups).cumsum()[:-1]):
        for start in range(0, len(members), chunk):
            filled = members[start : start + chunk]
            size = len(filled) * count
            # R spends no random numbers on a stratum of one row.
            draws = sample_positions(len(members), size, True) if len(members) > 1 else [0] * size
            columns[filled] = members.take(draws).reshape(len(filled), count)
    return columns.T


def _each(resamples: Ints) -> Iterator[Ints]:
    """Copies of the rows, made several at a time, since they are stored by column."""
    for some in pieces_of(len(resamples), _DRAWS_IN_CACHE // resamples.shape[1]):
        yield from resamples[some].astype(np.intp, order="C")


def _as_numbers(result: Any) -> Floats:
    try:
        if isinstance(result, pd.Series) and result.dtype == float:  # which NumPy is slow to read
            result = result.to_numpy()
        if result is not None:
            return np.array(result, dtype=float).ravel(order="F")
    except (TypeError, ValueError):
        pass
    raise RStyleError(f"The statistic must return numbers, not a {type(result).__name__}.")


def _like(result: Any, first: Any, size: int) -> Floats | float:
    """A replicate, with its values in the places that they have in the original."""
    if size == 1 and isinstance(result, float):
        return result
    if isinstance(first, pd.Series):
        result = unshuffled(first.index, result)
    values = _as_numbers(result)
    if len(values) != size:
        raise RStyleError(
            f"The statistic gave {size} values for the data but {len(values)} for a resample, "
            "which may lack a level of a factor. Pass that factor as strata=, or return a fixed "
            "set of values."
        )
    return values
