"""A source that has been read into memory, uncleaned, and its parts by the level of `split.by`.

A level's part is cleaned and counted as if its files held no other row, so nothing of another level can reach it.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen import progress
from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem
from reportgen.metrics.tally import Flags
from reportgen.sources.arrays import decoded, distinct, taken, texts
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.cleaning.ids import Hashes, hash_ids, id_text
from reportgen.sources.cleaning.readers import Spellings, level_key
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.rows import Detail, Labels, Reading, groups
from reportgen.sources.table import Batch, Faults, SourceTable, absent_level_error, some_row


@dataclass(frozen=True, eq=False)
class HeldTable(SourceTable):
    name: str
    parts: Sequence[Batch]
    notes: tuple[Detail, ...]
    expects_point: bool = True

    def batches(self) -> Iterator[Batch]:
        return iter(self.parts)

    def details(self) -> tuple[Detail, ...]:
        return self.notes


@dataclass(frozen=True, eq=False)
class HeldSource:
    """A `Source` in memory. A level's can be pickled."""

    name: str
    spec: ColumnSpec
    dataset: Dataset
    tables: Sequence[tuple[Reading, HeldTable]]
    level: str | None = None
    ids_held_in = None

    def read(self, cleaner: Cleaner) -> list[Reading]:
        if self.level and self.spec.split and not self.tables:
            raise absent_level_error(self.name, self.level, self.spec.split.name)
        readings = []
        for reading, table in self.tables:
            if reading.path:
                cleaner.take_period_from(reading.path.name, str(reading.path), required=False)
            records, details = cleaner.clean(table)
            readings.append(replace(reading, records=records, details=details))
        return readings

    def parts(self, levels: Sequence[str], notes: tuple[Detail, ...] = ()) -> list["HeldSource"]:
        """Each level's rows, with further notes on how they were read. It lacks the files that have none of them."""
        tables = defaultdict(list)
        for reading, table in self.tables:
            found = defaultdict(list)
            for batch in table.parts:
                for key, part in _by_level(batch, self.spec, levels):
                    found[key].append(part)
            for key, batches in found.items():
                tables[key].append((reading, replace(table, parts=batches, notes=(*table.notes, *notes))))
        return [replace(self, tables=tables[level_key(level)], level=level) for level in levels]

    def has_ids(self, ids: pa.Array) -> Flags:
        """Which of these ids any of its rows has."""
        hashes = hash_ids(ids)
        return np.asarray((self._ids[np.searchsorted(self._ids[:-1], hashes)] == hashes) & (hashes > 0))

    @cached_property
    def _ids(self) -> Hashes:
        assert self.spec.id
        batches = (batch for _, table in self.tables for batch in table.parts)
        ids = (id_text(batch, self.spec.id, self.dataset.missing, Faults(self.name)) for batch in batches)
        return np.unique(np.concatenate([np.zeros(1, np.uint64), *map(hash_ids, ids)]))


def hold(config: Config, name: str, where: str, read: Callable[[Cleaner], list[Reading]]) -> HeldSource:
    """Read a dataset into memory: all of it, or the level that the config names. `read` is its source's."""
    assert config.split
    if any(file.table for file, _ in config.datasets[name].join.files):
        what = "has a table under join:, whose lines cannot be counted for each level."
        raise ConfigError(Problem(where, what, "With split, join in a query or view."))
    recorder = _Recorder(config, name, config.split.level)
    readings = read(recorder)
    tables = [each for each in zip(readings, recorder.tables, strict=True) if each[1].parts or not config.split.level]
    return HeldSource(where, recorder.spec, recorder.dataset, tables, config.split.level)


class _Recorder(Cleaner):
    """Keeps the tables that a source hands over, in place of cleaning them."""

    def __init__(self, config: Config, name: str, level: str | None) -> None:
        super().__init__(config, ColumnSpec.by(config, name), config.datasets[name], Spellings(), lambda *_: None)
        self._level = level
        self.tables: list[HeldTable] = []

    def clean(self, table: SourceTable) -> tuple[int, tuple[Detail, ...]]:
        batches = []
        records = 0
        for batch in filter(len, table.batches()):
            records += len(batch)
            progress.tell(records, batch.done)
            batches += [part for _, part in _by_level(batch, self.spec, [self._level])] if self._level else [batch]
        self.tables.append(HeldTable(table.name, batches, table.details(), table.expects_point))
        return records, ()


def _by_level(batch: Batch, spec: ColumnSpec, levels: Sequence[str]) -> Iterator[tuple[str, Batch]]:
    """The key of each of these levels that the batch has, with a copy of its rows."""
    assert spec.split
    wanted = set(map(level_key, levels))
    indices, cells = distinct(batch.columns[spec.split.name])
    keys = [key if key in wanted else None for key in map(level_key, texts(cells))]
    columns = {name: decoded(array) for name, array in batch.columns.items()}
    for key, rows in groups(Labels.of(keys, indices)):
        if key:
            own = {name: taken(array, rows) for name, array in columns.items()}
            yield key, Batch(own, some_row, lines=None if batch.lines is None else batch.lines[rows])
