"""Take a file out of a zip, gzip, bzip2 or xz archive."""

import importlib
import io
import re
import zipfile
from pathlib import PurePosixPath
from typing import IO

from rstyle.core.errors import RStyleError, listing

# Each extension's module and signature.
COMPRESSIONS = {
    ".gz": ("gzip", rb"\x1f\x8b"),
    ".bz2": ("bz2", rb"BZh\d1AY&SY"),
    ".xz": ("lzma", rb"\xfd7zXZ"),
}
# An archive is refused if it grows past both. Tables shrink to a fifth or a tenth.
MOST_BYTES, MOST_GROWTH = 2**29, 200
_CHUNK_BYTES = 2**24
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def unpacked(content: bytes, suffix: str = "") -> bytes:
    """The one file in an archive. Anything else, a workbook too, is returned as it is."""
    most = max(MOST_BYTES, MOST_GROWTH * len(content))
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_size(sum(member.file_size for member in archive.infolist()), most)
            if _WORKBOOK_PARTS.isdisjoint(archive.namelist()):
                with archive.open(_only_member(archive)) as stream:
                    content = _read(stream, most)
    for extension, (module, signature) in COMPRESSIONS.items():
        if suffix == extension or re.match(signature, content):
            with importlib.import_module(module).open(io.BytesIO(content)) as stream:
                return _read(stream, most)
    return content


def _only_member(archive: zipfile.ZipFile) -> str:
    # macOS adds hidden files of its own.
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if not names:
        raise RStyleError("The zip archive is empty.")
    if len(names) > 1:
        raise RStyleError(
            f"The zip archive holds {len(names)} files: {listing(names)}. Unpack it, and read one."
        )
    return names[0]


def read_past(stream: IO[bytes] | io.BufferedIOBase, most: int) -> bytes:
    """All of a stream or, if it is longer than `most`, enough of it to show that."""
    content = io.BytesIO()
    while content.tell() <= most and content.write(stream.read(_CHUNK_BYTES)):
        pass
    return content.getvalue()


def _read(stream: IO[bytes], most: int) -> bytes:
    _check_size(len(content := read_past(stream, most)), most)
    return content


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise RStyleError(
            f"The file unpacks to over {most >> 20:,} MB, and over {MOST_GROWTH} times its size. "
            "If that is as it should be, unpack it first."
        )
