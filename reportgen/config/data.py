"""Settings that say where the rows are and what their columns mean. Secrets are only named here."""

import re
from typing import Annotated, Any, Literal, Self
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reportgen.config.fields import (
    ADDED,
    Condition,
    DataPath,
    Name,
    Number,
    OneOrMore,
    Prose,
    Settings,
    Share,
    beside_its_file,
)

PLACES = ("path", "sql", "table", "spark")
"""The keys of a dataset that say where its rows are."""
ONLY_FOR_FILES = (
    "delta_version",
    "delimiter",
    "encoding",
    "sheet",
    "value_labels",
    "header_line",
    "row_names",
    "totals_row",
    "column_names",
    "skip_rows",
    "time_zone",
)
ONLY_FOR_ENGINES = ("max_groups", "timeout_minutes")
JOINED_TABLE_KEYS = ("table", "columns", "where", "match")
MAX_CLASSES = 30
DELIMITERS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}


def _located(value: Any) -> Any:
    return str(beside_its_file(value)) if isinstance(value, str) and not re.match(r"\w[\w+.-]+:/", value) else value


def check_variable(key: str, value: str | None) -> None:
    """Called for the whole mapping, since an error about one key repeats its value, which here may be a secret."""
    if value is not None and not re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII):
        raise ValueError(f"{key} takes the name of an environment variable, and not what it holds")


class SparkSource(Settings):
    """A table or path that Spark reads."""

    table: Name | None = None
    """A table or view, such as risk.scores."""
    path: Annotated[str, BeforeValidator(_located)] | None = None
    """A file, a folder or a URI."""
    format: Name | None = None
    """The format at `path`, as Spark names it. Default: parquet."""
    master: Name | None = None
    """Such as `local[4]` or `yarn`. Default: the running session's, or Spark's own."""
    remote: str | None = None
    """A Spark Connect address, such as sc://host:15002."""
    token_env: str | None = None
    """The environment variable that holds the token for `remote`."""

    @model_validator(mode="after")
    def _names_one_place(self) -> Self:
        if (self.table is None) == (self.path is None):
            raise ValueError("needs either table: or path:")
        if self.format and self.table:
            raise ValueError("format goes with path, and not with table. Remove it")
        if self.master and self.remote:
            raise ValueError("has both master and remote. Keep one")
        if self.remote and (not self.remote.startswith("sc://") or re.search(r"token\s*=|@", self.remote, re.I)):
            raise ValueError("remote takes an address such as sc://host:15002. For a token, use token_env")
        check_variable("token_env", self.token_env)
        if self.token_env and not self.remote:
            raise ValueError("token_env needs remote")
        return self


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, str) else value


def _delimiter(value: str) -> str:
    mark = "\t" if value == r"\t" else DELIMITERS.get(value.lower(), value)
    if len(mark) != 1 or not mark.isascii() or mark.isalnum() or mark in '"\r\n\0':
        raise ValueError('expected one mark in quotes, such as ";", or the word tab')
    return mark


def _encoding(value: str) -> str:
    try:
        "a".encode(value)
    except (LookupError, ValueError):
        raise ValueError("expected the name of an encoding, such as utf-8, windows-1252 or gbk") from None
    return value


def _time_zone(value: str) -> str:
    if value not in available_timezones():
        raise ValueError("expected the name of a time zone, such as Europe/Berlin or UTC")
    return value


class DataFile(Settings):
    """Where rows are, and how they are written."""

    shorthand = "path"

    path: DataPath | None = None
    """A file, folder or glob, here or at s3://, gs:// or az://. Left out for a database, Spark or a DataFrame."""
    delta_version: Annotated[int | None, Field(ge=0), ADDED] = None
    """The version to read of the Delta table at `path`. Default: the latest."""
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = None
    """The mark between fields, or `comma`, `semicolon`, `tab`, `pipe` or `space`. Default: found from the header."""
    decimal: Annotated[Literal[".", ","], BeforeValidator(_plain)] | None = None
    """The decimal mark. Default: settled from each column's values."""
    thousands: Annotated[Literal[",", ".", " ", "'"], BeforeValidator(_plain)] | None = None
    """The mark between groups of digits. Default: any that is not the decimal mark."""
    encoding: Annotated[Name, AfterValidator(_encoding)] | None = None
    """The encoding of a file with no byte-order mark. Default: Unicode, or else a guess, which gives a warning."""
    sheet: Name | None = None
    """The sheet of a workbook. Default: the only one that has the columns needed."""
    value_labels: bool | None = None
    """Whether SPSS and Stata codes are read as their labels. Default: yes, except in columns of numbers."""
    header_line: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """The line that holds the column names. Default: the first line that has all those needed."""
    column_names: Annotated[tuple[Name, ...] | None, ADDED] = None
    """A name for each column of delimited text that has no header."""
    skip_rows: Annotated[int | None, Field(ge=1, le=100), ADDED] = None
    """How many lines below the header hold no data, such as types or units."""
    row_names: bool | None = None
    """Whether each row starts with a field that the header leaves out, as R writes it. Default: detected."""
    totals_row: bool | None = None
    """Whether the last row holds totals and is left out. `false` also keeps a line that adds up the others."""
    missing: OneOrMore[Name] = ()
    """Further spellings of a missing value, beside blank, `NA`, `NULL` and the like."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order in dates such as 01/02/2026. Default: settled from each column's values."""
    date_epoch: Literal["excel", "excel_1904", "sas"] | None = None
    """What dates written as a count of days, such as 46053, count from. Without it they are refused."""
    time_zone: Annotated[Annotated[Name, AfterValidator(_time_zone)] | None, ADDED] = None
    """The zone, such as Europe/Berlin, in which typed timestamps get their day. Those without a zone count as UTC."""
    columns: dict[Name, Name] = Field(default_factory=dict)
    """For a column that the config names, what it is called here."""
    where: dict[Name, Condition] = Field(default_factory=dict)
    """For a column, what it must hold. Rows that fail any condition are counted and left out."""

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal and self.decimal == self.thousands:
            raise ValueError("decimal and thousands are the same mark. Change one")
        if self.column_names and self.header_line:
            raise ValueError("column_names is for a file with no header. Remove it, or header_line")
        return self


class JoinedFile(DataFile):
    """A file or table that is joined to a dataset."""

    table: Annotated[Name | None, ADDED] = None
    """In place of `path`: a table or view in the dataset's own database or Spark session, which does the join."""

    @model_validator(mode="after")
    def _table_stands_alone(self) -> Self:
        others = [key for key in self.model_dump(exclude_defaults=True) if key not in JOINED_TABLE_KEYS]
        if self.table and others:
            raise ValueError(f"{others[0]} does not go with table. Remove it, or join in a query or view")
        return self


class OutcomeFile(JoinedFile):
    """The file that holds the outcomes, and what its lines and their absence mean."""

    duplicates: Annotated[Literal["exclude", "latest"], ADDED] = "exclude"
    """Where files disagree on a row, it is left out, or the `latest` file wins. Their names give their order."""
    unmatched: Annotated[Literal["exclude", "non_event"], ADDED] = "exclude"
    """With `non_event`, the file lists events: a row that it lacks is none, and it needs no outcome column."""
    match: Annotated[Literal["id_and_period", "id"], ADDED] = "id_and_period"
    """With `id`, the file's period is ignored, as where its name says when it was delivered."""

    @property
    def lists_events(self) -> bool:
        return self.unmatched == "non_event"


class Join(Settings):
    """Files whose rows are matched to the dataset's on `id`, and on `period` where both have it."""

    outcome: OutcomeFile | None = None
    """The file that holds the outcome column."""
    models: dict[Name, JoinedFile] = Field(default_factory=dict)
    """For a model, the file that holds its column."""

    @property
    def files(self) -> list[tuple[JoinedFile, list[str]]]:
        """Each joined file once, the outcome's first, with the models that it gives."""
        files: list[tuple[JoinedFile, list[str]]] = [(self.outcome, [])] if self.outcome else []
        for model, own in self.models.items():
            same = (models for file, models in files if all(getattr(file, key) == value for key, value in own))
            if (models := next(same, None)) is None:
                files.append((own, [model]))
            else:
                models.append(model)
        return files


class Dataset(DataFile):
    """A named set of rows."""

    join: Join = Join()
    """Outcomes or scores that are in files of their own."""
    true_event_rate: Share | None = None
    """The population's event rate, where this file was oversampled. Events and non-events are reweighted to it."""
    sql: Prose | None = None
    """A query that gives the rows, in the database of `url_env`."""
    table: Name | None = None
    """A table or view in the database of `url_env`, as name or schema.name."""
    url_env: str | None = None
    """The environment variable that holds the database's URL."""
    spark: SparkSource | None = None
    """A table or path that Spark reads."""
    max_groups: Annotated[int | None, Field(ge=1000, le=10**12), ADDED] = None
    """With more rows than this, a database or Spark counts in parts, and rounds to about so many groups in each.

    Default: 1000000.
    """
    timeout_minutes: Annotated[float | None, Field(gt=0, le=10_000), ADDED] = None
    """How long to wait for any one answer from the database or Spark. Default: 60."""

    @property
    def with_joined(self) -> list[DataFile]:
        """The dataset, and whatever is joined to it."""
        return [self, *(file for file, _ in self.join.files)]

    @model_validator(mode="after")
    def _is_in_one_place(self) -> Self:
        check_variable("url_env", self.url_env)
        places = [key for key in PLACES if getattr(self, key)]
        if len(places) > 1:
            raise ValueError(f"has both {places[0]} and {places[1]}. Keep one")
        if bool(self.sql or self.table) != bool(self.url_env):
            raise ValueError("a database needs sql: or table:, and url_env: with the variable that holds its URL")
        if self.path and (keys := [key for key in ONLY_FOR_ENGINES if getattr(self, key) is not None]):
            raise ValueError(f"{keys[0]} applies only to a database or Spark. Remove it")
        if (self.url_env or self.spark) and (keys := [key for key in ONLY_FOR_FILES if getattr(self, key) is not None]):
            raise ValueError(f"{keys[0]} applies only to files that reportgen reads itself. Remove it")
        return self


class Outcome(Settings):
    """The column that holds what happened."""

    shorthand = "column"

    column: Name
    """The column's name."""
    kind: Literal["label", "count", "amount", "lgd", "class"] = "label"
    """`count` for a line's number of events; `amount` for a number; `lgd` for an LGD or CCF; `class` for `classes`."""
    event: OneOrMore[Name] | None = None
    """The label or labels of the event. It may be left out for 0/1, true/false, yes/no and y/n."""
    non_event: OneOrMore[Name] | None = None
    """The label or labels of the non-event. Default: the one other label in the column."""
    exclude: OneOrMore[Name] | None = None
    """Labels that are neither, such as indeterminate. Their rows are counted, and have no outcome."""
    horizon_months: int | None = Field(None, ge=0, le=600)
    """How long after a period's end its outcomes are complete. Until then they enter no figure."""
    blank: Annotated[Literal["missing", "non_event"], ADDED] = "missing"
    """What an empty cell means. For an amount, `non_event` reads it as 0."""
    date: Annotated[Name | None, ADDED] = None
    """A column with the date of each event, for vintage curves. It needs `horizon_months` and `period`."""
    tweedie_power: Annotated[float, Field(gt=1, lt=2), ADDED] = 1.5
    """For an amount, the power of the Tweedie deviance, by which two models are compared."""
    classes: Annotated[tuple[Name, ...], ADDED] = ()
    """With `kind: class`, every label that the column can hold. A tie between probabilities goes to the earlier."""
    ordered: Annotated[bool, ADDED] = False
    """Whether `classes` are listed in their order, so that a mistake by two places is worse than one by one."""

    @model_validator(mode="after")
    def _classes_are_declared(self) -> Self:
        if self.kind != "class":
            return self
        if len(self.classes) < 2:
            raise ValueError("kind: class needs two or more labels under classes, such as classes: [low, mid, high]")
        if len(self.classes) > MAX_CLASSES:
            raise ValueError(f"has {len(self.classes)} classes; the limit is {MAX_CLASSES}. Group the rarer ones")
        return self

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        lists = (self.event, self.non_event, self.exclude)
        event, non_event, exclude = ({label.casefold() for label in each or ()} for each in lists)
        if self.kind == "count" and (event or non_event or exclude):
            raise ValueError("kind: count has no labels. Remove event, non_event and exclude")
        if self.kind == "count" and (self.date or self.blank != "missing"):
            raise ValueError("kind: count has no single events. Remove date and blank")
        if self.date and not self.horizon_months:
            raise ValueError("date needs horizon_months, of 1 or more, to say how long events count")
        if non_event and (not event or event & non_event):
            raise ValueError("non_event needs a different label under event")
        if exclude & (event | non_event):
            raise ValueError("a label under exclude is also under event or non_event. List it once")
        if len(event) > 1 and not non_event and self.blank == "missing":
            raise ValueError("with several labels under event, list the others under non_event")
        return self


class PeriodColumn(Settings):
    """The column that says when each row was scored."""

    shorthand = "column"

    column: Name | None = None
    """The column's name."""
    source: Literal["column", "file_name"] = Field("column", alias="from")
    """With `file_name`, each file's name gives its period, as in scores_2026-01.csv."""
    frequency: Literal["daily", "weekly", "monthly", "quarterly", "yearly"] = "monthly"
    """The length of the periods that rows are grouped into."""
    window: int = Field(1, ge=1, le=60)
    """Performance is judged on the mature periods among this many, pooled. For thin periods."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.column is None) != (self.source == "file_name"):
            raise ValueError("needs either column: or from: file_name")
        return self


class Model(Settings):
    """The column that holds one model's output."""

    shorthand = "column"

    column: Name
    """The column's name."""
    columns: Annotated[dict[Name, Name], ADDED] = Field(default_factory=dict)
    """For each of the outcome's `classes`, the column of its probability. It takes the place of `column`."""
    kind: Literal["probability", "score", "uplift", "amount", "class"] = "probability"
    """A `probability`, a `score` on any scale, `uplift` (what the action will gain), an `amount` or a `class` label."""
    higher_means: Literal["event", "non_event"] | None = None
    """What a higher score points to. Required with `kind: score`; never guessed from the data."""
    sentinels: OneOrMore[float] = ()
    """Values that stand for no score, such as -1 or 9999. Their rows are counted and left out."""
    calibrated_to: Literal["population", "sample"] = "population"
    """With `sample`, the odds are shifted to match a dataset's `true_event_rate` before calibration is judged."""
    predicted: Annotated[Name | None, ADDED] = None
    """A column of predicted labels, where `column` is the probability of that label and not of the event."""
    element: Annotated[Name | None, ADDED] = None
    """Where each cell holds two values: the position to read, 0 or 1, or its label if the cell names them."""
    probability_of: Annotated[Literal["event", "non_event"], ADDED] = "event"
    """With `non_event`, the column holds the non-event's probability, and the score is 1 minus it."""
    percent: Annotated[bool, ADDED] = False
    """Whether the probabilities run from 0 to 100."""
    cutoff: Annotated[Number | None, ADDED] = None
    """The cut-off in use: a score, or the probability of the event. A row at or beyond it is flagged."""

    @model_validator(mode="before")
    @classmethod
    def _named_by_a_class(cls, given: Any) -> Any:
        """One of `columns` stands for the model wherever a single column is asked for."""
        columns = given.get("columns") if isinstance(given, dict) else None
        return {"column": min(map(str, columns.values()))} | given if isinstance(columns, dict) and columns else given

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        names = [name.casefold() for name in self.columns.values()]
        if names and (self.column.casefold() not in names or self.predicted or not self.is_probability):
            raise ValueError("columns gives every class's probability. Remove column, predicted and kind")
        if len(set(names)) < len(names):
            raise ValueError("columns names one column for two classes. Give each its own")
        return self

    @model_validator(mode="after")
    def _direction_is_declared(self) -> Self:
        if self.kind == "score" and self.higher_means is None:
            raise ValueError("kind: score needs a direction. Add higher_means: event, or higher_means: non_event")
        if self.is_uplift and self.higher_means:
            raise ValueError("kind: uplift acts on higher scores first. Remove higher_means")
        if self.is_probability and self.higher_means == "non_event":
            raise ValueError(
                "higher_means: non_event needs kind: score. For a probability, write probability_of: non_event"
            )
        if (self.percent or self.probability_of != "event") and not self.is_probability:
            raise ValueError("percent and probability_of go with a probability. Remove them, or kind: score")
        if self.predicted and self.probability_of != "event":
            raise ValueError("predicted says whose probability it is, row by row. Remove it, or probability_of")
        if self.is_probability and not 0 <= (self.cutoff or 0) <= 1:
            raise ValueError(
                f"cutoff is a probability, from 0 to 1. For {self.cutoff:g} percent, write {self.cutoff:g}%"
            )
        if self.predicted and (self.element or not self.is_probability):
            raise ValueError("predicted goes with one probability, that of the label. Remove it, or kind and element")
        return self

    @property
    def is_probability(self) -> bool:
        return self.kind == "probability"

    @property
    def is_uplift(self) -> bool:
        return self.kind == "uplift"

    @property
    def higher_is_event(self) -> bool:
        return self.higher_means != "non_event"
