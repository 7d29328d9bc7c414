"""Whether the scores can be read as probabilities, and what a recalibration would mend."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from reportgen.checks.check import Check, Status
from reportgen.checks.judging import too_little
from reportgen.checks.performance import is_calibrated
from reportgen.checks.segments import LevelTest, Segmentation
from reportgen.config.fields import Settings
from reportgen.metrics import logistic, probability, recalibration
from reportgen.metrics.bands import Band, band_starts
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.tally import LARGE, Floats, Tally
from reportgen.sections.base import Entry, Section, under
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

COMPARED = ("auc", "log_loss", "brier", "oe_ratio", "calibration_slope")


class CalibrationOptions(Settings):
    bands: int = Field(10, ge=2, le=50)
    """The bands of the reliability plot, its table and the Hosmer-Lemeshow test."""


@dataclass(frozen=True)
class Reliability:
    """A band's observed rate against its mean probability."""

    band: Band

    @property
    def expected(self) -> float:
        return self.band.n * self.band.mean_score

    @property
    def ratio(self) -> Estimate | None:
        mean = self.band.mean_score
        return self.band.event_rate.rescaled(1 / mean) if mean > probability.EPSILON else None

    @property
    def side(self) -> Literal["low", "high"] | None:
        """Where the prediction lies, if it is outside the observed rate's interval."""
        if self.band.event_rate.above(self.band.mean_score):
            return "low"
        return "high" if self.band.event_rate.below(self.band.mean_score) else None


@dataclass(frozen=True)
class Recalibrated:
    method: str
    fitted_on: str | None
    """A dataset's name, or None for cross-fitting."""
    after: Performance


class Calibration(Section[CalibrationOptions]):
    name = "calibration"
    prominence = 2
    Options = CalibrationOptions
    checks = ("calibration_level", "calibration_slope")

    @property
    def reliability(self) -> list[Reliability]:
        return [Reliability(band) for band in self.study.focus.forecast.bands(self.options.bands)]

    def bands_off(self, side: str) -> int:
        return sum(row.side == side for row in self.reliability)

    @property
    def bands_case(self) -> Literal["both", "low", "high", "within"]:
        """On which sides of their observed intervals some bands' predictions lie."""
        if self.bands_off("low"):
            return "both" if self.bands_off("high") else "low"
        return "high" if self.bands_off("high") else "within"

    @property
    def axis_top(self) -> float:
        return min(max(max(row.band.event_rate.high or 0, row.band.mean_score) for row in self.reliability) * 1.06, 1)

    def counts_up_to(self, top: float) -> tuple[Floats, Floats]:
        """The centres and weights of equal bins from 0 to `top`, for the strip under the plot."""
        tally = self.study.focus.forecast.tally.coarsened(LARGE)
        weights, edges = np.histogram(tally.scores, 30, (0, top), weights=tally.everyone.weight)
        return (edges[:-1] + edges[1:]) / 2, weights

    @property
    def widest_gap(self) -> Band:
        return max((row.band for row in self.reliability), key=lambda band: abs(band.events / band.n - band.mean_score))

    @cached_property
    def hosmer_lemeshow(self) -> dict[Performance, probability.Test]:
        return {
            performance: probability.Test.undefined(performance.lacking_probabilities)
            if performance.lacking_probabilities
            else probability.hosmer_lemeshow(
                performance.forecast.tally.pooled(band_starts(performance.forecast.tally, self.options.bands))
            )
            for performance in self.study.everything
        }

    @property
    def clipped_rows(self) -> int:
        return round(probability.clipped_rows(self.study.focus.forecast.tally))

    @property
    def rows_without_logit(self) -> int:
        return self.study.focus.rows - round(logistic.interior(self.study.focus.forecast.tally).total.rows)

    @cached_property
    def recalibrations(self) -> list[Recalibrated]:
        focus = self.study.focus
        baseline = self.study.baseline
        if focus.lacking_probabilities or too_little(focus, self.study.config.policy):
            return []
        tallies: list[tuple[str, str | None, Tally | None]] = []
        for name, method in recalibration.METHODS.items():
            if baseline and not too_little(baseline, self.study.config.policy):
                fitted = recalibration.fitted_elsewhere(method, baseline.forecast.tally, focus.forecast.tally)
                tallies.append((name, baseline.dataset, fitted))
            tallies.append((name, None, recalibration.cross_fitted(method, focus.forecast.tally)))
        return [
            Recalibrated(name, source, Performance(focus.dataset, focus.model, Slice(tally), True))
            for name, source, tally in sorted(tallies, key=lambda entry: entry[1] is None)
            if tally is not None
        ]

    @property
    def best(self) -> Recalibrated | None:
        """The recalibration with the lowest log loss."""
        return min(self.recalibrations, key=lambda each: each.after.log_loss.value or 0.0, default=None)

    @property
    def saving(self) -> float:
        """The share of log loss that the best recalibration removes."""
        before = self.study.focus.log_loss.value
        after = self.best and self.best.after.log_loss.value
        return 1 - after / before if before and after else 0.0

    @property
    def has_saving(self) -> bool:
        return self.saving >= 0.001

    @property
    def remedy(self) -> Literal["mends", "fails"] | None:
        """What the best recalibration does for scores that can only rank. Mending the whole mends no located fault."""
        if self.answer != "only_to_rank" or not self.is_whole_off or self.verdict.diagnosis.causes:
            return None
        if not self.best or self.best.after.calibration_slope.value is None:
            return None
        return "mends" if self.best_passes else "fails"

    @property
    def best_passes(self) -> bool:
        return bool(self.best and self._passes(self.best))

    @property
    def baseline_fit_fails(self) -> bool:
        passed = [self._passes(each) for each in self.recalibrations if each.fitted_on]
        return bool(passed) and not any(passed)

    def _passes(self, candidate: Recalibrated) -> bool:
        """Whether it brings level and slope within their limits."""
        return is_calibrated(candidate.after, self.study.config.policy)

    @property
    def answer(self) -> Literal["yes", "roughly", "unsure", "only_to_rank", "neither", "unknown"]:
        """Whether the scores can be used as probabilities."""
        backtest = self.backtest
        if self.is_whole_off or (backtest and backtest.status.is_breach):
            return "only_to_rank" if self.ranking_case == "real" else "neither"
        if not self.is_level_judged:
            return "unknown"
        if self._is_in_doubt or any(status != Status.GREEN for status in self._statuses):
            return "unsure"
        misfit = self.hosmer_lemeshow[self.study.focus].p.value
        is_rough = misfit is not None and misfit < self.study.config.significance
        return "roughly" if is_rough or self.levels_off else "yes"

    @property
    def answer_case(self) -> str:
        """The answer's sentence, which claims no more for the ranking, and no less of a segment, than their checks."""
        if self.answer in ("unsure", "unknown") and self.levels_off:
            return "not_everywhere"
        ranking = self.verdict.checks[0]
        is_unpraised = self.ranking_case == "too_few" or (self.ranking_case == "real" and ranking.is_finding)
        return "not_as_probabilities" if self.answer in ("only_to_rank", "neither") and is_unpraised else self.answer

    @property
    def _statuses(self) -> list[Status]:
        return [check.status for name in self.checks if (check := self.verdict.find(name))]

    @property
    def is_whole_off(self) -> bool:
        """Whether the level or the slope is in breach."""
        return any(status.is_breach for status in self._statuses)

    @property
    def backtest(self) -> Check | None:
        """The back-test of the grades or deciles, if it has something of its own to report."""
        check = self.verdict.find("grade_backtest")
        return check if check and check.is_finding and check.status != Status.NOT_ASSESSED else None

    @property
    def _is_in_doubt(self) -> bool:
        """Whether a grade, a decile or a segment level shows a sign that its probabilities are off."""
        found = self._evidence("segments", Segmentation)
        suspect = found and found.suspect
        return bool(self.backtest or (suspect and suspect.concern == "oe_ratio"))

    def shows(self, check: str) -> bool:
        return check in self.checks or (check == "grade_backtest" and not self.study.config.has_grades)

    @property
    def levels_off(self) -> list[LevelTest]:
        """The segment levels whose probabilities are in breach, which the whole can hide."""
        found = self._evidence("segments", Segmentation)
        return [test for test in found.breaches if "oe_ratio" in test.faults] if found else []

    @property
    def exceptions(self) -> list[LevelTest]:
        """The levels to which a favourable answer does not extend."""
        return self.levels_off if self.answer in ("yes", "roughly") else []

    def results(self) -> Iterator[Entry]:
        for performance in self.study.everything:
            if performance.is_probability:
                yield under(performance, "calibration", "spiegelhalter"), performance.spiegelhalter
                yield under(performance, "calibration", "hosmer_lemeshow"), self.hosmer_lemeshow[performance]
                yield under(performance, "calibration", "log_loss_parts"), performance.log_loss_parts
        if not self.study.focus.lacking_probabilities:
            for key, value in self._details().items():
                yield under(self.study.focus, "calibration", key), value

    def _details(self) -> dict[str, object]:
        bands = self.study.focus.forecast.bands(self.options.bands)
        return {
            "answer": self.answer,
            "clipped_rows": self.clipped_rows,
            "rows_without_logit": self.rows_without_logit,
            "bands": [
                {"band": b.band, "n": b.n, "events": b.events, "predicted": b.mean_score, "observed": b.event_rate}
                for b in bands
            ],
            "recalibrations": [
                {"method": each.method, "fitted_on": each.fitted_on, "metrics": each.after.metrics(COMPARED)}
                for each in self.recalibrations
            ],
        }
