"""How long a breach has lasted, and a policy's wish to hear only of those that last."""

from collections.abc import Mapping
from dataclasses import replace

from reportgen.analysis.records import Record
from reportgen.checks.check import Check, Status
from reportgen.config.policy import Policy


def lasted(check: Check, records: Mapping[str, Record]) -> tuple[str, ...]:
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
    """A breach that is too young counts as inconclusive. Broken data and an inverted score never wait."""
    if 0 < len(check.lasted) < policy.persistence and check.id != "data_quality" and check.code != "inverted":
        return replace(check, status=Status.INCONCLUSIVE, code="not_yet_persistent", held=check)
    return check
