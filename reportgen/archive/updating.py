"""Bring one period of a model's archive up to date: whether its report still stands, and what a new one restates.

Later periods arriving, and old files leaving, are not changes.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from reportgen import pipeline
from reportgen.analysis.baseline import as_stored, from_stored
from reportgen.analysis.study import Study
from reportgen.analysis.timeline import WINDOWS
from reportgen.archive import history
from reportgen.archive.baselines import (
    comparable_revisions,
    has_other_bins,
)
from reportgen.archive.history import ArchiveEntry, Lineage, Restated, Revision, periods_in
from reportgen.archive.reader import StudyReader
from reportgen.archive.record import continue_record
from reportgen.bundle.comparison import agree, as_stored_then, baseline_as_stored_then, differences, redefined_since
from reportgen.bundle.encodings import with_recorded_encodings
from reportgen.bundle.evidence import collect_build_info
from reportgen.bundle.manifest import Manifest
from reportgen.checks.warnings import StudyWarning, find_warnings
from reportgen.config.split import SHARED
from reportgen.metrics.periods import Period
from reportgen.render.catalogues import find_untranslated
from reportgen.render.document import BuildInfo
from reportgen.render.report import Report
from reportgen.tasks.registry import TASKS
from reportgen.writers.registry import FORMATS

OWN = ("scored", "rows", "events", "mature", "fingerprint", "features")
COUNTS = ("scored", "rows", "events")
METRICS = (*(name for task in TASKS.values() for name in task.performance.period_metrics), "mean_score", "psi")
PSIS = ("psi", "feature_psi")
WITHOUT_OUTCOMES = ("scored", "mean_score", *PSIS)
SHARE_MAY_MOVE = 0.01  # so that one row mended in one level sends no correction to all the others


def update_period(
    reader: StudyReader, period: str, formats: Sequence[str]
) -> tuple[Revision, bool, tuple[StudyWarning, ...]]:
    """The revision that now stands for the period, whether it is new, and the warnings about today's data."""
    if before := reader.archive.current.get(period):
        config = with_recorded_encodings(reader.config, before.results, before.baseline)
        if config is not reader.config:  # another guess at an encoding is no change in the data
            with suppress(_Changed):
                other = StudyReader(config, reader.archive, reader.progress, reader.frames)
                _update(other, period, formats, may_revise=False)
                return before, False, find_warnings(reader.study(period)[0])
    return _update(reader, period, formats, may_revise=True)


class _Changed(Exception):
    """The revision no longer stands."""


def _update(
    reader: StudyReader, period: str, formats: Sequence[str], *, may_revise: bool
) -> tuple[Revision, bool, tuple[StudyWarning, ...]]:
    archive = reader.archive
    study, span = reader.study(period)
    study = replace(study, history=replace(study.history, archived_as=period))
    before = archive.current.get(period)
    number = before.entry.revision + 1 if before else 1
    folder = archive.folder / period / f"r{number}"
    earlier = list[Revision]()
    if study.config.report == "monitoring":
        if before and _outlives_its_rows(before, study):
            return before, False, find_warnings(study) + find_untranslated(study.config)
        study.timeline.reported(period)
        earlier = comparable_revisions(study, archive)
        known = replace(study.history, periods=history.recall_periods(earlier, period))
        study = replace(study, wanted_period=period, history=known)
        study = study.continuing(continue_record(study, archive))

    def stamp_if_changed(report: Report) -> Report | None:
        reasons = _reasons(before, report, formats) if before else ()
        if before and not reasons:
            return None
        if not may_revise:
            raise _Changed
        lineage = Lineage(
            period=period,
            sequence=1 + max((each.entry.archive.sequence for each in archive.current.values()), default=0),
            basis=history.basis_of(study.config),
            as_of_is_derived=reader.derives_as_of,
            baseline_periods=span.periods,
            baseline_from_archive=span.archived is not None and span.archived is study.history.reference,
            left_behind=history.left_behind(study, archive),
            replaces=before.manifest.report_id if before else None,
            reasons=reasons,
        )
        if before:
            restated = _since_revision(before.results, report.results)
            if period == max(archive.current):
                restated = chain(restated, _moved_shares(before.results, report.results))
        else:
            restated = _since_earlier_reports([each for each in earlier if each.period < period], report)
        reported = study.history.reported if study.period else None
        restated = chain(_corrected_statuses(study, before), restated)
        entry = ArchiveEntry(revision=number, restated=tuple(restated), archive=lineage, history=reported)
        return history.stamp(report, entry)

    report, files = pipeline.run_stages(
        study, amend=stamp_if_changed, formats=formats, folder=folder, progress=reader.progress
    )
    if files:
        archive.current[period] = Revision.read(folder)
    return archive.current[period], bool(files), report.verdict.warnings


def _outlives_its_rows(before: Revision, study: Study) -> bool:
    """Whether it is an old period whose file is gone, which stands. The newest vanishing is a fault in the data."""
    periods = study.timeline.periods
    if not periods or before.period in periods or before.period > periods[-1]:
        return False
    return not _config_changed(before.manifest, collect_build_info(replace(study, wanted_period=None)))


def _reasons(before: Revision, report: Report, formats: Sequence[str]) -> tuple[str, ...]:
    """Why the revision no longer stands; nothing if it does."""
    study = report.study
    window = max(study.timeline.window_size, *WINDOWS)
    redefined = redefined_since(before.results, report)
    results = as_stored_then(before.results, report.results, redefined)
    is_rebinned = bool(redefined) and has_other_bins(study, before)
    is_rebased = False
    if study.reference and (study.period or is_rebinned):
        baseline = baseline_as_stored_then(before.baseline, as_stored(study.for_later_reports), redefined)
        is_rebased = bool(differences(before.baseline, baseline))
    has_moved = is_rebinned and study.period and _moved_on_own_bins(before, study)
    found = {
        "config": _config_changed(before.manifest, report.edition),
        "figures": is_rebased or has_moved or _figures_changed(before.results, results, window),
        "formats": any(FORMATS[name].file not in before.manifest.outputs for name in formats),
    }
    return tuple(reason for reason, holds in found.items() if holds)


def _moved_on_own_bins(revision: Revision, study: Study) -> set[tuple[str | None, str | None]]:
    """The periods, each with a feature or with None for the score, whose PSI has changed on the revision's bins."""
    again = replace(study, history=replace(study.history, reference=from_stored(revision.baseline)))
    moved = set[tuple[str | None, str | None]]()
    for period, entry in _reported_periods(revision.results).items():
        if (now := again.by_period.get(period)) and now.drift and not entry["from_archive"]:
            stored = {None: entry["metrics"]["psi"], **entry["features"]}
            drifts = [(None, now.drift), *((each.column, each.psi) for each in now.feature_drifts)]
            moved |= {
                (period, column)
                for column, psi in drifts
                if column in stored and not agree(stored[column]["value"], psi.estimate.value)
            }
    return moved


def _config_changed(then: Manifest, now: BuildInfo) -> bool:
    """Whether the settings changed, or a file that they name which is not data."""
    old, new = ([i for i in each.inputs if not i.is_data and i.key != history.ARCHIVE_INPUT] for each in (then, now))
    return (then.config_sha256, old) != (now.config_sha256, new)


def _figures_changed(then: dict[str, Any], now: dict[str, Any], window: int) -> bool:
    if not (then["period"] and now["period"]):
        apart = ("warnings", *ArchiveEntry.model_fields)
        return bool(differences(*({key: each[key] for key in each if key not in apart} for each in (then, now))))
    disturbed = _disturbed(then, now, window)
    judged = {check["period"] for check in (*then["checks"], *now["checks"])}
    if judged & disturbed:  # the detail of the verdict cannot be computed again, so each period's own figures decide
        return bool(differences(*(_own_figures(each) for each in (then, now))))
    return bool(differences(*([_own_figures(each), _detail(each, disturbed)] for each in (then, now))))


def _disturbed(then: dict[str, Any], now: dict[str, Any], window: int) -> set[str]:
    """The periods that either report takes from the archive, and those whose rolling window reaches back to one."""
    found = set()
    for results in (then, now):
        for name in history.periods_from_archive(results):
            period = Period.parse(name)
            for _ in range(window):
                found.add(str(period))
                period = period.next()
    return found


def _own_figures(results: dict[str, Any]) -> dict[str, Any]:
    return {
        name: [{key: entry[key] for key in OWN}, {key: entry["metrics"].get(key) for key in METRICS}]
        for name, entry in periods_in(results).items()
        if name <= results["period"]
    }


def _detail(results: dict[str, Any], disturbed: set[str]) -> dict[str, Any]:
    """All else that the report shows, less the totals of the assessed dataset, which grow with every file."""

    def kept(periods: dict[str, Any]) -> dict[str, Any]:
        return {name: each for name, each in periods.items() if name <= results["period"] and name not in disturbed}

    others = dict(results["datasets"])
    features = others.pop(results["assessed"]).get("features", {})
    return {
        "verdict": [results["status"], results["checks"]],
        "others": others,
        "periods": kept(periods_in(results)),
        "features": {column: kept(each.get("periods", {})) for column, each in features.items()},
    }


def _corrected_statuses(study: Study, before: Revision | None) -> Iterator[Restated]:
    """The earlier periods' statuses that have changed, other than those that the revision before told of."""
    told = before.entry.history.corrections if before and before.entry.history else ()
    place = {"dataset": study.config.assessed, "model": study.config.champion}
    for each in study.history.reported.corrections:
        if each not in told:
            yield Restated(**place, period=each.period, figure="status", was=each.was, now=each.now)


def _since_revision(then: dict[str, Any], now: dict[str, Any]) -> Iterator[Restated]:
    """The status, then the periods from the latest back, then each dataset that is reported whole."""
    if then["status"] != now["status"]:
        yield Restated(figure="status", was=then["status"], now=now["status"])
    old, new = (_reported_periods(each) for each in (then, now))
    for period in sorted(old | new, reverse=True):
        yield from _slice(old.get(period), new.get(period), _place(now, period))
    for dataset, found in now["datasets"].items():
        earlier = then["datasets"].get(dataset, {}).get("models", {})
        for model, whole in found["models"].items():
            if not (now["period"] and dataset == now["assessed"]):
                yield from _slice(earlier.get(model), whole, {"dataset": dataset, "model": model})


def _moved_shares(then: dict[str, Any], now: dict[str, Any]) -> Iterator[Restated]:
    """A level's share of each total, which another level's rows can change as well as its own."""
    for key in SHARED:
        old, new = (each.get("split", {}).get(key) for each in (then, now))
        if old and new and abs(new - old) > SHARE_MAY_MOVE * old:
            yield Restated(figure=key, was=old, now=new)


def _since_earlier_reports(reports: list[Revision], report: Report) -> Iterator[Restated]:
    """The figures that differ from when they were last reported.

    Outcomes that arrive for a period which was waiting restate nothing; nor does a figure that is new, nor a PSI that
    differs only because its bins do.
    """
    now = report.results
    study = report.study
    reports = sorted(reports, key=lambda each: (each.results["as_of"] or "", each.entry.archive.sequence))
    last = {name: revision for revision in reports for name in _reported_periods(revision.results)}
    tellers = {revision.period: revision for revision in last.values()}
    moved = {name: _moved_on_own_bins(each, study) for name, each in tellers.items() if has_other_bins(study, each)}
    for period, entry in reversed(_reported_periods(now).items()):
        if period in last and not entry["from_archive"]:
            old = last[period].periods[period]
            on_own_bins = moved.get(last[period].period)
            for each in _slice(old, entry, _place(now, period)):
                if each.figure in PSIS and on_own_bins is not None and (period, each.feature) not in on_own_bins:
                    continue
                is_comparable = old["mature"] or each.figure in WITHOUT_OUTCOMES
                if is_comparable and (not each.feature or each.feature in old["features"].keys() & entry["features"]):
                    yield each


def _reported_periods(results: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in periods_in(results).items() if name <= (results["period"] or "")}


def _place(results: dict[str, Any], period: str) -> dict[str, str]:
    return {"dataset": results["assessed"], "model": results["champion"], "period": period}


def _slice(then: dict[str, Any] | None, now: dict[str, Any] | None, place: dict[str, str]) -> Iterator[Restated]:
    old = _figures(then)
    new = _figures(now)
    for key in old | new:
        if not agree(old.get(key), new.get(key)):
            yield Restated(**place, figure=key[0], feature=key[1], was=old.get(key), now=new.get(key))


def _figures(entry: dict[str, Any] | None) -> dict[tuple[str, str | None], Any]:
    if entry is None:
        return {}
    found: dict[tuple[str, str | None], Any] = {(name, None): entry[name] for name in COUNTS}
    found |= {(name, None): entry["metrics"][name]["value"] for name in METRICS if name in entry["metrics"]}
    return found | {("feature_psi", column): each["value"] for column, each in entry.get("features", {}).items()}
