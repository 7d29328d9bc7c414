"""Read every dataset and count its rows."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen import memory
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.metrics.tally import Tally
from reportgen.sources.cleaning.ids import hash_ids
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import ColumnSpec, feature_key
from reportgen.sources.counting.accumulators import AccumulatorGroup, PairCounter
from reportgen.sources.counting.arms import ArmCounter, with_judged_outcomes
from reportgen.sources.counting.crossing import assign_groups, unknown_references
from reportgen.sources.counting.features import FeatureCounter
from reportgen.sources.counting.ids import IdCounter
from reportgen.sources.counting.maturity import with_silent_periods_waiting
from reportgen.sources.counting.parts import Part, parts_of, serves
from reportgen.sources.counting.rating import RatingCounter
from reportgen.sources.counting.slicing import ModelCounter, ModelRows, assign_grades
from reportgen.sources.counting.sums import Counting, UsableRows
from reportgen.sources.counting.versions import ShadowCounter, VersionCounter
from reportgen.sources.counting.vintages import VintageCounter
from reportgen.sources.counts import Aggregates, Correction, DatasetCounts, PairSums
from reportgen.sources.engines.linking import link_ids
from reportgen.sources.engines.planning import digits_of
from reportgen.sources.engines.relation import Relation
from reportgen.sources.reading import Frames, Source, open_sources
from reportgen.sources.rows import Rows, groups
from reportgen.sources.subjects import with_dependence
from reportgen.sources.summary import plan_of, read_parts


def aggregate(
    config: Config,
    sources: Mapping[str, Source],
    kinds: Mapping[str, str] | None = None,
    counting: Counting | None = None,
) -> Aggregates:
    """Count every dataset, and report the problems of all.

    `kinds` says how a stored baseline read each feature, and `counting` is that of an outcome which is not binary.
    """
    spellings = _spellings(config, kinds or {})
    datasets = {}
    counters = {}
    problems: list[Problem] = []
    for name in sorted(config.datasets, key=lambda name: name != config.baseline):  # it settles each feature's kind
        try:
            counters[name] = _DatasetCounter(config, name, counting)
            datasets[name] = counters[name].count(sources[name], spellings)
        except DataError as error:
            problems += error.problems
    if problems:
        raise DataError(*dict.fromkeys(problems))
    relations = {name: source.ids_held_in for name, source in sources.items() if source.ids_held_in}
    ids = {name: counter.ids for name, counter in counters.items()}
    clusters = {name: counter.clusters for name, counter in counters.items()} if config.cluster else ids
    del counters
    linked = link_ids(config, {name: datasets[name] for name in config.datasets}, ids, relations, spellings)
    datasets = {
        name: with_dependence(config, name, sources[name], counted, clusters[name], counting)
        for name, counted in linked.datasets.items()
    }
    return replace(linked, datasets=datasets)


def count_dataset(config: Config, name: str, counting: Counting | None = None) -> DatasetCounts:
    """Count one dataset by itself, without comparing its ids with another's."""
    with open_sources(config, {}) as sources:
        return _DatasetCounter(config, name, counting).count(sources[name], _spellings(config, {}))


def newest_period(config: Config, frames: Frames | None = None) -> str | None:
    """The assessed dataset's last period. It takes a reading of its own, since which outcomes count depends on it."""
    periods: set[str] = set()

    def note(_: Part | None, rows: Rows) -> None:
        periods.update(period for period, _ in groups(rows.period, rows.takes_part) if period)

    config = config.model_copy(update={"features": (), "segments": (), "fairness": ()})
    with open_sources(config, frames or {}) as sources:
        name = config.assessed
        plan = plan_of(config, name, sources[name])
        read_parts(config, name, sources[name], plan, [Part("feature")], note, Spellings())
    return max(periods, default=None)


def _spellings(config: Config, kinds: Mapping[str, str]) -> Spellings:
    stated = {each.column: each.kind for each in config.features if each.kind}
    return Spellings({feature_key(column): kind for column, kind in {**kinds, **stated}.items()})


class _DatasetCounter:
    """Counts one dataset's models, pairs of models, features and ids."""

    def __init__(self, config: Config, name: str, counting: Counting | None) -> None:
        self._config = config
        self._counting = counting
        self._name = name
        self._true_rate = config.datasets[name].true_event_rate
        self._without_period = 0.0
        self._models = {
            key: ModelCounter(AccumulatorGroup(each.is_probability), config.report != "validation", counting)
            for key, each in config.models.items()
        }
        self._features = FeatureCounter(by_outcome=self._true_rate is not None, with_power=not counting)
        self._vintages = VintageCounter(config) if config.outcome.date and self._true_rate is None else None
        self._pairs = {
            model: PairCounter({name: config.models[name] for name in (config.champion, model)})
            for model in config.models
            if model != config.champion and not counting
        }
        challengers = (model for model in config.models if model != config.champion)
        self._pair_sums = {model: counting.counter(2) for model in challengers if counting}
        self._versions = VersionCounter()
        is_followed = config.report == "monitoring" and name == config.assessed
        self._shadows = {model: ShadowCounter(config, model) for model in self._pairs if is_followed}
        self._arms = ArmCounter(config, counting)
        self._rating = RatingCounter(config)
        self.ids = IdCounter(with_outcomes=config.report == "rating")
        self.clusters = IdCounter()
        """Of a stated `cluster`."""

    def count(self, source: Source, spellings: Spellings) -> DatasetCounts:
        config = self._config
        plan = plan_of(config, self._name, source)
        spec = ColumnSpec.by(config, self._name)
        read_log = read_parts(config, self._name, source, plan, parts_of(config, spec), self._add, spellings)
        if isinstance(source, Relation):
            read_log = replace(read_log, joins=source.join_counts())
        memory.release()
        if self._name == config.assessed:
            self._arms.check_labels(source.name)
        models = {
            model: counter.result(config.models[model].higher_is_event) for model, counter in self._models.items()
        }
        if not config.is_validation and config.outcome.horizon_months is None:
            models = {model: with_silent_periods_waiting(counts) for model, counts in models.items()}
        if self._vintages:
            models[config.champion] = models[config.champion].with_vintages(self._vintages.result())
        champion = models[config.champion]
        if problems := list(unknown_references(config, champion.groups)):
            raise DataError(*problems)
        by = self._correction(champion.whole.tally)
        features = self._features.result(by)  # which frees more than the pairs then need
        shadows = {model: counter.result(by, champion) for model, counter in self._shadows.items()}
        pairs = {
            model: pair.result().sharing([champion.whole.tally, models[model].whole.tally])
            for model, pair in self._pairs.items()
        }
        memory.release()
        pair_digits = plan.pair_digits if plan else {}
        if plan:
            digits = {model: digits_of(plan, column) for model, column in spec.scores.items()}
            models = {model: replace(each, digits=digits[model] or each.digits) for model, each in models.items()}
            pairs = {model: replace(each, digits=pair_digits.get(model, each.digits)) for model, each in pairs.items()}
        return DatasetCounts(
            rows_read=round(champion.whole.tally.total.rows) + sum(champion.excluded.values()),
            models={model: counts.corrected(by) for model, counts in models.items()},
            read_log=read_log,
            correction=by,
            pairs={
                model: pair.reweighted(by.for_events, by.for_others) if by else pair for model, pair in pairs.items()
            },
            duplicates=self.ids.duplicates,
            features=features,
            rows_without_period=int(self._without_period),
            versions=self._versions.result(),
            shadows=shadows,
            arms=self._arms.result(),
            rating=self._rating.result(by),
            pair_sums={
                model: PairSums(each.result(), digits=pair_digits.get(model)) for model, each in self._pair_sums.items()
            },
        )

    def _add(self, part: Part | None, rows: Rows) -> None:
        """Feed the counters that the part is for. `parts_of` must give each of them the columns that it reads."""
        config = self._config
        rows = self._counting.prepare(rows) if self._counting else rows
        if self._vintages and serves(part, "details"):
            self._vintages.add(rows)
        rows = with_judged_outcomes(rows, config)
        period = rows.period if self._name == config.assessed else None
        is_main = serves(part, "tally", config.champion)
        if period and is_main:
            undated = rows.takes_part & (period.codes < 0)
            self._without_period += undated.sum() if rows.count is None else rows.count[undated].sum()
        grade = assign_grades(rows, config)
        grouped = assign_groups(rows, [part.grouping] if part and part.grouping else config.fairness)
        for model, counter in self._models.items():
            if (is_whole := serves(part, "tally", model)) or serves(part, "levels", model):
                own = replace(ModelRows.of(rows, model), groups=grouped)
                if model == config.champion:
                    own = replace(own, segments=rows.segments, grade=grade, period=period)
                counter.add(own, only_levels=not is_whole)
            elif serves(part, "class", model):
                counter.add_to_sums(
                    replace(ModelRows.of(rows, model), period=period if model == config.champion else None)
                )
        for model, pair in self._pairs.items():
            if serves(part, "pair", config.champion, model):
                pair.add(rows)
        for model, sums in self._pair_sums.items():
            if serves(part, "pair", config.champion, model):
                sums.add(UsableRows.of(rows, config.champion, model))
        for shadow in self._shadows.values():
            shadow.add(rows, part)
        if is_main:
            self._versions.add(rows, period)
        self._features.add(rows)
        self._arms.add(rows, period, part)
        if self._name == config.assessed and serves(part, "details"):
            self._rating.add(rows, grade)
        self.ids.add(rows, grade)
        if rows.clusters is not None:
            self.clusters.add(replace(rows, ids=hash_ids(rows.clusters), period=None), None)

    def _correction(self, champion: Tally) -> Correction | None:
        """The one correction for oversampling that serves every model and slice, so that they stay comparable."""
        if self._true_rate is None:
            return None
        if not champion.has_both_classes:
            what = "cannot be applied, because the usable rows do not hold both events and non-events."
            mend = "Check the outcome, or remove the key."
            raise DataError(Problem(f"datasets.{self._name}.true_event_rate", what, mend))
        return Correction(champion.base_rate, self._true_rate)
