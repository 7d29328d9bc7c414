"""Find a dataset's files, and fingerprint them."""

import glob
import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from reportgen.errors import DataError, Problem, did_you_mean, quoted
from reportgen.sources.formats.partitions import parts_of


def find_files(path: Path) -> list[Path]:
    """A path that exists is taken literally, and so is each leading folder that exists."""
    try:
        files = [path] if path.exists() else _matches(path)
        for file in files:
            _check_is_file(file)
    except OSError as error:
        raise unreadable(path, error) from None
    return files


def _matches(path: Path) -> list[Path]:
    root = next(folder for folder in path.parents if folder.is_dir())
    pattern = str(path.relative_to(root))
    found = {root / name for name in glob.glob(pattern, root_dir=root, recursive=True)}  # noqa: PTH207 - skips dotfiles
    if files := sorted(file for file in found if not ("**" in pattern and file.is_dir())):
        return files
    what = "there is no such file." if glob.escape(pattern) == pattern else "no file matches this pattern."
    near = did_you_mean(path.relative_to(root).parts[0], (entry.name for entry in root.iterdir()))
    raise DataError(Problem(str(path), what, f"{near} Paths start from the config file's folder.".strip()))


def _check_is_file(file: Path) -> None:
    if file.is_dir():
        parts_of(file)
    elif not file.is_file():
        raise DataError(Problem(str(file), "is not an ordinary file.", "Save the data to a file and name that."))
    elif not file.stat().st_size:
        raise DataError(Problem(str(file), "is empty.", "Export it again."))


def unreadable(path: Path, error: OSError) -> DataError:
    return DataError(Problem(str(path), f"cannot be read: {error.strerror or error}."))


def damaged(path: Path | str, kind: str, cause: object) -> DataError:
    what = f"cannot be read as {kind}: {quoted(cause, 160)}."
    return DataError(Problem(str(path), what, "It may be damaged or cut short: export it again."))


@contextmanager
def fingerprint(file: Path) -> Iterator[Future[str]]:
    """Hash a file while it is read. The hash describes the rows only if the file stays as it was."""
    before = _state(file)
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(_sha256, file)
    if _state(file) != before:
        raise DataError(Problem(str(file), "changed while it was being read.", "Wait until it is complete."))


def _state(file: Path) -> list[tuple[int, int]]:
    statuses = (part.stat() for part in (parts_of(file) if file.is_dir() else [file]))
    return [(status.st_size, status.st_mtime_ns) for status in statuses]


def _sha256(file: Path) -> str:
    """Of a folder, that of a listing of its parts in the form that sha256sum prints."""
    if file.is_dir():
        lines = (f"{_sha256(part)}  {part.relative_to(file).as_posix()}\n" for part in parts_of(file))
        return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 23):
            digest.update(block)
    return digest.hexdigest()
