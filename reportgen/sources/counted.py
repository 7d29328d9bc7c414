"""What a source hands on: counts, and never a row."""

from dataclasses import dataclass

from reportgen.metrics.tally import Tally
from reportgen.sources.rows import Receipt


@dataclass(frozen=True)
class Slice:
    """One model's counts over some of a dataset's rows."""

    tally: Tally
    """The rows with a score and a usable outcome."""
    scored: int
    """The rows with a score."""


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
