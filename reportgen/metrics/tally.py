"""The tally: for each distinct score, the events and the non-events. Every statistic is a function of it."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
PIECE = 32_768  # cells at a time in a long sum, so that its working arrays stay in the processor's cache
LARGE = 50_000  # cells, beyond which a tally is first condensed wherever that changes nothing or little


@dataclass(frozen=True)
class Total:
    """A group of rows: how many, their weight, and the sum of their squared weights, which variances need."""

    rows: float
    weight: float
    squares: float

    def __add__(self, other: "Total") -> "Total":
        return Total(self.rows + other.rows, self.weight + other.weight, self.squares + other.squares)

    def reweighted(self, factor: float) -> "Total":
        return Total(self.rows, self.weight * factor, self.squares * factor**2)

    def inflated(self, design_effect: float) -> "Total":
        return Total(self.rows, self.weight, self.squares * design_effect)

    @property
    def effective_rows(self) -> float:
        return self.weight**2 / self.squares if self.squares else 0.0


NOBODY = Total(0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Mass:
    """A `Total` for each cell. Without sampling weights or a design effect, the three arrays are one and the same."""

    rows: Floats
    weight: Floats
    squares: Floats

    @classmethod
    def unweighted(cls, rows: Floats) -> Self:
        return cls(rows, rows, rows)

    @classmethod
    def of_rows(cls, count: Floats, weight: Floats | None) -> Self:
        return cls.unweighted(count) if weight is None else cls(count, count * weight, count * weight**2)

    @classmethod
    def of_totals(cls, totals: Sequence[Total]) -> Self:
        return cls(*(np.array([getattr(each, part) for each in totals]) for part in ("rows", "weight", "squares")))

    @classmethod
    def joined(cls, parts: Sequence["Mass"]) -> Self:
        """The cells of all the parts, one after another."""
        rows = np.concatenate([part.rows for part in parts])
        if not any(part.is_weighted for part in parts):
            return cls.unweighted(rows)
        return cls(rows, np.concatenate([p.weight for p in parts]), np.concatenate([p.squares for p in parts]))

    @property
    def is_weighted(self) -> bool:
        """Whether the three arrays have to be kept apart."""
        return self.weight is not self.rows or self.squares is not self.rows

    @cached_property
    def total(self) -> Total:
        rows = float(self.rows.sum())
        return (
            Total(rows, float(self.weight.sum()), float(self.squares.sum()))
            if self.is_weighted
            else Total(rows, rows, rows)
        )

    @property
    def is_filled(self) -> Flags:
        """Which cells have any weight."""
        return self.weight > 0

    def running_weight(self) -> Floats:
        """The weight of each cell and all before it."""
        return self.weight.cumsum()

    def cell(self, index: int) -> Total:
        return self[index : index + 1].total

    def apply(self, change: Callable[[Floats], Floats]) -> "Mass":
        """The same linear change to each of the three arrays."""
        rows = change(self.rows)
        weight = rows if self.weight is self.rows else change(self.weight)
        return Mass(rows, weight, rows if self.squares is self.rows else change(self.squares))

    def rearranged(self, move: Callable[[NDArray[Any]], NDArray[Any]]) -> "Mass":
        """The same as `apply`, for a change that only moves cells, drops them or adds empty ones."""
        return self.apply(move)

    def __getitem__(self, cells: slice | Flags | Integers) -> "Mass":
        return self.rearranged(lambda values: values[cells])

    def __add__(self, other: "Mass") -> "Mass":
        if not (self.is_weighted or other.is_weighted):
            return Mass.unweighted(self.rows + other.rows)
        return Mass(self.rows + other.rows, self.weight + other.weight, self.squares + other.squares)

    def merged(self, other: "Mass") -> "Mass":
        """The same as the sum, for a result that is kept."""
        return self + other

    def pooled(self, starts: Integers) -> "Mass":
        """Sum each run of cells that begins at one of `starts`."""
        return self.apply(lambda values: np.add.reduceat(values, starts) if len(starts) else values[:0])

    def gathered(self, cells: Integers, size: int) -> "Mass":
        """Sum into `size` new cells; `cells` says where each present one goes."""
        return self.apply(lambda values: np.bincount(cells, values, size).astype(np.float64, copy=False))

    def reweighted(self, factor: float | Floats) -> "Mass":
        return Mass(self.rows, self.weight * factor, self.squares * factor**2)

    def inflated(self, design_effect: float) -> "Mass":
        return self if design_effect == 1 else Mass(self.rows, self.weight, self.squares * design_effect)


class RowCounts(Mass):
    """An unweighted mass, kept in the shortest integers that hold it: usually one byte a cell, and not eight.

    Each use of `rows`, `weight` or `squares` makes floats of all the cells, so choose the cells first.
    """

    def __init__(self, counts: Integers) -> None:
        self._counts = counts

    @classmethod
    def of(cls, counts: Integers) -> Self:
        return cls(counts.astype(np.min_scalar_type(counts.max(initial=0)), copy=False))

    @classmethod
    def ones(cls, size: int) -> Self:
        return cls(np.ones(size, np.uint8))

    @property
    def rows(self) -> Floats:
        return self._counts.astype(np.float64)

    weight = squares = rows

    @property
    def is_weighted(self) -> bool:
        return False

    @cached_property
    def total(self) -> Total:
        rows = float(self._counts.sum())
        return Total(rows, rows, rows)

    @property
    def is_filled(self) -> Flags:
        return self._counts > 0

    def running_weight(self) -> Floats:
        weight = self.weight
        return weight.cumsum(out=weight)

    def apply(self, change: Callable[[Floats], Floats]) -> Mass:
        return Mass.unweighted(change(self.rows))

    def rearranged(self, move: Callable[[NDArray[Any]], NDArray[Any]]) -> Mass:
        return RowCounts(move(self._counts))

    def pooled(self, starts: Integers) -> Mass:
        wide = np.min_scalar_type(int(self.total.rows))
        return RowCounts.of(np.add.reduceat(self._counts, starts, dtype=wide) if len(starts) else self._counts[:0])

    def __add__(self, other: Mass) -> Mass:
        if isinstance(other, RowCounts):
            return Mass.unweighted(np.add(self._counts, other._counts, dtype=np.float64))
        return super().__add__(other)

    def merged(self, other: Mass) -> Mass:
        if not isinstance(other, RowCounts):
            return self + other
        wide = np.min_scalar_type(int(self._counts.max(initial=0)) + int(other._counts.max(initial=0)))
        return RowCounts(np.add(self._counts, other._counts, dtype=wide))


@dataclass(frozen=True, eq=False)
class Tally:
    """The events and non-events at each score.

    Scores are distinct, in the user's own units, and ordered from the top: the end that points to the event.
    """

    scores: Floats
    events: Mass
    non_events: Mass
    higher_is_event: bool = True

    @classmethod
    def from_rows(
        cls,
        scores: Floats,
        is_event: Flags,
        *,
        weight: Floats | None = None,
        count: Floats | None = None,
        higher_is_event: bool = True,
    ) -> "Tally":
        count = np.ones(len(scores)) if count is None else count
        events, non_events = (Mass.of_rows(count * side, weight) for side in (is_event, ~is_event))
        return cls.from_cells(scores, events, non_events, higher_is_event)

    @classmethod
    def from_cells(cls, scores: Floats, events: Mass, non_events: Mass, higher_is_event: bool = True) -> "Tally":
        """Sort cells from the top and pool those of one score."""
        order = np.argsort(-scores if higher_is_event else scores, kind="stable")
        order = order[(events.weight + non_events.weight)[order] > 0]
        ordered = scores[order] + 0.0  # turns -0.0 into 0.0
        starts = run_starts(ordered)
        return cls(ordered[starts], events[order].pooled(starts), non_events[order].pooled(starts), higher_is_event)

    @classmethod
    def pool(cls, parts: Sequence["Tally"]) -> "Tally":
        """The rows of several tallies together."""
        events, others = Mass.joined([part.events for part in parts]), Mass.joined([part.non_events for part in parts])
        return cls.from_cells(np.concatenate([part.scores for part in parts]), events, others, parts[0].higher_is_event)

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, cells: slice | Flags) -> "Tally":
        return Tally(self.scores[cells], self.events[cells], self.non_events[cells], self.higher_is_event)

    @property
    def everyone(self) -> Mass:
        return self.events + self.non_events

    def pieces(self) -> Iterator["Tally"]:
        if 0 < len(self) <= PIECE:
            return iter((self,))
        return (self[start : start + PIECE] for start in range(0, len(self), PIECE))

    def equals(self, other: "Tally") -> bool:
        def arrays(tally: Tally) -> Iterator[Floats]:
            for piece in tally.pieces():
                yield piece.scores
                for side in (piece.events, piece.non_events):
                    yield from (side.rows, side.weight, side.squares)

        is_alike = len(self) == len(other) and self.higher_is_event == other.higher_is_event
        return is_alike and all(map(np.array_equal, arrays(self), arrays(other)))

    def summed(self, terms: Callable[["Tally"], Any]) -> Any:
        """The sum over the tally's pieces of a number, or of an array, that each one gives."""
        return sum(np.asarray(terms(piece)) for piece in self.pieces())

    @cached_property
    def corner_starts(self) -> Integers:
        """The first cell of each corner."""
        has_events = self.events.is_filled
        return np.flatnonzero(np.concatenate(([True], has_events[1:] | has_events[:-1]))[: len(self)])

    @property
    def corners(self) -> "Tally":
        """A large tally with each run of scores that hold no event pooled at its last score.

        The ROC and gains curves are straight along such a run, so no measure of ranking changes.
        """
        return self if len(self) <= LARGE else self._corners

    @cached_property
    def _corners(self) -> "Tally":
        starts = self.corner_starts
        last = self.scores[np.append(starts[1:], len(self)) - 1]
        return Tally(last, self.events.pooled(starts), self.non_events.pooled(starts), self.higher_is_event)

    @cached_property
    def total(self) -> Total:
        return self.events.total + self.non_events.total

    @property
    def has_both_classes(self) -> bool:
        return self.events.total.weight > 0 and self.non_events.total.weight > 0

    @property
    def base_rate(self) -> float:
        return self.events.total.weight / self.total.weight

    @cached_property
    def sum_of_scores(self) -> float:
        """Weighted, over all rows."""
        return float(self.events.weight @ self.scores + self.non_events.weight @ self.scores)

    @cached_property
    def caught(self) -> Floats:
        """The weight of events at or beyond each score."""
        return self.events.running_weight()

    @cached_property
    def false_alarms(self) -> Floats:
        """The weight of non-events at or beyond each score."""
        return self.non_events.running_weight()

    @cached_property
    def flagged(self) -> Floats:
        weight = self.everyone.weight
        return np.cumsum(weight, out=weight)

    def release_sums(self) -> None:
        """Free the running sums, each as large as the scores. Any later use works them out again."""
        for name in ("caught", "false_alarms", "flagged"):
            vars(self).pop(name, None)

    def release_all(self) -> None:
        """Also free its condensed forms, which take a third of the room of the scores."""
        self.release_sums()
        for name in ("corner_starts", "_corners", "_condensed"):
            vars(self).pop(name, None)

    def cells_flagged_at(self, cutoff: float) -> int:
        """How many scores lie at or beyond the cut-off."""
        sign = -1 if self.higher_is_event else 1
        return bisect_right(self.scores, sign * cutoff, key=lambda score: sign * score)

    def pooled(self, starts: Integers) -> "Tally":
        """Pool each run of neighbouring scores at its weighted mean."""
        events = self.events.pooled(starts)
        non_events = self.non_events.pooled(starts)
        moments = self.everyone.weight
        moments *= self.scores
        ends = self.scores[starts], self.scores[np.append(starts[1:], len(self)) - 1]
        means = np.add.reduceat(moments, starts) / (events.weight + non_events.weight)
        return Tally(np.clip(means, np.minimum(*ends), np.maximum(*ends)), events, non_events, self.higher_is_event)

    def coarsened(self, cells: int) -> "Tally":
        """At most `cells` cells, finest where either class is dense. Weights do not move the boundaries."""
        if len(self) <= cells:
            return self
        if len(self) > LARGE:
            return self._condensed.coarsened(cells)
        sides = [side for side in (self.events, self.non_events) if side.total.rows]
        before = sum((np.cumsum(side.rows) - side.rows / 2) / side.total.rows for side in sides) / len(sides)
        return self.pooled(run_starts(np.floor(before * cells)))

    @cached_property
    def _condensed(self) -> "Tally":
        """At most `LARGE` cells, by the same rule as `coarsened` but with one working array."""
        factor = self.non_events.total.rows / (self.events.total.rows or 1) or 1
        along = np.empty(len(self))
        for start, piece in zip(range(0, len(self), PIECE), self.pieces(), strict=True):
            along[start : start + PIECE] = piece.events.rows * factor + piece.non_events.rows
        np.cumsum(along, out=along)
        starts = np.searchsorted(along, along[-1] * np.arange(LARGE) / LARGE, side="right")
        del along
        return self.pooled(starts[run_starts(starts)])

    def at_base_rate(self, rate: float) -> "Tally":
        """The same model on a population with another share of events, and the same total weight."""
        return self.reweighted(rate / self.base_rate, (1 - rate) / (1 - self.base_rate))

    def reweighted(self, for_events: float, for_others: float) -> "Tally":
        return replace(
            self, events=self.events.reweighted(for_events), non_events=self.non_events.reweighted(for_others)
        )

    def inflated(self, design_effect: float) -> "Tally":
        """The tally with its squared weights, and so every variance, multiplied by a design effect."""
        if design_effect == 1:
            return self
        events = self.events.inflated(design_effect)
        return replace(self, events=events, non_events=self.non_events.inflated(design_effect))


def run_starts(ordered: NDArray[Any]) -> Integers:
    """The index at which each run of equal values begins."""
    return np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1]))[: len(ordered)])


def with_odds_times(probabilities: Floats, factor: float) -> Floats:
    return probabilities * factor / (probabilities * factor + (1 - probabilities))
