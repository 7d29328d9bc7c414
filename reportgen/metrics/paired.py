"""Two models on the same rows."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.estimate import Estimate, Undefined, lacking, two_sided, z_score
from reportgen.metrics.mass import Flags, Integers, Mass, Total
from reportgen.metrics.ranking import auc, delong_term, event_placements, non_event_placements
from reportgen.metrics.tally import Tally


@dataclass(frozen=True, eq=False)
class PairedClass:
    """The rows of one class: for each pair of scores, its cell in each model's tally."""

    cells: tuple[Integers, Integers]
    mass: Mass


@dataclass(frozen=True, eq=False)
class Paired:
    tallies: tuple[Tally, Tally]
    """The champion's and the challenger's, over the rows that both scored."""
    events: PairedClass
    non_events: PairedClass
    digits: int | None = None
    """The significant digits that the scores were rounded to, where there were too many pairs."""

    def reweighted(self, for_events: float, for_others: float) -> "Paired":
        first, second = (tally.reweighted(for_events, for_others) for tally in self.tallies)
        events = replace(self.events, mass=self.events.mass.reweighted(for_events))
        others = replace(self.non_events, mass=self.non_events.mass.reweighted(for_others))
        return Paired((first, second), events, others, self.digits)


def auc_difference(paired: Paired) -> tuple[Estimate, Estimate]:
    """The second model's AUC less the first's, and its two-sided p-value (DeLong, DeLong and Clarke-Pearson 1988).

    The variance v1 + v2 - 2 cov is computed as that of the differences of the placements.
    """
    if reason := lacking(paired.tallies[0]):
        return Estimate.undefined(reason), Estimate.undefined(reason)
    first, second = (auc(tally).value or 0.0 for tally in paired.tallies)
    difference = 0.0 if abs(second - first) < 1e-14 else second - first
    sides = (paired.events, paired.non_events)
    if min(side.mass.total.rows for side in sides) < 2:
        return Estimate(difference), Estimate.undefined(Undefined.SINGLE_ROW)
    variance = 0.0
    for side, placements in zip(sides, (event_placements, non_event_placements), strict=True):
        own, theirs = (placements(tally)[cells] for tally, cells in zip(paired.tallies, side.cells, strict=True))
        variance += delong_term(side.mass, theirs - own - difference)
    estimate = Estimate.normal(difference, variance, -1.0, 1.0)
    return estimate, Estimate(two_sided(z_score(difference, estimate.se or 0.0)))


def swap_sets(paired: Paired, cutoffs: tuple[float, float]) -> dict[tuple[bool, bool], tuple[Total, Total]]:
    """The events and non-events that the first and the second model flag, or do not."""
    edges = [tally.cells_flagged_at(cutoff) for tally, cutoff in zip(paired.tallies, cutoffs, strict=True)]

    def total(side: PairedClass, first: bool, second: bool) -> Total:
        chosen: Flags = ((side.cells[0] < edges[0]) == first) & ((side.cells[1] < edges[1]) == second)
        return side.mass[np.flatnonzero(chosen)].total

    groups = [(first, second) for first in (True, False) for second in (True, False)]
    return {group: (total(paired.events, *group), total(paired.non_events, *group)) for group in groups}
