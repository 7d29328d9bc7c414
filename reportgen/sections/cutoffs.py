"""What acting at a cut-off brings: the confusion matrix with its rates, a ladder of them, and the decision curve."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Literal

import numpy as np
from pydantic import Field

from reportgen.config.fields import Number, OneOrMore, Settings, Share
from reportgen.metrics.confusion import Confusion, advantage_over_all, benefit_of_all, best_f_cutoff, net_benefit
from reportgen.metrics.estimate import Estimate
from reportgen.sections.base import Entry, Section, under
from reportgen.tasks.performance import Performance

EVERY_SCORE_UP_TO = 25
STEPS = 50


class CutoffsOptions(Settings):
    at: OneOrMore[Number] = Field((), max_length=8)
    """Cut-offs in the champion's own units. The KS and best-F cut-offs are always added."""
    beta: float = Field(1.0, ge=0.01, le=100)
    """How many times as much recall matters as precision, for F-beta."""
    bands: int = Field(10, ge=2, le=100)
    """The bands whose boundaries make the ladder of cut-offs."""


@dataclass(frozen=True)
class ChosenCutoff:
    origins: tuple[str, ...]
    """Any of configured, ks and best_f."""
    matrix: Confusion


class Cutoffs(Section[CutoffsOptions]):
    name = "cutoffs"
    Options = CutoffsOptions

    @cached_property
    def chosen(self) -> list[ChosenCutoff]:
        return self._choose(self.study.focus)

    @property
    def case(self) -> Literal["nobody", "lacking", "configured", "inverted", "everyone", "ks"]:
        """What there is to say of the first cut-off."""
        first = self.chosen[0]
        if not first.matrix.flag_rate.value:
            return "nobody"
        if self.study.focus.lacking:
            return "lacking"
        if "configured" in first.origins:
            return "configured"
        if self.study.focus.skill == "inverted":
            return "inverted"
        return "everyone" if first.matrix.flag_rate.value == 1 else "ks"

    @property
    def per_table(self) -> int:
        """How many cut-offs share a table."""
        return 2 if len(self.chosen) == 4 else 3

    @property
    def lists_every_score(self) -> bool:
        return len(self.study.focus.tally) <= EVERY_SCORE_UP_TO

    @cached_property
    def ladder(self) -> list[Confusion]:
        focus = self.study.focus
        steps = focus.tally.scores if self.lists_every_score else [b.cutoff for b in focus.bands(self.options.bands)]
        return [focus.at_cutoff(float(cutoff), self.options.beta) for cutoff in steps]

    @cached_property
    def across_datasets(self) -> list[tuple[Performance, Confusion]]:
        """The first cut-off, applied unchanged to each dataset."""
        cutoffs = [first.matrix.cutoff for first in self.chosen[:1]]
        return [(each, each.at_cutoff(at, self.options.beta)) for at in cutoffs for each in self.study.side_by_side]

    def _choose(self, performance: Performance) -> list[ChosenCutoff]:
        focus = self.study.focus
        origins: dict[float, tuple[str, ...]] = {}
        if performance.model == focus.model or (performance.is_probability and focus.is_probability):  # the same units
            origins = dict.fromkeys(self.options.at, ("configured",))
        if performance.cutoff is not None:
            origins = {performance.cutoff: ("configured",)} | origins
        if performance.ks_cutoff.value is not None:
            best_f = best_f_cutoff(performance.tally, self.options.beta)
            for origin, cutoff in (("ks", performance.ks_cutoff.value), ("best_f", best_f)):
                origins[cutoff] = (*origins.get(cutoff, ()), origin)
        return [ChosenCutoff(why, performance.at_cutoff(cutoff, self.options.beta)) for cutoff, why in origins.items()]

    def results(self) -> Iterator[Entry]:
        for performance in self.study.everything:
            chosen = self.chosen if performance is self.study.focus else self._choose(performance)
            rows = [vars(each.matrix) | {"beta": self.options.beta, "origins": each.origins} for each in chosen]
            yield under(performance, "cutoffs"), rows
        yield under(self.study.focus, "cutoff_ladder"), self.ladder
        for performance, matrix in self.across_datasets:
            yield under(performance, "at_first_cutoff"), matrix


class NetBenefitOptions(Settings):
    up_to: Share | None = None
    """The highest threshold shown. Default: a round figure of at least four times the event rate, up to 0.8."""


@dataclass(frozen=True)
class BenefitPoint:
    threshold: float
    model: Estimate
    everyone: float
    is_best: bool
    """Whether the model beats both everyone and nobody, by more than each 95% interval."""


class NetBenefit(Section[NetBenefitOptions]):
    name = "net_benefit"
    Options = NetBenefitOptions

    @cached_property
    def points(self) -> list[BenefitPoint]:
        focus = self.study.focus
        if focus.lacking or focus.lacking_probabilities:
            return []
        tally = focus.forecast.tally
        round_figures = (step / 10**power for power in range(6, 0, -1) for step in (1, 2, 5))
        top = self.options.up_to or next((each for each in round_figures if each >= 4 * tally.base_rate), 0.8)
        points = []
        for threshold in (np.arange(1, STEPS + 1) * top / STEPS).round(12).tolist():
            benefit = net_benefit(tally, threshold)
            is_best = benefit.above(0) and advantage_over_all(tally, threshold).above(0)
            points.append(BenefitPoint(threshold, benefit, benefit_of_all(tally, threshold), is_best))
        return points

    @property
    def best_range(self) -> list[BenefitPoint]:
        """The longest unbroken run of thresholds at which the model is best."""
        runs = (list(run) for is_best, run in groupby(self.points, lambda point: point.is_best) if is_best)
        return max(runs, key=len, default=[])

    @property
    def marked(self) -> BenefitPoint | None:
        """The middle of the best range."""
        return self.best_range[len(self.best_range) // 2] if self.best_range else None

    @property
    def axis_range(self) -> tuple[float, float]:
        rate = self.study.focus.event_rate.value or 0.0
        return -rate / 4, min(rate * 1.15, 1)

    def results(self) -> Iterator[Entry]:
        yield under(self.study.focus, "net_benefit"), self.points
