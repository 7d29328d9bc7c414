"""Count each feature's values, period by period."""

from collections import defaultdict
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from reportgen.metrics.distribution import Distribution, together
from reportgen.metrics.tally import NOBODY, Flags, Floats, Integers, Mass, Total
from reportgen.sources.counting.accumulators import Accumulator, AccumulatorGroup
from reportgen.sources.counts import Correction
from reportgen.sources.rows import Exclusion, Labels, Rows, groups

_Counters: TypeAlias = dict[tuple[str, str | None, bool | None], "_Values"]
"""By feature, period and outcome."""


class FeatureCounter:
    """Counts a dataset's features. `by_outcome` keeps the classes apart until oversampling can be corrected.

    `with_power` also counts the events and the rows with no outcome, which are few, so that the rest are non-events.
    """

    def __init__(self, by_outcome: bool, with_power: bool = False) -> None:
        self._with_power = with_power
        self._parts: _Counters = {}
        self._with_outcomes: set[str | None] = set()
        self._by_outcome = by_outcome
        self._counters: _Counters = {}
        self._groups: dict[str, AccumulatorGroup] = defaultdict(lambda: AccumulatorGroup(may_repeat=True))

    def add(self, rows: Rows) -> None:
        if not rows.features:
            return
        known = rows.outcome_exclusions == Exclusion.NONE
        sides = {True: known & rows.is_event, False: known & ~rows.is_event, None: ~known}
        for side, among in sides.items() if self._by_outcome else ((None, True),):
            self._count(self._counters, rows, side, rows.takes_part & among)
        if self._with_power:
            self._with_outcomes.update(period for period, _ in groups(rows.period, rows.takes_part & known))
            is_unknown = ~known & (rows.outcome_exclusions != Exclusion.AWAITING_OUTCOME)  # periods wait as a whole
            self._count(self._parts, rows, True, rows.takes_part & sides[True])
            self._count(self._parts, rows, None, rows.takes_part & is_unknown)

    def _count(self, counters: _Counters, rows: Rows, side: bool | None, among: Flags) -> None:
        for period, index in groups(rows.period, among):
            mass = rows.mass[index] if rows.mass else None
            for name, values in rows.features.items():
                if (name, period, side) not in counters:
                    counters[name, period, side] = _Values(self._groups[name])
                counters[name, period, side].add(values, index, mass)

    def result(self, by: Correction | None) -> dict[str, dict[str | None, Distribution]]:
        parts: dict[str, dict[str | None, list[Distribution]]] = defaultdict(lambda: defaultdict(list))
        for group in self._groups.values():
            group.settle()
        for (name, period, side), counter in self._counters.items():
            found = counter.result()
            parts[name][period].append(
                found.reweighted(by.for_events if side else by.for_others) if by and side is not None else found
            )
        return {
            name: {period: self._with_parts(together(each), name, period, by) for period, each in periods.items()}
            for name, periods in parts.items()
        }

    def _with_parts(self, whole: Distribution, name: str, period: str | None, by: Correction | None) -> Distribution:
        if period not in self._with_outcomes:
            return whole
        counters = (self._parts.get((name, period, side)) for side in (True, None))
        events, unknown = (each.result() if each else Distribution() for each in counters)
        return replace(whole, events=events.reweighted(by.for_events) if by else events, unknown=unknown)


class _Values:
    def __init__(self, group: AccumulatorGroup) -> None:
        self._numbers = Accumulator(group)
        self._totals: dict[str | None, Total] = defaultdict(lambda: NOBODY)

    def add(self, column: Floats | Labels, index: Integers, mass: Mass | None) -> None:
        if isinstance(column, Labels):
            self._count((None, *column.levels), column.codes[index] + 1, mass)
            return
        values = column[index]
        if (blank := np.isnan(values)).any():
            self._count((None,), np.zeros(np.count_nonzero(blank), np.int32), mass and mass[blank])
            values = values[~blank]
            mass = mass and mass[~blank]
        self._numbers.add(values, mass)

    def _count(self, levels: tuple[str | None, ...], codes: Integers, mass: Mass | None) -> None:
        counts = (mass or Mass.unweighted(np.ones(len(codes)))).gathered(codes, len(levels))
        for code in np.flatnonzero(counts.rows):
            self._totals[levels[code]] += counts.cell(int(code))

    def result(self) -> Distribution:
        levels = {level: total for level, total in self._totals.items() if level is not None}
        return Distribution(self._numbers.value_counts(), levels, self._totals[None])
