"""What differs between databases. Only those are read whose grouping can be made exact, and reading read-only."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from reportgen.sources.engines.engine import Field

# By PostgreSQL's own number for each type.
NUMERIC, TIMESTAMP, TIMESTAMP_WITH_ZONE, BOOLEAN = 1700, 1114, 1184, 16
NUMBERS = {20: pa.int64(), 21: pa.int64(), 23: pa.int64(), 700: pa.float32(), 701: pa.float64(), NUMERIC: None}
MOST_DIGITS = 76


class PostgreSQL:
    name = "PostgreSQL"
    opening: tuple[str, ...] = (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL extra_float_digits = 3",  # below 1, floats are sent rounded
        "SET LOCAL DateStyle = ISO",
        "SET LOCAL standard_conforming_strings = on",
        "SET LOCAL cursor_tuple_fraction = 1",
    )
    zone_query = "SELECT current_setting('TimeZone')"
    trim, regex = "btrim", "~"

    def field(self, described: Sequence[Any], column: str, zone: str) -> Field:
        name, code, digits, scale = described[0], described[1], described[4], described[5]
        text = f'(CAST({column} AS text) COLLATE "C")'
        if code in NUMBERS:
            is_fixed = code == NUMERIC and digits and scale is not None and 0 <= scale <= digits <= MOST_DIGITS
            kind = pa.decimal256(digits, scale) if is_fixed else NUMBERS[code]
            return Field(name, column, text, kind, sign=f"CASE WHEN {column} = 0 THEN 0 ELSE 1 END")
        if code in (TIMESTAMP, TIMESTAMP_WITH_ZONE):
            day = f"CAST(CAST({column} AS date) AS text)"
            return Field(name, text, text, pa.string(), day=day, zone=zone if code == TIMESTAMP_WITH_ZONE else None)
        return Field(name, column, text, pa.bool_()) if code == BOOLEAN else Field(name, text, text, pa.string())

    def listed(self, columns: Sequence[str]) -> str:
        row = f'CAST(ROW({", ".join(columns)}) AS text) COLLATE "C"'
        return f"string_agg({row}, ',' ORDER BY {row})"


class SQLite:
    name = "SQLite"
    opening: tuple[str, ...] = ("PRAGMA query_only = ON", "BEGIN")
    zone_query = "SELECT ''"
    trim, regex = "trim", "REGEXP"

    def field(self, described: Sequence[Any], column: str, zone: str) -> Field:
        """A column may hold values of any type. A repeated name comes back as name:1."""
        sign = f"CASE WHEN typeof({column}) IN ('integer', 'real') THEN {column} <> 0 ELSE {column} END COLLATE BINARY"
        text = f"(CAST({column} AS text) COLLATE BINARY)"
        return Field(re.sub(r":\d+$", "", described[0]), f"({column} COLLATE BINARY)", text, None, sign)

    def listed(self, columns: Sequence[str]) -> str:
        row = " || ',' || ".join(f"quote({column})" for column in columns)
        return f"group_concat({row}, ';')"


DIALECTS: dict[str, PostgreSQL | SQLite] = {"postgresql": PostgreSQL(), "sqlite": SQLite()}
