"""Point a stored config at its inputs as they now lie, and an archived one at only the files that it read."""

import glob
import shutil
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

from reportgen.bundle.manifest import sha256
from reportgen.bundle.resolved import files_in, holder_of
from reportgen.config.fields import store_of
from reportgen.config.tree import dotted
from reportgen.errors import (
    DataError,
    Problem,
    valid_unicode,
)
from reportgen.render.document import Input


def relocate(resolved: dict[str, Any], data: Path | None, frames: Collection[str], scratch: Path) -> dict[str, Any]:
    """The config, pointed at inputs that have moved. With `data`, rows are read only from there.

    The figures need no brand file, so a lost one stops nothing. Objects in a store are copied under `scratch`.
    """
    config: dict[str, Any] = resolved["config"]
    lost = []
    on_disk = cache(partial(_on_disk, scratch))
    for keys in map(tuple, resolved["paths"]):
        if keys[0] == "datasets" and keys[2:] == ("path",) and keys[1] in frames:
            continue
        holder = holder_of(config, keys)
        recorded = holder[keys[-1]]
        parts = PureWindowsPath(recorded).parts[1:]  # reads either kind of slash
        # Each ending of the path, longest first, so that dev/scores.csv and recent/scores.csv stay apart.
        places = [data.joinpath(*parts[start:]) for start in range(len(parts))] if data else []
        places += [] if data and keys[0] == "datasets" else [on_disk(recorded)]
        found = next((str(place.absolute()) for place in places if _exists(place)), None)
        if found is None and keys[2:] == ("join", "outcome", "path") and config["report"] == "monitoring":
            found = str(places[-1].absolute())  # outcomes may not have arrived; their reading tells if they are due
        holder[keys[-1]] = found
        if found is None and keys[0] != "brand":
            what = f"({dotted(keys)}) was not found" + (f" under {data}." if data else ".")
            lost.append(Problem(recorded, what, "Name the folder that now holds it with --data."))
    if lost:
        raise DataError(*lost)
    return config


def _on_disk(scratch: Path, address: str) -> Path:
    """A local path as it is, or the copy of what an address names, which does not exist if that is nothing."""
    if not store_of(address):
        return Path(address)
    from reportgen.sources.formats.stores import NoObjectError, fetch

    folder = scratch / sha256(address.encode())[:12]
    try:
        return fetch(Path(address), folder)
    except NoObjectError:
        return folder / Path(address).name


def _exists(path: Path) -> bool:
    root = next((folder for folder in path.absolute().parents if folder.is_dir()), Path())
    pattern = str(path.absolute().relative_to(root))
    return path.exists() or any(glob.iglob(pattern, root_dir=root, recursive=True))  # noqa: PTH207


def hold_to_inputs(config: dict[str, Any], inputs: Sequence[Input], scratch: Path) -> None:
    """Hold an archived report to the files that it read: point each pattern at links to them, under `scratch`."""
    for index, (name, dataset) in enumerate(config["datasets"].items()):
        read = [each for each in inputs if each.key == f"datasets.{name}"]
        places = [(holder, *_files_at(Path(holder["path"]))) for holder in _holders(dataset)]
        present = Counter(_printed(each) for _, _, files in places for each in files)
        for holder, root, files in places:
            path = Path(holder["path"])
            if path.is_dir() and any(each.name == _printed(path.name) for each in read):  # it was read whole
                continue
            kept = _among(read, root, files, present)
            if (kept or holder is dataset["join"]["outcome"]) and kept != files:
                mirror = scratch / str(index) / root.relative_to(root.anchor)
                for each in kept:
                    _link(root / each, mirror / each)
                holder["path"] = str(mirror / path.relative_to(root))


def _files_at(path: Path) -> tuple[Path, list[str]]:
    """A folder above a path or glob, and the files that it names from there."""
    root = next(folder for folder in path.parents if folder.is_dir())
    pattern = path.relative_to(root) / "**" if path.is_dir() else path.relative_to(root)
    matches = glob.glob(str(pattern), root_dir=root, recursive=True)  # noqa: PTH207
    return root, [each for each in matches if (root / each).is_file()]


def _printed(file: str) -> str:
    return valid_unicode(Path(file).name)


def _among(read: Sequence[Input], root: Path, files: Sequence[str], now: Counter[str]) -> list[str]:
    """Those of the files that were read. Where more share a name than were read, as in dated folders, by their hash."""
    from reportgen.sources.formats.files import sha256_of

    names = {each: _printed(each) for each in files}
    then = Counter(each.name for each in read)
    hashes = {each.sha256 for each in read}
    named = (each for each, name in names.items() if name in then)
    return [each for each in named if now[names[each]] <= then[names[each]] or sha256_of(root / each) in hashes]


def _holders(dataset: dict[str, Any]) -> list[dict[str, Any]]:
    """Those of the dataset and its joined files that are on this machine."""
    return [each for each in files_in(dataset) if each["path"] and Path(each["path"]).is_absolute()]


def _link(file: Path, link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.symlink_to(file)
    except FileExistsError:
        pass
    except OSError:  # Windows grants links only to some accounts
        shutil.copyfile(file, link)
