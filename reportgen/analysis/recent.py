"""Whether a brief's recent periods differ so much from the earlier ones that it must rest on them alone."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Timeline
from reportgen.metrics.estimate import Estimate, two_sided, z_score
from reportgen.metrics.tally import Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

FEWEST_PERIODS = 3
MOST_STARTS = 24  # periods that are tried as the start of the change, counting back
CELLS = 200  # the most scores that a period brings to that search
SIGNIFICANCE = 0.01  # shared by both figures and every start
MATERIAL = 0.2  # the smaller of two figures lies this share below the larger
LEAST_GINI_CHANGE = 0.05

Figure = Literal["gini", "event_rate"]
FIGURES: tuple[Figure, ...] = ("gini", "event_rate")


@dataclass(frozen=True)
class Change:
    """The earlier periods and the recent ones, which differ materially and significantly in one figure."""

    earlier: Cohort
    recent: Cohort
    figure: Figure

    @property
    def is_fall(self) -> bool:
        before, now = (getattr(cohort.whole, self.figure).value for cohort in (self.earlier, self.recent))
        return bool(now < before)


def find_change(timeline: Timeline) -> Change | None:
    """The clearest change, if there is one. A change in ranking is preferred to one in the event rate.

    The search runs on coarse tallies, and its best start is then tested on the rows as they are.
    """
    periods = timeline.with_outcomes
    splits = dict(_splits(timeline))
    for figure in FIGURES if splits else ():
        strength, start = max((_strength(*split, figure), start) for start, split in splits.items())
        if _is_significant(strength, len(splits)):
            earlier = timeline.pooled(periods[:start])
            recent = timeline.pooled(periods[start:])
            if _is_significant(_strength(earlier.whole, recent.whole, figure), len(splits)):
                return Change(earlier, replace(recent, whole=replace(recent.whole, period=None)), figure)
    return None


def _splits(timeline: Timeline) -> Iterator[tuple[int, tuple[Performance, Performance]]]:
    """Each place at which the periods can be cut with enough of both outcomes on both sides, and those sides."""
    periods = timeline.with_outcomes
    starts = range(1, len(periods) - FEWEST_PERIODS + 1)[-MOST_STARTS:]
    tallies = [timeline.cohorts[period].whole.tally.coarsened(CELLS) for period in periods] if starts else []
    for start in starts:
        earlier, recent = (timeline.measure(Slice(Tally.pool(side))) for side in (tallies[:start], tallies[start:]))
        if min(earlier.smaller_class, recent.smaller_class) >= timeline.config.policy.min_events:
            yield start, (earlier, recent)


def _strength(earlier: Performance, recent: Performance, figure: Figure) -> float:
    """The difference in standard errors, or 0 if it is not material."""
    before: Estimate = getattr(earlier, figure)
    now: Estimate = getattr(recent, figure)
    smaller, larger = sorted((before.value or 0.0, now.value or 0.0))
    if larger - smaller < max(MATERIAL * abs(larger), LEAST_GINI_CHANGE if figure == "gini" else 0.0):
        return 0.0
    if figure == "event_rate":  # on this scale, the variance of a small sample does not shrink with its rate
        errors = ((each.se or 0.0) / math.sqrt(4 * (each.value or 1.0)) for each in (before, now))
        return z_score(math.sqrt(larger) - math.sqrt(smaller), math.hypot(*errors))
    return z_score(larger - smaller, _gini_error(earlier, recent))


def _gini_error(earlier: Performance, recent: Performance) -> float:
    """The standard error of the difference. A thin side's own is too small just when its Gini is too good.

    So it is at least the other side's, scaled to its number of events.
    """
    thin, thick = sorted((earlier, recent), key=lambda performance: performance.smaller_class)
    known = thick.gini.se or 0.0
    return math.hypot(known, max(thin.gini.se or 0.0, known * math.sqrt(thick.smaller_class / thin.smaller_class)))


def _is_significant(z: float, starts: int) -> bool:
    return two_sided(z) * starts * len(FIGURES) < SIGNIFICANCE
