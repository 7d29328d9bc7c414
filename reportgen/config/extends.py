"""Merge a config with the files that it extends."""

from pathlib import Path

from reportgen.config.fields import beside_its_file
from reportgen.config.tree import Text, Tree, place, read_tree
from reportgen.errors import ConfigError, Problem, quoted

MAX_FILES = 10
REPLACED_WHOLE = ("datasets", "models", "master_scale")
NEVER_INHERITED = ("review",)  # an opinion belongs to the one report that it was given for


def as_mapping(tree: Tree, file: Path | None) -> dict[str, Tree]:
    if not isinstance(tree, dict):
        what = "is empty." if tree is None else "is not a YAML mapping of keys to values."
        raise ConfigError(Problem(place(file), what, "A config needs at least title, datasets, outcome and models."))
    return tree


def with_parents(tree: dict[str, Tree], problems: list[Problem], chain: tuple[Path, ...]) -> dict[str, Tree]:
    """`chain` holds the files that led here, so that a loop is caught."""
    own = {key: value for key, value in tree.items() if key != "extends"}
    if "extends" not in tree:
        return own
    file = _parent_file(tree, chain)
    parent = with_parents(as_mapping(read_tree(file, problems), file), problems, (*chain, file.resolve()))
    dropped = [*NEVER_INHERITED, *(key for key in REPLACED_WHOLE if key in own)]
    return _merge({key: value for key, value in parent.items() if key not in dropped}, own)


def _parent_file(tree: dict[str, Tree], chain: tuple[Path, ...]) -> Path:
    key = next(key for key in tree if key == "extends")
    where, named = f"{key.place if isinstance(key, Text) else 'config'}: extends", tree[key]
    if not isinstance(named, str) or not named.strip() or "\0" in named:
        raise ConfigError(Problem(where, "expected the path of one YAML file."))
    file: Path = beside_its_file(named)
    if not file.is_file():
        raise ConfigError(Problem(where, f"there is no file at {file}.", "Paths start from the config file's folder."))
    if file.resolve() in chain:
        raise ConfigError(Problem(where, f"{quoted(named)} leads back to this file.", "Remove one extends."))
    if len(chain) >= MAX_FILES:
        raise ConfigError(Problem(where, f"chains more than {MAX_FILES} files.", "Merge some of them."))
    return file


def _merge(parent: dict[str, Tree], child: dict[str, Tree]) -> dict[str, Tree]:
    merged = {key: value for key, value in parent.items() if key not in child}
    for key, value in child.items():
        inherited = parent.get(key)
        merged[key] = _merge(inherited, value) if isinstance(inherited, dict) and isinstance(value, dict) else value
    return merged
