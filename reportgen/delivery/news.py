"""Whether a report tells a recipient anything new. Reports are given as the contents of their results.json."""

from collections.abc import Mapping
from typing import Any

from reportgen.checks.registry import CHECKS
from reportgen.config.email import Email

BREACHES = ("amber", "red")
COUNTS_AS = {name: "calibration_level" for name, check in CHECKS.items() if check.is_calibration}
COUNTS_AS |= {"gini_fall": "ranking", "segments": "calibration_level", "feature_psi": "score_psi"}
"""Checks that count as another. One lasting fault takes them in and out of breach by chance, which is no news."""


def corrects_a_status(results: Mapping[str, Any], email: Email) -> bool:
    """Whether changed data have altered an earlier period's status, or made an alert of this one's."""
    if (results.get("history") or {}).get("corrections"):
        return True
    is_restated = any(each["figure"] == "status" for each in results.get("restated", ()))
    is_alert = results["status"] in BREACHES and (email.when == "changed" or email.is_due_at(results["status"]))
    return is_restated and is_alert and results["archive"]["reasons"] == ["figures"]


def is_news(results: Mapping[str, Any], last: Mapping[str, Any] | None, email: Email) -> bool:
    """Whether the report is due to somebody whose last was `last`: as a change, or as the end of an alert."""
    if email.when != "changed":
        return last is not None and last["status"] in BREACHES
    return last is None or bool(results.get("all_clear")) or _standing(results) != _standing(last)


def _standing(results: Mapping[str, Any]) -> tuple[str, set[str]]:
    """The status, and the kinds of breach that count towards it."""
    counted = (each for each in results["checks"] if each["status"] in BREACHES and not each.get("waived"))
    return results["status"], {COUNTS_AS.get(each["id"], each["id"]) for each in counted}
