"""One model's `<period>/r<N>/` folders, which are added and never changed, and what a new report takes from them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from reportgen.analysis import baseline as baselines
from reportgen.analysis.baseline import from_stored
from reportgen.analysis.reported import Reported
from reportgen.analysis.study import History, Study
from reportgen.bundle.evidence import collect_build_info
from reportgen.bundle.manifest import MANIFEST, RESTORE, UNREADABLE, UPGRADE, Manifest, StoredModel, sha256
from reportgen.bundle.resolved import redact_config
from reportgen.config.kinds import kind_for
from reportgen.config.schema import Config
from reportgen.config.stored import read_results, read_stored
from reportgen.errors import ConfigError, OutputError, Problem
from reportgen.render.document import Input
from reportgen.render.report import Report, as_json
from reportgen.sections.base import NoOptions, Section

VERSION = 1
ARCHIVE_INPUT = "archive"


class Restated(StoredModel):
    """A figure that differs from the one reported before."""

    dataset: str | None = None
    model: str | None = None
    period: str | None = None
    figure: str
    """status, scored, rows, events, a metric's name, feature_psi, or a total that a split shares out."""
    feature: str | None = None
    was: int | float | str | None
    now: int | float | str | None


class Lineage(StoredModel):
    """How a revision came about."""

    archive_version: int = VERSION
    period: str
    sequence: int
    """Rises with each build of this name, whatever the clock says."""
    basis: str
    """A hash of the settings that give a period's figures their meaning."""
    as_of_is_derived: bool
    baseline_periods: tuple[str, ...]
    baseline_from_archive: bool
    left_behind: tuple[str, ...]
    """Periods that only the archive knows, under another champion or baseline."""
    replaces: str | None
    """The id of the revision before."""
    reasons: tuple[str, ...]
    """Why it is replaced: any of config, figures and formats."""


class ArchiveEntry(StoredModel):
    """What results.json says of a report's place in the archive."""

    revision: int
    restated: tuple[Restated, ...]
    archive: Lineage
    history: Reported | None = None
    """Only in monitoring, and not in a report of the first release."""

    @classmethod
    def within(cls, results: dict[str, Any]) -> "ArchiveEntry":
        return cls.model_validate({key: results[key] for key in cls.model_fields if key in results})


def periods_in(results: dict[str, Any]) -> dict[str, Any]:
    return dict(results["datasets"][results["assessed"]]["models"][results["champion"]].get("periods", {}))


def periods_from_archive(results: dict[str, Any]) -> dict[str, Any]:
    return {name: each for name, each in periods_in(results).items() if each["from_archive"]}


@dataclass(frozen=True)
class Revision:
    """A report in the archive."""

    folder: Path
    manifest: Manifest
    results: dict[str, Any]
    baseline: dict[str, Any]
    entry: ArchiveEntry

    @classmethod
    def read(cls, folder: Path) -> Self:
        """The revision in a folder. Later reports rest on its figures, so one that has changed is refused."""
        try:
            results = read_results(folder, "archive").content
            baseline = read_stored(folder, baselines.BASELINE, "baseline_version", baselines.VERSION, "archive").content
            manifest = Manifest.decode((folder / MANIFEST).read_bytes())
            entry = ArchiveEntry.within(results)
        except ConfigError as error:
            raise OutputError(Problem("archive", error.problems[0].what, RESTORE)) from None
        except (ValueError, LookupError):
            manifest = None
        if manifest is None or entry.archive.archive_version > VERSION:
            raise OutputError(Problem(str(folder), UNREADABLE, UPGRADE))
        if (entry.archive.period, f"r{entry.revision}") != (folder.parent.name, folder.name):
            mend = f"Move it back to {entry.archive.period}/r{entry.revision}."
            raise OutputError(Problem(str(folder), "holds another period or revision than its name says.", mend))
        return cls(folder, manifest, results, baseline, entry)

    @property
    def period(self) -> str:
        return self.entry.archive.period

    @property
    def status(self) -> str:
        return str(self.results["status"])

    @property
    def periods(self) -> dict[str, Any]:
        return periods_in(self.results)

    @property
    def finding(self) -> str:
        """What the worst check says; nothing where all is well."""
        counted = (check for check in self.results["checks"] if not check.get("waived"))
        worst = (check["reason"] for check in counted if check["status"] == self.status != "green")
        return str(next(worst, ""))


class ModelArchive:
    """The newest revision of each period. Open it only while holding the lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        found = [each for each in folder.glob("[0-9]*/r*") if re.fullmatch(r"r[1-9]\d*", each.name, re.ASCII)]
        newest = {each.parent.name: each for each in sorted(found, key=lambda each: int(each.name[1:]))}
        self.current = {period: Revision.read(each) for period, each in newest.items()}

    @property
    def versions(self) -> dict[str, str]:
        """The version that scored each period that a report knows, or nothing where none is named."""
        found = dict.fromkeys(sorted({name for each in self.current.values() for name in each.periods}), "")
        for reported in filter(None, (each.entry.history for each in self.oldest_first)):
            found |= {name: version for name, version in reported.versions.items() if version}
        return found

    @property
    def oldest_first(self) -> list[Revision]:
        return sorted(self.current.values(), key=lambda each: each.entry.archive.sequence)


def basis_of(config: Config) -> str:
    """A hash of what makes figures comparable: the champion, outcome, weights, filter and control group."""
    given = redact_config(config)["config"]
    meaning = {key: given[key] for key in ("report", "champion", "outcome", "weight", "count")}
    meaning |= {"model": given["models"][config.champion], "frequency": config.period and config.period.frequency}
    meaning["model"].pop("cutoff", None)  # these two add figures, and leave the others comparable
    meaning["outcome"].pop("date", None)
    meaning |= {key: given["datasets"][config.assessed].get(key) for key in ("where", "true_event_rate")}
    meaning |= {"exposure": config.exposure} if kind_for(config).exposure == "units" else {}
    meaning |= {"treatment": given["treatment"], "arm": config.judged_arm} if config.treatment else {}
    return sha256(as_json(meaning))[:16]


def recall_periods(reports: list[Revision], period: str) -> dict[str, Any]:
    """The best account of each period up to this one: its own report's, else one with outcomes, else the newest."""
    accounts = [
        ((revision.period == period, entry["mature"], not entry["from_archive"], order), name, entry)
        for order, revision in enumerate(reports)
        for name, entry in revision.periods.items()
        if name <= period
    ]
    return {name: entry for _, name, entry in sorted(accounts, key=lambda account: account[0])}


def left_behind(study: Study, archive: ModelArchive) -> tuple[str, ...]:
    """The periods that only the archive knows, under another champion or baseline."""
    known = {name for revision in archive.oldest_first for name in revision.periods if name <= (study.period or "")}
    return tuple(sorted(known - {*study.timeline.periods, *study.history.periods})) if known else ()


@dataclass(frozen=True, eq=False)
class Restatement(Section[NoOptions]):
    """The page of restated figures. It is not in the registry, so a config can neither ask for it nor leave it out."""

    name = "restated"
    prominence = 100

    entry: ArchiveEntry

    @property
    def subject(self) -> Literal["revision", "restated", "left_out"]:
        """The weightiest reason for the page, which gives it its title."""
        if self.entry.revision > 1:
            return "revision"
        return "restated" if self.entry.restated else "left_out"

    @property
    def belongs(self) -> bool:
        return bool(self.entry.revision > 1 or self.entry.restated or self.entry.archive.left_behind)


def stamp(report: Report, entry: ArchiveEntry) -> Report:
    """The report with its place in the archive: in its id, in results.json and on a page."""
    study = report.study
    sections = report.sections
    keys = entry.model_dump(mode="json", exclude=None if entry.history else {"history"})
    page = Restatement(study, report.verdict, NoOptions(), entry)
    if page.belongs:
        sections = (*sections[:1], page, *sections[1:])
    kept = periods_from_archive(report.results)
    taken = Input(ARCHIVE_INPUT, f"{entry.archive.period}/r{entry.revision}", sha256(as_json([keys, kept])))
    again = Report(study, report.verdict, sections, collect_build_info(study, (taken,)))
    again.results = report.results | keys
    return again


def history_within(results: dict[str, Any], baseline: dict[str, Any]) -> History:
    """What an archived report took from the archive, from its own files."""
    entry = ArchiveEntry.within(results)
    reference = from_stored(baseline) if entry.archive.baseline_from_archive else None
    return History(periods_from_archive(results), reference, entry.archive.period, reported=entry.history or Reported())
