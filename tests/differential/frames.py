"""Random frames, with the awkwardness of real ones."""

import numpy as np
import pandas as pd

from .dice import Dice

_SIZES = [3, 4, 6, 9, 12, *[20, 30, 45, 80, 150] * 4, 400, 400, 1200, 5000]
_PLAIN_NAMES = "x z u v w g h k age dose x1 x2 x10 wt.kg my_var Income t c df exp T".split()  # noqa: SIM905
_AWKWARD_NAMES = [
    *("a b", "2019", "rate (%)", "x:y", "_id", "if", "a-b", "it's", "log(x)", "größe", "年齢"),
    *("доход", "ύψος", "a_rather_long_name_for_one_column", "Another.Long.Column.Name"),
]
_LEVELS = [
    list("abcdefgh"),
    ["low", "mid", "high", "very high", "None"],
    ["apple", "Apple", "banana", "Cherry", "Éclair", "eclair", "Zed", "_x"],
    ["<5", "5-10", ">10", "a b", "a_b", "a.b", "A.d", "a:b"],
    ["1", "2", "10", "20", "3"],
    ["北", "南", "東", "西"],
    ["да", "нет", "Ёж", "Öl", "oz"],
]
_OTHER_TYPES = {
    "f": ["Float64", "double[pyarrow]"],
    "i": ["Int64", "Int32", "int64[pyarrow]"],
    "b": ["boolean", "bool[pyarrow]"],
}


def random_frame(dice: Dice) -> pd.DataFrame:
    """Its first column, `y`, depends on the others."""
    size = dice.pick(_SIZES)
    makers = [_measurement, _positive, _whole, _factor, _text, _ordered, _flag, _measurement, _date]
    makers = makers[: dice.pick([5, 7, 7, 9])] + dice.some(makers, 0, 2)
    columns = [pd.Series(make(dice, size)) for make in makers]
    if dice.chance(0.15):
        columns.append(dice.pick([2, -0.5]) * columns[0] + dice.pick([0, 1]) * columns[1])
    if dice.chance(0.05):
        columns.append(dice.pick([columns[3], pd.Series(np.full(size, 2.5))]))
    pool = _PLAIN_NAMES + _AWKWARD_NAMES * dice.chance(0.3)
    names = ["y", *dice.some(pool, len(columns), len(columns))]
    columns = [_response(dice, columns), *columns]
    gaps = dice.pick([0, 0, 0.3])
    columns = [_with_gaps(dice, column) if dice.chance(gaps) else column for column in columns]
    if dice.chance(0.2):
        columns = [_retyped(dice, column) for column in columns]
    return pd.DataFrame(dict(zip(names, columns, strict=True))).set_axis(_labels(dice, size))


def _scale(dice: Dice) -> float:
    return 10.0 ** dice.integers(-12, 13) if dice.chance(0.12) else dice.pick([1.0, 1, 10, 100])


def _measurement(dice: Dice, size: int) -> np.ndarray:
    values = dice.normal(dice.pick([0, 0, 3, 20]), 1, size)
    return (values.round(1) if dice.chance(0.3) else values) * _scale(dice)


def _positive(dice: Dice, size: int) -> np.ndarray:
    return dice.lognormal(0, 0.6, size) * _scale(dice)


def _whole(dice: Dice, size: int) -> np.ndarray:
    values = dice.integers(0, dice.pick([2, 4, 6]), size) * dice.pick([1, 1, 5, 100_000])
    return values * dice.pick([1, 1, 1.0, 0.5])


def _factor(dice: Dice, size: int) -> pd.Categorical:
    levels = dice.some(dice.pick(_LEVELS), 2, 5)
    shares = dice.dirichlet(np.full(len(levels), dice.pick([1, 20, 20])))  # 1 makes rare levels
    unused = ["unused"] * dice.chance(0.15)
    return pd.Categorical(dice.choice(levels, size, p=shares), unused + levels)


def _text(dice: Dice, size: int) -> list[str]:
    return list(_factor(dice, size))


def _ordered(dice: Dice, size: int) -> pd.Categorical:
    return _factor(dice, size).as_ordered()


def _flag(dice: Dice, size: int) -> np.ndarray:
    return dice.random(size) < dice.pick([0.5, 0.2])


def _date(dice: Dice, size: int) -> np.ndarray:
    return np.datetime64("2020-01-01") + dice.integers(0, 900, size)


def _response(dice: Dice, columns: list[pd.Series]) -> pd.Series:
    signal = sum(dice.normal(0, 2) * column.rank(pct=True) for column in columns[:4])
    values = signal + dice.normal(dice.pick([0, 12]), dice.pick([1, 1, 3, 0.01]), len(signal))
    return (values.round(1) if dice.chance(0.2) else values) * _scale(dice)


def _with_gaps(dice: Dice, column: pd.Series) -> pd.Series:
    nullable = {"i": "Int64", "b": "boolean"}.get(column.dtype.kind, column.dtype)
    return column.astype(nullable).mask(dice.random(len(column)) < 0.1)


def _retyped(dice: Dice, column: pd.Series) -> pd.Series:
    if column.dtype.kind in _OTHER_TYPES:
        return column.astype(dice.pick(_OTHER_TYPES[column.dtype.kind]))
    is_text = pd.api.types.infer_dtype(column) == "string"
    return column.astype(dice.pick([object, "string", "string[pyarrow]"])) if is_text else column


def _labels(dice: Dice, size: int) -> pd.Index:
    named = pd.Index([f"case {i}" for i in range(size)])
    shuffled = pd.Index(dice.permutation(2 * size)[:size] + 1)
    return dice.pick([named, shuffled, *[pd.RangeIndex(1, size + 1)] * 4])


def new_rows(dice: Dice, frame: pd.DataFrame) -> pd.DataFrame:
    """A few rows that mix the frame's values, with measurements that may lie beyond them."""
    size = dice.pick([1, 4, 7])
    columns = {}
    for name, column in frame.items():
        stretch = dice.uniform(0.9, 1.1, size)
        drawn = column.take(dice.integers(0, len(frame), size)).array
        columns[name] = drawn * stretch if _is_measurement(column) else drawn
    return pd.DataFrame(columns, pd.RangeIndex(1, size + 1))


def _is_measurement(column: pd.Series) -> bool:
    """Whether these are fractions that a model would not treat as categories."""
    if column.dtype.kind != "f":
        return False
    values = column.dropna().to_numpy(float)
    return bool((values * 2 % 1).any() or np.abs(values).max(initial=0) > 1e6)
