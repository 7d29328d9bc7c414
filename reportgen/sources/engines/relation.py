"""A dataset's table, query or DataFrame in its engine, read as its distinct lines and how often each occurs."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa

from reportgen.config.data import Dataset
from reportgen.errors import ConfigError, Problem
from reportgen.sources.arrays import as_text, texts
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.columns import ColumnSpec, Role, folded, locate
from reportgen.sources.engines.engine import (
    FEW_GROUPS,
    Cells,
    Dialect,
    Engine,
    SqlColumn,
    array_of,
    explain_errors,
    origin_of,
)
from reportgen.sources.engines.watchdog import Watchdog
from reportgen.sources.rows import Detail, JoinCounts, Reading
from reportgen.sources.table import Batch, SourceTable, some_row

T = TypeVar("T")
Connect = Callable[[], tuple[Engine, Watchdog]]


class Relation:
    """The `Source` of a dataset that an engine counts. Nothing connects until it is first read."""

    def __init__(self, name: str, dataset: Dataset, spec: ColumnSpec, spark_frame: Any, connect: Connect) -> None:
        self.name = name
        self.dataset = dataset
        self.spec = spec
        self._spark_frame = spark_frame
        self.connect = connect
        self._spellings: dict[str, dict[str, str]] = {}
        if problems := list(self._uses_of_the_id()):
            raise ConfigError(*problems)

    @cached_property
    def _opened(self) -> tuple[Engine, Watchdog]:
        with explain_errors(self.name):
            return self.connect()

    @property
    def engine(self) -> Engine:
        return self._opened[0]

    @property
    def dialect(self) -> Dialect:
        """For use once the fields are known."""
        return self.engine.dialect

    @cached_property
    def source(self) -> str:
        return self._ask(lambda: self.engine.source(self.dataset, self._spark_frame))

    @cached_property
    def fields(self) -> dict[str, SqlColumn]:
        """By the config's name for each column of the spec that is there."""
        found = self.described()
        positions = locate(self.spec, [each.name for each in found], self.name)
        return {name: found[position] for name, position in positions.items()}

    def described(self) -> list[SqlColumn]:
        """All its columns."""
        source = self.source
        return self._ask(lambda: self.engine.fields(source))

    def stored(self, name: str) -> str:
        """A column just as it is, with its type and collation."""
        return self.engine.quote(self.fields[name].name)

    def join_counts(self) -> tuple[JoinCounts, ...]:
        return ()

    @cached_property
    def lines(self) -> int:
        [(lines,)] = self.records(f"SELECT count(*) FROM {self.source}", is_small=True)
        return int(lines)

    def spellings_of(self, name: str) -> dict[str, str]:
        """A column's distinct values as the engine writes them, each with the text that cleaning sees."""
        if name not in self._spellings:
            field = self.fields[name]
            query = f"SELECT DISTINCT t, x FROM {self.picking({'t': field.text, 'x': field.exact})} WHERE t IS NOT NULL"
            found: list[tuple[str, str]] = []
            for written, read in self.batches(query, is_small=True):
                as_written = array_of(written, pa.string()).to_pylist()
                found += zip(as_written, texts(as_text(array_of(read, field.type))), strict=True)
            self._spellings[name] = dict(sorted(found))
        return self._spellings[name]

    @property
    def id(self) -> SqlColumn | None:
        return self.fields.get(self.spec.id.name) if self.spec.id else None

    @property
    def cluster(self) -> SqlColumn | None:
        """The column of a stated `cluster`."""
        return self.fields.get(self.spec.cluster.name) if self.spec.cluster else None

    @property
    def ids_held_in(self) -> Self | None:
        return self if self.id else None

    def read(self, cleaner: Cleaner) -> list[Reading]:
        if self.id:
            cleaner.spec = replace(cleaner.spec, id=None)
        if self.cluster:
            cleaner.spec = replace(cleaner.spec, cluster=None)
        table = GroupedTable(self, cleaner.spec)
        records, details = cleaner.clean(table)
        return [self.reading(table.sha256, records, details, table.query)]

    def reading(self, sha256: str, records: int, details: tuple[Detail, ...], query: str) -> Reading:
        origin = origin_of(self.dataset)
        return Reading(None, self.dialect.name, sha256, records, details, None, origin, self.shown(query))

    def shown(self, query: str) -> str:
        """A query as it is recorded. Spark's view has a new name each time."""
        is_view = self.dialect.name == "Spark"
        return query.replace(self.source, origin_of(self.dataset) or "dataframe") if is_view else query

    def picking(self, values: Mapping[str, str], are_costly: bool = False) -> str:
        """A subquery that gives these expressions their names."""
        chosen = ", ".join(f"{value} AS {name}" for name, value in values.items())
        return f"(SELECT {chosen} FROM {self.source}{self.dialect.fence * are_costly}) AS picked"

    def group_keys(self, spec: ColumnSpec) -> dict[str, SqlColumn]:
        """The columns to group by, each no finer than its roles need."""
        keys = {}
        for name, field in self.fields.items():
            roles = {column.role for column in spec.all_columns if column.name == name}
            if roles - {Role.ID}:
                keys[name] = replace(field, exact=field.day) if field.day and roles == {Role.PERIOD} else field
        return keys

    def batches(self, query: str, is_small: bool = False) -> Iterator[Cells]:
        engine, watchdog = self._opened
        is_small = is_small or (not engine.streams and self.lines <= FEW_GROUPS)
        with explain_errors(self.name):
            yield from watchdog.each(engine.batches(query, is_small), self.dataset.timeout_minutes)

    def records(self, query: str, is_small: bool = False) -> Iterator[Sequence[Any]]:
        """A query's records, one by one, as Python's values."""
        for cells in self.batches(query, is_small):
            yield from zip(*(each.to_pylist() if isinstance(each, pa.Array) else each for each in cells), strict=True)

    def _ask(self, action: Callable[[], T]) -> T:
        with explain_errors(self.name):
            return self._opened[1].call(action, self.dataset.timeout_minutes)

    def _uses_of_the_id(self) -> Iterator[Problem]:
        for column in self.spec.all_columns:
            if self.spec.id and column.role != Role.ID and folded(column.name) == folded(self.spec.id.name):
                what = f"names its id under {column.key} too, which would take the ids out of the database or Spark."
                yield Problem(self.name, what, "Remove it there. To filter on ids, use a query, view or DataFrame.")


class GroupedTable(SourceTable):
    """A relation as a table of its distinct lines, each with the number of lines that it stands for."""

    def __init__(self, relation: Relation, spec: ColumnSpec) -> None:
        self.name = relation.name
        self._relation = relation
        self._keys = relation.group_keys(spec)
        self.query = _grouping_query(relation, list(self._keys.values()))
        self.sha256 = ""
        """Of the groups and their counts, once the batches have run out."""

    def batches(self) -> Iterator[Batch]:
        """The groups, which the engine sorts, so that neither the hash nor any sum depends on the order of the rows."""
        digest = hashlib.sha256(repr(list(self._keys)).encode())
        for *cells, counts in self._relation.batches(self.query):
            lines = array_of(counts, pa.int64())
            arrays = [array_of(values, key.type) for values, key in zip(cells, self._keys.values(), strict=True)]
            digest.update(_serialise([*arrays, lines]))
            yield Batch(dict(zip(self._keys, arrays, strict=True)), some_row, lines=np.array(lines, np.float64))
        self.sha256 = digest.hexdigest()

    def details(self) -> tuple[Detail, ...]:
        return zones_of(self._keys)


def zones_of(fields: Mapping[str, SqlColumn]) -> tuple[Detail, ...]:
    return tuple(Detail("time_zone", text=zone) for zone in {each.zone for each in fields.values() if each.zone})


def _grouping_query(relation: Relation, keys: list[SqlColumn]) -> str:
    """Stored reports are recomputed by this text, so it must not change."""
    picked = {f"c{index}": key.exact for index, key in enumerate(keys)}
    keyed = ", ".join(picked)
    order = ", ".join(map(relation.dialect.nulls_last, picked))
    return f"SELECT {keyed}, count(*) FROM {relation.picking(picked)} GROUP BY {keyed} ORDER BY {order}"


def _serialise(arrays: list[pa.Array]) -> bytes:
    """The bytes to hash, line by line, so that the hash does not depend on where the batches end."""
    return "".join(map(ascii, zip(*(as_text(array).to_pylist() for array in arrays), strict=True))).encode()
