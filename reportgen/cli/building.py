"""The commands that lead from a prediction file to a built report."""

import json
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli import terminal
from reportgen.cli.terminal import errors_as_exit_status
from reportgen.errors import ReportgenError, quoted
from reportgen.writers.registry import DEFAULT_FORMATS, FORMATS_HELP

STATUS_REACHED = 3


class FailingStatus(StrEnum):
    AMBER = "amber"
    RED = "red"

    def is_reached_by(self, status: str) -> bool:
        return status in (FailingStatus.RED, self)


ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG", help="The YAML config.", show_default=False)]
Formats = Annotated[str, typer.Option("--format", help=FORMATS_HELP)]
FailOn = Annotated[FailingStatus | None, typer.Option(help="Exit with 3 if the status is this bad or worse.")]


def build(
    config: ConfigFile,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The folder. Default: <output>/<name>.")] = None,
    formats: Formats = DEFAULT_FORMATS,
    period: Annotated[str | None, typer.Option(metavar="P", help="The period to report. Default: the latest.")] = None,
    fail_on: FailOn = None,
) -> None:
    """Build the report that a config describes."""
    with errors_as_exit_status(), terminal.second_process(formats), terminal.stages() as progress:
        from reportgen.split.building import build_what_can_be

        built = build_what_can_be(config, None, out, formats, progress, period)
    terminal.show_built(built)
    if fail_on and fail_on.is_reached_by(built.status):
        raise typer.Exit(STATUS_REACHED)


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = Path("reportgen-demo"),
) -> None:
    """Write example configs and synthetic data into a folder, and build them."""
    with errors_as_exit_status(), terminal.second_process("pdf"):
        from reportgen.delivery.levels import send
        from reportgen.demo.setup import write_examples
        from reportgen.split import building
        from reportgen.writers.email import EMAIL

        for config in write_examples(folder):
            typer.echo(f"\nreportgen build {terminal.short(config)}")
            with terminal.stages() as progress:
                built = building.build(config, progress=progress)
            unsent = send(built.folder, dry_run=True).eml if EMAIL in built.files else None
            terminal.show_built(built, unsent)


def init(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The prediction file.", show_default=False)],
    out: Annotated[Path | None, typer.Option(metavar="CONFIG", help="Default: FILE's stem + .yaml, here.")] = None,
    outcome: Annotated[str | None, typer.Option(metavar="COLUMN", help="The outcome column.")] = None,
    score: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="A score column. Repeatable.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="The sheet of a workbook.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="The encoding of a text file.")] = None,
    report: Annotated[str, typer.Option(metavar="PRESET", help="Such as business or monitoring.")] = "validation",
    no_input: Annotated[bool, typer.Option("--no-input", help="Ask nothing, even on a terminal.")] = False,
) -> None:
    """Look at a prediction file and write a config for it."""
    with errors_as_exit_status():
        from reportgen.scaffold.proposal import Request, reading_options, stem_of, write_config

        target = out or Path(f"{stem_of(file)}.yaml")
        request = Request(outcome, score or (), reading_options(sheet, encoding), report)
        is_asking = not no_input and sys.stdin.isatty() and sys.stdout.isatty()
        draft = write_config(file, target, replace(request, ask=_ask) if is_asking else request)
    typer.echo(f"Wrote {target}")
    typer.echo(f"  {draft.outcome.line}")
    for index, model in enumerate(draft.models):
        typer.echo(f"  {'challenger' if index else 'champion'}: {model.summary(draft.is_binary)}")
    for extra in draft.extras:
        typer.echo(f"  left off, {extra.line}. {extra.off_because}" if extra.off_because else f"  {extra.line}")
    for guess in draft.guesses:
        typer.echo(f"{typer.style('GUESS:', fg='yellow', bold=True)} {guess}")
    typer.echo(f"Next: reportgen build {shlex.quote(str(target))}")


def _ask(question: str, answers: Sequence[str]) -> int | None:
    typer.echo(question)
    numbers = [str(index + 1) for index in range(len(answers))]
    for number, answer in zip(numbers, answers, strict=True):
        typer.echo(f"  {number}  {quoted(answer)[1:-1]}")
    while True:
        reply = typer.prompt("Type a number, or press Enter to keep 1 as a guess", "", show_default=False).strip()
        if not reply or reply in numbers:
            return numbers.index(reply) if reply else None


def check(config: ConfigFile) -> None:
    """Show how a config's files are read, and every problem. Writes nothing."""
    with errors_as_exit_status():
        from reportgen.cli.read_log import dataset_lines
        from reportgen.scaffold.inspection import inspect

        study, warnings, problems = inspect(config)
        for name, counted in study.datasets.items():
            typer.echo("\n".join(dataset_lines(name, counted)) + "\n")
        for warning in warnings:
            terminal.show_warning(warning, err=False)
        if problems:
            raise ReportgenError(*problems)
    command = "run" if study.config.context.is_scheduled else "build"
    if study.config.context.is_scheduled:
        typer.echo(f"With no as_of, outcomes are taken as observed on {study.config.as_of}, as `run` takes them.")
    typer.echo(f"Nothing stops a {command}. Next: reportgen {command} {shlex.quote(str(config))}")


def schema() -> None:
    """Print the config's JSON Schema, for editors."""
    with errors_as_exit_status():
        from reportgen.config.json_schema import json_schema
        from reportgen.sections.registry import OPTIONS

        terminal.show_document(json.dumps(json_schema(OPTIONS), indent=2) + "\n")


def catalogue(
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="A code such as fr.", show_default=False)],
    update: Annotated[Path | None, typer.Option(metavar="FILE", help="Bring this catalogue up to date.")] = None,
) -> None:
    """Print a gettext catalogue of every message, to be translated."""
    with errors_as_exit_status():
        from reportgen.render.catalogues import write_catalogue

        if text := write_catalogue(language, update):
            terminal.show_document(text)
