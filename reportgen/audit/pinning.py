"""Hold an archived report to the files that it read, though later periods' files now match its pattern."""

import glob
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from reportgen.render.edition import Input


def pin(config: dict[str, Any], inputs: Sequence[Input], scratch: Path) -> None:
    """Points each pattern at links, under `scratch`, to the matches that the manifest names."""
    for index, (name, dataset) in enumerate(config["datasets"].items()):
        read = {each.name for each in inputs if each.key == f"datasets.{name}"}
        for holder in _holders(dataset):
            path = Path(holder["path"])
            root = next(folder for folder in path.parents if folder.is_dir())
            pattern = path.relative_to(root) / "**" if path.is_dir() else path.relative_to(root)
            matches = glob.glob(str(pattern), root_dir=root, recursive=True)  # noqa: PTH207
            files = [each for each in matches if (root / each).is_file()]
            kept = [each for each in files if Path(each).name in read]
            if kept and kept != files:
                mirror = scratch / str(index) / root.relative_to(root.anchor)
                for each in kept:
                    _link(root / each, mirror / each)
                holder["path"] = str(mirror / path.relative_to(root))


def _holders(dataset: dict[str, Any]) -> list[dict[str, Any]]:
    """The dataset, and whatever is joined to it."""
    values = [value for key, value in dataset.items() if key != "spark"]
    inner = [each for value in values for each in (value if isinstance(value, list) else [value])]
    found = [each for each in (dataset, *inner) if isinstance(each, dict) and isinstance(each.get("path"), str)]
    return [each for each in found if Path(each["path"]).is_absolute()]


def _link(file: Path, link: Path) -> None:
    link.parent.mkdir(parents=True, exist_ok=True)
    try:
        link.symlink_to(file)
    except FileExistsError:
        pass
    except OSError:  # Windows grants links only to some accounts
        shutil.copyfile(file, link)
