"""How well the scores order the rows, against a baseline and against another model.

A function of one tally needs both classes in it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.bootstrap import FEW, Resamples, percentile_interval
from reportgen.metrics.estimate import (
    INDEPENDENT,
    Z95,
    DesignEffect,
    Estimate,
    Undefined,
    lacking,
    two_sided,
    upper_tail,
    z_score,
)
from reportgen.metrics.tally import PIECE, Flags, Floats, Integers, Mass, Tally, Total

TIE = 1e-12  # sums of weights that differ by less than this share are taken as equal
NEAR_BOUNDARY = 0.1  # an AUC within this of 0 or 1 may rest on very few misplaced rows


def event_placements(tally: Tally) -> Floats:
    """At each score, the share of the non-events that an event outranks."""
    above = _share_above(tally.non_events)
    return np.subtract(1, above, out=above)


def non_event_placements(tally: Tally) -> Floats:
    """At each score, the share of the events that outrank a non-event."""
    return _share_above(tally.events)


def _share_above(mass: Mass) -> Floats:
    """The share of the weight above each cell, with half of the cell's own."""
    above = mass.running_weight()
    total = above[-1]
    for start in range(0, len(above), PIECE):
        above[start : start + PIECE] -= mass[start : start + PIECE].weight / 2
    above /= total
    return above


def delong_term(mass: Mass, deviations: Floats) -> float:
    """One class's part of DeLong's variance. It squares the deviations in place."""
    rows = mass.total.rows
    deviations **= 2
    return rows / (rows - 1) * float(mass.squares @ deviations) / mass.total.weight**2


def auc(tally: Tally) -> Estimate:
    """The chance that an event outranks a non-event, with ties counting one half.

    The interval is normal, from the variance of DeLong, DeLong and Clarke-Pearson (1988), clipped to [0, 1]. There is
    none when a class has a single row. Near 0 or 1 it is widened by `_allow_for_boundary`.
    """
    tally = tally.corners
    of_events = event_placements(tally)
    of_non_events = non_event_placements(tally)
    area = min(max(float(tally.events.weight @ of_events) / tally.caught[-1], 0.0), 1.0)
    if min(tally.events.total.rows, tally.non_events.total.rows) < 2:
        return Estimate(area)
    variance = delong_term(tally.events, of_events - area) + delong_term(tally.non_events, of_non_events - area)
    sizes = (tally.events.total.effective_rows, tally.non_events.total.effective_rows)
    return _allow_for_boundary(Estimate.normal(area, variance, 0.0, 1.0), *sizes)


def _allow_for_boundary(delong: Estimate, events: float, others: float) -> Estimate:
    """DeLong's interval, reaching at least as far towards one half as a score interval, if few rows are misplaced.

    A sample that happens to lack the rare misplaced rows has both too good an AUC and too small a variance. The
    standard error becomes the one that gives the longer side.
    """
    area = delong.value or 0.0
    misplaced = min(area, 1 - area)
    if misplaced >= NEAR_BOUNDARY or misplaced * min(events, others) >= FEW:
        return delong
    reach = _score_limit(misplaced, events, others) - misplaced
    if reach <= Z95 * (delong.se or 0.0):
        return delong
    widened = replace(delong, low=area - reach) if area > 0.5 else replace(delong, high=area + reach)
    return replace(widened, se=reach / Z95)


def _score_limit(area: float, events: float, others: float) -> float:
    """The highest true AUC that this one lies within 1.96 standard errors of, by bisection.

    The variance is Hanley and McNeil's at that true AUC, with both class sizes in its numerator set to their mean,
    which makes it symmetric about one half.
    """
    low = area
    high = 1.0
    for _ in range(50):
        true = (low + high) / 2
        shape = (1 - true) / (2 - true) + true / (1 + true)
        variance = true * (1 - true) * (1 + ((events + others) / 2 - 1) * shape) / (events * others)
        if (true - area) ** 2 < Z95**2 * variance:
            low = true
        else:
            high = true
    return low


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
    caught = resamples.caught[:, 1:]
    flagged = (resamples.caught + resamples.false_alarms)[:, 1:]
    precision = np.divide(caught, flagged, out=np.zeros_like(caught), where=flagged > 0)
    replicates = (precision * np.diff(resamples.gain)).sum(axis=1)
    return percentile_interval(value, replicates + value - step_precision(resamples.coarse), ceiling=1.0)


def step_precision(tally: Tally) -> float:
    return min(float(tally.events.weight @ (tally.caught / tally.flagged) / tally.caught[-1]), 1.0)


@dataclass(frozen=True)
class Fall:
    """A fall in Gini, with its test."""

    estimate: Estimate
    """The fall in Gini as a share of the earlier Gini; negative for a rise."""
    p: float | None = None
    """One-sided, against no fall."""


def gini_fall(before: Estimate, now: Estimate) -> Fall:
    """The two-sample form, in which both AUCs are uncertain. The interval is by the delta method."""
    if before.value is None or now.value is None:
        return Fall(Estimate.undefined(before.reason or now.reason or Undefined.NO_ROWS))
    if before.se is None or now.se is None:
        return Fall(Estimate.undefined(Undefined.SINGLE_ROW))
    if not before.above(0.5):
        return Fall(Estimate.undefined(Undefined.NO_EARLIER_SKILL))
    kept = (now.value - 0.5) / (before.value - 0.5)
    variance = (now.se**2 + kept**2 * before.se**2) / (before.value - 0.5) ** 2
    p = upper_tail(z_score(before.value - now.value, math.hypot(before.se, now.se)))
    return Fall(Estimate.normal(1 - kept, variance), p)


def ecb_p(before: Estimate, now: Estimate) -> float | None:
    """1 - Φ((AUC before - AUC now) / se now), which takes the earlier AUC as known (ECB 2019)."""
    if before.value is None or now.value is None or now.se is None:
        return None
    return upper_tail(z_score(before.value - now.value, now.se))


def implied_auc(tally: Tally, rates: Floats | None = None) -> Estimate:
    """The AUC that these probabilities would have if they, or these `rates`, were true."""
    weight = tally.everyone.weight
    rates = tally.scores if rates is None else rates
    implied = Tally(tally.scores, Mass.unweighted(weight * rates), Mass.unweighted(weight * (1 - rates)))
    if not implied.has_both_classes:
        return Estimate.undefined(Undefined.NO_VARIANCE)
    return Estimate.normal(float(implied.events.weight @ event_placements(implied)) / implied.events.total.weight, 0.0)


@dataclass(frozen=True, eq=False)
class PairedClass:
    """The rows of one class: for each pair of scores, its cell in each model's tally."""

    cells: tuple[Integers, Integers]
    mass: Mass


@dataclass(frozen=True, eq=False)
class Paired:
    """Two models' scores on the same rows."""

    tallies: tuple[Tally, Tally]
    """The champion's and the challenger's, over the rows that both scored."""
    events: PairedClass
    non_events: PairedClass
    digits: int | None = None
    """The significant digits that the scores were rounded to, where there were too many pairs."""
    design_effects: tuple[DesignEffect, ...] = (INDEPENDENT, INDEPENDENT)
    """Of each tally."""
    difference_effect: float = 1.0
    """The design effect of the difference in AUC."""

    def sharing(self, own: Sequence[Tally]) -> "Paired":
        """With each model's own tally in place of an equal one, so that neither it nor its sums are held twice."""
        first, second = (one if one.equals(other) else other for one, other in zip(own, self.tallies, strict=True))
        return replace(self, tallies=(first, second))

    def reweighted(self, for_events: float, for_others: float) -> "Paired":
        first, second = (tally.reweighted(for_events, for_others) for tally in self.tallies)
        events = replace(self.events, mass=self.events.mass.reweighted(for_events))
        others = replace(self.non_events, mass=self.non_events.mass.reweighted(for_others))
        return replace(self, tallies=(first, second), events=events, non_events=others)


def auc_difference(paired: Paired, aucs: Sequence[Estimate] = ()) -> tuple[Estimate, Estimate]:
    """The second model's AUC less the first's, and its two-sided p-value (DeLong, DeLong and Clarke-Pearson 1988).

    The variance v1 + v2 - 2 cov is computed as that of the differences of the placements. `aucs` are the two
    tallies' own, if they are known.
    """
    if reason := lacking(paired.tallies[0]):
        return Estimate.undefined(reason), Estimate.undefined(reason)
    first, second = (each.value or 0.0 for each in aucs or map(auc, paired.tallies))
    difference = 0.0 if abs(second - first) < 1e-14 else second - first
    sides = (paired.events, paired.non_events)
    if min(side.mass.total.rows for side in sides) < 2:
        return Estimate(difference), Estimate.undefined(Undefined.SINGLE_ROW)
    variance = 0.0
    for side, placements in zip(sides, (event_placements, non_event_placements), strict=True):
        deviations = placements(paired.tallies[1])[side.cells[1]]
        of_first = placements(paired.tallies[0])
        for start in range(0, len(deviations), PIECE):
            deviations[start : start + PIECE] -= of_first[side.cells[0][start : start + PIECE]]
        del of_first
        deviations -= difference
        variance += delong_term(side.mass, deviations)
    estimate = Estimate.normal(difference, variance * paired.difference_effect, -1.0, 1.0)
    return estimate, Estimate(two_sided(z_score(difference, estimate.se or 0.0)))


def swap_sets(paired: Paired, cutoffs: tuple[float, float]) -> dict[tuple[bool, bool], tuple[Total, Total]]:
    """The events and non-events that the first and the second model flag, or do not."""
    edges = [tally.cells_flagged_at(cutoff) for tally, cutoff in zip(paired.tallies, cutoffs, strict=True)]

    def total(side: PairedClass, first: bool, second: bool) -> Total:
        chosen: Flags = ((side.cells[0] < edges[0]) == first) & ((side.cells[1] < edges[1]) == second)
        return side.mass[np.flatnonzero(chosen)].total.inflated(paired.design_effects[0].calibration)

    groups = [(first, second) for first in (True, False) for second in (True, False)]
    return {group: (total(paired.events, *group), total(paired.non_events, *group)) for group in groups}


def null_variance(tally: Tally) -> float:
    """The variance of AUC for a random order without ties (Mann and Whitney 1947), at the effective sizes."""
    events, others = tally.events.total.effective_rows, tally.non_events.total.effective_rows
    return (events + others + 1) / (12 * events * others)
