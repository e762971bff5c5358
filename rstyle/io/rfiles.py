"""`read_rds()` and `load()`: R's own files, through the rdata package."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError, on_behalf_of, warn
from rstyle.io import formats
from rstyle.io.rarrays import array_axes, matrix_columns, with_labels
from rstyle.io.rvectors import is_vector, not_data, time_unit, vector_of
from rstyle.io.serialized import Stored, unserialize
from rstyle.io.sources import Source, read_bytes, refusing
from rstyle.labelled import Frame, frame, numbered
from rstyle.printing.names import make_unique

_MOST_TOLD = 10  # of the objects that are left out
_PLAIN_LISTS = {"list", "AsIs", "vctrs_list_of"}


@public
def read_rds(file: Source, convert_factors: bool = True) -> Any:
    """Read the object that R's `saveRDS` wrote, from a path or a URL.

    A data frame keeps its row names, factor levels, contrasts and dates. A vector becomes an array,
    or a Series if it has names, and a list becomes a list or a dict. With `convert_factors`, a
    column of haven's whose values all have labels becomes a factor.

    >>> import rdata, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rdata.write_rds(f"{folder}/d.rds", pd.DataFrame({"x": [1.5, 2]}, index=[7, 9]))
    ...     read_rds(f"{folder}/d.rds")
        x
    7 1.5
    9 2.0
    """
    with refusing("it as R data"):
        return read_object(_opened(file, formats.RDS), "what the file holds", convert_factors)


@public
def load(file: Source, convert_factors: bool = True) -> dict[str, Any]:
    """Read the objects that R's `save` wrote (.RData or .rda), as a dict by name.

    Unlike R's, it assigns no variables: write `d = load(file)["d"]`. What is not data, such as
    a function or a fitted model, is left out with a warning.

    >>> import rdata, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rdata.write_rda(f"{folder}/work.RData", {"x": np.array([1.5, 2])})
    ...     load(f"{folder}/work.RData")
    {'x': array([1.5, 2. ])}
    """
    reader = _Reader(convert_factors)
    with refusing("it as R data"):
        found = dict(reader.readable((name, name, item) for name, item in saved_objects(file)))
    reader.report()
    return found


def saved_objects(file: Source) -> Iterator[tuple[str, Stored]]:
    """The names and the objects of a workspace, none of them read yet."""
    return _opened(file, formats.RDA).pairs()


def read_object(stored: Stored, label: str, convert_factors: bool = True) -> Any:
    """One object. A refusal calls it `label`."""
    reader = _Reader(convert_factors)
    found = on_behalf_of(label, reader.read, stored, "")
    reader.report()
    return found


def _opened(file: Source, kind: formats.Format) -> Stored:
    content = read_bytes(file)
    formats.expect(content, kind)
    stored = unserialize(content)
    if kind is formats.RDA and stored.kind not in ("LIST", "NILVALUE"):
        raise formats.RDS.refusal(kind.name)  # in a form that has no signature
    return stored


class _Reader:
    def __init__(self, convert_factors: bool) -> None:
        self.convert_factors = convert_factors
        self.left_out: list[str] = []

    def report(self) -> None:
        if told := self.left_out[:_MOST_TOLD]:
            more = len(self.left_out) - len(told)
            warn(
                "\n  ".join(
                    ["Left out of what was read:", *told, *[f"and {more} more."] * (more > 0)]
                )
            )

    def readable(self, items: Iterable[tuple[Any, str, Stored]]) -> Iterator[tuple[Any, Any]]:
        """The keys and values of those that can be read. `path` is what R would call each."""
        for key, path, item in items:
            try:
                yield key, self.read(item, path)
            except (RStyleError, ValueError, LookupError) as error:  # pandas refuses some too
                self.left_out.append(f"{path}: {error}")

    def read(self, stored: Stored, path: str) -> Any:
        if stored.kind == "NILVALUE":
            return None
        if "data.frame" in stored.get("class") and stored.kind == "VEC":
            return self.data_frame(stored, path)
        if is_vector(stored):
            return with_labels(vector_of(stored, self.convert_factors), stored)
        if stored.kind != "VEC" or (_is_object(stored) and _holds_code(stored)):
            raise not_data(stored)
        return self.list_of(stored, path)

    def list_of(self, stored: Stored, path: str) -> list[Any] | dict[str | int, Any]:
        """An element without a name goes by its position, counted from 1."""
        names = stored.get("names") or [None] * len(stored.values)
        if len(ways := stored.get("dimnames")) == 1:  # as tapply() and by() name their lists
            names = ways[0].values.tolist() or names
        unique = iter(make_unique(filter(None, names)))
        keys = [next(unique) if name else position for position, name in enumerate(names, 1)]
        items = zip(keys, (f"{path}[[{key!r}]]" for key in keys), stored.values, strict=True)
        found = dict(self.readable(items))
        return found if any(names) else [found.get(key) for key in keys]

    def data_frame(self, stored: Stored, path: str) -> Frame:
        index, names = _row_names(stored), stored.get("names")
        columns: dict[str, Any] = {}
        units: dict[str, str | None] = {}
        # The package foreign keeps the variables' labels on the frame, and haven on each column.
        described = stored.get("variable.labels") or stored.get("var.labels")
        labels = dict(zip(names, described, strict=True)) if len(described) == len(names) else {}
        for name, column in zip(names, stored.values, strict=True):
            own = on_behalf_of(f"the column {name}", self.columns, column, name, f"{path}${name}")
            if columns.keys() & own:
                raise RStyleError(
                    f"it has repeated column names, such as '{min(columns.keys() & own)}'. In R, "
                    "write names(d) <- make.unique(names(d)), and save it again."
                )
            columns |= own
            units |= dict.fromkeys(own, time_unit(column))
            if len(label := column.get("label")) == 1 and name in own:
                labels[name] = label[0]
        table = frame(columns, index)
        for key, by_column in (("variable_labels", labels), ("time_units", units)):
            if kept := {name: text for name, text in by_column.items() if text}:
                table.attrs[key] = kept
        return table

    def columns(self, stored: Stored, name: str, path: str) -> dict[str, Any]:
        """A matrix, such as scale() gives, or an inner frame is spread over several columns."""
        if "data.frame" in stored.get("class"):
            inner = self.data_frame(stored, path)
            return {f"{name}.{suffix}": part.array for suffix, part in inner.items()}
        if not is_vector(stored):
            if stored.kind != "VEC" or _is_object(stored):
                raise not_data(stored)
            cells = (self.read(cell, path) for cell in stored.values)
            return {name: np.fromiter(cells, object, len(stored.values))}
        values, shape = vector_of(stored, self.convert_factors), stored.get("dim")
        if len(shape) > 2:
            raise RStyleError(
                f"it is an array of {len(shape)} dimensions, which no frame can hold."
            )
        if shape[1:] in ([], [1]):
            return {name: values}
        suffixes = make_unique(map(str, array_axes(stored, shape)[1]))
        return dict(
            zip(
                (f"{name}.{suffix}" for suffix in suffixes),
                matrix_columns(values, shape),
                strict=True,
            )
        )


def _is_object(stored: Stored) -> bool:
    classes = stored.get("class")
    return bool(classes) and _PLAIN_LISTS.isdisjoint(classes)


def _holds_code(stored: Stored) -> bool:
    """Whether a list has a call or a function in it, as a fitted model has."""
    if stored.kind == "VEC":
        return any(map(_holds_code, stored.values))
    return not is_vector(stored) and stored.kind != "NILVALUE"


def _row_names(stored: Stored) -> pd.Index:
    rows = stored.get("row.names")
    if len(rows) == 2 and rows[0] is None:  # R stores 1..n as the pair (NA, n), or (NA, -n)
        return numbered(abs(rows[1]))
    counted = numbered(len(rows))  # older data has them as text
    return counted if list(map(str, rows)) == list(map(str, counted)) else pd.Index(rows)
