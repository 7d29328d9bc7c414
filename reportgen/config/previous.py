"""Read what a config takes from an earlier built folder, refusing a file that has changed since it was built."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.errors import ConfigError, Problem


@dataclass(frozen=True)
class Stored:
    """One JSON file of a built folder."""

    report_id: str
    sha256: str
    content: Any


@dataclass(frozen=True)
class Earlier:
    """A finding of the previous report."""

    key: str
    title: str | None
    check: str | None
    severity: str
    status: str


@dataclass(frozen=True)
class Previous:
    report_id: str
    findings: tuple[Earlier, ...]


def stored(folder: Path, name: str, version_key: str, version: int, key: str) -> Stored:
    """`key` is the config key that names the folder, and `version` the newest format that this release reads."""
    try:
        manifest, data = json.loads((folder / "manifest.json").read_bytes()), (folder / name).read_bytes()
        if (digest := hashlib.sha256(data).hexdigest()) != manifest["outputs"][name]["sha256"]:
            raise ConfigError(Problem(key, f"{folder / name} has changed since it was built.", "Restore the folder."))
        found = Stored(str(manifest["report_id"]), digest, json.loads(data))
        if found.content[version_key] > version:
            raise ConfigError(Problem(key, f"{folder} was built by a newer reportgen.", "Upgrade reportgen."))
    except (OSError, ValueError, LookupError, TypeError):
        mend = f"Name the folder that holds manifest.json and {name}."
        raise ConfigError(Problem(key, f"{folder} is not a folder that reportgen built.", mend)) from None
    return found


def previous_report(folder: Path) -> Previous:
    """A report without a register still had its breached checks."""
    found = stored(folder, "results.json", "schema_version", 1, "review.previous")
    results = found.content
    if "findings" in results:
        findings = [Earlier(*(row[key] for key in Earlier.__annotations__)) for row in results["findings"]]
    else:
        severities = {"red": "high", "amber": "medium"}
        breached = (check for check in results["checks"] if check["status"] in severities)
        findings = [Earlier(check["id"], None, check["id"], severities[check["status"]], "open") for check in breached]
    return Previous(found.report_id, tuple(findings))
