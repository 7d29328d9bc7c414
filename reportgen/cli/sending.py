"""The command that emails a built report."""

from pathlib import Path
from typing import Annotated

import typer

from reportgen.cli.terminal import errors_as_exit_status


def send(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A built folder.", show_default=False)],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write message.eml, and send nothing.")] = False,
    resend_unknown: Annotated[
        bool, typer.Option("--resend-unknown", help="Also send to those who may already have it.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option("--config", metavar="CONFIG", help="Use this config's email settings.")
    ] = None,
) -> None:
    """Email a built report to those who have not had it."""
    with errors_as_exit_status():
        from reportgen.delivery.sending import Wish, complete, deliver, email_of

        delivery = deliver(folder, email_of(config), Wish(dry_run, resend_unknown))
        for line in delivery.lines():
            typer.echo(line)
        complete(delivery)
