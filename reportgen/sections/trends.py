"""The trends of volume, scores and performance, period by period. Gaps stay gaps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby

from pydantic import Field

from reportgen.analysis.timeline import PeriodRecord
from reportgen.checks.series import Series
from reportgen.config.fields import Settings
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import EVERY_KIND, Section

WAITING_ROWS = 3  # in the table of trends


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
