"""The check of each group's impact ratio and opportunity gap."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from reportgen.analysis.fairness import Group, Parity
from reportgen.analysis.timeline import Assessment
from reportgen.checks.check import Check, Status
from reportgen.config.policy import Ceiling, Floor
from reportgen.metrics.estimate import Estimate, Undefined, holm
from reportgen.metrics.fairness import equal_rates_p


@dataclass(frozen=True)
class GroupTest:
    """One group's impact ratio, or the size of its opportunity gap, held against its limits."""

    parity: Parity
    group: Group
    other: Group
    """The most favoured group for a ratio, and the reference for a gap."""
    measure: Literal["impact_ratio", "opportunity_gap"]
    estimate: Estimate
    limits: Floor | Ceiling
    p: float
    status: Status = Status.GREEN

    @property
    def name(self) -> str:
        return f"{self.parity.grouping.name}={self.group.name}"

    @property
    def departure(self) -> float:
        value = self.estimate.value or 0.0
        return 1 - value if self.measure == "impact_ratio" else value

    @property
    def levels(self) -> set[tuple[str, str]]:
        return set(self.parity.grouping.levels_of(self.group.name))

    def covers(self, other: "GroupTest") -> bool:
        """Whether it finds the same of a broader group, of which the other's is a part."""
        return (self.measure, self.status) == (other.measure, other.status) and self.levels < other.levels


@dataclass(frozen=True)
class Disparities:
    """The champion's parity of each grouping, and every test, worst first."""

    parities: tuple[Parity, ...]
    tests: tuple[GroupTest, ...]

    @property
    def breaches(self) -> list[GroupTest]:
        return [test for test in self.tests if test.status.is_breach]

    @property
    def groups_in_breach(self) -> int:
        return len({test.name for test in self.breaches})

    @property
    def leading(self) -> list[GroupTest]:
        """The worst test of each measure, among those with the status of the worst of all, or any breach.

        A crossed group's breach gives way to the same breach of a broader group, which is the plainer fact.
        """
        alike = self.breaches or [test for test in self.tests if test.status == self.tests[0].status]
        worst: dict[str, GroupTest] = {}
        for test in alike:
            worst.setdefault(test.measure, test)
        return [next((each for each in self.breaches if each.covers(test)), test) for test in worst.values()]

    @property
    def untested(self) -> list[Parity]:
        """The groupings that lack a test of either measure."""
        return [each for each in self.parities if len({test.measure for test in self.within(each).tests}) < 2]

    @property
    def too_small(self) -> int:
        return sum(len(each.too_small) for each in self.parities)

    @property
    def unlimited(self) -> Parity | None:
        """The grouping whose other error rate, which has no limit, differs by more than an opportunity may."""
        widest = max(self.parities, key=lambda each: each.other_spread.value or 0.0)
        return widest if widest.policy.fairness.opportunity_gap.breached(widest.other_spread.value or 0.0) else None

    def within(self, parity: Parity) -> "Disparities":
        return Disparities((parity,), tuple(test for test in self.tests if test.parity is parity))

    def status_of(self, group: Group, measure: str | None = None) -> Status | None:
        """The worst of the group's tests. None for one that is only compared with."""
        own = (test.status for test in self.tests if test.group is group and measure in (None, test.measure))
        is_yardstick = any(test.other is group for test in self.tests)
        return next(own, None if is_yardstick else Status.NOT_ASSESSED)


def fairness(assessment: Assessment) -> Check:
    """About the worst group. A gap outside its limit is never green, even where it may be chance."""
    config = assessment.config
    whole = assessment.focus
    parities = []
    for grouping in config.fairness:
        cutoff = whole.cutoff if grouping.cutoff is None else grouping.cutoff
        assert cutoff is not None
        parities.append(Parity(grouping, assessment.cohort, cutoff, config.policy))
    tests = [] if whole.is_waiting else [test for each in parities for test in _tests(each)]
    adjusted = holm([test.p for test in tests])
    tests = [_judged(test, p, config.significance) for test, p in zip(tests, adjusted, strict=True)]
    tests.sort(key=lambda test: (test.status.rank, test.measure, -test.departure))
    found = Disparities(tuple(parities), tuple(tests))
    nothing = Estimate.undefined(Undefined.AWAITING_OUTCOMES if whole.is_waiting else Undefined.NOTHING_ASSESSED)
    limits = config.policy.fairness.impact_ratio
    check = Check("fairness", Status.NOT_ASSESSED, str(nothing.reason), whole.dataset, whole.model, nothing, limits)
    check = replace(check, evidence=found)
    if not tests:
        return check
    worst = tests[0]
    check = replace(check, estimate=worst.estimate, limits=worst.limits, p=worst.p, slice=worst.name)
    if worst.status == Status.GREEN and found.untested:
        return replace(check, code="partly_assessed")
    codes = {Status.GREEN: "within_limits", Status.INCONCLUSIVE: "not_significant"}
    return replace(check, status=worst.status, code=codes.get(worst.status, worst.measure))


def _tests(parity: Parity) -> Iterator[GroupTest]:
    limits = parity.policy.fairness
    highest = parity.highest
    reference = parity.reference
    for group in parity.assessed:
        ratio = parity.impact_ratio(group)
        if highest and group is not highest and ratio.value is not None:
            # The highest was picked from the data, so the p-values of k - 1 tests allow for all k(k - 1)/2 pairs.
            p = min(equal_rates_p(group.selection, highest.selection) * len(parity.assessed) / 2, 1.0)
            yield GroupTest(parity, group, highest, "impact_ratio", ratio, limits.impact_ratio, p)
        if reference and group is not reference and all(map(parity.has_opportunity, (group, reference))):
            gap = parity.opportunity_gap(group)
            size = gap.rescaled(-1) if (gap.value or 0.0) < 0 else gap
            p = equal_rates_p(group.opportunity, reference.opportunity)
            yield GroupTest(parity, group, reference, "opportunity_gap", size, limits.opportunity_gap, p)


def _judged(test: GroupTest, p: float, significance: float) -> GroupTest:
    breach = test.limits.breached(test.estimate.value or 0.0)
    status = Status.GREEN if not breach else Status(breach) if p < significance else Status.INCONCLUSIVE
    return replace(test, p=p, status=status)
