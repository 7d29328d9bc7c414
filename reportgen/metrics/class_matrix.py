"""The figures of a confusion matrix of several classes. Its rows are the actual classes, its columns the predicted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.metrics.bootstrap import SEED, percentile_interval, redraw
from reportgen.metrics.estimate import Estimate, Undefined, rate
from reportgen.metrics.influence import Linearised
from reportgen.metrics.tally import Flags, Floats, Mass

PSEUDO_ROWS = 4  # as in Agresti and Coull (1998)
Statistic = Callable[[Floats], Floats]
"""Of a matrix, or of each in a stack of them. It is NaN where a denominator is 0."""


def _hits(matrix: Floats) -> Floats:
    return np.diagonal(matrix, axis1=-2, axis2=-1)


def precisions(matrix: Floats) -> Floats:
    return np.asarray(_hits(matrix) / matrix.sum(axis=-2))


def recalls(matrix: Floats) -> Floats:
    return np.asarray(_hits(matrix) / matrix.sum(axis=-1))


def f1_scores(matrix: Floats) -> Floats:
    """2TP / (2TP + FP + FN)."""
    return np.asarray(2 * _hits(matrix) / (matrix.sum(axis=-1) + matrix.sum(axis=-2)))


def averaged(by_class: Statistic, is_weighted: bool) -> Statistic:
    """The mean over the classes for which a figure exists: each alike, or by its actual rows."""

    def mean(matrix: Floats) -> Floats:
        figures = by_class(matrix)
        weights = np.isfinite(figures) * (matrix.sum(axis=-1) if is_weighted else 1.0)
        return np.asarray((np.nan_to_num(figures) * weights).sum(axis=-1) / weights.sum(axis=-1))

    return mean


def kappa(penalties: Floats) -> Statistic:
    """1 - sum(vO) / sum(vE), with E the matrix that the margins give by chance (Cohen 1960, 1968)."""

    def agreement(matrix: Floats) -> Floats:
        actual = matrix.sum(axis=-1)
        by_chance = (actual @ penalties * matrix.sum(axis=-2)).sum(axis=-1) / actual.sum(axis=-1)
        return np.asarray(1 - (matrix * penalties).sum(axis=(-2, -1)) / by_chance)

    return agreement


def mcc_with_influence(matrix: Floats) -> tuple[float, Floats]:
    """Matthews's correlation (Gorodkin 2004) and each cell's influence. With one class on a side, both are 0."""
    shares = matrix / matrix.sum()
    actual = shares.sum(axis=1)
    predicted = shares.sum(axis=0)
    of_actual = actual @ (1 - actual)
    of_predicted = predicted @ (1 - predicted)
    if min(np.count_nonzero(actual), np.count_nonzero(predicted)) < 2 or min(of_actual, of_predicted) <= 0:
        return 0.0, np.zeros_like(shares)
    scale = math.sqrt(of_actual * of_predicted)
    value = float((np.trace(shares) - actual @ predicted) / scale)
    slopes = (np.eye(len(shares)) - actual - predicted[:, None]) / scale
    slopes += value * (predicted / of_predicted + actual[:, None] / of_actual)
    return min(max(value, -1.0), 1.0), slopes - (shares * slopes).sum()


@dataclass(frozen=True)
class MixUp:
    """The rows of one class that were taken for another."""

    actual: int
    predicted: int
    rows: int
    of_class: Estimate
    """Their share of the actual class."""
    of_errors: float
    cost: float
    """Their share of the cost of all mistakes."""


@dataclass(frozen=True, eq=False)
class ClassMatrix:
    """A confusion matrix with some rows in it. Its squared weights carry any design effect."""

    mass: Mass
    """Row by row."""

    @property
    def size(self) -> int:
        return math.isqrt(len(self.mass.rows))

    @property
    def weights(self) -> Floats:
        return self.mass.weight.reshape(self.size, -1)

    @property
    def rows(self) -> Floats:
        return self.mass.rows.reshape(self.size, -1)

    @property
    def row_shares(self) -> Floats:
        """Each cell's share of its actual class, and 0 for a class that never occurs."""
        totals = self.weights.sum(axis=1, keepdims=True)
        return np.asarray(self.weights / np.where(totals > 0, totals, 1.0))

    @cached_property
    def _actual(self) -> Floats:
        return np.arange(self.size, dtype=np.float64).repeat(self.size)

    @cached_property
    def _predicted(self) -> Floats:
        return np.tile(np.arange(self.size, dtype=np.float64), self.size)

    @property
    def distances(self) -> Floats:
        """For each cell, how many places its two classes are apart."""
        return np.abs(self._actual - self._predicted).reshape(self.size, -1)

    @property
    def commonest(self) -> int:
        return int(self.weights.sum(axis=1).argmax())

    def _rate(self, hits: Flags, among: Flags | bool = True, if_empty: Undefined = Undefined.NO_ROWS) -> Estimate:
        return rate(self.mass[hits & among].total, self.mass[~hits & among].total, if_empty)

    def within(self, places: int) -> Estimate:
        """The share of rows that are predicted right to within so many places."""
        return self._rate(self.distances.ravel() <= places)

    def actual_share(self, position: int) -> Estimate:
        return self._rate(self._actual == position)

    def predicted_share(self, position: int) -> Estimate:
        return self._rate(self._predicted == position)

    def precision(self, position: int) -> Estimate:
        return self._rate(self._actual == position, self._predicted == position, Undefined.NEVER_PREDICTED)

    def taken_for(self, actual: int, predicted: int) -> Estimate:
        """A share of the actual class. On the diagonal, it is the recall."""
        return self._rate(self._predicted == predicted, self._actual == actual, Undefined.NEVER_OCCURS)

    @property
    def accuracy_gain(self) -> Estimate:
        """The accuracy less that of always naming the commonest class, as a paired difference."""
        gained = (self._actual == self._predicted).astype(np.float64) - (self._actual == self.commonest)
        return Linearised.mean(gained, self.mass).estimate(1.0, -1.0, 1.0)

    @property
    def rematched_accuracy(self) -> float:
        """The accuracy if the predicted classes were renamed in the best way."""
        from scipy.optimize import linear_sum_assignment  # slow to import, and of no use to other reports

        return float(self.weights[linear_sum_assignment(self.weights, maximize=True)].sum() / self.weights.sum())

    @property
    def mcc(self) -> Estimate:
        """The delta method's variance is taken after adding `PSEUDO_ROWS` random guesses, so that it never vanishes."""
        total = self.mass.total
        actual = self.weights.sum(axis=1) / total.weight
        guesses = np.outer(actual, actual).ravel() * PSEUDO_ROWS
        unit = total.squares / total.weight
        smoothed = self.mass + Mass(guesses, guesses * unit, guesses * unit**2)
        influence = mcc_with_influence(smoothed.weight.reshape(self.size, -1))[1].ravel()
        return Linearised(mcc_with_influence(self.weights)[0], influence, smoothed).estimate(1.0, -1.0, 1.0)

    @cached_property
    def _replicates(self) -> Floats:
        return redraw(self.mass, np.random.default_rng(SEED)).reshape(-1, self.size, self.size)

    def bootstrapped(self, statistic: Statistic, if_undefined: Undefined, floor: float = 0.0) -> Estimate:
        """A figure with its interval, which is left out where the replicates cannot differ."""
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(statistic(self.weights))
            replicates = statistic(self._replicates)
        if not math.isfinite(value):
            return Estimate.undefined(if_undefined)
        found = percentile_interval(value, replicates, floor, 1.0)
        return found if (found.se or 0.0) > 1e-12 else Estimate(value)

    def mean_cost(self, each: Floats) -> float:
        """The cost of a row, on average, given what one row costs in each cell."""
        return float((self.weights * each).sum() / self.weights.sum())

    def cheapest_answer(self, each: Floats) -> tuple[int, float]:
        """The class that would cost least to predict for every row, and its mean cost."""
        costs = self.weights.sum(axis=1) @ each / self.weights.sum()
        return int(costs.argmin()), float(costs.min())

    def mix_ups(self, each: Floats, most: int) -> list[MixUp]:
        """The costliest first, given what one row costs in each cell. Those that cost nothing are left out."""
        errors = self.weights * (self.distances > 0)
        costs = errors * each
        worst = np.argsort(-costs.ravel(), kind="stable")[: min(most, np.count_nonzero(costs))]
        cells = (divmod(int(cell), self.size) for cell in worst)
        return [
            MixUp(*at, round(self.rows[at]), self.taken_for(*at), errors[at] / errors.sum(), costs[at] / costs.sum())
            for at in cells
        ]
