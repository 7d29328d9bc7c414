"""The champion on one set of rows, as a whole and in its parts."""

from dataclasses import dataclass, replace
from functools import cached_property

from reportgen.analysis.grades import Grade, best_first
from reportgen.analysis.performance import Performance
from reportgen.sources.counted import ModelCounts, Slice


@dataclass(frozen=True, eq=False)
class Cohort:
    whole: Performance
    counts: ModelCounts
    periods: tuple[str, ...] = ()
    """Those that it is made of; none for a whole dataset."""

    def _part(self, counts: Slice) -> Performance:
        return replace(self.whole, counts=counts, rate_is_stated=False)

    @cached_property
    def segments(self) -> dict[str, dict[str, Performance]]:
        return {
            column: {level: self._part(each) for level, each in levels.items()}
            for column, levels in self.counts.segments.items()
        }

    @cached_property
    def grades(self) -> list[Grade]:
        """Those with usable rows, best first."""
        found = self.counts.grades
        return [Grade(name, self._part(found[name])) for name in best_first(found) if len(found[name].tally)]
