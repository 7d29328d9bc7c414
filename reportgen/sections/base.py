"""The shape that every section has."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Generic, Literal, TypeAlias, TypeVar

from pydantic import Field

from reportgen.analysis.recent import Level
from reportgen.analysis.study import Study
from reportgen.checks.check import Check, Status
from reportgen.checks.judging import too_little
from reportgen.checks.segments import LevelTest, Segmentation
from reportgen.checks.verdict import Verdict
from reportgen.config.fields import Settings, Share
from reportgen.metrics.bands import Band
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.periods import Period
from reportgen.tasks.performance import Performance, Skill
from reportgen.tasks.registry import TASKS

Entry: TypeAlias = tuple[tuple[str, ...], object]
"""A path of keys in results.json, and the value to put there."""

EVERY_KIND = tuple(TASKS)
PAGE_HEIGHTS = {"A4": 254.0, "Letter": 236.0}  # millimetres between the margins
SAFETY = 8.0  # millimetres kept free, since the text's height is only estimated
CAPTION = 12.0  # a chart's headline and margins
HEAD_AND_FIGURES = 56.0  # the masthead, the title and the key figures
PERIODS_SHOWN = 24
FEWEST_SHOWN = 20  # outcomes, for a point in a brief's chart of periods
MOST_PLACES = 8  # the segment levels that a brief lists

OptionsT = TypeVar("OptionsT", bound=Settings)
EvidenceT = TypeVar("EvidenceT")


@dataclass(frozen=True)
class OwnText:
    """A user's Markdown in results.json, where the values that it refers to are written out."""

    text: str
    where: str


class NoOptions(Settings):
    """The section takes no options."""


@dataclass(frozen=True, eq=False)
class Section(Generic[OptionsT]):
    """One part of a report. It computes and decides; sections/<name>.html reads it as `section` and has the words."""

    name: ClassVar[str]
    Options: ClassVar[type[Settings]] = NoOptions
    kinds: ClassVar[tuple[str, ...]] = ("binary",)
    """The kinds of outcome that it serves."""
    template: ClassVar[Path | None] = None
    """Only for a section of another package."""
    page: ClassVar[str | None] = None
    """Its template under sections/, where that is not the one of its name."""
    is_numbered: ClassVar[bool] = True
    is_reference: ClassVar[bool] = False
    """Whether it is part of a validation's appendix, when only such sections follow it."""
    prominence: ClassVar[int] = 0
    """Where the summary has no room for every takeaway, the higher go first."""
    checks: ClassVar[tuple[str, ...]] = ()
    """The checks whose evidence this section shows; the scorecard links to it."""

    study: Study
    verdict: Verdict
    options: OptionsT

    @property
    def belongs(self) -> bool:
        """Whether a preset includes it for this config and data. A section named in `sections` always appears."""
        return True

    def shows(self, check: str) -> bool:
        """Whether it holds this check's evidence."""
        return check in self.checks

    def _evidence(self, check: str, kind: type[EvidenceT]) -> EvidenceT | None:
        """What a check found, if the report has that check and it got so far."""
        found = self.verdict.find(check)
        return found.evidence if found and isinstance(found.evidence, kind) else None

    @property
    def is_level_judged(self) -> bool:
        """Whether O/E has a status, which it can have with too few events for the ranking."""
        check = self.verdict.find("calibration_level")
        return check is not None and check.status != Status.NOT_ASSESSED

    @property
    def is_thin(self) -> bool:
        """Whether the rows shown are too few to rely on, even if a longer window gives the checks a status."""
        return too_little(self.study.focus, self.study.config.policy) == "too_few"

    @property
    def is_news(self) -> bool:
        """Whether it has something to report: always, except in monitoring while its checks are quiet."""
        return not self.study.period or self.is_off(*self.checks)

    def is_off(self, *checks: str) -> bool:
        """Whether one of these checks is in breach, or is off in step with a breach of the whole."""
        found = (self.verdict.find(name) for name in checks)
        return self.is_in_breach(*checks) or any(check and check.code == "follows_whole" for check in found)

    def is_in_breach(self, *checks: str) -> bool:
        """Whether one of these checks, or else of its own, is amber or red."""
        found = (self.verdict.find(name) for name in checks or self.checks)
        return any(check and (check.held or check).status.is_breach for check in found)

    @property
    def is_unsettled(self) -> bool:
        """Whether one of its own checks is why the report is inconclusive."""
        found = (self.verdict.find(name) for name in self.checks)
        return any(check and check.status == self.verdict.status == "inconclusive" for check in found)

    @property
    def ranking_case(self) -> Skill | Literal["too_few"]:
        """What can be said of the champion's ranking: its skill, unless there are too few outcomes to rely on."""
        check = self.verdict.find("ranking")
        return "too_few" if check and check.code == "too_few" else self.study.focus.skill

    def results(self) -> Iterator[Entry]:
        """What the section adds to results.json."""
        yield from ()


class DepthOptions(Settings):
    depth: Share = Field(0.3)


class BriefOptions(Settings):
    depth: Share | None = None
    """The share of the list to recommend. Default: the most profitable, or where the model is furthest ahead."""


class BriefSection(Section[BriefOptions]):
    """What the brief has with a control group and without."""

    name = "brief"
    Options = BriefOptions
    is_numbered = False

    @property
    def promised_profit(self) -> Estimate | None:
        """The profit at the advised depth, which the overview of a split adds up."""
        return None

    caption_height = CAPTION

    def room_on_page(self, text: float) -> float:
        """The millimetres that text of this height leaves for charts."""
        return PAGE_HEIGHTS[self.study.config.brand.page] - SAFETY - text

    def room_on_first_page(self, text: float) -> float:
        return self.room_on_page(text) - HEAD_AND_FIGURES - (6 if len(self.study.config.title) > 70 else 0)

    @staticmethod
    def question(check: Check) -> str:
        """What a check asks, in the reader's terms: forecasts, drift, or else its id."""
        if check.is_calibration:
            return "forecasts"
        return "drift" if check.id in ("score_psi", "feature_psi") else check.id

    @staticmethod
    def figure_class(figure: str) -> Literal["long", "longer"] | None:
        """The style that sets a long key figure in smaller type."""
        if len(figure) > 12:
            return "longer"
        return "long" if len(figure) > 8 else None


class PlainBrief(BriefSection):
    """What the briefs share that advise no campaign."""

    @property
    @abstractmethod
    def answer(self) -> str:
        """It is "works" unless the headline says that the model does not."""

    @cached_property
    def cautions(self) -> list[Check]:
        """The checks that keep the status from green, but for the ranking where the headline speaks for it."""
        found = (check for check in self.verdict.worst_first if check.is_finding and check.status != Status.GREEN)
        kept = (check for check in found if check.status != Status.NOT_ASSESSED)
        return [check for check in kept if check.id != "ranking" or self.answer == "works"]

    @property
    def leading(self) -> Check | None:
        return next(iter(self.cautions), None)

    @property
    def is_explained_by_headline(self) -> bool:
        return self.leading is None and self.answer != "works"

    @property
    def needs_attention(self) -> bool:
        """Whether the outcomes breach a check, or any check is red, so that good news alone would mislead."""
        breaches = (check for check in self.cautions if check.status.is_breach)
        return any(check.needs_outcomes or check.status == Status.RED for check in breaches)

    @cached_property
    def _further(self) -> list[Check]:
        """The breaches after the leading one, without those that would say the same again."""
        topics: dict[str, Check] = {}
        for check in self.cautions:
            is_forecast = check.id in ("calibration_level", "calibration_slope")
            topic = "causes" if check in self.verdict.explained else "forecasts" if is_forecast else check.id
            topics.setdefault(topic, check)
        return [check for check in list(topics.values())[1:] if check.status.is_breach]

    @property
    def located(self) -> Check | None:
        """The breach that says where the fault lies, unless the leading one does. It too stands under the headline."""
        explained = self.verdict.explained
        found = (check for check in self._further if check in explained or check.id == "segments")
        return None if self.leading in explained else next(found, None)

    @property
    def other_breaches(self) -> list[Check]:
        return [check for check in self._further if check is not self.located]

    @property
    def next_breach(self) -> Check | None:
        return next(iter(self.other_breaches), None)

    @cached_property
    def change(self) -> tuple[Performance, Performance] | None:
        """The rows that have changed, before and now; or else the earlier periods and the latest."""
        if found := self.study.recent_change:
            return found.sides
        line = self.study.timeline
        periods = line.with_outcomes
        return (line.pooled(periods[:-1]).whole, line.cohorts[periods[-1]].whole) if periods[1:] else None

    def history(self, level: Level | None = None) -> dict[str, Performance | None]:
        """The whole or one level in each of the last periods; None for a gap, or for too few rows."""
        line = self.study.timeline
        periods = [Period.parse(line.with_outcomes[-1])]
        while str(periods[0]) > line.with_outcomes[0] and len(periods) < PERIODS_SHOWN:
            periods.insert(0, periods[0].previous())
        found: dict[str, Performance | None] = dict.fromkeys(map(str, periods))
        for name in found.keys() & line.with_outcomes:
            cohort = line.cohorts[name]
            own = cohort.segments.get(level[0], {}).get(level[1]) if level else cohort.whole
            found[name] = own if own and own.smaller_class >= FEWEST_SHOWN else None
        return found

    @property
    def levels(self) -> list[LevelTest]:
        """The segment levels that could be assessed, those in breach first and then the largest."""
        found = self._evidence("segments", Segmentation)
        own = [test for test in found.assessed if not test.is_period] if found else []
        return sorted(own, key=lambda test: (not test.status.is_breach, -test.own.rows))

    most_levels = MOST_PLACES


def under(performance: Performance, *keys: str) -> tuple[str, ...]:
    """A path below the entry of one model, or of one of its periods, in results.json."""
    period = ("periods", performance.period) if performance.period else ()
    return ("datasets", performance.dataset, "models", performance.model, *period, *keys)


def slice_entries(
    path: tuple[str, ...], performance: Performance, metrics: tuple[str, ...] | None = None
) -> Iterator[Entry]:
    """A Slice of results.json."""
    yield (*path, "scored"), performance.counts.scored
    yield (*path, "rows"), performance.rows
    yield (*path, "events"), performance.events
    for name, estimate in (performance.metrics(metrics) | performance.cutoff_metrics).items():
        yield (*path, "metrics", name), estimate


def band_row(band: Band) -> dict[str, object]:
    """A band as results.json holds it."""
    plain = ("band", "score_min", "score_max", "n", "events", "cumulative_n", "cumulative_events", "cumulative_share")
    row = {name: getattr(band, name) for name in (*plain, "cutoff", "mean_score")}
    for name in ("event_rate", "lift", "cumulative_gain", "cumulative_lift"):
        estimate = getattr(band, name)
        row |= {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
    return row
