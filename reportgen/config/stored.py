"""Read a JSON file of a built folder, once it is known to be as it was built."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import ConfigError, Problem
from reportgen.version import SCHEMA_VERSION


@dataclass(frozen=True)
class StoredFile:
    """One JSON file of a built folder."""

    report_id: str
    sha256: str
    content: Any


def read_stored(folder: Path, name: str, version_key: str, version: int, key: str) -> StoredFile:
    """Read one file of the built folder under the config's `key`. `version` is the newest format that is known."""
    try:
        manifest = json.loads((folder / "manifest.json").read_bytes())
        data = (folder / name).read_bytes()
        if (digest := hashlib.sha256(data).hexdigest()) != manifest["outputs"][name]["sha256"]:
            raise ConfigError(Problem(key, f"{folder / name} has changed since it was built.", "Restore the folder."))
        found = StoredFile(str(manifest["report_id"]), digest, json.loads(data))
        if found.content[version_key] > version:
            raise ConfigError(Problem(key, f"{folder} was built by a newer reportgen.", "Upgrade reportgen."))
    except (OSError, ValueError, LookupError, TypeError):
        mend = f"Name the folder that holds manifest.json and {name}."
        raise ConfigError(Problem(key, f"{folder} is not a folder that reportgen built.", mend)) from None
    return found


def read_results(folder: Path, key: str) -> StoredFile:
    """The results.json of the built folder under the config's `key`."""
    return read_stored(folder, "results.json", "schema_version", SCHEMA_VERSION, key)
