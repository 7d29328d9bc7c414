"""A look at the top of a file whose column names are not known yet."""

from pathlib import Path

import pyarrow as pa

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem
from reportgen.sources.arrays import as_text, decoded
from reportgen.sources.formats.files import find_files, unreadable
from reportgen.sources.formats.registry import format_of
from reportgen.sources.table import Table


def peek(path: Path, dataset: Dataset, rows: int = 20_000) -> dict[str, pa.Array]:
    """The first rows of every column that has a name of its own, as text or typed. Of a glob, the first file's."""
    file = find_files(path)[0]
    try:
        parts = _first_rows(format_of(file).open(file, dataset, None), rows)
    except OSError as error:
        raise unreadable(file, error) from None
    if not parts:
        raise DataError(Problem(str(file), "has column names but no rows.", "Check the query or export that made it."))
    return {name: _joined([part[name] for part in parts]) for name in parts[0]}


def _first_rows(table: Table, rows: int) -> list[dict[str, pa.Array]]:
    parts = []
    for batch in filter(len, table.batches()):
        parts.append({name: decoded(array.slice(0, rows)) for name, array in batch.columns.items()})
        rows -= len(batch)
        if rows <= 0:
            break
    return parts


def _joined(arrays: list[pa.Array]) -> pa.Array:
    one_type = len({array.type for array in arrays}) == 1
    return pa.concat_arrays(arrays if one_type else [as_text(array) for array in arrays])
