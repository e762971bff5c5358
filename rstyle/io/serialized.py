"""R's serialization format, as a tree of plain nodes. The rdata package parses the bytes."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rstyle.core.errors import RStyleError
from rstyle.core.settings import options
from rstyle.io.sources import optional
from rstyle.printing.numbers import as_character

_HEADER = re.compile(rb"(?:RD[XAB][23]\r?\n)?(?P<format>[XAB])\r?\n")
_PARSERS = {
    b"X": ("_xdr", "ParserXDR"),
    b"A": ("_ascii", "ParserASCII"),
    b"B": ("_binary", "ParserBinary"),
}

# The format's codes for kinds of object, and its flags.
_PAIRLIST, _CALL, _BYTE_CODE, _WEAK_REFERENCE, _RAW = 2, 6, 21, 23, 24
_WITH_ATTRIBUTES, _REPEAT, _FIRST_OF_REPEATS = (239, 240), 243, 244  # within byte code
_PERSISTENT, _PACKAGE, _NAMESPACE, _BASE_NAMESPACE, _UNBOUND, _GLOBAL = 247, 248, 249, 250, 252, 253
_HAS_ATTRIBUTES, _HAS_TAG = 1 << 9, 1 << 10
_NA_PAYLOAD = 1954  # what tells R's NA from any other NaN
_LATIN1, _UTF8, _S4 = 1 << 2, 1 << 3, 1 << 4

# What rdata can't parse, with what it can that is laid out alike. None of them is data.
_STAND_INS = {
    _PERSISTENT: _NAMESPACE,
    _PACKAGE: _NAMESPACE,
    _BASE_NAMESPACE: _GLOBAL,
    _UNBOUND: _GLOBAL,
}


class _ParserAdditions:
    """Takes rdata's parser past what else a workspace may hold, since nothing can be skipped."""

    unread: int | None = None

    def parse_int(self: Any) -> int:
        unread, self.unread = self.unread, None
        return super().parse_int() if unread is None else unread  # type: ignore[misc]

    def parse_R_object(self: Any, references: Any = None, *_: Any, **__: Any) -> Any:
        references = [] if references is None else references
        flags = self.parse_int()
        kind = flags & 0xFF
        if kind == _PAIRLIST:
            return self.pairlist(flags, references)
        if kind not in (_RAW, _WEAK_REFERENCE, _BYTE_CODE):
            self.unread = _STAND_INS.get(flags, flags)
            return super().parse_R_object(references)  # type: ignore[misc]
        found = _parsed(kind, self.raw() if kind == _RAW else None)
        if kind == _WEAK_REFERENCE:
            references.append(found)
        elif kind == _BYTE_CODE:
            self.parse_int()  # how many of its calls repeat
            self.pass_constant(_BYTE_CODE, references)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = self.parse_R_object(references)
        return found

    def pass_constant(self: Any, kind: int, references: list[Any]) -> None:
        """Byte code has a layout of its own, and is read only for the symbols that it defines."""
        while kind in (_PAIRLIST, _CALL, _FIRST_OF_REPEATS, *_WITH_ATTRIBUTES):
            if kind == _FIRST_OF_REPEATS:
                self.parse_int()
            else:
                for _ in range(1 + (kind in _WITH_ATTRIBUTES)):  # any attributes, and the tag
                    self.parse_R_object(references)
                self.pass_constant(self.parse_int(), references)
            kind = self.parse_int()
        if kind == _REPEAT:
            self.parse_int()
            return
        self.parse_R_object(references)
        for _ in range(self.parse_int() if kind == _BYTE_CODE else 0):
            self.pass_constant(self.parse_int(), references)

    def pairlist(self: Any, flags: int, references: list[Any]) -> Any:
        """In a loop, where rdata would recurse once for each object of a workspace."""
        pairs = []
        while flags & 0xFF == _PAIRLIST:
            if flags & _HAS_ATTRIBUTES:
                self.parse_R_object(references)
            tag = self.parse_R_object(references) if flags & _HAS_TAG else None
            pairs.append((tag, self.parse_R_object(references)))
            flags = self.parse_int()
        self.unread = flags
        pairs.append((None, self.parse_R_object(references)))  # the end, which is usually NULL
        return _parsed(_PAIRLIST, pairs)

    def raw(self: Any) -> Any:
        length = self.parse_int()
        if hasattr(self, "_readline"):  # text has a line of hexadecimal for each byte
            return np.array([int(self._readline(), 16) for _ in range(length)], np.uint8)
        return np.frombuffer(self.parse_string(length), np.uint8)


def _parsed(kind: int, value: Any) -> Any:
    from rdata.parser import RObject, RObjectInfo, RObjectType

    return RObject(RObjectInfo(RObjectType(kind), False, False, False, 0, 0), value, None)


@dataclass(frozen=True)
class Stored:
    """One of R's objects. Its parts are read only when asked for."""

    parsed: Any
    encoding: str

    def _part(self, parsed: Any) -> "Stored":
        return Stored(parsed.referenced_object or parsed, self.encoding)

    @property
    def _is_compact(self) -> bool:
        return bool(self.parsed.info.type.name == "ALTREP")

    @property
    def is_s4(self) -> bool:
        return bool(self.parsed.info.gp & _S4)

    @functools.cached_property
    def kind(self) -> str:
        """rdata's name for the type: LGL, INT, REAL, STR, VEC, CLO and so on."""
        if not self._is_compact:
            return str(self.parsed.info.type.name)
        code = self.parsed.value[0].value[2][1].value[0]  # after the class and its package
        return str(type(self.parsed.info.type)(code).name)

    def pairs(self) -> Iterator[tuple[str, "Stored"]]:
        """The names and the values of a pairlist."""
        for tag, item in self.parsed.value[:-1] if self.kind == "LIST" else ():
            yield "" if tag is None else self._part(tag).symbol(), self._part(item)

    def symbol(self) -> str:
        return self._text(self.parsed.value) or ""

    @functools.cached_property
    def attributes(self) -> dict[str, "Stored"]:
        own = self.parsed.value[2] if self._is_compact else self.parsed.attributes
        return {} if own is None else dict(self._part(own).pairs())

    def get(self, attribute: str) -> list[Any]:
        """An attribute's values, which are none if it is absent."""
        return self.attributes[attribute].values.tolist() if attribute in self.attributes else []

    @functools.cached_property
    def values(self) -> Any:
        """A vector's values: an array, masked or with None where they are missing, but for NaN."""
        if self._is_compact:
            return self._expanded()
        if self.kind in ("STR", "VEC"):
            read = self._text if self.kind == "STR" else self._part
            return np.fromiter(map(read, self.parsed.value), object, len(self.parsed.value))
        return np.empty(0) if self.kind == "NILVALUE" else self.parsed.value

    def _text(self, string: Any) -> str | None:
        if string.value is None:
            return None
        marks = string.info.gp
        encoding = "utf-8" if marks & _UTF8 else "latin-1" if marks & _LATIN1 else self.encoding
        try:
            return str(string.value.decode(encoding))
        except UnicodeDecodeError:
            raise RStyleError(
                f"its text {string.value[:40]!r} is not {encoding}. In R, convert it with iconv() "
                "from the encoding that it has, and save it again."
            ) from None

    def _expanded(self) -> Any:
        """R saves some vectors as a rule for making them."""
        description, state = map(self._part, self.parsed.value[:2])
        rule = next(description.pairs())[1].symbol()
        if rule in ("compact_intseq", "compact_realseq"):
            length, start, step = state.values
            return (start + step * np.arange(length)).astype(int if self.kind == "INT" else float)
        if rule != "deferred_string" and not rule.startswith("wrap_"):
            raise RStyleError(f"it is stored as {rule}, which only the package that made it reads.")
        source = self._part(state.parsed.value[0][1])
        if rule != "deferred_string":
            return source.values
        return _as_text(source.values, int(state.parsed.value[1][1].value[0]))


def _as_text(numbers: Any, scipen: int) -> Any:
    """R's `as.character`, which it had put off."""
    if numbers.dtype.kind != "f":
        return np.array([None if n is None else str(n) for n in numbers.tolist()], dtype=object)
    distinct, codes = np.unique(numbers.view(np.int64), return_inverse=True)
    with options(scipen=scipen):
        spelt = np.array(list(map(as_character, distinct.view(float).tolist())), dtype=object)
    is_nan = np.isnan(distinct.view(float))
    spelt[is_nan] = "NaN"
    spelt[is_nan & (distinct & 0xFFFFFFFF == _NA_PAYLOAD)] = None
    return spelt[codes]


def unserialize(content: bytes) -> Stored:
    """The file's object. A workspace is a pairlist of objects."""
    optional("rdata", "R's files")
    if not (header := _HEADER.match(content)):
        raise ValueError("it does not begin as R's files do")
    module, name = _PARSERS[header["format"]]
    base = getattr(optional(f"rdata.parser.{module}", "R's files"), name)
    parser = type(name, (_ParserAdditions, base), {})(
        memoryview(content)[header.end() :], expand_altrep=False, altrep_constructor_dict={}
    )
    parsed = parser.parse_all()
    parser.check_complete()
    return Stored(parsed.object, parsed.extra.encoding or "utf-8")
