"""The check of the data themselves, with the gates that a scheduled report needs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Assessment, PeriodRecord
from reportgen.checks.check import Check, Status
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.periods import Period
from reportgen.tasks.performance import Performance

# Other exclusions are ones that the user asked for, or rows that await their outcome.
UNUSABLE = (
    "missing_score",
    "unmatched_score",
    "conflicting_score",
    "missing_outcome",
    "unmatched_outcome",
    "conflicting_outcome",
    "missing_group",
    "no_exposure",
    "probability_sum",
)
AWAITING = "awaiting_outcome"
USUAL_OVER = 6  # periods, whose median is the usual volume
MOST_LAG = 3  # periods by which outcomes may trail the scores, where no horizon is stated
FEW_ROWS = 20  # two periods with fewer rows than this can match by chance
COINCIDENCE = 0.002  # the chance of a match below which a period is taken for a repeat


@dataclass(frozen=True)
class Gate:
    """A fault in the data, with what its sentence quotes."""

    code: str
    status: Status = Status.AMBER
    rows: float = 0
    other: str = ""


@dataclass(frozen=True)
class Staleness:
    """Outcomes that lag further behind the scores than they should."""

    reported: str
    last: str | None
    """The latest period with outcomes, if any has them."""
    lag: int
    """In periods."""


@dataclass(frozen=True)
class Quality:
    """The unusable rows of a cohort, and the other faults in its data."""

    rows_in_scope: int
    unusable: dict[str, int]
    period: str | None
    """That of the unusable rows."""
    gates: tuple[Gate, ...] = ()
    stale: Staleness | None = None
    left_out: int = 0
    """The rows whose outcome or score the config lists as none."""

    @property
    def share(self) -> float:
        return sum(self.unusable.values()) / self.rows_in_scope if self.rows_in_scope else 0.0


def data_quality(assessment: Assessment) -> Check:
    """The unusable share is the worse of the reported rows' and of those whose performance is judged."""
    performance = assessment.current.whole
    policy = assessment.config.policy
    gates = [
        *_repeats(assessment, performance.period),
        *(_period_gates(assessment) if performance.period else ()),
    ]
    gates.sort(key=lambda gate: gate.status.rank)
    quality = max(
        (_quality(each, tuple(gates)) for each in (assessment.current, assessment.cohort)), key=lambda q: q.share
    )
    quality = replace(quality, stale=_staleness(assessment))
    if not quality.rows_in_scope:
        status = Status.NOT_ASSESSED
        code = "no_rows"
        share = Estimate.undefined(Undefined.NO_ROWS)
    else:
        share = Estimate(quality.share)
        breach = policy.data_quality.breached(quality.share)
        faults = [Gate("stale_outcomes")] if quality.stale else []
        faults += [Gate("unusable_rows", Status(breach))] if breach else []
        faults += gates
        worst = min(faults, key=lambda gate: gate.status.rank, default=Gate("within_limits", Status.GREEN))
        status, code = worst.status, worst.code
    return Check(
        "data_quality",
        status,
        code,
        performance.dataset,
        performance.model,
        share,
        policy.data_quality,
        evidence=quality,
        wording="stale_outcomes" if code == "stale_outcomes" else None,
    )


def _staleness(assessment: Assessment) -> Staleness | None:
    """With a horizon, outcomes are stale if a later period fell due before the reported one began."""
    line, horizon = assessment.timeline, assessment.config.outcome.horizon_months
    if assessment.config.is_validation or not line.periods:
        return None
    name = assessment.current.whole.period or line.periods[-1]
    reported = Period.parse(name)
    last = next((period for period in reversed(line.mature) if period <= name), None)
    unjudged = [Period.parse(period) for period in line.periods if (last or "") < period <= name]
    if not unjudged:
        return None
    lag = reported.periods_since(Period.parse(last) if last else unjudged[0].previous())
    is_stale = lag > MOST_LAG if horizon is None else unjudged[0].matures(horizon) < reported.start
    return Staleness(name, last, lag) if is_stale else None


def _quality(cohort: Cohort, gates: tuple[Gate, ...]) -> Quality:
    excluded = cohort.counts.excluded
    unusable = {reason: rows for reason, rows in excluded.items() if reason in UNUSABLE}
    in_scope = cohort.whole.rows + sum(unusable.values()) + excluded.get(AWAITING, 0) + excluded.get("other_arm", 0)
    left_out = excluded.get("excluded_outcome", 0) + excluded.get("sentinel_score", 0)
    return Quality(in_scope, unusable, cohort.whole.period, gates, left_out=left_out)


def _repeats(assessment: Assessment, period: str | None) -> Iterator[Gate]:
    counted = assessment.dataset
    rows = counted.duplicates.get(period, 0) if period else sum(counted.duplicates.values())
    if rows and not assessment.config.cluster:
        yield Gate("duplicate_ids", rows=rows)
    for reading in counted.read_log.readings:
        is_copy = any(detail.key == "copy_of" for detail in reading.details)
        # A copy that is named for another period shows as a repeated period instead.
        if is_copy and reading.path and not (period and reading.period):
            yield Gate("repeated_file", other=reading.path.name)


def _is_repeat(performance: Performance, own: PeriodRecord, other: PeriodRecord, earlier: list[PeriodRecord]) -> bool:
    """Whether a period has another's very scores, and chance would hardly give that for any of the earlier ones."""
    if own.fingerprint != other.fingerprint:
        return False
    figures = [(own.metrics.get(name), other.metrics.get(name)) for name in performance.period_metrics]
    with_outcomes = own.rows > 0 and all(ours and theirs and ours.value == theirs.value for ours, theirs in figures)
    chances = sum(each.scored == own.scored for each in earlier) * performance.coincidence(with_outcomes)
    if len({each.scored for each in earlier}) == len(earlier) > 1:  # the size varies, by at least a Poisson count's
        chances *= len(earlier) / math.sqrt(math.tau * max(own.scored, 1))
    return chances < COINCIDENCE


def _period_gates(assessment: Assessment) -> Iterator[Gate]:
    counted = assessment.dataset
    records = assessment.records()
    policy = assessment.config.policy
    performance = assessment.current.whole
    period = str(performance.period)
    own = records[period]
    earlier = {name: each for name, each in records.items() if name < period}
    if earlier and (before := str(Period.parse(period).previous())) not in earlier:
        yield Gate("gap", other=before)
    distinct = len(performance.counts.population)
    same = [name for name, each in earlier.items() if _is_repeat(performance, own, each, list(earlier.values()))]
    if same and own.scored >= FEW_ROWS:
        yield Gate("repeated_period", other=same[-1])
    usual = median(each.scored for each in list(earlier.values())[-USUAL_OVER:]) if earlier else 0
    by_other_versions = counted.rows_of_other_versions(performance.period)
    if usual and (breach := policy.volume.breached((own.scored + by_other_versions) / usual)):
        yield Gate("volume_collapse", Status(breach), rows=usual)
    if distinct == 1 and own.scored >= FEW_ROWS:
        yield Gate("constant_score", Status.RED)
    if counted.rows_without_period:
        share = counted.rows_without_period / counted.rows_read
        if breach := policy.data_quality.breached(share):
            yield Gate("no_period", Status(breach), rows=counted.rows_without_period)
