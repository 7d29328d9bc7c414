"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem, quoted
from reportgen.sources.columns import Wanted
from reportgen.sources.rows import Detail
from reportgen.sources.selection import select
from reportgen.sources.table import BATCH_ROWS, Batch, rows_after


class ParquetTable:
    expects_point = True

    def __init__(self, path: Path, dataset: Dataset, wanted: Wanted | None) -> None:
        self.name = str(path)
        with self._opened() as file:
            header = file.schema_arrow.names
        self._stored = {name: header[position] for name, position in select(wanted, header, self.name).items()}

    def batches(self) -> Iterator[Batch]:
        before = 0
        with self._opened() as file:
            for part in file.iter_batches(BATCH_ROWS, columns=sorted(set(self._stored.values()))):
                part.validate(full=True)
                yield Batch({name: part.column(stored) for name, stored in self._stored.items()}, rows_after(before))
                before += len(part)
            if before != file.metadata.num_rows:
                raise ValueError(f"{before} rows were read of {file.metadata.num_rows}")

    def details(self) -> tuple[Detail, ...]:
        return ()

    @contextmanager
    def _opened(self) -> Iterator[pq.ParquetFile]:
        try:
            with (
                pa.OSFile(self.name) as stream,
                pq.ParquetFile(stream, page_checksum_verification=True, pre_buffer=False) as file,
            ):
                yield file
        except (pa.ArrowException, OSError, ValueError) as error:
            what = f"cannot be read as Parquet: {quoted(error, 160)}."
            raise DataError(Problem(self.name, what, "It may be damaged or cut short: export it again.")) from None
