"""The overview: one page for all the models of a run, which a rerun of some of them keeps current."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter

from reportgen.archive.history import Revision
from reportgen.archive.notices import default_config
from reportgen.archive.run import LOCK_WAIT, RunResult, locked
from reportgen.bundle.folder import replace_whole, writing_in
from reportgen.checks.check import Status
from reportgen.config.schema import Config
from reportgen.render.environment import environment
from reportgen.render.report import as_json
from reportgen.render.tables import plain
from reportgen.sources.counting.binning import Condition
from reportgen.tasks.registry import task_of
from reportgen.writers.overview import Overview, OverviewRow
from reportgen.writers.registry import FORMATS

OVERVIEW = "overview.json"
VERSION = 1
UNFINISHED = ("failed", "locked")
ORDER = (*UNFINISHED, *Status)
FIGURES = {"ranking": "gini", "calibration_level": "oe_ratio", "score_psi": "psi", "feature_psi": "psi"}
"""The checks whose value can be a model's key figure, with its name."""


@dataclass(frozen=True)
class _Stored:
    models: list[OverviewRow]


@dataclass(frozen=True)
class _Group:
    where: list[Condition]


def write_overview(results: Sequence[RunResult], root: Path, formats: Sequence[str], today: date) -> list[OverviewRow]:
    """Write the overview in the brand of the first config built, and remove any form of it that would be stale."""
    config = next((each.config for each in results if each.revision), None) or default_config()
    by_source = {(each.source, each.name): each for each in sorted(results, key=lambda each: each.error is not None)}
    with locked(root, LOCK_WAIT):
        lines = _with_listed([_line(each, root) for each in by_source.values()], _read_lines(root))
        lines.sort(key=lambda line: (ORDER.index(line.status), line.title.casefold()))
        page = Overview(config, lines, today)
        replace_whole(root / OVERVIEW, as_json({"overview_version": VERSION, "models": list(map(vars, lines))}))
        with writing_in(root):
            for form in ("html", "pdf"):
                (root / f"overview.{form}").unlink(missing_ok=True)
        for form, make in {"html": page.html, "pdf": page.pdf}.items():
            if form in formats:
                replace_whole(root / f"overview.{form}", make())
    return lines


def overview_file(root: Path, formats: Sequence[str]) -> Path:
    """The form of the overview to point a reader to."""
    return next(root / f"overview.{form}" for form in ("pdf", "html", "json") if form in (*formats, "json"))


def is_listed(result: RunResult, root: Path) -> bool:
    return any(_is_same_model(line, result.name, result.source.name) for line in _read_lines(root))


def _read_lines(root: Path) -> list[OverviewRow]:
    """The lines of the last overview. One that cannot be read has none, since the next run of all configs renews it."""
    try:
        return TypeAdapter(_Stored).validate_json((root / OVERVIEW).read_bytes()).models
    except (OSError, ValueError):
        return []


def _is_same_model(line: OverviewRow, name: str, file: str) -> bool:
    """A config that cannot be loaded has no name, and is known by its file."""
    return line.name == name or (line.period is None and (line.file or line.title) == file)


def _with_listed(new: list[OverviewRow], listed: list[OverviewRow]) -> list[OverviewRow]:
    """The new lines and, where they are a rerun of one model or of some that did not finish, the others' too."""
    old = [
        next((each for each in listed if _is_same_model(each, line.name, line.file)), None)
        or next((each for each in listed if each.file == line.file and line.period is None), None)
        for line in new
    ]
    if len(new) > 1 and not all(line and line.status in UNFINISHED for line in old):
        return new
    current = [
        before if before and line.period and line.period < (before.period or "") else line  # a backfill is no news
        for before, line in zip(old, new, strict=True)
    ]
    return [*current, *(line for line in listed if line not in old)]


def _line(result: RunResult, root: Path) -> OverviewRow:
    title = result.config.title if result.config else result.source.name
    revision = result.revision
    earlier = result.earlier
    line = OverviewRow(
        name=result.name,
        title=title,
        period=result.period,
        revision=revision.entry.revision if revision else None,
        status=revision.status if revision else "failed",
        finding=revision.finding if revision else "",
        links=_links(revision, root) if revision else {},
        file=result.source.name,
        previous_period=earlier.period if earlier else None,
        previous_status=earlier.status if earlier else None,
        skipped=result.skipped,
    )
    if result.error:
        status = "locked" if result.is_locked_out else "failed"
        return replace(line, status=status, finding=str(result.error.problems[0]))
    if not (revision and result.config):
        return line
    has_early_sign = any(each["code"] == "early_sign" for each in revision.results.get("warnings", ()))
    line = replace(line, cause=cause_of(revision, result.config), has_early_sign=has_early_sign)
    if (check := _key_check(revision)) is None:
        return line
    same = (each for each in (earlier.results["checks"] if earlier else ()) if each["id"] == check["id"])
    before = next((each["value"] for each in same if each["slice"] == check["slice"]), None)
    figure = task_of(result.config.outcome).ranking_figure if check["id"] == "ranking" else FIGURES[check["id"]]
    return replace(line, figure=figure, value=check["value"], previous_value=before)


def _key_check(revision: Revision) -> dict[str, Any] | None:
    """The check of the figure that shows the status best: one in breach, or else Gini, or else the score's PSI."""
    checks = [each for each in revision.results["checks"] if each["value"] is not None]
    breaches = (each for each in checks if each["status"] in ("amber", "red") and not each.get("waived"))
    worst = (each["id"] for each in breaches if each["status"] == revision.status)
    wanted = (*("ranking" if name == "gini_fall" else name for name in worst), "ranking", "score_psi")
    return next((each for name in wanted for each in checks if each["id"] == name and name in FIGURES), None)


def cause_of(revision: Revision, config: Config) -> str:
    """The group in which the diagnosis located the breach, as its report names it."""
    diagnosis = revision.results.get("diagnosis", {})
    if diagnosis.get("finding") != "located" or not diagnosis["causes"]:
        return ""
    period = (config.period and config.period.column) or "period"
    conditions = [
        Condition(
            each["column"],
            each.get("level"),
            above=each.get("above"),
            up_to=each.get("up_to"),
            missing=each.get("missing", False),
            start=each.get("from"),
            is_period=each["column"] == period and period not in config.segments,
        )
        for each in diagnosis["causes"][0]["where"]
    ]
    groups: Any = environment(config).get_template("macros/groups.html").module
    return plain(groups.name(_Group(conditions)))


def _links(revision: Revision, root: Path) -> dict[str, str]:
    links = {}
    for form, output in FORMATS.items():
        if output.is_default and output.file in revision.manifest.outputs:
            file = revision.folder / output.file
            try:
                links[form] = quote(os.fsencode(Path(os.path.relpath(file, root)).as_posix()))
            except ValueError:  # on another drive
                links[form] = file.absolute().as_uri()
    return links
