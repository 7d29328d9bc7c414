"""Net benefit (Vickers and Elkin 2006), for a tally of probabilities with some rows."""

from reportgen.metrics.estimate import Estimate
from reportgen.metrics.mass import Total
from reportgen.metrics.tally import Tally


def net_benefit(tally: Tally, threshold: float) -> Estimate:
    """TP/n - FP/n * t/(1-t), acting on every probability at or above t, with a sandwich interval."""
    edge = tally.cells_flagged_at(threshold)
    return _mean(tally, [(tally.events[:edge].total, 1.0), (tally.non_events[:edge].total, -_odds(threshold))])


def advantage_over_all(tally: Tally, threshold: float) -> Estimate:
    """The model's net benefit less that of acting on everyone. Only the rows that it passes over differ."""
    edge = tally.cells_flagged_at(threshold)
    return _mean(tally, [(tally.events[edge:].total, -1.0), (tally.non_events[edge:].total, _odds(threshold))])


def benefit_of_all(tally: Tally, threshold: float) -> float:
    return tally.base_rate - (1 - tally.base_rate) * _odds(threshold)


def _odds(threshold: float) -> float:
    return threshold / (1 - threshold)


def _mean(tally: Tally, worth: list[tuple[Total, float]]) -> Estimate:
    """The mean over all rows, where those not listed are worth 0."""
    whole = tally.total
    mean = sum(group.weight * value for group, value in worth) / whole.weight
    rest = max(whole.squares - sum(group.squares for group, _ in worth), 0.0)
    spread = sum(group.squares * (value - mean) ** 2 for group, value in worth) + rest * mean**2
    return Estimate.normal(mean, spread / whole.weight**2)
