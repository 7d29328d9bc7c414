"""Gains and lift at a stated depth. A tied score is shared pro rata. Each function needs both classes."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.bootstrap import Resamples, percentile_interval
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.mass import Floats
from reportgen.metrics.ranking import TIE
from reportgen.metrics.tally import Tally


@dataclass(frozen=True)
class Stop:
    """A cut-off that someone can apply, and what it really flags."""

    cutoff: float
    share: float
    gain: float


def gain_values(tally: Tally, depths: float | Floats) -> Floats:
    flagged, caught = tally.corners.flagged, tally.corners.caught
    return _from_origin(np.asarray(depths) * flagged[-1], flagged, caught) / float(caught[-1])


def gain_at(tally: Tally, resamples: Resamples, depth: float) -> Estimate:
    """The share of all events that lie in the top `depth` of the population."""
    value = float(gain_values(tally, depth))
    shift = value - float(gain_values(resamples.coarse, depth))
    return percentile_interval(value, resamples.gain_at(depth) + shift, ceiling=1.0)


def break_even_point(tally: Tally, resamples: Resamples) -> Estimate:
    """Precision where as many rows are flagged as there are events; there it equals recall."""
    value = float(gain_values(tally, tally.base_rate))
    shift = value - float(gain_values(resamples.coarse, tally.base_rate))
    return percentile_interval(value, resamples.gain_at(resamples.base_rate) + shift, ceiling=1.0)


def depth_for(tally: Tally, resamples: Resamples, gain: float) -> Estimate:
    """The least share of the population that holds the given share of events."""
    tally = tally.corners
    cell = _cell_reaching(tally, gain)
    unneeded = (tally.caught[cell] - gain * tally.caught[-1]) / tally.events.weight[cell]
    value = (tally.flagged[cell] - unneeded * tally[cell : cell + 1].total.weight) / tally.total.weight
    return percentile_interval(min(float(value), 1.0), resamples.depth_for(gain), ceiling=1.0)


def stop_reaching(tally: Tally, gain: float) -> Stop:
    """The strictest cut-off that holds at least the given share of events."""
    return _stop(tally.corners, _cell_reaching(tally.corners, gain))


def stop_near(tally: Tally, depth: float) -> Stop:
    """The cut-off that flags the share nearest to `depth`."""
    return _stop(tally, int(nearest_boundaries(tally.flagged, np.array([depth]))[0]))


def nearest_boundaries(cumulative: Floats, shares: Floats) -> np.ndarray:
    """For each share of the total, the cell whose end lies nearest; the later one if two are equally near."""
    targets = shares * cumulative[-1]
    later = np.minimum(np.searchsorted(cumulative, targets), len(cumulative) - 1)
    earlier = np.maximum(later - 1, 0)
    earlier_is_nearer = targets - cumulative[earlier] < cumulative[later] - targets - TIE * cumulative[-1]
    return np.asarray(np.where(earlier_is_nearer, earlier, later))


def _cell_reaching(tally: Tally, gain: float) -> int:
    return int(np.searchsorted(tally.caught, gain * tally.caught[-1] * (1 - TIE)))


def _stop(tally: Tally, cell: int) -> Stop:
    share = tally.flagged[cell] / tally.flagged[-1]
    gain = tally.events[: cell + 1].total.weight / tally.events.total.weight
    return Stop(float(tally.scores[cell]), float(share), float(gain))


def _from_origin(at: Floats, x: Floats, y: Floats) -> Floats:
    """Unlike numpy's interp, this does not touch every point."""
    after = np.minimum(np.searchsorted(x, at), len(x) - 1)
    x0, y0 = (np.where(after > 0, values[after - 1], 0.0) for values in (x, y))
    return np.asarray(
        np.where(at >= x[after], y[after], y0 + (y[after] - y0) * (at - x0) / np.maximum(x[after] - x0, 1e-300))
    )
