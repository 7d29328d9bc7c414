"""From an estimate, its p-value and its limits to a status: on one set of rows, or on the windows of monitoring."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Assessment
from reportgen.checks.check import Status
from reportgen.config.policy import Limits, Policy, Range
from reportgen.metrics.estimate import Estimate, holm
from reportgen.tasks.performance import Performance

Key = TypeVar("Key", bound=Hashable)
FEWEST_EXPECTED = 5  # events, from which a level can be judged whatever was observed
EARLY_SIGN = 0.01  # the p-value below which a deviation in recent periods is not green
STANDS_OUT = 0.05  # the adjusted p-value at which a grade or level differs from the rest


@dataclass(frozen=True)
class Trial:
    """One estimate on one set of rows, with its test."""

    estimate: Estimate
    p: float | None
    limits: Limits
    evidence: Any
    """What was measured, such as a `Performance`."""
    shortfall: str | None = None
    """The code that says why the data are too few for a green."""
    expected: float = 0.0
    """The events expected, in a test of calibration."""
    ideal: float = 1.0
    least_p: float = 0.0
    """That of a second test, which must confirm the first. Holm's adjustment leaves it as it is."""

    @property
    def breach(self) -> Status | None:
        """The status that the estimate would have if it were certain."""
        level = None if self.estimate.value is None else self.limits.breached(self.estimate.value)
        return Status(level) if level else None

    def is_breach_at(self, significance: float) -> bool:
        return self.breach is not None and self.p is not None and self.p < significance

    @property
    def can_be_judged(self) -> bool:
        return self.estimate.value is not None and (not self.shortfall or self.expected >= FEWEST_EXPECTED)

    @property
    def is_precise(self) -> bool:
        """Whether the data suffice for a green, and the interval is narrower than the tightest limits."""
        low, high = self.estimate.low, self.estimate.high
        if self.shortfall or low is None or high is None:
            return False
        edges = self.limits.edges
        if not edges:
            return True
        return high - low <= (edges[1] - edges[0] if isinstance(self.limits, Range) else 2 * abs(edges[0] - self.ideal))

    def refutes(self, pooled: "Trial") -> bool:
        """Whether this is within the limits, and clearly unlike a longer window: the fault has ended."""
        value = pooled.estimate.value or 0.0
        is_apart = self.estimate.above(value) or self.estimate.below(value)
        return self.can_be_judged and not self.breach and is_apart


@dataclass(frozen=True)
class Judgement:
    """A status, with the trial and the rows that decided it."""

    status: Status
    code: str
    trial: Trial
    cohort: Cohort
    is_early_sign: bool = False
    """Whether it is inconclusive, and more likely real than not."""


def too_little(performance: Performance, policy: Policy) -> str | None:
    """The code that says why a performance check cannot be green."""
    if performance.lacking:
        return performance.lacking.value
    return "too_few" if performance.smaller_class < policy.min_events else None


def judge(assessment: Assessment, trial_on: Callable[[Cohort], Trial]) -> Judgement:
    """The status of one estimate."""
    return judge_parts(assessment, lambda cohort: {None: trial_on(cohort)})[None]


def judge_parts(assessment: Assessment, trials_on: Callable[[Cohort], Mapping[Key, Trial]]) -> dict[Key, Judgement]:
    """The status of each of several estimates, whose p-values are adjusted (Holm) within each window."""
    adjusted = cache(lambda cohort: with_holm(trials_on(cohort)))
    keys = dict.fromkeys(key for cohort in assessment.tested_windows for key in adjusted(cohort))

    def trials(key: Key, cohorts: Iterable[Cohort]) -> Iterable[tuple[Cohort, Trial]]:
        return ((cohort, adjusted(cohort)[key]) for cohort in cohorts if key in adjusted(cohort))

    def judgement(key: Key) -> Judgement:
        alert = _alert(assessment, list(trials(key, assessment.tested_windows)))
        if alert and not (alert.is_early_sign and assessment.focus.is_noisy):
            return alert
        settled = _all_clear(assessment, trials(key, assessment.windows()))
        return alert if alert and not settled.status.is_breach else settled  # an early sign hides no breach

    return {key: judgement(key) for key in keys}


def with_holm(trials: Mapping[Key, Trial]) -> dict[Key, Trial]:
    tested = {key: trial.p for key, trial in trials.items() if trial.p is not None}
    adjusted = dict(zip(tested, holm(list(tested.values())), strict=True))
    confirmed = {key: max(p, trials[key].least_p) for key, p in adjusted.items()}
    return {key: replace(trial, p=confirmed.get(key)) for key, trial in trials.items()}


def _alert(assessment: Assessment, tested: list[tuple[Cohort, Trial]]) -> Judgement | None:
    """A breach or an early sign of one, in the latest window or the last three periods, however small the counts."""
    if len(tested) > 1 and tested[0][1].refutes(tested[1][1]):
        tested = tested[:1]
    significance = assessment.config.significance
    breaches = [
        Judgement(trial.breach, "outside_limits", trial, cohort)
        for cohort, trial in tested
        if trial.breach and trial.is_breach_at(significance)
    ]
    if breaches:
        return min(breaches, key=lambda each: each.status.rank)
    level = EARLY_SIGN if assessment.config.report == "monitoring" else STANDS_OUT
    for cohort, trial in tested:
        if trial.is_breach_at(level):
            return Judgement(Status.INCONCLUSIVE, "not_significant", trial, cohort, is_early_sign=True)
    return None


def _all_clear(assessment: Assessment, trials: Iterable[tuple[Cohort, Trial]]) -> Judgement:
    """The status in the shortest window that is precise enough, or else in the longest."""
    seen = []
    for cohort, trial in trials:
        seen.append((cohort, trial))
        if trial.is_precise:
            break
    cohort, trial = next((each for each in reversed(seen) if each[1].estimate.value is not None), seen[0])
    if trial.breach and trial.can_be_judged:
        is_past = trial.is_breach_at(assessment.config.significance)
        if is_past and cohort.whole.is_noisy and not any(each.refutes(trial) for _, each in seen):
            return Judgement(trial.breach, "outside_limits", trial, cohort)
        return Judgement(Status.INCONCLUSIVE, "not_recent" if is_past else "not_significant", trial, cohort)
    if trial.shortfall or trial.estimate.value is None:
        return Judgement(Status.NOT_ASSESSED, trial.shortfall or str(trial.estimate.reason), trial, cohort)
    return Judgement(Status.GREEN, "within_limits", trial, cohort)


def follow_whole(judgement: Judgement) -> Judgement:
    """A part's breach that is only its share of the whole's, which is reported once."""
    return replace(judgement, status=Status.INCONCLUSIVE, code="follows_whole", is_early_sign=False)


def without_breach(parts: Iterable[Judgement], share_judged: float) -> tuple[Status, str]:
    """The status and code of a check on grades or levels, none of which is in breach."""
    parts = list(parts)
    statuses = {part.status for part in parts}
    if any(part.code == "follows_whole" for part in parts):
        return Status.INCONCLUSIVE, "follows_whole"
    if any(part.is_early_sign for part in parts):
        return Status.INCONCLUSIVE, "not_significant"
    if share_judged < 0.5:
        return Status.NOT_ASSESSED, "levels_too_small"
    if Status.GREEN in statuses:
        return Status.GREEN, "within_limits"
    if any(part.status == Status.INCONCLUSIVE and not part.trial.shortfall for part in parts):
        return Status.INCONCLUSIVE, "none_green"
    return Status.NOT_ASSESSED, "levels_too_small"
