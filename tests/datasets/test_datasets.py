"""The bundled datasets."""

import pandas as pd
import pytest

from rstyle import RStyleError, data
from rstyle.datasets.bundled import ARRAYS, VALUES, files_in

FILES = [*VALUES.iterdir(), *ARRAYS.iterdir()]


def test_every_stored_dataset_is_listed_and_credited():
    assert sorted(data()) == sorted(path.stem for path in FILES)
    notice = VALUES.with_name("NOTICE.md").read_text(encoding="utf-8")
    assert [name for name in data() if f"| `{name}` |" not in notice] == []


def test_they_take_under_a_megabyte():
    assert sum(path.stat().st_size for path in FILES) < 1e6


@pytest.mark.parametrize("name", sorted(files_in(VALUES).keys() - {"penguins_raw"}))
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


def test_no_two_files_differ_only_in_case():
    assert len({str(path).casefold() for path in FILES}) == len(FILES)
    assert [len(data(name)) for name in ("CO2", "co2", "titanic")] == [84, 468, 2201]


def test_dates_and_missing_text_are_kept():
    raw = data("penguins_raw")
    assert raw["Date Egg"].iloc[0] == pd.Timestamp("2007-11-11")
    assert raw["Sex"].isna().sum() == 11


def test_a_series_is_labelled_by_time():
    assert data("Nile").loc[1871] == 1120
    assert data("uspop").index.tolist() == list(range(1790, 1971, 10))
    assert data("AirPassengers").loc[1949.5] == 148


def test_a_package_narrows_the_list():
    assert "Auto" not in data(package="datasets")
    assert data("cars", package="datasets").shape == (50, 2)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("hitters", {}, "Did you mean 'Hitters'"),
        ("gala", {}, "name that with package="),
        ("state", {}, "one at a time: 'state.abb'"),
        (pd.DataFrame(), {}, "in quotes"),
        ("Auto", {"package": "datasets"}, "from the package ISLR"),
    ],
)
def test_a_wrong_name_is_refused(name, options, message):
    with pytest.raises(RStyleError, match=message):
        data(name, **options)
