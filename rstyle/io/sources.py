"""Where a file's bytes come from, and what to say when a library cannot read them."""

import contextlib
import importlib
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import IO, TypeAlias
from urllib.parse import urlsplit

from rstyle.core.errors import RStyleError, suggestion
from rstyle.io.archives import unpacked

Source: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]

TIMEOUT_SECONDS = 60


def is_url(name: str) -> bool:
    return name.lower().startswith(("http://", "https://"))


def suffixes(name: str) -> list[str]:
    """The extensions of a path or of a URL's path, in lower case."""
    return Path((urlsplit(name).path if is_url(name) else name).lower()).suffixes


def read_bytes(file: Source) -> bytes:
    """The contents of a path, a URL or an open file, unpacked if they are an archive."""
    if hasattr(file, "read"):
        with refusing("the open file"):
            content = file.read()
            return content.encode() if isinstance(content, str) else unpacked(content)
    if not isinstance(file, str | os.PathLike):
        raise RStyleError(f"file= must be a path or a URL, not a {type(file).__name__}.")
    name = os.fspath(file)
    with refusing(f"'{name}'"):
        content = _download(name) if is_url(name) else _read_path(Path(name).expanduser())
        return unpacked(content, "".join(suffixes(name)[-1:]))


def _download(url: str) -> bytes:
    from urllib.request import urlopen  # slow to import

    with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        return response.read()


def _read_path(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        folder = path.resolve().parent
        hint = suggestion(path.name, (other.name for other in folder.glob("*")))
        raise RStyleError(f"There is no file '{path.name}' in {folder}.{hint}") from None


@contextlib.contextmanager
def refusing(what: str, way_out: str = "") -> Iterator[None]:
    """Turn a library's failure into a refusal. On a damaged file, they raise all kinds of error."""
    try:
        yield
    except (RStyleError, MemoryError):
        raise
    except Exception as error:
        cause = (str(error) or type(error).__name__).splitlines()[0].rstrip(".")
        raise RStyleError(f"Cannot read {what}: {cause}. {way_out}".strip()) from error


def optional(package: str, kind: str, action: str = "Reading", project: str = "") -> ModuleType:
    """A file format's library, which may not be installed."""
    try:
        return importlib.import_module(package)
    except ImportError:
        name = project or package
        raise RStyleError(f"{action} {kind} needs the package {name}: pip install {name}") from None
