"""Find a dataset's files, fingerprint them, and open those that are compressed as streams of bounded size."""

import glob
import gzip
import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO, Any
from urllib.parse import unquote

from reportgen.errors import DataError, Problem, did_you_mean, quoted

NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
TABLE_LOGS = ("_delta_log", ".hoodie", "metadata/*.metadata.json")
OFFICE_LOCK = "~$"
GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
FREE_SIZE = 250_000_000
"""Up to this unpacked size, any ratio is allowed."""
MAX_RATIO = 100
MAX_UNPACKED = 50_000_000_000
UNPACK = "If that is its true size, unpack it and name the file inside."
CHANGED = ("changed while it was being read.", "Wait until it is complete.")
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, NotImplementedError)


def find_files(path: Path) -> list[Path]:
    """The files that a path or glob names. A path or leading folder that exists is taken literally."""
    try:
        files = [path] if path.exists() else _matches(path)
        if files == [path] and is_delta(path):
            return files
        refuse_tables(file for file in files if file.is_dir() or _is_parquet(file))
        for file in files:
            if file.is_dir():
                parts_of(file)
            elif not file.is_file():
                mend = "Save the data to a file and name that."
                raise DataError(Problem(str(file), "is not an ordinary file.", mend))
            elif not file.stat().st_size:
                raise DataError(Problem(str(file), "is empty.", "Export it again."))
    except OSError as error:
        raise unreadable_error(path, error) from None
    return files


def is_delta(path: Path) -> bool:
    return any(path.glob("_delta_log/*.json"))


def is_absent(path: Path) -> bool:
    """Whether a path or glob names nothing."""
    try:
        return not (path.exists() or _matches(path))
    except DataError:
        return True
    except OSError:  # its reading says why
        return False


def _matches(path: Path) -> list[Path]:
    root = next(folder for folder in path.parents if folder.is_dir())
    pattern = str(path.relative_to(root))
    found = {root / name for name in glob.glob(pattern, root_dir=root, recursive=True)}  # noqa: PTH207 - skips dotfiles
    found = {file for file in found if not file.name.startswith(OFFICE_LOCK)}
    if files := sorted(file for file in found if not ("**" in pattern and file.is_dir())):
        return files
    what = "there is no such file." if glob.escape(pattern) == pattern else "no file matches this pattern."
    near = did_you_mean(path.relative_to(root).parts[0], (entry.name for entry in root.iterdir()))
    raise DataError(Problem(str(path), what, f"{near} Paths start from the config file's folder.".strip()))


def unreadable_error(path: Path, error: OSError) -> DataError:
    return DataError(Problem(str(path), f"cannot be read: {error.strerror or error}."))


def damaged_error(path: Path | str, kind: str, cause: object) -> DataError:
    what = f"cannot be read as {kind}: {quoted(cause, 160)}."
    return DataError(Problem(str(path), what, "It may be damaged or cut short: export it again."))


@contextmanager
def fingerprint(file: Path) -> Iterator[Future[str]]:
    """Hash a file while it is read. The hash describes the rows only if the file stays as it was."""
    before = _state(file)
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(sha256_of, file)
    if _state(file) != before:
        raise DataError(Problem(str(file), *CHANGED))


def _state(file: Path) -> list[tuple[int, int]]:
    statuses = (part.stat() for part in (parts_of(file) if file.is_dir() else [file]))
    return [(status.st_size, status.st_mtime_ns) for status in statuses]


def sha256_of(file: Path) -> str:
    """The hash of a file, or of a listing of a folder's parts."""
    if file.is_dir():
        return sha256_of_listing(parts_of(file), file)
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def sha256_of_listing(files: Iterable[Path], folder: Path, heading: str = "") -> str:
    """The hash of a heading, and then of a folder's files listed in the form that sha256sum prints."""
    lines = (f"{sha256_of(file)}  {file.relative_to(folder).as_posix()}\n" for file in files)
    return hashlib.sha256((heading + "".join(lines)).encode(errors="surrogateescape")).hexdigest()


def refuse_tables(paths: Iterable[Path]) -> None:
    """Refuse Parquet files and folders that are, or lie within, a table whose log says which rows still count."""
    for folder in sorted({each for path in map(Path.resolve, paths) for each in (path, *path.parents)}):
        if any(any(folder.glob(log)) for log in TABLE_LOGS):
            what = "is a Delta, Hudi or Iceberg table, whose folder also holds rows that were replaced or deleted."
            mend = "Name a Delta table's own folder, with no glob. Export any other, or give its format under spark:."
            raise DataError(Problem(str(folder), what, mend))


def parts_of(folder: Path) -> list[Path]:
    """A Parquet folder's files in order of name, without the hidden ones and markers such as _SUCCESS."""
    if (folder / "_temporary").exists():
        what = "holds a _temporary folder, so the job that writes it has not finished."
        raise DataError(Problem(str(folder), what, "Wait until it is complete, or export it again."))
    parts = _visible_files(folder)
    refuse_tables({part.parent for part in parts})
    if not any(map(_is_parquet, parts)):
        raise DataError(Problem(str(folder), "is a folder.", f"Name a file, or a glob such as {folder.name}/*.csv."))
    if stray := next((part for part in parts if not _is_parquet(part)), None):
        mend = f"Move it away, or name a glob such as {folder.name}/**/*.parquet."
        raise DataError(Problem(str(stray), "is in a folder of Parquet files, but is not one.", mend))
    return parts


def partition_values(file: Path) -> dict[str, str]:
    """The values in the name=value folders directly above a file. They stay text, so that 007 keeps its zeros."""
    folders = [*takewhile(lambda name: "=" in name, (parent.name for parent in file.parents))]
    pairs = (name.split("=", 1) for name in reversed(folders))
    return {unquote(key): "" if value == NULL_PARTITION else unquote(value) for key, value in pairs}


def _visible_files(folder: Path) -> list[Path]:
    files = []
    for entry in sorted(folder.iterdir()):
        if not entry.name.startswith(".") and ("=" in entry.name or not entry.name.startswith("_")):
            files += _visible_files(entry) if entry.is_dir() else [entry]
    return files


def _is_parquet(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return file.suffix == ".parquet" or stream.read(4) == b"PAR1"


def compression_of(path: Path) -> str | None:
    with path.open("rb") as stream:
        start = stream.read(4)
    return "gzip" if start.startswith(GZIP) else "zip" if start == ZIP else None


def inner_name(path: Path) -> str:
    """The name that the file has once unpacked."""
    if compression_of(path) != "zip":
        return path.name.removesuffix(".gz")
    with open_zip(path) as archive:
        return _only_member(path, archive).filename


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except (*DAMAGE, UnicodeDecodeError) as error:
        raise damaged_error(path, "a zip archive or workbook", error) from None


@contextmanager
def open_unpacked(path: Path) -> Iterator[IO[bytes]]:
    compression = compression_of(path)
    with open_zip(path) if compression == "zip" else path.open("rb") as file:
        if isinstance(file, zipfile.ZipFile):
            member = _only_member(path, file)
            check_size(path, member.file_size, path.stat().st_size)
            with file.open(member) as stream:
                yield stream
        else:
            yield io.BufferedReader(_GzipReader(path, file), 1 << 20) if compression else file


def check_size(path: Path, size: int, packed: int, mend: str = UNPACK, limit: int = MAX_UNPACKED) -> None:
    """Refuse a file whose unpacked `size` is too large, in itself or for its `packed` size."""
    if size > limit:
        what = f"unpacks to more than the limit of {limit:,} bytes."
    elif size > max(FREE_SIZE, MAX_RATIO * packed):
        what = f"unpacks to more than {FREE_SIZE:,} bytes and {MAX_RATIO} times its packed size, which is the limit."
    else:
        return
    raise DataError(Problem(str(path), what, mend))


def _only_member(path: Path, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    """The one file in a zip archive. Folders, and the hidden files that macOS adds, do not count."""
    files = [each for each in archive.infolist() if not each.is_dir()]
    files = [each for each in files if not PurePosixPath(each.filename).name.startswith(".")]
    if len(files) != 1:
        names = f" ({', '.join(quoted(each.filename) for each in files[:5])})" if files else ""
        what = f"is a zip archive of {len(files):,} files{names}, not of one."
        raise DataError(Problem(str(path), what, "Unpack it, and name a file or a glob."))
    if files[0].flag_bits & 1:
        raise DataError(Problem(str(path), "needs a password.", "Unpack it and name the file inside."))
    return files[0]


class _GzipReader(io.RawIOBase):
    """A gzip stream whose size is checked as it grows, since gzip states none that can be trusted."""

    def __init__(self, path: Path, packed: IO[bytes]) -> None:
        self._path = path
        self._packed = packed
        self._stream = gzip.GzipFile(fileobj=packed)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size = self._stream.readinto(buffer)
        except DAMAGE as error:
            raise damaged_error(self._path, "gzip", error) from None
        check_size(self._path, self._stream.tell(), self._packed.tell())
        return size
