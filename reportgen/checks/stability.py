"""Checks against the baseline."""

from reportgen.analysis.study import Study
from reportgen.checks.check import Check, Status, judge
from reportgen.checks.performance import too_little
from reportgen.config.policy import Ceiling, Policy
from reportgen.metrics.psi import Psi


def gini_fall(study: Study) -> Check:
    one, policy, fall = study.focus, study.config.policy, study.fall
    assert study.reference and fall
    p = None
    if code := too_little(one, policy):
        status = Status.NOT_ASSESSED
    elif study.reference.smaller_class < policy.min_events:
        status, code = Status.NOT_ASSESSED, "baseline_too_few"
    elif fall.estimate.value is None:
        status, code = Status.NOT_ASSESSED, str(fall.estimate.reason)
    else:
        status, code = judge(fall.estimate.value, p := fall.p, policy.gini_fall, policy.significance)
    return Check("gini_fall", status, code, one.dataset, one.model, fall.estimate, policy.gini_fall, p, evidence=one)


def score_psi(study: Study) -> Check:
    one, policy, drift = study.focus, study.config.policy, study.drift
    assert drift
    status, code = judge_drift(drift, policy.score_psi, policy)
    p = None if status == Status.NOT_ASSESSED else drift.p
    return Check("score_psi", status, code, one.dataset, one.model, drift.estimate, policy.score_psi, p, evidence=drift)


def judge_drift(drift: Psi, limits: Ceiling, policy: Policy) -> tuple[Status, str]:
    if drift.estimate.value is None:
        return Status.NOT_ASSESSED, str(drift.estimate.reason)
    if drift.least_rows < policy.min_rows:
        return Status.NOT_ASSESSED, "too_few_rows"
    return judge(drift.estimate.value, drift.p, limits, policy.significance)
