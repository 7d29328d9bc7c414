"""The ROC, KS and precision-recall curves, and how a rare event changes their reading."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pydantic import Field

from reportgen.config.fields import Number, OneOrMore, Settings, Share
from reportgen.metrics.confusion import Confusion
from reportgen.metrics.curves import Curves
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import Entry, NoOptions, Section, under
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance, Skill


class Discrimination(Section[NoOptions]):
    name = "discrimination"
    checks = ("ranking", "leakage")

    @property
    def belongs(self) -> bool:
        """Not in a rating report with too few events, whose scorecard has all that can be said."""
        return self.study.config.report != "rating" or not (self.is_thin or self.study.focus.lacking)

    @cached_property
    def grade_gini(self) -> Estimate | None:
        """In a rating report, that of the assigned PDs, which are what the bank uses."""
        config = self.study.config
        gini = self.study.judged_level.gini if config.report == "rating" and config.scale.pds else None
        return gini if gini and gini.low is not None else None

    def results(self) -> Iterator[Entry]:
        if self.grade_gini:
            yield under(self.study.focus, "grade_tests", "gini"), self.grade_gini

    @property
    def auc_case(self) -> Literal["no_interval", "perfect"] | Skill:
        focus = self.study.focus
        if focus.skill != "constant" and focus.auc.low is None:
            return "no_interval"
        return "perfect" if focus.auc.se == 0 and focus.skill == "real" else focus.skill

    @property
    def ks_case(self) -> Literal["gap", "inverted", "no_gap"]:
        if self.study.focus.skill == "inverted":
            return "inverted"
        return "gap" if (self.study.focus.ks.value or 0) > 0 else "no_gap"


class CurvesOptions(Settings):
    at: Number | None = None
    """The cut-off to mark, in the champion's own units. Default: the KS cut-off."""


class CurvePanel(Section[CurvesOptions]):
    name = "curves"
    Options = CurvesOptions

    @cached_property
    def marked(self) -> Confusion | None:
        focus = self.study.focus
        return focus.at_ks_cutoff if self.options.at is None or focus.lacking else focus.at_cutoff(self.options.at)

    def results(self) -> Iterator[Entry]:
        yield under(self.study.focus, "marked_cutoff"), self.marked


class ImbalanceOptions(Settings):
    base_rates: OneOrMore[Share] = Field((), max_length=4)
    """Other event rates to show. Default: about a fifth of the observed one, about five times it, and 50%."""


@dataclass(frozen=True)
class Scenario:
    rate: float
    is_observed: bool
    auc: Estimate
    average_precision: Estimate
    curves: Curves
    matrix: Confusion
    """At the KS cut-off."""


class Imbalance(Section[ImbalanceOptions]):
    name = "imbalance"
    Options = ImbalanceOptions

    @property
    def belongs(self) -> bool:
        return self.study.focus.is_rare

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """The model at each base rate, the observed one included."""
        focus = self.study.focus
        if (cutoff := focus.ks_cutoff.value) is None:
            return []
        observed = focus.tally.base_rate
        rounded = (_round_rate(rate) for rate in (observed / 5, observed * 5))
        others = self.options.base_rates or [*(rate for rate in rounded if rate < 0.35), 0.5]
        return [self._at(rate, cutoff) for rate in sorted({*others, observed})]

    def _at(self, rate: float, cutoff: float) -> Scenario:
        shown = self.study.focus
        if not (is_observed := rate == shown.tally.base_rate):
            shown = Performance(shown.dataset, shown.model, Slice(shown.tally.corners.at_base_rate(rate)), False)
        return Scenario(rate, is_observed, shown.auc, shown.average_precision, shown.curves, shown.at_cutoff(cutoff))

    @property
    def false_alarms_per_event(self) -> float | None:
        matrix = self.study.focus.at_ks_cutoff
        return matrix.fp / matrix.tp if matrix and matrix.tp else None

    def results(self) -> Iterator[Entry]:
        rows = [
            {"base_rate": each.rate, "average_precision": each.average_precision, "at_ks_cutoff": each.matrix}
            for each in self.scenarios
        ]
        yield under(self.study.focus, "base_rates"), rows


def _round_rate(rate: float) -> float:
    """The nearest of 1, 2 and 5 times a power of ten."""
    power = math.floor(math.log10(rate))
    return min((float(f"{step}e{power}") for step in (1, 2, 5, 10)), key=lambda near: abs(math.log(near / rate)))
