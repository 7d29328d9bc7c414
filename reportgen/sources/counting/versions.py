"""Count which version of the model scored each period, and each challenger beside the champion."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from reportgen.config.schema import Config
from reportgen.sources.counting.accumulators import AccumulatorGroup
from reportgen.sources.counting.parts import Part, serves
from reportgen.sources.counting.slicing import NON_EVENT, ModelRows, SliceCounter
from reportgen.sources.counts import Correction, ModelCounts, Slice
from reportgen.sources.rows import Exclusion, Labels, Rows, groups


class VersionCounter:
    """Counts the rows of each version, with those that are left out for their version."""

    def __init__(self) -> None:
        self._rows: dict[str | None, Counter[str]] = defaultdict(Counter)

    def add(self, rows: Rows, periods: Labels | None) -> None:
        if rows.version is None:
            return
        among = (rows.takes_part | (rows.exclusions == Exclusion.OTHER_VERSION)) & (rows.version.codes >= 0)
        for period, index in groups(periods, among):
            counts = np.bincount(rows.version.codes[index], None if rows.count is None else rows.count[index])
            self._rows[period].update(
                {name: round(n) for name, n in zip(rows.version.levels, counts, strict=False) if n}
            )

    def result(self) -> dict[str | None, dict[str, int]]:
        return {period: dict(sorted(rows.items())) for period, rows in self._rows.items() if rows}


class ShadowCounter:
    """Counts, period by period, the champion and one challenger on the rows with an outcome that both scored."""

    def __init__(self, config: Config, challenger: str) -> None:
        self._models = {name: config.models[name] for name in (config.champion, challenger)}
        self._groups = [AccumulatorGroup(model.is_probability) for model in self._models.values()]
        self._periods: dict[str, list[SliceCounter]] = defaultdict(lambda: list(map(SliceCounter, self._groups)))

    def add(self, rows: Rows, part: Part | None) -> None:
        served = [at for at, name in enumerate(self._models) if serves(part, "tally", name)]
        if not served:
            return
        sides = [ModelRows.of(rows, name) for name in self._models]
        for period, index in groups(rows.period, (sides[0].kinds <= NON_EVENT) & (sides[1].kinds <= NON_EVENT)):
            for at in served if period else ():
                self._periods[str(period)][at].add(sides[at].at(index))

    def result(self, by: Correction | None, champion: ModelCounts) -> dict[str, tuple[Slice, Slice]]:
        """Where the challenger scored all of the `champion`'s rows in a period, their tally is not held twice."""
        for group in self._groups:
            group.settle()
        ours, theirs = (model.higher_is_event for model in self._models.values())
        found = {}
        for period, (first, second) in sorted(self._periods.items()):
            shared = first.result(ours)
            if (own := champion.periods.get(period)) and own.whole.tally.equals(shared.tally):
                shared = replace(shared, tally=own.whole.tally)
            found[period] = shared.corrected(by), second.result(theirs).corrected(by)
        return found
