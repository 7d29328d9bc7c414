"""The overview's folder. It is a bundle like any report's, so that it is verified and sent in the same way."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from reportgen.bundle.evidence import build_info_of
from reportgen.bundle.folder import write_folder
from reportgen.bundle.levels import FAILED, LEVELS, ListedLevel
from reportgen.bundle.manifest import MANIFEST, Signing, manifest_of, seal_pdf, sha256
from reportgen.bundle.resolved import RESOLVED, resolve_config
from reportgen.checks.check import Status
from reportgen.config.schema import Config
from reportgen.config.stored import read_results
from reportgen.errors import ReportgenError
from reportgen.render.document import Input
from reportgen.render.report import as_json
from reportgen.split.levels import Level, Levels
from reportgen.version import SCHEMA_VERSION
from reportgen.worker import job
from reportgen.writers import email
from reportgen.writers.levels import LevelsPage
from reportgen.writers.pdf import export
from reportgen.writers.registry import FORMATS, PDF, RESULTS

ORDER = (FAILED, *Status)
HTML = FORMATS["html"].file
FILES = [PDF, HTML, RESULTS, RESOLVED, MANIFEST]


def line_of(level: Level, overview: Path, outcome: Path | ReportgenError) -> ListedLevel:
    """A level's line, from its built folder or from what stopped its build."""
    has_recipients = level.config.email is not None
    if isinstance(outcome, ReportgenError):
        problem = outcome.problems[0]
        reason = str(replace(problem, where=Path(problem.where).name))  # the overview travels, so it names no folder
        return ListedLevel(level=level.name, status=FAILED, headline=reason, has_recipients=has_recipients)
    stored = read_results(outcome, "split")
    return ListedLevel(
        **{key: value for key, value in stored.content["split"].items() if key != "by"},
        status=stored.content["status"],
        has_recipients=has_recipients,
        is_correction=stored.content.get("revision", 1) > 1 and bool(stored.content["restated"]),
        folder=Path(os.path.relpath(outcome, overview)).as_posix(),
        report_id=stored.report_id,
    )


def write_overview(
    config: Config, lines: Sequence[ListedLevel], levels: Levels, folder: Path, formats: Sequence[str]
) -> tuple[dict[str, Any], list[str]]:
    """Write the overview, and give its results and its files' names. Its id changes only with what it says."""
    assert config.split
    lines = sorted(lines, key=lambda line: ORDER.index(line.status))
    results = {
        "schema_version": SCHEMA_VERSION,
        "status": "red" if lines[0].status == FAILED else lines[0].status,
        "title": config.title,
        "report": "overview",
        "period": max((line.period for line in lines if line.period), default=None),
        "by": config.split.by,
        "rows_without_level": levels.unassigned,
        LEVELS: [line.model_dump() for line in lines],
    }
    files = {RESULTS: as_json(results), RESOLVED: as_json(resolve_config(config))}
    without_recipients = config.model_copy(update={"split": config.split.model_copy(update={"to": {}})})
    edition = build_info_of(without_recipients, None, (Input("split", LEVELS, sha256(files[RESULTS])),))
    linked = next((FORMATS[name].file for name in ("html", "pdf") if name in formats), None)
    page = LevelsPage(config, lines, levels.unassigned, levels.row_filter, edition, linked)
    if "html" in formats:
        files[HTML] = page.html().encode()
    if config.email:
        files[email.EMAIL] = as_json(
            {"email_version": email.VERSION, "first": asdict(page.email()), "correction": None}
        )
    manifest = manifest_of(edition, Signing(is_draft=False, seats=(), stamp=None), {}).with_outputs(files)
    if "pdf" in formats:
        attachments = {MANIFEST: manifest.encode(), RESULTS: files[RESULTS]}
        unlinked = replace(page, linked_file=None).html()
        files[PDF] = seal_pdf(job(export, unlinked, edition.created, attachments, config.brand)())
    files[MANIFEST] = manifest.with_outputs(files).encode()
    write_folder(folder, files)
    return results, list(files)
