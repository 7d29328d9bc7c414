"""Which breaches a waiver covers, and when one has become too bad for it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from reportgen.analysis.reported import Accepted
from reportgen.analysis.study import Study
from reportgen.checks.check import Check, Status
from reportgen.checks.fairness import Disparities
from reportgen.checks.quality import Quality
from reportgen.checks.segments import Segmentation, about_worst_level, is_level
from reportgen.checks.stability import about_worst_feature
from reportgen.config.policy import Ceiling, Floor, Range
from reportgen.config.waivers import Waiver
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.periods import Period

WORSE = 1.5  # times as far from the ideal as the accepted breach
LOWER = 0.25  # of the accepted value, where the limit is a floor
UNCONFIRMED = ("not_significant", "not_recent", "too_wide")
"""The codes of a value that is outside its limit, but not shown to be."""


@dataclass(frozen=True)
class Breach:
    """A check's breach, or that of one of its features, levels or data gates."""

    status: Status
    code: str
    estimate: Estimate
    limits: object


@dataclass(frozen=True)
class WaiverState:
    """What a waiver does in this report."""

    waiver: Waiver
    state: Literal["applies", "worse", "ended", "idle", "expired"]
    """A waiver past its end has ended if its breach lasts, and expired if not."""
    check: Check | None = None
    """Its check, about the waiver's own feature or level."""
    covers: tuple[str, ...] = ()
    accepted: Mapping[str, Accepted] = field(default_factory=dict)
    worse: tuple[Accepted | None, Breach] | None = None
    """What was accepted, if anything was, and the breach that goes beyond it."""

    @property
    def key(self) -> str:
        return key_of(self.waiver)


def key_of(waiver: Waiver) -> str:
    """What an archive knows a waiver by. One that is renewed accepts the breach anew."""
    return " ".join(filter(None, (waiver.check, waiver.feature, waiver.level, waiver.first, waiver.until)))


def breaches_of(check: Check | None) -> dict[str, Breach]:
    """By feature, level, group or data gate; under an empty name for a check that has no such parts."""
    if check is None or not check.status.is_breach:
        return {}
    found = check.evidence
    if check.id == "feature_psi" and isinstance(found, list):
        tests = (test for test in found if test.status.is_breach)
        return {
            each.drift.column: Breach(each.status, each.code, each.drift.psi.estimate, each.limits) for each in tests
        }
    if isinstance(found, Segmentation):
        trials = ((test, test.judgement.trial) for test in found.breaches if test.judgement)
        return {
            f"{test.column}={test.level}": Breach(test.status, test.faults[0], trial.estimate, trial.limits)
            for test, trial in trials
        }
    if isinstance(found, Disparities):
        return {
            f"{each.name} {each.measure}": Breach(each.status, each.measure, each.estimate, each.limits)
            for each in found.breaches
        }
    if isinstance(found, Quality):
        gates = {gate.code: gate.status for gate in found.gates} | (
            {"stale_outcomes": Status.AMBER} if found.stale else {}
        )
        parts = {code: Breach(status, code, Estimate(None), None) for code, status in gates.items()}
        if isinstance(check.limits, Ceiling) and (level := check.limits.breached(found.share)):
            parts["unusable_rows"] = Breach(Status(level), "unusable_rows", check.estimate, check.limits)
        return parts
    part = (check.slice or "") if check.id == "fairness" else ""
    return {part: Breach(check.status, check.code, check.estimate, check.limits)}


def apply_waivers(
    study: Study, checks: Sequence[Check], earlier: Mapping[str, Mapping[str, Check]]
) -> tuple[list[Check], tuple[WaiverState, ...]]:
    """The checks with their waived breaches marked, and each waiver's state. `earlier` is by period and check."""
    by_id = {check.id: check for check in checks}
    begun = (each for each in study.config.waivers if not _is_before(study, each))
    states = tuple(_state(study, each, by_id.get(each.check), earlier) for each in begun)
    marked = []
    for check in checks:
        own = [each for each in states if each.waiver.check == check.id]
        covered = {part for each in own for part in each.covers}
        left = breaches_of(check).keys() - covered
        if any(each.state == "applies" for each in own) and not left:
            marked.append(replace(check, waived=True))
        else:
            marked.append(_about(study, check, left) if covered else check)
    return marked, states


def _dated(study: Study) -> Period | None:
    """The period that the report speaks of. It is never taken from the clock."""
    as_of = study.config.as_of
    name = study.period or study.history.archived_as or (as_of and as_of.isoformat())
    name = name or max(study.timeline.periods, default=None)
    return Period.parse(name) if name else None


def _is_before(study: Study, waiver: Waiver) -> bool:
    now = _dated(study)
    return bool(now and waiver.first and now.end < Period.parse(waiver.first).start)


def _own(waiver: Waiver, check: Check | None) -> dict[str, Breach]:
    """The breaches that the waiver names."""
    found = breaches_of(check)
    if waiver.level:
        return {part: each for part, each in found.items() if is_level(waiver.level, *part.split("=", 1))}
    return {part: each for part, each in found.items() if waiver.feature in (None, part)}


def _state(
    study: Study, waiver: Waiver, check: Check | None, earlier: Mapping[str, Mapping[str, Check]]
) -> WaiverState:
    now = _dated(study)
    has_ended = bool(now and now.start > Period.parse(waiver.until).end)
    accepted = study.history.reported.accepted.get(key_of(waiver), {})
    breaches = _own(waiver, check)
    if check is None or not breaches:
        if has_ended:
            return WaiverState(waiver, "expired")
        is_unconfirmed = check and check.code in UNCONFIRMED and not (waiver.feature or waiver.level)
        return WaiverState(waiver, "applies" if is_unconfirmed else "idle", check, accepted=accepted)
    if has_ended:
        return WaiverState(waiver, "ended", _about(study, check, breaches), accepted=accepted)
    accepted = accepted or _accepted(study, waiver, check, earlier)
    beyond = [part for part, each in breaches.items() if _is_worse(each, accepted.get(part), waiver, check.id)]
    covers = tuple(part for part in breaches if part not in beyond)
    if not beyond:
        return WaiverState(waiver, "applies", _about(study, check, covers), covers, accepted)
    worse = (accepted.get(beyond[0]), breaches[beyond[0]])
    return WaiverState(waiver, "worse", _about(study, check, beyond), covers, accepted, worse)


def _accepted(
    study: Study, waiver: Waiver, check: Check, earlier: Mapping[str, Mapping[str, Check]]
) -> dict[str, Accepted]:
    """The first breach from the waiver's start: its `from`, else the last report, else the start of the breach."""
    periods = [name for name in earlier if study.versions.start(study.period) <= name < (check.period or "")]
    found = {name: _own(waiver, earlier[name].get(check.id)) for name in periods}
    if waiver.first:
        periods = [name for name in periods if Period.parse(name).end >= Period.parse(waiver.first).start]
    elif last := study.history.reported.last_judged.get(check.id):
        periods = [name for name in periods if name >= last]
    else:
        clear = max((name for name in periods if not found[name]), default="")
        periods = [name for name in periods if name > clear]
    period, breaches = next(
        ((name, found[name]) for name in periods if found[name]), (check.period, _own(waiver, check))
    )
    return {
        part: Accepted(each.status.value, each.code, each.estimate.value, period) for part, each in breaches.items()
    }


def _is_worse(now: Breach, then: Accepted | None, waiver: Waiver, name: str) -> bool:
    value = now.estimate.value
    is_floor = isinstance(now.limits, Floor)
    if waiver.up_to is not None and value is not None:
        if isinstance(now.limits, Range):
            return not min(waiver.up_to, 1) <= value <= max(waiver.up_to, 1)
        return value < waiver.up_to if is_floor else value > waiver.up_to
    if then is None or now.code != then.code or now.status.rank < Status(then.status).rank:
        return True
    if value is None or then.value is None:
        return False
    if now.estimate.low is not None and not (now.estimate.above(then.value) or now.estimate.below(then.value)):
        return False
    if is_floor:
        return value < then.value - LOWER * abs(then.value)
    if isinstance(now.limits, Range) or name in ("grade_backtest", "lgd_backtest"):
        before, after = (math.log(max(each, 1e-9)) for each in (then.value, value))
        return before * after < 0 or abs(after) > WORSE * abs(before)
    return value > then.value + (WORSE - 1) * abs(then.value)


def _about(study: Study, check: Check, parts: Collection[str]) -> Check:
    """The check as it is with the breaches of these features or levels alone."""
    found = check.evidence
    others = breaches_of(check).keys() - set(parts)
    if others and check.id == "feature_psi" and isinstance(found, list):
        return about_worst_feature(check, [replace(test, is_waived=test.drift.column in others) for test in found])
    if others and isinstance(found, Segmentation):
        tests = tuple(replace(test, is_waived=f"{test.column}={test.level}" in others) for test in found.tests)
        again = about_worst_level(study.now, replace(found, tests=tests))
        return replace(again, period=check.period, lasted=check.lasted, is_detail=check.is_detail)
    return check
