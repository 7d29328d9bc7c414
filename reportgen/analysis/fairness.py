"""How one model's cut-off treats each group of a grouping."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.analysis.cohort import Cohort
from reportgen.config.fairness import Grouping
from reportgen.config.policy import Policy
from reportgen.metrics import fairness
from reportgen.metrics.distribution import ValueCounts
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.fairness import NO_COMPARISON, Split
from reportgen.metrics.tally import Floats, Total
from reportgen.sources.counting.crossing import find_reference
from reportgen.sources.counting.slicing import NO_LEVEL
from reportgen.tasks.performance import Performance

SHARES_FLAGGED = np.linspace(0.01, 0.9, 90)  # where the impact ratio is traced


@dataclass(frozen=True, eq=False)
class Group:
    """One group at a cut-off."""

    name: str
    own: Performance
    cutoff: float
    favours_flagged: bool

    @cached_property
    def scores(self) -> ValueCounts:
        """Of all its rows with a score: a decision is made whether or not an outcome follows."""
        return self.own.population

    def _split(self, flagged: Total, unflagged: Total) -> Split:
        return Split(flagged, unflagged) if self.favours_flagged else Split(unflagged, flagged)

    @cached_property
    def selection(self) -> Split:
        return self._split(*self.own.flagged_at(self.cutoff))

    @cached_property
    def opportunity(self) -> Split:
        """Of its rows with the outcome that the favourable decision predicts."""
        tally = self.own.rate_tally
        edge = tally.cells_flagged_at(self.cutoff)
        mass = tally.events if self.favours_flagged else tally.non_events
        return self._split(mass[:edge].total, mass[edge:].total)

    @cached_property
    def rates(self) -> dict[str, Estimate]:
        decisions = {"selection_rate": self.selection.rate, "opportunity": self.opportunity.rate}
        return decisions | self.own.rates_at(self.cutoff, Undefined.NOTHING_TO_COMPARE)


@dataclass(frozen=True)
class Trace:
    """The lowest impact ratio at a series of cut-offs, each given by the share of all rows that it flags."""

    flagged: Floats
    ratios: Floats


@dataclass(frozen=True, eq=False)
class Parity:
    """One model's groups at one cut-off, and how they compare."""

    grouping: Grouping
    cohort: Cohort
    cutoff: float
    policy: Policy

    def _group(self, name: str, own: Performance) -> Group:
        return Group(name, own, self.cutoff, self.grouping.favourable == "flagged")

    @cached_property
    def whole(self) -> Group:
        return self._group("", self.cohort.whole)

    @cached_property
    def groups(self) -> list[Group]:
        found = self.cohort.counts.groups.get(self.grouping.name, {})
        return [self._group(name, self.cohort.part(counts)) for name, counts in found.items() if counts.scored]

    @cached_property
    def reference(self) -> Group | None:
        name = find_reference(self.grouping, [group.name for group in self.groups])
        return next((group for group in self.groups if group.name == name), None)

    @cached_property
    def assessed(self) -> list[Group]:
        """Those with enough of both outcomes, or enough rows: the most favoured may have few events, the least none."""
        return [
            group
            for group in self.groups
            if group.name != NO_LEVEL
            if group.own.smaller_class >= self.policy.min_events or group.selection.rows >= self.policy.min_rows
        ]

    @property
    def too_small(self) -> list[Group]:
        return [group for group in self.groups if group not in self.assessed and group.name != NO_LEVEL]

    @property
    def ungrouped(self) -> int:
        """The rows whose group is not known."""
        return sum(group.selection.rows for group in self.groups if group.name == NO_LEVEL)

    @cached_property
    def highest(self) -> Group | None:
        return max(self.assessed, key=lambda group: group.selection.rate.value or 0.0, default=None)

    def has_opportunity(self, group: Group | None) -> bool:
        """Whether enough of the group's rows have the favourable outcome for its opportunity to be judged."""
        return group is not None and group in self.assessed and group.opportunity.rows >= self.policy.min_events

    def impact_ratio(self, group: Group) -> Estimate:
        if self.highest is None or (group is self.highest and len(self.assessed) < 2):
            return NO_COMPARISON
        ratio = fairness.rate_ratio(group.selection.rate, self.highest.selection.rate)
        return Estimate(1.0) if group is self.highest and ratio.value else ratio

    def opportunity_gap(self, group: Group) -> Estimate:
        if self.reference is None:
            return NO_COMPARISON
        return fairness.rate_gap(group.opportunity.rate, self.reference.opportunity.rate)

    @cached_property
    def figures(self) -> dict[str, dict[str, Estimate]]:
        """By group and metric. The reference group has no comparison with itself."""
        return {group.name: self._figures(group) for group in self.groups}

    def _figures(self, group: Group) -> dict[str, Estimate]:
        found = group.rates | group.own.metrics(("event_rate", "auc", "oe_ratio"))
        found["impact_ratio"] = self.impact_ratio(group)
        if self.reference and group is not self.reference:
            found["selection_rate_ratio"] = fairness.rate_ratio(group.selection.rate, self.reference.selection.rate)
            found["opportunity_gap"] = self.opportunity_gap(group)
            found["smd"] = fairness.standardised_difference(group.scores, self.reference.scores)
        return found

    def _spread(self, metric: str) -> Estimate:
        """The range of the recall or the FPR, over the assessed groups that have enough rows behind it."""
        least = self.policy.min_events
        sizes = {
            each: each.own.events if metric == "recall" else each.own.rows - each.own.events for each in self.assessed
        }
        return fairness.spread_of([group.rates[metric] for group, rows in sizes.items() if rows >= least])

    @property
    def other_spread(self) -> Estimate:
        """The range of the error rate that the opportunity does not cover."""
        return self._spread("fpr" if self.grouping.favourable == "flagged" else "recall")

    @cached_property
    def metrics(self) -> dict[str, Estimate]:
        """Over all the assessed groups."""
        ratios = [self.impact_ratio(group).value for group in self.assessed]
        lowest = min((ratio for ratio in ratios if ratio is not None), default=None)
        own = self._spread("recall" if self.grouping.favourable == "flagged" else "fpr")
        other = self.other_spread
        either = None if own.value is None or other.value is None else max(own.value, other.value)
        return {
            "cutoff": Estimate(self.cutoff),
            "selection_rate": self.whole.selection.rate,
            "demographic_parity_ratio": NO_COMPARISON if lowest is None else Estimate(lowest),
            "demographic_parity_difference": fairness.spread_of([group.selection.rate for group in self.assessed]),
            "equal_opportunity_difference": own,
            "equalized_odds_difference": NO_COMPARISON if either is None else Estimate(either),
        }

    @property
    def share_flagged(self) -> float:
        favoured = self.whole.selection.rate.value or 0.0
        return favoured if self.grouping.favourable == "flagged" else 1 - favoured

    @cached_property
    def trace(self) -> Trace | None:
        """None without two groups to compare, or two cut-offs."""
        if len(self.assessed) < 2:
            return None
        is_higher = self.cohort.whole.tally.higher_is_event
        cutoffs = np.union1d(fairness.cutoffs_flagging(self.whole.scores, SHARES_FLAGGED, is_higher), self.cutoff)
        cutoffs = cutoffs[::-1] if is_higher else cutoffs
        flagged = np.array([fairness.shares_flagged(group.scores, cutoffs, is_higher) for group in self.assessed])
        favoured = flagged if self.grouping.favourable == "flagged" else 1 - flagged
        is_kept = favoured.max(axis=0) > 0
        if is_kept.sum() < 2:
            return None
        ratios = favoured.min(axis=0)[is_kept] / favoured.max(axis=0)[is_kept]
        return Trace(fairness.shares_flagged(self.whole.scores, cutoffs[is_kept], is_higher), ratios)

    def for_challenger(self, cohort: Cohort) -> "Parity | None":
        """The same for another model: at its own cut-off in use, or else at the one that flags as many rows."""
        scores = cohort.whole.counts.population
        if not (len(scores) and self.groups):
            return None
        cutoff = cohort.whole.cutoff if self.cutoff == self.cohort.whole.cutoff else None
        if cutoff is None:
            share = np.array([self.share_flagged])
            cutoff = float(fairness.cutoffs_flagging(scores, share, cohort.whole.tally.higher_is_event)[0])
        return replace(self, cohort=cohort, cutoff=cutoff)
