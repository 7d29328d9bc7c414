"""The list of commands, and those that act on a built folder: send, sign and verify."""

import gc
import os
import sys
from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from reportgen.cli.building import build, catalogue, check, demo, init, schema
from reportgen.cli.running import run, schedule
from reportgen.cli.selecting import select
from reportgen.cli.streams import guard_streams
from reportgen.cli.terminal import errors_as_exit_status
from reportgen.errors import VerificationError
from reportgen.memory import SELDOM
from reportgen.version import __version__
from reportgen.writers.registry import PDF

if TYPE_CHECKING:
    from reportgen.bundle.signing import Signature, Verification

TRUST = {True: "trusted", False: "NOT TRUSTED", None: "NOT CHECKED (name its authority with --trust)"}
ResendUnknown = Annotated[bool, typer.Option("--resend-unknown", help="Also send to those who may already have it.")]
EmailConfig = Annotated[
    Path | None, typer.Option("--config", metavar="CONFIG", help="Use this config's email settings.")
]


def send(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A built folder.", show_default=False)],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write message.eml, and send nothing.")] = False,
    resend_unknown: ResendUnknown = False,
    config: EmailConfig = None,
) -> None:
    """Email a built report to those who have not had it."""
    with errors_as_exit_status():
        from reportgen.delivery.levels import attempt_all, raise_errors

        attempts = []
        for attempt in attempt_all(folder, config, dry_run, resend_unknown):
            attempts.append(attempt)
            name = f"{attempt.level or 'Overview'}: " if attempts[0].level else ""
            for line in attempt.delivery.lines() if attempt.delivery else ():
                typer.echo(name + line)
        raise_errors(attempts)


def sign(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The built folder.", show_default=False)],
    role: Annotated[str, typer.Option("--role", metavar="ROLE", help="A role in review.signers.", show_default=False)],
    p12: Annotated[Path | None, typer.Option("--p12", metavar="FILE", help="Key and certificate, as PKCS#12.")] = None,
    key: Annotated[Path | None, typer.Option(metavar="FILE", help="The private key, as PEM.")] = None,
    cert: Annotated[Path | None, typer.Option(metavar="FILE", help="Its certificate and chain, as PEM.")] = None,
) -> None:
    """Add a digital signature to report.pdf. A passphrase comes from REPORTGEN_PASSPHRASE, or is asked for."""
    with errors_as_exit_status():
        from reportgen.bundle import signing

        def ask(file: Path) -> str | None:
            given = os.environ.get(signing.PASSPHRASE)
            if given or not sys.stdin.isatty():
                return given
            return str(typer.prompt(f"Passphrase for {file}", hide_input=True, err=True))

        added = signing.sign(folder, role, p12=p12, key=key, cert=cert, passphrase=ask)
    typer.echo(f"{folder / PDF}\n  {_describe(added)}")
    for warning in added.warnings:
        typer.echo(f"Warning: {warning} The report will fail verify --strict.", err=True)


def verify(
    path: Annotated[Path, typer.Argument(metavar="FOLDER|PDF", help="A built folder or its PDF.", show_default=False)],
    trust: Annotated[list[Path] | None, typer.Option(metavar="CA.pem", help="Whom to trust. Repeatable.")] = None,
    recompute: Annotated[bool, typer.Option("--recompute", help="Compute the figures again from the data.")] = False,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="Where the inputs are now, if they moved.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Require each role's own, trusted signature.")] = False,
) -> None:
    """Check a report's hashes and signatures. Exits with 5 and names each fault."""
    with errors_as_exit_status():
        from reportgen.recomputation import examine

        found = examine(path, trust, recompute, data, strict=strict)
        for line in _lines(found):
            typer.echo(line)
        if found.faults:
            typer.echo(typer.style("FAILED", fg="red", bold=True))
            raise VerificationError(*found.faults)
        count = len(found.signatures)
        words = f"Signed by {count} of {count + len(found.awaited)}." if count else "It is not signed."
        caveat = " Who holds the certificates was not checked." * any(not each.is_trusted for each in found.signatures)
        typer.echo(f"{typer.style('VERIFIED', fg='green', bold=True)}  Nothing has changed. {words}{caveat}")


def _lines(found: "Verification") -> Iterator[str]:
    if found.report_id:
        yield f"Report {found.report_id}" + ", a draft" * found.is_draft
        yield f"  as built: {', '.join(found.files) or 'nothing'}"
    for each in found.signatures:
        yield f"  {_describe(each)}"
        yield f"    certificate: {TRUST[each.is_trusted]}, issued by {each.issuer}"
        yield f"    its SHA-256: {each.fingerprint}"
        yield from (f"    warning: {warning}" for warning in each.warnings)
    for field in () if found.faults else found.awaited:  # a damaged file may hide a signature
        yield f"  {field.role}: yet to sign" + (f" ({field.name})" if field.name else "")
    if found.levels:
        yield f"  levels checked: {len(found.levels)}"
    if found.recomputed is not None:
        yield f"  recomputed: {found.recomputed:,} values"
    for note in found.notes:
        yield f"  note: {note}"


def _describe(signature: "Signature") -> str:
    when = f"{signature.time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if signature.time else "an unstated date"
    line = f"{signature.role}: {'signed' if signature.is_valid else 'BROKEN signature'} by {signature.signer} on {when}"
    return line + ("" if signature.expected in (None, signature.signer) else f" (the page names {signature.expected})")


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

for command in (demo, init, check, build, send, select, run, schedule, sign, verify, schema, catalogue):
    app.command()(command)


def _version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"reportgen {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Branded validation, monitoring and business reports on models, from prediction files to PDF."""


def main() -> None:
    # Our sums are short of memory bandwidth, not of threads, and idle BLAS threads would spin on the renderer's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    guard_streams()
    gc.set_threshold(*SELDOM)
    try:
        app(prog_name="reportgen")
    finally:
        gc.freeze()  # spares the collection at exit
