"""How many ids moved from each grade to each other."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from reportgen.analysis.cohort import best_first
from reportgen.analysis.study import Study


@dataclass(frozen=True)
class GradeMatrix:
    """Rows are the earlier grades and columns the later ones, best first. Counts are of ids, and not weighted."""

    grades: list[str]
    matrix: list[list[int]]

    @property
    def percents(self) -> list[list[float]]:
        """The matrix in percent of each row."""
        return [[count and 100 * count / sum(row) for count in row] for row in self.matrix]


def moves_between(
    study: Study, datasets: tuple[str, str], moves: Mapping[tuple[str, str], int]
) -> tuple[list[str], np.ndarray]:
    """The grades of two datasets, best first, and the square matrix of the moves between them."""
    config = study.config
    counts = (study.datasets[name].models[config.champion] for name in datasets)
    names = list(config.scale.order) or best_first(*(each.grades for each in counts))
    return names, np.array([[moves.get((start, end), 0) for end in names] for start in names])
