"""What the commands print: stages on standard error, results on standard output."""

import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen.pipeline import Built

STAGES = {
    "config": "Reading the config",
    "sources": "Reading the data",
    "metrics": "Computing the figures",
    "render pages": "Drawing the charts",
    "render html": "Writing the HTML",
    "render xlsx": "Writing the workbook",
    "render email": "Writing the email",
    "render pdf": "Setting the PDF",
    "archive": "Saving the folder",
}
COLOURS = {"green": "green", "amber": "yellow", "red": "red"}


@contextmanager
def stages() -> Iterator[Callable[[str], None]]:
    """A spinner and a tick for each stage on a terminal, and plain lines otherwise."""
    if not sys.stderr.isatty():
        yield lambda stage: typer.echo(STAGES.get(stage, stage), err=True)
        return
    from rich.console import Console

    console, running = Console(stderr=True, highlight=False), list[tuple[str, float]]()

    def finish() -> None:
        if running:
            name, started = running.pop()
            console.print(f"[green]✓[/] {name} [dim]{time.monotonic() - started:.1f} s[/]")

    with console.status("Starting") as spinner:

        def start(stage: str) -> None:
            finish()
            running.append((STAGES.get(stage, stage), time.monotonic()))
            spinner.update(running[0][0])

        yield start
        finish()


@contextmanager
def second_process(formats: str) -> Iterator[None]:
    """Enter it before anything heavy is imported, so that both processes load their libraries at once."""
    from reportgen import workshop

    asked = formats.lower()
    jobs = {"prepare_pages": "pdf" in asked or "html" in asked, "prepare_pdf": "pdf" in asked}
    with workshop.opened(*(f"reportgen.render.jobs:{name}" for name, is_needed in jobs.items() if is_needed)):
        from reportgen.render.compiled import COMPILED

        COMPILED.keep_between_runs()
        yield


@contextmanager
def errors_as_exit_status() -> Iterator[None]:
    try:
        yield
    except ReportgenError as error:
        show_error(error)
        raise typer.Exit(error.exit_status) from None
    except (typer.Exit, typer.Abort):
        raise
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            traceback.print_exc()
        typer.echo(f"reportgen failed through a fault of its own: {type(error).__name__}: {error}", err=True)
        typer.echo("Please report it. Set REPORTGEN_DEBUG=1 for the traceback.", err=True)
        raise typer.Exit(1) from None


def show_error(error: ReportgenError) -> None:
    for problem in error.problems:
        typer.echo(f"{typer.style('error:', fg='red', bold=True)} {problem}", err=True)
    if len(error.problems) > 1:
        typer.echo(f"{len(error.problems)} problems.", err=True)


def show_built(built: "Built") -> None:
    status = typer.style(built.status.replace("_", " ").upper(), fg=COLOURS.get(built.status), bold=True)
    typer.echo(f"{status}  {built.results.verdict}")
    for name in ("report.pdf", "report.html", "tables.xlsx", "results.json"):
        if name in built.files:
            typer.echo(f"  {short(built.files[name])}")


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
