"""The datasets in an R source package. It is read in memory, and none of its code is run."""

import contextlib
import gzip
import io
import re
import tarfile
from typing import Any

from rstyle.core.errors import RStyleError, nearest_or_all
from rstyle.io.archives import read_past
from rstyle.io.rfiles import load, read_object, saved_objects
from rstyle.io.sources import optional, refusing
from rstyle.io.spaced import read_table

MOST_BYTES = 2**29  # of a download, and of what it unpacks to
MOST_FILES = 100_000

_CODE, _SAVED = ("R", "r"), ("RData", "rdata", "rda")
_SEPARATORS = {"tab": "", "txt": "", "TXT": "", "csv": ";", "CSV": ";"}
_EXTENSIONS = (*_CODE, *_SAVED, *_SEPARATORS)  # of a dataset's files, R takes the first
_FILE = re.compile(rf"([^/]+)\.({'|'.join(_EXTENSIONS)})(?:\.(?:gz|bz2|xz))?")


def within_limit(stream: io.BufferedIOBase, what: str) -> bytes:
    if len(content := read_past(stream, MOST_BYTES)) > MOST_BYTES:
        raise RStyleError(f"{what} is over the limit of {MOST_BYTES >> 20:,} MB.")
    return content


class SourcePackage:
    """The files of a package's folder `data`."""

    def __init__(self, name: str, tarball: bytes) -> None:
        self.name = name
        self._files: dict[str, dict[str, bytes]] = {}  # by dataset, then by extension
        unpacked = within_limit(gzip.GzipFile(fileobj=io.BytesIO(tarball)), f"Unpacked, {name}")
        is_package = False
        with tarfile.open(fileobj=io.BytesIO(unpacked), mode="r:") as archive:
            for count, member in enumerate(archive, 1):
                if count > MOST_FILES:
                    raise RStyleError(f"{name} is over the limit of {MOST_FILES:,} files.")
                path = member.name.removeprefix("./")
                is_package |= path == f"{name}/DESCRIPTION"
                folder, _, file = path.rpartition("/")
                is_plain = member.isfile() and not member.issparse()
                if folder == f"{name}/data" and is_plain and (found := _FILE.fullmatch(file)):
                    content = unpacked[member.offset_data : member.offset_data + member.size]
                    self._files.setdefault(found[1], {})[found[2]] = content
        if not is_package:
            raise ValueError(f"it is not the source of the package {name}")

    def contents(self) -> dict[str, str]:
        """How each dataset is stored."""
        kinds = dict.fromkeys(_CODE, "R code, which is not run")
        kinds |= dict.fromkeys(_SAVED, "saved by R") | dict.fromkeys(_SEPARATORS, "a text table")
        names = sorted(self._files, key=str.casefold)
        return {name: kinds[self._file(name)[0]] for name in names}

    def _file(self, name: str) -> tuple[str, io.BytesIO]:
        extension = min(self._files[name], key=_EXTENSIONS.index)
        return extension, io.BytesIO(self._files[name][extension])

    def dataset(self, name: str) -> Any:
        with refusing(f"'{name}' in the package {self.name}"):
            return self._from_own_file(name) if name in self._files else self._from_any_file(name)

    def _from_own_file(self, name: str) -> Any:
        extension, file = self._file(name)
        if extension in _CODE:
            raise RStyleError(
                f"The package {self.name} makes '{name}' with R code, which rstyle never runs. "
                "Load it in R, write it with saveRDS(), and read that with read_rds()."
            )
        if extension in _SEPARATORS:
            return read_table(file, True, _SEPARATORS[extension], dec=".", stringsAsFactors=True)
        objects = dict(saved_objects(file))
        if name in objects or len(objects) == 1:
            return read_object(objects.get(name) or objects.popitem()[1], name)
        return load(self._file(name)[1])

    def _from_any_file(self, name: str) -> Any:
        """A file may hold several datasets, under other names than its own."""
        known = set(self._files)
        for extension, file in map(self._file, self._files):
            if extension in _SAVED:
                optional("rdata", "R's files")
                objects = {}
                # A file that can't be read says so when it is asked for by name.
                with contextlib.suppress(RStyleError), refusing("it"):
                    objects = dict(saved_objects(file))
                if name in objects:
                    return read_object(objects[name], name)
                known.update(objects)
        hint = nearest_or_all(name, sorted(known), "It has")
        raise RStyleError(f"The package {self.name} has no dataset '{name}'.{hint}")
