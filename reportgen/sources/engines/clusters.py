"""What the design effect needs of a relation, whose clusters stay in the engine.

A small one gives each line's bucket and a serial number. A large one gives parts by bucket, and counts of subjects.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
import pyarrow as pa

from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.dependence import BUCKETS
from reportgen.metrics.tally import Integers
from reportgen.sources.arrays import distinct, texts
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.cleaning.ids import ROUNDED
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import Column, ColumnSpec, Role
from reportgen.sources.counting.clusters import HEX_DIGITS, Pool, Subjects
from reportgen.sources.counting.parts import Part
from reportgen.sources.engines.engine import SqlColumn, array_of
from reportgen.sources.engines.ids import canonical_id, has_lost_digits, written_id
from reportgen.sources.engines.judging import NO_PERIOD, judged_lines, period_numbers
from reportgen.sources.engines.relation import Relation
from reportgen.sources.engines.summary import table_of
from reportgen.sources.rows import Plan, Rows, groups
from reportgen.sources.table import Batch, SourceTable, some_row

SERIAL = Column("\0serial", Role.ID, "cluster")  # no column of a user's has this name
NO_SUBJECT = -1
NOT_USED = -2


def has_repeated_clusters(config: Config, relation: Relation) -> bool:
    """Whether a stated cluster may be on several rows. The dataset's `where` is not applied."""
    if not (column := relation.cluster):
        return False
    query = f"""
        SELECT count(*), count(DISTINCT who), max({has_lost_digits(relation)})
        FROM ({_lines(relation, column, {})}) AS named WHERE who <> ''
    """
    [(lines, subjects, lost)] = relation.records(query, is_small=True)
    if lost:
        what = f"{quoted(column.name)} holds a value that {ROUNDED.what}."
        raise DataError(Problem(relation.name, what, ROUNDED.mend))
    return bool(lines > subjects or (lines and config.count))


def read_clusters(config: Config, name: str, relation: Relation, consume: Callable[[Rows, Subjects], None]) -> int:
    """Pass every row to `consume` with its subject, and return the number of lines."""
    spec = replace(ColumnSpec.by(config, name), id=None, cluster=SERIAL)

    def add(rows: Rows, _: pa.Array) -> None:
        if rows.clusters is not None:
            serials = rows.clusters.cast(pa.int64()).fill_null(NO_SUBJECT).to_numpy()
            consume(rows, Subjects(serials, np.where(serials == NO_SUBJECT, BUCKETS, serials % BUCKETS)))

    return Cleaner(config, spec, relation.dataset, Spellings(), add).clean(SerialTable(relation, spec))[0]


class SerialTable(SourceTable):
    """A relation's distinct lines for each cluster, whose serial number leaves its bucket as the remainder."""

    def __init__(self, relation: Relation, spec: ColumnSpec) -> None:
        self.name = relation.name
        self._relation = relation
        self._keys = relation.group_keys(spec)

    def batches(self) -> Iterator[Batch]:
        for *cells, buckets, ranks, lines in self._relation.batches(self._query()):
            keys = zip(self._keys.items(), cells, strict=True)
            columns = {name: array_of(values, key.type) for (name, key), values in keys}
            serials = [
                # Leading zeros keep a number from matching a dataset's mark for a missing value, such as 9999.
                f"{rank * BUCKETS + int(bucket, 16):018}" if bucket else None
                for bucket, rank in zip(array_of(buckets, None).to_pylist(), np.array(ranks).tolist(), strict=True)
            ]
            columns[SERIAL.name] = pa.array(serials, pa.string())
            yield Batch(columns, some_row, lines=np.array(lines, np.float64))

    def _query(self) -> str:
        """Clusters are numbered within their bucket, so that an engine can share out the work."""
        relation = self._relation
        keys = {f"c{index}": key for index, key in enumerate(self._keys.values())}
        names = ", ".join(keys)
        return f"""
            SELECT {names}, bucket, dense_rank() OVER (PARTITION BY bucket ORDER BY who), n FROM (
                SELECT {names}, who, {_bucket(relation)} AS bucket, count(*) AS n
                FROM ({_lines(relation, _subject(relation), keys)}) AS named GROUP BY who, {names}
            ) AS counted
        """


class BucketedPart:
    """A part whose groups also show their bucket, or only whether the cluster is blank."""

    def __init__(self, config: Config, relation: Relation, plan: Plan, spec: ColumnSpec, part: Part) -> None:
        self.table = table_of(config, relation, plan, part, spec)
        self.table.picked["written"] = written_id(relation, _subject(relation))
        key = _bucket(relation) if part.subjects == "bucket" else "CASE WHEN who = '' THEN '' ELSE '0' END"
        self.table.add_text_key("bucket", key, {"who": canonical_id(relation)})

    @cached_property
    def _buckets(self) -> Integers:
        codes, digits = distinct(self.table.groups["bucket"])
        return np.array([int(each, 16) if each else BUCKETS for each in texts(digits)], np.intp)[codes]

    def buckets_of(self, rows: Rows) -> Integers:
        return self._buckets[self.table.groups_of(rows)]


class SubjectCounter:
    """Counts a pool's subjects in the engine. `prepare` makes cleaned rows into those that a pool takes."""

    def __init__(self, config: Config, relation: Relation, spec: ColumnSpec, prepare: Callable[[Rows], Rows]) -> None:
        self._relation = relation
        self._prepare = prepare
        self._lines = judged_lines(config, relation, spec, part=Part("usable", tuple(config.models)))
        self._records = cache(lambda query: list(relation.records(query, is_small=True)))

    def count(self, pool: Pool) -> dict[tuple[str | None, str | None], int]:
        """As `Pool.returns` has them."""
        names: dict[int, str | None] = {NO_PERIOD: None}

        def judge(rows: Rows) -> Integers:
            used = pool.usable(self._prepare(rows)).index
            numbers = period_numbers(rows if pool.by_period else replace(rows, period=None))
            names.update({int(numbers[at[0]]): period for period, at in groups(rows.period) if pool.by_period})
            judged = np.full(len(numbers), NOT_USED)
            judged[used] = numbers[used]
            return judged

        lines = self._lines(judge, {"written": written_id(self._relation, _subject(self._relation))})
        seen = f"SELECT DISTINCT who, judged FROM ({lines}) AS judging WHERE who <> '' AND judged <> {NOT_USED}"
        query = f"""
            SELECT judged, earlier, count(*) FROM (
                SELECT judged, coalesce(lag(judged) OVER (PARTITION BY who ORDER BY judged), judged) AS earlier
                FROM ({seen}) AS seen
            ) AS paired GROUP BY judged, earlier
        """
        return {(names[period], names[earlier]): int(count) for period, earlier, count in self._records(query)}


def _subject(relation: Relation) -> SqlColumn:
    column = relation.cluster or relation.id
    assert column is not None
    return column


def _bucket(relation: Relation) -> str:
    """The expression for the bucket of `who`, in hexadecimal. It is empty for a blank."""
    return f"CASE WHEN who = '' THEN '' ELSE substr({relation.dialect.md5('who')}, 1, {HEX_DIGITS}) END"


def _lines(relation: Relation, column: SqlColumn, keys: dict[str, SqlColumn]) -> str:
    """The query for each line's cluster, as `who`, and for its other columns."""
    picked = [f"{written_id(relation, column)} AS written", *(f"{key.exact} AS {name}" for name, key in keys.items())]
    named = [f"{canonical_id(relation)} AS who", *keys]
    return f"SELECT {', '.join(named)} FROM (SELECT {', '.join(picked)} FROM {relation.source}) AS picked"
