"""One version of a Delta table, which deltalake reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem, SetupError, quoted
from reportgen.sources.arrays import as_text, decoded
from reportgen.sources.columns import ColumnSpec, locate
from reportgen.sources.formats.files import sha256_of_listing
from reportgen.sources.rows import DELTA_VERSION, Detail
from reportgen.sources.table import BATCH_ROWS, Batch, SourceTable, some_row


class DeltaTable(SourceTable):
    def __init__(self, path: Path, dataset: Dataset, spec: ColumnSpec | None) -> None:
        self.name = str(path)
        if find_spec("deltalake") is None:
            mend = "In a clone of reportgen, run: pip install '.[delta]'"
            raise SetupError(Problem(path.name, "is a Delta table, and needs deltalake, which is not installed.", mend))
        import deltalake

        self._folder = path.resolve()
        self._is_sample = spec is None
        with self._explained():
            self._table = deltalake.DeltaTable(self._folder)
            self.version = self._table.version() if dataset.delta_version is None else dataset.delta_version
            if self.version > (latest := self._table.version()):
                what = f"has no version {self.version}; its latest is {latest}."
                raise DataError(Problem(self.name, what, "Check delta_version, and that the table was not replaced."))
            if self.version < latest:
                self._table.load_as_version(self.version)
            header = [field.name for field in self._table.schema().fields]
            self._files = sorted(map(Path, self._table.file_uris()))
        if lost := [file for file in self._files if not (file.is_relative_to(self._folder) and file.is_file())]:
            what = f"lacks {quoted(lost[0].name, 200)}, a file of its version {self.version}."
            mend = "VACUUM removes the files of old versions, and a shallow clone has none. Read a full copy."
            raise DataError(Problem(self.name, what, mend))
        self._columns = {name: header[position] for name, position in locate(spec, header, self.name).items()}

    def batches(self) -> Iterator[Batch]:
        with self._explained():
            stream = pa.RecordBatchReader.from_stream(self._table.scan(sorted({*self._columns.values()})))
            for part in stream if self._is_sample else _in_fixed_order(stream.read_all()):
                yield Batch({name: part[key] for name, key in self._columns.items()}, some_row)

    def details(self) -> tuple[Detail, ...]:
        return (Detail(DELTA_VERSION, "position", number=self.version, detected=False),)

    def sha256(self) -> str:
        """The hash of a line with the version, then a listing of its files."""
        return sha256_of_listing(self._files, self._folder, f"version {self.version}\n")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except DataError:
            raise
        except Exception as error:  # deltalake raises plain Exception too
            what = f"cannot be read as a Delta table: {quoted(error, 300)}."
            raise DataError(Problem(self.name, what, "Its log or a file may be damaged, or cleaned up.")) from None


def _in_fixed_order(table: pa.Table) -> Iterator[pa.RecordBatch]:
    """The rows, sorted. A scan's order varies, which would move the last digit of a sum and the spelling of a level."""
    columns = [pa.chunked_array([*map(decoded, each.chunks)]) for each in table.columns] if len(table) else []
    keys = [pa.chunked_array(map(as_text, each.chunks)) if pa.types.is_nested(each.type) else each for each in columns]
    if columns:
        names = table.column_names
        order = pc.sort_indices(pa.table(keys, names), [(name, "ascending") for name in names])
        whole = pa.table(columns, names).combine_chunks()
        for start in range(0, len(order), BATCH_ROWS):
            yield from whole.take(order.slice(start, BATCH_ROWS)).to_batches()
