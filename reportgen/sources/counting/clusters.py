"""Rows that share a subject: notice them, and on a second reading add up what the design effect needs."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pyarrow as pa

from reportgen.config.schema import Config
from reportgen.metrics.arm_dependence import arm_terms
from reportgen.metrics.dependence import BUCKETS, Dependence, Influence, InfluenceSums, placements_in, ranking_terms
from reportgen.metrics.distribution import rounded
from reportgen.metrics.tally import Floats, Integers, Tally, run_starts
from reportgen.metrics.uplift import Arms
from reportgen.sources.arrays import taken
from reportgen.sources.cleaning.ids import hash_ids
from reportgen.sources.counting.arms import TREATED, amount_arms, arms_of, in_both_arms, with_judged_outcomes
from reportgen.sources.counting.ids import BLANK, Ids
from reportgen.sources.counting.parts import Part
from reportgen.sources.counting.sums import Counting, UsableRows
from reportgen.sources.counts import Correction, DatasetCounts, Sums
from reportgen.sources.rows import Rows, groups

HEX_DIGITS = 3  # of the MD5, which make a number below `BUCKETS`


def md5_of(text: str) -> str:
    """The hash whose first digits are a cluster's bucket. Every engine can compute it too."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


@dataclass(frozen=True, eq=False)
class Subjects:
    """Whose each row of a batch is."""

    numbers: Integers
    """The same for one subject in every batch, and not far above the number of subjects."""
    buckets: Integers
    """`BUCKETS` for a row whose cluster is blank."""


class SubjectIndex:
    """Numbers the clusters of files and DataFrames, whose hashes the first reading found."""

    def __init__(self, distinct: Ids) -> None:
        self._hashes = np.concatenate((np.array([BLANK], np.uint64), distinct))
        self._buckets = np.full(len(self._hashes), -1, np.int16)
        self._buckets[0] = BUCKETS

    def find(self, clusters: pa.Array) -> Subjects:
        hashes = hash_ids(clusters)
        order = np.argsort(hashes)  # a search in order stays in the processor's cache
        numbers = np.empty_like(order)
        numbers[order] = np.searchsorted(self._hashes[:-1], hashes[order])
        firsts = order[run_starts(hashes[order])]
        new = firsts[self._buckets[numbers[firsts]] < 0]  # MD5 is slow, so each cluster's is worked out once
        new = new[self._hashes[numbers[new]] == hashes[new]]  # any other is only on rows that take no part
        self._buckets[numbers[new]] = [int(md5_of(text)[:HEX_DIGITS], 16) for text in taken(clusters, new).to_pylist()]
        return Subjects(numbers, self._buckets[numbers])


class Pool:
    """The usable rows of one model, pair or experiment: by period, their subjects and the sums of their terms."""

    def __init__(
        self,
        models: tuple[str, ...],
        terms: Callable[[UsableRows], list[Floats]],
        sets: int = 1,
        *,
        by_period: bool = False,
        has_both_arms: bool = False,
        correction: Correction | None = None,
    ) -> None:
        self.models = models
        self.by_period = by_period
        self._terms = terms
        self._has_both_arms = has_both_arms
        self._correction = correction
        self._sums: list[dict[str | None, InfluenceSums]] = [defaultdict(InfluenceSums) for _ in range(sets)]
        self._numbers: dict[str | None, Integers] = defaultdict(lambda: np.empty(0, np.uint32))
        self.returns: Mapping[tuple[str | None, str | None], int] | None = None
        """Where an engine counts the subjects: by period, and the latest earlier one that they were in, or else it."""

    def usable(self, rows: Rows) -> UsableRows:
        return UsableRows.of(in_both_arms(rows) if self._has_both_arms else rows, *self.models)

    def add(self, rows: Rows, subjects: Subjects) -> None:
        used = self.usable(rows)
        self._add_sums(used, subjects.buckets, (InfluenceSums.add_totals, InfluenceSums.add_products))
        for period, index in self._periods(used):
            own = used.index[index]
            numbers = subjects.numbers[own][subjects.buckets[own] != BUCKETS].astype(np.uint32)
            ordered = np.sort(np.concatenate((self._numbers[period], numbers)))
            self._numbers[period] = ordered[run_starts(ordered)]

    def add_part(self, rows: Rows, buckets: Integers, part: Part) -> None:
        """Take rows from one of the two parts in which an engine counts them."""
        add = InfluenceSums.add_totals if part.subjects == "bucket" else InfluenceSums.add_products
        self._add_sums(self.usable(rows), buckets, (add,))

    def _periods(self, used: UsableRows) -> Iterable[tuple[str | None, Integers | slice]]:
        periods = used.rows.period if self.by_period else None
        return groups(periods[used.index]) if periods else [(None, slice(None))]

    def _add_sums(self, used: UsableRows, buckets: Integers, adders: Sequence[Callable[..., None]]) -> None:
        mass = used.mass
        if by := self._correction:
            mass = mass.reweighted(np.where(used.rows.is_event[used.index], by.for_events, by.for_others))
        own = buckets[used.index]
        sets = self._terms(used)
        for period, index in self._periods(used):
            for (sums, terms), add in product(zip(self._sums, sets, strict=True), adders):
                add(sums[period], terms[:, index], own[index], mass[index])

    def result(self) -> list[Dependence]:
        """One for each set of terms."""
        periods = sorted(self._sums[0], key=lambda period: period or "")
        subjects = self._subjects(periods)
        return [Dependence({period: sums[period] for period in periods}, subjects) for sums in self._sums]

    def _subjects(self, periods: Sequence[str | None]) -> Integers:
        if self.returns is not None:
            counts = [self.returns.get((period, earlier), 0) for period in periods for earlier in periods]
            return np.array(counts, np.int64).reshape(len(periods), len(periods))
        size = max((int(numbers.max(initial=0)) for numbers in self._numbers.values()), default=0) + 1
        last_seen = np.full(size, -1, np.int32)
        subjects = np.zeros((len(periods), len(periods)), np.int32)
        for position, period in enumerate(periods):
            numbers = self._numbers.pop(period)
            before = last_seen[numbers]
            subjects[position] = np.bincount(np.where(before < 0, position, before), minlength=len(periods))
            last_seen[numbers] = position
        return subjects


class _ModelTerms:
    """Gives one model's terms, by the tally that the first reading made of the same rows."""

    def __init__(self, config: Config, model: str, counted: DatasetCounts, tally: Tally, digits: int | None) -> None:
        spec = config.models[model]
        self._model = model
        self._digits = digits
        self._influence = Influence(tally, spec.is_probability, counted.odds_factor(spec))

    def of(self, used: UsableRows) -> Floats:
        scores = used.rows.scores[self._model].values[used.index]
        if self._digits:
            scores = rounded(scores, self._digits, self._influence.is_probability)
        return self._influence.terms(scores, used.rows.is_event[used.index])


class DependenceCounter:
    """Takes a dataset's rows a second time, and adds the design effects to its counts.

    `counting` is that of an outcome which is not binary, and then gives the terms.
    """

    def __init__(self, config: Config, name: str, counted: DatasetCounts, counting: Counting | None) -> None:
        self._config = config
        self._name = name
        self._counted = counted
        self._counting = counting
        self._models = {model: self._model_pool(model) for model in counted.models}
        self._pairs = {model: self._pair_pool(model) for model in (*counted.pairs, *counted.pair_sums)}
        self._arms = {model: self._arms_pool(model) for model in counted.arms}
        self.pools = [*self._models.values(), *self._pairs.values(), *self._arms.values()]

    def _pool(
        self,
        models: tuple[str, ...],
        terms: Callable[[UsableRows], list[Floats]],
        sets: int = 1,
        has_both_arms: bool = False,
    ) -> Pool:
        by_period = self._name == self._config.assessed and models == (self._config.champion,)
        correction = self._counted.correction
        return Pool(models, terms, sets, by_period=by_period, has_both_arms=has_both_arms, correction=correction)

    def _sums_pool(self, models: tuple[str, ...], sums: Sums | None) -> Pool:
        assert self._counting
        terms = self._counting.influence(sums, len(models), self._counted.read_log.readings[0].plan is not None)
        return self._pool(models, lambda used: [terms(used)])

    def _model_pool(self, model: str) -> Pool:
        counts = self._counted.models[model]
        if self._counting:
            return self._sums_pool((model,), counts.whole.sums)
        terms = _ModelTerms(self._config, model, self._counted, counts.whole.tally, counts.digits)
        return self._pool((model,), lambda used: [terms.of(used)])

    def _pair_pool(self, model: str) -> Pool:
        """For a binary outcome: the terms of each model, and of the difference in AUC."""
        models = (self._config.champion, model)
        if self._counting:
            return self._sums_pool(models, self._counted.pair_sums[model].sums)
        pair = self._counted.pairs[model]
        tallies = zip(models, pair.tallies, strict=True)
        sides = [_ModelTerms(self._config, side, self._counted, tally, pair.digits) for side, tally in tallies]

        def terms(used: UsableRows) -> list[Floats]:
            both = [side.of(used) for side in sides]
            gained = placements_in(both[1]) - placements_in(both[0])
            return [*both, ranking_terms(gained, used.rows.is_event[used.index])]

        return self._pool(models, terms, 3)

    def _arms_pool(self, model: str) -> Pool:
        treated = self._counted.arms[model].treated.whole
        control = self._counted.arms[model].control.whole
        arms = amount_arms([treated], [control], False) if self._counting else Arms.of([treated.tally], [control.tally])

        def terms(used: UsableRows) -> list[Floats]:
            assert used.rows.group
            is_treated = arms_of(used.rows.group, self._config)[used.index] == TREATED
            outcome = used.outcome if self._counting else used.rows.is_event[used.index]
            return [arm_terms(arms, used.scores[0], is_treated, outcome)]

        return self._pool((model,), terms, has_both_arms=True)

    def prepare(self, rows: Rows) -> Rows:
        """The rows as the pools take them."""
        return with_judged_outcomes(self._counting.prepare(rows) if self._counting else rows, self._config)

    def add(self, rows: Rows, subjects: Subjects) -> None:
        rows = self.prepare(rows)
        for pool in self.pools:
            pool.add(rows, subjects)

    def result(self) -> DatasetCounts:
        counted = self._counted
        effects = {model: [each.whole for each in pool.result()] for model, pool in self._pairs.items()}
        pairs = {
            model: replace(pair, design_effects=tuple(effects[model][:2]), difference_effect=effects[model][2].ranking)
            for model, pair in counted.pairs.items()
        }
        return replace(
            counted,
            dependence={model: pool.result()[0] for model, pool in self._models.items()},
            pairs=pairs,
            pair_sums={
                model: replace(pair, design_effect=effects[model][0]) for model, pair in counted.pair_sums.items()
            },
            arms={
                model: replace(counted.arms[model], dependence=pool.result()[0]) for model, pool in self._arms.items()
            },
        )
