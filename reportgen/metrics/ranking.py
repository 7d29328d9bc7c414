"""How well the scores order the rows. Every function here needs a tally with both classes."""

import numpy as np

from reportgen.metrics.bootstrap import Resamples, percentile_interval
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.mass import Floats, Mass
from reportgen.metrics.tally import Tally

TIE = 1e-12  # sums of weights that differ by less than this share are taken as equal


def event_placements(tally: Tally) -> Floats:
    """At each score, the share of the non-events that an event outranks."""
    return 1 - _share_above(tally.non_events.weight)


def non_event_placements(tally: Tally) -> Floats:
    """At each score, the share of the events that outrank a non-event."""
    return _share_above(tally.events.weight)


def _share_above(weight: Floats) -> Floats:
    """With half of the cell's own."""
    above = np.cumsum(weight)
    total = above[-1]
    above -= weight / 2
    above /= total
    return above


def delong_term(mass: Mass, deviations: Floats) -> float:
    """One class's part of DeLong's variance."""
    rows = mass.total.rows
    return rows / (rows - 1) * float(mass.squares @ deviations**2) / mass.total.weight**2


def auc(tally: Tally) -> Estimate:
    """The chance that an event outranks a non-event, with ties counting one half.

    The interval is normal, from the variance of DeLong, DeLong and Clarke-Pearson (1988), clipped to [0, 1]. There is
    none when a class has a single row.
    """
    tally = tally.corners
    of_events, of_non_events = event_placements(tally), non_event_placements(tally)
    area = min(max(float(tally.events.weight @ of_events) / tally.caught[-1], 0.0), 1.0)
    if min(tally.events.total.rows, tally.non_events.total.rows) < 2:
        return Estimate(area)
    variance = delong_term(tally.events, of_events - area) + delong_term(tally.non_events, of_non_events - area)
    return Estimate.normal(area, variance, 0.0, 1.0)


def separation(tally: Tally) -> Floats:
    """TPR - FPR at each score."""
    return np.asarray(tally.caught / tally.caught[-1] - tally.false_alarms / tally.false_alarms[-1])


def first_maximum(values: Floats) -> int:
    """The strictest cell that reaches the maximum."""
    return int(np.argmax(values >= values.max() - TIE))


def ks_cutoff(tally: Tally) -> float:
    return float(tally.corners.scores[first_maximum(separation(tally.corners))])


def ks(tally: Tally, resamples: Resamples) -> Estimate:
    """max(TPR - FPR), plus or minus the bootstrap's 95th percentile of the curve's largest deviation.

    A percentile interval would exclude 0 even for a useless model.
    """
    value = float(separation(tally.corners).max())
    curves = resamples.gain - resamples.false_alarms / resamples.false_alarms[:, -1:]
    reach = float(np.quantile(np.abs(curves[:, 1:] - separation(resamples.coarse)).max(axis=1), 0.95))
    return Estimate(value, max(value - reach, 0.0), min(value + reach, 1.0))


def average_precision(tally: Tally, resamples: Resamples) -> Estimate:
    """The step sum of precision times the change in recall, with tied scores as one step.

    The replicates are shifted by what coarsening does to the value.
    """
    value = step_precision(tally.corners)
    caught, flagged = resamples.caught[:, 1:], (resamples.caught + resamples.false_alarms)[:, 1:]
    precision = np.divide(caught, flagged, out=np.zeros_like(caught), where=flagged > 0)
    replicates = (precision * np.diff(resamples.gain)).sum(axis=1)
    return percentile_interval(value, replicates + value - step_precision(resamples.coarse), ceiling=1.0)


def step_precision(tally: Tally) -> float:
    return min(float(tally.events.weight @ (tally.caught / tally.flagged) / tally.caught[-1]), 1.0)
