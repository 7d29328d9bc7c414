"""The check of the data themselves."""

from dataclasses import dataclass

from reportgen.analysis.study import Study
from reportgen.checks.check import Check, Status
from reportgen.metrics.estimate import Estimate, Undefined

# Other exclusions are ones that the user asked for.
UNUSABLE = (
    "missing_score",
    "unmatched_score",
    "conflicting_score",
    "missing_outcome",
    "unmatched_outcome",
    "conflicting_outcome",
)


@dataclass(frozen=True)
class Quality:
    rows_in_scope: int
    unusable: dict[str, int]
    duplicates: int

    @property
    def unusable_rows(self) -> int:
        return sum(self.unusable.values())


def data_quality(study: Study) -> Check:
    one, limits = study.focus, study.config.policy.data_quality
    excluded = study.datasets[one.dataset].models[one.model].excluded
    unusable = {reason: rows for reason, rows in excluded.items() if reason in UNUSABLE}
    quality = Quality(one.rows + sum(unusable.values()), unusable, sum(study.datasets[one.dataset].duplicates.values()))
    if not quality.rows_in_scope:
        status, code, share = Status.NOT_ASSESSED, "no_rows", Estimate.undefined(Undefined.NO_ROWS)
    else:
        share = Estimate(value := quality.unusable_rows / quality.rows_in_scope)
        breach = limits.breached(value)
        status, code = (Status(breach), "unusable_rows") if breach else (Status.GREEN, "within_limits")
        if quality.duplicates and not breach:
            status, code = Status.AMBER, "duplicate_ids"
    return Check("data_quality", status, code, one.dataset, one.model, share, limits, evidence=quality)
