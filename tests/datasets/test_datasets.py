"""The bundled datasets."""

import pandas as pd
import pytest

from rstyle import RStyleError, data
from rstyle.datasets.catalogue import VALUES


def test_every_stored_dataset_is_listed_and_credited():
    assert set(data()) == {path.stem for path in VALUES.iterdir()}
    notice = VALUES.with_name("NOTICE.md").read_text(encoding="utf-8")
    assert [name for name in data() if f"| `{name}` |" not in notice] == []


def test_they_take_under_a_megabyte():
    assert sum(path.stat().st_size for path in VALUES.iterdir()) < 1e6


@pytest.mark.parametrize("name", data())
def test_columns_are_wide_numbers_or_factors(name):
    assert {str(dtype) for dtype in data(name).dtypes} <= {"int64", "float64", "category"}


def test_row_names_types_and_level_order_are_kept():
    assert data("mtcars").loc["Valiant", "wt"] == 3.46
    assert list(data("cars").index) == list(range(1, 51))
    assert data("longley").index[0] == 1947
    assert [data("airquality").Temp.dtype, data("mtcars").cyl.dtype] == ["int64", "float64"]
    assert data("airquality").Ozone.isna().sum() == 37
    assert data("warpbreaks").tension.dtype == pd.CategoricalDtype(["L", "M", "H"])
    assert list(data("warpbreaks").tension.cat.categories) == ["L", "M", "H"]
    assert data("esoph").agegp.cat.ordered


def test_titanic_has_a_row_a_person():
    assert data("titanic").survived.agg(["size", "sum"]).tolist() == [2201, 711]


def test_each_call_gives_a_fresh_copy():
    cars = data("cars")
    cars.loc[1, "speed"] = -1
    assert data("cars").loc[1, "speed"] == 4


@pytest.mark.parametrize(
    ("name", "message"), [("hitters", "Did you mean 'Hitters'"), (pd.DataFrame(), "in quotes")]
)
def test_a_wrong_name_is_refused(name, message):
    with pytest.raises(RStyleError, match=message):
        data(name)
