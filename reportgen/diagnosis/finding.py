"""Diagnose a verdict: choose the rows and columns to search, and say whether its breach is located or general."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.study import Study
from reportgen.analysis.timeline import WINDOWS
from reportgen.checks.check import Check
from reportgen.checks.diagnosis import Diagnosis
from reportgen.checks.judging import STANDS_OUT
from reportgen.checks.segments import Segmentation
from reportgen.checks.verdict import Verdict
from reportgen.diagnosis.amount_remedies import AmountOptions
from reportgen.diagnosis.causes import is_new, locate, mature_periods
from reportgen.diagnosis.class_remedies import ClassOptions
from reportgen.diagnosis.course import find_onset
from reportgen.diagnosis.earlier import EarlierSums
from reportgen.diagnosis.remedies import Options, waiting
from reportgen.diagnosis.rest import expected_gini, is_of_performance, shifted_features
from reportgen.diagnosis.search import Candidate, Search, critical_z, find_causes
from reportgen.metrics.amount_groups import z_of_a_third
from reportgen.metrics.distribution import level_totals
from reportgen.metrics.probability import EPSILON, event_variance, expected_weight, split_deviance
from reportgen.sources.counting.binning import Binning
from reportgen.sources.counting.groups import GroupCounter
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.sources.rereading import Rereader, SourceChanged
from reportgen.tasks.performance import PROBABILITY_METRICS, Performance
from reportgen.tasks.target import Breach, Fault, Target

OF_THE_WHOLE = ("ranking", "gini_fall", "calibration_level", "calibration_slope")
OF_THE_LEVEL = ("calibration_level", "class_level", "lgd_backtest")
OPTIONS: dict[str, type[Options]] = {"amount": AmountOptions, "lgd": AmountOptions, "class": ClassOptions}
POWER = 1.28  # standard errors beyond the limit, at which a group is found nine times in ten
SHARED = 2 / 3
NARROWER = 0.75  # the share of a fall in Gini that the scores' spread, or a column's mix, must explain


def diagnose(study: Study, verdict: Verdict) -> Diagnosis:
    """The diagnosis. The data are read again only where a check of performance is in breach."""
    breaches = [check for check in verdict.worst_first if check.status.is_breach]
    if study.config.report == "rating" and breaches:
        return Diagnosis("unclear", "not_searched")
    if study.config.scale.pds and any(check.id == "grade_backtest" for check in breaches):
        breaches = [check for check in breaches if check.id != "grade_backtest"]  # the search knows no assigned PDs
        if not breaches:
            return Diagnosis("unclear", "not_searched")
    failing = list(filter(is_of_performance, breaches))
    if not failing:
        return Diagnosis("unclear", "not_performance") if breaches else Diagnosis()
    failing.sort(key=lambda check: (check.id not in OF_THE_WHOLE, check.is_detail))
    for leading in failing:
        cohort = _searched_rows(study, leading)
        targets = _targets(study, cohort.whole, failing)
        if target := next((each for each in targets if each.concerns(_as_breach(leading))), None):
            break
    else:
        return Diagnosis("unclear", "not_searched")
    expected = expected_gini(study.reference, cohort.whole.counts.tally)
    start = Diagnosis("unclear", check=leading, fault=_fault_of(leading), target=target, cohort=cohort)
    start = replace(start, by_period=mature_periods(study, study.timeline), expected_gini=expected)
    try:
        return _search(study, start, targets, breaches)
    except SourceChanged:
        return replace(start, why="source_changed")


def _as_breach(check: Check) -> Breach:
    return Breach(check.id, check.code, check.slice, check.metric, _fault_of(check))


def _targets(study: Study, whole: Performance, failing: Sequence[Check]) -> list[Target]:
    """Those of the kind that some breach concerns. Lacking its baseline, a target can only name a failing level."""
    breaches = list(map(_as_breach, failing))
    may_compare = study.reference is not None or _has_failing_level(failing)
    return [
        target
        for target in study.task.targets(whole, breaches, study.config.use == "probability")
        if any(map(target.concerns, breaches)) and (may_compare or not target.needs_baseline)
    ]


def _search(study: Study, start: Diagnosis, targets: Sequence[Target], breaches: Sequence[Check]) -> Diagnosis:
    """The first target under which a group stands out gives the causes."""
    assert start.check and start.cohort
    check = start.check
    config = study.config
    whole = start.cohort.whole
    counted = study.datasets[config.assessed]
    binnings = list(_binnings(study, start.cohort))
    counting = study.task.counting(config)
    scan = Rereader(config, study.frames, config.assessed, counted, binnings, shifted_features(breaches), counting)
    counter = GroupCounter(config, counted, scan, start.cohort.periods, counting, start.target)
    found: list[Candidate] = []
    search = None
    for target in targets if binnings else ():
        own, found = _search_for(target, study, whole, replace(counter, target=target), binnings, breaches)
        is_uneven = bool(found) and all(map(_is_widely_shared, found))
        found = [] if is_uneven else found
        if found or target is start.target:
            search = own
            columns = tuple(dict.fromkeys(each.column for each in own.binnings))
            start = replace(
                start, target=target, columns=columns, candidates=own.size, why="uneven" if is_uneven else None
            )
        if found:
            break
    counter = replace(counter, target=start.target)
    diagnosis = locate(study, start, breaches, counter, found) if found else _not_located(study, start, search)
    if found and check.id in diagnosis.remains and all(each.fault in start.target.incidental for each in found):
        found = []
        diagnosis = _not_located(study, replace(start, why="uneven"), search)
    groups = [each.group for each in found]
    is_whole = not groups and not counter.periods
    challengers = {
        model: [counted.models[model].whole] if is_whole else counter.tallies(model, groups)
        for model in config.models
        if model != config.champion
    }
    options = OPTIONS.get(study.task.name, Options)(study, diagnosis, whole)
    remedies = options.measure(challengers) + diagnosis.remedies
    return replace(diagnosis, remedies=remedies, accounts_for=options.credited(remedies, breaches))


def _search_for(
    target: Target,
    study: Study,
    whole: Performance,
    counter: GroupCounter,
    binnings: Sequence[Binning],
    breaches: Sequence[Check],
) -> tuple[Search, list[Candidate]]:
    """The first round of the search, and the groups that all its rounds find."""
    earlier = EarlierSums(study, counter, binnings) if target.needs_baseline else None
    search = Search.begin(counter, binnings, target.view(whole), target, earlier)
    found = find_causes(search, counter, (lambda _: True) if earlier else partial(is_new, study, counter, whole))
    return search, found or list(_failing_level(search, breaches))


def _fault_of(check: Check) -> Fault:
    is_level = check.is_calibration or check.code == "oe_ratio" or check.metric in PROBABILITY_METRICS
    return "calibration" if is_level else "ranking"


def _searched_rows(study: Study, check: Check) -> Cohort:
    """The rows that decided the check and, in monitoring, those of the last three periods that it has lasted."""
    if not study.period:
        return study.now.compared if check.id == "gini_fall" else study.cohort
    lasted = set(check.lasted) & set(study.timeline.last(WINDOWS[0], check.periods[-1], beside_baseline=True))
    periods = tuple(sorted({*check.periods, *lasted}))
    return study.cohort if periods == study.cohort.periods else study.timeline.pooled(periods)


def _binnings(study: Study, cohort: Cohort) -> Iterator[Binning]:
    """Each column that can tell rows apart. In monitoring, time is left to the onset."""
    config = study.config
    for column, levels in cohort.counts.segments.items():
        rows = {level: each.tally.total.rows for level, each in levels.items()}
        if len(rows) > 1:
            yield Binning.of_levels(column, "segment", {level: n for level, n in rows.items() if level != NO_LEVEL})
    for column, by_period in study.datasets[config.assessed].features.items():
        parts = [each for period, each in by_period.items() if not cohort.periods or period in cohort.periods]
        if any(len(part.numbers) for part in parts):
            yield Binning.of_numbers(column, [part.numbers for part in parts])
        elif column not in config.segments and (totals := level_totals(parts)):
            yield Binning.of_levels(column, "feature", {level: total.rows for level, total in totals.items()})
    periods = cohort.periods or tuple(study.timeline.with_outcomes)
    if not study.period and len(periods) > 1:
        yield Binning(study.now.period_column, "period", periods)


def _has_failing_level(breaches: Sequence[Check]) -> bool:
    """Whether the whole passes, and a level fails the check of segments."""
    names = {check.id for check in breaches}
    return "segments" in names and names.isdisjoint(OF_THE_WHOLE)


def _failing_level(search: Search, breaches: Sequence[Check]) -> Iterator[Candidate]:
    """Where the whole passes, the worst level that failed the check of segments, which needs no second proof."""
    found = next((check.evidence for check in breaches if check.id == "segments"), None)
    if not isinstance(found, Segmentation) or not _has_failing_level(breaches) or search.target.label:
        return
    worst = found.breaches[0]
    fault: Fault = "calibration" if worst.faults[0] == "oe_ratio" else "ranking"
    if fault not in search.target.faults:
        return
    for binning in (each for each in search.binnings if each.column == worst.column and each.role != "feature"):
        for condition in binning.conditions:
            if worst.level == (NO_LEVEL if condition.missing else condition.level or condition.start):
                own = search.sums_of({binning: condition})
                is_one_level = condition.start in (None, binning.levels[-1])
                if is_one_level and own.weight.any() and (search.whole - own).weight.any():
                    yield Candidate({binning: condition}, fault, 0.0, own, search.whole)
                    return


def _is_widely_shared(candidate: Candidate) -> bool:
    """Whether the other rows are off in the same direction, and by at least two thirds as much."""
    own, rest = (sums.oe_ratio[0] - 1 for sums in (candidate.own, candidate.whole - candidate.own))
    return bool(candidate.fault == "calibration" and own * rest > 0 and abs(rest) >= SHARED * abs(own))


def _not_located(study: Study, start: Diagnosis, search: Search | None) -> Diagnosis:
    """General if a third of the rows that held all of the fault would have been found, and no group comes close."""
    assert start.check and start.cohort
    check = start.check
    whole = start.cohort.whole
    by_period = start.by_period
    is_dated = check.id in ("calibration_level", "class_level", "gini_fall", "ranking") and by_period
    onset = find_onset(by_period, whole, start.target, start.fault, next(iter(by_period))) if is_dated else None
    start = replace(start, onset=onset)
    if start.why == "uneven":
        return replace(start, finding="general")
    if _is_narrower(study, start):
        return replace(start, finding="general", why="narrower")
    if search is None or not search.size:
        return replace(start, why="too_few" if search and search.binnings else "no_columns")
    errors_before = search.whole.errors_before(search.whole)
    if errors_before is not None and not whole.event_rate.below(1 - errors_before):
        return replace(start, why="no_group")  # MCC has fallen without more errors, which the search cannot see
    if search.mix[0] >= NARROWER:
        return replace(start, finding="general", why="mix", mix_column=search.mix[1])
    whole = search.whole_performance
    limit = critical_z(search.size)
    z = search.candidates[0].z if search.candidates else 0.0
    if not critical_z(search.size, STANDS_OUT) < z <= limit:
        if check.id == "segments" or check.metric:
            return replace(start, why="no_group")
        z = _if_in_a_third(check, whole)
        if z > limit + POWER or whole.skill == "constant":
            return replace(start, finding="general", why="even")
        if check.id == "lgd_backtest":  # some estimates alone may be off, which more rows would not locate
            return replace(start, why="no_group")
    events = whole.rows if start.target.waits_for_rows else whole.events
    return replace(start, why="too_few", remedies=(waiting(events, z, limit + POWER),) if events and z else ())


def _if_in_a_third(check: Check, whole: Performance) -> float:
    """The z of a third of the rows, had they all of the fault. A breach with no test is taken as 0.3 of Gini."""
    if check.id in OF_THE_LEVEL and whole.counts.sums is not None:
        return z_of_a_third(whole.oe_ratio.value or 0.0, whole.oe_ratio.se) if whole.oe_ratio.se else 0.0
    if check.id in OF_THE_LEVEL and whole.events:
        tally = whole.forecast.tally
        observed = tally.events.total.weight
        expected = expected_weight(tally)
        deviance = split_deviance(max(observed - expected * 2 / 3, 0.0), observed / 3, observed)
        return math.sqrt(deviance * expected / max(event_variance(tally), EPSILON))
    if check.p is None:
        return 0.3 * math.sqrt(6 * max(whole.smaller_class, 1) / whole.design_effect.ranking)
    return math.sqrt(2) * critical_z(1, max(check.p, 1e-300))


def _is_narrower(study: Study, start: Diagnosis) -> bool:
    """Whether Gini fell because the scores lie closer together, while each score means what it did."""
    assert start.check and start.cohort
    if start.check.id != "gini_fall" or study.reference is None or start.expected_gini is None:
        return False
    before = study.reference.metrics["gini"].value or 0.0
    now = start.cohort.whole.gini
    explained = before - start.expected_gini
    fall = before - (now.value or 0.0)
    return explained >= NARROWER * fall or (explained >= fall / 2 and not now.below(start.expected_gini))
