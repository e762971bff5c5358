"""Each format holds the same table. Those tests that need pdflatex or pandoc skip without it."""

import html
import pickle
import re
import shutil
import subprocess
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import rstyle as r
from tests.report.reading import cells

MTCARS = r.data("mtcars")
FITS = [r.lm("mpg ~ wt", MTCARS), r.lm("mpg ~ wt + hp", MTCARS)]
HEADS = {"spans": {"Both": [1, 2]}, "title": "Fuel", "rename": {"hp": "=1+1"}}
WORDS = ["Mother's", "income", "WORKS", "of", "50%", "[own]", "&", "≥", "a|b", "with_a_long_name"]
NUMBER = re.compile(r"\(?-?\d+\.\d+\)?\**")


def crowded(models, terms, seed=0):
    """Tidy frames, whose terms have long labels."""
    rng = np.random.default_rng(seed)
    labels = [f"{' '.join(rng.choice(WORDS, rng.integers(2, 9)))} {i}" for i in range(terms)]
    columns = {"estimate": (-9, 9), "std_error": (0.1, 2), "p_value": (0, 0.06)}
    return [
        pd.DataFrame({"term": labels} | {k: rng.uniform(*v, terms) for k, v in columns.items()})
        for _ in range(models)
    ]


def numbers_in(text):
    return Counter(NUMBER.findall(text))


@pytest.mark.parametrize(
    ("extension", "format"),
    [("txt", "text"), ("md", "markdown"), ("HTML", "html"), ("tex", "latex")],
)
def test_a_files_extension_sets_its_format(tmp_path, extension, format):
    path, arguments = tmp_path / f"t.{extension}", {"notes": "Größe", **HEADS}
    table = r.regression_table(FITS, file=path, **arguments)
    assert table == r.regression_table(FITS, format=format, **arguments)
    assert path.read_bytes().decode().endswith(table + "\n")


def test_word_holds_every_cell(tmp_path):
    docx = pytest.importorskip("docx")
    r.regression_table(FITS, file=tmp_path / "t.docx", **HEADS)
    document = docx.Document(tmp_path / "t.docx")
    spans, *rows = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    _, *expected, (notes,) = cells(FITS, **HEADS)
    assert spans == ["", "Both", "Both"]
    assert rows == [[re.sub("^-", "−", text) for text in row] for row in expected]
    assert [each.text for each in document.paragraphs] == ["Fuel", *notes.split("\n")]


def test_excel_holds_text_as_text_and_bare_numbers_as_numbers(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    r.regression_table(FITS, file=tmp_path / "t.xlsx", notes="=SUM(A1)", **HEADS)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    rows = list(sheet.values)
    assert rows[7:9] == [("=1+1", None, "-0.032**"), (None, None, "(0.009)")]
    assert ("R-squared", 0.753, 0.827) in rows


def test_raw_latex_is_raw_only_in_latex_even_within_a_longer_label():
    fit, beta = r.lm("mpg ~ wt * I(hp %% 7)", MTCARS), r.raw_latex(r"$\beta$", "<b>")
    arguments = {"rename": {"wt": beta}, "title": beta, "notes": beta, "label": "tab:a"}
    latex = r.regression_table({beta: fit}, format="latex", **arguments)
    assert latex.count(r"$\beta$") == 5 and r"\label{tab:a}" in latex
    assert r"$\beta$ $\times$ I(hp\%\%7)" in latex
    assert r.regression_table({beta: fit}, format="html", **arguments).count("&lt;b&gt;") == 5


def test_a_pickled_table_still_shows_in_a_notebook():
    table = r.regression_table(FITS, title=r.raw_latex("$a$", "a"))
    assert pickle.loads(pickle.dumps(table))._repr_html_().count(">a</caption>") == 1


def test_a_long_spanning_head_widens_its_columns():
    text = r.regression_table(FITS, spans={"A head that is wider than its column": 1})
    assert len({len(line) for line in text.split("\n") if "***" in line and "<" not in line}) == 1
    assert text.split("\n")[1].strip() == "A head that is wider than its column"


@pytest.mark.parametrize(("models", "terms"), [(1, 1), (6, 20), (15, 70)])
def test_floats_share_out_every_number_once(models, terms):
    frames = crowded(models, terms)
    latex = r.regression_table(frames, format="latex")
    latex = re.sub(r"[\d.]+em|\\textsuperscript|[{}$]", "", latex)
    assert numbers_in(re.sub(".* p .*", "", latex)) == numbers_in(
        re.sub(".* p .*", "", r.regression_table(frames))
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("points", [10, 11, 12])
def test_nothing_leaves_a_plain_articles_page(tmp_path, points):
    tables = [
        r.regression_table(crowded(*shape, points), format="latex", title="A title " * 12)
        for shape in [(2, 18), (4, 25), (6, 20), (11, 40)]
    ]
    tables.append(r.summary_table(MTCARS, by="carb", format="latex"))
    tables.append(r.format_table(crowded(1, 90)[0].assign(more=lambda d: d.term), format="latex"))
    opening = rf"\documentclass[{points}pt]{{article}}\begin{{document}}"
    (tmp_path / "t.tex").write_bytes("\n".join([opening, *tables, r"\end{document}"]).encode())
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "t.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.findall(b"Overfull.*|Float too large.*", log)


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_every_sign_star_and_bracket_survives_pandoc():
    frames, arguments = crowded(6, 20), {"spans": {"Some": [1, 2]}, "digits": 2}
    arguments["rename"] = {frames[0].term[0]: "[first]", frames[0].term[1]: "*wrapped* " * 4}
    latex = r.regression_table(frames, format="latex", **arguments)
    command = ["pandoc", "--from=latex", "--to=html", "--wrap=none"]
    page = subprocess.check_output(command, input=latex, encoding="utf-8")
    found = [
        html.unescape(re.sub("<.*?>", "", cell)).translate(str.maketrans("−’", "-'")).strip()
        for cell in re.findall("<t[dh][ >].*?</t[dh]>", page, re.DOTALL)
    ]
    wanted = Counter(text for row in cells(frames, **arguments)[2:-1] for text in row if text)
    assert not wanted - Counter(found)
