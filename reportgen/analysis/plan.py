"""What a manager should do with the model."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.analysis.business import BusinessCase
from reportgen.analysis.performance import Performance
from reportgen.analysis.targeting import Targeting, targeting
from reportgen.metrics.gains import stop_near
from reportgen.metrics.ranking import TIE

DEPTHS = (0.1, 0.2, 0.3, 0.4, 0.5)
FEATURED = 0.3
STEPS = (0.05, 0.1, 0.2, 0.3, 0.5, 1.0)


@dataclass(frozen=True)
class Step:
    """A row of the look-up table: a cut-off that can be applied, scaled to the population."""

    depth: float
    cutoff: float
    is_partial: bool
    actions: float
    events: float
    gain: float


@dataclass(frozen=True, eq=False)
class Plan:
    one: Performance
    case: BusinessCase | None
    min_events: int
    stated_depth: float | None

    @property
    def answer(self) -> str:
        """works, no_better, inverted, too_few or unknown."""
        if self.one.lacking:
            return "unknown"
        if self.one.smaller_class < self.min_events:
            return "too_few"
        return {"real": "works", "inverted": "inverted"}.get(self.one.skill, "no_better")

    @property
    def population(self) -> float:
        return self.case.terms.population if self.case else self.one.tally.total.weight

    @cached_property
    def step(self) -> Step:
        """The stated depth; else the most profitable; else the tenth at which the model is furthest ahead of chance."""
        if self.stated_depth:
            return self._near(self.stated_depth)
        if self.case and (best := self.case.best) and self.case.outcome == "pays":
            return Step(best.depth, best.cutoff, best.is_partial, best.actions, best.events, best.gain)
        if self.answer != "works":
            return self._near(FEATURED)
        return max(map(self._near, DEPTHS), key=lambda step: round(step.gain - step.depth, 9))

    @cached_property
    def featured(self) -> Step:
        """The step that shows what the model can do, which taking everyone does not."""
        return self.step if self.step.depth < 1 else self._near(FEATURED)

    @cached_property
    def top(self) -> Targeting:
        return targeting(self.one, self.featured.depth)

    @property
    def is_over_limit(self) -> bool:
        """Whether a stated depth takes more than the budget or the capacity allows."""
        return self.case is not None and self.step.actions > self.case.terms.most_actions * (1 + TIE)

    @cached_property
    def steps(self) -> list[Step]:
        """Round depths and the recommended one, which displaces any that lies close to it."""
        apart = (
            step for step in map(self._near, STEPS) if step.depth == 1 or abs(step.depth / self.step.depth - 1) > 0.1
        )
        return sorted({step.depth: step for step in (*apart, self.step)}.values(), key=lambda step: step.depth)

    def _near(self, depth: float) -> Step:
        stop = stop_near(self.one.tally, depth)
        events = stop.gain * self.one.tally.base_rate * self.population
        return Step(stop.share, stop.cutoff, False, stop.share * self.population, events, stop.gain)
