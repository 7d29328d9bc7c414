"""Maps from a score to an event rate: the isotonic fit, what a recalibration achieves, and what it predicts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from reportgen.metrics.bootstrap import SEED
from reportgen.metrics.distribution import ValueCounts, tally_of
from reportgen.metrics.estimate import Estimate, rate
from reportgen.metrics.joint import JointCounts
from reportgen.metrics.logistic import LogisticLine, calibration_intercept, calibration_line
from reportgen.metrics.ranking import implied_auc
from reportgen.metrics.tally import LARGE, Floats, Integers, Mass, Tally, Total, run_starts

Measure = Callable[[Tally], Estimate]
FOLDS = 5

Remap: TypeAlias = Callable[[Floats], Floats]
Method: TypeAlias = Callable[[Tally], Remap | None]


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
    miscalibration = Estimate(max(loss.value - best.value, 0.0))
    return Decomposition(miscalibration, Estimate(max(constant.value - best.value, 0.0)), constant)


def logistic(tally: Tally) -> Remap | None:
    """A logistic recalibration. None where no rising line fits, since a falling one would turn the order round."""
    line = calibration_line(tally)
    return line if line.slope.value is not None and line.slope.value > 0 else None


def shift(tally: Tally) -> Remap | None:
    """One factor on all the odds."""
    intercept = calibration_intercept(tally)
    return None if intercept.value is None else LogisticLine(intercept, Estimate(1.0))


def isotonic(tally: Tally) -> Remap | None:
    """An isotonic recalibration. Kept half a row away from 0 and 1, where one surprise would swamp the log loss."""
    if not tally.has_both_classes:
        return None
    fitted = isotonic_map(tally, isotonic_blocks(tally))
    low, high = tally.base_rate / tally.events.total.rows / 2, (1 - tally.base_rate) / tally.non_events.total.rows / 2
    return lambda scores: np.clip(fitted(scores).round(12), low, 1 - high)  # so that equal rates tie across folds


METHODS: dict[str, Method] = {"logistic": logistic, "isotonic": isotonic}


def fitted_elsewhere(method: Method, training: Tally, tally: Tally) -> Tally | None:
    """The tally with its probabilities replaced by a map fitted on `training`."""
    remap = method(training.coarsened(LARGE))
    tally = tally.coarsened(LARGE)
    return None if remap is None else Tally.from_cells(remap(tally.scores), tally.events, tally.non_events)


def cross_fitted(method: Method, tally: Tally) -> Tally | None:
    """The tally, recalibrated. Each row's probability comes from a map fitted on the other folds."""
    found = cross_fitted_together(method, [tally.coarsened(LARGE)])
    return found[0] if found else None


def cross_fitted_together(method: Method, parts: Sequence[Tally]) -> list[Tally] | None:
    """Each part, recalibrated by one map for them all, which is fitted on the other folds of every part."""
    rng = np.random.default_rng(SEED)
    splits = [list(zip(_folds(part.events, rng), _folds(part.non_events, rng), strict=True)) for part in parts]
    found: list[list[Tally]] = [[] for _ in parts]
    for fold in zip(*splits, strict=True):
        pairs = list(zip(parts, fold, strict=True))
        remap = method(Tally.pool([_share(part, 1 - held, 1 - held_not) for part, (held, held_not) in pairs]))
        if remap is None:
            return None
        for folds, (part, shares) in zip(found, pairs, strict=True):
            folds.append(replace(_share(part, *shares), scores=remap(part.scores)))
    return [Tally.pool(folds) for folds in found]


def cross_scaled(parts: Sequence[JointCounts]) -> list[JointCounts]:
    """Each part's predicted amounts, times the O/E of the other folds of every part. Empty unless that is positive."""
    folds, (_, predicted, actual, *_) = _other_folds(parts)
    if min(predicted.min(), actual.min()) <= 0:
        return []
    return _on_lines(parts, folds, np.zeros(FOLDS), actual / predicted, -np.inf)


def cross_lined(parts: Sequence[JointCounts], floor: float) -> list[JointCounts]:
    """Each part's predicted amounts on the least-squares line of the other folds, but not below `floor`.

    Empty unless the line rises.
    """
    folds, (weight, *sums) = _other_folds(parts)
    if weight.min() <= 0:
        return []
    predicted, actual, squares, products = (each / weight for each in sums)
    spread = squares - predicted**2
    covariance = products - predicted * actual
    if (spread <= 1e-12 * squares).any() or covariance.min() <= 0:
        return []
    slopes = covariance / spread
    return _on_lines(parts, folds, actual - slopes * predicted, slopes, floor)


def _other_folds(parts: Sequence[JointCounts]) -> tuple[list[Floats], Floats]:
    """Each part's folds; and the sums of w, wm, wy, wm² and wmy outside each fold."""
    rng = np.random.default_rng(SEED)
    folds = [np.array(list(_folds(part.mass, rng))) for part in parts]
    totals = np.zeros((5, FOLDS))
    for part, shares in zip(parts, folds, strict=True):
        predicted, actual, *_ = part.keys
        totals += [
            shares @ (part.mass.weight * each) for each in (1, predicted, actual, predicted**2, predicted * actual)
        ]
    return folds, totals.sum(axis=1, keepdims=True) - totals


def _on_lines(
    parts: Sequence[JointCounts], folds: Sequence[Floats], intercepts: Floats, slopes: Floats, floor: float
) -> list[JointCounts]:
    found = []
    for part, shares in zip(parts, folds, strict=True):
        fold, cell = np.nonzero(shares)
        predicted = np.maximum(intercepts[fold] + slopes[fold] * part.keys[0][cell], floor)
        keys = [predicted, *(key[cell] for key in part.keys[1:])]
        found.append(JointCounts.of(keys, _part(part.mass[cell], shares[fold, cell])))
    return found


def _share(tally: Tally, of_events: Floats, of_others: Floats) -> Tally:
    return replace(tally, events=_part(tally.events, of_events), non_events=_part(tally.non_events, of_others))


def _folds(mass: Mass, rng: np.random.Generator) -> Iterator[Floats]:
    """For each fold, its share of each cell's rows."""
    rows = np.rint(mass.rows).astype(np.int64)
    yield from (rng.multinomial(rows, [1 / FOLDS] * FOLDS) / np.maximum(rows, 1)[:, None]).T


def _part(mass: Mass, shares: Floats) -> Mass:
    return mass.apply(lambda values: values * shares)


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


def expected_performance(scores: ValueCounts, fitted: IsotonicMap, higher_is_event: bool) -> dict[str, Estimate] | None:
    """The event rate and Gini that the baseline's map projects for these scores, without intervals."""
    if not len(scores):
        return None
    tally = tally_of(ValueCounts.empty(), scores, higher_is_event)
    rates = fitted(tally.scores)
    area = implied_auc(tally, rates)
    gini = area if area.value is None else Estimate(2 * area.value - 1)
    return {"event_rate": Estimate(float(tally.everyone.weight @ rates) / tally.total.weight), "gini": gini}


def attribution(tally: Tally, fitted: IsotonicMap, events: Total, non_events: Total) -> Attribution:
    """The change in the event rate from a baseline with these totals, whose sampling error both intervals include."""
    before = rate(events, non_events)
    now = rate(tally.events.total, tally.non_events.total)
    assert before.value is not None and before.se is not None and now.value is not None and now.se is not None
    rates = fitted(tally.scores)
    weight = tally.total.weight
    expected = float(tally.everyone.weight @ rates) / weight
    gap = now.value - expected
    spread = float(tally.events.squares @ (1 - rates - gap) ** 2 + tally.non_events.squares @ (rates + gap) ** 2)
    return Attribution(
        Estimate.normal(now.value - before.value, now.se**2 + before.se**2),
        Estimate(expected - before.value),
        Estimate.normal(gap, spread / weight**2 + (before.se * expected / before.value) ** 2),
    )


def contribution(shares: tuple[float, float], rates: tuple[float | None, float | None], overall: float) -> Contribution:
    """One level's part. Each pair is the baseline's, then now; a new level starts from the `overall` baseline rate."""
    before = overall if rates[0] is None else rates[0]
    now = before if rates[1] is None else rates[1]
    return Contribution((shares[1] - shares[0]) * (before - overall), shares[1] * (now - before))
