"""Whether a ranking has weakened. Each function takes AUCs with their standard errors."""

import math
from dataclasses import dataclass

from reportgen.metrics.estimate import Estimate, Undefined, upper_tail, z_score
from reportgen.metrics.mass import Floats
from reportgen.metrics.ranking import event_placements
from reportgen.metrics.tally import Tally


@dataclass(frozen=True)
class Fall:
    estimate: Estimate
    """The fall in Gini as a share of the earlier Gini; negative for a rise."""
    p: float | None = None
    """One-sided, against no fall."""


def gini_fall(before: Estimate, now: Estimate) -> Fall:
    """The two-sample form, in which both AUCs are uncertain. The interval is by the delta method."""
    if before.value is None or now.value is None:
        return Fall(Estimate.undefined(before.reason or now.reason or Undefined.NO_ROWS))
    if before.se is None or now.se is None:
        return Fall(Estimate.undefined(Undefined.SINGLE_ROW))
    if not before.above(0.5):
        return Fall(Estimate.undefined(Undefined.NO_EARLIER_SKILL))
    kept = (now.value - 0.5) / (before.value - 0.5)
    variance = (now.se**2 + kept**2 * before.se**2) / (before.value - 0.5) ** 2
    p = upper_tail(z_score(before.value - now.value, math.hypot(before.se, now.se)))
    return Fall(Estimate.normal(1 - kept, variance), p)


def ecb_p(before: Estimate, now: Estimate) -> float | None:
    """1 - Φ((AUC before - AUC now) / se now), which takes the earlier AUC as known (ECB 2019)."""
    if before.value is None or now.value is None or now.se is None:
        return None
    return upper_tail(z_score(before.value - now.value, now.se))


def implied_auc(tally: Tally, rates: Floats | None = None) -> Estimate:
    """The AUC that these probabilities would have if they, or these `rates`, were true."""
    everyone, rates = tally.everyone, tally.scores if rates is None else rates
    implied = Tally(tally.scores, everyone.reweighted(rates), everyone.reweighted(1 - rates))
    if not implied.has_both_classes:
        return Estimate.undefined(Undefined.NO_VARIANCE)
    return Estimate.normal(float(implied.events.weight @ event_placements(implied)) / implied.events.total.weight, 0.0)
