"""Amounts of rows: their number, their weight, and the squared weights that variances need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Total:
    """A group of rows: how many, their weight, and the sum of their squared weights, which variances need."""

    rows: float
    weight: float
    squares: float

    def __add__(self, other: "Total") -> "Total":
        return Total(self.rows + other.rows, self.weight + other.weight, self.squares + other.squares)

    def reweighted(self, factor: float) -> "Total":
        return Total(self.rows, self.weight * factor, self.squares * factor**2)

    @property
    def effective_rows(self) -> float:
        return self.weight**2 / self.squares if self.squares else 0.0


NOBODY = Total(0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False)
class Mass:
    """A `Total` for each cell. Without sampling weights, the three arrays are one and the same."""

    rows: Floats
    weight: Floats
    squares: Floats

    @classmethod
    def unweighted(cls, rows: Floats) -> Self:
        return cls(rows, rows, rows)

    @classmethod
    def of_rows(cls, count: Floats, weight: Floats | None) -> Self:
        return cls.unweighted(count) if weight is None else cls(count, count * weight, count * weight**2)

    @classmethod
    def of_totals(cls, totals: Sequence[Total]) -> Self:
        return cls(*(np.array([getattr(each, part) for each in totals]) for part in ("rows", "weight", "squares")))

    @classmethod
    def joined(cls, parts: Sequence["Mass"]) -> Self:
        """The cells of all the parts, one after another."""
        rows = np.concatenate([part.rows for part in parts])
        if not any(part.is_weighted for part in parts):
            return cls.unweighted(rows)
        return cls(rows, np.concatenate([p.weight for p in parts]), np.concatenate([p.squares for p in parts]))

    @property
    def is_weighted(self) -> bool:
        return self.weight is not self.rows

    @cached_property
    def total(self) -> Total:
        rows = float(self.rows.sum())
        return (
            Total(rows, float(self.weight.sum()), float(self.squares.sum()))
            if self.is_weighted
            else Total(rows, rows, rows)
        )

    def cell(self, index: int) -> Total:
        return self[index : index + 1].total

    def apply(self, change: Callable[[Floats], Floats]) -> "Mass":
        """The same linear change to each of the three arrays."""
        rows = change(self.rows)
        return Mass(rows, change(self.weight), change(self.squares)) if self.is_weighted else Mass.unweighted(rows)

    def __getitem__(self, cells: slice | Flags | Integers) -> "Mass":
        return self.apply(lambda values: values[cells])

    def __add__(self, other: "Mass") -> "Mass":
        if not (self.is_weighted or other.is_weighted):
            return Mass.unweighted(self.rows + other.rows)
        return Mass(self.rows + other.rows, self.weight + other.weight, self.squares + other.squares)

    def pooled(self, starts: Integers) -> "Mass":
        """Sum each run of cells that begins at one of `starts`."""
        return self.apply(lambda values: np.add.reduceat(values, starts) if len(starts) else values[:0])

    def gathered(self, cells: Integers, size: int) -> "Mass":
        """Sum into `size` new cells; `cells` says where each present one goes."""
        return self.apply(lambda values: np.bincount(cells, values, size).astype(np.float64, copy=False))

    def reweighted(self, factor: float | Floats) -> "Mass":
        return Mass(self.rows, self.weight * factor, self.squares * factor**2)
