"""The design effect: how much rows that share a subject multiply a variance (Kish 1965; Liang and Zeger 1986).

A figure's error is the sum of its rows' influences u. With u added into buckets that never part a subject's rows,
d = max(1, sum of squared bucket totals / sum of u²). Each u is a weighted sum of a row's terms, so only sums of the
terms are kept. They add across periods, and u is centred afresh on whichever periods are pooled.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from reportgen.metrics import logistic, ranking
from reportgen.metrics.estimate import INDEPENDENT, DesignEffect
from reportgen.metrics.tally import LARGE, Flags, Floats, Integers, Mass, Tally, with_odds_times

BUCKETS = 4096
TERMS = 6
EVENT, NON_EVENT, EVENT_PLACEMENT, NON_EVENT_PLACEMENT, PROBABILITY, SLOPE = range(TERMS)
NO_SPREAD = 1e-10  # a sum of u² below this share of its parts is rounding error
MIN_ROWS_PER_SCORE = 1.5
MIN_MIXED = 60  # scores expected to have both outcomes; half of it is then about four standard errors short
NEIGHBOURS = 20


@dataclass(frozen=True, eq=False)
class Influence:
    """Gives the terms of the rows that a tally was counted from."""

    tally: Tally
    is_probability: bool
    odds_factor: float = 1.0

    def terms(self, scores: Floats, is_event: Flags) -> Floats:
        """A line for each term. Without probabilities, the calibration terms are those of the event rate."""
        terms = ranking_terms(self.placements(scores, is_event), is_event)
        if self.is_probability:
            terms[PROBABILITY] = self._forecast(scores)
            terms[SLOPE] = self._slope_terms(terms[PROBABILITY], is_event)
        return terms

    def placements(self, scores: Floats, is_event: Flags) -> Floats:
        """Each row's placement, less AUC."""
        if not self.tally.has_both_classes:
            return np.zeros(len(scores))
        rising, of_events, of_others = self._placements
        order = np.argsort(keys := -scores if self.tally.higher_is_event else scores)
        cells = np.empty_like(order)
        cells[order] = np.searchsorted(rising[:-1], keys[order])  # a search in order stays in the processor's cache
        return np.where(is_event, of_events[cells], of_others[cells])

    @cached_property
    def _placements(self) -> tuple[Floats, Floats, Floats]:
        tally = self.tally.corners
        of_events = ranking.event_placements(tally)
        area = tally.events.weight @ of_events / tally.events.total.weight
        rising = -tally.scores if tally.higher_is_event else tally.scores
        return rising, of_events - area, ranking.non_event_placements(tally) - area

    def _forecast(self, scores: Floats) -> Floats:
        return scores if self.odds_factor == 1 else with_odds_times(scores, self.odds_factor)

    @cached_property
    def _line(self) -> tuple[float, float, float] | None:
        """The calibration line's intercept and slope, and the log-odds at which their errors are unrelated."""
        tally = logistic.interior(replace(self.tally, scores=self._forecast(self.tally.scores))).coarsened(LARGE)
        line = logistic.calibration_line(tally)
        if line.intercept.value is None or line.slope.value is None:
            return None
        fitted = line(tally.scores)
        centre = np.average(logit(tally.scores), weights=tally.everyone.weight * fitted * (1 - fitted))
        return line.intercept.value, line.slope.value, float(centre)

    def _slope_terms(self, p: Floats, is_event: Flags) -> Floats:
        if self._line is None:
            return np.zeros(len(p))
        intercept, slope, centre = self._line
        is_inside = (p > 0) & (p < 1)
        x = logit(np.where(is_inside, p, 0.5))
        return np.asarray((is_event - expit(intercept + slope * x)) * (x - centre) * is_inside)


def ranking_terms(placements: Floats, is_event: Flags) -> Floats:
    """The terms of rows that have placements and no probabilities."""
    terms = np.zeros((TERMS, len(placements)))
    terms[EVENT] = is_event
    terms[NON_EVENT] = ~is_event
    terms[EVENT_PLACEMENT] = placements * is_event
    terms[NON_EVENT_PLACEMENT] = placements * ~is_event
    terms[PROBABILITY] = 1.0
    return terms


def terms_of(actual: Floats, expected: Floats, ranking: Floats, slope: Floats) -> Floats:
    """The terms of any outcome: its value and its prediction, each about 1 in size, and two figures' influences."""
    terms = np.zeros((TERMS, len(actual)))
    terms[EVENT] = actual
    terms[NON_EVENT] = 1.0
    terms[NON_EVENT_PLACEMENT] = ranking
    terms[PROBABILITY] = expected
    terms[SLOPE] = slope
    return terms


def placements_in(terms: Floats) -> Floats:
    return np.asarray(terms[EVENT_PLACEMENT] + terms[NON_EVENT_PLACEMENT])


@dataclass(eq=False)
class InfluenceSums:
    """The sums of some rows' terms. A row with no subject is in no bucket, and stands alone."""

    buckets: Floats = field(default_factory=lambda: np.zeros((TERMS, BUCKETS + 1)))
    """Weighted sums. The last column is for the rows that stand alone."""
    products: Floats = field(default_factory=lambda: np.zeros((2, TERMS, TERMS)))
    """Of each two terms, times the squared weight: over all rows, and over those that stand alone."""
    rows: float = 0.0
    rows_alone: float = 0.0

    def add_totals(self, terms: Floats, buckets: Integers, mass: Mass) -> None:
        """Take more rows for the buckets. One that stands alone has `BUCKETS` as its bucket."""
        for sums, term in zip(self.buckets, terms, strict=True):
            sums += np.bincount(buckets, term * mass.weight, BUCKETS + 1)

    def add_products(self, terms: Floats, buckets: Integers, mass: Mass) -> None:
        """Take more rows for all else. Of their buckets, it matters only which stand alone."""
        is_alone = buckets == BUCKETS
        squared = terms * mass.squares
        self.products[0] += squared @ terms.T
        self.products[1] += squared[:, is_alone] @ terms[:, is_alone].T
        self.rows += mass.total.rows
        self.rows_alone += float(mass.rows[is_alone].sum())

    @classmethod
    def pool(cls, parts: Sequence["InfluenceSums"]) -> "InfluenceSums":
        pooled = cls(rows=sum(part.rows for part in parts), rows_alone=sum(part.rows_alone for part in parts))
        for part in parts:
            pooled.buckets += part.buckets
            pooled.products += part.products
        return pooled

    def design_effect(self, subjects: int) -> DesignEffect:
        """The design effect of these rows, which belong to so many subjects.

        With a single class nothing shows how alike a subject's rows are, and they are taken to be copies. Any other
        figure without spread takes the calibration's.
        """
        totals = self.buckets.sum(axis=1)
        events = totals[EVENT]
        others = totals[NON_EVENT]
        copies = self.rows / subjects
        if not (events and others):
            return DesignEffect(copies, copies, copies, subjects)
        ratio = events / totals[PROBABILITY] if totals[PROBABILITY] > NO_SPREAD * events else 0.0
        calibration = self.ratio({EVENT: 1.0, PROBABILITY: -ratio}) or copies
        placement = {
            EVENT_PLACEMENT: 1 / events,
            EVENT: -totals[EVENT_PLACEMENT] / events / events,
            NON_EVENT_PLACEMENT: 1 / others,
            NON_EVENT: -totals[NON_EVENT_PLACEMENT] / others / others,
        }
        mean = totals[SLOPE] / (events + others)
        slope = self.ratio({SLOPE: 1.0, EVENT: -mean, NON_EVENT: -mean})
        return DesignEffect(self.ratio(placement) or calibration, calibration, slope or calibration, subjects)

    def ratio(self, factors: dict[int, float]) -> float | None:
        """d for the influence that is this weighted sum of the terms; None where every row's is zero."""
        by = np.array([factors.get(term, 0.0) for term in range(TERMS)])
        squares, alone = by @ self.products @ by
        if squares <= NO_SPREAD * (by**2 @ self.products[0].diagonal()):
            return None
        totals = by @ self.buckets[:, :BUCKETS]
        return max(float((totals @ totals + alone) / squares), 1.0)


@dataclass(frozen=True, eq=False)
class Dependence:
    """One model's sums and subjects by period, from which the design effect of any pool of periods follows."""

    sums: dict[str | None, InfluenceSums]
    """In order, after those under None, which have no period."""
    subjects: Integers
    """For each period, its subjects by the latest earlier period that they were in. The diagonal has the new ones."""

    @cached_property
    def _positions(self) -> dict[str | None, int]:
        return {period: position for position, period in enumerate(self.sums)}

    @cached_property
    def whole(self) -> DesignEffect:
        return self.of(list(self.sums))

    def of(self, periods: Sequence[str | None]) -> DesignEffect:
        """The design effect of these periods, pooled. A subject seen in a period that they skip may count twice."""
        found = self.pooled(periods)
        return found[0].design_effect(found[1]) if found else INDEPENDENT

    def pooled(self, periods: Sequence[str | None]) -> tuple[InfluenceSums, int] | None:
        """The sums of these periods, and their subjects. None where each row is a subject of its own."""
        periods = [period for period in periods if period in self.sums]
        if not periods:
            return None
        at = [self._positions[period] for period in periods]
        returning = np.tril(self.subjects[np.ix_(at, at)], -1).sum()
        parts = [self.sums[period] for period in periods]
        subjects = round(self.subjects[at].sum() - returning + sum(part.rows_alone for part in parts))
        skips = max(at) - min(at) >= len(at)
        if subjects == round(sum(part.rows for part in parts)) and not skips:
            return None
        return InfluenceSums.pool(parts), subjects


def ties_share_outcomes(tally: Tally) -> bool:
    """Whether scores with both outcomes are under half as many as independent rows would give, as with copies.

    Each score's event rate is taken from the scores next to it, so a model that ranks well does not count.
    """
    if tally.total.rows < MIN_ROWS_PER_SCORE * len(tally) or len(tally) < MIN_MIXED:
        return False
    rows, events = tally.everyone.rows, tally.events.rows
    starts = np.arange(0, len(tally), NEIGHBOURS)
    rates = (np.add.reduceat(events, starts) / np.add.reduceat(rows, starts)).repeat(NEIGHBOURS)[: len(tally)]
    expected = (1 - rates**rows - (1 - rates) ** rows).sum()
    return bool(expected >= MIN_MIXED and ((events > 0) & (events < rows)).sum() < expected / 2)
