"""`python -m rstyle FORMULA DATA`."""

import os
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot  # noqa: F401 (now, since pytest shows its deprecations, which users never see)
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import rstyle
from rstyle import Gamma, data, glm, glm_nb, inverse_gaussian, lm, poisson, summary
from rstyle.__main__ import main
from tests.kinds import sample

# The command prints these, so they must reach it.
pytestmark = pytest.mark.filterwarnings(
    "default:(Reading the first sheet|The file is not UTF-8|In a formula):rstyle.RStyleWarning"
)

FILES = Path(__file__).parent / "io" / "files"
FORMULA = "breaks ~ wool"
COMMAND = [sys.executable, "-m", "rstyle", FORMULA, "warpbreaks"]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main(arguments)
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def expected_printout():
    warpbreaks = data("warpbreaks")
    return f"{summary(lm(FORMULA, data=warpbreaks))}\n"


WRITERS = {
    "csv": lambda d, name: d.to_csv(name),
    "CSV.gz": lambda d, name: d.to_csv(name, index=False, sep=";", decimal=","),
    "tsv": lambda d, name: d.to_csv(name, index=False, sep="\t"),
    "dta": lambda d, name: d.to_stata(name),
    "feather": lambda d, name: d.to_feather(name),
    "csv.zip": lambda d, name: d.to_csv(name),
    "dta.zip": lambda d, name: d.to_stata(name),
    "xls": lambda d, name: d.to_csv(name, sep="\t", encoding="utf-16"),  # as many programs export
    "sav": lambda d, name: pyreadstat.write_sav(
        d.assign(tension=d.tension.cat.codes, wool=d.wool.astype(object)),
        name,
        variable_value_labels={"tension": dict(enumerate("LMH"))},
    ),
    "parquet": lambda d, name: d.to_parquet(name),
    "xlsx": lambda d, name: d.to_excel(name, startrow=2, startcol=1),
    "rds": lambda d, name: Path(name).write_bytes((FILES / "tibble.rds").read_bytes()),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_kind_of_file(run, suffix):
    WRITERS[suffix](data("warpbreaks"), f"warpbreaks.{suffix}")
    assert run(FORMULA, f"warpbreaks.{suffix}") == (0, expected_printout(), "")


@pytest.mark.parametrize(
    ("text", "_family"),
    [
        ("poisson", poisson),
        ("Poisson()", poisson),
        ("gamma(log)", Gamma(link="log")),
        ("inverse.gaussian(link = '1/mu^2')", inverse_gaussian(link="1/mu^2")),
    ],
)
def test_a_family_as_people_type_it(run, text, _family):  # a call prints no name with a _
    warpbreaks = data("warpbreaks")
    expected = f"{summary(glm(FORMULA, _family, warpbreaks))}\n"
    assert run(FORMULA, "warpbreaks", "--family", text) == (0, expected, "")


def test_the_negative_binomial_family(run):
    warpbreaks = data("warpbreaks")
    expected = f"{summary(glm_nb(FORMULA, warpbreaks, link='sqrt'))}\n"
    assert run(FORMULA, "warpbreaks", "--family", "negbin(sqrt)") == (0, expected, "")


MODELS = {
    **dict.fromkeys(
        ["lm", "aov", "glm", "rlm", "rq", "gls", "loess", "regsubsets", "pcr", "plsr"], "y ~ x + z"
    ),
    **dict.fromkeys(["ridge", "lasso", "plm"], "y ~ x + z"),
    **dict.fromkeys(["glm_nb", "zeroinfl", "hurdle"], "rare ~ x"),
    **dict.fromkeys(["polr", "multinom"], "factor(w) ~ x"),
    **dict.fromkeys(["glmnet", "cv_glmnet", "lm_ridge"], "y ~ x + z"),
    "manova": "cbind(y, z) ~ x",
    "smooth_spline": "y ~ x",
    "prcomp": "~ x + z",
    "tobit": "censored ~ x",
    "lmer": "y ~ x + (1 | firm)",
    "ivreg": "y ~ x | u",
    "feols": "y ~ x | firm",
    "fepois": "count ~ x | firm",
    "nls": "y ~ SSlogis(x, top, middle, spread)",
}


@pytest.mark.parametrize("model", [*MODELS, "glmer"])
def test_a_model_prints_the_summary_of_its_fitter(run, model):
    panel = sample().set_index(["firm", "year"]).reset_index().round(6)
    panel.to_csv("panel.csv", index=False)
    panel, formula = rstyle.read_csv("panel.csv"), MODELS.get(model, "won ~ x + (1 | firm)")
    more = {"family": rstyle.binomial} if model == "glmer" else {}
    rstyle.set_seed(1)
    fit = getattr(rstyle, model)(formula, data=panel, **more)
    expected = f"{fit if model in ('glmnet', 'cv_glmnet', 'lm_ridge') else summary(fit)}\n"
    flags = ["--model", model.upper(), "--seed", "1", *["--family", "binomial"] * bool(more)]
    assert run(formula, "panel.csv", *flags) == (0, expected, "")


@pytest.mark.parametrize(("name", "mark"), [("fit.PNG", b"PNG"), ("fit.svg", b"Q-Q Residuals")])
def test_the_diagnostics_are_saved_beside_the_summary(run, name, mark):
    assert run(FORMULA, "warpbreaks", "--plot", name) == (0, expected_printout(), "")
    assert mark in Path(name).read_bytes()


def test_a_workspace_with_one_frame(run):
    assert "data = workspace" in run("dist ~ 1", str(FILES / "workspace.RData"))[1]


def test_excel_dates_sheets_and_numbers_typed_as_text(run):
    days = pd.date_range("2024-01-01", periods=4)
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"note": ["see the next sheet"]}).to_excel(book, sheet_name="About")
        pd.DataFrame({"y": [1.5, "2,5", 4, 4.5], "day": days}).to_excel(book, sheet_name="Data")
    assert "'About', 'Data'; --sheet picks another" in run("y ~ day", "book.xlsx")[2]
    printout = run("y ~ day", "book.xlsx", "--sheet", "Data", "--dec", ",")[1]
    assert "day          1.050e+00" in printout
    assert "must be one of 'About', 'Data'" in run("y ~ day", "book.xlsx", "--sheet", "D")[2]


@pytest.mark.parametrize(
    ("content", "advice", "flags"),
    [
        ("Title\ny,x\n1,1\n2,3\n4,4", "--skip 1", ["--skip", "1"]),
        ("y,x\n1,1\n2,3\n4,4\n5,n/a", "--na-strings 'NA' 'n/a'", ["--na-strings", "NA", "n/a"]),
        ("y,x,é\n1,1\n2,3\n4,4", "--encoding 'cp1252'", ["--encoding", "cp1252"]),
        ("y x\n1 1\n2 3\n4 4", "--sep ''", ["--sep", ""]),
        ("y\tx\ta, b\n1\t1\n2\t3\n4\t4", r"--sep '\t'", ["--sep", r"\t"]),
        ('y,x\n1,"1,0"\n2,3\n4,4', '--dec ","', ["--dec", ","]),
        ("y;x;v\n1,0;1;1.2\n2;3;1\n4;4;1", "--dec ','", ["--dec", ",", "--col-classes", "v=NULL"]),
    ],
)
def test_a_message_names_the_flag_that_works(run, content, advice, flags):
    Path("d.csv").write_text("y,x\n1,1\n2,3\n4,4")
    clean = run("y ~ x", "d.csv")[1]
    Path("d.csv").write_text(content, encoding="cp1252")
    assert advice in run("y ~ x", "d.csv")[2]
    coefficients = clean[clean.index("Coefficients") : clean.index("Residual standard")]
    assert coefficients in run("y ~ x", "d.csv", *flags)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mpg ~ wt"], "DATA"),
        (["mpg ~ wt", "mtcars", "--skip", "x"], "--skip"),
        (["mpg ~ wt", "mtcars", "--skip", "1"], "--skip does not apply to a bundled dataset"),
        (["mpg ~ wt", "mtcar"], "Did you mean 'mtcars'"),
        (["mpg ~ wt", "d.csv"], "no file 'd.csv'"),
        (["mpg ~ wt", "."], "Cannot read"),
        (["mpg ~ wt", "x" * 5000 + ".csv"], "Cannot read"),
        (["mpg ~ wtt", "mtcars"], "'wt'"),
        (["mpg ~ wt + * 3", "mtcars"], "character 12"),
        (["mpg ~ FORMULA", "mtcars"], "FORMULA"),
        (["mpg wt", "mtcars"], "wt"),
        (["mpg ~ wt", "mtcars", "--plot", "d.csv"], ".png"),
        (["mpg ~ wt", "mtcars", "--plot", "absent/fit.png"], "Cannot write 'absent/fit.png'"),
        (["am ~ wt", "mtcars", "--family", "binomal"], "Did you mean 'binomial'"),
        (["am ~ wt", "mtcars", "--model", "gam"], "'gam'. There are lm, aov"),
        (["am ~ wt", "mtcars", "--model", "probit"], '--family "binomial(probit)"'),
        (["mpg ~ wt + (1 | cyl)", "mtcars"], "use --model lmer,"),
        (["mpg ~ wt", "mtcars", "--model", "plm"], "no flag for index=: call plm() in Python"),
        (["mpg ~ a * wt^b", "mtcars", "--model", "nls"], "no flag for start="),
        (["am ~ wt", "mtcars", "--model", "rq", "--family", "poisson"], "not with rq"),
        (["am ~ (1 | cyl)", "mtcars", "--model", "glmer"], "needs --family"),
        (["am ~ (1 | cyl)", "mtcars", "--model", "glmer", "--family", "nb"], "no negative"),
        (["am ~ wt", "mtcars", "--family", "binomial(sqrt)"], "'probit'"),
        *[(["y ~ x", f"junk.{s}"], "Cannot read") for s in ("dta", "rds", "parquet", "xlsx", "gz")],
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_one_line(run, arguments, message):
    if "junk" in arguments[-1]:
        Path(arguments[-1]).write_bytes(b"junk")
    status, out, err = run(*arguments)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert err.startswith("rstyle: error: ")
    assert message in err


def test_the_formula_is_not_taken_for_advice(run):
    assert "no flag" not in run("y=x +* 1", "anscombe")[2]


def test_a_warning_is_one_line(run):
    status, _, err = run("mpg ~ wt + wt^2", "mtcars")
    assert (status, err.count("\n")) == (0, 1)
    assert err.startswith("rstyle: warning: ")


@pytest.mark.parametrize(("package", "file"), [("pyarrow", "d.parquet"), ("openpyxl", "d.xlsx")])
def test_a_missing_reader_is_named(run, monkeypatch, package, file):
    monkeypatch.setitem(sys.modules, package, None)
    assert f"pip install {package}" in run("y ~ x", file)[2]


def test_long_integers_with_a_gap_stay_distinct_in_parquet(run):
    ids = [2**60, 2**60, 2**60 + 1, 2**60 + 1, None]
    pl.DataFrame({"id": ids, "y": [1, 2, 4, 6, 9]}).write_parquet("d.parquet")
    printout = run("y ~ I(id %% 2)", "d.parquet")[1]
    assert "I(id%%2) 3.5" in " ".join(printout.split())


@pytest.mark.parametrize("suffix", ["dta", "sav", "zsav", "sas7bdat", "xpt"])
def test_files_of_other_programs_take_their_own_flags(run, suffix):
    Path("download").write_bytes((FILES / f"labelled.{suffix}").read_bytes())
    assert "1 observation deleted" in run("income ~ day", "download", "--encoding", "utf-8")[1]
    assert "--sep does not apply to a" in run("income ~ day", "download", "--sep", ";")[2]


def test_value_labels_can_be_left_as_codes(run):
    arguments = "as.numeric(moment) ~ party", str(FILES / "labelled.dta")
    assert "partyTory" in run(*arguments)[1]
    assert "\nparty " in run(*arguments, "--no-convert-factors")[1]


def test_a_console_that_is_not_utf8(tmp_path):
    (tmp_path / "d.csv").write_text("y,é\n1,1\n2,2\n3.01,3\n4,4", encoding="utf-8")
    command = [*COMMAND[:3], "y ~ .", tmp_path / "d.csv"]
    out = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert b"0 '***' 0.001" in out


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(COMMAND, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_the_readme_shows_what_its_command_prints(capsys):
    main(["mpg ~ wt * factor(cyl)", "mtcars"])
    printed = "\n".join(map(str.rstrip, capsys.readouterr().out.strip().splitlines()))
    assert f"```text\n{printed}\n```" in (Path(__file__).parents[1] / "README.md").read_text(
        "utf-8"
    )
