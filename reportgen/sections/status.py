"""Monitoring period by period: the status page, and the trends of volume, scores and performance. Gaps stay gaps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby

from pydantic import Field

from reportgen.analysis.timeline import PeriodRecord
from reportgen.checks.check import Check, Status
from reportgen.checks.series import Series
from reportgen.config.fields import Settings
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import EVERY_KIND, NoOptions, Section

GRID_PERIODS = 18
PAGE_HEIGHTS = {"A4": 263.0, "Letter": 245.0}  # millimetres between the first page's margins
HEAD = 42.0  # the masthead, the title and the verdict's frame
KEY_FIGURES = 26.0
CHART_HEIGHTS = (34.0, 72.0)
CAPTION = 13.0
WAITING_ROWS = 3  # in the table of trends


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


class TrendsOptions(Settings):
    periods: int = Field(60, ge=2, le=400)
    """How many of the latest periods the charts show."""


class Trends(Section[TrendsOptions]):
    name = "trends"
    kinds = EVERY_KIND
    Options = TrendsOptions
    checks = ("ranking", "gini_fall", "leakage", "calibration_level", "data_quality")

    def course(self, metric: str) -> Series:
        return Series(self.study, self.verdict, metric, self.options.periods)

    @property
    def shown(self) -> dict[str, PeriodRecord | None]:
        return self.course("volume").shown

    def series(self, metric: str, part: str = "judged") -> list[Estimate | None]:
        return self.course(metric).of(metric, part)

    @cached_property
    def drawn(self) -> list[Series]:
        """The figures that get a chart: the usual ones, and any other that is in breach."""
        focus = self.study.focus
        usual = [focus.mean_name, "gini", "oe_ratio", "mean_score", "volume", "ks", "top_decile_lift"]
        if not focus.is_forecast:
            usual.remove("oe_ratio")
        found = map(self.course, dict.fromkeys((*usual, *focus.period_metrics)))
        return [each for each in found if each.known and (each.metric in usual or each.breach)]

    @property
    def unprinted(self) -> list[str]:
        """The waiting periods that the table leaves to the workbook, so that it reaches the observed ones."""
        records = self.verdict.calendar(self.study.period)
        last = max((period for period, record in records.items() if record and record.mature), default=None)
        waiting = [period for period in records if last and period > last]
        return waiting[:-WAITING_ROWS]

    @staticmethod
    def extremes(series: Sequence[Estimate | None]) -> tuple[Estimate, Estimate] | None:
        known = sorted(filter(None, series), key=lambda each: each.value or 0.0)
        return (known[0], known[-1]) if known else None

    @property
    def are_estimates_doubtful(self) -> bool:
        """Whether the latest outcomes breach a check that the estimates for waiting periods take for granted."""
        return self.is_in_breach("gini_fall", "calibration_level", "calibration_slope")

    @property
    def has_longer_windows(self) -> bool:
        """Whether a check's status rests on more periods than a point of the charts."""
        checks = (check for check in self.verdict.checks if check.needs_outcomes)
        return any(len(check.periods) > len(self.study.cohort.periods) for check in checks)

    def limits(self, metric: str) -> list[object]:
        """The policy's limits on a metric, its own floors and ceilings included."""
        return self.course(metric).limits

    @property
    def gini_limits(self) -> dict[str, float]:
        """The Gini at which the fall from the baseline's reaches each limit."""
        return self.course("gini").gini_limits


def limit_lines(limits: object) -> Iterator[tuple[str, float]]:
    """The level and height of each line that draws these limits, given as settings or as a mapping."""
    for level in ("amber", "red"):
        edges = limits.get(level) if isinstance(limits, Mapping) else getattr(limits, level, None)
        if edges is not None:
            yield from ((level, edge) for edge in (edges if isinstance(edges, Iterable) else [edges]))


def waiting_spans(shown: Mapping[str, PeriodRecord | None]) -> list[list[float]]:
    """Where on a chart's axis each run of periods that wait for outcomes starts and ends."""
    runs = groupby(enumerate(shown.values()), key=lambda item: item[1] is not None and not item[1].mature)
    places = ([place for place, _ in run] for is_waiting, run in runs if is_waiting)
    return [[run[0] - 0.5, run[-1] + 0.5] for run in places]


def archived_values(shown: Mapping[str, PeriodRecord | None], values: Sequence[Estimate | None]) -> list[float | None]:
    """The values of the periods that only the archive knows, with None for the others."""
    pairs = zip(shown.values(), values, strict=False)
    return [estimate.value if record and record.from_archive and estimate else None for record, estimate in pairs]
