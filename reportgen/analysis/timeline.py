"""The assessed dataset period by period: the rows that checks look at, and the record kept of each period."""

import hashlib
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from operator import add
from typing import Any

from reportgen.analysis.baseline import Baseline, Drift, feature_drift, score_drift
from reportgen.analysis.cohort import Cohort
from reportgen.analysis.experiment import Experiment, judged_experiment, since_share_changed
from reportgen.analysis.versions import Versions
from reportgen.config.baselines import OtherBaseline
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.metrics.distribution import Distribution
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.periods import Period
from reportgen.metrics.psi import Psi
from reportgen.metrics.ranking import Fall, gini_fall
from reportgen.metrics.recalibration import expected_performance
from reportgen.sources.counting.maturity import AWAITING, is_due
from reportgen.sources.counts import DatasetCounts, ModelCounts, Slice
from reportgen.tasks.performance import Performance, Precedent

WINDOWS = (3, 12)  # periods that are pooled where the latest alone shows too little
WINDOW_CELLS = 4000  # the most scores that a period brings to such a window
MOST_PERIOD_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Assessment:
    """What the checks look at: one set of rows for performance, and one, perhaps later, for drift."""

    config: Config
    timeline: "Timeline"
    reference: Baseline | None
    records: Callable[[], Mapping[str, "PeriodRecord"]]
    """Gives every period's record. It is a function because the records are made from assessments."""
    cohort: Cohort
    """The rows whose performance is judged."""
    current: Cohort
    """The rows whose scores, features and quality are judged."""
    features: Mapping[str, Sequence[Distribution]]
    outside_baseline: Cohort | None = None
    """Where these rows include the baseline's own, the rest of them."""
    is_own_baseline: bool = False
    """Whether these rows are all of a later version's baseline, so that no drift could show."""

    @property
    def dataset(self) -> DatasetCounts:
        return self.timeline.counted

    @property
    def is_monitored(self) -> bool:
        return self.config.report == "monitoring" and bool(self.cohort.periods)

    @property
    def precedents(self) -> list[Precedent]:
        return [self.reference.precedent] if self.reference else []

    def windows(self) -> Iterator[Cohort]:
        """The rows that are judged and then, in monitoring, the last 3 and 12 periods, where those hold more."""
        cohort = self.cohort
        yield cohort
        for size in WINDOWS if self.is_monitored and not self.focus.is_waiting else ():
            periods = self.timeline.last(size, cohort.periods[-1], beside_baseline=True)
            if len(periods) > len(cohort.periods):
                cohort = self.timeline.condensed(periods)
                yield cohort

    @cached_property
    def tested_windows(self) -> list[Cohort]:
        """The windows in which a breach is looked for: the first, and the last three periods."""
        if not self.is_monitored or self.focus.is_waiting or self.timeline.window_size >= WINDOWS[0]:
            return [self.cohort]
        periods = self.timeline.last(WINDOWS[0], self.cohort.periods[-1], beside_baseline=True)
        return (
            [self.cohort, self.timeline.condensed(periods)]
            if len(periods) > len(self.cohort.periods)
            else [self.cohort]
        )

    @property
    def experiment(self) -> Experiment:
        """With `treatment`, the rows on which the action's effect is judged."""
        return self.timeline.experiment(self.cohort.periods[-1] if self.is_monitored else None)

    @property
    def experiment_cohort(self) -> Cohort:
        """The rows judged, under the periods of the experiment, by which its checks are dated."""
        periods = self.experiment.periods
        return replace(self.cohort, periods=periods) if periods else self.cohort

    @property
    def period_column(self) -> str:
        return (self.config.period and self.config.period.column) or "period"

    @cached_property
    def period_levels(self) -> dict[str, Performance]:
        """Where periods are pooled without being monitored, each one's figures. Too many are joined into spans."""
        periods = [each for each in self.cohort.periods or self.timeline.mature if self.timeline.has_outcomes(each)]
        if self.config.report == "monitoring" or len(periods) < 2 or self.period_column in self.config.segments:
            return {}
        if self.config.report == "rating":  # whose multi-year test allows for years that differ
            return {}
        step = 1 if len(periods) <= MOST_PERIOD_LEVELS else math.ceil(len(periods) / WINDOWS[-1])
        spans = (periods[start : start + step] for start in range(0, len(periods), step))
        return {
            " – ".join(dict.fromkeys((span[0], span[-1]))): replace(self.timeline.pooled(span).whole, period=None)
            for span in spans
        }

    @property
    def compared(self) -> Cohort:
        """The rows whose ranking is set against the baseline's."""
        return self.outside_baseline or self.cohort

    @property
    def focus(self) -> Performance:
        return self.cohort.whole

    def judged_level(self, cohort: Cohort) -> Performance:
        """The probabilities whose level is judged: in a rating report, the assigned PDs if there are any."""
        return cohort.rated if self.config.report == "rating" else cohort.whole

    @cached_property
    def fall(self) -> Fall | None:
        return gini_fall(self.reference.auc, self.compared.whole.auc) if self.reference else None

    @cached_property
    def drift(self) -> Psi | None:
        """The PSI of the champion's scores."""
        if self.reference is None:
            return None
        now = (self.outside_baseline or self.current).whole
        return score_drift(self.reference, now.drifting, now.design_effect.calibration)

    @cached_property
    def feature_drifts(self) -> list[Drift]:
        """Each feature's drift, worst first."""
        if self.reference is None:
            return []
        effect = (self.outside_baseline or self.current).whole.design_effect.calibration
        found = (feature_drift(column, self.reference, parts, effect) for column, parts in self.features.items())
        return sorted(found, key=lambda each: -(each.psi.estimate.value or 0.0))


@dataclass(frozen=True, eq=False)
class Timeline:
    """The champion's counts by period, and which periods are mature."""

    config: Config
    counted: DatasetCounts
    measure: Callable[[Slice], Performance]
    versions: Versions

    @property
    def _counts(self) -> dict[str, ModelCounts]:
        return self.counted.models[self.config.champion].periods

    @property
    def periods(self) -> list[str]:
        """The periods with rows, in order."""
        return list(self._counts)

    def reported(self, wanted: str | None) -> str:
        """The period to report.

        A period without rows is refused, so that a stale one is never reported in its place.
        """
        where = f"dataset {self.config.assessed}"
        if not self.periods:
            raise DataError(Problem(where, "has no row with a period.", "Check the config's period key."))
        if wanted is not None and wanted not in self._counts:
            what = f"has no rows for {wanted}; its periods run from {self.periods[0]} to {self.periods[-1]}."
            raise DataError(Problem(where, what, "Check that the period's file has arrived."))
        return wanted or self.periods[-1]

    def is_mature(self, period: str) -> bool:
        return is_due(period, self.config) and AWAITING not in self._counts[period].excluded

    @cached_property
    def cohorts(self) -> dict[str, Cohort]:
        return {period: self.pooled([period]) for period in self.periods}

    def has_outcomes(self, period: str) -> bool:
        return bool(len(self._counts[period].whole.tally))

    @cached_property
    def mature(self) -> list[str]:
        return list(filter(self.is_mature, self.periods))

    @cached_property
    def with_outcomes(self) -> list[str]:
        """The mature periods in which some row has an outcome."""
        return list(filter(self.has_outcomes, self.mature))

    @property
    def window_size(self) -> int:
        return self.config.period.window if self.config.period else 1

    def last(self, size: int, end: str, beside_baseline: bool = False) -> tuple[str, ...]:
        """The mature periods among so many that end with this one, within its version of the model.

        With `beside_baseline`, a baseline's own periods are not pooled with later ones, whose change they would dilute.
        """
        start = max(_first_of(size, end), self.versions.start(end))
        periods = self.mature[bisect_left(self.mature, start) : bisect_right(self.mature, end)]
        baseline = self.versions.baseline_at(end)
        if beside_baseline and isinstance(baseline, OtherBaseline) and not baseline.folder and not baseline.holds(end):
            return tuple(period for period in periods if not baseline.holds(period))
        return tuple(periods)

    @cached_property
    def windows(self) -> dict[str, Cohort]:
        """For each mature period, the mature ones in the rolling window that ends with it."""
        if self.window_size == 1:
            return {period: self.cohorts[period] for period in self.mature}
        return {end: self.pooled(self.last(self.window_size, end)) for end in self.mature}

    @cached_property
    def condensed(self) -> Callable[[tuple[str, ...]], Cohort]:
        """Pools periods for the checks alone, each first cut down to `WINDOW_CELLS` scores, which keeps O and E."""
        counts = lru_cache(WINDOWS[-1] + 1)(lambda period: self._counts[period].coarsened(WINDOW_CELLS))
        return lru_cache(2 * len(WINDOWS))(
            lambda periods: self._cohort(periods, ModelCounts.pool(list(map(counts, periods))))
        )

    @cached_property
    def experiment(self) -> Callable[[str | None], Experiment]:
        """Gives the champion's experiment for a monitored period, or for None that of the whole dataset."""

        def judged(end: str | None) -> Experiment:
            whole = Experiment(self.config, self.counted, self.config.champion)
            if end is None:
                return judged_experiment(whole, self.with_outcomes if self.config.report == "business" else ())
            periods = self.last(max(WINDOWS[-1], self.window_size), end) or (end,)
            pooled = since_share_changed(replace(whole, periods=periods))
            return judged_experiment(pooled, pooled.periods)

        return lru_cache(2)(judged)

    def latest_mature(self, up_to: str) -> Cohort:
        """The latest mature window of the version that is in use in this period.

        Where no period is mature yet, the waiting one stands in, with every figure undefined.
        """
        start = self.versions.start(up_to)
        return next((self.windows[end] for end in reversed(self.windows) if start <= end <= up_to), self.cohorts[up_to])

    def pooled(self, periods: Sequence[str]) -> Cohort:
        return self._cohort(periods, reduce(add, (self._counts[period] for period in periods)))

    def _cohort(self, periods: Sequence[str], counts: ModelCounts) -> Cohort:
        waiting = not any(map(self.is_mature, periods))
        effect = self.counted.design_effect(self.config.champion, periods)
        whole = replace(self.measure(counts.whole), period=periods[-1], is_waiting=waiting, design_effect=effect)
        return Cohort(whole, counts, tuple(periods), self.config.scale)

    def features(self, periods: Sequence[str]) -> dict[str, list[Distribution]]:
        return {
            column: [found[period] for period in periods if period in found]
            for column, found in self.counted.features.items()
        }


@lru_cache
def _first_of(size: int, end: str) -> str:
    """The first of so many periods that end with this one."""
    return str(reduce(lambda period, _: period.previous(), range(size - 1), Period.parse(end)))


@dataclass(frozen=True)
class PeriodRecord:
    """One period's figures as results.json stores them, from its rows or from an earlier build."""

    scored: int
    rows: int
    events: int
    mature: bool
    metrics: dict[str, Estimate]
    pooled: dict[str, Estimate] | None
    """Over the rolling window, where there is one."""
    expected: dict[str, Estimate] | None
    """For a period that waits: estimates that assume the baseline's calibration."""
    features: dict[str, Estimate]
    """Each one's PSI."""
    fingerprint: str
    """Equal for two periods with the very same scores."""
    statuses: dict[str, str] = field(default_factory=dict)
    from_archive: bool = False

    @property
    def judged(self) -> dict[str, Estimate]:
        """The figures that the checks used."""
        return self.metrics | (self.pooled or {})


def record_of(assessment: Assessment, is_mature: bool) -> PeriodRecord:
    performance = assessment.current.whole
    reference = assessment.reference
    metrics = performance.metrics(performance.period_metrics) | {
        "mean_score": performance.mean_score,
        "mean_predicted": _mean_predicted(performance),
        **performance.cutoff_metrics,
    }
    fitted = reference.isotonic_map if reference and not is_mature else None
    population = performance.counts.population
    record = PeriodRecord(
        scored=performance.counts.scored,
        rows=performance.rows,
        events=performance.events,
        mature=is_mature,
        metrics=metrics | ({"psi": assessment.drift.estimate} if assessment.drift else {}),
        pooled=None
        if assessment.focus is performance
        else assessment.focus.metrics((*performance.period_metrics, "mean_predicted"))
        | {name: each for name, each in assessment.focus.cutoff_metrics.items() if name != "flag_rate"},
        expected=expected_performance(population, fitted, performance.tally.higher_is_event) if fitted else None,
        features={each.column: each.psi.estimate for each in assessment.feature_drifts},
        fingerprint=hashlib.sha256(population.values.tobytes() + population.mass.rows.tobytes()).hexdigest()[:16],
    )
    performance.release_resamples()
    assessment.focus.release_resamples()
    return record


def _mean_predicted(performance: Performance) -> Estimate:
    """The mean probability of the rows with an outcome, or of all rows where none has one."""
    return (
        performance.forecast.mean_score
        if performance.is_forecast and not performance.rows
        else performance.mean_predicted
    )


def restore_record(entry: Mapping[str, Any]) -> PeriodRecord:
    """From a period's entry in results.json."""
    plain: dict[str, Any] = {
        key: entry[key] for key in ("scored", "rows", "events", "mature", "fingerprint", "statuses")
    }
    estimates: dict[str, Any] = {
        key: entry[key] and {name: _estimate(each) for name, each in entry[key].items()}
        for key in ("metrics", "pooled", "expected", "features")
    }
    return PeriodRecord(**plain | estimates, from_archive=True)


def _estimate(entry: Mapping[str, Any]) -> Estimate:
    if entry["value"] is None:
        return Estimate.undefined(Undefined(entry["code"]))
    return Estimate(*(entry.get(key) for key in ("value", "low", "high", "se")))
