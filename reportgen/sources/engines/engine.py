"""What counting needs of a database or of Spark."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import pyarrow as pa

from reportgen.config.data import Dataset

GROUPS_IN_A_BATCH = 100_000
Records = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Field:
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


class Engine(Protocol):
    """One connection or session. Its methods raise `Refusal`, and never a driver's own error."""

    name: str

    def source(self, dataset: Dataset, frame: object | None) -> str:
        """What follows FROM."""

    def fields(self, source: str) -> list[Field]: ...

    def records(self, query: str) -> Iterator[Records]: ...

    def literal(self, text: str) -> str: ...

    def trimmed(self, text: str, marks: str) -> str: ...

    def lowered(self, text: str) -> str:
        """A to Z only."""

    def matches(self, text: str, pattern: str) -> str: ...

    def listed(self, columns: Sequence[str]) -> str:
        """An aggregate that is equal for two groups only if their rows are."""

    def close(self) -> None: ...


class Refusal(Exception):
    """What an engine said, without its secrets."""

    def __init__(self, said: str, mend: str, secrets: Sequence[str] = ()) -> None:
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            said = said.replace(secret, "***")
        self.said, self.mend = said.strip().partition("\n")[0][:400].rstrip(" .;"), mend
        super().__init__(self.said)
