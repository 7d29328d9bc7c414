"""How good the scores are as probabilities. Every function here needs a tally of probabilities with some rows."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import chdtrc

from reportgen.metrics.estimate import (
    Z95,
    Estimate,
    Undefined,
    effective_size,
    mean_over_rows,
    rate,
    two_sided,
    z_score,
)
from reportgen.metrics.mass import Floats
from reportgen.metrics.tally import Tally

EPSILON = float(np.finfo(np.float64).eps)


@dataclass(frozen=True)
class Test:
    """A test statistic and its p-value."""

    __test__ = False  # for pytest, which collects classes by this name

    statistic: Estimate
    p: Estimate
    degrees_of_freedom: int | None = None

    @classmethod
    def undefined(cls, reason: Undefined) -> "Test":
        return cls(Estimate.undefined(reason), Estimate.undefined(reason))


def log_loss(tally: Tally) -> Estimate:
    """The mean of -ln(probability given to what happened), clipped at machine epsilon as in scikit-learn."""
    return mean_over_rows(tally, lambda p: (_surprise(p), _surprise(1 - p)))


def _surprise(p: Floats) -> Floats:
    return -np.log(np.clip(p, EPSILON, 1 - EPSILON))


def brier(tally: Tally) -> Estimate:
    """The mean of (outcome - probability)² (Brier 1950)."""
    return mean_over_rows(tally, lambda p: ((1 - p) ** 2, p**2))


def mean_predicted(tally: Tally) -> Estimate:
    mean = mean_over_rows(tally, lambda p: (p, p))
    return mean if mean.high is None else Estimate(mean.value, mean.low, min(mean.high, 1.0), mean.se)


def clipped_rows(tally: Tally) -> float:
    """Rows whose probability log loss had to clip."""
    return tally[(tally.scores < EPSILON) | (tally.scores > 1 - EPSILON)].total.rows


def oe_ratio(tally: Tally) -> Estimate:
    """Observed over expected events, with variance sum(w²(y - p O/E)²) / sum(w p)² and an interval on the log scale.

    With a single class that variance says nothing, and the event rate's Wilson interval is scaled instead.
    """
    expected = float(tally.events.weight @ tally.scores + tally.non_events.weight @ tally.scores)
    if expected < EPSILON * tally.total.weight:
        return Estimate.undefined(Undefined.NOTHING_EXPECTED)
    if not tally.has_both_classes:
        return rate(tally.events.total, tally.non_events.total).rescaled(tally.total.weight / expected)
    ratio = tally.events.total.weight / expected

    def spread(piece: Tally) -> Any:
        fitted = piece.scores * ratio
        return piece.events.squares @ (1 - fitted) ** 2 + piece.non_events.squares @ fitted**2

    se = math.sqrt(tally.summed(spread)) / expected
    return Estimate(ratio, ratio * math.exp(-Z95 * se / ratio), ratio * math.exp(Z95 * se / ratio), se)


def oe_p_value(ratio: Estimate) -> float | None:
    """Two-sided, against O/E = 1, on the log scale like the interval."""
    if not ratio.value or ratio.se is None:
        return None
    return two_sided(z_score(math.log(ratio.value), ratio.se / ratio.value))


def spiegelhalter(tally: Tally) -> Test:
    """z = sum(w(y-p)(1-2p)) / sqrt(sum(w²(1-2p)² p(1-p))), two-sided (Spiegelhalter 1986).

    Undefined when every probability is 0, ½ or 1. It is conservative where weights depend on the outcome.
    """

    def terms(piece: Tally) -> Any:
        p, lever, everyone = piece.scores, 1 - 2 * piece.scores, piece.everyone
        return (piece.events.weight - everyone.weight * p) @ lever, everyone.squares @ (lever**2 * p * (1 - p))

    gap, variance = tally.summed(terms)
    if variance <= 0:
        return Test.undefined(Undefined.NO_VARIANCE)
    z = gap / math.sqrt(variance)
    return Test(Estimate(z), Estimate(two_sided(z)))


def hosmer_lemeshow(groups: Tally) -> Test:
    """sum((N p - D)² / (N p (1-p))) over groups whose scores are their mean probabilities (Hosmer and Lemeshow 1980).

    It has as many degrees of freedom as groups, since these data were not used for fitting. With weights, N is each
    group's effective size. A group whose mean probability is 0 or 1 has no variance: it is left out if its outcomes
    bear that out, and otherwise clipped as in log loss, which rejects the fit.
    """
    terms = []
    for index, p in enumerate(np.clip(groups.scores, EPSILON, 1 - EPSILON)):
        events, non_events = groups.events.cell(index), groups.non_events.cell(index)
        observed = events.weight / (events + non_events).weight
        if (p, observed) not in ((EPSILON, 0), (1 - EPSILON, 1)):
            terms.append(effective_size(events, non_events) * (p - observed) ** 2 / (p * (1 - p)))
    if not terms:
        return Test.undefined(Undefined.NO_VARIANCE)
    return Test(Estimate(sum(terms)), Estimate(chdtrc(len(terms), sum(terms))), len(terms))
