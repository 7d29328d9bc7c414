"""What the figures of every kind of outcome but the binary one share."""

from collections.abc import Sequence
from functools import cached_property

from reportgen.metrics.estimate import Estimate, Undefined
from reportgen.tasks.performance import Doubt, Performance, Precedent

COPIES_OUTCOME = Doubt(
    "copies_outcome",
    "predicts every outcome almost exactly.",
    "Check that it was made before the outcome was known, and on rows that it was not trained on.",
)


class KindPerformance(Performance):
    """A kind has its own `gini`, which runs from -1 to 1, and its own `tested_auc`."""

    @property
    def _without_rows(self) -> Undefined | None:
        return Undefined.AWAITING_OUTCOMES if self.is_waiting else None if self.rows else Undefined.NO_ROWS

    @cached_property
    def auc(self) -> Estimate:
        """Gini on the scale of AUC, in which the checks of ranking work."""
        return self.gini.rescaled(0.5, 0.5)

    def variance_without_rise(self, before: float, like: Sequence[Precedent]) -> float:
        return (self.tested_auc(False, like).se or 0.0) ** 2

    @property
    def implied_auc(self) -> None:
        """The predictions imply none, so a level is held only against its own Gini in the baseline."""
