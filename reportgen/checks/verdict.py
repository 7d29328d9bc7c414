"""Run the checks and derive the overall status. They do not depend on which sections are shown."""

from dataclasses import dataclass

from reportgen.analysis.study import Study
from reportgen.checks import performance
from reportgen.checks.check import Check, Status
from reportgen.checks.quality import data_quality


@dataclass(frozen=True)
class Verdict:
    status: Status
    checks: tuple[Check, ...]
    """Those that set the status."""
    informative: tuple[Check, ...]
    """Calibration checks of a model that is used only to rank."""

    def find(self, name: str) -> Check | None:
        return next((check for check in self.checks + self.informative if check.id == name), None)

    @property
    def worst_first(self) -> tuple[Check, ...]:
        return tuple(sorted(self.checks, key=lambda check: check.status.rank))


def assess(study: Study) -> Verdict:
    one, policy = study.focus, study.config.policy
    calibration: tuple[Check, ...] = ()
    if one.is_probability:
        calibration = (performance.calibration_level(one, policy), performance.calibration_slope(one, policy))
    counts = study.config.use == "probability"
    checks = (performance.ranking(one, policy), *(calibration if counts else ()), data_quality(study))
    return Verdict(overall(checks), checks, () if counts else calibration)


def overall(checks: tuple[Check, ...]) -> Status:
    """The worst amber, red or inconclusive. Green needs the ranking, and the level where it counts, assessed."""
    worst = min((check.status for check in checks), key=lambda status: status.rank)
    if worst.rank < Status.NOT_ASSESSED.rank:
        return worst
    needed = (check for check in checks if check.id in ("ranking", "calibration_level"))
    return Status.GREEN if all(check.status == Status.GREEN for check in needed) else Status.NOT_ASSESSED
