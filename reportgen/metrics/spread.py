"""How rows are spread over the distinct values of one number. Two spreads of a score make a tally."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.mass import Floats, Mass
from reportgen.metrics.tally import PIECE, Tally, run_starts


@dataclass(frozen=True, eq=False)
class Spread:
    values: Floats
    """Distinct and rising."""
    mass: Mass

    @classmethod
    def empty(cls) -> Self:
        return cls(np.empty(0), Mass.unweighted(np.empty(0)))

    @classmethod
    def of(cls, values: Floats, mass: Mass | None = None) -> Self:
        """Without a mass, each value is one row, and the much quicker sort of the values alone will do.

        That sort is in place, since `values` may be large.
        """
        if mass is None:
            values.sort()
        else:
            order = np.argsort(values)
            values, mass = values[order], mass[order]
        values += 0.0  # turns -0.0 into 0.0
        if np.all(values[1:] != values[:-1]):
            return cls(values, mass or Mass.unweighted(np.ones(len(values))))
        starts = run_starts(values)
        if mass:
            return cls(values[starts], mass.pooled(starts))
        rows = np.empty(len(starts))
        rows[-1] = len(values) - starts[-1]
        np.subtract(starts[1:], starts[:-1], out=rows[:-1])
        return cls(values[starts], Mass.unweighted(rows))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> Estimate:
        """With a sandwich interval."""
        if not (weight := self.mass.total.weight):
            return Estimate.undefined(Undefined.NO_ROWS)
        mean = float(self.mass.weight @ self.values) / weight
        parts = (slice(start, start + PIECE) for start in range(0, len(self), PIECE))
        with np.errstate(over="ignore"):
            variance = (
                float(sum(self.mass.squares[part] @ (self.values[part] - mean) ** 2 for part in parts)) / weight**2
            )
        return Estimate.normal(mean, variance) if np.isfinite(variance) else Estimate(mean)

    def __add__(self, other: "Spread") -> "Spread":
        if not (len(self) and len(other)):
            return self if len(self) else other
        values, own, theirs = aligned(self, other)
        return Spread(values, own + theirs)


def aligned(one: Spread, other: Spread) -> tuple[Floats, Mass, Mass]:
    """All the values of either, and each one's mass on them."""
    if len(one) > len(other):
        values, theirs, own = aligned(other, one)
        return values, own, theirs
    at = np.searchsorted(other.values, one.values)
    is_new = other.values[np.minimum(at, len(other) - 1)] != one.values
    values, places = np.insert(other.values, at[is_new], one.values[is_new]), at + np.cumsum(is_new) - is_new

    def scattered(amounts: Floats) -> Floats:
        everywhere = np.zeros(len(values))
        everywhere[places] = amounts
        return everywhere

    return values, one.mass.apply(scattered), other.mass.apply(lambda amounts: np.insert(amounts, at[is_new], 0.0))


def tally_of(events: Spread, non_events: Spread, higher_is_event: bool) -> Tally:
    scores, *sides = aligned(events, non_events)
    del events, non_events  # their arrays may be most of the memory in use
    if higher_is_event:
        for values in {
            id(each): each for side in sides for each in (scores, side.rows, side.weight, side.squares)
        }.values():
            values[:] = values[::-1]
    return Tally(scores, sides[0], sides[1], higher_is_event)


def spread_of(tally: Tally, side: Mass) -> Spread:
    """One of a tally's masses, such as `tally.everyone`."""
    rising = slice(None, None, -1 if tally.higher_is_event else 1)
    spread = Spread(tally.scores[rising], side[rising])
    filled = spread.mass.rows > 0
    return spread if filled.all() else Spread(spread.values[filled], spread.mass[filled])
