"""The register of findings: the automatic ones, those in `review`, and those carried from the previous report."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import Any, Literal

from reportgen.checks.check import Check, Status
from reportgen.checks.verdict import Verdict
from reportgen.config.previous import EarlierFinding, Previous, Standing, previous_report
from reportgen.config.review import TEXTS, Finding, Severities
from reportgen.errors import ConfigError, Problem, did_you_mean, quoted
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import EVERY_KIND, Entry, NoOptions, OwnText, Section

Fate = Literal["recurs", "cleared", "unconfirmed", "listed", "closed_earlier"]
KEPT_ON_REOPENING = {"id", "title", "check", "detail", "owner"}


@dataclass(frozen=True)
class RegisterEntry:
    """One finding as it stands now."""

    number: int
    severity: str
    given: Finding
    """What the review says of it, completed from the previous report."""
    check: Check | None
    written: Finding | None = None
    """Its entry in this report's `review`."""
    earlier: tuple[EarlierFinding, ...] = ()
    """The previous report's finding; two, where an entry has the id of one and the check of another."""
    overridden_to: str | None = None
    """The validator's status of its check."""

    @property
    def key(self) -> str:
        """What the next report follows it up by."""
        return self.given.key

    @property
    def history(self) -> tuple[Standing, ...]:
        return self.earlier[0].history if self.earlier else ()

    @property
    def before(self) -> Standing | None:
        return self.history[-1] if self.history else None

    @property
    def is_condition(self) -> bool:
        return any(each.is_condition for each in self.earlier)

    @property
    def is_unresolved(self) -> bool:
        return self.given.status in ("open", "in_progress")

    @property
    def is_reopened(self) -> bool:
        return self.is_unresolved and self.before is not None and self.before.status in ("closed", "accepted")

    @property
    def may_close(self) -> bool:
        """Whether it is an earlier finding whose check is green now. Only a person closes it."""
        is_green = self.check is not None and self.check.status == Status.GREEN and not self.overridden_to
        return bool(self.earlier) and is_green and self.given.status != "closed"

    @property
    def first_due(self) -> date | None:
        """The first date that it was given since it was last closed."""
        start = max((index for index, each in enumerate(self.history, 1) if each.status == "closed"), default=0)
        return next((each.due for each in self.history[start:] if each.due), None)

    @property
    def has_slipped(self) -> bool:
        return bool(self.first_due and self.given.due and self.given.due > self.first_due)

    @property
    def written_in(self) -> dict[str, str]:
        """For each text that is carried, the id of the report for which it was written."""
        carried = (key for key in TEXTS if getattr(self.given, key) and not getattr(self.written, key, None))
        return {key: self.earlier[0].written_in[key] for key in carried if self.earlier}

    @property
    def has_earlier_response(self) -> bool:
        return "response" in self.written_in

    @property
    def where(self) -> str:
        """Its place in the config, for a message."""
        return f"review.findings, {self.key}"

    def as_stored(self) -> dict[str, Any]:
        """Its row in results.json, from which the next report carries it on."""
        row = self.given.model_dump(mode="json", exclude=set() if self.given.recommendation else {"recommendation"})
        row |= {"number": self.number, "key": self.key, "severity": self.severity}
        row |= {key: OwnText(row[key], self.where) for key in TEXTS if getattr(self.written, key, None)}
        if self.history:
            row["history"] = [
                {key: value.isoformat() if isinstance(value, date) else value for key, value in vars(each).items()}
                for each in self.history
            ]
            row["written_in"] = self.written_in
            row["is_condition"] = self.is_condition
        return row


@dataclass(frozen=True)
class Register:
    """What the register is made from."""

    written: Sequence[Finding]
    verdict: Verdict
    previous: Previous | None
    scale: Severities
    overridden: Mapping[str | None, str]
    """The validator's statuses, by check."""

    @property
    def _earlier(self) -> Sequence[EarlierFinding]:
        return self.previous.findings if self.previous else ()

    def entries(self, refuse_unknown_checks: bool) -> list[RegisterEntry]:
        """Numbered, most severe first and the closed last."""
        if problems := list(self._problems(refuse_unknown_checks)):
            raise ConfigError(*problems)
        written = [self._entry(each, is_written=True) for each in self.written]
        named = {item.given.check for item in written}
        breaches = (check for check in self.verdict.worst_first if check.status.is_breach and check.id not in named)
        items = [self._entry(Finding(check=check.id)) for check in breaches] + written
        taken = [each for item in items for each in item.earlier]
        left = (each for each in self._earlier if each not in taken and each.status != "closed")
        items += [self._entry(each.given, earlier=(each,)) for each in left]
        items.sort(key=lambda item: (item.given.status == "closed", self.scale.rank(item.severity)))
        return [replace(item, number=number) for number, item in enumerate(items, 1)]

    def _matches(self, finding: Finding) -> tuple[EarlierFinding, ...]:
        """By id and by check; failing both, by title, unless each has an id of its own."""
        found = [each for each in self._earlier if finding.id and each.given.id == finding.id]
        found += [each for each in self._earlier if finding.check and each.check == finding.check and each not in found]
        alike = (each for each in self._earlier if finding.title and each.title == finding.title)
        return tuple(found or (each for each in alike if not (finding.id and each.given.id)))

    def _entry(
        self, finding: Finding, is_written: bool = False, earlier: tuple[EarlierFinding, ...] = ()
    ) -> RegisterEntry:
        earlier = earlier or self._matches(finding)
        given = self._completed(finding, earlier[0], is_written) if earlier else finding
        check = self.verdict.find(given.check or "")
        severity = given.severity or self.scale.default(check is not None and check.status == Status.RED)
        written = finding if is_written else None
        overridden_to = self.overridden.get(check.id) if check else None
        return RegisterEntry(0, self.scale.spelt(severity), given, check, written, earlier, overridden_to)

    def _completed(self, finding: Finding, earlier: EarlierFinding, is_written: bool) -> Finding:
        """The finding with what it leaves out taken from the earlier one.

        A breach reopens what was closed. A check that has turned red reopens what was accepted, and raises a severity
        that nobody has restated.
        """
        is_reopened = earlier.status == "closed" and finding.status != "closed"
        kept = earlier.given.model_dump(include=KEPT_ON_REOPENING if is_reopened else None)
        stated = finding.model_dump(exclude_none=True) if is_written else {}
        given = Finding.model_validate(kept | stated)
        check = self.verdict.find(given.check or "")
        was = self.previous.statuses.get(given.check or "") if self.previous else None
        if not (check and check.status == Status.RED and was != Status.RED and given.status != "closed"):
            return given
        severity = finding.severity if is_written else None
        severity = severity or min(self.scale.default(True), earlier.severity, key=self.scale.rank)
        status = "open" if given.status == "accepted" and not is_written else given.status
        return given.model_copy(update={"severity": severity, "status": status})

    def _problems(self, refuse_unknown_checks: bool) -> Iterator[Problem]:
        checks = [check.id for check in self.verdict.checks + self.verdict.informative]
        ids = [each.given.id for each in self._earlier if each.given.id]
        taken: list[EarlierFinding] = []
        for number, finding in enumerate(self.written, 1):
            where = f"review.findings[{number}]"
            earlier = self._matches(finding)
            is_known = finding.check in (None, *checks, *(each.check for each in earlier))
            if finding.check and not is_known and refuse_unknown_checks:
                what = f"got {quoted(finding.check)}, which is not a check of this report."
                mend = did_you_mean(finding.check, checks) or f"Its checks are: {', '.join(checks)}."
                yield Problem(f"{where}.check", what, mend)
            if not (earlier or finding.title or finding.check):
                what = f"got {quoted(finding.id)}, which is not a finding of the previous report."
                mend = did_you_mean(finding.key, ids) or "Give a new finding a title, and remove one that was closed."
                yield Problem(f"{where}.id", what, mend)
            if any(each in taken for each in earlier):
                yield Problem(where, "follows up the same finding as an entry above it.", "Join the two.")
            taken += earlier


@dataclass(frozen=True)
class FollowUp:
    earlier: EarlierFinding
    fate: Fate
    item: RegisterEntry | None


class Findings(Section[NoOptions]):
    """The automatic findings, those in `review`, and what became of the previous report's."""

    name = "findings"
    kinds = EVERY_KIND

    @property
    def belongs(self) -> bool:
        """In monitoring, where the status page lists the breaches, only with findings that are written or carried."""
        review = self.study.config.review
        return not self.study.period or bool(review.findings or review.previous)

    @cached_property
    def items(self) -> list[RegisterEntry]:
        """The register, most severe first."""
        config = self.study.config
        overridden: dict[str | None, str] = {each.check: each.to for each in config.review.status_overrides}
        register = Register(config.review.findings, self.verdict, self.previous, config.severities, overridden)
        # Monitoring may lack a validation's checks.
        return register.entries(refuse_unknown_checks=not self.study.period or bool(config.sections))

    @property
    def unresolved(self) -> list[RegisterEntry]:
        return [item for item in self.items if item.is_unresolved]

    @property
    def reviewed(self) -> list[RegisterEntry]:
        """The unresolved findings that people wrote, or that an earlier report left."""
        return [item for item in self.unresolved if item.written or item.earlier]

    @property
    def by_severity(self) -> dict[str, int]:
        """How many are unresolved, most severe first."""
        return dict(Counter(item.severity for item in self.unresolved))

    @property
    def diagnosed(self) -> list[RegisterEntry]:
        """The findings whose checks pass without the rows that the diagnosis names."""
        return [item for item in self.items if item.check and item.check.id in self.verdict.diagnosis.accounts_for]

    @property
    def closed_in_breach(self) -> list[RegisterEntry]:
        closed = (item for item in self.items if item.given.status == "closed")
        return [item for item in closed if item.check and item.check.status.is_breach]

    @cached_property
    def previous(self) -> Previous | None:
        folder = self.study.config.review.previous
        return previous_report(folder, self.study.config.severities) if folder else None

    @property
    def follow_ups(self) -> list[FollowUp]:
        earlier = self.previous.findings if self.previous else ()
        return [FollowUp(each, self._fate(each), self._find(each)) for each in earlier]

    def _find(self, earlier: EarlierFinding) -> RegisterEntry | None:
        return next((item for item in self.items if earlier in item.earlier), None)

    def _fate(self, earlier: EarlierFinding) -> Fate:
        if earlier.check:
            status = next((each.status for each in self.verdict.checks if each.id == earlier.check), None)
            if status and status.is_breach:
                return "recurs"
            return "cleared" if status == Status.GREEN else "unconfirmed"
        return "listed" if self._find(earlier) else "closed_earlier"

    @property
    def compared_checks(self) -> list[str]:
        """The checks of this report, and then those that only the previous one made."""
        earlier = self.previous.statuses if self.previous else ()
        return list(dict.fromkeys([*(check.id for check in self.verdict.checks), *earlier]))

    @property
    def compared_figures(self) -> dict[str, tuple[Estimate, Estimate]]:
        """The main figures that both reports have, then and now."""
        study = self.study
        if self.previous is None or study.period or study.config.is_uplift:
            return {}
        then = self.previous.figures
        now = {"rows": Estimate(study.focus.rows)} | study.focus.metrics(study.focus.compared_metrics)
        now |= {"psi": study.drift.estimate} if study.drift else {}
        pairs = {name: (then[name], each) for name, each in now.items() if name in then}
        return {name: pair for name, pair in pairs.items() if all(each.value is not None for each in pair)}

    def overdue(self, today: date) -> list[RegisterEntry]:
        """By the report's date, if it states one."""
        day = self.study.config.about.report_date or today
        return [item for item in self.unresolved if item.given.due and item.given.due < day]

    def results(self) -> Iterator[Entry]:
        yield ("findings",), [item.as_stored() for item in self.items]
        if self.previous:
            fates = [{"key": each.earlier.key, "fate": each.fate} for each in self.follow_ups]
            yield ("previous",), {"report_id": self.previous.report_id, "findings": fates}
