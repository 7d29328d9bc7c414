"""Two pages for a manager: does the model work, and how should it be used?"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from reportgen.analysis.business import Plan, Step
from reportgen.analysis.cohort import Cohort
from reportgen.analysis.recent import Figure
from reportgen.checks.check import Check, Status
from reportgen.checks.performance import BARELY
from reportgen.metrics.estimate import Estimate, two_sided, z_score
from reportgen.metrics.periods import Period
from reportgen.metrics.tally import Floats
from reportgen.sections.base import CAPTION, PERIODS_SHOWN, BriefSection, Entry, band_row, under
from reportgen.tasks.performance import Performance

COMPARED_AT = 0.3  # the share of each group's own list whose gain results.json gives; groups are compared by Gini
PLACES_SHOWN = 6
SIGNIFICANCE = 0.05
LONG_WORDS = 36  # letters in the config's words for subjects, events and action together
TREND_HEIGHTS = (26.0, 48.0)
EXTRA_HEIGHTS = (46.0, 105.0)

Reservation = Literal["leakage", "stale_outcomes", "barely_better_than_chance", "only_between"]


@dataclass(frozen=True)
class GroupGain:
    """How the model does within one segment level, or one span of periods."""

    column: str
    name: str
    n: int
    event_rate: Estimate
    gain: Estimate
    gini: Estimate


@dataclass(frozen=True)
class FirstPage:
    """The heights in millimetres of the first page's two rows of charts."""

    gains: float
    second: float

    @property
    def beside(self) -> float:
        """The first row's, where it holds two charts, whose headlines then wrap."""
        return self.gains - CAPTION / 2


@dataclass(frozen=True)
class SecondPage:
    """The heights in millimetres of the second page's charts; 0 for one that has no room."""

    extra: float
    """The rate down the list: in tenths if the profit curve has their place on the first page, or else cumulative."""
    trend: float


class Brief(BriefSection):
    compared_at = COMPARED_AT

    @cached_property
    def plan(self) -> Plan:
        return self.study.plan(self.options.depth)

    @cached_property
    def reservation(self) -> Reservation | None:
        """Why the headline may not say that the model works, though it ranks better than chance."""
        if self.plan.answer != "works":
            return None
        checks = {check.id: check.held or check for check in self.verdict.checks}
        if checks["leakage"].is_finding:
            return "leakage"
        if self.verdict.is_stale:
            return "stale_outcomes"
        if (self.study.focus.gini.value or 0.0) < BARELY:
            return "barely_better_than_chance"
        return "only_between" if self.between_column else None

    @property
    def needs_attention(self) -> bool:
        """Whether the outcomes breach a check, or any check is red, so that "the model works" would mislead."""
        return self.verdict.status == Status.RED or any(check.needs_outcomes for check in self._breaches)

    @property
    def between_column(self) -> str | None:
        """The column whose levels are all that the score tells apart."""
        check = self.verdict.find("segments")
        found = getattr(check.evidence, "only_between", None) if check else None
        return found[0] if found else None

    @property
    def is_unreliable(self) -> bool:
        """Whether the figures may say nothing of the future, so that neither a depth nor a profit is promised."""
        return self.reservation in ("leakage", "stale_outcomes")

    @cached_property
    def _findings(self) -> list[Check]:
        """The checks that are not green, worst first. Among equals, the order of the list matters before forecasts."""
        found = (check for check in self.verdict.worst_first if check.is_finding and check.status != Status.GREEN)
        return sorted(
            found,
            key=lambda check: (
                check.status.rank,
                check.id != "leakage" and self.reservation not in (check.id, check.code),
                check.is_calibration or check.code == "oe_ratio",
            ),
        )

    @property
    def leading(self) -> Check | None:
        """The check that explains the report's status, which stands under the headline."""
        return next((check for check in self._findings if check.status == self.verdict.status), None)

    @property
    def is_explained_by_headline(self) -> bool:
        """Whether the leading check says no more than that the model cannot be shown to work."""
        check = self.leading
        if check is None or self.plan.answer == "works":
            return False
        return (check.id == "ranking" and check.code != "below_floor") or not check.status.is_breach

    @property
    def breach(self) -> Check | None:
        """The worst breach that the headline does not state."""
        return next(iter(self._breaches), None)

    @property
    def next_breach(self) -> Check | None:
        """The worst breach that is not the leading one, nor one more of its kind. A model that fails needs no more."""
        leading = self.leading
        told = self.verdict.explained if leading in self.verdict.explained else []
        return next(
            (
                check
                for check in self._breaches
                if leading is None or self.question(check) != self.question(leading)
                if self.plan.answer == "works" or check.id == "data_quality"
                if check not in told
            ),
            None,
        )

    @property
    def _breaches(self) -> list[Check]:
        found = (check for check in self._findings if check.status.is_breach)
        return [check for check in found if check.id != "ranking" or self.plan.answer == "works"]

    @property
    def recommended(self) -> Step | None:
        """The plan's step, unless the model does not work or acting does not pay."""
        is_advised = self.plan.answer == "works" and self.plan.advice not in ("never_pays", "doubtful")
        return self.plan.step if is_advised and not self.is_unreliable else None

    @property
    def promised_profit(self) -> Estimate | None:
        """The profit at the recommended depth, if the budget covers it."""
        is_promised = self.recommended and self.plan.campaign and not self.plan.is_over_limit
        return self.plan.campaign.profit if is_promised and self.plan.campaign else None

    @property
    def gains_finding(self) -> Literal["top", "faster", "slower", "as_fast"]:
        """What the gains chart shows, against picking at random."""
        if self.plan.answer == "works":
            return "top" if self.plan.step.depth < 1 else "faster"
        return "slower" if self.plan.answer == "inverted" else "as_fast"

    @property
    def has_tenths(self) -> bool:
        """Whether the bands are near enough to tenths to be called so."""
        bands = self.study.focus.bands()
        return len(bands) == 10 and all(0.09 < band.share < 0.11 for band in bands)

    @property
    def rates_acted_on(self) -> list[float | None]:
        """The event rate of each band that lies mostly within the recommended depth, with None for the others."""
        step = self.recommended
        return [
            band.event_rate.value if step and band.cumulative_share - band.share / 2 <= step.depth else None
            for band in self.study.focus.bands()
        ]

    @property
    def hit_rates(self) -> Floats:
        """The event rate among all those taken, at each depth of the lift curve."""
        return self.study.focus.lift_curve.lift * self.study.focus.tally.base_rate

    def is_beyond_limit(self, step: Step) -> bool:
        case = self.plan.case
        return case is not None and case.limit is not None and step.depth > case.limit * 1.000001

    @property
    def shows_profit(self) -> bool:
        return self.plan.case is not None and self.plan.answer == "works" and not self.is_unreliable

    @property
    def has_changed(self) -> bool:
        return self.trend("event_rate") != "unclear" or self.trend("gini") != "unclear"

    def share_first_page(self, text: float) -> FirstPage:
        """Give out the room that `text` millimetres leave. A model that does not work gets only this page."""
        room = self.room_on_first_page(text) - 2 * CAPTION
        if self.plan.answer == "works":
            return FirstPage(max(room * 0.53, 40.0), max(room * 0.47, 34.0))
        trend = min(room * 0.4, TREND_HEIGHTS[1]) if self.rates and room * 0.4 >= TREND_HEIGHTS[0] else 0.0
        return FirstPage(min(max(room - trend, 40.0), 85.0), trend)

    def share_second_page(self, text: float) -> SecondPage:
        """Give out the room that `text` millimetres leave. The trend comes first only where something has changed."""
        room = self.room_on_page(text)
        least_trend, most_trend = TREND_HEIGHTS if self.rates else (0.0, 0.0)
        least_extra = EXTRA_HEIGHTS[0] + CAPTION
        if room >= least_extra + least_trend:
            trend = min(least_trend + (room - least_extra - least_trend) / 2, most_trend)
            return SecondPage(min(room - trend - CAPTION, EXTRA_HEIGHTS[1]), trend)
        if room >= least_extra and self.shows_profit and not self.has_changed:
            return SecondPage(room - CAPTION, 0.0)
        return SecondPage(0.0, room if self.rates and room >= least_trend else 0.0)

    def shrink_charts(self, letters: int = 0) -> int:
        """The millimetres that a chart gives up to a short page, and to an opening of so many letters."""
        return (0 if self.study.config.brand.page == "A4" else 8) + min(max((letters - 250) // 25, 0), 12)

    @staticmethod
    def is_wordy(words: str) -> bool:
        return len(words) > LONG_WORDS

    @staticmethod
    def shorten(text: str, most: int) -> str:
        """The text, with its middle left out if it is longer than `most`."""
        return text if len(text) <= most else text[: most // 2] + "…" + text[-(most // 2 - 1) :]

    @staticmethod
    def direction(before: Estimate, now: Estimate) -> Literal["unclear", "up", "down"]:
        if not now.is_apart_from(before):
            return "unclear"
        return "up" if (now.value or 0) > (before.value or 0) else "down"

    def trend(self, figure: Figure) -> Literal["unclear", "up", "down"]:
        """How a figure moved between the two sides of `change`."""
        found = self.study.recent_change
        if found and found.figure == figure and not found.level:
            return "down" if found.is_fall else "up"
        return self.direction(*(getattr(side, figure) for side in self.change)) if self.change else "unclear"

    def _group_gain(self, column: str, name: str, performance: Performance) -> GroupGain | None:
        if performance.lacking or performance.smaller_class < self.study.config.policy.min_events:
            return None
        gain = performance.gain_at(COMPARED_AT)
        return GroupGain(column, name, performance.rows, performance.event_rate, gain, performance.gini)

    @cached_property
    def _levels(self) -> list[GroupGain]:
        """The segment levels that are large enough to judge, best first by Gini: a high event rate caps the gain."""
        levels = ((column, *item) for column, found in self.study.cohort.segments.items() for item in found.items())
        return sorted(
            filter(None, (self._group_gain(*level) for level in levels)), key=lambda each: -(each.gini.value or 0)
        )

    @property
    def places_differ(self) -> bool:
        """Whether the best level beats the worst, allowing for their being picked out of all the pairs."""
        best = self._levels[0].gini
        worst = self._levels[-1].gini
        z = z_score((best.value or 0) - (worst.value or 0), math.hypot(best.se or 0, worst.se or 0))
        return best.is_apart_from(worst) and two_sided(z) * math.comb(len(self._levels), 2) < SIGNIFICANCE

    @property
    def places(self) -> list[GroupGain]:
        """The best and the worst of the segment levels."""
        found = self._levels
        return found if len(found) <= PLACES_SHOWN else found[: PLACES_SHOWN // 2] + found[-PLACES_SHOWN // 2 :]

    @property
    def shows_places(self) -> bool:
        return self.plan.answer == "works" and len(self.places) > 1

    @property
    def worst_against_random(self) -> Literal["worse", "unclear", "better"]:
        """How the worst segment level does against picking at random."""
        gini = self._levels[-1].gini
        if gini.below(0):
            return "worse"
        return "better" if gini.above(0) else "unclear"

    @cached_property
    def _mature(self) -> list[str]:
        timeline = self.study.timeline
        last = self.study.latest_period
        return [period for period in timeline.with_outcomes if last and period <= last]

    @cached_property
    def rates(self) -> dict[str, Estimate | None]:
        """The event rate of each recent period; None for a gap."""
        if len(self._mature) < 2:
            return {}
        periods = [Period.parse(self._mature[-1])]
        while str(periods[0]) > self._mature[0] and len(periods) < PERIODS_SHOWN:
            periods.insert(0, periods[0].previous())
        cohorts = self.study.timeline.cohorts
        return {name: cohorts[name].whole.event_rate if name in self._mature else None for name in map(str, periods)}

    @cached_property
    def change(self) -> tuple[GroupGain, GroupGain] | None:
        """The earlier periods, and the recent ones or else the latest, where both are large enough to judge."""
        if change := self.study.recent_change:
            return self._compare(change.earlier, change.recent)
        return self._latest_against(self._mature)

    def _latest_against(self, periods: Sequence[str]) -> tuple[GroupGain, GroupGain] | None:
        if len(periods) < 2:
            return None
        timeline = self.study.timeline
        return self._compare(timeline.pooled(periods[:-1]), timeline.cohorts[periods[-1]])

    def _compare(self, earlier: Cohort, later: Cohort) -> tuple[GroupGain, GroupGain] | None:
        before = self._group_gain("", "", earlier.whole)
        now = self._group_gain("", later.periods[-1], later.whole)
        return (before, now) if before and now else None

    @property
    def has_weakened(self) -> bool:
        """Whether the model ranks clearly worse in the latest period than in the others that it is pooled with."""
        change = self._latest_against(self.study.cohort.periods) if self.study.recent_change else self.change
        return change is not None and self.direction(change[0].gini, change[1].gini) == "down"

    def results(self) -> Iterator[Entry]:
        performance = self.study.focus
        yield under(performance, "brief", "answer"), self.plan.answer
        yield under(performance, "brief", "reservation"), self.reservation
        yield under(performance, "brief", "periods"), self.study.cohort.periods or self.study.timeline.with_outcomes
        yield under(performance, "deciles"), [band_row(band) for band in performance.bands()]
        if not performance.lacking:
            details = {"recommended": self.plan.step, "look_up": self.plan.steps, "segments": self.places}
            for key, value in (details | {"event_rates": self.rates, "change": self.change}).items():
                yield under(performance, "brief", key), value
        if case := self.study.business_case:
            yield under(performance, "economics"), case.summary
