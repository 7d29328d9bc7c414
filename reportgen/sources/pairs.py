"""Collect the rows that two models both scored."""

import numpy as np

from reportgen.metrics.paired import Paired, PairedClass
from reportgen.metrics.tally import Flags, Floats, Integers, Mass, Tally, run_starts
from reportgen.sources.rows import Gap, Rows


class PairCounter:
    def __init__(self, champion: str, challenger: str) -> None:
        self._models = (champion, challenger)
        self._scores: tuple[list[Floats], list[Floats]] = ([np.empty(0)], [np.empty(0)])
        self._is_event: list[Flags] = [np.empty(0, bool)]
        self._masses = [Mass.unweighted(np.empty(0))]

    def add(self, rows: Rows) -> None:
        first, second = (rows.scores[model] for model in self._models)
        used = rows.takes_part & ((rows.outcome_gaps | first.gaps | second.gaps) == Gap.NONE)
        for collected, scores in zip(self._scores, (first, second), strict=True):
            collected.append(scores.values[used])
        self._is_event.append(rows.is_event[used])
        self._masses.append(rows.mass[used] if rows.mass else Mass.unweighted(np.ones(np.count_nonzero(used))))

    def result(self, higher_is_event: tuple[bool, bool]) -> Paired:
        is_event, mass = np.concatenate(self._is_event), Mass.joined(self._masses)
        first, second = (_cells(np.concatenate(s), up) for s, up in zip(self._scores, higher_is_event, strict=True))
        events, others = (PairedClass((first[1][side], second[1][side]), mass[side]) for side in (is_event, ~is_event))

        def tally(model: int, scores: Floats) -> Tally:
            sides = (side.mass.gathered(side.cells[model], len(scores)) for side in (events, others))
            return Tally(scores, next(sides), next(sides), higher_is_event[model])

        return Paired((tally(0, first[0]), tally(1, second[0])), events, others)


def _cells(scores: Floats, higher_is_event: bool) -> tuple[Floats, Integers]:
    """The distinct scores from the top, and each row's place among them."""
    order = np.argsort(scores)[:: -1 if higher_is_event else 1]
    ordered = scores[order]
    starts, cells = run_starts(ordered), np.empty(len(scores), np.int32)
    cells[order] = np.repeat(np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(scores)))
    return ordered[starts] + 0.0, cells
