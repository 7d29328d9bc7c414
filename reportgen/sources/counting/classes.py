"""Count the rows of an outcome that is one of several classes. An event is a row that a model predicts right."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reportgen.metrics.class_counts import (
    Averages,
    ClassCounts,
    ClassPairCounts,
    ProbabilitySums,
    Spread,
    losses,
    moments_of,
)
from reportgen.metrics.class_matrix import mcc_with_influence
from reportgen.metrics.dependence import TERMS, terms_of
from reportgen.metrics.distribution import PAIR_DIGITS, ValueCounts
from reportgen.metrics.tally import Floats, Integers, Mass
from reportgen.sources.counting.sums import UsableRows
from reportgen.sources.rows import Rows

MAX_DISTINCT = 30_000_000  # probabilities of all classes together; up to here, every figure is exact
MAX_PENDING = 10_000_000


@dataclass(frozen=True, eq=False)
class Output:
    """One model's output for some rows."""

    predicted: Integers
    probabilities: Floats | None
    averages: Averages | None

    @classmethod
    def of(cls, rows: UsableRows, model: int = 0) -> "Output":
        scores = rows.rows.scores[rows.models[model]]
        assert scores.classes is not None
        own = scores.classes[rows.index]
        averages = scores.averages and scores.averages[rows.index]
        return cls(own[:, 0].astype(np.intp), own[:, 1:] if own.shape[1] > 1 else None, averages)

    def brier(self, actual: Integers) -> Floats:
        assert self.probabilities is not None
        return (self.averages.losses if self.averages else losses(self.probabilities, actual))[:, 1]


def _nobody(cells: int) -> Mass:
    return Mass.unweighted(np.zeros(cells))


class ClassCounter:
    """Counts one model. Past a limit its probabilities are rounded for the curves, so that memory stays bounded."""

    def __init__(self, size: int, has_spread: bool) -> None:
        self._size = size
        self._has_spread = has_spread
        self._counts = ClassCounts(_nobody(size * size), _nobody(size))
        self._spread: Spread | None = None
        self._pending: dict[tuple[int, int], list[tuple[Floats, Mass]]] = defaultdict(list)
        """By actual class, and the class whose probabilities they are."""
        self._pending_values = 0

    def add(self, rows: UsableRows) -> None:
        if not len(rows.index):
            return
        actual = rows.outcome.astype(np.intp)
        mass = rows.mass
        if (position := rows.rows.scores[rows.models[0]].position) is not None:
            self._keep({position: rows.scores[0]}, actual, mass)
            return
        output = Output.of(rows)
        matrix = mass.gathered(actual * self._size + output.predicted, self._size**2)
        probabilities = output.probabilities
        sums = None if probabilities is None else ProbabilitySums.of(probabilities, actual, mass, output.averages)
        self._counts = ClassCounts.pool([self._counts, ClassCounts(matrix, _nobody(self._size), sums)])
        if self._has_spread and probabilities is not None and not output.averages:
            self._keep(dict(enumerate(probabilities.T)), actual, mass)

    def add_unlabelled(self, rows: UsableRows) -> None:
        if len(rows.index):
            more = rows.mass.gathered(Output.of(rows).predicted, self._size)
            self._counts = replace(self._counts, unlabelled=self._counts.unlabelled + more)

    def _keep(self, by_class: dict[int, Floats], actual: Integers, mass: Mass) -> None:
        for own in range(self._size):
            index = np.flatnonzero(actual == own)
            chosen = mass[index]
            for position, probabilities in by_class.items():
                self._pending[own, position].append((probabilities[index], chosen))
        self._pending_values += len(actual) * len(by_class)
        if self._pending_values > MAX_PENDING:
            self._settle()

    def _settle(self) -> None:
        classes = range(self._size)
        fresh = Spread(([[_value_counts(self._pending.pop((own, at), [])) for at in classes] for own in classes],))
        self._pending_values = 0
        spread = Spread.pool([self._spread, fresh]) if self._spread else fresh
        if sum(len(cell) for own in spread.merged for cell in own) > MAX_DISTINCT:
            spread = Spread((spread.merged,), PAIR_DIGITS)
        self._spread = Spread((spread.merged,), spread.digits)

    def result(self) -> ClassCounts:
        if self._pending_values:
            self._settle()
        sums = self._counts.probabilities
        return replace(self._counts, probabilities=sums and replace(sums, spread=self._spread))


def _value_counts(parts: list[tuple[Floats, Mass]]) -> ValueCounts:
    probabilities = np.concatenate([np.empty(0), *(values for values, _ in parts)])
    mass = Mass.joined([_nobody(0), *(own for _, own in parts)])
    are_single = not mass.is_weighted and mass.total.rows == len(probabilities)
    return ValueCounts.of(probabilities, None if are_single else mass)


def _pair_cells(rows: UsableRows, size: int) -> tuple[Integers, Floats]:
    """Each row's cell, and the Brier score that the challenger saves on it, which is 0 unless both models have one."""
    actual = rows.outcome.astype(np.intp)
    first = Output.of(rows)
    second = Output.of(rows, 1)
    cells = (actual * size + first.predicted) * size + second.predicted
    if first.probabilities is None or second.probabilities is None:
        return cells, np.zeros(len(cells))
    return cells, first.brier(actual) - second.brier(actual)


class ClassPairCounter:
    """Counts the champion and one challenger."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._counts = ClassPairCounts(_nobody(size**3))

    def add(self, rows: UsableRows) -> None:
        if len(rows.index):
            cells, saved = _pair_cells(rows, self._size)
            more = ClassPairCounts(rows.mass.gathered(cells, self._size**3), moments_of(saved, rows.mass))
            self._counts = ClassPairCounts.pool([self._counts, more])

    def add_unlabelled(self, rows: UsableRows) -> None:
        """Two models are compared only on outcomes."""

    def result(self) -> ClassPairCounts:
        return self._counts


@dataclass(frozen=True)
class ClassCounting:
    """Counts confusion matrices and, where a model gives them, sums of its probabilities."""

    size: int
    champion: str
    has_spread: bool = True

    def prepare(self, rows: Rows) -> Rows:
        outcome = np.zeros(len(rows.exclusions)) if rows.outcome is None else np.nan_to_num(rows.outcome)
        scores = {
            model: each if each.classes is None else replace(each, is_event=each.classes[:, 0] == outcome)
            for model, each in rows.scores.items()
        }
        is_right = scores[self.champion].is_event
        return replace(rows, outcome=outcome, scores=scores, is_event=rows.is_event if is_right is None else is_right)

    def counter(self, models: int) -> ClassCounter | ClassPairCounter:
        return ClassCounter(self.size, self.has_spread) if models == 1 else ClassPairCounter(self.size)

    def for_levels(self) -> "ClassCounting":
        return replace(self, has_spread=False)

    def influence(
        self, sums: ClassCounts | ClassPairCounts, models: int, is_summary: bool
    ) -> Callable[[UsableRows], Floats]:
        terms = partial(self._terms, sums) if isinstance(sums, ClassCounts) else partial(self._pair_terms, sums)
        return lambda rows: terms(rows) if len(rows.index) else np.zeros((TERMS, 0))

    def _terms(self, counts: ClassCounts, rows: UsableRows) -> Floats:
        """MCC stands for the ranking, and the residual of the commonest class for the slope."""
        output = Output.of(rows)
        actual = rows.outcome.astype(np.intp)
        on_mcc = mcc_with_influence(counts.matrix.weight.reshape(self.size, -1))[1][actual, output.predicted]
        commonest = int(counts.actual.weight.argmax())
        if output.probabilities is None:
            expected = np.ones(len(actual))
            residual = (actual == commonest) - counts.actual.weight[commonest] / counts.actual.total.weight
        else:
            expected = output.probabilities.max(axis=1)
            residual = (actual == commonest) - output.probabilities[:, commonest]
        return terms_of((actual == output.predicted).astype(np.float64), expected, on_mcc, residual)

    def _pair_terms(self, counts: ClassPairCounts, rows: UsableRows) -> Floats:
        """The gain in accuracy stands for the level, that in MCC for the ranking, and the Brier score for the slope."""
        cells, saved = _pair_cells(rows, self.size)
        mean_saved = counts.brier_saved[0] / counts.cells.total.weight
        on_mcc = counts.mcc_gain.influence[cells]
        return terms_of(counts.gained[cells] + 2, np.ones(len(cells)), on_mcc, saved - mean_saved)
