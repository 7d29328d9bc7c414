"""What the report was made from: the rows read, excluded and used, their scores, and how each input was read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reportgen.checks.quality import UNUSABLE
from reportgen.metrics.curves import median_score
from reportgen.metrics.estimate import Estimate, rate
from reportgen.sections.base import EVERY_KIND, Entry, NoOptions, Section, under
from reportgen.sources.rows import Detail, Reading
from reportgen.tasks.performance import Performance


class DataSummary(Section[NoOptions]):
    name = "data"
    kinds = EVERY_KIND
    prominence = 2
    checks = ("data_quality",)

    @property
    def whole(self) -> Performance:
        """All of the assessed dataset, also in monitoring."""
        return self.study.performance(self.study.config.assessed, self.study.config.champion)

    def excluded(self, model: str) -> dict[str, list[int]]:
        """For each reason that applies anywhere, the rows that it takes from each dataset."""
        counts = [dataset.models[model].excluded for dataset in self.study.datasets.values()]
        return {reason: [each.get(reason, 0) for each in counts] for found in counts for reason in found}

    @property
    def unscored_rate(self) -> Estimate:
        """The event rate among the rows with an outcome but no score."""
        unscored = self.whole.counts.unscored
        return rate(unscored.events, unscored.non_events)

    @property
    def unscored_differ(self) -> bool:
        """Whether leaving those rows out biases the figures."""
        return self.unscored_rate.is_apart_from(self.whole.event_rate)

    @property
    def rate_moved(self) -> bool:
        """Whether the event rate differs from the baseline's clearly, and by more than a tenth."""
        now = self.whole.mean_outcome
        then = self.study.baseline and self.study.baseline.mean_outcome
        return bool(then and then.value and now.is_apart_from(then) and abs((now.value or 0) / then.value - 1) > 0.1)

    @cached_property
    def medians(self) -> list[float | None]:
        """The median score of the events, and of the non-events."""
        tally = self.whole.tally
        return [median_score(tally, side) for side in (tally.events, tally.non_events)]

    @property
    def rows_left_out(self) -> int:
        return self.study.datasets[self.whole.dataset].rows_read - self.whole.rows

    @property
    def filtered(self) -> int:
        """The rows that `where` does not select."""
        return self.study.datasets[self.whole.dataset].models[self.whole.model].excluded.get("filtered", 0)

    @property
    def left_out(self) -> dict[str, int]:
        """The selected rows that are not used, by reason."""
        excluded = self.study.datasets[self.whole.dataset].models[self.whole.model].excluded
        return {reason: rows for reason, rows in excluded.items() if reason != "filtered"}

    @property
    def are_all_unusable(self) -> bool:
        """Whether every row that is left out has a fault, rather than being set aside or waiting."""
        return not self.filtered and all(reason in UNUSABLE for reason in self.left_out)

    @property
    def rate_case(self) -> Literal["oversampled", "weighted", "plain"]:
        if self.study.datasets[self.whole.dataset].correction:
            return "oversampled"
        return "weighted" if self.study.config.weight else "plain"

    @property
    def has_chart_beside_table(self) -> bool:
        has_chart = len(self.whole.tally) > 1 and not self.study.config.is_uplift and self.whole.counts.sums is None
        return len(self.study.datasets) == 1 and has_chart and len(self.study.config.models) < 4

    def results(self) -> Iterator[Entry]:
        if self.whole.counts.sums is not None:
            return
        yield under(self.whole, "unscored_event_rate"), self.unscored_rate
        yield under(self.whole, "median_score"), dict(zip(("events", "non_events"), self.medians, strict=True))


@dataclass(frozen=True)
class FileGroup:
    """Files of one dataset that were read in the same way."""

    dataset: str
    format: str
    details: tuple[Detail, ...]
    readings: list[Reading]

    @property
    def others(self) -> int:
        """How many files there are besides the first."""
        return len(self.readings) - 1


class Provenance(Section[NoOptions]):
    """The inputs with their hashes, the software, and how each file was read."""

    name = "provenance"
    kinds = EVERY_KIND
    is_reference = True
    libraries = ("python", "numpy", "scipy", "pyarrow")
    """Those on which the figures depend."""

    @property
    def inputs(self) -> list[tuple[str, Reading]]:
        """Each file with the name of its dataset. In monitoring, the latest comes first."""
        return self._readings[::-1] if self.study.period else self._readings

    @property
    def most_inputs(self) -> int:
        """How many inputs the page lists."""
        return 8 if self.study.period else 120

    @cached_property
    def ways(self) -> list[FileGroup]:
        """The files, grouped by the way in which they were read."""
        groups: dict[tuple[str, str, tuple[Detail, ...]], FileGroup] = {}
        for dataset, reading in self._readings:
            key = (dataset, reading.format, reading.details)
            groups.setdefault(key, FileGroup(*key, [])).readings.append(reading)
        return list(groups.values())

    @property
    def has_detected(self) -> bool:
        """Whether anything was detected from a file, and not stated in the config."""
        return any(detail.detected for _, reading in self._readings for detail in reading.details)

    @cached_property
    def _readings(self) -> list[tuple[str, Reading]]:
        return [(name, reading) for name, counts in self.study.datasets.items() for reading in counts.read_log.readings]
