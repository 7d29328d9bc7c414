"""A figure with its 95% interval, or the reason why there is none."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Self

import numpy as np

from reportgen.metrics.tally import Floats, Tally, Total

Z95 = 1.959963984540054
FEW_SUBJECTS = 50  # with fewer, a cluster-robust variance is too small


class Undefined(StrEnum):
    """Why a figure does not exist. The templates turn each code into a sentence."""

    NO_ROWS = "no_rows"
    NO_EVENTS = "no_events"
    NO_NON_EVENTS = "no_non_events"
    NOBODY_FLAGGED = "nobody_flagged"
    EVERYONE_FLAGGED = "everyone_flagged"
    NOT_A_PROBABILITY = "not_a_probability"
    CONSTANT_SCORE = "constant_score"
    SEPARATED = "separated"
    NO_VARIANCE = "no_variance"
    NOTHING_EXPECTED = "nothing_expected"
    NO_FIT = "no_fit"
    NOTHING_ASSESSED = "nothing_assessed"
    AWAITING_OUTCOMES = "awaiting_outcomes"
    SINGLE_ROW = "single_row"
    NO_EARLIER_SKILL = "no_earlier_skill"
    NOTHING_TO_COMPARE = "nothing_to_compare"
    EMPTY_ARM = "empty_arm"
    THIN_ARM = "thin_arm"
    NOT_A_FORECAST = "not_a_forecast"
    NO_TOTAL = "no_total"
    NOT_POSITIVE = "not_positive"
    NEGATIVE_OUTCOME = "negative_outcome"
    ZERO_OUTCOME = "zero_outcome"
    CONSTANT_OUTCOME = "constant_outcome"
    NO_ERROR = "no_error"
    ONE_SEGMENT = "one_segment"
    SINGLE_FACILITY = "single_facility"
    EQUAL_ERRORS = "equal_errors"
    NO_EXPOSURE = "no_exposure"
    NO_CLASS_PROBABILITIES = "no_class_probabilities"
    NEVER_PREDICTED = "never_predicted"
    NEVER_OCCURS = "never_occurs"
    NOT_ORDERED = "not_ordered"


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or the reason why there is none."""

    value: float | None
    low: float | None = None
    high: float | None = None
    se: float | None = None
    reason: Undefined | None = None

    def __post_init__(self) -> None:
        for name in ("value", "low", "high", "se"):
            if (number := getattr(self, name)) is not None:
                if not math.isfinite(number):
                    raise ArithmeticError(f"an estimate's {name} is {number}")
                object.__setattr__(self, name, float(number) + 0.0)

    @classmethod
    def undefined(cls, reason: Undefined) -> Self:
        return cls(None, reason=reason)

    @classmethod
    def normal(cls, value: float, variance: float, floor: float = -math.inf, ceiling: float = math.inf) -> Self:
        se = math.sqrt(max(variance, 0.0))
        return cls(value, max(value - Z95 * se, floor), min(value + Z95 * se, ceiling), se)

    def rescaled(self, factor: float, offset: float = 0.0) -> Self:
        """The estimate of `factor * x + offset`."""
        value, low, high = (None if x is None else factor * x + offset for x in (self.value, self.low, self.high))
        low, high = (low, high) if factor >= 0 else (high, low)
        return replace(self, value=value, low=low, high=high, se=None if self.se is None else abs(factor) * self.se)

    @property
    def size(self) -> Self:
        """The estimate without its sign, for a sentence that says the direction in words."""
        return self.rescaled(-1) if (self.value or 0.0) < 0 else self

    def above(self, level: float) -> bool:
        """Whether the whole interval lies above the level."""
        return self.low is not None and self.low > level

    def below(self, level: float) -> bool:
        return self.high is not None and self.high < level

    def is_apart_from(self, other: "Estimate") -> bool:
        """Whether the two intervals do not overlap."""
        return other.low is not None and other.high is not None and (self.above(other.high) or self.below(other.low))


@dataclass(frozen=True)
class DesignEffect:
    """What the variances of one set of rows are multiplied by."""

    ranking: float = 1.0
    calibration: float = 1.0
    slope: float = 1.0
    subjects: int | None = None
    """How many the rows belong to; None unless some subject has several."""

    @property
    def value(self) -> float:
        """The one figure that is reported."""
        return max(self.ranking, self.calibration)

    @property
    def has_few_subjects(self) -> bool:
        return self.subjects is not None and self.subjects < FEW_SUBJECTS


INDEPENDENT = DesignEffect()


def lacking(tally: Tally) -> Undefined | None:
    """What a figure that needs both classes lacks."""
    if not len(tally):
        return Undefined.NO_ROWS
    if not tally.events.total.weight:
        return Undefined.NO_EVENTS
    return None if tally.non_events.total.weight else Undefined.NO_NON_EVENTS


def upper_tail(z: float) -> float:
    """P(Z > z) for a standard normal Z."""
    return 0.5 * math.erfc(z / math.sqrt(2))


def z_score(difference: float, se: float) -> float:
    """difference / se. With no sampling error, any difference is certain and none is no evidence."""
    if se > 0:
        return difference / se
    return math.copysign(math.inf, difference) if difference else 0.0


def two_sided(z: float) -> float:
    return 2 * upper_tail(abs(z))


def effective_size(hits: Total, misses: Total) -> float:
    """The number of unweighted rows whose rate would have the same (sandwich) variance.

    Where all rows fall on one side that variance is zero, and Kish's sum(w)² / sum(w²) stands in.
    """
    both = hits + misses
    if not (hits.weight and misses.weight):
        return both.effective_rows
    share = hits.weight / both.weight
    rest = misses.weight / both.weight
    return hits.weight * misses.weight / (hits.squares * rest**2 + misses.squares * share**2)


def rate(hits: Total, misses: Total, if_empty: Undefined = Undefined.NO_ROWS) -> Estimate:
    """hits / (hits + misses), with Wilson's (1927) interval at the effective size."""
    if not hits.weight + misses.weight:
        return Estimate.undefined(if_empty)
    share = hits.weight / (hits.weight + misses.weight)
    size = effective_size(hits, misses)
    variance = share * (1 - share) / size
    pull = Z95**2 / size
    centre = (share + pull / 2) / (1 + pull)
    half = Z95 * math.sqrt(variance + pull / (4 * size)) / (1 + pull)
    low, high = centre - half if hits.weight else 0.0, centre + half if misses.weight else 1.0
    return Estimate(share, max(low, 0.0), min(high, 1.0), math.sqrt(variance))


def mean_over_rows(tally: Tally, quantity: Callable[[Floats], tuple[Floats, Floats]]) -> Estimate:
    """The weighted mean of a non-negative quantity, with a sandwich interval.

    `quantity` gives its value at some scores for an event, and for a non-event.
    """
    if not len(tally):
        return Estimate.undefined(Undefined.NO_ROWS)
    weights, means, squares, first, second = np.array(
        [_moments(piece, *quantity(piece.scores)) for piece in tally.pieces()]
    ).T
    mean = float(means[0] + weights @ (means - means[0]) / weights.sum())
    if tally.total.rows < 2:
        return Estimate(mean)
    spread = (second + 2 * (means - mean) * first + (means - mean) ** 2 * squares).sum()
    return Estimate.normal(mean, float(spread / weights.sum() ** 2), floor=0.0)


def _moments(piece: Tally, if_event: Floats, if_not: Floats) -> tuple[float, ...]:
    """A piece's sums, taken about its own mean, which loses no precision."""
    events = piece.events
    others = piece.non_events
    whole = piece.total
    mean = float(events.weight @ if_event + others.weight @ if_not) / whole.weight
    above = if_event - mean
    below = if_not - mean
    first = events.squares @ above + others.squares @ below
    second = events.squares @ above**2 + others.squares @ below**2
    return whole.weight, mean, whole.squares, float(first), float(second)


def holm(p_values: list[float]) -> list[float]:
    """Holm's (1979) step-down adjustment for testing several things at once."""
    adjusted = list(p_values)
    running = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        running = max(running, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = running
    return adjusted


def clear_of_chance(differences: list[Estimate], margin: float = 0.0) -> list[bool]:
    """Which of several differences lie beyond the margin, at the level of their intervals with Holm's adjustment."""
    scores = (
        z_score(max(abs(each.value or 0.0) - margin, 0.0), each.se) if each.se is not None else 0.0
        for each in differences
    )
    return [p < two_sided(Z95) for p in holm(list(map(two_sided, scores)))]
