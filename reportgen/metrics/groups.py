"""Whether groups of rows stand out from the rest, from their sums in each band of the score.

Every function takes many groups at once. Bands run from the top, and a group is compared with the other rows of its
own bands, so that a fault of the whole is not pinned on whichever group has low scores.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from reportgen.metrics.probability import LEAST_OVERLAP, split_deviance
from reportgen.metrics.tally import Flags, Floats

QUANTITIES = 4
ROWS, WEIGHT, SQUARES, EXPECTED = range(QUANTITIES)
NEWTON_STEPS = 12


@dataclass(frozen=True, eq=False)
class BandSums:
    """The sums of some groups, by group, band, class (non-events first) and quantity. They add and subtract.

    The tests are those of a binary outcome. Another kind's sums replace them.
    """

    values: Floats
    quantities: ClassVar[int] = QUANTITIES
    floor: ClassVar[float] = 0.0

    def __sub__(self, other: "BandSums") -> Self:
        left = self.values - other.values
        return type(self)(np.where(left[..., ROWS, None] < 0.5, 0.0, np.maximum(left, self.floor)))

    def __getitem__(self, group: int) -> Self:
        return type(self)(self.values[group : group + 1])

    def level_contrast(self, whole: "BandSums", may_own_bands: Flags | None = None) -> "Contrast":
        return level_contrast(self, whole, may_own_bands)

    def ranking_contrast(self, whole: "BandSums") -> "Contrast":
        return ranking_contrast(self, whole)

    def slope_contrast(self, whole: "BandSums") -> "Contrast":
        """z is positive for a flatter slope. For events, that is a weaker ranking."""
        return self.ranking_contrast(whole)

    def regained(self, whole: "BandSums") -> float:
        """What the whole's Gini would gain if this one group's events followed the score as the rest's do."""
        rest = whole - self
        rates = np.where(rest.weight > 0, rest.rates, whole.rates)
        events = rest.events + self.weight * self._at_own_level(rates)
        return float(self.gini_of(events, whole.weight)[0] - whole.gini[0])

    def lost(self, kept: float | None) -> float:
        """The Gini that these rows lack, on the scale of `regained`. They have `kept` this share of the baseline's."""
        return float(self.implied_gini[0] - self.gini[0])

    def owed_to_mix(self, whole: "BandSums") -> float:
        """For groups that make up the whole: the share of its loss that the change in their sizes would bring."""
        return 0.0

    def errors_before(self, whole: "BandSums") -> float | None:
        """This one group's error rate in the baseline, where the sums hold it."""
        return None

    def _at_own_level(self, rates: Floats) -> Floats:
        return shifted(rates, self.weight, self.events.sum(axis=1))

    @staticmethod
    def gini_of(events: Floats, weight: Floats) -> Floats:
        return banded_gini(events, weight)

    @property
    def evidence(self) -> Floats:
        """What the policy's `min_events` is held against."""
        return np.asarray(self.by_class[..., ROWS].min(axis=1))

    @cached_property
    def events(self) -> Floats:
        return self.values[:, :, 1, WEIGHT]

    @cached_property
    def weight(self) -> Floats:
        return np.asarray(self.values[..., WEIGHT].sum(axis=2))

    @cached_property
    def expected(self) -> Floats:
        return np.asarray(self.values[..., EXPECTED].sum(axis=2))

    @cached_property
    def by_class(self) -> Floats:
        """By group, class and quantity."""
        return np.asarray(self.values.sum(axis=1))

    @property
    def rates(self) -> Floats:
        return ratio(self.events, self.weight)

    @property
    def oe_ratio(self) -> Floats:
        return ratio(self.events.sum(axis=1), self.expected.sum(axis=1))

    @property
    def gini(self) -> Floats:
        return self.gini_of(self.events, self.weight)

    @property
    def implied_gini(self) -> Floats:
        """That which the predictions would have if they were true."""
        return self.gini_of(self.expected, self.weight)


def ratio(above: Floats, below: Floats) -> Floats:
    """The quotient, or 0 where nothing is below the line."""
    return np.asarray(above / np.where(below > 0, below, np.inf))


def banded_gini(events: Floats, weight: Floats) -> Floats:
    """Gini with the rows of a band tied, or 0 for a single class."""
    others = np.maximum(weight - events, 0.0)
    lead = others.sum(axis=1, keepdims=True) - 2 * np.cumsum(others, axis=1) + others
    return ratio((events * lead).sum(axis=1), events.sum(axis=1) * others.sum(axis=1))


def shifted(rates: Floats, weight: Floats, events: Floats) -> Floats:
    """The rates with their odds multiplied, for each group, so that its weight gives its total of events."""
    factor = np.ones((len(weight), 1))
    for _ in range(NEWTON_STEPS):
        moved = ratio(rates * factor, rates * factor + 1 - rates)
        step = ratio(events - (weight * moved).sum(axis=1), (weight * moved * (1 - moved)).sum(axis=1))
        factor = factor * np.exp(np.clip(step, -1, 1))[:, None]
    return ratio(rates * factor, rates * factor + 1 - rates)


def _variances(groups: BandSums, rates: Floats, whole: BandSums) -> Floats:
    """In each band, the variance of a group's events at these rates.

    Each class has its mean weight, since sampling often goes by outcome. A group with few events may lack the heavy
    ones, so theirs is at least what its non-events suggest.
    """
    others, events = ratio(groups.by_class[..., SQUARES], groups.by_class[..., WEIGHT]).T[..., None]
    usual = ratio(whole.by_class[..., SQUARES], whole.by_class[..., WEIGHT])[0]
    events = np.maximum(events, others * ratio(usual[1], usual[0]))
    return np.asarray(groups.weight * rates * (1 - rates) * ((1 - rates) * events + rates * others))


@dataclass(frozen=True, eq=False)
class Contrast:
    """How each group differs from the rest."""

    z: Floats
    """Positive for more events, or for a weaker ranking. It takes the rows as independent."""
    factor: Floats
    """The group's events over the rest's at equal scores, or its Gini over the one that its scores lead to expect."""


def level_contrast(groups: BandSums, whole: BandSums, may_own_bands: Flags | None = None) -> Contrast:
    """The test of `probability.stands_out_p`, with each group's own weights.

    A group that `may_own_bands`, and has its bands to itself, is held against the whole's shift instead, in
    probability or in odds, whichever it is nearer to.
    """
    observed = groups.events.sum(axis=1)
    total = whole.events.sum()
    expected = groups.expected.sum(axis=1)
    has_forecast = whole.expected > 0
    share = np.where(has_forecast, ratio(groups.expected, whole.expected), ratio(groups.weight, whole.weight))
    scaled = (share * whole.events).sum(axis=1)
    if may_own_bands is not None:
        shared = (groups.expected * (1 - share)).sum(axis=1)
        overlap = ratio(shared, expected * (1 - ratio(expected, whole.expected.sum())))
        in_odds = shifted(ratio(whole.expected, whole.weight), whole.weight, total)
        ends = np.sort([expected * whole.oe_ratio, (share * whole.weight * in_odds).sum(axis=1)], axis=0)
        scaled = np.where(may_own_bands & (overlap < LEAST_OVERLAP), np.clip(observed, ends[0], ends[1]), scaled)
    own, rest = (_variances(each, whole.rates, whole).sum(axis=1) for each in (groups, whole - groups))
    part = np.clip(ratio(scaled, total), 0.0, 1.0)
    dispersion = (1 - part) * ratio(own, scaled) + part * ratio(rest, total - scaled)
    is_testable = (part > 0) & (part < 1 - 1e-9)
    deviance = np.where(is_testable, split_deviance(observed, np.where(is_testable, scaled, total / 2), total), 0.0)
    factor = ratio(ratio(observed, scaled), np.maximum(ratio(total - observed, total - scaled), 1e-9))
    return Contrast(np.sign(observed - scaled) * np.sqrt(ratio(deviance, dispersion)), factor)


def ranking_contrast(groups: BandSums, whole: BandSums) -> Contrast:
    """The score test that a group's event rate rises less with the score than the rest's, whatever its level.

    The group is expected to follow the whole's rates over its own scores, so being narrower does not count against it.
    """
    rates = shifted(whole.rates, groups.weight, groups.events.sum(axis=1))
    shares = (ratio(whole.weight, whole.weight.sum()) + ratio(whole.events, whole.events.sum())) / 2
    depth = np.cumsum(shares, axis=1) - shares / 2
    information = groups.weight * rates * (1 - rates)
    lever = depth - ratio((information * depth).sum(axis=1), information.sum(axis=1))[:, None]
    gap = ((groups.events - groups.weight * rates) * lever).sum(axis=1)
    share = np.minimum(ratio(groups.weight, whole.weight), 1.0)
    own = _variances(groups, rates, whole)
    rest = _variances(whole - groups, whole.rates, whole)
    variance = (((1 - share) ** 2 * own + share**2 * rest) * lever**2).sum(axis=1).clip(0)  # rounding can go below
    expected = banded_gini(groups.weight * rates, groups.weight)
    return Contrast(ratio(gap, np.sqrt(variance)), 1 - ratio(expected - groups.gini, np.maximum(expected, 0.1)))
