"""The champion on one set of rows: as a whole, by segment level and by rating grade."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import ndtr, ndtri

from reportgen.config.rating import GradeScale
from reportgen.metrics.bands import band_starts
from reportgen.metrics.estimate import effective_size
from reportgen.metrics.logistic import LogisticLine
from reportgen.metrics.probability import EPSILON, binomial_p, expected_weight, jeffreys_p
from reportgen.metrics.tally import Mass, Tally, Total
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.sources.counts import ModelCounts, Slice
from reportgen.tasks.performance import Performance


@dataclass(frozen=True)
class Grade:
    """A grade with some usable rows. With weights, its tests use the effective size."""

    name: str
    own: Performance
    last: str | None = None
    """Where several grades are taken together, the last of them."""

    @property
    def label(self) -> str:
        return f"{self.name} – {self.last}" if self.last else self.name

    def together_with(self, other: "Grade") -> "Grade":
        counts = Slice(self.own.counts.tally) + Slice(other.own.counts.tally)
        return Grade(self.name, replace(self.own, counts=counts), other.last or other.name)

    @property
    def event_total(self) -> Total:
        return self.own.rate_tally.events.total

    @property
    def non_event_total(self) -> Total:
        return self.own.rate_tally.non_events.total

    @property
    def n(self) -> float:
        return self.own.tally.total.weight

    @property
    def events(self) -> float:
        return self.event_total.weight

    @cached_property
    def pd(self) -> float | None:
        """The assigned PD, or else the mean probability; None for a score."""
        return (
            min(expected_weight(self.own.forecast.tally) / self.n, 1.0) if self.own.is_probability and self.n else None
        )

    @property
    def ratio(self) -> float | None:
        """The observed rate over the PD."""
        return None if self.pd is None else self.events / self.n / max(self.pd, EPSILON)

    @property
    def jeffreys_p(self) -> float | None:
        return None if self.pd is None else jeffreys_p(*self._counts, self.pd)

    def jeffreys_p_after(self, line: LogisticLine, whole: Performance) -> float:
        """Jeffreys's p against the PD that it has once the whole is recalibrated by this line.

        The grade's own events helped to fit the line, which shrinks its departure by the root of the others' share.
        """
        tally = self.own.forecast.tally
        expected = expected_weight(replace(tally, scores=line(tally.scores)))
        others = 1 - expected / whole.tally.events.total.weight
        if others < EPSILON**0.5:
            return 1.0
        return float(ndtr(ndtri(jeffreys_p(*self._counts, expected / self.n)) / others**0.5))

    def binomial_p(self, correlation: float = 0.0) -> float | None:
        return None if self.pd is None else binomial_p(*self._counts, self.pd, correlation)

    @property
    def _counts(self) -> tuple[float, float]:
        size = effective_size(self.event_total, self.non_event_total)
        return size, size * self.events / self.n


def best_first(*graded: Mapping[str, Slice]) -> list[str]:
    """The grades of one or more sets of rows, in the order of their mean score, furthest from the event first."""
    sums: dict[str, np.ndarray] = {}
    for name, counts in (item for grades in graded for item in grades.items() if item[0] != NO_LEVEL):
        spread = counts.population
        sign = 1 if counts.tally.higher_is_event else -1
        sums[name] = sums.get(name, 0) + np.array([sign * spread.values @ spread.mass.weight, spread.mass.total.weight])
    return sorted(sums, key=lambda name: sums[name][0] / sums[name][1] if sums[name][1] else np.inf)


def tally_by_grade(grades: list[Grade], scores: list[float], for_ranking: bool = False) -> Tally:
    """A tally with one cell for each grade, in the order given, and the design effect of ranking or else of rates."""
    tallies = [each.own.tally if for_ranking else each.own.rate_tally for each in grades]
    events = Mass.of_totals([each.events.total for each in tallies])
    return Tally(np.array(scores, float), events, Mass.of_totals([each.non_events.total for each in tallies]))


@dataclass(frozen=True, eq=False)
class Cohort:
    """The champion on one set of rows, as a whole and in its parts."""

    whole: Performance
    counts: ModelCounts
    periods: tuple[str, ...] = ()
    """Those that it is made of; none for a whole dataset."""
    scale: GradeScale = field(default_factory=GradeScale)

    @contextmanager
    def keeping_nothing_new(self) -> Iterator[None]:
        """Afterwards, free the levels and grades first made here, and what the tallies keep.

        A report may have hundreds of periods.
        """
        known = set(vars(self))
        yield
        for name in vars(self).keys() - known:
            del vars(self)[name]
        self.counts.release()

    def part(self, counts: Slice) -> Performance:
        """A part of the rows, which takes the design effect of the whole."""
        effect = replace(self.whole.design_effect, subjects=None)
        return replace(self.whole, counts=counts, rate_is_stated=False, design_effect=effect)

    @cached_property
    def segments(self) -> dict[str, dict[str, Performance]]:
        return {
            column: {level: self.part(each) for level, each in levels.items()}
            for column, levels in self.counts.segments.items()
        }

    @cached_property
    def grades(self) -> list[Grade]:
        """Those with usable rows, best first."""
        found = self.counts.grades
        order = (name for name in self.scale.order or best_first(found) if name in found and len(found[name].tally))
        return [Grade(name, self._at_pd(self.part(found[name]), self.scale.pds.get(name))) for name in order]

    @staticmethod
    def _at_pd(own: Performance, pd: float | None) -> Performance:
        if pd is None:
            return own
        tally = own.counts.tally
        counts = Slice(
            Tally(np.array([pd]), Mass.of_totals([tally.events.total]), Mass.of_totals([tally.non_events.total]))
        )
        return replace(own, counts=counts, is_probability=True, odds_factor=1.0, cutoff=None)

    @cached_property
    def rated(self) -> Performance:
        """The graded rows, each with its grade's assigned PD as its probability. Without such PDs, the whole."""
        if not self.scale.pds:
            return self.whole
        tallies = [grade.own.counts.tally for grade in self.grades]
        counts = Slice(Tally.pool(tallies) if tallies else self.whole.counts.tally[:0])
        return replace(self.whole, counts=counts, is_probability=True, odds_factor=1.0, cutoff=None)

    @cached_property
    def deciles(self) -> list[Grade]:
        """The bands of the decile table as grades, named by their number, best first."""
        tally = self.whole.counts.tally
        edges = [*band_starts(tally, 10), len(tally)] if len(tally) else []
        bands = (Slice(tally[start:end]) for start, end in pairwise(edges))
        return [Grade(str(number), self.part(band)) for number, band in enumerate(bands, 1)][::-1]
