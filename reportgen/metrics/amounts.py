"""The figures of a predicted amount. m is the prediction and y the actual, both per unit of the weight w."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.special import stdtr, xlogy

from reportgen.metrics.estimate import Z95, Estimate, Undefined
from reportgen.metrics.gains import nearest_boundaries
from reportgen.metrics.influence import Linearised
from reportgen.metrics.joint import JointCounts, Order
from reportgen.metrics.tally import Flags, Floats, Integers, Mass

CURVE_POINTS = 100
NEARBY = 0.025  # the depth on either side of a cut-off from which the mean amount at it is taken
MOST_TILT = 1 - 1e-9  # at 1, an outcome of 0 would have an infinite weight

Figure = Linearised | Undefined


@dataclass(frozen=True, eq=False)
class Amounts:
    """Predictions against actual amounts, cell by cell. It holds at least one row."""

    predicted: Floats
    actual: Floats
    mass: Mass
    by_prediction: Order

    @classmethod
    def of(cls, counts: JointCounts) -> "Amounts":
        return cls(counts.keys[0], counts.keys[1], counts.mass, counts.first_order)

    def __getitem__(self, cells: Flags) -> "Amounts":
        return Amounts.of(JointCounts((self.predicted[cells], self.actual[cells]), self.mass[cells]))

    def mean(self, numbers: Floats) -> Linearised:
        return Linearised.mean(numbers, self.mass)

    @cached_property
    def by_actual(self) -> Order:
        return Order.of(self.actual)

    @cached_property
    def mean_actual(self) -> Linearised:
        return self.mean(self.actual)

    @cached_property
    def mean_predicted(self) -> Linearised:
        return self.mean(self.predicted)

    @property
    def bias(self) -> Linearised:
        """The mean of m - y."""
        return self.mean(self.predicted - self.actual)

    @cached_property
    def oe_ratio(self) -> Figure:
        """Σwy / Σwm. Undefined unless the predictions add up to more than 0."""
        return self.mean_actual.over(self.mean_predicted) if self.mean_predicted.value > 0 else Undefined.NO_TOTAL

    @cached_property
    def slope(self) -> Figure:
        """Of weighted least squares of y on m, with an intercept."""
        spread = Linearised.covariance(self.mean_predicted, self.mean_predicted)
        if not spread.value:
            return Undefined.CONSTANT_SCORE
        return Linearised.covariance(self.mean_predicted, self.mean_actual).over(spread)

    @property
    def mae(self) -> Linearised:
        return self.mean(np.abs(self.actual - self.predicted))

    def deviance(self, power: float) -> Figure:
        """The mean Tweedie deviance. Power 0 gives the squared error, 1 Poisson's and 2 the gamma's."""
        reason = why_no_deviance(self.actual, self.predicted, power)
        return reason or self.mean(unit_deviance(self.actual, self.predicted, power))

    def explained(self, power: float) -> Figure:
        """D² = 1 - the deviance over that of predicting the mean of y. At power 0 it is R²."""
        if reason := why_no_deviance(self.actual, self.predicted, power):
            return reason
        if self.actual.min() == self.actual.max():
            return Undefined.CONSTANT_OUTCOME
        own, plain = (unit_deviance(self.actual, each, power) for each in (self.predicted, self.mean_actual.value))
        return self.mean(own).over(self.mean(plain)).rescaled(-1, 1)

    @cached_property
    def _concentration(self) -> Linearised:
        return Linearised.concentration(self.mean_actual, self.by_prediction)

    @property
    def lorenz_gini(self) -> Figure:
        """Twice the area under the Lorenz curve, less 1. The curve is straight across equal predictions."""
        if self.mean_actual.value <= 0:
            return Undefined.NO_TOTAL
        return self._concentration.over(self.mean_actual).rescaled(2)

    @cached_property
    def normalised_gini(self) -> Figure:
        """The Lorenz Gini over that of ordering by y itself."""
        if self.mean_actual.value <= 0:
            return Undefined.NO_TOTAL
        if len(self.by_actual.values) == 1:
            return Undefined.CONSTANT_OUTCOME
        return self._concentration.over(Linearised.concentration(self.mean_actual, self.by_actual))

    @property
    def spearman(self) -> Figure:
        """The correlation of the average ranks of m and y. It ignores w."""
        orders = (self.by_prediction, self.by_actual)
        if len(orders[1].values) == 1 or len(orders[0].values) == 1:
            return Undefined.CONSTANT_OUTCOME if len(orders[1].values) == 1 else Undefined.CONSTANT_SCORE
        rows = Mass.unweighted(self.mass.rows)
        shares = rows.rows / rows.total.rows
        ranks = [0.5 - order.above(shares) for order in orders]

        def covariance(first: int, second: int) -> Linearised:
            through = orders[first].above(shares * ranks[second]) + orders[second].above(shares * ranks[first])
            direct = Linearised.mean(ranks[first] * ranks[second], rows)
            return replace(direct, influence=direct.influence + Linearised.mean(through, rows).influence)

        return covariance(0, 1).over(covariance(0, 0).root()).over(covariance(1, 1).root())

    def excess_p(self, effect: float, freedom: float) -> float:
        """The one-sided p-value that y exceeds m, by empirical likelihood (Owen 1988), with the root referred to t.

        It assumes no shape, so that a large amount does not hide the others' excess. It allows for outcomes of 0 that
        these rows happen to lack, and for none below both 0 and the lowest seen.
        """
        from scipy.optimize import brentq  # slow to import

        weight = self.mass.squares / self.mass.weight  # so that a cell's rows keep their mean and variance
        rows = self.mass.weight / weight
        gaps = weight * (self.actual - self.predicted)
        lowest = float(min(gaps.min(), -(weight * self.predicted).max()))
        if lowest >= 0:
            return float(not gaps.any())
        gaps /= -lowest

        def slope(tilt: float) -> float:
            return float(rows @ (gaps / (1 + tilt * gaps)))

        if slope(0.0) <= 0:
            return 1.0
        tilt = MOST_TILT if slope(MOST_TILT) >= 0 else brentq(slope, 0.0, MOST_TILT, xtol=1e-300, rtol=1e-6, disp=False)
        return float(stdtr(freedom, -math.sqrt(max(2 * rows @ np.log1p(tilt * gaps), 0.0) / effect)))

    @cached_property
    def largest_share(self) -> float:
        """The share of the sum of w|y| that the largest single row holds."""
        sizes = np.abs(self.actual) * self.mass.weight
        return float((sizes / self.mass.rows).max() / sizes.sum()) if sizes.any() else 0.0


def why_no_deviance(actual: Floats, predicted: Floats, power: float) -> Undefined | None:
    if power and predicted.min() <= 0:
        return Undefined.NOT_POSITIVE
    if power and actual.min() < 0:
        return Undefined.NEGATIVE_OUTCOME
    return Undefined.ZERO_OUTCOME if power == 2 and actual.min() == 0 else None


def unit_deviance(y: Floats, m: Floats | float, power: float) -> Floats:
    """Each cell's deviance (Jørgensen 1987), with 0 ln 0 = 0."""
    if power == 0:
        return (y - m) ** 2
    with np.errstate(over="ignore", invalid="ignore"):
        if power == 1:
            halves = xlogy(y, y / m) - y + m
        elif power == 2:
            halves = np.log(m / y) + y / m - 1
        else:
            low, high = 1 - power, 2 - power
            halves = y**high / (low * high) - y * m**low / low + m**high / high
    return np.asarray(2 * np.maximum(halves, 0.0))


def estimate_of(figure: Figure, effect: float = 1.0, floor: float = -math.inf, ceiling: float = math.inf) -> Estimate:
    return Estimate.undefined(figure) if isinstance(figure, Undefined) else figure.estimate(effect, floor, ceiling)


def ratio_estimate(figure: Figure, effect: float = 1.0) -> Estimate:
    """A ratio, with its interval on the log scale. One of 0 has none, and one that is mostly error a plain one."""
    plain = estimate_of(figure, effect)
    if not plain.value:
        return Estimate(plain.value, reason=plain.reason)
    if plain.se is None or plain.se > 2 * plain.value:
        return plain
    factor = math.exp(Z95 * plain.se / plain.value)
    return replace(plain, low=plain.value / factor, high=plain.value * factor)


def mean_estimate(mean: Linearised, numbers: Floats, effect: float = 1.0) -> Estimate:
    """A mean, whose interval stops at 0 where none of its numbers is negative."""
    return mean.estimate(effect, 0.0 if numbers.min() >= 0 else -math.inf) if numbers.any() else Estimate(0.0)


def bands_of(order: Order, mass: Mass, count: int) -> list[Integers]:
    """The cells of each band of about equal weight, from the highest value, by the rule of the decile table."""
    size = len(order.values)
    ends = np.arange(size)
    if size > count:
        cumulative = np.cumsum(order.summed(mass.weight)[::-1])
        ends = np.unique(np.append(nearest_boundaries(cumulative, np.arange(1, count) / count), size - 1))
    bands = np.searchsorted(ends, np.arange(size)[::-1]).astype(np.uint8)[order.places]
    cells = np.argsort(bands, kind="stable")
    return [cells[start:end] for start, end in pairwise((0, *np.cumsum(np.bincount(bands))))]


@dataclass(frozen=True)
class AmountBand:
    """One row of the decile summary. Shares are of the weight."""

    band: int
    rows: int
    share: float
    cutoff: float
    """The lowest prediction."""
    highest: float
    mean_actual: Estimate
    mean_predicted: float
    oe_ratio: Estimate
    cumulative_share: float
    lift: float | None
    """The mean actual over that of all rows; None, like the gain, unless that is above 0."""
    cumulative_gain: float | None


def band_table(amounts: Amounts, count: int, effect: float) -> tuple[AmountBand, ...]:
    table = []
    overall = amounts.mean_actual.value
    depth = gain = 0.0
    for number, cells in enumerate(bands_of(amounts.by_prediction, amounts.mass, count), 1):
        mass = amounts.mass[cells]
        predicted, actual = (Linearised.mean(each[cells], mass) for each in (amounts.predicted, amounts.actual))
        share = mass.total.weight / amounts.mass.total.weight
        lift = actual.value / overall if overall > 0 else None
        depth += share
        gain += share * (lift or 0.0)
        band = AmountBand(
            band=number,
            rows=round(mass.total.rows),
            share=share,
            cutoff=float(amounts.predicted[cells].min()),
            highest=float(amounts.predicted[cells].max()),
            mean_actual=mean_estimate(actual, amounts.actual[cells], effect),
            mean_predicted=predicted.value,
            oe_ratio=ratio_estimate(actual.over(predicted) if predicted.value > 0 else Undefined.NO_TOTAL, effect),
            cumulative_share=depth,
            lift=lift,
            cumulative_gain=None if lift is None else gain,
        )
        table.append(band)
    return tuple(table)


class Lorenz:
    """The share of Σwy against the share of w, from the highest value of an order down. Σwy must be above 0."""

    def __init__(self, amounts: Amounts, order: Order, effect: float = 1.0) -> None:
        mass = amounts.mass
        relative = amounts.actual / amounts.mean_actual.value
        shares = mass.weight / mass.total.weight
        squares = mass.squares / mass.total.weight**2 * effect

        def running(parts: Floats) -> Floats:
            return np.concatenate(([0.0], np.cumsum(order.summed(parts)[::-1])))

        self._values = order.values[::-1]
        self._depths = running(shares)
        self._gains = running(shares * relative)
        self._moments = [running(squares * relative**power) for power in range(3)]
        self._is_share = amounts.actual.min() >= 0

    def gain_at(self, depth: float) -> Estimate:
        """The gain at a depth, which shares equal values pro rata. The interval allows for the cut-off's own error."""
        near = max(depth - NEARBY, 0.0), min(depth + NEARBY, 1.0)
        gain, before, after = np.interp((depth, *near), self._depths, self._gains)
        edge = (after - before) / (near[1] - near[0])
        top = np.array([np.interp(depth, self._depths, each) for each in self._moments])
        rest = np.array([each[-1] for each in self._moments]) - top

        def spread(moments: Floats, factor: float, offset: float) -> float:
            return float(moments @ (offset**2, 2 * factor * offset, factor**2))

        variance = spread(top, 1 - gain, -edge * (1 - depth)) + spread(rest, -gain, edge * depth)
        limits = (0.0, 1.0) if self._is_share else (-math.inf, math.inf)
        return Estimate.normal(float(np.clip(gain, *limits)), variance, *limits)

    def stop_near(self, depth: float) -> tuple[float, float]:
        """The cut-off whose depth is nearest to this one, and that depth."""
        cell = int(nearest_boundaries(self._depths[1:], np.array([depth]))[0])
        return float(self._values[cell]), float(self._depths[cell + 1] / self._depths[-1])

    @cached_property
    def points(self) -> dict[float, Estimate]:
        """The gain at each hundredth."""
        return {step / CURVE_POINTS: self.gain_at(step / CURVE_POINTS) for step in range(CURVE_POINTS + 1)}

    @property
    def lifts(self) -> dict[float, Estimate]:
        """The cumulative lift, from a depth at which it is more than noise."""
        return {depth: gain.rescaled(1 / depth) for depth, gain in self.points.items() if depth >= 2 * NEARBY}
