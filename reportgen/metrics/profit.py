"""Profit from acting on the top of the list. Each function needs both classes."""

from dataclasses import dataclass

import numpy as np

from reportgen.metrics.bootstrap import Resamples, percentile_interval
from reportgen.metrics.estimate import Estimate
from reportgen.metrics.gains import gain_values
from reportgen.metrics.ranking import TIE
from reportgen.metrics.tally import Tally


@dataclass(frozen=True)
class Terms:
    cost: float
    """Of one action."""
    value: float
    """Of one event acted on, after the success rate."""
    population: float
    most_actions: float = np.inf


@dataclass(frozen=True)
class Campaign:
    """Acting on the top `depth`, scaled to the population."""

    depth: float
    cutoff: float
    is_partial: bool
    """Whether only some of the rows at the cut-off are taken, at random."""
    actions: float
    events: float
    gain: float
    spend: float
    profit: Estimate
    return_on_spend: Estimate | None
    over_random: Estimate
    """Against acting on as many, chosen at random."""
    over_everyone: Estimate


def campaign(tally: Tally, resamples: Resamples, terms: Terms, depth: float) -> Campaign:
    """The intervals are from the bootstrap, at this same depth."""
    gain, actions = float(gain_values(tally, depth)), depth * terms.population
    gains = resamples.gain_at(depth) + gain - float(gain_values(resamples.coarse, depth))
    worth, spend = terms.value * terms.population, actions * terms.cost

    def money(share_forgone: float, cost: float) -> Estimate:
        """The value of the events reached beyond that share of them, less a cost."""
        replicates = (gains - share_forgone) * resamples.base_rate * worth - cost
        return percentile_interval((gain - share_forgone) * tally.base_rate * worth - cost, replicates, floor=-np.inf)

    flagged = tally.flagged
    cell = min(int(np.searchsorted(flagged, depth * flagged[-1] * (1 - TIE))), len(tally) - 1)
    profit = money(0.0, spend)
    return Campaign(
        depth=depth,
        cutoff=float(tally.scores[cell]),
        is_partial=bool(flagged[cell] > depth * flagged[-1] * (1 + TIE)),
        actions=actions,
        events=gain * tally.base_rate * terms.population,
        gain=gain,
        spend=spend,
        profit=profit,
        return_on_spend=profit.rescaled(1 / spend) if spend else None,
        over_random=money(depth, 0.0),
        over_everyone=money(1.0, spend - terms.cost * terms.population),
    )


def best_depth(tally: Tally, terms: Terms) -> float | None:
    """The shallowest depth with the highest profit that the limits allow; None if none makes a profit.

    A limit that falls among tied scores takes some of them, since with a few grades no cut-off might fit at all.
    So does one that falls within the first row, which may stand for many once it is scaled to the population.
    """
    flagged = tally.flagged
    depths, limit = flagged / flagged[-1], terms.most_actions / terms.population
    allowed = int(np.searchsorted(depths, limit * (1 + TIE), side="right"))
    depths, caught = depths[:allowed], tally.caught[:allowed] / flagged[-1]
    if allowed < len(tally) and (not allowed or tally.everyone.rows[allowed] > 1):
        depths, caught = np.append(depths, limit), np.append(caught, gain_values(tally, limit) * tally.base_rate)
    profits, noise = caught * terms.value - depths * terms.cost, TIE * max(terms.value, terms.cost)
    if not len(profits) or profits.max() <= noise:
        return None
    return float(depths[np.argmax(profits >= profits.max() - noise)])
