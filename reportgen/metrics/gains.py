"""Gains, lift and profit at a stated depth. A tied score is shared pro rata. Each function needs both classes."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.bootstrap import FEW, Resamples, percentile_interval
from reportgen.metrics.estimate import Estimate, rate
from reportgen.metrics.ranking import TIE
from reportgen.metrics.tally import Floats, Tally, Total


@dataclass(frozen=True)
class Stop:
    """A cut-off that someone can apply, and what it really flags."""

    cutoff: float
    share: float
    gain: float


def gain_values(tally: Tally, depths: float | Floats) -> Floats:
    flagged = tally.corners.flagged
    caught = tally.corners.caught
    return _from_origin(np.asarray(depths) * flagged[-1], flagged, caught) / float(caught[-1])


def gain_at(tally: Tally, resamples: Resamples, depth: float) -> Estimate:
    """The share of all events that lie in the top `depth` of the population."""
    value = float(gain_values(tally, depth))
    shift = value - float(gain_values(resamples.coarse, depth))
    return _gain_interval(tally, depth, value, resamples.gain_at(depth) + shift)


def break_even_point(tally: Tally, resamples: Resamples) -> Estimate:
    """Precision where as many rows are flagged as there are events; there it equals recall."""
    value = float(gain_values(tally, tally.base_rate))
    shift = value - float(gain_values(resamples.coarse, tally.base_rate))
    return _gain_interval(tally, tally.base_rate, value, resamples.gain_at(resamples.base_rate) + shift)


def _gain_interval(tally: Tally, depth: float, gain: float, replicates: Floats) -> Estimate:
    """The bootstrap's interval, or Wilson's where fewer than 5 events are missed, or none is caught.

    The bootstrap cannot draw an event where the sample has none. The whole list, or one score, leaves no doubt.
    """
    events = tally.events.total
    has_enough = gain > 0 and (1 - gain) * events.rows >= FEW - 1e-9
    if has_enough or depth >= 1 - TIE or len(tally) == 1:
        return percentile_interval(gain, replicates, ceiling=1.0)
    caught, missed = (
        Total(rows=events.rows * share, weight=events.weight * share, squares=events.squares * share)
        for share in (min(gain, 1.0), max(1 - gain, 0.0))
    )
    return replace(rate(caught, missed), value=gain)


def depth_for(tally: Tally, resamples: Resamples, gain: float) -> Estimate:
    """The least share of the population that holds the given share of events."""
    tally = tally.corners
    cell = _cell_reaching(tally, gain)
    unneeded = (tally.caught[cell] - gain * tally.caught[-1]) / tally.events.cell(cell).weight
    value = (tally.flagged[cell] - unneeded * tally[cell : cell + 1].total.weight) / tally.total.weight
    return percentile_interval(min(float(value), 1.0), resamples.depth_for(gain), ceiling=1.0)


def stop_reaching(tally: Tally, gain: float) -> Stop:
    """The strictest cut-off that holds at least the given share of events."""
    return _stop(tally.corners, _cell_reaching(tally.corners, gain))


def stop_near(tally: Tally, depth: float) -> Stop:
    """The cut-off that flags the share nearest to `depth`."""
    return _stop(tally, int(nearest_boundaries(tally.flagged, np.array([depth]))[0]))


def nearest_boundaries(cumulative: Floats, shares: Floats) -> np.ndarray:
    """For each share of the total, the cell whose end lies nearest; the later one if two are equally near."""
    targets = shares * cumulative[-1]
    later = np.minimum(np.searchsorted(cumulative, targets), len(cumulative) - 1)
    earlier = np.maximum(later - 1, 0)
    earlier_is_nearer = targets - cumulative[earlier] < cumulative[later] - targets - TIE * cumulative[-1]
    return np.asarray(np.where(earlier_is_nearer, earlier, later))


def _cell_reaching(tally: Tally, gain: float) -> int:
    return int(np.searchsorted(tally.caught, gain * tally.caught[-1] * (1 - TIE)))


def _stop(tally: Tally, cell: int) -> Stop:
    share = tally.flagged[cell] / tally.flagged[-1]
    gain = tally.events[: cell + 1].total.weight / tally.events.total.weight
    return Stop(float(tally.scores[cell]), float(share), float(gain))


def _from_origin(at: Floats, x: Floats, y: Floats) -> Floats:
    """Interpolation along a curve from (0, 0). Unlike numpy's interp, this does not touch every point."""
    after = np.minimum(np.searchsorted(x, at), len(x) - 1)
    x0, y0 = (np.where(after > 0, values[after - 1], 0.0) for values in (x, y))
    return np.asarray(
        np.where(at >= x[after], y[after], y0 + (y[after] - y0) * (at - x0) / np.maximum(x[after] - x0, 1e-300))
    )


@dataclass(frozen=True)
class Terms:
    """What an action costs and earns, and how many there can be."""

    cost: float
    """Of one action."""
    value: float
    """Of one event acted on, after the success rate."""
    population: float
    most_actions: float = np.inf

    @property
    def limit(self) -> float | None:
        """The depth at which the budget or the capacity runs out, if it does."""
        depth = self.most_actions / self.population
        return depth if depth < 1 else None

    def is_exceeded_by(self, actions: float) -> bool:
        return actions > self.most_actions * (1 + TIE)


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
    gain = float(gain_values(tally, depth))
    actions = depth * terms.population
    gains = resamples.gain_at(depth) + gain - float(gain_values(resamples.coarse, depth))
    worth = terms.value * terms.population
    spend = actions * terms.cost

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


def hindsight(resamples: Resamples, terms: Terms) -> float:
    """How much the profit at the best depth is flattered by picking that depth on the same rows.

    Each replicate picks its own best depth, and this is the mean of its profit there less the sample's. The same gap
    at the sample's best depth has a mean of 0, and is taken off so that a choice that is never in doubt costs nothing.
    """
    coarse = resamples.coarse
    limit = min(terms.most_actions / terms.population, 1.0)
    depths = coarse.flagged / coarse.flagged[-1]
    allowed = int(np.searchsorted(depths, limit * (1 - TIE)))

    def profits(gain: Floats, base_rate: float | Floats, depth: float | Floats) -> Floats:
        return np.asarray((gain * base_rate * terms.value - depth * terms.cost) * terms.population)

    depths = np.append(depths[:allowed], limit)
    sample = profits(gain_values(coarse, depths), coarse.base_rate, depths)
    at_cutoffs = profits(resamples.gain, resamples.base_rate[:, None], resamples.share)[:, 1 : allowed + 1]
    replicates = np.column_stack((at_cutoffs, profits(resamples.gain_at(limit), resamples.base_rate, limit)))
    gaps = replicates - sample
    flattery = gaps[np.arange(len(gaps)), replicates.argmax(axis=1)] - gaps[:, sample.argmax()]
    return float(flattery.mean()) if len(gaps) else 0.0


def without_hindsight(best: Campaign, amount: float) -> Campaign:
    """The campaign with that amount taken off its profit, and off all that follows from the profit."""
    profit = best.profit.rescaled(1, -amount)
    margin = amount if best.depth < 1 else 0.0
    return replace(
        best,
        profit=profit,
        return_on_spend=profit.rescaled(1 / best.spend) if best.spend else None,
        over_random=best.over_random.rescaled(1, -margin),
        over_everyone=best.over_everyone.rescaled(1, -margin),
    )


def best_depth(tally: Tally, terms: Terms) -> float | None:
    """The shallowest depth with the highest profit that the limits allow; None if none makes a profit.

    A limit that falls among tied scores takes some of them, since with a few grades no cut-off might fit at all.
    So does one that falls within the first row, which may stand for many once it is scaled to the population.
    """
    flagged = tally.flagged
    depths = flagged / flagged[-1]
    limit = terms.most_actions / terms.population
    allowed = int(np.searchsorted(depths, limit * (1 + TIE), side="right"))
    depths = depths[:allowed]
    caught = tally.caught[:allowed] / flagged[-1]
    if allowed < len(tally) and (not allowed or tally.everyone.rows[allowed] > 1):
        depths = np.append(depths, limit)
        caught = np.append(caught, gain_values(tally, limit) * tally.base_rate)
    profits = caught * terms.value - depths * terms.cost
    noise = TIE * max(terms.value, terms.cost)
    if not len(profits) or profits.max() <= noise:
        return None
    return float(depths[np.argmax(profits >= profits.max() - noise)])
