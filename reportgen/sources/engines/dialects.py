"""How each database that does the grouping writes its SQL, and what its types are."""

import re
import string
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from reportgen.sources.engines.engine import SEPARATOR, Dialect, SqlColumn

MOST_DIGITS = 76


class ServedDialect(Dialect):
    """The dialect of a database that is reached through SQLAlchemy."""

    opening: tuple[str, ...]
    """The statements that begin a read-only transaction with one snapshot."""
    settings_query: str
    """For the session's time zone, and the encoding or the version."""

    def __init__(self, zone: str = "", variant: str = "") -> None:
        self.zone = zone
        self.variant = variant

    def field(self, described: Sequence[Any], column: str) -> SqlColumn:
        """A column, from the driver's description of it and its quoted name."""
        raise NotImplementedError


class PostgreSQL(ServedDialect):
    name = "PostgreSQL"
    opening = (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
        "SET LOCAL extra_float_digits = 3",  # below 1, floats are sent rounded
        "SET LOCAL DateStyle = ISO",
        "SET LOCAL standard_conforming_strings = on",
        "SET LOCAL cursor_tuple_fraction = 1",
    )
    settings_query = "SELECT current_setting('TimeZone'), current_setting('server_encoding')"
    double = "double precision"
    fence = " OFFSET 0"
    # By its own number for each type.
    NUMERIC = 1700
    TIMESTAMP = 1114
    TIMESTAMP_WITH_ZONE = 1184
    BOOLEAN = 16
    NUMBERS = {20: pa.int64(), 21: pa.int64(), 23: pa.int64(), 700: pa.float32(), 701: pa.float64(), NUMERIC: None}  # noqa: RUF012

    def field(self, described: Sequence[Any], column: str) -> SqlColumn:
        name, code, _, _, digits, scale = described[:6]
        text = f'(CAST({column} AS text) COLLATE "C")'
        if code in self.NUMBERS:
            is_fixed = code == self.NUMERIC and digits and scale is not None and 0 <= scale <= digits <= MOST_DIGITS
            kind = pa.decimal256(digits, scale) if is_fixed else self.NUMBERS[code]
            return SqlColumn.of_numbers(name, column, text, kind, f"nullif(CAST({column} AS {self.double}), 'NaN')")
        if code in (self.TIMESTAMP, self.TIMESTAMP_WITH_ZONE):
            zone = self.zone if code == self.TIMESTAMP_WITH_ZONE else None
            return SqlColumn(name, text, text, pa.string(), day=f"CAST(CAST({column} AS date) AS text)", zone=zone)
        if code == self.BOOLEAN:
            return SqlColumn(name, column, text, pa.bool_())
        return SqlColumn(name, text, text, pa.string())

    def trimmed(self, text: str, marks: str) -> str:
        """Another encoding may lack some marks, or see only their bytes, so there the text's UTF-8 is trimmed."""
        if self.variant == "UTF8":
            return f"btrim({text}, {self.literal(marks)})"
        run = "(?:" + "|".join(mark.encode().hex() for mark in marks) + ")+"
        digits = f"regexp_replace(encode(convert_to({text}, 'UTF8'), 'hex'), '^{run}|{run}$', '', 'g')"
        return f"""(convert_from(decode({digits}, 'hex'), 'UTF8') COLLATE "C")"""

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ {self.literal(pattern)}"

    def md5(self, text: str) -> str:
        return f"md5(convert_to({text}, 'UTF8'))"

    def listed(self, columns: Sequence[str]) -> str:
        row = f'CAST(ROW({", ".join(columns)}) AS text) COLLATE "C"'
        return f"string_agg({row}, ',' ORDER BY {row})"


class SQLite(ServedDialect):
    name = "SQLite"
    opening = ("PRAGMA query_only = ON", "BEGIN")
    settings_query = "SELECT '', ''"
    fence = " LIMIT -1 OFFSET 0"

    def field(self, described: Sequence[Any], column: str) -> SqlColumn:
        """Describe a column, which may hold values of any type. A repeated name comes back as name:1."""
        is_number = f"typeof({column}) IN ('integer', 'real')"
        sign = f"CASE WHEN {is_number} THEN {column} <> 0 ELSE {column} END COLLATE BINARY"
        text = f"(CAST({column} AS text) COLLATE BINARY)"
        name = re.sub(r":\d+$", "", described[0])
        return SqlColumn(name, f"({column} COLLATE BINARY)", text, None, sign, is_number=is_number)

    def md5(self, text: str) -> str:
        return f"reportgen_md5({text})"  # it has none of its own

    def greatest(self, numbers: Sequence[str]) -> str:
        return f"max({', '.join(numbers)})"

    def listed(self, columns: Sequence[str]) -> str:
        row = " || ',' || ".join(f"quote({column})" for column in columns)
        return f"group_concat({row}, ';')"


class MySQL(ServedDialect):
    """MariaDB and MySQL."""

    opening = (
        "SET SESSION group_concat_max_len = 4294967295",
        "SET SESSION sql_select_limit = 18446744073709551615",
        "SET SESSION net_write_timeout = 3600",  # the server waits while a batch is counted
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ",
        "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
    )
    settings_query = "SELECT if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone), version()"
    fence = " LIMIT 18446744073709551615"
    # By the protocol's number for each type.
    INTEGERS = (1, 2, 3, 8, 9, 13, 16)
    FLOAT = 4
    DOUBLE = 5
    DECIMALS = (0, 246)
    TIMESTAMP = 7
    DATETIME = 12

    def __init__(self, zone: str = "", variant: str = "") -> None:
        super().__init__(zone, variant)
        self.name = "MariaDB" if "MariaDB" in variant else "MySQL"
        self._collation = "utf8mb4_nopad_bin" if self.name == "MariaDB" else "utf8mb4_0900_bin"

    def field(self, described: Sequence[Any], column: str) -> SqlColumn:
        name, code = described[:2]
        text = self._text(column)
        number = f"CAST({column} AS double)"
        if code in self.INTEGERS:
            return SqlColumn.of_numbers(name, f"({column} + 0)", self._text(f"{column} + 0"), None, number)
        if code in self.DECIMALS:
            return SqlColumn.of_numbers(name, column, text, None, number)
        if code in (self.FLOAT, self.DOUBLE):  # a float is sent with only six digits
            kind, limit = (pa.float32(), 2**24) if code == self.FLOAT else (pa.float64(), 10**15)
            digits = f"CASE WHEN abs({column}) >= {limit} THEN '1e+99' ELSE {self._text(number)} END"
            return SqlColumn.of_numbers(name, number, digits, kind, number)
        if code in (self.TIMESTAMP, self.DATETIME):
            zone = self.zone if code == self.TIMESTAMP else None
            return SqlColumn(name, text, text, pa.string(), day=self._text(f"date({column})"), zone=zone)
        return SqlColumn(name, text, text, pa.string())

    def literal(self, text: str) -> str:
        """Text in hexadecimal, since what a backslash means depends on the session's settings."""
        return self._text(f"X'{text.encode().hex()}'")

    def trimmed(self, text: str, marks: str) -> str:
        """As text of a bounded length, without which a join on it compares every two rows. A longer one is hashed."""
        bare = f"regexp_replace({text}, {self.literal(f'^[{marks}]+|[{marks}]+$')}, '')"
        short = f"CASE WHEN char_length({text}) <= 200 THEN {bare} ELSE {self._text(f'sha2({bare}, 256)')} END"
        return f"(CAST({short} AS char(200) CHARACTER SET utf8mb4) COLLATE {self._collation})"

    def as_text(self, number: str) -> str:
        return self._text(number)

    def joined(self, texts: Sequence[str]) -> str:
        return f"concat_ws({self.literal(SEPARATOR)}, {', '.join(texts)})"

    def listed(self, columns: Sequence[str]) -> str:
        """A hash, since it groups long text by its first bytes only."""
        row = f"concat_ws(',', {', '.join(f'quote({column})' for column in columns)})"
        return f"sha2(group_concat({row} ORDER BY {row} SEPARATOR ';'), 256)"

    def nulls_last(self, column: str) -> str:
        return f"{column} IS NULL, {column}"

    def _text(self, value: str) -> str:
        """Most of its collations ignore spaces at the end."""
        return f"(CONVERT({value} USING utf8mb4) COLLATE {self._collation})"


class DuckSql(Dialect):
    name = "DuckDB"

    def field(self, name: str, kind: pa.DataType, zone: str) -> SqlColumn:
        column = self.quoted(name)
        text = f"decode(encode(CAST({column} AS VARCHAR)))"  # which sheds the column's collation
        number = f"nullif(CAST({column} AS DOUBLE), CAST('NaN' AS DOUBLE))"
        if pa.types.is_floating(kind):
            limit = 2**24 if kind == pa.float32() else 2**53
            digits = f"CASE WHEN isnan({column}) THEN NULL WHEN abs({column}) >= {limit} THEN '1e+99' ELSE {text} END"
            return SqlColumn.of_numbers(name, column, digits, kind, number)
        if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            return SqlColumn.of_numbers(name, column, text, kind, number)
        if pa.types.is_timestamp(kind):
            day = f"CAST(CAST({column} AS DATE) AS VARCHAR)"
            return SqlColumn(name, text, text, pa.string(), day=day, zone=zone if kind.tz else None)
        if pa.types.is_boolean(kind):
            return SqlColumn(name, column, text, kind)
        return SqlColumn(name, text, text, pa.string())

    def quoted(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def lowered(self, text: str) -> str:
        return f"translate({text}, '{string.ascii_uppercase}', '{string.ascii_lowercase}')"

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, {self.literal(pattern)})"

    def listed(self, columns: Sequence[str]) -> str:
        return f"list_sort(list(row({', '.join(columns)})))"


DIALECTS: dict[str, type[ServedDialect]] = {
    "postgresql": PostgreSQL,
    "sqlite": SQLite,
    "mysql": MySQL,
    "mariadb": MySQL,
}
"""By SQLAlchemy's name for each."""
