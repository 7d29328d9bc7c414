"""One figure period by period, and what can be said of its latest value. Templates know it as `Series`."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import median
from typing import Literal

from reportgen.analysis.study import Study
from reportgen.analysis.timeline import PeriodRecord
from reportgen.checks.check import Check
from reportgen.checks.verdict import Verdict
from reportgen.config.policy import CUTOFF_METRICS
from reportgen.metrics.estimate import Estimate
from reportgen.tasks.performance import Performance

FIGURE_OF_CHECK = {
    "ranking": "gini",
    "gini_fall": "gini",
    "leakage": "gini",
    "calibration_level": "oe_ratio",
    "calibration_slope": "calibration_slope",
    "score_psi": "psi",
    "data_quality": "volume",
}
VOLUME_FAULTS = ("gap", "volume_collapse", "repeated_file")
USUAL_VOLUME = 0.15  # a volume within this share of the earlier periods' median is called usual
USUAL_PERIODS = 12


def figure_of(check: Check) -> str | None:
    """The figure whose course shows a check's breach, if the periods' records hold one."""
    if check.is_causal or (check.id == "data_quality" and check.code not in VOLUME_FAULTS):
        return None
    recorded = check.evidence.period_metrics if isinstance(check.evidence, Performance) else ()
    return check.metric if check.metric in (*recorded, *CUTOFF_METRICS) else FIGURE_OF_CHECK.get(check.id)


@dataclass(frozen=True)
class Step:
    """A level line over a part of a chart."""

    style: str
    span: tuple[float, float]
    level: float


@dataclass(frozen=True, eq=False)
class Series:
    """`metric` is one of a period's record, or volume. The latest `periods` are shown, and any that still wait."""

    study: Study
    verdict: Verdict
    metric: str
    periods: int = 60
    ends_with_outcomes: bool = False
    """Whether to leave out the periods that still wait."""

    @cached_property
    def shown(self) -> dict[str, PeriodRecord | None]:
        is_cut = self.ends_with_outcomes and self.metric in (*self.study.focus.period_metrics, "precision", "recall")
        last = self.study.focus.period if is_cut else self.study.period
        return dict(list(self.verdict.calendar(last).items())[-self.periods :])

    def of(self, metric: str, part: str = "judged") -> list[Estimate | None]:
        """`part` is a field of `PeriodRecord`. None where the period or the figure is absent."""
        if metric == "volume":
            return [Estimate(record.scored) if record else None for record in self.shown.values()]
        found = (self._among((record and getattr(record, part)) or {}, metric) for record in self.shown.values())
        return [each if each and each.value is not None else None for each in found]

    def _among(self, figures: dict[str, Estimate], metric: str) -> Estimate | None:
        """None for a figure that was stored at another cut-off than today's."""
        if metric in CUTOFF_METRICS and figures.get("cutoff") != Estimate(self.study.focus.cutoff):
            return None
        return figures.get(metric)

    @cached_property
    def known(self) -> dict[str, Estimate]:
        return {period: each for period, each in zip(self.shown, self.of(self.metric), strict=True) if each}

    @property
    def period(self) -> str:
        """The latest with a value."""
        return list(self.known)[-1]

    @property
    def latest(self) -> Estimate:
        return self.known[self.period]

    @property
    def baseline(self) -> Estimate | None:
        """That of the version which the latest value belongs to."""
        return self._baseline_at(self.period if self.known else self.study.period)

    def _baseline_at(self, period: str | None) -> Estimate | None:
        study = self.study
        is_current = study.versions.start(period) == study.versions.start(study.period)
        reference = study.reference if is_current else study.reference_at(period) if period in study.by_period else None
        found = self._among(reference.metrics, self.metric) if reference else None
        return found if found and found.value is not None else None

    @cached_property
    def steps(self) -> list[Step]:
        """Where the chart spans several versions, each one's baseline and the limits that follow from it."""
        found = []
        runs = [list(run) for _, run in groupby(enumerate(self.shown), lambda item: self.study.versions.start(item[1]))]
        for run in runs if len(runs) > 1 else ():
            if baseline := self._baseline_at(run[-1][1]):
                levels = {"baseline": baseline.value or 0.0}
                levels |= self._gini_limits(baseline) if self.metric == "gini" else {}
                found += [Step(style, (run[0][0] - 0.5, run[-1][0] + 0.5), level) for style, level in levels.items()]
        return found

    @property
    def before(self) -> Estimate:
        """What the latest is compared with: the baseline's, or else the first period's."""
        return self.baseline or next(iter(self.known.values()))

    @property
    def course(self) -> Literal["none", "single", "up", "down", "level"]:
        """Up or down needs more than chance."""
        if not self.known:
            return "none"
        if self.metric != "volume" and self.study.versions.is_own_baseline(self.period):
            return "single"
        if len(self.known) == 1 and (self.baseline is None or self.metric == "volume"):
            return "single"
        if self.metric == "volume":
            return "level" if abs(self.against_usual) <= USUAL_VOLUME else "up" if self.against_usual > 0 else "down"
        if not self.latest.is_apart_from(self.before):
            return "level"
        return "up" if (self.latest.value or 0.0) > (self.before.value or 0.0) else "down"

    @property
    def usual(self) -> float:
        """The median of the periods just before the latest."""
        return median(each.value or 0.0 for each in list(self.known.values())[-USUAL_PERIODS - 1 : -1])

    @property
    def against_usual(self) -> float:
        return (self.latest.value or 0.0) / self.usual - 1 if self.usual else self.latest.value or 0.0

    @property
    def breach(self) -> Check | None:
        """The worst breach that this figure shows."""
        checks = (check.held or check for check in (*self.verdict.worst_first, *self.verdict.waived))
        return next((each for each in checks if each.status.is_breach and figure_of(each) == self.metric), None)

    @property
    def is_outweighed(self) -> bool:
        """Whether a check of this figure rests on more periods than the latest value does, and so may differ."""
        checks = (check for check in self.verdict.checks if figure_of(check) == self.metric and check.needs_outcomes)
        return any(len(check.periods) > len(self.study.cohort.periods) for check in checks)

    @property
    def limits(self) -> list[object]:
        """The policy's limits on the figure, its own floors and ceilings included."""
        policy = self.study.config.policy
        standard: dict[str, object] = {"oe_ratio": policy.calibration_level, "psi": policy.score_psi}
        standard |= {"calibration_slope": policy.calibration_slope, "gini": {} if self.steps else self.gini_limits}
        own = (limits for name, ends in policy.metrics.items() if name == self.metric for _, limits in ends if limits)
        return [standard.get(self.metric, {}), *own]

    @property
    def gini_limits(self) -> dict[str, float]:
        """The Gini at which the fall from the baseline's reaches each limit."""
        return self._gini_limits(self.study.reference.metrics["gini"] if self.study.reference else Estimate(None))

    def _gini_limits(self, gini: Estimate) -> dict[str, float]:
        limits = dict(self.study.config.policy.gini_fall) if gini.above(0) else {}
        return {level: (gini.value or 0.0) * (1 - fall) for level, fall in limits.items() if fall is not None}
