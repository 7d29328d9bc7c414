"""The sections for several classes: the confusion matrix, each class, gains, calibration, comparison and the brief."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from reportgen.config.costs import ConfusionOptions
from reportgen.config.fields import Settings
from reportgen.config.schema import Config
from reportgen.metrics.bands import Band
from reportgen.metrics.class_counts import ClassPairCounts, mean_of
from reportgen.metrics.class_matrix import MixUp
from reportgen.metrics.estimate import Estimate, Undefined, clear_of_chance, rate
from reportgen.metrics.gains import stop_near
from reportgen.metrics.influence import Linearised
from reportgen.metrics.tally import Floats, run_starts
from reportgen.sections.base import BriefOptions, DepthOptions, Entry, NoOptions, PlainBrief, Section, under
from reportgen.sources.counts import PairSums
from reportgen.tasks.classes import ClassPerformance, OneClass

OptionsT = TypeVar("OptionsT", bound=Settings)
MOST_MIX_UPS = 6
MOST_PANELS = 12
PANEL_BANDS = 20
LEAST_DISAGREEMENTS = 10  # rows that only one of two models gets right, below which neither is called better
BRIEF_STEPS = (0.25, 0.5, 0.75, 0.9, 1.0)
NEAR = 0.03  # how far rounding a cut-off may change the share that it takes, relative to that


class ClassSection(Section[OptionsT]):
    kinds = ("class",)

    @property
    def focus(self) -> ClassPerformance:
        assert isinstance(self.study.focus, ClassPerformance)
        return self.study.focus

    @property
    def belongs(self) -> bool:
        return not self.focus.is_waiting

    @property
    def measured(self) -> list[ClassPerformance]:
        """Every model on every dataset, and in monitoring the period that is judged."""
        found = dict.fromkeys((*self.study.wholes, self.focus))
        return [each for each in found if isinstance(each, ClassPerformance)]

    @property
    def has_probabilities(self) -> bool:
        """Whether the champion gives one for each class."""
        return bool(self.study.config.models[self.study.config.champion].columns)

    @property
    def large_classes(self) -> list[OneClass]:
        """Those with enough rows to be assessed."""
        return [each for each in self.focus.classes if each.smaller_class >= self.study.config.policy.min_events]

    @property
    def panels(self) -> list[OneClass]:
        """The classes that get a chart of their own: the largest, in their declared order."""
        largest = sorted(self.large_classes, key=lambda each: -each.rows)[:MOST_PANELS]
        return sorted(largest, key=lambda each: each.position) if self.has_probabilities else []

    @property
    def by_recall(self) -> list[OneClass]:
        """The large classes, the hardest to find first, and among equals the larger."""
        return sorted(self.large_classes, key=lambda each: (each.recall.value or 0.0, -each.rows))

    @property
    def never_predicted(self) -> list[OneClass]:
        return [each for each in self.focus.classes if each.rows and each.precision.value is None]


def mix_up_costs(config: Config) -> Floats:
    """What one row costs in each cell of the confusion matrix, wherever the report shows it."""
    places = np.arange(len(config.outcome.classes), dtype=np.float64)
    distances = np.abs(places[:, None] - places)
    costs: Floats = distances if config.outcome.ordered else np.minimum(distances, 1.0)
    for choice in config.sections or ():
        for line in choice.options.costs if isinstance(choice.options, ConfusionOptions) else ():
            for cell in line.cells(config.outcome.classes):
                costs[cell] = line.cost
    return costs


@dataclass(frozen=True)
class MeanCost:
    """What the mistakes cost for a row, on average: the model's, and those of always predicting the cheapest class."""

    model: float
    without_model: float
    cheapest_class: int


class ConfusionSection(ClassSection[ConfusionOptions]):
    name = "confusion"
    Options = ConfusionOptions
    prominence = 3
    checks = ("ranking", "leakage")

    @cached_property
    def costs(self) -> Floats:
        return mix_up_costs(self.study.config)

    @cached_property
    def mix_ups(self) -> list[MixUp]:
        return self.focus.matrix.mix_ups(self.costs, MOST_MIX_UPS)

    @property
    def mean_cost(self) -> MeanCost | None:
        """Only where costs are stated."""
        if not (self.options.costs and self.focus.rows):
            return None
        cheapest, cost = self.focus.matrix.cheapest_answer(self.costs)
        return MeanCost(self.focus.matrix.mean_cost(self.costs), cost, cheapest)

    def results(self) -> Iterator[Entry]:
        for performance in self.measured:
            yield under(performance, "confusion"), performance.matrix.rows.round().astype(int).tolist()
        labels = self.focus.labels
        named = [
            vars(each) | {"actual": labels[each.actual], "predicted": labels[each.predicted]} for each in self.mix_ups
        ]
        yield under(self.focus, "mix_ups"), named
        if found := self.mean_cost:
            yield under(self.focus, "mean_cost"), vars(found) | {"cheapest_class": labels[found.cheapest_class]}


class EachClass(ClassSection[NoOptions]):
    name = "classes"
    prominence = 2
    figures = ("share", "predicted_share", "precision", "recall", "f1", "auc", "average_precision", "oe_ratio")

    @property
    def averages(self) -> list[str]:
        """The metrics of the whole that apply to this model and these classes."""
        size = len(self.focus.labels)
        names = ["accuracy", "balanced_accuracy", "macro_precision", "macro_f1", "weighted_precision", "weighted_f1"]
        names += ["mcc", "kappa"]
        names += ["within_one_accuracy", "kappa_linear", "kappa_quadratic"] * (self.focus.is_ordered and size > 2)
        if self.has_probabilities:
            names += ["top_2_accuracy", "top_3_accuracy"][: size - 2]
            names += ["macro_auc", "weighted_auc", "hand_till_auc", "log_loss", "brier"]
        return names

    def without_model(self, name: str) -> float | None:
        """A metric for always naming the commonest class, with each class's share as its probability."""
        if name.endswith("auc"):
            return None if self.focus.lacking else 0.5
        estimate: Estimate = getattr(self.focus.always_commonest, "gini" if name == "mcc" else name)
        return None if name.endswith("precision") else estimate.value

    def shows(self, check: str) -> bool:
        return check.rpartition("_")[0] in self.averages

    def results(self) -> Iterator[Entry]:
        for performance in self.measured:
            rows = [
                {"class": each.name, "rows": each.rows} | {name: getattr(each, name) for name in self.figures}
                for each in performance.classes
            ]
            yield under(performance, "classes"), rows


class ClassGains(ClassSection[DepthOptions]):
    name = "lift"
    Options = DepthOptions

    @property
    def belongs(self) -> bool:
        return bool(self.panels)

    def gain(self, own: OneClass) -> Estimate:
        return own.binary.gain_at(self.options.depth)

    @property
    def by_auc(self) -> list[OneClass]:
        """The classes drawn, the hardest to pick out first."""
        return sorted(self.panels, key=lambda each: each.auc.value or 0.0)

    def results(self) -> Iterator[Entry]:
        gains = {each.name: self.gain(each) for each in self.panels}
        yield under(self.focus, "lift"), {"depth": self.options.depth, "gains": gains}


class ClassCalibration(ClassSection[NoOptions]):
    name = "calibration"
    prominence = 1
    checks = ("calibration_level", "class_level")

    @property
    def belongs(self) -> bool:
        return self.focus.is_probability and not self.focus.is_waiting and (self.is_news or self.is_unsettled)

    @property
    def bands(self) -> tuple[Band, ...]:
        """Of the confidence."""
        return self.focus.top_label.bands() if self.focus.is_probability and self.focus.rows else ()

    def points(self, own: OneClass) -> tuple[list[float], list[Estimate]]:
        """A class's mean probability and its share, in bands that each expect about as many of its rows."""
        tally = own.binary.rate_tally
        expected = tally.everyone.weight * tally.scores
        count = int(np.clip(own.rows // PANEL_BANDS, 3, 8))
        before = (np.cumsum(expected) - expected / 2) / (expected.sum() or 1.0)
        pooled = tally.pooled(run_starts(np.minimum(np.floor(before * count), count - 1)))
        shares = [rate(pooled.events.cell(at), pooled.non_events.cell(at)) for at in range(len(pooled))]
        return pooled.scores.tolist(), shares


@dataclass(frozen=True)
class ClassDuel:
    """The champion against one challenger, on the rows that both scored."""

    challenger: str
    rows: int
    differ: Estimate
    accuracy_gain: Estimate
    mcc_gain: Estimate
    brier_saved: Estimate
    conclusion: Literal["better", "worse", "unclear", "same", "too_few"]


class ClassComparison(ClassSection[NoOptions]):
    name = "comparison"
    negligible = 1e-9
    """A Brier score that rounding could save."""
    prominence = 2

    @property
    def belongs(self) -> bool:
        return bool(self.duels) or (len(self.study.config.models) > 1 and not self.study.period)

    def _duel(self, model: str, counted: PairSums) -> ClassDuel | None:
        config = self.study.config
        pair = counted.sums
        assert isinstance(pair, ClassPairCounts)
        if not pair.cells.total.rows:
            return None
        effect = counted.design_effect
        gain = pair.mcc_gain.estimate(effect.ranking)
        saved = Estimate.undefined(Undefined.NO_CLASS_PROBABILITIES)
        if config.models[model].columns and self.has_probabilities:
            saved = mean_of(pair.brier_saved, pair.cells.total, effect.slope, -np.inf)
        is_shown = pair.cells.rows @ np.abs(pair.gained) >= LEAST_DISAGREEMENTS
        conclusion: Literal["better", "worse", "unclear", "same", "too_few"] = "unclear"
        if pair.outside_commonest < config.policy.min_events:
            conclusion = "too_few"
        elif not pair.differ.value:
            conclusion = "same"
        elif is_shown and (gain.above(0) or gain.below(0)):
            conclusion = "better" if gain.above(0) else "worse"
        accuracy = Linearised.mean(pair.gained, pair.cells).estimate(effect.calibration, -1.0, 1.0)
        return ClassDuel(model, round(pair.cells.total.rows), pair.differ, accuracy, gain, saved, conclusion)

    def duels_on(self, dataset: str) -> list[ClassDuel]:
        found = (self._duel(*item) for item in self.study.datasets[dataset].pair_sums.items())
        duels = [duel for duel in found if duel]
        tested = [duel for duel in duels if duel.conclusion not in ("too_few", "same")]
        are_clear = clear_of_chance([duel.mcc_gain for duel in tested])
        doubted = {duel.challenger for duel, is_clear in zip(tested, are_clear, strict=True) if not is_clear}
        return [replace(duel, conclusion="unclear") if duel.challenger in doubted else duel for duel in duels]

    @cached_property
    def duels(self) -> list[ClassDuel]:
        return self.duels_on(self.study.config.assessed)

    def results(self) -> Iterator[Entry]:
        for dataset in self.study.datasets:
            for duel in self.duels_on(dataset):
                metrics = {name: each for name, each in vars(duel).items() if isinstance(each, Estimate)}
                entry = {"rows": duel.rows, "conclusion": duel.conclusion, "metrics": metrics}
                yield ("datasets", dataset, "comparisons", duel.challenger), entry


@dataclass(frozen=True)
class SureRows:
    """The rows on which the model is most confident, down to a cut-off that can be applied."""

    depth: float
    cutoff: float
    rows: int
    accuracy: Estimate
    accuracy_of_rest: Estimate


@dataclass(frozen=True)
class ClassPlan:
    """What a brief says of the predictions."""

    answer: Literal["works", "no_gain", "no_better", "inverted", "too_few", "unknown"]
    """With no_gain, the model beats chance, but is not shown to be right more often than the commonest class."""
    steps: list[SureRows]
    step: SureRows | None
    """The one that the text speaks of."""
    campaign = None

    @property
    def has_gains(self) -> bool:
        """Whether there is a chart."""
        return self.answer not in ("too_few", "unknown")


class ClassBrief(PlainBrief, ClassSection[BriefOptions]):
    belongs = True

    def _step(self, depth: float) -> SureRows:
        """The cut-off has the fewest digits at which it takes about the same rows."""
        tally = self.focus.rate_tally
        stop = stop_near(tally, depth)
        shares = np.append(0.0, tally.flagged / tally.flagged[-1])
        short = (round(stop.cutoff, digits) for digits in range(2, 7) if depth < 1)
        near = (each for each in short if abs(shares[tally.cells_flagged_at(each)] - stop.share) < stop.share * NEAR)
        cutoff = next(near, stop.cutoff)
        edge = tally.cells_flagged_at(cutoff)
        top, rest = (rate(part.events.total, part.non_events.total) for part in (tally[:edge], tally[edge:]))
        return SureRows(float(shares[edge]), cutoff, round(tally[:edge].total.rows), top, rest)

    @cached_property
    def plan(self) -> ClassPlan:
        case = self.ranking_case
        if case != "real":
            answers = {"none": "unknown", "too_few": "too_few", "inverted": "inverted"}
            return ClassPlan(answers.get(case, "no_better"), [], None)  # type: ignore[arg-type]
        answer: Literal["works", "no_gain"] = "works" if self.focus.accuracy_gain.above(0) else "no_gain"
        if not self.focus.is_probability or self.focus.top_label.skill != "real":
            return ClassPlan(answer, [], None)
        wanted = self.options.depth or 0.5
        steps = list({step.depth: step for step in map(self._step, sorted({*BRIEF_STEPS, wanted}))}.values())
        step = min(steps[:-1], key=lambda each: abs(each.depth - wanted), default=None)
        return ClassPlan(answer, steps if step else [], step)

    @property
    def answer(self) -> str:
        return "works" if self.plan.answer == "no_gain" else self.plan.answer

    def results(self) -> Iterator[Entry]:
        yield under(self.focus, "brief"), {"answer": self.plan.answer, "top": self.plan.step, "steps": self.plan.steps}


CLASS_SECTIONS = (ConfusionSection, EachClass, ClassGains, ClassCalibration, ClassComparison, ClassBrief)
