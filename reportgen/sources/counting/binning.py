"""A column cut into a few bins, and the conditions that those bins can express."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.metrics.distribution import ValueCounts
from reportgen.metrics.tally import Flags, Floats, Integers, Mass
from reportgen.sources.cleaning.readers import level_key
from reportgen.sources.counting.slicing import natural_order
from reportgen.sources.rows import Labels, Rows

MOST_LEVELS = 200  # the largest of a column; the others share a bin that is never named
MOST_STARTS = 60
POINTS = 500  # that each period brings to the search for a feature's deciles
ROUNDING = 0.01  # the share of the rows that may change sides when an edge is rounded
BLANK = 0
VAGUE = {"true", "false", "other", "others", "none", "unknown", "high", "medium", "small", "large", "good", "poor"}


@dataclass(frozen=True)
class Condition:
    """Some rows, by one column. Just one of the other fields is set."""

    column: str
    level: str | None = None
    above: float | None = None
    up_to: float | None = None
    missing: bool = False
    start: str | None = None
    """This period and all later ones."""
    is_period: bool = False
    """Whether `level` or `start` names a period."""

    @property
    def is_named_by_level(self) -> bool:
        """Whether the level is a word that says what it is without its column, as Broker does and Yes does not."""
        level = self.level or ""
        return level.isalpha() and len(level) > 3 and level.casefold() not in VAGUE


@dataclass(frozen=True, eq=False)
class Binning:
    """One column's bins: the blanks, then each level or range, and last any other level."""

    column: str
    role: Literal["segment", "feature", "period"]
    levels: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    """Of a numeric feature. Its bins are closed on the right."""

    @classmethod
    def of_levels(cls, column: str, role: Literal["segment", "feature"], rows: Mapping[str, float]) -> "Binning":
        largest = sorted(rows, key=lambda level: (-rows[level], level))[:MOST_LEVELS]
        return cls(column, role, tuple(sorted(largest, key=natural_order)))

    @classmethod
    def of_numbers(cls, column: str, parts: Sequence[ValueCounts]) -> "Binning":
        """Cut near each decile, at a round number. A feature with few values is cut at each."""
        points = [_thinned(part) for part in parts if len(part)]
        values = np.concatenate([part.values for part in points])
        spread = ValueCounts.of(values, Mass.unweighted(np.concatenate([part.mass.rows for part in points])))
        if len(spread) <= 10:
            return cls(column, "feature", edges=tuple(spread.values[: max(len(spread) - 1, 1)].tolist()))
        below = np.cumsum(spread.mass.rows) / spread.mass.total.rows
        cells = np.abs(below[:-1] - np.arange(1, 10)[:, None] / 10).argmin(axis=1)
        edges = {_round_edge(spread.values, below, int(cell)) for cell in cells}
        return cls(column, "feature", edges=tuple(sorted(edges)))

    @property
    def size(self) -> int:
        return len(self.levels or self.edges) + 2

    def reduced_to(self, condition: Condition) -> "Binning":
        """The same column, with only the edge that this condition needs."""
        return replace(self, edges=tuple(each for each in self.edges if each in (condition.above, condition.up_to)))

    def codes(self, rows: Rows) -> Integers:
        """Each row's bin."""
        columns = rows.segments if self.role == "segment" else rows.features
        values = rows.period if self.role == "period" else columns.get(self.column)
        kind = np.min_scalar_type(self.size)
        if values is None:
            return np.full(len(rows.exclusions), self.size - 1, kind)
        if isinstance(values, Labels):
            return np.array([*map(self.bin_of, values.levels), BLANK], kind)[values.codes]
        codes = (~np.isnan(values)).astype(kind)
        for edge in self.edges:  # for so few edges, quicker than a binary search
            codes += values > edge
        return codes

    def bin_of(self, level: str | None) -> int:
        return BLANK if level is None else self._positions.get(level_key(level), self.size - 1)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {level_key(level): position for position, level in enumerate(self.levels, 1)}

    @cached_property
    def conditions(self) -> dict[Condition, Flags]:
        """Each condition, with the bins that meet it."""
        bins = np.arange(self.size)
        is_period = self.role == "period"
        found = {} if is_period else {Condition(self.column, missing=True): bins == BLANK}
        for position, edge in enumerate(self.edges, 1):
            found[Condition(self.column, up_to=edge)] = (bins > BLANK) & (bins <= position)
            found[Condition(self.column, above=edge)] = bins > position
        stride = -(-len(self.levels) // MOST_STARTS) if is_period else 1
        for position, level in enumerate(self.levels, 1):
            if is_period and position > 1 and position % stride == 0:
                found[Condition(self.column, start=level, is_period=True)] = (bins >= position) & (bins < self.size - 1)
            if stride == 1 and not (is_period and position == len(self.levels)):
                found[Condition(self.column, level, is_period=is_period)] = bins == position
        return found


def _thinned(counts: ValueCounts) -> ValueCounts:
    """At most `POINTS` of the values, each with the rows from the one before it."""
    if len(counts) <= POINTS:
        return counts
    rows = np.cumsum(counts.mass.rows)
    cells = np.unique(np.minimum(np.searchsorted(rows, rows[-1] * np.arange(1, POINTS + 1) / POINTS), len(rows) - 1))
    return ValueCounts(counts.values[cells], Mass.unweighted(np.diff(rows[cells], prepend=0.0)))


def _round_edge(values: Floats, below: Floats, cell: int) -> float:
    """The value in this cell, with the fewest digits that leave nearly the same rows up to it."""
    for digits in range(1, 16):
        edge = float(f"{values[cell]:.{digits}g}")
        reached = np.searchsorted(values, edge, side="right")
        if reached and abs(below[reached - 1] - below[cell]) <= ROUNDING:
            return edge
    return float(values[cell])
