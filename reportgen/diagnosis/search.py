"""The search over levels, pairs, ranges, blanks and start dates for the groups that stand out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, islice, product

import numpy as np
from scipy.special import ndtri

from reportgen.config.policy import Policy
from reportgen.metrics.bands import band_starts
from reportgen.metrics.groups import ROWS, BandSums
from reportgen.metrics.tally import Floats
from reportgen.sources.counting.binning import Binning
from reportgen.sources.counting.groups import Columns, Group, GroupCounter
from reportgen.sources.rereading import SourceChanged
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Fault, Target

MOST_CAUSES = 3
MOST_CELLS = 5000  # in the table of two columns
MOST_TRIED = 5  # candidates that the baseline may rule out, before the search gives up
HOLDS = 0.01  # the p-value for a cause, over all candidates together
FURTHER_HOLDS = 0.002  # for a second or third, which the breach may not need
ADDS = 2.8  # the z at which a second condition adds to the first
MATERIAL = 1.1  # the factor by which a group must differ from the rest
FEWEST_ROWS = 30

Tables = dict[Columns, Floats]
Completion = Callable[[Tables, Sequence[Group]], Tables]
"""Adds to the tables of the rows outside some groups what else their sums hold."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A group that differs materially from the rest."""

    group: Group
    fault: Fault
    z: float
    """With the design effect."""
    own: BandSums
    whole: BandSums
    """Of the rows that were still being searched."""


def critical_z(candidates: int, level: float = HOLDS) -> float:
    """The two-sided limit, with Bonferroni's correction."""
    return float(-ndtri(level / 2 / max(candidates, 1)))


@dataclass(frozen=True, eq=False)
class Search:
    """One round of the search, on the rows that no cause has taken yet."""

    tables: Tables
    whole_performance: Performance
    """As the target views it."""
    target: Target
    policy: Policy
    complete: Completion | None
    taken: tuple[Candidate, ...] = ()

    @classmethod
    def begin(
        cls,
        counter: GroupCounter,
        binnings: Sequence[Binning],
        whole: Performance,
        target: Target,
        complete: Completion | None,
    ) -> "Search":
        paired = [each for each in binnings if each.role != "feature"]
        pairs = [pair for pair in combinations(paired, 2) if pair[0].size * pair[1].size <= MOST_CELLS]
        tables = counter.band_sums([(), *((each,) for each in binnings), *pairs], _cutoffs(whole, target))
        if [round(rows) for rows in tables[()][..., ROWS].sum(axis=0)] != [whole.rows - whole.events, whole.events]:
            raise SourceChanged
        return cls(complete(tables, ()) if complete else tables, whole, target, counter.config.policy, complete)

    def without(self, cause: Candidate, counter: GroupCounter) -> "Search":
        """The next round, with this cause's rows set aside."""
        taken = (*self.taken, cause)
        groups = [each.group for each in taken]
        gone = counter.band_sums(list(self.tables), _cutoffs(self.whole_performance, self.target), groups)
        sums = self.target.sums_type
        tables = {
            key: (sums(each[..., : sums.quantities]) - sums(gone[key])).values for key, each in self.tables.items()
        }
        return replace(self, tables=self.complete(tables, groups) if self.complete else tables, taken=taken)

    @property
    def binnings(self) -> list[Binning]:
        return [table[0] for table in self.tables if len(table) == 1]

    @property
    def mix(self) -> tuple[float, str | None]:
        """The largest share of the loss that the changed mix of one column would bring, and that column."""
        columns = (each for each in self.binnings if each.role != "period")
        found = ((self.target.sums_type(self.tables[each,]).owed_to_mix(self.whole), each.column) for each in columns)
        return max(found, default=(0.0, None))

    @cached_property
    def whole(self) -> BandSums:
        return self.target.sums_type(self.tables[()][None])

    def sums_of(self, group: Group) -> BandSums:
        values = self.tables[tuple(group)]
        for binning, condition in group.items():
            values = values[binning.conditions[condition]].sum(axis=0)
        return self.target.sums_type(values[None])

    @cached_property
    def _groups(self) -> tuple[list[Group], BandSums]:
        """Every group that is large enough to name, and leaves enough other rows."""
        groups: list[Group] = []
        sums = []
        for table, values in self.tables.items():
            for axis, binning in enumerate(table):
                masks = np.array(list(binning.conditions.values()), float)
                values = np.moveaxis(np.tensordot(masks, values, (1, axis)), 0, axis)
            values = values.reshape(-1, *self.whole.values.shape[1:])
            rows = values[..., ROWS].sum(axis=(1, 2))
            is_kept = np.minimum(rows, self.whole.values[..., ROWS].sum() - rows) >= FEWEST_ROWS
            conditions = product(*(binning.conditions for binning in table))
            groups += [
                dict(zip(table, each, strict=True)) for each, keep in zip(conditions, is_kept, strict=True) if keep
            ]
            sums.append(values[is_kept])
        return groups, self.target.sums_type(np.concatenate(sums))

    @property
    def size(self) -> int:
        """How many tests are made."""
        return len(self._groups[0]) * len(self.target.faults)

    @cached_property
    def candidates(self) -> list[Candidate]:
        """Strongest first. A group and its complement tie, and then the one that is further off leads."""
        groups, sums = self._groups
        if not groups or not self.whole.events.any():
            return []
        excess = np.abs(sums.events.sum(axis=1) - sums.expected.sum(axis=1))
        strengths = {
            "calibration": self._level_strength,
            "ranking": self._ranking_strength,
            "slope": self._slope_strength,
        }
        found = []
        for fault in self.target.faults:
            strength = strengths[fault]() / math.sqrt(self._design_effect(fault))
            for index in map(int, np.flatnonzero(strength > 2)):
                order = (-round(strength[index], 6), len(groups[index]), -float(f"{excess[index]:.9g}"))
                found.append((order, Candidate(groups[index], fault, strength[index], sums[index], self.whole)))
        return [candidate for _, candidate in sorted(found, key=lambda pair: pair[0])]

    def _level_strength(self) -> Floats:
        """|z| of each group that is off in the direction in which it differs from the rest; 0 for the others."""
        groups, sums = self._groups
        is_level = np.array([[binning.role for binning in group] == ["segment"] for group in groups])
        contrast = sums.level_contrast(self.whole, is_level)
        limits = self.policy.segments.oe_ratio if self.taken else self.policy.calibration_level
        ratios = sums.oe_ratio
        is_off = np.array([bool(limits.breached(ratio)) for ratio in ratios])
        is_off |= not self.taken and not limits.edges
        is_material = np.where(ratios > 1, contrast.factor > MATERIAL, contrast.factor < 1 / MATERIAL)
        if self.policy.asset_correlation:  # a shared shock moves whole periods
            is_off &= np.array([all(binning.role != "period" for binning in group) for group in groups])
        return np.asarray(np.abs(contrast.z) * (is_off & is_material))

    def _ranking_strength(self) -> Floats:
        """z of each group that ranks materially worse than the rest, and than its probabilities imply."""
        _, sums = self._groups
        contrast = sums.ranking_contrast(self.whole)
        is_weak = (contrast.factor < 1 / MATERIAL) & (sums.evidence >= self.policy.min_events)
        if "calibration" in self.target.faults:
            is_weak &= sums.gini * MATERIAL < sums.implied_gini
        return np.asarray(contrast.z * is_weak)

    @property
    def _is_too_flat(self) -> bool:
        return (self.whole_performance.calibration_slope.value or 0.0) < 1

    def _slope_strength(self) -> Floats:
        """|z| of each group whose slope is off in the whole's direction: against the rest's, and against 1."""
        _, sums = self._groups
        contrast = sums.slope_contrast(self.whole)
        if self._is_too_flat:
            is_off = (contrast.factor < 1 / MATERIAL) & (sums.gini * MATERIAL < sums.implied_gini) & (contrast.z > 0)
        else:
            is_off = (contrast.factor > MATERIAL) & (sums.gini > sums.implied_gini * MATERIAL) & (contrast.z < 0)
        return np.asarray(np.abs(contrast.z) * (is_off & (sums.evidence >= self.policy.min_events)))

    def _design_effect(self, fault: Fault) -> float:
        effect = self.whole_performance.design_effect
        return effect.calibration if fault == "calibration" else max(effect.ranking, effect.slope)

    def strongest(self, is_new: Callable[[Candidate], bool]) -> Candidate | None:
        """The strongest candidate that holds, with no more conditions than it needs."""
        limit = critical_z(self.size, FURTHER_HOLDS if self.taken else HOLDS)
        holding = (self._simplest(each) for each in self.candidates if each.z > limit)
        return next(filter(is_new, islice(holding, MOST_TRIED)), None)

    def _simplest(self, candidate: Candidate) -> Candidate:
        """A pair, or one of its conditions if the other adds nothing. A level's start date is left to its onset."""
        if len(candidate.group) == 1:
            return candidate
        parents = sorted(self._parents(candidate), key=lambda pair: pair[0])
        if parents[0][0] < ADDS:
            return parents[0][1]
        is_dated = any(condition.start for condition in candidate.group.values())
        level = next(parent for _, parent in parents if next(iter(parent.group)).role != "period")
        stands_alone = any(each.group == level.group and each.fault == level.fault for each in self.candidates)
        return level if is_dated and stands_alone else candidate

    def _parents(self, pair: Candidate) -> Iterator[tuple[float, Candidate]]:
        """Each condition by itself, and the z of the pair against that condition's other rows."""
        for binning, condition in pair.group.items():
            sums = self.sums_of({binning: condition})
            if pair.fault == "ranking":
                z = pair.own.ranking_contrast(sums).z[0]
            elif pair.fault == "slope":
                z = pair.own.slope_contrast(sums).z[0] * (1 if self._is_too_flat else -1)
            else:
                z = pair.own.level_contrast(sums).z[0] * (1 if pair.own.oe_ratio[0] > 1 else -1)
            yield z / math.sqrt(self._design_effect(pair.fault)), replace(pair, group={binning: condition}, own=sums)


def find_causes(search: Search, counter: GroupCounter, is_new: Callable[[Candidate], bool]) -> list[Candidate]:
    """The strongest group, then the strongest among the other rows, and so on."""
    while (found := search.strongest(is_new)) and not any(_extends(found, each) for each in search.taken):
        if len(search.taken) + 1 == MOST_CAUSES:
            return [*search.taken, found]
        search = search.without(found, counter)
    return list(search.taken)


def _extends(later: Candidate, earlier: Candidate) -> bool:
    """Whether it is only the edge of an earlier range, whose true limit lies between two deciles."""
    if list(later.group) != list(earlier.group) or later.fault != earlier.fault:
        return False
    pairs = zip(later.group.values(), earlier.group.values(), strict=True)
    return any(None not in (one.above, other.above) or None not in (one.up_to, other.up_to) for one, other in pairs)


def _cutoffs(whole: Performance, target: Target) -> Floats:
    """The last score of each band but the bottom one."""
    tally = whole.counts.tally
    return tally.scores[band_starts(tally, target.bands)[1:] - 1]
