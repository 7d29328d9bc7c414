"""Which rows a dataset's `where` conditions keep."""

import operator
from collections.abc import Iterator
from itertools import islice

import numpy as np

from reportgen.config.fields import Condition
from reportgen.errors import Problem, did_you_mean, quoted
from reportgen.metrics.periods import Period
from reportgen.metrics.tally import Flags
from reportgen.sources.arrays import distinct, texts
from reportgen.sources.cleaning.readers import MAX_LEVELS, Readers, level_key
from reportgen.sources.columns import NAMES_SHOWN, Column, folded
from reportgen.sources.rows import Detail
from reportgen.sources.table import Batch, CellFault

TESTS = {"min": operator.ge, "max": operator.le, "above": operator.gt, "below": operator.lt}
VALUES_REMEMBERED = 1000


class Filter:
    """The conditions on one dataset's rows, all of which must hold."""

    def __init__(self, conditions: dict[Column, Condition]) -> None:
        self._lists = [_ValueList(column, each) for column, each in conditions.items() if each.values]
        self._bounded = {column: each for column, each in conditions.items() if each.bounds}
        self._kept_any = not conditions

    def keeps(self, batch: Batch, readers: Readers) -> Flags:
        """Which rows to keep. Numbers and dates are read only in rows still kept, so the others cannot be at fault."""
        keep = np.ones(len(batch), bool)
        for each in self._lists:
            keep &= each.keeps(batch)
        for column, condition in self._bounded.items():
            if keep.any():
                keep[np.flatnonzero(keep)] = _within(batch.only(keep), column, condition, readers)
        self._kept_any |= bool(keep.any())
        return keep

    def problems(self, where: str, is_part: bool = False) -> list[Problem]:
        """Why the build must stop: no row is left, or a value that is absent from the whole looks misspelt."""
        if is_part and self._kept_any:
            return []
        problems = [problem for each in self._lists for problem in each.problems(where, not self._kept_any)]
        if problems or self._kept_any:
            return problems
        return [Problem(where, "has no row that meets all the conditions under where.", "Correct or remove one.")]

    def details(self, ids: set[str]) -> Iterator[Detail]:
        """A column may hold ids if it is named as one of `ids`, or has more values than a segment can."""
        for each in self._lists:
            name = each.column.name
            if folded(name) in ids or len(each.others) > MAX_LEVELS:
                yield Detail("where", "listed_ids", column=name)
            else:
                yield from (Detail("where", "no_such_value", text=value, column=name) for value in each.absent.values())


class _ValueList:
    def __init__(self, column: Column, condition: Condition) -> None:
        self.column = column
        self._leaves_out = bool(condition.not_in)
        self.absent = {level_key(value): value for value in condition.values}
        self._listed = set(self.absent)
        self.others: dict[str, None] = {}

    def keeps(self, batch: Batch) -> Flags:
        indices, cells = distinct(batch.columns[self.column.name])
        written = texts(cells)
        keys = [level_key(text) for text in written]
        for key in self._listed.intersection(keys):
            self.absent.pop(key, None)
        others = (text for text, key in zip(written, keys, strict=True) if key and key not in self._listed)
        self.others |= dict.fromkeys(islice(others, VALUES_REMEMBERED - len(self.others)))
        return np.array([(key in self._listed) != self._leaves_out for key in keys])[indices]

    def problems(self, where: str, none_left: bool) -> Iterator[Problem]:
        for value in self.absent.values():
            near = did_you_mean(value, self.others)
            if none_left or (near and not any(map(str.isdigit, value))):
                what = f"has no row with {quoted(value)} in {quoted(self.column.name)} (config key {self.column.key})."
                found = ", ".join(map(quoted, islice(self.others, NAMES_SHOWN)))
                yield Problem(where, what, near or (f"The column holds: {found}." if found else "Correct the value."))


def _within(batch: Batch, column: Column, condition: Condition, readers: Readers) -> Flags:
    """Which rows are within the bounds. A missing value is within none."""
    if condition.bounds_numbers:
        values = readers.numbers.read(batch, column)
        return np.asarray(np.all([TESTS[key](values, float(bound)) for key, bound in condition.bounds.items()], axis=0))
    periods = {key: Period.parse(bound) for key, bound in condition.bounds.items()}
    indices, spans = readers.dates.read(batch, column)
    within = [_span_within(span, periods) if span else False for span in spans]
    fault = CellFault(f"lies on both sides of a bound under {column.key}", "Write the bound as a whole period.")
    readers.faults.add(batch, column, np.array([each is None for each in within])[indices], fault)
    return np.array(list(map(bool, within)))[indices]


def _span_within(span: Period, bounds: dict[str, Period]) -> bool | None:
    """Whether the span is within the bounds. None if only a part of it is."""
    edges = {key: bound.start if key in ("min", "below") else bound.end for key, bound in bounds.items()}
    passed = [[TESTS[key](day, edge) for day in (span.start, span.end)] for key, edge in edges.items()]
    if not all(map(any, passed)):
        return False
    return all(map(all, passed)) or None
