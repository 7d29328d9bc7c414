"""Checks of the whole: ranking, its fall, leakage, calibration, and the policy's floors and ceilings on any metric."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scipy.special import ndtri

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Assessment
from reportgen.checks.check import OWN_OUTCOMES, Check, Status
from reportgen.checks.judging import STANDS_OUT, Judgement, Trial, judge, too_little
from reportgen.config.policy import Ceiling, Floor, Limits, Policy
from reportgen.metrics import ranking as ranks
from reportgen.metrics.estimate import Z95, Estimate, Undefined, upper_tail, z_score
from reportgen.tasks.performance import Performance, Precedent

BARELY = 0.1  # the Gini below which a ranking is barely better than chance
POWER = 0.8
WIDEST = 1.0  # a standard error of log O/E beyond which the data show nothing


def as_check(name: str, judgement: Judgement) -> Check:
    trial, whole = judgement.trial, judgement.cohort.whole
    p = None if judgement.status == Status.NOT_ASSESSED else trial.p
    about = (judgement.status, judgement.code, whole.dataset, whole.model, trial.estimate, trial.limits, p)
    return Check(name, *about, evidence=trial.evidence, cohort=judgement.cohort)


def cautious_auc(performance: Performance, policy: Policy, like: Sequence[Precedent] = ()) -> Estimate:
    return performance.tested_auc(bool(too_little(performance, policy)), like)


def inverted_p(performance: Performance, policy: Policy, like: Sequence[Precedent] = ()) -> float:
    """The one-sided p-value of an AUC below one half."""
    auc = cautious_auc(performance, policy, like)
    return 1.0 if auc.value is None else upper_tail(z_score(0.5 - auc.value, auc.se or 0.0))


def ranking(assessment: Assessment) -> Check:
    """A period that is too thin to show the ranking takes a longer window's, unless it is clearly worse."""
    policy = assessment.config.policy
    significance = assessment.config.significance
    like = assessment.precedents

    def check(status: Status, code: str, cohort: Cohort) -> Check:
        return as_check(
            "ranking", Judgement(status, code, Trial(cohort.whole.gini, None, policy.ranking, cohort.whole), cohort)
        )

    unproven: list[Cohort] = []
    for cohort in assessment.windows():
        whole = cohort.whole
        if too_little(whole, policy):
            if inverted_p(whole, policy) < significance:
                return check(Status.RED, "inverted", cohort)
        elif whole.skill == "inverted":
            return check(Status.RED, "inverted", cohort)
        elif whole.skill == "constant":
            return check(*_against_floor(whole, policy, Status.AMBER, "constant_score"), cohort)
        elif whole.skill == "unproven":
            unproven.append(cohort)
        else:
            p, weakest = _weakest(unproven, whole.auc.value or 0.0, like)
            if weakest and p < STANDS_OUT:
                status = Status.AMBER if p < significance else Status.INCONCLUSIVE
                return check(*_against_floor(weakest.whole, policy, status, "no_better_than_chance"), weakest)
            code = "barely_better_than_chance" if (whole.gini.value or 0.0) < BARELY else "better_than_chance"
            return check(*_against_floor(whole, policy, Status.GREEN, code), cohort)
    if not unproven:
        return check(Status.NOT_ASSESSED, str(too_little(cohort.whole, policy)), cohort)
    before = assessment.reference.auc if assessment.reference and assessment.is_monitored else None
    level = significance if assessment.focus.is_noisy else STANDS_OUT
    may_hold = before and before.above(0.5) and _weakest(unproven, before.value or 0.0, like)[0] >= level
    has_no_yardstick = assessment.is_monitored and not (before and before.above(0.5))
    is_hidden = has_no_yardstick and unproven[-1].whole.hangs_on_one_row
    status = Status.INCONCLUSIVE if may_hold or is_hidden else Status.AMBER
    return check(*_against_floor(unproven[-1].whole, policy, status, "no_better_than_chance"), unproven[-1])


def _weakest(cohorts: list[Cohort], auc: float, like: Sequence[Precedent]) -> tuple[float, Cohort | None]:
    """The cohort whose AUC lies most clearly below this one, and the one-sided p-value of that."""
    tested = ((each.whole.tested_auc(False, like), each) for each in cohorts)
    found = ((upper_tail(z_score(auc - (own.value or 0), own.se or 0)), each) for own, each in tested)
    return min(found, key=lambda pair: pair[0], default=(1.0, None))


def _against_floor(performance: Performance, policy: Policy, status: Status, code: str) -> tuple[Status, str]:
    breach = policy.ranking.breached(performance.gini.value or 0.0)
    return (Status(breach), "below_floor") if breach else (status, code)


def gini_fall(assessment: Assessment) -> Check:
    policy, baseline = assessment.config.policy, assessment.reference
    assert baseline

    def trial(cohort: Cohort) -> Trial:
        whole = (assessment.outside_baseline or cohort).whole
        fall = ranks.gini_fall(baseline.auc, cautious_auc(whole, policy, assessment.precedents))
        if baseline.smaller_class < policy.min_events:
            return Trial(fall.estimate, None, policy.gini_fall, whole, too_little(whole, policy) or "baseline_too_few")
        return Trial(fall.estimate, fall.p, policy.gini_fall, whole, too_little(whole, policy), ideal=0.0)

    found = judge(assessment, trial)
    judged = found.trial.evidence
    has_own_rows = assessment.is_monitored and not isinstance(assessment.config.baseline, str)
    is_baseline = (
        has_own_rows and judged.auc.value == baseline.auc.value and judged.tally.events.total == baseline.events
    )
    if is_baseline and found.status != Status.NOT_ASSESSED:
        found = replace(found, status=Status.NOT_ASSESSED, code=OWN_OUTCOMES)
    return as_check("gini_fall", found)


def leakage(assessment: Assessment) -> Check:
    """A ranking that is too good to be true, or that has jumped, may have seen the outcome."""
    policy, limits = assessment.config.policy, assessment.config.policy.leakage
    cohort = next((each for each in assessment.windows() if not too_little(each.whole, policy)), assessment.cohort)
    gini = cohort.whole.gini
    if shortfall := too_little(cohort.whole, policy):
        status, code = Status.NOT_ASSESSED, shortfall
    elif breach := limits.breached(gini.low or 0.0):
        status, code = Status(breach), "nearly_perfect"
    elif limits.edges and _has_jumped(assessment, (assessment.outside_baseline or cohort).whole):
        status, code = Status.AMBER, "jumped"
    elif limits.breached(gini.value or 0.0):
        status, code = Status.INCONCLUSIVE, "may_be_nearly_perfect"
    else:
        status, code = Status.GREEN, "within_limits"
    return as_check("leakage", Judgement(status, code, Trial(gini, None, limits, cohort.whole), cohort))


def _has_jumped(assessment: Assessment, performance: Performance) -> bool:
    """Whether Gini rose significantly, and closed over half of the baseline's gap to 1."""
    baseline = assessment.reference
    if not baseline or baseline.smaller_class < assessment.config.policy.min_events:
        return False
    before, now = baseline.auc, performance.auc
    if before.value is None or now.value is None or now.value - before.value <= (1 - before.value) / 2:
        return False
    se = math.sqrt((before.se or 0.0) ** 2 + performance.variance_without_rise(before.value, assessment.precedents))
    return upper_tail(z_score(now.value - before.value, se)) < assessment.config.significance / 2


def level_correlation(assessment: Assessment, cohort: Cohort) -> float:
    """The share of the variance that the shocks of a cohort's periods make."""
    periods = len(cohort.periods or assessment.timeline.mature) or 1
    return (assessment.config.policy.asset_correlation or 0) / periods


def calibration_level(assessment: Assessment, of_scores: bool = False) -> Check:
    """With `of_scores`, it is the model's own probabilities that are judged, even in a rating report."""
    policy = assessment.config.policy

    def trial(cohort: Cohort) -> Trial:
        judged = cohort.whole if of_scores else assessment.judged_level(cohort)
        correlation = level_correlation(assessment, cohort)
        return level_trial(judged, policy.calibration_level, policy, correlation, assessment.precedents)

    return _unless_too_wide(as_check("calibration_level", judge(assessment, trial)), assessment)


def _unless_too_wide(check: Check, assessment: Assessment) -> Check:
    """An O/E within its limits is inconclusive while the test's own 95% interval reaches the red ones."""
    assert isinstance(check.evidence, Performance)
    error = check.evidence.level_error(assessment.precedents) if check.status == Status.GREEN else None
    if error is None:
        return check
    error = min(error, WIDEST)
    ends = ((check.estimate.value or 0.0) * math.exp(side * Z95 * error) for side in (-1, 1))
    if "red" not in map(assessment.config.policy.calibration_level.breached, ends):
        return check
    sides = 1 if assessment.config.policy.one_sided else 2
    detectable = math.expm1((ndtri(1 - assessment.config.significance / sides) + ndtri(POWER)) * error)
    return replace(check, status=Status.INCONCLUSIVE, code="too_wide", detectable=detectable)


def calibration_slope(assessment: Assessment) -> Check:
    policy = assessment.config.policy
    like = assessment.precedents
    return as_check("calibration_slope", judge(assessment, lambda cohort: _slope_trial(cohort.whole, policy, like)))


def is_calibrated(performance: Performance, policy: Policy) -> bool:
    """Whether both the level and the slope are measured on enough rows, and within their limits."""
    trials = (level_trial(performance, policy.calibration_level, policy), _slope_trial(performance, policy))
    return all(trial.can_be_judged and not (trial.shortfall or trial.breach) for trial in trials)


def level_trial(
    performance: Performance, limits: Limits, policy: Policy, correlation: float = 0.0, like: Sequence[Precedent] = ()
) -> Trial:
    """The test of O/E. `correlation` is the share of the variance that a shock common to all these rows makes."""
    ratio = performance.oe_ratio
    shortfall = too_little(performance, policy)
    p = None if ratio.value is None else performance.level_p(bool(shortfall), correlation, like)
    if p is not None and policy.one_sided:
        p = p / 2 if (ratio.value or 0.0) > 1 else 1 - p / 2
    return Trial(ratio, p, limits, performance, shortfall, performance.expected_events)


def _slope_trial(performance: Performance, policy: Policy, like: Sequence[Precedent] = ()) -> Trial:
    """With few events the slope's standard error cannot be trusted, so there is no test."""
    slope = performance.calibration_slope
    shortfall = too_little(performance, policy)
    p = None if shortfall or slope.se is None else performance.slope_p(like)
    return Trial(slope, p, policy.calibration_slope, performance, shortfall)


def bounds(assessment: Assessment) -> Iterator[Check]:
    performance = assessment.focus
    policy = assessment.config.policy
    for metric, given in policy.metrics.items():
        if metric == "psi":
            estimate = (
                assessment.drift.estimate if assessment.drift else Estimate.undefined(Undefined.NOTHING_TO_COMPARE)
            )
            short = "too_few_rows" if assessment.drift and assessment.drift.least_rows < policy.min_rows else None
        elif metric == "flag_rate":
            estimate = assessment.current.whole.cutoff_metrics[metric]
            short = "too_few_rows" if assessment.current.whole.counts.scored < policy.min_rows else None
        elif metric in performance.cutoff_metrics:
            estimate = performance.cutoff_metrics[metric]
            short = too_little(performance, policy)
        else:
            estimate = getattr(performance, metric)
            performance.release_resamples()
            short = too_little(performance, policy)
        both: tuple[Floor | Ceiling | None, ...] = (given.floor, given.ceiling)
        for limits in filter(None, both):
            if short or estimate.value is None:
                status, code = Status.NOT_ASSESSED, short or str(estimate.reason)
            else:
                breach = limits.breached(estimate.value)
                status, code = (Status(breach), "outside_limits") if breach else (Status.GREEN, "within_limits")
            name = f"{metric}_{limits.shape}"
            yield Check(
                name,
                status,
                code,
                performance.dataset,
                performance.model,
                estimate,
                limits,
                evidence=performance,
                metric=metric,
                wording="bound",
                needs_outcomes=metric not in ("psi", "flag_rate"),
            )
