"""The registry of file formats. A file's first bytes decide, and then its suffix."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem
from reportgen.sources.columns import Wanted
from reportgen.sources.delimited.table import DelimitedTable
from reportgen.sources.parquet import ParquetTable
from reportgen.sources.table import Table

Opener = Callable[[Path, Dataset, Wanted | None], Table]
"""With None for the wanted columns, it finds the header by itself and reads them all."""


@dataclass(frozen=True)
class Format:
    name: str
    open: Opener
    magic: tuple[bytes, ...] = ()
    suffixes: tuple[str, ...] = ()


def _refusal(what: str, mend: str = "Save the table as CSV or Parquet.") -> Opener:
    def refuse(path: Path, dataset: Dataset, wanted: Wanted | None) -> Table:
        raise DataError(Problem(str(path), f"is {what}.", mend))

    return refuse


_PICKLE = _refusal("a pickle, which is never read, because loading one can run code")
_COMPRESSED = _refusal("compressed", "Unpack it and name the file inside.")

DELIMITED = Format("csv", DelimitedTable)
FORMATS = (
    Format("parquet", ParquetTable, (b"PAR1\x15",), (".parquet", ".pq")),
    Format("pickle", _PICKLE, (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"), (".pkl", ".pickle", ".joblib")),
    Format("zip", _refusal("a workbook or a zip archive"), (b"PK\x03\x04",)),
    Format("xls", _refusal("an Excel workbook"), (b"\xd0\xcf\x11\xe0",)),
    Format("compressed", _COMPRESSED, (b"\x1f\x8b", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"), (".bz2",)),
    Format("feather", _refusal("a Feather file"), (b"ARROW1",)),
    Format("json", _refusal("JSON"), suffixes=(".json", ".jsonl", ".ndjson")),
    Format("sas", _refusal("a SAS, SPSS or Stata file"), suffixes=(".sas7bdat", ".xpt", ".sav", ".dta")),
)


def format_of(path: Path) -> Format:
    with path.open("rb") as stream:
        start = stream.read(16)
    by_magic = [each for each in FORMATS if start.startswith(each.magic)]
    by_suffix = [each for each in FORMATS if path.suffix.lower() in each.suffixes]
    return (*by_magic, *by_suffix, DELIMITED)[0]
