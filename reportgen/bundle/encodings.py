"""The encodings in which a stored report read its text files, which a later guess must not override.

Not every report has a provenance section, but each records the encoding in the labels and column names that it holds.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from reportgen.config.schema import Config
from reportgen.sources.formats.encoding import GUESSES, sample_of
from reportgen.sources.formats.registry import guessed_files


def with_recorded_encodings(config: Config, *stored: object) -> Config:
    """The config, held to the encodings that the `stored` JSON shows. The same object if today's guesses agree."""
    text = json.dumps([config.model_dump(mode="json", exclude={"sections"}), *stored], ensure_ascii=False)
    encodings = {}
    paths = () if text.isascii() else _paths_without_encoding(config)
    for file in (file for path in paths for file in guessed_files(path)):
        words = sample_of(file.path).split()
        recorded = {name: sum(word.decode(name, "replace") in text for word in words) for name in GUESSES.values()}
        if recorded[best := max(recorded, key=recorded.__getitem__)] > recorded[file.encoding]:
            encodings[file.path] = best
    return config.with_context(replace(config.context, encodings=encodings)) if encodings else config


def _paths_without_encoding(config: Config) -> Iterator[Path]:
    for dataset in config.datasets.values():
        for each in dataset.with_joined:
            if each.path and not each.encoding:
                yield each.path
