"""The ECB's tests of LGD and CCF (Instructions for reporting the validation results of internal models, 2019)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtr

from reportgen.metrics.amounts import Amounts, Figure, mean_estimate, ratio_estimate
from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.metrics.influence import Linearised
from reportgen.metrics.tally import Floats, Integers

CUTS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
MOST_GRADES = 20
NO_SPREAD = 1e-12  # differences of shares that lie closer together than this are equal but for rounding


@dataclass(frozen=True)
class Scale:
    """The segments into which estimated and realised values are put: the ECB's twelve, or a model's own grades."""

    grades: tuple[float, ...] = ()
    """Each grade's estimate, rising."""

    @classmethod
    def of(cls, estimates: Floats, rows: float) -> "Scale":
        """A model has grades if its distinct estimates are at most 20, and at most half as many as its rows."""
        return cls(tuple(sorted(estimates.tolist())) if len(estimates) <= min(MOST_GRADES, rows / 2) else ())

    @property
    def edges(self) -> tuple[float, ...]:
        return self.grades or CUTS

    @property
    def size(self) -> int:
        """The number of segments of the estimate."""
        return len(self.grades) or len(CUTS) + 1

    def segments(self, values: Floats) -> Integers:
        """The ECB's segments are closed on the left, and the classes between grades on the right."""
        return np.searchsorted(self.edges, values, side="left" if self.grades else "right")


@dataclass(frozen=True)
class TTest:
    """The paired test of realised against estimated. A small p means too low an estimate."""

    statistic: Estimate
    p: Estimate

    @classmethod
    def of(cls, amounts: Amounts, effect: float) -> "TTest":
        """T = √N mean(y - m) / sd(y - m). Differences that are all alike leave no statistic, and no doubt."""
        gap = amounts.bias.rescaled(-1)
        rows = amounts.mass.total.rows
        if rows < 2:
            return cls(*[Estimate.undefined(Undefined.SINGLE_FACILITY)] * 2)
        if gap.se < NO_SPREAD:
            return cls(Estimate.undefined(Undefined.EQUAL_ERRORS), Estimate(float(gap.value < NO_SPREAD)))
        statistic = gap.value / (gap.se * math.sqrt(effect * rows / (rows - 1)))
        return cls(Estimate(statistic), Estimate(float(stdtr(rows - 1, -statistic))))


@dataclass(frozen=True)
class LgdSegment:
    """The facilities of one segment of the estimate, counted from 1."""

    segment: int
    rows: int
    mean_actual: Estimate
    mean_predicted: float
    oe_ratio: Estimate
    t_statistic: Estimate
    t_p: Estimate
    likelihood_p: float | None
    """That of empirical likelihood, which holds where losses pile up and a few rows miss the rare recoveries."""


def back_test(amounts: Amounts, scale: Scale, effect: float) -> list[LgdSegment]:
    """Each segment that has a facility."""
    places = scale.segments(amounts.predicted)
    table = []
    for place in np.unique(places).tolist():
        own = amounts[places == place]
        rows = round(own.mass.total.rows)
        test = TTest.of(own, effect)
        table.append(
            LgdSegment(
                segment=place + 1,
                rows=rows,
                mean_actual=mean_estimate(own.mean_actual, own.actual, effect),
                mean_predicted=own.mean_predicted.value,
                oe_ratio=ratio_estimate(own.oe_ratio, effect),
                t_statistic=test.statistic,
                t_p=test.p,
                likelihood_p=None if rows < 2 else own.excess_p(effect, rows - 1),
            )
        )
    return table


@dataclass(frozen=True, eq=False)
class Contingency:
    """The facilities by the segment of their estimate, and by that of their realised value."""

    amounts: Amounts
    scale: Scale

    @cached_property
    def _places(self) -> tuple[Integers, Integers]:
        return self.scale.segments(self.amounts.predicted), self.scale.segments(self.amounts.actual)

    @cached_property
    def table(self) -> Floats:
        table = np.zeros((self.scale.size, len(self.scale.edges) + 1))
        np.add.at(table, self._places, self.amounts.mass.rows)
        return table

    @cached_property
    def somers_d(self) -> Figure:
        """Concordant less discordant pairs, over those whose estimates are in different segments (Annex 2)."""
        table = self.table
        total = table.sum()
        others = total - table.sum(axis=1, keepdims=True)
        untied = float((table * others).sum())
        if not untied:
            return Undefined.ONE_SEGMENT
        down, across = (np.sign(np.subtract.outer(range(size), range(size))) for size in table.shape)
        lead = down @ table @ across.T
        value = float((table * lead).sum()) / untied
        influence = 2 * total * (lead - value * others) / untied
        return Linearised(value, influence[self._places], self.amounts.mass)
