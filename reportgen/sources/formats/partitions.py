"""A folder of Parquet files, whose sub-folders such as month=2026-01 stand for columns."""

from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

from reportgen.errors import DataError, Problem

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


def parts_of(folder: Path) -> list[Path]:
    """Its files in order of name, without the hidden ones and markers such as _SUCCESS."""
    if any(any(folder.glob(log)) for log in TABLE_LOGS):
        what = "is a Delta, Hudi or Iceberg table, whose folder also holds rows that were replaced or deleted."
        raise DataError(Problem(str(folder), what, "Export the table to plain Parquet."))
    if (folder / "_temporary").exists():
        what = "holds a _temporary folder, so the job that writes it has not finished."
        raise DataError(Problem(str(folder), what, "Wait until it is complete, or export it again."))
    parts = _visible_files(folder)
    if not any(map(_is_parquet, parts)):
        raise DataError(Problem(str(folder), "is a folder.", f"Name a file, or a glob such as {folder.name}/*.csv."))
    if stray := next((part for part in parts if not _is_parquet(part)), None):
        mend = f"Move it away, or name a glob such as {folder.name}/**/*.parquet."
        raise DataError(Problem(str(stray), "is in a folder of Parquet files, but is not one.", mend))
    return parts


def partition_values(file: Path) -> dict[str, str]:
    """From the name=value folders directly above a file. Values stay text, so that 007 keeps its zeros."""
    folders = [*takewhile(lambda name: "=" in name, (parent.name for parent in file.parents))]
    pairs = (name.split("=", 1) for name in reversed(folders))
    return {unquote(key): "" if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def _visible_files(folder: Path) -> list[Path]:
    files = []
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith(".") and ("=" in entry.name or not entry.name.startswith("_")):
            files += _visible_files(entry) if entry.is_dir() else [entry]
    return files


def _is_parquet(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return file.suffix == ".parquet" or stream.read(4) == b"PAR1"
