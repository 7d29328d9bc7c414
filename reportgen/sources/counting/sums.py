"""What a kind of outcome counts beside the tally, and a counter of combinations that serves most such needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from reportgen.metrics.distribution import PAIR_DIGITS
from reportgen.metrics.groups import BandSums
from reportgen.metrics.joint import JointCounts
from reportgen.metrics.tally import Flags, Floats, Integers, Mass
from reportgen.sources.counts import Sums
from reportgen.sources.rows import Exclusion, Rows

MAX_CELLS = 10_000_000  # in one counter; up to here, every figure is exact
MAX_PENDING = 5_000_000


@dataclass(frozen=True, eq=False)
class UsableRows:
    """The rows of a batch that have an outcome and a prediction from each of one or two models."""

    rows: Rows
    index: Integers
    models: tuple[str, ...]
    """One model, or the champion and then a challenger."""

    @classmethod
    def of(cls, rows: Rows, *models: str) -> "UsableRows":
        reasons = np.bitwise_or.reduce([rows.outcome_exclusions, *(rows.scores[each].exclusions for each in models)])
        return cls(rows, np.flatnonzero(rows.takes_part & (reasons == Exclusion.NONE)), models)

    @property
    def scores(self) -> list[Floats]:
        return [self.rows.scores[model].values[self.index] for model in self.models]

    @property
    def outcome(self) -> Floats:
        assert self.rows.outcome is not None
        return self.rows.outcome[self.index]

    @property
    def exposure(self) -> Floats | None:
        return None if self.rows.exposure is None else self.rows.exposure[self.index]

    @property
    def mass(self) -> Mass:
        return self.rows.mass[self.index] if self.rows.mass else Mass.unweighted(np.ones(len(self.index)))


class SumsCounter(Protocol):
    def add(self, rows: UsableRows) -> None: ...

    def add_unlabelled(self, rows: UsableRows) -> None:
        """Take the rows that have a prediction and no outcome."""

    def result(self) -> Sums: ...


class Counting(Protocol):
    """How one kind of outcome is counted."""

    def prepare(self, rows: Rows) -> Rows:
        """The rows as they are counted, with `outcome`, and with `is_event` as the kind defines it."""

    def counter(self, models: int) -> SumsCounter:
        """A new counter for one model, or for a pair."""

    def for_levels(self) -> "Counting":
        """How a segment's levels are counted, which may need less than the whole."""

    def influence(self, sums: Any, models: int, is_summary: bool) -> Callable[[UsableRows], Floats]:
        """What gives the terms (see `metrics.dependence.terms_of`) of the rows that these sums were counted from.

        In an engine's summary, those rows come again with other means than they had.
        """


@dataclass(frozen=True, eq=False)
class Terms:
    """What each of some rows adds to the sums that a diagnosis searches."""

    scores: Floats
    """They decide its band."""
    is_event: Flags
    mass: Mass
    further: list[Floats]
    """Its quantities, from the weighted prediction on."""


class Searched(Protocol):
    """What counting needs of a diagnosis's `Target`."""

    @property
    def sums_type(self) -> type[BandSums]: ...

    @property
    def position(self) -> int | None: ...

    def terms(self, rows: UsableRows) -> Terms | None: ...


class JointCounter:
    """Counts the combinations of some numbers. Past a limit they are rounded, so that memory stays bounded."""

    def __init__(self, cells_of: Callable[[UsableRows], tuple[Sequence[Floats], Mass]], keys: int) -> None:
        self._cells_of = cells_of
        self._parts = [JointCounts((np.empty(0),) * keys, Mass.unweighted(np.empty(0)))]

    def add(self, rows: UsableRows) -> None:
        keys, mass = self._cells_of(rows)
        self._parts.append(JointCounts(tuple(keys), mass))  # pooled later, with many others
        if sum(map(len, self._parts[1:])) > MAX_PENDING:
            self.result()

    def add_unlabelled(self, rows: UsableRows) -> None:
        """The tally has all that is needed of them."""

    def result(self) -> JointCounts:
        pooled = JointCounts.pool(self._parts)
        if len(pooled) > MAX_CELLS and not pooled.digits:
            pooled = JointCounts.of(pooled.keys, pooled.mass, PAIR_DIGITS)
        self._parts = [pooled]
        return pooled
