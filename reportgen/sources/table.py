"""Tables as cleaning takes them from every source, in batches, and the faults that it finds in their cells."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa

from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Flags, Floats, Integers
from reportgen.sources.arrays import as_text, decoded, taken
from reportgen.sources.columns import Column
from reportgen.sources.rows import Detail

BATCH_ROWS = 500_000
EXAMPLES = 4


@dataclass(frozen=True, eq=False)
class Batch:
    """Some rows of a table, as text or typed, before cleaning."""

    columns: dict[str, pa.Array]
    """By the config's name for each."""
    place: Callable[[int], str]
    """From an index in this batch to "line 17" or "row 17". It may be slow, and is called only for messages."""
    _: KW_ONLY
    done: float | None = None
    """The share of the table that has been read with it, where that is known."""
    lines: Floats | None = None
    """How many identical lines each stands for, where a database or Spark has grouped them."""
    positions: Integers | None = None
    """In a part of an engine's summary, each line's position."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def repeated(self, counts: Floats | None) -> Floats | None:
        """From a count for one line, where None is 1, to the count for all the lines like it."""
        if self.lines is None:
            return counts
        return self.lines if counts is None else counts * self.lines

    def only(self, keep: Flags) -> "Batch":
        if keep.all():
            return self
        rows = np.flatnonzero(keep)
        columns = {name: taken(decoded(array), rows) for name, array in self.columns.items()}
        lines = None if self.lines is None else self.lines[rows]
        positions = None if self.positions is None else self.positions[rows]
        return Batch(columns, lambda index: self.place(int(rows[index])), lines=lines, positions=positions)


class SourceTable(Protocol):
    """One file or DataFrame, whose header has the columns of the spec."""

    name: str
    """How messages refer to it."""
    expects_point: bool = True
    """Whether 1.234 is a decimal where nothing shows otherwise."""
    header: Sequence[str] = ()
    """Every name as written, in the formats where one may be blank or repeated."""

    def batches(self) -> Iterator[Batch]:
        """Every data row, once and in order. Each call starts again from the top."""

    def details(self) -> tuple[Detail, ...]:
        """How it was read. Complete once the batches have run out."""
        return ()


class RenamedTable(SourceTable):
    """A table that was read from a copy, under the name of the original."""

    def __init__(self, table: SourceTable, copy: str, original: str) -> None:
        self._table = table
        self.name = table.name.replace(copy, original)
        self.expects_point = table.expects_point

    def batches(self) -> Iterator[Batch]:
        return self._table.batches()

    def details(self) -> tuple[Detail, ...]:
        return self._table.details()


def some_row(index: int) -> str:
    """The place of a row in a message, where rows have no order."""
    return "a row"


def absent_level_error(where: str, level: str, column: str) -> DataError:
    what = f"has no row with {quoted(level)} in {quoted(column)}."
    return DataError(Problem(where, what, "Each dataset needs rows of each level."))


def rows_after(before: int) -> Callable[[int], str]:
    return lambda index: f"row {before + index + 1}"


@dataclass(frozen=True)
class CellFault:
    what: str
    """Completes "which ..."."""
    mend: str


@dataclass
class _Cases:
    mend: str
    rows: int = 0
    examples: list[tuple[str, str]] = field(default_factory=list)
    """Places and values."""


class Faults:
    """The wrong cells of one table, gathered so that each kind makes one short message."""

    def __init__(self, table: str) -> None:
        self._table = table
        self._cases: dict[tuple[str, str], _Cases] = {}

    def __bool__(self) -> bool:
        return bool(self._cases)

    def add(self, batch: Batch, column: Column, wrong: Flags, fault: CellFault) -> None:
        if not wrong.any():
            return
        cases = self._cases.setdefault((column.name, fault.what), _Cases(fault.mend))
        indices = np.flatnonzero(wrong)
        cases.rows += len(indices) if batch.lines is None else int(batch.lines[indices].sum())
        for index in indices[: EXAMPLES - len(cases.examples)].tolist():
            cases.examples.append((batch.place(index), cell(batch, column, index)))

    def problems(self) -> list[Problem]:
        return [self._problem(column, what, cases) for (column, what), cases in self._cases.items()]

    def _problem(self, column: str, what: str, cases: _Cases) -> Problem:
        (place, value), *others = cases.examples
        rest = likewise([f"{place} ({value})" for place, value in others], cases.rows - 1)
        return Problem(f"{self._table}, {place}", f"{quoted(column)} holds {value}, which {what}.{rest}", cases.mend)


def cell(batch: Batch, column: Column, index: int) -> str:
    value = as_text(batch.columns[column.name].slice(index, 1))[0].as_py()
    return quoted(value) if value and value.strip() else "a blank"


def likewise(shown: list[str], total: int) -> str:
    """A sentence on the further cases of one problem, with a space before it; nothing if there are none."""
    more = f" and {total - len(shown):,} more" if total > len(shown) else ""
    return f" Likewise {', '.join(shown)}{more}." if shown else ""
