"""Whether a group stands out from the rest, for an amount, whose variance only the rows themselves can show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.metrics.amounts import Amounts
from reportgen.metrics.groups import QUANTITIES, ROWS, SQUARES, BandSums, Contrast, ratio
from reportgen.metrics.probability import LEAST_OVERLAP
from reportgen.metrics.tally import Flags, Floats, Mass

GAP, SIZE, GAP_SQUARES, PRODUCTS, SIZE_SQUARES, ACTUAL, ACTUAL_SQUARES = range(QUANTITIES, QUANTITIES + 7)


def amount_terms(predicted: Floats, actual: Floats, mass: Mass) -> list[Floats]:
    """Each row's quantities, from `EXPECTED` on. Its gap is w(y - m), and its size w|m|."""
    gap, size = actual - predicted, np.abs(predicted)
    first = [mass.weight * each for each in (predicted, gap, size)]
    return first + [mass.squares * each for each in (gap * gap, gap * size, size * size, actual, actual * actual)]


@dataclass(frozen=True, eq=False)
class AmountSums(BandSums):
    """Band sums with the further quantities of an amount, some of which may be negative."""

    quantities = ACTUAL_SQUARES + 1
    floor = -np.inf

    @classmethod
    def of(cls, amounts: Amounts) -> "AmountSums":
        """One group, in one band and class."""
        mass = amounts.mass
        terms = [mass.rows, mass.weight, mass.squares, *amount_terms(amounts.predicted, amounts.actual, mass)]
        return cls(np.array([each.sum() for each in terms]).reshape(1, 1, 1, -1))

    def _of(self, quantity: int) -> Floats:
        return np.asarray(self.values[..., quantity].sum(axis=2))

    @cached_property
    def events(self) -> Floats:
        """The actual total."""
        return self.expected + self._of(GAP)

    @property
    def _merged(self) -> "AmountSums":
        return AmountSums(self.values.sum(axis=1, keepdims=True))

    def _share_of(self, whole: "AmountSums") -> Floats:
        size = whole._of(SIZE)
        return np.where(size > 0, ratio(self._of(SIZE), size), ratio(self.weight, whole.weight)).clip(0, 1)

    def _scatter(self, whole: "AmountSums") -> Floats:
        """In each band, the sum of the squared residuals from the whole's level there."""
        level = ratio(whole._of(GAP), whole._of(SIZE))
        return np.maximum(self._of(GAP_SQUARES) - 2 * level * self._of(PRODUCTS) + level**2 * self._of(SIZE_SQUARES), 0)

    def _against(self, whole: "AmountSums") -> tuple[Floats, Floats]:
        """Each group's total at the whole's level in each band, and the variance of the actual total's gap from it.

        Either side's variance is the larger of its own and its share of the whole's. The first keeps a few large
        amounts from naming their group, and the second keeps the lack of them from naming another.
        """
        share = self._share_of(whole)
        scatter = whole._scatter(whole)
        variance = sum(
            np.maximum((other**2 * side._scatter(whole)).sum(axis=1), (other**2 * (1 - other) * scatter).sum(axis=1))
            for side, other in ((self, 1 - share), (whole - self, share))
        )
        return (self.expected + share * whole._of(GAP)).sum(axis=1), np.asarray(variance)

    def level_contrast(self, whole: BandSums, may_own_bands: Flags | None = None) -> Contrast:
        """A group that has its bands to itself is held against the whole's factor or difference, whichever is nearer.

        One that leaves either side no positive predicted total has no O/E, and is not tested.
        """
        assert isinstance(whole, AmountSums)
        observed, expected, total = self.events.sum(axis=1), self.expected.sum(axis=1), whole.events.sum()
        scaled, variance = self._against(whole)
        if may_own_bands is not None:
            size = self._of(SIZE)
            shared = (size * (1 - self._share_of(whole))).sum(axis=1)
            overlap = ratio(shared, size.sum(axis=1) * (1 - self._merged._share_of(whole._merged)[:, 0]))
            owns = may_own_bands & (overlap < LEAST_OVERLAP)
            by_factor, plain = self._merged._against(whole._merged)
            by_difference = expected + ratio(self.weight.sum(axis=1), whole.weight.sum()) * whole._of(GAP).sum()
            scaled = np.where(owns, np.clip(observed, *np.sort([by_factor, by_difference], axis=0)), scaled)
            variance = np.where(owns, plain, variance)
        is_testable = (expected > 0) & (expected < whole.expected.sum()) & (np.abs(observed - scaled) > 1e-9 * expected)
        factor = ratio(ratio(observed, scaled), np.maximum(ratio(total - observed, total - scaled), 1e-9))
        return Contrast(ratio(observed - scaled, np.sqrt(variance)) * is_testable, factor)

    @staticmethod
    def gini_of(events: Floats, weight: Floats) -> Floats:
        """The Lorenz Gini with the rows of a band tied, or 0 without a positive total."""
        shares = ratio(weight, weight.sum(axis=1, keepdims=True))
        return ratio((events * (1 - 2 * np.cumsum(shares, axis=1) + shares)).sum(axis=1), events.sum(axis=1))

    @property
    def evidence(self) -> Floats:
        return self.by_class[:, 1, ROWS]

    def lost(self, kept: float | None) -> float:
        return float(self.gini[0]) * (1 / kept - 1) if kept and kept > 0 else super().lost(kept)

    def _at_own_level(self, rates: Floats) -> Floats:
        return rates * ratio(self.events.sum(axis=1), (self.weight * rates).sum(axis=1))[:, None]

    def _scatter_about(self, means: Floats) -> Floats:
        return np.maximum(self._of(ACTUAL_SQUARES) - 2 * means * self._of(ACTUAL) + means**2 * self._of(SQUARES), 0)

    def _flatness(self, whole: "AmountSums", is_by_factor: bool) -> tuple[Floats, Floats]:
        """The z that a group's mean rises less from band to band than the whole's, once that is moved to its level by a
        factor or by a difference; and the totals that it would then have. The variances are chosen as in `_against`.
        """
        rest = whole - self
        total = self.events.sum(axis=1, keepdims=True)
        like_whole = (self.weight * whole.rates).sum(axis=1, keepdims=True)
        factor = ratio(total, like_whole) if is_by_factor else np.ones_like(total)
        means = factor * whole.rates + ratio(total - factor * like_whole, self.weight.sum(axis=1, keepdims=True))
        shares = ratio(whole.weight, whole.weight.sum())
        depth = np.cumsum(shares, axis=1) - shares / 2
        pull = self.weight * (whole.rates if is_by_factor else 1.0)
        lever = depth - ratio((pull * depth).sum(axis=1), pull.sum(axis=1))[:, None]
        share = np.minimum(ratio(self.weight, whole.weight), 1.0)
        scatter = whole._scatter_about(whole.rates)
        sides = (
            (1 - factor * share, self._scatter_about(means), share * scatter),
            (factor * share, rest._scatter_about(whole.rates), (1 - share) * scatter),
        )
        variance = sum(
            np.maximum(*(((part * lever) ** 2 * each).sum(axis=1) for each in both)) for part, *both in sides
        )
        gap = ((self.events - self.weight * means) * lever).sum(axis=1)
        return ratio(gap, np.sqrt(variance)) * (np.abs(gap) > 1e-9 * np.abs(total[:, 0])), self.weight * means

    def slope_contrast(self, whole: BandSums) -> Contrast:
        """The weaker of the tests by a factor and by a difference, so that a group which is only off in level passes.

        Its factor is the group's Gini over the one that its predictions lead to expect.
        """
        assert isinstance(whole, AmountSums)
        (z, totals), (other_z, other_totals) = (self._flatness(whole, each) for each in (True, False))
        is_first = np.abs(z) < np.abs(other_z)
        expected = self.gini_of(np.where(is_first[:, None], totals, other_totals), self.weight)
        is_testable = (z * other_z > 0) & (expected > 0)
        return Contrast(np.where(is_first, z, other_z) * is_testable, ratio(self.gini, expected))

    def ranking_contrast(self, whole: BandSums) -> Contrast:
        """That of the slope, but Gini must also be below the rest's: predictions spread too widely still rank."""
        found = self.slope_contrast(whole)
        return Contrast(found.z, np.maximum(found.factor, ratio(self.gini, np.maximum((whole - self).gini, 1e-9))))


def z_of_a_third(oe_ratio: float, se: float) -> float:
    """The z of a third of the rows, had they all of the whole's fault, with amounts scaled to match."""
    squares = max(3 * oe_ratio - 2, 0.0) ** 2
    own = squares / (squares + 2)
    return float(2 * abs(oe_ratio - 1) / (se * np.sqrt(4 * max(own, 1 / 3) + max(1 - own, 2 / 3))))
