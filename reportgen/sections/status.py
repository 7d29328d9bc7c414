"""Monitoring's status page: what has changed, each check period by period, and what fits beside them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from reportgen.analysis.timeline import PeriodRecord
from reportgen.checks.check import Check, Status
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import EVERY_KIND, NoOptions, Section

GRID_PERIODS = 18
PAGE_HEIGHTS = {"A4": 263.0, "Letter": 245.0}  # millimetres between the first page's margins
HEAD = 42.0  # the masthead, the title and the verdict's frame
KEY_FIGURES = 26.0
CHART_HEIGHTS = (34.0, 72.0)
CAPTION = 13.0


@dataclass(frozen=True)
class StatusChange:
    """A check that entered, left or moved within a breach since it was last assessed."""

    check: Check
    before: Status
    now: Status
    since: str


@dataclass(frozen=True)
class Room:
    """What fits on the status page."""

    findings: int
    chart: float
    """Its height in millimetres, or 0."""
    has_figures: bool


class StatusPage(Section[NoOptions]):
    name = "status"
    kinds = EVERY_KIND
    is_numbered = False

    @property
    def grid(self) -> dict[str, PeriodRecord | None]:
        return dict(list(self.verdict.calendar(self.study.period).items())[-GRID_PERIODS:])

    @cached_property
    def changes(self) -> list[StatusChange]:
        return self._changes(self.verdict.worst_first)

    def _changes(self, checks: Sequence[Check]) -> list[StatusChange]:
        found = []
        start = self.study.versions.start(self.study.period)
        for check in checks:
            now = (check.held or check).status
            statuses = {period: record.statuses.get(check.id) for period, record in self.verdict.records.items()}
            assessed = (period for period, status in statuses.items() if status not in (None, "not_assessed"))
            earlier = [period for period in assessed if start <= period < (check.period or "")]
            if earlier and now != Status.NOT_ASSESSED:
                since = earlier[-1]
                before = Status(str(statuses[since]))
                if before != now and (before.is_breach or now.is_breach):
                    found.append(StatusChange(check, before, now, since))
        return sorted(found, key=lambda change: (change.check.code == "follows_whole", change.now.rank))

    @property
    def unchanged(self) -> list[Check]:
        """The other checks that deserve a line: those in breach, then the inconclusive."""
        changed = [change.check for change in self.changes]
        rest = [check for check in self.verdict.worst_first if check not in changed]
        breaches = [check for check in rest if (check.held or check).status.is_breach]
        return breaches + [
            check for check in rest if check.status == Status.INCONCLUSIVE and check.is_finding and not check.held
        ]

    @property
    def quiet_since(self) -> str | None:
        """The period before this one, if no check has changed since."""
        is_new_version = self.study.versions.start(self.study.period) == self.study.period
        has_changed = is_new_version or self._changes(self.verdict.checks) or self.verdict.all_clear
        return None if has_changed else self.before(self.study.period, False)

    def is_waived(self, check: Check, period: str) -> bool:
        return check.waived if period == check.period else check.id in self.verdict.reported.waived.get(period, ())

    @property
    def has_waived_cells(self) -> bool:
        return any(self.is_waived(check, period) for period in self.grid for check in self.verdict.checks)

    @cached_property
    def version_starts(self) -> list[str]:
        """The periods of the grid in which a later version or its baseline begins."""
        return [term.first for term in self.study.versions.terms[1:] if term.first in self.grid]

    @cached_property
    def always_green(self) -> list[Check]:
        """Beside a breach, the checks that share one line, being green in every period that has assessed them."""
        if self.verdict.leading is None:
            return []
        return [
            check
            for check in self.verdict.checks
            if check.status == Status.GREEN
            if {self.state(check, record) for record in self.grid.values()} <= {"green", "waiting", "missing"}
        ]

    def share_page(self, text: float, lines: Sequence[float]) -> Room:
        """Give out what the text leaves: to one finding, the chart, the key figures, and then more findings.

        `text` and each of `lines` is a height in millimetres.
        """
        spare = PAGE_HEIGHTS[self.study.config.brand.page] - HEAD - text - sum(lines[:1])
        least, most = CHART_HEIGHTS
        has_chart = spare >= least + CAPTION
        spare -= least + CAPTION if has_chart else 0
        has_figures = spare >= KEY_FIGURES
        spare -= KEY_FIGURES if has_figures else 0
        more = sum(total <= spare for total in accumulate(lines[1:]))
        chart = min(least + spare - sum(lines[1 : more + 1]), most) if has_chart else 0.0
        return Room(more + 1, chart, has_figures)

    def compare(self, metric: str, needs_outcomes: bool) -> list[Estimate | None]:
        """A metric in its latest period, in the one before, and in the baseline."""
        period = self.study.focus.period if needs_outcomes else self.study.period
        records = [self.verdict.records.get(each or "") for each in (period, self.before(period, needs_outcomes))]
        baseline = self.study.reference.metrics[metric] if self.study.reference else None
        return [*(record.judged[metric] if record else None for record in records), baseline]

    @property
    def outcome_metrics(self) -> list[str]:
        """The key figures that need outcomes."""
        if self.study.focus.is_waiting or self.study.config.is_uplift:
            return []
        focus = self.study.focus
        return [focus.mean_name, "gini", "oe_ratio"] if focus.is_forecast else [focus.mean_name, "gini"]

    @staticmethod
    def state(check: Check, record: PeriodRecord | None) -> str:
        """A cell of the grid: missing, waiting, or the check's status in that period."""
        if record is None:
            return "missing"
        if check.needs_outcomes and not record.mature:
            return "waiting"
        return record.statuses.get(check.id, "not_assessed")

    def before(self, period: str | None, mature: bool) -> str | None:
        """The period with data that precedes this one."""
        periods = (each for each, record in self.verdict.records.items() if record.mature or not mature)
        return max((each for each in periods if each < (period or "")), default=None)
