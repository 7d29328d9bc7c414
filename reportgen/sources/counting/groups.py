"""What a diagnosis counts: sums for every bin and band of the score, and the tallies of the groups that it names."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod
from typing import TypeAlias

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics.distribution import Distribution
from reportgen.metrics.tally import Flags, Floats, Integers, Mass, with_odds_times
from reportgen.sources.counting.accumulators import AccumulatorGroup
from reportgen.sources.counting.binning import Binning, Condition
from reportgen.sources.counting.features import FeatureCounter
from reportgen.sources.counting.maturity import with_silent_periods_waiting
from reportgen.sources.counting.parts import Part, Purpose
from reportgen.sources.counting.slicing import NO_PART, UNKNOWN, ModelCounter, ModelRows
from reportgen.sources.counting.sums import Counting, Searched, Terms
from reportgen.sources.counts import DatasetCounts, ModelCounts, Slice
from reportgen.sources.rows import Rows

Group: TypeAlias = Mapping[Binning, Condition]
"""The rows that meet all of some conditions."""
Columns: TypeAlias = tuple[Binning, ...]


@dataclass(frozen=True, eq=False)
class BinnedRows:
    """A batch, with each row's bin in every column that is searched."""

    rows: Rows
    codes: dict[Binning, Integers]
    part: Part | None = None
    """Where it holds only some of the columns."""

    @property
    def is_of_class(self) -> bool:
        """Whether it holds only one class's probability, of rows that are counted at another time."""
        return self.part is not None and self.part.purpose == "class"

    def among(self, group: Group) -> Flags:
        met = [binning.conditions[condition][self.codes[binning]] for binning, condition in group.items()]
        return np.asarray(np.logical_and.reduce(met))

    def parts(self, groups: Sequence[Group]) -> Integers:
        """The first of the groups that each row is in, or else their number."""
        found = np.full(len(self.rows.exclusions), len(groups), np.uint8)
        for number, group in reversed(list(enumerate(groups))):
            found[self.among(group)] = number
        return found

    def within(self, periods: Collection[str]) -> Flags:
        """Which rows are in these periods. With no periods, all are."""
        labels = self.rows.period
        if not periods or labels is None:
            return np.ones(len(self.rows.exclusions), bool)
        return np.asarray(np.array([*(level in periods for level in labels.levels), False])[labels.codes])


@dataclass(frozen=True, eq=False)
class GroupCounter:
    """Counts the rows of some periods, or of a whole dataset."""

    config: Config
    counted: DatasetCounts
    scan: Callable[[Callable[[BinnedRows], None], Sequence[Part]], None]
    """Passes every batch to a function: once, or else once for each of the parts."""
    periods: tuple[str, ...]
    counting: Counting | None
    target: Searched

    def band_sums(
        self, tables: Sequence[Columns], cutoffs: Floats, groups: Sequence[Group] = (), outside: bool = False
    ) -> dict[Columns, Floats]:
        """Each table's sums, by its columns' bins and then as in `BandSums`.

        A band ends at each of the `cutoffs`. With `groups`, only the rows that the last adds to the others count,
        or those `outside` them all.
        """
        shapes = {table: (*(each.size for each in table), len(cutoffs) + 1, 2) for table in tables}
        sums = {table: np.zeros((prod(shape), self.target.sums_type.quantities)) for table, shape in shapes.items()}
        champion = self.config.champion
        sign = -1 if self.config.models[champion].higher_is_event else 1
        is_linear = self.counted.odds_factor(self.config.models[champion]) == 1
        bands = replace(self._part("bands", champion, groups), cutoffs=tuple(cutoffs.tolist()) * is_linear)
        if self.target.position is not None and self.config.models[champion].columns:
            bands = replace(bands, purpose="class", position=self.target.position)
        parts = {table: replace(bands, binnings=(*table, *bands.binnings)) for table in tables}

        def add(batch: BinnedRows) -> None:
            own = ModelRows.of(batch.rows, self.config.champion)
            is_wanted = batch.parts(groups) == len(groups) - (not outside) if groups else True
            used = np.flatnonzero((own.kinds < UNKNOWN) & batch.within(self.periods) & is_wanted)
            terms = self._terms(own.at(used))
            cells = 2 * np.searchsorted(sign * cutoffs, sign * terms.scores) + terms.is_event
            codes = {binning: values[used] for binning, values in batch.codes.items()}
            for table, found in sums.items():
                if batch.part not in (None, parts[table]):
                    continue
                index = cells
                for position, binning in enumerate(table, 1):
                    index = index + codes[binning] * np.intp(prod(shapes[table][position:]))
                binned = terms.mass.gathered(index, len(found))
                further = (np.bincount(index, each, len(found)) for each in terms.further)
                found += np.column_stack((binned.rows, binned.weight, binned.squares, *further))

        self.scan(add, list(parts.values()))
        return {table: found.reshape(*shapes[table], -1) for table, found in sums.items()}

    def _part(self, purpose: Purpose, model: str | None, groups: Sequence[Group]) -> Part:
        """The part that has a model's scores and shows who is in the groups, for which a feature needs few edges."""
        conditions = [each for group in groups for each in group.items()]
        binnings = tuple(binning.reduced_to(condition) for binning, condition in conditions)
        return Part(purpose, (model,) if model else (), binnings=binnings, by_period=bool(self.periods))

    def _of_classes(self, part: Part) -> list[Part]:
        """The same part with each class's probability, if the model gives those."""
        classes = self.config.models[part.scores[0]].columns or ()
        return [replace(part, purpose="class", position=position) for position in range(len(classes))]

    def _terms(self, rows: ModelRows) -> Terms:
        """The target's, or else those of the tally's events and scores."""
        if own := rows.source and self.target.terms(rows.source):
            return own
        model = self.config.models[self.config.champion]
        is_event = rows.kinds == 0
        mass = rows.mass or Mass.unweighted(np.ones(len(is_event)))
        if by := self.counted.correction:
            mass = mass.reweighted(np.where(is_event, by.for_events, by.for_others))
        if not model.is_probability:
            return Terms(rows.scores, is_event, mass, [np.zeros(len(is_event))])
        expected = mass.weight * with_odds_times(rows.scores, self.counted.odds_factor(model))
        return Terms(rows.scores, is_event, mass, [expected])

    def _counters(self, model: str, groups: Sequence[Group], by_period: bool = True) -> list[ModelCounter]:
        is_probability = self.config.models[model].is_probability
        return [
            ModelCounter(AccumulatorGroup(is_probability), by_period, self.counting) for _ in range(len(groups) + 1)
        ]

    def champion(self, groups: Sequence[Group]) -> list[ModelCounts]:
        """The champion in all periods, on each group and then on the rest. Only the rest has levels and grades."""
        config = self.config
        model = config.models[config.champion]
        by_period = config.report != "validation"
        counters = self._counters(config.champion, groups, by_period)

        def add(batch: BinnedRows) -> None:
            rows = batch.rows
            segments = {name: rows.segments[name] for name in batch.part.segments} if batch.part else rows.segments
            own = replace(ModelRows.of(rows, config.champion), segments=segments, grade=rows.grade)
            parts = batch.parts(groups)
            for number, counter in enumerate(counters):
                index = np.flatnonzero((parts == number) & (own.kinds != NO_PART))
                part = own.at(index, with_levels=number == len(groups))
                part = replace(part, period=rows.period and rows.period[index])
                if batch.is_of_class:
                    counter.add_to_sums(part)
                else:
                    counter.add(part, bool(batch.part and segments))

        whole = replace(self._part("tally", config.champion, groups), by_period=True)
        levels = (replace(whole, purpose="levels", segments=(name,), by_period=by_period) for name in config.segments)
        self.scan(add, [whole, *self._of_classes(whole), *levels])
        found = [counter.result(model.higher_is_event).corrected(self.counted.correction) for counter in counters]
        is_silent = by_period and config.outcome.horizon_months is None
        return list(map(with_silent_periods_waiting, found)) if is_silent else found

    def tallies(self, name: str, groups: Sequence[Group]) -> list[Slice]:
        """Any model on each group and then on the rest, over the rows that the champion scored."""
        beside = self.counted.shadows.get(name, {})
        if not groups and (known := [beside[period][1] for period in self.periods if period in beside]):
            return [reduce(Slice.__add__, known)]
        model = self.config.models[name]
        counters = self._counters(name, groups)

        def add(batch: BinnedRows) -> None:
            own = ModelRows.of(batch.rows, name)
            used = (ModelRows.of(batch.rows, self.config.champion).kinds < UNKNOWN) & batch.within(self.periods)
            parts = batch.parts(groups)
            for number, counter in enumerate(counters):
                add_rows = counter.add_to_sums if batch.is_of_class else counter.add
                add_rows(own.at(np.flatnonzero(used & (parts == number))))

        whole = self._part("bands", name, groups)
        self.scan(add, [whole, *self._of_classes(whole)])
        return [each.result(model.higher_is_event).whole.corrected(self.counted.correction) for each in counters]

    def features(self, groups: Sequence[Group]) -> dict[str, list[Distribution]]:
        """The features that the batches still hold, on the rows outside the groups."""
        counter = FeatureCounter(by_outcome=self.counted.correction is not None)

        def add(batch: BinnedRows) -> None:
            if batch.rows.features:
                counter.add(
                    batch.rows[np.flatnonzero(batch.within(self.periods) & (batch.parts(groups) == len(groups)))]
                )

        self.scan(add, [replace(self._part("feature", None, groups), by_period=True)])
        return {column: list(parts.values()) for column, parts in counter.result(self.counted.correction).items()}
