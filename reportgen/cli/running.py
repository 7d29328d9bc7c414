"""The commands for unattended reports: run and schedule."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reportgen.cli import terminal
from reportgen.cli.building import STATUS_REACHED, FailOn, Formats
from reportgen.cli.terminal import errors_as_exit_status
from reportgen.errors import ReportgenError
from reportgen.writers.registry import DEFAULT_FORMATS

if TYPE_CHECKING:
    from reportgen.archive.run import Run, RunResult

GRAVEST_FIRST = (1, 2, 5, 4, 6, STATUS_REACHED)
Scheduler = StrEnum("Scheduler", "CRON SYSTEMD WINDOWS GITHUB")
Mail = StrEnum("Mail", "LATEST ALL NONE")
Configs = Annotated[list[Path], typer.Argument(metavar="CONFIG...", help="The YAML configs.", show_default=False)]
Archive = Annotated[Path | None, typer.Option(metavar="DIR", help="The archive. Default: <output>/archive.")]
Day = Annotated[int | None, typer.Option(metavar="N", help="Of the month (5), or if weekly of the week (2).")]


def run(
    configs: Configs,
    out: Archive = None,
    period: Annotated[str | None, typer.Option(metavar="P", help="P, P..Q or previous. Default: the newest.")] = None,
    formats: Formats = DEFAULT_FORMATS,
    fail_on: FailOn = None,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print only errors, and new reports with news.")] = False,
    email: Annotated[Mail, typer.Option(help="Which periods to email.")] = Mail.LATEST,
) -> None:
    """Build each config's report into the archive, unless it is there and still right, and email it."""

    def progress(stage: str) -> None:
        if not quiet:
            typer.echo(terminal.STAGES.get(stage, stage), err=True)

    from reportgen.worker import has_home

    # A worker would start too early to learn of the caches that a run without a home provides.
    with errors_as_exit_status(), terminal.second_process(formats if has_home() else ""):
        from reportgen.archive.notices import Mailing
        from reportgen.archive.run import Run, load_jobs
        from reportgen.pipeline import chosen_formats

        job = Run(load_jobs(configs), out, period, chosen_formats(formats), progress)
        results = []
        if email != Mail.NONE:
            job = replace(job, afterwards=Mailing(every_period=email == Mail.ALL))
        for result in job.results():
            _show(result, quiet)
            results.append(result)
        statuses = [each.error.exit_status for each in results if each.error]
        try:
            for note in _sum_up(job, results, email != Mail.NONE):
                if not quiet:
                    typer.echo(note)
        except ReportgenError as error:
            terminal.show_error(error)
            statuses.append(error.exit_status)
    if fail_on and any(each.revision and fail_on.is_reached_by(each.revision.status) for each in results):
        statuses.append(STATUS_REACHED)
    raise typer.Exit(min(statuses, key=GRAVEST_FIRST.index, default=0))


def _sum_up(job: "Run", results: Sequence["RunResult"], may_email: bool) -> Iterator[str]:
    """Write the overview and send the digest, where the run has them, and say so."""
    from reportgen.archive.digest import Digest
    from reportgen.archive.overview import is_listed, overview_file, write_overview

    results = [each for each in results if each.error or not each.overview]
    if all(each.is_locked_out for each in results):
        return
    digest = Digest(results, job.root, job.today)
    if len(job.jobs) > 1 or digest.is_wanted or is_listed(results[0], job.root):
        lines = write_overview(results, job.root, job.formats, job.today)
        yield f"Overview: {overview_file(job.root, job.formats)}"
        if digest.is_wanted and may_email:
            yield from digest.send(lines)


def _show(result: "RunResult", quiet: bool) -> None:
    """If `quiet`, only errors and new reports with news; and a fixed as_of, under which any report can be green."""
    from reportgen.archive.overview import cause_of
    from reportgen.checks.warnings import FIXED_AS_OF

    label = " ".join(filter(None, (result.name, result.period)))
    revision = result.revision
    has_news = revision and (revision.status in ("amber", "red") or revision.entry.restated or result.warnings)
    if revision and (not quiet or (result.is_new and has_news)):
        status = terminal.style_status(revision.status)
        restated = f", restated figures: {len(revision.entry.restated)}" if revision.entry.restated else ""
        action = f"built{restated}" if result.is_new else "unchanged"
        typer.echo(f"{status}  {label}: {action}. {revision.finding}".strip())
        if revision.status in ("amber", "red") and result.config and (cause := cause_of(revision, result.config)):
            typer.echo(f"  Concentrated in: {cause}")
        typer.echo(f"  {revision.folder}")
    if result.overview and not quiet:
        typer.echo(f"Overview of {label}: {result.overview}")
    for note in result.notes if result.error or not quiet else ():
        typer.echo(f"  {note}")
    for warning in result.warnings:
        if result.is_new or result.overview or not quiet or warning.code == FIXED_AS_OF:
            terminal.show_warning(warning)
    if result.error:
        typer.echo(f"{typer.style('FAILED', fg='red', bold=True)}  {label}", err=True)
        terminal.show_error(result.error)


def schedule(
    configs: Configs,
    scheduler: Annotated[Scheduler, typer.Option("--for", help="The scheduler.")] = Scheduler.CRON,
    day: Day = None,
    at: Annotated[str, typer.Option(metavar="HH:MM", help="The time of day.")] = "06:00",
    out: Archive = None,
    formats: Formats = DEFAULT_FORMATS,
    fail_on: FailOn = None,
) -> None:
    """Print the entry that makes a scheduler call `run`. Installs nothing."""
    with errors_as_exit_status():
        from reportgen.archive.schedule import SCHEDULERS, make_schedule
        from reportgen.pipeline import chosen_formats

        options = [] if formats == DEFAULT_FORMATS else ["--format", ",".join(chosen_formats(formats))]
        options += ["--fail-on", fail_on.value] if fail_on else []
        entry = make_schedule(configs, out, options, day, at)
        terminal.show_document(SCHEDULERS[scheduler](entry))
        for warning in entry.warnings_for(scheduler):
            terminal.show_warning(warning)
