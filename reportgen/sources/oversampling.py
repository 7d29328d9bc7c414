"""Correct an oversampled file to the event rate that the config states."""

from reportgen.errors import DataError, Problem
from reportgen.metrics.tally import Tally
from reportgen.sources.counted import Correction


def correction(dataset: str, tally: Tally, true_rate: float) -> Correction:
    """`tally` is the champion's. One correction serves every model and slice, so that they stay comparable."""
    if not tally.has_both_classes:
        what = "cannot be applied, because the usable rows do not hold both events and non-events."
        raise DataError(Problem(f"datasets.{dataset}.true_event_rate", what, "Check the outcome, or remove the key."))
    return Correction(tally.base_rate, true_rate)
