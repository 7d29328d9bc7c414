"""The config as it is kept: whole in config.resolved.json, and redacted where it travels. Secrets never enter one."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from reportgen.config.fields import ADDED
from reportgen.config.policy import Policy
from reportgen.config.presentation import FONT_SUFFIXES, Brand
from reportgen.config.schema import Config, SectionChoice
from reportgen.config.tree import Keys

RESOLVED = "config.resolved.json"
REDACTED = "config.redacted.json"
VERSION = 1

PRIVATE = frozenset({"email", "output", "spark", "sql"})
"""Settings that never travel, at any depth. Nor does a setting whose value is a path."""
OMITTED = "(omitted)"


def resolve_config(config: Config) -> dict[str, Any]:
    """The contents of config.resolved.json: `config` loads as a config again, and `paths` locates its inputs."""
    settings = _dump_settings(config)
    if "significance" not in config.policy.model_fields_set:
        del settings["policy"]["significance"]  # unset, it means the shared budget, though it hashes as 0.01
    return {
        "config_version": VERSION,
        "config": settings,
        "paths": [list(keys) for keys in input_paths(config)],
    }


def redact_config(config: Config) -> dict[str, Any]:
    """What is attached to the PDF, and what the report id follows from."""
    settings = _dump_settings(config)
    for keys, value in _withheld_settings(config):
        if value is ADDED:
            del holder_of(settings, keys)[keys[-1]]
        elif value is not None:
            holder_of(settings, keys)[keys[-1]] = OMITTED
    return {"config_version": VERSION, "config": settings}


def input_paths(config: Config) -> dict[Keys, Path]:
    return {
        keys: value for keys, value in _withheld_settings(config) if isinstance(value, Path) and keys[-1] not in PRIVATE
    }


def unset_default_significance(policy: dict[str, Any]) -> None:
    """Mend a policy that the first release stored, which wrote its default as if it had been set."""
    if policy.get("significance") == Policy().significance:
        del policy["significance"]


def files_in(dataset: dict[str, Any]) -> list[dict[str, Any]]:
    """A stored dataset, and whatever is joined to it."""
    join = dataset["join"]
    return [each for each in (dataset, join["outcome"], *join["models"].values()) if each]


def holder_of(tree: Any, keys: Keys) -> Any:
    """The mapping or list in which the last key stands."""
    for key in keys[:-1]:
        tree = tree[key]
    return tree


def _dump_settings(config: Config) -> dict[str, Any]:
    settings = config.model_dump(mode="json", by_alias=True, exclude={"sections"})
    if config.sections is not None:
        settings["sections"] = [{each.name: _dump_options(each)} for each in config.sections]
    return settings


def _dump_options(choice: SectionChoice) -> dict[str, Any]:
    comment = {"comment": choice.comment} if choice.comment else {}
    return choice.options.model_dump(mode="json", by_alias=True) | comment


def _withheld_settings(value: object, keys: Keys = ()) -> Iterator[tuple[Keys, object]]:
    """Each path and private setting with its value, and each added key that is at its default with `ADDED`.

    It goes by the schema and not the text, since a user's dataset or column may be called `email` too.
    """
    if isinstance(value, Path):
        yield keys, value
    elif isinstance(value, SectionChoice):
        yield from _withheld_settings(value.options, (*keys, value.name))
    elif isinstance(value, BaseModel):
        for name, field in type(value).model_fields.items():
            here = (*keys, field.serialization_alias or name)
            item = getattr(value, name)
            if isinstance(value, Brand) and name == "font" and item and item.lower().endswith(FONT_SUFFIXES):
                item = Path(item)
            if ADDED in field.metadata and item == field.get_default(call_default_factory=True, validated_data={}):
                yield here, ADDED
            elif name in PRIVATE:
                yield here, item
            else:
                yield from _withheld_settings(item, here)
    elif isinstance(value, dict | tuple | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _withheld_settings(item, (*keys, key))
