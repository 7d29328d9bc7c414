"""One of several classes. The tally is that of the model's confidence, and its events are the right predictions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.config.schema import Config
from reportgen.metrics import probability
from reportgen.metrics.class_counts import (
    ClassCounts,
    ClassLevel,
    ProbabilitySums,
    calibration_error,
    chance_of_same_counts,
    level_p,
    mean_estimate,
    mean_of,
)
from reportgen.metrics.class_matrix import ClassMatrix, Statistic, averaged, f1_scores, kappa, precisions, recalls
from reportgen.metrics.distribution import Rounding, ValueCounts, tally_of
from reportgen.metrics.estimate import DesignEffect, Estimate, Undefined
from reportgen.sources.counting.classes import ClassCounting
from reportgen.sources.counts import Slice
from reportgen.tasks.class_targets import class_targets
from reportgen.tasks.figures import COPIES_OUTCOME, KindPerformance
from reportgen.tasks.performance import Doubt, Performance, Precedent, Skill
from reportgen.tasks.task import Task

LEAST_ROWS = 100  # outside the commonest class, from which a model without a mistake is doubted
COPY = 0.999  # the MCC from which a prediction is taken for a copy of the outcome
MISMATCH = 0.25  # the accuracy that matching the classes otherwise must add, to be worth a warning


@dataclass(frozen=True, eq=False)
class OneClass:
    """One class against the rest."""

    whole: "ClassPerformance"
    position: int

    @property
    def name(self) -> str:
        return self.whole.labels[self.position]

    @property
    def rows(self) -> int:
        return round(self.whole.sums.actual.cell(self.position).rows)

    @property
    def predicted_rows(self) -> int:
        return round(float(self.whole.matrix.rows[:, self.position].sum()))

    @property
    def smaller_class(self) -> int:
        return min(self.rows, self.whole.rows - self.rows)

    @property
    def share(self) -> Estimate:
        return self.whole.measure(lambda matrix: matrix.actual_share(self.position))

    @property
    def predicted_share(self) -> Estimate:
        return self.whole.measure(lambda matrix: matrix.predicted_share(self.position))

    @property
    def precision(self) -> Estimate:
        return self.whole.measure(lambda matrix: matrix.precision(self.position))

    @property
    def recall(self) -> Estimate:
        return self.whole.measure(lambda matrix: matrix.taken_for(self.position, self.position))

    @cached_property
    def f1(self) -> Estimate:
        return self.whole.bootstrapped(lambda cells: f1_scores(cells)[..., self.position], Undefined.NEVER_OCCURS)

    @cached_property
    def binary(self) -> Performance:
        """Its probability as a forecast of a binary outcome. It needs rows and probabilities."""
        whole = self.whole
        assert whole.sums.probabilities and whole.sums.probabilities.spread
        counts = Slice(whole.sums.probabilities.spread.against_the_rest(self.position))
        effect = DesignEffect(whole.inflation, whole.inflation, whole.inflation)
        return Performance(whole.dataset, whole.model, counts, True, design_effect=effect)

    def _ranked(self, figure: Callable[[Performance], Estimate]) -> Estimate:
        if not self.smaller_class:
            reason = Undefined.CONSTANT_OUTCOME if self.rows else Undefined.NEVER_OCCURS
            return self.whole.of_probabilities(lambda _: Estimate.undefined(reason))
        return self.whole.of_probabilities(lambda _: figure(self.binary))

    @property
    def auc(self) -> Estimate:
        return self._ranked(lambda binary: binary.auc)

    @cached_property
    def average_precision(self) -> Estimate:
        return self._ranked(lambda binary: binary.average_precision)

    @cached_property
    def level(self) -> ClassLevel:
        """It needs rows and probabilities."""
        return self.whole.sums.level(self.position, self.whole.inflation)

    @property
    def oe_ratio(self) -> Estimate:
        return self.whole.of_probabilities(lambda _: self.level.oe_ratio)


class ClassPerformance(KindPerformance):
    """One model's figures for several classes. MCC stands for Gini, and O/E is the accuracy over the confidence."""

    mean_name = "accuracy"
    levels_are_compared = True
    all_metrics = (
        "accuracy", "majority_accuracy", "accuracy_gain", "balanced_accuracy", "mcc", "kappa", "kappa_linear",
        "kappa_quadratic", "within_one_accuracy", "macro_precision", "macro_recall", "macro_f1", "macro_auc",
        "weighted_precision", "weighted_recall", "weighted_f1", "weighted_auc", "hand_till_auc", "top_2_accuracy",
        "top_3_accuracy", "log_loss", "brier", "mean_confidence", "top_label_oe_ratio", "top_label_miscalibration",
        "top_label_ece", "gini", "oe_ratio", "mean_predicted",
    )  # fmt: skip
    period_metrics = ("accuracy", "majority_accuracy", "balanced_accuracy", "macro_f1", "gini", "oe_ratio", "brier")
    compared_metrics = ("accuracy", "gini", "brier", "oe_ratio")
    level_metrics = ("accuracy", "majority_accuracy", "mcc", "gini", "mean_predicted", "oe_ratio")

    @property
    def sums(self) -> ClassCounts:
        assert isinstance(self.counts.sums, ClassCounts)
        return self.counts.sums

    @property
    def labels(self) -> tuple[str, ...]:
        assert self.outcome
        return self.outcome.classes

    @property
    def is_ordered(self) -> bool:
        return bool(self.outcome and self.outcome.ordered)

    @cached_property
    def classes(self) -> list[OneClass]:
        return [OneClass(self, position) for position in range(self.sums.size)]

    @property
    def commonest(self) -> OneClass:
        return self.classes[self.matrix.commonest]

    @property
    def inflation(self) -> float:
        """The design effect of every figure that has none of its own: the largest of those measured."""
        return max(self.design_effect.value, self.design_effect.slope)

    @cached_property
    def matrix(self) -> ClassMatrix:
        return ClassMatrix(self.sums.matrix.inflated(self.inflation))

    def release_resamples(self) -> None:
        vars(self).pop("matrix", None)

    @cached_property
    def top_label(self) -> Performance:
        """The confidence as a forecast of being right."""
        effect = replace(self.design_effect, ranking=self.inflation)
        about = self.dataset, self.model, self.counts, self.is_probability
        return Performance(*about, is_waiting=self.is_waiting, design_effect=effect)

    @staticmethod
    def evidence(events: int, others: int) -> int:
        """For a stored baseline, which keeps only the right and the wrong predictions."""
        return events + others

    @property
    def smaller_class(self) -> int:
        """The rows outside the commonest class."""
        return self.rows - round(float(self.sums.actual.rows.max()))

    @cached_property
    def precedent(self) -> Precedent:
        return Precedent(self.rows, self.metrics(("gini",)))

    @property
    def lacking(self) -> Undefined | None:
        return self._without_rows or (None if self.smaller_class else Undefined.CONSTANT_OUTCOME)

    @property
    def skill(self) -> Skill:
        if self.lacking:
            return "none"
        if np.count_nonzero(self.matrix.rows.sum(axis=0)) == 1:
            return "constant"
        return "real" if self.gini.above(0) else "inverted" if self.gini.below(0) else "unproven"

    def rounding(self, digits: int | None) -> Rounding | None:
        spread = self.sums.probabilities and self.sums.probabilities.spread
        digits = (spread and spread.digits) or digits
        return Rounding(digits, None) if digits else None

    @property
    def drifting(self) -> Slice:
        """The predicted classes, by their positions."""
        predicted = ValueCounts(np.arange(self.sums.size, dtype=np.float64), self.sums.predicted)
        return Slice(tally_of(ValueCounts.empty(), ValueCounts.empty(), True), predicted, self.counts.unscored)

    @property
    def drift_edges(self) -> tuple[float, ...]:
        return tuple(position + 0.5 for position in range(self.sums.size - 1))

    def coincidence(self, with_outcomes: bool) -> float:
        """Labels alone leave only counts to compare, which two periods can share by chance."""
        counts = self.sums.matrix if with_outcomes else self.sums.predicted
        return 0.0 if self.is_probability else chance_of_same_counts(counts.rows)

    def measure(self, compute: Callable[[ClassMatrix], Estimate]) -> Estimate:
        return Estimate.undefined(self._without_rows) if self._without_rows else compute(self.matrix)

    def bootstrapped(self, statistic: Statistic, if_undefined: Undefined, floor: float = 0.0) -> Estimate:
        return self.measure(lambda matrix: matrix.bootstrapped(statistic, if_undefined, floor))

    def of_probabilities(self, compute: Callable[[ProbabilitySums], Estimate]) -> Estimate:
        sums = self.sums.probabilities
        if self._without_rows or not sums:
            return Estimate.undefined(self._without_rows or Undefined.NO_CLASS_PROBABILITIES)
        return compute(sums)

    def _average(self, by_class: Statistic, is_weighted: bool) -> Estimate:
        return self.bootstrapped(averaged(by_class, is_weighted), Undefined.NEVER_PREDICTED)

    def _kappa(self, power: int) -> Estimate:
        if power and not self.is_ordered:
            return Estimate.undefined(Undefined.NOT_ORDERED)
        distances = self.matrix.distances
        return self.bootstrapped(kappa(distances**power * (distances > 0)), Undefined.CONSTANT_OUTCOME, -1.0)

    def _of_two_classes(self, compute: Callable[[ProbabilitySums], Estimate]) -> Estimate:
        return self.of_probabilities(lambda sums: Estimate.undefined(self.lacking) if self.lacking else compute(sums))

    def _mean_auc(self, is_weighted: bool) -> Estimate:
        present = [each for each in self.classes if each.rows]
        weights = [self.sums.actual.weight[each.position] for each in present] if is_weighted else None
        return self._of_two_classes(lambda _: mean_estimate([each.auc for each in present], weights))

    def _loss(self, column: int) -> Estimate:
        return self.of_probabilities(
            lambda sums: mean_of(sums.losses[:, column], self.sums.matrix.total, self.inflation)
        )

    @property
    def accuracy(self) -> Estimate:
        return self.event_rate

    @property
    def error_rate(self) -> Estimate:
        return self.accuracy.rescaled(-1, 1)

    @cached_property
    def mean_score(self) -> Estimate:
        return self.top_label.mean_score if self.is_probability else Estimate.undefined(Undefined.NOT_A_PROBABILITY)

    @cached_property
    def gini(self) -> Estimate:
        """MCC, but 0 for a model that always predicts the same class, so that the checks see that fault."""
        if self.lacking:
            return Estimate.undefined(self.lacking)
        return ClassMatrix(self.sums.matrix.inflated(self.design_effect.ranking)).mcc

    @property
    def mcc(self) -> Estimate:
        return Estimate.undefined(Undefined.CONSTANT_SCORE) if self.skill == "constant" else self.gini

    @cached_property
    def within_one_accuracy(self) -> Estimate:
        return self.measure(lambda own: own.within(1)) if self.is_ordered else Estimate.undefined(Undefined.NOT_ORDERED)

    @cached_property
    def hand_till_auc(self) -> Estimate:
        def compute(sums: ProbabilitySums) -> Estimate:
            assert sums.spread
            return sums.spread.hand_till_auc(self.inflation)

        return self._of_two_classes(compute)

    @cached_property
    def top_label_ece(self) -> Estimate:
        return self._forecast(calibration_error)

    majority_accuracy = cached_property(lambda self: self.commonest.share)
    accuracy_gain = cached_property(lambda self: self.measure(lambda matrix: matrix.accuracy_gain))
    kappa = cached_property(lambda self: self._kappa(0))
    kappa_linear = cached_property(lambda self: self._kappa(1))
    kappa_quadratic = cached_property(lambda self: self._kappa(2))
    macro_precision = cached_property(lambda self: self._average(precisions, False))
    macro_recall = cached_property(lambda self: self._average(recalls, False))
    macro_f1 = cached_property(lambda self: self._average(f1_scores, False))
    macro_auc = cached_property(lambda self: self._mean_auc(False))
    weighted_precision = cached_property(lambda self: self._average(precisions, True))
    weighted_f1 = cached_property(lambda self: self._average(f1_scores, True))
    weighted_auc = cached_property(lambda self: self._mean_auc(True))
    top_2_accuracy = cached_property(
        lambda self: self.of_probabilities(lambda own: own.top_accuracy(2, self.inflation))
    )
    top_3_accuracy = cached_property(
        lambda self: self.of_probabilities(lambda own: own.top_accuracy(3, self.inflation))
    )
    log_loss = cached_property(lambda self: self._loss(0))
    brier = cached_property(lambda self: self._loss(1))
    balanced_accuracy = property(lambda self: self.macro_recall)
    weighted_recall = property(lambda self: self.accuracy)
    mean_confidence = property(lambda self: self.mean_predicted)
    top_label_oe_ratio = property(lambda self: self.oe_ratio)
    top_label_miscalibration = property(lambda self: self.top_label.miscalibration)

    @cached_property
    def always_commonest(self) -> "ClassPerformance":
        """The model that knows only how common each class is in these rows. It needs rows."""
        size = self.sums.size
        actual = self.sums.actual
        positions = np.arange(size)
        shares = np.tile(actual.weight / actual.total.weight, (size, 1))
        matrix = actual.gathered(positions * size + self.matrix.commonest, size * size)
        is_right = positions == self.matrix.commonest
        sides = (ValueCounts.of(shares.max(axis=1)[side], actual[side]) for side in (is_right, ~is_right))
        sums = ClassCounts(matrix, actual.reweighted(0.0), ProbabilitySums.of(shares, positions, actual))
        return replace(self, counts=Slice(tally_of(next(sides), next(sides), True), sums=sums))

    def level_p(self, is_thin: bool, correlation: float = 0.0, like: Sequence[Precedent] = ()) -> float:
        tally = self.rate_tally
        observed = tally.events.total.weight
        expected = probability.expected_weight(tally)
        return level_p(observed, expected, tally.total.weight, probability.event_variance(tally))

    def tested_auc(self, is_thin: bool, like: Sequence[Precedent] = ()) -> Estimate:
        """The error is at least that of the baseline or the whole, at this many rows. Too few rows show nothing."""
        if self.auc.value is None:
            return self.auc
        others = (((other.estimates["gini"].se or 0.0) / 2) ** 2 * other.smaller_class / self.rows for other in like)
        return Estimate.normal(self.auc.value, 1.0 if is_thin else max([(self.auc.se or 0.0) ** 2, *others]), 0.0, 1.0)

    def doubts(self, config: Config) -> Iterator[Doubt]:
        if self.lacking or self.smaller_class < config.policy.min_events:
            return
        if self.smaller_class >= LEAST_ROWS and (self.gini.value or 0.0) > COPY:
            yield COPIES_OUTCOME
        rematched = self.matrix.rematched_accuracy
        is_clear = self.accuracy.below(rematched - MISMATCH / 2) and self.majority_accuracy.below(rematched)
        if is_clear and rematched - (self.accuracy.value or 0.0) > MISMATCH:
            what = f"would be right on {rematched:.0%} of the rows if its classes were named otherwise."
            mend = f"Check that each class has its own column or label under models.{self.model}."
            yield Doubt("mismatched_classes", what, mend, {"accuracy": rematched})


CLASS = Task(
    name="class",
    performance=ClassPerformance,
    counting=lambda config: ClassCounting(len(config.outcome.classes), config.champion),
    checks=(
        "ranking", "gini_fall", "leakage", "calibration_level", "class_level", "segments", "score_psi", "feature_psi",
        "data_quality",
    ),
    presets={
        "validation": "summary diagnosis data confusion classes lift calibration stability features comparison "
        "segments scope findings opinion methods provenance",
        "monitoring": "status diagnosis trends drift features confusion classes calibration segments comparison "
        "findings methods provenance",
    },
    templates=("class",),
    omitted_warnings=(
        "predicted_label", "single_class", "inverted", "few_events", "copied_rows", "outcomes_left_out",
        "possible_sentinels", "constant_score", "events_cease",
    ),
    ranking_figure="mcc",
    targets=class_targets,
)  # fmt: skip
