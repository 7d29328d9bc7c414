"""Whether a group is misclassified more often than it was in the baseline, by more than the rest is."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from reportgen.metrics.groups import QUANTITIES, ROWS, SQUARES, WEIGHT, BandSums, Contrast, ratio
from reportgen.metrics.tally import Flags, Floats

FEWEST_BEFORE = 30  # rows in the baseline, below which a group may be new
GROWN = 3  # the factor by which its share must also have grown


@dataclass(frozen=True, eq=False)
class ErrorSums(BandSums):
    """Sums in one band, with the same quantities of the baseline after them.

    The events are the right predictions, and `EXPECTED` those that would be right by chance.
    """

    def __sub__(self, other: BandSums) -> Self:
        mine, theirs = (
            BandSums(each.values.reshape(*each.values.shape[:-1], -1, QUANTITIES)) for each in (self, other)
        )
        left = (mine - theirs).values
        return type(self)(left.reshape(*left.shape[:-2], -1))

    @cached_property
    def now(self) -> Floats:
        """By group, class (wrong first) and quantity."""
        return self.by_class[..., :QUANTITIES]

    @cached_property
    def before(self) -> Floats:
        return self.by_class[..., QUANTITIES:]

    def is_new(self, whole: "ErrorSums") -> Flags:
        """Whether the baseline had next to none of a group."""
        now, before, all_now, all_before = (
            each[..., ROWS].sum(axis=1) for each in (self.now, self.before, whole.now, whole.before)
        )
        return np.asarray((before < FEWEST_BEFORE) & (ratio(now, all_now) > GROWN * ratio(before, all_before)))

    def _yardstick(self, whole: "ErrorSums") -> Floats:
        """Each group's sums in the baseline. A new group takes the whole's or, with no baseline, the rest's now."""
        fallback = whole.before if whole.before.any() else (whole - self).now
        return np.where(self.is_new(whole)[:, None, None], fallback, self.before)

    def _extra_errors(self, whole: "ErrorSums") -> Floats:
        return np.asarray(self.weight[:, 0] * (_error_rate(self.now) - _error_rate(self._yardstick(whole))))

    def ranking_contrast(self, whole: BandSums) -> Contrast:
        """The weaker of two tests: that its errors rose by a larger factor, and that it kept less of its lead.

        The lead is that of its accuracy over chance. A fault of all rows may be even on either scale, and then sets
        easy or hard groups apart on the other.
        """
        assert isinstance(whole, ErrorSums)
        rest = whole - self
        sides = (self.now, self._yardstick(whole), rest.now, rest.before)
        rates, variances = np.array([_smoothed(side) for side in sides]).swapaxes(0, 1)
        rise = rates[0] / rates[1] / (rates[2] / rates[3])
        by_errors = np.log(rise) / np.sqrt((variances / rates**2).sum(axis=0))
        chance = np.array([ratio(each.expected, each.weight)[:, 0] for each in (self, self, rest, rest)])
        leads = 1 - rates - chance
        kept = np.maximum(ratio(leads[2], leads[3]), 0.0)
        beside_rest = ratio(leads[1], leads[3]) ** 2 * (variances[2] + kept**2 * variances[3])
        by_lead = (kept * leads[1] - leads[0]) / np.sqrt(variances[0] + kept**2 * variances[1] + beside_rest)
        is_testable = (rates[0] > rates[1]) & (kept * leads[1] > 0) & rest.before[..., ROWS].any(axis=1)
        factor = np.maximum(1 / rise, ratio(leads[0], kept * leads[1]))
        return Contrast(np.minimum(by_errors, by_lead) * is_testable, factor)

    @property
    def evidence(self) -> Floats:
        """The errors: a group in which every prediction is wrong can still be judged."""
        return self.now[:, 0, ROWS]

    def regained(self, whole: BandSums) -> float:
        """The extra errors, as a share of all rows."""
        assert isinstance(whole, ErrorSums)
        return float(self._extra_errors(whole)[0] / whole.weight.sum())

    def lost(self, kept: float | None) -> float:
        """The rise in the error rate."""
        return float((_error_rate(self.now) - _error_rate(self.before))[0]) if self.before.any() else 0.0

    def owed_to_mix(self, whole: BandSums) -> float:
        assert isinstance(whole, ErrorSums)
        rise = whole.lost(None)
        return 1 - float(self._extra_errors(whole).sum() / whole.weight.sum()) / rise if rise > 0 else 0.0

    def errors_before(self, whole: BandSums) -> float | None:
        assert isinstance(whole, ErrorSums)
        return None if self.is_new(whole)[0] or not self.before.any() else float(_error_rate(self.before)[0])


def _error_rate(sums: Floats) -> Floats:
    return ratio(sums[:, 0, WEIGHT], sums[..., WEIGHT].sum(axis=1))


def _smoothed(sums: Floats) -> tuple[Floats, Floats]:
    """The error rate and its variance at the effective size, after adding one right and one wrong prediction."""
    size = ratio(sums[..., WEIGHT].sum(axis=1) ** 2, sums[..., SQUARES].sum(axis=1))
    rate = (_error_rate(sums) * size + 1) / (size + 2)
    return rate, rate * (1 - rate) / (size + 2)
