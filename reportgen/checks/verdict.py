"""Run the checks and derive the overall status. They do not depend on which sections are shown."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.analysis.study import Study
from reportgen.checks import performance, stability
from reportgen.checks.bounds import bounds
from reportgen.checks.check import Check, Status
from reportgen.checks.grades import grade_backtest
from reportgen.checks.quality import data_quality
from reportgen.checks.segments import segments

CALIBRATION = ("calibration_level", "calibration_slope", "grade_backtest")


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
    found = tuple(_every_check(study))
    informative = tuple(check for check in found if check.id in CALIBRATION and study.config.use == "ranking")
    checks = tuple(check for check in found if check not in informative)
    return Verdict(overall(checks), checks, informative)


def _every_check(study: Study) -> Iterator[Check]:
    """Each check joins when the config gives it what it needs."""
    one, config = study.focus, study.config
    yield performance.ranking(one, config.policy)
    if study.reference:
        yield stability.gini_fall(study)
    if one.is_probability:
        yield performance.calibration_level(one, config.policy)
        yield performance.calibration_slope(one, config.policy)
        if config.has_grades:
            yield grade_backtest(study.cohort, config.policy)
    if config.segments:
        yield segments(study)
    if study.reference:
        yield stability.score_psi(study)
    yield data_quality(study)
    yield from bounds(study)


def overall(checks: tuple[Check, ...]) -> Status:
    """The worst amber, red or inconclusive. Green needs the ranking, and the level where it counts, assessed."""
    worst = min((check.status for check in checks), key=lambda status: status.rank)
    if worst.rank < Status.NOT_ASSESSED.rank:
        return worst
    needed = (check for check in checks if check.id in ("ranking", "calibration_level"))
    return Status.GREEN if all(check.status == Status.GREEN for check in needed) else Status.NOT_ASSESSED
