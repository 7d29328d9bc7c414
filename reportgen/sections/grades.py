"""The back-test of the rating grades, their order and concentration, and moves between them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.analysis.cohort import Grade, tally_by_grade
from reportgen.analysis.migration import GradeMatrix, moves_between
from reportgen.analysis.rating import prudent_grades
from reportgen.checks.check import Status
from reportgen.checks.grades import Backtest
from reportgen.checks.rating import grade_fails_at, level_fails_at
from reportgen.config.fields import Settings, Share
from reportgen.metrics.bands import real_breaks
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.probability import Concentration, Test, bandwidths, concentration, hosmer_lemeshow
from reportgen.sections.base import Entry, Section, under
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.sources.counts import Migration


class GradesOptions(Settings):
    asset_correlation: Share | None = None
    """Adds the one-factor model's binomial test at this correlation, by default the policy's. It sets no status."""


@dataclass(frozen=True)
class GradeMoves(GradeMatrix):
    """The moves of the ids that have a grade at both dates."""

    followed: int
    stayed: float
    worsened: float
    improved: float
    upper_bandwidth: float | None
    lower_bandwidth: float | None


class Grades(Section[GradesOptions]):
    name = "grades"
    Options = GradesOptions
    checks = ("grade_backtest",)

    @property
    def belongs(self) -> bool:
        return self.study.config.has_grades and self.is_news

    def shows(self, check: str) -> bool:
        is_level = check == "calibration_level" and self.study.config.report == "rating"
        return (is_level or check in self.checks) and self.study.config.has_grades

    @property
    def asset_correlation(self) -> float | None:
        given = self.options.asset_correlation
        return self.study.config.policy.asset_correlation if given is None else given

    @property
    def is_tested(self) -> bool:
        check = self.verdict.find("grade_backtest")
        return check is not None and check.status != Status.NOT_ASSESSED

    @property
    def grades(self) -> list[Grade]:
        return self.study.cohort.grades

    @property
    def overall(self) -> Grade:
        """All rows. The ungraded ones are included, unless PDs are assigned by grade."""
        return Grade("", self.study.cohort.rated)

    @cached_property
    def fails_at(self) -> list[int | None]:
        """For each grade, the events at which its test would have failed."""
        backtest = self._evidence("grade_backtest", Backtest)
        return [grade_fails_at(self.study.now, backtest, grade) if backtest else None for grade in self.grades]

    @cached_property
    def level_fails_at(self) -> int | None:
        return level_fails_at(self.study.now)

    @property
    def empty_grades(self) -> list[str]:
        """Those of the master scale with no usable row."""
        present = {grade.name for grade in self.grades}
        return [name for name in self.study.config.scale.order if name not in present]

    @property
    def ungraded(self) -> int:
        missing = self.study.cohort.counts.grades.get(NO_LEVEL)
        return round(missing.tally.total.rows) if missing else 0

    @cached_property
    def fit(self) -> Test | None:
        pds = [grade.pd for grade in self.grades if grade.pd is not None]
        return hosmer_lemeshow(tally_by_grade(self.grades, pds)) if pds else None

    @property
    def fit_case(self) -> Literal["fit", "misfit"] | None:
        """What the test over all grades shows. Beside a sharper test's breach, finding nothing says nothing."""
        if not self.is_tested or not self.fit or self.fit.p.value is None:
            return None
        if self.fit.p.value < self.study.config.significance:
            return "misfit"
        return None if self.is_in_breach("grade_backtest", "calibration_level", "calibration_slope") else "fit"

    @cached_property
    def concentration(self) -> Concentration | None:
        """A master scale's empty grades count among the grades."""
        empty = len(self.study.config.master_scale or self.grades) - len(self.grades)
        sizes = [grade.n for grade in self.grades] + [0.0] * empty
        return concentration(sizes) if self.grades and len(sizes) > 1 else None

    @property
    def shares(self) -> list[float]:
        return [grade.n / self.overall.n for grade in self.grades]

    @property
    def largest(self) -> tuple[Grade, float]:
        """The largest grade, and its share."""
        return max(zip(self.grades, self.shares, strict=True), key=lambda pair: pair[1])

    @property
    def above_pd(self) -> int:
        """How many tested grades have an observed interval wholly above their PD."""
        tested = self.grades if self.is_tested else []
        return sum(grade.pd is not None and grade.own.event_rate.above(grade.pd) for grade in tested)

    @property
    def _breaches(self) -> list[Status | None]:
        """Each grade's status, where that is amber or red."""
        backtest = self._evidence("grade_backtest", Backtest)
        found = {test.grade.name: test.status for test in backtest.tests if test.status.is_breach} if backtest else {}
        return [found.get(grade.name) for grade in self.grades]

    @property
    def in_breach(self) -> int:
        return sum(status is not None for status in self._breaches)

    @property
    def rates_by_status(self) -> dict[str | None, list[Estimate | None]]:
        """The chart's series: the amber grades, the red ones, and under None the others."""
        pairs = list(zip(self.grades, self._breaches, strict=True))
        return {
            wanted and wanted.value: [grade.own.event_rate if status == wanted else None for grade, status in pairs]
            for wanted in (None, Status.AMBER, Status.RED)
            if wanted in self._breaches
        }

    @property
    def chart_case(self) -> Literal["untested", "breach", "pooled", "follows_whole", "above", "within"]:
        """What the chart's headline says, which is never at odds with the back-test."""
        check = self.verdict.find("grade_backtest")
        if not (check and self.is_tested):
            return "untested"
        if self.is_in_breach():
            return "breach" if self.in_breach and check.periods == self.study.cohort.periods else "pooled"
        if check.code == "follows_whole":
            return "follows_whole"
        return "above" if self.above_pd else "within"

    @cached_property
    def reversals(self) -> list[tuple[Grade, Grade]]:
        """A better grade and a worse one, where the better has the higher rate by more than chance explains."""
        return [(pair.later, pair.earlier) for pair in real_breaks(self.grades[::-1])]

    @property
    def is_monotone(self) -> bool:
        rates = [grade.events / grade.n for grade in self.grades]
        return rates == sorted(rates)

    @property
    def migration(self) -> Migration | None:
        """None in a rating report, which has a section for it."""
        return None if self.study.config.report == "rating" else self.study.aggregates.migration

    @cached_property
    def moves(self) -> GradeMoves | None:
        if not (found := self.migration):
            return None
        names, matrix = moves_between(self.study, (found.from_dataset, found.to_dataset), found.moves)
        followed = int(matrix.sum())
        parts = (matrix.diagonal(), np.triu(matrix, 1), np.tril(matrix, -1))
        stayed, worsened, improved = (float(part.sum() / followed) for part in parts)
        return GradeMoves(names, matrix.tolist(), followed, stayed, worsened, improved, *bandwidths(matrix))

    def results(self) -> Iterator[Entry]:
        focus = self.study.focus
        rows = zip(self.grades, self._rating_columns(), strict=True)
        yield under(focus, "grades"), [self._row(grade) | more for grade, more in rows]
        if self.grades and self.study.config.report == "rating":
            yield under(focus, "grade_tests", "level_fails_at"), self.level_fails_at
        if self.grades:
            yield under(focus, "grade_tests", "overall"), self._row(self.overall)
            yield under(focus, "grade_tests", "hosmer_lemeshow"), self.fit
            yield under(focus, "grade_tests", "concentration"), self.concentration
            yield under(focus, "grade_tests", "reversals"), [[grade.name for grade in pair] for pair in self.reversals]
        if self.migration and self.moves:
            ends = {key: value for key, value in vars(self.migration).items() if key != "moves"}
            yield under(focus, "migration"), ends | vars(self.moves)

    def _rating_columns(self) -> Iterator[dict[str, object]]:
        """For each grade, what a rating report adds to its row, and assigned PDs or exposure do in any other."""
        config = self.study.config
        for index, each in enumerate(prudent_grades(self.grades)):
            exposure = self.study.rating.exposure.get(each.grade.name)
            row: dict[str, object] = {}
            if config.report == "rating" or config.scale.pds or config.exposure:
                row["assigned_pd"] = config.scale.pds.get(each.grade.name)
                row["exposure"] = exposure.total if exposure else None
                row["most_prudent_pd"] = each.bound()
            if config.report == "rating":
                row["fails_at"] = self.fails_at[index]
            yield row

    def _row(self, grade: Grade) -> dict[str, object]:
        rate = grade.own.event_rate
        correlation = self.asset_correlation
        row = {"grade": grade.name, "n": grade.n, "events": grade.events, "pd": grade.pd}
        row |= {"event_rate": rate.value, "event_rate_low": rate.low, "event_rate_high": rate.high}
        row |= {"jeffreys_p": grade.jeffreys_p, "binomial_p": grade.binomial_p()}
        return dict(row) | ({"correlated_binomial_p": grade.binomial_p(correlation)} if correlation else {})
