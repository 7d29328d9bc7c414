"""What an engine groups a column by where its exact values would be too many, and the values that stand for them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow as pa

from reportgen.config.data import Dataset
from reportgen.config.schema import Config
from reportgen.metrics.periods import Period
from reportgen.metrics.tally import Floats
from reportgen.sources.arrays import as_text, floats
from reportgen.sources.cleaning.numbers import MAX_AMOUNT, MAX_SIZE, ROUNDING
from reportgen.sources.columns import Column, ColumnSpec, Role
from reportgen.sources.engines.engine import Dialect, SqlColumn
from reportgen.sources.notation import MISSING

PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?0?[12]?[0-9]?[0-9])?$"
MAY_BE_THOUSANDS = "^[-+]?[1-9][0-9]?[0-9]?[.][0-9][0-9][0-9]$"
WHOLE, UNCLEAR_POINT, POINT, OTHER_TEXT = range(4)
_YEAR = "(19|20|21)[0-9][0-9]"
_TIME = "([ T]([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?(Z|[-+][0-9][0-9](:?[0-9][0-9])?)?)?"
_DAY_OF_EVERY_YEAR = "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
SMALLEST = 1e-290  # whose power of ten still fits a double


def double(value: float) -> str:
    """A literal that no engine takes for a decimal."""
    text = repr(float(value))
    return text if "e" in text else f"{text}e0"


def date_key(dialect: Dialect, field: SqlColumn, dataset: Dataset, by_month: bool) -> str:
    """The day or month of a date that is typed or in ISO form. Any other text is kept whole, for cleaning to judge."""
    text = field.day or field.text
    cases = (
        [f"WHEN {text} IN ({', '.join(map(dialect.literal, dataset.missing))}) THEN {text}"] if dataset.missing else []
    )
    cases.append(f"WHEN length({text}) < 10 THEN {text}")
    if by_month:
        cases.append(
            f"WHEN {dialect.matches(text, f'^{_YEAR}-{_DAY_OF_EVERY_YEAR}{_TIME}$')} THEN substr({text}, 1, 7)"
        )
    cases.append(f"WHEN {dialect.matches(text, f'^{_YEAR}-[0-9][0-9]-[0-9][0-9]{_TIME}$')} THEN substr({text}, 1, 10)")
    return f"CASE {' '.join(cases)} ELSE {text} END"


def date_unit(config: Config, spec: ColumnSpec, name: str) -> str | None:
    """Whether a month of this column tells all that its roles need, or only a day. None unless it holds only dates."""
    by_month = True
    for column in (each for each in spec.all_columns if each.name == name):
        condition = spec.filters.get(column)
        if column.role == Role.PERIOD:
            by_month &= (
                column == spec.period and bool(config.period) and _is_months(config.period and config.period.frequency)
            )
        elif condition and not (condition.values or condition.bounds_numbers):
            by_month &= all(_is_months(Period.parse(bound).frequency) for bound in condition.bounds.values())
        else:
            return None
    return "month" if by_month else "day"


def _is_months(frequency: object) -> bool:
    return frequency not in ("daily", "weekly")


def number_of(dialect: Dialect, field: SqlColumn) -> str:
    """The column as a double. It is null for any text but a plain number."""
    if field.number:
        return field.number
    text = f"trim({field.text})"
    stored = f"WHEN {field.is_number} THEN CAST({field.exact} AS {dialect.double}) " if field.is_number else ""
    return f"CASE {stored}WHEN {dialect.matches(text, PLAIN_NUMBER)} THEN CAST({text} AS {dialect.double}) END"


def notation_of(dialect: Dialect, field: SqlColumn, dataset: Dataset) -> str:
    """How a cell of text is written, from `WHOLE` to `OTHER_TEXT`. The highest in a column says how to read it."""
    text = f"trim({field.text})"
    missing = ", ".join(map(dialect.literal, [*MISSING, "none", *map(str.lower, dataset.missing)]))
    stored = f" OR {field.is_number}" if field.is_number else ""
    return (
        f"CASE WHEN {text} IS NULL{stored} OR {dialect.lowered(text)} IN ({missing}) THEN {WHOLE} "
        f"WHEN NOT ({dialect.matches(text, PLAIN_NUMBER)}) THEN {OTHER_TEXT} "
        f"WHEN {dialect.matches(text, MAY_BE_THOUSANDS)} THEN {UNCLEAR_POINT} "
        f"WHEN {text} LIKE '%.%' THEN {POINT} ELSE {WHOLE} END"
    )


def missing_codes(dataset: Dataset) -> set[float]:
    """The numbers that stand for no value."""
    codes = set()
    for word in dataset.missing:
        with suppress(ValueError):
            codes.add(float(word))
    return {code for code in codes if np.isfinite(code)}


def if_ordinary(x: str, otherwise: int) -> str:
    """A number that can be multiplied by another. Some engines raise where a product is too small for a double."""
    return f"(CASE WHEN abs({x}) BETWEEN {double(1 / MAX_SIZE)} AND {double(MAX_SIZE)} THEN {x} ELSE {otherwise} END)"


def marks_of(spec: ColumnSpec, dataset: Dataset, name: str) -> set[float]:
    """The values at which cleaning treats a column of numbers otherwise: its range, codes and bounds under `where`."""
    marks = missing_codes(dataset)
    for column in (each for each in spec.all_columns if each.name == name):
        marks.update(column.sentinels)
        if column.role == Role.PROBABILITY:
            marks.update(column.certainty * each for each in (-ROUNDING, 0, 1, 1 + ROUNDING))
        elif column.role in (Role.WEIGHT, Role.EXPOSURE):
            marks.update((0, 1 / MAX_SIZE, MAX_SIZE))
        elif column.role in (Role.AMOUNT, Role.UNITS):
            marks.update((-MAX_AMOUNT, 0, MAX_AMOUNT, *[1 / MAX_AMOUNT] * (column.role == Role.UNITS)))
        else:
            marks.update((-MAX_SIZE, MAX_SIZE))
        if (condition := spec.filters.get(column)) and condition.bounds_numbers:
            marks.update(map(float, condition.bounds.values()))
    return {float(mark) for mark in marks if np.isfinite(mark)}


def as_stored(column: Column, scores: Sequence[float]) -> set[float]:
    """The values of a model's column that cleaning turns into these scores."""
    if column.role != Role.PROBABILITY or not (column.is_percent or column.predicted or not column.is_of_event):
        return set(scores)
    others = [1 - score for score in scores] if column.predicted or not column.is_of_event else []
    own = scores if column.is_of_event else []
    return {round(each * column.certainty, 13 if column.is_percent else 15) for each in (*own, *others)}


@dataclass(frozen=True)
class Grain:
    """How a column of numbers is grouped: by its side of each mark, and between marks by its significant digits.

    So no row is moved onto a mark, off it or across it.
    """

    marks: frozenset[float]
    digits: int | None = None
    """None where the side is all that matters."""
    certainty: int | None = None
    """For a probability, which near this keeps the digits of its distance from it."""
    is_float32: bool = False

    @cached_property
    def _marks(self) -> dict[float, float]:
        """Each mark, rising, by the stored value that is read as it."""
        return {
            float(np.float32(mark)) if self.is_float32 and 1e-38 < abs(mark) < 1e38 else mark: mark
            for mark in sorted(self.marks)
        }

    def side(self, x: str) -> str:
        """An even number between two marks, and an odd one on a mark."""
        return self._by_side(x, [str(side) for side in range(2 * len(self._marks) + 1)])

    def stand_in(self, x: str) -> str:
        """One value for all on each side."""
        marks = list(self._marks.values())
        edges = [marks[0] - abs(marks[0]) - 1, *marks, marks[-1] + abs(marks[-1]) + 1]
        between = [(low + high) / 2 for low, high in pairwise(edges)]
        return self._by_side(x, list(map(double, sorted([*marks, *between]))))

    def _by_side(self, x: str, values: Sequence[str]) -> str:
        tests = [f"{x} {test} {double(mark)}" for mark in self._marks for test in "<="]
        cases = " ".join(f"WHEN {test} THEN {value}" for test, value in zip(tests, values, strict=False))
        return f"CASE {cases} WHEN {x} IS NOT NULL THEN {values[-1]} END"

    def cell(self, x: str) -> list[str]:
        """The power of ten, and the digits as a whole number. Both are null for a value that is out of range."""
        if self.digits is None:
            return []
        low, high = (0, self.certainty) if self.certainty else (-MAX_SIZE, MAX_SIZE)
        size = f"(CASE WHEN {x} > {double(high / 2)} THEN {x} - {high} ELSE {x} END)" if self.certainty else x
        power = f"floor(log10(abs({size}) + {double(SMALLEST)}))"
        digits = f"floor({size} * power({double(10)}, {self.digits - 1} - {power}) + {double(0.5)})"
        return [f"CASE WHEN {x} > {double(low)} AND {x} < {double(high)} THEN {each} END" for each in (power, digits)]

    def read(self, stored: pa.Array) -> Floats:
        """Values of the column, as cleaning would read them."""
        return floats(as_text(stored.cast(pa.float32())).cast(pa.float64()) if self.is_float32 else stored)

    def rounded(self, least: Floats, side: Floats, power: Floats, digits: Floats) -> Floats:
        """Each group's value, from its keys. One that would reach a mark stops a tenth of a digit short."""
        assert self.digits
        places = self.digits - 1 - np.nan_to_num(power)
        up = 10 ** np.maximum(places, 0)
        down = 10 ** np.maximum(-places, 0)
        whole = np.where(digits < 0, digits + self.certainty * up, digits) if self.certainty else digits
        return self.kept_within(whole / up * down, least, side, down / up / 10)

    def kept_within(self, values: Floats, least: Floats, side: Floats, margin: Floats | float = 0.0) -> Floats:
        """The values, moved between the marks of their side. On a mark, or for NaN, the group's least is taken."""
        edges = np.array([-np.inf, *self._marks.values(), np.inf])
        sides = np.nan_to_num(side).astype(np.intp)
        low = edges[sides // 2]
        high = edges[sides // 2 + 1]
        margin = np.minimum(margin, (high - low) / 4)
        low = np.maximum(low + margin, np.nextafter(low, np.inf))
        high = np.minimum(high - margin, np.nextafter(high, -np.inf))
        return np.where((sides % 2 == 1) | np.isnan(values) | np.isnan(least), least, np.clip(values, low, high))
