"""The one path from any format's batches to checked rows, through a dataset's `where` conditions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa

from reportgen import progress
from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Floats
from reportgen.sources.arrays import floats
from reportgen.sources.cleaning.classes import Classes
from reportgen.sources.cleaning.dates import period_in_name
from reportgen.sources.cleaning.filtering import Filter
from reportgen.sources.cleaning.ids import hash_ids, id_text
from reportgen.sources.cleaning.numbers import MAX_COUNT
from reportgen.sources.cleaning.outcomes import Outcomes
from reportgen.sources.cleaning.readers import Levels, Readers, Spellings, level_key
from reportgen.sources.columns import CONFLICTING, EVENT_DATE, UNMATCHED, Column, ColumnSpec, Role
from reportgen.sources.rows import Detail, Exclusion, Exclusions, Labels, Rows, Scores, exclude_where
from reportgen.sources.table import Batch, CellFault, SourceTable

ALL_EVENTS = "all_events"
Consumer = Callable[[Rows, pa.Array], None]
"""Takes rows and the text of their ids, which is null where there is none."""


class Cleaner:
    """Cleans the tables of one dataset or joined file, which share their labels."""

    def __init__(
        self, config: Config, spec: ColumnSpec, dataset: Dataset, spellings: Spellings, consume: Consumer
    ) -> None:
        self.spec = spec
        self.dataset = dataset
        self.recorded_encodings = config.context.encodings
        self._consume = consume
        self.outcomes = Outcomes(config.outcome, dataset)
        self._classes = Classes(config.outcome, dataset)
        self.filter = Filter(spec.filters)
        self._levels = Levels(dataset, spellings)
        self._frequency = config.period.frequency if config.period else "monthly"
        self._by_name = bool(config.period and config.period.source == "file_name")
        self._named_period: str | None = None
        self._versions = config.context.versions if dataset is config.datasets.get(config.assessed) else {}
        self._first: tuple[str, set[str]] | None = None
        self.tables_read = 0

    def take_period_from(self, name: str, where: str, required: bool) -> str | None:
        """Take the period of the next table from its file's name, if the config asks for that."""
        self._named_period = period_in_name(name, self._frequency, where, required) if self._by_name else None
        return self._named_period

    def clean(self, table: SourceTable) -> tuple[int, tuple[Detail, ...]]:
        """Give the number of rows and how they were read. After a fault, rows are only checked, to count the rest."""
        readers, unchecked = (Readers(table, self.spec, self.dataset) for _ in range(2))
        records = 0
        absent = {}
        for batch in filter(len, table.batches()):
            absent = dict.fromkeys(self._absent(batch, table.name))
            records += len(batch) if batch.lines is None else int(batch.lines.sum())
            progress.tell(records, batch.done)
            for rows, ids in self._split_by_filter(batch, readers, unchecked):
                if not readers.faults:
                    self._consume(rows, ids)
        if readers.faults:
            raise DataError(*self.outcomes.problems(), *readers.faults.problems())
        readers.totals.check(table.name)
        self.tables_read += 1
        return records, (*table.details(), *readers.numbers.details(), *readers.dates.details(), *absent)

    def _absent(self, batch: Batch, table: str) -> Iterator[Detail]:
        """Note the absent columns. Each is in all of a dataset's files or in none, but for the late outcome."""
        first, names = self._first = self._first or (table, set(batch.columns))
        for column in self.spec.all_columns:
            is_late = column is self.spec.outcome or column.key == EVENT_DATE
            if not (is_late or column.comes_and_goes) and (column.name in names) != (column.name in batch.columns):
                lacks, has = (table, first) if column.name in names else (first, table)
                what = f"has no column {quoted(column.name)} (config key {column.key}), but {has} has."
                raise DataError(Problem(lacks, what, "Give the files of one dataset the same columns."))
            if column.name not in batch.columns and column.role == Role.OUTCOME and self.spec.lists_events:
                yield Detail("absent_column", ALL_EVENTS, column=column.name)
            elif column.name not in batch.columns:
                yield Detail("absent_column", "config_key", column=column.name, text=column.key)

    def _split_by_filter(self, batch: Batch, readers: Readers, unchecked: Readers) -> Iterator[tuple[Rows, pa.Array]]:
        keep = self.filter.keeps(batch, readers)
        if keep.any():
            yield self._clean_kept(batch.only(keep), readers)
        if not keep.all():
            dropped = batch.only(~keep)
            yield self._clean_filtered(dropped, unchecked), pa.nulls(len(dropped), pa.string())

    def _clean_kept(self, batch: Batch, readers: Readers) -> tuple[Rows, pa.Array]:
        spec = self.spec
        rows = self._read_rows(batch, readers)
        if column := _present(spec.version, batch):
            rows = of_one_version(
                replace(rows, version=self._levels.read(batch, column, readers.table)), self._versions
            )
        if column := _present(spec.cluster, batch):
            rows = replace(rows, clusters=id_text(batch, column, self.dataset.missing, readers.faults))
        if column := _present(spec.id, batch):
            ids = id_text(batch, column, self.dataset.missing, readers.faults)
            return replace(rows, ids=hash_ids(ids)), ids
        if spec.events and spec.count and rows.count is not None:
            events = readers.numbers.read(batch, spec.events) * (1 if batch.lines is None else batch.lines)
            what = f"is more than the rows in {quoted(spec.count.name)}"
            fault = CellFault(what, "Check that count: names all rows.")
            readers.faults.add(batch, spec.events, events > rows.count, fault)
            if batch.lines is None and self.dataset.totals_row is not False:
                readers.totals.add(batch, rows.count, events)
            rows = rows if readers.faults else split_by_outcome(rows, rows.count, events)
        return rows, pa.nulls(len(rows.exclusions), pa.string())

    def _read_rows(self, batch: Batch, readers: Readers) -> Rows:
        spec = self.spec
        is_event = none = np.zeros(len(batch), bool)  # until a join or a count of events says more
        outcome_exclusions = exclude_where(none, Exclusion.NONE)
        amounts = None
        outcome = _present(spec.outcome, batch)
        if outcome and outcome.role == Role.AMOUNT:
            amounts, outcome_exclusions = self.outcomes.read_amounts(batch, outcome, readers)
        elif outcome and outcome.role == Role.CLASS:
            amounts, outcome_exclusions = self._classes.read_outcome(batch, outcome, readers)
        elif outcome:
            is_event, outcome_exclusions = self.outcomes.read(batch, outcome, readers.table)
        elif spec.lists_events:
            is_event = ~none
        elif spec.outcome:
            outcome_exclusions = exclude_where(~none, Exclusion.MISSING_OUTCOME)
        if outcome and outcome.match:
            reasons = _join_exclusions(batch, outcome.match, Exclusion.UNMATCHED_OUTCOME, Exclusion.CONFLICTING_OUTCOME)
            outcome_exclusions = np.where(reasons, reasons, outcome_exclusions)
            is_event = is_event & (reasons == Exclusion.NONE)
        by_reading = {column.reading: column for column in spec.scores.values()}  # models may share a column
        scores = {
            key: _if_matched(self._read_scores(batch, each, readers), batch, each) for key, each in by_reading.items()
        }
        weight, count = (readers.numbers.read(batch, each) if each else None for each in (spec.weight, spec.count))
        period, grade, dated = (_present(each, batch) for each in (spec.period, spec.grade, spec.event_date))
        group = _present(spec.group, batch)
        named = Labels(np.zeros(len(batch), np.int32), (self._named_period,)) if self._named_period else None
        exposure = readers.numbers.read(batch, column) if (column := _present(spec.exposure, batch)) else None
        return Rows(
            exclusions=exclude_where(none if weight is None else weight == 0, Exclusion.ZERO_WEIGHT),
            is_event=is_event,
            outcome=amounts,
            positions=batch.positions,
            outcome_exclusions=outcome_exclusions,
            scores={model: scores[column.reading] for model, column in spec.scores.items()},
            weight=weight,
            count=batch.repeated(count),
            segments={name: self._levels.read(batch, each, readers.table) for name, each in spec.segments.items()},
            fairness={name: self._levels.read(batch, each, readers.table) for name, each in spec.fairness.items()},
            grade=self._levels.read(batch, grade, readers.table) if grade else None,
            period=readers.dates.periods(batch, period, self._frequency) if period else named,
            features={name: self._levels.read_feature(batch, each, readers) for name, each in spec.features.items()},
            event_days=readers.dates.last_days(batch, dated) if dated else None,
            group=self._levels.read(batch, group, readers.table) if group else None,
            exposure=exposure if exposure is None or count is None else exposure / np.clip(count, 1, MAX_COUNT),
            other_grades={
                key: self._levels.read(batch, each, readers.table) for key, each in spec.other_grades.items()
            },
        )

    def _read_scores(self, batch: Batch, column: Column, readers: Readers) -> Scores:
        if column.is_of_class:
            return self._classes.read_scores(batch, column, readers)
        scores = _scores(readers.numbers.read_if_present(batch, column), column)
        if not column.predicted:
            return scores if column.is_of_event else replace(scores, values=_complement(scores.values))
        is_event, is_blank = self.outcomes.read_predicted(batch, column.predicted, readers)
        values = np.where(is_event, scores.values, _complement(scores.values))
        exclusions = np.where(is_blank, np.uint8(Exclusion.MISSING_SCORE), scores.exclusions)
        return Scores(np.where(is_blank, np.nan, values), exclusions)

    def _clean_filtered(self, batch: Batch, unchecked: Readers) -> Rows:
        """Rows that `where` leaves out. Only the count is read; where it is no count, the line is one row."""
        spec = self.spec
        size = len(batch)
        exclusions = np.full(size, Exclusion.FILTERED, np.uint8)
        no_labels = Labels(np.full(size, -1, np.int32), ())
        count = unchecked.numbers.read(batch, spec.count) if spec.count else None
        if count is not None:
            count = np.where((count >= 0) & (count <= MAX_COUNT) & (count == np.floor(count)), count, 1.0)
        return Rows(
            exclusions=exclusions,
            is_event=np.zeros(size, bool),
            outcome_exclusions=exclusions,
            scores=dict.fromkeys(spec.scores, Scores(np.full(size, np.nan), exclusions)),
            weight=np.zeros(size) if spec.weight else None,
            count=batch.repeated(count),
            segments=dict.fromkeys(spec.segments, no_labels),
            grade=no_labels if _present(spec.grade, batch) else None,
            period=no_labels if _present(spec.period, batch) or self._named_period else None,
            ids=np.zeros(size, np.uint64) if _present(spec.id, batch) else None,
        )


def _present(column: Column | None, batch: Batch) -> Column | None:
    return column if column and column.name in batch.columns else None


def _join_exclusions(batch: Batch, match: Column, unmatched: Exclusion, conflicting: Exclusion) -> Exclusions:
    found = floats(batch.columns[match.name].cast(pa.float64()))
    return exclude_where(found == UNMATCHED, unmatched) | exclude_where(found == CONFLICTING, conflicting)


def _if_matched(scores: Scores, batch: Batch, column: Column) -> Scores:
    if column.match is None:
        return scores
    reasons = _join_exclusions(batch, column.match, Exclusion.UNMATCHED_SCORE, Exclusion.CONFLICTING_SCORE)
    return replace(
        scores,
        values=np.where(reasons, np.nan, scores.values),
        exclusions=np.where(reasons, reasons, scores.exclusions),
    )


def _complement(probabilities: Floats) -> Floats:
    return np.round(1 - probabilities, 15)  # 1 - 0.9 is then 0.1 exactly


def _scores(values: Floats, column: Column) -> Scores:
    exclusions = exclude_where(np.isnan(values), Exclusion.MISSING_SCORE)
    is_sentinel = np.isin(values, column.sentinels)
    exclusions |= exclude_where(is_sentinel, Exclusion.SENTINEL_SCORE)
    return Scores(column.as_share(np.where(is_sentinel, np.nan, values)), exclusions)


def of_one_version(rows: Rows, in_use: Mapping[str, str]) -> Rows:
    """Leave out the rows that another version scored than their period's. A row with no version stays."""
    if not (in_use and rows.period and rows.version):
        return rows
    others = np.zeros((len(rows.period.levels) + 1, len(rows.version.levels) + 1), bool)  # a blank's code is -1
    for code, period in enumerate(rows.period.levels):
        others[code, :-1] = [level_key(in_use.get(period, each)) != level_key(each) for each in rows.version.levels]
    is_other = others[rows.period.codes, rows.version.codes] & (rows.exclusions == Exclusion.NONE)
    return replace(rows, exclusions=np.where(is_other, np.uint8(Exclusion.OTHER_VERSION), rows.exclusions))


def split_by_outcome(rows: Rows, count: Floats, events: Floats) -> Rows:
    """Each line twice: once for its events and once for the rest. With no count of events, no row has an outcome."""
    twice = np.tile(np.arange(len(count)), 2)
    known = np.nan_to_num(events)
    return replace(
        rows[twice],
        is_event=np.repeat([True, False], len(count)),
        outcome_exclusions=exclude_where(np.isnan(events), Exclusion.MISSING_OUTCOME)[twice],
        count=np.concatenate([known, count - known]),
    )
