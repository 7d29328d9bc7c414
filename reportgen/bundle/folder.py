"""Lock a built folder, and write it whole or not at all, never at the cost of a file that we did not write."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from reportgen.bundle.manifest import MANIFEST, edited_outputs, listed_outputs, sha256
from reportgen.bundle.staging import BUILDING, EARLIER, NEW, SIGNING, WRITING, abandoned, remove, staged
from reportgen.errors import LockedError, OutputError, Problem
from reportgen.writers.registry import CHARTS, PDF

ELSEWHERE = "Move it, or build into another folder with --out."


def check_target(folder: Path, names: list[str]) -> list[str]:
    """Refuse a folder that cannot take these files. Returns the files that an earlier build left in it."""
    recover(folder)
    return _require_replaceable(folder, names)


def recover(folder: Path) -> None:
    """Finish the swap of a build that was killed during it, and sweep up what killed processes were writing."""
    with suppress(OSError):
        for stage in abandoned(folder, BUILDING):
            if (stage / EARLIER).is_dir() and (stage / NEW).is_dir():
                files = filter(Path.is_file, (stage / NEW).rglob("*"))
                names = [file.relative_to(stage / NEW).as_posix() for file in files]
                with suppress(OutputError):  # someone has changed the folder since, and their work stays
                    earlier = _require_replaceable(folder, names)
                    _swap(folder, stage, names, earlier if MANIFEST in names else [])
            remove(stage)
        beside = abandoned(folder.parent, _prefix_beside(folder))
        for stage in (*abandoned(folder, WRITING), *abandoned(folder, SIGNING), *beside):
            remove(stage)


def _prefix_beside(folder: Path) -> str:
    """A new folder is staged in its parent, where other reports may be building."""
    return f"{BUILDING}-{sha256(os.fsencode(folder.name))[:8]}"


def _require_replaceable(folder: Path, names: list[str]) -> list[str]:
    with writing_in(folder):
        if folder.exists() and not folder.is_dir():
            raise OutputError(Problem(str(folder), "is a file, where the report needs a folder.", ELSEWHERE))
        ours = listed_outputs(folder)
        in_the_way = [name for name in names if name not in ours and os.path.lexists(folder / name)]
        if in_the_way:
            what = "was not written by reportgen, and would be overwritten."
            raise OutputError(*(Problem(str(folder / name), what, ELSEWHERE) for name in in_the_way))
        pdf = folder / PDF
        if PDF in ours and pdf.is_file() and b"/ByteRange" in pdf.read_bytes():
            raise OutputError(Problem(str(pdf), "is signed, and a signed report is never replaced.", ELSEWHERE))
        if edited := edited_outputs(folder):
            what = "has been changed since reportgen wrote it, and the changes would be lost."
            raise OutputError(*(Problem(str(folder / name), what, ELSEWHERE) for name in edited))
    return ours


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write a build's files. Every byte reaches the disk before the first file takes its place."""
    earlier = check_target(folder, list(files))
    is_new = not folder.exists()
    place = staged(folder.parent, _prefix_beside(folder)) if is_new else staged(folder, BUILDING)
    with writing_in(folder), place as stage:
        (stage / NEW).mkdir()
        for name, data in files.items():
            (stage / NEW / name).parent.mkdir(exist_ok=True)
            write_durably(stage / NEW / name, data)
        if is_new:
            sync_folder(stage / NEW)
            (stage / NEW).rename(folder)
            sync_folder(folder.parent)
        else:
            _swap(folder, stage, list(files), earlier)


def replace_whole(file: Path, data: bytes, when_ready: Callable[[Path], None] = lambda draft: None) -> None:
    """Replace a file so that a reader finds the old one or the new one, and never a part."""
    with writing_in(file.parent), staged(file.parent, WRITING) as stage:
        draft = stage / "draft"
        write_durably(draft, data)
        when_ready(draft)
        draft.replace(file)
        sync_folder(file.parent)


def write_durably(file: Path, data: bytes) -> None:
    with file.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())


def sync_folder(folder: Path) -> None:
    """Make a folder's entries survive a power cut, on the systems that can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _swap(folder: Path, stage: Path, names: list[str], earlier: list[str]) -> None:
    """The old manifest leaves last and the new one comes first, so that any file here is always accounted for."""
    aside = stage / EARLIER
    aside.mkdir(exist_ok=True)
    leaving = sorted((name for name in earlier if (folder / name).exists()), key=lambda name: name == MANIFEST)
    moves = [(folder / name, aside / name) for name in leaving]
    moves += [(stage / NEW / name, folder / name) for name in sorted(names, key=lambda name: name != MANIFEST)]
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        for each in (aside / CHARTS, aside):
            with suppress(OSError):
                each.rmdir()  # so that `recover` finds no swap to finish
        raise
    if (aside / CHARTS).is_dir():
        with suppress(OSError):
            (folder / CHARTS).rmdir()  # if that has left it empty


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Report whatever the system refuses as a folder that cannot be written."""
    try:
        yield
    except OSError as error:
        mend = "Check its permissions and free space, and close any program that has one of its files open."
        raise OutputError(Problem(str(folder), f"cannot be written: {error.strerror}.", mend)) from None


@contextmanager
def hold_lock(file: Path, if_busy: Problem, wait: float = 0) -> Iterator[None]:
    """Keep other processes from a folder. The system releases the lock however its process ends."""
    with writing_in(file.parent):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(file).acquire(timeout=wait)
        except Timeout:
            raise LockedError(if_busy) from None
    with held:
        yield
