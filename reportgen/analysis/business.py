"""The business case for acting on the model's list."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.analysis.performance import Performance
from reportgen.config.economics import Economics
from reportgen.metrics.bootstrap import FEW
from reportgen.metrics.profit import Campaign, Terms, best_depth, campaign

CURVE_POINTS = 50


@dataclass(frozen=True, eq=False)
class BusinessCase:
    """Needs both classes."""

    one: Performance
    given: Economics

    @cached_property
    def terms(self) -> Terms:
        given = self.given
        affordable = (
            math.floor(given.budget / given.cost_per_action + 1e-9)
            if given.budget and given.cost_per_action
            else math.inf
        )
        population = given.population or self.one.tally.total.weight
        value = given.value_per_event * given.success_rate
        return Terms(given.cost_per_action, value, population, min(affordable, given.capacity or math.inf))

    @property
    def limit(self) -> float | None:
        """The depth at which the budget or the capacity runs out, if it does."""
        depth = self.terms.most_actions / self.terms.population
        return depth if depth < 1 else None

    @property
    def break_even_rate(self) -> float:
        return self.terms.cost / self.terms.value

    def at(self, depth: float) -> Campaign:
        return campaign(self.one.tally, self.one.resamples, self.terms, depth)

    @cached_property
    def best(self) -> Campaign | None:
        depth = best_depth(self.one.tally, self.terms)
        return self.at(depth) if depth else None

    @cached_property
    def everyone(self) -> Campaign:
        return self.at(1.0)

    @property
    def outcome(self) -> str:
        """pays, doubtful (a profit that chance could explain) or never_pays."""
        if self.best is None:
            return "never_pays"
        return "pays" if self.best.profit.above(0) and self.best.gain * self.one.events >= FEW else "doubtful"

    @property
    def is_held_back(self) -> bool:
        """Whether it would pay to go deeper than the limit allows."""
        free = best_depth(self.one.tally, replace(self.terms, most_actions=math.inf))
        return bool(self.limit and free and free > self.limit)

    @cached_property
    def curve(self) -> list[Campaign]:
        steps = {step / CURVE_POINTS for step in range(1, CURVE_POINTS + 1)}
        return [self.at(depth) for depth in sorted(steps | ({self.best.depth} if self.best else set()))]

    @property
    def summary(self) -> dict[str, object]:
        """For results.json."""
        return {
            "currency": self.given.currency,
            "population": self.terms.population,
            "break_even_rate": self.break_even_rate,
            "limit": self.limit,
            "outcome": self.outcome,
            "best": self.best,
            "everyone": self.everyone,
        }
