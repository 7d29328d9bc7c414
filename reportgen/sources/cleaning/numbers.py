"""Read one table's columns of numbers, typed or as text, and check them against the range that their role allows."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem, quoted
from reportgen.metrics.tally import Flags, Floats
from reportgen.sources.arrays import as_text, decoded, floats, matches, may_hold
from reportgen.sources.cleaning.vectors import parse_element
from reportgen.sources.columns import Column, ColumnSpec, Role
from reportgen.sources.notation import (
    CURRENCY,
    MISSING,
    OTHER_MARK,
    Notation,
    Parsed,
    looks_grouped,
    mark_shown,
    readings,
)
from reportgen.sources.rows import Detail
from reportgen.sources.table import Batch, CellFault, Faults, SourceTable, cell

MARK_NAMES = {".": "point", ",": "comma"}
INFINITE = CellFault("is infinite", "Replace it with a finite number.")
MAX_COUNT = 1e12
ROUNDING = 1e-6  # how far arithmetic in float32 takes a probability beyond 0 or 1
MAX_SIZE = 1e100  # beyond it, squares and their sums leave the range of a double
MAX_AMOUNT = 1e25  # the same for a rate of such an amount to such units, whose squared errors are squared again


class Numbers:
    def __init__(self, table: SourceTable, spec: ColumnSpec, dataset: Dataset, faults: Faults) -> None:
        self._table = table
        self._spec = spec
        self._dataset = dataset
        self._faults = faults
        self._declared = dataset.decimal or OTHER_MARK.get(dataset.thousands or "")
        self._missing = (*MISSING, "none", *(word.lower() for word in dataset.missing))
        self._sentinels = list(_numbers_among(dataset.missing))
        self._marks: dict[str, str] = {}
        self._numeric_features: set[Column] = set()
        self._notes: dict[Detail, None] = {}

    def read(self, batch: Batch, column: Column) -> Floats:
        """The column's values, with NaN for a missing one. Wrong ones are added to the faults."""
        if column.role == Role.FEATURE and column not in self._numeric_features:
            self._numeric_features.add(column)
            self.__dict__.pop("_shown_anywhere", None)
        parsed = self._parse(batch, column)
        values = np.where(np.isin(parsed.values, self._sentinels), np.nan, parsed.values)
        if column.role == Role.PROBABILITY and (beyond := _just_outside(values / column.certainty)).any():
            values = np.where(beyond, values.clip(0, column.certainty), values)
            self._notes[Detail("precision", "clipped", column=column.name)] = None
        checked = np.where(np.isin(values, column.sentinels), np.nan, values) if column.sentinels else values
        infinite = np.isinf(checked)
        self._faults.add(batch, column, infinite & ~parsed.unreadable, INFINITE)
        for wrong, what, mend in _range_checks(column, checked):
            self._faults.add(batch, column, wrong & ~infinite & ~parsed.unreadable, CellFault(what, mend))
        return values

    def read_if_present(self, batch: Batch, column: Column) -> Floats:
        """The same, with every value missing in a file that lacks the column."""
        return self.read(batch, column) if column.name in batch.columns else np.full(len(batch), np.nan)

    def details(self) -> tuple[Detail, ...]:
        given = (("decimal", self._dataset.decimal), ("thousands", self._dataset.thousands))
        declared = [Detail(key, "mark", text=mark, detected=False) for key, mark in given if mark]
        marks = set(self._marks.values())
        if len(marks) > 1:
            parts = (Detail("decimal", "mark_in_column", text=mark, column=name) for name, mark in self._marks.items())
            return (*declared, Detail("decimal", "parts", parts=tuple(parts)), *self._notes)
        return (*declared, *(Detail("decimal", "mark", text=mark) for mark in marks), *self._notes)

    def _parse(self, batch: Batch, column: Column) -> Parsed:
        array = decoded(batch.columns[column.name])
        if column.element:
            return self._parse_element(batch, column, as_text(array), column.element)
        if pa.types.is_float64(array.type) or pa.types.is_integer(array.type):
            return _typed(array)
        if pa.types.is_floating(array.type):
            # Widened bit for bit, a float32 0.7 is 0.699999988 and falls on the wrong side of a cut-off of 0.7.
            self._notes[Detail("precision", "short_float", column=column.name, number=array.type.bit_width)] = None
        if _is_typed(array):
            return _typed(as_text(array))
        text = pc.replace_substring(as_text(array), "%", "") if column.is_percent else as_text(array)
        notation = Notation(self._decimal_mark(batch, column, text), self._dataset.thousands)
        parsed = notation.parse(text, self._missing)
        for form in parsed.forms:
            self._notes[Detail(form, code=form, column=column.name)] = None
        if parsed.unreadable.any():
            self._explain(batch, column, text, notation, parsed.unreadable)
        return parsed

    def _parse_element(self, batch: Batch, column: Column, text: pa.Array, element: str) -> Parsed:
        parsed = parse_element(text, element, self._missing)
        fault = CellFault(f"has no element {quoted(element)}", "Write two values in each cell, or correct element:.")
        self._faults.add(batch, column, parsed.unreadable, fault)
        return parsed

    def _explain(self, batch: Batch, column: Column, text: pa.Array, notation: Notation, wrong: Flags) -> None:
        other = wrong & np.logical_or(*readings(text))
        what = f"does not fit the column's decimal {MARK_NAMES[notation.decimal]}"
        mend = "Write every number one way, or correct decimal: and thousands: under the dataset."
        self._faults.add(batch, column, other, CellFault(what, mend))
        mend = "Correct it or leave it blank. If it stands for no value, list it under the dataset's missing: key."
        mend += " If it holds a value for each label, add element: under the model." * may_hold(text, b"[{")
        self._faults.add(batch, column, wrong & ~other, CellFault("is not a number", mend))

    def _decimal_mark(self, batch: Batch, column: Column, text: pa.Array) -> str:
        if known := self._declared or self._marks.get(column.name):
            return known
        mark = mark_shown(text)
        if mark is None:
            either = np.logical_and(*readings(text))
            if not either.any():
                return "."  # no value here depends on it
            mark = self._shown_anywhere.get(column.name) or self._settle(batch, column, text, int(either.argmax()))
        self._marks[column.name] = mark
        return mark

    def _settle(self, batch: Batch, column: Column, text: pa.Array, index: int) -> str:
        """The decimal mark of a column in which every value with a mark could be read either way."""
        value = cell(batch, column, index)
        mark = "," if "," in value else "."
        elsewhere = set(self._shown_anywhere.values())
        usual = mark == "." and self._table.expects_point and not elsewhere
        if column.role == Role.PROBABILITY or ((elsewhere == {mark} or usual) and not looks_grouped(text)):
            return mark
        is_count = column.role in (Role.COUNT, Role.EVENTS) and elsewhere == {OTHER_MARK[mark]}
        if is_count or (matches(text, CURRENCY)[index] and mark not in elsewhere):
            return OTHER_MARK[mark]
        doubt = f"whether the {MARK_NAMES[mark]} marks decimals or thousands"
        what = f"{quoted(column.name)} holds {value}, and nothing in the column shows {doubt}."
        mend = f'Under the dataset, add decimal: "{mark}" or thousands: "{mark}".'
        raise DataError(Problem(f"{self._table.name}, {batch.place(index)}", what, mend))

    @cached_property
    def _shown_anywhere(self) -> dict[str, str]:
        """The decimal mark that each column shows, from a second pass over as much of the table as that takes."""
        shown: dict[str, str] = {}
        bounded = [each for each, condition in self._spec.filters.items() if condition.bounds_numbers]
        names = {column.name for column in (*self._spec.numbers, *bounded, *self._numeric_features)}
        for batch in filter(len, self._table.batches()):
            for name in (names & batch.columns.keys()) - shown.keys():
                array = decoded(batch.columns[name])
                if not _is_typed(array) and (mark := mark_shown(as_text(array))):
                    shown[name] = mark
            if shown.keys() == names:
                break
        return shown


def _just_outside(values: Floats) -> Flags:
    return ((values > 1) & (values < 1 + ROUNDING)) | ((values < 0) & (values > -ROUNDING))


def _is_typed(array: pa.Array) -> bool:
    return any(test(array.type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal))


def _typed(array: pa.Array) -> Parsed:
    return Parsed(floats(array.cast(pa.float64(), safe=False)), np.zeros(len(array), bool))


def _numbers_among(words: tuple[str, ...]) -> Iterator[float]:
    for word in words:
        with suppress(ValueError):
            yield float(word)


def _range_checks(column: Column, values: Floats) -> Iterator[tuple[Flags, str, str]]:
    """For each rule of the column's role: the values that break it, what is wrong with them, and the mend."""
    if column.role == Role.PROBABILITY and (outside := (values < 0) | (values > column.certainty)).any():
        yield outside, f"is not a probability from 0 to {column.certainty}", _probability_mend(column, values, outside)
    elif column.role in (Role.SCORE, Role.FEATURE):
        yield np.abs(values) > MAX_SIZE, f"is beyond ±{MAX_SIZE:g}", "Rescale the score, or leave it blank."
    elif column.role in (Role.AMOUNT, Role.UNITS):
        yield np.abs(values) > MAX_AMOUNT, f"is beyond ±{MAX_AMOUNT:g}", "Rescale the column, or leave it blank."
        is_tiny = (values > 0) & (values < 1 / MAX_AMOUNT) & (column.role == Role.UNITS)
        yield is_tiny, f"is an exposure below {1 / MAX_AMOUNT:g}", "Rescale the exposures, or set it to 0."
    elif column.role == Role.WEIGHT:
        mend = "Give every row a weight of 0 or more; 0 leaves the row out."
        yield np.isnan(values), "is a missing weight", mend
        yield values < 0, "is a negative weight", mend
        extreme = (values > MAX_SIZE) | ((values > 0) & (values < 1 / MAX_SIZE))
        yield extreme, f"is not from {1 / MAX_SIZE:g} to {MAX_SIZE:g}", "Rescale the weights."
        lost = (values > 0) & ~extreme & (values * MAX_SIZE < np.nanmax(values, where=~extreme, initial=0))
        yield lost, f"is over {MAX_SIZE:g} times smaller than another weight", "Correct the weights, or set it to 0."
    elif column.role == Role.EXPOSURE:
        mend = "Give every row an exposure of 0 or more."
        yield np.isnan(values), "is a missing exposure", mend
        yield values < 0, "is a negative exposure", mend
        yield values > MAX_SIZE, f"is an exposure above {MAX_SIZE:g}", "Rescale the exposures."
    elif column.role == Role.COUNT:
        mend = "Give every row a whole number of 0 or more."
        yield np.isnan(values), "is a missing count", mend
        yield values < 0, "is a negative count", mend
        fractional = (values > 0) & (values != np.floor(values))
        yield fractional, "is not a whole count", f"{mend} Sampling weights go under weight:, not count:."
        yield values > MAX_COUNT, f"is a count above {MAX_COUNT:,.0f}", "Check that count: names the right column."
    elif column.role == Role.EVENTS:
        mend = "With kind: count, the outcome is a whole number of events, and not a rate."
        yield (values < 0) | (values > np.floor(values)), "is not a count of events", mend


def _probability_mend(column: Column, values: Floats, outside: Flags) -> str:
    model = column.key.removesuffix(".columns") if column.is_of_class else column.key
    mend = (
        f"If the column is a score, add kind: score and higher_means: event (or non_event) under {column.key}; "
        "otherwise correct the value."
    )
    if column.is_of_class:
        mend = "Correct the value. Logits and other scores must first be turned into probabilities."
    if np.nanmin(values) >= 0 and np.nanmax(values) <= 100 and outside.sum() * 10 >= np.isfinite(values).sum():
        return f"The values look like percentages: if so, add percent: true under {model}. {mend}"
    return mend
