"""What a source hands on: counts, and never a row."""

from dataclasses import dataclass, field

from reportgen.metrics.spread import Spread
from reportgen.metrics.tally import NOBODY, Tally, Total
from reportgen.sources.rows import Receipt


@dataclass(frozen=True)
class Unscored:
    """The rows with no score, by what happened to them."""

    events: Total = NOBODY
    non_events: Total = NOBODY
    unknown: Total = NOBODY

    @property
    def total(self) -> Total:
        return self.events + self.non_events + self.unknown


@dataclass(frozen=True)
class Slice:
    """One model's counts over some of a dataset's rows."""

    tally: Tally
    """The rows with a score and a usable outcome."""
    unlabelled: Spread = field(default_factory=Spread.empty)
    """The scores of the rows without a usable outcome."""
    unscored: Unscored = Unscored()

    @property
    def scored(self) -> int:
        return round(self.tally.total.rows + self.unlabelled.mass.total.rows)


@dataclass(frozen=True)
class ModelCounts:
    whole: Slice
    excluded: dict[str, int]
    """Rows by reason. With the rows of the tally, they add up to the rows read."""


@dataclass(frozen=True)
class Counted:
    """One dataset."""

    rows_read: int
    models: dict[str, ModelCounts]
    receipt: Receipt
