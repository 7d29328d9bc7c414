"""Read every dataset and count its rows."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.sources.counted import Census, Counted
from reportgen.sources.levels import Spellings
from reportgen.sources.oversampling import corrected
from reportgen.sources.pairs import PairCounter
from reportgen.sources.reading import read_dataset
from reportgen.sources.roster import Roster, migration, overlap
from reportgen.sources.rows import Receipt, Rows
from reportgen.sources.scale import graded
from reportgen.sources.slicing import ModelCounter, ModelRows


def take_census(config: Config, frames: Mapping[str, object]) -> Census:
    """Reads every dataset before it gives up, so that all their problems are reported together."""
    datasets, rosters, problems, spellings = {}, {}, list[Problem](), Spellings()
    for name in config.datasets:
        try:
            datasets[name], rosters[name] = _count(config, name, frames.get(name), spellings)
        except DataError as error:
            problems += error.problems
    if problems:
        raise DataError(*dict.fromkeys(problems))
    baseline = config.baseline if config.baseline in rosters and config.baseline != config.assessed else None
    shared = overlap(rosters[baseline], rosters[config.assessed]) if baseline else None
    return Census(datasets, shared, migration(rosters, baseline, config.assessed))


def count_dataset(config: Config, name: str) -> Counted:
    return _count(config, name, None, Spellings())[0]


def _count(config: Config, name: str, frame: object | None, spellings: Spellings) -> tuple[Counted, Roster]:
    counter = _DatasetCounter(config)
    counted = counter.result(read_dataset(config, name, counter.add, frame, spellings))
    return corrected(counted, config, name), counter.roster


class _DatasetCounter:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._models = {model: ModelCounter() for model in config.models}
        self._pairs = {
            model: PairCounter(config.champion, model) for model in config.models if model != config.champion
        }
        self.roster = Roster()

    def add(self, rows: Rows) -> None:
        config = self._config
        grade = graded(rows, rows.scores[config.champion], config.master_scale) if config.master_scale else rows.grade
        for model, counter in self._models.items():
            own = ModelRows.of(rows, model)
            is_champion = model == config.champion
            counter.add(replace(own, segments=rows.segments, grade=grade, period=rows.period) if is_champion else own)
        for pair in self._pairs.values():
            pair.add(rows)
        self.roster.add(rows, grade)

    def result(self, receipt: Receipt) -> Counted:
        rises = {model: spec.higher_is_event for model, spec in self._config.models.items()}
        models = {model: counter.result(rises[model]) for model, counter in self._models.items()}
        champion = models[self._config.champion]
        return Counted(
            round(champion.whole.tally.total.rows) + sum(champion.excluded.values()),
            models,
            receipt,
            pairs={
                model: pair.result((rises[self._config.champion], rises[model])) for model, pair in self._pairs.items()
            },
            duplicates={period: each.duplicates for period, each in self.roster.snapshots.items()},
        )
