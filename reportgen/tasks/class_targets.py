"""What a diagnosis of several classes searches for: more errors than before, or a probability that is off."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.metrics.class_counts import ClassCounts
from reportgen.metrics.class_groups import ErrorSums
from reportgen.metrics.estimate import DesignEffect
from reportgen.sources.counting.classes import Output
from reportgen.sources.counting.sums import Terms, UsableRows
from reportgen.sources.counts import Slice
from reportgen.tasks.performance import Performance
from reportgen.tasks.target import Breach, Target

OF_ERRORS = (None, "accuracy", "accuracy_gain", "mcc", "gini", "kappa")
"""The metrics whose floors more errors would breach."""


@dataclass(frozen=True)
class Errors(Target):
    """The wrong predictions, against those of the same group in the baseline."""

    shares: tuple[float, ...] = ()
    """Of the actual classes, and so the chance that each prediction would be right as a guess."""

    name = "errors"
    sums_type = ErrorSums
    bands = 1
    needs_baseline = True
    waits_for_rows = True

    def concerns(self, breach: Breach) -> bool:
        return breach.fault == "ranking" and breach.metric in OF_ERRORS

    def terms(self, rows: UsableRows) -> Terms:
        predicted = Output.of(rows).predicted
        by_chance = rows.mass.weight * np.array(self.shares)[predicted]
        return Terms(rows.scores[0], predicted == rows.outcome, rows.mass, [by_chance])


@dataclass(frozen=True)
class Confidence(Target):
    """The confidence, as a binary forecast of being right."""

    name = "confidence"
    waits_for_rows = True

    def concerns(self, breach: Breach) -> bool:
        return breach.id == "calibration_level" or (breach.id, breach.code) == ("segments", "oe_ratio")

    def view(self, own: Performance) -> Performance:
        counts = Slice(own.counts.tally)
        return Performance(own.dataset, own.model, counts, own.is_probability, design_effect=own.design_effect)


@dataclass(frozen=True)
class ClassProbability(Target):
    """One class's probability, as a binary forecast of that class."""

    name = "class"
    waits_for_rows = True

    def concerns(self, breach: Breach) -> bool:
        return (breach.id, breach.slice) == ("class_level", self.label)

    def terms(self, rows: UsableRows) -> Terms:
        is_alone = rows.rows.scores[rows.models[0]].position is not None  # as an engine gives it
        given = None if is_alone else Output.of(rows).probabilities
        own = rows.scores[0] if given is None else given[:, self.position]
        return Terms(own, rows.outcome == self.position, rows.mass, [rows.mass.weight * own])

    def view(self, own: Performance) -> Performance:
        sums = own.counts.sums
        spread = isinstance(sums, ClassCounts) and sums.probabilities and sums.probabilities.spread
        tally = spread.against_the_rest(self.position or 0) if spread else own.counts.tally[:0]
        effect = max(own.design_effect.value, own.design_effect.slope)
        return Performance(
            own.dataset, own.model, Slice(tally), True, design_effect=DesignEffect(effect, effect, effect)
        )


def class_targets(whole: Performance, breaches: Sequence[Breach], is_forecast: bool) -> list[Target]:
    """More errors come first, since they also put the probabilities off. A model worse than chance is not searched."""
    assert whole.outcome and isinstance(whole.counts.sums, ClassCounts)
    if whole.lacking or any(each.is_inverted for each in breaches):
        return []
    actual = whole.counts.sums.actual
    return [
        Errors(("ranking",), shares=tuple(actual.weight / actual.total.weight)),
        Confidence(("calibration",)),
        *(ClassProbability(("calibration",), label, at) for at, label in enumerate(whole.outcome.classes)),
    ]
