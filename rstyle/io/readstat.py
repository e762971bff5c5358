"""`read_sav()` and `read_sas()`: the files of SPSS and SAS, through pyreadstat."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rstyle.core.arguments import public
from rstyle.core.errors import RStyleError
from rstyle.io import formats
from rstyle.io.encodings import codec_name
from rstyle.io.sources import Source, optional, read_bytes, refusing
from rstyle.io.variables import DAY, SECOND, Clock, Variable, frame_of
from rstyle.labelled import Frame

_PARSERS = {
    formats.SAV: "read_sav",
    formats.POR: "read_por",
    formats.SAS: "read_sas7bdat",
    formats.XPT: "read_xport",
    formats.CATALOG: "read_sas7bcat",
}
# Where the iconv library has another name than Python.
_ICONV_NAMES = {"mac-roman": "macintosh", "euc_jp": "euc-jp", "euc_kr": "euc-kr"}

# The display formats that mark a number as a time. pyreadstat's own conversion knows fewer, and
# wraps a duration at 24 hours.
_SPSS_CLOCKS = {
    "[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR": Clock(SECOND, "1582-10-14"),
    "[DM]?TIME": Clock(SECOND),
}
_SAS_CLOCKS = {
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|([BE]|IS)8601D[NTXZ]|NLDATM[A-Z]*"
    "|EURDFDT": Clock(SECOND, "1960-01-01"),
    "DATE|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|(WEEK|WORD)DAT[EX]|JULIAN"
    "|([BE]|IS)8601DA|NLDATE[A-Z]*|EURDF(DD|DE|MY|WDX|WKX)|YEAR|QTRR?|MONTH|MONNAME|DAY|DOWNAME"
    "|WEEKDAY|JULDAY|WEEK[UVW]": Clock(DAY, "1960-01-01"),
    "TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|([BE]|IS)8601TM": Clock(SECOND),
}


@public
def read_sav(
    file: Source,
    encoding: str | None = None,
    user_na: bool = False,
    *,
    convert_dates: bool = True,
    convert_factors: bool = True,
) -> Frame:
    """Read an SPSS file (.sav, .zsav or .por), from a path or a URL.

    The codes that the file declares missing are missing, unless `user_na` keeps them. A variable
    whose every value has a label becomes a factor, as in `read_dta`. Variable labels are in
    `attrs["variable_labels"]`. `encoding` overrides the one that the file names.

    >>> import pyreadstat, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ages = pd.DataFrame({"age": [34, 99]})
    ...     pyreadstat.write_sav(ages, f"{folder}/d.sav", missing_ranges={"age": [99]})
    ...     read_sav(f"{folder}/d.sav")
      age
    1  34
    2  NA
    """
    content = read_bytes(file)
    kind = formats.expect(content, formats.SAV, formats.POR)
    # pyreadstat tells which codes are missing only if it is asked to keep them.
    options = {"user_missing": True} if kind is formats.SAV else {}
    columns, about = _parse(content, kind, encoding, disable_datetime_conversion=True, **options)
    missing = {} if user_na else about.missing_ranges
    variables = _variables(columns, about, about.variable_value_labels, missing, _SPSS_CLOCKS)
    return frame_of(list(variables), convert_dates, convert_factors)


@public
def read_sas(
    data_file: Source,
    catalog_file: Source | None = None,
    encoding: str | None = None,
    *,
    convert_dates: bool = True,
    convert_factors: bool = True,
) -> Frame:
    """Read a SAS file (.sas7bdat, or .xpt for transport), from a path or a URL.

    SAS keeps value labels apart, in a .sas7bcat file. With that as `catalog_file`, a variable whose
    every value has a label becomes a factor, as in `read_dta`. Variable labels are in
    `attrs["variable_labels"]`. `encoding` overrides the one that the file names.

    >>> import pyreadstat, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ages = pd.DataFrame({"age": [34, 61]})
    ...     pyreadstat.write_xport(ages, f"{folder}/d.xpt", column_labels=["Age in years"])
    ...     read_sas(f"{folder}/d.xpt").attrs
    {'variable_labels': {'age': 'Age in years'}}
    """
    content = read_bytes(data_file)
    kind = formats.expect(content, formats.SAS, formats.XPT)
    # The format does not count its rows, but it comes in records of 80 bytes.
    if kind is formats.XPT and len(content) % 80:
        raise RStyleError("Cannot read it as a SAS transport file: it is cut short or damaged.")
    columns, about = _parse(content, kind, encoding, disable_datetime_conversion=True)
    label_sets = {}
    if catalog_file is not None:
        catalog = read_bytes(catalog_file)
        _, listed = _parse(catalog, formats.expect(catalog, formats.CATALOG), encoding)
        label_sets = {name.upper(): labels for name, labels in listed.value_labels.items()}
    value_labels = {
        name: label_sets.get(_format_name(shown), {})
        for name, shown in about.original_variable_types.items()
    }
    variables = _variables(columns, about, value_labels, {}, _SAS_CLOCKS)
    return frame_of(list(variables), convert_dates, convert_factors)


def _parse(
    content: bytes, kind: formats.Format, encoding: str | None, **options: Any
) -> tuple[pd.DataFrame, Any]:
    """The columns, and pyreadstat's metadata."""
    parser = getattr(optional("pyreadstat", "SPSS and SAS files"), _PARSERS[kind])
    if encoding is not None:
        if kind is formats.POR:
            raise RStyleError("encoding= does not apply to an SPSS portable file.")
        name = codec_name(encoding)
        options["encoding"] = _ICONV_NAMES.get(name, name)
    # Only its newest versions read from memory.
    with refusing(f"it as {kind.name}"), tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.write_bytes(content)
        try:
            return parser(str(path), **options)
        except Exception as error:
            if not isinstance(error, UnicodeError) and "encoding" not in str(error):
                raise
            raise RStyleError(
                f"The file's text is not in {encoding or 'the encoding that it claims'}. Pass its "
                "encoding=, which is 'cp1252' if it is Western European and from Windows."
            ) from error


def _format_name(shown: str | None) -> str:
    """A display format without its width: DATE for DATE9."""
    return (shown or "").rstrip("0123456789.").upper()


def _variables(
    columns: pd.DataFrame,
    about: Any,
    value_labels: Mapping[str, Mapping[Any, str]],
    missing: Mapping[str, list[dict[str, Any]]],
    clocks: Mapping[str, Clock],
) -> Iterator[Variable]:
    for name, label in zip(about.column_names, about.column_labels, strict=True):
        if not name:
            raise RStyleError("The file is damaged: one of its variables has no name.")
        is_text = about.readstat_variable_types[name] == "string"
        values = np.array(columns[name], dtype=object if is_text else float)
        labels = value_labels.get(name, {})
        for span in missing.get(name, ()):
            low, high = span["lo"], span["hi"]
            values[values == low if is_text else (low <= values) & (values <= high)] = None
            labels = {code: text for code, text in labels.items() if not low <= code <= high}
        shown = _format_name(about.original_variable_types.get(name))
        clock = next((clock for names, clock in clocks.items() if re.fullmatch(names, shown)), None)
        yield Variable.of(name, values, label, labels, clock)
