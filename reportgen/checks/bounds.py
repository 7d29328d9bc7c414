"""The floors and ceilings that a policy puts on any metric. They are the firm's own rules, and need no p-value."""

from collections.abc import Iterator

from reportgen.analysis.moment import Moment
from reportgen.checks.check import Check, Status
from reportgen.checks.performance import too_little
from reportgen.config.policy import Ceiling, Floor
from reportgen.metrics.estimate import Estimate, Undefined


def bounds(moment: Moment) -> Iterator[Check]:
    one, policy = moment.focus, moment.config.policy
    for metric, given in policy.metrics.items():
        if metric == "psi":
            estimate = moment.drift.estimate if moment.drift else Estimate.undefined(Undefined.NOTHING_TO_COMPARE)
            short = "too_few_rows" if moment.drift and moment.drift.least_rows < policy.min_rows else None
        else:
            estimate, short = getattr(one, metric), too_little(one, policy)
        both: tuple[Floor | Ceiling | None, ...] = (given.floor, given.ceiling)
        for limits in filter(None, both):
            if short or estimate.value is None:
                status, code = Status.NOT_ASSESSED, short or str(estimate.reason)
            else:
                breach = limits.breached(estimate.value)
                status, code = (Status(breach), "outside_limits") if breach else (Status.GREEN, "within_limits")
            name = f"{metric}_{limits.shape}"
            yield Check(name, status, code, one.dataset, one.model, estimate, limits, evidence=one, metric=metric)
