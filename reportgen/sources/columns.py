"""The columns that a config asks for, and where they are in a header."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

import numpy as np

from reportgen.config.data import DataFile, JoinedFile, OutcomeFile
from reportgen.config.fields import Condition
from reportgen.config.kinds import kind_for
from reportgen.config.schema import Config
from reportgen.errors import DataError, Problem, did_you_mean, quoted
from reportgen.metrics.tally import Floats

MAX_COLUMNS = 20_000
NAMES_SHOWN = 30
EVENT_DATE = "outcome.date"
MATCHED, UNMATCHED, CONFLICTING = range(3)


class Role(StrEnum):
    OUTCOME = "outcome"
    PROBABILITY = "probability"
    SCORE = "score"
    AMOUNT = "amount"
    CLASS = "class"
    UNITS = "units of exposure"
    WEIGHT = "weight"
    COUNT = "count"
    EVENTS = "events"
    FILTER = "filter"
    ID = "id"
    PERIOD = "period"
    GRADE = "grade"
    EXPOSURE = "exposure"
    SEGMENT = "segment"
    GROUP = "group"
    FEATURE = "feature"
    VERSION = "version"
    TREATMENT = "treatment"
    PREDICTED = "predicted label"
    MATCH = "match"


@dataclass(frozen=True)
class Column:
    name: str
    """As the config spells it for this file."""
    role: Role
    key: str
    """The config key that names it."""
    optional: bool = False
    sentinels: tuple[float, ...] = ()
    predicted: "Column | None" = None
    element: str | None = None
    is_percent: bool = False
    is_of_event: bool = True
    """False for the non-event's probability."""
    comes_and_goes: bool = False
    """Whether some of a dataset's files may lack it, as those from before a retrain or a challenger do."""
    match: "Column | None" = None
    """Where an engine joins it from another table, the column that says how each line matched."""
    by_class: tuple["Column", ...] = ()
    """For a model of several classes, each one's probability, in their order."""
    is_of_class: bool = False
    """Whether it is a model's output for one of several classes."""

    @property
    def parts(self) -> tuple["Column", ...]:
        """The columns that its value is made from."""
        return self.by_class or ((self, self.predicted) if self.predicted else (self,))

    @property
    def certainty(self) -> int:
        """The highest value that a probability can have in it."""
        return 100 if self.is_percent else 1

    def as_share(self, values: Floats) -> Floats:
        """Its values, with percentages divided by 100."""
        return np.round(values / 100, 15) if self.is_percent else values

    @property
    def reading(self) -> "Column":
        """What decides a column's values: columns that share it are read once."""
        return replace(self, key="")


@dataclass(frozen=True)
class ColumnSpec:
    """What is read from one file. A joined file supplies what the dataset's own does not."""

    outcome: Column | None
    scores: dict[str, Column]
    weight: Column | None = None
    count: Column | None = None
    id: Column | None = None
    cluster: Column | None = None
    period: Column | None = None
    grade: Column | None = None
    segments: dict[str, Column] = field(default_factory=dict)
    events: Column | None = None
    """A count of events, in place of the outcome."""
    filters: dict[Column, Condition] = field(default_factory=dict)
    features: dict[str, Column] = field(default_factory=dict)
    event_date: Column | None = None
    lists_events: bool = False
    """Whether each line of a table without the outcome column is an event."""
    version: Column | None = None
    group: Column | None = None
    fairness: dict[str, Column] = field(default_factory=dict)
    exposure: Column | None = None
    other_grades: dict[str, Column] = field(default_factory=dict)
    """By their config key."""
    split: Column | None = None

    @classmethod
    def by(cls, config: Config, name: str) -> "ColumnSpec":
        dataset = config.datasets[name]
        optional = name != config.assessed
        named = _Namer(dataset)
        join = dataset.join
        features = [each.column for each in config.features]
        grouped = [column for each in config.fairness for column in each.column if name == config.assessed]
        aggregated = config.outcome.kind == "count"
        outcome = named.column(config.outcome.column, Role.EVENTS if aggregated else _outcome_role(config), "outcome")
        scores = {key: named.score(key, config) for key in config.models if key not in join.models}
        version = config.version_column and named.column(config.version_column, Role.VERSION, "version_column")
        if config.report == "monitoring" and name == config.assessed:  # the newest file has no outcomes yet
            outcome = replace(outcome, optional=not aggregated)
            scores |= {key: _in_some_files(each) for key, each in scores.items() if key != config.champion}
        others = {} if optional else {"model_grade": config.model_grade, "outside_grade": config.outside_grade}
        own_outcome = None if aggregated or join.outcome else outcome
        for file, models in (each for each in join.files if each[0].table):
            theirs = cls.joined(config, name, file, models)
            own_outcome = from_table(theirs.outcome, file) if theirs.outcome else own_outcome
            scores |= {model: from_table(each, file) for model, each in theirs.scores.items()}
        return cls(
            outcome=own_outcome,
            scores=scores,
            weight=named.if_given(config.weight, Role.WEIGHT),
            count=named.if_given(config.count, Role.COUNT),
            id=named.if_given(config.id, Role.ID, optional and not (join.outcome or join.models)),
            cluster=named.column(config.cluster, Role.ID, "cluster", optional) if config.cluster else None,
            period=named.if_given(config.period.column if config.period else None, Role.PERIOD, optional),
            grade=named.if_given(config.grade, Role.GRADE, optional),
            segments={each: named.column(each, Role.SEGMENT, f"segments.{each}") for each in config.segments},
            features={each: named.column(each, Role.FEATURE, feature_key(each)) for each in features},
            fairness={each: named.column(each, Role.GROUP, f"fairness.{each}") for each in grouped},
            events=outcome if aggregated else None,
            group=named.if_given(config.treatment.column if config.treatment else None, Role.TREATMENT, optional),
            event_date=None if join.outcome else named.event_date(config, optional or outcome.optional),
            version=_in_some_files(version) if version else None,
            exposure=named.exposure(config, optional),
            other_grades={key: named.column(each, Role.GRADE, key) for key, each in others.items() if each},
            filters=named.filters(),
            split=named.column(config.split.by, Role.SEGMENT, "split.by") if config.split else None,
        )

    @classmethod
    def joined(cls, config: Config, name: str, file: DataFile, models: Sequence[str]) -> "ColumnSpec":
        named = _Namer(file)
        outcome = isinstance(file, OutcomeFile)
        lists_events = isinstance(file, OutcomeFile) and file.lists_events
        column = named.column(config.outcome.column, _outcome_role(config), "outcome", lists_events)
        return cls(
            outcome=column if outcome else None,
            event_date=named.event_date(config, name != config.assessed) if outcome else None,
            lists_events=lists_events,
            scores={key: named.score(key, config) for key in models},
            id=named.if_given(config.id, Role.ID),
            period=named.if_given(config.period.column if config.period else None, Role.PERIOD, optional=True),
            filters=named.filters(),
        )

    @property
    def numbers(self) -> list[Column]:
        amount = self.outcome if self.outcome and self.outcome.role == Role.AMOUNT else None
        scores = (each for own in self.scores.values() for each in own.by_class or [own] if each.role != Role.CLASS)
        numbers = (amount, *scores, self.weight, self.count, self.events, self.exposure)
        return [column for column in numbers if column]

    @property
    def all_columns(self) -> list[Column]:
        labels = (self.period, self.grade, *self.segments.values(), *self.features.values(), *self.filters)
        labels += (*(column.predicted for column in self.scores.values()), self.event_date, self.version, self.group)
        labels += tuple(self.fairness.values())
        labels += tuple(self.other_grades.values())
        labels += (self.split, *(each.match for each in (self.outcome, *self.scores.values()) if each))
        labels += tuple(column for column in self.scores.values() if column.role == Role.CLASS)
        numbers = (column for column in self.numbers if column is not self.outcome)
        return [column for column in (self.outcome, *numbers, self.id, self.cluster, *labels) if column]


def _outcome_role(config: Config) -> Role:
    return {"labels": Role.OUTCOME, "numbers": Role.AMOUNT, "classes": Role.CLASS}[kind_for(config).holds]


def from_table(column: Column, file: JoinedFile) -> Column:
    """A joined table's column, as the dataset has it once its engine has made the join."""
    name = f"{file.table}.{column.name}"
    label = column.predicted and replace(column.predicted, name=f"{file.table}.{column.predicted.name}")
    by_class = tuple(replace(each, name=f"{file.table}.{each.name}") for each in column.by_class)
    match = Column(f"match of {name}", Role.MATCH, column.key)
    return replace(column, name=name, predicted=label, by_class=by_class, match=match)


def _in_some_files(column: Column) -> Column:
    by_class = tuple(map(_in_some_files, column.by_class))
    return column if column.predicted else replace(column, optional=True, comes_and_goes=True, by_class=by_class)


@dataclass(frozen=True)
class _Namer:
    """Makes columns under the names that one file has for them."""

    file: DataFile

    def column(self, name: str, role: Role, key: str, optional: bool = False) -> Column:
        renamed = {old.casefold(): new for old, new in self.file.columns.items()}.get(name.casefold())
        return Column(renamed or name, role, key, optional and not renamed)

    def if_given(self, name: str | None, role: Role, optional: bool = False) -> Column | None:
        return self.column(name, role, role.value, optional) if name else None

    def event_date(self, config: Config, optional: bool) -> Column | None:
        name = config.outcome.date
        return self.column(name, Role.PERIOD, EVENT_DATE, optional) if name else None

    def exposure(self, config: Config, is_beside: bool) -> Column | None:
        """Every dataset needs its units. Only the assessed one needs an amount at stake, or is summed by grade."""
        use = kind_for(config).exposure
        if config.exposure and use == "units":
            return self.column(config.exposure, Role.UNITS, "exposure")
        return self.if_given(None if is_beside and use == "by_grade" else config.exposure, Role.EXPOSURE, is_beside)

    def score(self, name: str, config: Config) -> Column:
        model = config.models[name]
        role = {"probability": Role.PROBABILITY, "amount": Role.AMOUNT, "class": Role.CLASS}.get(model.kind, Role.SCORE)
        column = self.column(model.column, role, f"models.{name}")
        label = self.column(model.predicted, Role.PREDICTED, f"{column.key}.predicted") if model.predicted else None
        column = replace(column, is_percent=model.percent, is_of_event=model.probability_of == "event")
        if classes := config.outcome.classes:
            parts = (
                self.column(model.columns[each], role, f"{column.key}.columns") for each in classes if model.columns
            )
            by_class = tuple(replace(each, is_percent=model.percent, is_of_class=True) for each in parts)
            column = replace(column, is_of_class=True, by_class=by_class)
        return replace(column, sentinels=model.sentinels, predicted=label, element=model.element)

    def filters(self) -> dict[Column, Condition]:
        return {Column(name, Role.FILTER, f"where.{name}"): condition for name, condition in self.file.where.items()}


def needed_names(spec: ColumnSpec | None) -> set[str]:
    """The folded names that a header must have. `locate` finds the optional ones too."""
    return {folded(column.name) for column in spec.all_columns if not column.optional} if spec else set()


def number_names(spec: ColumnSpec | None) -> set[str]:
    """The names of the columns that are read as numbers."""
    return {column.name for column in spec.numbers} if spec else set()


def feature_key(column: str) -> str:
    return f"features.{column}"


def folded(text: str) -> str:
    """Text without the differences that nobody means: case, spacing, invisible marks and Unicode forms."""
    visible = text.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFKC", visible).casefold().split())


def locate(spec: ColumnSpec | None, header: Sequence[str], where: str, advice: str = "") -> dict[str, int]:
    """The position of each of the spec's columns, by its name. `advice` is added if a required one is absent."""
    if len(header) > MAX_COLUMNS:
        what = f"has {len(header):,} columns; the limit is {MAX_COLUMNS:,}."
        raise DataError(Problem(where, what, "Export only the columns that the report needs."))
    if spec is None:
        return _uniquely_named(header, where)
    names = [folded(name) for name in header]
    positions = {}
    problems = []
    for column in spec.all_columns:
        key = folded(column.name)
        matches = [position for position, name in enumerate(names) if name == key]
        if len(matches) == 1:
            positions[column.name] = matches[0]
        elif matches:
            numbers = " and ".join(str(position + 1) for position in matches[:5])
            what = f"has {len(matches)} columns named {quoted(column.name)} (columns {numbers})."
            problems.append(Problem(where, what, "Rename or remove all but one."))
        elif not column.optional:
            problems.append(_missing(column, header, where, advice))
    if problems:
        raise DataError(*problems)
    return positions


def _uniquely_named(header: Sequence[str], where: str) -> dict[str, int]:
    """The position of each column that has a name of its own, which is what is read without a spec."""
    uses = Counter(map(folded, header))
    positions = {name.strip(): at for at, name in enumerate(header) if folded(name) and uses[folded(name)] == 1}
    if not positions:
        raise DataError(Problem(where, "has no column with a name of its own.", "Name each column once."))
    return positions


def _missing(column: Column, header: Sequence[str], where: str, advice: str) -> Problem:
    names = [name.strip()[:200] for name in header if name.strip()]
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    present = f"The columns are: {', '.join(map(quoted, names[:NAMES_SHOWN]))}{more}." if names else ""
    mend = " ".join(filter(None, (did_you_mean(column.name, names), present, advice)))
    return Problem(where, f"has no column {quoted(column.name)} (config key {column.key}).", mend)
