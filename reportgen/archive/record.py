"""What the archive's reports have said of each period, and what a new report must add: corrections and changes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reportgen.analysis.baseline import feature_kinds, from_stored
from reportgen.analysis.reported import Accepted, Correction, Reported, SettingChange
from reportgen.analysis.study import Study
from reportgen.analysis.timeline import Assessment, PeriodRecord
from reportgen.archive.baselines import has_other_bins, has_same_baseline
from reportgen.archive.history import ModelArchive, Revision, basis_of
from reportgen.bundle.comparison import agree, rules_of
from reportgen.bundle.resolved import RESOLVED, unset_default_significance
from reportgen.checks.check import Status
from reportgen.checks.registry import CHECKS, run_checks
from reportgen.config.baselines import OtherBaseline
from reportgen.config.policy import CUTOFF_METRICS, Policy
from reportgen.errors import OutputError, Problem
from reportgen.tasks.registry import TASKS
from reportgen.version import RULES_VERSION


@dataclass
class _Told:
    """What has been reported of one period."""

    statuses: dict[str, str] = field(default_factory=dict)
    judges: dict[str, Revision] = field(default_factory=dict)
    """By check, the report whose limits and baseline gave the status."""
    waived: set[str] = field(default_factory=set)
    figures: Revision | None = None
    """The last report of its figures, with outcomes if any had them."""


def continue_record(study: Study, archive: ModelArchive) -> Reported:
    """The record that the report of `study.period` takes over."""
    period = study.period
    assert period
    reports = [each for each in archive.oldest_first if each.results["period"] and each.period <= period]
    if not reports:
        return study.history.reported
    told = _read_reports(reports)
    last = max(reports, key=lambda each: each.period)
    own = last.entry.history if last.period == period else None
    corrections = {each.period: each for each in own.corrections} if own else {}
    corrected = {name for each in reports if each.entry.history for name in each.entry.history.corrected}
    for name, each in told.items():
        statuses = each.statuses | (_judge_again(study, name, each) if name < period else {})
        if statuses != each.statuses:
            corrected.add(name)
        if correction := _correction(study, name, each, statuses):
            corrections[name] = correction
        each.statuses = statuses
    accepted = {
        waiver["key"]: {part: Accepted(**each) for part, each in waiver["accepted"].items()}
        for waiver in last.results.get("waivers", ())
    }
    return replace(
        study.history.reported,
        statuses={name: each.statuses for name, each in sorted(told.items())},
        waived={name: tuple(sorted(each.waived)) for name, each in sorted(told.items()) if each.waived},
        corrections=tuple(corrections[name] for name in sorted(corrections)),
        corrected=tuple(sorted(corrected)),
        changes=_changes(study, reports),
        previous=max((each.period for each in reports if each.period < period), default=None),
        in_breach=_in_breach([each for each in reports if each.period < period]),
        last_judged={check["id"]: check["period"] for check in last.results["checks"] if check["period"]},
        accepted={key: parts for key, parts in accepted.items() if parts},
    )


def _read_reports(reports: Sequence[Revision]) -> dict[str, _Told]:
    """Each period's statuses. A report of the first release judged the past anew, so only its own checks count."""
    found: dict[str, _Told] = {}
    for report in reports:
        judged = {(check["period"], check["id"]): check for check in report.results["checks"]}
        for name, entry in report.periods.items():
            if name > report.period:
                continue
            told = found.setdefault(name, _Told())
            if entry["mature"] or not (told.figures and told.figures.periods[name]["mature"]):
                told.figures = report
            for check, status in entry["statuses"].items():
                if status == Status.NOT_ASSESSED and not entry["mature"]:
                    continue
                own = judged.get((name, check))
                if own or check not in told.judges:
                    told.judges[check] = report
                if report.entry.history or told.judges[check] is report:
                    told.statuses[check] = status
                if own:
                    told.waived = told.waived | {check} if own.get("waived") else told.waived - {check}
    return found


def _judge_again(study: Study, name: str, told: _Told) -> dict[str, str]:
    """The statuses that a change in the period's data bears on, under the limits and baseline that first gave them."""
    if not told.figures or name not in study.by_period or told.figures.entry.archive.basis != basis_of(study.config):
        return {}
    entry = told.figures.periods[name]
    record = study.records[name]
    has_new_scores = _has_new_scores(study, told.figures, entry, record)
    if not (has_new_scores or _has_new_outcomes(entry, record)):
        return {}
    return {
        check.id: check.status.value
        for judge in {each.folder: each for each in told.judges.values()}.values()
        for check in run_checks(_as_judged_by(study, name, judge))
        if told.judges.get(check.id) is judge
        if record.mature or not check.needs_outcomes
        if has_new_scores or check.needs_outcomes or check.id == "data_quality"
    }


def _correction(study: Study, name: str, told: _Told, statuses: Mapping[str, str]) -> Correction | None:
    """What to tell, if the worst of the period's checks that count has entered, left or moved within a breach."""
    is_ranking = study.config.use == "ranking"
    idle = told.waived | {check for check, kind in CHECKS.items() if kind.is_calibration and is_ranking}
    was = {check: Status(status) for check, status in told.statuses.items() if check not in idle}
    now = {check: Status(statuses[check]) for check in was}
    moved = tuple(check for check in was if was[check] != now[check] and (was[check].is_breach or now[check].is_breach))
    return Correction(name, _worst(was), _worst(now), moved) if moved and _worst(was) != _worst(now) else None


def _worst(statuses: Mapping[str, Status]) -> str:
    assessed = (each for each in statuses.values() if each != Status.NOT_ASSESSED)
    return min(assessed, key=lambda status: status.rank, default=Status.NOT_ASSESSED).value


def _has_new_outcomes(entry: Mapping[str, Any], record: PeriodRecord) -> bool:
    if not (entry["mature"] and record.mature):
        return False
    names = {"gini", *(task.performance.mean_name for task in TASKS.values())} & record.metrics.keys()
    is_same = all(agree(entry["metrics"].get(name, {}).get("value"), record.metrics[name].value) for name in names)
    return not is_same or (entry["rows"], entry["events"]) != (record.rows, record.events)


def _has_new_scores(study: Study, report: Revision, entry: Mapping[str, Any], record: PeriodRecord) -> bool:
    """Whether the scores or the features have changed. A feature's PSI tells only on the same baseline and bins."""
    if (entry["scored"], entry["fingerprint"]) != (record.scored, record.fingerprint):
        return True
    shared = entry["features"].keys() & record.features.keys()
    has_moved = any(not agree(entry["features"][each]["value"], record.features[each].value) for each in shared)
    return has_moved and has_same_baseline(study, report) and not has_other_bins(study, report)


def _as_judged_by(study: Study, name: str, judge: Revision) -> Assessment:
    """The period under a report's limits and baseline. Limits on another cut-off than today's cannot be tried again."""
    policy = _policy_of(judge)
    if _cutoff_in(_settings_of(judge)) != _cutoff_in(study.config.model_dump()):
        others = {metric: each for metric, each in policy.metrics.items() if metric not in CUTOFF_METRICS}
        policy = policy.model_copy(update={"metrics": others})
    assessment = replace(study.by_period[name], config=study.config.model_copy(update={"policy": policy}))
    if study.versions.start(name) != study.versions.start(judge.period) or has_same_baseline(study, judge):
        return assessment
    if judge.results["baseline"] is None or judge.entry.archive.basis != basis_of(study.config):
        return assessment
    reference = from_stored(judge.baseline)
    features = {column: parts for column, parts in assessment.features.items() if column in feature_kinds(reference)}
    return replace(assessment, reference=reference, features=features)


def _settings_of(report: Revision) -> dict[str, Any]:
    try:
        return dict(json.loads((report.folder / RESOLVED).read_bytes())["config"])
    except (OSError, ValueError, LookupError):
        raise OutputError(Problem(str(report.folder / RESOLVED), "cannot be read.", "Restore it.")) from None


def _cutoff_in(settings: Mapping[str, Any]) -> tuple[float] | None:
    cutoff = settings["models"][settings["champion"]].get("cutoff")
    return None if cutoff is None else (cutoff,)


def _policy_of(report: Revision) -> Policy:
    given = _settings_of(report)["policy"]
    if rules_of(report.results) == 1:
        unset_default_significance(given)
    return Policy.model_validate(given)


def _in_breach(reports: Sequence[Revision]) -> tuple[str, ...]:
    """The checks whose breach has not yet been followed by a green."""
    found: dict[str, None] = {}
    for report in sorted(reports, key=lambda each: each.period):
        statuses = {check["id"]: Status(check["status"]) for check in report.results["checks"]}
        found = {name: None for name in found if statuses.get(name, Status.GREEN) != Status.GREEN}
        found |= {name: None for name, status in statuses.items() if status.is_breach}
    return tuple(found)


def _changes(study: Study, reports: Sequence[Revision]) -> tuple[SettingChange, ...]:
    """The changes so far, with those since the period before; in an archive of one period, since its last revision."""
    last = max(reports, key=lambda each: (each.period != study.period, each.period))
    return (*(last.entry.history.changes if last.entry.history else ()), *_changes_since(study, last))


def _changes_since(study: Study, last: Revision) -> Iterator[SettingChange]:
    config = study.config
    period = str(study.period)
    then = _settings_of(last)
    if last.entry.archive.basis != basis_of(config):
        yield SettingChange(period, "model", then["champion"], config.champion)
    is_same_term = study.versions.start(last.period) == study.versions.start(period)
    was = last.results["baseline"]
    now = study.reference.name if study.reference else None
    is_range = isinstance(study.baseline_setting, OtherBaseline) and not study.baseline_setting.folder
    is_redefined = is_range or last.entry.archive.basis != basis_of(config)
    if is_same_term and not (was == now and is_redefined) and not has_same_baseline(study, last):
        yield SettingChange(period, "baseline", was, now)
    policies = (_policy_of(last), config.policy)
    columns = [column for policy in policies for column in policy.features]
    old, new = (dict(_limits(policy, columns)) for policy in policies)
    for key in old | new:
        if old.get(key) != new.get(key):
            yield SettingChange(period, "limit", old.get(key), new.get(key), key)
    before, after = map(_cutoff_in, (then, config.model_dump()))
    if before != after:
        yield SettingChange(period, "cutoff", before, after)
    if then["use"] != config.use:
        yield SettingChange(period, "use", then["use"], config.use)
    if rules_of(last.results) != RULES_VERSION:
        yield SettingChange(period, "rules", str(rules_of(last.results)), str(RULES_VERSION))


def _limits(policy: Policy, columns: Sequence[str]) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Each number or range of the policy, by its dotted key, with the limits that these features have."""
    policy = policy.model_copy(update={"features": dict.fromkeys(columns, policy.feature_psi) | policy.features})

    def walk(node: Any, key: str) -> Iterator[tuple[str, tuple[float, ...]]]:
        if isinstance(node, dict):
            for name, each in node.items():
                yield from walk(each, f"{key}.{name}".lstrip("."))
        elif node is not None:
            yield key, tuple(node) if isinstance(node, tuple) else (node,)

    return walk(policy.model_dump(exclude={"significance"} - policy.model_fields_set), "")
