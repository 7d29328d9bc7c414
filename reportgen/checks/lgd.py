"""The ECB's back-test of LGD and CCF, in each segment of the estimate."""

from dataclasses import dataclass, replace

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Assessment
from reportgen.checks.check import Check, Status
from reportgen.checks.judging import Judgement, Trial, follow_whole, judge_parts, too_little, without_breach
from reportgen.checks.performance import calibration_level
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.lgd import LgdSegment
from reportgen.tasks.lgd import LgdPerformance

LEAST_ESTIMATE = 1e-4  # stands in for a mean estimate of 0, so that any loss is many times it


@dataclass(frozen=True)
class BackTest:
    """Each segment's judgement, by its number."""

    judgements: dict[int, Judgement]

    @property
    def assessed(self) -> list[Judgement]:
        return [each for each in self.judgements.values() if each.status != Status.NOT_ASSESSED]

    @property
    def breaches(self) -> list[Judgement]:
        """Worst first."""
        found = (each for each in self.judgements.values() if each.status.is_breach)
        return sorted(found, key=lambda each: (each.status.rank, each.trial.p))

    @property
    def named(self) -> Judgement | None:
        """The segment that the check's sentence speaks of."""
        return next(iter(self.breaches or [each for each in self.assessed if each.is_early_sign]), None)


def lgd_backtest(assessment: Assessment) -> Check:
    """The value is the worst segment's realised over its estimated mean."""
    policy = assessment.config.policy
    whole = assessment.focus

    def trial(segment: LgdSegment, tests: int) -> Trial:
        ratio = segment.oe_ratio
        if ratio.value is None:
            ratio = segment.mean_actual.rescaled(1 / LEAST_ESTIMATE)
        if segment.rows < policy.min_events:
            return Trial(ratio, None, policy.lgd_backtest, segment, "too_few")
        confirming = min(tests * (segment.likelihood_p or 0.0), 1.0)
        return Trial(ratio, segment.t_p.value, policy.lgd_backtest, segment, least_p=confirming)

    def trials(cohort: Cohort) -> dict[int, Trial]:
        assert isinstance(cohort.whole, LgdPerformance)
        segments = cohort.whole.lgd_segments
        # Monitoring looks again in each window and period, so there the confirming test is adjusted too.
        tests = sum(each.rows >= policy.min_events for each in segments) if assessment.is_monitored else 1
        return {each.segment: trial(each, tests) for each in segments}

    found = BackTest(dict(sorted(judge_parts(assessment, trials).items())))
    if found.named and (level := calibration_level(assessment)).status.is_breach and level.estimate.above(1):
        found = BackTest({number: _beside_the_whole(each) for number, each in found.judgements.items()})
    nothing = Estimate.undefined(Undefined.NOTHING_ASSESSED)
    about = (whole.dataset, whole.model, nothing, policy.lgd_backtest)
    status, code = without_breach(found.judgements.values(), _share_judged(found))
    if status == Status.NOT_ASSESSED and whole.lacking:
        code = str(too_little(whole, policy))
    check = Check("lgd_backtest", status, code, *about, evidence=found, cohort=assessment.cohort)
    worst = found.named or max(found.assessed, key=lambda each: each.trial.estimate.value or 0.0, default=None)
    if worst is None or (status == Status.NOT_ASSESSED and not found.breaches):
        return check
    if found.breaches:
        check = replace(check, status=worst.status, code=worst.code)
    check = replace(check, estimate=worst.trial.estimate, p=worst.trial.p, slice=str(worst.trial.evidence.segment))
    return replace(check, cohort=worst.cohort)


def _beside_the_whole(judgement: Judgement) -> Judgement:
    """Where the whole is too low, a segment fails only if its interval lies above the whole's ratio."""
    stands_out = judgement.trial.estimate.above(judgement.cohort.whole.oe_ratio.value or 0.0)
    is_off = judgement.status.is_breach or judgement.is_early_sign
    return follow_whole(judgement) if is_off and not stands_out else judgement


def _share_judged(found: BackTest) -> float:
    """The share of the facilities in segments that could be judged, each in the window that it was judged on."""
    return float(sum(each.trial.evidence.rows / each.cohort.whole.rows for each in found.assessed))
