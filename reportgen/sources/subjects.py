"""The second reading of a dataset whose subjects repeat, which gives its design effects."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from reportgen.config.data import Join
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.metrics.tally import Tally
from reportgen.sources.cleaning.readers import Spellings
from reportgen.sources.columns import ColumnSpec
from reportgen.sources.counting.clusters import DependenceCounter, Pool, SubjectIndex
from reportgen.sources.counting.ids import IdCounter
from reportgen.sources.counting.parts import Part
from reportgen.sources.counting.sums import Counting
from reportgen.sources.counts import DatasetCounts
from reportgen.sources.engines.clusters import BucketedPart, SubjectCounter, has_repeated_clusters, read_clusters
from reportgen.sources.engines.relation import Relation
from reportgen.sources.reading import Source, read_dataset
from reportgen.sources.rows import Plan, Rows
from reportgen.sources.summary import read_part

BANDS = 10
FEW_SCORES = 30  # which need no bands


def with_dependence(
    config: Config, name: str, source: Source, counted: DatasetCounts, clusters: IdCounter, counting: Counting | None
) -> DatasetCounts:
    """The counts with their design effects, if a subject repeats.

    A `count` above 1 repeats a stated cluster. It does not by itself repeat an id, which may just number the lines.
    """
    if config.cluster and isinstance(source, Relation):
        repeats = has_repeated_clusters(config, source)
    else:
        repeats = clusters.has_repeats or bool(config.cluster and config.count and clusters.snapshots)
    if not repeats:
        return counted
    counter = DependenceCounter(config, name, counted, counting)
    has_join = config.datasets[name].join != Join()
    needed = {"cluster": config.cluster or config.id, "id": config.id if has_join else None}
    config = config.model_copy(update=needed | {"features": (), "segments": (), "fairness": (), "grade": None})
    first = counted.read_log.readings[0]
    if not isinstance(source, Relation):
        index = SubjectIndex(clusters.distinct)

        def add(rows: Rows) -> None:
            if rows.clusters is not None:
                counter.add(rows, index.find(rows.clusters))

        is_same = read_dataset(config, name, source, add).identity == counted.read_log.identity
    elif first.plan:
        is_same = set(_read_in_parts(config, name, source, first.plan, counted, counter)) == {first.records}
    else:
        is_same = read_clusters(config, name, source, counter.add) == first.records
    if not is_same:
        what = "changed between the two readings that its repeated subjects need."
        raise DataError(Problem(source.name, what, "Run it again once nothing is writing to it."))
    return counter.result()


def _read_in_parts(
    config: Config, name: str, relation: Relation, plan: Plan, counted: DatasetCounts, counter: DependenceCounter
) -> Iterator[int]:
    """Fill the pools from the engine's summaries, and give the number of lines that each covered.

    The buckets' totals come from a part with the mean score in each band, which suffices as they are sums. The squares
    need the scores as the first reading had them, but no buckets.
    """
    spec = ColumnSpec.by(config, name)
    subjects = SubjectCounter(config, relation, spec, counter.prepare)
    for pool in counter.pools:
        pool.returns = subjects.count(pool)
        fine = Part("tally" if len(pool.models) == 1 else "pair", pool.models, by_period=pool.by_period)
        for part in (replace(fine, subjects="blank"), _in_bands(replace(fine, subjects="bucket"), config, counted)):
            own = BucketedPart(config, relation, plan, spec, part)
            add = partial(_add_part, counter, pool, own, part)
            yield read_part(config, name, own.table, add, Spellings()).readings[0].records


def _add_part(counter: DependenceCounter, pool: Pool, bucketed: BucketedPart, part: Part, rows: Rows) -> None:
    if not rows.is_filtered:
        pool.add_part(counter.prepare(rows), bucketed.buckets_of(rows), part)


def _in_bands(part: Part, config: Config, counted: DatasetCounts) -> Part:
    tallies = [counted.models[model].whole.tally for model in part.scores]
    if max(map(len, tallies)) <= FEW_SCORES:
        return part
    if config.outcome.classes:  # whose terms are linear in the probabilities, so that one band will do
        return replace(part, cutoffs=(1.0,))
    first, *others = map(_cutoffs, tallies)
    return replace(part, cutoffs=first, other_cutoffs=others[0] if others else ())


def _cutoffs(tally: Tally) -> tuple[float, ...]:
    """Bounds for bands that each hold about as much of the events and of the non-events, taken together."""
    sides = [each.weight / each.total.weight for each in (tally.events, tally.non_events) if each.total.weight]
    if not sides:
        return (0.0,)
    ends = np.searchsorted(np.cumsum(np.mean(sides, axis=0))[:-1], np.arange(1, BANDS) / BANDS)
    return tuple(np.unique(tally.scores[ends]).tolist())
