"""The searched groups in the baseline: from its rows if those are at hand, and else from its stored levels."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.baseline import Baseline, FrozenLevel
from reportgen.analysis.study import Study
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.groups import QUANTITIES, ROWS, WEIGHT, ratio
from reportgen.metrics.tally import NOBODY, Floats, Total
from reportgen.sources.counting.binning import Binning
from reportgen.sources.counting.groups import Columns, Group, GroupCounter
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.sources.rereading import Rereader


@dataclass(frozen=True)
class Earlier:
    """A group in the baseline."""

    own: Total
    others: Total
    auc: Estimate | None
    """None on too few events."""


def in_baseline(study: Study, counter: GroupCounter, group: Group) -> Earlier | None:
    """From the stored figures of a segment's level, or else from the baseline's rows, if those are at hand."""
    config = study.config
    least = config.policy.min_events
    (binning, condition), *more = group.items()
    if study.reference is None or _is_dated(group):
        return None
    if not more and binning.role == "segment" and binning.column in study.reference.segments:
        name = condition.level or NO_LEVEL
        levels = study.reference.levels(binning.column, [name])
        own = levels.pop(name, None)
        others = sum((each.events + each.non_events for each in levels.values()), NOBODY)
        is_measured = own and study.reference.evidence_in(own) >= least
        return Earlier(own.events + own.non_events if own else NOBODY, others, own.auc if own and is_measured else None)
    if (cohort := study.baseline_cohort) is None:
        return None
    inside, outside = _on_baseline(study, counter, list(group)).tallies(config.champion, [group])
    measured = replace(cohort.whole, counts=inside)
    return Earlier(inside.tally.total, outside.tally.total, measured.auc if measured.smaller_class >= least else None)


def _is_dated(group: Group) -> bool:
    return any(each.is_period for each in group.values())


def _on_baseline(study: Study, counter: GroupCounter, binnings: Sequence[Binning]) -> GroupCounter:
    cohort = study.baseline_cohort
    assert cohort
    if cohort.periods:
        return replace(counter, periods=cohort.periods)
    name = cohort.whole.dataset
    scan = Rereader(study.config, study.frames, name, study.datasets[name], binnings, counting=counter.counting)
    return replace(counter, counted=study.datasets[name], scan=scan, periods=())


@dataclass(frozen=True, eq=False)
class EarlierSums:
    """Adds the baseline's sums to today's tables of one band. A table that the baseline cannot fill is dropped."""

    study: Study
    counter: GroupCounter
    binnings: Sequence[Binning]

    def __call__(self, tables: dict[Columns, Floats], taken: Sequence[Group]) -> dict[Columns, Floats]:
        """The tables are of the rows outside the groups `taken`."""
        undated = {table: tuple(each for each in table if each.role != "period") for table in tables}
        earlier = self._tables(list(dict.fromkeys(undated.values())), [each for each in taken if not _is_dated(each)])
        found = {}
        for table, now in tables.items():
            if (before := earlier.get(undated[table])) is None:
                continue
            if table != undated[table]:
                before = _over_periods(before, now)
            found[table] = np.concatenate((now, before), axis=-1)
        return found

    @cached_property
    def _rows(self) -> GroupCounter:
        return _on_baseline(self.study, self.counter, [each for each in self.binnings if each.role != "period"])

    def _tables(self, tables: Sequence[Columns], taken: Sequence[Group]) -> dict[Columns, Floats]:
        if self.study.reference is None:
            return {table: np.zeros((*(each.size for each in table), 1, 2, QUANTITIES)) for table in tables}
        if self.study.baseline_cohort is None:
            return _stored(self.study.reference, tables, taken)
        found = self._rows.band_sums(tables, np.empty(0), taken, outside=True)
        singles = (table for table in tables if len(table) == 1)
        lacking = {table[0] for table in singles if not found[table][1:-1, ..., ROWS].any()}  # all blank, or unknown
        return {table: sums for table, sums in found.items() if lacking.isdisjoint(table)}


def _stored(reference: Baseline, tables: Sequence[Columns], taken: Sequence[Group]) -> dict[Columns, Floats]:
    """The whole and each segment. Without a level's rows, only its own column is still known."""
    found: dict[Columns, Floats] = {(): _sums_of(reference)}
    for binning in (table[0] for table in tables if len(table) == 1 and table[0].role == "segment"):
        if binning.column not in reference.segments or any(binning not in group for group in taken):
            continue
        sums = np.zeros((binning.size, 1, 2, QUANTITIES))
        for name, level in reference.segments[binning.column].items():
            sums[binning.bin_of(None if name == NO_LEVEL else name)] += _sums_of(level)
        for group in taken:
            sums[binning.conditions[group[binning]]] = 0
        found |= {(binning,): sums, (): sums.sum(axis=0)}
    return found


def _sums_of(rows: Baseline | FrozenLevel) -> Floats:
    return np.array([[(*astuple(each), 0.0) for each in (rows.non_events, rows.events)]])


def _over_periods(before: Floats, now: Floats) -> Floats:
    """The baseline, shared among today's periods as today's rows are. The period is a table's last column."""
    weight = now[..., WEIGHT].sum(axis=(-2, -1))
    shares = ratio(weight, weight.sum(axis=-1, keepdims=True))
    return np.asarray(before[..., None, :, :, :] * shares[..., None, None, None])
