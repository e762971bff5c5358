"""Stata's and R's own files. `files/make.R` wrote the latter."""

import io
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

from rstyle import RStyleError, data, load, read_dta, read_rds

FILES = Path(__file__).with_name("files")


def through_stata(columns, value_labels=None, **options):
    saved = io.BytesIO()
    pd.DataFrame(columns).to_stata(saved, write_index=False, value_labels=value_labels, version=118)
    return read_dta(io.BytesIO(saved.getvalue()), **options)


def test_stata_numbers_are_widened():
    table = through_stata({"_m": np.int8([100, 2]), "x": np.float32([0.1, np.nan]), "s": ["é", ""]})
    assert (table.X_m * 100).to_dict() == {1: 10_000, 2: 200}
    assert [table.X_m.dtype, table.x.dtype] == ["int64", "float64"]
    np.testing.assert_array_equal(table.x, [float(np.float32(0.1)), np.nan])
    assert table.s.tolist() == ["é", ""]


def test_stata_labels_make_a_factor_only_if_they_cover_the_values():
    columns = {"party": [3, 1, np.nan], "age": [30, 99, 41], "twice": [1, 2, 3]}
    labels = {
        "party": {1: "z", 2: "y", 3: "x"},
        "age": {99: "refused"},
        "twice": {1: "a", 2: "b", 3: "a"},
    }
    table = through_stata(columns, labels)
    assert table.party.cat.categories.tolist() == ["z", "y", "x"]
    assert table.party.cat.codes.tolist() == [2, 0, -1]
    assert not table.party.cat.ordered
    assert table.age.tolist() == [30, 99, 41]
    assert table.twice.tolist() == ["a", "b", "a"]
    assert through_stata(columns, labels, convert_factors=False).twice.tolist() == [1, 2, 3]


def test_the_frames_can_be_edited():
    for table in (through_stata({"x": [1.5, 2.5]}), read_rds(FILES / "kinds.rds")):
        table.iloc[0, 0] = 7
        assert table.iloc[0, 0] == 7


def test_stata_dates():
    days = pd.to_datetime(["1960-01-02", "2024-02-29"])
    assert through_stata({"day": days}).day.tolist() == days.tolist()
    assert through_stata({"day": days}, convert_dates=False).day[1] == 86_400_000


def test_each_kind_of_r_column():
    expected = {
        "double": [1.5, np.nan, 3],
        "integer": [1, 2, 3],
        "gappy": [1, np.nan, 3],
        "logical": pd.array([True, None, False]),
        "text": ["Öl", None, "None"],
        "factor": pd.Categorical(["lo", None, "hi"], ["lo", "unused", "hi"]),
        "ordered": pd.Categorical(["b", "a", "b"], ["b", "a"], ordered=True),
        "scaled": [-1.0, 0, 1],
        "block.u": [1, 2, 3],
        "block.v": [4, 5, 6],
        "asis": [2.0, 4, 6],
    }
    table = pd.DataFrame(read_rds(FILES / "kinds.rds"))
    assert table.pop("date").tolist() == [
        pd.Timestamp(2024, 2, 29),
        pd.NaT,
        pd.Timestamp(1960, 1, 1),
    ]
    assert str(table.pop("time")["a"]) == "2024-07-01 12:30:00+02:00"
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected, ["a", "b", "c"]))
    assert np.isnan(table.double.to_numpy() * 2).sum() == 1


def test_a_tibble_in_the_older_format():
    pd.testing.assert_frame_equal(read_rds(FILES / "tibble.rds"), data("warpbreaks"))


def test_a_workspace():
    objects = load(FILES / "workspace.RData")
    pd.testing.assert_frame_equal(objects["some"], data("cars").loc[[5, 2]])
    assert objects["named"].fillna(0).to_dict() == {"a": 1, "b": 0}
    assert objects["grid"].to_dict() == {"u": {1: 1, 2: 2}, "v": {1: 3, 2: 4}}
    assert objects["nested"]["words"].tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("reader", "name", "message"),
    [
        (read_rds, "workspace.RData", r"load\(\)"),
        (load, "kinds.rds", r"read_rds\(\)"),
        (read_rds, "repeated.rds", "repeated column names"),
        (read_rds, "make.R", "Cannot read it as R data"),
        (read_dta, "make.R", "Cannot read it as a Stata file"),
    ],
)
def test_the_wrong_file_is_refused(reader, name, message):
    with pytest.raises(RStyleError, match=message):
        reader(FILES / name)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(RStyleError, match="pip install rdata"):
        read_rds(FILES / "kinds.rds")


def test_row_names_that_count_from_one_are_numbers_though_stored_as_text(tmp_path):
    rdata.write_rds(
        tmp_path / "d.rds", pd.DataFrame({"x": [1.5, 2]}, index=pd.Index(["1", "2"], object))
    )
    assert read_rds(tmp_path / "d.rds").index.tolist() == [1, 2]
