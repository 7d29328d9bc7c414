"""A seeded bootstrap of a coarsened tally, whose cost does not grow with the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.metrics.estimate import Estimate
from reportgen.metrics.tally import Floats, Mass, Tally

SEED = 20_260_101
REPLICATES = 1000
CELLS = 400
CELLS_IN_A_PERIOD = 100  # a report may hold hundreds of periods
FEW = 5  # with fewer rows of a class than this in a group, its replicates understate the doubt
LARGEST_DRAW = 1e15  # numpy's Poisson generator refuses means near 2**63


@dataclass(frozen=True, eq=False)
class Resamples:
    """The bootstrap's cumulative weights down the coarsened tally: a row for each replicate, starting from zero."""

    coarse: Tally
    caught: Floats
    false_alarms: Floats

    @classmethod
    def of(cls, tally: Tally, cells: int = CELLS) -> Self:
        """The replicates of a tally. Replicates that lose a whole class are dropped."""
        coarse = tally.coarsened(cells)
        rng = np.random.default_rng(SEED)
        caught, false_alarms = (_cumulative(redraw(side, rng)) for side in (coarse.events, coarse.non_events))
        kept = (caught[:, -1] > 0) & (false_alarms[:, -1] > 0)
        return cls(coarse, caught, false_alarms) if kept.all() else cls(coarse, caught[kept], false_alarms[kept])

    @cached_property
    def gain(self) -> Floats:
        return self.caught / self.caught[:, -1:]

    @cached_property
    def share(self) -> Floats:
        flagged = self.caught + self.false_alarms
        return flagged / flagged[:, -1:]

    @property
    def base_rate(self) -> Floats:
        return self.caught[:, -1] / (self.caught[:, -1] + self.false_alarms[:, -1])

    def gain_at(self, depth: float | Floats) -> Floats:
        return _interpolate(self.share, self.gain, depth)

    def depth_for(self, gain: float) -> Floats:
        return _interpolate(self.gain, self.share, gain)


def redraw(mass: Mass, rng: np.random.Generator) -> Floats:
    """Poisson replicates of each cell's weight, with the cell's mean and its variance, the sum of squared weights."""
    filled = mass.weight > 0
    rows = np.divide(mass.weight**2, mass.squares, out=np.ones_like(mass.weight), where=filled)
    # Rounding keeps the draws the same when all weights are multiplied by a constant.
    rows = np.minimum(rows.astype(np.float32).astype(np.float64), LARGEST_DRAW)
    if filled.all():
        return rng.poisson(rows, (REPLICATES, len(rows))) * (mass.weight / rows)
    draws = np.zeros((REPLICATES, len(rows)))  # an empty cell takes no random number, but would take the time
    draws[:, filled] = redraw(mass[filled], rng)
    return draws


def percentile_interval(value: float, replicates: Floats, floor: float = 0.0, ceiling: float = np.inf) -> Estimate:
    """The middle 95% of the replicates, widened where needed to hold the value itself."""
    replicates = replicates[np.isfinite(replicates)]
    if len(replicates) < REPLICATES // 10:
        return Estimate(value)
    low, high = np.clip(np.quantile(replicates, [0.025, 0.975]), floor, ceiling)
    return Estimate(value, min(low, value), max(high, value), float(replicates.std(ddof=1)))


def _cumulative(draws: Floats) -> Floats:
    sums = np.zeros((len(draws), draws.shape[1] + 1))
    draws.cumsum(axis=1, out=sums[:, 1:])
    return sums


def _interpolate(x: Floats, y: Floats, at: float | Floats) -> Floats:
    """For each row, y where x first reaches `at`, which is above 0. Falling short by a rounding error counts."""
    target = np.minimum(np.broadcast_to(at, len(x)), 1.0)
    rows = np.arange(len(x))
    after = (x < target[:, None] * (1 - 1e-12)).sum(axis=1)
    x0 = x[rows, after - 1]
    x1 = x[rows, after]
    y0 = y[rows, after - 1]
    y1 = y[rows, after]
    return np.asarray(y0 + (y1 - y0) * (target - x0) / (x1 - x0))
