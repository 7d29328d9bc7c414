"""Objects in S3, Google Cloud Storage and Azure Blob Storage, copied to a temporary folder and read there as files.

No message repeats what a client library said, since that may hold a key or a signed URL.
"""

import glob
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from fnmatch import fnmatchcase
from http import HTTPStatus
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from reportgen.config.fields import spelt, store_of
from reportgen.errors import DataError, Problem, SetupError, quoted, using_temporary_folder
from reportgen.sources.formats.files import CHANGED, TABLE_LOGS


@dataclass(frozen=True)
class Store:
    extra: str
    credentials: tuple[str, ...]
    """The usual environment variables."""
    options: dict[str, Any]


_PATIENCE = {"connect_timeout": 5, "read_timeout": 15, "retries": {"total_max_attempts": 1}}  # s3fs itself retries
STORES = {
    "s3": Store("s3", ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), {"config_kwargs": _PATIENCE}),
    "gs": Store("gcs", ("GOOGLE_APPLICATION_CREDENTIALS",), {}),
    "az": Store("azure", ("AZURE_STORAGE_CONNECTION_STRING",), {"anon": False}),
}
BLOCK_SIZE = 32 * 2**20
SIGNED = re.compile(r"[?&](sig|signature|x-(amz|goog)-[\w-]+)=", re.IGNORECASE)


class NoObjectError(DataError):
    """The bucket answered, and holds nothing that the address names."""


class _DeniedError(DataError):
    """The store refused the credentials, or what was asked with them."""


class _NoFolderError(DataError):
    """An object stands where a folder is to be listed."""


@contextmanager
def local_copy(path: Path) -> Iterator[Path]:
    """A path or glob on this machine that names the same files. Errors name the address, and not the copy."""
    if not store_of(path):
        yield path
        return
    with using_temporary_folder(), TemporaryDirectory(prefix="reportgen-") as scratch:
        copy = fetch(path, Path(scratch))
        try:
            yield copy
        except DataError as error:
            here = f"{Path(scratch, path.parts[1])}"
            there = spelt(Path(*path.parts[:2]))
            problems = (Problem(*(text.replace(here, there) for text in astuple(each))) for each in error.problems)
            raise DataError(*problems) from None


def original_of(file: Path, copy: Path, path: Path) -> Path:
    """Where a file among those of `local_copy(path)` came from."""
    return Path(path.parts[0], file.relative_to(copy.parents[len(path.parts) - 2])) if store_of(path) else file


def fetch(path: Path, folder: Path) -> Path:
    """Copy what an address names to `folder/bucket/key`, and give the path or glob that names it there."""
    bucket = _Bucket(path)
    found = bucket.matches(path.parts[1:])
    if not found:
        bucket.require()
        what = "no object matches this pattern." if glob.has_magic(str(path)) else "there is no such object."
        raise NoObjectError(Problem(spelt(path), what, "Check the address, in which case matters."))
    names = sorted({file for each in found for file in bucket.files_at(each)})
    for name in names:
        bucket.download(name, folder)
    bucket.require_unchanged(names)
    for above in {str(parent) for name in found for parent in PurePosixPath(name).parents[:-1]}:
        for log in bucket.table_logs(above):  # so that a part of a table is refused, as a local one is
            if not (folder / log).exists():
                (folder / log).mkdir(parents=True)
    return folder.joinpath(*path.parts[1:])


class _Bucket:
    """One look at a bucket, whose names start with its own.

    It lists each folder itself, since fsspec's `glob` passes over one that it cannot list, and so would lose rows.
    """

    def __init__(self, path: Path) -> None:
        scheme = store_of(path)
        assert scheme
        self._where = spelt(path)
        self._store = STORES[scheme]
        self._name = path.parts[1] if len(path.parts) > 1 else ""
        if not re.fullmatch(r"\w[\w.-]*", self._name) or SIGNED.search(self._where) or ".." in path.parts:
            mend = f"Write {scheme}://bucket/key, and leave credentials to the environment."
            raise DataError(Problem(f"{scheme}://…", "is not a plain address of a bucket and a key.", mend))
        self._listings: dict[str, set[str]] = {}
        self._objects: dict[str, str] = {}  # with the ETag of each
        self._odd: set[str] = set()
        with self._explained():
            import fsspec

            self._system = fsspec.filesystem(scheme, skip_instance_cache=True, **self._store.options)

    def matches(self, parts: Sequence[str]) -> list[str]:
        """The objects and folders that a path or glob names. As on a disk, one that exists is taken literally."""
        name = "/".join(parts)
        plain = [*takewhile(lambda part: not glob.has_magic(part), parts)]
        if self._listing(name):
            return [name]
        return sorted({*self._below("/".join(plain), parts[len(plain) :])}) if len(plain) < len(parts) else []

    def files_at(self, name: str) -> Iterator[str]:
        """The object with this name, or all those in the folder."""
        inside = set() if name in self._objects else self._inside(name)
        if name in self._odd or "\\" in name or {"", ".", ".."} & {*name.split("/")}:
            what = f"{quoted(name, 200)} is, or holds, a key that no file could have as its path."
            raise DataError(Problem(self._where, what, "Rename it, or move it away."))
        if name in self._objects:
            yield name
        for each in inside:
            yield from self.files_at(each)

    def table_logs(self, folder: str) -> list[str]:
        """Those of a Delta, Hudi or Iceberg table in this folder. An account may not see above its own prefix."""
        with suppress(_DeniedError, _NoFolderError):
            return [name for log in TABLE_LOGS for name in self._below(folder, log.split("/"))]
        return []

    def require(self) -> None:
        """Raise if there is no such bucket."""
        with suppress(_DeniedError), self._explained():
            try:
                self._system.ls(self._name)
            except FileNotFoundError:
                what = f"there is no bucket {quoted(self._name)}."
                raise DataError(Problem(self._where, what, "Check its name, and the account or endpoint.")) from None

    def download(self, name: str, folder: Path) -> None:
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("wb") as copy:
            copy.writelines(self._blocks(name))

    def require_unchanged(self, names: Sequence[str]) -> None:
        """Raise if an object was replaced since it was listed. Azure's client would join blocks of both versions."""
        with self._explained():
            self._system.invalidate_cache()
            if any(_etag(self._system.info(name)) != self._objects[name] for name in names):
                raise DataError(Problem(self._where, *CHANGED))

    def _blocks(self, name: str) -> Iterator[bytes]:
        with self._explained(), self._system.open(name, "rb", cache_type="none") as stream:
            while block := stream.read(BLOCK_SIZE):
                yield block

    def _below(self, folder: str, parts: Sequence[str]) -> Iterator[str]:
        first, *rest = parts
        if first == "**" and rest:
            yield from self._below(folder, rest)
        for name in self._inside(folder):
            last = name.rpartition("/")[2]
            is_visible = first.startswith(".") or not last.startswith(".")
            if is_visible and (last == first or fnmatchcase(last, first)):
                if not rest:
                    yield name
                elif name not in self._objects:
                    yield from self._below(name, parts if first == "**" else rest)

    def _inside(self, folder: str) -> set[str]:
        """The names in a folder. Where an empty object marks one, Azure's client lists that and none of the rest."""
        if folder in self._listing(folder):
            what = f"{quoted(folder, 200)} is listed as an object, and not as a folder."
            raise _NoFolderError(Problem(self._where, what, "If it only marks the folder, delete it."))
        return self._listing(folder)

    def _listing(self, name: str) -> set[str]:
        """The names in a folder, or an object's own."""
        if name not in self._listings:
            entries = []
            with self._explained(), suppress(FileNotFoundError):
                entries = self._system.ls(name, detail=True)
            folders = {each["name"].rstrip("/") for each in entries if each["type"] == "directory"} - {name}
            sizes = {each["name"]: each["size"] for each in entries if each["type"] == "file"}
            objects = {key for key, size in sizes.items() if size or not (key.endswith("/") or key in folders)}
            self._odd |= objects & folders
            if any(each["name"] == f"{name}/" and each["type"] == "directory" for each in entries):  # a//b
                self._odd.add(name)
            self._objects |= {each["name"]: _etag(each) for each in entries if each["name"] in objects}
            self._listings[name] = objects | folders
        return self._listings[name]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Put a client's error in our own words. The libraries share no classes, so it goes by their names."""
        try:
            yield
        except DataError:
            raise
        except ImportError:
            mend = f"In a clone of reportgen, run: pip install '.[{self._store.extra}]'"
            raise SetupError(Problem(self._where, "needs a package that is not installed.", mend)) from None
        except Exception as error:
            kind = type(error).__name__
            variables = " and ".join(self._store.credentials)
            is_refused = getattr(error, "status_code", None) in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            if is_refused or isinstance(error, PermissionError) or "Authentication" in kind:
                mend = f"Check the credentials, such as {variables}. They must allow listing and reading."
                raise _DeniedError(Problem(self._where, "the store denied access.", mend)) from None
            if "Credential" in kind:
                what = "no credentials were found."
                mend = f"Set {variables} where reportgen runs. A scheduler does not pass on your own."
            elif isinstance(error, FileNotFoundError) or kind == "FileExpired":
                what, mend = CHANGED
            elif re.search("Connect|Timeout|Payload|ServiceRe(quest|sponse)", kind):
                what = f"the store does not answer ({kind})."
                mend = "Check the endpoint and the network, and try again."
            else:
                what = f"cannot be read from the store ({kind})."
                mend = "Check the address, the endpoint, the region and the credentials."
            raise DataError(Problem(self._where, what, mend)) from None


def _etag(entry: dict[str, Any]) -> str:
    return str(entry.get("ETag") or entry.get("etag")).strip('"')
