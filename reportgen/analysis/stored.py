"""baseline.json: a `Reference` on disk, so that the development data need not be kept."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from reportgen.analysis.reference import Reference
from reportgen.config.previous import stored
from reportgen.config.schema import Config
from reportgen.errors import ConfigError, Problem, quoted

BASELINE = "baseline.json"
VERSION = 1
KEY = "baseline.folder"


def as_stored(reference: Reference) -> dict[str, Any]:
    return {"baseline_version": VERSION, "baseline": TypeAdapter(Reference).dump_python(reference, mode="json")}


def from_stored(content: Any) -> Reference:
    return TypeAdapter(Reference).validate_python(content["baseline"])


def stored_reference(folder: Path, config: Config) -> Reference:
    """Refuses a folder that was built for another kind of score, or without what this config compares."""
    reference = from_stored(stored(folder, BASELINE, "baseline_version", VERSION, KEY).content)
    champion, problems = config.models[config.champion], []
    if (reference.is_probability, reference.higher_is_event) != (champion.is_probability, champion.higher_is_event):
        what = f"{folder} was built for a model of another kind or direction than {quoted(config.champion)}."
        problems.append(Problem(KEY, what, "Name the folder of this model's validation."))
    kinds = feature_kinds(reference)
    for feature in config.features:
        if feature.column not in kinds or feature.kind not in (None, kinds[feature.column]):
            what = f"{folder} holds no {feature.kind + ' ' if feature.kind else ''}feature {quoted(feature.column)}."
            problems.append(Problem(KEY, what, "Build that report with it under features:, or remove it here."))
    if problems:
        raise ConfigError(*problems)
    return reference


def feature_kinds(reference: Reference) -> dict[str, str]:
    numeric = dict.fromkeys(reference.numeric_features, "numeric")
    return numeric | dict.fromkeys(reference.categorical_features, "categorical")
