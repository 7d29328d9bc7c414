"""The assessed dataset, period by period."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add

from reportgen.analysis.cohort import Cohort
from reportgen.analysis.performance import Performance
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem
from reportgen.metrics.distribution import Distribution
from reportgen.metrics.periods import Period
from reportgen.sources.counted import Counted, ModelCounts, Slice
from reportgen.sources.counting.maturity import AWAITING, is_due


@dataclass(frozen=True, eq=False)
class Timeline:
    config: Config
    counted: Counted
    measure: Callable[[Slice], Performance]

    @property
    def _counts(self) -> dict[str, ModelCounts]:
        return self.counted.models[self.config.champion].periods

    @property
    def periods(self) -> list[str]:
        """Those with rows, in order."""
        return list(self._counts)

    def reported(self, wanted: str | None) -> str:
        """A period without rows is refused, so that a stale one is never reported in its place."""
        where = f"dataset {self.config.assessed}"
        if not self.periods:
            raise DataError(Problem(where, "has no row with a period.", "Check the config's period key."))
        if wanted is not None and wanted not in self._counts:
            what = f"has no rows for {wanted}; its periods run from {self.periods[0]} to {self.periods[-1]}."
            raise DataError(Problem(where, what, "Check that the period's file has arrived."))
        return wanted or self.periods[-1]

    def is_mature(self, period: str) -> bool:
        return is_due(period, self.config) and AWAITING not in self._counts[period].excluded

    @cached_property
    def cohorts(self) -> dict[str, Cohort]:
        return {period: self.pooled([period]) for period in self.periods}

    @cached_property
    def windows(self) -> dict[str, Cohort]:
        """For each mature period, the mature ones in the rolling window that ends with it."""
        size, mature = (
            self.config.period.window if self.config.period else 1,
            list(filter(self.is_mature, self.periods)),
        )
        if size == 1:
            return {period: self.cohorts[period] for period in mature}
        starts = {
            end: str(reduce(lambda period, _: period.previous(), range(size - 1), Period.parse(end))) for end in mature
        }
        return {
            end: self.pooled([period for period in mature if start <= period <= end]) for end, start in starts.items()
        }

    def latest_mature(self, up_to: str) -> Cohort:
        """Where no period is mature yet, the waiting one stands in, with every figure undefined."""
        return next((self.windows[end] for end in reversed(self.windows) if end <= up_to), self.cohorts[up_to])

    def pooled(self, periods: Sequence[str]) -> Cohort:
        counts = reduce(add, (self._counts[period] for period in periods))
        waiting = not any(map(self.is_mature, periods))
        whole = replace(self.measure(counts.whole), period=periods[-1], is_waiting=waiting)
        return Cohort(whole, counts, tuple(periods))

    def features(self, periods: Sequence[str]) -> dict[str, list[Distribution]]:
        return {
            column: [found[period] for period in periods if period in found]
            for column, found in self.counted.features.items()
        }
