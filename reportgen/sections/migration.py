"""A rating system's migration matrix, with columns for those that defaulted and those that left."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.analysis.migration import GradeMatrix, moves_between
from reportgen.metrics.probability import bandwidths
from reportgen.sections.base import Entry, NoOptions, Section, under
from reportgen.sources.counts import Transitions


@dataclass(frozen=True)
class Matrix(GradeMatrix):
    """The moves of all ids with an earlier grade. Two further columns are for default and exit."""

    at_start: int
    stayed: float
    worsened: float
    improved: float
    defaulted: float
    left: float
    upper_bandwidth: float | None
    lower_bandwidth: float | None


class MigrationSection(Section[NoOptions]):
    name = "migration"

    @property
    def belongs(self) -> bool:
        return self.ends is not None or self.study.aggregates.ids_apart

    @property
    def ends(self) -> Transitions | None:
        return self.study.aggregates.transitions

    @cached_property
    def moves(self) -> Matrix | None:
        if not (found := self.ends):
            return None
        names, moves = moves_between(self.study, (found.from_dataset, self.study.config.assessed), found.moves)
        gone = np.array([[found.defaulted.get(name, 0), found.left.get(name, 0)] for name in names])
        matrix = np.hstack([moves, gone])
        parts = (moves.diagonal(), np.triu(moves, 1), np.tril(moves, -1), *gone.T)
        stayed, worsened, improved, defaulted, left = (float(part.sum() / matrix.sum()) for part in parts)
        total = int(matrix.sum())
        return Matrix(names, matrix.tolist(), total, stayed, worsened, improved, defaulted, left, *bandwidths(moves))

    def results(self) -> Iterator[Entry]:
        if self.ends and self.moves:
            keys = ("from_dataset", "from_period", "to_period", "joined", "without_outcome")
            ends = {key: getattr(self.ends, key) for key in keys}
            yield under(self.study.focus, "transitions"), ends | vars(self.moves)
