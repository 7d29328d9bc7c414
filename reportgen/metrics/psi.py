"""The population stability index, on bins that are frozen at the baseline."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import binom, chdtrc, rel_entr

from reportgen.metrics.distribution import ValueCounts
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.tally import Floats, Integers, Mass

BINS = 10
FLOOR = 0.0001  # stands in for a share of zero against a share above zero
SMALL_SHARE = 0.02  # a move is measured against no less, so that a few rows of a new level make no headline
RISE_FIRST = 1.4  # so that of two bins alike in size, which trade rows, the one that grows is named
WELL_FILLED = 5  # rows that a bin must expect on the smaller side, to be tested unpooled
NEW_BINS_SHARE = 0.1  # of the risk of a false alarm, for the test of new bins
TILTS = np.geomspace(0.02, 5, 16)  # at which Chernoff's bound is tried


@dataclass(frozen=True)
class Psi:
    """A population stability index, with its test and each bin's shares."""

    estimate: Estimate
    p: float | None = None
    """Against no change, from the counts, with sparse bins pooled."""
    expected: tuple[float, ...] = ()
    actual: tuple[float, ...] = ()
    contributions: tuple[float, ...] = ()
    is_floored: bool = False
    least_rows: float = 0
    """The rows on the smaller side."""
    noise: float = 0.0
    """What chance and floors add to the value on average, beyond what they add to well-filled deciles."""

    @property
    def is_all_missing(self) -> bool:
        """Whether no row has a value now."""
        return bool(self.actual) and not any(self.actual[:-1])

    @property
    def is_mostly_from_missing(self) -> bool:
        """Whether the bin of missing values adds more than all the others."""
        return bool(self.contributions) and self.contributions[-1] > sum(self.contributions[:-1])

    @property
    def used_bins(self) -> list[int]:
        """The bins that hold rows on either side."""
        return [index for index, shares in enumerate(zip(self.expected, self.actual, strict=True)) if any(shares)]

    @property
    def moves(self) -> list[float]:
        """How far each bin has moved: the square of its change in share, over its share in the baseline.

        The bins keep their order as a drift grows. By contribution, one that is being emptied would come to lead.
        """
        return [
            (now - before) ** 2 / max(before, SMALL_SHARE) * (RISE_FIRST if now > before else 1)
            for before, now in zip(self.expected, self.actual, strict=True)
        ]

    @property
    def largest_bin(self) -> int:
        """The bin that has moved most."""
        return self.moves.index(max(self.moves))


def frozen_edges(baseline: ValueCounts) -> tuple[float, ...]:
    """The distinct deciles of the baseline's rows, unweighted, as numpy's default quantile gives them.

    Bins are closed on the right and the outer two are open-ended. Fewer than ten distinct values are cut midway
    between them, and a constant gets below, equal and above. A top decile that is the maximum, or the only decile
    with values below it, gets a bin of its own: it would otherwise hide a move to those values.
    """
    values = baseline.values
    if len(values) == 1:
        return (math.nextafter(values[0], -math.inf), float(values[0]))
    if len(values) < BINS:
        return tuple(np.minimum(values[:-1] / 2 + values[1:] / 2, np.nextafter(values[1:], -np.inf)).tolist())
    rows = np.cumsum(baseline.mass.rows)
    edges = set()
    for step in range(1, BINS):
        position, part = divmod((round(rows[-1]) - 1) * step, BINS)  # whole numbers, so that no row moves by rounding
        low, high = values[np.minimum(np.searchsorted(rows, [position + 1, position + 2]), len(values) - 1)]
        edges.add(float(low + (high - low) * part / BINS))
    top = max(edges)
    if top == values[-1] or (len(edges) == 1 and top > values[0]):
        edges.add(math.nextafter(top, -math.inf))
    return tuple(sorted(edges))


def binned(counts: ValueCounts, edges: Sequence[float]) -> Mass:
    """The rows in each bin, of which there is one more than there are edges."""
    starts = np.concatenate(([0], counts.values.searchsorted(edges, side="right")))
    filled = starts < np.concatenate((starts[1:], [len(counts)]))
    return counts.mass.pooled(starts[filled]).gathered(filled.nonzero()[0], len(starts))


def psi(expected: Mass, actual: Mass) -> Psi:
    """sum((a - e) ln(a/e)) over matching bins. The delta-method interval is left out where a share is floored."""
    if not (expected.total.weight and actual.total.weight):
        return Psi(Estimate.undefined(Undefined.NOTHING_TO_COMPARE))
    e = expected.weight / expected.total.weight
    a = actual.weight / actual.total.weight
    is_floored = bool(((e > 0) != (a > 0)).any())
    e_floored = _floored(e)
    a_floored = _floored(a)
    ratio = a_floored / e_floored
    log_ratio = np.log(ratio)
    parts = (a_floored - e_floored) * log_ratio
    value = float(parts.sum())
    n = _size(expected, e)
    m = _size(actual, a)
    variance = _variance(e, 1 - ratio - log_ratio) / n + _variance(a, 1 - 1 / ratio + log_ratio) / m
    used = e + a > 0
    table = _Table(e[used] * n, a[used] * m, (expected.rows + actual.rows)[used], n, m)
    return Psi(
        Estimate(value) if is_floored else Estimate.normal(value, variance, floor=0.0),
        table.p,
        tuple(e.tolist()),
        tuple(a.tolist()),
        tuple(parts.tolist()),
        is_floored,
        min(expected.total.rows, actual.total.rows),
        max(0.0, table.mean_psi - (BINS + 1) * (1 / n + 1 / m)),
    )


class _Table:
    """The used bins' counts in the baseline and now, at the effective sizes n and m."""

    def __init__(self, before: Floats, now: Floats, rows: Floats, n: float, m: float) -> None:
        self.before = before
        self.now = now
        self.rows = rows
        self.n = n
        self.m = m
        self.both = before + now
        self.smaller_share = min(n, m) / (n + m)
        self.is_sparse = self.both * self.smaller_share < WELL_FILLED
        self.has_sparse = bool(self.is_sparse.any())

    @property
    def p(self) -> float:
        """The p-value against no change. Pooling can hide sparse bins that are new, so they get a test of their own."""
        if not self.has_sparse:
            return self._likelihood_ratio_p(self.before, self.now)
        groups = self._groups()
        pooled = self._likelihood_ratio_p(
            *(np.bincount(groups, side).astype(float) for side in (self.before, self.now))
        )
        return min(1.0, pooled / (1 - NEW_BINS_SHARE), self._new_bins_p() / NEW_BINS_SHARE)

    def _groups(self) -> Integers:
        """Each bin's group. Sparse bins are joined in order until well filled, whichever side their rows are on."""
        groups = np.arange(len(self.both))
        first = 0
        held = math.inf
        for index in self.is_sparse.nonzero()[0].tolist():
            if held * self.smaller_share >= WELL_FILLED:
                first = index
                held = 0.0
            groups[index] = first
            held += self.both[index]
        return np.unique(groups, return_inverse=True)[1]

    def _likelihood_ratio_p(self, before: Floats, now: Floats) -> float:
        """The G-test, with Williams's (1976) correction, in which no expected count is taken as less than 1."""
        freedom = len(before) - 1
        if not freedom:
            return 1.0
        size = self.n + self.m
        shares = (before + now) / size
        statistic = 2 * float((rel_entr(before, shares * self.n) + rel_entr(now, shares * self.m)).sum())
        inverses = float((1 / np.maximum(shares, 1 / min(self.n, self.m))).sum())
        correction = 1 + max(0.0, inverses - 1) * (size / self.n + size / self.m - 1) / (6 * size * freedom)
        return float(chdtrc(freedom, max(0.0, statistic) / correction))

    def _new_bins_p(self) -> float:
        """Chernoff's bound on the chance of so many rows in sparse bins that the baseline lacks.

        Under no change, a bin of t rows is new with chance (m / (n + m))^t.
        """
        rows = np.minimum(self.both, self.rows)[self.is_sparse]
        observed = rows[self.before[self.is_sparse] == 0].sum()
        if not observed:
            return 1.0
        sizes, bins = np.unique(rows, return_counts=True)
        log_row = math.log(self.m / (self.n + self.m))
        tilts = -log_row * TILTS
        log_moments = np.logaddexp(np.log(-np.expm1(sizes * log_row)), np.outer(log_row + tilts, sizes)) @ bins
        return math.exp(min(0.0, (log_moments - tilts * observed).min()))

    @property
    def mean_psi(self) -> float:
        """The PSI to expect under no change, floors included. A sparse bin's rows fall on either side binomially."""
        well_filled = (1 / self.n + 1 / self.m) * (len(self.both) - int(self.is_sparse.sum()) - 1)
        if not self.has_sparse:
            return well_filled
        sizes, bins = np.unique(np.maximum(1, self.both[self.is_sparse].round()), return_counts=True)
        few = np.arange(5 * WELL_FILLED)[:, None]
        rest = np.maximum(sizes - few, 0)
        chances = binom(sizes, few) * self.smaller_share**few * (1 - self.smaller_share) ** rest
        one = _floored(few / min(self.n, self.m))
        other = _floored(rest / max(self.n, self.m))
        return well_filled + float((chances * (one - other) * np.log(one / other)).sum(axis=0) @ bins)


def _floored(shares: Floats) -> Floats:
    return np.where(shares > 0, shares, FLOOR)


def _size(bins: Mass, shares: Floats) -> float:
    """The unweighted size at which the chi-square statistic has the same mean under no change."""
    whole = bins.total
    if not bins.is_weighted:
        return whole.rows
    filled = shares > 0
    if filled.sum() < 2:
        return whole.effective_rows
    variances = (bins.squares * (1 - shares) ** 2 + (whole.squares - bins.squares) * shares**2) / whole.weight**2
    return float((filled.sum() - 1) / (variances[filled] / shares[filled]).sum())


def _variance(shares: Floats, slopes: Floats) -> float:
    return float(shares @ slopes**2 - (shares @ slopes) ** 2)
