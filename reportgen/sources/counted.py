"""What a source hands on: counts, and never a row."""

from dataclasses import dataclass, field

from reportgen.metrics.spread import Spread
from reportgen.metrics.tally import NOBODY, Tally, Total
from reportgen.sources.rows import Receipt


@dataclass(frozen=True)
class Correction:
    """The reweighting of an oversampled file."""

    sample_rate: float
    true_rate: float

    @property
    def for_events(self) -> float:
        return self.true_rate / self.sample_rate

    @property
    def for_others(self) -> float:
        return (1 - self.true_rate) / (1 - self.sample_rate)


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

    def corrected(self, by: Correction | None) -> "Slice":
        if by is None:
            return self
        events, others = (
            self.unscored.events.reweighted(by.for_events),
            self.unscored.non_events.reweighted(by.for_others),
        )
        unscored = Unscored(events, others, self.unscored.unknown)
        return Slice(self.tally.reweighted(by.for_events, by.for_others), self.unlabelled, unscored)


@dataclass(frozen=True)
class ModelCounts:
    whole: Slice
    excluded: dict[str, int]
    """Rows by reason. With the rows of the tally, they add up to the rows read."""

    def corrected(self, by: Correction | None) -> "ModelCounts":
        return ModelCounts(self.whole.corrected(by), self.excluded)


@dataclass(frozen=True)
class Counted:
    """One dataset."""

    rows_read: int
    models: dict[str, ModelCounts]
    receipt: Receipt
    correction: Correction | None = None
