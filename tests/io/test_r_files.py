"""What R's files hold besides plain columns. `files/make.R` wrote them; the numbers are R's."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rstyle as r
from rstyle import RStyleError, RStyleWarning

FILES = Path(__file__).with_name("files")


@pytest.fixture
def survey():
    return r.read_rds(FILES / "survey.rds")


@pytest.fixture(scope="module")
def session():
    with pytest.warns(RStyleWarning, match="Left out"):
        return r.load(FILES / "session.RData")


def listed(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize(
    ("term", "slopes"),
    [
        ("named", {"named1": -0.8333333333, "named2": -0.08333333333}),
        ("helmert", {"helmert1": 0.375, "helmert2": 0.4583333333}),
        ("own", {"owntrend": 0.875}),
        ("based", {"basedlo": -0.75, "basedhi": 1}),
        ("factor(named)", {"factor(named)mid": 0.75, "factor(named)hi": 1.75}),
        ("stay", {"stay": 0.04865967366}),
        ("wait", {"wait": 1.202797203}),
        ("clock", {"clock": 0.0003341103341}),
        ("midpoint", {"midpoint": 0.1798575257}),
        ("I(stay/2)", {"I(stay/2)": 0.09731934732}),
        ('as.numeric(stay, "days")', {'as.numeric(stay, "days")': 1.167832168}),
        ('as.numeric(wait - stay, "days")', {'as.numeric(wait - stay, "days")': 0.1982033639}),
    ],
)
def test_a_column_is_fitted_as_in_r(survey, term, slopes):
    fit = r.lm(f"y ~ {term}", survey)
    assert fit.coef().iloc[1:].to_dict() == pytest.approx(slopes)
    np.testing.assert_allclose(r.predict(fit, survey.iloc[1:3]), fit.fitted_values.iloc[1:3])


@pytest.mark.parametrize(
    "handle",
    [
        lambda d: d.dropna(subset="y").sort_values("y"),
        lambda d: pd.concat([d, d], ignore_index=True),
        lambda d: d.merge(pd.DataFrame({"y": d.y.unique(), "z": 0})),
        lambda d: d.rename(columns={"named": "other", "helmert": "h"}).assign(
            named=lambda e: e.other
        ),
        lambda d: pickle.loads(pickle.dumps(d)),
        lambda d: {"y": d.y.to_numpy(), "named": d.named.array},
    ],
)
def test_contrasts_follow_their_column(survey, handle):
    assert r.lm("y ~ named", handle(survey)).coef()["named1"] == pytest.approx(-0.8333333333)


def test_contrasts_give_way(survey):
    chosen = r.lm("y ~ named", survey, contrasts={"named": "contr.treatment"})
    assert chosen.coef()["namedhi"] == pytest.approx(1.75)
    with pytest.warns(RStyleWarning, match="No row has the level 'mid'"):
        assert "namedhi" in r.lm("y ~ named", survey, subset="named != 'mid'").coef()
    turned = survey.assign(named=survey.named.cat.reorder_categories(["hi", "mid", "lo"]))
    assert r.lm("y ~ named", turned).coef()["namedlo"] == pytest.approx(-1.75)
    assert r.contrasts(survey.named).loc["hi"].tolist() == [-1, -1]


def test_contrasts_leave_pandas_alone(survey):
    assert survey.groupby("named", observed=True).y.sum().index.name == "named"
    assert pd.get_dummies(survey.named).columns.name is None
    assert pd.crosstab(survey.named, survey.party).index.name == "named"
    assert survey[["named"]].to_parquet()


def test_unknown_contrasts_are_refused_when_used(survey):
    with pytest.raises(RStyleError, match=r"saved in R as contr\.sdif"):
        r.lm("y ~ unknown", survey)
    assert "unknown1" in r.lm("y ~ unknown", survey, contrasts={"unknown": "contr.sum"}).coef()


def test_labelled_columns(survey):
    assert listed(survey.scale) == [1, 2, 3, 4, 5, None, 2, None, 4, 5, 3, None]
    assert listed(survey.party[:3]) == ["right", "left", None]
    assert survey.party.cat.categories.tolist() == ["left", "right"]
    assert survey.tagged.cat.categories.tolist() == ["no", "yes"]
    assert listed(survey.sex[:3]) == ["man", "woman", None]
    assert survey.attrs["variable_labels"] == {"scale": "How often"}
    codes = r.read_rds(FILES / "survey.rds", convert_factors=False)
    assert listed(codes.party[:3]) == [2, 1, None]


def test_integer64_with_a_gap(survey):
    assert survey.id.dropna().tolist() == [10**17 + 1 + i // 4 for i in range(11)]
    assert r.nobs(r.lm("y ~ 1", survey, subset="id == 100000000000000003")) == 3


def test_new_durations_take_the_file_s_unit(survey):
    fit = r.lm("y ~ stay", survey)
    for stay in (48, pd.Timedelta(days=2)):
        assert r.predict(fit, pd.DataFrame({"stay": [stay]})).item() == pytest.approx(
            fit.fitted_values[3]
        )
    y, midpoint = survey.y, survey.midpoint  # noqa: F841
    assert r.lm("y ~ midpoint").coef().iloc[1] == pytest.approx(0.1798575257)
    assert r.lm("survey$y ~ survey$midpoint").coef().iloc[1] == pytest.approx(0.1798575257)


def test_odd_columns():
    odd = r.read_rds(FILES / "odd.rds")
    assert listed(odd.counts) == ["1", None, "100000"]
    assert listed(odd.doubles) == ["1e+05", None, "0.3"]
    assert listed(odd.nan) == ["NaN", None, "-Inf"]
    assert odd["sorted"].tolist() == [1, 2, 3]
    assert listed(odd.far.dt.year) == [9999, 1066, None]
    assert list(map(str, odd.read)) == [
        "2024-07-01 12:30:15+02:00",
        "NaT",
        "2024-12-31 23:00:00+01:00",
    ]
    assert str(odd.later[3]) == "2025-01-31 23:00:00+01:00"
    assert odd.loc[2, ["inner.a", "inner.b", "words.1", "words.2"]].tolist() == [2, "y", "b", "e"]
    assert odd.cells[1].tolist() == [1, 2]


def test_what_is_not_data_is_named_and_left_out():
    with pytest.warns(RStyleWarning, match="Left out") as caught:
        objects = r.load(FILES / "session.RData")
    told = str(caught[0].message)
    for line in (
        "doubled: it is a function",
        "fit: it is an object of class glm",
        "twice: it has repeated",
    ):
        assert line in told
        assert line.partition(":")[0] not in objects
    pd.testing.assert_frame_equal(objects["d"], r.data("cars"))
    assert objects["fast"].x.tolist() == [1, 2]


def test_a_workspace_saved_as_text():
    with pytest.warns(RStyleWarning, match="closure: it is a function"):
        objects = r.load(FILES / "text.RData")
    assert objects["bytes"].tolist() == [0, 255]
    pd.testing.assert_frame_equal(objects["d"], r.data("cars"))


def test_a_workspace_of_many_objects():
    objects = r.load(FILES / "many.RData")
    assert {name: x.item() for name, x in objects.items()} == {f"x{i}": i for i in range(1, 2001)}


@pytest.mark.parametrize(
    "name", ["one", "two", "three", "four", "gapped", "weighted", "shares", "large"]
)
def test_a_saved_table_is_summarised_as_in_r(name):
    saved = r.read_rds(FILES / "tables.rds")
    assert r.summary(saved["tables"][name]).lines() == list(saved["summaries"][name])


@pytest.mark.parametrize("name", ["one", "two", "three", "gapped"])
def test_a_saved_table_prints_as_in_r(name):
    saved = r.read_rds(FILES / "tables.rds")
    assert saved["tables"][name].lines() == list(saved["printouts"][name])


def test_what_only_looks_like_a_table_is_none():
    saved = r.read_rds(FILES / "tables.rds")
    assert saved["array"].index.names == ["cyl", "am", "vs"]
    assert saved["array"]["4", "1", "1"] == 7
    assert r.summary(saved["array"])["Max."] == 12
    assert r.summary(saved["quartiles"])["Max."] == 33.9
    assert saved["described"].iloc[0, 0] == "Min.   : 4.0  "


def test_arrays_and_series_keep_their_labels(session):
    counts, cube = session["counts"], session["cube"]
    assert (counts.index.name, counts.columns.name, counts.loc["B", "H"]) == ("wool", "tension", 9)
    assert session["tally"].to_dict() == {"a": 2, "b": 1}
    assert [*cube.index.names, cube.columns.name] == ["Admit", "Gender", "Dept"]
    assert (cube["B"]["Rejected", "Female"], cube["F"]["Admitted", "Male"]) == (8, 22)
    assert session["yearly"].to_dict() == {1999: 5, 2000: 6, 2001: 7}
    assert session["quarterly"].v.to_dict() == {2000.75: 4, 2001: 5, 2001.25: 6}
    assert session["irregular"]["2020-03-01"] == 2
    assert session["capitals"].to_dict() == {"fr": "Paris", "it": "Rome"}


def test_no_element_of_a_list_is_lost(session):
    assert {key: x.item() for key, x in session["partly"].items()} == {"a": 1, 2: 2, "a.1": 3, 4: 4}


def test_a_loose_duration_keeps_its_unit(session):
    lap, seconds = session["lap"], [90, 120, 240]  # noqa: F841
    assert r.lm('seconds ~ 0 + as.numeric(lap, units = "secs")').coef().item() == pytest.approx(1)


def test_a_file_cut_short_is_refused(tmp_path):
    (tmp_path / "cut.rds").write_bytes((FILES / "survey.rds").read_bytes()[:400])
    with pytest.raises(RStyleError, match=r"Cannot read .* ended before"):
        r.read_rds(tmp_path / "cut.rds")


def past(stay, limit):
    return (stay - limit).clip(lower=0)


def test_python_sees_a_saved_duration_as_its_numbers(survey):
    found = r.model_frame("y ~ stay + past(stay, 48)", survey)
    assert found.iloc[:3, 1:].to_numpy().tolist() == [[24, 0], [72, 24], [48, 0]]


def test_a_unit_is_kept_through_a_dollar(survey):
    assert r.lm("survey$y ~ survey$midpoint").coef().iloc[1] == pytest.approx(0.1798575257)


def test_a_flat_table_keeps_its_labels():
    flat = r.read_rds(FILES / "flat.rds")
    assert (flat.index.names, flat.columns.names) == (["Class", "Sex"], ["Age", "Survived"])
    assert flat.loc[("3rd", "Female"), ("Adult", "No")] == 89


def test_a_list_from_tapply_keeps_its_names():
    ranges = r.read_rds(FILES / "ranges.rds")
    assert list(ranges) == ["4", "6", "8"]
    assert ranges["6"].tolist() == [17.8, 21.4]
