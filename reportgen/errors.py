"""Errors that a user can mend. Anything else that escapes is a fault of ours."""

import difflib
import errno
import os
import tempfile
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong: where it is, what it is, and how to mend it."""

    where: str
    what: str
    mend: str = ""

    def __str__(self) -> str:
        return f"{self.where}: {self.what} {self.mend}".rstrip()


class ReportgenError(Exception):
    """Carries every problem found, and the command's exit status."""

    exit_status = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class ConfigError(ReportgenError):
    """The config, or a brand file or template that it names, is wrong."""


class DataError(ReportgenError):
    """A prediction file cannot be read as the config describes it."""


class OutputError(ReportgenError):
    """The output folder cannot take the report."""


class SetupError(ReportgenError):
    """A system library, a font or an optional package is missing, or the machine is short of room."""


class SigningError(ReportgenError):
    """A report cannot be signed as asked, or a key or certificate cannot be used."""


class DeliveryError(ReportgenError):
    """A report is not known to have reached everyone who is due it."""

    exit_status = 4


class VerificationError(ReportgenError):
    """A report is not as it was built and signed, or its figures cannot be reproduced."""

    exit_status = 5


class LockedError(ReportgenError):
    """Another run is at work on the same part of the archive."""

    exit_status = 6


class Fault(ReportgenError):
    """A fault of ours, which is reported in one job so that the others go on."""

    exit_status = 1


def describe_fault(error: Exception) -> tuple[str, str]:
    """What to say of an error that no user can mend, and what to do. With REPORTGEN_DEBUG, it prints the traceback."""
    if os.environ.get("REPORTGEN_DEBUG"):
        traceback.print_exception(error)
    what = f"reportgen failed through a fault of its own: {type(error).__name__}: {error}"
    return what, "Please report it. Set REPORTGEN_DEBUG=1 for the traceback."


@contextmanager
def using_temporary_folder() -> Iterator[None]:
    """Explain a temporary folder that has no room, around work that writes nowhere else."""
    mend = "Free some space, or name another folder in the variable TMPDIR."
    try:
        folder = tempfile.gettempdir()
    except OSError as error:
        raise SetupError(Problem("The temporary folder", f"{error.strerror}.", mend)) from None
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        what = f"is the temporary folder, and cannot be written: {error.strerror}."
        raise SetupError(Problem(folder, what, mend)) from None


def quoted(value: object, limit: int = 60) -> str:
    """Show a user's value in a message: in quotes, on one line, and short."""
    text = str(value)
    text = text if len(text) <= limit else text[: limit - 1] + "…"
    return '"' + "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text) + '"'


def valid_unicode(name: str) -> str:
    """A file's name, with any byte that is no character escaped."""
    return name.encode(errors="backslashreplace").decode()


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """A suggestion of the nearest choice, or nothing if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(str(word).casefold()[:200], folded, n=1)
    return f"Did you mean {quoted(folded[near[0]])}?" if near else ""
