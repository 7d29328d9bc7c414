"""What is counted of a model of several classes, and the figures of its probabilities. All these counts add."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import permutations
from operator import add
from statistics import fmean
from typing import Self

import numpy as np
from scipy.special import gammaln, xlogy

from reportgen.metrics import ranking
from reportgen.metrics.class_matrix import mcc_with_influence
from reportgen.metrics.distribution import ValueCounts, rounded, tally_of
from reportgen.metrics.estimate import Z95, Estimate, Undefined, rate, two_sided
from reportgen.metrics.influence import Linearised
from reportgen.metrics.probability import EPSILON, split_deviance
from reportgen.metrics.tally import Floats, Integers, Mass, Tally, Total

ECE_BINS = 10
LAST_PLACE = 3  # no figure tells a later place of the actual class from this one


@dataclass(frozen=True, eq=False)
class Averages:
    """For lines that each stand for several rows by their mean probabilities, what those means do not give."""

    places: Integers
    losses: Floats
    """As `losses` gives them."""
    squared_losses: Floats
    squared_probabilities: Floats

    def __getitem__(self, index: Integers) -> "Averages":
        return Averages(*(each[index] for each in vars(self).values()))


def moments_of(numbers: Floats, mass: Mass, squares: Floats | None = None) -> Floats:
    """The sums of wx, w²x and w²x², for one column of numbers or for each of several."""
    return np.array(
        [mass.weight @ numbers, mass.squares @ numbers, mass.squares @ (numbers**2 if squares is None else squares)]
    )


def mean_of(moments: Floats, total: Total, design_effect: float, floor: float = 0.0) -> Estimate:
    """The weighted mean, with a sandwich interval."""
    mean = moments[0] / total.weight
    spread = moments[2] - 2 * mean * moments[1] + mean**2 * total.squares
    return Estimate(mean) if total.rows < 2 else Estimate.normal(mean, design_effect * spread / total.weight**2, floor)


def losses(probabilities: Floats, actual: Integers) -> Floats:
    """Each row's log loss, clipped as for two classes, and its Brier score, which sums over the classes."""
    given = probabilities[np.arange(len(actual)), actual]
    brier = np.einsum("ij,ij->i", probabilities, probabilities) - 2 * given + 1
    return np.column_stack((-np.log(np.clip(given, EPSILON, 1 - EPSILON)), np.maximum(brier, 0.0)))


def places_of(probabilities: Floats, actual: Integers) -> Integers:
    """How many classes come before each row's actual one. A tie goes to the earlier class."""
    given = probabilities[np.arange(len(actual)), actual][:, None]
    is_earlier = np.arange(probabilities.shape[1]) < actual[:, None]
    return np.asarray(np.count_nonzero((probabilities > given) | ((probabilities == given) & is_earlier), axis=1))


def level_p(observed: float, expected: float, weight: float, variance: float) -> float:
    """The two-sided p-value against O/E = 1, from the binomial deviance, since a rate may lie near 0 or near 1."""
    if variance <= 0 or not 0 < expected < weight:
        return float(math.isclose(observed, expected))
    scale = expected * (1 - expected / weight) / variance
    return two_sided(math.sqrt(split_deviance(observed, expected, weight) * scale))


def chance_of_same_counts(counts: Floats) -> float:
    """The multinomial probability of these counts at their own shares, which no other shares exceed."""
    total = counts.sum()
    return math.exp(gammaln(total + 1) - gammaln(counts + 1).sum() + xlogy(counts, counts / max(total, 1)).sum())


def calibration_error(tally: Tally) -> Estimate:
    """The mean absolute gap in ten bins of equal width, closed on the right. It is biased upwards."""
    bins = np.searchsorted(np.linspace(0, 1, ECE_BINS + 1)[1:-1], tally.scores)
    gaps = np.bincount(bins, tally.events.weight - tally.everyone.weight * tally.scores)
    return Estimate(np.abs(gaps).sum() / tally.total.weight)


def mean_estimate(parts: Sequence[Estimate], weights: Sequence[float] | None = None) -> Estimate:
    """The mean of figures whose covariances are not known. That of their limits is wide enough for any."""
    columns = ([getattr(part, name) for part in parts] for name in ("value", "low", "high", "se"))
    value, low, high, se = (None if None in numbers else fmean(numbers, weights) for numbers in columns)
    return Estimate(value, low, high, se)


def _together(parts: Sequence[ValueCounts], digits: int | None = None) -> ValueCounts:
    values = np.concatenate([part.values for part in parts])
    mass = Mass.joined([part.mass for part in parts])
    are_single = not mass.is_weighted and mass.total.rows == len(values)
    return ValueCounts.of(rounded(values, digits, True) if digits else values, None if are_single else mass)


@dataclass(frozen=True, eq=False)
class Spread:
    """How each class's probability is spread among the rows of each actual class. Parts are merged on first use."""

    parts: tuple[list[list[ValueCounts]], ...]
    digits: int | None = None
    """The significant digits that the probabilities are rounded to, where too many were distinct."""

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        digits = min((part.digits for part in parts if part.digits), default=None)
        return cls(tuple(each for part in parts for each in part.parts), digits)

    @cached_property
    def merged(self) -> list[list[ValueCounts]]:
        """By actual class, and then by the class whose probability it is."""
        if len(self.parts) == 1 and not self.digits:
            return self.parts[0]
        by_actual = zip(*self.parts, strict=True)
        return [[_together(cell, self.digits) for cell in zip(*own, strict=True)] for own in by_actual]

    def against_the_rest(self, position: int) -> Tally:
        sides = [own[position] for own in self.merged]
        events = sides.pop(position)
        return tally_of(events, _together(sides), True)

    def hand_till_auc(self, design_effect: float) -> Estimate:
        """The mean, over ordered pairs of the classes that occur, of the first's AUC (Hand and Till 2001)."""
        cells = self.merged
        pairs = permutations((position for position, own in enumerate(cells) if len(own[0])), 2)
        tallies = (tally_of(cells[own][own], cells[other][own], True) for own, other in pairs)
        return mean_estimate([ranking.auc(tally.inflated(design_effect)) for tally in tallies])


@dataclass(frozen=True, eq=False)
class ProbabilitySums:
    """What is counted of a model that gives every class's probability."""

    moments: Floats
    """By actual class, the moments of each class's probability."""
    losses: Floats
    """The moments of the log loss and of the Brier score."""
    places: Mass
    """The rows by how many classes came before their actual one."""
    spread: Spread | None = None
    """None for a segment's level."""

    @classmethod
    def of(cls, probabilities: Floats, actual: Integers, mass: Mass, averages: Averages | None = None) -> Self:
        """The sums of some rows, without their spread."""
        size = probabilities.shape[1]
        if averages is None:
            own = losses(probabilities, actual)
            averages = Averages(places_of(probabilities, actual), own, own**2, probabilities**2)
        by_class = (np.flatnonzero(actual == position) for position in range(size))
        moments = [moments_of(probabilities[at], mass[at], averages.squared_probabilities[at]) for at in by_class]
        of_losses = moments_of(averages.losses, mass, averages.squared_losses)
        return cls(np.array(moments), of_losses, mass.gathered(averages.places, size))

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        spreads = [part.spread for part in parts if part.spread]
        sums = (reduce(add, (getattr(part, name) for part in parts)) for name in ("moments", "losses", "places"))
        return cls(next(sums), next(sums), next(sums), Spread.pool(spreads) if spreads else None)

    def top_accuracy(self, classes: int, design_effect: float) -> Estimate:
        places = self.places.inflated(design_effect)
        return rate(places[:classes].total, places[classes:].total)


@dataclass(frozen=True)
class ClassLevel:
    """How often one class occurs, against the sum of its probabilities."""

    observed: float
    expected: float
    """Both are shares of the rows."""
    oe_ratio: Estimate
    p: float | None


@dataclass(frozen=True, eq=False)
class ClassCounts:
    """One model's counts over some rows."""

    matrix: Mass
    """By actual class, and within it by predicted class."""
    unlabelled: Mass
    """The rows with no usable outcome, by predicted class."""
    probabilities: ProbabilitySums | None = None

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        sums = [part.probabilities for part in parts if part.probabilities]
        matrix, unlabelled = (reduce(add, (getattr(part, name) for part in parts)) for name in ("matrix", "unlabelled"))
        return cls(matrix, unlabelled, ProbabilitySums.pool(sums) if sums else None)

    @property
    def size(self) -> int:
        return len(self.unlabelled.rows)

    @cached_property
    def actual(self) -> Mass:
        return self.matrix.apply(lambda cells: cells.reshape(self.size, -1).sum(axis=1))

    @property
    def predicted(self) -> Mass:
        """Of all rows with a prediction, whether or not they have an outcome."""
        return self.matrix.apply(lambda cells: cells.reshape(self.size, -1).sum(axis=0)) + self.unlabelled

    def level(self, position: int, design_effect: float) -> ClassLevel:
        """It needs rows and probabilities. O/E is as for two classes; its test takes the larger of two variances."""
        assert self.probabilities
        total = self.matrix.total
        own = self.actual.cell(position)
        expected, first, second = self.probabilities.moments[:, :, position].sum(axis=0).tolist()
        shares = own.weight / total.weight, expected / total.weight
        if expected < EPSILON * total.weight:
            return ClassLevel(*shares, Estimate.undefined(Undefined.NOTHING_EXPECTED), None)
        ratio = own.weight / expected
        spread = own.squares - 2 * ratio * self.probabilities.moments[position, 1, position] + ratio**2 * second
        p = level_p(own.weight, expected, total.weight, design_effect * max(first - second, spread))
        if not 0 < own.rows < total.rows:
            others = self.actual[np.arange(self.size) != position].total
            share = rate(own.inflated(design_effect), others.inflated(design_effect))
            return ClassLevel(*shares, share.rescaled(total.weight / expected), p)
        se = math.sqrt(design_effect * max(spread, 0.0)) / expected
        factor = math.exp(Z95 * se / ratio)
        return ClassLevel(*shares, Estimate(ratio, ratio / factor, ratio * factor, se), p)


@dataclass(frozen=True, eq=False)
class ClassPairCounts:
    """Two models' counts over the rows that both scored."""

    cells: Mass
    """By actual class, then by the champion's prediction, and then by the challenger's."""
    brier_saved: Floats = field(default_factory=lambda: np.zeros(3))
    """The moments of the champion's Brier score less the challenger's, where both have one."""

    @classmethod
    def pool(cls, parts: Sequence[Self]) -> Self:
        return cls(*(reduce(add, (getattr(part, name) for part in parts)) for name in ("cells", "brier_saved")))

    @property
    def _cube(self) -> Floats:
        size = round(len(self.cells.rows) ** (1 / 3))
        return self.cells.weight.reshape(size, size, size)

    @property
    def outside_commonest(self) -> int:
        by_class = self.cells.rows.reshape(len(self._cube), -1).sum(axis=1)
        return round(float(by_class.sum() - by_class.max()))

    @property
    def gained(self) -> Floats:
        """For each cell, 1 where only the challenger is right, and -1 where only the champion is."""
        is_right = np.eye(len(self._cube))
        return (is_right[:, None, :] - is_right[:, :, None]).ravel()

    @property
    def differ(self) -> Estimate:
        """The share of rows on which the two predict different classes."""
        is_same = np.broadcast_to(np.eye(len(self._cube), dtype=bool), self._cube.shape).ravel()
        return Estimate(self.cells[~is_same].total.weight / self.cells.total.weight)

    @property
    def mcc_gain(self) -> Linearised:
        """The challenger's MCC less the champion's."""
        before, of_champion = mcc_with_influence(self._cube.sum(axis=2))
        after, of_challenger = mcc_with_influence(self._cube.sum(axis=1))
        return Linearised(after - before, (of_challenger[:, None, :] - of_champion[:, :, None]).ravel(), self.cells)
