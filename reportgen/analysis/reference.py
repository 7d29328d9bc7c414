"""All that a report needs to know of its baseline. It is small enough to store, as baseline.json."""

from dataclasses import dataclass

from reportgen.analysis.performance import Performance
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.psi import binned, frozen_edges
from reportgen.metrics.tally import Total
from reportgen.sources.counted import Slice


@dataclass(frozen=True)
class Bins:
    """Bins frozen on a baseline, with its rows in each."""

    edges: tuple[float, ...]
    totals: tuple[Total, ...]
    """One more than there are edges, and then one for missing values."""


@dataclass(frozen=True)
class Level:
    """A segment level in the baseline."""

    events: Total
    non_events: Total
    auc: Estimate


@dataclass(frozen=True)
class Reference:
    name: str
    events: Total
    non_events: Total
    metrics: dict[str, Estimate]
    score_bins: Bins
    segments: dict[str, dict[str, Level]]

    @property
    def smaller_class(self) -> int:
        return round(min(self.events.rows, self.non_events.rows))


def score_totals(counts: Slice, edges: tuple[float, ...]) -> tuple[Total, ...]:
    return (*binned(counts.population, edges), counts.unscored.total)


def reference_of(name: str, one: Performance, segments: dict[str, dict[str, Performance]]) -> Reference:
    edges = frozen_edges(one.counts.population)
    return Reference(
        name,
        one.tally.events.total,
        one.tally.non_events.total,
        one.metrics(),
        Bins(edges, score_totals(one.counts, edges)),
        {
            column: {
                level: Level(each.tally.events.total, each.tally.non_events.total, each.auc)
                for level, each in levels.items()
            }
            for column, levels in segments.items()
        },
    )
