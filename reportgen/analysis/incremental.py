"""What acting on the top of the list causes and earns, measured against a control group, and how deep to go."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from reportgen.analysis.business import LEAST_ADVANTAGE
from reportgen.analysis.experiment import Experiment
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.gains import Terms, stop_near
from reportgen.metrics.hindsight import best_without_hindsight
from reportgen.metrics.ranking import TIE
from reportgen.metrics.uplift import Contrast

Advice = Literal["over_limit", "never_pays", "doubtful", "everyone", "top"]


@dataclass(frozen=True)
class IncrementalStep:
    """Acting on the top `depth`, against leaving it alone, scaled to the population."""

    depth: float
    cutoff: float
    is_partial: bool
    """Whether only some of the rows at the cut-off are taken, at random."""
    actions: float
    spend: float
    incremental: Estimate
    """The events caused or, where the goal is fewer, prevented."""
    profit: Estimate
    """Without `economics`, the same as `incremental`."""


@dataclass(frozen=True, eq=False)
class IncrementalPlan:
    """How far down the list to go. It needs both arms. Without `economics`, it seeks the most successes."""

    experiment: Experiment
    stated_depth: float | None = None

    @cached_property
    def terms(self) -> Terms:
        """A `success_rate` is not applied, since it stands in for just what the control group measures."""
        given = self.experiment.config.economics
        rows = self.experiment.whole.rows
        if given is None:
            return Terms(0.0, 1.0, rows)
        return Terms(given.cost_per_action, given.value_per_event, given.population or rows, given.most_actions)

    @property
    def limit(self) -> float | None:
        return self.terms.limit

    @property
    def break_even_uplift(self) -> float:
        return self.terms.cost / self.terms.value

    @property
    def break_even_per_hundred(self) -> float:
        return 100 * self.break_even_uplift

    def rows_of(self, step: IncrementalStep) -> Contrast:
        return self.experiment.arms.between(0, step.depth)

    def measure(self, depth: float) -> IncrementalStep:
        arms = self.experiment.arms
        cell = arms.cell_at(depth)
        actions = depth * self.terms.population
        spend = actions * self.terms.cost
        incremental = arms.between(0, depth).uplift.rescaled(actions)
        is_partial = bool(arms.by_arm.flagged[cell] > depth * arms.whole.rows * (1 + TIE))
        profit = incremental.rescaled(self.terms.value, -spend)
        return IncrementalStep(depth, float(arms.scores[cell]), is_partial, actions, spend, incremental, profit)

    @cached_property
    def steps(self) -> list[IncrementalStep]:
        """As measured: each band's end, the limit and a stated depth, wherever both arms have a row above it."""
        depths = [band.end for band in self.experiment.bands]
        extra = [each for each in (self.limit, self._stated) if each]
        depths += [each for each in extra if not any(math.isclose(each, end, rel_tol=TIE) for end in depths)]
        return [step for step in map(self.measure, sorted(set(depths))) if step.profit.value is not None]

    @cached_property
    def _stated(self) -> float | None:
        return stop_near(self.experiment.arms.by_arm, self.stated_depth).share if self.stated_depth else None

    def exceeds_limit(self, step: IncrementalStep) -> bool:
        return self.terms.is_exceeded_by(step.actions)

    @property
    def everyone(self) -> IncrementalStep:
        return self.steps[-1]

    @cached_property
    def _allowed(self) -> list[IncrementalStep]:
        if self._stated:
            return [step for step in self.steps if math.isclose(step.depth, self._stated, rel_tol=TIE)]
        return [step for step in self.steps if not self.exceeds_limit(step)]

    @cached_property
    def best(self) -> IncrementalStep | None:
        """The allowed step that earns most, corrected for hindsight. None where no step is allowed."""
        if not self._allowed:
            return None
        position, profit = best_without_hindsight([step.profit for step in self._allowed])
        step = self._allowed[position]
        incremental = profit.rescaled(1 / self.terms.value, step.spend / self.terms.value)
        return replace(step, profit=profit, incremental=incremental)

    @cached_property
    def chosen(self) -> IncrementalStep | None:
        """The best step, or everyone where that clearly pays and the model is not shown to add to it."""
        best = self.best
        if best is None or self.everyone not in self._allowed or not self.everyone.profit.above(0):
            return best
        is_slight = (best.profit.value or 0.0) < (1 + LEAST_ADVANTAGE) * (self.everyone.profit.value or 0.0)
        is_sorted = self.experiment.sorting == "real" or self.experiment.put_off
        is_unclear = not (is_sorted and best.profit.above(0))
        return self.everyone if is_slight or is_unclear else best

    @property
    def advice(self) -> Advice:
        chosen = self.chosen
        if self.limit == 0 or (chosen and self.exceeds_limit(chosen)):
            return "over_limit"
        if chosen and chosen.profit.above(0):
            return "everyone" if chosen.depth == 1 else "top"
        is_lost = chosen is not None and all(step.profit.below(0) for step in self._allowed)
        return "never_pays" if is_lost or self.break_even_uplift >= 1 else "doubtful"

    @property
    def advised(self) -> IncrementalStep | None:
        """The step to take: one that clearly pays, of an action that is shown to help."""
        return self.chosen if self.advice in ("everyone", "top") and self.experiment.effect == "helps" else None

    @property
    def hindsight(self) -> float:
        """The amount that is taken off the chosen step's profit."""
        chosen = self.chosen
        return (self.measure(chosen.depth).profit.value or 0.0) - (chosen.profit.value or 0.0) if chosen else 0.0

    @property
    def summary(self) -> dict[str, object]:
        """The entry in results.json."""
        given = self.experiment.config.economics
        return {
            "currency": given and given.currency,
            "population": self.terms.population,
            "break_even_uplift": self.break_even_uplift,
            "limit": self.limit,
            "outcome": "pays" if self.advised else "never_pays" if self.advice == "never_pays" else "doubtful",
            "best": self.chosen,
            "hindsight": self.hindsight,
            "everyone": self.everyone,
            "depths": self.steps,
        }
