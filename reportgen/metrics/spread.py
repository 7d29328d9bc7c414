"""How rows are spread over the distinct values of one number. Two spreads of a score make a tally."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.tally import Floats, Mass, Tally, run_starts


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
        """Without a mass, each value is one row, and the much quicker sort of the values alone will do."""
        if mass is None:
            ordered = np.sort(values)
        else:
            order = np.argsort(values)
            ordered, mass = values[order], mass[order]
        ordered += 0.0  # turns -0.0 into 0.0
        starts = run_starts(ordered)
        if mass is None:
            return cls(ordered[starts], Mass.unweighted(np.diff(starts, append=len(ordered)).astype(np.float64)))
        return cls(ordered[starts], mass.pooled(starts))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def mean(self) -> Estimate:
        """With a sandwich interval."""
        if not (weight := self.mass.total.weight):
            return Estimate.undefined(Undefined.NO_ROWS)
        mean = float(self.mass.weight @ self.values) / weight
        with np.errstate(over="ignore"):
            variance = float(self.mass.squares @ (self.values - mean) ** 2) / weight**2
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
    if higher_is_event:
        scores, sides = scores[::-1].copy(), [side.apply(lambda amounts: amounts[::-1].copy()) for side in sides]
    return Tally(scores, sides[0], sides[1], higher_is_event)


def spread_of(tally: Tally, side: Mass) -> Spread:
    """One of a tally's masses, such as `tally.everyone`."""
    rising = slice(None, None, -1 if tally.higher_is_event else 1)
    spread = Spread(tally.scores[rising], side[rising])
    filled = spread.mass.rows > 0
    return spread if filled.all() else Spread(spread.values[filled], spread.mass[filled])
