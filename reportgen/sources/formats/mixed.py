"""Columns from formats in which each cell has a type of its own."""

import math
from collections.abc import Sequence
from datetime import datetime, time
from decimal import Decimal

import pyarrow as pa

from reportgen.sources.arrays import matches, nulled, text_array
from reportgen.sources.notation import MISSING


def cell_text(value: object) -> str:
    """The number 7.0 is "7", and a date is in ISO form."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(value).removesuffix(".0")
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else str(value)


def label_column(values: Sequence[object]) -> pa.Array:
    """As text, unless it is plainly a column of measures, whose points must not be taken for thousands."""
    has_fraction = any(type(value) is float and value % 1 > 0 for value in values)
    if has_fraction and all(type(value) in (float, int) or value in ("", None) for value in values):
        return number_column(values)
    return text_array([cell_text(value) for value in values])


def number_column(values: Sequence[object]) -> pa.Array:
    """Typed if no cell needs parsing. A stored number never depends on a decimal mark, even among text."""
    others = [value for value in values if type(value) not in (float, int)]
    if all(cell_text(value).strip().lower() in ("", *MISSING) for value in others):
        text = text_array([repr(value) if type(value) in (float, int) else "nan" for value in values])
        return nulled(text.cast(pa.float64()), matches(text, "^nan$"))
    return text_array([_without_mark(value) if type(value) is float else cell_text(value) for value in values])


def _without_mark(value: float) -> str:
    """1.125 as 1125e-3, which nothing takes for a thousand and more."""
    if not math.isfinite(value):
        return cell_text(value)
    sign, digits, exponent = Decimal(cell_text(value)).as_tuple()
    return "-" * sign + "".join(map(str, digits)) + (f"e{exponent}" if exponent else "")
