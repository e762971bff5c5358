"""The reference pages, as Markdown: from the docstrings, and from the index of functions."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import rstyle

INDEX = Path(__file__).parents[1] / "index-of-functions.md"
NAME = re.compile(r"`([\w.]+)`")
ROW = re.compile(r"^\| \[(.*?)\]\((.*?)\) \|(.*)\|(.*)\|(.*)\|$", re.M)
ARGUMENT = re.compile(r"^(\w+(?:, \w+)*): (.*)", re.M)
OWN = "rstyle"  # stands for the package of a function that R lacks


class Entry(NamedTuple):
    """One name in the index. `link` is to the page of the manual that explains it."""

    name: str
    r_name: str | None
    package: str
    purpose: str
    link: str

    @property
    def exported(self) -> Any:
        return getattr(rstyle, self.name.removeprefix("rstyle."))

    @property
    def path(self) -> str:
        """A folder for each package keeps `anova` from `Anova` where file names ignore case."""
        return f"reference/{self.package.split()[0]}/{self.name}.md"

    def linked(self, root: str) -> str:
        return f"[`{self.name}`]({root}/{self.path})"


def entries() -> Iterator[Entry]:
    for purpose, link, names, r_names, package in ROW.findall(INDEX.read_text("utf-8")):
        for name, r_name in zip_longest(NAME.findall(names), NAME.findall(r_names)):
            yield Entry(name, r_name, package.strip() or OWN, purpose, link)


FUNCTIONS = {entry.name: entry for entry in entries() if callable(entry.exported)}
SIGNATURES = {
    name: inspect.signature(entry.exported)
    for name, entry in FUNCTIONS.items()
    if not inspect.isclass(entry.exported)
}
# In prose, `data` or `weights` is an argument more often than it is the function.
UNAMBIGUOUS = FUNCTIONS.keys() - {name for each in SIGNATURES.values() for name in each.parameters}


def with_links(text: str, names: set[str], root: str) -> str:
    return NAME.sub(lambda m: FUNCTIONS[m[1]].linked(root) if m[1] in names else m[0], text)


def usage(name: str) -> str:
    """The call, without annotations: most name types that are not exported."""
    bare = [each.replace(annotation=each.empty) for each in SIGNATURES[name].parameters.values()]
    call = name + str(inspect.Signature(bare)).replace("=Ellipsis", "=...")
    call = re.sub(r"<(?:function|ufunc) '?(\w+).*?>", r"\1", call)
    return textwrap.fill(call, 80, subsequent_indent="    ", break_on_hyphens=False)


def function_page(entry: Entry) -> str:
    """A docstring has a summary, then prose and lines of `argument: meaning`, then an example."""
    prose, _, example = (inspect.getdoc(entry.exported) or "").partition(">>> ")
    prose = with_links(prose, UNAMBIGUOUS - {entry.name}, "../..")
    summary, _, details = prose.replace("\n    ", " ").partition("\n\n")
    details = ARGUMENT.sub(r"\n`\1`\n:   \2\n", details)
    origin = f"In R: `{entry.r_name}`, from {entry.package}. " if entry.r_name else ""
    # Search completes a word and favours rare ones, so `lm` would come after `lmer` and `lm_ridge`.
    boost = sum(name.lower().startswith(entry.name.lower()) for name in FUNCTIONS)
    parts = [
        f"---\nsearch: {{boost: {boost}}}\n---",
        f"# {entry.name}",
        summary,
        f"```python\n{usage(entry.name)}\n```" if entry.name in SIGNATURES else "",
        details,
        f"```pycon\n>>> {example.replace('<BLANKLINE>', '').rstrip()}\n```",
        f"{origin}In the manual: [{entry.purpose}](../../docs/{entry.link}).",
    ]
    return "\n\n".join(parts)


def contents_page() -> str:
    parts = [
        "# Functions by R package",
        "The [index](../docs/index-of-functions.md) has them by task. The examples assume "
        "`from rstyle import *`, with NumPy as `np` and pandas as `pd`.",
    ]
    ordered = sorted(
        FUNCTIONS.values(),
        key=lambda e: (e.package != "base R", e.package == OWN, e.package.lower(), e.name.lower()),
    )
    for package, members in groupby(ordered, key=lambda entry: entry.package):
        parts.append("## Only in rstyle" if package == OWN else f"## {package}")
        parts.append(", ".join(entry.linked("..") for entry in members))
    return "\n\n".join(parts)


def linked_index(markdown: str) -> str:
    """The index, with each name in its second column as a link."""
    cells = re.compile(r"^(\| \[.*?\) \|)([^|]*)", re.M)
    return cells.sub(lambda row: row[1] + with_links(row[2], set(FUNCTIONS), ".."), markdown)


def functions_of(page: str) -> str:
    """The end of a page of the manual: links to the functions that it explains."""
    links = [e.linked("..") for e in FUNCTIONS.values() if f"docs/{e.link}".startswith(page)]
    return f"\n\n---\n\nReference: {', '.join(links)}." if links else ""
