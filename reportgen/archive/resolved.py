"""config.resolved.json: the config with every default filled in. Secrets never enter a config."""

from typing import Any

from reportgen.config.schema import Config

RESOLVED = "config.resolved.json"
VERSION = 1


def resolved(config: Config) -> dict[str, Any]:
    """Under `config` stands a mapping that loads as a config again."""
    settings = config.model_dump(mode="json", by_alias=True, exclude={"sections"})
    if config.sections is not None:
        settings["sections"] = [{each.name: each.options.model_dump(mode="json")} for each in config.sections]
    return {"config_version": VERSION, "config": settings}
