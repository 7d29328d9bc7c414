"""What acting on the top of the list achieves and earns, and how deep to go."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

from reportgen.config.schema import Economics
from reportgen.metrics import gains
from reportgen.metrics.bootstrap import FEW
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.gains import Campaign, Terms, best_depth, campaign, stop_near
from reportgen.tasks.performance import Performance

NEAR = 0.005  # a cut-off that misses the depth by less than this share of the list counts as hitting it
NEARLY_EVERYONE = 0.9  # a best depth from here on must clearly beat acting on everyone
LEAST_ADVANTAGE = 0.01  # and any best depth must add this share to the profit from acting on everyone
CURVE_POINTS = 50
DEPTHS = (0.1, 0.2, 0.3, 0.4, 0.5)
FEATURED = 0.3
STEPS = (0.05, 0.1, 0.2, 0.3, 0.5, 1.0)

ProfitFinding = Literal["no_budget", "never_repaid", "no_depth", "no_allowed_depth", "doubtful", "everyone", "top"]
Advice = Literal["never_pays", "doubtful", "over_limit", "depth_may_not_pay", "everyone_asked", "everyone", "top"]


@dataclass(frozen=True)
class Targeting:
    """The top `depth` of the list, with a tied score shared pro rata, and the real cut-off nearest to it."""

    depth: float
    gain: Estimate
    lift: Estimate
    stop: gains.Stop

    @property
    def is_exact(self) -> bool:
        return abs(self.stop.share - self.depth) < NEAR


@dataclass(frozen=True)
class Reach:
    """How deep one must go for a share of the events, and the real cut-off that gets at least that share."""

    gain: float
    depth: Estimate
    stop: gains.Stop

    @property
    def is_exact(self) -> bool:
        return abs(self.stop.share - (self.depth.value or 0.0)) < NEAR


def targeting(performance: Performance, depth: float) -> Targeting:
    gain = performance.gain_at(depth)
    return Targeting(depth, gain, gain.rescaled(1 / depth), gains.stop_near(performance.tally, depth))


def reach(performance: Performance, gain: float) -> Reach:
    return Reach(
        gain,
        gains.depth_for(performance.tally, performance.resamples, gain),
        gains.stop_reaching(performance.tally, gain),
    )


@dataclass(frozen=True, eq=False)
class BusinessCase:
    """The profit from acting on a model's list. Needs both classes."""

    performance: Performance
    given: Economics

    @property
    def one(self) -> Performance:
        """The name by which users' templates may read `performance`."""
        return self.performance

    @cached_property
    def terms(self) -> Terms:
        given = self.given
        population = given.population or self.performance.size
        value = given.value_per_event * given.success_rate
        return Terms(given.cost_per_action, value, population, given.most_actions)

    @property
    def limit(self) -> float | None:
        return self.terms.limit

    @property
    def break_even_rate(self) -> float:
        return self.terms.cost / self.terms.value

    def break_even_share(self, campaign: Campaign) -> float:
        """The share of the events acted on that must be owed to the action for a campaign that pays to break even."""
        return self.given.success_rate * campaign.spend / (campaign.spend + (campaign.profit.value or 0.0))

    def at(self, depth: float) -> Campaign:
        """The campaign at a depth, which at the best one is corrected for hindsight."""
        return self.best if self.best and depth == self.best.depth else self.measure(depth)

    def measure(self, depth: float) -> Campaign:
        """The campaign at a depth as it would have gone on these rows."""
        return campaign(self.performance.tally, self.performance.resamples, self.terms, depth)

    @cached_property
    def best(self) -> Campaign | None:
        """The most profitable campaign, corrected for hindsight."""
        return gains.without_hindsight(self.measure(self._best_depth), self.hindsight) if self._best_depth else None

    @cached_property
    def _best_depth(self) -> float | None:
        return best_depth(self.performance.tally, self.terms)

    @cached_property
    def hindsight(self) -> float:
        """The amount that is taken off the best depth's profit."""
        return gains.hindsight(self.performance.resamples, self.terms) if self._best_depth else 0.0

    @property
    def advised(self) -> Campaign | None:
        """The best campaign, or acting on everyone where that pays and the best adds next to nothing to it."""
        best = self.best
        if best is None or self.limit is not None or self.outcome != "pays" or not self.everyone.profit.above(0):
            return best
        is_slight = (best.over_everyone.value or 0.0) < LEAST_ADVANTAGE * (self.everyone.profit.value or 0.0)
        is_unclear = best.depth >= NEARLY_EVERYONE and not best.over_everyone.above(0)
        return self.everyone if is_slight or is_unclear else best

    @cached_property
    def everyone(self) -> Campaign:
        return self.at(1.0)

    @property
    def outcome(self) -> str:
        """pays, doubtful (a profit that chance could explain) or never_pays."""
        if self.best is None:
            return "never_pays"
        return "pays" if self.best.profit.above(0) and self.best.gain * self.performance.events >= FEW else "doubtful"

    @property
    def finding(self) -> ProfitFinding:
        """Why acting does not pay, or else how far it does."""
        if self.limit == 0:
            return "no_budget"
        if self.break_even_rate >= 1:
            return "never_repaid"
        if self.best is None:
            return "no_depth" if self.limit is None else "no_allowed_depth"
        if self.outcome == "doubtful":
            return "doubtful"
        return "everyone" if self.advised and self.advised.depth == 1 else "top"

    @property
    def is_held_back(self) -> bool:
        """Whether it would pay to go deeper than the limit allows."""
        free = best_depth(self.performance.tally, replace(self.terms, most_actions=math.inf))
        return bool(self.limit and free and free > self.limit)

    @cached_property
    def curve(self) -> list[Campaign]:
        """The campaigns as measured, with no correction."""
        steps = {step / CURVE_POINTS for step in range(1, CURVE_POINTS + 1)}
        return [self.measure(depth) for depth in sorted(steps | ({self.best.depth} if self.best else set()))]

    @property
    def summary(self) -> dict[str, object]:
        """The entry in results.json."""
        return {
            "currency": self.given.currency,
            "population": self.terms.population,
            "break_even_rate": self.break_even_rate,
            "limit": self.limit,
            "outcome": self.outcome,
            "best": self.best,
            "hindsight": self.hindsight,
            "everyone": self.everyone,
        }


@dataclass(frozen=True)
class Step:
    """A row of the look-up table: a cut-off that can be applied, scaled to the population."""

    depth: float
    cutoff: float
    is_partial: bool
    actions: float
    events: float
    gain: float

    @classmethod
    def of(cls, campaign: Campaign) -> "Step":
        return cls(**{field.name: getattr(campaign, field.name) for field in fields(cls)})


@dataclass(frozen=True, eq=False)
class Plan:
    """What a manager should do with the model."""

    performance: Performance
    case: BusinessCase | None
    min_events: int
    stated_depth: float | None

    @property
    def one(self) -> Performance:
        """The name by which users' templates may read `performance`."""
        return self.performance

    @property
    def answer(self) -> str:
        """works, no_better, inverted, too_few or unknown."""
        if self.performance.lacking:
            return "unknown"
        if self.performance.smaller_class < self.min_events:
            return "too_few"
        return {"real": "works", "inverted": "inverted"}.get(self.performance.skill, "no_better")

    @property
    def advice(self) -> Advice:
        """What to do with a model that works."""
        if self.case and self.case.outcome != "pays":
            return "doubtful" if self.case.best else "never_pays"
        if self.is_over_limit:
            return "over_limit"
        if self.campaign and not self.campaign.profit.above(0):
            return "depth_may_not_pay"
        if self.step.depth == 1:
            return "everyone_asked" if self.stated_depth else "everyone"
        return "top"

    @cached_property
    def campaign(self) -> Campaign | None:
        """The costs and profit at the plan's depth, if the model works and acting pays."""
        if self.answer == "works" and self.case and self.case.outcome == "pays":
            return self.case.at(self.step.depth)
        return None

    @property
    def has_gains(self) -> bool:
        """Whether there is a gains curve worth drawing."""
        return self.answer not in ("unknown", "too_few") and self.performance.skill != "constant"

    @property
    def population(self) -> float:
        return self.case.terms.population if self.case else self.performance.size

    @cached_property
    def step(self) -> Step:
        """The stated depth; else the most profitable; else the tenth at which the model is furthest ahead of chance."""
        if self.stated_depth:
            return self._near(self.stated_depth)
        if self.case and (best := self.case.advised) and self.case.outcome == "pays":
            return Step.of(best)
        if self.answer != "works":
            return self._near(FEATURED)
        return max(map(self._near, DEPTHS), key=lambda step: round(step.gain - step.depth, 9))

    @cached_property
    def featured(self) -> Step:
        """The step that shows what the model can do, which taking everyone does not."""
        return self.step if self.step.depth < 1 else self._near(FEATURED)

    @cached_property
    def top(self) -> Targeting:
        return targeting(self.performance, self.featured.depth)

    @property
    def is_over_limit(self) -> bool:
        """Whether a stated depth takes more than the budget or the capacity allows."""
        return self.exceeds_limit(self.step)

    def exceeds_limit(self, step: Step) -> bool:
        return self.case is not None and self.case.terms.is_exceeded_by(step.actions)

    @cached_property
    def every_step(self) -> list[Step]:
        """The cut-off nearest to each whole percent. One of `steps`, or the best, displaces that of its percent."""
        own = [self.featured, *self.steps]
        if self.case and (best := self.case.best):
            own.append(Step.of(best))
        taken = {round(step.depth * 100) for step in own}
        others = (self._near(percent / 100) for percent in range(1, 100))
        found = {step.depth: step for step in others if round(step.depth * 100) not in taken}
        return sorted((found | {step.depth: step for step in own}).values(), key=lambda step: step.depth)

    @cached_property
    def steps(self) -> list[Step]:
        """Round depths and the recommended one, which displaces any that lies close to it."""
        apart = (
            step for step in map(self._near, STEPS) if step.depth == 1 or abs(step.depth / self.step.depth - 1) > 0.1
        )
        return sorted({step.depth: step for step in (*apart, self.step)}.values(), key=lambda step: step.depth)

    def _near(self, depth: float) -> Step:
        stop = stop_near(self.performance.tally, depth)
        events = stop.gain * self.performance.tally.base_rate * self.population
        return Step(stop.share, stop.cutoff, False, stop.share * self.population, events, stop.gain)
