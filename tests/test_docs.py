"""The manual is complete, its links lead somewhere, and its examples run."""

import doctest
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import rstyle

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r"\]\(([^)\s]+)\)")
REFERENCE = SimpleNamespace(**runpy.run_path(str(ROOT / "docs/mkdocs/reference.py")))

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_index_has_every_exported_name_once():
    apart = ["rstyle.df", "rstyle.dt", "rstyle.test"]
    assert sorted(entry.name for entry in REFERENCE.entries()) == sorted(rstyle.__all__ + apart)


def test_the_index_pairs_each_name_with_rs():
    """A reference page takes R's name from the same position in the row."""
    pairs = {(e.name.removeprefix("rstyle."), e.r_name) for e in REFERENCE.entries() if e.r_name}
    renamed = {(name, r_name) for name, r_name in pairs if name != r_name.replace(".", "_")}
    assert renamed == {("read_rds", "readRDS"), ("plot_ci", "ci.plot")}


def test_the_index_says_what_it_has_of_each_package():
    section = prose(REFERENCE.INDEX).partition("## By R package")[2].partition("\n## ")[0]
    listed = ", ".join(re.findall(r"^\| (.*?) \|", section, re.M)).split(", ")
    assert {entry.package for entry in REFERENCE.entries()} - {*listed} == {REFERENCE.OWN}


def test_the_page_that_the_index_names_speaks_of_the_function():
    texts = {page.name: page.read_text("utf-8") for page in PAGES}
    for entry in REFERENCE.entries():
        name = entry.name.removeprefix("rstyle.")
        assert re.search(rf"\b{name}\b", texts[entry.link.partition("#")[0]]), name


def test_reference_pages_stay_apart_where_file_names_ignore_case():
    paths = [entry.path.lower() for entry in REFERENCE.FUNCTIONS.values()]
    assert len(set(paths)) == len(paths)


def test_a_reference_page_has_the_call_the_arguments_the_example_and_the_origin():
    page = REFERENCE.function_page(REFERENCE.FUNCTIONS["polr"])
    assert "```python\npolr(formula, data=None, " in page
    assert "\n`weights`\n:   how many observations" in page
    assert "those of [`lm`](../../reference/base/lm.md)" in page
    assert "```pycon\n>>> polr(" in page
    assert "In R: `polr`, from MASS." in page
    assert "(../../docs/categories.md#ordered-categories)" in page


@pytest.mark.parametrize(
    ("formula", "package"), [("dist ~ s(speed)", "pygam"), ("Surv(dist) ~ speed", "lifelines")]
)
def test_a_formula_for_a_model_that_is_left_out_gets_the_advice_of_the_index(formula, package):
    assert f"| `{package}` |" in prose(REFERENCE.INDEX)
    with pytest.raises(rstyle.RStyleError, match=f"use {package}"):
        rstyle.lm(formula, rstyle.data("cars"))


def test_every_exported_function_and_class_has_an_example():
    """pytest runs them, as doctests."""
    examples = doctest.DocTestParser().get_examples
    exported = {name: getattr(rstyle, name) for name in rstyle.__all__}
    assert not [n for n, each in exported.items() if callable(each) and not examples(each.__doc__)]


@each_page
def test_every_link_resolves(page):
    for link in LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page))):
        if not link.startswith("http"):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), link
            assert not anchor or anchor in anchors(target), link


@each_page
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    exec("from rstyle import *", names)
    for language, code in FENCED.findall(page.read_text("utf-8")):
        if language == "python" and code.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(session).failed
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
