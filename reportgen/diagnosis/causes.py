"""From the groups that the search found to causes: their own figures, the rest's, and the baseline's."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reportgen.analysis.study import Study
from reportgen.analysis.timeline import Timeline
from reportgen.checks.check import Check, Status
from reportgen.checks.diagnosis import Cause, Diagnosis, Growth
from reportgen.checks.judging import Trial, too_little
from reportgen.checks.performance import cautious_auc
from reportgen.checks.segments import LEAST_EXTRA_FALL
from reportgen.checks.verdict import overall
from reportgen.diagnosis import rest as without
from reportgen.diagnosis.course import find_onset, measure_growth
from reportgen.diagnosis.earlier import in_baseline
from reportgen.diagnosis.search import ADDS, Candidate
from reportgen.metrics.ranking import gini_fall
from reportgen.metrics.tally import NOBODY, Total
from reportgen.sources.counting.groups import Group, GroupCounter
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Fault

LEADING: dict[Fault, tuple[str, ...]] = {
    "calibration": ("calibration_level", "segments", "calibration_slope", "grade_backtest", "lgd_backtest"),
    "ranking": ("gini_fall", "ranking", "segments", "calibration_slope"),
    "slope": ("calibration_slope",),
}
IDEALS = {
    "calibration_level": 1, "calibration_slope": 1, "lgd_backtest": 1, "gini_fall": 0, "segments": 0, "class_level": 0,
}  # fmt: skip


def is_new(study: Study, counter: GroupCounter, whole: Performance, candidate: Candidate) -> bool:
    """False for a group that ranked as weakly in the baseline, allowing for the whole's fall."""
    earlier = in_baseline(study, counter, candidate.group) if candidate.fault == "ranking" else None
    if earlier is None or earlier.auc is None or study.reference is None:
        return True
    before = study.reference.auc
    kept = min(max(1 - (gini_fall(before, whole.auc).estimate.value or 0.0), 0.0), 1.0)
    now = replace(whole, counts=counter.tallies(whole.model, [candidate.group])[0]).auc
    fall = ((earlier.auc.value or 0.5) - 0.5) * kept + 0.5 - (now.value or 0.0)
    error = math.hypot((earlier.auc.se or 0.0) * kept, now.se or 0.0)
    return fall > max(ADDS * error, LEAST_EXTRA_FALL * ((before.value or 0.5) - 0.5))


def mature_periods(study: Study, line: Timeline) -> dict[str, Performance]:
    """Each period with outcomes, from the start of the version in use up to the last that is judged."""
    first = study.versions.start(study.period)
    last = study.cohort.periods[-1] if study.cohort.periods else None
    return {name: line.cohorts[name].whole for name in line.with_outcomes if first <= name <= (last or name)}


def locate(
    study: Study, start: Diagnosis, breaches: Sequence[Check], counter: GroupCounter, found: Sequence[Candidate]
) -> Diagnosis:
    """The diagnosis with its causes measured, and the rest judged again."""
    assert start.cohort and start.check
    whole = start.cohort.whole
    groups = [each.group for each in found]
    lines = [without.timeline_of(study, counts) for counts in counter.champion(groups)]
    cohorts = [without.cohort_of(line, start.cohort.periods) for line in lines]
    parts = [cohort.whole for cohort in cohorts if cohort]
    in_breach = [check.id for check in breaches]
    target = start.target
    causes = []
    for index, candidate in enumerate(found):
        by_period = mature_periods(study, lines[index])
        leading = ("class_level",) if target.label else LEADING[candidate.fault]
        cause = Cause(
            check=next((name for name in leading if name in in_breach), start.check.id),
            fault=candidate.fault,
            where=tuple(candidate.group.values()),
            share=parts[index].tally.total.weight / whole.tally.total.weight,
            explains=_of_loss(study, start, found, index)
            if candidate.fault == "ranking"
            else _of_gap([_gap(target.view(part), candidate.fault) for part in parts], index),
            own=parts[index],
            by_period=by_period,
            target=target,
            errors_before=candidate.own.errors_before(candidate.whole),
            is_weaker=candidate.fault == "calibration" and _is_weaker(study, parts[index], parts[-1]),
        )
        if not cause.is_dated:
            first = next(iter(study.timeline.with_outcomes), "")
            onset = find_onset(by_period, cause.own, target, cause.fault, first)
            cause = replace(cause, onset=onset, growth=_growth(study, counter, groups, lines, index))
        causes.append(cause)
    checks = without.judge_rest(study, lines[-1])
    passing = {check.id for check in checks if check.status == Status.GREEN}
    if whole.counts.sums is not None:  # a binary outcome's released rule asks for green
        passing |= {check.id for check in checks if _has_faded(check, breaches)}
    features: list[str] = []
    if {"score_psi", "feature_psi"} & set(in_breach):
        is_stable, features = without.judge_drift(study, lines[-1], counter, groups)
        passing |= {"score_psi"} if is_stable else set()
        passing |= {"feature_psi"} if set(without.shifted_features(breaches)) <= set(features) else set()
    return replace(
        start,
        finding="located",
        fault=causes[0].fault,
        causes=tuple(causes),
        rest=parts[-1],
        rest_status=overall(checks) if checks else Status.NOT_ASSESSED,
        rest_by_period=mature_periods(study, lines[-1]),
        rest_errors_before=(found[-1].whole - found[-1].own).errors_before(found[-1].whole),
        accounts_for=tuple(name for name in in_breach if name in passing),
        features=tuple(features),
        remains=tuple(check.id for check in checks if check.status.is_breach),
    )


def _is_weaker(study: Study, own: Performance, rest: Performance) -> bool:
    """Whether a group's Gini is clearly far below the rest's, for a kind that compares them."""
    policy = study.config.policy
    if not own.levels_are_compared or too_little(rest, policy):
        return False
    fall = gini_fall(rest.auc, cautious_auc(own, policy))
    return Trial(fall.estimate, fall.p, policy.segments.gini_fall, own).is_breach_at(study.config.significance)


def _has_faded(check: Check, breaches: Sequence[Check]) -> bool:
    """Whether a breach is inconclusive on the rest because half of it has gone, and not just for want of rows."""
    before = next((each.estimate.value for each in breaches if each.id == check.id), None)
    now, ideal = check.estimate.value, IDEALS.get(check.id)
    if check.status != Status.INCONCLUSIVE or before is None or now is None or ideal is None:
        return False
    return abs(now - ideal) <= abs(before - ideal) / 2


def _gap(part: Performance, fault: Fault) -> float:
    """How far a part is off, in units that add: its excess, or that of its slope times its predictions' spread."""
    if fault == "calibration":
        return part.excess
    tally = part.counts.tally
    mean = tally.everyone.weight @ tally.scores / tally.total.weight
    slope = part.calibration_slope.value
    return 0.0 if slope is None else float((slope - 1) * (tally.everyone.weight @ (tally.scores - mean) ** 2))


def _of_gap(gaps: Sequence[float], index: int) -> float:
    """A part's gap over that of all the parts which are off in its direction, so that it is never above 1."""
    alike = sum(gap for gap in gaps if gap * gaps[index] > 0)
    return gaps[index] / alike if alike else 0.0


def _of_loss(study: Study, start: Diagnosis, found: Sequence[Candidate], index: int) -> float:
    """The Gini that would return if the group ranked like the rest, over all that was lost.

    That is measured from the baseline's Gini, less what a narrower population explains, or else from the implied one.
    """
    assert start.cohort
    whole = start.cohort.whole
    everyone = found[0].whole
    gains = [
        max(each.own.regained(each.whole), 0.0) * each.whole.weight.sum() / everyone.weight.sum()
        if each.fault == "ranking"
        else 0.0
        for each in found
    ]
    before = study.reference.metrics["gini"].value if study.reference else None
    if start.expected_gini is not None:
        loss = min(start.expected_gini, before or 0.0) - (whole.gini.value or 0.0)
    else:
        loss = everyone.lost((whole.gini.value or 0.0) / before if before else None)
    return float(gains[index] / max(loss, sum(gains), 1e-12))


def _growth(
    study: Study, counter: GroupCounter, groups: Sequence[Group], lines: Sequence[Timeline], index: int
) -> Growth | None:
    """From the baseline to the reported period or dataset or, without one, from the first period to the last."""

    def split(period: str | None) -> tuple[Total, Total]:
        cohorts = [without.cohort_of(line, [period] if period else []) for line in lines]
        totals = [_scored(each.whole.counts) if each else NOBODY for each in cohorts]
        return totals[index], sum(totals[:index] + totals[index + 1 :], NOBODY)

    if index == 0 and (earlier := in_baseline(study, counter, groups[0])):
        growth = measure_growth((earlier.own, earlier.others), split(study.period))
        return growth and replace(growth, last=study.period)
    periods = [each for each in study.timeline.periods if study.period is None or each <= study.period]
    growth = measure_growth(split(periods[0]), split(periods[-1])) if len(periods) > 1 else None
    return growth and replace(growth, first=periods[0], last=periods[-1])


def _scored(counts: Slice) -> Total:
    return counts.tally.total + counts.unlabelled.mass.total
