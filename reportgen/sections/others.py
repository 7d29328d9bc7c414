"""In monitoring, the segments, grades and challengers that have no section of their own."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from reportgen import memory
from reportgen.checks.check import Check
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.ranking import Paired, auc, auc_difference
from reportgen.sections.base import Entry, NoOptions, Section, under
from reportgen.sources.counts import Slice

MOST_PERIODS = 24


@dataclass(frozen=True)
class Rival:
    """A challenger's Gini and the champion's, on all the rows with an outcome that both scored."""

    model: str
    gini: Estimate
    champion: Estimate
    difference: Estimate

    @classmethod
    def of(cls, model: str, pair: Paired) -> "Rival":
        champion, own = map(auc, pair.tallies)
        for tally in pair.tallies:
            tally.release_all()  # the test needs their room
        memory.release()
        difference, _ = auc_difference(pair, (champion, own))
        return cls(model, own.rescaled(2, -1), champion.rescaled(2, -1), difference.rescaled(2))


@dataclass(frozen=True)
class Beside:
    """A challenger and the champion in one period, on the rows with an outcome that both scored."""

    rows: int
    events: int
    gini: Estimate
    champion_gini: Estimate
    oe_ratio: Estimate
    champion_oe_ratio: Estimate


class Others(Section[NoOptions]):
    name = "others"

    @property
    def belongs(self) -> bool:
        return bool(self.quiet or self.rivals or self.shadows)

    def shows(self, check: str) -> bool:
        return check in self.quiet

    @cached_property
    def quiet(self) -> dict[str, Check | None]:
        """The checks of the config's segments and grades, unless they are off. Scores give the grades no check."""
        config = self.study.config
        wanted = {"segments": config.segments, "grade_backtest": config.has_grades}
        return {name: self.verdict.find(name) for name, given in wanted.items() if given and not self.is_off(name)}

    @cached_property
    def rivals(self) -> list[Rival]:
        """None where the periods span several versions, whose scores cannot be pooled."""
        pairs = self.study.datasets[self.study.config.assessed].pairs if len(self.study.versions.terms) < 2 else {}
        return [Rival.of(model, pair) for model, pair in pairs.items() if pair.tallies[0].has_both_classes]

    @cached_property
    def shadows(self) -> dict[str, dict[str, Beside]]:
        """For each challenger, the mature periods up to the reported one in which it scored."""
        study = self.study
        due = [period for period in study.timeline.mature if period <= (study.period or "")]
        return {
            model: {period: self._beside(model, period, *periods[period]) for period in due if period in periods}
            for model, periods in study.datasets[study.config.assessed].shadows.items()
        }

    def _beside(self, model: str, period: str, champion: Slice, challenger: Slice) -> Beside:
        config = self.study.config
        effect = self.study.timeline.cohorts[period].whole.design_effect
        ours = replace(self.study.measured(config.assessed, config.champion, champion), design_effect=effect)
        theirs = replace(self.study.measured(config.assessed, model, challenger), design_effect=effect)
        found = Beside(ours.rows, ours.events, theirs.gini, ours.gini, theirs.oe_ratio, ours.oe_ratio)
        for each in (champion, challenger):
            each.tally.release_all()
        return found

    def calendar(self, model: str) -> dict[str, Beside | None]:
        """A challenger's latest periods, with None for a gap."""
        found = self.shadows[model]
        periods = [each for each in self.verdict.calendar(max(found, default=None)) if each >= min(found)]
        return {period: found.get(period) for period in periods[-MOST_PERIODS:]}

    def standing(self, model: str) -> tuple[int, int]:
        """In how many of those periods the challenger has the higher Gini, and how many have a Gini."""
        pairs = [(each.gini.value, each.champion_gini.value) for each in self.calendar(model).values() if each]
        is_ahead = [theirs > ours for theirs, ours in pairs if theirs is not None and ours is not None]
        return sum(is_ahead), len(is_ahead)

    def results(self) -> Iterator[Entry]:
        for model, periods in self.shadows.items():
            yield under(self.study.performance(self.study.config.assessed, model), "beside_champion"), periods
