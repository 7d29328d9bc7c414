"""The columns that a config asks for, and where they are in a header."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from reportgen.config.data import Model
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, did_you_mean, quoted

MAX_COLUMNS = 20_000
NAMES_SHOWN = 30


class Role(StrEnum):
    OUTCOME = "outcome"
    PROBABILITY = "probability"
    SCORE = "score"
    WEIGHT = "weight"
    COUNT = "count"
    ID = "id"
    PERIOD = "period"
    GRADE = "grade"
    SEGMENT = "segment"


@dataclass(frozen=True)
class Column:
    name: str
    """As the config spells it."""
    role: Role
    key: str
    """The config key that names it."""
    optional: bool = False


@dataclass(frozen=True)
class Wanted:
    outcome: Column
    scores: dict[str, Column]
    weight: Column | None
    count: Column | None
    id: Column | None = None
    period: Column | None = None
    grade: Column | None = None
    segments: dict[str, Column] = field(default_factory=dict)

    @classmethod
    def by(cls, config: Config, dataset: str) -> "Wanted":
        def column(name: str | None, role: Role, optional: bool = False) -> Column | None:
            return Column(name, role, role.value, optional) if name else None

        optional = dataset != config.assessed
        return cls(
            Column(config.outcome.column, Role.OUTCOME, "outcome"),
            {name: _score_column(name, model) for name, model in config.models.items()},
            column(config.weight, Role.WEIGHT),
            column(config.count, Role.COUNT),
            column(config.id, Role.ID, optional),
            column(config.period.column if config.period else None, Role.PERIOD, optional),
            column(config.grade, Role.GRADE, optional),
            {name: Column(name, Role.SEGMENT, f"segments.{name}") for name in config.segments},
        )

    @property
    def numbers(self) -> list[Column]:
        return [column for column in (*self.scores.values(), self.weight, self.count) if column]

    @property
    def columns(self) -> list[Column]:
        """Those that a header must have. `locate` finds the optional ones too."""
        return [column for column in self.all_columns if not column.optional]

    @property
    def all_columns(self) -> list[Column]:
        labels = (self.id, self.period, self.grade, *self.segments.values())
        return [column for column in (self.outcome, *self.numbers, *labels) if column]


def _score_column(name: str, model: Model) -> Column:
    return Column(model.column, Role.PROBABILITY if model.is_probability else Role.SCORE, f"models.{name}")


def folded(text: str) -> str:
    """Text without the differences that nobody means: case, spacing, invisible marks and Unicode forms."""
    visible = text.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def locate(wanted: Wanted, header: Sequence[str], where: str, advice: str = "") -> dict[str, int]:
    """The position of each wanted column that is there, by its name. `advice` is added if a required one is not."""
    if len(header) > MAX_COLUMNS:
        what = f"has {len(header):,} columns; the limit is {MAX_COLUMNS:,}."
        raise DataError(Problem(where, what, "Export only the columns that the report needs."))
    names = [folded(name) for name in header]
    positions, problems = {}, []
    for column in wanted.all_columns:
        key = folded(column.name)
        matches = [position for position, name in enumerate(names) if name == key]
        if len(matches) == 1:
            positions[column.name] = matches[0]
        elif matches:
            problems.append(_repeated(column, matches, where))
        elif not column.optional:
            problems.append(_missing(column, header, where, advice))
    if problems:
        raise DataError(*problems)
    return positions


def _repeated(column: Column, matches: list[int], where: str) -> Problem:
    numbers = " and ".join(str(position + 1) for position in matches[:5])
    what = f"has {len(matches)} columns named {quoted(column.name)} (columns {numbers})."
    return Problem(where, what, "Rename or remove all but one.")


def _missing(column: Column, header: Sequence[str], where: str, advice: str) -> Problem:
    names = [name.strip()[:200] for name in header if name.strip()]
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    present = f"The columns are: {', '.join(map(quoted, names[:NAMES_SHOWN]))}{more}." if names else ""
    mend = " ".join(filter(None, (did_you_mean(column.name, names), present, advice)))
    return Problem(where, f"has no column {quoted(column.name)} (config key {column.key}).", mend)
