"""The report that `review.previous` names: its findings with their history, its conditions, statuses and figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from reportgen.config.review import TEXTS, Finding, Severities
from reportgen.config.stored import read_results
from reportgen.metrics.estimate import Estimate

LONGEST_TITLE = 200


@dataclass(frozen=True)
class Standing:
    """A finding as one earlier report gave it."""

    report_id: str
    severity: str
    status: str
    owner: str | None
    due: date | None
    report_date: date | None = None


@dataclass(frozen=True)
class EarlierFinding:
    """A finding of the previous report, or one of its conditions."""

    key: str
    title: str | None
    check: str | None
    severity: str
    status: str
    given: Finding
    history: tuple[Standing, ...]
    """In each report that has had it, the previous one last."""
    is_condition: bool = False
    written_in: Mapping[str, str] = field(default_factory=dict)
    """For each of its texts, the id of the report whose tables and figures that text refers to."""


@dataclass(frozen=True)
class Previous:
    """The report that `review.previous` names."""

    report_id: str
    findings: tuple[EarlierFinding, ...]
    results: Mapping[str, Any] = field(default_factory=dict, repr=False)

    @property
    def statuses(self) -> dict[str, str]:
        return {each["id"]: each["status"] for each in self.results["checks"]}

    @property
    def overridden(self) -> dict[str | None, str]:
        """The validator's statuses, by check. The overall one is under None."""
        return {each["check"]: each["to"] for each in self.results.get("status_overrides", ())}

    @property
    def waived(self) -> list[str]:
        return [each["id"] for each in self.results["checks"] if each.get("waived")]

    @property
    def opinion(self) -> str | None:
        return self.results.get("review", {}).get("opinion") or None

    @property
    def figures(self) -> dict[str, Estimate]:
        """The champion's on the assessed dataset. A monitoring report, which is about one period, gives none."""
        results = self.results
        if results["period"]:
            return {}
        model = results["datasets"][results["assessed"]]["models"][results["champion"]]
        found = {name: Estimate(*map(each.get, ("value", "low", "high"))) for name, each in model["metrics"].items()}
        return found | {"rows": Estimate(model["rows"])}


def previous_report(folder: Path, scale: Severities) -> Previous:
    """A built folder's results. A report without a register still had its breached checks."""
    found = read_results(folder, "review.previous")
    results = found.content
    breached = (each for each in results["checks"] if each["status"] in ("amber", "red"))
    automatic = [{"check": each["id"], "severity": scale.default(each["status"] == "red")} for each in breached]
    rows = results.get("findings", automatic)
    rows = [*rows, *_conditions(results, found.report_id, scale)]
    findings = (_earlier(row, found.report_id, _day(results.get("report_date"))) for row in rows)
    return Previous(found.report_id, tuple(findings), results)


def _conditions(results: Mapping[str, Any], report_id: str, scale: Severities) -> Iterator[dict[str, Any]]:
    """Each condition as a finding, unless it only repeats one that the register already holds open."""
    rows = (row for row in results.get("findings", ()) if row.get("is_condition") and row["status"] != "closed")
    held = {row["detail"] or row["title"] for row in rows}
    for number, text in enumerate(results.get("review", {}).get("conditions", ()), 1):
        if text not in held:
            is_long = len(text) > LONGEST_TITLE
            yield {
                "id": f"C{number}-{report_id[:4]}",  # so that an entry left in a config closes no later condition
                "title": text[: LONGEST_TITLE // 2] + "…" if is_long else text,
                "detail": text if is_long else None,
                "severity": scale.default(False),
                "is_condition": True,
            }


def _day(text: str | None) -> date | None:
    return date.fromisoformat(text) if text else None


def _earlier(row: Mapping[str, Any], report_id: str, report_date: date | None) -> EarlierFinding:
    given = Finding.model_validate({name: row[name] for name in Finding.model_fields if name in row})
    history = [
        Standing(**each | {key: _day(each.get(key)) for key in ("due", "report_date")})
        for each in row.get("history", ())
    ]
    history.append(Standing(report_id, row["severity"], given.status, given.owner, given.due, report_date))
    return EarlierFinding(
        key=given.key,
        title=given.title,
        check=given.check,
        severity=row["severity"],
        status=given.status,
        given=given,
        history=tuple(history),
        is_condition=row.get("is_condition", False),
        written_in=dict.fromkeys(TEXTS, report_id) | row.get("written_in", {}),
    )
