"""Lays the site out as the repository is, so that one relative link serves both."""

import re
from collections.abc import Iterator
from pathlib import Path

import nbformat
import reference
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).parents[2]


class PageFile(File):
    """A page, whatever its name ends in: a vignette, or the licence."""

    def is_documentation_page(self) -> bool:
        return True


def vignette(path: Path) -> Iterator[str]:
    """A notebook's cells and stored outputs, as Markdown. Progress bars go to stderr."""
    for cell in nbformat.read(path, as_version=4).cells:
        yield cell.source if cell.cell_type == "markdown" else f"```python\n{cell.source}\n```"
        for output in cell.get("outputs", []):
            data = output.get("data") or {"text/plain": output.text}
            if "image/png" in data:
                yield f"![The code's plot](data:image/png;base64,{data['image/png'].strip()})"
            elif "text/html" in data:
                yield data["text/html"]
            elif output.get("name") != "stderr":
                yield f"```{{.text .output}}\n{data['text/plain']}\n```"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = {entry.path: reference.function_page(entry) for entry in reference.FUNCTIONS.values()}
    pages["reference/index.md"] = reference.contents_page()
    pages["LICENSE"] = f"# Licence\n\n{(ROOT / 'LICENSE').read_text('utf-8')}"
    for path in ROOT.glob("vignettes/*.ipynb"):
        pages[f"vignettes/{path.name}"] = "\n\n".join(vignette(path))
    sources = [path for pattern in config.extra["sources"] for path in ROOT.glob(pattern)]
    places = str(ROOT), config.site_dir, config.use_directory_urls
    return Files(
        [file for file in files if file.src_dir != config.docs_dir]  # the theme's own
        + [File(path.relative_to(ROOT).as_posix(), *places) for path in sources]
        + [PageFile.generated(config, uri, content=text) for uri, text in pages.items()]
    )


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.name == reference.INDEX.stem:
        return reference.linked_index(markdown)
    return markdown + reference.functions_of(page.file.src_uri)


def on_page_content(html: str, **_: object) -> str:
    """A bar in a table's code is escaped for git hosts, and Python-Markdown keeps the backslash."""
    return re.sub(r"<td.*?</td>", lambda cell: cell[0].replace(r"\|", "|"), html)
