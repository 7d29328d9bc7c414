"""Count one model's rows into a slice."""

import numpy as np

from reportgen.metrics.spread import tally_of
from reportgen.metrics.tally import NOBODY, Floats, Integers, Mass, Total
from reportgen.sources.counted import Slice, Unscored
from reportgen.sources.piles import Pile
from reportgen.sources.rows import Gap, Rows, Scores

EVENT, NON_EVENT, UNKNOWN = range(3)
UNSCORED = 3  # added to one of the above
NO_PART = 6


def kinds_of(rows: Rows, scores: Scores) -> Integers:
    """Which part of a slice each row belongs to."""
    kinds = np.where(rows.outcome_gaps, np.uint8(UNKNOWN), (~rows.is_event).view(np.uint8))
    kinds += (scores.gaps != Gap.NONE) * np.uint8(UNSCORED)
    kinds[~rows.takes_part] = NO_PART
    return kinds


class SliceCounter:
    def __init__(self) -> None:
        self._scored = [Pile() for _ in (EVENT, NON_EVENT, UNKNOWN)]
        self._unscored = [NOBODY] * 3

    def add(self, scores: Floats, kinds: Integers, mass: Mass | None) -> None:
        for kind in map(int, np.flatnonzero(np.bincount(kinds)[:NO_PART])):
            chosen = kinds == kind
            if kind < UNSCORED:
                self._scored[kind].add(scores[chosen], mass and mass[chosen])
            else:
                rows = float(np.count_nonzero(chosen))
                self._unscored[kind - UNSCORED] += mass[chosen].total if mass else Total(rows, rows, rows)

    def result(self, higher_is_event: bool) -> Slice:
        """Empties the counter, to free its memory."""
        events, non_events, unknown = (self._scored.pop(0).spread() for _ in range(3))
        return Slice(tally_of(events, non_events, higher_is_event), unknown, Unscored(*self._unscored))
