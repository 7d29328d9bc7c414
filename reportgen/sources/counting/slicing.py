"""Count one model's rows into slices: the whole, and each segment level, grade and period."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.distribution import tally_of
from reportgen.metrics.tally import NOBODY, Floats, Integers, Mass, Total
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.counting.accumulators import Accumulator, AccumulatorGroup
from reportgen.sources.counting.sums import Counting, UsableRows
from reportgen.sources.counts import ModelCounts, Slice, Unscored
from reportgen.sources.rows import Exclusion, Exclusions, Labels, Rows, groups

EVENT, NON_EVENT, UNKNOWN = range(3)
UNSCORED = 3  # added to one of the above
NO_PART = 6
NO_LEVEL = "(missing)"


@dataclass(frozen=True, eq=False)
class ModelRows:
    """What counting needs of a batch, for one model."""

    scores: Floats
    kinds: Integers
    """Which part of a slice each row belongs to."""
    exclusions: Exclusions
    """Of several reasons, the first: the row's own, then the score's, then the outcome's."""
    mass: Mass | None
    segments: dict[str, Labels] = field(default_factory=dict)
    grade: Labels | None = None
    period: Labels | None = None
    groups: dict[str, Labels] = field(default_factory=dict)
    source: UsableRows | None = None
    """Where each row is in its batch, if the outcome is more than an event or none."""

    @classmethod
    def of(cls, rows: Rows, model: str) -> "ModelRows":
        scores = rows.scores[model]
        is_event = rows.is_event if scores.is_event is None else scores.is_event
        kinds = np.where(rows.outcome_exclusions, np.uint8(UNKNOWN), (~is_event).view(np.uint8))
        kinds += (scores.exclusions != Exclusion.NONE) * np.uint8(UNSCORED)
        kinds[~rows.takes_part] = NO_PART
        later = np.where(scores.exclusions, scores.exclusions, rows.outcome_exclusions)
        source = None if rows.outcome is None else UsableRows(rows, np.arange(len(kinds)), (model,))
        return cls(scores.values, kinds, np.where(rows.exclusions, rows.exclusions, later), rows.mass, source=source)

    def at(self, index: Integers, with_levels: bool = False) -> "ModelRows":
        segments = {name: labels[index] for name, labels in self.segments.items() if with_levels}
        grade = self.grade[index] if self.grade and with_levels else None
        mass = self.mass and self.mass[index]
        grouped = {name: labels[index] for name, labels in self.groups.items() if with_levels}
        source = self.source and replace(self.source, index=self.source.index[index])
        own = self.scores[index], self.kinds[index], self.exclusions[index]
        return ModelRows(*own, mass, segments, grade, groups=grouped, source=source)


class SliceCounter:
    def __init__(self, group: AccumulatorGroup, counting: Counting | None = None) -> None:
        self._sums = counting.counter(1) if counting else None
        self._scored = [Accumulator(group) for _ in (EVENT, NON_EVENT, UNKNOWN)]
        self._unscored = [NOBODY] * 3

    def add_to_sums(self, rows: ModelRows) -> None:
        if self._sums and rows.source:
            self._sums.add(replace(rows.source, index=rows.source.index[rows.kinds < UNKNOWN]))

    def add(self, rows: ModelRows) -> None:
        self.add_to_sums(rows)
        if self._sums and rows.source:
            self._sums.add_unlabelled(replace(rows.source, index=rows.source.index[rows.kinds == UNKNOWN]))
        for kind in map(int, np.flatnonzero(np.bincount(rows.kinds)[:NO_PART])):
            chosen = rows.kinds == kind
            if kind < UNSCORED:
                self._scored[kind].add(rows.scores[chosen], rows.mass and rows.mass[chosen])
            else:
                count = float(np.count_nonzero(chosen))
                self._unscored[kind - UNSCORED] += rows.mass[chosen].total if rows.mass else Total(count, count, count)

    def result(self, higher_is_event: bool) -> Slice:
        """Hand over the counts, and free their memory."""
        events, non_events, unknown = self._scored
        tally = tally_of(events.value_counts(), non_events.value_counts(), higher_is_event)
        return Slice(
            tally, unknown.value_counts(), Unscored(*self._unscored), self._sums.result() if self._sums else None
        )


class _LevelCounter:
    def __init__(self, group: AccumulatorGroup, counting: Counting | None = None) -> None:
        own = counting.for_levels() if counting else None
        self._levels: dict[str, SliceCounter] = defaultdict(lambda: SliceCounter(group, own))

    def add(self, rows: ModelRows, labels: Labels) -> None:
        for level, index in groups(labels, rows.kinds != NO_PART):
            self._levels[NO_LEVEL if level is None else level].add(rows.at(index))

    def result(self, higher_is_event: bool) -> dict[str, Slice]:
        return {level: self._levels[level].result(higher_is_event) for level in sorted(self._levels, key=natural_order)}


class ModelCounter:
    def __init__(
        self, group: AccumulatorGroup, levels_by_period: bool = True, counting: Counting | None = None
    ) -> None:
        self._group = group
        self._levels_by_period = levels_by_period
        self._by_reason: Counter[Exclusion] = Counter()
        self._whole = SliceCounter(group, counting)
        self._grades = _LevelCounter(group)
        self._segments: dict[str, _LevelCounter] = defaultdict(lambda: _LevelCounter(group, counting))
        self._groupings: dict[str, _LevelCounter] = defaultdict(lambda: _LevelCounter(group))
        self._periods: dict[str, ModelCounter] = defaultdict(lambda: ModelCounter(group, counting=counting))

    def add(self, rows: ModelRows, only_levels: bool = False) -> None:
        """Take more rows. With `only_levels`, the same rows come at another time for the whole and the grades."""
        if not only_levels:
            by_reason = np.bincount(rows.exclusions, rows.mass.rows if rows.mass else None)
            self._by_reason.update({Exclusion(code): int(n) for code, n in enumerate(by_reason) if n})
            self._whole.add(rows)
        for column, labels in rows.segments.items():
            self._segments[column].add(rows, labels)
        for name, labels in rows.groups.items():
            self._groupings[name].add(rows, labels)
        if rows.grade and not only_levels:
            self._grades.add(rows, rows.grade)
        for period, index in groups(rows.period, rows.kinds != NO_PART) if rows.period else ():
            if period is not None:
                self._periods[period].add(rows.at(index, with_levels=self._levels_by_period), only_levels)

    def add_to_sums(self, rows: ModelRows) -> None:
        """Take rows that come at another time for the tally, with something more for the whole's and periods' sums."""
        self._whole.add_to_sums(rows)
        for period, index in groups(rows.period, rows.kinds != NO_PART) if rows.period else ():
            if period is not None:
                self._periods[period].add_to_sums(rows.at(index))

    def result(self, higher_is_event: bool) -> ModelCounts:
        self._group.settle()
        return ModelCounts(
            self._whole.result(higher_is_event),
            {reason.name.lower(): rows for reason, rows in sorted(self._by_reason.items()) if reason != Exclusion.NONE},
            {column: levels.result(higher_is_event) for column, levels in self._segments.items()},
            self._grades.result(higher_is_event),
            {period: self._periods[period].result(higher_is_event) for period in sorted(self._periods)},
            self._group.digits,
            groups={name: levels.result(higher_is_event) for name, levels in self._groupings.items()},
        )


def natural_order(level: str) -> tuple[bool, list[tuple[float, str]]]:
    """2 before 10, -2 before -1, and the missing level last."""
    parts = re.findall(r"((?:^-)?[0-9]+(?:\.[0-9]+)?)|([^0-9]+)", level.casefold())
    return level == NO_LEVEL, [(float(number), "") if number else (np.inf, text) for number, text in parts]


def assign_grades(rows: Rows, config: Config) -> Labels | None:
    """Each row's grade, from its column or from the master scale."""
    if not config.master_scale:
        return rows.grade
    if config.grade or not config.scale.bounds:
        return rows.grade and on_the_scale(rows.grade, config, "grade")
    return grades_by_score(rows, config)


def on_the_scale(labels: Labels, config: Config, key: str) -> Labels:
    """A column's grades as the master scale spells them. One that it lacks has no PD and no place, and is refused."""
    known = {level_key(name): name for name in config.scale.order}
    for level in labels.levels:
        if level_key(level) not in known:
            what = f"has no grade {quoted(level)}, which the column {quoted(getattr(config, key))} holds."
            mend = "Add it. If it stands for no grade, list it under the dataset's missing: key, or use where:."
            raise DataError(Problem("master_scale", what, mend))
    return Labels(labels.codes, tuple(known[level_key(level)] for level in labels.levels))


def grades_by_score(rows: Rows, config: Config) -> Labels:
    """A grade holds the scores from the previous bound up to just below its own. The last includes its own."""
    scale = config.scale.bounds
    scores = rows.scores[config.champion]
    bounds = np.array(list(scale.values()))
    scored = rows.takes_part & (scores.exclusions == Exclusion.NONE)
    if scored.any() and (highest := scores.values[scored].max()) > bounds[-1]:
        what = f"ends at {bounds[-1]:g}, but the champion has a score of {highest:g}."
        raise DataError(Problem("master_scale", what, f"Raise the bound of {quoted(list(scale)[-1])}."))
    codes = np.searchsorted(bounds[:-1], scores.values, side="right")
    return Labels(np.where(scored, codes, -1).astype(np.int32), tuple(scale))
