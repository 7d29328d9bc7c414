"""The one path from any format's batches to checked rows."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.errors import DataError
from reportgen.metrics.tally import Flags, Floats
from reportgen.sources.columns import Wanted
from reportgen.sources.dates import Dates
from reportgen.sources.faults import Faults
from reportgen.sources.ids import hashed, id_text
from reportgen.sources.levels import Levels
from reportgen.sources.numbers import Numbers
from reportgen.sources.outcomes import Outcomes
from reportgen.sources.rows import Detail, Gap, Gaps, Rows, Scores
from reportgen.sources.table import Batch, Table


class Cleaner:
    """Cleans the tables of one dataset, which share their outcome labels."""

    def __init__(
        self,
        config: Config,
        wanted: Wanted,
        dataset: Dataset,
        outcomes: Outcomes,
        levels: Levels,
        consume: Callable[[Rows], None],
    ) -> None:
        self._levels, self._frequency = levels, config.period.frequency if config.period else "monthly"
        self._wanted, self._dataset, self._outcomes, self._consume = wanted, dataset, outcomes, consume

    def clean(self, table: Table) -> tuple[int, tuple[Detail, ...]]:
        """Give the number of rows and how they were read. After a fault, rows are only checked, to count the rest."""
        faults = Faults(table.name)
        numbers = Numbers(table, self._wanted, self._dataset, faults)
        dates = Dates(table, self._dataset, faults)
        records = 0
        for batch in filter(len, table.batches()):
            rows = self._labelled(self._rows(batch, table, numbers), batch, table, dates, faults)
            records += len(batch)
            if not faults:
                self._consume(rows)
        if faults:
            raise DataError(*self._outcomes.problems(), *faults.problems())
        return records, (*table.details(), *numbers.details(), *dates.details())

    def _labelled(self, rows: Rows, batch: Batch, table: Table, dates: Dates, faults: Faults) -> Rows:
        wanted = self._wanted
        ids, period, grade = (
            each if each and each.name in batch.columns else None for each in (wanted.id, wanted.period, wanted.grade)
        )
        return replace(
            rows,
            segments={name: self._levels.read(batch, each, table.name) for name, each in wanted.segments.items()},
            grade=self._levels.read(batch, grade, table.name) if grade else None,
            period=dates.periods(batch, period, self._frequency) if period else None,
            ids=hashed(id_text(batch, ids, self._dataset.missing, faults)) if ids else None,
        )

    def _rows(self, batch: Batch, table: Table, numbers: Numbers) -> Rows:
        wanted = self._wanted
        is_event, no_outcome = self._outcomes.read(batch, table.name)
        by_reading = {(column.name, column.role): column for column in wanted.numbers}  # models may share a column
        values = {key: numbers.read(batch, column) for key, column in by_reading.items()}
        weight, count = (values[each.name, each.role] if each else None for each in (wanted.weight, wanted.count))
        return Rows(
            gaps=_gaps(np.zeros(len(batch), bool) if weight is None else weight == 0, Gap.ZERO_WEIGHT),
            is_event=is_event,
            outcome_gaps=_gaps(no_outcome, Gap.MISSING_OUTCOME),
            scores={model: _scores(values[column.name, column.role]) for model, column in wanted.scores.items()},
            weight=weight,
            count=count,
        )


def _scores(values: Floats) -> Scores:
    return Scores(values, _gaps(np.isnan(values), Gap.MISSING_SCORE))


def _gaps(where: Flags, gap: Gap) -> Gaps:
    return where.astype(np.uint8) * np.uint8(gap)
