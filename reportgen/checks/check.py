"""A check, its status, and how long a breach has lasted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.timeline import PeriodRecord
from reportgen.config.policy import Limits, Policy, SegmentLimits
from reportgen.metrics.estimate import Estimate

OWN_OUTCOMES = "own_outcomes"
"""The code of a comparison with the baseline that has only the baseline's rows to go by."""


class Status(StrEnum):
    """The outcome of a check, or of a whole report, worst first."""

    RED = "red"
    AMBER = "amber"
    INCONCLUSIVE = "inconclusive"
    NOT_ASSESSED = "not_assessed"
    GREEN = "green"

    @property
    def rank(self) -> int:
        return list(Status).index(self)

    @property
    def is_breach(self) -> bool:
        return self in (Status.RED, Status.AMBER)

    def reaches(self, level: str) -> bool:
        """Whether this is as bad as `level`, which is amber or red."""
        return self.rank <= Status(level).rank


@dataclass(frozen=True)
class Check:
    """One result held against its limits. `code` says why it has its status, and checks/<id>.html words that."""

    id: str
    status: Status
    code: str
    dataset: str
    model: str
    estimate: Estimate
    limits: Limits | SegmentLimits
    p: float | None = None
    period: str | None = None
    slice: str | None = None
    evidence: object = None
    """What the sentence quotes, such as the `Performance` that was checked."""
    metric: str | None = None
    """For a policy's own floor or ceiling, the metric that it is on."""
    lasted: tuple[str, ...] = ()
    """The periods that a breach has lasted."""
    held: "Check | None" = None
    """The breach behind a status that the policy's `persistence` holds back."""
    cohort: Cohort | None = None
    """The rows that decided it: in monitoring, a window of one or more periods."""
    wording: str | None = None
    """Its template under checks/, where that is not the one of its id."""
    needs_outcomes: bool = True
    is_calibration: bool = False
    """Whether it only informs where the model is used to rank."""
    is_detail: bool = False
    """Whether it comes after a check of the whole that has the same status."""
    waived: bool = False
    """Whether a waiver covers its breach, which then sets no status."""
    is_causal: bool = False
    """Whether it compares the treated rows with a control group."""
    detectable: float | None = None
    """Where the data are too few for a green, the rise in the actual that the test would find four times in five."""

    @property
    def side(self) -> Literal["above", "below", "either"]:
        """Where the estimate's interval lies against 0."""
        return "above" if self.estimate.above(0) else "below" if self.estimate.below(0) else "either"

    @property
    def periods(self) -> tuple[str, ...]:
        return self.cohort.periods if self.cohort else ()

    @property
    def is_finding(self) -> bool:
        """Whether it has something of its own to report, which a part that follows the whole's breach has not."""
        is_idle = self.id == "leakage" and self.status == Status.NOT_ASSESSED
        is_weak = self.code in ("barely_better_than_chance", "weaker")
        return (self.status != Status.GREEN or is_weak) and self.code != "follows_whole" and not is_idle

    @property
    def template(self) -> str:
        return self.wording or self.id


def lasted(check: Check, records: Mapping[str, PeriodRecord]) -> tuple[str, ...]:
    """The unbroken run of periods in breach that ends with the check's own.

    A period that is missing or was not assessed neither counts nor breaks the run.
    """
    if check.period is None or not check.status.is_breach:
        return ()
    run = [check.period]
    for period in reversed([period for period in records if period < check.period]):
        status = Status(records[period].statuses.get(check.id, Status.NOT_ASSESSED))
        if status.is_breach:
            run.append(period)
        elif status != Status.NOT_ASSESSED:
            break
    return tuple(reversed(run))


def held_back(check: Check, policy: Policy) -> Check:
    """The check under the policy's `persistence`.

    A breach that is too young counts as inconclusive. Broken data and an inverted score never wait.
    """
    if check.waived:
        return check
    if 0 < len(check.lasted) < policy.persistence and check.id != "data_quality" and check.code != "inverted":
        return replace(check, status=Status.INCONCLUSIVE, code="not_yet_persistent", held=check)
    return check
