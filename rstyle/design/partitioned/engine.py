"""Runs a function on each partition of a Dask frame, on whichever scheduler is active."""

import functools
import io
import operator
import pickle
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from rstyle.core.errors import RStyleError
from rstyle.core.settings import current, options
from rstyle.core.threads import serial_blas
from rstyle.design.dataset import Dataset
from rstyle.design.source import DataSource

T = TypeVar("T")

_BRANCHES = 8


def is_partitioned(given: Any) -> bool:
    """Whether this is a Dask frame, series or scalar. Asking does not load Dask."""
    return hasattr(type(given), "map_partitions")


@dataclass(frozen=True, eq=False)
class Partitions:
    table: Any

    @staticmethod
    def of(table: Any) -> "Partitions":
        """Of the frame as it is now, whatever is assigned to it later."""
        return Partitions(_selectable(table.copy()))

    @property
    def empty(self) -> pd.DataFrame:
        """No rows, with the types that Dask expects of the columns."""
        from dask.dataframe.dispatch import make_meta

        return make_meta(self.table)

    def select(self, columns: Iterable[Any]) -> "Partitions":
        """Only these columns, so that no others are read."""
        return Partitions(self.table[list(columns)])

    def with_column(self, name: str, series: Any) -> "Partitions":
        """The series must have a value for each row's label."""
        from dask.dataframe.dask_expr._expr import are_co_aligned

        table, series = self.table, _selectable(series)
        try:
            # Otherwise Dask would shuffle both, and pair rows that share a label at random.
            is_sorted = table.known_divisions and series.known_divisions
            if not (is_sorted or are_co_aligned(table.expr, series.expr)):
                raise ValueError("it comes from another Dask frame")
            found = table[list(table.columns[:1])].assign(**{name: series.isna()})
            if Partitions(found).reduce(lambda part: part[name].hasnans, operator.or_):
                raise ValueError("it lacks some of their labels")
            return Partitions(table.assign(**{name: series}))
        except (TypeError, ValueError) as error:
            raise RStyleError(
                f"{name.strip('()')} can't be matched to the rows: {error}. Make it a column of "
                "the data or, if it is a setting such as knots, call .compute() on it."
            ) from None

    @functools.cached_property
    def _pieces(self) -> list[Any]:
        return self.table.to_delayed()

    def __getstate__(self) -> dict[str, Any]:
        return {"table": self.table}

    def reduce(self, of_table: Callable[[pd.DataFrame], T], merge: Callable[[T, T], T]) -> T:
        """Merge in a tree of fixed shape, so the result does not depend on who computes what."""
        import dask

        run, merged = (
            dask.delayed(_Job(function), name=f"{name}-{uuid.uuid4().hex}", traverse=False)
            for name, function in (("rows", of_table), ("merge", functools.partial(_fold, merge)))
        )
        level = [dask.delayed(_run)(run, piece) for piece in self._pieces]
        while len(level) > 1:
            branches = (level[i : i + _BRANCHES] for i in range(0, len(level), _BRANCHES))
            level = [dask.delayed(_run)(merged, *branch) for branch in branches]
        # For the whole pass, since the tasks that make the partitions run beside ours.
        with serial_blas():
            return level[0].compute()

    def map(self, of_table: Callable[[pd.DataFrame], Any]) -> Any:
        """A lazy series or frame, partitioned as this one is."""
        job = _Job(functools.partial(_plain, of_table))
        return self.table.map_partitions(job, meta=job(self.empty), enforce_metadata=False)


def _selectable(table: Any) -> Any:
    """Dask's optimiser crashes on selecting columns after `categorize`, so each such step gives
    way to the `astype` that does the same."""
    from dask.dataframe.dask_expr import new_collection
    from dask.dataframe.dask_expr._categorical import Categorize

    while (step := next(table.expr.find_operations(Categorize), None)) is not None:
        twin = new_collection(step.frame)
        kinds = new_collection(step).dtypes
        twin = twin.astype({name: kinds[name] for name in step.operand("categories")})
        table = new_collection(table.expr.substitute(step, twin.expr))
    return table


def _run(job: "_Job", *arguments: Any) -> Any:
    return job(*arguments)


def _fold(merge: Callable[[T, T], T], *results: T) -> T:
    return functools.reduce(merge, results)


def _plain(of_table: Callable[[pd.DataFrame], Any], table: pd.DataFrame) -> Any:
    result = of_table(table)
    return pd.Series(result) if result.ndim == 1 else pd.DataFrame(result)


class _Job:
    """A function that travels to another process without the data and its graph."""

    def __init__(self, function: Callable[..., Any] | bytes) -> None:
        self._function, self._token = function, uuid.uuid4().hex

    def __dask_tokenize__(self) -> str:
        return self._token

    def __getstate__(self) -> dict[str, Any]:
        function = self._function
        return {
            "_function": _packed(function) if callable(function) else function,
            "_token": self._token,
        }

    def __call__(self, *arguments: Any) -> Any:
        function = self._function if callable(self._function) else _unpacked(self._function)
        # Only the driver can judge what is not finite, and the partitions fill the cores.
        with np.errstate(all="ignore"), serial_blas():
            return function(*arguments)


def _packed(function: Callable[..., Any]) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, item: Any) -> Any:
            if isinstance(item, DataSource | Partitions) or is_partitioned(item):
                return Dataset, ()  # a closure may hold a fit, but works from its block
            return super().reducer_override(item)

    file = io.BytesIO()
    Pickler(file).dump((function, current().scipen, current().max_dense_mb))
    return file.getvalue()


def _unpacked(packed: bytes) -> Callable[..., Any]:
    function, scipen, max_dense_mb = pickle.loads(packed)
    options(scipen=scipen, max_dense_mb=max_dense_mb)  # scipen spells the levels of numbers
    return function
