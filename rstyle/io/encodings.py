"""Bytes to text."""

import codecs
import re

from rstyle.core.errors import RStyleError, warn

# What Excel saves. Nearly any bytes are valid Windows-1252, so it comes last.
_USUAL = ["utf_8", "utf_16", "cp1252"]
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_R_NAMES = {"UTF-8-BOM": "utf-8", "UCS-2LE": "utf-16-le", "UCS-2BE": "utf-16-be"}
_BREAK = re.compile(r"[\0-@|]")  # ASCII spaces, digits and punctuation
_OTHERS = "'cp1250' (Central European), 'cp1251' (Cyrillic), 'mac_roman' or 'shift_jis'"


def codec_name(encoding: str) -> str:
    """The standard name of the encoding that the user gave."""
    try:
        "".encode(known := _R_NAMES.get(str(encoding).upper(), encoding))
        return codecs.lookup(known).name
    except (LookupError, TypeError, ValueError):
        raise RStyleError(
            f"encoding={encoding!r} is unknown. Names look like 'utf-8' or 'cp1252'."
        ) from None


def guessed(raw: bytes) -> tuple[str, str]:
    """The first usual encoding in which the bytes are valid, and their text."""
    if raw.isascii():
        return "ascii", raw.decode()
    from charset_normalizer import from_bytes

    # A table is not prose, so how much it looks like a language must not count.
    matches = from_bytes(
        raw, steps=1, chunk_size=32, threshold=100, cp_isolation=_USUAL, preemptive_behaviour=False
    )
    valid = {name: match for match in matches for name in match.could_be_from_charset}
    if (encoding := next(filter(valid.__contains__, _USUAL), None)) is None:
        raise RStyleError(
            "The file is not UTF-8, UTF-16 or Windows-1252 text. If it is text, pass its "
            f"encoding=, such as {_OTHERS}."
        )
    text = str(valid[encoding])
    if encoding == "cp1252":
        # Other 8-bit encodings pass for this one, and only a reader can tell that one did.
        warn(
            "The file is not UTF-8, so it was read as Windows-1252, which gives "
            f"'{_non_ascii_word(text)}'. If that is right, encoding='cp1252' says so. If not, pass "
            f"its encoding=, such as {_OTHERS}."
        )
    return encoding, text


def _non_ascii_word(text: str) -> str:
    """A word that is not ASCII. A no-break space shows nothing, so any other is better."""
    odd = re.search(r"[^\0-\x7f\xa0]", text)
    at = odd.start() if odd else text.index("\xa0")
    return _BREAK.split(text[max(at - 20, 0) : at])[-1] + _BREAK.split(text[at : at + 20])[0]


def decoded(raw: bytes, encoding: str | None) -> str:
    """The text, in the given encoding or in a usual one."""
    if encoding is None and b"\0" in raw and raw[:2] not in _UTF16_MARKS:
        encoding = "latin-1"  # no text, so it is refused below, with no warning about its words
    try:
        text = guessed(raw)[1] if encoding is None else raw.decode(codec_name(encoding))
    except UnicodeError:
        raise RStyleError(
            f"The file is not {encoding} text. Without encoding=, UTF-8, UTF-16 and "
            "Windows-1252 are tried."
        ) from None
    if (zero := text.find("\0")) >= 0:
        if "\0" not in text[:20:2] and set(text[1:20:2]) == {"\0"}:
            raise RStyleError("The file looks like UTF-16. If it is, pass encoding='utf-16-le'.")
        line = text.count("\n", 0, zero) + 1
        raise RStyleError(
            f"Line {line} has a zero byte, so the file is binary, damaged, or needs its encoding=."
        )
    return text
