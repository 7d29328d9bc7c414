"""Count a dataset's checked rows into tallies."""

from collections import Counter

import numpy as np

from reportgen.config.schema import Config
from reportgen.sources.counted import Counted, ModelCounts
from reportgen.sources.oversampling import correction
from reportgen.sources.reading import read_dataset
from reportgen.sources.rows import Gap, Rows
from reportgen.sources.slicing import SliceCounter, kinds_of


def count_dataset(config: Config, name: str, frame: object | None = None) -> Counted:
    counters = {model: _ModelCounter(model, spec.higher_is_event) for model, spec in config.models.items()}

    def consume(rows: Rows) -> None:
        for counter in counters.values():
            counter.add(rows)

    receipt = read_dataset(config, name, consume, frame)
    rows_read = counters[config.champion].by_gap.total()
    models = {model: counter.result() for model, counter in counters.items()}
    if (true_rate := config.datasets[name].true_event_rate) is None:
        return Counted(rows_read, models, receipt)
    by = correction(name, models[config.champion].whole.tally, true_rate)
    return Counted(rows_read, {model: counts.corrected(by) for model, counts in models.items()}, receipt, by)


class _ModelCounter:
    def __init__(self, model: str, higher_is_event: bool) -> None:
        self.model, self.higher_is_event = model, higher_is_event
        self.by_gap: Counter[Gap] = Counter()
        self.whole = SliceCounter()

    def add(self, rows: Rows) -> None:
        """A row with several gaps counts under the first: the row's own, then the score's, then the outcome's."""
        scores = rows.scores[self.model]
        gaps = np.where(rows.gaps, rows.gaps, np.where(scores.gaps, scores.gaps, rows.outcome_gaps))
        self.by_gap.update({Gap(code): int(n) for code, n in enumerate(np.bincount(gaps, rows.count)) if n})
        self.whole.add(scores.values, kinds_of(rows, scores), rows.mass)

    def result(self) -> ModelCounts:
        excluded = {gap.name.lower(): rows for gap, rows in sorted(self.by_gap.items()) if gap != Gap.NONE}
        return ModelCounts(self.whole.result(self.higher_is_event), excluded)
