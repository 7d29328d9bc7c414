"""manifest.json: what went into a build and what came out, by SHA-256."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from reportgen.analysis.study import Study
from reportgen.render.report import Edition

MANIFEST = "manifest.json"
VERSION = 1


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def manifest(study: Study, edition: Edition, outputs: Mapping[str, bytes]) -> dict[str, object]:
    return {
        "manifest_version": VERSION,
        "generator": {"name": "reportgen", "version": edition.version},
        "report_id": edition.id,
        "created": edition.created.isoformat(),
        "inputs": [
            {"dataset": name, "name": reading.path and reading.path.name, "sha256": reading.sha256}
            for name, counted in study.datasets.items()
            for reading in counted.receipt.readings
        ],
        "outputs": {name: {"sha256": sha256(data), "bytes": len(data)} for name, data in outputs.items()},
    }


def edited_outputs(folder: Path) -> list[str]:
    """The files of the build in this folder that no longer hold what it wrote."""
    names = [name for name in listed_outputs(folder) if name != MANIFEST and (folder / name).exists()]
    recorded = json.loads((folder / MANIFEST).read_bytes())["outputs"] if names else {}
    return [
        name
        for name in names
        if not (folder / name).is_file() or sha256((folder / name).read_bytes()) != recorded[name]["sha256"]
    ]


def listed_outputs(folder: Path) -> list[str]:
    """The files of the build in this folder; none if it holds no manifest of ours."""
    try:
        found = json.loads((folder / MANIFEST).read_bytes())
        hashed = [name for name in found["outputs"] if found["outputs"][name]["sha256"]]
        names = [*hashed, MANIFEST] if found["generator"]["name"] == "reportgen" else []
    except (FileNotFoundError, IsADirectoryError, ValueError, LookupError, TypeError):
        return []
    return [name for name in names if isinstance(name, str) and name == Path(name).name and name not in ("", "..")]
