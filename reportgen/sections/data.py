"""Rows read, excluded and used; the event rate; the scores of each class."""

from collections.abc import Iterator
from functools import cached_property

from reportgen.metrics.curves import median_score
from reportgen.metrics.estimate import Estimate, rate
from reportgen.sections.base import Entry, NoOptions, Section, under


class Data(Section[NoOptions]):
    name = "data"
    prominence = 2
    checks = ("data_quality",)

    def excluded(self, model: str) -> dict[str, list[int]]:
        """For each reason that applies anywhere, the rows that it takes from each dataset."""
        counts = [dataset.models[model].excluded for dataset in self.study.datasets.values()]
        return {reason: [each.get(reason, 0) for each in counts] for found in counts for reason in found}

    @property
    def unscored_rate(self) -> Estimate:
        """The event rate among the rows with an outcome but no score."""
        unscored = self.study.focus.counts.unscored
        return rate(unscored.events, unscored.non_events)

    @property
    def unscored_differ(self) -> bool:
        """Whether leaving those rows out biases the figures."""
        return self.unscored_rate.is_apart_from(self.study.focus.event_rate)

    @property
    def rate_moved(self) -> bool:
        """Whether the event rate differs from the baseline's clearly, and by more than a tenth."""
        now, then = self.study.focus.event_rate, self.study.baseline and self.study.baseline.event_rate
        return bool(then and then.value and now.is_apart_from(then) and abs((now.value or 0) / then.value - 1) > 0.1)

    @cached_property
    def medians(self) -> list[float | None]:
        """The median score of the events, and of the non-events."""
        tally = self.study.focus.tally
        return [median_score(tally, side) for side in (tally.events, tally.non_events)]

    def results(self) -> Iterator[Entry]:
        yield under(self.study.focus, "unscored_event_rate"), self.unscored_rate
        yield under(self.study.focus, "median_score"), dict(zip(("events", "non_events"), self.medians, strict=True))
