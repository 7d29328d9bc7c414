"""The champion against each challenger, on the rows that both scored."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from pydantic import Field

from reportgen.checks.judging import too_little
from reportgen.config.fields import Settings, Share
from reportgen.metrics.distribution import Rounding
from reportgen.metrics.estimate import Estimate, holm, rate
from reportgen.metrics.gains import Stop, stop_near
from reportgen.metrics.ranking import Paired, auc_difference, swap_sets
from reportgen.sections.base import Entry, Section
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance

LEVEL = 0.05  # matches the 95% interval of the difference
COMPARED = ("auc", "gini", "ks", "top_decile_lift", "brier", "log_loss", "oe_ratio", "calibration_slope")
GROUPS = {(True, True): "both", (False, True): "swapped_in", (True, False): "swapped_out", (False, False): "neither"}
Conclusion = Literal["better", "worse", "negligible", "no_real_difference", "not_assessed"]


class ComparisonOptions(Settings):
    depth: Share = 0.1
    """The share of the list at which to see who is swapped in and out."""
    margin: float = Field(0.005, ge=0, lt=0.5)
    """A difference in AUC smaller than this is called negligible, even where it is significant."""


@dataclass(frozen=True)
class SwapGroup:
    n: float
    events: float
    event_rate: Estimate


@dataclass(frozen=True)
class Swaps:
    """At each model's own cut-off nearest to the depth."""

    champion: Stop
    challenger: Stop
    groups: dict[str, SwapGroup]


@dataclass(frozen=True)
class Challenge:
    """The champion against one challenger, on the rows that both scored."""

    champion: Performance
    challenger: Performance
    difference: Estimate
    p: Estimate
    adjusted_p: float | None
    """Holm-adjusted over the challengers."""
    conclusion: Conclusion
    swaps: Swaps | None
    margin: float

    @property
    def finding(self) -> Conclusion | Literal["cannot_tell"]:
        """The conclusion, except that no real difference needs the whole interval inside the margin.

        Users' templates look `conclusion` up among its five values, so it cannot take a sixth.
        """
        reach = max(abs(self.difference.low or 0.0), abs(self.difference.high or 0.0))
        return "cannot_tell" if self.conclusion == "no_real_difference" and reach > self.margin else self.conclusion

    @property
    def is_lost_to_adjustment(self) -> bool:
        """Whether the difference would be significant, were this the only challenger."""
        return self.conclusion == "no_real_difference" and self.p.value is not None and self.p.value < LEVEL


class Comparison(Section[ComparisonOptions]):
    name = "comparison"
    prominence = 2
    Options = ComparisonOptions

    @property
    def belongs(self) -> bool:
        return len(self.study.config.models) > 1

    @cached_property
    def by_dataset(self) -> dict[str, list[Challenge]]:
        return {name: list(self._challenges(name)) for name in self.study.datasets}

    @property
    def duels(self) -> list[Challenge]:
        return self.by_dataset[self.study.config.assessed]

    @property
    def usable(self) -> list[Challenge]:
        return [challenge for challenge in self.duels if not challenge.champion.lacking]

    @property
    def best_first(self) -> list[Challenge]:
        return sorted(self.usable, key=lambda challenge: challenge.difference.value or 0.0, reverse=True)

    @property
    def has_same_rows(self) -> bool:
        return len({challenge.champion for challenge in self.usable}) == 1

    @property
    def drawn(self) -> list[Performance]:
        """The champion and the five best challengers."""
        champion = self.usable[0].champion if self.has_same_rows else self.study.focus
        return [champion, *(challenge.challenger for challenge in self.best_first[:5])]

    @property
    def axis_top(self) -> float:
        bands = [band for each in self.drawn if each.is_probability for band in each.forecast.bands()]
        return min(max(max(band.mean_score, band.event_rate.value or 0) for band in bands) * 1.08, 1)

    def rounding(self, dataset: str, model: str) -> Rounding | None:
        """How the paired scores were rounded, with the bound on the error in the difference of the two AUCs."""
        pair = self.study.datasets[dataset].pairs[model]
        first, second = (Rounding.of(tally, pair.digits) for tally in pair.tallies)
        if not (first and second):
            return None
        return replace(first, auc_error_bound=(first.auc_error_bound or 0.0) + (second.auc_error_bound or 0.0))

    def _challenges(self, dataset: str) -> Iterator[Challenge]:
        pairs = self.study.datasets[dataset].pairs
        for tally in (tally for pair in pairs.values() for tally in pair.tallies):
            tally.release_sums()  # the test needs their room
        tests = {model: auc_difference(pair) for model, pair in pairs.items()}
        known = {model: p.value for model, (_, p) in tests.items() if p.value is not None}
        adjusted = dict(zip(known, holm(list(known.values())), strict=True))
        for model, pair in pairs.items():
            champion, challenger = (
                self._on_common_rows(dataset, name, pair, side)
                for side, name in enumerate((self.study.config.champion, model))
            )
            conclusion = self._conclusion(champion, tests[model][0], adjusted.get(model))
            swaps = None if champion.lacking else self._swaps(pair)
            yield Challenge(
                champion, challenger, *tests[model], adjusted.get(model), conclusion, swaps, self.options.margin
            )

    def _on_common_rows(self, dataset: str, model: str, pair: Paired, side: int) -> Performance:
        own, common = self.study.performance(dataset, model), pair.tallies[side]
        if own.rows == common.total.rows:
            return own
        return replace(self.study.measured(dataset, model, Slice(common)), design_effect=pair.design_effects[side])

    def _conclusion(self, champion: Performance, difference: Estimate, p: float | None) -> Conclusion:
        if p is None or difference.value is None or too_little(champion, self.study.config.policy):
            return "not_assessed"
        if p >= LEVEL:
            return "no_real_difference"
        if abs(difference.value) < self.options.margin:
            return "negligible"
        return "better" if difference.value > 0 else "worse"

    def _swaps(self, pair: Paired) -> Swaps:
        first, second = (stop_near(tally, self.options.depth) for tally in pair.tallies)
        found = swap_sets(pair, (first.cutoff, second.cutoff))
        totals = {name: found[key] for key, name in GROUPS.items()}
        groups = {
            name: SwapGroup((hit + miss).weight, hit.weight, rate(hit, miss)) for name, (hit, miss) in totals.items()
        }
        return Swaps(first, second, groups)

    @property
    def has_better(self) -> bool:
        """Whether a challenger ranks better than the champion, by enough to matter."""
        return any(duel.conclusion == "better" for duel in self.duels)

    def results(self) -> Iterator[Entry]:
        for dataset, challenges in self.by_dataset.items():
            for challenge in challenges:
                entry = {
                    "metrics": {"auc_difference": challenge.difference, "delong_p": challenge.p},
                    "rows": challenge.champion.rows,
                    "adjusted_p": challenge.adjusted_p,
                    "conclusion": challenge.finding,
                    "champion": challenge.champion.metrics(COMPARED),
                    "challenger": challenge.challenger.metrics(COMPARED),
                    "swaps": challenge.swaps,
                    "rounding": self.rounding(dataset, challenge.challenger.model),
                }
                yield ("datasets", dataset, "comparisons", challenge.challenger.model), entry
