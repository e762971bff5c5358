"""Source packages from a CRAN mirror, and the cache that keeps them as they came."""

import gzip
import hashlib
import io
import os
import re
import tempfile
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from rstyle.core.errors import RStyleError, suggestion, warn
from rstyle.datasets.packages import SourcePackage, within_limit
from rstyle.io.sources import TIMEOUT_SECONDS, is_url, refusing

CRAN = "https://cloud.r-project.org"

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9.]*[A-Za-z0-9]")
_VERSION = re.compile(r"[0-9]{1,20}([.-][0-9]{1,20})+")
_FIELD = re.compile(r"^(Package|Version|MD5sum|Path):[ \t]*(\S+)", re.MULTILINE)
_AGAIN = "Nothing was kept. Try again, or name another mirror with repos=."


class _NotThere(RStyleError):
    """The mirror answered that it has no such file."""


def source_package(package: str, repos: str | None) -> SourcePackage:
    """The package, from the cache if it is there."""
    if not _NAME.fullmatch(package):
        raise RStyleError(f"package={package!r} is not the name of an R package.")
    repos = CRAN if repos is None else repos
    if not isinstance(repos, str) or not is_url(repos):
        raise RStyleError(f"repos= must be one mirror's URL, such as '{CRAN}', not {repos!r}.")
    repos = repos.rstrip("/")
    folder = _cache_of(repos)
    for path in folder.glob(f"{package}_*.tar.gz"):
        with refusing(f"the cached {path}", "Delete it, and it will be downloaded again."):
            return SourcePackage(package, path.read_bytes())

    entry = _listed(package, repos)
    file = f"{package}_{entry['Version']}.tar.gz"
    content = _download(url := f"{repos}/src/contrib/{file}")
    checksum = hashlib.md5(content, usedforsecurity=False).hexdigest()
    with refusing(f"the broken download of {url}", _AGAIN):
        if entry.get("MD5sum", checksum).lower() != checksum:
            raise ValueError("its checksum is not the one that the mirror lists")
        source = SourcePackage(package, content)
    _keep(content, folder / file)
    return source


def _cache_of(repos: str) -> Path:
    """A folder for each mirror, since two may have different packages of one name."""
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return root / "rstyle" / hashlib.sha256(repos.encode()).hexdigest()[:16]


def _keep(content: bytes, path: Path) -> None:
    """The file appears whole or not at all."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            (partial := Path(scratch, "partial")).write_bytes(content)
            partial.replace(path)
    except OSError as error:
        warn(
            f"The package can't be kept in {path.parent} ({error.strerror}), so it will be "
            "downloaded each time. Set XDG_CACHE_HOME to a folder that you can write in."
        )


def _listed(package: str, repos: str) -> dict[str, str]:
    """The index's fields for the newest version."""
    entries = (dict(_FIELD.findall(text)) for text in re.split(r"\n\s*\n", _index(repos)))
    # CRAN lists some packages again, under a Path, for other versions of R.
    current = [
        entry
        for entry in entries
        if "Package" in entry and "Path" not in entry
        if _VERSION.fullmatch(entry.get("Version", ""))
    ]
    if not current:
        raise RStyleError(f"{repos} lists no packages. Is repos= the URL of a CRAN mirror?")
    if not (versions := [entry for entry in current if entry["Package"] == package]):
        hint = suggestion(package, (entry["Package"] for entry in current))
        raise RStyleError(f"{repos} has no package '{package}'.{hint}")
    return max(versions, key=lambda entry: list(map(int, re.split("[.-]", entry["Version"]))))


def _index(repos: str) -> str:
    url = f"{repos}/src/contrib/PACKAGES"
    try:
        packed = _download(f"{url}.gz")
    except _NotThere:  # only the plain index is required of a repository
        return _download(url).decode("latin-1")
    with refusing(f"the broken download of {url}.gz", _AGAIN):
        return within_limit(gzip.GzipFile(fileobj=io.BytesIO(packed)), url).decode("latin-1")


def _download(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content = within_limit(response, url)
            if response.length:  # what was promised and never came
                raise IncompleteRead(content, response.length)
            return content
    except HTTPError as error:
        error.close()
        raise (_NotThere if error.code in (403, 404) else RStyleError)(
            f"The mirror answered {error.code} ({error.reason}) for {url}. Check that repos= is "
            "the URL of a CRAN mirror, or try again later."
        ) from None
    except URLError as error:
        raise RStyleError(
            f"Cannot reach {url}: {error.reason}. The package is not in the cache yet, so check "
            "the network, or name another mirror with repos=."
        ) from None
    except RStyleError:
        raise
    except (OSError, HTTPException, ValueError) as error:
        raise RStyleError(f"The download of {url} is broken: {error}. {_AGAIN}") from None
