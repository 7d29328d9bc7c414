"""Isotonic regression of the outcome on the score, and the decompositions that rest on it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from reportgen.metrics.estimate import Estimate
from reportgen.metrics.mass import Floats, Integers
from reportgen.metrics.tally import Tally, run_starts

Measure = Callable[[Tally], Estimate]


@dataclass(frozen=True, eq=False)
class IsotonicMap:
    """A monotone map from score to event rate: flat within each block, and straight between blocks."""

    scores: Floats
    """Rising, with each block's first and last score."""
    rates: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.rates)


@dataclass(frozen=True)
class Decomposition:
    """loss = miscalibration - discrimination + uncertainty."""

    miscalibration: Estimate
    discrimination: Estimate
    uncertainty: Estimate


def isotonic_blocks(tally: Tally) -> Integers:
    """The first cell of each block of the best fit whose event rate never rises from the top down."""
    from scipy.optimize import isotonic_regression  # slow to load, and many reports never need it

    corners = tally.corners
    weight = corners.everyone.weight
    rates = corners.events.weight / weight
    starts = run_starts(rates)  # neighbours with one rate always share a block
    fit = isotonic_regression(rates[starts], weights=np.add.reduceat(weight, starts), increasing=False)
    blocks = starts[fit.blocks[:-1]]
    return np.asarray(blocks if corners is tally else tally.corner_starts[blocks])


def isotonic_map(tally: Tally, starts: Integers) -> IsotonicMap:
    events, others = (side.pooled(starts).weight for side in (tally.events, tally.non_events))
    cells = np.column_stack((starts, np.append(starts[1:], len(tally)) - 1)).ravel()
    scores, first = np.unique(tally.scores[cells], return_index=True)
    return IsotonicMap(scores, np.repeat(events / (events + others), 2)[first])


def decompose(loss: Estimate, measure: Measure, blocks: Tally) -> Decomposition:
    """The CORP decomposition (Dimitriadis, Gneiting and Jordan 2021) of a loss, given the tally's isotonic blocks.

    Miscalibration is what the best monotone recalibration would save on these rows; uncertainty is the loss of the
    constant forecast. The first two parts are fitted in sample, so they carry no interval.
    """
    best = measure(replace(blocks, scores=blocks.events.weight / blocks.everyone.weight))
    constant = measure(replace(blocks, scores=np.full(len(blocks), blocks.base_rate)))
    if loss.value is None or best.value is None or constant.value is None:
        return Decomposition(loss, loss, loss)
    return Decomposition(
        Estimate(max(loss.value - best.value, 0.0)), Estimate(max(constant.value - best.value, 0.0)), constant
    )
