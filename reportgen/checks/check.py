"""What a check is, and the rule that all checks share."""

from dataclasses import dataclass
from enum import StrEnum

from reportgen.config.policy import Limits, SegmentLimits
from reportgen.metrics.estimate import Estimate


class Status(StrEnum):
    """Worst first."""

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
    """`code` says why the status is what it is. The template checks/<id>.html turns it into a sentence."""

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

    @property
    def needs_outcomes(self) -> bool:
        return self.id not in ("score_psi", "feature_psi", "data_quality") and self.metric != "psi"

    @property
    def template(self) -> str:
        return "bound" if self.metric else self.id


def judge(value: float, p: float | None, limits: Limits, significance: float) -> tuple[Status, str]:
    """Amber or red needs a deviation that is both material and significant."""
    breach = limits.breached(value)
    if breach is None:
        return Status.GREEN, "within_limits"
    if p is None or p >= significance:
        return Status.INCONCLUSIVE, "not_significant"
    return Status(breach), "outside_limits"
