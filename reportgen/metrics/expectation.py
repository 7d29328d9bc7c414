"""What the baseline's calibration leads one to expect of other scores, and how far the outcomes depart from it."""

from dataclasses import dataclass

from reportgen.metrics.decay import implied_auc
from reportgen.metrics.estimate import Estimate, rate
from reportgen.metrics.isotonic import IsotonicMap
from reportgen.metrics.mass import Total
from reportgen.metrics.spread import Spread, tally_of
from reportgen.metrics.tally import Tally


@dataclass(frozen=True)
class Attribution:
    """change = mix + unexplained, in shares of all rows."""

    change: Estimate
    mix: Estimate
    """What the shift in scores alone would have brought."""
    unexplained: Estimate
    """The change in the event rate at given scores."""


@dataclass(frozen=True)
class Contribution:
    """A segment level's part in the change of the overall event rate. Over the levels, they add up to that change."""

    mix: float
    """From its share of the rows, given how its baseline rate stood against the whole's."""
    rate: float
    """From the change in its own rate."""

    @property
    def total(self) -> float:
        return self.mix + self.rate


def expected_performance(scores: Spread, fitted: IsotonicMap, higher_is_event: bool) -> dict[str, Estimate] | None:
    """These are projections, not measurements, so they carry no interval."""
    if not len(scores):
        return None
    tally = tally_of(Spread.empty(), scores, higher_is_event)
    rates = fitted(tally.scores)
    area = implied_auc(tally, rates)
    gini = area if area.value is None else Estimate(2 * area.value - 1)
    return {"event_rate": Estimate(float(tally.everyone.weight @ rates) / tally.total.weight), "gini": gini}


def attribution(tally: Tally, fitted: IsotonicMap, events: Total, non_events: Total) -> Attribution:
    """Against a baseline with these totals. Both intervals allow for the baseline's own sampling error."""
    before, now = rate(events, non_events), rate(tally.events.total, tally.non_events.total)
    assert before.value is not None and before.se is not None and now.value is not None and now.se is not None
    rates, weight = fitted(tally.scores), tally.total.weight
    expected = float(tally.everyone.weight @ rates) / weight
    gap = now.value - expected
    spread = float(tally.events.squares @ (1 - rates - gap) ** 2 + tally.non_events.squares @ (rates + gap) ** 2)
    return Attribution(
        Estimate.normal(now.value - before.value, now.se**2 + before.se**2),
        Estimate(expected - before.value),
        Estimate.normal(gap, spread / weight**2 + (before.se * expected / before.value) ** 2),
    )


def contribution(shares: tuple[float, float], rates: tuple[float | None, float | None], overall: float) -> Contribution:
    """Each pair is the baseline's, then now. A level that is new is taken to have had the `overall` baseline rate."""
    before = overall if rates[0] is None else rates[0]
    now = before if rates[1] is None else rates[1]
    return Contribution((shares[1] - shares[0]) * (before - overall), shares[1] * (now - before))
