"""A driver's Python values as Arrow arrays."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import pyarrow as pa

WHOLE_IN_A_DOUBLE = 2**53


def array_of(values: Sequence[Any], kind: pa.DataType | None) -> pa.Array:
    """A NaN becomes a null, and a negative zero a zero, which it is grouped with."""
    plain = [None if value != value else value + 0.0 if type(value) is float else value for value in values]
    return _untyped(plain) if kind is None else pa.array(plain, kind)


def _untyped(values: list[Any]) -> pa.Array:
    """Numbers, unless there is text among them or a double would lose digits of a whole one."""
    present = [value for value in values if value is not None]
    if all(type(value) is int for value in present):
        return pa.array(values, pa.int64())
    if all(map(_fits_a_double, present)):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _fits_a_double(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return -WHOLE_IN_A_DOUBLE <= value <= WHOLE_IN_A_DOUBLE
    return isinstance(value, float)
