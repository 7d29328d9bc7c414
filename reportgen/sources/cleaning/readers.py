"""The readers of cells: levels, which last for a dataset, beside each table's numbers and dates."""

import re
import unicodedata
from collections import defaultdict

import numpy as np

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Floats
from reportgen.sources.arrays import distinct, texts
from reportgen.sources.cleaning.dates import Dates
from reportgen.sources.cleaning.numbers import Numbers
from reportgen.sources.cleaning.totals import Totals
from reportgen.sources.columns import Column, ColumnSpec, Role, folded
from reportgen.sources.notation import MISSING, Notation
from reportgen.sources.rows import Labels
from reportgen.sources.table import EXAMPLES, Batch, Faults, SourceTable

MAX_LEVELS = 200
MAX_SPELLINGS = 20 * MAX_LEVELS  # in one batch
REAL_NAMES = {"na", "n/a", "n.a.", "nan"}  # North America, Namibia, "not applicable", a province of Thailand
SAMPLE = 5000
STRAYS = 0.1  # with no more text than this among its distinct values, a column is numbers with some mistakes


def level_key(text: str) -> str:
    """What the spellings of one level share. 3.0 is 3 and "North." is "North", but 03 is not 3."""
    return re.sub(r"^(-?\d+)[.,]0$|(?<=[^\W\d]{2})\.$", r"\1", folded(text))


class Spellings:
    """The spelling shown for each level. Datasets that are read with the same one agree."""

    def __init__(self, kinds: dict[str, str] | None = None) -> None:
        self._shown: dict[tuple[str, str], str] = {}
        self.kinds = dict(kinds or {})
        """For each feature's key, whether it is numeric or categorical, once that is settled."""

    def of(self, column: Column, text: str) -> str:
        return self._shown.setdefault((column.key, level_key(text)), unicodedata.normalize("NFC", text))


class Levels:
    """The levels of one dataset."""

    def __init__(self, dataset: Dataset, spellings: Spellings) -> None:
        self._declared = set(map(level_key, dataset.missing))
        self._spellings = spellings
        self._seen: dict[str, set[str]] = defaultdict(set)

    def read(self, batch: Batch, column: Column, table: str) -> Labels:
        indices, cells = distinct(batch.columns[column.name])
        if len(cells) > MAX_SPELLINGS:
            raise _too_many(column, table, texts(cells[:EXAMPLES]))
        written = texts(cells)
        missing = self._declared | set(MISSING) - (REAL_NAMES if column.role != Role.GRADE else set())
        commonest_first = sorted(zip((-np.bincount(indices, batch.lines)).tolist(), written, strict=True))
        present = (text for _, text in commonest_first if level_key(text) not in missing)
        shown = {text: self._spellings.of(column, text) for text in present}
        self._seen[column.key].update(shown.values())
        if len(self._seen[column.key]) > MAX_LEVELS:
            raise _too_many(column, table, written[:EXAMPLES])
        return Labels.of([shown.get(text) for text in written], indices)

    def read_feature(self, batch: Batch, column: Column, readers: "Readers") -> Floats | Labels:
        """A feature as numbers or as levels. Unless its kind is settled, the first values that are seen settle it."""
        kinds = self._spellings.kinds
        if column.key not in kinds and (kind := _kind(batch, column)):
            kinds[column.key] = kind
        if kinds.get(column.key) == "numeric":
            return readers.numbers.read(batch, column)
        return self.read(batch, column, readers.table)


def _too_many(column: Column, table: str, examples: list[str]) -> DataError:
    such = f"such as {', '.join(map(quoted, examples))}, which is too many for a {column.role}"
    what = f"{quoted(column.name)} holds over {MAX_LEVELS} different values, {such}."
    mend = "If it identifies rows, name it under id: instead. If it is an amount, group it into bands in the file."
    if column.role == Role.FEATURE:
        mend = "Group it into fewer categories in the file. If it holds numbers, write {column: ..., kind: numeric}."
    return DataError(Problem(table, what, mend))


class Readers:
    """The readers of numbers and dates that last as long as one table, and the faults that they find."""

    def __init__(self, table: SourceTable, spec: ColumnSpec, dataset: Dataset) -> None:
        self.table = table.name
        self.faults = Faults(table.name)
        self.numbers = Numbers(table, spec, dataset, self.faults)
        self.dates = Dates(table, dataset, self.faults)
        self.totals = Totals()


def _kind(batch: Batch, column: Column) -> str | None:
    """Whether a feature is numeric or categorical. None while every value is missing."""
    values = distinct(batch.columns[column.name])[1][:SAMPLE]
    parsed = min((Notation(mark).parse(values, MISSING) for mark in ".,"), key=lambda each: each.unreadable.sum())
    text = int(parsed.unreadable.sum())
    numbers = int(np.isfinite(parsed.values).sum())
    if not text + numbers:
        return None
    return "numeric" if text <= STRAYS * (text + numbers) else "categorical"
