"""What counting needs of a database or of Spark, and their drivers' values as Arrow arrays."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Protocol, Self, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.config.data import Dataset
from reportgen.errors import DataError, Problem

GROUPS_IN_A_BATCH = 100_000
FEW_GROUPS = 1_000_000  # which may all be fetched at once
Cells: TypeAlias = Sequence[Any]
"""Some records, column by column: Arrow arrays, or sequences where a driver gives only Python's values."""
SEPARATOR = "\x1f"
WHOLE_IN_A_DOUBLE = 2**53
_TOKEN = re.compile(
    r"""(?P<idle>--[^\n]*|/\*.*?\*/|\s+|;)"""
    r"""|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|(?P<tag>\$\w*\$).*?(?P=tag)|\w[\w$]*|.""",
    re.DOTALL,
)


@dataclass(frozen=True)
class SqlColumn:
    """A column, as SQL expressions."""

    name: str
    exact: str
    """Equal only where the values are, whatever the column's collation."""
    text: str
    """As text that compares byte for byte."""
    type: pa.DataType | None
    """That of `exact`. None where only the values show it."""
    sign: str | None = None
    """For numbers: 0 for a zero, and 1 for a positive one."""
    day: str | None = None
    """For timestamps: the date, as text."""
    zone: str | None = None
    """The time zone in which a moment is given its date."""
    number: str | None = None
    """For a type of numbers: as a double, and null for NaN."""
    is_number: str | None = None
    """Where a column may hold any type: whether the value is stored as a number."""

    @classmethod
    def of_numbers(cls, name: str, exact: str, text: str, kind: pa.DataType | None, number: str) -> Self:
        return cls(name, exact, text, kind, sign=f"CASE WHEN {exact} = 0 THEN 0 ELSE 1 END", number=number)


class Dialect:
    """The parts of SQL in which engines differ, each in its commonest form."""

    name: str
    double = "double"
    fence = ""
    """Ends a subquery whose expressions would otherwise be worked out anew at each use."""

    def literal(self, text: str) -> str:
        return "'" + text.replace("'", "''") + "'"

    def trimmed(self, text: str, marks: str) -> str:
        return f"trim({text}, {self.literal(marks)})"

    def as_text(self, number: str) -> str:
        return f"CAST({number} AS text)"

    def joined(self, texts: Sequence[str]) -> str:
        """One text for several, parted by a character that data do not hold."""
        return f"({f' || {self.literal(SEPARATOR)} || '.join(texts)})"

    def lowered(self, text: str) -> str:
        """The text with A to Z in lower case."""
        return f"lower({text})"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} REGEXP {self.literal(pattern)}"

    def md5(self, text: str) -> str:
        """The MD5 of the text's UTF-8, in hexadecimal."""
        return f"md5({text})"

    def listed(self, columns: Sequence[str]) -> str:
        """An aggregate that is equal for two groups only if their rows are."""
        raise NotImplementedError

    def greatest(self, numbers: Sequence[str]) -> str:
        """Of two or more, none of which is null."""
        return f"greatest({', '.join(numbers)})"

    def distinct(self, value: str) -> str:
        """An aggregate for about how many distinct values there are."""
        return f"count(DISTINCT {value})"

    def nulls_last(self, column: str) -> str:
        return f"{column} NULLS LAST"


class Engine(Protocol):
    """One connection or session. Its methods raise `EngineError`, and never a driver's own error."""

    streams: bool
    """Whether a long answer can be taken bit by bit at no extra cost."""

    @property
    def dialect(self) -> Dialect:
        """Settled once the engine has answered anything."""

    def source(self, dataset: Dataset, spark_frame: Any) -> str:
        """What follows FROM."""

    def fields(self, source: str) -> list[SqlColumn]: ...

    def quote(self, name: str) -> str: ...

    def batches(self, query: str, is_small: bool) -> Iterator[Cells]:
        """A query's records. Only where `is_small` may they all be fetched at once."""

    def cancel(self) -> None:
        """Stop the query that another thread is waiting for."""

    def close(self) -> None: ...


class EngineError(Exception):
    """What an engine said, without its secrets."""

    def __init__(self, message: str, mend: str, secrets: Sequence[str] = ()) -> None:
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            message = message.replace(secret, "***")
        self.message = message.strip().partition("\n")[0][:400].rstrip(" .;")
        self.mend = mend
        super().__init__(self.message)


@contextmanager
def explain_errors(where: str) -> Iterator[None]:
    try:
        yield
    except EngineError as error:
        raise DataError(Problem(where, f"cannot be read: {error.message}.", error.mend)) from None


def origin_of(dataset: Dataset) -> str | None:
    """What the report calls a dataset's rows, which shows no SQL and no folder. None for a DataFrame."""
    if dataset.sql:
        return f"query {hashlib.sha256(dataset.sql.encode()).hexdigest()[:12]}"
    if spark := dataset.spark:
        return spark.table or str(spark.path).rstrip("/").rpartition("/")[2]
    return dataset.table


def from_clause(dataset: Dataset, quote: Callable[[str], str], alias: str = "AS given") -> str:
    if dataset.sql:
        return f"(\n{_without_semicolon(dataset.sql)}\n) {alias}"
    return ".".join(map(quote, str(dataset.table).split(".")))


def _without_semicolon(query: str) -> str:
    """A query without the semicolon that ends it, which a subquery cannot have. Comments after it stay."""
    query = query.rstrip().rstrip(";")
    tokens = list(_TOKEN.finditer(query))
    end = max((token.end() for token in tokens if not token["idle"]), default=0)
    return "".join(token[0] for token in tokens if token.start() < end or token[0] != ";")


def array_of(values: Any, kind: pa.DataType | None) -> pa.Array:
    """A driver's values as an array. A NaN becomes a null, and a negative zero the zero that it is grouped with."""
    if isinstance(values, pa.Array):
        if pa.types.is_floating(values.type):
            values = pc.if_else(pc.is_nan(values), None, pc.add(values, pa.scalar(0.0, values.type)))
        return values if kind is None else values.cast(kind)
    plain = [None if value != value else value + 0.0 if type(value) is float else value for value in values]
    return _untyped(plain) if kind is None else pa.array(plain, kind)


def _untyped(values: list[Any]) -> pa.Array:
    """Numbers, unless there is text among them or a double would lose digits of a whole one."""
    present = [value for value in values if value is not None]
    if all(type(value) is int and -(2**63) <= value < 2**63 for value in present):
        return pa.array(values, pa.int64())
    if all(map(_fits_a_double, present)):
        return pa.array([None if value is None else float(value) for value in values], pa.float64())
    return pa.array([None if value is None else str(value) for value in values], pa.string())


def _fits_a_double(value: object) -> bool:
    if isinstance(value, int | Decimal):
        return -WHOLE_IN_A_DOUBLE <= value <= WHOLE_IN_A_DOUBLE
    return isinstance(value, float)
