"""What an unattended process needs around it: a lock, a log, and somewhere for caches."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from reportgen.archive.folder import unwritable
from reportgen.errors import LockedError, Problem

LOG = "run.log"


@contextmanager
def locked(folder: Path, patience: float = 0) -> Iterator[None]:
    """The system releases the lock when its process ends, however that happens."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=patience)
    except Timeout:
        raise LockedError(Problem(str(folder), "is in use by another run.", "Run again when it has ended.")) from None
    except OSError as error:
        raise unwritable(folder, error) from None
    try:
        yield
    finally:
        lock.release()


def sweep(folder: Path) -> None:
    """Remove what a killed run was writing. Call it only while holding the lock."""
    for stage in folder.glob("[0-9]*/.building-*"):
        shutil.rmtree(stage, ignore_errors=True)


def log(folder: Path, text: str) -> None:
    """A log that cannot be written must not hide the error that it was to record."""
    start = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} [{os.getpid()}]"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / LOG).open("a", encoding="utf-8", errors="backslashreplace") as stream:
            stream.write("".join(f"{start} {line}\n" for line in text.splitlines()))


def provide_caches(archive: Path) -> None:
    """Without a home to write in, matplotlib and fontconfig complain, and index the fonts afresh on every run."""
    home = os.environ.get("HOME") or os.environ.get("USERPROFILE")
    if home and os.path.isdir(home) and os.access(home, os.W_OK):  # noqa: PTH112 - does not raise
        return
    cache = archive.absolute() / ".cache"
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        os.environ.setdefault("XDG_CACHE_HOME", str(cache))
        os.environ.setdefault("MPLCONFIGDIR", str(cache / "matplotlib"))
