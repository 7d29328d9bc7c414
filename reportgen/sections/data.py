"""Rows read, excluded and used; the event rate; the scores of each class."""

from collections.abc import Iterator
from functools import cached_property

from reportgen.metrics.curves import median_score
from reportgen.sections.base import Entry, NoOptions, Section, under


class Data(Section[NoOptions]):
    name = "data"
    checks = ("data_quality",)

    def excluded(self, model: str) -> dict[str, list[int]]:
        """For each reason that applies anywhere, the rows that it takes from each dataset."""
        counts = [dataset.models[model].excluded for dataset in self.study.datasets.values()]
        return {reason: [each.get(reason, 0) for each in counts] for found in counts for reason in found}

    @cached_property
    def medians(self) -> list[float | None]:
        """The median score of the events, and of the non-events."""
        tally = self.study.focus.tally
        return [median_score(tally, side) for side in (tally.events, tally.non_events)]

    def results(self) -> Iterator[Entry]:
        yield under(self.study.focus, "median_score"), dict(zip(("events", "non_events"), self.medians, strict=True))
