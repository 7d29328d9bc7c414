"""Checked rows: what every format is cleaned into, and all that counting sees."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from reportgen.errors import valid_unicode
from reportgen.metrics.class_counts import Averages
from reportgen.metrics.tally import Flags, Floats, Integers, Mass
from reportgen.sources.arrays import taken


class Exclusion(IntEnum):
    """Why a row cannot be used. The lower-case name is its key under `excluded` in results.json."""

    NONE = 0
    ZERO_WEIGHT = 1
    MISSING_SCORE = 2
    MISSING_OUTCOME = 3
    FILTERED = 4
    SENTINEL_SCORE = 5
    UNMATCHED_SCORE = 6
    CONFLICTING_SCORE = 7
    EXCLUDED_OUTCOME = 8
    UNMATCHED_OUTCOME = 9
    CONFLICTING_OUTCOME = 10
    AWAITING_OUTCOME = 11
    OTHER_VERSION = 12
    MISSING_GROUP = 13
    OTHER_GROUP = 14
    OTHER_ARM = 15
    NO_EXPOSURE = 16
    PROBABILITY_SUM = 17


Exclusions = NDArray[np.uint8]


def exclude_where(where: NDArray[np.bool_], reason: Exclusion) -> Exclusions:
    return where.astype(np.uint8) * np.uint8(reason)


@dataclass(frozen=True, eq=False)
class Scores:
    """One model's scores. A value means something only where its exclusion is `Exclusion.NONE`."""

    values: Floats
    exclusions: Exclusions
    classes: Floats | None = None
    """For several classes, a line for each row: the predicted class's position, and then any probability of each."""
    is_event: Flags | None = None
    """Where what counts as an event depends on the model."""
    averages: Averages | None = None
    """Where an engine has averaged the probabilities, what does not follow from their means."""
    position: int | None = None
    """Where the values are one class's probabilities, and all else is void."""

    def __getitem__(self, index: Integers) -> "Scores":
        return Scores(
            self.values[index],
            self.exclusions[index],
            None if self.classes is None else self.classes[index],
            None if self.is_event is None else self.is_event[index],
            self.averages and self.averages[index],
            self.position,
        )


@dataclass(frozen=True, eq=False)
class Labels:
    """A segment, grade or period. Codes hold within one batch; a level has the same spelling in every batch."""

    codes: NDArray[np.int32]
    """Positions in `levels`, and -1 where the cell is missing."""
    levels: tuple[str, ...]

    @classmethod
    def of(cls, names: Sequence[str | None], indices: Integers) -> "Labels":
        """From the level of each distinct cell, and which of those cells each row has."""
        levels = {name: code for code, name in enumerate(sorted({name for name in names if name}))}
        return cls(np.array([levels[name] if name else -1 for name in names], np.int32)[indices], tuple(levels))

    def __getitem__(self, index: Integers) -> "Labels":
        return Labels(self.codes[index], self.levels)


def groups(labels: Labels | None, among: Flags | None = None) -> Iterator[tuple[str | None, Integers]]:
    """Each level that occurs, with the positions of its rows. The level is None for a blank, or without labels."""
    if labels is None:
        if among is not None and among.any():
            yield None, np.flatnonzero(among)
        return
    small = np.min_scalar_type(len(labels.levels) + 1)  # short integers sort in linear time
    codes = (labels.codes + 1).astype(small)
    if among is not None:
        codes[~among] = len(labels.levels) + 1
    order = np.argsort(codes, kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=len(labels.levels) + 1))
    for level, start, end in zip((None, *labels.levels), (0, *ends), ends, strict=False):
        if end > start:
            yield level, order[start:end]


@dataclass(frozen=True, eq=False)
class Rows:
    """A batch of rows, column by column. No row that was read is missing from it."""

    exclusions: Exclusions
    """Why the row takes no part in any figure."""
    is_event: NDArray[np.bool_]
    outcome_exclusions: Exclusions
    scores: dict[str, Scores]
    weight: Floats | None
    count: Floats | None
    segments: dict[str, Labels] = field(default_factory=dict)
    """By the name under the config's `segments`."""
    grade: Labels | None = None
    """None, like `period` and `ids`, in every batch of a dataset that has no such column."""
    period: Labels | None = None
    """Its levels are what `Period.parse` takes."""
    ids: NDArray[np.uint64] | None = None
    """A hash of each id, and 0 where it is missing."""
    features: dict[str, Floats | Labels] = field(default_factory=dict)
    """A missing number is NaN."""
    clusters: pa.Array | None = None
    """The text of each row's `cluster`, and null where it is missing."""
    event_days: Floats | None = None
    """The ordinal of the day in `outcome.date`, or of a month's last day, and NaN where it is missing."""
    version: Labels | None = None
    """None in a batch whose file has no `version_column`."""
    group: Labels | None = None
    """The labels in the column of `treatment`."""
    fairness: dict[str, Labels] = field(default_factory=dict)
    """By column under the config's `fairness`. Only the assessed dataset has them."""
    exposure: Floats | None = None
    """That of each of the rows that a line stands for."""
    other_grades: dict[str, Labels] = field(default_factory=dict)
    """By their config key."""
    outcome: Floats | None = None
    """The outcome as a number, where it is more than an event or none."""
    positions: Integers | None = None
    """In a part of an engine's summary, the position of each row's line."""

    def __getitem__(self, index: Integers) -> "Rows":
        """The rows at these positions."""
        return Rows(
            exclusions=self.exclusions[index],
            is_event=self.is_event[index],
            outcome_exclusions=self.outcome_exclusions[index],
            scores={model: each[index] for model, each in self.scores.items()},
            weight=None if self.weight is None else self.weight[index],
            count=None if self.count is None else self.count[index],
            segments={name: labels[index] for name, labels in self.segments.items()},
            fairness={name: labels[index] for name, labels in self.fairness.items()},
            grade=self.grade and self.grade[index],
            period=self.period and self.period[index],
            ids=None if self.ids is None else self.ids[index],
            features={name: values[index] for name, values in self.features.items()},
            clusters=None if self.clusters is None else taken(self.clusters, index),
            event_days=None if self.event_days is None else self.event_days[index],
            version=self.version and self.version[index],
            group=self.group and self.group[index],
            exposure=None if self.exposure is None else self.exposure[index],
            other_grades={key: labels[index] for key, labels in self.other_grades.items()},
            outcome=None if self.outcome is None else self.outcome[index],
            positions=None if self.positions is None else self.positions[index],
        )

    @property
    def is_filtered(self) -> bool:
        """Whether `where` left these rows out. Such come in batches of their own, where only `count` has a meaning."""
        return bool(self.exclusions[0] == Exclusion.FILTERED)

    @cached_property
    def takes_part(self) -> NDArray[np.bool_]:
        has_rows = True if self.count is None else self.count > 0
        return np.asarray((self.exclusions == Exclusion.NONE) & has_rows, bool)

    @cached_property
    def mass(self) -> Mass | None:
        """The rows and weight of each line. None where each is one row of weight 1."""
        if self.count is None and self.weight is None:
            return None
        return Mass.of_rows(np.ones(len(self.exclusions)) if self.count is None else self.count, self.weight)


DELTA_VERSION = "delta_version"


@dataclass(frozen=True)
class Detail:
    """One fact about how a file was read."""

    key: str
    """What it is about: the config key that settles it, where there is one."""
    code: str = "text"
    """Which of the phrases in templates/macros/details.html says it. The fields below fill that phrase in."""
    _: KW_ONLY
    text: str = ""
    column: str = ""
    number: int = 0
    parts: tuple["Detail", ...] = ()
    detected: bool = True
    """False where the config states it."""

    @property
    def value(self) -> str:
        """The phrase in English, as a user's copy of the first release's provenance page reads it."""
        from reportgen.render.templates import describe_detail

        return describe_detail(self)


@dataclass(frozen=True)
class Plan:
    """How finely an engine counts a dataset that is too large to group by all its columns at once."""

    max_groups: int
    lines: int
    sizes: dict[str, int] = field(default_factory=dict)
    """By column, about how many distinct values it has."""
    cells: dict[str, int] = field(default_factory=dict)
    """The same at two significant digits, for each column that the engine can read as numbers."""
    digits: dict[str, int] = field(default_factory=dict)
    """The significant digits of each column that is rounded."""
    pair_digits: dict[str, int] = field(default_factory=dict)
    """By challenger, those of its pairs with the champion."""
    averages_outcome: bool = False
    """Whether an amount is averaged among rows with nearly the same error."""
    scales: dict[str, list[float]] = field(default_factory=dict)
    """For an LGD, the values of each model's column that has few."""

    def size_at(self, column: str, digits: int) -> int:
        return int(min(self.sizes[column], self.cells[column] * 10 ** (digits - 2)))


@dataclass(frozen=True)
class Reading:
    """How one file or DataFrame was read."""

    path: Path | None
    """None for a DataFrame, a database or Spark."""
    format: str
    sha256: str
    """Of the file's bytes; for a DataFrame, of the columns used; for a database or Spark, of the counts."""
    records: int
    """Data rows in the file, before `count` applies."""
    details: tuple[Detail, ...] = ()
    period: str | None = None
    """Where the file's name gave it."""
    origin: str | None = None
    """What the report calls a table or query."""
    query: str | None = None
    """The statements with which a database or Spark grouped the rows."""
    keys: tuple[str, ...] = ()
    """For a joined file, what follows the dataset's name in each key that names it, such as .join.outcome."""
    plan: Plan | None = field(default=None, compare=False, kw_only=True)
    """Where an engine counted the rows in parts."""

    @property
    def delta_version(self) -> int | None:
        return next((each.number for each in self.details if each.key == DELTA_VERSION), None)

    @property
    def name(self) -> str | None:
        """None for a DataFrame. Bytes of a file's name that are not Unicode are escaped."""
        return valid_unicode(self.path.name) if self.path else self.origin


@dataclass(frozen=True)
class JoinCounts:
    """How a joined file met the dataset. Counts are of lines, after `where` and before `count` applies."""

    name: str
    """Of the file or glob, without its folder."""
    outcome: bool
    """Whether it gave the outcome."""
    models: tuple[str, ...]
    on_period: bool
    """Whether the key is id and period, and not id alone."""
    matched: int
    """Lines of the dataset whose key is in the file."""
    unmatched: int
    unused: int
    """Lines of the file whose key is not in the dataset."""
    duplicated_keys: int
    """Keys on several lines of the file."""
    conflicting_keys: int
    """Those of them whose lines disagree."""
    shared_keys: int
    """Keys of the file that several lines of the dataset matched."""
    corrected_keys: int | None = None
    """With `duplicates: latest`, the keys whose outcome a later file changed."""
    unused_file: str | None = None
    """Where unmatched lines would go unnoticed, the latest file, if most of its lines match nothing."""


@dataclass(frozen=True)
class ReadLog:
    """What is known about a dataset once its last row has been read."""

    readings: tuple[Reading, ...]
    event_labels: tuple[str, ...]
    """The outcome values that were taken as the event, as the file spells them."""
    non_event_labels: tuple[str, ...]
    joins: tuple[JoinCounts, ...] = ()

    @property
    def identity(self) -> list[tuple[int, str | None]]:
        """What two readings of the same rows share. The hash of a DataFrame or engine depends on the columns read."""
        return [(each.records, each.sha256 if each.path else None) for each in self.readings]
