"""Where a breach is concentrated, and what would help."""

from reportgen.checks.diagnosis import Cause, Diagnosis, Remedy
from reportgen.sections.base import NoOptions, Section
from reportgen.sources.counting.binning import Condition
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Target


class DiagnosisSection(Section[NoOptions]):
    name = "diagnosis"
    kinds = ("binary", "amount", "lgd", "class")

    @property
    def belongs(self) -> bool:
        return self.verdict.diagnosis.check is not None


def diagnosis_entry(diagnosis: Diagnosis) -> dict[str, object]:
    """The diagnosis as results.json holds it, whichever sections are shown."""
    plain = ("finding", "why", "rest_status", "accounts_for", "features", "remains", "columns", "candidates")
    target = diagnosis.target
    given = {"target": target.name if target.name != Target.name else None, "class": target.label}
    given |= {"mix_column": diagnosis.mix_column}
    entry = {key: getattr(diagnosis, key) for key in plain} | {key: each for key, each in given.items() if each}
    return entry | {
        "periods": diagnosis.cohort.periods if diagnosis.cohort else (),
        "causes": [_cause(cause) for cause in diagnosis.causes],
        "rest": diagnosis.rest and _figures(diagnosis.rest, target),
        "onset": diagnosis.onset,
        "expected_gini": diagnosis.expected_gini,
        "remedies": [_remedy(each) for each in diagnosis.remedies],
    }


def _remedy(remedy: Remedy) -> dict[str, object]:
    return {key: value for key, value in vars(remedy).items() if key not in ("leaves", "settles")}


def _cause(cause: Cause) -> dict[str, object]:
    plain = {key: getattr(cause, key) for key in ("check", "fault", "share", "explains", "onset", "growth")}
    before = {"error_rate_before": cause.errors_before} if cause.target.needs_baseline else {}
    return {"where": list(map(_condition, cause.where))} | plain | _figures(cause.own, cause.target) | before


def _figures(own: Performance, target: Target) -> dict[str, object]:
    figures = {"rows": own.rows, "events": own.events, "oe_ratio": target.view(own).oe_ratio, "gini": own.gini}
    further = ("calibration_slope",) * ("slope" in target.faults) + ("error_rate",) * target.needs_baseline
    return figures | own.metrics(further)


def _condition(condition: Condition) -> dict[str, object]:
    given = {
        "column": condition.column,
        "level": condition.level,
        "above": condition.above,
        "up_to": condition.up_to,
        "missing": condition.missing or None,
        "from": condition.start,
    }
    return {key: value for key, value in given.items() if value is not None}
