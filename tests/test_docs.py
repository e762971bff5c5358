"""The manual is complete, its links lead somewhere, and its examples run."""

import doctest
import re
from pathlib import Path

import pytest

import rstyle

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
LINK = re.compile(r"\]\(([^)\s]+)\)")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def anchors(page):
    """The headings, as GitHub spells them in a link."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def indexed():
    """Each name in the index, with the page that its row links to."""
    for row in prose(ROOT / "docs/index-of-functions.md").splitlines():
        if row.startswith("|") and (link := LINK.search(row)):
            for name in re.findall(r"`(\w+)`", row.split("|")[2]):
                yield name, ROOT / "docs" / link[1].partition("#")[0]


def test_the_index_has_every_exported_name_once():
    assert sorted(name for name, _ in indexed()) == sorted(rstyle.__all__)


def test_the_page_that_the_index_names_speaks_of_the_function():
    texts = {page: page.read_text("utf-8") for page in PAGES}
    assert not [name for name, page in indexed() if not re.search(rf"\b{name}\b", texts[page])]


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
