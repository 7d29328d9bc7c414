"""The sources of a config's datasets, and the reading of one as batches of checked rows."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
import pyarrow as pa

from reportgen.config.data import DataFile, Dataset, OutcomeFile
from reportgen.config.fields import spelt, store_of
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.sources.arrays import nulled
from reportgen.sources.cleaning.cleaner import Cleaner
from reportgen.sources.cleaning.dates import periods_in_name
from reportgen.sources.cleaning.joins import Joiner
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import ColumnSpec, folded
from reportgen.sources.counting.maturity import is_due
from reportgen.sources.counting.slicing import natural_order
from reportgen.sources.engines.levels import LevelRelation, is_parted_in_engine
from reportgen.sources.engines.opening import open_relations
from reportgen.sources.engines.relation import Relation
from reportgen.sources.formats.delta import DeltaTable
from reportgen.sources.formats.files import find_files, fingerprint, is_absent, unreadable_error
from reportgen.sources.formats.registry import DELTA, format_of
from reportgen.sources.formats.stores import NoObjectError, local_copy, original_of
from reportgen.sources.holding import HeldSource, hold
from reportgen.sources.rows import Detail, JoinCounts, Reading, ReadLog, Rows
from reportgen.sources.table import RenamedTable

NOT_YET = "If no outcome is due yet, say so with outcome.horizon_months."
Frames: TypeAlias = Mapping[str, Any]
"""The DataFrames that a caller passed, by dataset, or a level's rows in memory."""


class Source(Protocol):
    """Where one dataset's rows come from: files, a DataFrame, or a relation in a database or Spark."""

    @property
    def name(self) -> str:
        """How messages refer to it."""

    @property
    def ids_held_in(self) -> Relation | None:
        """The relation whose engine counts the ids. None if they come with the rows, or there are none."""

    def read(self, cleaner: Cleaner) -> list[Reading]:
        """Pass each of its tables through the cleaner, and say how each was read."""


@dataclass(frozen=True)
class FileSource:
    """The files that a path or glob names, here or in an object store."""

    dataset: str
    path: Path | None
    needs_period: bool = False
    ids_held_in = None

    @property
    def name(self) -> str:
        return spelt(self.path) if self.path else f"dataset {quoted(self.dataset)}"

    def read(self, cleaner: Cleaner) -> list[Reading]:
        if self.path is None:
            raise DataError(Problem(self.name, "has no path and no DataFrame.", "Give it one of them."))
        with local_copy(self.path) as copy:
            return [self._read_file(file, original_of(file, copy, self.path), cleaner) for file in find_files(copy)]

    def _read_file(self, file: Path, original: Path, cleaner: Cleaner) -> Reading:
        period = cleaner.take_period_from(file.name, str(file), self.needs_period)
        recorded = cleaner.recorded_encodings.get(file)
        dataset = cleaner.dataset.model_copy(update={"encoding": recorded}) if recorded else cleaner.dataset
        try:
            kind = format_of(file)
            if kind is DELTA:
                delta = DeltaTable(file, dataset, cleaner.spec)
                records, details = cleaner.clean(RenamedTable(delta, str(file), spelt(original)))
                return Reading(original, kind.name, delta.sha256(), records, details, period)
            if dataset.delta_version is not None:
                raise DataError(Problem(str(file), "is not a Delta table.", "Remove delta_version."))
            with fingerprint(file) as sha256:
                table = kind.open(file, dataset, cleaner.spec)
                records, details = cleaner.clean(RenamedTable(table, str(file), spelt(original)))
            return Reading(original, kind.name, sha256.result(), records, details, period)
        except OSError as error:
            raise unreadable_error(file, error) from None


@dataclass(frozen=True)
class FrameSource:
    """A DataFrame of pandas or Polars, or an Arrow table."""

    dataset: str
    frame: Any
    ids_held_in = None

    @property
    def name(self) -> str:
        return f"DataFrame {quoted(self.dataset)}"

    def read(self, cleaner: Cleaner) -> list[Reading]:
        from reportgen.sources.formats.frame import FrameTable  # imports pandas

        table = FrameTable(self.frame, self.dataset, cleaner.spec)
        records, details = cleaner.clean(table)
        return [Reading(None, "dataframe", table.sha256(), records, details)]


@contextmanager
def open_sources(config: Config, frames: Frames) -> Iterator[dict[str, Source]]:
    """Give each dataset's source. An engine connects when it is first read, and is closed on leaving."""
    sources: dict[str, Source] = {
        name: FileSource(name, dataset.path, name == config.assessed) for name, dataset in config.datasets.items()
    }
    sources |= {name: FrameSource(name, frame) for name, frame in frames.items() if frame is not None}
    with open_relations(config, frames) as relations:
        sources |= relations
        for name, source in sources.items():
            if isinstance(held := frames.get(name), HeldSource):
                sources[name] = held
            elif config.split and config.split.level:
                if isinstance(source, Relation) and is_parted_in_engine(config, name, source):
                    sources[name] = LevelRelation(source, config.split.level)
                else:
                    sources[name] = hold(config, name, source.name, source.read)
        yield sources


def read_dataset(
    config: Config, name: str, source: Source, consume: Callable[[Rows], None], spellings: Spellings | None = None
) -> ReadLog:
    """Pass every data row to `consume` in exactly one batch.

    Some faults, such as a third label, show only at the end: what was consumed is void if `DataError` is raised.
    Datasets that are given the same `spellings` spell each level alike.
    """
    dataset = config.datasets[name]
    spellings = spellings or Spellings()
    level = source if isinstance(source, HeldSource) and source.level else None
    joined = [
        _read_joined(config, name, file, models, spellings, level)
        for file, models in dataset.join.files
        if not file.table
    ]

    def complete(rows: Rows, ids: pa.Array) -> None:
        for each in joined:
            if each.absence and _has_due_rows(rows, config):
                raise each.absence
            rows = each.joiner.attach(rows, ids)
        consume(rows)

    cleaner = Cleaner(config, ColumnSpec.by(config, name), dataset, spellings, complete)
    is_level = bool(config.split and config.split.level)
    logs = [_check_readings(source, cleaner, source.read(cleaner), is_level), *(each.log for each in joined)]
    if name == config.assessed:
        _require_somewhere(cleaner.spec, logs[0], source.name)
    return ReadLog(
        tuple(reading for log in logs for reading in log.readings),
        tuple(label for log in logs for label in log.event_labels),
        tuple(label for log in logs for label in log.non_event_labels),
        tuple(each.counts() for each in joined),
    )


def _require_somewhere(spec: ColumnSpec, log: ReadLog, where: str) -> None:
    """Raise for each column that some files may lack, if all do."""
    absent = [
        {each.column for each in one.details if each.key == "absent_column"} for one in log.readings if one.records
    ]
    problems = [
        Problem(where, f"has no column {quoted(column.name)} (config key {column.key}).", "Check its name.")
        for column in spec.all_columns
        if column.comes_and_goes and all(column.name in names for names in absent)
    ]
    if problems:
        raise DataError(*problems)


@dataclass(frozen=True)
class _JoinedFile:
    joiner: Joiner
    log: ReadLog
    absence: DataError | None = None
    """Where the outcomes have not arrived, the error to raise if any are due."""
    foreign: int = 0
    """The lines that are about another level's ids."""

    def counts(self) -> JoinCounts:
        counts = self.joiner.counts()
        return replace(counts, unused=counts.unused - self.foreign)


def _read_joined(
    config: Config, name: str, file: DataFile, models: list[str], spellings: Spellings, level: HeldSource | None
) -> _JoinedFile:
    """Read a joined file, or only its lines for a `level`.

    In monitoring, that of the outcomes may be absent or hold only a header.
    """
    horizon = config.outcome.horizon_months
    may_wait = config.report == "monitoring" and name == config.assessed and not models
    if isinstance(file, OutcomeFile) and file.match == "id":
        config = config.model_copy(update={"period": None})
    spec = ColumnSpec.joined(config, name, file, models)
    joiner = Joiner(file, spec, horizon)
    source = FileSource(joiner.name, file.path)
    keys = [".join.outcome"] * isinstance(file, OutcomeFile) + [f".join.models.{model}" for model in models]

    own = Counter[int]()  # by table, the lines that are the level's
    foreign = 0

    def add(rows: Rows, ids: pa.Array) -> None:
        nonlocal foreign
        if level and not rows.is_filtered:
            is_own = level.has_ids(ids)
            own[cleaner.tables_read] += int(is_own.sum())
            foreign += int((~is_own).sum())
            ids = nulled(ids, ~is_own)
        joiner.add(rows, ids, cleaner.tables_read)

    settings = Dataset.model_construct(**{key: getattr(file, key) for key in DataFile.model_fields})
    cleaner: Cleaner = Cleaner(config, spec, settings, spellings, add)
    try:
        readings = [replace(each, keys=tuple(keys)) for each in source.read(cleaner)]
    except DataError as error:
        if not (may_wait and file.path and _has_not_arrived(file.path, error)):
            raise
        if horizon is None:
            raise DataError(*(replace(each, mend=f"{each.mend} {NOT_YET}") for each in error.problems)) from None
        return _JoinedFile(joiner, ReadLog((), (), ()), error)
    if may_wait and not any(reading.records for reading in readings):
        is_expected = horizon is None or spec.lists_events
        return _JoinedFile(joiner, ReadLog(tuple(readings), (), ()), None if is_expected else _no_rows_error(source))
    order = _oldest_first([reading.path or Path() for reading in readings])
    joiner.order_files(np.argsort(order).tolist(), readings[order[-1]].name)
    if isinstance(file, OutcomeFile) and file.duplicates == "latest":
        for place, index in enumerate(order, 1):
            details = (*readings[index].details, Detail("duplicates", "file_order", number=place))
            readings[index] = replace(readings[index], details=details)
    log = _check_readings(source, cleaner, readings)
    if level:
        log = replace(log, readings=tuple(replace(each, records=own[at]) for at, each in enumerate(log.readings)))
    return _JoinedFile(joiner, log, foreign=foreign)


def _has_not_arrived(path: Path, error: DataError) -> bool:
    """A store that denies access, or does not answer, may well hold the file."""
    return isinstance(error, NoObjectError) if store_of(path) else is_absent(path)


def _oldest_first(files: Sequence[Path]) -> list[int]:
    """The files' positions, by the date in their names if all have one, and then by name, with 9 before 10."""
    shared = os.path.commonpath([file.parent for file in files])
    names = [file.with_suffix("").relative_to(shared).as_posix() for file in files]
    days = [max((period.end for period in periods_in_name(name)), default=None) for name in names]
    keys = [(day if all(days) else None, natural_order(name)) for day, name in zip(days, names, strict=True)]
    return sorted(range(len(files)), key=keys.__getitem__)


def _has_due_rows(rows: Rows, config: Config) -> bool:
    """False while the date of observation is still to be found from the rows."""
    return bool(config.as_of and rows.period and any(is_due(period, config) for period in rows.period.levels))


def _no_rows_error(source: Source) -> DataError:
    return DataError(Problem(source.name, "has column names but no rows.", "Check the query or export that made it."))


def _check_readings(source: Source, cleaner: Cleaner, readings: list[Reading], is_level: bool = False) -> ReadLog:
    if not any(reading.records for reading in readings):
        raise _no_rows_error(source)
    if problems := cleaner.filter.problems(source.name, is_level) or cleaner.outcomes.problems():
        raise DataError(*problems)
    ids = {folded(column.name) for column in (cleaner.spec.id, cleaner.spec.cluster) if column}
    readings[0] = replace(readings[0], details=(*readings[0].details, *cleaner.filter.details(ids)))
    events, non_events = (cleaner.outcomes.spellings(of_event=side) for side in (True, False))
    return ReadLog(tuple(_note_copies(readings)), events, non_events)


def _note_copies(readings: list[Reading]) -> Iterator[Reading]:
    """Note each file that repeats an earlier one, since a glob that catches a backup counts its rows twice."""
    first: dict[str, Reading] = {}
    for reading in readings:
        original = first.setdefault(reading.sha256, reading)
        if original is not reading and original.path and reading.records:
            reading = replace(reading, details=(*reading.details, Detail("copy_of", text=original.name or "")))
        yield reading
