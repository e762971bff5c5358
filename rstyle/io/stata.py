"""`read_dta()`: Stata's data files."""

import codecs
import contextlib
import functools
import io
import re
from typing import Any

from rstyle.core.arguments import public
from rstyle.io import formats
from rstyle.io.encodings import codec_name, guessed
from rstyle.io.sources import Source, read_bytes, refusing
from rstyle.io.variables import DAY, MILLISECOND, Clock, Variable, frame_of
from rstyle.labelled import Frame

# Stata's codes from here up are its missing values, which can have labels too.
_FIRST_MISSING_CODE = 2_147_483_621
_FIRST_UNICODE_FORMAT = 118
# Weeks, months, quarters, halves and years are counts, which people compare with numbers.
_CLOCKS = {r"%-?t?d": Clock(DAY, "1960-01-01"), r"%-?tc": Clock(MILLISECOND, "1960-01-01")}


@public
def read_dta(
    file: Source,
    convert_dates: bool = True,
    convert_factors: bool = True,
    *,
    encoding: str | None = None,
) -> Frame:
    """Read a Stata file, from a path or a URL, as R's `foreign::read.dta` does.

    A variable whose every value has a label becomes a factor, with its levels in the order of
    their codes. Numbers are int64 or float64, however Stata stored them. Days and date-times become
    dates; years, quarters and months stay numbers. Variable labels are in
    `attrs["variable_labels"]`. `encoding` is for files from before Stata 14, which do not name one.

    >>> import io
    >>> saved = io.BytesIO()
    >>> data("warpbreaks").to_stata(saved, write_index=False)
    >>> read_dta(io.BytesIO(saved.getvalue())).tension.cat.categories.tolist()
    ['L', 'M', 'H']
    """
    encoding = None if encoding is None else codec_name(encoding)
    content = read_bytes(file)
    formats.expect(content, formats.DTA)
    with refusing("it as a Stata file"):
        variables, is_unicode = _undecoded_variables(content)
    texts = list(dict.fromkeys(t for v in variables for t in v.texts() if not t.isascii()))
    raw = [text.encode("latin-1") for text in texts]
    spelling = dict(zip(texts, _decoded(raw, encoding, is_unicode), strict=True))
    if spelling:
        variables = [v.respelt(lambda text: spelling.get(text, text)) for v in variables]
    return frame_of(variables, convert_dates, convert_factors)


def _undecoded_variables(content: bytes) -> tuple[list[Variable], bool]:
    """pandas has no public way to take an encoding, or to tell a variable's format and labels."""
    from pandas.io.stata import StataReader

    class ByteReader(StataReader):
        def _set_encoding(self) -> None:
            self._encoding = "latin-1"  # a character for each byte
            self._decode = functools.cache(super()._decode)  # it is called for every cell

    with ByteReader(io.BytesIO(content)) as reader:
        table = reader.read(convert_dates=False, convert_categoricals=False)
        label_sets, labels = reader.value_labels(), reader.variable_labels()
        described = zip(table.items(), reader._lbllist, reader._fmtlist, strict=True)
        return [
            Variable.of(
                name,
                column,
                labels[name],
                _without_missing(label_sets.get(label_set, {})),
                next((clock for start, clock in _CLOCKS.items() if re.match(start, shown)), None),
            )
            for (name, column), label_set, shown in described
        ], reader._format_version >= _FIRST_UNICODE_FORMAT


def _without_missing(labels: dict[Any, str]) -> dict[Any, str]:
    return {code: label for code, label in labels.items() if code < _FIRST_MISSING_CODE}


def _decoded(texts: list[bytes], encoding: str | None, is_unicode: bool) -> list[str]:
    if encoding is not None:
        with refusing(f"the file's text as {encoding}"):
            return [text.decode(encoding) for text in texts]
    if is_unicode:
        # Stata cuts text at a number of bytes, which may fall inside its last character.
        with contextlib.suppress(UnicodeError):
            return [codecs.utf_8_decode(text, "strict", False)[0] for text in texts]
    guess, _ = guessed(b" ".join(texts))
    return [text.decode(guess) for text in texts]
