"""How a feature's values are spread."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from reportgen.metrics.mass import NOBODY, Mass, Total
from reportgen.metrics.spread import Spread


@dataclass(frozen=True)
class Distribution:
    """A numeric feature has `numbers`, and a categorical one `levels`."""

    numbers: Spread = field(default_factory=Spread.empty)
    levels: dict[str, Total] = field(default_factory=dict)
    missing: Total = NOBODY

    def reweighted(self, factor: float) -> "Distribution":
        numbers = Spread(self.numbers.values, self.numbers.mass.reweighted(factor))
        levels = {level: total.reweighted(factor) for level, total in self.levels.items()}
        return Distribution(numbers, levels, self.missing.reweighted(factor))


def together(parts: Sequence[Distribution]) -> Distribution:
    if len(parts) <= 1:
        return parts[0] if parts else Distribution()
    values = np.concatenate([part.numbers.values for part in parts])
    numbers = Spread.of(values, Mass.joined([part.numbers.mass for part in parts]))
    return Distribution(numbers, level_totals(parts), sum((part.missing for part in parts), NOBODY))


def level_totals(parts: Sequence[Distribution]) -> dict[str, Total]:
    levels: dict[str, Total] = {}
    for level, total in (item for part in parts for item in part.levels.items()):
        levels[level] = levels.get(level, NOBODY) + total
    return levels
