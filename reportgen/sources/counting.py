"""Count checked rows into tallies."""

from collections import Counter

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics.tally import Mass, Tally
from reportgen.sources.counted import Counted, ModelCounts, Slice
from reportgen.sources.reading import read_dataset
from reportgen.sources.rows import Gap, Rows


def count_dataset(config: Config, name: str, frame: object | None = None) -> Counted:
    counters = {model: _ModelCounter(model, spec.higher_is_event) for model, spec in config.models.items()}

    def consume(rows: Rows) -> None:
        for counter in counters.values():
            counter.add(rows)

    receipt = read_dataset(config, name, consume, frame)
    rows_read = counters[config.champion].by_gap.total()
    return Counted(rows_read, {model: counter.result() for model, counter in counters.items()}, receipt)


class _ModelCounter:
    def __init__(self, model: str, higher_is_event: bool) -> None:
        self.model, self.higher_is_event = model, higher_is_event
        self.by_gap: Counter[Gap] = Counter()
        self.scored = 0
        self.parts = [Tally.from_rows(np.empty(0), np.empty(0, bool), higher_is_event=higher_is_event)]

    def add(self, rows: Rows) -> None:
        """A row with several gaps counts under the first: the row's own, then the score's, then the outcome's."""
        scores = rows.scores[self.model]
        unscored = np.where(rows.gaps, rows.gaps, scores.gaps)
        gaps = np.where(unscored, unscored, rows.outcome_gaps)
        count = np.ones(len(gaps)) if rows.count is None else rows.count
        self.by_gap.update({Gap(code): int(n) for code, n in enumerate(np.bincount(gaps, count)) if n})
        self.scored += int(count[unscored == Gap.NONE].sum())
        used = gaps == Gap.NONE
        self.parts.append(
            Tally.from_rows(
                scores.values[used],
                rows.is_event[used],
                weight=None if rows.weight is None else rows.weight[used],
                count=count[used],
                higher_is_event=self.higher_is_event,
            )
        )

    def result(self) -> ModelCounts:
        tally = Tally.from_cells(
            np.concatenate([part.scores for part in self.parts]),
            Mass.joined([part.events for part in self.parts]),
            Mass.joined([part.non_events for part in self.parts]),
            self.higher_is_event,
        )
        excluded = {gap.name.lower(): rows for gap, rows in sorted(self.by_gap.items()) if gap != Gap.NONE}
        return ModelCounts(Slice(tally, self.scored), excluded)
