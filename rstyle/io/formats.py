"""The kinds of file, and how each is known: by its first bytes, or else by its extension."""

import re
from dataclasses import dataclass

from rstyle.core.errors import RStyleError

_SIGNED_WITHIN = 1000  # bytes


@dataclass(frozen=True)
class Format:
    """A kind of file: what a message calls it, its signature, and the function that reads it."""

    name: str
    signature: bytes
    reader: str | None = None
    suffixes: tuple[str, ...] = ()
    way_out: str = "Save its table as CSV or .xlsx."

    def refusal(self, expected: str) -> RStyleError:
        way_out = f"Open it with {self.reader}()." if self.reader else self.way_out
        return RStyleError(f"This is {self.name}, not {expected}. {way_out}")


XLSX = Format("an Excel workbook", rb"PK\x03\x04", "read_excel", (".xlsx", ".xlsm"))
XLS = Format("an Excel workbook", rb"\xd0\xcf\x11\xe0", "read_excel", (".xls",))
DTA = Format("a Stata file", rb"<stata_dta>|[\x66-\x73][\x00-\x02]\x01", "read_dta", (".dta",))
SAV = Format("an SPSS file", rb"\$FL[23]", "read_sav", (".sav", ".zsav"))
POR = Format("an SPSS portable file", rb".{200,500}SPSSPORT", "read_sav", (".por",))
SAS = Format("a SAS file", rb"\0{12}\xc2\xea\x81\x60", "read_sas", (".sas7bdat",))
XPT = Format("a SAS transport file", rb"HEADER RECORD\*{7}LIB", "read_sas", (".xpt",))
RDS = Format("an R object", rb"X\n\0\0\0[\2\3]|A\n[23]\n\d{6}\n", "read_rds", (".rds",))
RDA = Format("an R workspace", rb"RD[XA][23]\n[XA]\n", "load", (".rda", ".rdata"))
# pandas' own readers would round long integers that have gaps, and recode Polars' categories.
PARQUET = Format("a Parquet file", rb"PAR1\x15", "pyarrow.parquet.read_table", (".parquet",))
ARROW = Format(
    "an Arrow (Feather) file", rb"ARROW1\0", "pyarrow.feather.read_table", (".feather", ".arrow")
)
CATALOG = Format(
    "a SAS catalog",
    rb"\0{12}\xc2\xea\x81\x63",
    way_out="It holds only labels: pass it as catalog_file=, beside the .sas7bdat file.",
)

_FORMATS = (
    Format("an OpenDocument file", rb"PK\x03\x04.{26}mimetype"),
    *(XLSX, XLS, DTA, SAV, POR, SAS, XPT, RDS, RDA, PARQUET, ARROW, CATALOG),
    Format("a PDF document", rb"%PDF-\d"),
    Format("an image", rb"\x89PNG|\xff\xd8\xff|GIF8[79]a"),
    Format("an SQLite database", rb"SQLite format 3\0"),
    Format("an HDF5 file", rb"\x89HDF"),
    Format("a NumPy array", rb"\x93NUMPY"),
    Format("a JSON document", rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:'),
    Format("an XML document", rb"(?:\xef\xbb\xbf)?<\?xml\s"),
    Format("a Python pickle", rb"\x80[\2-\5]"),
    Format(
        "a compressed archive",
        rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|.{257}ustar(?:\0|  \0)",
        way_out="Unpack it first.",
    ),
    Format(
        "a web page",
        rb"(?:\xef\xbb\xbf)?\s*<(?i:!doctype html|html[\s>])",
        way_out="Save its table as CSV, or use the address of the raw file.",
    ),
)


def format_of(content: bytes, suffix: str = "") -> Format | None:
    """The format that the content is signed with, or that has this extension. Text has none."""
    start = content[:_SIGNED_WITHIN]
    signed = (kind for kind in _FORMATS if re.match(kind.signature, start, re.DOTALL))
    named = (kind for kind in _FORMATS if suffix in kind.suffixes)
    return next(signed, None) or next(named, None)


def expect(content: bytes, *accepted: Format) -> Format:
    """Which of a reader's formats this is. One without a signature is left to its library."""
    if not content:
        raise RStyleError("The file is empty.")
    found = format_of(content) or accepted[0]
    if found not in accepted:
        raise found.refusal(accepted[0].name)
    return found
