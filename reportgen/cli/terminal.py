"""What the commands print: progress and errors on standard error, results on standard output."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from reportgen.cli.streams import output_failure
from reportgen.errors import OutputError, Problem, ReportgenError, describe_fault
from reportgen.progress import watching
from reportgen.writers.registry import FORMATS, warm_up_jobs

if TYPE_CHECKING:
    from reportgen.pipeline import Built
    from reportgen.split.building import BuiltSplit

COLOURS = {"green": "green", "amber": "yellow", "red": "red"}
STAGES = {
    "config": "Reading the config",
    "sources": "Reading the data",
    "metrics": "Computing the figures",
    "render pages": "Drawing the charts",
    "render html": "Writing the HTML",
    "render xlsx": "Writing the workbook",
    "render docx": "Writing the Word file",
    "render png": "Drawing the slides",
    "render email": "Writing the email",
    "render pdf": "Setting the PDF",
    "archive": "Saving the folder",
    "levels": "Building each level's report",
    "overview": "Writing the overview",
}
LONG_READ = 200_000  # rows, from which a read gets a bar
ROWS_TO_A_LINE = 5_000_000


@contextmanager
def second_process(formats: str) -> Iterator[None]:
    """Open the worker. Enter it before anything heavy is imported, so that both processes load libraries at once."""
    from reportgen import worker

    with worker.opened(*warm_up_jobs(formats)):
        from reportgen.render.templates import TEMPLATE_CACHE

        TEMPLATE_CACHE.keep_between_runs()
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
        typer.echo("\n".join(describe_fault(error)), err=True)
        raise typer.Exit(1) from None


def show_document(text: str | bytes) -> None:
    """Print what a command exists to print. Unlike a message, it must not be lost in silence."""
    typer.echo(text, nl=False)
    if failure := output_failure():
        raise OutputError(Problem("standard output", f"cannot be written: {failure.strerror}.", "Send it elsewhere."))


def show_error(error: ReportgenError) -> None:
    for problem in error.problems:
        typer.echo(f"{typer.style('error:', fg='red', bold=True)} {problem}", err=True)
    if len(error.problems) > 1:
        typer.echo(f"{len(error.problems)} problems.", err=True)


def show_warning(text: object, err: bool = True) -> None:
    typer.echo(f"{typer.style('warning:', fg='yellow', bold=True)} {text}", err=err)


def style_status(status: str) -> str:
    return typer.style(status.replace("_", " ").upper(), fg=COLOURS.get(status), bold=True)


def show_built(built: "Built | BuiltSplit", unsent: Path | None = None) -> None:
    """The warnings, the files and, last, the answer. It ends the command if some level of a split was not built."""
    from reportgen.pipeline import Built

    if isinstance(built, Built):
        for warning in built.results["warnings"]:
            show_warning(warning["reason"])
        _show_files(built)
        if unsent:
            typer.echo(f"  {short(unsent)} (not sent)")
        typer.echo(f"{style_status(built.status)}  {built.results.verdict} {built.results.explanation}".rstrip())
        return
    for warning in built.warnings:
        show_warning(warning)
    for level in built.levels:
        if level.folder:
            typer.echo(f"{style_status(level.status)}  {level.level}: {level.headline}")
            typer.echo(f"  {short(built.folder / level.folder)}")
    typer.echo("Overview")
    _show_files(built)
    if built.error:
        show_error(built.error)
        raise typer.Exit(built.error.exit_status)


def _show_files(built: "Built | BuiltSplit") -> None:
    for output in FORMATS.values():
        if output.file in built.files:
            typer.echo(f"  {short(built.folder / Path(output.file).parts[0])}")


def short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def stages() -> AbstractContextManager[Callable[[str], None]]:
    """Gives the function to call as each stage starts."""
    return _animated() if sys.stderr.isatty() else _plain()


@contextmanager
def _plain() -> Iterator[Callable[[str], None]]:
    before = 0

    def read(rows: int, done: float | None) -> None:
        nonlocal before
        if rows // ROWS_TO_A_LINE > before // ROWS_TO_A_LINE:
            typer.echo(f"  {rows:,} rows" + ("" if done is None else f" ({done:.0%})"), err=True)
        before = rows

    with watching(read):
        yield lambda stage: typer.echo(STAGES.get(stage, stage), err=True)


@contextmanager
def _animated() -> Iterator[Callable[[str], None]]:
    from rich.console import Console
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    console = Console(stderr=True, highlight=False)
    running = list[tuple[str, float]]()

    def finish() -> None:
        if running:
            name, started = running.pop()
            console.print(f"[green]✓[/] {name} [dim]{time.monotonic() - started:.1f} s[/]")

    def start(stage: str) -> None:
        finish()
        running.append((STAGES.get(stage, stage), time.monotonic()))
        spinner.update(running[0][0])

    def read(rows: int, done: float | None) -> None:
        if rows >= LONG_READ:
            line = Table.grid(padding=(0, 1))
            line.add_row(STAGES["sources"], ProgressBar(None if done is None else 1, done or 0, 30), f"{rows:,} rows")
            spinner.update(line)

    with console.status("Starting") as spinner, watching(read):
        yield start
        finish()
