"""Read one table's columns of numbers, whether they arrive typed or as text."""

from functools import cached_property

import numpy as np
import pyarrow as pa

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Flags, Floats
from reportgen.sources.arrays import as_text, decoded, floats, matches, nulled
from reportgen.sources.columns import Column, Role, Wanted
from reportgen.sources.faults import Fault, Faults, cell
from reportgen.sources.notation import MISSING, OTHER_MARK, Notation, Parsed, mark_shown, readings
from reportgen.sources.ranges import range_faults
from reportgen.sources.rows import Detail
from reportgen.sources.table import Batch, Table

FORMS = {"percent": "divided by 100", "thousands": "separators removed"}
MARK_NAMES = {".": "point", ",": "comma"}


class Numbers:
    def __init__(self, table: Table, wanted: Wanted, dataset: Dataset, faults: Faults) -> None:
        self._table, self._wanted, self._dataset, self._faults = table, wanted, dataset, faults
        self._declared = dataset.decimal or OTHER_MARK.get(dataset.thousands or "")
        self._missing = (*MISSING, "none", *(word.lower() for word in dataset.missing))
        self._marks: dict[str, str] = {}
        self._notes: dict[Detail, None] = {}

    def read(self, batch: Batch, column: Column) -> Floats:
        """The column's values, with NaN for a missing one. Wrong ones are added to the faults."""
        parsed = self._parse(batch, column)
        for fault, wrong in range_faults(column, parsed.values):
            self._faults.add(batch, column, wrong & ~parsed.unreadable, fault)
        return parsed.values

    def details(self) -> tuple[Detail, ...]:
        given = (("decimal", self._dataset.decimal), ("thousands", self._dataset.thousands))
        declared = [Detail(key, mark, False) for key, mark in given if mark]
        marks = set(self._marks.values())
        each = "; ".join(f"{quoted(mark)} in {quoted(name)}" for name, mark in self._marks.items())
        detected = [Detail("decimal", each if len(marks) > 1 else marks.pop(), True)] if marks else []
        return (*declared, *detected, *self._notes)

    def _parse(self, batch: Batch, column: Column) -> Parsed:
        array = decoded(batch.columns[column.name])
        if pa.types.is_float64(array.type) or pa.types.is_integer(array.type):
            return self._typed(array)
        if _is_typed(array):
            # Widened bit for bit, a float32 0.7 is 0.699999988 and falls on the wrong side of a cut-off of 0.7.
            self._note("precision", f"{quoted(column.name)}: {array.type} values read as their shortest decimals")
            return self._typed(as_text(array))
        text = self._without_declared_missing(as_text(array))
        notation = Notation(self._decimal_mark(batch, column, text), self._dataset.thousands)
        parsed = notation.parse(text, self._missing)
        for form in parsed.forms:
            self._note(form, f"{quoted(column.name)}: {FORMS[form]}")
        if parsed.unreadable.any():
            self._explain(batch, column, text, notation, parsed.unreadable)
        return parsed

    def _typed(self, array: pa.Array) -> Parsed:
        if self._dataset.missing:
            array = self._without_declared_missing(as_text(array))
        return Parsed(floats(array.cast(pa.float64(), safe=False)), np.zeros(len(array), bool))

    def _without_declared_missing(self, text: pa.Array) -> pa.Array:
        if not self._dataset.missing:
            return text
        return nulled(text, matches(text, _any_of(self._dataset.missing)))

    def _note(self, key: str, value: str) -> None:
        self._notes[Detail(key, value, True)] = None

    def _explain(self, batch: Batch, column: Column, text: pa.Array, notation: Notation, wrong: Flags) -> None:
        other = wrong & np.logical_or(*readings(text))
        what = f"does not fit the column's decimal {MARK_NAMES[notation.decimal]}"
        mend = "Write every number one way, or correct decimal: and thousands: under the dataset."
        self._faults.add(batch, column, other, Fault(what, mend))
        mend = "Correct it or leave it blank. If it stands for no value, list it under the dataset's missing: key."
        self._faults.add(batch, column, wrong & ~other, Fault("is not a number", mend))

    def _decimal_mark(self, batch: Batch, column: Column, text: pa.Array) -> str:
        if known := self._declared or self._marks.get(column.name):
            return known
        mark = mark_shown(text)
        if mark is None:
            either = np.logical_and(*readings(text))
            if not either.any():
                return "."  # no value here depends on it
            mark = self._shown_anywhere.get(column.name) or self._settle(batch, column, int(either.argmax()))
        self._marks[column.name] = mark
        return mark

    def _settle(self, batch: Batch, column: Column, index: int) -> str:
        """For a column in which every value with a mark could be read either way."""
        value = cell(batch, column, index)
        mark = "," if "," in value else "."
        elsewhere = set(self._shown_anywhere.values())
        usual = mark == "." and self._table.expects_point and not elsewhere
        if column.role == Role.PROBABILITY or elsewhere == {mark} or usual:
            return mark
        if column.role == Role.COUNT and elsewhere == {OTHER_MARK[mark]}:
            return OTHER_MARK[mark]
        what = (
            f"{quoted(column.name)} holds {value}, and nothing in the column shows whether the {MARK_NAMES[mark]} "
            "marks decimals or thousands."
        )
        mend = f'Under the dataset, add decimal: "{mark}" or thousands: "{mark}".'
        raise DataError(Problem(f"{self._table.name}, {batch.place(index)}", what, mend))

    @cached_property
    def _shown_anywhere(self) -> dict[str, str]:
        """The decimal mark that each column shows, from a second pass over as much of the table as that takes."""
        shown: dict[str, str] = {}
        names = {column.name for column in self._wanted.numbers}
        for batch in self._table.batches():
            for name in names - shown.keys():
                array = decoded(batch.columns[name])
                if not _is_typed(array) and (mark := mark_shown(as_text(array))):
                    shown[name] = mark
            if shown.keys() == names:
                break
        return shown


def _is_typed(array: pa.Array) -> bool:
    return any(test(array.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal))


def _any_of(words: tuple[str, ...]) -> str:
    """An RE2 pattern. A whole number also matches with zero decimals, as -1 does -1.0."""
    escaped = ("".join(rf"\x{{{ord(char):x}}}" for char in word) for word in words)
    return rf"(?i)^\s*({'|'.join(escaped)})([.,]00?)?\s*$"
