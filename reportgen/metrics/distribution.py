"""The rows at each value of a score or a feature, and the rounding that bounds the number of values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.tally import NOBODY, PIECE, Flags, Floats, Integers, Mass, RowCounts, Tally, Total, run_starts

DIGITS = 6
PAIR_DIGITS = 3  # two scores together have as many distinct values as the product of their own
_POWERS: Floats = np.array([float(f"1e{power}") for power in range(301)])


@dataclass(frozen=True, eq=False)
class ValueCounts:
    """The rows at each distinct value of one number. Two of these, for a score, make a tally."""

    values: Floats
    """Distinct and rising."""
    mass: Mass

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0), RowCounts.ones(0))

    @classmethod
    def of(cls, values: Floats, mass: Mass | None = None) -> Self:
        """The counts of these values.

        Without a mass, each value is one row, and the much quicker sort of the values alone will do. That sort is in
        place, since `values` may be large.
        """
        if mass is None:
            values.sort()
        else:
            order = np.argsort(values)
            values = values[order]
            mass = mass[order]
        values += 0.0  # turns -0.0 into 0.0
        if np.all(values[1:] != values[:-1]):
            return cls(values, mass or RowCounts.ones(len(values)))
        starts = run_starts(values)
        if mass:
            return cls(values[starts], mass.pooled(starts))
        rows = np.empty_like(starts)
        rows[-1] = len(values) - starts[-1]
        np.subtract(starts[1:], starts[:-1], out=rows[:-1])
        counts = RowCounts.of(rows)
        del rows
        return cls(values[starts], counts)

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> Estimate:
        """The weighted mean, with a sandwich interval."""
        if not (weight := self.mass.total.weight):
            return Estimate.undefined(Undefined.NO_ROWS)
        mean = float(self.mass.weight @ self.values) / weight
        parts = (slice(start, start + PIECE) for start in range(0, len(self), PIECE))
        with np.errstate(over="ignore"):
            squares = sum(self.mass[part].squares @ (self.values[part] - mean) ** 2 for part in parts)
            variance = float(squares) / weight**2
        return Estimate.normal(mean, variance) if np.isfinite(variance) else Estimate(mean)

    def __add__(self, other: "ValueCounts") -> "ValueCounts":
        if not (len(self) and len(other)):
            return self if len(self) else other
        union = _Union.of(self.values, other.values)
        return ValueCounts(union.values, union.added(self.mass, other.mass))


@dataclass(frozen=True, eq=False)
class _Union:
    """All the values of two rising arrays, and where each array's own lie among them."""

    values: Floats
    places: tuple[Integers | Flags, Integers | Flags]

    @classmethod
    def of(cls, one: Floats, other: Floats) -> Self:
        few, many = (other, one) if len(one) > len(other) else (one, other)
        at = many.searchsorted(few)
        is_new = many[np.minimum(at, len(many) - 1)] != few
        at += is_new.cumsum()
        at -= is_new
        of_many = np.ones(len(many) + np.count_nonzero(is_new), bool)
        of_many[at[is_new]] = False
        values = np.empty(len(of_many))
        values[at] = few
        values[of_many] = many
        return cls(values, (at, of_many) if few is one else (of_many, at))

    def spread(self, side: int, mass: Mass) -> Mass:
        """The mass of the first or the second array's values, with empty cells for the others."""
        return mass.rearranged(partial(self._scattered, self.places[side]))

    def added(self, one: Mass, other: Mass) -> Mass:
        return self.spread(0, one).merged(self.spread(1, other))

    def _scattered(self, places: Integers | Flags, amounts: NDArray[Any]) -> NDArray[Any]:
        everywhere = np.zeros(len(self.values), amounts.dtype)
        everywhere[places] = amounts
        return everywhere


def tally_sum(one: Tally, other: Tally) -> Tally:
    """The rows of both tallies. For two, this is quicker than `Tally.pool`, which sorts."""
    sign = -1 if one.higher_is_event else 1
    union = _Union.of(sign * one.scores, sign * other.scores)
    events = union.added(one.events, other.events)
    others = union.added(one.non_events, other.non_events)
    return Tally(sign * union.values, events, others, one.higher_is_event)


def tally_of(events: ValueCounts, non_events: ValueCounts, higher_is_event: bool) -> Tally:
    union = _Union.of(events.values, non_events.values)
    scores = union.values
    sides = [union.spread(0, events.mass), union.spread(1, non_events.mass)]
    del union, events, non_events  # their arrays may be most of the memory in use
    if higher_is_event:
        scores = _reverse(scores)
        sides = [side.rearranged(_reverse) for side in sides]
    return Tally(scores, sides[0], sides[1], higher_is_event)


def _reverse(values: NDArray[Any]) -> NDArray[Any]:
    values[:] = values[::-1]
    return values


def value_counts_of(tally: Tally, side: Mass) -> ValueCounts:
    """One of a tally's masses, such as `tally.everyone`."""
    rising = slice(None, None, -1 if tally.higher_is_event else 1)
    spread = ValueCounts(tally.scores[rising], side[rising])
    filled = spread.mass.rows > 0
    return spread if filled.all() else ValueCounts(spread.values[filled], spread.mass[filled])


@dataclass(frozen=True)
class Distribution:
    """A feature's values. A numeric feature has `numbers`, and a categorical one `levels`."""

    numbers: ValueCounts = field(default_factory=ValueCounts.empty)
    levels: dict[str, Total] = field(default_factory=dict)
    missing: Total = NOBODY
    events: "Distribution | None" = None
    """Those of its rows that are events. None where no row has an outcome, or outcomes were not counted."""
    unknown: "Distribution | None" = None
    """Beside `events`, those of its rows that have no outcome."""

    def reweighted(self, factor: float) -> "Distribution":
        numbers = ValueCounts(self.numbers.values, self.numbers.mass.reweighted(factor))
        levels = {level: total.reweighted(factor) for level, total in self.levels.items()}
        return Distribution(numbers, levels, self.missing.reweighted(factor))


def together(parts: Sequence[Distribution]) -> Distribution:
    if len(parts) <= 1:
        return parts[0] if parts else Distribution()
    values = np.concatenate([part.numbers.values for part in parts])
    numbers = ValueCounts.of(values, Mass.joined([part.numbers.mass for part in parts]))
    return Distribution(numbers, level_totals(parts), sum((part.missing for part in parts), NOBODY))


def level_totals(parts: Sequence[Distribution]) -> dict[str, Total]:
    levels: dict[str, Total] = {}
    for level, total in (item for part in parts for item in part.levels.items()):
        levels[level] = levels.get(level, NOBODY) + total
    return levels


@dataclass(frozen=True)
class Rounding:
    """How far a model's scores were rounded, and the most that this can move its AUC."""

    significant_digits: int
    auc_error_bound: float | None
    """None where the outcome is not binary."""

    @classmethod
    def of(cls, tally: Tally, digits: int | None) -> "Rounding | None":
        """The bound for a tally, if it was rounded.

        Rounding can only tie pairs, and each tied pair counts one half where it might have counted 0 or 1.
        """
        if digits is None:
            return None
        pairs = tally.events.total.weight * tally.non_events.total.weight
        return cls(digits, float(tally.events.weight @ tally.non_events.weight) / 2 / pairs if pairs else 0.0)


def rounded(values: Floats, digits: int, is_probability: bool) -> Floats:
    """The values to so many significant digits. A probability near 1 keeps those of 1 - p."""
    result = np.empty_like(values)
    for start in range(0, len(values), PIECE):
        part = values[start : start + PIECE]
        size = np.minimum(part, 1 - part) if is_probability else np.abs(part)
        places = digits - 1 - np.floor(np.log10(np.where(size > 0, size, 1.0))).astype(np.int64)
        scale = _POWERS[np.minimum(np.abs(places), 300)]
        fine = np.rint(part * scale) / scale if places.min(initial=0) >= 0 else _either_way(part, places, scale)
        is_too_fine = (places > 300) | (is_probability & (part > 0.5) & (places > 15))
        result[start : start + PIECE] = np.where(is_too_fine, part, fine)
    return result


def _either_way(values: Floats, places: np.ndarray, scale: Floats) -> Floats:
    """Dividing by a whole power of ten, and not multiplying by its inverse, gives the nearest double to the decimal."""
    up = np.where(places >= 0, scale, 1.0)
    down = np.where(places >= 0, 1.0, scale)
    return np.asarray(np.rint(values * up / down) / up * down)
