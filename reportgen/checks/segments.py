"""The check of each segment level, and in a validation of each period, against its own yardstick."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from operator import attrgetter

import numpy as np

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import Assessment
from reportgen.checks import performance as whole_checks
from reportgen.checks.check import Check, Status
from reportgen.checks.judging import (
    STANDS_OUT,
    Judgement,
    Trial,
    follow_whole,
    judge_parts,
    too_little,
    with_holm,
    without_breach,
)
from reportgen.checks.performance import BARELY, cautious_auc, inverted_p, level_trial
from reportgen.config.policy import Floor, Policy, SegmentLimits
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.ranking import Fall, gini_fall
from reportgen.sources.cleaning.readers import level_key
from reportgen.tasks.performance import Performance

Key = tuple[str, str, str]
"""A column, one of its levels, and the fault that is tested for."""
NOT_INVERTED = Floor(red=0)
LEAST_EXTRA_FALL = 0.1  # of a level's Gini beyond the whole's fall, for the level to stand out
LEVELS_BESIDE = 5
NEXT_TO_NONE = 1 / 3  # of the Gini elsewhere, below which a level's whole interval must lie to be that of chance
OF_RANKING = ("inverted", "gini_fall", "chance")


@dataclass(frozen=True)
class Peers:
    """The other levels of a level's column: their means, by weight."""

    gini: Estimate
    accuracy: float
    fall: Fall
    """That of the level's Gini from theirs."""


@dataclass(frozen=True)
class LevelTest:
    """One segment level's tests."""

    column: str
    level: str
    own: Performance
    status: Status = Status.NOT_ASSESSED
    faults: tuple[str, ...] = ()
    """Any of inverted, gini_fall, chance and oe_ratio."""
    yardstick: str | None = None
    """baseline, implied or, for a period, whole. The whole's Gini is no fair one for a level, whose rows are alike."""
    expected_auc: Estimate | None = None
    fall: Fall | None = None
    p: float | None = None
    """The smallest Holm-adjusted p-value among the faults."""
    judgement: Judgement | None = None
    """That of its worst test, which may rest on a longer window."""
    concern: str | None = None
    """The fault that its worst test looks for."""
    is_period: bool = False
    is_waived: bool = False
    """Set only where another level's breach counts."""
    peers: Peers | None = None
    """For a kind whose levels are compared."""
    is_weaker: bool = False
    """Whether its Gini is clearly far below its peers', which is no breach: its rows may just be harder."""

    @property
    def is_at_chance(self) -> bool:
        """Whether it is shown to have next to none of its peers' skill, and is not simply a level of one easy class."""
        own = self.own
        if not self.peers or not own.gini.below(NEXT_TO_NONE * (self.peers.gini.value or 0.0)):
            return False
        has_skill = own.skill == "real" and (own.gini.value or 0.0) >= BARELY
        guessing = own.metrics(("majority_accuracy",))["majority_accuracy"].value or 0.0
        return not has_skill and own.event_rate.below(max(self.peers.accuracy, guessing))

    @property
    def judged(self) -> "LevelTest":
        """The level as it was measured for its worst test."""
        return self.judgement.trial.evidence if self.judgement else self

    @property
    def departure(self) -> float:
        """How far its first fault takes it from what was expected, as a log ratio."""
        found = self.judged.peers.fall if self.judged.peers and self.concern == "chance" else self.judged.fall
        fall = found.estimate.value if found else None
        ratio = self.judged.own.oe_ratio.value if self.faults[:1] == ("oe_ratio",) else 1 - (fall or 0.0)
        return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


@dataclass(frozen=True)
class Segmentation:
    """The tests of every level of every segment."""

    tests: tuple[LevelTest, ...]
    only_between: tuple[str, Estimate] | None = None
    """A column whose levels are all that the score tells apart, with the mean Gini within them."""

    def levels_beside(self, test: LevelTest) -> list[LevelTest]:
        """A level and a few others of its column, for a small chart."""
        others = [each for each in self.assessed if each.column == test.column and each is not test]
        return [test, *others[:LEVELS_BESIDE]]

    @property
    def assessed(self) -> list[LevelTest]:
        return [test for test in self.tests if test.status != Status.NOT_ASSESSED]

    @property
    def breaches(self) -> list[LevelTest]:
        """The levels in breach, worst first."""
        found = (test for test in self.tests if test.status.is_breach and not test.is_waived)
        return sorted(found, key=lambda test: (test.status.rank, -test.departure))

    @property
    def weaker(self) -> list[LevelTest]:
        """The levels that are much weaker than their peers, first those that no baseline vouches for."""
        found = (test for test in self.tests if test.is_weaker)
        return sorted(found, key=lambda test: (test.yardstick is not None, test.own.gini.value))

    @property
    def suspect(self) -> LevelTest | None:
        """The first level that shows an early sign."""
        return next((test for test in self.tests if test.judgement and test.judgement.is_early_sign), None)


def segments(assessment: Assessment) -> Check:
    """The value is the number of levels in breach. One Holm adjustment covers every test of every column."""
    levels = cache(lambda cohort: _measure_levels(assessment, cohort))
    judgements = judge_parts(assessment, lambda cohort: dict(_trials(assessment, cohort, levels(cohort))))
    if any(each.status.is_breach or each.is_early_sign for each in judgements.values()):
        judgements = _beside_the_whole(assessment, judgements)
    by_level: dict[tuple[str, str], dict[str, Judgement]] = {}
    for (column, level, fault), judgement in judgements.items():
        by_level.setdefault((column, level), {})[fault] = judgement
    tests = tuple(
        _judge_level(assessment, test, by_level.get((test.column, test.level), {}))
        for test in levels(assessment.cohort)
    )
    return about_worst_level(assessment, Segmentation(_mark_weaker(assessment, tests), _only_between(assessment)))


def limits_of(policy: Policy, column: str, level: str) -> SegmentLimits:
    """A level's own limits, completed from those of all levels."""
    own = (dict(limits) for name, limits in policy.levels.items() if is_level(name, column, level))
    return policy.segments.model_copy(update={key: each for key, each in next(own, {}).items() if each is not None})


def is_level(name: str, column: str, level: str) -> bool:
    """Whether a config's `column=level` names this level."""
    before, _, after = name.partition("=")
    return before.strip() == column and level_key(after) == level_key(level)


def about_worst_level(assessment: Assessment, found: Segmentation) -> Check:
    tests = found.tests
    whole, limits = assessment.focus, assessment.config.policy.segments
    check = Check(
        "segments", Status.GREEN, "", whole.dataset, whole.model, Estimate(len(found.breaches)), limits, evidence=found
    )
    if worst := next(iter(found.breaches), None):
        check = replace(check, limits=limits_of(assessment.config.policy, worst.column, worst.level))
        check = replace(
            check, status=worst.status, code=worst.faults[0], p=worst.p, slice=f"{worst.column}={worst.level}"
        )
    elif found.only_between:
        check = replace(check, status=Status.INCONCLUSIVE, code="only_between", slice=found.only_between[0])
    else:
        status, code = without_breach((test.judgement for test in tests if test.judgement), _share_judged(tests))
        nothing = Estimate.undefined(Undefined.NOTHING_ASSESSED)
        check = replace(
            check, status=status, code=code, estimate=nothing if status == Status.NOT_ASSESSED else Estimate(0)
        )
        if found.weaker and code != "not_significant":
            weakest = found.weaker[0]
            status = status if weakest.yardstick else Status.INCONCLUSIVE
            if status == Status.GREEN or not weakest.yardstick:
                where = f"{weakest.column}={weakest.level}"
                check = replace(check, status=status, code="weaker", estimate=Estimate(0), slice=where)
    named = worst or (found.suspect if check.code == "not_significant" else None)
    return replace(check, cohort=named.judgement.cohort if named and named.judgement else assessment.cohort)


def _measure_levels(assessment: Assessment, cohort: Cohort) -> list[LevelTest]:
    levels = [LevelTest(column, *item) for column, found in cohort.segments.items() for item in found.items()]
    if cohort.whole.levels_are_compared:
        levels = [each for _, own in groupby(levels, attrgetter("column")) for each in _with_peers(assessment, [*own])]
    levels += [LevelTest(assessment.period_column, *item, is_period=True) for item in assessment.period_levels.items()]
    return [_with_yardstick(assessment, test) for test in levels]


def _with_peers(assessment: Assessment, levels: list[LevelTest]) -> Iterator[LevelTest]:
    """One column's levels. The peers' Gini is a mean within levels, so telling the levels apart adds nothing to it."""
    policy = assessment.config.policy

    def terms(own: Performance) -> list[float]:
        weight = 0.0 if own.lacking else own.tally.total.weight
        gini, se, accuracy = (weight * (each or 0.0) for each in (own.gini.value, own.gini.se, own.event_rate.value))
        return [weight, gini, se**2, accuracy, 0 if own.lacking else own.smaller_class]

    sums = np.array([terms(test.own) for test in levels])
    for test, others in zip(levels, sums.sum(axis=0) - sums, strict=True):
        weight, gini, variance, accuracy, evidence = others.tolist()
        if too_little(test.own, policy) or evidence < policy.min_events:
            yield test
            continue
        mean = Estimate.normal(gini / weight, max(variance, 0.0) / weight**2)
        fall = gini_fall(mean.rescaled(0.5, 0.5), cautious_auc(test.own, policy, assessment.precedents))
        yield replace(test, peers=Peers(mean, accuracy / weight, fall))


def _mark_weaker(assessment: Assessment, tests: tuple[LevelTest, ...]) -> tuple[LevelTest, ...]:
    """A level that is much weaker than its peers is green only where the baseline shows that it always was."""
    config = assessment.config
    trials = with_holm(
        {
            at: Trial(fall.estimate, fall.p, limits_of(config.policy, test.column, test.level).gini_fall, test)
            for at, test in enumerate(tests)
            if (fall := test.peers and test.peers.fall)
        }
    )

    def marked(at: int, test: LevelTest) -> LevelTest:
        if at not in trials or not trials[at].is_breach_at(config.significance) or set(test.faults) & set(OF_RANKING):
            return test
        is_open = test.status == Status.GREEN and not test.yardstick
        return replace(test, is_weaker=True, status=Status.INCONCLUSIVE if is_open else test.status)

    return tuple(marked(at, test) for at, test in enumerate(tests))


def _with_yardstick(assessment: Assessment, test: LevelTest) -> LevelTest:
    """The level with its own AUC in the baseline, or else the one that its probabilities imply."""
    policy, baseline = assessment.config.policy, assessment.reference
    if too_little(test.own, policy):
        return test
    before = baseline and baseline.levels(test.column, [test.level]).get(test.level)
    if baseline and before and baseline.evidence_in(before) >= policy.min_events:
        yardstick, expected = "baseline", before.auc
    elif assessment.config.use == "probability" and (implied := test.own.implied_auc):
        yardstick, expected = "implied", implied
    elif test.is_period:
        yardstick, expected = "whole", assessment.current.whole.auc
    else:
        return test
    fall = gini_fall(expected, cautious_auc(test.own, policy, assessment.precedents))
    return replace(test, yardstick=yardstick, expected_auc=expected, fall=fall)


def _trials(assessment: Assessment, cohort: Cohort, levels: list[LevelTest]) -> Iterator[tuple[Key, Trial]]:
    """Each test that each level can take. Under shared shocks, a level's O/E is held against the whole's."""
    policy = assessment.config.policy
    correlation = policy.asset_correlation or 0.0
    like = [*assessment.precedents, cohort.whole.precedent]
    for test in levels:
        own, shortfall = test.own, too_little(test.own, policy)
        limits = limits_of(policy, test.column, test.level)
        if cautious_auc(own, policy, like).below(0.5):
            yield (
                (test.column, test.level, "inverted"),
                Trial(own.gini, inverted_p(own, policy, like), NOT_INVERTED, test, shortfall),
            )
        fall = test.fall or Fall(Estimate.undefined(own.lacking or Undefined.NOTHING_ASSESSED))
        trial = Trial(fall.estimate, fall.p, limits.gini_fall, test, shortfall, ideal=0.0)
        yield (test.column, test.level, "gini_fall"), trial
        if test.peers and test.is_at_chance:
            trial = Trial(test.peers.fall.estimate, test.peers.fall.p, limits.gini_fall, test, ideal=0.0)
            yield (test.column, test.level, "chance"), trial
        if assessment.config.use == "probability":
            trial = level_trial(own, limits.oe_ratio, policy, correlation if test.is_period else 0.0, like)
            if correlation and trial.p is not None and not test.is_period:
                trial = replace(trial, p=own.stands_out_p(cohort.whole))
            yield (test.column, test.level, "oe_ratio"), replace(trial, evidence=test)


def _beside_the_whole(assessment: Assessment, judgements: dict[Key, Judgement]) -> dict[Key, Judgement]:
    """Where the whole has the same fault, a level fails only if it also differs from the rest."""
    is_probability = assessment.config.use == "probability"
    slope_is_off = is_probability and whole_checks.calibration_slope(assessment).status.is_breach
    ranking = whole_checks.ranking(assessment)
    has_fallen = bool(assessment.reference) and whole_checks.gini_fall(assessment).status.is_breach
    shared = {
        "inverted": ranking.code == "inverted"
        and not any(each.trial.evidence.own.skill == "real" for each in judgements.values()),
        "gini_fall": has_fallen or slope_is_off or ranking.status.is_breach,
        "oe_ratio": slope_is_off
        or (is_probability and whole_checks.calibration_level(assessment, of_scores=True).status.is_breach),
    }
    beside = with_holm(
        {
            key: replace(each.trial, p=_stands_out_p(assessment, key[2], each))
            for key, each in judgements.items()
            if shared.get(key[2])
        }
    )
    return {
        key: follow_whole(each)
        if (each.status.is_breach or each.is_early_sign) and key in beside and not beside[key].is_breach_at(STANDS_OUT)
        else each
        for key, each in judgements.items()
    }


def _stands_out_p(assessment: Assessment, fault: str, judgement: Judgement) -> float | None:
    test: LevelTest = judgement.trial.evidence
    whole = judgement.cohort.whole
    if judgement.trial.p is None or fault == "inverted":
        return None
    if fault == "oe_ratio":
        return test.own.stands_out_p(whole)
    if test.yardstick == "whole":
        return judgement.trial.p
    is_baseline = test.yardstick == "baseline" and assessment.reference
    before = assessment.reference.auc if assessment.reference and is_baseline else whole.implied_auc
    assert before
    kept = 1 - (gini_fall(before, whole.auc).estimate.value or 0.0)
    fall = gini_fall((test.expected_auc or before).rescaled(kept, (1 - kept) / 2), test.own.auc)
    return fall.p if (fall.estimate.value or 0.0) > LEAST_EXTRA_FALL else 1.0


def _judge_level(assessment: Assessment, test: LevelTest, judgements: dict[str, Judgement]) -> LevelTest:
    """The level with its worst status. Where its Gini has no yardstick, it is green only if it beats chance."""
    fall = judgements["gini_fall"]
    if fall.status.is_breach:  # which says more than that the level is now at chance
        judgements = {fault: each for fault, each in judgements.items() if fault != "chance"}
    is_optional = "oe_ratio" in judgements and not test.own.levels_must_rank
    if is_optional and not (fall.status.is_breach or fall.is_early_sign or fall.code == "follows_whole"):
        judgements = {fault: each for fault, each in judgements.items() if each is not fall}
    elif fall.status == Status.NOT_ASSESSED:
        for cohort in assessment.windows():
            own = cohort.segments.get(test.column, {}).get(test.level, test.own)
            if not too_little(own, assessment.config.policy):
                status, code = (
                    (Status.GREEN, "within_limits") if own.skill == "real" else (Status.INCONCLUSIVE, "unproven")
                )
                trial = Trial(own.gini, None, NOT_INVERTED, replace(test, own=own))
                judgements = judgements | {"gini_fall": Judgement(status, code, trial, cohort)}
                if status == Status.GREEN:
                    break

    def gravity(item: tuple[str, Judgement]) -> tuple[object, ...]:
        fault, each = item
        p = -1.0 if fault == "chance" else each.trial.p or 0.0  # at chance, a level's O/E is beside the point
        return each.status.rank, each.code != "follows_whole", not each.is_early_sign, p

    ordered = sorted(judgements.items(), key=gravity)
    faults = {fault: each.trial.p or 0.0 for fault, each in ordered if each.status.is_breach}
    worst = ordered[0][1]
    if "oe_ratio" in judgements and worst.status == Status.NOT_ASSESSED:
        worst = replace(worst, trial=judgements["oe_ratio"].trial)
    return replace(
        test,
        status=worst.status,
        faults=tuple(faults),
        p=min(faults.values(), default=None),
        judgement=worst,
        concern=ordered[0][0],
    )


def _share_judged(tests: tuple[LevelTest, ...]) -> float:
    """The share of the expected events, or for a score of the events, in levels that could be judged."""
    sizes = [test.own.expected_events or test.own.events for test in tests]
    judged = (
        size
        for size, test in zip(sizes, tests, strict=True)
        if test.status != Status.NOT_ASSESSED or (test.judgement and test.judgement.trial.can_be_judged)
    )
    return sum(judged) / sum(sizes) if sum(sizes) else 0.0


def _only_between(assessment: Assessment) -> tuple[str, Estimate] | None:
    """The first column within whose levels the score is shown to rank next to nothing, though it ranks overall."""
    config, whole = assessment.config, assessment.focus
    if not whole.gini.above(BARELY):
        return None
    for column, levels in assessment.cohort.segments.items():
        measured = [own for own in levels.values() if not too_little(own, config.policy)]
        events = sum(own.events for own in measured)
        if column not in (config.grade, config.models[config.champion].column) and events > whole.events / 2:
            value = sum(own.events * (own.gini.value or 0.0) for own in measured) / events
            variance = sum((own.events * (own.gini.se or 0.0)) ** 2 for own in measured) / events**2
            within = Estimate.normal(value, variance)
            if abs(value) < BARELY / 2 and within.below(max(BARELY, (whole.gini.value or 0.0) / 3)):
                return column, within
    return None
