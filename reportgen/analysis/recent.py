"""Whether a brief's recent periods differ so much from the earlier ones that it must rest on them alone."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Timeline
from reportgen.config.schema import Config
from reportgen.metrics.estimate import Z95, Estimate, two_sided, z_score
from reportgen.metrics.tally import Tally
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

FEWEST_PERIODS = 3
MOST_STARTS = 24  # periods that are tried as the start of the change, counting back
CELLS = 200  # the most scores that a period brings to that search
SIGNIFICANCE = 0.01  # shared by every figure, start and level of one search
MATERIAL = 0.2  # the smaller of two figures lies this share below the larger
LEAST_GINI_CHANGE = 0.05
SPANS = (1, 2, 3, 4, 6, 12)  # the numbers of last periods in which a new fault is looked for
PERIODS_BEFORE = 12  # the most that they are held against

Figure = Literal["gini", "event_rate", "oe_ratio"]
FIGURES: tuple[Figure, ...] = ("gini", "event_rate")
KIND_FIGURES: tuple[Figure, ...] = ("gini", "oe_ratio")
Level = tuple[str, str]
"""A segment's column, and one of its levels."""


@dataclass(frozen=True)
class Change:
    """The earlier periods and the recent ones, which differ materially and significantly in one figure."""

    earlier: Cohort
    recent: Cohort
    figure: Figure
    level: Level | None = None
    """Where it differs, if not in the whole."""
    is_fault: bool = False
    """Whether it was found as a new fault, which may be a single period old."""

    @property
    def sides(self) -> tuple[Performance, Performance]:
        """The rows that differ, before and now."""
        if self.level is None:
            return self.earlier.whole, self.recent.whole
        column, level = self.level
        return self.earlier.segments[column][level], self.recent.segments[column][level]

    @property
    def is_fall(self) -> bool:
        before, now = (getattr(side, self.figure).value for side in self.sides)
        return bool(now < before)

    @property
    def is_worse(self) -> bool:
        """Whether Gini has fallen, or O/E has moved away from 1."""
        if self.is_fault or self.figure != "oe_ratio":
            return self.is_fault or self.is_fall
        before, now = (abs(math.log(side.oe_ratio.value or 1.0)) for side in self.sides)
        return now > before


def find_change(timeline: Timeline, is_binary: bool) -> Change | None:
    """A lasting change in the whole, or a new fault within the periods that it leaves.

    A binary brief tells of a short fault of the whole beside its pooled figures, and so does not rest on that.
    """
    lasting = _lasting_change(timeline) if is_binary else _lasting_change_of_kind(timeline)
    if is_binary and not timeline.config.segments:
        return lasting
    fault = _new_fault(timeline, lasting.recent.periods if lasting else timeline.with_outcomes)
    return fault if fault and (fault.level or not is_binary) else lasting


def _split(timeline: Timeline, periods: Sequence[str], start: int) -> tuple[Cohort, Cohort]:
    recent = timeline.pooled(periods[start:])
    return timeline.pooled(periods[:start]), replace(recent, whole=replace(recent.whole, period=None))


def _new_fault(timeline: Timeline, periods: Sequence[str]) -> Change | None:
    """The clearest turn for the worse in the last periods, of the whole or of one segment level."""
    found = [
        (strength, len(periods) - span, figure, level)
        for span, earlier, recent in _spans(timeline, periods)
        for strength, figure, level in _worsenings(timeline.config, earlier, recent)
    ]
    if not found:
        return None
    strength, start, figure, level = max(found, key=lambda each: each[0])
    if not _is_significant(strength, len(found)):
        return None
    return Change(*_split(timeline, periods, start), figure, level, is_fault=True)


def _spans(timeline: Timeline, periods: Sequence[str], fewest: int = 1) -> Iterator[tuple[int, Cohort, Cohort]]:
    """Each number of last periods, with the condensed rows before them and in them."""
    for span in (each for each in SPANS if fewest <= each < len(periods)):
        earlier = tuple(periods[:-span][-PERIODS_BEFORE:])
        yield span, timeline.condensed(earlier), timeline.condensed(tuple(periods[-span:]))


def _worsenings(config: Config, earlier: Cohort, recent: Cohort) -> Iterator[tuple[float, Figure, Level | None]]:
    """Each test that the whole and the levels are large enough for, in standard errors; 0 unless materially worse."""
    policy = config.policy
    groups: dict[Level | None, tuple[Performance, Performance]] = {None: (earlier.whole, recent.whole)}
    for column, levels in recent.segments.items():
        known = earlier.segments.get(column, {})
        groups |= {(column, level): (known[level], own) for level, own in levels.items() if level in known}
    for level, (before, now) in groups.items():
        if not _can_compare(config, before, now):
            continue
        has_fallen = (now.gini.value or 0.0) < (before.gini.value or 0.0)
        yield _strength(before, now, "gini") if has_fallen else 0.0, "gini", level
        then, ratio = before.oe_ratio.value or 0.0, now.oe_ratio.value or 0.0
        if config.use != "probability" or min(then, ratio) <= 0:
            continue
        if policy.asset_correlation:  # a shared shock moves whole periods
            then *= (recent.whole.oe_ratio.value or 1.0) / (earlier.whole.oe_ratio.value or 1.0)
        limits = policy.segments.oe_ratio if level else policy.calibration_level
        is_worse = limits.breached(ratio) and (ratio > then) == (ratio > 1)
        yield z_score(abs(math.log(ratio / then)), _ratio_error(before, now)) if is_worse else 0.0, "oe_ratio", level


def _can_compare(config: Config, *sides: Performance) -> bool:
    return all(not side.lacking and side.smaller_class >= config.policy.min_events for side in sides)


def _ratio_error(earlier: Performance, recent: Performance) -> float:
    """The standard error of the difference in log O/E. Rows that hold no large amount show too small an error.

    So each side's is at least the other's, scaled to its number of events.
    """
    sides = (earlier, recent)
    spread = max(_log_error(side.oe_ratio) * math.sqrt(side.smaller_class) for side in sides)
    return spread * math.sqrt(sum(1 / side.smaller_class for side in sides))


def _log_error(ratio: Estimate) -> float:
    if ratio.se and ratio.value:
        return ratio.se / ratio.value
    return math.log(ratio.high / ratio.low) / (2 * Z95) if ratio.high and ratio.low else math.inf


def _lasting_change_of_kind(timeline: Timeline) -> Change | None:
    """The clearest change, for better or worse, in the Gini or the O/E of a kind that needs more than a tally."""
    periods = timeline.with_outcomes
    found = [
        (_strength(earlier.whole, recent.whole, figure), len(periods) - span, figure)
        for span, earlier, recent in _spans(timeline, periods, FEWEST_PERIODS)
        if _can_compare(timeline.config, earlier.whole, recent.whole)
        for figure in KIND_FIGURES
    ]
    if not found:
        return None
    strength, start, figure = max(found)
    return Change(*_split(timeline, periods, start), figure) if _is_significant(strength, len(found)) else None


def _lasting_change(timeline: Timeline) -> Change | None:
    """The clearest change of a binary outcome. A change in ranking is preferred to one in the event rate.

    The search runs on coarse tallies, and its best start is then tested on the rows as they are.
    """
    periods = timeline.with_outcomes
    splits = dict(_splits(timeline))
    tests = len(splits) * len(FIGURES)
    for figure in FIGURES if splits else ():
        strength, start = max((_strength(*split, figure), start) for start, split in splits.items())
        if _is_significant(strength, tests):
            earlier, recent = _split(timeline, periods, start)
            if _is_significant(_strength(earlier.whole, recent.whole, figure), tests):
                return Change(earlier, recent, figure)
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
    if figure == "oe_ratio":
        return z_score(math.log(larger / smaller), _ratio_error(earlier, recent)) if smaller > 0 else 0.0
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


def _is_significant(z: float, tests: int) -> bool:
    return two_sided(z) * tests < SIGNIFICANCE
