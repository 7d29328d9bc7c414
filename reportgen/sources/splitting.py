"""Read every dataset once, check all its rows, and part them by the level of `split.by`."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, quoted
from reportgen.sources.cleaning.readers import Spellings, level_key
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.parts import Part, serves
from reportgen.sources.engines.levels import is_parted_in_engine
from reportgen.sources.engines.relation import Relation
from reportgen.sources.holding import hold
from reportgen.sources.reading import Frames, open_sources, read_dataset
from reportgen.sources.rows import Detail, Exclusion, Labels, Plan, Rows, groups
from reportgen.sources.summary import plan_of, read_parts

LONGEST_LEVEL = 200
SETTLED = {("decimal", "mark"), ("date_order", "order_in_column")}
"""The details that say how values were read, which a level's own rows may be too few to show."""


@dataclass(frozen=True, eq=False)
class LevelRows:
    """One level of the assessed dataset."""

    name: str
    size: float
    """The weight of its scored rows."""
    sources: Frames
    """By dataset: its rows in memory, unless an engine is to pick them out."""
    foreign: frozenset[str]
    """The `level_key` of each level, of this column or of another, that only other rows have."""


@dataclass(frozen=True)
class SplitRows:
    levels: list[LevelRows]
    datasets: dict[str, Dataset]
    """The config's, with the decimal mark and the order of dates that all their rows show."""
    unassigned: int
    """The assessed rows that have no level."""
    unassigned_size: float
    listed_ids: frozenset[str | None]
    """The columns whose condition, in the assessed dataset's filter, may list ids."""


def split_rows(config: Config, frames: Frames) -> SplitRows:
    """The levels in the assessed dataset. One that `split.to` names is spelt as it is there."""
    assert config.split
    by = config.split.by
    whole = config.model_copy(update={"segments": tuple(dict.fromkeys((*config.segments, by)))})
    counters = {name: _LevelCounter(config, by) for name in config.datasets}
    spellings = Spellings()
    details = {}
    held = {}
    with open_sources(config, frames) as sources:
        where = sources[config.assessed].name
        for name, source in sources.items():
            if isinstance(source, Relation) and is_parted_in_engine(config, name, source):
                plan = plan_of(config, name, source)
                parts = _parts(ColumnSpec.by(config, name), plan, by)
                readings = read_parts(whole, name, source, plan, parts, counters[name].add, spellings).readings
            else:
                held[name] = hold(config, name, source.name, source.read)
                log = read_dataset(whole, name, held[name], partial(counters[name].add, None), spellings)
                readings = log.readings[: len(held[name].tables)]
            details[name] = [each for reading in readings for each in reading.details]
    assessed = counters[config.assessed]
    found = [level for level in assessed.sizes if level]
    if not found or max(map(len, found)) > LONGEST_LEVEL:
        what = f"has a value of over {LONGEST_LEVEL} characters" if found else "has no value"
        raise DataError(Problem(where, f"{what} in {quoted(by)}.", "Check split.by."))
    stated = {level_key(level): level for level in config.split.to}
    names = [stated.get(level_key(level), level) for level in found]
    private = {name: tuple(each for each in details[name] if each.code == "listed_ids") for name in details}
    in_memory = {name: held.pop(name).parts(names, private[name]) for name in list(held)}
    everything = set(stated).union(*(each for counter in counters.values() for each in counter.keys.values()))
    levels = [
        LevelRows(
            name,
            assessed.sizes[level],
            {**frames, **{dataset: each[index] for dataset, each in in_memory.items()}},
            frozenset(everything.difference(*(counter.keys[level] for counter in counters.values()))),
        )
        for index, (level, name) in enumerate(zip(found, names, strict=True))
    ]
    datasets = {name: _settle(dataset, details[name]) for name, dataset in config.datasets.items()}
    listed_ids = frozenset(each.column for each in private[config.assessed])
    return SplitRows(levels, datasets, round(assessed.unassigned), assessed.sizes.get(None, 0.0), listed_ids)


def _parts(spec: ColumnSpec, plan: Plan | None, by: str) -> Iterator[Part]:
    """The parts that show each level's size and labels."""
    yield Part("details", segments=(by,), by_period=False)
    yield from (Part("levels", segments=(by, name), by_period=False) for name in spec.segments if name != by)
    labelled = (name for name, column in spec.features.items() if plan and column.name not in plan.cells)
    yield from (Part("feature", segments=(by,), features=(name,), by_period=False) for name in labelled)


def _settle(dataset: Dataset, details: list[Detail]) -> Dataset:
    shown = {key: {each.text for each in details if (each.key, each.code) == (key, code)} for key, code in SETTLED}
    return dataset.model_copy(update={key: found.pop() for key, found in shown.items() if len(found) == 1})


class _LevelCounter:
    """Each level's size, and the keys of all the labels in its rows. The level None is the blank."""

    def __init__(self, config: Config, by: str) -> None:
        self._champion = config.champion
        self._by = by
        self.sizes: dict[str | None, float] = defaultdict(float)
        self.keys: dict[str | None, set[str]] = defaultdict(set)
        self.unassigned = 0.0

    def add(self, part: Part | None, rows: Rows) -> None:
        if rows.is_filtered:
            return
        count = np.ones(len(rows.exclusions)) if rows.count is None else rows.count
        is_scored = rows.takes_part & (rows.scores[self._champion].exclusions == Exclusion.NONE)
        weight = count * is_scored * (1 if rows.weight is None else rows.weight)
        columns = [
            each for each in (*rows.segments.values(), *rows.features.values(), rows.grade) if isinstance(each, Labels)
        ]
        for level, own in groups(rows.segments[self._by]):
            if serves(part, "details"):
                self.sizes[level] += float(weight[own].sum())
                self.unassigned += count[own].sum() * (level is None)
            for labels in columns:
                self.keys[level].update(level_key(labels.levels[at]) for at in np.unique(labels.codes[own]) if at >= 0)
