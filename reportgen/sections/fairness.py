"""How the cut-off treats each group, for the champion and its challengers."""

from collections.abc import Iterator
from functools import cached_property

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.fairness import Group, Parity
from reportgen.analysis.names import reading_order
from reportgen.checks.fairness import Disparities
from reportgen.sections.base import Entry, NoOptions, Section, under

MOST_DRAWN = 20
MOST_IN_SUMMARY = 6


class Fairness(Section[NoOptions]):
    name = "fairness"
    checks = ("fairness",)

    @property
    def belongs(self) -> bool:
        return bool(self.study.config.fairness)

    @cached_property
    def found(self) -> Disparities | None:
        return self._evidence("fairness", Disparities)

    @cached_property
    def models(self) -> dict[Parity, list[Parity]]:
        """For each grouping, the champion and then the challengers, which are not counted by period."""
        study = self.study
        dataset = study.config.assessed
        names = [] if study.cohort.periods else study.models_champion_first[1:]
        rivals = [Cohort(study.performance(dataset, name), study.datasets[dataset].models[name]) for name in names]
        parities = self.found.parities if self.found else ()
        return {each: [each, *filter(None, map(each.for_challenger, rivals))] for each in parities if each.groups}

    @property
    def for_summary(self) -> Parity | None:
        """The grouping of the leading breach of the impact ratio, if its chart is short enough for the summary."""
        breached = self._breached
        return breached if breached and len(breached.assessed) <= MOST_IN_SUMMARY else None

    @property
    def best_challenger(self) -> tuple[Parity, Parity] | None:
        """Where the impact ratio is in breach, the challenger whose lowest ratio is highest, and the champion."""
        if not (champion := self._breached):
            return None
        ratios = {each: each.metrics["demographic_parity_ratio"].value for each in self.models[champion][1:]}
        known = {each: ratio for each, ratio in ratios.items() if ratio is not None}
        return (max(known, key=known.__getitem__), champion) if known else None

    @property
    def _breached(self) -> Parity | None:
        leading = self.found.leading if self.found and self.found.breaches else ()
        return next((test.parity for test in leading if test.measure == "impact_ratio"), None)

    def in_order(self, parity: Parity) -> list[Group]:
        """The reference, and then the others as they are read."""
        return sorted(parity.groups, key=lambda each: (each is not parity.reference, reading_order(each.name)))

    def drawn(self, parity: Parity) -> list[Group]:
        """The assessed groups; of very many, the least favoured."""
        lowest = sorted(parity.assessed, key=lambda group: group.selection.rate.value or 0.0)[:MOST_DRAWN]
        return [group for group in self.in_order(parity) if group in lowest]

    def plot_height(self, groups: int) -> float:
        return max(16 + groups * 4.5, 48)

    def first_breach(self, parity: Parity) -> float | None:
        """The share flagged at the first traced cut-off whose impact ratio is outside the limit."""
        trace = parity.trace
        limits = self.study.config.policy.fairness.impact_ratio
        points = zip(trace.flagged, trace.ratios, strict=True) if trace else ()
        return next((float(share) for share, ratio in points if limits.breached(ratio)), None)

    def results(self) -> Iterator[Entry]:
        for champion, parities in self.models.items():
            for each in parities:
                path = under(each.cohort.whole, "fairness", each.grouping.name)
                yield (*path, "reference"), each.reference.name if each.reference else None
                yield (*path, "favourable"), each.grouping.favourable
                yield (*path, "metrics"), each.metrics
                for group in each.groups:
                    entry = {"scored": group.selection.rows, "rows": group.own.rows, "events": group.own.events}
                    yield (*path, "groups", group.name), entry | {"metrics": each.figures[group.name]}
                    if self.found and each is champion:
                        yield (*path, "groups", group.name, "status"), self.found.status_of(group)
