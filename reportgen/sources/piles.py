"""Collect values batch by batch, and sort them once."""

import numpy as np

from reportgen.metrics.spread import Spread
from reportgen.metrics.tally import Floats, Mass

LOOSE_VALUES = 12_000_000  # beyond this, repeated values are pooled before more are taken


class Pile:
    def __init__(self) -> None:
        self._pooled = Spread.empty()
        self._values: list[Floats] = []
        self._masses: list[Mass | None] = []
        self._loose = 0

    def add(self, values: Floats, mass: Mass | None) -> None:
        """Without a mass, each value is one row."""
        self._values.append(values)
        self._masses.append(mass)
        self._loose += len(values)
        if self._loose > LOOSE_VALUES:
            self.spread()

    def spread(self) -> Spread:
        if self._values:
            mass = None
            if any(self._masses):
                pairs = zip(self._values, self._masses, strict=True)
                mass = Mass.joined([each or Mass.unweighted(np.ones(len(values))) for values, each in pairs])
            values = np.concatenate(self._values)
            self._values, self._masses, self._loose = [], [], 0
            self._pooled += Spread.of(values, mass)
        return self._pooled
