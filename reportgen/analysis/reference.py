"""All that a report needs to know of its baseline. It is small enough to store, as baseline.json."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.cohort import Cohort
from reportgen.metrics.distribution import Distribution, together
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.isotonic import IsotonicMap
from reportgen.metrics.mass import NOBODY, Total
from reportgen.metrics.psi import binned, frozen_edges
from reportgen.metrics.spread import Spread
from reportgen.sources.cleaning.levels import level_key
from reportgen.sources.counted import Slice


@dataclass(frozen=True)
class Bins:
    """Bins frozen on a baseline, with its rows in each."""

    edges: tuple[float, ...]
    totals: tuple[Total, ...]
    """One more than there are edges, and then one for missing values."""


@dataclass(frozen=True)
class Categories:
    levels: dict[str, Total]
    missing: Total


@dataclass(frozen=True)
class Level:
    """A segment level in the baseline."""

    events: Total
    non_events: Total
    auc: Estimate


@dataclass(frozen=True)
class FrozenBand:
    cutoff: float
    events: Total
    non_events: Total


@dataclass(frozen=True)
class Reference:
    name: str
    is_probability: bool
    higher_is_event: bool
    scored: int
    events: Total
    non_events: Total
    metrics: dict[str, Estimate]
    score_bins: Bins
    bands: tuple[FrozenBand, ...]
    isotonic_scores: tuple[float, ...]
    isotonic_rates: tuple[float, ...]
    segments: dict[str, dict[str, Level]]
    numeric_features: dict[str, Bins]
    categorical_features: dict[str, Categories]

    @property
    def smaller_class(self) -> int:
        return round(min(self.events.rows, self.non_events.rows))

    def levels(self, column: str, spelt_like: Iterable[str]) -> dict[str, Level]:
        """A stored baseline may spell a segment's levels otherwise than today's data do."""
        spelt = {level_key(level): level for level in spelt_like}
        return {spelt.get(level_key(level), level): each for level, each in self.segments.get(column, {}).items()}

    @property
    def isotonic_map(self) -> IsotonicMap | None:
        """From a score to the event rate that it had in the baseline."""
        if not self.isotonic_scores:
            return None
        return IsotonicMap(np.array(self.isotonic_scores), np.array(self.isotonic_rates))


def score_totals(counts: Slice, edges: tuple[float, ...]) -> tuple[Total, ...]:
    tally, rising = counts.tally, slice(None, None, -1 if counts.tally.higher_is_event else 1)
    sides = [binned(Spread(tally.scores[rising], side[rising]), edges) for side in (tally.events, tally.non_events)]
    return (
        *(sum(parts, NOBODY) for parts in zip(*sides, binned(counts.unlabelled, edges), strict=True)),
        counts.unscored.total,
    )


def reference_of(name: str, cohort: Cohort, features: Mapping[str, Sequence[Distribution]]) -> Reference:
    one, spreads = cohort.whole, {column: together(parts) for column, parts in features.items()}
    edges, fitted = frozen_edges(one.counts.population), None if one.lacking else one.isotonic_map
    return Reference(
        name=name,
        is_probability=one.is_probability,
        higher_is_event=one.tally.higher_is_event,
        scored=one.counts.scored,
        events=one.tally.events.total,
        non_events=one.tally.non_events.total,
        metrics=one.metrics() | {"mean_score": one.mean_score},
        score_bins=Bins(edges, score_totals(one.counts, edges)),
        bands=tuple(FrozenBand(band.cutoff, band.event_total, band.non_event_total) for band in one.bands()),
        isotonic_scores=tuple(fitted.scores.tolist()) if fitted else (),
        isotonic_rates=tuple(fitted.rates.tolist()) if fitted else (),
        segments={
            column: {
                level: Level(each.tally.events.total, each.tally.non_events.total, each.auc)
                for level, each in levels.items()
            }
            for column, levels in cohort.segments.items()
        },
        numeric_features={column: _bins(each) for column, each in spreads.items() if len(each.numbers)},
        categorical_features={
            column: Categories(each.levels, each.missing) for column, each in spreads.items() if not len(each.numbers)
        },
    )


def _bins(feature: Distribution) -> Bins:
    edges = frozen_edges(feature.numbers)
    return Bins(edges, (*binned(feature.numbers, edges), feature.missing))
