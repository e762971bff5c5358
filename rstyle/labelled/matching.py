"""Which value of one vector goes with which of another: by label, by position, or not at all."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from rstyle.core.arrays import Ints
from rstyle.core.errors import RStyleError, listing
from rstyle.labelled.constructors import is_shuffled_count
from rstyle.labelled.unlabelled import has_labels

_ALIGN = 'first write a, b = a.align(b, join="inner", axis=0)'


def by_label(labels: pd.Index, given: Any, name: str) -> Any:
    """The rows of a Series or a frame that have these labels. It must have each, once."""
    if given.index.equals(labels):
        return given
    problem = "has repeated row labels"
    if given.index.is_unique:
        positions = _positions(labels, given.index)
        if (positions >= 0).all():
            return given.take(positions)
        problem = f"lacks the row label {listing(labels[positions < 0], 3)}"
    if len(given) == len(labels):
        way_out = "If its values are in the order of the rows, pass its .to_numpy()."
    else:
        way_out = f"It has {len(given)} values, and needs one for each of the {len(labels)} rows."
    raise RStyleError(f"{name} is matched to the rows by label, but it {problem}. {way_out}")


def unshuffled(labels: pd.Index, given: Any) -> Any:
    """A Series or a frame that has just these labels, in their order; anything else as it is."""
    if not isinstance(given, pd.Series | pd.DataFrame) or given.index.equals(labels):
        return given
    is_shuffled = len(given) == len(labels) and labels.is_unique and labels.isin(given.index).all()
    return given.take(given.index.get_indexer(labels)) if is_shuffled else given


class Pairing(NamedTuple):
    """How vectors that meet as equals share the rows of the longest."""

    labels: pd.Index | None  # of those rows, if any vector has labels
    places: dict[str, Ints]  # for each shorter Series, the row of each of its values


def pairing(vectors: Mapping[str, Any]) -> Pairing:
    """By position where R and pandas would agree, and a shorter Series by label. Else refuse."""
    labelled = {name: given.index for name, given in vectors.items() if _is_labelled(given)}
    size = max(map(len, labelled.values()), default=0)
    # Columns of one frame share their labels, which need only be looked at once.
    longest: dict[str, pd.Index] = {}
    for name, labels in labelled.items():
        if len(labels) == size and not any(map(labels.equals, longest.values())):
            longest[name] = labels
    for one, other in itertools.combinations(longest.items(), 2):
        _require_no_shared_label(*one, *other)
    _require_same_gaps(vectors)
    if not longest:
        return Pairing(None, {})
    first = next(iter(longest.items()))
    shorter = {name: labels for name, labels in labelled.items() if len(labels) < size}
    return Pairing(first[1], {name: _among(name, own, *first) for name, own in shorter.items()})


def on_shared_rows(vectors: Mapping[str, Any]) -> tuple[pd.Index | None, dict[str, Any]]:
    """The vectors or tables, cut to the rows that all have, and the labels of those rows."""
    labels, places = pairing(vectors)
    if labels is None or not places:
        return labels, dict(vectors)
    # The order is that of the first Series, which a line may have been sorted for.
    leader = next(name for name, given in vectors.items() if _is_labelled(given))
    rows = places.get(leader, np.arange(len(labels)))
    for own in places.values():
        rows = rows[np.isin(rows, own)]
    cut = {}
    for name, given in vectors.items():
        if name in places:
            cut[name] = given.take(pd.Index(places[name]).get_indexer(rows))
        elif np.shape(given)[:1] == (len(labels),):
            cut[name] = given.take(rows) if _is_labelled(given) else _taken(given, rows)
        else:
            raise RStyleError(
                f"The vectors differ in length: {name} has no labels to be matched by, so it "
                f"needs {len(labels)} values, as the longest Series has."
            )
    return labels.take(rows), cut


def _taken(given: Any, rows: Ints) -> Any:
    return (pd.Series(given) if np.ndim(given) == 1 else pd.DataFrame(given)).take(rows)


def _is_labelled(given: Any) -> bool:
    return not isinstance(given, Mapping) and has_labels(given)


def _positions(wanted: pd.Index, labels: pd.Index) -> Ints:
    """Where each wanted label stands among `labels`, which do not repeat; -1 if nowhere."""
    if wanted.nlevels != labels.nlevels:
        return np.full(len(wanted), -1)
    return labels.get_indexer(wanted)


def _require_no_shared_label(one: str, its: pd.Index, other: str, others: pd.Index) -> None:
    shared = _positions(others, its.unique()) >= 0
    if not shared.any():
        _require_no_respelt_labels(one, its, other, others)
        return
    is_unique = its.is_unique and others.is_unique
    ways = ["by position, as R does, pass the .to_numpy() of each"]
    if shared.all() and is_unique:
        problem = "have the same row labels in another order"
        ways.append(f"by label, as pandas does, {_ALIGN}")
    elif is_shuffled_count(its) and is_shuffled_count(others):
        problem = "have row labels that count from 0 in one and from 1 in the other"
    else:
        problem = "share some row labels, but not row for row"
        if is_unique:
            ways.append(f"by label, as pandas does, {_ALIGN}")
    raise RStyleError(
        f"{one} and {other} {problem}, so R and pandas would pair them differently. "
        + " ".join(f"To pair them {way}." for way in ways)
    )


def _require_no_respelt_labels(one: str, its: pd.Index, other: str, others: pd.Index) -> None:
    """A table's labels are text, where those of `value_counts` are the numbers themselves."""
    if is_numeric_dtype(its) == is_numeric_dtype(others) or its.nlevels + others.nlevels > 2:
        return
    numbers, words = (its, others) if is_numeric_dtype(its) else (others, its)
    if np.isnan(pd.to_numeric(words[:1].astype(str), errors="coerce").to_numpy(float)).any():
        return
    read = pd.Index(pd.to_numeric(words.astype(str), errors="coerce"))
    if read.isin(numbers).all() and (read != numbers).any():
        raise RStyleError(
            f"{one} and {other} have the same labels in another order, as text in one and as "
            "numbers in the other. Put them in one order, and pass the .to_numpy() of each."
        )


def _require_same_gaps(vectors: Mapping[str, Any]) -> None:
    """Arrays from fits that dropped different rows of the same data may be of one length."""
    gapped = [
        (name, rows)
        for name, given in vectors.items()
        if isinstance(given, np.ndarray)
        and (rows := getattr(given, "row_numbers", None)) is not None
        and not is_shuffled_count(rows)
    ]
    for (one, its), (other, others) in itertools.combinations(gapped, 2):
        if len(its) == len(others) and not its.equals(others) and its.isin(others).any():
            raise RStyleError(
                f"{one} and {other} are results for different rows, and have no labels to be "
                'matched by. Fit with na_action="na.exclude", which keeps a place for each '
                "incomplete row, and with the same subset."
            )


def _among(name: str, own: pd.Index, longer: str, labels: pd.Index) -> Ints:
    if is_shuffled_count(own):
        problem = f"the labels of {name} only count its values"
        way_out = f" If they are the other's labels too, {_ALIGN}."
        # From 0 against from 1, that would pair each value with its neighbour's.
        way_out *= bool(len(own) and own.isin(labels).all() and own.min() == labels.min())
    elif not (own.is_unique and labels.is_unique):
        problem, way_out = "their labels repeat", ""
    elif ((places := _positions(own, labels)) < 0).any():
        problem = f"{longer} lacks the row label {listing(own[places < 0], 3)}"
        way_out = f" To keep the rows that both have, {_ALIGN}."
        way_out *= bool((places >= 0).any())
    else:
        return places
    raise RStyleError(
        f"The vectors differ in length: {longer} has {len(labels)} values, and {name} has "
        f"{len(own)}. They can't be matched by label, since {problem}.{way_out}"
    )
