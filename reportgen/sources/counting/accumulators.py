"""Collect values, or pairs of scores, batch by batch. Past a limit they are rounded, so that memory stays bounded."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from reportgen import memory
from reportgen.config.data import Model
from reportgen.metrics.distribution import DIGITS, PAIR_DIGITS, ValueCounts, rounded
from reportgen.metrics.ranking import Paired, PairedClass
from reportgen.metrics.tally import PIECE, Floats, Integers, Mass, RowCounts, Tally, run_starts
from reportgen.sources.rows import Exclusion, Rows

MAX_DISTINCT = 10_000_000  # in one accumulator; up to here, every figure is exact
MAX_PENDING = 10_500_000  # beyond this, repeated values are pooled before more are taken
MAX_PENDING_IN_GROUP = 45_000_000
FEW_PENDING = 2_000_000  # in a group whose values repeat
SIDES = ("first", "second")


class AccumulatorGroup:
    """One column's accumulators. Once any has too many distinct values all are rounded, whatever the rows' order.

    A column that `may_repeat` its values is pooled often, for as long as that saves memory.
    """

    def __init__(self, is_probability: bool = False, may_repeat: bool = False) -> None:
        self.is_probability = is_probability
        self.digits: int | None = None
        self.pending = 0
        self.accumulators: list[Accumulator] = []
        self._may_repeat = may_repeat

    @property
    def is_full(self) -> bool:
        return self.pending > (FEW_PENDING if self._may_repeat else MAX_PENDING_IN_GROUP)

    def settle(self) -> None:
        """Pool every accumulator. After the last row, this decides whether the column is rounded."""
        if not self.pending:  # each period asks again
            return
        unreleased = self.pending
        for accumulator in self.accumulators:
            accumulator.pool()
            if unreleased - self.pending > FEW_PENDING * 4:
                unreleased = self.pending
                memory.release()
        self._may_repeat &= sum(each.distinct for each in self.accumulators) < FEW_PENDING * 3 / 4
        memory.release()


class Accumulator:
    def __init__(self, group: AccumulatorGroup) -> None:
        self._group = group
        self._pooled = ValueCounts.empty()
        self._digits = group.digits
        self._values: list[Floats] = []
        self._masses: list[Mass | None] = []
        self._pending = 0
        group.accumulators.append(self)

    @property
    def distinct(self) -> int:
        """How many values it has pooled."""
        return len(self._pooled)

    def add(self, values: Floats, mass: Mass | None) -> None:
        """Take more values. Without a mass, each value is one row."""
        self._values.append(values)
        self._masses.append(mass)
        self._pending += len(values)
        self._group.pending += len(values)
        if self._pending > MAX_PENDING:
            self.pool()
        if self._group.is_full:
            self._group.settle()

    def pool(self) -> None:
        if self._digits != self._group.digits:
            self._pooled = ValueCounts.of(self._round(self._pooled.values), self._pooled.mass)
            self._digits = DIGITS
        if self._values:
            self._pooled += ValueCounts.of(*self._take_pending())
        if self._digits is None and len(self._pooled) > MAX_DISTINCT:
            self._group.digits = DIGITS
            self.pool()

    def value_counts(self) -> ValueCounts:
        """Hand over all that was added, and free its memory. The group must be settled."""
        self.pool()
        value_counts = self._pooled
        self._pooled = ValueCounts.empty()
        return value_counts

    def _take_pending(self) -> tuple[Floats, Mass | None]:
        mass = None
        if any(self._masses):
            pairs = zip(self._values, self._masses, strict=True)
            mass = Mass.joined([each or Mass.unweighted(np.ones(len(values))) for values, each in pairs])
        values = np.concatenate(self._values)
        self._group.pending -= self._pending
        self._values.clear()
        self._masses.clear()
        self._pending = 0
        return self._round(values), mass

    def _round(self, values: Floats) -> Floats:
        return rounded(values, DIGITS, self._group.is_probability) if self._group.digits else values


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Pairs of scores within one class."""

    first: Floats
    second: Floats
    mass: Mass | None
    """None where each pair is one row."""

    @classmethod
    def joined(cls, parts: list["_Pairs"]) -> "_Pairs":
        first, second = (np.concatenate([getattr(part, name) for part in parts]) for name in SIDES)
        return cls(first, second, _masses(parts))

    def pooled(self) -> "_Pairs":
        (firsts, first) = _cells(self.first.copy(), False)
        (seconds, second) = _cells(self.second.copy(), False)
        keys = first.astype(np.int64) * len(seconds) + second
        order = np.argsort(keys)
        starts = run_starts(keys[order])
        mass = (self.mass or RowCounts.ones(len(order)))[order].pooled(starts)
        return _Pairs(firsts[first[order[starts]]], seconds[second[order[starts]]], mass)


def _masses(parts: list[_Pairs]) -> Mass | None:
    if not any(part.mass for part in parts):
        return None
    return Mass.joined([part.mass or RowCounts.ones(len(part.first)) for part in parts])


class PairCounter:
    """Counts the rows that two models both scored: the champion, and then a challenger."""

    def __init__(self, models: dict[str, Model]) -> None:
        self._models = models
        self._digits = 0
        self._pending = 0
        nobody = _Pairs(np.empty(0), np.empty(0), None)
        self._classes = ([nobody], [nobody])

    def add(self, rows: Rows) -> None:
        first, second = (rows.scores[model] for model in self._models)
        used = rows.takes_part & ((rows.outcome_exclusions | first.exclusions | second.exclusions) == Exclusion.NONE)
        for parts, chosen in zip(self._classes, (used & rows.is_event, used & ~rows.is_event), strict=True):
            mass = rows.mass and rows.mass[chosen]
            parts.append(self._round(_Pairs(first.values[chosen], second.values[chosen], mass)))
        self._pending += int(np.count_nonzero(used))
        if self._pending > MAX_PENDING:
            self._pool()

    def result(self) -> Paired:
        if not self._digits and sum(len(part.first) for parts in self._classes for part in parts) > MAX_DISTINCT:
            self._pool()
        parts = [part for parts in self._classes for part in parts]
        events, others = (_masses(parts) for parts in self._classes)
        split = sum(len(part.first) for part in self._classes[0])
        columns = {name: np.concatenate([getattr(part, name) for part in parts]) for name in SIDES}
        self._classes = ([], [])
        del parts
        memory.release()

        def count(side: str, model: Model) -> tuple[Tally, Integers]:
            scores, places = _cells(columns.pop(side), model.higher_is_event)
            sides = _gather(events, places[:split], len(scores)), _gather(others, places[split:], len(scores))
            return Tally(scores, *sides, model.higher_is_event), places

        with ThreadPoolExecutor(2) as pool:  # numpy sorts without the interpreter's lock
            tallies, cells = zip(*pool.map(count, SIDES, self._models.values()), strict=True)
        return Paired(
            (tallies[0], tallies[1]),
            PairedClass((cells[0][:split], cells[1][:split]), events or RowCounts.ones(split)),
            PairedClass((cells[0][split:], cells[1][split:]), others or RowCounts.ones(len(cells[0]) - split)),
            self._digits or None,
        )

    def _pool(self) -> None:
        for parts in self._classes:
            parts[:] = [_Pairs.joined(parts).pooled()]
        self._pending = 0
        if not self._digits and max(len(parts[0].first) for parts in self._classes) > MAX_DISTINCT:
            self._digits = PAIR_DIGITS
            for parts in self._classes:
                parts[:] = [self._round(parts[0]).pooled()]

    def _round(self, pairs: _Pairs) -> _Pairs:
        if not self._digits:
            return pairs
        sides = zip((pairs.first, pairs.second), self._models.values(), strict=True)
        first, second = (rounded(scores, self._digits, model.is_probability) for scores, model in sides)
        return _Pairs(first, second, pairs.mass)


def _cells(scores: Floats, higher_is_event: bool) -> tuple[Floats, Integers]:
    """The distinct scores from the top, and each row's place among them. It sorts `scores` in place."""
    sign = -1 if higher_is_event else 1
    scores *= sign
    order = np.argsort(scores)
    scores.sort()
    is_new = np.concatenate(([True], scores[1:] != scores[:-1]))[: len(scores)]
    cells = np.empty(len(scores), np.int32)
    last = -1
    for start in range(0, len(scores), PIECE):
        places = last + is_new[start : start + PIECE].cumsum()
        cells[order[start : start + PIECE]] = places
        last = places[-1]
    del order
    distinct = scores if is_new.all() else scores[is_new]
    distinct *= sign
    distinct += 0.0  # turns -0.0 into 0.0
    return distinct, cells


def _gather(mass: Mass | None, cells: Integers, size: int) -> Mass:
    if mass:
        return mass.gathered(cells, size)
    counts = np.zeros(size, np.uint32)  # np.bincount would take four times the memory
    for start in range(0, len(cells), PIECE):
        np.add.at(counts, cells[start : start + PIECE], np.uint32(1))
    return RowCounts.of(counts)
